// Scores the example step against the emulator through DPI-C, on finite random operands.
module tensor_scoreboard;
  import ptxact_tensor_pkg::*;

  logic [255:0] a, b;
  logic [31:0] c, d;
  dot_step step (.*);

  string chip;
  initial begin
    if (!$value$plusargs("chip=%s", chip)) $fatal(1, "FAIL: give +chip=NAME");
    repeat (1000) begin
      for (int i = 0; i < 8; i++) begin
        a = {a[223:0], $urandom & 32'hbfffbfff};
        b = {b[223:0], $urandom & 32'hbfffbfff};
      end
      c = $urandom & 32'hbfffffff;
      #1;
      if (64'(d) !== ptxact_require_dot("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", chip, 1024'(a), 1024'(b), 64'(c))) begin
        $fatal(1, "FAIL: the unit is not that of %0s", chip);
      end
    end
    $display("PASS: %0s", chip);
    $finish;
  end
endmodule
