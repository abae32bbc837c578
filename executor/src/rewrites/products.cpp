#include "products.hpp"

#include <fmt/core.h>

namespace ptxact::executor::rewrites {

Readers::Readers(const Values& values, Index product, const FloatType& type, bool flushes) {
  for (std::vector<Index> pending{product}; !pending.empty();) {
    const Value& value = values.all[pending.back()];
    pending.pop_back();
    merges.insert(merges.end(), value.merges.begin(), value.merges.end());
    for (const Index reader : value.readers) {
      const Facts& known = values.facts[reader];
      const bool changes_sign = known.plain && values.through_signs(known.results[0], type, flushes).of == product;
      (changes_sign ? pending : instructions).push_back(changes_sign ? known.results[0] : reader);
    }
  }
}

std::optional<int> scale_of(std::uint64_t factor) {
  const auto steps = static_cast<std::int64_t>(factor - f32.one);
  constexpr std::int64_t binade = 1 << 23;
  if (steps % binade != 0 || steps < -3 * binade || steps > 3 * binade) return {};
  return static_cast<int>(steps / binade);
}

std::optional<int> scale_of(const Values& values, Index reader, Index product) {
  const Instruction& instruction = values.function.body[reader];
  if (!is(instruction, Mnemonic::mul) || !values.facts[reader].plain || instruction.operands.size() != 3) return {};
  const FloatModifiers modifiers(instruction);
  const std::size_t k = values.source(reader, 0).constant ? 0 : 1;
  const auto& constant = values.source(reader, k).constant;
  const SignedCopy other = values.through_signs(values.read(reader, 1 - k), f32, modifiers.flushes);
  if (modifiers.type != &f32 || modifiers.rounding_or_nearest() != Rounding::rn || !constant || other.of != product)
    return {};
  const std::optional<int> scale = scale_of(*constant ^ (other.negated ? f32.sign : 0));
  // Any other multiply by 1 has become a move or a sum.
  if (scale == 0 && (!modifiers.rounding || modifiers.saturates || other.negated)) return {};
  return scale;
}

bool flushes_by_multiply(const Instruction& instruction) {
  if (!is(instruction, Mnemonic::cvt) || !numeric(instruction).ftz || !ends_in(instruction, f32) ||
      first_type(instruction).bits() != 64)
    return false;
  return names(instruction, f64) || numeric(instruction).rounding == Rounding::rp ||
         (numeric(instruction).rounding == Rounding::rm && names(instruction, Type::s64));
}

bool is_loose_product(const Values& values, Index instruction) {
  const Facts& known = values.facts[instruction];
  const Instruction& multiply = values.function.body[instruction];
  return known.live && known.plain && known.reads.size() == 2 && is(multiply, Mnemonic::mul) &&
         FloatModifiers(multiply).bare() && !values.all[known.results[0]].signed_copy;
}

bool is_loose_product(const Values& values, Index instruction, const RewriteOptions& options) {
  const Facts& known = values.facts[instruction];
  const Instruction& multiply = values.function.body[instruction];
  if (!known.live || !known.plain || known.reads.size() != 2 || !is(multiply, Mnemonic::mul)) return false;
  const FloatModifiers modifiers(multiply);
  if (!always_fuses(modifiers.type, options)) return options.fuse && is_loose_product(values, instruction);
  return options.sm < 120 || modifiers.rounding_or_nearest() == Rounding::rn;
}

bool has_free_factor(const Values& values, Index product) {
  const auto is_free = [&](std::size_t k) {
    return values.source(product, k).constant.has_value() || values.source(product, k).in_bank;
  };
  return is_free(0) || is_free(1);
}

bool can_take_product(const Values& values, Index instruction, const FloatModifiers& product,
                      const RewriteOptions& options) {
  const Instruction& add = values.function.body[instruction];
  if (!values.facts[instruction].plain || !is_sum(add)) return false;
  const FloatModifiers modifiers(add);
  const bool rounds_alike = always_fuses(product.type, options)
                                ? modifiers.rounding_or_nearest() == product.rounding_or_nearest()
                                : !modifiers.rounding;
  return modifiers.type == product.type && modifiers.flushes == product.flushes && !modifiers.has_others &&
         rounds_alike;
}

std::string fused_opcode(const FloatModifiers& sum) {
  constexpr std::string_view roundings[] = {"rn", "rz", "rm", "rp"};
  return fmt::format("fma.{}{}{}.{}", roundings[static_cast<std::size_t>(sum.rounding_or_nearest())],
                     sum.flushes ? ".ftz" : "", sum.saturates ? ".sat" : "", sum.type->name);
}

std::array<Fusion, 2> terms_of(const Values& values, Index sum) {
  const Instruction& instruction = values.function.body[sum];
  const FloatModifiers modifiers(instruction);
  std::array<Fusion, 2> terms;
  for (const Index k : {0U, 1U}) {
    const bool subtracts = k == 1 && is(instruction, Mnemonic::sub);
    // ptxas does not look through a copy that flushes if it is then negated.
    const SignedCopy copy = values.through_signs(values.read(sum, k), *modifiers.type, modifiers.flushes && !subtracts);
    terms[k] = {values.all[copy.of].instruction, k, copy.negated != subtracts};
  }
  return terms;
}

bool cancels(const Values& values, Index sum, const Fusion& fusion) {
  const FloatModifiers modifiers(values.function.body[sum]);
  const FloatType& type = *modifiers.type;
  const Index x = values.source(fusion.product, 0).constant ? 1 : 0;
  const auto& factor = values.source(fusion.product, 1 - x).constant;
  // In every format 2 is the top bit of the exponent alone.
  if (type.paired || !factor || (*factor & ~type.sign) != type.sign / 2) return false;
  const bool negated = fusion.negated != ((*factor & type.sign) != 0);
  const SignedCopy doubled = values.through_signs(values.read(fusion.product, x), type, modifiers.flushes);
  const SignedCopy other = values.through_signs(values.read(sum, 1 - fusion.source), type, modifiers.flushes);
  return doubled.of == other.of && (doubled.negated != negated) != terms_of(values, sum)[1 - fusion.source].negated;
}

}  // namespace ptxact::executor::rewrites
