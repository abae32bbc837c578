#include <fmt/format.h>

#include <iterator>
#include <ptxact/error.hpp>
#include <span>

#include "passes.hpp"

namespace ptxact::executor {
namespace rewrites {
namespace {

/// Makes the identities and foldings of the propagation that running the instruction would not reproduce.
void apply_identities(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Index i : values.order) {
    const Step& step = values.steps[i];
    if ((!step.folded && !step.becomes_move) || rewriter.editor.removes(i)) continue;
    const Instruction& instruction = rewriter.at(i);
    const Operand& result = instruction.operands[0];
    const std::string move = fmt::format("mov.b{}", values.function.registers[result.index].type.bits);
    if (const auto& place = step.becomes_move) {
      const Operand source = place->instruction == i ? instruction.operands[place->operand] : rewriter.keep(*place);
      rewriter.editor.replace(i, move, {result, source});
      rewriter.report(i, instruction.opcode + " becomes a move, which keeps every bit");
    } else {
      rewriter.editor.replace(i, move, {result, integer_operand(values.all[step.results[0]].constant.value_or(0))});
      rewriter.report(i, instruction.opcode + " of a constant is worked out by ptxas");
    }
  }
}

/// `1 / 2^x` becomes `2^-x`, if nothing else reads the power.
void invert_powers(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  const auto is_unary = [&](Index i, std::string_view opcode) {
    return values.steps[i].live && values.steps[i].plain && values.steps[i].reads.size() == 1 &&
           rewriter.at(i).opcode == opcode;
  };
  for (const Index i : values.order) {
    if (!is_unary(i, "ex2.approx.ftz.f32")) continue;
    const Value& power = values.all[values.steps[i].results[0]];
    if (power.readers.size() != 1 || !power.merges.empty() || !is_unary(power.readers[0], "rcp.approx.ftz.f32"))
      continue;
    const Index reciprocal = power.readers[0];
    const Operand exponent = rewriter.editor.compute_before(reciprocal, 32, "neg.f32", {rewriter.keep({i, 1})});
    rewriter.editor.replace(reciprocal, rewriter.at(i).opcode, {rewriter.at(reciprocal).operands[0], exponent});
    rewriter.report(reciprocal, "the reciprocal of ex2 becomes ex2 of the negated exponent");
  }
}

bool has_floats(const Function& function) {
  return std::ranges::any_of(function.body, [](const Instruction& instruction) {
    return is_arithmetic(instruction) && FloatModifiers(instruction).type != nullptr;
  });
}

/// A result in a register is read by `ret`, which a function may leave out at its end.
void end_with_return(Function& function) {
  const auto in_register = [](const Variable& result) { return !result.registers.empty(); };
  if (std::ranges::any_of(std::span(function.variables).first(function.result_count), in_register)) {
    function.body.push_back({"ret", {}, std::nullopt, function.position, {}});
  }
}

}  // namespace

Operand Rewriter::keep(OperandPlace place) {
  const Operand& operand = at(place.instruction).operands[place.operand];
  if (!operand.is(Operand::Kind::reg)) return operand;
  // Changing the instruction at all keeps an expansion, and so its registers, from being put back.
  editor.touch(place.instruction);
  const bool dominates = values.all[values.steps[place.instruction].reads[place.operand - 1]].inputs.empty();
  if (dominates && values.writes[operand.index] == 1) return operand;
  const auto [kept, is_new] = kept_.try_emplace({place.instruction, place.operand});
  const std::uint16_t bits = values.function.registers[operand.index].type.bits;
  if (is_new) kept->second = editor.compute_before(place.instruction, bits, fmt::format("mov.b{}", bits), {operand});
  return kept->second;
}

void Rewriter::report(Index instruction, std::string description, bool uncertain) {
  reports.push_back(
      {values.function.name, at(instruction).position, at(instruction).source, std::move(description), uncertain});
}

}  // namespace rewrites

void read_assembler_flags(std::string_view command_line, RewriteOptions& options) {
  std::string_view flag;
  while (!command_line.empty()) {
    const std::size_t end = std::min(command_line.find_first_of(" =\t"), command_line.size());
    const std::string_view word = command_line.substr(0, end);
    command_line.remove_prefix(std::min(end + 1, command_line.size()));
    if (word.empty()) continue;
    if (flag == "--fmad" || flag == "-fmad") options.fuse = word != "false";
    const bool is_level = flag == "-O" || flag == "--opt-level";
    if ((is_level && word == "0") || rewrites::is_one_of(word, {"-O0", "-g", "--device-debug"}))
      options.optimise = false;
    flag = word;
  }
}

std::vector<Rewrite> rewrite(Module& module, std::size_t function, const RewriteOptions& options) {
  if (std::ranges::find(known_assemblers, options.assembler) == std::end(known_assemblers)) {
    throw InputError(fmt::format("the rewrites of ptxas '{}' are not known: choose one of {}", options.assembler,
                                 fmt::join(known_assemblers, ", ")));
  }
  Function& changed = module.functions.at(function);
  if (options.assembler == "none" || !options.optimise || module.debug || !rewrites::has_floats(changed)) return {};
  rewrites::end_with_return(changed);
  const std::set<rewrites::Index> local_slots = rewrites::promote_local_memory(changed);
  const std::vector<rewrites::Expansion> expansions = rewrites::expand_divisions(changed);
  rewrites::Rewriter rewriter(changed, options, module.target);
  rewrites::settle_constants(rewriter, expansions);
  rewrites::apply_identities(rewriter);
  rewrites::invert_powers(rewriter);
  rewrites::fuse(rewriter);
  rewrites::absorb_signs(rewriter, expansions);
  const bool may_unroll = std::ranges::find(module.pragmas, "nounroll") == module.pragmas.end();
  if (options.fuse && may_unroll) rewrites::report_unrolling(rewriter);
  if (options.fuse) rewrites::report_motion(rewriter, local_slots);
  rewrites::collapse(rewriter.editor, expansions);
  rewriter.editor.apply();
  std::ranges::stable_sort(rewriter.reports, {}, [](const Rewrite& made) { return made.position.line; });
  return std::move(rewriter.reports);
}

std::vector<Rewrite> rewrite(Module& module, const RewriteOptions& options) {
  std::vector<Rewrite> all;
  for (std::size_t index = 0; index < module.functions.size(); ++index) {
    std::ranges::move(rewrite(module, index, options), std::back_inserter(all));
  }
  return all;
}

}  // namespace ptxact::executor
