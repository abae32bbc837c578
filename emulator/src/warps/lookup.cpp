#include "forms.hpp"

#if PTXACT_SIMD_X86
#include <xmmintrin.h>
#endif

namespace ptxact::detail {

std::span<const FormKernels> warp_kernels([[maybe_unused]] const Kernels& instruction_set) {
#if PTXACT_SIMD_X86
  if (instruction_set.evaluate_blocks == simd::avx512_kernels.evaluate_blocks) return simd::avx512_warp_table;
  if (instruction_set.evaluate_blocks == simd::avx2_kernels.evaluate_blocks) return simd::avx2_warp_table;
#elif PTXACT_SIMD_ARM
  if (instruction_set.evaluate_blocks == simd::neon_kernels.evaluate_blocks) return simd::neon_warp_table;
#endif
  return {};
}

bool take_subnormal_flags() {
#if PTXACT_SIMD_X86
  constexpr unsigned flags = _MM_EXCEPT_DENORM | _MM_EXCEPT_UNDERFLOW;
  const unsigned state = _mm_getcsr();
  if ((state & flags) != 0) _mm_setcsr(state & ~flags);
  return (state & flags) != 0;
#else
  return false;
#endif
}

}  // namespace ptxact::detail
