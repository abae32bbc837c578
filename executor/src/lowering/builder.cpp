#include "builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/lookup.hpp>

#include "machine/block.hpp"
#include "machine/compute.hpp"

namespace ptxact::executor {
namespace {

bool mentions(const Operand& operand, std::uint32_t reg) {
  return (operand.is(Operand::Kind::reg) && operand.index == reg) ||
         std::ranges::any_of(operand.elements, [reg](const Operand& element) { return mentions(element, reg); });
}

/// Adds a step at which each warpgroup's threads wait for each other.
void gather_warpgroups(Builder& builder) {
  builder.add({.run = [](Block& block, const Step& step) {
    const Active& active = block.active();
    const bool are_whole = active.dense && (active.first | active.end) % Meetings::warpgroup_size == 0;
    if (!are_whole || !block.meetings.has_whole_warps()) block.meetings.barrier(step, BarrierUse::sync);
  }});
}

}  // namespace

void Builder::refuse(const std::string& reason) const {
  const Routine routine{.module = &module(), .function = &function()};
  throw Fault(FaultKind::not_emulated, fmt::format("{}\n  at {}", reason, routine.describe(instruction())));
}

Builder::Builder(const KernelContext& context, Routine& routine) : context_(context), routine_(routine) {
  for (const Register& reg : function().registers) new_slot(SlotInfo::Kind::variable, std::min<int>(reg.type.bits, 64));
}

void Builder::lower(const Instruction& instruction, const std::function<void(Builder&)>& lowering) {
  begin(instruction);
  lowering(*this);
  refuse_other_options();
  end();
}

void Builder::begin(const Instruction& instruction) {
  instruction_ = &instruction;
  options_ = opcode().options;
  pending_reads_.clear();
  pending_writes_.clear();
  guard_ = no_slot;
  if (!instruction.guard) return;
  const std::uint32_t reg = instruction.guard->reg;
  const Slot guard = read({.kind = Operand::Kind::reg, .index = reg}, predicate_type);
  // The instruction's later steps must not see a guard that its earlier ones have changed.
  guard_ = !instruction.operands.empty() && mentions(instruction.operands[0], reg) ? copy(guard) : guard;
}

void Builder::end() {
  for (const Extension& extension : std::exchange(extensions_, {})) {
    resize(extension.from, bits_of(extension.to), extension.is_signed, extension.to);
  }
}

bool Builder::take(std::string_view word) { return !take_one({word}).empty(); }

std::string_view Builder::take_one(std::initializer_list<std::string_view> words) {
  const auto found = std::ranges::find_first_of(options_, words);
  if (found == options_.end()) return {};
  const std::string_view word = *found;
  options_.erase(found);
  return word;
}

std::string_view Builder::need_one(std::initializer_list<std::string_view> words) {
  const std::string_view word = take_one(words);
  if (!word.empty()) return word;
  refuse(fmt::format("{} is emulated only with .{}", opcode().name, fmt::join(words, " or .")));
}

std::string Builder::take_rest() {
  std::string spelling(opcode().name);
  for (const std::string_view word : std::exchange(options_, {})) spelling.append(".").append(word);
  return spelling;
}

void Builder::refuse_other_options() const {
  if (!options_.empty()) refuse(fmt::format("{} with .{} is not emulated", opcode().name, options_.front()));
}

DataType Builder::need_type() const {
  if (opcode().type_name.empty()) refuse(fmt::format("{} needs a type", opcode().name));
  return opcode().type;
}

Space Builder::need_space(Space space, std::initializer_list<Space> allowed) const {
  if (std::ranges::find(allowed, space) != allowed.end()) return space;
  refuse(fmt::format("{} is not emulated for {} addresses", opcode().text, name_of(space)));
}

void Builder::add(Step step) {
  step.guard = guard_;
  step.guard_negated = guard_ != no_slot && instruction_->guard.value_or(Guard{}).negated;
  step.instruction = instruction_;
  context_.code.polls |= step.polls;
  routine_.steps.push_back(std::move(step));
}

void Builder::add(Step step, std::function<void(Warp&)> run) {
  step.run = [run = std::move(run)](Block& block, const Step& self) { block.for_each_warp(self, run); };
  add(std::move(step));
}

const Form& Builder::form(const std::string& spelling) {
  const auto known = context_.code.forms.find(spelling);
  if (known != context_.code.forms.end()) return known->second;
  const std::optional<Form> found = find_form(spelling);
  if (!found) refuse(fmt::format("{} is not emulated", spelling));
  return context_.code.forms.emplace(spelling, emulated(*found)).first->second;
}

const Form& Builder::own_form() {
  if (!opcode().form) refuse(fmt::format("{} is not emulated", opcode().text));
  options_.clear();
  return emulated(*opcode().form);
}

const Form& Builder::emulated(const Form& form) const {
  if (const std::optional<std::string> reason = refusal_on(form, chip())) refuse(*reason);
  return form;  // NOLINT(bugprone-return-const-ref-from-parameter): callers copy or keep it.
}

Slot Builder::compute(const Form& form, std::vector<Slot> sources, Slot into) {
  if (into == no_slot) into = temporary(form.result.bits());
  bool fits = std::cmp_equal(sources.size(), form.source_count) && bits_of(into) == std::max(form.result.bits(), 8);
  for (std::size_t i = 0; fits && i < sources.size(); ++i)
    fits = bits_of(sources[i]) == std::max(form.source[i].bits(), 8);
  if (!fits) refuse(fmt::format("the operands do not suit {}", form.name));
  add({.role = Role::compute,
       .form = &form,
       .run = arithmetic_step(form, context_.engine),
       .reads = std::move(sources),
       .writes = {into}});
  return into;
}

Slot Builder::copy(Slot from, Slot into) {
  if (into == no_slot) into = temporary(bits_of(from));
  add({.role = Role::compute,
       .run = copy_step(context_.engine),
       .reads = {from},
       .writes = {into},
       .move = Move::copy});
  return into;
}

Slot Builder::resize(Slot from, int bits, bool is_signed, Slot into) {
  if (bits_of(from) == bits) return into == no_slot ? from : copy(from, into);
  return compute(fmt::format("cvt.{0}{1}.{0}{2}", is_signed ? 's' : 'u', bits, bits_of(from)), {from}, into);
}

void Builder::add_warp_barrier(Slot members, std::size_t kind) {
  add({.role = Role::collective,
       .run =
           [collective = Collective{kind}](Block& block, const Step& step) {
             Meetings& meetings = block.meetings;
             if (!meetings.has_whole_warps() && !meetings.need_no_others(step.read(0))) meetings.meet(step, collective);
           },
       .reads = {members}});
}

Source Builder::source(Slot slot) {
  pending_reads_.push_back(slot);
  return {static_cast<std::uint32_t>(pending_reads_.size() - 1)};
}

Destination Builder::destination(const Operand& operand, int bits) {
  pending_writes_.push_back(target(operand, bits));
  return {static_cast<std::uint32_t>(pending_writes_.size() - 1)};
}

Address Builder::address(const Operand& operand, Space space) {
  const Pointer at = pointer(operand, space);
  return {source(at.base), at.offset, at.space};
}

void Builder::emit(Convergence convergence, std::function<void(Warp&)> run) {
  if (convergence == Convergence::any_lanes) return emit(Step{}, std::move(run));
  if (convergence == Convergence::whole_warpgroup) {
    gather_warpgroups(*this);
  } else {
    add_warp_barrier(constant(whole_warp, 32), std::hash<const Instruction*>()(instruction_));
  }
  emit(Step{}, [run = std::move(run)](Warp& warp) {
    warp.require_convergence();
    run(warp);
  });
}

void Builder::emit(Step step, std::function<void(Warp&)> run) {
  step.reads = std::exchange(pending_reads_, {});
  step.writes = std::exchange(pending_writes_, {});
  add(std::move(step), std::move(run));
}

}  // namespace ptxact::executor
