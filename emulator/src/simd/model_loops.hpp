// Integer arithmetic, logic, `slct` and the signs of f32 and f64 are a few integer steps in the model.
// Their kernels are loops over those steps, one for each form, which the compiler vectorises.
#pragma once

#include <algorithm>
#include <array>
#include <ptxact/catalogue.hpp>
#include <ptxact/model.hpp>
#include <utility>

#include "chunks.hpp"

namespace ptxact::simd {

struct LoopedForms {
  int index[400]{};
  int count = 0;
};

constexpr bool is_looped(const Form& form) {
  if (form.family == Family::integer) return true;
  if (form.family == Family::bits) return form.op != Op::prmt && form.op != Op::lop3 && form.op != Op::shf;
  if (form.op == Op::neg || form.op == Op::abs) return lane_bits(form.result.type) >= 32;
  return form.op == Op::copysign || form.op == Op::slct || form.op == Op::testp || form.op == Op::cvt_pack;
}

/// A rule's first form speaks for the rest, which spares the compiler most of the catalogue.
inline constexpr LoopedForms looped_forms = [] {
  LoopedForms looped;
  for (const detail::ParsedRule& rule : detail::grammar.rules) {
    if (!is_looped(form_at(rule.first_form))) continue;
    for (int i = 0; i < rule.form_count; ++i) looped.index[looped.count++] = rule.first_form + i;
  }
  return looped;
}();

}  // namespace ptxact::simd

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

template <int Bits>
HWY_INLINE std::uint64_t lane_of_width(const void* array, std::size_t i) {
  if constexpr (Bits == 0) {
    return 0;
  } else {
    return element<hwy::UnsignedFromSize<Bits / 8>>(array, i);
  }
}

/// A block of one AVX-512 vector stays in a register, where a longer one goes through the stack. Loops that stay scalar
/// are faster with long blocks.
constexpr bool goes_by_vectors(const Form& form) {
  constexpr Op simple[] = {Op::add, Op::sub, Op::mul, Op::mad,     Op::min,    Op::max,     Op::neg,
                           Op::abs, Op::shl, Op::shr, Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not};
  return HWY_TARGET == HWY_AVX3 && form.mode != Mode::hi && std::ranges::count(simple, form.op) != 0;
}

template <int Index>
void model_loop(const Arrays& arrays) {
  static constexpr Form form = form_at(Index);
  constexpr auto width = [](Shape shape) { return shape.lanes == 0 ? 0 : lane_bits(shape.type); };
  constexpr int a = width(form.source[0]), b = width(form.source[1]), c = width(form.source[2]),
                d = width(form.source[3]);
  const Arrays local = arrays;
  constexpr int narrowest = std::min({width(form.result), a, b == 0 ? a : b, c == 0 ? a : c, d == 0 ? a : d});
  constexpr std::size_t block =
      goes_by_vectors(form) ? std::min<std::size_t>(kernel_block, 512 / narrowest) : kernel_block;
  for_each_element<hwy::UnsignedFromSize<width(form.result) / 8>, block>(
      local.result, local.count * form.result.lanes, [&local](std::size_t i) HWY_ATTR {
        return ptxact::detail::Lane<ptxact::detail::lane_function_of(form)>{}(
            form, {lane_of_width<a>(local.source[0], i), lane_of_width<b>(local.source[1], i),
                   lane_of_width<c>(local.source[2], i), lane_of_width<d>(local.source[3], i)});
      });
}

using Loop = void (*)(const Arrays&);

template <int... I>
constexpr std::array<Loop, form_count> loops_by_index(std::integer_sequence<int, I...> /*places*/) {
  std::array<Loop, form_count> loops{};
  const Loop listed[] = {&model_loop<looped_forms.index[I]>...};
  for (int i = 0; i < looped_forms.count; ++i) loops[looped_forms.index[i]] = listed[i];
  return loops;
}

/// By `Form::index`, and null for the forms that have another kernel.
inline constexpr auto model_loops = loops_by_index(std::make_integer_sequence<int, looped_forms.count>{});

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
