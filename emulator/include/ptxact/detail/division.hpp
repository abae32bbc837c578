// div, rcp and sqrt on one lane, correctly rounded.
#pragma once

#include <cstdint>
#include <ptxact/detail/modifiers.hpp>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact::detail {

/// Two bits more than the format's, and then a sticky one.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> sticky_quotient(Format format, Unpacked<Bits> x, Unpacked<Bits> y) {
  const int extra = format.precision() + 3;
  x = normalise(x, format.precision() + extra);
  y = normalise(y, format.precision());
  const Bits whole = x.significand / y.significand;
  return {x.negative != y.negative, x.exponent - y.exponent, whole | Bits{whole * y.significand != x.significand}};
}

/// Likewise, a bit at a time. `x` must be positive.
template <class Bits>
PTXACT_INLINE constexpr Unpacked<Bits> sticky_root(Format format, Unpacked<Bits> x) {
  const int place = 2 * (format.precision() + 2);
  x = normalise(x, place);
  Bits rest = x.significand << (x.exponent & 1);
  Bits root = 0;
  for (Bits bit = Bits{1} << place; bit != 0; bit >>= 2) {
    const auto fits = mask_if<Bits>(rest >= root + bit);
    rest -= (root + bit) & fits;
    root = (root >> 1) + (bit & fits);
  }
  return {false, x.exponent >> 1, root | Bits{rest != 0}};
}

/// ptxas takes `.ftz` on an f64 `rcp` with a rounding mode, and does nothing with it.
PTXACT_INLINE constexpr bool division_flushes(const Form& form) { return form.ftz && form.result.type == Type::f32; }

template <class Bits>
PTXACT_INLINE constexpr std::uint64_t quotient_in(const Form& form, std::uint64_t x, std::uint64_t y) {
  const Format format = format_of(form.result.type);
  const bool flush = division_flushes(form);
  x = flush_if(flush, format, x);
  y = flush_if(flush, format, y);
  const bool infinite = format.is_infinite(x) || format.is_zero(y);
  const bool zero = format.is_zero(x) || format.is_infinite(y);
  if (format.is_nan(x) || format.is_nan(y) || (infinite && zero)) return nan_result(form, x, y);
  if (infinite || zero) return ((x ^ y) & format.sign_bit()) | (infinite ? format.infinity() : 0);
  return round_to(format, sticky_quotient(format, unpack<Bits>(format, x), unpack<Bits>(format, y)), form.rounding,
                  flush);
}

template <class Bits>
PTXACT_INLINE constexpr std::uint64_t root_in(const Form& form, std::uint64_t x) {
  const Format format = format_of(form.result.type);
  x = flush_if(form.ftz, format, x);
  if (format.is_zero(x) || x == format.infinity()) return x;
  if (format.is_nan(x) || format.is_negative(x)) return nan_result(form, x);
  return round_to(format, sticky_root(format, unpack<Bits>(format, x)), form.rounding, false);
}

PTXACT_INLINE constexpr std::uint64_t quotient_lane(const Form& form, const Operands& inputs) {
  const std::uint64_t x = form.op == Op::rcp ? format_of(form.result.type).one() : inputs.a;
  const std::uint64_t y = form.op == Op::rcp ? inputs.a : inputs.b;
  return form.result.type == Type::f64 ? quotient_in<uint128>(form, x, y) : quotient_in<std::uint64_t>(form, x, y);
}

PTXACT_INLINE constexpr std::uint64_t root_lane(const Form& form, const Operands& inputs) {
  return form.result.type == Type::f64 ? root_in<uint128>(form, inputs.a) : root_in<std::uint64_t>(form, inputs.a);
}

}  // namespace ptxact::detail
