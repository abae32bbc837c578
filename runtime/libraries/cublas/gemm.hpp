// The one matrix product behind cuBLAS's GEMM and GEMV and cuBLASLt's matmul.
#pragma once

#include "call.hpp"
#include "sums.hpp"

namespace ptxact::cublas {

// NOLINTBEGIN(performance-enum-size): cuBLAS fixes the size.

enum class Compute : int {
  f16 = 64,
  f16_pedantic = 65,
  f32 = 68,
  f32_pedantic = 69,
  f64 = 70,
  f64_pedantic = 71,
  s32 = 72,
  s32_pedantic = 73,
  f32_fast_f16 = 74,
  f32_fast_bf16 = 75,
  f32_fast_tf32 = 77,
};

enum class ScaleMode : int { scalar, block16_ue4m3, block32_ue8m0, outer_vector, vector128, block128x128 };

// NOLINTEND(performance-enum-size)

/// The bits of `cublasLtEpilogue_t`.
namespace epilogue {
inline constexpr unsigned relu = 2, bias = 4, relu_gradient = 8, bias_gradient = 16, gelu = 32, gelu_gradient = 64,
                          auxiliary = 128, bias_gradient_of_a = 256, bias_gradient_of_b = 512;
inline constexpr unsigned with_bias = bias | bias_gradient | bias_gradient_of_a | bias_gradient_of_b;
}  // namespace epilogue

struct Scale {
  /// Null for 1.
  const void* address = nullptr;
  ScaleMode mode = ScaleMode::scalar;
};

/// D = epilogue(alpha A B + beta C), for each matrix of a batch. A is m by k, and B is k by n.
struct Gemm {
  Operand a, b, c, d;
  Factor alpha, beta;
  Compute compute = Compute::f32;
  Index batches = 1;

  Scale scale_a, scale_b, scale_c, scale_d, scale_auxiliary;
  /// Where the greatest magnitudes go, before scaling.
  const void* greatest_d = nullptr;
  const void* greatest_auxiliary = nullptr;
  /// Leaves FP8 sums in the tensor core for all of k.
  bool fast_accumulation = false;

  unsigned epilogue = 0;
  Operand bias;
  /// GELU's argument, or a bit for each of ReLU's, in bytes.
  Operand auxiliary;
};

/// The type of alpha and beta.
Element factor_element(Compute compute, Element c);

/// How the chip sums it. Ends the call if cuBLAS has no such product, or if it is not emulated.
Summing plan(const Gemm& gemm);

void submit(void* stream, const Gemm& gemm);

}  // namespace ptxact::cublas
