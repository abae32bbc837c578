// The rules' syntax, parsed once: a row of slots a rule, whose choices count off its forms.
#pragma once

#include <cstddef>
#include <ptxact/detail/rules.hpp>
#include <ptxact/detail/words.hpp>

namespace ptxact::detail {

inline constexpr int max_words = 7;
inline constexpr int rule_count = sizeof(rules) / sizeof(rules[0]);

enum class Presence : std::uint8_t { required, optional, defaulted, ignored };

struct Slot {
  Presence presence = Presence::required;
  bool is_type = false;
  /// Where this slot's alternatives stand in `Grammar::words`.
  int first_word = 0;
  int word_count = 0;
  /// For an optional slot, choice 0 is its absence.
  int choices = 0;
};

struct ParsedRule {
  Slot slots[max_words]{};
  int slot_count = 0;
  int first_form = 0;
  int form_count = 1;
  /// All of the syntax was understood.
  bool is_whole = false;
};

template <std::size_t RuleCount>
struct Grammar {
  ParsedRule rules[RuleCount]{};
  Word words[RuleCount * 16]{};
  /// Another spelling for the word at the same place, or 0.
  Word synonyms[RuleCount * 16]{};
  int word_count = 0;
  int form_count = 0;
};

constexpr bool is_type_word(Word key) {
  Shape shape;
  return look_up(shape_words, key, shape);
}

constexpr Word parse_word(const char*& text) {
  const char* const start = text;
  while ((*text >= 'a' && *text <= 'z') || (*text >= '0' && *text <= '9') || *text == 'N' || *text == ':') ++text;
  return word(start, text - start);
}

/// Leaves `text` at the space or the end that follows the slot.
template <std::size_t RuleCount>
constexpr Slot parse_slot(const char*& text, Grammar<RuleCount>& grammar) {
  Slot slot{.first_word = grammar.word_count};
  if (*text == '[') slot.presence = Presence::optional;
  if (*text == '(') slot.presence = Presence::defaulted;
  if (*text == '<') slot.presence = Presence::ignored;
  const int bracket = slot.presence == Presence::required ? 0 : 1;
  text += bracket;
  for (bool more = true; more; text += more ? 1 : bracket) {
    grammar.words[grammar.word_count] = parse_word(text);
    if (*text == '=') grammar.synonyms[grammar.word_count] = parse_word(++text);
    ++grammar.word_count;
    more = *text == '|';
  }
  slot.word_count = grammar.word_count - slot.first_word;
  slot.choices =
      slot.presence == Presence::ignored ? 1 : slot.word_count + (slot.presence == Presence::optional ? 1 : 0);
  return slot;
}

/// Each entry has a `syntax`.
template <class Entry, std::size_t RuleCount>
constexpr Grammar<RuleCount> parse_rules(const Entry (&entries)[RuleCount]) {
  Grammar<RuleCount> parsed;
  for (std::size_t i = 0; i < RuleCount; ++i) {
    ParsedRule& rule = parsed.rules[i];
    const char* text = entries[i].syntax;
    do {
      Slot& slot = rule.slots[rule.slot_count] = parse_slot(text, parsed);
      slot.is_type =
          rule.slot_count++ != 0 && slot.presence == Presence::required && is_type_word(parsed.words[slot.first_word]);
      rule.form_count *= slot.choices;
    } while (*text++ == ' ');
    rule.is_whole = text[-1] == '\0';
    rule.first_form = parsed.form_count;
    parsed.form_count += rule.form_count;
  }
  return parsed;
}

inline constexpr auto grammar = parse_rules(rules);

/// A name as a user wrote it, cut at the dots. As in ptxas, only the types have an order.
struct Spelling {
  Word op = no_word;
  Word modifiers[max_words]{};
  Word types[max_words]{};
  int modifier_count = 0;
  int type_count = 0;
};

constexpr Spelling split_spelling(const char* text, std::size_t length) {
  Spelling spelling;
  for (std::size_t start = 0, end = 0; start <= length; start = ++end) {
    while (end < length && text[end] != '.') ++end;
    const Word next = word(text + start, end - start);
    if (spelling.modifier_count + spelling.type_count == max_words) return {};
    if (start == 0) {
      spelling.op = next;
    } else if (is_type_word(next)) {
      spelling.types[spelling.type_count++] = next;
    } else {
      spelling.modifiers[spelling.modifier_count++] = next;
    }
  }
  return spelling;
}

template <std::size_t RuleCount>
constexpr int position_in(const Grammar<RuleCount>& parsed, const Slot& slot, Word key) {
  for (int i = 0; i < slot.word_count; ++i) {
    if (parsed.words[slot.first_word + i] == key || parsed.synonyms[slot.first_word + i] == key) return i;
  }
  return -1;
}

/// The index of the rule's form that is spelt so, or -1.
template <std::size_t RuleCount>
constexpr int match(const Grammar<RuleCount>& parsed, const ParsedRule& rule, const Spelling& spelling) {
  int ordinal = position_in(parsed, rule.slots[0], spelling.op);
  if (ordinal < 0) return -1;
  int types_used = 0;
  int modifiers_used = 0;
  for (int i = 1; i < rule.slot_count; ++i) {
    const Slot& slot = rule.slots[i];
    int position = -1;
    if (slot.is_type) {
      if (types_used == spelling.type_count) return -1;
      position = position_in(parsed, slot, spelling.types[types_used++]);
    } else {
      for (int m = 0; m < spelling.modifier_count && position < 0; ++m)
        position = position_in(parsed, slot, spelling.modifiers[m]);
      if (position >= 0) ++modifiers_used;
    }
    if (slot.presence == Presence::optional) ++position;
    if (position < 0 && slot.presence == Presence::required) return -1;
    ordinal = (ordinal * slot.choices) + (position < 0 || slot.presence == Presence::ignored ? 0 : position);
  }
  const bool all_used = types_used == spelling.type_count && modifiers_used == spelling.modifier_count;
  return all_used ? rule.first_form + ordinal : -1;
}

/// The table that the last five characters give, as in `.0xea`, or -1.
constexpr int trailing_table(const char* text, std::size_t length) {
  if (length < 5 || text[length - 5] != '.' || text[length - 4] != '0' || text[length - 3] != 'x') return -1;
  int table = 0;
  for (std::size_t i = length - 2; i < length; ++i) {
    const bool is_digit = text[i] >= '0' && text[i] <= '9';
    const int letter = (text[i] | 0x20) - 'a';
    if (!is_digit && (letter < 0 || letter > 5)) return -1;
    table = (table * 16) + (is_digit ? text[i] - '0' : letter + 10);
  }
  return table;
}

}  // namespace ptxact::detail
