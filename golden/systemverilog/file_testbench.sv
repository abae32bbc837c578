// Runs a file from `ptxact gen` through ptxact_dut, a row a cycle. It ends in $fatal unless every
// row is there and every result bit is right.
//
//   +vectors=FILE   One form in the hex format, with its `instruction` and `count` lines.
//   +results=FILE   Optional: the same rows with the unit's results, for `ptxact check`.
//   +waves=FILE     Optional: a VCD.
//
// For a tensor form, define PTXACT_WIDE: the sources then have 1024 bits, and the name 128 characters.
module file_testbench;
  localparam int MaxInFlight = 1024;
  localparam int IdleCycles = 16;  // At the end, for a surplus result to show.
  localparam int MaxShown = 5;
  localparam int MaxSources = 5;
  localparam int MaxLine = 2048;
`ifdef PTXACT_WIDE
  localparam int SourceBits = 1024, NameLength = 128;
`else
  localparam int SourceBits = 64, NameLength = 40;
`endif

  // A unit has the ports e and f only if it takes a fourth and a fifth source.
  logic clock = 0;
  logic [8*NameLength-1:0] form;
  logic in_valid = 0;
  logic [SourceBits-1:0] a, b, c, e, f;
  logic out_valid;
  logic [63:0] d;
  ptxact_dut dut (.*);

  // For the waveform: the file's line that the unit is taking, and whether its last result was wrong.
  int line = 0;
  logic mismatch = 0;

  string vectors_path, results_path, waves_path;
  logic [8*NameLength-1:0] chip = 0;
  int vectors, results = 0;
  int stated_count = -1, columns = 0;
  int sent = 0, received = 0, mismatches = 0;

  // The rows inside the unit.
  logic [63:0] expected[MaxInFlight];
  logic [MaxSources*SourceBits-1:0] sources[MaxInFlight];
  int sent_line[MaxInFlight];
  time sent_time[MaxInFlight];

  // -1 for a pipe.
  function automatic int size_of(input int file);
    size_of = $fseek(file, 0, 2) == 0 ? $ftell(file) : -1;
    if (size_of > 0 && $fseek(file, 0, 0) != 0) size_of = -1;
  endfunction

  logic may_write = 1;  // Under Verilator, code after $fatal still runs.

  // Verilog cannot tell whether two names are one file, so an output with the vectors' bytes is refused.
  // `file` stays open, or the reader of a pipe would see it end.
  task automatic protect_vectors(input string option, input string path);
    int file, size, first, second;
    logic differs;
    file = $fopen(path, "a");
    if (file == 0) $fatal(1, "FAIL: cannot write %0s", path);
    size = size_of(file);
    if (size > 0 && size == size_of(vectors)) begin
      first = $fopen(path, "r");
      second = $fopen(vectors_path, "r");
      differs = 0;
      for (int i = 0; i < size && !differs; i++) differs = $fgetc(first) != $fgetc(second);
      if (!differs) may_write = 0;
      if (!differs) $fatal(1, "FAIL: +%0s=%0s is the vector file or a copy of it, and would be lost", option, path);
      $fclose(first);
      $fclose(second);
    end
  endtask

  task automatic open_files;
    if (!$value$plusargs("vectors=%s", vectors_path)) $fatal(1, "FAIL: give +vectors=FILE");
    vectors = $fopen(vectors_path, "r");
    if (vectors == 0) $fatal(1, "FAIL: cannot read %0s", vectors_path);
    if ($value$plusargs("results=%s", results_path)) begin
      protect_vectors("results", results_path);
      if (may_write) results = $fopen(results_path, "w");
      if (may_write && results == 0) $fatal(1, "FAIL: cannot write %0s", results_path);
    end
    if ($value$plusargs("waves=%s", waves_path)) begin
      if (waves_path == results_path) $fatal(1, "FAIL: +waves and +results name one file");
      protect_vectors("waves", waves_path);
      if (may_write) $dumpfile(waves_path);
      if (may_write) $dumpvars(0, file_testbench);
    end
  endtask

  // `always @*` runs only after an input changes, and not at all for the values that the inputs start with.
  task automatic wake_unit;
    #1 {form, a, b, c, e, f} = '1;
    #1 {form, a, b, c, e, f} = '0;
  endtask

  // Empty at the end of the file. It comes in pieces, since Verilator reads no more than 256 characters at once.
  task automatic read_line(output string text);
    logic [8*256-1:0] piece;
    logic ended;
    text = "";
    ended = 0;
    while (!ended && text.len() < MaxLine) begin
      ended = $fgets(piece, vectors) == 0;
      if (!ended) begin
        text = $sformatf("%0s%0s", text, piece);
        ended = piece[7:0] == "\n";
      end
    end
  endtask

  function automatic logic is_tensor_form(input string text);
    string start;
    start = text.substr(16, 19);  // What follows "// instruction: ".
    return start == "mma." || start == "wgmm" || start == "tcge";
  endfunction

  // Notes what a comment states, or puts a row on the unit's inputs.
  task automatic take_line(input string text);
    logic [8*NameLength-1:0] name;
    logic [SourceBits-1:0] word0, word1, word2, word3, word4, word5;
    logic [(MaxSources+1)*SourceBits-1:0] row;
    int words, number;
    if (text[text.len()-1] != 10) $fatal(1, "FAIL: %0s:%0d: the line is cut short or too long", vectors_path, line);
    if ($sscanf(text, "// instruction: %s", name) == 1) begin
      if (form != 0) $fatal(1, "FAIL: %0s:%0d: a second form; give one a file", vectors_path, line);
      form = name;
      if (SourceBits == 64 && is_tensor_form(text)) $fatal(1, "FAIL: %0s has a tensor form: define PTXACT_WIDE", vectors_path);
    end
    if ($sscanf(text, "// chip: %s", name) == 1) chip = name;
    if ($sscanf(text, "// count: %d", number) == 1) stated_count = number;

    words = $sscanf(text, "%h %h %h %h %h %h", word0, word1, word2, word3, word4, word5);
    if (words > 0) begin
      if (columns == 0) start_rows(words);
      if (words != columns || words < 2) $fatal(1, "FAIL: %0s:%0d: wrong number of columns", vectors_path, line);
      row = {word5, word4, word3, word2, word1, word0};
      expected[sent%MaxInFlight] = row[SourceBits*(words-1)+:64];
      for (int i = words - 1; i <= MaxSources; i++) row[SourceBits*i+:SourceBits] = 0;
      {f, e, c, b, a} = row[MaxSources*SourceBits-1:0];
      sources[sent%MaxInFlight] = {f, e, c, b, a};
      sent_line[sent%MaxInFlight] = line;
      sent_time[sent%MaxInFlight] = $time - $time % 10;
      sent++;
      in_valid = 1;
    end
  endtask

  task automatic start_rows(input int words);
    if (form == 0 || stated_count < 0) $fatal(1, "FAIL: %0s does not state its instruction and count", vectors_path);
    columns = words;
    if (results != 0) $fwrite(results, "// instruction: %0s\n// count: %0d\n", form, stated_count);
    if (results != 0 && chip != 0) $fwrite(results, "// chip: %0s\n", chip);
  endtask

  task automatic check_result;
    logic [MaxSources*SourceBits-1:0] row;
    int slot;
    if (received == sent) $fatal(1, "FAIL: a result at time %0d that no row asked for", $time);
    slot = received % MaxInFlight;
    received++;
    // `!==` makes an X or Z bit a mismatch, where `!=` would let it by.
    mismatch = d !== expected[slot] || $isunknown(d);
    if (mismatch) mismatches++;
    if (mismatch && mismatches <= MaxShown) begin
      $display("%0s:%0d: sent at time %0d: expected %0h, observed %0h%0s", vectors_path, sent_line[slot],
               sent_time[slot], expected[slot], d, $isunknown(d) ? ", with X or Z bits." : ".");
    end
    if (results != 0) begin
      row = sources[slot];
      for (int i = 0; i < columns - 1; i++) $fwrite(results, "%0h ", row[SourceBits*i+:SourceBits]);
      $fwrite(results, "%0h // sent at time %0d\n", d, sent_time[slot]);
    end
  endtask

  // Inputs change and outputs are read on the falling edge, well away from the unit's own.
  task automatic cycle;
    #(5 - $time % 5) clock = 1;
    #5 clock = 0;
    in_valid = 0;
    mismatch = 0;
    if (out_valid === 1) check_result();
  endtask

  string next_line;
  initial begin
    open_files();
    wake_unit();
    read_line(next_line);
    while (sent - received < MaxInFlight && next_line.len() != 0) begin
      line++;
      take_line(next_line);
      if (in_valid) cycle();
      read_line(next_line);
    end
    for (int waited = 0; received < sent && waited < MaxInFlight; waited++) cycle();
    repeat (IdleCycles) cycle();
    if (results != 0) $fclose(results);

    if (received < sent || next_line.len() != 0) $fatal(1, "FAIL: the unit answered %0d of %0d rows in time", received, sent);
    if (sent == 0) $fatal(1, "FAIL: %0s has no rows", vectors_path);
    if (sent != stated_count) $fatal(1, "FAIL: %0s states %0d rows and has %0d", vectors_path, stated_count, sent);
    if (mismatches != 0) $fatal(1, "FAIL: %0s: %0d of %0d rows differ", form, mismatches, sent);
    $display("PASS: %0s: %0d rows", form, sent);
    $finish;
  end
endmodule
