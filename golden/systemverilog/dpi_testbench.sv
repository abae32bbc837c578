// Drives ptxact_dut with uniform random operands and scores it against the emulator, with no vector files.
// It is a pattern for stimulus of your own: uniform operands miss faults that `ptxact gen` catches.
//
//   +form=NAME,...   The form, or several to mix.
//   +count=N         How many cases of each, 10,000 by default.
//
// The defines and the other options are those of file_testbench.sv, whose folder must be on the include path.
`ifndef PTXACT_LINKED
`define PTXACT_LINKED
`endif
`include "file_testbench.sv"

module dpi_testbench;
  import ptxact_kit::*;
  import ptxact_pkg::*;

  ptxact_harness harness ();

  int count;
  int handles[$], sent[$];

  task automatic add_form(input string spelling);
    ptxact_form_info info;
    logic [NameBits-1:0] name = 0;
    string text;
    logic [8*128-1:0] columns = 0;
    int handle = ptxact_require(spelling);
    if (ptxact_describe(handle, info) == 0) begin
      // The unit sees the canonical spelling, as it does from a file.
      for (int i = 0; info.name[i] != 0; i++) name = {name[NameBits-9:0], info.name[i]};
      text = $sformatf("a=%0s b=%0s c=%0s d=%0s", ptxact_source_type(handle, 0), ptxact_source_type(handle, 1),
                       ptxact_source_type(handle, 2), ptxact_result_type(handle));
      for (int i = 0; i < text.len(); i++) columns = {columns[8*127-1:0], text[i]};
      harness.add_form(name, columns, 0, spelling, info.source_count, count);
      handles.push_back(handle);
      sent.push_back(0);
    end
  endtask

  task automatic send(input int form);
    logic [63:0] words[MaxSources];
    logic [RowBits-1:0] sources = 0;
    for (int i = 0; i < MaxSources; i++) begin
      words[i] = {$urandom, $urandom} & ~({64{1'b1}} << ptxact_source_bits(handles[form], i));
      sources[SourceBits*i+:64] = words[i];
    end
    sent[form] = sent[form] + 1;
    harness.send(form, sent[form], sources, ptxact_eval5(handles[form], words[0], words[1], words[2], words[3], words[4]));
  endtask

  string names, verdict;
  int first = 0, chosen, unfinished;
  logic passed;
  initial begin
    harness.read_options();
    harness.read_number("count", 10000, 1, 2 ** 30, count);
    if (!$value$plusargs("form=%s", names)) $fatal(1, "FAIL: give +form=NAME");
    for (int i = 0; i <= names.len(); i++) begin
      if (i == names.len() || names[i] == ",") begin
        add_form(names.substr(first, i - 1));
        first = i + 1;
      end
    end
    harness.start();

    unfinished = handles.size();
    while (unfinished != 0) begin
      chosen = harness.below(handles.size());
      while (sent[chosen] == count) chosen = (chosen + 1) % handles.size();
      for (int left = harness.run_length(handles.size()); left > 0 && sent[chosen] < count; left--) send(chosen);
      if (sent[chosen] == count) unfinished--;
    end

    harness.finish(passed, verdict);
    if (!passed) $fatal(1, "%0s", verdict);
    else $display("%0s against ptxact %0s", verdict, ptxact_version());
    $finish;
  end
endmodule
