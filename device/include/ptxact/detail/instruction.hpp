// The inline PTX of every form: one asm statement for each combination of register widths.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <ptxact/catalogue.hpp>
#include <ptxact/lanes.hpp>
#include <ptxact/register.hpp>
#include <utility>

namespace ptxact::detail {

template <int Id>
inline constexpr Form form_constant = form_with_id(Id);

/// The id of the form that the pieces spell when joined, or -1.
template <class... Pieces>
constexpr int id_of(const Pieces&... pieces) {
  char name[sizeof(Form::name)]{};
  std::size_t length = 0;
  for (const char* piece : {static_cast<const char*>(pieces)...}) {
    while (*piece != '\0') name[length++] = *piece++;
  }
  return find_form_id(name, length);
}

#ifdef __CUDA_ARCH__

inline constexpr int compiled_isa =
    __CUDACC_VER_MAJOR__ < 13 ? 88 : 90 + (10 * (__CUDACC_VER_MAJOR__ - 13)) + __CUDACC_VER_MINOR__;

#if defined(__CUDA_ARCH_SPECIFIC__) || defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) || \
    defined(__CUDA_ARCH_FEAT_SM101_ALL) || defined(__CUDA_ARCH_FEAT_SM120_ALL)
inline constexpr Target compiled_target{__CUDA_ARCH__ / 10, __CUDA_ARCH__ >= 1000, true, compiled_isa};
#elif defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
inline constexpr Target compiled_target{__CUDA_ARCH__ / 10, true, false, compiled_isa};
#else
inline constexpr Target compiled_target{__CUDA_ARCH__ / 10};
#endif

/// The form's name as PTX has it: without the 3 of `min3`.
constexpr Form as_in_ptx(Form form) {
  if ((form.op == Op::min || form.op == Op::max) && form.source_count == 3) {
    for (std::size_t i = 3; form.name[i] != '\0'; ++i) form.name[i] = form.name[i + 1];
  }
  return form;
}

constexpr std::size_t name_length(const Form& form) {
  std::size_t length = 0;
  while (form.name[length] != '\0') ++length;
  return length;
}

template <int Id>
inline constexpr Form ptx_constant = as_in_ptx(form_constant<Id>);

/// That name as a plain array with a single terminator: nvcc's "C" constraint pastes any more.
template <int Id, class = std::make_index_sequence<name_length(ptx_constant<Id>) + 1>>
struct Mnemonic;

template <int Id, std::size_t... I>
struct Mnemonic<Id, std::index_sequence<I...>> {
  static constexpr char text[] = {ptx_constant<Id>.name[I]...};
};

/// Inline PTX's letter for a register: `h`, `r` or `l` for 16, 32 or 64 bits. It has none for a predicate (`p`) or a
/// byte (`b`), which pass through 16 bits. `cvt` takes an 8-bit integer in a wider register, except beside bf16.
constexpr char constraint_of(const Form& form, Shape shape) {
  const bool has_bf16 = form.result.type == Type::bf16 || form.source[0].type == Type::bf16;
  if (shape.type == Type::pred) return 'p';
  if (shape.bits() == 8 && (is_float(shape.type) || has_bf16)) return 'b';
  return shape.bits() <= 16 ? 'h' : (shape.bits() == 32 ? 'r' : 'l');
}

/// The result's letter and then the sources', as one word.
constexpr Word constraints_of(const Form& form) {
  char letters[max_sources + 1]{constraint_of(form, form.result)};
  for (int i = 0; i < form.source_count; ++i) letters[i + 1] = constraint_of(form, form.source[i]);
  return word(letters, form.source_count + 1);
}

template <int Id>
inline constexpr Word constraints_constant = constraints_of(form_constant<Id>);
template <char... Letters>
inline constexpr char letters_constant[] = {Letters..., '\0'};
template <char... Letters>
inline constexpr Word word_constant = word(letters_constant<Letters...>);

template <int Bits>
using asm_register_t = register_t<(Bits < 16 ? 16 : Bits)>;

#define PTXACT_FOR(...) else if constexpr (constraints_constant<Id> == word_constant<__VA_ARGS__>)
#define PTXACT_ASM1(D, A) PTXACT_FOR(*#D, *#A) asm("%1 %0, %2;" : "=" #D(out) : "C"(Name::text), #A(a));
#define PTXACT_ASM2(D, A, B) \
  PTXACT_FOR(*#D, *#A, *#B) asm("%1 %0, %2, %3;" : "=" #D(out) : "C"(Name::text), #A(a), #B(b));
#define PTXACT_ASM3(D, A, B, C) \
  PTXACT_FOR(*#D, *#A, *#B, *#C) asm("%1 %0, %2, %3, %4;" : "=" #D(out) : "C"(Name::text), #A(a), #B(b), #C(c));
#define PTXACT_INSERT(D)              \
  PTXACT_FOR(*#D, *#D, *#D, 'r', 'r') \
  asm("%1 %0, %2, %3, %4, %5;" : "=" #D(out) : "C"(Name::text), #D(a), #D(b), "r"(c), "r"(d));
#define PTXACT_PACK4(D)                    \
  PTXACT_FOR(*#D, 'r', 'r', 'r', 'r', 'r') \
  asm("%1 %0, {%2, %3, %4, %5}, %6;" : "=" #D(out) : "C"(Name::text), "r"(a), "r"(b), "r"(c), "r"(d), "r"(e));
#define PTXACT_PREDICATES(A)                                                                                          \
  PTXACT_FOR('p', *#A) asm("{ .reg .pred p; %1 p, %2; selp.u16 %0, 1, 0, p; }" : "=h"(out) : "C"(Name::text), #A(a)); \
  PTXACT_FOR('p', *#A, *#A)                                                                                           \
  asm("{ .reg .pred p; %1 p, %2, %3; selp.u16 %0, 1, 0, p; }" : "=h"(out) : "C"(Name::text), #A(a), #A(b));           \
  PTXACT_FOR(*#A, *#A, *#A, 'p')                                                                                      \
  asm("{ .reg .pred p; setp.ne.u16 p, %4, 0; %1 %0, %2, %3, p; }"                                                     \
      : "=" #A(out)                                                                                                   \
      : "C"(Name::text), #A(a), #A(b), "h"(c));

template <int Id, int Source>
__device__ __forceinline__ auto asm_operand(std::uint64_t bits) {
  constexpr Shape shape = form_constant<Id>.source[Source];
  return static_cast<asm_register_t<shape.bits()>>(shape.type == Type::pred ? bits & 1 : bits);
}

/// The instruction itself, with no guard. The target must have it.
template <int Id>
__device__ __forceinline__ std::uint64_t instruction(const Operands& operands) {
  constexpr Form form = form_constant<Id>;
  using Name = Mnemonic<Id>;
  [[maybe_unused]] const auto a = asm_operand<Id, 0>(operands.a);
  [[maybe_unused]] const auto b = asm_operand<Id, 1>(operands.b);
  [[maybe_unused]] const auto c = asm_operand<Id, 2>(operands.c);
  [[maybe_unused]] const auto d = asm_operand<Id, 3>(operands.d);
  [[maybe_unused]] const auto e = asm_operand<Id, 4>(operands.e);
  asm_register_t<form.result.bits()> out;
  // clang-format off
  if constexpr (form.op == Op::lop3) asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(out) : "r"(a), "r"(b), "r"(c), "n"(Id & 0xff));
  PTXACT_ASM1(h, h) PTXACT_ASM1(h, r) PTXACT_ASM1(h, l)
  PTXACT_ASM1(r, h) PTXACT_ASM1(r, r) PTXACT_ASM1(r, l)
  PTXACT_ASM1(l, h) PTXACT_ASM1(l, r) PTXACT_ASM1(l, l)
  PTXACT_ASM2(h, h, h) PTXACT_ASM2(h, h, r) PTXACT_ASM2(h, r, r) PTXACT_ASM2(h, l, l)
  PTXACT_ASM2(r, h, h) PTXACT_ASM2(r, h, r) PTXACT_ASM2(r, r, h) PTXACT_ASM2(r, r, r) PTXACT_ASM2(r, l, l)
  PTXACT_ASM2(l, r, r) PTXACT_ASM2(l, l, r) PTXACT_ASM2(l, l, l)
  PTXACT_ASM3(h, h, h, h) PTXACT_ASM3(h, h, h, r) PTXACT_ASM3(r, h, h, r)
  PTXACT_ASM3(r, h, r, r) PTXACT_ASM3(r, r, h, r) PTXACT_ASM3(r, r, r, r)
  PTXACT_ASM3(l, r, r, l) PTXACT_ASM3(l, l, r, r) PTXACT_ASM3(l, l, l, r) PTXACT_ASM3(l, l, l, l)
  PTXACT_INSERT(r) PTXACT_INSERT(l) PTXACT_PACK4(h) PTXACT_PACK4(r)
  PTXACT_PREDICATES(h) PTXACT_PREDICATES(r) PTXACT_PREDICATES(l)
  PTXACT_FOR('b', 'r', 'r') asm("{ .reg .b8 t; %1 t, %2, %3; cvt.u16.u8 %0, t; }" : "=h"(out) : "C"(Name::text), "r"(a), "r"(b));
  PTXACT_FOR('b', 'h') asm("{ .reg .b8 t; %1 t, %2; cvt.u16.u8 %0, t; }" : "=h"(out) : "C"(Name::text), "h"(a));
  PTXACT_FOR('b', 'r') asm("{ .reg .b8 t; %1 t, %2; cvt.u16.u8 %0, t; }" : "=h"(out) : "C"(Name::text), "r"(a));
  PTXACT_FOR('r', 'b', 'h') asm("{ .reg .b8 t; cvt.u8.u16 t, %2; %1 %0, t, %3; }" : "=r"(out) : "C"(Name::text), "h"(a), "h"(b));
  PTXACT_FOR('h', 'b') asm("{ .reg .b8 t; cvt.u8.u16 t, %2; %1 %0, t; }" : "=h"(out) : "C"(Name::text), "h"(a));
  PTXACT_FOR('r', 'b') asm("{ .reg .b8 t; cvt.u8.u16 t, %2; %1 %0, t; }" : "=r"(out) : "C"(Name::text), "h"(a));
  PTXACT_FOR('p', 'p') asm("{ .reg .pred p; setp.ne.u16 p, %2, 0; %1 p, p; selp.u16 %0, 1, 0, p; }" : "=h"(out) : "C"(Name::text), "h"(a));
  PTXACT_FOR('p', 'p', 'p') asm("{ .reg .pred p, q; setp.ne.u16 p, %2, 0; setp.ne.u16 q, %3, 0; %1 p, p, q; selp.u16 %0, 1, 0, p; }" : "=h"(out) : "C"(Name::text), "h"(a), "h"(b));
  else static_assert(Id < 0, "ptxact: no asm statement has this form's register widths");
  // clang-format on
  return out;
}

#undef PTXACT_FOR
#undef PTXACT_ASM1
#undef PTXACT_ASM2
#undef PTXACT_ASM3
#undef PTXACT_INSERT
#undef PTXACT_PACK4
#undef PTXACT_PREDICATES

#endif

}  // namespace ptxact::detail
