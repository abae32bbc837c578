// Plain facts about forms and formats, for the generators, the faults and the coverage classes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <ptxact/golden/operands.hpp>
#include <string_view>

namespace ptxact::golden {

/// As in vector files, where `d` is the result.
inline constexpr std::string_view source_letters = "abcef";

/// The `count` low bits, for 0 to 63.
constexpr std::uint64_t ones(int count) { return (std::uint64_t{1} << count) - 1; }

/// The exponent of the smallest normal value.
constexpr int lowest_exponent(Format format) { return (format.is_scale ? 0 : 1) - format.bias(); }

/// The exponent of the largest finite value.
constexpr int highest_exponent(Format format) {
  return static_cast<int>(format.max_finite() >> format.fraction_bits) - format.bias();
}

constexpr std::uint32_t quiet_bit(Format format) { return format.min_normal() >> 1; }

constexpr bool is_signalling(Format format, std::uint64_t bits) {
  return format.specials == Specials::infinity_and_nan && format.is_nan(bits) &&
         (bits & (format.min_normal() >> 1)) == 0;
}

constexpr Format source_format(const Form& form, int source = 0) { return format_of(form.source[source].type); }
constexpr Format result_format(const Form& form) { return format_of(form.result.type); }

/// Scales, fixed points and factors of unlike formats are beyond the datapath that the faults and the cases aim at.
constexpr bool fits_datapath(const Form& form) {
  return form.rounding != Rounding::rs && !form.scaled && form.family != Family::fp8 &&
         form.source[0].type != Type::s2f6;
}

constexpr bool multiplies(const Form& form) {
  return (form.op == Op::mul || form.op == Op::fma) && fits_datapath(form);
}
constexpr bool adds(const Form& form) {
  return (form.op == Op::add || form.op == Op::sub || form.op == Op::fma) && fits_datapath(form);
}
constexpr bool is_arithmetic(const Form& form) { return adds(form) || multiplies(form); }
constexpr bool is_extremum(const Form& form) { return form.op == Op::min || form.op == Op::max; }
constexpr bool compares(const Form& form) { return is_extremum(form) || form.op == Op::set; }

/// How many values `lane_inputs` gives.
constexpr int lane_input_count(const Form& form) {
  if (form.feed == Feed::lane_by_lane) return form.source_count;
  return form.feed == Feed::packed ? 1 : 2;
}

/// The width of one of them.
constexpr int lane_input_bits(const Form& form, int source) {
  if (form.feed == Feed::packed_with_random && source == 1) return ptxact::detail::random_bit_count(form);
  return form.result.lanes == 1 ? form.source[source].bits() : lane_bits(form.source[source].type);
}

}  // namespace ptxact::golden
