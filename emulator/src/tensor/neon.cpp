#include "../simd/targets.hpp"

#if PTXACT_SIMD_ARM
#define HWY_BASELINE_TARGETS HWY_NEON
#include "simd_issue.hpp"

constinit const ptxact::tensor::TileKernels ptxact::tensor::neon_tile_kernels = simd::HWY_NAMESPACE::tile::kernels;
#endif
