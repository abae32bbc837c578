#include "respelling.hpp"

#include <fmt/core.h>

#include <span>
#include <utility>

namespace ptxact::executor::rewrites {
namespace {

std::string negation(const FloatType& type, const std::string& result, const std::string& source) {
  if (&type != &f32x2) return fmt::format(".reg .b{2} {0}; neg.{3} {0}, {1}; ", result, source, type.bits, type.name);
  return fmt::format(
      ".reg .b64 {0}; {{ .reg .b32 %a, %b; mov.b64 {{%a, %b}}, {1}; neg.f32 %a, %a; neg.f32 %b, %b; "
      "mov.b64 {0}, {{%a, %b}}; }} ",
      result, source);
}

}  // namespace

std::vector<Operand> operands_reading(const Instruction& instruction, const Operand& replaced, const Operand& value) {
  std::vector<Operand> operands = instruction.operands;
  for (Operand& source : std::span(operands).subspan(has_result(instruction) ? 1 : 0)) {
    for_each_leaf(source, [&](Operand& leaf) {
      if (leaf.is(Operand::Kind::reg) && leaf.index == replaced.index) leaf = value;
    });
  }
  return operands;
}

Respeller& Respeller::pin(Index instruction) {
  const Instruction& original = rewriter_.at(instruction);
  is_spelled_ = is_spelled_ && rewriter_.expansion_of(instruction) == nullptr &&
                !always_fuses(FloatModifiers(original).type, rewriter_.options);
  changes_[instruction] =
      rewriter_.respell(instruction, std::string(spelling(original)).insert(3, ".rn"), original.operands);
  return *this;
}

std::string Respeller::fused_text(Index sum, const Fusion& fusion, const Operand& result) {
  const Values& values = rewriter_.values;
  const Instruction& add = rewriter_.at(sum);
  const Instruction& multiply = rewriter_.at(fusion.product);
  is_spelled_ = is_spelled_ && is_sum(add) && rewriter_.expansion_of(fusion.product) == nullptr;
  if (!is_spelled_) return {};
  const FloatModifiers modifiers(add);
  const FloatType& type = *modifiers.type;
  const auto text_of = [&](const Operand& operand) { return to_text(operand, values.function, rewriter_.module); };
  std::array<std::string, 3> sources{"", "", text_of(add.operands[2 - fusion.source])};

  // A factor that is overwritten is copied first.
  std::string copies;
  for (const Index k : {0U, 1U}) {
    const Operand& factor = multiply.operands[k + 1];
    sources[k] = text_of(factor);
    if (!factor.is(Operand::Kind::reg) || values.writes[factor.index] == 1) continue;
    const std::string copy = fmt::format("%ptxact_{}_{}", fusion.product, k);
    copies += fmt::format(".reg .b{0} {1}; mov.b{0} {1}, {2}; ", type.bits, copy, std::exchange(sources[k], copy));
  }
  if (!copies.empty()) {
    Respelling& kept = changes_[fusion.product] =
        rewriter_.respell(fusion.product, spelling(multiply), multiply.operands);
    kept.text.insert(0, copies);
  }

  std::string text;
  const auto negate = [&](std::size_t k) {
    const std::string negated = fmt::format("%ptxact_{}_minus_{}", sum, k);
    text += negation(type, negated, std::exchange(sources[k], negated));
  };
  // As a rule the sign goes to a constant, and not to what constant memory holds.
  const Value& first = values.source(fusion.product, 0);
  const bool is_usually_second = !first.constant && (first.in_bank || values.source(fusion.product, 1).constant);
  if (fusion.negated) negate(is_usually_second == (sign_ == Sign::on_usual_factor) ? 1 : 0);
  if (fusion.source == 0 && is(add, Mnemonic::sub)) negate(2);
  return fmt::format("{}{}, {}, {}, {}", text, rewriter_.respell(sum, fused_opcode(modifiers), {result}).text,
                     sources[0], sources[1], sources[2]);
}

Respeller& Respeller::fuse(Index sum, const Fusion& fusion) {
  std::string text = fused_text(sum, fusion, rewriter_.at(sum).operands[0]);
  changes_[sum] = {rewriter_.at(sum).position, std::move(text)};
  return *this;
}

Respeller& Respeller::split(Index sum, const FusedCopy& copy) {
  const Operand& result = rewriter_.at(sum).operands[0];
  const Operand fused{.kind = Operand::Kind::special, .text = "%ptxact_fused"};
  const std::string text = fused_text(sum, copy.fusion, fused);
  pin(sum);
  changes_[sum].text.insert(0, fmt::format(".reg .b{} {}; {}; ", rewriter_.editor.bits_of(result), fused.text, text));
  for (const Index reader : copy.readers) {
    const Instruction& original = rewriter_.at(reader);
    changes_[reader] = rewriter_.respell(reader, spelling(original), operands_reading(original, result, fused));
  }
  return *this;
}

std::optional<std::vector<Respelling>> Respeller::changes() const {
  if (!is_spelled_) return std::nullopt;
  std::vector<Respelling> all;
  all.reserve(changes_.size());
  for (const auto& [index, change] : changes_) all.push_back(change);
  return all;
}

}  // namespace ptxact::executor::rewrites
