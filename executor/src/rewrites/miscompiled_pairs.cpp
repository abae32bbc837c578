// Pairs of instructions that ptxas merges wrongly. The executor gives what the ISA says, and refuses a launch in
// which the fault could show.
#include <fmt/core.h>

#include "check.hpp"

namespace ptxact::executor::rewrites {
namespace {

/// An instruction, and the one that gave it an operand.
struct Pair {
  const Instruction* before;  ///< What gave `first` its first register, or null.
  const Instruction& first;
  const Instruction& second;
  std::size_t source;  ///< Which of the sources of `second` it is.
  bool first_copies;   ///< It changes no more of a float than its sign, but for its modifiers.
  bool second_copies;
  bool is_multiplied;  ///< `second` is an `mma`, and this is no part of its accumulator.
};

bool rounds_to_integer(const Instruction& instruction) { return numeric(instruction).integral; }

bool has_float(const Instruction& instruction) { return FloatModifiers(instruction).type != nullptr; }

bool saturates_integer(const Instruction& instruction) {
  return is(instruction, Mnemonic::cvt) && numeric(instruction).sat && !has_float(instruction);
}

/// Of a 16-bit shift, which ptxas saturates first.
bool is_short_count(const Pair& pair) {
  return pair.source == 1 && is(pair.second, Mnemonic::shl, Mnemonic::shr) && last_bits(pair.second) == 16;
}

/// ptxas takes the negation and the magnitude of the least integer for positive numbers.
bool forgets_overflow(const Pair& pair) {
  const Instruction& first = pair.first;
  const Instruction& second = pair.second;
  if (!is(first, Mnemonic::neg, Mnemonic::abs) || has_float(first)) return false;
  const bool is_magnitude = is(first, Mnemonic::abs);
  const bool reads_signed = last_type(second) == last_type(first);
  if (is(second, Mnemonic::cvt) && has_float(second)) return is_magnitude && !reads_signed;
  if (!reads_signed) return false;
  if (!names(first, Type::s16)) {
    return saturates_integer(second) || (is_magnitude && (is(second, Mnemonic::div, Mnemonic::rem) ||
                                                          (is(second, Mnemonic::slct) && pair.source == 2)));
  }
  return !is(second, Mnemonic::add, Mnemonic::sub, Mnemonic::neg, Mnemonic::min, Mnemonic::max, Mnemonic::selp) &&
         !(is(second, Mnemonic::mul, Mnemonic::mad) && numeric(second).part == Mode::lo);
}

/// One conversion then does for both, without the first one's bounds, its `.ftz` or its result for a NaN.
bool joins_saturation(const Pair& pair) {
  const Instruction& first = pair.first;
  if (!rounds_to_integer(first)) return false;
  const bool narrows_to_short = saturates_integer(pair.second) &&
                                numeric(pair.second).types == std::vector<Shape>{{Type::s16, 1}, {Type::u32, 1}};
  if (names(first, Type::u32) && ends_in(first, f32) && (is_short_count(pair) || narrows_to_short)) return true;
  const bool rounds_subnormals =
      numeric(first).ftz && (numeric(first).rounding == Rounding::rm || numeric(first).rounding == Rounding::rp);
  return saturates_integer(pair.second) && (names(first, Type::s64) || names(first, Type::u64) || rounds_subnormals);
}

bool loses_operand(const Pair& pair) {
  return is(pair.first, Mnemonic::cnot) && (saturates_integer(pair.second) || is_short_count(pair));
}

/// ptxas holds these copies as conversions, and merges them with the one that follows.
bool drops_rounding(const Pair& pair) {
  const Instruction& first = pair.first;
  if (!rounds_to_integer(pair.second) || rounds_to_integer(first)) return false;
  const bool gives_half = first_type(first) == f16.shape || first_type(first) == bf16.shape;
  if (is(first, Mnemonic::cvt) && numeric(first).types.size() == 2 && gives_half && is_half(first)) return true;
  if (!pair.first_copies || !numeric(first).ftz) return false;
  return is_half(first) || (is(first, Mnemonic::mul, Mnemonic::cvt) && pair.before != nullptr &&
                            numeric(*pair.before).ftz && is(*pair.before, Mnemonic::abs, Mnemonic::neg));
}

/// An integer goes to a float and back.
bool drops_round_trip(const Pair& pair) {
  if (pair.before == nullptr || !is(pair.first, Mnemonic::cvt) || !rounds_to_integer(pair.second)) return false;
  if (!FloatModifiers(pair.first).has_others || rounds_to_integer(pair.first)) return false;
  return is(*pair.before, Mnemonic::set) || (rounds_to_integer(*pair.before) && !are_alike(*pair.before, pair.second));
}

/// ptxas tests the sources of a `set` in place of its result, and does so with the `.ftz` of the test.
bool moves_flushing(const Pair& pair) {
  const bool compares_floats = ends_in(pair.first, f32) || ends_in(pair.first, f16);
  const bool tests =
      is(pair.second, Mnemonic::setp, Mnemonic::set, Mnemonic::cnot, Mnemonic::div, Mnemonic::rem, Mnemonic::fns) ||
      expands_to_branches(pair.second);
  return is(pair.first, Mnemonic::set) && compares_floats && tests &&
         numeric(pair.first).ftz != numeric(pair.second).ftz;
}

/// ptxas works out what follows a `set` for both of its results.
bool loses_sign_of_set(const Pair& pair) {
  const bool converts = is(pair.first, Mnemonic::cvt) && pair.before != nullptr && is(*pair.before, Mnemonic::set);
  if (converts && is(pair.second, Mnemonic::cvt)) return numeric(pair.second).sat && rounds_to_integer(pair.first);
  return (is(pair.first, Mnemonic::set) || converts) && pair.second_copies &&
         is(pair.second, Mnemonic::neg, Mnemonic::mul, Mnemonic::sub);
}

/// A lone `neg` or `abs` is safe, but several can add up to a copy that flushes.
bool keeps_old_sign(const Pair& pair) {
  const bool follows_copy = pair.before != nullptr && has_float(*pair.before) &&
                            is(*pair.before, Mnemonic::neg, Mnemonic::abs, Mnemonic::mul, Mnemonic::sub, Mnemonic::cvt,
                               Mnemonic::min, Mnemonic::max);
  return pair.first_copies && numeric(pair.second).xorsign &&
         (follows_copy || !is(pair.first, Mnemonic::neg, Mnemonic::abs));
}

/// `mma` can negate its operands, and then stands in for a multiply by -1 whatever its modifiers.
bool drops_modifiers(const Pair& pair) {
  return is(pair.second, Mnemonic::mma) && pair.first_copies && is(pair.first, Mnemonic::mul, Mnemonic::sub) &&
         names(pair.first, f16x2) && (numeric(pair.first).sat || numeric(pair.first).ftz);
}

/// ptxas regroups integer sums, and cancels `a + b - b`, as if none of them saturated.
bool regroups_saturated_sum(const Pair& pair) {
  const Instruction& first = pair.first;
  const Instruction& second = pair.second;
  return is(first, Mnemonic::add, Mnemonic::sub, Mnemonic::neg) && is_sum(second) && !has_float(first) &&
         !has_float(second) && numeric(second).sat && last_type(second) == Shape{Type::s32, 1};
}

/// The bits of an f32 are read as something else, and ptxas still treats them as an f32.
bool mistakes_type(const Pair& pair) {
  const Instruction& first = pair.first;
  const Instruction& second = pair.second;
  if (FloatModifiers(first).type != &f32 ||
      is(first, Mnemonic::mov, Mnemonic::selp, Mnemonic::slct, Mnemonic::set, Mnemonic::cvt))
    return false;
  if (is(second, Mnemonic::shl, Mnemonic::shr)) return pair.source == 1;
  if (is(second, Mnemonic::abs)) return names(second, f16x2) || names(second, bf16x2);
  return pair.is_multiplied && pair.first_copies && !names(second, Type::tf32);
}

void when_least(Check& check, const Rewriter& rewriter, Index first, Index /*second*/) {
  const std::uint16_t bits = rewriter.editor.bits_of(rewriter.at(first).operands[0]);
  const Operand least = integer_operand(std::uint64_t{1} << (bits - 1));
  check.when(check.compute(1, fmt::format("setp.eq.b{}", bits), {check.source(first, 0), least}));
}

/// Every integer type holds the rest, and rounds them alike.
void when_out_of_bounds(Check& check, const Rewriter& rewriter, Index first, Index /*second*/) {
  constexpr std::uint64_t greatest_byte = 0x42FE0000;
  if (!ends_in(rewriter.at(first), f32)) return;
  const Operand number = check.source(first, 0);
  check.when(check.compute(1, "setp.gt.u32", {number, integer_operand(greatest_byte)}))
      .when(check.is_subnormal(number, f32));
}

void when_saturated(Check& check, const Rewriter& rewriter, Index /*first*/, Index second) {
  check.when(check.differ(check.result(second),
                          check.result(second, is(rewriter.at(second), Mnemonic::add) ? "add.s32" : "sub.s32")));
}

void when_changed(Check& check, const Rewriter& rewriter, Index first, Index second) {
  const Operand& integer = rewriter.at(first).operands[1];
  const auto bits_of = [&](const Operand& operand) { return rewriter.editor.bits_of(operand); };
  if (integer.is(Operand::Kind::reg) && bits_of(integer) == bits_of(rewriter.at(second).operands[0]))
    check.when(check.differ(check.result(second), check.source(first, 0)));
}

void when_flushing_shows(Check& check, const Rewriter& rewriter, Index first, Index /*second*/) {
  const Instruction& comparison = rewriter.at(first);
  const FloatType& type = ends_in(comparison, f32) ? f32 : f16;
  const std::string opcode = spelling_without_ftz(comparison);
  std::vector<Operand> flushed;
  for (Index k = 0; k + 1 < comparison.operands.size(); ++k) flushed.push_back(check.source(first, k));
  for (Operand& number : std::span(flushed).first(2)) {
    number = check.compute(type.bits, fmt::format("selp.b{}", type.bits),
                           {integer_operand(0), number, check.is_subnormal(number, type)});
  }
  const Operand result = check.result(first, opcode);
  check.when(check.differ(result, check.compute(rewriter.editor.bits_of(result), opcode, flushed)));
}

struct Miscompile {
  bool (*matches)(const Pair&);
  std::string_view effect;
  /// Adds the operands for which it can show. Without it, or if it adds none, that is all of them.
  void (*narrow)(Check&, const Rewriter&, Index first, Index second) = nullptr;
};

constexpr Miscompile miscompiles[] = {
    {forgets_overflow, "may be wrong for the least integer", when_least},
    {joins_saturation, "may become one conversion with other bounds", when_out_of_bounds},
    {regroups_saturated_sum, "may skip its .sat", when_saturated},
    {loses_operand, "may read another register"},
    {drops_rounding, "may skip it, and round to nearest"},
    {drops_round_trip, "may skip both conversions", when_changed},
    {moves_flushing, "may give the comparison its own .ftz", when_flushing_shows},
    {loses_sign_of_set, "may give +0"},
    {keeps_old_sign, "may use another sign"},
    {mistakes_type, "may take its bits for an f32"},
    {drops_modifiers, "may skip its .sat or .ftz"}};

bool copies(const Values& values, Index at) {
  const Instruction& instruction = values.function.body[at];
  const FloatModifiers modifiers(instruction);
  if (modifiers.type == nullptr || !values.facts[at].plain) return false;
  if (is(instruction, Mnemonic::neg, Mnemonic::abs) || values.all[values.facts[at].results[0]].signed_copy) return true;
  const auto is_neutral = [&](Index read) {
    const auto& constant = values.all[values.all[read].same].constant;
    return constant &&
           (*constant & ~modifiers.type->sign) == (is(instruction, Mnemonic::mul) ? modifiers.type->one : 0);
  };
  return is(instruction, Mnemonic::mul, Mnemonic::sub) && std::ranges::any_of(values.facts[at].reads, is_neutral);
}

const Instruction* origin_of(const Values& values, Index at) {
  for (std::size_t k = 0; k < values.facts[at].reads.size(); ++k) {
    const Value& source = values.source(at, k);
    if (!source.constant) return source.instruction == none ? nullptr : &values.function.body[source.instruction];
  }
  return nullptr;
}

}  // namespace

void check_for_miscompiled_pairs(Rewriter& rewriter, Index second) {
  const Values& values = rewriter.values;
  for (std::size_t k = 0; k < values.facts[second].reads.size(); ++k) {
    const Index first = values.source(second, k).instruction;
    if (first == none || values.source(second, k).constant || !is_arithmetic(rewriter.at(first))) continue;
    const Pair pair{origin_of(values, first),
                    rewriter.at(first),
                    rewriter.at(second),
                    k,
                    copies(values, first),
                    copies(values, second),
                    is(rewriter.at(second), Mnemonic::mma) &&
                        k + values.facts[second].results.size() < values.facts[second].reads.size()};
    for (const auto& [matches, effect, narrow] : miscompiles) {
      if (!matches(pair)) continue;
      Check check(rewriter, second);
      if (narrow != nullptr && values.facts[first].plain) narrow(check, rewriter, first, second);
      check.refuse(fmt::format("by a fault of ptxas, {} after the {} of PTX line {} {}", spelling(pair.second),
                               spelling(pair.first), pair.first.position.line, effect));
    }
  }
}

}  // namespace ptxact::executor::rewrites
