// One fused step of a tensor core: L products of f16, plus an f32 c, as an f32. Combinational.
// Each term is cut to F bits below the largest exponent, the terms are added exactly, and the sum is cut.
module dot_step #(
    parameter int L = 16,
    parameter int F = 25
) (
    input  logic [16*L-1:0] a,
    input  logic [16*L-1:0] b,
    input  logic [31:0]     c,
    output logic [31:0]     d
);
  // Each product is under 4, and c is under 2.
  localparam int Width = F + $clog2(L) + 4;
  /* verilator lint_off WIDTH */  // Some releases warn of a cast that widens an expression.
  // With the bias of f32. A subnormal has the lowest normal exponent, and no leading one.
  function automatic logic [7:0] exponent_of(input logic [4:0] x, input logic [4:0] y);
    exponent_of = 8'(6'(x == 0 ? 5'd1 : x) + 6'(y == 0 ? 5'd1 : y)) + 8'd97;
  endfunction

  // `magnitude` has F fraction bits. The sign comes after the shift, so that the cut is toward zero.
  function automatic logic [F+2:0] aligned(input logic negative, input logic [F+2:0] magnitude, input logic [7:0] distance);
    aligned = negative ? -(magnitude >> distance) : magnitude >> distance;
  endfunction

  logic [15:0] x, y;
  logic [21:0] product;
  logic [7:0] c_exponent, shared;
  logic [8*L-1:0] exponents;
  logic [F+2:0] term;
  logic [Width-1:0] sum;
  logic [1:0] infinite;  // By sign.
  logic nan;

  always @(a, b, c) begin
    nan = c[30:0] > 31'h7f800000;
    infinite = c[30:0] == 31'h7f800000 ? 2'b01 << c[31] : 2'b00;
    c_exponent = c[30:23] == 0 ? 8'd1 : c[30:23];
    shared = c_exponent;
    for (int k = 0; k < L; k++) begin
      x = a[16*k+:16];
      y = b[16*k+:16];
      if (x[14:0] > 15'h7c00 || y[14:0] > 15'h7c00) nan = 1;
      if (x[14:0] == 15'h7c00 || y[14:0] == 15'h7c00) begin
        infinite = infinite | 2'b01 << (x[15] ^ y[15]);
        if (x[14:0] == 0 || y[14:0] == 0) nan = 1;
      end
      exponents[8*k+:8] = exponent_of(x[14:10], y[14:10]);
      if (x[14:0] != 0 && y[14:0] != 0 && exponents[8*k+:8] > shared) shared = exponents[8*k+:8];
    end

    term = aligned(c[31], (F + 3)'({c[30:23] != 0, c[22:0]}) << (F - 23), shared - c_exponent);
    sum = {{Width - F - 3{term[F+2]}}, term};
    for (int k = 0; k < L; k++) begin
      x = a[16*k+:16];
      y = b[16*k+:16];
      product = 22'({x[14:10] != 0, x[9:0]}) * 22'({y[14:10] != 0, y[9:0]});
      term = aligned(x[15] ^ y[15], (F + 3)'(product) << (F - 20), shared - exponents[8*k+:8]);
      sum = sum + {{Width - F - 3{term[F+2]}}, term};
    end
  end

  wire [31:0] finite;
  sum_encoder #(.Width(Width), .F(F)) encoder (.sum(sum), .shared(shared), .d(finite));
  assign d = nan || infinite == 2'b11 ? 32'h7fffffff : infinite != 0 ? {infinite[1], 31'h7f800000} : finite;
endmodule
