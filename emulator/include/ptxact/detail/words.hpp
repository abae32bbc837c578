// The words between the dots of a form's name, and what each one means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/form.hpp>

namespace ptxact::detail {

/// Up to ten characters of six bits, the first lowest. Every `ptx<>` is looked up by the compiler's
/// interpreter, where comparing integers is many times cheaper than comparing strings.
using Word = std::uint64_t;
inline constexpr Word no_word = ~Word{0};
inline constexpr char word_alphabet[] = " abcdefghijklmnopqrstuvwxyz0123456789N";
/// The one longer word has a code that no character has.
inline constexpr char scaled_spelling[] = "scaled::n2::ue8m0";
inline constexpr Word scaled_word = 63;

constexpr Word word(const char* text, std::size_t length) {
  if (length == sizeof(scaled_spelling) - 1) {
    while (length != 0 && text[length - 1] == scaled_spelling[length - 1]) --length;
    return length == 0 ? scaled_word : no_word;
  }
  if (length == 0 || length > 10) return no_word;
  Word packed = 0;
  while (length-- > 0) {
    const char c = text[length];
    const int code = c >= 'a' && c <= 'z' ? c - 'a' + 1 : (c >= '0' && c <= '9' ? c - '0' + 27 : (c == 'N' ? 37 : 0));
    if (code == 0) return no_word;
    packed = (packed << 6) | code;
  }
  return packed;
}

template <std::size_t Size>
constexpr Word word(const char (&text)[Size]) {
  return word(text, Size - 1);
}

template <class Value>
struct Meaning {
  template <std::size_t Size>
  constexpr Meaning(const char (&text)[Size], Value meant) : spelling(text), key(word(text)), value(meant) {}

  const char* spelling;
  Word key;
  Value value;
};

/// Sets `value` if the table has the word.
template <class Value, std::size_t Size>
constexpr bool look_up(const Meaning<Value> (&table)[Size], Word key, Value& value) {
  for (std::size_t i = 0; i < Size; ++i) {
    if (table[i].key == key) {
      value = table[i].value;
      return true;
    }
  }
  return false;
}

template <class Value, std::size_t Size>
constexpr const char* spelling_in(const Meaning<Value> (&table)[Size], Value value) {
  for (const auto& meaning : table) {
    if (meaning.value == value) return meaning.spelling;
  }
  return "";
}

using Flag = bool Form::*;

// clang-format off
inline constexpr Meaning<Family> family_words[] = {
    {"f32x2", Family::f32x2}, {"f32", Family::f32}, {"f16", Family::f16}, {"bf16", Family::bf16},
    {"mixed", Family::mixed}, {"dot", Family::dot}, {"f64", Family::f64}, {"divide", Family::divide},
    {"approx", Family::approx}, {"cvt", Family::cvt}, {"compare", Family::compare}, {"integer", Family::integer},
    {"bits", Family::bits}, {"video", Family::video}, {"fp8", Family::fp8}};

/// Each operation by its own name, and then those that PTX spells otherwise. `min3` and `max3` are
/// our names for the three-input `min` and `max`, which PTX tells apart by their operands alone.
inline constexpr Meaning<Op> op_words[] = {
#define PTXACT_MEANING(name, ...) {#name, Op::name},
    PTXACT_OPERATIONS(PTXACT_MEANING)
#undef PTXACT_MEANING
    {"and", Op::bit_and}, {"or", Op::bit_or}, {"xor", Op::bit_xor}, {"not", Op::bit_not},
    {"min3", Op::min}, {"max3", Op::max},
    {"vadd2", Op::vadd}, {"vsub2", Op::vsub}, {"vavrg2", Op::vavrg}, {"vabsdiff2", Op::vabsdiff},
    {"vmin2", Op::vmin}, {"vmax2", Op::vmax}, {"vset2", Op::vset},
    {"vadd4", Op::vadd}, {"vsub4", Op::vsub}, {"vavrg4", Op::vavrg}, {"vabsdiff4", Op::vabsdiff},
    {"vmin4", Op::vmin}, {"vmax4", Op::vmax}, {"vset4", Op::vset}};

inline constexpr Meaning<Shape> shape_words[] = {
    {"f32", {Type::f32, 1}}, {"u32", {Type::u32, 1}}, {"s32", {Type::s32, 1}}, {"f16", {Type::f16, 1}},
    {"f64", {Type::f64, 1}}, {"bf16", {Type::bf16, 1}}, {"u16", {Type::u16, 1}}, {"s16", {Type::s16, 1}},
    {"u64", {Type::u64, 1}}, {"s64", {Type::s64, 1}}, {"u8", {Type::u8, 1}}, {"s8", {Type::s8, 1}},
    {"b16", {Type::b16, 1}}, {"b32", {Type::b32, 1}}, {"b64", {Type::b64, 1}}, {"pred", {Type::pred, 1}},
    {"f16x2", {Type::f16, 2}}, {"bf16x2", {Type::bf16, 2}}, {"f32x2", {Type::f32, 2}}, {"tf32", {Type::tf32, 1}},
    {"u16x2", {Type::u16, 2}}, {"s16x2", {Type::s16, 2}}, {"ue8m0x2", {Type::ue8m0, 2}},
    {"e4m3x2", {Type::e4m3, 2}}, {"e5m2x2", {Type::e5m2, 2}}, {"e2m3x2", {Type::e2m3, 2}},
    {"e3m2x2", {Type::e3m2, 2}}, {"e2m1x2", {Type::e2m1, 2}}, {"e4m3x4", {Type::e4m3, 4}},
    {"e5m2x4", {Type::e5m2, 4}}, {"e2m3x4", {Type::e2m3, 4}}, {"e3m2x4", {Type::e3m2, 4}},
    {"e2m1x4", {Type::e2m1, 4}}, {"u4", {Type::u4, 1}}, {"s4", {Type::s4, 1}}, {"u2", {Type::u2, 1}},
    {"s2", {Type::s2, 1}}, {"u8x4", {Type::u8, 4}}, {"s8x4", {Type::s8, 4}}, {"ue8m0x4", {Type::ue8m0, 4}},
    {"e2m1p4x4", {Type::e2m1p4, 4}}, {"s2f6x2", {Type::s2f6, 2}}};

inline constexpr Meaning<Rounding> rounding_words[] = {
    {"rn", Rounding::rn}, {"rz", Rounding::rz}, {"rm", Rounding::rm}, {"rp", Rounding::rp}, {"rna", Rounding::rna},
    {"rs", Rounding::rs}};

inline constexpr Meaning<Rounding> integral_words[] = {
    {"rni", Rounding::rn}, {"rzi", Rounding::rz}, {"rmi", Rounding::rm}, {"rpi", Rounding::rp}};

inline constexpr Meaning<Accuracy> accuracy_words[] = {{"approx", Accuracy::approx}, {"full", Accuracy::full}};

inline constexpr Meaning<Flag> flag_words[] = {
    {"ftz", &Form::ftz}, {"sat", &Form::sat}, {"relu", &Form::relu}, {"satfinite", &Form::satfinite},
    {"NaN", &Form::propagate_nan}, {"xorsign", &Form::xorsign_abs}, {"abs", &Form::magnitudes},
    {"clamp", &Form::clamp}, {"oob", &Form::oob}, {"add", &Form::accumulate}, {scaled_spelling, &Form::scaled}};

inline constexpr Meaning<Comparison> comparison_words[] = {
    {"eq", Comparison::eq}, {"ne", Comparison::ne}, {"lt", Comparison::lt}, {"le", Comparison::le},
    {"gt", Comparison::gt}, {"ge", Comparison::ge}, {"equ", Comparison::equ}, {"neu", Comparison::neu},
    {"ltu", Comparison::ltu}, {"leu", Comparison::leu}, {"gtu", Comparison::gtu}, {"geu", Comparison::geu},
    {"num", Comparison::num}, {"nan", Comparison::nan}};

inline constexpr Meaning<Mode> mode_words[] = {
    {"lo", Mode::lo}, {"hi", Mode::hi}, {"wide", Mode::wide}, {"f4e", Mode::f4e}, {"b4e", Mode::b4e},
    {"rc8", Mode::rc8}, {"ecl", Mode::ecl}, {"ecr", Mode::ecr}, {"rc16", Mode::rc16}, {"l", Mode::left},
    {"r", Mode::right}, {"shiftamt", Mode::shiftamt}, {"finite", Mode::finite}, {"infinite", Mode::infinite},
    {"number", Mode::number}, {"notanumber", Mode::notanumber}, {"normal", Mode::normal},
    {"subnormal", Mode::subnormal}};
// clang-format on

/// Whether the word is a modifier at all.
constexpr bool apply_modifier(Form& form, Word modifier) {
  if (look_up(rounding_words, modifier, form.rounding)) return true;
  if (Flag flag = nullptr; look_up(flag_words, modifier, flag)) {
    form.*flag = true;
  } else if (look_up(integral_words, modifier, form.rounding)) {
    form.integral = true;
  } else if (modifier == word("pack")) {
    form.op = Op::cvt_pack;
  } else {
    return look_up(comparison_words, modifier, form.comparison) || look_up(mode_words, modifier, form.mode) ||
           look_up(accuracy_words, modifier, form.accuracy) || modifier == word("wrap");
  }
  return true;
}

}  // namespace ptxact::detail
