#include <fmt/format.h>

#include <span>

#include "passes.hpp"

namespace ptxact::executor {
namespace rewrites {
namespace {

/// Makes the identities and foldings of the propagation that running the instruction would not reproduce.
void apply_identities(Rewriter& rewriter) {
  const Values& values = rewriter.values;
  for (const Index i : values.order) {
    const Facts& known = values.facts[i];
    if ((!known.folded && !known.is_bounded_to_constant && !known.becomes_move) || rewriter.editor.removes(i)) continue;
    const Instruction& instruction = rewriter.at(i);
    const Operand& result = instruction.operands[0];
    const std::string move = fmt::format("mov.b{}", values.function.registers[result.index].type.bits);
    if (const auto& place = known.becomes_move) {
      const Operand source = place->instruction == i ? instruction.operands[place->operand] : rewriter.keep(*place);
      rewriter.editor.replace(i, move, {result, source});
      rewriter.report(i, spelling(instruction) + " becomes a move, which keeps every bit");
    } else {
      rewriter.editor.replace(i, move, {result, integer_operand(values.all[known.results[0]].constant.value_or(0))});
      rewriter.report(i, spelling(instruction) + " of a constant is worked out by ptxas");
    }
  }
}

/// ptxas may make a simpler copy of a function for a constant argument. Only a small power of two is known to matter.
bool passes_scale(const Values& values) {
  return std::ranges::any_of(values.order, [&](Index i) {
    const Instruction& instruction = values.function.body[i];
    return accesses_parameter(instruction, Mnemonic::st, values.function) && last_bits(instruction) == 32 &&
           values.facts[i].reads.size() == 2 &&
           scale_of(values.source(i, 1).constant.value_or(0) & ~f32.sign & 0xFFFFFFFF);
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
  const bool dominates = values.all[values.facts[place.instruction].reads[place.operand - 1]].inputs.empty();
  if (dominates && operand.index < values.writes.size() && values.writes[operand.index] == 1) return operand;
  const auto [kept, is_new] = kept_.try_emplace({place.instruction, place.operand});
  const std::uint16_t bits = editor.bits_of(operand);
  const std::string move = bits == 1 ? "mov.pred" : fmt::format("mov.b{}", bits);
  if (is_new) kept->second = editor.compute_before(place.instruction, bits, move, {operand});
  return kept->second;
}

void Rewriter::report(Index instruction, std::string description) {
  reports.push_back({values.function.name, at(instruction).position, at(instruction).source, std::move(description)});
}

const Expansion* Rewriter::expansion_of(Index instruction) const {
  const auto found = std::ranges::lower_bound(expansions, instruction, {}, &Expansion::last);
  return found != expansions.end() && found->first <= instruction ? &*found : nullptr;
}

Respelling Rewriter::respell(Index instruction, std::string_view opcode, std::vector<Operand> operands) const {
  const Instruction& original = at(instruction);
  return {original.position, to_text({opcode, std::move(operands), original.guard}, values.function, module)};
}

std::optional<CodeHash> Rewriter::code_with(std::span<const Respelling> changes) {
  // A count, and not a time, so that a verdict does not depend on the machine.
  constexpr int most_runs = 400;
  if (runs_++ == 0) {
    Answer original = options.assemble({});
    if (original.code) original_codes_.insert(*original.code);
    obstacle_ = std::move(original.obstacle);
  }
  if (runs_ > most_runs && obstacle_.empty())
    obstacle_ = fmt::format("it has run {} times for this function, which is the limit", most_runs);
  return obstacle_.empty() ? options.assemble(changes).code : std::nullopt;
}

bool Rewriter::ptxas_agrees(std::span<const Respelling> changes) {
  const std::optional<CodeHash> code = code_with(changes);
  return code && original_codes_.contains(*code);
}

bool Rewriter::find_other_codes(Index instruction) {
  constexpr int repeats = 8;
  if (std::exchange(has_repeated_, true)) return false;
  Respelling same = respell(instruction, spelling(at(instruction)), at(instruction).operands);
  for (int i = 0; i < repeats; ++i) {
    same.text += ' ';
    if (const std::optional<CodeHash> code = code_with({&same, 1})) original_codes_.insert(*code);
  }
  return has_several_codes();
}

}  // namespace rewrites

bool may_be_rewritten(const Function& function) {
  using namespace rewrites;
  // Of integer arithmetic, ptxas is known to change only these and what follows them.
  return std::ranges::any_of(function.body, [](const Instruction& instruction) {
    if (is(instruction, Mnemonic::call)) return true;
    return is_arithmetic(instruction) && (FloatModifiers(instruction).type != nullptr || numeric(instruction).sat ||
                                          (is(instruction, Mnemonic::set) && instruction.guard) ||
                                          is(instruction, Mnemonic::neg, Mnemonic::abs, Mnemonic::cnot));
  });
}

Rewritten rewrite(Function& function, const Module& module, const RewriteOptions& options) {
  using namespace rewrites;
  if (!options.optimise || module.debug || !may_be_rewritten(function)) return {};
  end_with_return(function);
  promote_local_memory(function);
  std::vector<Expansion> expansions = expand_divisions(function);
  Rewriter rewriter(function, module, options, std::move(expansions));
  settle_constants(rewriter);
  apply_identities(rewriter);
  simplify_approximations(rewriter);
  predict_fusing(rewriter);
  settle(rewriter, question_sums(rewriter));
  predict_scaling(rewriter);
  settle(rewriter, question_scales(rewriter));
  make_fusions(rewriter);
  if (options.gets_scale) check_passed_scales(rewriter);
  absorb_signs(rewriter);
  check_for_miscompiles(rewriter);
  remove_fused_products(rewriter);
  collapse(rewriter);
  const bool passes = passes_scale(rewriter.values);
  rewriter.editor.apply();
  std::ranges::stable_sort(rewriter.reports, {}, [](const Rewrite& made) { return made.position.line; });
  return {std::move(rewriter.reports), passes};
}

}  // namespace ptxact::executor
