// The emulator as a reference model, through DPI-C. Link the simulation with libptxact.so.
package ptxact_pkg;
  // `struct ptxact_form_info` of ptxact.h. A packed struct lists its highest words first.
  typedef struct packed {
    int result_lanes;
    int result_bits;
    bit [2:0][31:0] source_bits;
    int source_count;
    bit [63:0][7:0] name;
  } ptxact_form_info;

  // A handle for the form, negative if it is unknown.
  import "DPI-C" function int ptxact_find(input string form);

  // Negative too if the form's bits on a chip such as "sm_80" are not known.
  import "DPI-C" function int ptxact_find_for_chip(input string form, input string chip);

  // The width of a source, counted from 0; 0 for an unused one.
  import "DPI-C" pure function int ptxact_source_bits(input int form, input int source);

  // What a source and the result hold, such as "f16x2"; "" for an unused source.
  import "DPI-C" function string ptxact_source_type(input int form, input int source);
  import "DPI-C" function string ptxact_result_type(input int form);

  // The result register of any form. Unused sources are ignored.
  import "DPI-C" pure function longint unsigned ptxact_eval5(
    input int form, input longint unsigned a, input longint unsigned b, input longint unsigned c,
    input longint unsigned d, input longint unsigned e);

  // The same for a form of up to three sources. Operand bits beyond the form's widths are ignored.
  import "DPI-C" pure function longint unsigned ptxact_eval(
    input int form, input longint unsigned a, input longint unsigned b, input longint unsigned c);

  // Gives 0 on success.
  import "DPI-C" function int ptxact_describe(input int form, output ptxact_form_info info);

  import "DPI-C" function string ptxact_version();

  // As ptxact_find, but an unknown form ends the simulation with its name.
  function automatic int ptxact_require(input string form);
    int handle = ptxact_find(form);
    if (handle < 0) $fatal(1, "FAIL: '%0s' is not a form; `ptxact list` names them", form);
    return handle;
  endfunction
endpackage
