#include "recipes.hpp"

#include <algorithm>
#include <utility>

#include "../elements.hpp"

namespace ptxact::golden::tensor {
namespace {

using enum Significand;
using enum ValueKind;

constexpr ValueKind kinds[] = {zero, subnormal, normal, infinite, nan};
constexpr Significand significands[] = {power_of_two, dense, ones, patterned};

constexpr std::uint64_t bit_at(int place) { return std::uint64_t{1} << place; }

class Cookbook {
 public:
  explicit Cookbook(const TensorForm& form)
      : form_(form), products_(form.products()), places_(places_of(form)), depth_(alignment_depth(form)) {
    if (is_float(form.a)) {
      add_special_products();
      for (int side = 0; side < 2; ++side) add_decoders(side);
      add_leaders();
      add_shifters();
      add_c();
      add_sums();
      add_results();
    } else {
      add_integers();
    }
    if (lane_bits(form.a) == 4 && lane_bits(form.b) == 4) add_every_small_product();
    if (form.scale_count != 0) add_scales();
    if (form.sparse) add_metadata();
  }

  std::vector<Recipe> recipes;

 private:
  // A recipe outlives this object, so none captures `this`.
  void add(std::array<int, 3> counts, std::function<void(Row&, int, int, int)> build) {
    recipes.push_back({counts, std::move(build)});
  }

  /// Each is the only one in its row, or the rest would hide it.
  void add_special_products() {
    for (const ValueKind a : kinds) {
      for (const ValueKind b : kinds) {
        if (std::max(a, b) < infinite || !has_kind(form_.a, a) || !has_kind(form_.b, b)) continue;
        add({products_, 2, 1}, [a, b](Row& row, int k, int negative, int) {
          if (row.dice.coin()) row.fill(row.visible_exponent(), 4);
          const bool b_is_negative = row.dice.coin();
          row.factors[0][k] = row.value(row.type(0), a, (negative != 0) != b_is_negative);
          row.factors[1][k] = row.value(row.type(1), b, b_is_negative);
        });
      }
    }
    const int side = has_kind(form_.a, infinite) ? 0 : 1;
    if (!has_kind(side == 0 ? form_.a : form_.b, infinite)) return;
    add({products_, 4, 2}, [side, &form = form_](Row& row, int k, int signs, int meets_c) {
      const auto put_infinity = [&](int product, bool negative) {
        row.factors[side][product] = row.value(row.type(side), infinite, negative);
        row.factors[1 - side][product] = row.value(row.type(1 - side), normal, false);
      };
      put_infinity(k, signs % 2 != 0);
      if (meets_c != 0) row.c = row.value(form.accumulator, infinite, signs / 2 != 0);
      if (meets_c == 0) put_infinity((k + row.dice.between(1, form.products() - 1)) % form.products(), signs / 2 != 0);
    });
  }

  /// One bit alone sets an element apart from zero, or from infinity or NaN.
  void add_decoders(int side) {
    const Type own = side == 0 ? form_.a : form_.b;
    const Type other = side == 0 ? form_.b : form_.a;
    const auto add_walk = [&](std::uint64_t from, ValueKind partner) {
      add({products_, magnitude_bits(own), 1}, [=, &form = form_](Row& row, int k, int bit, int) {
        row.factors[side][k] = (from ^ bit_at(bit)) | any_zero(row.dice, own);
        const int exponent = from == 0 ? most_exponent(other) - row.dice.below(3) : least_exponent(other);
        row.factors[1 - side][k] =
            partner == normal ? row.number(other, false, exponent, dense) : format_of(other).infinity();
        // So small that it leads only if the product is taken for zero.
        row.put_c(row.least() - 2, true, dense);
        if (form.accumulator == Type::f64) row.c = 0;
      });
    };
    add_walk(0, normal);
    if (has_kind(other, infinite)) add_walk(0, infinite);
    if (has_kind(own, nan)) add_walk(format_of(own).overflow_code(), normal);

    add({products_, 2, 1}, [=](Row& row, int k, int negative, int) {
      row.factors[side][k] = row.value(own, zero, negative != 0);
      row.factors[1 - side][k] = format_of(other).max_finite();
      row.put_c(row.least() - 8, negative != 0, dense);
    });
  }

  /// Each place is compared with another, or with c, by exponents that differ from each bit down.
  void add_leaders() {
    add({places_, 7, 4}, [places = places_](Row& row, int place, int bit, int rival) {
      const int gap = row.dice.between(1 << bit >> 1, 1 << bit);
      const int low = row.visible_exponent(gap);
      const bool leads = rival % 2 == 0;
      const bool negative = row.dice.coin();
      row.put(place, leads ? low + gap : low, negative, dense);
      const int exponent = leads ? low : low + gap;
      if (rival / 2 == 0) row.put((place + row.dice.between(1, places - 1)) % places, exponent, !negative, dense);
      if (rival / 2 != 0) row.put_c(exponent, !negative, dense);
    });
  }

  void add_shifters() {
    add({places_, depth_, 2}, [](Row& row, int place, int distance, int negative) {
      const int exponent = row.visible_exponent(distance);
      row.lead_beside(place, exponent + distance, negative == 0);
      row.put(place, exponent, negative != 0, dense);
    });
    // Under a c of the other sign, any bit that is kept borrows from the result. Far down, none must be.
    add({places_, depth_ + 12, 1}, [depth = depth_](Row& row, int place, int number, int) {
      const int distance = number < depth ? number : (32 << (number - depth) % 3) + row.dice.below(16);
      const int exponent = row.visible_exponent(distance);
      const bool negative = row.dice.coin();
      row.put(place, exponent, negative, dense);
      row.put_c(exponent + distance, !negative, row.dice.coin() ? dense : power_of_two);
    });
    add({depth_ + 12, 2, 4}, [depth = depth_, places = places_](Row& row, int number, int negative, int digits) {
      const int distance = number < depth ? number : (32 << (number - depth) % 3) + row.dice.below(16);
      const int exponent = std::min(row.visible_exponent(distance) + distance, row.most());
      row.lead_beside(row.dice.below(std::min(places, 4)), exponent, false);
      row.put_c(exponent - distance, negative != 0, significands[digits]);
    });
  }

  void add_c() {
    const Type type = form_.accumulator;
    for (const std::uint64_t from : {std::uint64_t{0}, format_of(type).infinity()}) {
      add({magnitude_bits(type) + 1, 2, 2}, [=](Row& row, int bit, int negative, int with_products) {
        if (with_products != 0) row.fill(row.least() + row.dice.below(8), 4);
        row.c = from ^ (bit_at(bit) >> 1) ^ (negative != 0 ? format_of(type).sign_bit() : 0);
      });
    }
    // Where the exponents are too many, a draw from each run of them.
    const int least = least_exponent(type) - format_of(type).precision();
    const int exponents = most_exponent(type) - least + 1;
    const int run = (exponents + 299) / 300;
    add({(exponents + run - 1) / run, 1, 1}, [=](Row& row, int number, int, int) {
      const bool negative = row.dice.coin();
      row.put_c(least + (number * run) + row.dice.below(run), negative, dense);
    });
  }

  void add_sums() {
    // The first so many products, or the last, are as large as can be, with or without c.
    add({products_, 2, 4}, [&form = form_](Row& row, int last, int negative, int variant) {
      const int exponent = row.visible_exponent();
      for (int place = 0; place < places_of(form); ++place) row.put(place, exponent, negative != 0, ones);
      for (int k = last + 1; k < form.products(); ++k) row.factors[0][variant % 2 == 0 ? k : k - last - 1] = 0;
      if (variant / 2 != 0) row.put_c(exponent, negative != 0, ones);
    });
    // Each bit leads the sum, over nothing and over others.
    add({depth_, 2, 4}, [places = places_](Row& row, int distance, int negative, int digits) {
      const int exponent = row.visible_exponent(distance);
      const int place = row.dice.below(places);
      row.lead_beside(place, exponent + distance, row.dice.coin());
      row.put(place, exponent, negative != 0, significands[digits]);
    });
  }

  void add_results() {
    const Type type = form_.accumulator;
    const int precision = format_of(type).precision();
    // Half of c's last bit, and under it one bit at each depth that breaks the tie either way, or none.
    add({depth_ - precision, 4, 2}, [=, places = places_](Row& row, int depth, int signs, int all_ones) {
      const int half = row.visible_exponent(depth) + depth;
      const int place = row.dice.below(places);
      const bool negative = signs % 2 != 0;
      row.put(place, half, negative, power_of_two);
      if (depth != 0) row.put(place ^ 1, half - depth, signs / 2 != 0, power_of_two);
      row.put_c(half + precision, negative, all_ones != 0 ? ones : patterned);
    });
    // Sums at each end of the range, as far as products reach.
    add({precision + 12, 2, 2}, [=](Row& row, int number, int negative, int with_c) {
      const int exponent = number < 6 ? most_exponent(type) - number : least_exponent(type) + 8 - number;
      row.fill(exponent, 2);
      if (with_c != 0) row.put_c(number < 6 ? most_exponent(type) : exponent, negative != 0, number < 6 ? ones : dense);
    });
  }

  void add_integers() {
    add({products_, lane_bits(form_.a), 2}, [](Row& row, int k, int bit, int side) {
      row.factors[side][k] = bit_at(bit);
      row.factors[1 - side][k] = any_bits(row.dice, row.type(1 - side)) | 1;
    });
    // The first so many products have the top bit alone, all bits, or all but the top one, in each factor.
    add({products_, 3, 3}, [top = bit_at(lane_bits(form_.a) - 1)](Row& row, int last, int a, int b) {
      const std::uint64_t codes[] = {top, (2 * top) - 1, top - 1};
      std::fill_n(row.factors[0].begin(), last + 1, codes[a]);
      std::fill_n(row.factors[1].begin(), last + 1, codes[b]);
    });
    // The sum lands on each side of each power of two and of its negative, so that carries of each length run.
    add({32, 3, 4}, [products = products_](Row& row, int bit, int nudge, int variant) {
      for (int k = 0; k < products; ++k) {
        for (int side = 0; side < 2; ++side) row.factors[side][k] = any_bits(row.dice, row.type(side));
      }
      row.cancel_with_c();
      row.c = (row.c + (variant % 2 == 0 ? bit_at(bit) : 0 - bit_at(bit)) + nudge - 1) & 0xffffffff;
    });
  }

  /// Four-bit factors are few enough for every product at every k.
  void add_every_small_product() {
    add({256, 1, 1}, [&form = form_](Row& row, int number, int, int) {
      for (int k = 0; k < form.products(); ++k) {
        const std::uint64_t pair = number + ptxact::detail::mix(k);
        row.factors[0][k] = pair & 15;
        row.factors[1][k] = (pair >> 4) & 15;
      }
      for (int block = 0; block < form.scale_count; ++block) {
        row.scales[0][block] = row.scales[1][block] = format_of(form.scale).one();
      }
    });
  }

  void add_scales() {
    const Format format = format_of(form_.scale);
    const int codes = static_cast<int>(format.magnitude_mask()) + 1;
    add({form_.scale_count, codes, 2}, [=, &form = form_](Row& row, int block, int code, int side) {
      if (form.scale_count == 1) row.fill(row.most(), 4);
      if (form.scale_count != 1) row.put(block, 0, row.dice.coin(), dense);
      // A ue4m3 has a spare bit.
      row.scales[side][block] = code | (row.dice.below(256 / codes) * codes);
      const int opposite = format.bias() - (code >> format.fraction_bits);
      row.scales[1 - side][block] = row.number(form.scale, false, opposite + row.dice.between(-4, 4), dense);
      row.put_c(-row.dice.between(10, 50), true, dense);
    });
    // A zero or a NaN meets each kind of scale, with and without products. c shows whether the block leads.
    add({form_.scale_count, 8, 6}, [=, &form = form_](Row& row, int block, int variant, int other) {
      const std::uint64_t nan_code = format.magnitude_mask();
      const int side = variant % 2;
      if (other % 2 == 0) row.put(block, 0, row.dice.coin(), dense);
      const std::uint64_t others[] = {0, format.max_finite(), nan_code};
      row.scales[side][block] = variant / 2 % 2 == 0 ? 0 : nan_code;
      row.scales[1 - side][block] = others[other / 2];
      row.put_c(-row.dice.between(20, 60), variant / 4 != 0, dense);
    });
  }

  void add_metadata() {
    for (std::uint64_t code = 0; code < 16; ++code) {
      if (!is_valid_chunk(form_, code)) continue;
      add({form_.chunks(), 2, 1}, [code, &form = form_](Row& row, int chunk, int, int) {
        row.metadata = (row.metadata & ~(std::uint64_t{15} << (4 * chunk))) | (code << (4 * chunk));
        const int count = form.products() / form.chunks();
        const bool has_exponents = is_float(form.a) && products_in_place(form) == 1;
        const int exponent = has_exponents ? row.visible_exponent() : 0;
        for (int k = chunk * count; k < (chunk + 1) * count; ++k) {
          if (has_exponents) row.put(k, exponent, row.dice.coin(), dense);
          for (int side = 0; side < 2 && !has_exponents; ++side)
            row.factors[side][k] = any_bits(row.dice, row.type(side)) | 1;
        }
      });
    }
  }

  const TensorForm& form_;
  int products_;
  int places_;
  int depth_;
};

}  // namespace

int alignment_depth(const TensorForm& form) {
  if (form.accumulator == Type::f64) return 58;
  return products_in_place(form) > 1 ? 48 : 29;
}

std::vector<Recipe> recipes_of(const TensorForm& form) { return Cookbook(form).recipes; }

}  // namespace ptxact::golden::tensor
