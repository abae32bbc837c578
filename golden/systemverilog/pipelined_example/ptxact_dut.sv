// Joins muldiv to the testbenches. Define PTXACT_HANDSHAKE, and PTXACT_TAG_BITS as 4.
module ptxact_dut (
    input  logic        clock,
    input  logic        reset,
    input  logic        in_valid,
    output logic        in_ready,
    input  logic [3:0]  in_tag,
    input  logic [79:0] operation,
    input  logic [79:0] rounding,
    input  logic [79:0] d_format,
    input  logic [63:0] a,
    input  logic [63:0] b,
    output logic        out_valid,
    input  logic        out_ready,
    output logic [3:0]  out_tag,
    output logic [63:0] d
);
  wire [1:0] mode = rounding == "rn" ? 0 : rounding == "rz" ? 1 : rounding == "rm" ? 2 : 3;
  muldiv unit (.divide(operation == "div"), .bf16(d_format == "bf16"), .a(a[31:0]), .b(b[31:0]), .d(d[31:0]), .*);
  assign d[63:32] = 0;
endmodule
