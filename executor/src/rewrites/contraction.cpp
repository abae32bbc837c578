// Which multiplies ptxas fuses into the adds that read them.
#include <array>

#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

class Fusing {
 public:
  explicit Fusing(Rewriter& rewriter) : rewriter_(rewriter), values_(rewriter.values) {}

  void run() {
    for (const Index i : values_.order) {
      if (is_loose_product(values_, i, rewriter_.options)) consider(i);
    }
    std::vector<Index> adds;
    std::ranges::copy_if(values_.order, std::back_inserter(adds), [&](Index i) { return terms_.contains(i); });
    // ptxas makes two passes over the adds. The first takes only products with one use, and no pairs.
    for (const Index add : adds) take_single_use(add);
    for (const Index i : values_.order) compare_terms(i);
    for (const Index add : adds) take_least_used(add);
  }

 private:
  struct Product {
    std::size_t uses = 0;
    bool available = true;
  };

  using Terms = std::array<Fusion, 2>;

  bool reaches(Index product, Index reader) const {
    return values_.facts[reader].region == values_.facts[product].region || has_free_factor(values_, product);
  }

  /// ptxas makes `neg.ftz.f32` a sum with -0. Once that has taken a product, any add of it can take the product too.
  bool goes_into_flushed_copy(Index product) const {
    const Value& result = values_.all[values_.facts[product].results[0]];
    if (!is_bare_f32(rewriter_.at(product), Mnemonic::mul, Subnormals::flushed) || result.readers.size() != 1 ||
        !result.merges.empty())
      return false;
    const Facts& reader = values_.facts[result.readers[0]];
    if (!reader.plain || !reaches(product, result.readers[0])) return false;
    const std::optional<SignedCopy>& copy = values_.all[reader.results[0]].signed_copy;
    return copy && copy->flushed;
  }

  void consider(Index product) {
    const FloatModifiers modifiers(rewriter_.at(product));
    const Readers readers(values_, values_.facts[product].results[0], *modifiers.type, modifiers.flushes);
    const bool is_free = goes_into_flushed_copy(product);
    if (!readers.merges.empty() && !is_free) return;
    const auto takes = [&](Index reader) {
      if (!can_take_product(values_, reader, modifiers, rewriter_.options) || (!is_free && !reaches(product, reader)))
        return false;
      const Terms terms = terms_of(values_, reader);
      return (terms[0].product == product) != (terms[1].product == product);
    };
    if (!is_free && !std::ranges::all_of(readers.instructions, takes)) return;
    products_[product].uses = is_free ? 1 : readers.instructions.size();
    for (const Index reader : readers.instructions) {
      if (takes(reader)) terms_[reader] = terms_of(values_, reader);
    }
  }

  /// 0 for what cannot be fused.
  std::size_t uses_of(const Fusion& term) const {
    const auto product = products_.find(term.product);
    return product != products_.end() && product->second.available ? product->second.uses : 0;
  }

  void take_single_use(Index add) {
    if (FloatModifiers(rewriter_.at(add)).type->paired) return;
    const Terms terms = terms_[add];
    for (const std::size_t k : {0U, 1U}) {
      if (uses_of(terms[k]) != 1) continue;
      if (!doubles(terms, terms[k].product)) rewriter_.fusions[add] = terms[k];
      return close(add, k);
    }
  }

  /// ptxas makes `a + b < 0` the comparison of a with -b, which needs both rounded.
  void compare_terms(Index test) {
    const Instruction& instruction = rewriter_.at(test);
    const Facts& known = values_.facts[test];
    if (!is(instruction, Mnemonic::setp, Mnemonic::set) || !ends_in(instruction, f32) || !known.live || !known.plain ||
        known.reads.size() < 2 ||
        !is_one_of(numeric(instruction).comparison, {Comparison::lt, Comparison::gt, Comparison::ne, Comparison::geu,
                                                     Comparison::leu, Comparison::equ})) {
      return;
    }
    const std::size_t k = values_.source(test, 0).constant ? 1 : 0;
    const Index add = values_.all[values_.through_signs(values_.read(test, k), f32, false).of].instruction;
    const bool is_zero = (values_.source(test, 1 - k).constant.value_or(1) & ~f32.sign) == 0;
    if (!is_zero || add == none || rewriter_.fusions.contains(add)) return;
    if (!is_bare_f32(rewriter_.at(add), Mnemonic::add) && !is_bare_f32(rewriter_.at(add), Mnemonic::sub)) return;
    if (numeric(instruction).ftz) {
      Check check(rewriter_, test);
      for (const Operand& number : {check.source(add, 0), check.source(add, 1), check.result(add)})
        check.when(check.is_subnormal(number, f32));
      check.refuse("ptxas may compare the terms of this sum, and flush each of them");
    }
    if (const auto found = terms_.find(add); found != terms_.end()) {
      for (const Fusion& term : found->second) products_[term.product].available = false;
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
    rewriter_.fusions[add] = terms[k];
    close(add, k);
  }

  /// The other term is now needed rounded, which keeps it out of every further add.
  void close(Index add, std::size_t taken) {
    const Terms terms = terms_.extract(add).mapped();
    if (const auto product = products_.find(terms[1 - taken].product); product != products_.end())
      product->second.available = false;
  }

  /// ptxas makes `a * b + a * b` one product added to itself.
  bool doubles(const Terms& terms, Index product) const {
    const FloatModifiers modifiers(rewriter_.at(product));
    if (terms[0].negated || terms[1].negated) return false;
    const Index other = terms[0].product == product ? terms[1].product : terms[0].product;
    if (other == none || !is_loose_product(values_, other, rewriter_.options) ||
        !are_alike(rewriter_.at(other), rewriter_.at(product))) {
      return false;
    }
    const auto same = [&](std::size_t mine, std::size_t theirs) {
      const SignedCopy a = values_.through_signs(values_.read(product, mine), *modifiers.type, modifiers.flushes);
      const SignedCopy b = values_.through_signs(values_.read(other, theirs), *modifiers.type, modifiers.flushes);
      return values_.equal(a.of, b.of) && a.negated == b.negated;
    };
    return (same(0, 0) && same(1, 1)) || (same(0, 1) && same(1, 0));
  }

  Rewriter& rewriter_;
  const Values& values_;
  std::map<Index, Product> products_;
  std::map<Index, Terms> terms_;
};

}  // namespace

void predict_fusing(Rewriter& rewriter) { Fusing(rewriter).run(); }

}  // namespace ptxact::executor::rewrites
