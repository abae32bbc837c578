// The top level for a cocotb test that chooses the cases, and leaves the handshake and the scoring to the harness.
// Python sets `action` and its arguments, flips `request`, and waits for `done` to follow.
//
// The defines and the options are those of file_testbench.sv, whose folder must be on the include path.
`include "file_testbench.sv"

module cocotb_testbench;
  import ptxact_kit::*;
  localparam int AddForm = 0, Send = 1, Finish = 2;

  ptxact_harness harness ();

  logic request = 0, done = 0;
  int action = 0;

  // For AddForm, as in the header of a vector file. Forms are numbered as they are added.
  logic [NameBits-1:0] name = 0, chip = 0;
  logic [8*128-1:0] columns = 0;
  int source_count = 0;

  // For Send.
  int form = 0;
  logic [SourceBits-1:0] a = 0, b = 0, c = 0, e = 0, f = 0;
  logic [63:0] expected = 0;

  // From Finish.
  logic passed = 0;

  string verdict;
  initial begin
    harness.read_options();
    harness.start();
    forever begin
      wait (request != done);
      case (action)
        AddForm: harness.add_form(name, columns, chip, `PTXACT_TEXT(name), source_count, -1);
        Send: harness.send(form, harness.scoreboard.sent + 1, {f, e, c, b, a}, expected);
        Finish: harness.finish(passed, verdict);
        default: $fatal(1, "FAIL: %0d is not an action", action);
      endcase
      if (action == Finish) $display("%0s", verdict);
      done = request;
    end
  end
endmodule
