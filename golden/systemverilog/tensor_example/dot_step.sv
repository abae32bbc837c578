// One fused step of a tensor core: L products of f16, plus an f32 c, as an f32.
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
  localparam int LeastExponent = -108 - F;

  function automatic int exponent_of(input logic [15:0] x);
    return (x[14:10] == 0 ? 1 : int'(x[14:10])) - 15;
  endfunction

  function automatic logic [39:0] significand_of(input logic [15:0] x);
    return {29'b0, x[14:10] != 0, x[9:0]};
  endfunction

  // `magnitude` has F fraction bits. The sign comes after the shift, so that the cut is toward zero.
  function automatic logic [39:0] aligned(input logic negative, input logic [39:0] magnitude, input int distance);
    return negative ? -(magnitude >> distance) : magnitude >> distance;
  endfunction

  // `sum` counts units of 2^place.
  function automatic logic [31:0] encode(input logic [39:0] sum, input int place);
    logic [39:0] magnitude;
    int exponent, shift;
    magnitude = sum[39] ? -sum : sum;
    exponent = -126;
    for (int i = 0; i < 40; i++) if (magnitude[i] && i + place > -126) exponent = i + place;
    if (exponent > 127) return {sum[39], 31'h7f800000};
    shift = exponent - 23 - place;
    magnitude = shift < 0 ? magnitude << -shift : magnitude >> shift;
    // A normal number's leading one adds itself to the exponent field.
    return magnitude == 0 ? 0 : {sum[39], {8'(exponent + 126), 23'b0} + magnitude[30:0]};
  endfunction

  function automatic logic [31:0] result_of(input logic [16*L-1:0] row, input logic [16*L-1:0] column,
                                            input logic [31:0] addend);
    logic [15:0] x, y;
    logic [39:0] product, sum;
    logic [1:0] infinite;  // By sign.
    logic nan;
    int shared, addend_exponent;

    nan = addend[30:0] > 31'h7f800000;
    infinite = addend[30:0] == 31'h7f800000 ? 2'b01 << addend[31] : 2'b00;
    addend_exponent = (addend[30:23] == 0 ? 1 : int'(addend[30:23])) - 127;
    shared = addend[30:0] == 0 ? LeastExponent : addend_exponent;
    for (int k = 0; k < L; k++) begin
      x = row[16*k+:16];
      y = column[16*k+:16];
      if (x[14:0] > 15'h7c00 || y[14:0] > 15'h7c00) nan = 1;
      if (x[14:0] == 15'h7c00 || y[14:0] == 15'h7c00) begin
        infinite = infinite | 2'b01 << (x[15] ^ y[15]);
        if (x[14:0] == 0 || y[14:0] == 0) nan = 1;
      end
      if (x[14:0] != 0 && y[14:0] != 0 && exponent_of(x) + exponent_of(y) > shared) begin
        shared = exponent_of(x) + exponent_of(y);
      end
    end

    sum = aligned(addend[31], {16'b0, addend[30:23] != 0, addend[22:0]} << (F - 23), shared - addend_exponent);
    for (int k = 0; k < L; k++) begin
      x = row[16*k+:16];
      y = column[16*k+:16];
      product = significand_of(x) * significand_of(y);
      sum = sum + aligned(x[15] ^ y[15], product << (F - 20), shared - exponent_of(x) - exponent_of(y));
    end

    if (nan || infinite == 2'b11) return 32'h7fffffff;
    return infinite != 0 ? {infinite[1], 31'h7f800000} : encode(sum, shared - F);
  endfunction

  assign d = result_of(a, b, c);
endmodule
