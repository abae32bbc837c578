// The step of a block-scaled FP4 unit: four blocks of 16 e2m1 products, each with two ue4m3 scales, plus an f32 c.
// A block is added exactly and scaled, and is then one term, with the exponent of its scales. Combinational.
module nvfp4_step (
    input  logic [255:0] a,
    input  logic [255:0] b,
    input  logic [31:0]  c,
    input  logic [31:0]  scale_a,
    input  logic [31:0]  scale_b,
    output logic [31:0]  d
);
  // A scaled block has 11 integer bits and 8 fraction bits.
  localparam int F = 35, Width = F + 14;
  /* verilator lint_off WIDTH */  // Some releases warn of a cast that widens an expression.
  // In halves: 0, 1, 2, 3, 4, 6, 8 or 12.
  function automatic logic [3:0] magnitude_of(input logic [2:0] x);
    magnitude_of = x[2] ? (x[1] ? {1'b1, x[0], 2'b0} : {2'b01, x[0], 1'b0}) : {2'b0, x[1:0]};
  endfunction

  function automatic logic [F+11:0] aligned(input logic negative, input logic [F+11:0] magnitude, input logic [7:0] distance);
    aligned = negative ? -(magnitude >> distance) : magnitude >> distance;
  endfunction

  logic [3:0] x, y;
  logic [6:0] s, t;
  logic [7:0] product, scale, c_exponent, shared;
  logic [12:0] block;
  logic [11:0] size;
  logic [4*19-1:0] scaled;
  logic [4*8-1:0] exponents;
  logic [3:0] negative;
  logic [F+11:0] term;
  logic [Width-1:0] sum;
  logic has_product, nan;

  always @(a, b, c, scale_a, scale_b) begin
    nan = c[30:0] > 31'h7f800000;
    c_exponent = c[30:23] == 0 ? 8'd1 : c[30:23];
    shared = c_exponent;
    for (int i = 0; i < 4; i++) begin
      block = 0;
      has_product = 0;
      for (int k = 16 * i; k < 16 * i + 16; k++) begin
        x = a[4*k+:4];
        y = b[4*k+:4];
        product = 8'(magnitude_of(x[2:0])) * 8'(magnitude_of(y[2:0]));
        block = block + (x[3] ^ y[3] ? -(13'(product)) : 13'(product));
        if (x[2:0] != 0 && y[2:0] != 0) has_product = 1;
      end
      s = scale_a[8*i+:7];
      t = scale_b[8*i+:7];
      if (s == 7'h7f || t == 7'h7f) nan = 1;
      negative[i] = block[12];
      size = block[12] ? -block[11:0] : block[11:0];
      scale = 8'({s[6:3] != 0, s[2:0]}) * 8'({t[6:3] != 0, t[2:0]});
      scaled[19*i+:19] = 19'(size) * 19'(scale);
      exponents[8*i+:8] = 8'(5'(s[6:3] == 0 ? 4'd1 : s[6:3]) + 5'(t[6:3] == 0 ? 4'd1 : t[6:3])) + 8'd113;
      // A block whose products cancel still counts.
      if (has_product && s != 0 && t != 0 && exponents[8*i+:8] > shared) shared = exponents[8*i+:8];
    end

    term = aligned(c[31], {11'b0, c[30:23] != 0, c[22:0], {F - 23{1'b0}}}, shared - c_exponent);
    sum = {{2{term[F+11]}}, term};
    for (int i = 0; i < 4; i++) begin
      term = aligned(negative[i], {1'b0, scaled[19*i+:19], {F - 8{1'b0}}}, shared - exponents[8*i+:8]);
      sum = sum + {{2{term[F+11]}}, term};
    end
  end

  wire [31:0] finite;
  sum_encoder #(.Width(Width), .F(F)) encoder (.sum(sum), .shared(shared), .d(finite));
  assign d = nan ? 32'h7fffffff : c[30:0] == 31'h7f800000 ? c : finite;
endmodule
