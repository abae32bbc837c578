// Which multiplies ptxas merges with what reads them.
#include <fmt/core.h>

#include <array>
#include <bit>

#include "passes.hpp"

namespace ptxact::executor::rewrites {
namespace {

std::string_view rounding_of(const FloatModifiers& modifiers) {
  return modifiers.rounding.empty() ? "rn" : modifiers.rounding;
}

class Fusing {
 public:
  explicit Fusing(Rewriter& rewriter) : rewriter_(rewriter), values_(rewriter.values), editor_(rewriter.editor) {}

  void run() {
    for (const Index i : values_.order) {
      if (is_loose_product(values_, i)) consider(i);
    }
    std::vector<Index> adds;
    std::ranges::copy_if(values_.order, std::back_inserter(adds), [&](Index i) { return terms_.contains(i); });
    // ptxas makes two passes over the adds. The first takes only products with one use.
    for (const Index add : adds) take_single_use(add);
    for (const Index add : adds) take_least_used(add);
    if (!rewriter_.options.fuse) return;
    for (const Index i : values_.order) {
      if (is_loose_product(values_, i)) merge_scale(i);
    }
  }

 private:
  struct Product {
    std::size_t uses = 0;
    bool available = true;
    bool changed = false;
    Index direct_uses_fused = 0;
  };

  /// One operand of an add, with the sign that it has in the sum.
  struct Term {
    Index product = none;
    bool negated = false;
  };
  using Terms = std::array<Term, 2>;

  Terms terms_of(Index add) const {
    const FloatModifiers modifiers(rewriter_.at(add));
    Terms terms;
    for (const std::size_t k : {0U, 1U}) {
      const SignedCopy copy = values_.through_signs(values_.read(add, k), *modifiers.type, modifiers.flushes);
      terms[k] = {values_.all[copy.of].instruction, copy.negated != (k == 1 && rewriter_.at(add).name() == "sub")};
    }
    return terms;
  }

  /// A factor that takes no register costs nothing to keep, so ptxas then looks beyond the basic block.
  bool travels(Index product) const {
    const auto is_free = [&](std::size_t k) {
      return values_.source(product, k).constant.has_value() || values_.source(product, k).in_bank;
    };
    return is_free(0) || is_free(1);
  }

  void consider(Index product) {
    const FloatModifiers modifiers(rewriter_.at(product));
    // ptxas 12.9 and 13.0 fuse f32x2 whatever `--fmad` says. On sm_120 they do so only when rounding to nearest.
    const bool allowed =
        modifiers.type == &f32x2 ? rewriter_.target < 120 || rounding_of(modifiers) == "rn" : rewriter_.options.fuse;
    const Readers readers(values_, values_.steps[product].results[0], *modifiers.type, modifiers.flushes);
    if (!allowed || readers.enters_merge) return;
    for (const Index reader : readers.instructions) {
      if (!can_take_product(values_, reader, modifiers)) return;
      if (values_.steps[reader].region != values_.steps[product].region && !travels(product)) return;
      const Terms terms = terms_of(reader);
      if (terms[0].product == terms[1].product) return;
    }
    products_[product].uses = readers.instructions.size();
    for (const Index reader : readers.instructions) terms_[reader] = terms_of(reader);
  }

  /// 0 for what cannot be fused.
  std::size_t uses_of(const Term& term) const {
    const auto product = products_.find(term.product);
    return product != products_.end() && product->second.available ? product->second.uses : 0;
  }

  void take_single_use(Index add) {
    const Terms terms = terms_[add];
    for (const std::size_t k : {0U, 1U}) {
      if (uses_of(terms[k]) != 1) continue;
      if (!doubles(terms, terms[k].product)) fuse_into(add, k);
      return close(add, terms[1 - k]);
    }
  }

  void take_least_used(Index add) {
    const auto found = terms_.find(add);
    if (found == terms_.end()) return;
    const Terms terms = found->second;
    const std::size_t first = uses_of(terms[0]);
    const std::size_t second = uses_of(terms[1]);
    if (first == 0 && second == 0) return;
    const std::size_t k = first == 0 || (second != 0 && second < first) ? 1 : 0;
    fuse_into(add, k);
    close(add, terms[1 - k]);
  }

  /// The other term is now needed rounded, which keeps it out of every further add.
  void close(Index add, const Term& other) {
    if (const auto product = products_.find(other.product); product != products_.end())
      product->second.available = false;
    terms_.erase(add);
    rewriter_.fused.insert(add);
  }

  /// ptxas makes `a * b + a * b` one product added to itself.
  bool doubles(const Terms& terms, Index product) const {
    const FloatModifiers modifiers(rewriter_.at(product));
    if (modifiers.type->paired || terms[0].negated || terms[1].negated) return false;
    const Index other = terms[0].product == product ? terms[1].product : terms[0].product;
    if (other == none || !is_loose_product(values_, other) ||
        rewriter_.at(other).opcode != rewriter_.at(product).opcode) {
      return false;
    }
    const auto same = [&](std::size_t mine, std::size_t theirs) {
      const SignedCopy a = values_.through_signs(values_.read(product, mine), *modifiers.type, modifiers.flushes);
      const SignedCopy b = values_.through_signs(values_.read(other, theirs), *modifiers.type, modifiers.flushes);
      return values_.equal(a.of, b.of) && a.negated == b.negated;
    };
    return (same(0, 0) && same(1, 1)) || (same(0, 1) && same(1, 0));
  }

  Operand negation(Index at, const FloatType& type, const Operand& operand) {
    if (operand.is_constant()) {
      return constant_operand(&type == &f64 ? Operand::Kind::f64 : Operand::Kind::f32,
                              operand.bits_as({DataType::Kind::floating, type.bits}) ^ type.sign);
    }
    // Only f64 keeps anything of a NaN operand, and a sign change reaches it as it does in `neg`.
    if (&type == &f64) return editor_.compute_before(at, 64, "neg.f64", {operand});
    return editor_.compute_before(at, type.bits, fmt::format("xor.b{}", type.bits),
                                  {operand, integer_operand(type.sign)});
  }

  /// ptxas makes `2 * x - x` just x, even for an infinity or -0.
  bool cancel(Index add, std::size_t k) {
    const Terms& terms = terms_[add];
    const Index product = terms[k].product;
    const FloatModifiers modifiers(rewriter_.at(add));
    const FloatType& type = *modifiers.type;
    const Index x = values_.source(product, 0).constant ? 1 : 0;
    const auto& factor = values_.source(product, 1 - x).constant;
    // In every format 2 is the top bit of the exponent alone.
    if (type.paired || !factor || (*factor & ~type.sign) != type.sign / 2) return false;
    const bool negated = terms[k].negated != ((*factor & type.sign) != 0);
    const SignedCopy doubled = values_.through_signs(values_.read(product, x), type, modifiers.flushes);
    const SignedCopy other = values_.through_signs(values_.read(add, 1 - k), type, modifiers.flushes);
    if (doubled.of != other.of || (doubled.negated != negated) == terms[1 - k].negated) return false;
    std::vector operands{rewriter_.at(add).operands[0], rewriter_.keep({product, x + 1})};
    std::string opcode = fmt::format("mov.b{}", type.bits);
    if (negated || !modifiers.bare() || modifiers.flushes) {
      operands.push_back(
          editor_.compute_before(add, type.bits, opcode, {integer_operand(type.one ^ (negated ? type.sign : 0))}));
      opcode = "mul" + rewriter_.at(add).opcode.substr(3);
    }
    editor_.replace(add, opcode, operands);
    rewriter_.report(add, "2 * x - x becomes x");
    products_[product].changed = true;
    return true;
  }

  void fuse_into(Index add, std::size_t k) {
    if (cancel(add, k)) return;
    const Term term = terms_[add][k];
    const Instruction& instruction = rewriter_.at(add);
    const FloatModifiers modifiers(instruction);
    Operand a = rewriter_.keep({term.product, 1});
    Operand b = rewriter_.keep({term.product, 2});
    Operand c = instruction.operands[2 - k];
    Operand& signed_factor = b.is_constant() ? b : a;
    if (term.negated) signed_factor = negation(add, *modifiers.type, signed_factor);
    if (k == 0 && instruction.name() == "sub") c = negation(add, *modifiers.type, c);
    editor_.replace(add,
                    fmt::format("fma.{}{}{}.{}", rounding_of(modifiers), modifiers.flushes ? ".ftz" : "",
                                modifiers.saturates ? ".sat" : "", modifiers.type->name),
                    {instruction.operands[0], a, b, c});
    rewriter_.report(add, fmt::format("{} takes the unrounded product of line {}", instruction.opcode,
                                      rewriter_.at(term.product).position.line));
    Product& product = products_[term.product];
    product.changed = true;
    const Index result = values_.steps[term.product].results[0];
    if (values_.steps[add].reads[k] == result && ++product.direct_uses_fused == values_.all[result].mentions) {
      editor_.remove(term.product);
    }
  }

  /// The hardware's multiply can scale by 2, 4 or 8, or divide by them, within its one rounding.
  void merge_scale(Index product) {
    if (FloatModifiers(rewriter_.at(product)).type != &f32 || products_[product].changed) return;
    const Index result = values_.steps[product].results[0];
    const Readers readers(values_, result, f32, true);
    if (readers.enters_merge || readers.instructions.empty()) return;
    const Index first = readers.instructions.front();
    const int scale = scale_of(values_, first, result);
    const auto is_twin = [&](Index reader) {
      return scale_of(values_, reader, result) == scale && !products_[reader].changed &&
             rewriter_.at(reader).opcode == rewriter_.at(first).opcode;
    };
    if (scale == 0 || !std::ranges::all_of(readers.instructions, is_twin)) return;
    for (const Index reader : readers.instructions) scale_exactly(product, reader, scale);
  }

  void scale_exactly(Index product, Index reader, int scale) {
    const Instruction& instruction = rewriter_.at(reader);
    const FloatModifiers modifiers(instruction);
    const std::string_view ftz = modifiers.flushes ? ".ftz" : "";
    const auto widen = [&](Index operand) {
      return editor_.compute_before(reader, 64, fmt::format("cvt{}.f64.f32", ftz),
                                    {rewriter_.keep({product, operand})});
    };
    // f64 holds the product of two f32 exactly.
    const Operand exact = editor_.compute_before(reader, 64, "mul.rn.f64", {widen(1), widen(2)});
    const Operand factor = constant_operand(Operand::Kind::f64, f64.one + (static_cast<std::uint64_t>(scale) << 52));
    const Operand scaled = editor_.compute_before(reader, 64, "mul.rn.f64", {exact, factor});
    const Operand rounded = editor_.compute_before(reader, 32, fmt::format("cvt.rn{}.f32.f64", ftz), {scaled});
    editor_.replace(reader, fmt::format("mul.rn{}.f32", modifiers.saturates ? ".sat" : ""),
                    {instruction.operands[0], rounded, f32_operand(f32.one)});
    products_[reader].changed = true;
    rewriter_.fused.insert(reader);
    rewriter_.report(reader, fmt::format("{} scales the unrounded product of line {}", instruction.opcode,
                                         rewriter_.at(product).position.line));
  }

  Rewriter& rewriter_;
  const Values& values_;
  Editor& editor_;
  std::map<Index, Product> products_;
  std::map<Index, Terms> terms_;
};

}  // namespace

Readers::Readers(const Values& values, Index product, const FloatType& type, bool flushes) {
  for (std::vector<Index> pending{product}; !pending.empty();) {
    const Value& value = values.all[pending.back()];
    pending.pop_back();
    enters_merge = enters_merge || !value.merges.empty();
    for (const Index reader : value.readers) {
      const Step& step = values.steps[reader];
      const bool changes_sign = step.plain && values.through_signs(step.results[0], type, flushes).of == product;
      (changes_sign ? pending : instructions).push_back(changes_sign ? step.results[0] : reader);
    }
  }
}

int scale_of(const Values& values, Index reader, Index product) {
  const Instruction& instruction = values.function.body[reader];
  if (instruction.name() != "mul" || !values.steps[reader].plain || instruction.operands.size() != 3) return 0;
  const FloatModifiers modifiers(instruction);
  const std::size_t k = values.source(reader, 0).constant ? 0 : 1;
  const auto& constant = values.source(reader, k).constant;
  const SignedCopy other = values.through_signs(values.read(reader, 1 - k), f32, modifiers.flushes);
  if (modifiers.type != &f32 || rounding_of(modifiers) != "rn" || !constant || other.of != product) return 0;
  const auto steps = static_cast<std::int64_t>((*constant ^ (other.negated ? f32.sign : 0)) - f32.one);
  constexpr std::int64_t binade = 1 << 23;
  return steps % binade == 0 && std::abs(steps) <= 3 * binade ? static_cast<int>(steps / binade) : 0;
}

bool is_loose_product(const Values& values, Index instruction) {
  const Step& step = values.steps[instruction];
  const Instruction& multiply = values.function.body[instruction];
  if (!step.live || !step.plain || step.reads.size() != 2 || multiply.name() != "mul") return false;
  const FloatModifiers modifiers(multiply);
  return (modifiers.bare() || modifiers.type == &f32x2) && !values.all[step.results[0]].signed_copy;
}

bool can_take_product(const Values& values, Index instruction, const FloatModifiers& product) {
  const Instruction& add = values.function.body[instruction];
  if (!values.steps[instruction].plain || add.operands.size() != 3 || !is_one_of(add.name(), {"add", "sub"}))
    return false;
  const FloatModifiers modifiers(add);
  const bool rounds_alike =
      product.type == &f32x2 ? rounding_of(modifiers) == rounding_of(product) : modifiers.rounding.empty();
  return modifiers.type == product.type && modifiers.flushes == product.flushes && !modifiers.has_others &&
         rounds_alike;
}

void fuse(Rewriter& rewriter) { Fusing(rewriter).run(); }

}  // namespace ptxact::executor::rewrites
