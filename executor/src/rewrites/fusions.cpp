// Replaces each instruction that takes a product by PTX that computes what the machine code does.
#include <fmt/core.h>

#include "check.hpp"
#include "respelling.hpp"

namespace ptxact::executor::rewrites {
namespace {

Operand negation(Editor& editor, Index at, const FloatType& type, const Operand& operand) {
  if (operand.is_constant()) {
    return constant_operand(&type == &f64 ? Operand::Kind::f64 : Operand::Kind::f32,
                            operand.bits_as({DataType::Kind::floating, type.bits}) ^ type.sign);
  }
  // Only f64 keeps anything of a NaN operand, and a sign change reaches it as it does in `neg`.
  if (&type == &f64) return editor.compute_before(at, 64, "neg.f64", {operand});
  return editor.compute_before(at, type.bits, fmt::format("xor.b{}", type.bits), {operand, integer_operand(type.sign)});
}

std::vector<Operand> fused_sources(Rewriter& rewriter, Index sum, const Fusion& fusion) {
  const Instruction& instruction = rewriter.at(sum);
  const FloatType& type = *FloatModifiers(instruction).type;
  Operand a = rewriter.keep({fusion.product, 1});
  Operand b = rewriter.keep({fusion.product, 2});
  Operand c = instruction.operands[2 - fusion.source];
  Operand& signed_factor = b.is_constant() ? b : a;
  if (fusion.negated) signed_factor = negation(rewriter.editor, sum, type, signed_factor);
  if (fusion.source == 0 && is(instruction, Mnemonic::sub)) c = negation(rewriter.editor, sum, type, c);
  return {a, b, c};
}

/// ptxas makes `2 * x - x` just x, even for an infinity or -0.
void cancel(Rewriter& rewriter, Index sum, const Fusion& fusion) {
  const Values& values = rewriter.values;
  const FloatModifiers modifiers(rewriter.at(sum));
  const FloatType& type = *modifiers.type;
  const Index x = values.source(fusion.product, 0).constant ? 1 : 0;
  const bool negated = fusion.negated != ((values.source(fusion.product, 1 - x).constant.value_or(0) & type.sign) != 0);
  const SignedCopy doubled = values.through_signs(values.read(fusion.product, x), type, modifiers.flushes);
  std::vector operands{rewriter.at(sum).operands[0], rewriter.keep({fusion.product, x + 1})};
  std::string opcode = fmt::format("mov.b{}", type.bits);
  if (negated || !modifiers.bare() || modifiers.flushes) {
    const Operand one = integer_operand(type.one ^ (negated ? type.sign : 0));
    operands.push_back(rewriter.editor.compute_before(sum, type.bits, opcode, {one}));
    opcode = "mul" + spelling(rewriter.at(sum)).substr(3);
  }
  rewriter.editor.replace(sum, opcode, operands);
  rewriter.report(sum, "2 * x - x becomes x");
  const Value& result = values.all[values.facts[sum].results[0]];
  const auto computes = [&](Index reader) { return is_arithmetic(rewriter.at(reader)); };
  const Index origin = values.all[doubled.of].instruction;
  if (!result.merges.empty() || std::ranges::any_of(result.readers, computes) || doubled.negated ||
      (origin != none && is(rewriter.at(origin), Mnemonic::mul, Mnemonic::abs)))
    Check(rewriter, sum).refuse("2 * x - x becomes x, which ptxas may then merge with the arithmetic round it");
}

void fuse(Rewriter& rewriter, Index sum, const Fusion& fusion) {
  if (cancels(rewriter.values, sum, fusion)) return cancel(rewriter, sum, fusion);
  const Instruction& instruction = rewriter.at(sum);
  std::vector<Operand> operands = fused_sources(rewriter, sum, fusion);
  operands.insert(operands.begin(), instruction.operands[0]);
  rewriter.editor.replace(sum, fused_opcode(FloatModifiers(instruction)), std::move(operands));
  rewriter.report(sum, fmt::format("{} takes the unrounded product of line {}", spelling(instruction),
                                   rewriter.at(fusion.product).position.line));
}

/// Changes the readers where they stand, so that later passes copy the new operand.
void add_fused_copy(Rewriter& rewriter, Index sum, const FusedCopy& copy) {
  const Instruction& instruction = rewriter.at(sum);
  const Operand& result = instruction.operands[0];
  const Operand fused =
      rewriter.editor.compute_before(sum, rewriter.editor.bits_of(result), fused_opcode(FloatModifiers(instruction)),
                                     fused_sources(rewriter, sum, copy.fusion));
  for (const Index reader : copy.readers) {
    rewriter.editor.function().body[reader].operands = operands_reading(rewriter.at(reader), result, fused);
    rewriter.report(reader, fmt::format("{} reads a copy of line {} that takes the unrounded product",
                                        spelling(rewriter.at(reader)), instruction.position.line));
  }
}

/// What a multiply by a small power of two gives if it takes the product, but for its `.sat`.
Operand scaled_exactly(Rewriter& rewriter, Index reader, Index product) {
  Editor& editor = rewriter.editor;
  const Values& values = rewriter.values;
  const std::string_view ftz = numeric(rewriter.at(reader)).ftz ? ".ftz" : "";
  const auto widen = [&](Index operand) {
    return editor.compute_before(reader, 64, fmt::format("cvt{}.f64.f32", ftz), {rewriter.keep({product, operand})});
  };
  // f64 holds the product of two f32 exactly.
  const Operand exact = editor.compute_before(reader, 64, "mul.rn.f64", {widen(1), widen(2)});
  const auto scale = static_cast<std::uint64_t>(scale_of(values, reader, values.facts[product].results[0]).value_or(0));
  const Operand factor = constant_operand(Operand::Kind::f64, f64.one + (scale << 52));
  const Operand scaled = editor.compute_before(reader, 64, "mul.rn.f64", {exact, factor});
  return editor.compute_before(reader, 32, fmt::format("cvt.rn{}.f32.f64", ftz), {scaled});
}

std::string saturating_opcode(const Instruction& multiply) {
  return numeric(multiply).sat ? "mul.rn.sat.f32" : "mul.rn.f32";
}

/// A product that has been merged with a `mul.rn` by 1 is a product again, when ptxas fuses the second time.
void check_what_follows(Rewriter& rewriter, Index multiply) {
  const Values& values = rewriter.values;
  const FloatModifiers modifiers(rewriter.at(multiply));
  const Index result = values.facts[multiply].results[0];
  for (const Index reader : Readers(values, result, f32, modifiers.flushes).instructions) {
    if (!can_take_product(values, reader, modifiers, rewriter.options) && !scale_of(values, reader, result)) continue;
    Check(rewriter, reader)
        .refuse(fmt::format("ptxas may merge {} with the product that line {} multiplies by 1",
                            spelling(rewriter.at(reader)), rewriter.at(multiply).position.line));
  }
}

/// ptxas may have left it to the product to flush a factor, and the merged multiply does not flush.
void check_flushed_factors(Rewriter& rewriter, Index reader, Index product) {
  const Values& values = rewriter.values;
  for (const Index k : {0U, 1U}) {
    const Value& factor = values.source(product, k);
    const bool is_flushed = (factor.signed_copy && factor.signed_copy->flushed) ||
                            (factor.instruction != none &&
                             is_bare_f32(rewriter.at(factor.instruction), Mnemonic::abs, Subnormals::flushed));
    if (!is_flushed) continue;
    Check check(rewriter, reader);
    check.when(check.compute(1, "setp.eq.f32", {check.source(product, k), f32_operand(0)}))
        .refuse("ptxas may drop the .ftz of the neg or abs before this product");
  }
}

void scale(Rewriter& rewriter, Index reader, Index product) {
  const Instruction& instruction = rewriter.at(reader);
  rewriter.editor.replace(reader, saturating_opcode(instruction),
                          {instruction.operands[0], scaled_exactly(rewriter, reader, product), f32_operand(f32.one)});
  rewriter.report(reader, fmt::format("{} scales the unrounded product of line {}", spelling(instruction),
                                      rewriter.at(product).position.line));
  if (scale_of(rewriter.values, reader, rewriter.values.facts[product].results[0]) == 0)
    check_what_follows(rewriter, reader);
  if (numeric(rewriter.at(product)).ftz && !numeric(instruction).ftz) check_flushed_factors(rewriter, reader, product);
}

Operand flushed_product(Rewriter& rewriter, Index converter, Index product) {
  return Check(rewriter, converter).result(product, "mul.ftz.f32");
}

void take_flushing(Rewriter& rewriter, Index converter, Index product) {
  const Instruction& instruction = rewriter.at(converter);
  rewriter.editor.replace(converter, spelling(instruction),
                          {instruction.operands[0], flushed_product(rewriter, converter, product)});
  rewriter.report(product, fmt::format("mul.f32 takes the .ftz of line {}", instruction.position.line));
}

Operand result_if_merged(Rewriter& rewriter, Index reader, const Fusion& fusion) {
  const Instruction& instruction = rewriter.at(reader);
  const auto compute = [&](std::string_view opcode, std::vector<Operand> sources) {
    return rewriter.editor.compute_before(reader, rewriter.editor.bits_of(instruction.operands[0]), opcode,
                                          std::move(sources));
  };
  if (is_sum(instruction))
    return compute(fused_opcode(FloatModifiers(instruction)), fused_sources(rewriter, reader, fusion));
  if (is(instruction, Mnemonic::cvt))
    return compute(spelling(instruction), {flushed_product(rewriter, reader, fusion.product)});
  return compute(saturating_opcode(instruction),
                 {scaled_exactly(rewriter, reader, fusion.product), f32_operand(f32.one)});
}

void check_unsettled(Rewriter& rewriter, Index reader, const Question& question) {
  Check check(rewriter, reader);
  std::string products = "a product";
  if (!question.has_hidden_choice) {
    const Operand apart = check.result(reader);
    for (const Fusion& fusion : question.choices)
      check.when(check.differ(apart, result_if_merged(rewriter, reader, fusion)));
    products = fmt::format("the product of PTX line {}", rewriter.at(question.choices.front().product).position.line);
  }
  check.refuse(fmt::format("ptxas may or may not merge {} with {}, and {}", spelling(rewriter.at(reader)), products,
                           rewriter.obstacle().empty()
                               ? "its code does not show which. Write an fma, or round each step, as __fmul_rn does"
                               : "it could not be asked: " + rewriter.obstacle()));
}

}  // namespace

void make_fusions(Rewriter& rewriter) {
  // One copy's factor may be another's result, and must be changed before it is kept.
  for (const Index i : rewriter.values.order) {
    const auto copy = rewriter.fused_copies.find(i);
    if (copy != rewriter.fused_copies.end()) add_fused_copy(rewriter, i, copy->second);
  }
  for (const auto& [reader, question] : rewriter.unsettled) check_unsettled(rewriter, reader, question);
  for (const auto& [reader, fusion] : rewriter.fusions) {
    if (is_sum(rewriter.at(reader))) {
      fuse(rewriter, reader, fusion);
    } else if (is(rewriter.at(reader), Mnemonic::cvt)) {
      take_flushing(rewriter, reader, fusion.product);
    } else {
      scale(rewriter, reader, fusion.product);
    }
  }
}

void remove_fused_products(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  std::map<Index, Index> direct_uses;
  for (const auto& [reader, fusion] : rewriter.fusions) {
    const Index result = values.facts[fusion.product].results[0];
    if (is_sum(rewriter.at(reader)) && values.facts[reader].reads[fusion.source] == result &&
        ++direct_uses[result] == values.all[result].mentions && !rewriter.checked_values.contains(result))
      rewriter.editor.remove(fusion.product);
  }
}

}  // namespace ptxact::executor::rewrites
