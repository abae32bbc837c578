// What `ptx<>` is in device code: the instruction, or older ones that give exactly its result.
#pragma once

#include <cstdint>
#include <ptxact/detail/instruction.hpp>

#ifdef __CUDA_ARCH__
namespace ptxact::detail {

/// The id of the form whose name is this one's without the first `text` in it.
template <std::size_t Size>
constexpr int id_without(const Form& form, const char (&text)[Size]) {
  char name[sizeof(form.name)]{};
  std::size_t length = 0;
  bool removed = false;
  for (const char* rest = form.name; *rest != '\0';) {
    std::size_t same = 0;
    while (same < Size - 1 && rest[same] == text[same]) ++same;
    if (!removed && same == Size - 1) {
      removed = true;
      rest += same;
    } else {
      name[length++] = *rest++;
    }
  }
  return find_form_id(name, length);
}

// Variables, since device code may read a host constant but not call the function that makes it.
template <int Id>
inline constexpr int scalar_id = id_without(form_constant<Id>, "x2");
template <int Id>
inline constexpr int unsaturated_id = id_without(form_constant<Id>, ".satfinite");
template <int Id>
inline constexpr int widened_id =
    form_constant<Id>.source[0].type == Type::f16 ? id_without(form_constant<Id>, ".f16")
                                                  : id_without(form_constant<Id>, ".bf16");
template <int Id>
inline constexpr int two_input_id = id_without(ptx_constant<Id>, ".abs");
inline constexpr int widen_f16_id = id_of("cvt.f32.f16");

template <int Id>
__device__ __forceinline__ std::uint64_t composed(const Operands& operands) {
  constexpr Form form = form_constant<Id>;
  [[maybe_unused]] const std::uint64_t a = operands.a, b = operands.b, c = operands.c;
  if constexpr (form.family == Family::f32x2) {
    return instruction<scalar_id<Id>>(operands) | (instruction<scalar_id<Id>>({a >> 32, b >> 32, c >> 32}) << 32);
  } else if constexpr (form.family == Family::mixed) {
    constexpr bool from_f16 = form.source[0].type == Type::f16;
    const auto widen = [=](std::uint64_t x) { return from_f16 ? instruction<widen_f16_id>({x}) : x << 16; };
    return instruction<widened_id<Id>>({widen(a), form.op == Op::fma ? widen(b) : b, c});
  } else if constexpr (form.op == Op::min || form.op == Op::max) {
    constexpr std::uint64_t kept = form.magnitudes ? 0x7fffffff : 0xffffffff;
    return instruction<two_input_id<Id>>({instruction<two_input_id<Id>>({a & kept, b & kept}), c & kept});
  } else {
    static_assert(form.result.type == Type::tf32 && form.satfinite);
    // Rounding is monotonic, so limiting the input to the largest tf32 is the same as limiting the result.
    std::uint32_t limited = a;
    asm("min.NaN.f32 %0, %0, 0f7F7FE000; max.NaN.f32 %0, %0, 0fFF7FE000;" : "+r"(limited));
    return instruction<unsaturated_id<Id>>({limited});
  }
}

/// Stops the build with a message. A static_assert would also fire for calls in the host code of a
/// .cu file, where every form works; this fires only where the assembler meets the call.
template <int Id>
__device__ __forceinline__ void refuse_target() {
  constexpr Form form = form_constant<Id>;
  if constexpr (form.lowest_target.isa > compiled_isa) {
    asm volatile("\"ptxact: %0 needs CUDA 13.%1 or later\";" ::"C"(Mnemonic<Id>::text),
                 "n"(form.lowest_target.isa % 10));
  } else if constexpr (form.lowest_target.carries_forward) {
    asm volatile("\"ptxact: %0 needs sm_%1a or a later a target, and this code is compiled for sm_%2\";" ::"C"(
                     Mnemonic<Id>::text),
                 "n"(form.lowest_target.sm), "n"(__CUDA_ARCH__ / 10));
  } else if constexpr (form.lowest_target.architecture_specific) {
    asm volatile(
        "\"ptxact: %0 needs sm_%1a or another a target of its generation, and this code is compiled for sm_%2\";" ::"C"(
            Mnemonic<Id>::text),
        "n"(form.lowest_target.sm), "n"(__CUDA_ARCH__ / 10));
  } else if constexpr (form.lowest_target.family_specific) {
    asm volatile(
        "\"ptxact: %0 needs sm_%1f, sm_%1a or a later f or a target, and this code is compiled for sm_%2\";" ::"C"(
            Mnemonic<Id>::text),
        "n"(form.lowest_target.sm), "n"(__CUDA_ARCH__ / 10));
  } else {
    asm volatile("\"ptxact: %0 needs sm_%1 or later, and this code is compiled for sm_%2\";" ::"C"(Mnemonic<Id>::text),
                 "n"(lowest_sm_of(form)), "n"(__CUDA_ARCH__ / 10));
  }
}

template <int Id>
inline constexpr Support compiled_support = support_on(form_constant<Id>, compiled_target);

/// The twin with no guard against fusion, for code that stores each result.
template <int Id>
__device__ __forceinline__ std::uint64_t unguarded_twin(const Operands& operands) {
  if constexpr (compiled_support<Id> == Support::native) {
    return instruction<Id>(operands);
  } else if constexpr (compiled_support<Id> == Support::composed) {
    return composed<Id>(operands);
  } else {
    refuse_target<Id>();
    return 0;
  }
}

inline constexpr bool assembler_fuses_f32x2 = __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1301;

template <int Id>
inline constexpr bool needs_fusion_guard = assembler_fuses_f32x2 && form_constant<Id>.family == Family::f32x2 &&
                                           form_constant<Id>.op == Op::mul && compiled_support<Id> == Support::native;

template <int Id>
inline constexpr int fused_id = id_of("fma", form_constant<Id>.name + 3);

/// Before CUDA 13.1, ptxas merges `mul.f32x2` with a following add in spite of the rounding modifier.
/// It cannot merge an fma, and a product plus the right zero is that product, signed zeros included.
/// The zero is loaded by inline PTX, since one that either compiler can see turns the fma back into a mul.
template <int Id>
__device__ __forceinline__ std::uint64_t twin(const Operands& operands) {
  if constexpr (needs_fusion_guard<Id>) {
    constexpr bool rounds_down = form_constant<Id>.rounding == Rounding::rm;
    static __constant__ std::uint64_t neutral_zeros = rounds_down ? 0 : 0x8000000080000000;
    std::uint64_t addend;
    asm("ld.const.b64 %0, [%1];" : "=l"(addend) : "l"(__cvta_generic_to_constant(&neutral_zeros)));
    return instruction<fused_id<Id>>({operands.a, operands.b, addend});
  } else {
    return unguarded_twin<Id>(operands);
  }
}

}  // namespace ptxact::detail
#endif
