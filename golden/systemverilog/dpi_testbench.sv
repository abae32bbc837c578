// Drives ptxact_dut with uniform random operands and scores it against the emulator, with no files.
// It is a pattern for your own scoreboard: uniform operands miss faults that `ptxact gen` catches.
//
//   +form=NAME   The form.
//   +count=N     Optional: how many cases, 10,000 by default.
module dpi_testbench;
  import ptxact_pkg::*;
  localparam int MaxLatency = 1024;

  logic clock = 0;
  logic [8*40-1:0] form = 0;
  logic in_valid = 0;
  logic [63:0] a = 0, b = 0, c = 0;
  logic out_valid;
  logic [63:0] d;
  ptxact_dut dut (.*);

  string name;
  int handle;
  ptxact_form_info info;
  int count = 10000, received = 0;
  logic [3*64-1:0] in_flight[$];

  function automatic logic [63:0] random_register(input int bits);
    return {$urandom, $urandom} & ~({64{1'b1}} << bits);
  endfunction

  task automatic check_result;
    logic [63:0] sent_a, sent_b, sent_c, expected;
    logic [3*64-1:0] oldest;
    if (in_flight.size() == 0) $fatal(1, "FAIL: a result at time %0d that no case asked for", $time);
    oldest = in_flight.pop_front();
    {sent_a, sent_b, sent_c} = oldest;
    expected = ptxact_eval(handle, sent_a, sent_b, sent_c);
    if (d !== expected) begin
      $fatal(1, "FAIL: %0s %0h %0h %0h: expected %0h, observed %0h", form, sent_a, sent_b, sent_c, expected, d);
    end
    received++;
  endtask

  initial begin
    if (!$value$plusargs("form=%s", name)) $fatal(1, "FAIL: give +form=NAME");
    if ($value$plusargs("count=%d", count) && count < 1) $fatal(1, "FAIL: +count must be at least 1");
    handle = ptxact_require(name);
    if (ptxact_describe(handle, info) != 0) $fatal(1, "FAIL: cannot describe %0s", name);
    if (info.source_count > 3) $fatal(1, "FAIL: %0s has over three sources; use the file testbench", name);
    // The unit sees the canonical spelling, as it does from a file.
    for (int i = 0; info.name[i] != 0; i++) form = {form[8*39-1:0], info.name[i]};

    for (int cycle = 0; received < count && cycle < count + MaxLatency; cycle++) begin
      in_valid = cycle < count;
      a = random_register(info.source_bits[0]);
      b = random_register(info.source_bits[1]);
      c = random_register(info.source_bits[2]);
      if (in_valid) in_flight.push_back({a, b, c});
      #5 clock = 1;
      #5 clock = 0;
      if (out_valid === 1) check_result();
    end
    if (received < count) $fatal(1, "FAIL: the unit answered %0d of %0d cases in time", received, count);
    $display("PASS: %0s: %0d cases against ptxact %0s", form, count, ptxact_version());
    $finish;
  end
endmodule
