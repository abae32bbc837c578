#include <numeric>
#include <ptxact/golden/tensor_cases.hpp>
#include <ptxact/golden/tensor_generator.hpp>
#include <string_view>

#include "recipes.hpp"

namespace ptxact::golden {
namespace {

using namespace tensor;

constexpr std::uint64_t least_random_rows = 1000;

Dice dice_for(const TensorForm& form, std::uint64_t seed, std::uint64_t index) {
  std::uint64_t key = ~seed;
  for (const char letter : std::string_view(form.name)) key = ptxact::detail::mix(key + letter);
  return {ptxact::detail::mix(key + index), 0};
}

/// Every place is busy, at exponents that spread over a little or a lot.
void spread(Row& row, const TensorForm& form) {
  const int width = row.dice.below(alignment_depth(form));
  const int exponent = row.visible_exponent(width) + width;
  row.fill(exponent, width);
  const bool negative = row.dice.coin();
  row.put_c(exponent + 2 - row.dice.between(0, width + 4), negative, Significand::patterned);
  if (row.dice.coin()) row.cancel_with_c();
}

/// Up to three products of any finite bits.
void scatter(Row& row, const TensorForm& form) {
  for (int count = row.dice.between(1, 3); count > 0; --count) {
    const int k = row.dice.below(form.products());
    for (int side = 0; side < 2; ++side) row.factors[side][k] = row.any_finite(row.type(side));
  }
  for (int block = 0; block < form.scale_count; ++block) {
    for (int side = 0; side < 2; ++side) row.scales[side][block] = row.any_finite(form.scale);
  }
  if (row.dice.coin()) row.cancel_with_c();
}

}  // namespace

struct TensorGenerator::Directed {
  explicit Directed(const TensorForm& of) : form(of), recipes(recipes_of(form)) {
    for (const Recipe& recipe : recipes) count += recipe.rows();
    stride = count * 618 / 1000;
    while (std::gcd(stride, count) != 1) ++stride;
  }

  /// The stride spreads each recipe over the file, so that a short one has some of each.
  [[nodiscard]] DotOperands at(std::uint64_t index) const {
    auto number = static_cast<int>(index * stride % count);
    Row row(form, dice_for(form, 0, ~std::uint64_t{0} - number));
    auto recipe = recipes.begin();
    for (; number >= recipe->rows(); ++recipe) number -= recipe->rows();
    const auto [first, second, third] = recipe->counts;
    recipe->build(row, number % first, number / first % second, number / (first * second));
    return row.operands();
  }

  TensorForm form;
  std::vector<Recipe> recipes;
  std::uint64_t count = 0;
  std::uint64_t stride = 1;
};

TensorGenerator::TensorGenerator(const TensorForm& form, int version, std::uint64_t seed)
    : form_(form), seed_(seed), directed_(version < 4 ? nullptr : std::make_shared<const Directed>(form)) {}

std::uint64_t TensorGenerator::directed_count() const { return directed_ ? directed_->count : 0; }

std::uint64_t TensorGenerator::default_count() const {
  return ((directed_count() * 3 / 2) + 999) / 1000 * 1000 + least_random_rows;
}

DotOperands TensorGenerator::operator()(std::uint64_t index) const {
  if (index < directed_count()) return directed_->at(index);
  index -= directed_count();
  if (!directed_ || !is_float(form_.a)) return aimed_case(form_, seed_, index);
  if (index % 2 == 0) return aimed_case(form_, seed_, index / 2);
  Row row(form_, dice_for(form_, seed_, index));
  (index % 6 == 1 ? scatter : spread)(row, form_);
  return row.operands();
}

}  // namespace ptxact::golden
