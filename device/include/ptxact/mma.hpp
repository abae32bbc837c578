// Warp-level matrix instructions in the shape of CuTe's MMA atoms: the instruction in device code, and the model
// under `ptxact::launch` on the CPU.
#pragma once

#include <cstdint>
#include <ptxact/ptx.hpp>
#include <ptxact/tensor/layout.hpp>
#include <ptxact/tensor/spelling.hpp>
#include <ptxact/tensor/unit.hpp>
#include <type_traits>
#include <utility>

#ifdef __CUDACC__
#include <ptxact/detail/mma_on_gpu.hpp>
#else
#include <ptxact/detail/mma_on_cpu.hpp>
#endif

/// The chip whose bits the atoms give on the CPU, such as 80. With 0 it is sm_90, or the lowest chip that has the form.
#ifndef PTXACT_MMA_CHIP
#define PTXACT_MMA_CHIP 0
#endif

namespace ptxact {
namespace detail {

template <FormName Name>
inline constexpr TensorForm named_tensor_form =
    read_tensor_form({Name.text, sizeof(Name.text) - 1}).value_or(TensorForm{});

/// Converts as a call with a parameter of the register's type would.
template <class Register>
PTXACT_INLINE auto register_bits_of(std::type_identity_t<Register> value) {
  return __builtin_bit_cast(register_t<8 * sizeof(Register)>, value);
}

/// Both do nothing for an index outside the array.
template <int Index, class Register, int Count, class Argument>
PTXACT_INLINE void gather_register(Register (&registers)[Count], const Argument& argument) {
  if constexpr (Index >= 0 && Index < Count) registers[Index] = argument;
}

template <int Index, class Register, int Count, class Argument>
PTXACT_INLINE void scatter_register(const Register (&registers)[Count], Argument& argument) {
  if constexpr (Index < Count) argument = registers[Index];
}

}  // namespace detail

/// `Name` is an `mma.sync` or `mma.sp` form. All 32 threads of a warp call `fma` together, each with its fragments
/// as the PTX ISA lays them out. Every selector is 0.
template <FormName Name, int Sm = PTXACT_MMA_CHIP>
struct Mma {
  static constexpr TensorForm form = detail::named_tensor_form<Name>;
  static_assert(form.k != 0 && form.op == TensorOp::mma, "ptxact: this is no mma form; `ptxact list mma` names them");

  /// Whether the code being compiled can call `fma`. In device code that depends on the target.
  static constexpr bool is_available = detail::can_issue(form);

  /// f16 results, and all elements but f64, are packed into 32 bits.
  using Accumulator = std::conditional_t<
      form.accumulator == Type::f64, double,
      std::conditional_t<form.accumulator == Type::f32, float,
                         std::conditional_t<form.accumulator == Type::s32, std::int32_t, std::uint32_t>>>;
  using Factor = std::conditional_t<form.a == Type::f64, double, std::uint32_t>;

  static constexpr int a_count = registers_of(form, Fragment::a);
  static constexpr int b_count = registers_of(form, Fragment::b);
  static constexpr int c_count = registers_of(form, Fragment::accumulator);
  /// The metadata of a sparse form, or the scales of A and then of B.
  static constexpr int extra_count = form.sparse ? 1 : (form.scale_count != 0 ? 2 : 0);

  using DRegisters = Accumulator[c_count];
  using ARegisters = Factor[a_count];
  using BRegisters = Factor[b_count];
  using CRegisters = Accumulator[c_count];

  /// `d` may be `c`.
  template <class... Extra>
  PTXACT_INLINE static void fma(DRegisters& d, const ARegisters& a, const BRegisters& b, const CRegisters& c,
                                Extra... extra) {
    static_assert(sizeof...(Extra) == extra_count,
                  "ptxact: a sparse form takes metadata, and a block-scaled one two scales");
    detail::MmaRegisters<register_t<8 * sizeof(Accumulator)>> registers{
        .extra = {detail::register_bits_of<std::uint32_t>(extra)...}};
    for (int i = 0; i < a_count; ++i) registers.a[i] = detail::register_bits_of<Factor>(a[i]);
    for (int i = 0; i < b_count; ++i) registers.b[i] = detail::register_bits_of<Factor>(b[i]);
    for (int i = 0; i < c_count; ++i) registers.c[i] = detail::register_bits_of<Accumulator>(c[i]);
    detail::issue_mma<Mma, Sm>(registers);
    for (int i = 0; i < c_count; ++i) d[i] = __builtin_bit_cast(Accumulator, registers.c[i]);
  }

  /// The same with an argument for each register, in the same order.
  template <class... Registers>
    requires(sizeof...(Registers) == (2 * c_count) + a_count + b_count + extra_count &&
             !(std::is_array_v<std::remove_reference_t<Registers>> || ...))
  PTXACT_INLINE static void fma(Registers&&... registers) {
    fma_at(std::make_index_sequence<sizeof...(Registers)>(), std::make_index_sequence<extra_count>(), registers...);
  }

 private:
  template <std::size_t... I, std::size_t... Extra, class... Registers>
  PTXACT_INLINE static void fma_at(std::index_sequence<I...> /*all*/, std::index_sequence<Extra...> /*extra*/,
                                   Registers&... registers) {
    constexpr int first_b = c_count + a_count;
    constexpr int first_c = first_b + b_count;
    ARegisters a{};
    BRegisters b{};
    CRegisters c{};
    [[maybe_unused]] std::uint32_t extra[2]{};
    (detail::gather_register<int{I} - c_count>(a, registers), ...);
    (detail::gather_register<int{I} - first_b>(b, registers), ...);
    (detail::gather_register<int{I} - first_c>(c, registers), ...);
    (detail::gather_register<int{I} - first_c - c_count>(extra, registers), ...);
    fma(c, a, b, c, extra[Extra]...);
    (detail::scatter_register<int{I}>(c, registers), ...);
  }
};

// Types of their own and not aliases: nvcc cannot launch a kernel whose template arguments hold a string.
struct SM70_8x8x4_F32F16F16F32_TN : Mma<"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32"> {};
struct SM75_16x8x8_F32F16F16F32_TN : Mma<"mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"> {};
struct SM80_16x8x16_F16F16F16F16_TN : Mma<"mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16"> {};
struct SM80_16x8x16_F32F16F16F32_TN : Mma<"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"> {};
struct SM80_16x8x16_F32BF16BF16F32_TN : Mma<"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"> {};
struct SM80_16x8x8_F32TF32TF32F32_TN : Mma<"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"> {};
struct SM80_8x8x4_F64F64F64F64_TN : Mma<"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64"> {};
struct SM80_16x8x32_S32S8S8S32_TN : Mma<"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"> {};
struct SM89_16x8x32_F32E4M3E4M3F32_TN : Mma<"mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32"> {};
struct SM120_16x8x64_NVFP4_TN
    : Mma<"mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3"> {};

}  // namespace ptxact
