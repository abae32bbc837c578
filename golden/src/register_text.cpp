#include <fmt/format.h>

#include <bit>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <ptxact/catalogue.hpp>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/error.hpp>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/value.hpp>
#include <vector>

namespace ptxact::golden {
namespace {

std::optional<double> read_double(const std::string& text, int direction) {
  const int saved = std::fegetround();
  std::fesetround(direction);
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  std::fesetround(saved);
  if (text.empty() || end != text.c_str() + text.size()) return std::nullopt;
  return value;
}

/// Nothing if the text is no number, or the format has no code for it.
std::optional<std::uint64_t> read_float(Format format, const std::string& text) {
  const auto down = read_double(text, FE_DOWNWARD);
  const auto up = read_double(text, FE_UPWARD);
  if (!down || !up) return std::nullopt;
  if (std::isnan(*down))
    return format.is_nan(format.canonical_nan()) ? std::optional(format.canonical_nan()) : std::nullopt;
  const bool negative = std::signbit(*down);
  const double truncated = std::abs(negative ? *up : *down);
  if (std::isinf(truncated)) {
    if (format.specials != Specials::infinity_and_nan) return std::nullopt;
    return format.infinity() | (negative ? format.sign_bit() : 0);
  }
  if (format.is_scale && (negative || truncated == 0)) return std::nullopt;

  if (format.fraction_bits == format_of(Type::f64).fraction_bits) {
    const double nearest = read_double(text, FE_TONEAREST).value_or(0);
    return std::isfinite(nearest) ? std::optional(std::bit_cast<std::uint64_t>(nearest)) : std::nullopt;
  }

  // The two readings differ exactly when a double is not enough; that becomes the sticky bit.
  int exponent = 0;
  const auto significand = static_cast<std::uint64_t>(std::ldexp(std::frexp(truncated, &exponent), 55));
  const detail::Unpacked<std::uint64_t> value{negative, exponent - 55,
                                              truncated != 0 && *down != *up ? significand | 1 : significand};
  const std::uint64_t bits = detail::round_to(format, value, Rounding::rn, false);
  // A format without special codes saturates, so look at its own scale: 2^(bias + 2) less half a step.
  const double limit = std::ldexp(2 - std::ldexp(1, -format.precision()), format.bias() + 1);
  return format.is_finite(bits) && truncated < limit ? std::optional(bits) : std::nullopt;
}

template <class Integer>
std::optional<std::uint64_t> read_between(const std::string& text, Integer lowest, Integer highest) {
  Integer value = 0;
  const char* const end = text.data() + text.size();
  const auto read = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
  if (read.ec != std::errc{} || read.ptr != end || value < lowest || value > highest) return std::nullopt;
  return static_cast<std::uint64_t>(value);
}

/// Nothing unless the type has exactly that value.
std::optional<std::uint64_t> read_fixed_point(Type type, const std::string& text) {
  const std::optional<double> value = read_double(text, FE_TONEAREST);
  if (!value) return std::nullopt;
  return read_between<std::int64_t>(fmt::format("{}", std::ldexp(*value, fixed_point_bits(type))), lowest_integer(type),
                                    static_cast<std::int64_t>(highest_integer(type)));
}

/// Untyped bits may be written with either sign.
std::optional<std::uint64_t> read_integer(Type type, const std::string& text) {
  if (fixed_point_bits(type) != 0) return read_fixed_point(type, text);
  if (type == Type::pred) return read_between<std::uint64_t>(text, 0, 1);
  if (!text.starts_with('-')) return read_between<std::uint64_t>(text, 0, highest_integer(type));
  const bool is_untyped = detail::facts_of(type).kind == detail::Kind::untyped;
  return read_between<std::int64_t>(
      text, is_untyped ? static_cast<std::int64_t>(~low_bits(lane_bits(type) - 1)) : lowest_integer(type), 0);
}

std::uint64_t parse_bits(Shape shape, std::string_view text) {
  std::string digits(text.substr(2));
  std::erase(digits, '_');
  std::uint64_t bits = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
  if (read.ec == std::errc::invalid_argument || read.ptr != digits.data() + digits.size()) {
    throw InputError(fmt::format("'{}' is not hexadecimal", text));
  }
  if (read.ec != std::errc{} || bits > low_bits(shape.bits())) {
    throw InputError(fmt::format("'{}' is wider than {} bits", text, shape.bits()));
  }
  return bits;
}

}  // namespace

std::string hex_text(Shape shape, std::uint64_t bits) { return fmt::format("0x{:0{}x}", bits, shape.bits() / 4); }

std::string lane_text(Type type, std::uint64_t bits) {
  if (!is_float(type) && fixed_point_bits(type) == 0)
    return is_signed_integer(type) ? std::to_string(integer_value(type, bits)) : std::to_string(bits);
  if (type == Type::f64) return fmt::format("{}", lane_value(type, bits));
  // Narrow types are f32 values too, and f32's shortest digits show most of them exactly.
  return fmt::format("{}", static_cast<float>(lane_value(type, bits)));
}

std::string lanes_text(Shape shape, std::uint64_t bits) {
  std::string text = lane_text(shape.type, shape.lane(bits, 0));
  for (int lane = 1; lane < shape.lanes; ++lane) text += "," + lane_text(shape.type, shape.lane(bits, lane));
  return text;
}

std::string describe(Shape shape, std::uint64_t bits) {
  return fmt::format("{} ({})", hex_text(shape, bits), lanes_text(shape, bits));
}

std::uint64_t parse_register(Shape shape, std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_bits(shape, text);
  std::vector<std::string> lanes;
  boost::split(lanes, text, boost::is_any_of(","));
  if (std::ssize(lanes) != shape.lanes) {
    throw InputError(fmt::format("'{}' has {} lane values, but {} takes {}, separated by commas; bits start with 0x",
                                 text, lanes.size(), name_of(shape), shape.lanes));
  }
  std::uint64_t bits = 0;
  for (int lane = 0; lane < shape.lanes; ++lane) {
    const std::string value = boost::trim_copy(lanes[lane]);
    std::optional<std::uint64_t> read;
    // strtod would take 0x3c00 for the value 15360, where its writer meant bits.
    if (value.find_first_of("xX") == std::string::npos) {
      read = is_float(shape.type) ? read_float(format_of(shape.type), value) : read_integer(shape.type, value);
    }
    if (!read) {
      throw InputError(
          fmt::format("'{}' is not a decimal value in the range of a lane of {}; bits start with 0x and give "
                      "the whole register",
                      value, name_of(shape)));
    }
    bits = shape.with_lane(bits, lane, *read);
  }
  return bits;
}

}  // namespace ptxact::golden
