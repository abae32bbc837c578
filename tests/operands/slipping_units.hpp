// An adder as RTL has it, with slips that the fault library does not know.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ptxact/model.hpp>

namespace ptxact::golden {

enum class Slip : std::uint8_t { none, swaps_by_exponent, subnormal_exponent, narrow_shift, sticky_after_carry };
inline constexpr Slip slips[] = {Slip::none, Slip::swaps_by_exponent, Slip::subnormal_exponent, Slip::narrow_shift,
                                 Slip::sticky_after_carry};

/// For `add.rn` in one lane. It leaves infinities, NaNs and zero sums to the model.
inline std::uint64_t slipping_sum(const Form& form, const Operands& operands, Slip slip) {
  const Format format = format_of(form.result.type);
  const std::uint64_t right = evaluate(form, operands);
  if (!format.is_finite(right) || format.is_zero(right)) return right;
  const int compared_from = slip == Slip::swaps_by_exponent ? format.fraction_bits : 0;
  const bool swaps = format.magnitude(operands.a) >> compared_from < format.magnitude(operands.b) >> compared_from;
  const std::uint64_t x = swaps ? operands.b : operands.a;
  const std::uint64_t y = swaps ? operands.a : operands.b;
  const auto field = [&](std::uint64_t bits) {
    return static_cast<int>(format.magnitude(bits) >> format.fraction_bits);
  };
  const auto digits = [&](std::uint64_t bits) {
    return ((bits % format.min_normal()) + (field(bits) == 0 ? 0 : format.min_normal())) << 3;
  };
  const int lowest = slip == Slip::subnormal_exponent ? 0 : 1;
  int exponent = std::max(field(x), lowest);
  int distance = exponent - std::max(field(y), lowest);
  if (slip == Slip::narrow_shift) distance %= 1 << (format.exponent_bits - 1);
  const std::uint64_t aligned = ptxact::detail::shift_right_sticky(digits(y), distance);
  const std::uint64_t one = format.min_normal() << 3;
  std::uint64_t sum = (format.is_negative(x ^ y) ? digits(x) - aligned : digits(x) + aligned) % (4 * one);
  if (sum >= 2 * one) {
    sum = (sum >> 1) | (slip == Slip::sticky_after_carry ? 0 : sum & 1);
    ++exponent;
  }
  for (; sum < one && exponent > 1; --exponent) sum <<= 1;
  const std::uint64_t above_lowest = std::max(exponent - 1, 0);
  const std::uint64_t rounded = ptxact::detail::round_off(sum, 3, Rounding::rn, false);
  return (x & format.sign_bit()) | (((above_lowest << format.fraction_bits) + rounded) & format.magnitude_mask());
}

}  // namespace ptxact::golden
