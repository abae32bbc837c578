// Runs an atom of each kind of register and operand on random bits. The same source serves the CPU and the GPU.
#pragma once

#include <string>

#include "../../examples/cuda/tensor_gemm.cuh"

namespace atom_probe {

struct F64Atom : ptxact::Mma<"mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64.rm"> {};
struct SparseAtom : ptxact::Mma<"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32"> {};

constexpr int threads = 64;
constexpr int words_a_thread = 24;

template <class Register, int Count>
__device__ void take(Register (&registers)[Count], const std::uint64_t*& words) {
  for (Register& one : registers)
    one = __builtin_bit_cast(Register, static_cast<ptxact::register_t<8 * sizeof(Register)>>(*words++));
}

template <class Atom>
__global__ void kernel(std::uint64_t* all_words) {
  std::uint64_t* const own = all_words + (std::size_t{threadIdx.x} * words_a_thread);
  const std::uint64_t* words = own;
  typename Atom::ARegisters a;
  typename Atom::BRegisters b;
  typename Atom::CRegisters c;
  take(a, words);
  take(b, words);
  take(c, words);
  if constexpr (Atom::extra_count == 1) {
    Atom::fma(c, a, b, c, 0x489cde49U << (threadIdx.x % 7 * 4) | 0x489cde49U >> (28 - (threadIdx.x % 7 * 4)) >> 4);
  } else {
    Atom::fma(c, a, b, c);
  }
  for (int i = 0; i < Atom::c_count; ++i) own[i] = __builtin_bit_cast(ptxact::register_t<8 * sizeof(c[i])>, c[i]);
}

template <class Atom>
std::string line() {
  // Every float in these words is finite and under 2.
  const auto tame = [](std::uint32_t bits) {
    return ((bits * 0x9e3779b97f4a7c15) & 0x83ffbfffbfffbfbf) | 0x3c00000030000000;
  };
  const DeviceArray<std::uint64_t> words{random_values(std::size_t{threads} * words_a_thread, 1, tame)};
  ptxact::launch(kernel<Atom>, 1, threads, words.data());
  return std::string(Atom::form.name) + " " + std::to_string(digest(words.to_host())) + "\n";
}

inline std::string report() {
  using namespace ptxact;
  const tensor_gemm::Problem<tensor_gemm::DenseMainloop> gemm{.m = 19, .n = 37, .steps = 3};
  gemm.run();
  return line<SM70_8x8x4_F32F16F16F32_TN>() + line<SM80_16x8x16_F16F16F16F16_TN>() +
         line<SM80_16x8x8_F32TF32TF32F32_TN>() + line<SM80_16x8x32_S32S8S8S32_TN>() + line<F64Atom>() +
         line<SparseAtom>() + "tensor_gemm " + std::to_string(digest(gemm.d.to_host())) + "\n";
}

}  // namespace atom_probe
