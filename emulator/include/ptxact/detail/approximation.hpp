// ex2.approx and tanh.approx on one 16-bit lane.
#pragma once

#include <cstdint>
#include <ptxact/detail/special_units.hpp>
#include <ptxact/form.hpp>

namespace ptxact::detail {

/// The lane is widened for the unit, whose result is truncated.
PTXACT_INLINE constexpr std::uint32_t approximation_lane(const Form& form, std::uint32_t bits) {
  constexpr Format single = format_of(Type::f32);
  const Format format = format_of(form.result.type);
  if (format.is_nan(bits)) return format.canonical_nan();
  const std::uint32_t x = format.is_infinite(bits)
                              ? special::infinity | ((bits << 16) & special::sign)
                              : round_to(single, unpack<std::uint32_t>(format, bits), Rounding::rz, false);
  const std::uint32_t y = form.op == Op::ex2 ? ex2_unit(x) : tanh_unit(x);
  if (y >= special::one + ((format.bias() + 1) * special::hidden) && y < special::sign) return format.infinity();
  return round_to(format, unpack<std::uint32_t>(single, y), Rounding::rz, false);
}

}  // namespace ptxact::detail
