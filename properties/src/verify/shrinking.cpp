// The cases that are one step simpler than another.
#include <algorithm>

#include "drawing.hpp"

namespace ptxact::properties {
namespace {

using golden::Case;

void drop_lanes(const Form& form, const Operands& operands, std::vector<Case>& simpler) {
  for (int lane = form.result.lanes - 1; lane > 0; --lane) {
    const Operands cleared = with_lane_inputs(form, operands, lane, {});
    simpler.emplace_back(cleared);
    if (cleared != operands && form.feed != Feed::packed_with_random)
      simpler.emplace_back(with_lane_inputs(form, cleared, 0, lane_inputs(form, operands, lane)));
  }
  if (form.result.lanes > 1) simpler.emplace_back(with_lane_inputs(form, operands, 0, {}));
}

/// One product or two, alone and then left out. Products that cancel can only go together.
void drop_products(const TensorForm& form, const DotOperands& operands, std::vector<Case>& simpler) {
  const std::vector<int> products = products_in(form, operands);
  const auto add = [&](bool keeps_them, int first, int second) {
    DotOperands kept = operands;
    kept.a = kept.b = {};
    for (const int product : products) {
      if ((product == first || product == second) != keeps_them) continue;
      const int k = partner_in_b(form, operands.metadata, product);
      kept.a.set(form.a, product, operands.a.get(form.a, product));
      kept.b.set(form.b, k, operands.b.get(form.b, k));
    }
    simpler.emplace_back(kept);
  };
  for (std::size_t apart = 0; apart < products.size(); ++apart) {
    for (const bool keeps_them : {true, false}) {
      for (std::size_t i = apart; i < products.size(); ++i) add(keeps_them, products[i - apart], products[i]);
    }
  }
}

void drop_bits(const golden::RowForm& form, const Case& row, std::vector<Case>& simpler) {
  for (const int count : {64, 32, 16, 8, 1}) {
    for (int source = 0; source < form.source_count(); ++source) {
      const int width = form.source_name(source) == "metadata" ? 0 : form.sources()[source].bits();
      for (int first = 0; first < width; first += count) {
        const std::span<std::byte> bytes = form.bytes_of(simpler.emplace_back(row), source);
        for (int bit = first; bit < std::min(first + count, width); ++bit)
          bytes[bit / 8] &= ~(std::byte{1} << (bit % 8));
      }
    }
  }
}

}  // namespace

std::vector<int> products_in(const TensorForm& form, const DotOperands& operands) {
  std::vector<int> products;
  for (int i = 0; i < form.products(); ++i) {
    if ((operands.a.get(form.a, i) | operands.b.get(form.b, partner_in_b(form, operands.metadata, i))) != 0)
      products.push_back(i);
  }
  return products;
}

std::vector<Case> simpler_cases(const golden::RowForm& form, const Case& row) {
  std::vector<Case> simpler;
  if (form.scalar() != nullptr) drop_lanes(*form.scalar(), std::get<Operands>(row), simpler);
  if (form.tensor() != nullptr) drop_products(*form.tensor(), std::get<DotOperands>(row), simpler);
  drop_bits(form, row, simpler);
  std::erase(simpler, row);
  return simpler;
}

}  // namespace ptxact::properties
