// What makes a rule wrong. The library asserts that none is, so a wrong one fails the build.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/detail/grammar.hpp>
#include <ptxact/model.hpp>
#include <type_traits>

namespace ptxact::detail {

enum class RuleFault : std::uint8_t {
  none,
  malformed_syntax,
  unknown_operation,
  unknown_word,
  no_type,
  no_lane_function
};

struct IsComputed {
  template <class Chosen>
  constexpr bool operator()(Chosen /*lane*/) const {
    return !std::is_same_v<Chosen, Lane<no_lane>>;
  }
};

/// Whether each of the rule's operations has a lane function for each type that its first source may have.
template <std::size_t RuleCount>
constexpr bool has_lane_functions(const Grammar<RuleCount>& parsed, const ParsedRule& syntax, const Rule& rule) {
  Form form;
  NamedTypes types;
  const Slot* type_slots[3]{};
  for (int i = 1; i < syntax.slot_count; ++i) {
    const Slot& slot = syntax.slots[i];
    if (!slot.is_type) continue;
    type_slots[types.count] = &slot;
    look_up(shape_words, parsed.words[slot.first_word], types.shapes[types.count++]);
  }
  for (int place = 0; place < types.count; ++place) {
    for (int type = 0; type < type_slots[place]->word_count; ++type) {
      look_up(shape_words, parsed.words[type_slots[place]->first_word + type], types.shapes[place]);
      form.source[0] = rule.signature.sources[0].resolve(types);
      for (int op = 0; op < syntax.slots[0].word_count; ++op) {
        look_up(op_words, parsed.words[syntax.slots[0].first_word + op], form.op);
        if (!with_lane_function(form, IsComputed{})) return false;
      }
    }
  }
  return true;
}

template <std::size_t RuleCount>
constexpr RuleFault fault_of(const Grammar<RuleCount>& parsed, const ParsedRule& syntax, const Rule& rule) {
  if (!syntax.is_whole) return RuleFault::malformed_syntax;
  bool has_type = false;
  for (int i = 0; i < syntax.slot_count; ++i) {
    const Slot& slot = syntax.slots[i];
    has_type |= slot.is_type;
    for (int choice = 0; choice < slot.word_count; ++choice) {
      const Word key = parsed.words[slot.first_word + choice];
      Form scratch;
      if (key == no_word) return RuleFault::malformed_syntax;
      if (i == 0 && !look_up(op_words, key, scratch.op)) return RuleFault::unknown_operation;
      if (i != 0 && !(slot.is_type ? is_type_word(key) : apply_modifier(scratch, key))) return RuleFault::unknown_word;
    }
  }
  if (!has_type) return RuleFault::no_type;
  return has_lane_functions(parsed, syntax, rule) ? RuleFault::none : RuleFault::no_lane_function;
}

struct RuleVerdict {
  RuleFault fault = RuleFault::none;
  /// The rule's place in its table.
  int rule = 0;
};

template <std::size_t RuleCount>
constexpr RuleVerdict first_fault(const Rule (&table)[RuleCount]) {
  const Grammar<RuleCount> parsed = parse_rules(table);
  for (std::size_t i = 0; i < RuleCount; ++i) {
    const RuleFault fault = fault_of(parsed, parsed.rules[i], table[i]);
    if (fault != RuleFault::none) return {fault, static_cast<int>(i)};
  }
  return {};
}

/// The compiler's message shows both arguments.
template <RuleFault Fault, int RuleNumber>
constexpr bool no_rule_has_a_fault() {
  static_assert(Fault == RuleFault::none, "ptxact: a rule of the catalogue is wrong");
  return true;
}

}  // namespace ptxact::detail
