// One kernel a form, around the wrappers that users include.
#include <ptxact/detail/twin.hpp>
#include <utility>

#include "thread_case.cuh"

namespace ptxact::gpu {

#ifdef __CUDA_ARCH__
template <int Id, int... Table>
__device__ std::uint64_t lop3_with(std::uint32_t table, std::uint64_t a, std::uint64_t b, std::uint64_t c,
                                   std::integer_sequence<int, Table...> /*tables*/) {
  std::uint64_t d = 0;
  ((d = table == Table ? detail::unguarded_twin<Id + Table>(a, b, c) : d), ...);
  return d;
}
#endif

/// Unguarded, since a stored product cannot be fused: this runs the real FMUL2.
template <int Id>
__global__ void twin_kernel([[maybe_unused]] KernelArrays arrays) {
#ifdef __CUDA_ARCH__
  if constexpr (detail::compiled_support<Id> != Support::none) {
    using Case = ThreadCase<Id>;
    if (thread_index() >= arrays.count) return;
    const std::uint64_t a = Case::template source<0>(arrays);
    const std::uint64_t b = Case::template source<1>(arrays);
    const std::uint64_t c = Case::template source<2>(arrays);
    if constexpr (detail::form_constant<Id>.op == Op::lop3) {
      Case::set_result(arrays, lop3_with<Id>(arrays.table, a, b, c, std::make_integer_sequence<int, 256>{}));
    } else {
      Case::set_result(arrays, detail::unguarded_twin<Id>(a, b, c));
    }
  }
#endif
}

namespace {

__global__ void report_target([[maybe_unused]] Target* target) {
#ifdef __CUDA_ARCH__
  constexpr Target compiled = detail::compiled_target;
  *target = compiled;
#endif
}

template <int... Index>
Kernel twin_kernel_at(int index, std::integer_sequence<int, Index...> /*catalogue*/) {
  static const Kernel kernels[] = {reinterpret_cast<Kernel>(&twin_kernel<(Index << 8)>)...};
  return kernels[index];
}

}  // namespace

Kernel twin_kernel_of(const Form& form) {
  return twin_kernel_at(form.index, std::make_integer_sequence<int, form_count>{});
}

Kernel target_kernel() { return reinterpret_cast<Kernel>(&report_target); }

}  // namespace ptxact::gpu
