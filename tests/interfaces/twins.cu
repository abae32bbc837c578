// `ptx<>` in device code, for every form. The runner's generated PTX does not pass through these wrappers.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <ptxact/detail/execute.hpp>
#include <ptxact/golden/operands.hpp>
#include <ptxact/gpu/gpu.hpp>
#include <ptxact/lookup.hpp>
#include <utility>

namespace ptxact {
namespace {

constexpr int forms_per_kernel = 32;
constexpr int case_count = 4096;

#ifdef __CUDA_ARCH__
template <int Index>
__device__ void run_if(int index, const Operands& in, std::uint64_t& out) {
  if constexpr (Index < form_count) {
    constexpr int id = (Index << 8) | detail::listed_lop3_table;
    if constexpr (detail::compiled_support<id> != Support::none) {
      if (index == Index) out = detail::execute<id>(in.a, in.b, in.c, in.d, in.e);
    }
  }
}

template <int First, int... Offset>
__device__ void run_among(int index, const Operands& in, std::uint64_t& out,
                          std::integer_sequence<int, Offset...> /*all*/) {
  (run_if<First + Offset>(index, in, out), ...);
}
#endif

template <int First>
__global__ void twins([[maybe_unused]] int index, [[maybe_unused]] const Operands* cases,
                      [[maybe_unused]] std::uint64_t* results) {
#ifdef __CUDA_ARCH__
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  run_among<First>(index, cases[i], results[i], std::make_integer_sequence<int, forms_per_kernel>{});
#endif
}

using Kernel = void (*)(int, const Operands*, std::uint64_t*);

template <int... Group>
Kernel kernel_of(int index, std::integer_sequence<int, Group...> /*groups*/) {
  static const Kernel kernels[] = {twins<Group * forms_per_kernel>...};
  return kernels[index / forms_per_kernel];
}

TEST(Twins, EveryWrapperGivesTheModelsBits) {
  const gpu::Discovery found = gpu::discover_gpus();
  if (found.gpus.empty()) {
    ASSERT_EQ(std::getenv("PTXACT_REQUIRE_GPU"), nullptr) << found.why_none;
    GTEST_SKIP() << found.why_none;
  }
  Operands* cases = nullptr;
  std::uint64_t* results = nullptr;
  ASSERT_EQ(cudaMallocHost(&cases, case_count * sizeof(*cases)), cudaSuccess);
  ASSERT_EQ(cudaMallocHost(&results, case_count * sizeof(*results)), cudaSuccess);
  int compared = 0;
  for (const Form& form : all_forms()) {
    if (support_on(form, found.gpus.front()->info().code) == Support::none) continue;
    const golden::OperandGenerator generator(form, 1);
    for (int i = 0; i < case_count; ++i) {
      cases[i] = generator.at(i);
      results[i] = ~evaluate(form, cases[i]);
    }
    const Kernel kernel = kernel_of(form.index, std::make_integer_sequence<int, (form_count / forms_per_kernel) + 1>{});
    kernel<<<case_count / 256, 256>>>(form.index, cases, results);
    ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess) << form.name;
    int i = 0;
    while (i < case_count && results[i] == evaluate(form, cases[i])) ++i;
    EXPECT_EQ(i, case_count) << form.name << std::hex << ' ' << cases[i].a << ' ' << cases[i].b << ' ' << cases[i].c
                             << " gives " << results[i];
    ++compared;
  }
  EXPECT_GT(compared, 1000);
  cudaFreeHost(cases);
  cudaFreeHost(results);
}

}  // namespace
}  // namespace ptxact
