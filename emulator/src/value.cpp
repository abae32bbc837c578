#include <cmath>
#include <limits>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/value.hpp>

namespace ptxact {

double lane_value(Type type, std::uint64_t bits) {
  if (is_signed_integer(type))
    return std::ldexp(static_cast<double>(integer_value(type, bits)), -fixed_point_bits(type));
  if (!is_float(type)) return static_cast<double>(bits);
  const Format format = format_of(type);
  if (format.is_nan(bits)) return std::numeric_limits<double>::quiet_NaN();
  const auto value = detail::unpack<std::uint64_t>(format, bits);
  const double magnitude = format.is_infinite(bits)
                               ? std::numeric_limits<double>::infinity()
                               : std::ldexp(static_cast<double>(value.significand), value.exponent);
  return value.negative ? -magnitude : magnitude;
}

}  // namespace ptxact
