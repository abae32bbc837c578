// The inline PTX of every `mma` form: one asm statement for 32-bit registers, and one for f64.
#pragma once

#include <algorithm>
#include <ptxact/detail/mma_registers.hpp>
#include <ptxact/tensor/layout.hpp>
#include <string_view>
#include <utility>

namespace ptxact::detail {

constexpr bool can_issue([[maybe_unused]] const TensorForm& form) {
#if !defined(__CUDA_ARCH__)
  return true;
#elif defined(__CUDA_ARCH_FAMILY_SPECIFIC__) || defined(__CUDA_ARCH_FEAT_SM120_ALL)
  return form.chips.has({__CUDA_ARCH__ / 10});
#else
  return form.chips.has({__CUDA_ARCH__ / 10}) && form.kind == TensorKind::none;
#endif
}

/// The instruction with its operands, which are the registers that the asm statements declare.
struct MmaText {
  constexpr explicit MmaText(const TensorForm& form) {
    append(form.name);
    for (const Fragment fragment : {Fragment::accumulator, Fragment::a, Fragment::b, Fragment::accumulator}) {
      append(text[length - 1] == '}' ? ", " : " ");
      for (int i = 0; i < registers_of(form, fragment); ++i) {
        const char name[] = {i == 0 ? '{' : ',', "abc"[static_cast<int>(fragment)], static_cast<char>('0' + i)};
        append({name, sizeof(name)});
      }
      append("}");
    }
    if (form.sparse) append(", x0, 0");
    if (form.scale_count != 0) append(", x0, {0, 0}, x1, {0, 0}");
  }

  constexpr void append(std::string_view more) { length = std::ranges::copy(more, text + length).out - text; }

  char text[256]{};
  std::size_t length = 0;
};

template <class Atom>
inline constexpr MmaText mma_text{Atom::form};

/// The same as a plain array with a single terminator: nvcc's "C" constraint pastes any more.
template <class Atom, class = std::make_index_sequence<mma_text<Atom>.length + 1>>
struct MmaMnemonic;

template <class Atom, std::size_t... I>
struct MmaMnemonic<Atom, std::index_sequence<I...>> {
  static constexpr char text[] = {mma_text<Atom>.text[I]...};
};

/// The moves cost nothing: ptxas drops those of registers that the form does not use, and renames the rest.
template <class Atom, int Sm, class Word>
PTXACT_INLINE void issue_mma([[maybe_unused]] MmaRegisters<Word>& r) {
#ifdef __CUDA_ARCH__
  static_assert(Atom::is_available, "ptxact: this target lacks the mma form; test the atom's is_available");
  // clang-format off
  if constexpr (sizeof(Word) == 4) {
    asm volatile("{ .reg .b32 a<4>, b<4>, c<8>, x<2>;"
                 " mov.b32 c0, %0; mov.b32 c1, %1; mov.b32 c2, %2; mov.b32 c3, %3;"
                 " mov.b32 c4, %4; mov.b32 c5, %5; mov.b32 c6, %6; mov.b32 c7, %7;"
                 " mov.b32 a0, %8; mov.b32 a1, %9; mov.b32 a2, %10; mov.b32 a3, %11;"
                 " mov.b32 b0, %12; mov.b32 b1, %13; mov.b32 b2, %14; mov.b32 b3, %15;"
                 " mov.b32 x0, %16; mov.b32 x1, %17; %18;"
                 " mov.b32 %0, c0; mov.b32 %1, c1; mov.b32 %2, c2; mov.b32 %3, c3;"
                 " mov.b32 %4, c4; mov.b32 %5, c5; mov.b32 %6, c6; mov.b32 %7, c7; }"
                 : "+r"(r.c[0]), "+r"(r.c[1]), "+r"(r.c[2]), "+r"(r.c[3]),
                   "+r"(r.c[4]), "+r"(r.c[5]), "+r"(r.c[6]), "+r"(r.c[7])
                 : "r"(r.a[0]), "r"(r.a[1]), "r"(r.a[2]), "r"(r.a[3]),
                   "r"(r.b[0]), "r"(r.b[1]), "r"(r.b[2]), "r"(r.b[3]),
                   "r"(r.extra[0]), "r"(r.extra[1]), "C"(MmaMnemonic<Atom>::text));
  } else {
    asm volatile("{ .reg .b64 a<8>, b<4>, c<4>;"
                 " mov.b64 c0, %0; mov.b64 c1, %1; mov.b64 c2, %2; mov.b64 c3, %3;"
                 " mov.b64 a0, %4; mov.b64 a1, %5; mov.b64 a2, %6; mov.b64 a3, %7;"
                 " mov.b64 a4, %8; mov.b64 a5, %9; mov.b64 a6, %10; mov.b64 a7, %11;"
                 " mov.b64 b0, %12; mov.b64 b1, %13; mov.b64 b2, %14; mov.b64 b3, %15; %16;"
                 " mov.b64 %0, c0; mov.b64 %1, c1; mov.b64 %2, c2; mov.b64 %3, c3; }"
                 : "+l"(r.c[0]), "+l"(r.c[1]), "+l"(r.c[2]), "+l"(r.c[3])
                 : "l"(r.a[0]), "l"(r.a[1]), "l"(r.a[2]), "l"(r.a[3]),
                   "l"(r.a[4]), "l"(r.a[5]), "l"(r.a[6]), "l"(r.a[7]),
                   "l"(r.b[0]), "l"(r.b[1]), "l"(r.b[2]), "l"(r.b[3]), "C"(MmaMnemonic<Atom>::text));
  }
  // clang-format on
#else
  __builtin_trap();  // nvcc's host code has no warp.
#endif
}

}  // namespace ptxact::detail
