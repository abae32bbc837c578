// Asks ptxas which products it merges, by its bytes alone. A rounding modifier keeps an instruction out of every
// fusion, and an `fma` spells one out. If the machine code stays the same after such a change, it already did that.
#include <fmt/core.h>

#include <span>

#include "passes.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// Instructions that read the same products. Respelling some of them alone could change what ptxas does with the rest.
using Group = std::vector<Index>;
/// Nothing stands for no fusion.
using Choice = std::optional<Fusion>;

class Settling {
 public:
  Settling(Rewriter& rewriter, const std::map<Index, Question>& questions)
      : rewriter_(rewriter), values_(rewriter.values), questions_(questions) {}

  void run() {
    std::vector<Group> spelled;
    for (Group& group : open_groups()) {
      if (respellings_of(group)) {
        spelled.push_back(std::move(group));
      } else {
        investigate(group);
      }
    }
    confirm(spelled);
  }

 private:
  std::vector<Group> open_groups() const {
    std::map<Index, Group> readers;
    for (const auto& [reader, question] : questions_) {
      for (const Fusion& choice : question.choices) readers[choice.product].push_back(reader);
    }
    std::vector<Group> groups;
    std::set<Index> grouped;
    for (const auto& [first, question] : questions_) {
      if (!question.is_open || !grouped.insert(first).second) continue;
      Group& group = groups.emplace_back(Group{first});
      for (std::size_t i = 0; i < group.size(); ++i) {
        for (const Fusion& choice : questions_.at(group[i]).choices) {
          for (const Index other : std::exchange(readers[choice.product], {})) {
            if (grouped.insert(other).second) group.push_back(other);
          }
        }
      }
    }
    return groups;
  }

  Choice chosen(Index reader) const {
    const auto found = rewriter_.fusions.find(reader);
    return found != rewriter_.fusions.end() ? Choice(found->second) : std::nullopt;
  }

  void choose(Index reader, const Choice& choice) {
    rewriter_.fusions.erase(reader);
    if (choice) rewriter_.fusions.emplace(reader, *choice);
  }

  /// The change that keeps a sum or a product out of every fusion, if PTX has one.
  std::optional<Respelling> pin(Index i) const {
    const Instruction& instruction = rewriter_.at(i);
    if (rewriter_.expansion_of(i) != nullptr || always_fuses(FloatModifiers(instruction).type, rewriter_.options))
      return std::nullopt;
    return rewriter_.respell(i, std::string(spelling(instruction)).insert(3, ".rn"), instruction.operands);
  }

  std::optional<Respelling> pin_apart(Index reader) const {
    return pin(is_sum(rewriter_.at(reader)) ? reader : questions_.at(reader).choices.front().product);
  }

  std::optional<CodeHash> code_with(const std::optional<Respelling>& change) {
    return change ? rewriter_.code_with({&*change, 1}) : std::nullopt;
  }
  bool agrees(const std::optional<Respelling>& change) { return change && rewriter_.ptxas_agrees({&*change, 1}); }

  /// Adds the `fma` that a sum stands for, and a copy of each factor that is overwritten.
  void spell_fused(Index sum, const Fusion& fusion, std::map<Index, Respelling>& changes) const {
    const Instruction& add = rewriter_.at(sum);
    const Instruction& multiply = rewriter_.at(fusion.product);
    const FloatModifiers modifiers(add);
    const FloatType& type = *modifiers.type;
    const auto text_of = [&](const Operand& operand) { return to_text(operand, values_.function, rewriter_.module); };
    std::array<std::string, 3> sources{"", "", text_of(add.operands[2 - fusion.source])};
    std::string copies;
    for (const Index k : {0U, 1U}) {
      const Operand& factor = multiply.operands[k + 1];
      sources[k] = text_of(factor);
      if (!factor.is(Operand::Kind::reg) || values_.writes[factor.index] == 1) continue;
      const std::string copy = fmt::format("%ptxact_{}_{}", fusion.product, k);
      copies += fmt::format(".reg .b{0} {1}; mov.b{0} {1}, {2}; ", type.bits, copy, std::exchange(sources[k], copy));
    }
    if (!copies.empty()) {
      Respelling& kept = changes[fusion.product] =
          rewriter_.respell(fusion.product, spelling(multiply), multiply.operands);
      kept.text.insert(0, copies);
    }
    std::string text;
    const auto negate = [&](std::size_t k) {
      const std::string negated = fmt::format("%ptxact_{}_minus_{}", sum, k);
      text += fmt::format(fmt::runtime(&type == &f32x2 ? ".reg .b64 {0}; {{ .reg .b32 %a, %b; mov.b64 {{%a, %b}}, {1}; "
                                                         "neg.f32 %a, %a; neg.f32 %b, %b; mov.b64 {0}, {{%a, %b}}; }} "
                                                       : ".reg .b{2} {0}; neg.{3} {0}, {1}; "),
                          negated, std::exchange(sources[k], negated), type.bits, type.name);
    };
    const Value& first = values_.source(fusion.product, 0);
    if (fusion.negated) negate((first.constant || first.in_bank) != negates_other_factor_ ? 1 : 0);
    if (fusion.source == 0 && is(add, Mnemonic::sub)) negate(2);
    Respelling& fused = changes[sum] = rewriter_.respell(sum, fused_opcode(modifiers), {add.operands[0]});
    fused.text = fmt::format("{}{}, {}, {}, {}", text, fused.text, sources[0], sources[1], sources[2]);
  }

  /// The changes that spell out the present choices, if PTX can.
  std::optional<std::vector<Respelling>> respellings_of(std::span<const Index> readers) const {
    std::map<Index, Respelling> changes;
    for (const Index reader : readers) {
      if (const Choice choice = chosen(reader)) {
        if (!is_sum(rewriter_.at(reader)) || rewriter_.expansion_of(choice->product) != nullptr) return std::nullopt;
        spell_fused(reader, *choice, changes);
      } else if (const std::optional<Respelling> pinned = pin_apart(reader)) {
        changes[is_sum(rewriter_.at(reader)) ? reader : questions_.at(reader).choices.front().product] = *pinned;
      } else {
        return std::nullopt;
      }
    }
    std::vector<Respelling> all;
    for (auto& [index, change] : changes) all.push_back(std::move(change));
    return all;
  }

  bool is_proven(std::span<const Index> readers) {
    const auto changes = respellings_of(readers);
    return changes && rewriter_.ptxas_agrees(*changes);
  }

  /// One run proves all the groups, as a rule. If not, they are halved until the wrong ones are found.
  void confirm(std::span<const Group> groups) {
    Group all;
    for (const Group& group : groups) all.insert(all.end(), group.begin(), group.end());
    if (all.empty() || is_proven(all)) return;
    if (groups.size() == 1) return investigate(all);
    confirm(groups.first(groups.size() / 2));
    confirm(groups.subspan(groups.size() / 2));
  }

  /// The merges that the bytes do not rule out, the predicted one first. None if the reader is proven to stay apart.
  std::vector<Choice> possible_choices(Index reader) {
    std::vector<Choice> possible;
    if (agrees(pin_apart(reader))) return possible;
    const Question& question = questions_.at(reader);
    for (const Fusion& fusion : question.choices) {
      if (!agrees(pin(fusion.product)))
        possible.insert(fusion == chosen(reader) ? possible.begin() : possible.end(), fusion);
    }
    if (!possible.empty() || question.has_hidden_choice) possible.emplace_back();
    return possible;
  }

  /// Spells out the first few combinations of choices, and keeps one that ptxas agrees with.
  bool try_combinations(const Group& readers, const std::vector<std::vector<Choice>>& possible) {
    constexpr std::size_t most_tries = 9;
    for (std::size_t number = 0; number < most_tries; ++number) {
      std::size_t rest = number;
      for (std::size_t i = 0; i < readers.size(); ++i) {
        choose(readers[i], possible[i][rest % possible[i].size()]);
        rest /= possible[i].size();
      }
      if (rest != 0) return false;
      if (is_proven(readers)) return true;
      if (std::ranges::none_of(readers, [&](Index reader) { return chosen(reader).value_or(Fusion{}).negated; }))
        continue;
      negates_other_factor_ = true;
      const bool is_proven_so = is_proven(readers);
      negates_other_factor_ = false;
      if (is_proven_so) return true;
    }
    return false;
  }

  /// Where a merge cannot be spelled, or spelling it moves other code: if pinning the reader changes the code, and only
  /// one product can be the cause, the two are merged. That holds for every copy only if there is just one.
  bool is_only_cause(Index reader, const std::vector<Choice>& possible) {
    const Question& question = questions_.at(reader);
    if (question.has_hidden_choice || possible.size() != 2) return false;
    // A division costs too much to copy.
    const Index product = possible.front().value_or(Fusion{}).product;
    const bool is_division = product != none && rewriter_.expansion_of(product) != nullptr &&
                             possible.front() == predicted_.at(reader) && !rewriter_.options.gets_scale;
    return (!question.may_be_copied || is_division) && code_with(pin_apart(reader)).has_value();
  }

  void investigate(const Group& group) {
    Group readers;
    std::vector<std::vector<Choice>> possible;
    for (const Index reader : group) {
      predicted_[reader] = chosen(reader);
      std::vector<Choice> choices = possible_choices(reader);
      if (choices.empty()) {
        choose(reader, std::nullopt);
      } else {
        readers.push_back(reader);
        possible.push_back(std::move(choices));
      }
    }
    if (readers.empty() || try_combinations(readers, possible)) return;
    for (std::size_t i = 0; i < readers.size(); ++i) {
      const Index reader = readers[i];
      const bool is_settled = is_only_cause(reader, possible[i]);
      choose(reader, is_settled ? possible[i].front() : predicted_.at(reader));
      if (!is_settled) rewriter_.unsettled.emplace(reader, questions_.at(reader));
    }
  }

  Rewriter& rewriter_;
  const Values& values_;
  const std::map<Index, Question>& questions_;
  std::map<Index, Choice> predicted_;
  /// Either factor can carry a minus sign, and the bytes agree only for the one that ptxas chose.
  bool negates_other_factor_ = false;
};

}  // namespace

void settle(Rewriter& rewriter, const std::map<Index, Question>& questions) { Settling(rewriter, questions).run(); }

}  // namespace ptxact::executor::rewrites
