// Asks ptxas which products it merges, by its bytes alone. A rounding modifier keeps an instruction out of every
// merge, and an `fma` spells one out. If the machine code stays the same after such a change, it already did that.
#include <span>
#include <utility>

#include "respelling.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// Instructions that read the same products. Respelling some of them alone could change what ptxas does with the rest.
using Group = std::vector<Index>;
/// Nothing stands for no merge.
using Choice = std::optional<Fusion>;

class Settling {
 public:
  Settling(Rewriter& rewriter, const std::map<Index, Question>& questions)
      : rewriter_(rewriter), values_(rewriter.values), questions_(questions) {}

  void run() {
    std::vector<Group> spelled;
    for (Group& group : open_groups()) {
      if (respelled(group).changes()) {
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

  /// What to pin, to keep a reader from taking any product.
  Index pinned_for(Index reader) const {
    return is_sum(rewriter_.at(reader)) ? reader : questions_.at(reader).choices.front().product;
  }

  Respeller pinned(Index instruction) const { return Respeller(rewriter_).pin(instruction); }

  /// Spells out the present choices.
  Respeller respelled(std::span<const Index> readers, Respeller::Sign sign = {}) const {
    Respeller respeller(rewriter_, sign);
    for (const Index reader : readers) {
      const Choice choice = chosen(reader);
      choice ? respeller.fuse(reader, *choice) : respeller.pin(pinned_for(reader));
    }
    return respeller;
  }

  bool is_proven(const Respeller& respeller) {
    const auto changes = respeller.changes();
    return changes && rewriter_.ptxas_agrees(*changes);
  }

  /// One run proves all the groups, as a rule. If not, they are halved until the wrong ones are found.
  void confirm(std::span<const Group> groups) {
    Group all;
    for (const Group& group : groups) all.insert(all.end(), group.begin(), group.end());
    if (all.empty() || is_proven(respelled(all))) return;
    if (groups.size() == 1) return investigate(all);
    confirm(groups.first(groups.size() / 2));
    confirm(groups.subspan(groups.size() / 2));
  }

  /// The merges that the bytes do not rule out, the predicted one first. None if the reader is proven to stay apart.
  std::vector<Choice> possible_choices(Index reader) {
    std::vector<Choice> possible;
    if (is_proven(pinned(pinned_for(reader)))) return possible;
    const Question& question = questions_.at(reader);
    for (const Fusion& fusion : question.choices) {
      // ptxas cancels `2 * x - x` even if the product is pinned.
      if ((is_sum(rewriter_.at(reader)) && cancels(values_, reader, fusion)) || !is_proven(pinned(fusion.product)))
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
      const auto is_negated = [&](Index reader) { return chosen(reader).value_or(Fusion{}).negated; };
      if (is_proven(respelled(readers)) ||
          (std::ranges::any_of(readers, is_negated) && is_proven(respelled(readers, Respeller::Sign::on_other_factor))))
        return true;
    }
    return false;
  }

  /// Where a merge cannot be spelled, or spelling it moves other code: if pinning the reader changes the code, and only
  /// one product can be the cause, the two are merged. That holds for every copy only if there is just one.
  bool is_only_cause(Index reader, const std::vector<Choice>& possible) {
    const Question& question = questions_.at(reader);
    if (question.has_hidden_choice || possible.size() != 2 || rewriter_.has_several_codes()) return false;
    // A division costs too much to copy.
    const Index product = possible.front().value_or(Fusion{}).product;
    const bool is_division = product != none && rewriter_.expansion_of(product) != nullptr &&
                             possible.front() == predicted_.at(reader) && !rewriter_.options.gets_scale;
    // A pin can change the code of a sum of halves that was never fused, so there it only confirms our rules.
    const bool is_wide = names(rewriter_.at(reader), f32) || names(rewriter_.at(reader), f64);
    const bool may_infer = is_wide || possible.front() == predicted_.at(reader);
    const auto changes = pinned(pinned_for(reader)).changes();
    return (!question.may_be_copied || is_division) && may_infer && changes && rewriter_.code_with(*changes);
  }

  /// The instructions that name a sum's result, if they are few and can be given another register in its place.
  std::vector<Index> readers_to_split(Index sum) const {
    constexpr std::size_t most_readers = 4;
    std::vector<Index> readers;
    std::ranges::copy_if(values_.order, std::back_inserter(readers), [&](Index i) {
      return std::ranges::count(values_.facts[i].reads, values_.facts[sum].results[0]) != 0 &&
             rewriter_.expansion_of(i) == nullptr && !rewriter_.editor.changes_any(i, i);
    });
    return readers.size() <= most_readers && is_sum(rewriter_.at(sum)) ? readers : std::vector<Index>{};
  }

  /// ptxas may compute a sum twice, and fuse just one of the copies. This finds which readers get that one.
  bool try_splitting(Index sum, const std::vector<Choice>& possible) {
    const std::vector<Index> readers = readers_to_split(sum);
    for (const Choice& choice : possible) {
      const Fusion fusion = choice.value_or(Fusion{});
      if (!choice || cancels(values_, sum, fusion)) continue;
      for (unsigned subset = 1; subset < 1U << readers.size(); ++subset) {
        FusedCopy copy{fusion};
        for (std::size_t i = 0; i < readers.size(); ++i) {
          if ((subset >> i & 1) != 0) copy.readers.push_back(readers[i]);
        }
        if (!is_proven(Respeller(rewriter_).split(sum, copy))) continue;
        rewriter_.fused_copies.emplace(sum, std::move(copy));
        return true;
      }
    }
    return false;
  }

  /// Whether ptxas may have disagreed by chance. That a division merges as our rules say needs no such explanation.
  bool may_be_chance(Index reader) {
    const Choice predicted = predicted_.at(reader);
    if (predicted && rewriter_.expansion_of(predicted->product) != nullptr) return false;
    return pinned(pinned_for(reader)).changes() && rewriter_.find_other_codes(pinned_for(reader));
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
    if (std::ranges::any_of(readers, [&](Index reader) { return may_be_chance(reader); })) {
      for (const Index reader : group) choose(reader, predicted_.at(reader));
      return investigate(group);
    }
    for (std::size_t i = 0; i < readers.size(); ++i) {
      const Index reader = readers[i];
      if (is_only_cause(reader, possible[i])) {
        choose(reader, possible[i].front());
      } else if (!questions_.at(reader).has_hidden_choice && try_splitting(reader, possible[i])) {
        choose(reader, std::nullopt);
      } else {
        choose(reader, predicted_.at(reader));
        rewriter_.unsettled.emplace(reader, questions_.at(reader));
      }
    }
  }

  Rewriter& rewriter_;
  const Values& values_;
  const std::map<Index, Question>& questions_;
  std::map<Index, Choice> predicted_;
};

}  // namespace

void settle(Rewriter& rewriter, const std::map<Index, Question>& questions) { Settling(rewriter, questions).run(); }

}  // namespace ptxact::executor::rewrites
