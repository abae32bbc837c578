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

bool rounds_to_integer(const Instruction& instruction) {
  return instruction.name() == "cvt" && std::ranges::any_of(instruction.modifiers(), [](std::string_view word) {
           return is_one_of(word, {"rni", "rzi", "rmi", "rpi"});
         });
}

bool has_float(const Instruction& instruction) { return FloatModifiers(instruction).type != nullptr; }

bool saturates_integer(const Instruction& instruction) {
  return instruction.name() == "cvt" && instruction.has("sat") && !has_float(instruction);
}

/// Of a 16-bit shift, which ptxas saturates first.
bool is_short_count(const Pair& pair) {
  return pair.source == 1 && is_one_of(pair.second.name(), {"shl", "shr"}) && pair.second.opcode.ends_with("16");
}

/// ptxas takes the negation and the magnitude of the least integer for positive numbers.
bool forgets_overflow(const Pair& pair) {
  const Instruction& first = pair.first;
  const Instruction& second = pair.second;
  if (!is_one_of(first.name(), {"neg", "abs"}) || has_float(first)) return false;
  const bool is_magnitude = first.name() == "abs";
  const bool reads_signed = second.opcode.ends_with(first.opcode.substr(3));
  if (second.name() == "cvt" && has_float(second)) return is_magnitude && !reads_signed;
  if (!reads_signed) return false;
  if (!first.has("s16")) {
    return saturates_integer(second) || (is_magnitude && (is_one_of(second.name(), {"div", "rem"}) ||
                                                          (second.name() == "slct" && pair.source == 2)));
  }
  return !is_one_of(second.name(), {"add", "sub", "neg", "min", "max", "selp"}) &&
         !(is_one_of(second.name(), {"mul", "mad"}) && second.has("lo"));
}

/// One conversion then does for both, without the first one's bounds, its `.ftz` or its result for a NaN.
bool joins_saturation(const Pair& pair) {
  const Instruction& first = pair.first;
  if (!rounds_to_integer(first)) return false;
  if (first.opcode.ends_with(".u32.f32") && (is_short_count(pair) || pair.second.opcode == "cvt.sat.s16.u32"))
    return true;
  const bool rounds_subnormals = first.has("ftz") && (first.has("rmi") || first.has("rpi"));
  return saturates_integer(pair.second) && (first.has("s64") || first.has("u64") || rounds_subnormals);
}

bool loses_operand(const Pair& pair) {
  return pair.first.name() == "cnot" && (saturates_integer(pair.second) || is_short_count(pair));
}

/// ptxas holds these copies as conversions, and merges them with the one that follows.
bool drops_rounding(const Pair& pair) {
  const Instruction& first = pair.first;
  if (!rounds_to_integer(pair.second) || rounds_to_integer(first)) return false;
  const auto is_half_type = [](std::string_view word) { return is_one_of(word, {"f16", "bf16"}); };
  if (first.name() == "cvt" && std::ranges::count_if(first.modifiers(), is_half_type) == 2) return true;
  if (!pair.first_copies || !first.has("ftz")) return false;
  return is_half(first) || (is_one_of(first.name(), {"mul", "cvt"}) && pair.before != nullptr &&
                            pair.before->has("ftz") && is_one_of(pair.before->name(), {"abs", "neg"}));
}

/// An integer goes to a float and back.
bool drops_round_trip(const Pair& pair) {
  if (pair.before == nullptr || pair.first.name() != "cvt" || !rounds_to_integer(pair.second)) return false;
  if (!FloatModifiers(pair.first).has_others || rounds_to_integer(pair.first)) return false;
  return pair.before->name() == "set" || (rounds_to_integer(*pair.before) && pair.before->opcode != pair.second.opcode);
}

/// ptxas tests the sources of a `set` in place of its result, and does so with the `.ftz` of the test.
bool moves_flushing(const Pair& pair) {
  const bool compares_floats = pair.first.opcode.ends_with(".f32") || pair.first.opcode.ends_with(".f16");
  const bool tests =
      is_one_of(pair.second.name(), {"setp", "set", "cnot", "div", "rem", "fns"}) || expands_to_branches(pair.second);
  return pair.first.name() == "set" && compares_floats && tests && pair.first.has("ftz") != pair.second.has("ftz");
}

/// ptxas works out what follows a `set` for both of its results.
bool loses_sign_of_set(const Pair& pair) {
  const bool converts = pair.first.name() == "cvt" && pair.before != nullptr && pair.before->name() == "set";
  if (converts && pair.second.name() == "cvt") return pair.second.has("sat") && rounds_to_integer(pair.first);
  return (pair.first.name() == "set" || converts) && pair.second_copies &&
         is_one_of(pair.second.name(), {"neg", "mul", "sub"});
}

bool keeps_old_sign(const Pair& pair) { return pair.first_copies && pair.second.has("xorsign"); }

/// `mma` can negate its operands, and then stands in for a multiply by -1 whatever its modifiers.
bool drops_modifiers(const Pair& pair) {
  return pair.second.name() == "mma" && pair.first_copies && is_one_of(pair.first.name(), {"mul", "sub"}) &&
         pair.first.has("f16x2") && (pair.first.has("sat") || pair.first.has("ftz"));
}

/// The bits of an f32 are read as something else, and ptxas still treats them as an f32.
bool mistakes_type(const Pair& pair) {
  const Instruction& first = pair.first;
  const Instruction& second = pair.second;
  if (FloatModifiers(first).type != &f32 || is_one_of(first.name(), {"mov", "selp", "slct", "set", "cvt"}))
    return false;
  if (is_one_of(second.name(), {"shl", "shr"})) return pair.source == 1;
  if (second.name() == "abs") return second.has("f16x2") || second.has("bf16x2");
  return pair.is_multiplied && pair.first_copies && !second.has("tf32");
}

void when_least(Check& check, const Rewriter& rewriter, Index first, Index /*second*/) {
  const std::uint16_t bits = rewriter.editor.bits_of(rewriter.at(first).operands[0]);
  const Operand least = integer_operand(std::uint64_t{1} << (bits - 1));
  check.when(check.compute(1, fmt::format("setp.eq.b{}", bits), {check.source(first, 0), least}));
}

/// Every integer type holds the rest, and rounds them alike.
void when_out_of_bounds(Check& check, const Rewriter& rewriter, Index first, Index /*second*/) {
  constexpr std::uint64_t greatest_byte = 0x42FE0000;
  if (!rewriter.at(first).opcode.ends_with(".f32")) return;
  const Operand number = check.source(first, 0);
  check.when(check.compute(1, "setp.gt.u32", {number, integer_operand(greatest_byte)}))
      .when(check.is_subnormal(number, f32));
}

void when_changed(Check& check, const Rewriter& rewriter, Index first, Index second) {
  const Operand& integer = rewriter.at(first).operands[1];
  const auto bits_of = [&](const Operand& operand) { return rewriter.editor.bits_of(operand); };
  if (integer.is(Operand::Kind::reg) && bits_of(integer) == bits_of(rewriter.at(second).operands[0]))
    check.when(check.differ(check.result(second), check.source(first, 0)));
}

void when_flushing_shows(Check& check, const Rewriter& rewriter, Index first, Index /*second*/) {
  const Instruction& comparison = rewriter.at(first);
  const FloatType& type = comparison.opcode.ends_with(".f32") ? f32 : f16;
  std::string opcode = comparison.opcode;
  if (comparison.has("ftz")) opcode.erase(opcode.find(".ftz"), 4);
  std::vector<Operand> flushed;
  for (Index k = 0; k + 1 < comparison.operands.size(); ++k) flushed.push_back(check.source(first, k));
  for (Operand& number : std::span(flushed).first(2)) {
    number = check.compute(type.bits, fmt::format("selp.b{}", type.bits),
                           {integer_operand(0), number, check.is_subnormal(number, type)});
  }
  const Operand result = check.result(first, opcode);
  check.when(check.differ(result, check.compute(rewriter.editor.bits_of(result), opcode, flushed)));
}

struct PairFault {
  bool (*matches)(const Pair&);
  std::string_view effect;
  /// Adds the operands for which it can show. Without it, or if it adds none, that is all of them.
  void (*narrow)(Check&, const Rewriter&, Index first, Index second) = nullptr;
};

constexpr PairFault pair_faults[] = {
    {forgets_overflow, "may be wrong for the least integer", when_least},
    {joins_saturation, "may become one conversion with other bounds", when_out_of_bounds},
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
  if (modifiers.type == nullptr || !values.steps[at].plain) return false;
  if (is_one_of(instruction.name(), {"neg", "abs"}) || values.all[values.steps[at].results[0]].signed_copy) return true;
  const auto is_neutral = [&](Index read) {
    const auto& constant = values.all[values.all[read].same].constant;
    return constant && (*constant & ~modifiers.type->sign) == (instruction.name() == "mul" ? modifiers.type->one : 0);
  };
  return is_one_of(instruction.name(), {"mul", "sub"}) && std::ranges::any_of(values.steps[at].reads, is_neutral);
}

const Instruction* origin_of(const Values& values, Index at) {
  for (std::size_t k = 0; k < values.steps[at].reads.size(); ++k) {
    const Value& source = values.source(at, k);
    if (!source.constant) return source.instruction == none ? nullptr : &values.function.body[source.instruction];
  }
  return nullptr;
}

}  // namespace

void check_for_pair_faults(Rewriter& rewriter, Index second) {
  const Values& values = rewriter.values;
  for (std::size_t k = 0; k < values.steps[second].reads.size(); ++k) {
    const Index first = values.source(second, k).instruction;
    if (first == none || values.source(second, k).constant || !is_arithmetic(rewriter.at(first))) continue;
    const Pair pair{origin_of(values, first),
                    rewriter.at(first),
                    rewriter.at(second),
                    k,
                    copies(values, first),
                    copies(values, second),
                    rewriter.at(second).name() == "mma" &&
                        k + values.steps[second].results.size() < values.steps[second].reads.size()};
    for (const auto& [matches, effect, narrow] : pair_faults) {
      if (!matches(pair)) continue;
      Check check(rewriter, second);
      if (narrow != nullptr && values.steps[first].plain) narrow(check, rewriter, first, second);
      check.refuse(fmt::format("by a fault of ptxas, {} after the {} of PTX line {} {}", pair.second.opcode,
                               pair.first.opcode, pair.first.position.line, effect));
    }
  }
}

}  // namespace ptxact::executor::rewrites
