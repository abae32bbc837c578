// <math_constants.h>.
#pragma once

#include <math_constants.h>

#include "probe.cuh"

__device__ inline void constants(Probes& probes) {
  const float floats[] = {CUDART_INF_F,
                          CUDART_NAN_F,
                          CUDART_MIN_DENORM_F,
                          CUDART_MAX_NORMAL_F,
                          CUDART_NEG_ZERO_F,
                          CUDART_ZERO_F,
                          CUDART_ONE_F,
                          CUDART_SQRT_HALF_F,
                          CUDART_SQRT_HALF_HI_F,
                          CUDART_SQRT_HALF_LO_F,
                          CUDART_SQRT_TWO_F,
                          CUDART_THIRD_F,
                          CUDART_PIO4_F,
                          CUDART_PIO2_F,
                          CUDART_3PIO4_F,
                          CUDART_2_OVER_PI_F,
                          CUDART_SQRT_2_OVER_PI_F,
                          CUDART_PI_F,
                          CUDART_L2E_F,
                          CUDART_L2T_F,
                          CUDART_LG2_F,
                          CUDART_LGE_F,
                          CUDART_LN2_F,
                          CUDART_LNT_F,
                          CUDART_LNPI_F,
                          CUDART_TWO_TO_M126_F,
                          CUDART_TWO_TO_126_F,
                          CUDART_NORM_HUGE_F,
                          CUDART_TWO_TO_23_F,
                          CUDART_TWO_TO_24_F,
                          CUDART_TWO_TO_31_F,
                          CUDART_TWO_TO_32_F,
                          CUDART_TRIG_PLOSS_F};
  const double doubles[] = {
      CUDART_INF,         CUDART_NAN,        CUDART_NEG_ZERO,     CUDART_MIN_DENORM,   CUDART_ZERO,
      CUDART_ONE,         CUDART_SQRT_TWO,   CUDART_SQRT_HALF,    CUDART_SQRT_HALF_HI, CUDART_SQRT_HALF_LO,
      CUDART_THIRD,       CUDART_TWOTHIRD,   CUDART_PIO4,         CUDART_PIO4_HI,      CUDART_PIO4_LO,
      CUDART_PIO2,        CUDART_PIO2_HI,    CUDART_PIO2_LO,      CUDART_3PIO4,        CUDART_2_OVER_PI,
      CUDART_PI,          CUDART_PI_HI,      CUDART_PI_LO,        CUDART_SQRT_2PI,     CUDART_SQRT_2PI_HI,
      CUDART_SQRT_2PI_LO, CUDART_SQRT_PIO2,  CUDART_SQRT_PIO2_HI, CUDART_SQRT_PIO2_LO, CUDART_SQRT_2OPI,
      CUDART_L2E,         CUDART_L2E_HI,     CUDART_L2E_LO,       CUDART_L2T,          CUDART_LG2,
      CUDART_LG2_HI,      CUDART_LG2_LO,     CUDART_LGE,          CUDART_LGE_HI,       CUDART_LGE_LO,
      CUDART_LN2,         CUDART_LN2_HI,     CUDART_LN2_LO,       CUDART_LNT,          CUDART_LNT_HI,
      CUDART_LNT_LO,      CUDART_LNPI,       CUDART_LN2_X_1024,   CUDART_LN2_X_1025,   CUDART_LN2_X_1075,
      CUDART_LG2_X_1024,  CUDART_LG2_X_1075, CUDART_TWO_TO_23,    CUDART_TWO_TO_52,    CUDART_TWO_TO_53,
      CUDART_TWO_TO_54,   CUDART_TWO_TO_M54, CUDART_TWO_TO_M1022, CUDART_TRIG_PLOSS,   CUDART_DBL2INT_CVT};
  PROBE(folded(floats));
  PROBE(folded(doubles));
  PROBE(CUDART_REMQUO_BITS_F);
  PROBE(CUDART_REMQUO_MASK_F);
  PROBE(sizeof(CUDART_PI_F * CUDART_INF_F) + sizeof(CUDART_PI));
}
