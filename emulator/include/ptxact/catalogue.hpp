// The catalogue in constant expressions. <ptxact/lookup.hpp> has patterns and error messages.
#pragma once

#include <cstddef>
#include <ptxact/detail/grammar.hpp>
#include <ptxact/form.hpp>

namespace ptxact {

/// The number of catalogue entries. The 256 tables of `lop3` count as one.
inline constexpr int form_count = detail::grammar.form_count;

/// The `Form::id` of a form in any spelling that ptxas takes, or -1.
constexpr int find_form_id(const char* text, std::size_t length) {
  const int table = detail::trailing_table(text, length);
  const detail::Spelling spelling = detail::split_spelling(text, table < 0 ? length : length - 5);
  for (int i = 0; i < detail::rule_count; ++i) {
    const int index = detail::match(detail::grammar, detail::grammar.rules[i], spelling);
    if (index < 0) continue;
    return detail::rules[i].signature.has_immediate == (table >= 0) ? (index << 8) | (table < 0 ? 0 : table) : -1;
  }
  return -1;
}

namespace detail {

/// The rule that has this catalogue entry.
constexpr int rule_of(int index) {
  int low = 0;
  for (int high = rule_count; high - low > 1;) {
    const int middle = (low + high) / 2;
    (grammar.rules[middle].first_form <= index ? low : high) = middle;
  }
  return low;
}

constexpr bool has_immediate(const Form& form) { return rules[rule_of(form.index)].signature.has_immediate; }

constexpr void apply_signature(Form& form, const Signature& signature, const NamedTypes& types) {
  form.named_type = types.shapes[0].type;
  form.feed = signature.feed;
  form.result = signature.result.resolve(types);
  for (const RegisterRule& source : signature.sources) {
    if (source.origin != RegisterRule::Origin::unused) form.source[form.source_count++] = source.resolve(types);
  }
}

}  // namespace detail

/// The form with a valid id.
constexpr Form form_with_id(int id) {
  const int index = id >> 8;
  const int which = detail::rule_of(index);
  const detail::Rule& rule = detail::rules[which];
  const detail::ParsedRule& parsed = detail::grammar.rules[which];

  Form form{.index = index,
            .family = rule.family,
            .quirk = rule.quirk,
            .lowest_target = rule.lowest_target,
            .composed_from_sm = rule.composed_from_sm};
  detail::NamedTypes types;
  int length = 0;
  int stride = parsed.form_count;
  for (int i = 0; i < parsed.slot_count; ++i) {
    const detail::Slot& slot = parsed.slots[i];
    stride /= slot.choices;
    const int position = ((index - parsed.first_form) / stride % slot.choices) - (slot.choices - slot.word_count);
    if (position < 0 || slot.presence == detail::Presence::ignored) continue;
    const detail::Word word = detail::grammar.words[slot.first_word + position];
    if (i == 0) {
      detail::look_up(detail::op_words, word, form.op);
    } else if (slot.is_type) {
      detail::look_up(detail::shape_words, word, types.shapes[types.count++]);
    } else {
      detail::apply_modifier(form, word);
    }
    if (i != 0) form.name[length++] = '.';
    if (word == detail::scaled_word) {
      for (const char* rest = detail::scaled_spelling; *rest != '\0'; ++rest) form.name[length++] = *rest;
    } else {
      for (detail::Word rest = word; rest != 0; rest >>= 6) form.name[length++] = detail::word_alphabet[rest & 63];
    }
  }
  detail::apply_signature(form, rule.signature, types);

  if (rule.signature.has_immediate) {
    form.table = static_cast<std::uint8_t>(id);
    const char* const digits = "0123456789abcdef";
    const char suffix[] = {'.', '0', 'x', digits[form.table >> 4], digits[form.table & 15]};
    for (const char character : suffix) form.name[length++] = character;
  }
  return form;
}

/// Entry `index` of the catalogue, from 0 to `form_count - 1`.
constexpr Form form_at(int index) { return form_with_id((index << 8) | detail::listed_lop3_table); }

constexpr const char* name_of(Family family) { return detail::spelling_in(detail::family_words, family); }

/// `f16x2`, `s8x4`, `u32` and so on.
constexpr const char* name_of(Shape shape) { return detail::spelling_in(detail::shape_words, shape); }

}  // namespace ptxact
