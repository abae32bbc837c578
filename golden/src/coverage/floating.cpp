// The classes of every form that reads or writes floating-point values.
#include <algorithm>
#include <bit>
#include <ptxact/model.hpp>

#include "../datapath.hpp"
#include "classes.hpp"

namespace ptxact::golden {
namespace {

void classify_code(std::string_view subject, Type type, std::uint64_t bits, Tally& tally) {
  if (!is_float(type)) {
    const std::int64_t value = integer_value(type, bits);
    tally(subject, "is zero", value == 0);
    tally(subject, "is positive", value > 0);
    tally(subject, "is negative", value < 0);
    tally(subject, "is the most negative integer", value == INT32_MIN);
    tally(subject, "is the largest integer", value == (type == Type::s32 ? INT32_MAX : std::int64_t{UINT32_MAX}));
    return;
  }
  classify_float(subject, format_of(type), bits, tally);
}

/// `value` is zero where there is nothing to round.
void classify_rounding(const Form& form, const Value& value, const Cut& cut, Tally& tally) {
  constexpr std::uint64_t half = Cut::half;
  tally("exact result", value.significand != 0 && cut.rest == 0);
  tally("sticky bit alone", cut.rest != 0 && cut.rest < half / 2);
  tally("just under a tie", cut.rest >= half / 2 && cut.rest < half);
  tally("tie above an even value", cut.rest == half && cut.kept % 2 == 0);
  tally("tie above an odd value", cut.rest == half && cut.kept % 2 == 1);
  tally("sticky bit breaks a tie", cut.rest > half && cut.rest < half + (half / 2));
  tally("well over a tie", cut.rest >= half + (half / 2));
  tally("inexact and negative", cut.rest != 0 && cut.negative);
  if (form.integral) {
    tally("magnitude between 0 and 1", value.significand != 0 && cut.kept == 0);
    tally("too large to have a fraction", value.significand != 0 && cut.last_place > 0);
  } else {
    tally("carry out of rounding", cut.kept == ones(result_format(form).precision()) && cut.rounds_up(form.rounding));
  }
}

void classify_range(const Form& form, const Value& value, const Cut& cut, Tally& tally) {
  const Format format = result_format(form);
  const int lowest = lowest_exponent(format);
  const int leading = value.significand == 0 ? 0 : leading_exponent(value);
  const bool is_tiny = value.significand != 0 && leading < lowest;
  tally("exact below the normal range", is_tiny && cut.rest == 0);
  tally("inexact below the normal range", is_tiny && cut.rest != 0);
  tally("under half of the smallest subnormal", is_tiny && leading < lowest - format.precision());
  const bool is_last_below = leading == lowest - 1 && cut.kept == ones(lowest - cut.last_place);
  tally("flush boundary: rounds up to the smallest normal", is_tiny && is_last_below && cut.rounds_up(form.rounding));
  tally("flush boundary: stays just under the smallest normal",
        is_tiny && is_last_below && !cut.rounds_up(form.rounding));

  const std::uint64_t largest = ptxact::detail::unpack<std::uint64_t>(format, format.max_finite()).significand;
  const bool is_in_last_gap =
      leading == highest_exponent(format) && cut.kept == largest >> format.unused_bits && cut.rest != 0;
  tally("overflow", leading > highest_exponent(format));
  tally("overflow by rounding alone", is_in_last_gap && cut.rounds_up(form.rounding));
  tally("rounds down to the largest finite magnitude", is_in_last_gap && !cut.rounds_up(form.rounding));
}

void classify_sum(const Form& form, const Operands& inputs, const Value& sum, Tally& tally) {
  const auto [first, second] = summands_of(form, inputs).value_or(Summands{});
  const bool has_both = first.significand != 0 && second.significand != 0;
  const int precision = result_format(form).precision();
  const int lead = has_both ? leading_exponent(first) - leading_exponent(second) : 0;
  const bool has_sum = has_both && sum.significand != 0;
  const int lost = has_sum ? leading_exponent(second) + std::max(lead, 0) - leading_exponent(sum) : 0;
  tally("carry out of the sum", lost < 0);
  tally("cancellation of one bit", lost == 1);
  tally("cancellation of up to half the bits", lost > 1 && lost <= precision / 2);
  tally("cancellation of over half the bits", lost > precision / 2);
  tally("cancellation to zero", has_both && !has_sum);
  tally("first term shifted out", lead < -precision - 1);
  tally("last term shifted out", lead > precision + 1);
  tally("infinity minus infinity", adds_opposite_infinities(form, inputs));
}

void classify_clamps(const Form& form, const Operands& inputs, Tally& tally) {
  const Format format = result_format(form);
  Form plain = form;
  plain.sat = plain.relu = false;
  const std::uint64_t bits = evaluate_lane(plain, inputs);
  const bool is_number = !format.is_nan(bits);
  tally("saturation of a negative value", is_number && bits > format.sign_bit());
  tally("saturation of -0", bits == format.sign_bit());
  tally("saturation of NaN", form.sat && !is_number);
  tally("saturation at 1", form.sat && is_number && !format.is_negative(bits) && bits > format.one());
}

void classify_comparison(const Form& form, const Operands& inputs, Tally& tally) {
  const Format format = source_format(form);
  const std::uint64_t x = inputs.a;
  const std::uint64_t y = inputs.b;
  const bool ordered = !format.is_nan(x) && !format.is_nan(y);
  const bool zeros = format.is_zero(x | y);
  const auto gap = ptxact::detail::int128{ptxact::detail::rank(format, x)} - ptxact::detail::rank(format, y);
  tally("a is less than b", ordered && !zeros && gap < 0);
  tally("a equals b", ordered && !zeros && gap == 0);
  tally("a is greater than b", ordered && !zeros && gap > 0);
  tally("neighbouring values", ordered && !zeros && (gap == 1 || gap == -1));
  tally("different negative values", ordered && gap != 0 && format.is_negative(x & y));
  tally("opposite values", ordered && !zeros && (x ^ y) == format.sign_bit());
  tally("+0 against -0", zeros && gap > 0);
  tally("-0 against +0", zeros && gap < 0);
  tally("different subnormals", format.is_subnormal(x) && format.is_subnormal(y) && gap != 0);
  tally("one NaN", format.is_nan(x) != format.is_nan(y));
  tally("two NaNs", format.is_nan(x) && format.is_nan(y));
}

void classify_approximation(const Form& form, std::uint64_t x, std::uint64_t result, Tally& tally) {
  const Format format = result_format(form);
  const bool is_ordinary = format.is_finite(x) && !format.is_zero(x);
  tally("overflow", is_ordinary && format.is_infinite(result));
  tally("underflow to zero", is_ordinary && format.is_zero(result));
  tally("result settles at 1 or -1", is_ordinary && format.magnitude(result) == format.one());
  tally("result equals the input", is_ordinary && result == x);
}

}  // namespace

void classify_float(std::string_view subject, Format format, std::uint64_t bits, Tally& tally) {
  const bool negative = format.is_negative(bits);
  const bool is_normal = format.is_finite(bits) && format.magnitude(bits) >= format.min_normal();
  tally(subject, "is +0", format.is_zero(bits) && !negative);
  tally(subject, "is -0", format.is_zero(bits) && negative);
  tally(subject, "is subnormal", format.is_subnormal(bits));
  tally(subject, "is a positive normal", is_normal && !negative);
  tally(subject, "is a negative normal", is_normal && negative);
  tally(subject, "has the smallest normal magnitude", format.magnitude(bits) == format.min_normal());
  tally(subject, "has the largest finite magnitude", format.magnitude(bits) == format.max_finite());
  tally(subject, "is +infinity", format.is_infinite(bits) && !negative);
  tally(subject, "is -infinity", format.is_infinite(bits) && negative);
  tally(subject, "is a quiet NaN", format.is_nan(bits) && !is_signalling(format, bits));
  tally(subject, "is a signalling NaN", is_signalling(format, bits));
}

void classify_floating(const Form& form, const Operands& inputs, Tally& tally) {
  for (int i = 0; i < lane_input_count(form); ++i) {
    const std::string_view subject = packs_two_sources(form) ? "the source" : std::string_view("abc").substr(i, 1);
    classify_code(subject, form.source[i].type, inputs[i], tally);
  }
  if (form.op != Op::set) classify_code("the result", form.result.type, evaluate_lane(form, inputs), tally);
  classify_float_operation(form, inputs, tally);
}

void classify_float_operation(const Form& form, const Operands& inputs, Tally& tally) {
  if (compares_floats(form)) classify_comparison(form, inputs, tally);
  if (form.family == Family::approx) classify_approximation(form, inputs.a, evaluate_lane(form, inputs), tally);
  if (!has_rounder(form)) return;

  const Value value = unrounded(form, inputs).value_or(Value{});
  const Cut cut(form, value);
  classify_rounding(form, value, cut, tally);
  if (!form.integral) classify_range(form, value, cut, tally);
  if (adds(form)) classify_sum(form, inputs, value, tally);
  if (multiplies(form)) tally("zero times infinity", multiplies_zero_by_infinity(form, inputs));
  if ((form.sat || form.relu) && is_float(form.result.type)) classify_clamps(form, inputs, tally);
  if (!is_float(form.result.type)) {
    const bool is_huge = value.significand != 0 &&
                         leading_exponent(value) >= static_cast<int>(std::bit_width(highest_integer(form.result.type)));
    tally("saturation of a large positive value", is_huge && !value.negative);
    tally("saturation of a large negative value", is_huge && value.negative);
  }
}

}  // namespace ptxact::golden
