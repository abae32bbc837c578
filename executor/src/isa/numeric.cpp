#include "numeric.hpp"

#include <algorithm>
#include <utility>

namespace ptxact::executor {
namespace {

template <class Meant>
using Word = std::pair<std::string_view, Meant>;

// clang-format off
constexpr Word<Shape> shapes[] = {
    {"f16", {Type::f16, 1}}, {"f16x2", {Type::f16, 2}}, {"bf16", {Type::bf16, 1}}, {"bf16x2", {Type::bf16, 2}},
    {"f32", {Type::f32, 1}}, {"f32x2", {Type::f32, 2}}, {"tf32", {Type::tf32, 1}}, {"f64", {Type::f64, 1}},
    {"u8", {Type::u8, 1}}, {"u16", {Type::u16, 1}}, {"u32", {Type::u32, 1}}, {"u64", {Type::u64, 1}},
    {"s8", {Type::s8, 1}}, {"s16", {Type::s16, 1}}, {"s32", {Type::s32, 1}}, {"s64", {Type::s64, 1}},
    {"b16", {Type::b16, 1}}, {"b32", {Type::b32, 1}}, {"b64", {Type::b64, 1}}, {"pred", {Type::pred, 1}}};
constexpr Word<Rounding> roundings[] = {
    {"rn", Rounding::rn}, {"rz", Rounding::rz}, {"rm", Rounding::rm}, {"rp", Rounding::rp}};
constexpr Word<Accuracy> accuracies[] = {{"approx", Accuracy::approx}, {"full", Accuracy::full}};
constexpr Word<Mode> parts[] = {{"lo", Mode::lo}, {"hi", Mode::hi}, {"wide", Mode::wide}};
constexpr Word<Comparison> comparisons[] = {
    {"eq", Comparison::eq}, {"ne", Comparison::ne}, {"lt", Comparison::lt}, {"le", Comparison::le},
    {"gt", Comparison::gt}, {"ge", Comparison::ge}, {"equ", Comparison::equ}, {"neu", Comparison::neu},
    {"ltu", Comparison::ltu}, {"leu", Comparison::leu}, {"gtu", Comparison::gtu}, {"geu", Comparison::geu},
    {"num", Comparison::num}, {"nan", Comparison::nan}};
constexpr Word<bool Numeric::*> flags[] = {{"ftz", &Numeric::ftz}, {"sat", &Numeric::sat}, {"xorsign", &Numeric::xorsign}};
// clang-format on

template <class Meant, std::size_t Size>
std::optional<Meant> meaning(const Word<Meant> (&words)[Size], std::string_view word) {
  const auto* const found = std::ranges::find(words, word, &Word<Meant>::first);
  return found != std::end(words) ? std::optional(found->second) : std::nullopt;
}

}  // namespace

Numeric numeric_of(std::span<const std::string_view> modifiers) {
  Numeric read;
  for (const std::string_view word : modifiers) {
    const bool is_integral = word.size() == 3 && word.ends_with('i');
    if (const auto shape = meaning(shapes, word)) {
      read.types.push_back(*shape);
    } else if (const auto rounding = meaning(roundings, is_integral ? word.substr(0, 2) : word)) {
      read.rounding = rounding;
      read.integral = is_integral;
    } else if (const auto accuracy = meaning(accuracies, word)) {
      read.accuracy = *accuracy;
    } else if (const auto comparison = meaning(comparisons, word)) {
      read.comparison = *comparison;
    } else if (const auto part = meaning(parts, word)) {
      read.part = *part;
    } else {
      read.*meaning(flags, word).value_or(&Numeric::has_more) = true;
    }
  }
  return read;
}

}  // namespace ptxact::executor
