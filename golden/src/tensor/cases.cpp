#include <bit>
#include <ptxact/golden/tensor_cases.hpp>
#include <string_view>

#include "elements.hpp"

namespace ptxact::golden {
namespace {

using namespace tensor;

enum class Aim : std::uint8_t {
  ordinary,
  edge,
  cancellation,
  subnormal,
  tiny,
  overflow,
  specials,
  few,
  any,
  carry,
  ties
};

constexpr Aim aims_in_turn[] = {Aim::edge,  Aim::ordinary, Aim::cancellation, Aim::subnormal, Aim::specials,
                                Aim::tiny,  Aim::overflow, Aim::edge,         Aim::ties,      Aim::few,
                                Aim::carry, Aim::any,      Aim::edge};

/// How far a term stands below the leader for its bits to straddle the cut, on one chip or another.
int edge_gap(Dice& dice, const TensorForm& form) {
  if (form.accumulator == Type::f64) return dice.between(45, 56);
  if (form.products() == 64 && form.scale_count != 0) return dice.between(22, 44);
  const int from[] = {2, 9, 16, 22};
  const int start = from[dice.below(4)];
  return start + dice.below(7);
}

/// What all the rows and columns of a tile share, so that any pair of them meets the aim.
class Plan {
 public:
  Plan(const TensorForm& form, Aim aim, Dice& dice)
      : form_(form),
        aim_(aim),
        dice_(dice),
        group_(form.scale_count > 1 ? form.scaled_products() : 1),
        metadata_(any_metadata(dice, form)) {
    const int places = form.products() / group_;
    twin_distance_ = 1 << dice.below(std::bit_width(static_cast<unsigned>(places)) - 1);
    leader_ = dice.below(places) & ~twin_distance_;
    leaders_cancel_ = dice.below(3) != 0;
    gap_ = edge_gap(dice, form);
    same_signs_ = aim == Aim::carry || dice.below(4) == 0;
    negative_ = dice.coin();
    if (aim == Aim::carry) digits_ = Digits::ones;
    if (aim == Aim::ties || dice.below(8) == 0) digits_ = Digits::few;
    if (is_float(form.a)) choose_exponents();
  }

  /// A row of A, with its metadata and scales.
  DotOperands row(bool is_first) {
    DotOperands operands{.metadata = is_first || dice_.coin() ? metadata_ : any_metadata(dice_, form_),
                         .scale_a = scales(0)};
    for (int i = 0; i < form_.products(); ++i) {
      const bool mirrors = cancels(i / group_) && dice_.below(32 * group_) != 0;
      operands.a.set(
          form_.a, i,
          mirrors ? negated(form_.a, operands.a.get(form_.a, i - (twin_distance_ * group_))) : element(0, i));
    }
    return operands;
  }

  DotOperands column() {
    DotOperands operands{.scale_b = scales(1)};
    for (int i = 0; form_.sparse && i < form_.k; ++i) operands.b.set(form_.b, i, element(1, i / 2));
    const auto partner = [&](int product) { return partner_in_b(form_, metadata_, product); };
    for (int i = 0; i < form_.products(); ++i) {
      operands.b.set(
          form_.b, partner(i),
          cancels(i / group_) ? operands.b.get(form_.b, partner(i - (twin_distance_ * group_))) : element(1, i));
    }
    return operands;
  }

  /// A c for products that sum to `sum`.
  std::uint64_t c(std::uint64_t sum) { return is_float(form_.accumulator) ? floating_c(sum) : integer_c(sum); }

 private:
  /// Picks the exponent of the leading products, and shares it out between A and B, or between their scales.
  void choose_exponents() {
    const Type a = form_.scale_count != 0 ? form_.scale : form_.a;
    const Type b = form_.scale_count != 0 ? form_.scale : form_.b;
    const Type sum = form_.accumulator;
    const int least = least_exponent(a) + least_exponent(b);
    const int most = most_exponent(a) + most_exponent(b);
    int target = dice_.between(-8, 8);
    if (dice_.below(4) == 0) target = dice_.between(least_exponent(sum), most_exponent(sum));
    if (aim_ == Aim::edge) target = std::max(target, least + gap_);
    if (aim_ == Aim::tiny) target = least_exponent(sum) - dice_.between(-3, format_of(sum).precision() + 8);
    if (aim_ == Aim::overflow) target = most_exponent(sum) + dice_.between(-6, 3);
    target = std::clamp(target, least - 4, most);
    const int lowest = std::max(least_exponent(a) - 2, target - most_exponent(b));
    exponent_[0] = dice_.between(lowest, std::max(lowest, std::min(most_exponent(a), target - least_exponent(b) + 2)));
    exponent_[1] = target - exponent_[0];
    if (aim_ == Aim::subnormal) {
      const int side = dice_.below(2);
      exponent_[side] = least_exponent(side == 0 ? a : b) - dice_.below(format_of(a).precision());
    }
    // The gap is taken from whichever side has room for it.
    drop_[0] = std::clamp(exponent_[0] - least_exponent(a), 0, gap_);
    drop_[1] = gap_ - drop_[0];
  }

  [[nodiscard]] bool leads(int place) const {
    return place == leader_ || (leaders_cancel_ && place == leader_ + twin_distance_);
  }

  /// Whether this product, or block, is the negative of an earlier one.
  [[nodiscard]] bool cancels(int place) const {
    if (aim_ == Aim::cancellation)
      return (place & twin_distance_) != 0 && (leaders_cancel_ || place != leader_ + twin_distance_);
    return aim_ == Aim::edge && leaders_cancel_ && place == leader_ + twin_distance_;
  }

  /// A sum that carries needs a few small terms too, or it would fit the result.
  int jitter() {
    if (aim_ == Aim::carry) return leaders_cancel_ && dice_.below(6) == 0 ? dice_.below(4) : 0;
    return dice_.below(aim_ == Aim::ties ? 6 : 3);
  }

  std::uint64_t element(int side, int product) {
    const Type type = side == 0 ? form_.a : form_.b;
    const int count = form_.products();
    if (aim_ == Aim::specials && dice_.below(count) == 0) return extreme(dice_, type);
    if (aim_ == Aim::few && dice_.below(count) > (side == 0 ? 0 : count / 2)) return any_zero(dice_, type);
    if (aim_ != Aim::carry && dice_.below(16) == 0) return any_zero(dice_, type);
    if (!is_float(type)) return integer_element(side, type);
    if (aim_ == Aim::any) return any_bits(dice_, type);

    const bool negative = same_signs_ ? side == 0 && negative_ : dice_.coin();
    const bool drops = aim_ == Aim::edge && !leads(product / group_);
    int exponent = exponent_[side] - (drops ? drop_[side] : 0);
    if (form_.scale_count != 0) exponent = most_exponent(type) - (drops && group_ == 1 ? gap_ / 2 : 0);
    if (form_.scale_count != 0 && aim_ == Aim::subnormal) exponent = least_exponent(type);
    return number_at(dice_, type, negative, exponent - jitter(), digits_);
  }

  std::uint64_t integer_element(int side, Type type) {
    if (aim_ != Aim::carry) return aim_ == Aim::overflow ? extreme(dice_, type) : any_bits(dice_, type);
    const std::uint64_t top = std::uint64_t{1} << (lane_bits(type) - 1);
    if (!is_signed_integer(type)) return (2 * top) - 1;
    return side == 0 && negative_ ? top - 1 : top;
  }

  std::uint32_t scales(int side) {
    std::uint32_t packed = 0;
    for (int block = 0; block < form_.scale_count; ++block) {
      const bool drops = aim_ == Aim::edge && group_ > 1 && !leads(block);
      const int exponent = exponent_[side] - (drops ? drop_[side] : 0) - jitter();
      std::uint64_t scale = number_at(dice_, form_.scale, false, exponent, digits_);
      if (aim_ == Aim::any) scale = any_bits(dice_, form_.scale);
      if (aim_ == Aim::specials && dice_.below(4) == 0) scale = extreme(dice_, form_.scale);
      if (group_ > 1 && cancels(block)) scale = (packed >> (8 * (block - twin_distance_))) & 0xff;
      packed |= scale << (8 * block);
    }
    return packed;
  }

  std::uint64_t floating_c(std::uint64_t sum) {
    const Type type = form_.accumulator;
    const Format format = format_of(type);
    const int products = exponent_[0] + exponent_[1];
    const int of_sum = format.is_zero(sum)
                           ? products
                           : static_cast<int>(format.magnitude(sum) >> format.fraction_bits) - format.bias();
    const auto at = [&](int exponent) {
      return number_at(dice_, type, aim_ == Aim::carry ? negative_ : dice_.coin(), exponent, digits_);
    };
    if (aim_ == Aim::any) return any_bits(dice_, type);
    if (aim_ == Aim::specials && dice_.below(3) == 0) return extreme(dice_, type);
    if (aim_ == Aim::overflow && dice_.coin())
      return number_at(dice_, type, dice_.coin(), most_exponent(type), Digits::ones);
    if (aim_ == Aim::ties) return at(of_sum + format.precision() - dice_.below(4));
    if ((aim_ == Aim::tiny || aim_ == Aim::few || aim_ == Aim::subnormal || format.is_zero(sum)) &&
        dice_.below(3) == 0) {
      return at(least_exponent(type) - dice_.below(format.precision()));
    }
    switch (dice_.below(8)) {
      case 0:
      case 1: return any_zero(dice_, type);
      case 2: return at(products + dice_.between(-2, 2));
      case 3: return at(of_sum + dice_.between(-2, 2));
      case 4: return at(products + edge_gap(dice_, form_));
      case 5: return at(products - edge_gap(dice_, form_));
      default: return format.is_finite(sum) ? negated(type, sum) ^ (dice_.coin() ? 0 : dice_.below(8)) : at(products);
    }
  }

  /// Mostly where the sum lands on either side of a limit, or passes one on its way.
  std::uint64_t integer_c(std::uint64_t sum) {
    const std::uint64_t limit = dice_.coin() ? 0x7fffffff : 0x80000000;
    const std::uint64_t nudge = dice_.between(-2, 2);
    const std::uint64_t choices[] = {limit - sum + nudge, limit - (sum / 2), limit + nudge, 0 - sum + nudge, 0,
                                     dice_.word()};
    return choices[dice_.below(6)] & 0xffffffff;
  }

  const TensorForm& form_;
  Aim aim_;
  Dice& dice_;
  /// The products that are aimed as one: a block with a scale of its own, or else each by itself.
  int group_;
  /// B is aimed for rows that have this metadata, as the first and half of the others do.
  std::uint64_t metadata_;
  int twin_distance_ = 1;
  int leader_ = 0;
  bool leaders_cancel_ = false;
  int gap_ = 0;
  bool same_signs_ = false;
  bool negative_ = false;
  Digits digits_ = Digits::patterned;
  /// Of A and of B.
  int exponent_[2] = {0, 0};
  int drop_[2] = {0, 0};
};

std::uint64_t key_of(const TensorForm& form, std::uint64_t seed, std::uint64_t index) {
  std::uint64_t key = seed;
  for (const char letter : std::string_view(form.name)) key = ptxact::detail::mix(key + letter);
  return ptxact::detail::mix(key + index);
}

}  // namespace

TensorTile aimed_tile(const TensorForm& form, std::uint64_t seed, std::uint64_t index, std::size_t m, std::size_t n) {
  Dice dice(key_of(form, seed, index), 0);
  Plan plan(form, aims_in_turn[index % std::size(aims_in_turn)], dice);
  TensorTile tile(form, m, n);
  for (std::size_t row = 0; row < m; ++row) tile.set_row(form, row, plan.row(row == 0));
  for (std::size_t column = 0; column < n; ++column) tile.set_column(form, column, plan.column());
  multiply_tile(form, tensor_unit(form), tile.matrices(&tile.c));
  for (std::size_t row = 0; row < m; ++row) {
    for (std::size_t column = 0; column < n; ++column) tile.c.set(row, column, plan.c(tile.c.get(row, column)));
  }
  return tile;
}

DotOperands aimed_case(const TensorForm& form, std::uint64_t seed, std::uint64_t index) {
  return dot_operands(form, aimed_tile(form, seed, index, 1, 1).matrices(), 0, 0);
}

}  // namespace ptxact::golden
