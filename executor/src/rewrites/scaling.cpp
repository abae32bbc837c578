// The hardware's multiply can scale by 2, 4 or 8, or divide by them, within its one rounding. ptxas merges such a
// multiply into the product that it reads, and the result has only the second one's modifiers.
#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

bool is_passed(const Values& values, Index multiply, Index k) {
  const Value& factor = values.all[values.through_signs(values.read(multiply, k), f32, true).of];
  if (factor.instruction == none) return factor.inputs.empty() && !factor.constant;
  return accesses_parameter(values.function.body[factor.instruction], Mnemonic::ld, values.function);
}

/// A scale that ptxas knows changes a NaN's payload, the ends of the range, and what a product is fused into.
void check_passed_scale(Rewriter& rewriter, Index multiply, Index k) {
  const Values& values = rewriter.values;
  constexpr std::uint64_t tiny = 0x03000000;
  constexpr std::uint64_t huge = 0x7C800000;
  Check check(rewriter, multiply);
  const Operand factor = check.compute(32, "abs.f32", {check.source(multiply, k)});
  const Operand other = check.compute(32, "abs.f32", {check.source(multiply, 1 - k)});
  const Operand fraction = check.compute(32, "shl.b32", {factor, integer_operand(9)});
  const Operand is_power = check.both(check.compute(1, "setp.eq.b32", {fraction, integer_operand(0)}),
                                      check.compute(1, "testp.normal.f32", {factor}));
  const Operand is_small = check.both(check.compute(1, "setp.lt.f32", {other, f32_operand(tiny)}),
                                      check.compute(1, "setp.gt.f32", {other, f32_operand(0)}));
  check.when(check.both(is_power, is_small));
  check.when(check.both(is_power, check.compute(1, "setp.gtu.f32", {other, f32_operand(huge)})));
  const Index origin = values.all[values.through_signs(values.read(multiply, 1 - k), f32, true).of].instruction;
  if (origin != none && is_loose_product(values, origin))
    check.when(check.compute(1, "setp.eq.f32", {factor, f32_operand(f32.one)}));
  check.refuse("ptxas may simplify this multiply for a call's constant argument");
}

}  // namespace

std::vector<Index> products_left(const Rewriter& rewriter) {
  std::set<Index> fused;
  for (const auto& [sum, copy] : rewriter.fused_copies) fused.insert(copy.fusion.product);
  for (const auto& [reader, fusion] : rewriter.fusions) {
    if (is_sum(rewriter.at(reader))) fused.insert(fusion.product);
  }
  std::vector<Index> products;
  std::ranges::copy_if(rewriter.values.order, std::back_inserter(products), [&](Index i) {
    return rewriter.options.fuse && is_loose_product(rewriter.values, i) && names(rewriter.at(i), f32) &&
           !fused.contains(i);
  });
  return products;
}

void predict_scaling(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  std::set<Index> merged;
  for (const auto& [add, fusion] : rewriter.fusions) merged.insert(fusion.product);
  for (const Index product : products_left(rewriter)) {
    const Index result = values.facts[product].results[0];
    const Readers readers(values, result, f32, true);
    if (merged.contains(product) || !readers.merges.empty() || readers.instructions.empty()) continue;
    const Index first = readers.instructions.front();
    const bool is_only_reader = values.facts[first].plain && values.all[result].readers == std::vector{first};
    if (is_only_reader && flushes_by_multiply(rewriter.at(first)) && !numeric(rewriter.at(product)).ftz)
      rewriter.fusions[first] = {product};
    const std::optional<int> scale = scale_of(values, first, result);
    const auto is_twin = [&](Index reader) {
      return scale_of(values, reader, result) == scale && !merged.contains(reader) &&
             are_alike(rewriter.at(reader), rewriter.at(first));
    };
    if (!scale || !std::ranges::all_of(readers.instructions, is_twin)) continue;
    for (const Index reader : readers.instructions) {
      rewriter.fusions[reader] = {product};
      merged.insert(reader);
    }
  }
}

void check_passed_scales(Rewriter& rewriter) {
  for (const Index i : rewriter.values.order) {
    if (!is_loose_product(rewriter.values, i) || !names(rewriter.at(i), f32)) continue;
    for (const Index k : {0U, 1U}) {
      if (is_passed(rewriter.values, i, k)) check_passed_scale(rewriter, i, k);
    }
  }
}

}  // namespace ptxact::executor::rewrites
