// add.rn.bf16 as adders are usually built: swap, align with a sticky bit, add, normalise and round. Combinational.
module bf16_adder (
    input  logic [15:0] a,
    input  logic [15:0] b,
    output logic [15:0] d
);
  localparam logic [14:0] Infinity = 15'h7f80;
  localparam logic [15:0] Nan = 16'h7fff;

  function automatic logic [3:0] leading_zeros(input logic [10:0] x);
    leading_zeros = 11;
    for (int i = 0; i < 11; i++) if (x[i]) leading_zeros = 4'(10 - i);
  endfunction

  wire swap = a[14:0] < b[14:0];
  wire [15:0] larger = swap ? b : a;
  wire [15:0] smaller = swap ? a : b;
  wire subtract = a[15] ^ b[15];

  // A subnormal has the lowest normal exponent, and no leading one.
  wire larger_is_normal = |larger[14:7];
  wire smaller_is_normal = |smaller[14:7];
  wire [7:0] exponent = {larger[14:8], larger[7] | !larger_is_normal};
  wire [7:0] distance = exponent - {smaller[14:8], smaller[7] | !smaller_is_normal};

  // Each term is its 8 bits, then a guard, a round and a sticky bit.
  wire [3:0] alignment = distance > 10 ? 4'd10 : distance[3:0];
  wire [17:0] shifted = {smaller_is_normal, smaller[6:0], 10'b0} >> alignment;
  wire [11:0] first = {1'b0, larger_is_normal, larger[6:0], 3'b0};
  wire [11:0] second = {1'b0, shifted[17:8], |shifted[7:0]};
  wire [11:0] sum = subtract ? first - second : first + second;

  // The leading one goes to bit 10, unless the exponent runs out first.
  wire carry_out = sum[11];
  wire [3:0] zeros = leading_zeros(sum[10:0]);
  wire [3:0] left = 8'(zeros) < exponent ? zeros : exponent[3:0] - 4'd1;
  wire [10:0] normalised = carry_out ? {sum[11:2], sum[1] | sum[0]} : sum[10:0] << left;
  wire [7:0] field = carry_out ? exponent + 8'd1 : normalised[10] ? exponent - 8'(left) : '0;

  wire round_up = normalised[2] && (normalised[3] || normalised[1] || normalised[0]);
  wire [14:0] finite = &field ? Infinity : {field, normalised[9:3]} + 15'(round_up);
  wire sign = sum == 0 ? a[15] && b[15] : larger[15];

  wire is_special = &larger[14:7];
  wire is_nan = |larger[6:0] || (subtract && &smaller[14:7]);
  assign d = !is_special ? {sign, finite} : is_nan ? Nan : larger;
endmodule
