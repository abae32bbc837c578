// One fused step of a tensor core: exact products, a shared exponent, a cut, an exact sum and one rounding.
#pragma once

#include <cstdint>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/tensor/unit.hpp>

namespace ptxact::detail {

/// An input, a product, a run of products, or c. Nothing is normalised.
struct Term {
  enum class Kind : std::uint8_t { zero, finite, infinite, nan };

  Kind kind = Kind::zero;
  /// What it brings to the shared exponent. A subnormal has its format's least.
  int exponent = 0;
  /// A run that cancels is `finite`, with a significand of 0.
  Unpacked<std::uint64_t> value{};
};

PTXACT_HOST_DEVICE constexpr Term term_of(Type type, std::uint64_t lane) {
  const Format format = format_of(type);
  const std::uint64_t bits = lane >> format.unused_bits << format.unused_bits;
  if (format.is_nan(bits)) return {Term::Kind::nan};
  if (format.is_infinite(bits)) return {Term::Kind::infinite, 0, {format.is_negative(bits), 0, 0}};
  const Unpacked<std::uint64_t> value = unpack<std::uint64_t>(format, bits);
  return {format.is_zero(bits) ? Term::Kind::zero : Term::Kind::finite, value.exponent + format.fraction_bits, value};
}

PTXACT_HOST_DEVICE constexpr Term product_of(const Term& x, const Term& y) {
  const Term::Kind least = smaller(x.kind, y.kind);
  const Term::Kind most = larger(x.kind, y.kind);
  Term::Kind kind = most;
  if (least == Term::Kind::zero) kind = most >= Term::Kind::infinite ? Term::Kind::nan : Term::Kind::zero;
  return {kind,
          x.exponent + y.exponent,
          {x.value.negative != y.value.negative, x.value.exponent + y.value.exponent,
           x.value.significand * y.value.significand}};
}

/// The exponent of a value's leading one. The value must not be zero.
PTXACT_HOST_DEVICE constexpr int leading_exponent(const Unpacked<std::uint64_t>& value) {
  return value.exponent + 63 - leading_zeros(value.significand);
}

/// The same value as an f16, in which e4m3's subnormals are normal.
PTXACT_HOST_DEVICE constexpr Term widened_to_f16(Term term) {
  if (term.kind == Term::Kind::finite) term.exponent = larger(leading_exponent(term.value), -14);
  return term;
}

/// The value in units of `2^place`, cut toward zero.
PTXACT_HOST_DEVICE constexpr std::int64_t cut_at(const Term& term, int place) {
  if (term.kind != Term::Kind::finite) return 0;
  const int shift = term.value.exponent - place;
  const auto magnitude = static_cast<std::int64_t>(shift >= 0 ? term.value.significand << shift
                                                              : term.value.significand >> smaller(-shift, 63));
  return term.value.negative ? -magnitude : magnitude;
}

PTXACT_HOST_DEVICE constexpr Unpacked<std::uint64_t> value_of(std::int64_t units, int place) {
  return {units < 0, place, static_cast<std::uint64_t>(larger(units, -units))};
}

/// Which of the form's products is number `index` of step `step`.
PTXACT_HOST_DEVICE constexpr int product_in_step(const TensorUnit& unit, int step, int index) {
  return unit.summation == Summation::widened ? (index / 2 * 4) + (2 * step) + (index % 2) : (step * unit.step) + index;
}

PTXACT_HOST_DEVICE constexpr Term unscaled_product(const TensorForm& form, const TensorUnit& unit,
                                                   const DotOperands& operands, int index) {
  const Term a = term_of(form.a, operands.a.get(form.a, index));
  const Term b = term_of(form.b, operands.b.get(form.b, partner_in_b(form, operands.metadata, index)));
  return unit.summation == Summation::widened ? product_of(widened_to_f16(a), widened_to_f16(b)) : product_of(a, b);
}

/// The term that starts at product `first`, with its block's scales.
PTXACT_HOST_DEVICE constexpr Term term_at(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands,
                                          int first) {
  Term term = unscaled_product(form, unit, operands, first);
  if (unit.run > 1) {
    constexpr int quarters = -2;  // Products of e2m1 are whole quarters.
    std::int64_t sum = cut_at(term, quarters);
    for (int i = 1; i < unit.run; ++i) {
      const Term next = unscaled_product(form, unit, operands, first + i);
      term.kind = larger(term.kind, next.kind);
      sum += cut_at(next, quarters);
    }
    term = {term.kind, 0, value_of(sum, quarters)};
  }
  if (form.scale_count == 0) return term;
  const int shift = 8 * (first / form.scaled_products());
  return product_of(product_of(term, term_of(form.scale, (operands.scale_a >> shift) & 0xff)),
                    term_of(form.scale, (operands.scale_b >> shift) & 0xff));
}

/// The terms of a step: its products in order, and then c.
struct Step {
  Term terms[33]{};
  int count = 0;

  PTXACT_HOST_DEVICE constexpr Term* begin() { return terms; }
  PTXACT_HOST_DEVICE constexpr Term* end() { return terms + count; }
  PTXACT_HOST_DEVICE constexpr const Term* begin() const { return terms; }
  PTXACT_HOST_DEVICE constexpr const Term* end() const { return terms + count; }
};

PTXACT_HOST_DEVICE constexpr Step step_of(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands,
                                          int number, std::uint64_t c) {
  Step step;
  for (int i = 0; i < unit.step; i += unit.run) {
    step.terms[step.count++] = term_at(form, unit, operands, product_in_step(unit, number, i));
  }
  step.terms[step.count++] = term_of(form.accumulator, c);
  return step;
}

PTXACT_HOST_DEVICE constexpr int shared_exponent(const TensorUnit& unit, const Step& step) {
  int exponent = unit.least_exponent;
  for (const Term& term : step) {
    if (term.kind == Term::Kind::finite) exponent = larger(exponent, term.exponent);
  }
  return exponent;
}

/// The sum of the terms, each cut to F bits below the shared exponent.
PTXACT_HOST_DEVICE constexpr Unpacked<std::uint64_t> sum_of_cut_terms(const TensorUnit& unit, const Step& step) {
  const int place = shared_exponent(unit, step) - unit.fraction_bits;
  std::int64_t sum = 0;
  for (const Term& term : step) sum += cut_at(term, place);
  return value_of(sum, place);
}

PTXACT_HOST_DEVICE constexpr Format result_format(Type accumulator, const TensorUnit& unit) {
  Format format = format_of(accumulator);
  format.unused_bits = larger(format.fraction_bits - unit.result_fraction_bits, 0);
  return format;
}

/// f16 rounds to nearest. f32 is cut, and yet overflows to infinity. Every zero is +0.
PTXACT_HOST_DEVICE constexpr std::uint64_t round_sum(Format format, const Unpacked<std::uint64_t>& sum) {
  if (sum.significand == 0) return 0;
  const bool nearest = format.fraction_bits < 23 || leading_exponent(sum) > format.bias();
  const auto bits = round_to(format, sum, nearest ? Rounding::rn : Rounding::rz, false);
  return format.is_zero(bits) ? 0 : bits;
}

PTXACT_HOST_DEVICE constexpr std::uint64_t result_of(Type accumulator, const TensorUnit& unit, const Step& step) {
  const Format format = format_of(accumulator);
  bool infinite[2] = {false, false};
  for (const Term& term : step) {
    if (term.kind == Term::Kind::nan) return format.canonical_nan();
    if (term.kind == Term::Kind::infinite) infinite[term.value.negative ? 1 : 0] = true;
  }
  if (infinite[0] && infinite[1]) return format.canonical_nan();
  if (infinite[0] || infinite[1]) return format.infinity() | (infinite[1] ? format.sign_bit() : 0);
  return round_sum(result_format(accumulator, unit), sum_of_cut_terms(unit, step));
}

/// Runs the steps in turn. `finish(step)` gives a step's result, so that a caller can watch it or get it wrong.
/// `add(type, x, y)` is an ordinary add.
template <class Finish, class Add>
PTXACT_HOST_DEVICE constexpr std::uint64_t run_steps(const TensorForm& form, const TensorUnit& unit,
                                                     const DotOperands& operands, const Finish& finish,
                                                     const Add& add) {
  const bool c_comes_last = unit.summation == Summation::widened;
  std::uint64_t sum = c_comes_last ? 0 : operands.c;
  for (int step = 0; step * unit.step < form.products(); ++step) sum = finish(step_of(form, unit, operands, step, sum));
  return c_comes_last ? add(form.accumulator, sum, operands.c) : sum;
}

PTXACT_HOST_DEVICE constexpr std::int64_t product_of_integers(const TensorForm& form, std::uint64_t a,
                                                              std::uint64_t b) {
  if (form.bit_count == BitCount::none) return integer_value(form.a, a) * integer_value(form.b, b);
  const std::uint64_t bits = form.bit_count == BitCount::both_set ? a & b : a ^ b;
  constexpr std::uint64_t counts = 0x4332322132212110;  // Of each value of four bits.
  return static_cast<std::int64_t>(((counts >> (bits % 16 * 4)) % 16) + ((counts >> (bits / 16 * 4)) % 16));
}

/// An integer form aligns nothing. This is `sum` plus `count` products from `first`, before the sum wraps or clamps.
PTXACT_HOST_DEVICE constexpr std::int64_t exact_integer_dot(const TensorForm& form, const DotOperands& operands,
                                                            std::int64_t sum, int first, int count) {
  for (int i = first; i < first + count; ++i) {
    sum += product_of_integers(form, operands.a.get(form.a, i),
                               operands.b.get(form.b, partner_in_b(form, operands.metadata, i)));
  }
  return sum;
}

PTXACT_HOST_DEVICE constexpr std::int64_t exact_integer_dot(const TensorForm& form, const DotOperands& operands) {
  return exact_integer_dot(form, operands, static_cast<std::int32_t>(operands.c), 0, form.products());
}

}  // namespace ptxact::detail
