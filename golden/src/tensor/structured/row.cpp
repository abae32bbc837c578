#include "row.hpp"

#include <algorithm>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <ptxact/tensor/step.hpp>

#include "../elements.hpp"

namespace ptxact::golden::tensor {

ValueKind kind_of(Type type, std::uint64_t bits) {
  const Format format = format_of(type);
  bits = bits >> format.unused_bits << format.unused_bits;
  if (format.is_nan(bits)) return ValueKind::nan;
  if (format.is_infinite(bits)) return ValueKind::infinite;
  if (format.is_zero(bits)) return ValueKind::zero;
  return format.is_subnormal(bits) ? ValueKind::subnormal : ValueKind::normal;
}

bool has_kind(Type type, ValueKind kind) {
  if (kind == ValueKind::infinite) return format_of(type).specials == Specials::infinity_and_nan;
  return kind != ValueKind::nan || format_of(type).specials != Specials::none;
}

int magnitude_bits(Type type) {
  return is_float(type) ? format_of(type).exponent_bits + format_of(type).fraction_bits : lane_bits(type);
}

Row::Row(const TensorForm& form, Dice row_dice) : dice(row_dice), metadata(any_metadata(dice, form)), form_(form) {
  for (int product = 0; product < form.products(); ++product) clear_product(product);
  for (int block = 0; block < form.scale_count; ++block) {
    const int first = dice.between(-5, 5);
    const int second = dice.between(-5, 5);
    scales[0][block] = number(form.scale, false, first, Significand::dense);
    scales[1][block] = number(form.scale, false, second, Significand::dense);
    if (!has_blocks()) offset_ = first + second;
  }
}

/// A zero product must not count in the shared exponent, however large its other factor is.
void Row::clear_product(int product) {
  const int side = dice.below(2);
  factors[side][product] = any_zero(dice, type(side));
  factors[1 - side][product] = dice.coin() ? any_finite(type(1 - side)) : any_zero(dice, type(1 - side));
}

int Row::least() const { return least_exponent(carrier(0)) + least_exponent(carrier(1)) + offset_; }
int Row::most() const { return most_exponent(carrier(0)) + most_exponent(carrier(1)) + offset_; }

int Row::visible_exponent(int room) {
  const int lowest = std::max(least(), least_exponent(form_.accumulator));
  const int highest = std::min(most() - room, most_exponent(form_.accumulator) - (has_blocks() ? 14 : 7));
  return dice.between(lowest, std::max(lowest, highest));
}

std::uint64_t Row::number(Type type, bool negative, int exponent, Significand significand) {
  if (significand == Significand::patterned) return number_at(dice, type, negative, exponent, Digits::patterned);
  const Format format = format_of(type);
  const std::uint64_t ones = number_at(dice, type, negative, exponent, Digits::ones);
  if (significand == Significand::ones || format.is_scale) return ones;
  const std::uint64_t fraction = format.min_normal() - 1;
  if (significand == Significand::dense)
    return ones & ~(dice.word() & fraction & ~(std::uint64_t{1} << format.unused_bits));
  return format.is_subnormal(ones) ? ones ^ ((ones & fraction) >> 1) : ones & ~fraction;
}

std::uint64_t Row::value(Type type, ValueKind kind, bool negative) {
  const Format format = format_of(type);
  const std::uint64_t sign = negative ? format.sign_bit() : 0;
  const int least = least_exponent(type);
  switch (kind) {
    case ValueKind::zero: return sign;
    case ValueKind::subnormal:
      return number(type, negative, least - dice.between(1, format.precision()), Significand::dense);
    case ValueKind::normal: return number(type, negative, dice.between(least, most_exponent(type)), Significand::dense);
    case ValueKind::infinite: return sign | format.infinity();
    default:
      return sign | format.overflow_code() | (number(type, false, 0, Significand::dense) & (format.min_normal() - 1));
  }
}

std::uint64_t Row::any_finite(Type type) {
  const std::uint64_t bits = any_bits(dice, type);
  return !is_float(type) || format_of(type).is_finite(bits) ? bits : bits ^ format_of(type).min_normal();
}

void Row::put(int place, int exponent, bool negative, Significand significand) {
  const int sum = std::clamp(exponent, least(), most()) - offset_;
  const int first = dice.between(std::max(least_exponent(carrier(0)), sum - most_exponent(carrier(1))),
                                 std::min(most_exponent(carrier(0)), sum - least_exponent(carrier(1))));
  const bool b_is_negative = dice.coin();
  for (int side = 0; side < 2; ++side) {
    const Type of = carrier(side);
    int own = side == 0 ? first : sum - first;
    // A subnormal counts with the least exponent too.
    if (own == least_exponent(of) && significand == Significand::patterned)
      own -= dice.below(format_of(of).precision());
    const bool sign = !has_blocks() && (side == 0 ? negative != b_is_negative : b_is_negative);
    (has_blocks() ? scales[side][place] : factors[side][place]) = number(of, sign, own, significand);
  }
  if (has_blocks()) put_block(place, negative, significand);
}

void Row::put_block(int place, bool negative, Significand significand) {
  const int count = products_in_place(form_);
  const int first = place * count;
  const int lone = first + dice.below(count);
  std::int64_t sum = 0;
  for (int product = first; product < first + count; ++product) {
    for (int side = 0; side < 2; ++side) {
      const Format format = format_of(type(side));
      std::uint64_t& factor = factors[side][product];
      factor = any_bits(dice, type(side));
      if (significand == Significand::ones) factor = format.max_finite();
      if (significand == Significand::power_of_two) factor = product == lone ? format.one() : 0;
    }
    using namespace ptxact::detail;
    sum += cut_at(product_of(term_of(form_.a, factors[0][product]), term_of(form_.b, factors[1][product])), -2);
  }
  if ((sum < 0) != negative) mirror(first, first, count);
}

void Row::mirror(int to, int from, int count) {
  for (int i = 0; i < count; ++i) {
    factors[0][to + i] = negated(form_.a, factors[0][from + i]);
    factors[1][to + i] = factors[1][from + i];
  }
}

void Row::fill(int exponent, int spread) {
  for (int place = 0; place < places_of(form_); ++place) {
    const int own = exponent - dice.between(0, spread);
    const bool negative = dice.coin();
    put(place, own, negative, dice.coin() ? Significand::dense : Significand::patterned);
  }
}

void Row::lead_beside(int subject, int exponent, bool may_use_c) {
  const int leader = subject ^ 1;
  const bool negative = dice.coin();
  if (may_use_c && exponent <= most_exponent(form_.accumulator)) {
    put(leader, exponent, negative, Significand::power_of_two);
    cancel_with_c();
    return;
  }
  put(leader, exponent, negative, Significand::dense);
  if (has_blocks()) {
    const int first = leader * products_in_place(form_);
    for (int product = first; product < first + products_in_place(form_); product += 2) mirror(product + 1, product, 1);
  } else {
    // Where FP8 is widened, a step takes every other pair of products.
    const bool takes_pairs = lane_bits(form_.a) == 8 && form_.op == TensorOp::mma;
    mirror(leader ^ (takes_pairs ? 4 : 2), leader, 1);
  }
}

void Row::cancel_with_c() {
  c = 0;
  const std::uint64_t sum = dot(form_, tensor_unit(form_), operands());
  if (!is_float(form_.accumulator) || format_of(form_.accumulator).is_finite(sum)) c = negated(form_.accumulator, sum);
}

DotOperands Row::operands() {
  DotOperands row{.c = c, .metadata = metadata};
  for (int i = 0; form_.sparse && i < form_.k; ++i) {
    row.b.set(form_.b, i, dice.coin() ? extreme(dice, form_.b) : any_bits(dice, form_.b));
  }
  for (int product = 0; product < form_.products(); ++product) {
    row.a.set(form_.a, product, factors[0][product]);
    row.b.set(form_.b, partner_in_b(form_, metadata, product), factors[1][product]);
  }
  for (int block = 0; block < form_.scale_count; ++block) {
    row.scale_a |= scales[0][block] << (8 * block);
    row.scale_b |= scales[1][block] << (8 * block);
  }
  return row;
}

}  // namespace ptxact::golden::tensor
