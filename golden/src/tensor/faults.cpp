#include <algorithm>
#include <ptxact/array.hpp>
#include <ptxact/golden/own_chip.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <ptxact/tensor/matmul.hpp>

#include "../faults/remarks.hpp"
#include "steps.hpp"

namespace ptxact::golden {

std::uint64_t tensor::ordinary_add(Type type, std::uint64_t x, std::uint64_t y) {
  static const Form adds[] = {parse_form("add.rn.f16"), parse_form("add.rn.f32"), parse_form("add.rn.f64")};
  std::uint64_t sum = 0;
  evaluate_array(adds[lane_bits(type) / 32], &x, &y, nullptr, &sum, 1);
  return sum;
}

namespace {

using namespace tensor;

template <int More>
std::uint64_t with_fraction_bits(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  TensorUnit changed = unit;
  changed.fraction_bits += More;
  return dot(form, changed, operands);
}

template <Rounding Mode>
std::uint64_t rounds_terms(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  return dot_on(form, {unit, Mode}, operands);
}

std::uint64_t normalises(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  return visit_steps(form, unit, operands, [](Step& step) {
    for (Term& term : std::span(step.terms, step.count - 1)) {
      if (term.kind == Term::Kind::finite && term.value.significand != 0)
        term.exponent = ptxact::detail::leading_exponent(term.value);
    }
  });
}

template <int Halves>
std::uint64_t with_step(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  TensorUnit changed = unit;
  changed.step = unit.step * Halves / 2;
  return dot(form, changed, operands);
}

std::uint64_t adds_c_last(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  DotOperands products = operands;
  products.c = 0;
  return ordinary_add(form.accumulator, dot(form, unit, products), operands.c);
}

std::uint64_t rounds_sum(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  return dot_on(form, {unit, Rounding::rz, Rounding::rn}, operands);
}

std::uint64_t flushes_inputs(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  DotOperands flushed = operands;
  const auto flush = [](PackedElements& elements, Type type, int count) {
    const Format format = format_of(type);
    for (int i = 0; i < count; ++i) {
      if (format.is_subnormal(elements.get(type, i))) elements.set(type, i, elements.get(type, i) & format.sign_bit());
    }
  };
  flush(flushed.a, form.a, form.products());
  flush(flushed.b, form.b, form.k);
  return dot(form, unit, flushed);
}

std::uint64_t runs_backward(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  DotOperands reversed = operands;
  std::reverse(reversed.a.words, reversed.a.words + form.k);
  std::reverse(reversed.b.words, reversed.b.words + form.k);
  return dot(form, unit, reversed);
}

std::uint64_t mistakes_overflow(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  TensorForm other = form;
  other.satfinite = !form.satfinite;
  return dot(other, unit, operands);
}

std::uint64_t mistakes_sign(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  TensorForm other = form;
  if (lane_bits(form.a) == 8) other.a = form.a == Type::s8 ? Type::u8 : Type::s8;
  if (lane_bits(form.a) == 4) other.a = form.a == Type::s4 ? Type::u4 : Type::s4;
  return dot(other, unit, operands);
}

std::uint64_t ignores_metadata(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  DotOperands fixed = operands;
  fixed.metadata = 0x4444444444444444;
  return dot(form, unit, fixed);
}

std::uint64_t keeps_first_scale(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  DotOperands fixed = operands;
  fixed.scale_a = (operands.scale_a & 0xff) * 0x01010101;
  return dot(form, unit, fixed);
}

template <bool Negative>
std::uint64_t with_default_nan(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  const Format format = format_of(form.accumulator);
  const std::uint64_t right = dot(form, unit, operands);
  return format.is_nan(right) ? format.infinity() | (format.min_normal() / 2) | (Negative ? format.sign_bit() : 0)
                              : right;
}

/// An infinity or a NaN decides the result alone, so e5m2's can stand for that of an e4m3 with the top exponent.
std::uint64_t reserves_top_exponent(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  TensorForm wider = form;
  DotOperands read = operands;
  bool has_any = false;
  const auto reread = [&](Type& type, PackedElements& elements, int count) {
    if (type != Type::e4m3) return;
    type = Type::e5m2;
    for (int i = 0; i < count; ++i) {
      const std::uint64_t magnitude = elements.get(type, i) & 0x7f;
      if (magnitude == 0x78) elements.set(type, i, elements.get(type, i) | 0x7c);
      if (magnitude > 0x78) elements.set(type, i, 0x7f);
      has_any = has_any || magnitude >= 0x78;
    }
  };
  reread(wider.a, read.a, form.products());
  reread(wider.b, read.b, form.k);
  const std::uint64_t special = has_any ? dot(wider, unit, read) : 0;
  return format_of(form.accumulator).is_finite(special) ? dot(form, unit, operands) : special;
}

bool gives_floats(const TensorForm& form, const TensorUnit& /*unit*/) { return is_float(form.accumulator); }

/// Products of FP6 and FP4 span too few bits to be cut unless c leads. Under an f16 c they then vanish in the rounding.
bool cut_can_show(const TensorForm& form, const TensorUnit& unit) {
  const auto span = [](Type type) { return (1 << format_of(type).exponent_bits) + format_of(type).fraction_bits; };
  return unit.has_steps() && (form.accumulator == Type::f32 || span(form.a) + span(form.b) > unit.fraction_bits);
}

bool is_fused(const TensorForm& /*form*/, const TensorUnit& unit) { return unit.summation == Summation::fused; }
bool is_integer(const TensorForm& form, const TensorUnit& unit) {
  return unit.summation == Summation::integer && form.bit_count == BitCount::none;
}
bool is_chain(const TensorForm& /*form*/, const TensorUnit& unit) { return unit.summation == Summation::fma_chain; }

constexpr TensorFault faults[] = {
    {"keeps one alignment bit fewer", cut_can_show, with_fraction_bits<-1>},
    {"keeps one alignment bit more", cut_can_show, with_fraction_bits<1>},
    {"rounds terms in place of cutting them", cut_can_show, rounds_terms<Rounding::rna>},
    {"normalises products", cut_can_show, normalises},
    {"fills with the sign when it shifts", cut_can_show, rounds_terms<Rounding::rm>},
    {"takes steps of half the length", is_fused, with_step<1>},
    {"takes steps of twice the length",
     [](const TensorForm& form, const TensorUnit& unit) { return is_fused(form, unit) && unit.step < form.products(); },
     with_step<4>},
    {"adds c last",
     [](const TensorForm& form, const TensorUnit& unit) { return is_fused(form, unit) || is_chain(form, unit); },
     adds_c_last},
    {"rounds the sum in place of cutting it",
     [](const TensorForm& form, const TensorUnit& unit) {
       return is_fused(form, unit) && form.accumulator == Type::f32;
     },
     rounds_sum},
    {"flushes subnormal elements", [](const TensorForm& form, const TensorUnit& /*unit*/) { return is_float(form.a); },
     flushes_inputs},
    {"gives a NaN with only the quiet bit set", gives_floats, with_default_nan<false>, remarks::default_nan},
    {"gives a negative NaN with only the quiet bit set", gives_floats, with_default_nan<true>, remarks::x86_nan},
    {"takes the top exponent for infinity and NaN",
     [](const TensorForm& form, const TensorUnit& unit) {
       return unit.has_steps() && !form.sparse && (form.a == Type::e4m3 || form.b == Type::e4m3);
     },
     reserves_top_exponent, remarks::ieee_e4m3},
    {"takes the products in falling k", is_chain, runs_backward},
    {"wraps for clamping, or clamps for wrapping", is_integer, mistakes_overflow},
    {"mistakes whether A is signed", is_integer, mistakes_sign},
    {"ignores the metadata", [](const TensorForm& form, const TensorUnit& /*unit*/) { return form.sparse; },
     ignores_metadata},
    {"uses A's first scale for every block",
     [](const TensorForm& form, const TensorUnit& /*unit*/) { return form.scale_count > 1; }, keeps_first_scale},
};

}  // namespace

std::span<const TensorFault> all_tensor_faults() { return faults; }

const TensorFault* find_tensor_fault(std::string_view name) {
  const auto* const found = std::ranges::find(faults, name, &TensorFault::name);
  return found == std::end(faults) ? nullptr : found;
}

}  // namespace ptxact::golden
