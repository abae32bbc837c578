// Which merges our rules leave open. ptxas unrolls loops, hoists and sinks code, computes again what is cheap and
// removes dead code, both before and after it fuses. Only a product that none of that can reach is certain.
#include <span>

#include "passes.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// Whether ptxas removes it only after it has fused once, which may leave a product with fewer readers.
bool goes_late(const Values& values, Index i) {
  const Facts& known = values.facts[i];
  const Mnemonic name = mnemonic_of(values.function.body[i]);
  if (is_shuffle(values.function.body[i]) || name == Mnemonic::mma)
    return std::ranges::none_of(known.results, [&](Index result) { return values.all[result].live; });
  if (known.is_bounded_to_constant) return true;
  const auto is_constant = [&](Index value) { return values.all[values.all[value].same].constant.has_value(); };
  if (!known.plain || std::ranges::all_of(known.reads, is_constant)) return false;
  return decide_by_range(values, i) ||
         (is_one_of(name, {Mnemonic::setp, Mnemonic::set}) && is_constant(known.results[0]));
}

class Survey {
 public:
  explicit Survey(const Rewriter& rewriter)
      : rewriter_(rewriter),
        values_(rewriter.values),
        needed_in_(values_.facts.size(), nowhere),
        fans_out_(values_.facts.size()) {
    const auto is_local = [](const Variable& variable) { return variable.space == StateSpace::local; };
    trusts_rules_ = rewriter.options.follows_rules && !rewriter.options.gets_scale &&
                    std::ranges::none_of(values_.function.variables, is_local) &&
                    std::ranges::none_of(values_.order, [&](Index i) { return goes_late(values_, i); });
    has_calls_ = std::ranges::any_of(values_.order, [&](Index i) { return expands_to_branches(rewriter.at(i)); });
    const auto is_wrapped = [](const Instruction& made) { return is_approximate(made) && !numeric(made).ftz; };
    has_wrapped_approximations_ = std::ranges::any_of(values_.function.body, is_wrapped) ||
                                  std::ranges::any_of(rewriter.expansions, is_wrapped, &Expansion::original);
    std::for_each(values_.order.rbegin(), values_.order.rend(), [&](Index i) { follow_readers(i); });
  }

  bool is_certain(Index product, const Readers& readers) const {
    const auto apart = [&](Index reader) { return is_apart(product, reader); };
    if (!trusts_rules_ || !readers.merges.empty() || std::ranges::any_of(readers.instructions, apart)) return false;
    if (!has_wrapped_approximations_ &&
        std::ranges::all_of(readers.instructions, [&](Index reader) { return stays(reader); }))
      return true;
    // A lone reader takes its product along when it moves, if the factors are still there.
    const auto is_rewritten = [&](const Operand& factor) {
      return factor.is(Operand::Kind::reg) && values_.writes[factor.index] > 1;
    };
    return readers.instructions.size() == 1 &&
           !((has_calls_ || has_wrapped_approximations_) && fans_out_[readers.instructions[0]]) &&
           std::ranges::none_of(std::span(rewriter_.at(product).operands).subspan(1), is_rewritten);
  }

  /// Adds what one reader may do with the product.
  void add_choice(Question& question, const Fusion& choice, bool is_certain, Index reader) const {
    question.choices.push_back(choice);
    question.is_open = question.is_open || !is_certain;
    question.may_be_copied = question.may_be_copied || rewriter_.options.gets_scale ||
                             (fans_out_[reader] && !stays(reader)) ||
                             (in_loop(reader) && is_apart(choice.product, reader));
  }

  bool in_loop(Index instruction) const { return values_.flow.blocks[values_.flow.block_of[instruction]].in_loop; }

 private:
  static constexpr Index nowhere = none;
  static constexpr Index several = none - 1;

  /// An instruction that ptxas guards with a branch is in a block of its own.
  Index place_of(Index i) const {
    const Instruction& instruction = rewriter_.at(i);
    const bool is_alone =
        values_.facts[i].guard != none && !is_arithmetic(instruction) && !is(instruction, Mnemonic::bra);
    const bool goes_to_call = accesses_parameter(instruction, Mnemonic::st, values_.function);
    return is_alone || goes_to_call ? own_place(i) : values_.facts[i].region;
  }
  static Index own_place(Index i) { return (Index{1} << 31) + i; }
  bool is_apart(Index product, Index reader) const { return place_of(reader) != values_.facts[product].region; }
  bool stays(Index i) const { return needed_in_[i] == values_.facts[i].region; }

  /// Finds where the instruction's result is needed in the end, through any arithmetic.
  void follow_readers(Index i) {
    const Facts& known = values_.facts[i];
    Index& place = needed_in_[i];
    if (!is_arithmetic(rewriter_.at(i)) || expands_to_branches(rewriter_.at(i))) {
      place = place_of(i);
      return;
    }
    const auto join = [&](Index other, bool fans_out) {
      fans_out_[i] = fans_out_[i] || fans_out || place != nowhere;
      place = place == nowhere || place == other ? other : several;
    };
    for (const auto* results : {&known.results, &known.merged}) {
      for (const Index result : *results) {
        for (const Index reader : values_.all[result].readers) join(needed_in_[reader], fans_out_[reader]);
        for (const Index merge : values_.all[result].merges) {
          if (std::ranges::count(known.merged, merge) == 0) join(own_place(i), false);
        }
      }
    }
  }

  const Rewriter& rewriter_;
  const Values& values_;
  std::vector<Index> needed_in_;
  /// Whether the result, or any arithmetic on it, has several readers.
  std::vector<bool> fans_out_;
  bool trusts_rules_ = false;
  bool has_calls_ = false;
  /// Without `.ftz` ptxas puts branches round an approximation at first, and may move any code across them.
  bool has_wrapped_approximations_ = false;
};

/// Whether the value follows by sums alone from `counter` or, if that is `none`, from a value that so feeds itself.
bool is_running_sum(const Values& values, Index index, const FloatType& type, Index counter = none, int depth = 6) {
  index = values.through_signs(values.all[index].same, type, true).of;
  const Value& value = values.all[index];
  if (value.merge_block != none && values.flow.is_loop_header(value.merge_block))
    return counter == none ? is_running_sum(values, value.inputs[0], type, index) : index == counter;
  const bool adds = value.instruction != none && is_sum(values.function.body[value.instruction]) &&
                    !FloatModifiers(values.function.body[value.instruction]).rounding;
  return depth > 0 && std::ranges::any_of(adds ? values.facts[value.instruction].reads : value.inputs, [&](Index from) {
           return is_running_sum(values, from, type, counter, depth - 1);
         });
}

class SumQuestions {
 public:
  explicit SumQuestions(const Rewriter& rewriter)
      : rewriter_(rewriter), values_(rewriter.values), survey_(rewriter), seen_(values_.all.size()) {}

  std::map<Index, Question> run() {
    const bool has_loop = std::ranges::any_of(values_.flow.blocks, &BasicBlock::in_loop);
    bool stores_product = false;
    for (const Index i : values_.order) {
      const Instruction& instruction = rewriter_.at(i);
      if (!is(instruction, Mnemonic::mul) || !values_.facts[i].live || !values_.facts[i].plain) continue;
      const FloatModifiers modifiers(instruction);
      if (modifiers.type == nullptr || (!rewriter_.options.fuse && !always_fuses(modifiers.type, rewriter_.options)))
        continue;
      const Readers readers(values_, values_.facts[i].results[0], *modifiers.type, modifiers.flushes);
      // ptxas may keep `x * c + k` as a running sum, and then forgets a `.sat`.
      const auto runs = [&](Index factor) { return is_running_sum(values_, factor, *modifiers.type); };
      if (!modifiers.rounding && survey_.in_loop(i) && std::ranges::any_of(values_.facts[i].reads, runs))
        suspect(readers.instructions);
      if (!is_loose_product(values_, i, rewriter_.options)) continue;
      const bool is_certain = survey_.is_certain(i, readers);
      for (const Index reader : readers.instructions) {
        if (can_take_product(values_, reader, modifiers, rewriter_.options))
          add_choices(i, readers, is_certain, reader);
        stores_product = stores_product || accesses(rewriter_.at(reader), Mnemonic::st, Space::local);
      }
      if (has_loop || !rewriter_.options.follows_rules) suspect_readers_of(readers.merges);
    }
    for (const Index i : values_.order) {
      if (stores_product && accesses(rewriter_.at(i), Mnemonic::ld, Space::local))
        suspect_readers_of(values_.facts[i].results);
    }
    return std::move(questions_);
  }

 private:
  void add_choices(Index product, const Readers& readers, bool is_certain, Index sum) {
    const auto [first, second] = terms_of(values_, sum);
    if (first.product == product && second.product == product) return;
    if (first.product == product || second.product == product) {
      const Fusion& choice = first.product == product ? first : second;
      Question& question = questions_[sum];
      survey_.add_choice(question, choice, is_certain, sum);
      question.is_open = question.is_open || (readers.instructions.size() > 1 && cancels(values_, sum, choice));
    }
  }

  /// Marks the sums that may take a product, though we cannot say which.
  void suspect(std::span<const Index> readers) {
    for (const Index reader : readers) {
      const Instruction& instruction = rewriter_.at(reader);
      if (!is_sum(instruction) || !values_.facts[reader].plain) continue;
      const FloatModifiers modifiers(instruction);
      if (modifiers.type == nullptr || modifiers.has_others || modifiers.rounding) continue;
      questions_[reader].has_hidden_choice = questions_[reader].is_open = true;
    }
  }

  void suspect_readers_of(std::vector<Index> pending) {
    while (!pending.empty()) {
      const Index index = pending.back();
      pending.pop_back();
      if (seen_[index]) continue;
      seen_[index] = true;
      const Value& value = values_.all[index];
      suspect(value.readers);
      pending.insert(pending.end(), value.merges.begin(), value.merges.end());
      for (const Index reader : value.readers) {
        const Facts& known = values_.facts[reader];
        if (known.plain && values_.all[known.results[0]].signed_copy) pending.push_back(known.results[0]);
      }
    }
  }

  const Rewriter& rewriter_;
  const Values& values_;
  const Survey survey_;
  std::vector<bool> seen_;
  std::map<Index, Question> questions_;
};

}  // namespace

std::map<Index, Question> question_sums(const Rewriter& rewriter) { return SumQuestions(rewriter).run(); }

std::map<Index, Question> question_scales(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  std::optional<Survey> survey;
  std::map<Index, Question> questions;
  const std::vector<Index> left = products_left(rewriter);
  const std::set<Index> unfused(left.begin(), left.end());
  for (const Index product : values.order) {
    if (!is_loose_product(values, product, rewriter.options) || !names(rewriter.at(product), f32)) continue;
    const Index result = values.facts[product].results[0];
    const Readers readers(values, result, f32, true);
    std::optional<bool> is_certain;
    for (const Index reader : readers.instructions) {
      const bool flushes = flushes_by_multiply(rewriter.at(reader)) && !numeric(rewriter.at(product)).ftz;
      if (!values.facts[reader].plain || (!flushes && !scale_of(values, reader, result))) continue;
      // Pinning a product that a sum has taken changes the code in any case, so ptxas cannot be asked.
      if (!unfused.contains(product)) {
        rewriter.unsettled[reader].choices.push_back({product});
        continue;
      }
      if (!survey) survey.emplace(rewriter);
      if (!is_certain) is_certain = survey->is_certain(product, readers);
      Question& question = questions[reader];
      survey->add_choice(question, {product}, *is_certain, reader);
      // Only a copy of the product could merge here, and pinning the product may change its other readers' code.
      if (readers.instructions.size() > 1 && !rewriter.fusions.contains(reader)) question.may_be_copied = true;
    }
  }
  return questions;
}

}  // namespace ptxact::executor::rewrites
