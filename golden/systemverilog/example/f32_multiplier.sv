// mul.rn.f32: multiply, normalise, shift a subnormal result back with a sticky bit, and round. Combinational.
module f32_multiplier (
    input  logic [31:0] a,
    input  logic [31:0] b,
    output logic [31:0] d
);
  localparam logic [30:0] Infinity = 31'h7f800000;
  localparam logic [31:0] Nan = 32'h7fffffff;

  function automatic logic [5:0] leading_zeros(input logic [47:0] x);
    leading_zeros = 48;
    for (int i = 0; i < 48; i++) if (x[i]) leading_zeros = 6'(47 - i);
  endfunction

  // A subnormal has the lowest normal exponent, and no leading one.
  wire a_is_normal = |a[30:23];
  wire b_is_normal = |b[30:23];
  wire [7:0] a_exponent = {a[30:24], a[23] | !a_is_normal};
  wire [7:0] b_exponent = {b[30:24], b[23] | !b_is_normal};
  wire [47:0] product = 48'({a_is_normal, a[22:0]}) * 48'({b_is_normal, b[22:0]});

  wire [5:0] zeros = leading_zeros(product);
  wire [47:0] normalised = product << zeros;
  wire signed [9:0] exponent = 10'(a_exponent) + 10'(b_exponent) - 10'(zeros) - 10'd126;

  // From 25 places on, nothing is left but a sticky bit.
  wire is_tiny = exponent < 1;
  wire [4:0] right = !is_tiny ? '0 : exponent < -24 ? 5'd25 : 5'(10'sd1 - exponent);
  wire [72:0] shifted = {normalised, 25'b0} >> right;
  wire guard = shifted[48];
  wire sticky = |shifted[47:0];
  wire round_up = guard && (sticky || shifted[49]);
  wire [7:0] field = is_tiny ? '0 : exponent[7:0];
  wire [30:0] finite = exponent > 254 ? Infinity : {field, shifted[71:49]} + 31'(round_up);

  wire has_zero = a[30:0] == 0 || b[30:0] == 0;
  wire has_infinity = a[30:0] == Infinity || b[30:0] == Infinity;
  wire is_nan = a[30:0] > Infinity || b[30:0] > Infinity || (has_zero && has_infinity);
  assign d = is_nan ? Nan : {a[31] ^ b[31], has_infinity ? Infinity : has_zero ? 31'b0 : finite};
endmodule
