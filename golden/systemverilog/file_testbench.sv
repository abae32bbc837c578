// Runs vectors from `ptxact gen` through your ptxact_dut, and ends in $fatal unless every row comes back right.
// So that one file is all that a simulator needs, it also holds the scoreboard and the harness of the other testbenches.
//
//   Define                For a unit that has
//   PTXACT_HANDSHAKE      The ports reset, in_ready and out_ready.
//   PTXACT_TAG_BITS=N     The ports in_tag and out_tag, and results in any order.
//   PTXACT_WIDE           Sources of 1024 bits and names of 128 characters, for tensor forms.
//   PTXACT_LINKED         libptxact in its simulation, for +isa_only.
//
//   +vectors=PATH         A file in the hex format, or a folder of them, whose forms are then mixed.
//   +results=FILE         The same rows with the unit's results, for `ptxact check`.
//   +waves=FILE           A VCD.
//   +bubbles=N +stalls=N  The percentage of cycles with in_valid, and with out_ready, low.
//   +seed=N               Chooses the bubbles, the stalls, the tags and the order of forms.
//   +timeout=N            The cycles that the unit may go without taking or giving anything.
//   +isa_only             Accepts results that differ only where the PTX ISA allows it.
`ifndef PTXACT_TESTBENCH
`define PTXACT_TESTBENCH
/* verilator lint_off DECLFILENAME */

// A Verilog string as a `string`. Icarus lacks the cast, and some others print the leading zeros as spaces.
`ifdef __ICARUS__
`define PTXACT_TEXT(bits) $sformatf("%0s", bits)
`else
`define PTXACT_TEXT(bits) string'(bits)
`endif

package ptxact_kit;
`ifdef PTXACT_WIDE
  localparam int SourceBits = 1024, NameLength = 128;
`else
  localparam int SourceBits = 64, NameLength = 40;
`endif
`ifdef PTXACT_TAG_BITS
  localparam int TagBits = `PTXACT_TAG_BITS;
`else
  localparam int TagBits = 10;  // Of the harness's own count of the cases inside.
`endif
  localparam int Tags = 1 << TagBits;
  localparam int MaxSources = 5;
  localparam int MaxForms = 512;
  localparam int NameBits = 8 * NameLength;
  localparam int RowBits = MaxSources * SourceBits;  // The first source is the least significant.
endpackage

// Matches results to cases by tag, compares them, and says what the wrong ones share. It has no clock: call its tasks.
module ptxact_scoreboard;
  import ptxact_kit::*;
  localparam int MaxShown = 5;

  int forms = 0, sent = 0, received = 0, total = 0, mismatches = 0, overtakers = 0;
  logic mismatch = 0;  // Whether the last result was wrong.

  string name[MaxForms], chip[MaxForms], origin[MaxForms];
  int source_count[MaxForms], stated_count[MaxForms], rows[MaxForms], wrong_rows[MaxForms];

  // The cases inside the unit, by tag.
  bit is_inside[Tags];
  int form_of[Tags], line_of[Tags], serial_of[Tags], changes_before[Tags], stalls_before[Tags];
  int previous_form[Tags], next_form[Tags];
  logic [RowBits-1:0] sources_of[Tags];
  logic [63:0] expected_of[Tags];
  time time_of[Tags];

  // Forms are numbered as they are added. `count` is -1 if it is not known yet.
  task automatic add_form(input logic [NameBits-1:0] form, input logic [NameBits-1:0] form_chip, input string from, input int sources, input int count);
    if (forms == MaxForms) $fatal(1, "FAIL: a run takes up to %0d forms", MaxForms);
    name[forms] = `PTXACT_TEXT(form);
    chip[forms] = "";
    if (form_chip != 0) chip[forms] = `PTXACT_TEXT(form_chip);
    origin[forms] = from;
    source_count[forms] = sources;
    stated_count[forms] = count;
    first_held[forms] = -1;
    forms++;
  endtask

  int last_tag = 0, last_form = -1, form_on_inputs = 0, changes = 0, stalls = 0, newest_received = -1;

  task automatic note_cycle(input int form, input logic stalled);
    if (form != form_on_inputs) changes++;
    form_on_inputs = form;
    if (stalled) stalls++;
    mismatch = 0;
  endtask

  task automatic note_case(input int tag, input int form, input int line, input logic [RowBits-1:0] sources,
                           input logic [63:0] expected);
    if (is_inside[tag]) $fatal(1, "FAIL: tag %0d is sent again at time %0d, before its result", tag, $time);
    if (sent != 0) next_form[last_tag] = form;
    is_inside[tag] = 1;
    {form_of[tag], line_of[tag], serial_of[tag]} = {form, line, sent};
    {changes_before[tag], stalls_before[tag]} = {changes, stalls};
    {previous_form[tag], next_form[tag]} = {sent == 0 ? form : last_form, form};
    sources_of[tag] = sources;
    expected_of[tag] = expected;
    time_of[tag] = $time - $time % 10;
    {last_tag, last_form} = {tag, form};
    sent++;
  endtask

  task automatic note_result(input int tag, input logic [63:0] observed);
    if (!is_inside[tag]) begin
      $fatal(1, "FAIL: a result at time %0d that no row asked for", $time);
    end else if (is_retrying) begin
      is_inside[tag] = 0;
      received++;
      if (observed !== expected_of[tag]) changed_alone++;
    end else begin
      is_inside[tag] = 0;
      received++;
      total++;
      rows[form_of[tag]] += 1;
      if (serial_of[tag] < newest_received) overtakers++;
      else newest_received = serial_of[tag];
      // `!==` makes an X or Z bit a mismatch, where `!=` would let it by.
      mismatch = observed !== expected_of[tag] || $isunknown(observed);
      if (mismatch && isa_only && !$isunknown(observed)) excuse(tag, observed);
      if (mismatch) show_mismatch(tag, observed);
      count_circumstances(tag);
      if (results != 0) write_row(tag, observed);
    end
  endtask

  // The first wrong rows. Each may be sent again while `is_retrying`, with the wrong result as the one expected.
  localparam int MaxKept = 16;
  int kept = 0, changed_alone = 0;
  int kept_form[MaxKept], kept_line[MaxKept];
  logic [RowBits-1:0] kept_sources[MaxKept];
  logic [63:0] kept_result[MaxKept];
  logic is_retrying = 0;

  task automatic show_mismatch(input int tag, input logic [63:0] observed);
    if (kept < MaxKept) begin
      {kept_form[kept], kept_line[kept]} = {form_of[tag], line_of[tag]};
      kept_sources[kept] = sources_of[tag];
      kept_result[kept] = observed;
      kept++;
    end
    mismatches++;
    wrong_rows[form_of[tag]] += 1;
    if (mismatches <= MaxShown) begin
      $display("%0s:%0d: sent at time %0d: expected %0h, observed %0h%0s", origin[form_of[tag]], line_of[tag],
               time_of[tag], expected_of[tag], observed, $isunknown(observed) ? ", with X or Z bits." : ".");
      if (forms > 1) $display("  it went in after %0s and before %0s", name[previous_form[tag]], name[next_form[tag]]);
    end
  endtask

  // What the ISA allows is libptxact's to say, as it is for `ptxact check --isa-only`.
  logic isa_only = 0;
  string caveat[16];
  int caveats = 0, excused[16];
`ifdef PTXACT_LINKED
`ifndef __ICARUS__
  import "DPI-C" function string ptxact_isa_excuse(
    input string form, input string chip, input bit [RowBits-1:0] sources, input int source_bytes,
    input longint unsigned observed);
`endif
`endif

  task automatic excuse(input int tag, input logic [63:0] observed);
    string reason, form_text, chip_text;
    logic [8*32-1:0] answer;
    int i;
    reason = "";
    form_text = name[form_of[tag]];
    chip_text = chip[form_of[tag]];
`ifdef PTXACT_LINKED
`ifdef __ICARUS__
    answer = $ptxact_isa_excuse(form_text, chip_text, sources_of[tag], SourceBits / 8, observed);
    if (answer != 0) reason = `PTXACT_TEXT(answer);
`else
    reason = ptxact_isa_excuse(form_text, chip_text, sources_of[tag], SourceBits / 8, observed);
`endif
`endif
    if (reason.len() != 0) begin
      mismatch = 0;
      caveat[caveats] = reason;
      i = 0;
      while (caveat[i] != reason) i++;
      if (i == caveats) caveats++;
      excused[i] += 1;
    end
  endtask

  // A fault of control shows only in some circumstances, which the operands do not tell.
  localparam int Circumstances = 4;
  int rows_in[Circumstances], wrong_rows_in[Circumstances];

  function automatic string circumstance(input int number);
    case (number)
      0: return "were followed into the unit by another form";
      1: return "followed another form into the unit";
      2: return "were inside while the inputs showed another form";
      default: return "were inside during a stall";
    endcase
  endfunction

  task automatic count_circumstances(input int tag);
    logic [Circumstances-1:0] holds;
    holds = {stalls != stalls_before[tag], changes != changes_before[tag], previous_form[tag] != form_of[tag],
             next_form[tag] != form_of[tag]};
    for (int i = 0; i < Circumstances && holds != 0; i++) begin
      if (holds[i]) rows_in[i] += 1;
      if (holds[i] && mismatch) wrong_rows_in[i] += 1;
    end
  endtask

  // Names the circumstance in which wrong rows are most in excess, if that is by four standard deviations.
  task automatic show_circumstance;
    real share, rate, excess, most;
    int best;
    most = 4;
    best = -1;
    rate = 1.0 * mismatches / total;
    for (int i = 0; i < Circumstances; i++) begin
      share = 1.0 * rows_in[i] / total;
      excess = (wrong_rows_in[i] - mismatches * share) / $sqrt(mismatches * (1 - rate) * share * (1 - share) + 1e-9);
      if (excess > most) best = i;
      if (excess > most) most = excess;
    end
    if (best >= 0) begin
      $display("%0d of the %0d rows that %0s are wrong, and %0d of the other %0d.", wrong_rows_in[best], rows_in[best],
               circumstance(best), mismatches - wrong_rows_in[best], total - rows_in[best]);
    end
  endtask

  // Each form is one section, with a count, so that `check` refuses a run that was cut short. The rows of a lone form
  // are written as they come. Those of several wait in a list for each.
  int results = 0;
  string held[$];
  int next_held[$];
  int first_held[MaxForms], last_held[MaxForms];

  task automatic write_header(input int form);
    $fwrite(results, "// instruction: %0s\n// count: %0d\n", name[form], stated_count[form] < 0 ? rows[form] : stated_count[form]);
    if (chip[form] != "") $fwrite(results, "// chip: %0s\n", chip[form]);
  endtask

  function automatic logic streams(input int form);
    return forms == 1 && stated_count[form] >= 0;
  endfunction

  task automatic write_row(input int tag, input logic [63:0] observed);
    string text;
    logic [RowBits-1:0] sources;
    int form;
    form = form_of[tag];
    sources = sources_of[tag];
    text = "";
    for (int i = 0; i < source_count[form]; i++) text = $sformatf("%0s%0h ", text, sources[SourceBits*i+:SourceBits]);
    text = $sformatf("%0s%0h // sent at time %0d", text, observed, time_of[tag]);
    if (streams(form)) begin
      if (received == 1) write_header(form);
      $fdisplay(results, "%0s", text);
    end else begin
      if (first_held[form] < 0) first_held[form] = held.size();
      else next_held[last_held[form]] = held.size();
      last_held[form] = held.size();
      held.push_back(text);
      next_held.push_back(-1);
    end
  endtask

  task automatic close_results;
    for (int form = 0; form < forms && results != 0 && !streams(0); form++) begin
      write_header(form);
      for (int row = first_held[form]; row >= 0; row = next_held[row]) $fdisplay(results, "%0s", held[row]);
    end
    if (results != 0) $fclose(results);
    results = 0;
  endtask

  task automatic start(input string results_path, input logic accept_what_the_isa_allows);
    isa_only = accept_what_the_isa_allows;
`ifndef PTXACT_LINKED
    if (isa_only) $fatal(1, "FAIL: +isa_only needs libptxact: link it, and define PTXACT_LINKED");
`endif
    if (results_path.len() != 0) begin
      results = $fopen(results_path, "w");
      if (results == 0) $fatal(1, "FAIL: cannot write %0s", results_path);
    end
  endtask

  // One line, which starts with PASS or FAIL.
  task automatic conclude(output logic passed, output string verdict);
    string subject;
    close_results();
    subject = $sformatf("%0d forms", forms);
    if (forms == 1) subject = name[0];
    for (int i = 0; i < caveats; i++) $display("The ISA allows %0d rows that differ: %0s.", excused[i], caveat[i]);
    for (int i = 0; i < forms && forms > 1; i++) begin
      if (wrong_rows[i] != 0) $display("%0s: %0d of %0d rows differ", name[i], wrong_rows[i], rows[i]);
    end
    if (changed_alone != 0) begin
      $display("Sent again alone, %0d of %0d wrong rows gave another result: the fault is in the control.", changed_alone, kept);
      show_circumstance();
    end else if (is_retrying) begin
      $display("Sent again alone, %0d of %0d wrong rows gave the same results: see `ptxact check` on +results.", kept, kept);
    end
    passed = 0;
    if (received < sent) verdict = $sformatf("FAIL: the unit answered %0d of %0d rows", received, sent);
    else if (sent == 0) verdict = "FAIL: the unit was given no rows";
    else if (mismatches != 0) verdict = $sformatf("FAIL: %0s: %0d of %0d rows differ", subject, mismatches, total);
    else passed = 1;
    if (passed) verdict = $sformatf("PASS: %0s: %0d rows", subject, total);
  endtask
endmodule

// Clocks ptxact_dut, and offers it the cases that it is given, between bubbles and under stalls. Inputs change on the
// falling edge. Call `start`, `add_form` for each form, `send` for each case, and `finish`.
module ptxact_harness;
  import ptxact_kit::*;
  localparam int IdleCycles = 64;  // At the end, for a surplus result to show.
  localparam int SpellCycles = 64;

  // A unit declares those of these ports that it needs. Words of the form's name are Verilog strings.
  typedef logic [8*10-1:0] word_t;
  logic clock = 0;
  logic [NameBits-1:0] form;
  word_t operation, rounding, a_format, b_format, c_format, d_format;
  logic [7:0] a_lanes, d_lanes;
  logic ftz, sat, relu, satfinite;
  logic in_valid = 0;
  logic [SourceBits-1:0] a, b, c, e, f;
  logic out_valid;
  logic [63:0] d;
`ifdef PTXACT_HANDSHAKE
  localparam int DefaultPercent = 25;
  logic reset = 1;
  logic in_ready;
  logic out_ready = 0;
`else
  localparam int DefaultPercent = 0;
`endif
`ifdef PTXACT_TAG_BITS
  logic [TagBits-1:0] in_tag = 0;
  logic [TagBits-1:0] out_tag;
`endif
  ptxact_dut dut (.*);

  ptxact_scoreboard scoreboard ();

  // For the waveform: the line of the case on the inputs, and whether the last result was wrong.
  int line = 0;
  wire mismatch = scoreboard.mismatch;

  // $urandom would give each simulator a run of its own.
  logic [63:0] random_state = 1;
  function automatic int below(input int count);
    random_state = random_state * 64'd6364136223846793005 + 64'd1442695040888963407;
    return int'((64'(random_state[63:32]) * 64'(count)) >> 32);
  endfunction

  localparam int DecodedBits = NameBits + 6 * 80 + 2 * 8 + 4;
  logic [DecodedBits-1:0] decoded[MaxForms];
  int form_on_inputs = -1;

  task automatic show_form(input int number);
    if (number != form_on_inputs) begin
      {form, operation, rounding, a_format, b_format, c_format, d_format, a_lanes, d_lanes, ftz, sat, relu, satfinite} =
          decoded[number];
    end
    form_on_inputs = number;
  endtask

  function automatic logic is_rounding(input word_t word);
    case (word)
      "rn", "rz", "rm", "rp", "rna", "rs", "rni", "rzi", "rmi", "rpi", "approx", "full": return 1;
      default: return 0;
    endcase
  endfunction

  // The format and the lanes that a `columns` line such as "a=f16x2 d=f32" gives a register.
  function automatic logic [87:0] shape_in(input logic [8*128-1:0] columns, input logic [7:0] register);
    word_t format, last;
    logic [7:0] letter, lanes;
    logic in_format, in_lanes;
    {format, last, lanes, in_format, in_lanes} = 0;
    for (int i = 127; i >= 0; i--) begin
      letter = columns[8*i+:8];
      if (letter <= " ") {last, in_format, in_lanes} = 0;
      else if (letter == "=") in_format = (last | 80'h20) == 80'(register);  // In either case.
      else if (in_format && letter == "x") {in_format, in_lanes} = 2'b01;
      else if (in_format) format = {format[71:0], letter};
      else if (in_lanes) lanes = 8'd10 * lanes + letter - "0";
      else last = {last[71:0], letter};
    end
    return {format, format != 0 && lanes == 0 ? 8'd1 : lanes};
  endfunction

  task automatic add_form(input logic [NameBits-1:0] name, input logic [8*128-1:0] columns, input logic [NameBits-1:0] chip, input string origin,
                          input int sources, input int count);
    logic [NameBits+7:0] dotted;
    word_t word, first, mode;
    logic [3:0] flags;
    logic [87:0] of_a, of_b, of_c, of_d;
    dotted = {name, "."};
    {word, first, mode, flags} = 0;
    for (int i = NameLength; i >= 0; i--) begin
      if (dotted[8*i+:8] != ".") begin
        word = {word[71:0], dotted[8*i+:8]};
      end else begin
        if (first == 0) first = word;
        if (is_rounding(word)) mode = word;
        flags |= {word == "ftz", word == "sat", word == "relu", word == "satfinite"};
        word = 0;
      end
    end
    of_a = shape_in(columns, "a");
    of_b = shape_in(columns, "b");
    of_c = shape_in(columns, "c");
    of_d = shape_in(columns, "d");
`ifdef PTXACT_HANDSHAKE
    if (of_d == 0) $fatal(1, "FAIL: %0s does not state its columns, from which the formats are decoded", origin);
`endif
    decoded[scoreboard.forms] = {name, first, mode, of_a[87:8], of_b[87:8], of_c[87:8], of_d[87:8], of_a[7:0], of_d[7:0], flags};
    scoreboard.add_form(name, chip, origin, sources, count);
  endtask

  int bubble_percent, stall_percent, timeout;
  string results_path, waves_path;

  task automatic read_number(input string option, input int usual, input int least, input int most, output int number);
    string text;
    number = usual;
    if ($value$plusargs({option, "=%s"}, text)) begin
      if ($sscanf(text, "%d", number) != 1 || $sformatf("%0d", number) != text || number < least || number > most) begin
        $fatal(1, "FAIL: +%0s must be a whole number from %0d to %0d", option, least, most);
      end
    end
  endtask

  task automatic read_options;
    int seed;
    read_number("bubbles", DefaultPercent, 0, 99, bubble_percent);
    read_number("stalls", DefaultPercent, 0, 99, stall_percent);
    read_number("timeout", 10000, 1, 2 ** 30, timeout);
    read_number("seed", 1, 0, 2 ** 30, seed);
    random_state = 64'(seed) * 64'h9e3779b97f4a7c15;
    if (DefaultPercent == 0 && stall_percent != 0) $fatal(1, "FAIL: +stalls needs out_ready: define PTXACT_HANDSHAKE");
    if (!$value$plusargs("results=%s", results_path)) results_path = "";
    if (!$value$plusargs("waves=%s", waves_path)) waves_path = "";
    if (waves_path.len() != 0 && waves_path == results_path) $fatal(1, "FAIL: +waves and +results name one file");
  endtask

  // After `read_options`.
  task automatic start;
    scoreboard.start(results_path, $test$plusargs("isa_only") != 0);
    if (waves_path.len() != 0) begin
      $dumpfile(waves_path);
      $dumpvars(0, ptxact_harness);
    end
    // `always @*` runs only after an input changes, and not at all for the values that the inputs start with.
    for (int ones = 1; ones >= 0; ones--) begin
      #1 {a, b, c, e, f} = {RowBits{ones[0]}};
      {form, operation, rounding, a_format, b_format, c_format, d_format, a_lanes, d_lanes, ftz, sat, relu, satfinite} =
          {DecodedBits{ones[0]}};
    end
  endtask

  // The clock rises at 5, 15 and so on. `start` takes the first two units of time.
  task automatic await_edge;
    if ($time % 5 == 0) #2;
    #3;
  endtask

  int cycles = 0, bubbles = 0, quiet_cycles = 0;
  logic [63:0] expected;
  int tag = 0;

  // Independent draws would seldom fill a queue or keep up the full rate, so each spell of cycles has a mood.
  logic has_bubbles = 0, has_stalls = 0, is_blocked = 0;
  task automatic choose_mood;
    int mood;
    mood = below(16);
    has_bubbles = bubble_percent != 0 && mood[1:0] != 0;
    has_stalls = stall_percent != 0 && mood[3:2] != 0;
    is_blocked = has_stalls && mood == 4;
  endtask

  task automatic take_result;
    quiet_cycles = 0;
`ifdef PTXACT_TAG_BITS
    if ($isunknown(out_tag)) $fatal(1, "FAIL: out_tag has X or Z bits at time %0d", $time);
    scoreboard.note_result(int'(out_tag), d);
`else
    scoreboard.note_result(scoreboard.received % Tags, d);
`endif
  endtask

  // A case that the unit takes leaves the inputs.
  task automatic cycle;
    logic taken, stalled;
    if (cycles % SpellCycles == 0) choose_mood();
    cycles++;
    quiet_cycles++;
`ifdef PTXACT_HANDSHAKE
    out_ready = !is_blocked;
    if (has_stalls && !is_blocked) out_ready = below(100) >= stall_percent;
    await_edge();
    if ($isunknown(out_valid)) $fatal(1, "FAIL: out_valid is X or Z at time %0d, after the reset", $time);
    if (in_valid && $isunknown(in_ready)) $fatal(1, "FAIL: in_ready is X or Z at time %0d, after the reset", $time);
    taken = in_valid && in_ready;
    stalled = out_valid && !out_ready;
    if (!out_ready) quiet_cycles--;
`else
    await_edge();
    taken = in_valid;
    stalled = 0;
`endif
    scoreboard.note_cycle(form_on_inputs, stalled);
    if (taken) scoreboard.note_case(tag, form_on_inputs, line, {f, e, c, b, a}, expected);
    if (taken) quiet_cycles = 0;
`ifdef PTXACT_HANDSHAKE
    if (out_valid && out_ready) take_result();
    clock = 1;
    #5 clock = 0;
`else
    // With no reset, the outputs mean nothing before an edge.
    clock = 1;
    #5 clock = 0;
    if (out_valid === 1) take_result();
`endif
    if (taken) in_valid = 0;
    if (quiet_cycles >= timeout) begin
      scoreboard.close_results();
      $fatal(1, "FAIL: the unit answered %0d of %0d rows, and then took and gave nothing for %0d cycles (+timeout)",
             scoreboard.received, scoreboard.sent, timeout);
    end
  endtask

  // Nothing on the inputs may matter while in_valid is low.
  task automatic idle_cycle;
    if (bubble_percent != 0) begin
      {a, b, c} = ~{b, c, a};
      {e, f} = ~{e, f};
      show_form(below(scoreboard.forms));
    end
    cycle();
  endtask

`ifdef PTXACT_HANDSHAKE
  localparam int ResetCycles = 4;
  logic was_ready;
  task automatic clock_edges(input int count);
    repeat (count) begin
      await_edge();
      was_ready = in_ready === 1;
      clock = 1;
      #5 clock = 0;
    end
  endtask

  task automatic reset_unit;
    {reset, in_valid, out_ready} = 3'b100;
    clock_edges(ResetCycles);
    reset = 0;
    clock_edges(1);
  endtask

  // Once for each form, a reset finds the unit at work on it, and must leave nothing behind.
  bit was_interrupted[MaxForms];
  task automatic interrupt(input int number, input logic [RowBits-1:0] sources);
    while (scoreboard.received < scoreboard.sent) idle_cycle();
    was_interrupted[number] = 1;
    show_form(number);
    {f, e, c, b, a} = sources;
    if (reset) reset_unit();
    {in_valid, out_ready} = 2'b10;
    tag = 0;
    for (int i = 0; i < 8 && tag < Tags && (tag == 0 || was_ready); i++) begin
`ifdef PTXACT_TAG_BITS
      in_tag = TagBits'(tag);
`endif
      clock_edges(1);
      if (was_ready) tag++;
    end
    reset_unit();
  endtask
`endif

  // Returns once the unit has taken the case.
  task automatic send(input int number, input int from_line, input logic [RowBits-1:0] sources, input logic [63:0] result);
    logic waits;
`ifdef PTXACT_HANDSHAKE
    if (!was_interrupted[number]) interrupt(number, sources);
`endif
    waits = 1;
    while (waits) begin
      waits = scoreboard.sent - scoreboard.received == Tags;
      if (has_bubbles && !waits) waits = below(100) < bubble_percent;
      if (waits) bubbles++;
      if (waits) idle_cycle();
    end
`ifdef PTXACT_TAG_BITS
    tag = below(Tags);
    while (scoreboard.is_inside[tag]) tag = (tag + 1) % Tags;
    in_tag = TagBits'(tag);
`else
    tag = scoreboard.sent % Tags;
`endif
    show_form(number);
    {f, e, c, b, a} = sources;
    expected = result;
    line = from_line;
    in_valid = 1;
    while (in_valid) cycle();
  endtask

  // How many cases of one form to send next: mostly one, and now and then enough to have the unit to themselves.
  function automatic int run_length(input int forms);
    int draw;
    draw = below(32);
    return forms == 1 ? 1 << 30 : draw == 0 ? 48 : draw < 8 ? 3 : 1;
  endfunction

  // A result that changes when its case has the unit to itself is no fault of arithmetic.
  task automatic retry_wrong_rows;
    scoreboard.is_retrying = 1;
    {bubble_percent, has_bubbles} = 0;
    for (int i = 0; i < scoreboard.kept; i++) begin
      send(scoreboard.kept_form[i], scoreboard.kept_line[i], scoreboard.kept_sources[i], scoreboard.kept_result[i]);
      while (scoreboard.received < scoreboard.sent) cycle();
    end
  endtask

  task automatic finish(output logic passed, output string verdict);
    while (scoreboard.received < scoreboard.sent) idle_cycle();
    stall_percent = 0;
    {has_stalls, is_blocked} = 0;
    for (int i = 0; i < IdleCycles && scoreboard.sent != 0; i++) begin
      quiet_cycles = 0;
      idle_cycle();
    end
    if (DefaultPercent != 0 || bubbles != 0 || scoreboard.forms > 1) begin
      $display("%0d cycles, %0d bubbles, %0d stalls, %0d changes of form, %0d results out of order", cycles, bubbles,
               scoreboard.stalls, scoreboard.changes, scoreboard.overtakers);
    end
    if (scoreboard.mismatches != 0) retry_wrong_rows();
    scoreboard.conclude(passed, verdict);
  endtask
endmodule

module file_testbench;
  import ptxact_kit::*;
  localparam int MaxLine = 2048;

  ptxact_harness harness ();

  // For each file. It is read one row ahead.
  int files = 0;
  string path[MaxForms];
  int descriptor[MaxForms], line[MaxForms], rows[MaxForms], stated_count[MaxForms], column_count[MaxForms];
  bit has_row[MaxForms];
  logic [RowBits-1:0] sources[MaxForms];
  logic [63:0] expected[MaxForms];

  // Of the file whose header is being read.
  logic [NameBits-1:0] form, chip;
  logic [8*128-1:0] columns;

  logic is_sound = 1;  // Under Verilator, code after $fatal still runs.
  task automatic fail(input string message);
    if (is_sound) $fatal(1, "FAIL: %0s", message);
    is_sound = 0;
  endtask

  // Empty at the end of the file. It comes in pieces, since Verilator reads no more than 256 characters at once.
  task automatic read_line(input int file, output string text);
    logic [8*256-1:0] piece;
    logic ended;
    text = "";
    ended = 0;
    while (!ended && text.len() < MaxLine) begin
      ended = $fgets(piece, file) == 0;
      if (!ended) begin
        text = {text, `PTXACT_TEXT(piece)};
        ended = piece[7:0] == "\n";
      end
    end
  endtask

  function automatic logic is_tensor_form(input string text);
    string start;
    start = text.substr(16, 19);  // What follows "// instruction: ".
    return start == "mma." || start == "wgmm" || start == "tcge";
  endfunction

  task automatic take_comment(input int i, input string text);
    logic [NameBits-1:0] name;
    int number;
    if ($sscanf(text, "// instruction: %s", name) == 1) begin
      if (form != 0 || rows[i] != 0) fail($sformatf("%0s:%0d: a second form; give one a file", path[i], line[i]));
      if (SourceBits == 64 && is_tensor_form(text)) fail($sformatf("%0s has a tensor form: define PTXACT_WIDE", path[i]));
      form = name;
    end
    if ($sscanf(text, "// chip: %s", name) == 1) chip = name;
    if ($sscanf(text, "// count: %d", number) == 1) stated_count[i] = number;
    if ($sscanf(text, "// columns: %s", name) == 1) begin
      for (int place = 11; place < text.len() - 1; place++) columns = {columns[8*127-1:0], text[place]};
    end
  endtask

  task automatic read_row(input int i);
    logic [SourceBits-1:0] word0, word1, word2, word3, word4, word5;
    logic [(MaxSources+1)*SourceBits-1:0] row;
    string text;
    int words;
    words = 0;
    text = " ";
    while (words <= 0 && text.len() != 0 && is_sound) begin
      read_line(descriptor[i], text);
      if (text.len() != 0) begin
        line[i] += 1;
        if (text[text.len()-1] != 10) fail($sformatf("%0s:%0d: the line is cut short or too long", path[i], line[i]));
        text = {text, ";"};  // Some releases of Verilator count no words if the scan meets the end.
        words = $sscanf(text, "%h %h %h %h %h %h", word0, word1, word2, word3, word4, word5);
        if (words <= 0) take_comment(i, text);
      end
    end
    has_row[i] = words > 0;
    if (words > 0) begin
      if (rows[i] == 0) column_count[i] = words;
      if (words != column_count[i] || words < 2) fail($sformatf("%0s:%0d: wrong number of columns", path[i], line[i]));
      row = {word5, word4, word3, word2, word1, word0};
      expected[i] = row[SourceBits*(words-1)+:64];
      for (int column = words - 1; column <= MaxSources; column++) row[SourceBits*column+:SourceBits] = 0;
      sources[i] = row[RowBits-1:0];
      rows[i] += 1;
    end
  endtask

  // -1 for a pipe.
  function automatic int size_of(input int file);
    size_of = $fseek(file, 0, 2) == 0 ? $ftell(file) : -1;
    if (size_of > 0 && $fseek(file, 0, 0) != 0) size_of = -1;
  endfunction

  // Verilog cannot tell whether two names are one file, so an output with the bytes of vectors is refused.
  // `file` stays open, or the reader of a pipe would see it end.
  task automatic protect_vectors(input string option, input string output_path);
    int file, size, first, second;
    logic differs;
    file = $fopen(output_path, "a");
    if (file == 0) fail($sformatf("cannot write %0s", output_path));
    size = size_of(file);
    for (int i = 0; i < files; i++) begin
      if (size > 0 && size == size_of(descriptor[i])) begin
        first = $fopen(output_path, "r");
        second = $fopen(path[i], "r");
        differs = 0;
        for (int place = 0; place < size && !differs; place++) differs = $fgetc(first) != $fgetc(second);
        if (!differs) fail($sformatf("+%0s=%0s is the vector file or a copy of it, and would be lost", option, output_path));
        $fclose(first);
        $fclose(second);
      end
    end
  endtask

  task automatic open_file(input string name);
    if (files == MaxForms) fail($sformatf("a run takes up to %0d forms", MaxForms));
    path[files] = name;
    descriptor[files] = $fopen(name, "r");
    if (descriptor[files] == 0) fail($sformatf("cannot read %0s", name));
    if (is_sound) files++;
  endtask

  // Verilog cannot list a folder, but SHA256SUMS does.
  task automatic open_vectors;
    string given, text;
    logic [8*200-1:0] sum, name;
    int list;
    if (!$value$plusargs("vectors=%s", given)) fail("give +vectors=FILE");
    list = $fopen({given, "/SHA256SUMS"}, "r");
    if (list == 0) open_file(given);
    text = " ";
    while (list != 0 && text.len() != 0 && is_sound) begin
      read_line(list, text);
      if ($sscanf(text, "%s %s", sum, name) == 2) open_file({given, "/", `PTXACT_TEXT(name)});
    end
    if (files == 0) fail($sformatf("%0s/SHA256SUMS names no file", given));
  endtask

  task automatic read_header(input int i);
    {form, chip, columns} = 0;
    stated_count[i] = -1;
    read_row(i);
    if (!has_row[i]) fail($sformatf("%0s has no rows", path[i]));
    if (form == 0 || stated_count[i] < 0) fail($sformatf("%0s does not state its instruction and count", path[i]));
    harness.add_form(form, columns, chip, path[i], column_count[i] - 1, stated_count[i]);
  endtask

  int unfinished, chosen;
  logic passed;
  string verdict;
  initial begin
    harness.read_options();
    open_vectors();
    if (harness.results_path.len() != 0) protect_vectors("results", harness.results_path);
    if (harness.waves_path.len() != 0) protect_vectors("waves", harness.waves_path);
    if (is_sound) harness.start();
    for (int i = 0; i < files; i++) read_header(i);

    unfinished = files;
    while (unfinished != 0 && is_sound) begin
      chosen = harness.below(files);
      while (!has_row[chosen]) chosen = (chosen + 1) % files;
      for (int left = harness.run_length(files); left > 0 && has_row[chosen]; left--) begin
        harness.send(chosen, line[chosen], sources[chosen], expected[chosen]);
        read_row(chosen);
      end
      if (!has_row[chosen]) unfinished--;
    end

    harness.finish(passed, verdict);
    for (int i = 0; i < files; i++) begin
      if (rows[i] != stated_count[i]) fail($sformatf("%0s states %0d rows and has %0d", path[i], stated_count[i], rows[i]));
    end
    if (!passed) $fatal(1, "%0s", verdict);
    else if (is_sound) $display("%0s", verdict);
    $finish;
  end
endmodule
`endif
