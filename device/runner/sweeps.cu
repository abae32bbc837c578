// Kernels that make their own operands, so that nothing but a sum crosses the bus.
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/ptx.hpp>

#include "thread_case.cuh"

namespace ptxact::gpu {
namespace {

__device__ std::uint64_t load(const void* array, int bits, std::uint32_t i) {
  switch (bits) {
    case 8: return static_cast<const std::uint8_t*>(array)[i];
    case 16: return static_cast<const std::uint16_t*>(array)[i];
    case 32: return static_cast<const std::uint32_t*>(array)[i];
    case 64: return static_cast<const std::uint64_t*>(array)[i];
    default: return 0;
  }
}

__device__ void store(void* array, int bits, std::uint32_t i, std::uint64_t value) {
  if (bits == 8) static_cast<std::uint8_t*>(array)[i] = value;
  if (bits == 16) static_cast<std::uint16_t*>(array)[i] = value;
  if (bits == 32) static_cast<std::uint32_t*>(array)[i] = value;
  if (bits == 64) static_cast<std::uint64_t*>(array)[i] = value;
}

__device__ void add_across_warp(unsigned long long* total, unsigned long long term) {
  for (int distance = 16; distance > 0; distance /= 2) term += __shfl_down_sync(~0U, term, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(total, term);
}

__global__ void make_sweep_operands(Form form, KernelArrays arrays, std::uint32_t first) {
  const std::uint32_t i = thread_index();
  if (i >= arrays.count) return;
  const Operands operands = detail::sweep_operands(form, first + i);
  store(arrays.source[0], form.source[0].bits(), i, operands.a);
  store(arrays.source[1], form.source[1].bits(), i, operands.b);
  store(arrays.source[2], form.source[2].bits(), i, operands.c);
}

__global__ void add_sweep_terms(Form form, KernelArrays arrays, std::uint32_t first, unsigned long long* digest) {
  unsigned long long sum = 0;
  for (std::uint32_t i = thread_index(); i < arrays.count; i += gridDim.x * threads_per_block) {
    sum += detail::sweep_term(form, first + i, load(arrays.result, form.result.bits(), i));
  }
  add_across_warp(digest, sum);
}

#ifdef __CUDA_ARCH__
/// The model's own test for NaN and infinity is taken once for eight calls: with a branch in each,
/// the compiler shares no work between them.
template <int Id, bool Finite>
__device__ __forceinline__ std::uint32_t modelled(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  constexpr Form form = detail::form_constant<Id>;
  return Finite ? detail::finite_result<std::uint32_t>(form, a, b, c) : detail::non_finite_result(form, a, b, c);
}

/// The eight sign patterns of three magnitudes, each through both lanes. Taking them together
/// lets the compiler share the model's unpacking and alignment.
template <int PairId, int ModelId, bool Finite>
__device__ __forceinline__ void compare_signs(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t spoil,
                                              SliceTally* tally) {
  constexpr std::uint32_t flip = 0x80008000;
  const auto pair = [](std::uint32_t magnitude) { return (magnitude * 0x10001) ^ 0x80000000; };
  std::uint32_t differences[4];
#pragma unroll
  for (int signs = 0; signs < 4; ++signs) {
    const std::uint32_t b_sign = (signs & 1) << 15;
    const std::uint32_t c_sign = (signs & 2) << 14;
    const std::uint32_t low = modelled<ModelId, Finite>(a, b | b_sign, c | c_sign);
    const std::uint32_t high = modelled<ModelId, Finite>(a | 0x8000, b | (b_sign ^ 0x8000), c | (c_sign ^ 0x8000));
    const std::uint32_t x = pair(a) ^ spoil;
    const std::uint32_t y = pair(b) ^ (b_sign * 0x10001);
    const std::uint32_t z = pair(c) ^ (c_sign * 0x10001);
    differences[signs] = (detail::instruction<PairId>({x, y, z}) ^ (low | (high << 16))) |
                         (detail::instruction<PairId>({x ^ flip, y ^ flip, z ^ flip}) ^ (high | (low << 16)));
  }
  if ((differences[0] | differences[1] | differences[2] | differences[3]) == 0) return;
#pragma unroll
  for (int signs = 0; signs < 4; ++signs) {
    const unsigned long long input =
        (std::uint64_t{a} << 32) | ((b | ((signs & 1U) << 15)) << 16) | c | ((signs & 2U) << 14);
    if (differences[signs] != 0 && input < tally->first_mismatch) atomicMin(&tally->first_mismatch, input);
  }
}
#endif

template <int PairId, int ModelId>
__global__ void compare_fma_slice([[maybe_unused]] std::uint32_t slice, [[maybe_unused]] std::uint32_t part,
                                  [[maybe_unused]] std::uint32_t spoil, [[maybe_unused]] SliceTally* tally) {
#ifdef __CUDA_ARCH__
  if constexpr (detail::compiled_support<PairId> == Support::native) {
    constexpr Format format = format_of(detail::form_constant<PairId>.result.type);
    constexpr std::uint32_t run = fma_slices / (fma_slice_threads / fma_slices);
    const std::uint32_t a = slice % fma_slices;
    const std::uint32_t b = thread_index() % fma_slices;
    const std::uint32_t first_c = thread_index() / fma_slices * run;
    std::uint32_t inputs = 0;
    constexpr std::uint32_t steps = run / fma_slice_parts;
    for (std::uint32_t step = part * steps; step < (part + 1) * steps; ++step, inputs += 8) {
      const std::uint32_t c = (first_c + step) % fma_slices;
      if (format.is_finite(a) && format.is_finite(b) && format.is_finite(c)) {
        compare_signs<PairId, ModelId, true>(a, b, c, spoil, tally);
      } else {
        compare_signs<PairId, ModelId, false>(a, b, c, spoil, tally);
      }
    }
    add_across_warp(&tally->inputs, inputs);
  }
#endif
}

__global__ void report_target([[maybe_unused]] Target* target) {
#ifdef __CUDA_ARCH__
  constexpr Target compiled = detail::compiled_target;
  *target = compiled;
#endif
}

}  // namespace

Kernel target_kernel() { return reinterpret_cast<Kernel>(&report_target); }

Kernel sweep_operands_kernel() { return reinterpret_cast<Kernel>(&make_sweep_operands); }

Kernel sweep_terms_kernel() { return reinterpret_cast<Kernel>(&add_sweep_terms); }

Kernel fma_slice_kernel(Type type) {
  using detail::named_id;
  return reinterpret_cast<Kernel>(type == Type::f16
                                      ? &compare_fma_slice<named_id<"fma.rn.f16x2">, named_id<"fma.rn.f16">>
                                      : &compare_fma_slice<named_id<"fma.rn.bf16x2">, named_id<"fma.rn.bf16">>);
}

}  // namespace ptxact::gpu
