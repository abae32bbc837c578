// Multiplies and divides f32, and multiplies bf16, in four rounding modes, with valid and ready on both sides.
//
// A product takes three stages: multiply, normalise and round. A quotient takes four bits a cycle beside them and then
// joins the second, so products overtake it and results need their tags.
module muldiv #(
    parameter int TagBits = 4
) (
    input  logic               clock,
    input  logic               reset,
    input  logic               in_valid,
    output logic               in_ready,
    input  logic [TagBits-1:0] in_tag,
    input  logic               divide,
    input  logic               bf16,
    input  logic [1:0]         mode,
    input  logic [31:0]        a,
    input  logic [31:0]        b,
    output logic               out_valid,
    input  logic               out_ready,
    output logic [TagBits-1:0] out_tag,
    output logic [31:0]        d
);
  localparam logic [1:0] Nearest = 0, Down = 2, Up = 3;  // 1 is toward zero.
  localparam logic [30:0] Infinity = 31'h7f800000;

  // What travels beside a significand. Its bit 47 stands for 2^(exponent - 127).
  typedef struct packed {
    logic [TagBits-1:0] tag;
    logic               bf16;
    logic [1:0]         mode;
    logic               sign, is_nan, is_infinite, is_zero;
    logic [9:0]         exponent;
  } case_t;

  // {exponent, significand} with the leading one in place, even for a subnormal.
  function automatic logic [33:0] unpacked(input logic [30:0] x);
    logic [4:0] zeros;
    if (x[30:23] != 0) return {2'b0, x[30:23], 1'b1, x[22:0]};
    zeros = 0;
    for (int i = 0; i < 23; i++) if (x[i]) zeros = 5'(23 - i);
    return {10'd1 - 10'(zeros), 24'(x[22:0]) << zeros};
  endfunction

  wire [31:0] x = bf16 ? a << 16 : a;
  wire [31:0] y = bf16 ? b << 16 : b;
  wire [9:0] x_exponent, y_exponent;
  wire [23:0] x_significand, y_significand;
  assign {x_exponent, x_significand} = unpacked(x[30:0]);
  assign {y_exponent, y_significand} = unpacked(y[30:0]);

  // To divide by zero is to multiply by infinity, and the other way round.
  wire has_zero = x[30:0] == 0 || y[30:0] == (divide ? Infinity : 0);
  wire has_infinity = x[30:0] == Infinity || y[30:0] == (divide ? 0 : Infinity);
  wire has_nan = x[30:0] > Infinity || y[30:0] > Infinity || (has_zero && has_infinity);
  wire [9:0] exponent = divide ? x_exponent - y_exponent + 10'd127 : x_exponent + y_exponent - 10'd126;
  case_t incoming;
  assign incoming = {in_tag, bf16, mode, x[31] ^ y[31], has_nan, has_infinity, has_zero, exponent};

  // A stage moves when the next one is empty or moves too. A finished quotient goes before a product.
  logic multiplied, dividing, normalised;
  logic [2:0] steps_left;
  wire divided = dividing && steps_left == 0;
  wire may_round = !out_valid || out_ready;
  wire may_normalise = !normalised || may_round;
  wire may_multiply = !multiplied || (may_normalise && !divided);
  assign in_ready = divide ? !dividing : may_multiply;

  always_ff @(posedge clock) begin
    if (may_multiply) multiplied <= in_valid && !divide;
    if (may_normalise) normalised <= multiplied || divided;
    if (may_round) out_valid <= normalised;
    if (!dividing) dividing <= in_valid && divide;
    else if (divided && may_normalise) dividing <= 0;
    if (reset) {multiplied, dividing, normalised, out_valid} <= 0;
  end

  // Stage 1: multiply.
  case_t product_case;
  logic [47:0] product;
  always_ff @(posedge clock) begin
    if (in_valid && in_ready && !divide) {product_case, product} <= {incoming, 48'(x_significand) * 48'(y_significand)};
  end

  // Or divide: {remainder, quotient} after four more bits.
  function automatic logic [52:0] divided_further(input logic [24:0] rest, input logic [27:0] bits, input logic [23:0] by);
    for (int i = 0; i < 4; i++) begin
      bits = {bits[26:0], rest >= 25'(by)};
      rest = (bits[0] ? rest - 25'(by) : rest) << 1;
    end
    return {rest, bits};
  endfunction

  case_t quotient_case;
  logic [23:0] divisor;
  logic [24:0] remainder;
  logic [27:0] quotient;
  always_ff @(posedge clock) begin
    if (!dividing) begin
      {quotient_case, divisor, remainder, steps_left} <= {incoming, y_significand, 25'(x_significand), 3'd7};
    end else if (steps_left != 0) begin
      {remainder, quotient} <= divided_further(remainder, quotient, divisor);
      steps_left <= steps_left - 1;
    end
  end

  // Stage 2: normalise, and shift a subnormal result back. From 25 places on, only a sticky bit is left.
  case_t first, second;
  assign first = divided ? quotient_case : product_case;
  wire [47:0] raw = divided ? {quotient, 19'b0, remainder != 0} : product;
  wire signed [9:0] field = first.exponent - 10'(!raw[47]);
  wire [4:0] right = field > 0 ? '0 : field < -24 ? 5'd25 : 5'(10'sd1 - field);
  wire [72:0] shifted = {raw[47] ? raw : raw << 1, 25'b0} >> right;

  logic overflowed;
  logic [32:0] unrounded;  // The encoding, then a guard bit and a sticky bit.
  always_ff @(posedge clock) begin
    if (may_normalise) begin
      second <= first;
      overflowed <= field > 254;
      unrounded <= {field > 0 ? field[7:0] : 8'b0, shifted[71:48], |shifted[47:0]};
    end
  end

  // Stage 3: round. An overflow is the largest number, and a little more.
  wire [1:0] rounding = second.mode;
  wire [32:0] bounded = overflowed ? {Infinity - 31'd1, 2'b11} : unrounded;
  wire [32:0] placed = second.bf16 ? {16'b0, bounded[32:17], |bounded[16:0]} : bounded;
  wire guard = placed[1], sticky = placed[0];
  wire round_up = rounding == Nearest ? guard && (sticky || placed[2]) : rounding == (second.sign ? Down : Up) && (guard || sticky);
  wire [30:0] finite = (placed[32:2] + 31'(round_up)) << (second.bf16 ? 16 : 0);
  wire [31:0] result = second.is_nan ? 32'h7fffffff : {second.sign, second.is_infinite ? Infinity : second.is_zero ? '0 : finite};

  always_ff @(posedge clock) begin
    if (may_round) {out_tag, d} <= {second.tag, second.bf16 ? result >> 16 : result};
  end
endmodule
