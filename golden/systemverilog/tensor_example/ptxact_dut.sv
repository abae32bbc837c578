// A dot-product unit for tensor forms with K = 16, f16 inputs and an f32 result, on the wide ports of the testbench.
// It is sm_90's. Define DOT_STEP as 8 and DOT_FRACTION_BITS as 24 for sm_80's.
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
    input  logic [8*128-1:0] form,
    input  logic             in_valid,
    input  logic [1023:0]    a,
    input  logic [1023:0]    b,
    input  logic [1023:0]    c,
    output logic             out_valid,
    output logic [63:0]      d
);
  localparam int L = `DOT_STEP;
  localparam int Steps = 16 / L;

  // Each step's result is the next one's c.
  wire [31:0] sums[Steps+1]  /* verilator split_var */;
  assign sums[0] = c[31:0];
  for (genvar i = 0; i < Steps; i++) begin : steps
    dot_step #(.L(L), .F(`DOT_FRACTION_BITS)) step (
        .a(a[16*L*i+:16*L]), .b(b[16*L*i+:16*L]), .c(sums[i]), .d(sums[i+1])
    );
  end

  always_ff @(posedge clock) begin
    out_valid <= in_valid;
    d <= {32'b0, sums[Steps]};
  end
endmodule
