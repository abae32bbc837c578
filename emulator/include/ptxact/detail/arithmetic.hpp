// add, sub, mul and fma on one lane.
#pragma once

#include <cstdint>
#include <ptxact/detail/modifiers.hpp>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact::detail {

template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> exact_product(Unpacked<Bits> x, Unpacked<Bits> y) {
  return {x.negative != y.negative, x.exponent + y.exponent, x.significand * y.significand};
}

/// Terms are added with this many bits, which leaves room for a carry and a sign.
template <class Bits>
inline constexpr int term_bits = width_of<Bits> - 2;

/// The same value, for a significand of at most `width` bits, with `term_bits` of them.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> as_term(Unpacked<Bits> value, int width) {
  const int shift = term_bits<Bits> - width;
  return {value.negative, value.exponent - shift, static_cast<Bits>(value.significand << shift)};
}

/// A zero must not set the scale of a sum.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> sink_zero(Unpacked<Bits> term) {
  term.exponent -= mask_if<int>(term.significand == 0) & 4096;
  return term;
}

/// `y`'s significand, negated in two's complement if its sign is not `x`'s.
template <class Bits>
PTXACT_INLINE constexpr Bits relative_to(Unpacked<Bits> x, Unpacked<Bits> y) {
  const auto opposed = mask_if<Bits>(x.negative != y.negative);
  return (y.significand ^ opposed) - opposed;
}

/// The sum of `x` and `y`, from its significand relative to `x`'s sign.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> signed_sum(Unpacked<Bits> x, Unpacked<Bits> y, Bits sum, int exponent,
                                                  Rounding rounding) {
  const auto total = static_cast<SignedOf<Bits>>(sum);
  if (total == 0) [[unlikely]]
    return {x.negative == y.negative ? x.negative : rounding == Rounding::rm, exponent, 0};
  return {x.negative != (total < 0), exponent, static_cast<Bits>(larger(total, -total))};
}

/// Exact but for a sticky bit. A product has 22 bits of 32, 48 of 64 or 106 of 128, so a term loses
/// bits only when it lies at least 8 places down; the sum then cancels one leading bit at most, and the sticky
/// bit stays far below the rounding point. That holds with subnormals' leading zeros too: such an addend
/// fixes the rounding point, and such a product is still far above an addend that loses bits.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> sum_of_terms(Unpacked<Bits> x, Unpacked<Bits> y, Rounding rounding) {
  const Bits second = relative_to(x, y);
  const Bits swap = (x.significand ^ second) & mask_if<Bits>(x.exponent < y.exponent);
  const int exponent = larger(x.exponent, y.exponent);
  const Bits trailing = shift_right_sticky<SignedOf<Bits>>(second ^ swap, (2 * exponent) - x.exponent - y.exponent);
  return signed_sum(x, y, (x.significand ^ swap) + trailing, exponent, rounding);
}

/// For two values of one format, which need no sticky bit: a term far enough down to lose bits
/// is far under half of the last place, and rounds alike if it stops short of that.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> sum_in_format(Format format, Unpacked<Bits> x, Unpacked<Bits> y,
                                                     Rounding rounding) {
  const int exponent = larger(x.exponent, y.exponent) - (term_bits<Bits> - format.precision());
  const Bits first = x.significand << larger(x.exponent - exponent, 0);
  const Bits second = relative_to(x, y) << larger(y.exponent - exponent, 0);
  return signed_sum(x, y, first + second, exponent, rounding);
}

/// `x * y + z` where one of them is infinite or NaN. The factors have the first source's format.
PTXACT_INLINE constexpr std::uint64_t non_finite_result(const Form& form, std::uint64_t x, std::uint64_t y,
                                                        std::uint64_t z) {
  const Format factor = format_of(form.source[0].type);
  const Format format = format_of(form.result.type);
  // Which operand it is cannot be predicted, so one test of the larger factor stands for both.
  const std::uint64_t larger_factor = larger(factor.magnitude(x), factor.magnitude(y));
  const bool product_is_infinite = larger_factor == factor.infinity();
  const std::uint64_t product = format.infinity() | (factor.is_negative(x ^ y) ? format.sign_bit() : 0);
  const bool invalid = smaller(factor.magnitude(x), factor.magnitude(y)) == 0 || z == (product ^ format.sign_bit());
  const bool any_nan = larger(larger_factor > factor.infinity(), format.is_nan(z));
  if (any_nan || (product_is_infinite && invalid)) {
    return nan_result(form, y, form.op == Op::sub ? z ^ format.sign_bit() : z, x);  // A NaN is not negated.
  }
  return clamp_result(form, product_is_infinite ? product : z);
}

/// `x * y + z` where all are finite.
template <class Bits>
PTXACT_INLINE constexpr std::uint64_t finite_result(const Form& form, std::uint64_t x, std::uint64_t y,
                                                    std::uint64_t z) {
  const Format factor = format_of(form.source[0].type);
  const Format format = format_of(form.result.type);
  const bool multiplies = form.op == Op::mul || form.op == Op::fma;
  Unpacked<Bits> value = unpack<Bits>(factor, x);
  if (multiplies) value = exact_product(value, unpack<Bits>(factor, y));
  if (!multiplies && form.source[0].type == form.result.type) {
    value = sum_in_format(format, value, unpack<Bits>(format, z), form.rounding);
  } else if (form.op != Op::mul) {
    value = sum_of_terms(sink_zero(as_term(value, (multiplies ? 2 : 1) * factor.precision())),
                         as_term(unpack<Bits>(format, z), format.precision()), form.rounding);
  }
  return clamp_result(form, round_to(format, value, form.rounding, form.ftz));
}

/// What a tensor copy fills in for a 16-bit element that is out of bounds.
inline constexpr std::uint64_t out_of_bounds_nan = 0x7ff7;

/// Every one of the four is `x * y + z`, with the factor or the addend left out.
template <class Bits>
PTXACT_INLINE constexpr std::uint64_t arithmetic_in(const Form& form, const Operands& inputs) {
  const Format factor = format_of(form.source[0].type);
  const Format format = format_of(form.result.type);
  const bool multiplies = form.op == Op::mul || form.op == Op::fma;
  const std::uint64_t addend = multiplies ? inputs.c : inputs.b ^ (form.op == Op::sub ? format.sign_bit() : 0);
  const std::uint64_t x = flush_if(form.ftz, factor, inputs.a);
  const std::uint64_t y = multiplies ? flush_if(form.ftz, factor, inputs.b) : factor.one();
  const std::uint64_t z = form.op == Op::mul ? 0 : flush_if(form.ftz, format, addend);
  if (!factor.is_finite(x) || !factor.is_finite(y) || !format.is_finite(z)) [[unlikely]] {
    if (form.oob && (factor.magnitude(x) == out_of_bounds_nan || factor.magnitude(y) == out_of_bounds_nan)) return 0;
    return non_finite_result(form, x, y, z);
  }
  return finite_result<Bits>(form, x, y, z);
}

/// `x * y + z` into FP8. Here each factor has a format of its own, which may lack infinity or NaN.
PTXACT_INLINE constexpr std::uint64_t fp8_arithmetic(const Form& form, const Operands& inputs) {
  const bool multiplies = form.op == Op::mul || form.op == Op::fma;
  const Format first = format_of(form.source[0].type);
  const Format second = format_of(form.source[1].type);
  const Format format = format_of(form.result.type);
  const std::uint64_t x = inputs.a;
  const std::uint64_t y = multiplies ? inputs.b : second.one();
  // -0 is the addend that changes nothing.
  const std::uint64_t addend = form.op == Op::mul ? format.sign_bit() : (multiplies ? inputs.c : inputs.b);
  const std::uint64_t z = addend ^ (form.op == Op::sub ? format.sign_bit() : 0);
  if (first.is_nan(x) || second.is_nan(y) || format.is_nan(z)) return nan_result(form);
  if (first.is_infinite(x) || second.is_infinite(y)) {
    const bool negative = first.is_negative(x) != second.is_negative(y);
    if (first.is_zero(x) || second.is_zero(y) || (format.is_infinite(z) && format.is_negative(z) != negative))
      return nan_result(form);
    return clamp_result(form, format.overflow_code() | (negative ? format.sign_bit() : 0));
  }
  if (format.is_infinite(z)) return clamp_result(form, z);
  using Bits = std::uint32_t;
  const Unpacked<Bits> product = exact_product(unpack<Bits>(first, x), unpack<Bits>(second, y));
  const Unpacked<Bits> sum = sum_of_terms(sink_zero(normalise(product, term_bits<Bits> - 1)),
                                          as_term(unpack<Bits>(format, z), format.precision()), form.rounding);
  return clamp_result(form, round_to(format, sum, form.rounding, false));
}

PTXACT_INLINE constexpr std::uint64_t arithmetic_lane(const Form& form, const Operands& inputs) {
  if (form.family == Family::fp8) return fp8_arithmetic(form, inputs);
  if (form.result.type == Type::f64) return arithmetic_in<uint128>(form, inputs);
  return form.result.type == Type::f32 ? arithmetic_in<std::uint64_t>(form, inputs)
                                       : arithmetic_in<std::uint32_t>(form, inputs);
}

}  // namespace ptxact::detail
