#include "../simd/targets.hpp"

#if PTXACT_SIMD_X86
#define HWY_BASELINE_TARGETS HWY_AVX2
#include "simd_issue.hpp"

constinit const ptxact::tensor::TileKernels ptxact::tensor::avx2_tile_kernels = simd::HWY_NAMESPACE::tile::kernels;
#endif
