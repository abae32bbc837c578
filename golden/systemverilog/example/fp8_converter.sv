// One lane of cvt.rn.satfinite.e4m3x2.f32. Combinational.
module fp8_converter (
    input  logic [31:0] a,
    output logic [7:0]  d
);
  // The f32 exponent fields of 2^-6, the smallest normal, and of 2^8, the largest binade.
  localparam logic [7:0] Lowest = 121, Highest = 135;
  localparam logic [6:0] Largest = 7'h7e;
  localparam logic [7:0] Nan = 8'h7f;

  // From 5 places on, the leading one is under the guard bit, so a zero or subnormal source needs no care.
  wire [7:0] exponent = a[30:23];
  wire is_tiny = exponent < Lowest;
  wire [2:0] right = !is_tiny ? '0 : exponent < Lowest - 5 ? 3'd5 : 3'(Lowest - exponent);
  wire [28:0] shifted = {1'b1, a[22:0], 5'b0} >> right;
  wire guard = shifted[24];
  wire sticky = |shifted[23:0];
  wire round_up = guard && (sticky || shifted[25]);

  wire [3:0] field = is_tiny ? '0 : 4'(exponent - Lowest + 8'd1);
  wire [7:0] rounded = {1'b0, field, shifted[27:25]} + 8'(round_up);
  wire saturates = exponent > Highest || rounded > 8'(Largest);
  assign d = a[30:0] > 31'h7f800000 ? Nan : {a[31], saturates ? Largest : rounded[6:0]};
endmodule
