// instruction: fma.rn.f16x2
// format-version: 1
// source: ptxact model
// columns: a=f16x2 b=f16x2 c=f16x2 d=f16x2
// lane-order: lane 0 is the least significant
// generator: 3
// seed: 7
// count: 6
#ifndef PTXACT_FMA_RN_F16X2_H
#define PTXACT_FMA_RN_F16X2_H

#include <stdint.h>

struct ptxact_fma_rn_f16x2_row {
  uint32_t a;
  uint32_t b;
  uint32_t c;
  uint32_t d;
};

static const struct ptxact_fma_rn_f16x2_row ptxact_fma_rn_f16x2[6] = {
  {0x00000000, 0x7c000000, 0x3c000000, 0x7fff0000},
  {0x3a000000, 0x3c007c00, 0x0c003c00, 0x3a007fff},
  {0xbcc84820, 0x59e01300, 0xd3fe2ffe, 0xdc833039},
  {0x3c003a00, 0x3c003c00, 0xbc000c00, 0x00003a00},
  {0x04013c00, 0x3c003c00, 0x8400bc00, 0x00010000},
  {0x8970bcc8, 0x418859e0, 0x87d1d3fe, 0x90bddc83},
};

#endif
