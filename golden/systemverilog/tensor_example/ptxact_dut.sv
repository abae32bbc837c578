// Dot-product units with an f32 result, on the wide ports of the testbench: one for f16 with K = 16, and one for NVFP4.
// The first is sm_90's. Define DOT_STEP as 8 and DOT_FRACTION_BITS as 24 for sm_80's.
//
// a, b and c are the columns A, B and c of a row. A unit for a sparse form also has e, the metadata, and one for a
// block-scaled form has e and f, the scales.
`ifndef DOT_STEP
`define DOT_STEP 16
`endif
`ifndef DOT_FRACTION_BITS
`define DOT_FRACTION_BITS 25
`endif

module ptxact_dut (
    input  logic             clock,
    input  logic [79:0]      a_format,
    input  logic             in_valid,
    input  logic [1023:0]    a,
    input  logic [1023:0]    b,
    input  logic [1023:0]    c,
    input  logic [1023:0]    e,
    input  logic [1023:0]    f,
    output logic             out_valid,
    output logic [63:0]      d
);
  localparam int L = `DOT_STEP;
  localparam int Steps = 16 / L;

  // The idle unit's inputs are held at zero.
  wire is_fp4 = a_format == "e2m1";
  wire [543:0] f16_inputs = is_fp4 ? '0 : {a[255:0], b[255:0], c[31:0]};
  wire [607:0] fp4_inputs = is_fp4 ? {a[255:0], b[255:0], c[31:0], e[31:0], f[31:0]} : '0;

  wire [31:0] fp4_sum;
  nvfp4_step fp4 (
      .a(fp4_inputs[607:352]), .b(fp4_inputs[351:96]), .c(fp4_inputs[95:64]),
      .scale_a(fp4_inputs[63:32]), .scale_b(fp4_inputs[31:0]), .d(fp4_sum)
  );

  // Each step's result is the next one's c.
  wire [31:0] sums[Steps+1]  /* verilator split_var */;
  assign sums[0] = f16_inputs[31:0];
  for (genvar i = 0; i < Steps; i++) begin : steps
    dot_step #(.L(L), .F(`DOT_FRACTION_BITS)) step (
        .a(f16_inputs[288+16*L*i+:16*L]), .b(f16_inputs[32+16*L*i+:16*L]), .c(sums[i]), .d(sums[i+1])
    );
  end

  always_ff @(posedge clock) begin
    out_valid <= in_valid;
    d <= {32'b0, is_fp4 ? fp4_sum : sums[Steps]};
  end
endmodule
