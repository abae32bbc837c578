// The end of a tensor core's step: a sum in two's complement, cut toward zero to an f32. Combinational.
module sum_encoder #(
    parameter int Width = 33,
    parameter int F = 25
) (
    input  logic [Width-1:0] sum,     // Bit F stands for 2^(shared - 127).
    input  logic [7:0]       shared,  // At least 1.
    output logic [31:0]      d
);
  localparam int Top = Width - 2;

  function automatic logic [5:0] leading_zeros(input logic [Top:0] x);
    leading_zeros = 6'(Top + 1);
    for (int i = 0; i <= Top; i++) if (x[i]) leading_zeros = 6'(Top - i);
  endfunction

  // The leading one goes to the top, unless the exponent runs out first.
  wire negative = sum[Width-1];
  wire [Top:0] magnitude = negative ? -sum[Top:0] : sum[Top:0];
  wire [8:0] top_field = 9'(shared) + 9'(Top - F);
  wire [5:0] zeros = leading_zeros(magnitude);
  wire [5:0] left = 9'(zeros) < top_field ? zeros : top_field[5:0] - 6'd1;
  wire [Top:0] normalised = magnitude << left;
  wire [8:0] field = normalised[Top] ? top_field - 9'(left) : '0;

  wire [30:0] finite = field > 254 ? 31'h7f800000 : {field[7:0], normalised[Top-1-:23]};
  assign d = {negative && finite != 0, finite};
endmodule
