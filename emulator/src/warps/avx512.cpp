#include "forms.hpp"

#if PTXACT_SIMD_X86
#define HWY_BASELINE_TARGETS HWY_AVX3
#include "loops.hpp"

constinit const ptxact::simd::WarpTable ptxact::simd::avx512_warp_table = HWY_NAMESPACE::warp_table;
#endif
