// Tensor forms as a reference model, through DPI-C. Link the simulation with libptxact.so.
package ptxact_tensor_pkg;
  // One row of a vector file. What the form does not take is ignored, and "" is its default chip. Gives 0 on success.
  import "DPI-C" function int ptxact_dot(
    input string form, input string chip, input bit [1023:0] a, input bit [1023:0] b, input longint unsigned c,
    input longint unsigned metadata, input int unsigned scale_a, input int unsigned scale_b, output longint unsigned d);

  import "DPI-C" function string ptxact_tensor_error();

  // As ptxact_dot, but what has no result ends the simulation.
  function automatic longint unsigned ptxact_require_dot(
      input string form, input string chip, input bit [1023:0] a, input bit [1023:0] b, input longint unsigned c,
      input longint unsigned metadata = 0, input int unsigned scale_a = 0, input int unsigned scale_b = 0);
    longint unsigned d;
    if (ptxact_dot(form, chip, a, b, c, metadata, scale_a, scale_b, d) != 0) $fatal(1, "FAIL: %0s", ptxact_tensor_error());
    return d;
  endfunction
endpackage
