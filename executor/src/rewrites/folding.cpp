#include "folding.hpp"

#include <bit>
#include <cmath>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>

#include "opcodes.hpp"

namespace ptxact::executor::rewrites {
namespace {

constexpr std::uint64_t f32_infinity = 0x7F800000;
constexpr std::uint64_t f64_infinity = 0x7FF0000000000000;

bool is_nan(std::uint64_t bits, const FloatType& type) {
  return (bits & ~type.sign) > (&type == &f32 ? f32_infinity : f64_infinity);
}

std::uint64_t compute(std::string_view form, std::uint64_t a, std::uint64_t b = 0) {
  return evaluate(parse_form(form), {a, b});
}

double widened(std::uint64_t bits) { return std::bit_cast<double>(compute("cvt.f64.f32", bits)); }
std::uint64_t narrowed(double value) { return compute("cvt.rn.f32.f64", std::bit_cast<std::uint64_t>(value)); }
std::uint64_t flushed(std::uint64_t bits) { return (bits & f32_infinity) == 0 ? bits & f32.sign : bits; }

/// ptxas has no model of the special-function unit: it rounds what its host's library gives for the f64.
std::optional<std::uint64_t> fold_unit(Mnemonic name, std::uint64_t source) {
  const double x = widened(flushed(source));
  if (name == Mnemonic::lg2 && x <= 0) return std::nullopt;
  const double y = name == Mnemonic::rcp     ? 1 / x
                   : name == Mnemonic::sqrt  ? std::sqrt(x)
                   : name == Mnemonic::rsqrt ? 1 / std::sqrt(x)
                   : name == Mnemonic::ex2   ? std::exp2(x)
                   : name == Mnemonic::lg2   ? std::log2(x)
                   : name == Mnemonic::sin   ? std::sin(x)
                                             : std::cos(x);
  return std::isnan(y) ? std::nullopt : std::optional(flushed(narrowed(y)));
}

/// Without `.ftz`, ptxas first wraps the unit in code that keeps subnormals out of it, and then folds each piece.
std::optional<std::uint64_t> fold_approximation(Mnemonic name, bool flushes, std::uint64_t source) {
  constexpr std::uint64_t half = 0x3F000000;
  constexpr std::uint64_t two_to_24 = 0x4B800000;
  if (flushes || name == Mnemonic::sin || name == Mnemonic::cos) return fold_unit(name, source);
  const bool scales = name == Mnemonic::ex2 ? widened(source) < -126 : flushed(source) != source;
  if (!scales) return fold_unit(name, source);
  const auto unit = fold_unit(name, compute("mul.rn.f32", source, name == Mnemonic::ex2 ? half : two_to_24));
  if (!unit) return std::nullopt;
  if (name == Mnemonic::lg2) return compute("add.rn.f32", *unit, narrowed(-24));
  return compute("mul.rn.f32", *unit,
                 name == Mnemonic::ex2 ? *unit : narrowed(name == Mnemonic::sqrt ? 0x1p-12 : 0x1p12));
}

/// ptxas holds a constant as an f64, which quiets a NaN, and then changes only its sign.
Folded fold_sign_of_nan(Mnemonic name, std::uint64_t source) {
  constexpr std::uint64_t quiet = 0x00400000;
  return {(name == Mnemonic::neg ? source ^ f32.sign : source & ~f32.sign) | quiet, true};
}

}  // namespace

std::optional<Folded> fold_constants(const Instruction& instruction, std::span<const std::uint64_t> sources,
                                     unsigned register_bits) {
  const Mnemonic name = mnemonic_of(instruction);
  const FloatModifiers modifiers(instruction);
  const bool is_unary_f32 = modifiers.type == &f32 && sources.size() == 1 && register_bits == 32;
  if (is_approximate(instruction)) {
    const bool in_unit = is_one_of(name, {Mnemonic::sqrt, Mnemonic::rsqrt, Mnemonic::ex2, Mnemonic::lg2, Mnemonic::sin,
                                          Mnemonic::cos}) ||
                         (name == Mnemonic::rcp && modifiers.flushes);
    if (!is_unary_f32 || !in_unit) return std::nullopt;
    const auto bits = fold_approximation(name, modifiers.flushes, sources[0] & 0xFFFFFFFF);
    return bits ? std::optional(Folded{*bits, true}) : std::nullopt;
  }
  if (is_unary_f32 && modifiers.bare() && (name == Mnemonic::neg || name == Mnemonic::abs) && is_nan(sources[0], f32)) {
    return fold_sign_of_nan(name, sources[0]);
  }
  const bool is_wide_float = modifiers.type == &f32 || modifiers.type == &f64;
  if (modifiers.type != nullptr && !is_wide_float && name != Mnemonic::cvt) return std::nullopt;
  if (expands_to_branches(instruction) && name != Mnemonic::rcp && name != Mnemonic::sqrt) return std::nullopt;

  const std::optional<Form>& form = instruction.decoded->form;
  if (!form || static_cast<std::size_t>(form->source_count) != sources.size()) return std::nullopt;
  if (register_bits != 1 && static_cast<unsigned>(form->result.bits()) != register_bits) return std::nullopt;
  Operands operands;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    operands[static_cast<int>(k)] = sources[k];
  }
  const std::uint64_t bits = evaluate(*form, operands);
  if (is_wide_float && register_bits == modifiers.type->bits && is_nan(bits, *modifiers.type)) return std::nullopt;
  return Folded{bits, false};
}

}  // namespace ptxact::executor::rewrites
