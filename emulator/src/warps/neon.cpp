#include "forms.hpp"

#if PTXACT_SIMD_ARM
#define HWY_BASELINE_TARGETS HWY_NEON
#include "loops.hpp"

constinit const ptxact::simd::WarpTable ptxact::simd::neon_warp_table = HWY_NAMESPACE::warp_table;
#endif
