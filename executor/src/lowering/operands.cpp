// The part of `Builder` that turns operands into slots.
#include <fmt/core.h>

#include <algorithm>

#include "builder.hpp"
#include "machine/block.hpp"
#include "special_registers.hpp"

namespace ptxact::executor {

using Kind = Operand::Kind;

/// For the other chips, ptxas aligns the offsets.
std::uint32_t parameter_start_on(Chip chip) {
  return chip.sm == 90 ? 0x210 : chip.sm >= 70 && chip.sm < 90 ? 0x160 : 0;
}

std::vector<KernelParameter> lay_out_parameters(const Function& kernel, Chip chip) {
  const std::size_t start = parameter_start_on(chip);
  std::vector<KernelParameter> parameters;
  std::size_t end = 0;
  for (const Variable& variable : std::span(kernel.variables).subspan(kernel.result_count, kernel.parameter_count)) {
    parameters.push_back({round_up(start + end, variable.alignment) - start, variable.size});
    end = parameters.back().offset + variable.size;
  }
  return parameters;
}

/// A parameter that is declared as `name[]` must hold any.
std::uint64_t Builder::largest_argument() const {
  std::uint64_t size = 0;
  for (const Routine& caller : context_.code.routines) {
    for (const Variable& variable : caller.function->variables) {
      if (variable.space == StateSpace::param) size = std::max(size, variable.size);
    }
  }
  return size;
}

void Builder::lay_out_variables() {
  const Function& self = function();
  const std::size_t passed = self.result_count + self.parameter_count;
  const std::vector<KernelParameter> parameters = lay_out_parameters(self, chip());
  routine_.variable_bytes.resize(self.variables.size());
  for (const int size : routine_.held_sizes)
    held_.push_back(size == 0 ? no_slot : new_slot(SlotInfo::Kind::variable, 8 * size));
  for (std::size_t i = 0; i < self.variables.size(); ++i) {
    const Variable& variable = self.variables[i];
    const bool is_result = i < self.result_count;
    if (i < passed && !is_result && self.is_kernel) {
      routine_.variable_bytes[i].offset =
          static_cast<std::uint32_t>(context_.code.parameter_start + parameters[i - self.result_count].offset);
    } else if (i < passed) {
      const std::uint64_t size = variable.size != 0 ? variable.size : largest_argument();
      if (held_[i] == no_slot) routine_.variable_bytes[i] = reserve_local(size, std::max(variable.alignment, 8U));
      (is_result ? routine_.signature.results : routine_.signature.parameters).push_back(routine_.variable_bytes[i]);
    } else if (variable.space == StateSpace::local) {
      routine_.variable_bytes[i] = reserve_local(variable.size, variable.alignment);
      routine_.declared_bytes += routine_.variable_bytes[i].size;
    }
  }
  // The arguments of calls come last, because local memory is cleared only as far as it is used.
  for (std::size_t i = passed; i < self.variables.size(); ++i) {
    const Variable& variable = self.variables[i];
    if (variable.space == StateSpace::param && held_[i] == no_slot)
      routine_.variable_bytes[i] = reserve_local(variable.size, std::max(variable.alignment, 8U));
  }
}

LocalBytes Builder::reserve_local(std::uint64_t size, std::uint32_t alignment) {
  const std::uint64_t offset = round_up(routine_.local_bytes, alignment);
  if (offset + size > max_local_bytes) {
    throw Fault(FaultKind::not_emulated, fmt::format("{} needs more than {} bytes of local memory, which is the limit",
                                                     function().name, max_local_bytes));
  }
  routine_.local_bytes = static_cast<std::uint32_t>(offset + size);
  routine_.local_alignment = std::max(routine_.local_alignment, alignment);
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)};
}

void Builder::need_operands(std::size_t least, std::size_t most) const {
  if (operand_count() >= least && operand_count() <= most) return;
  const std::string count = least == most ? fmt::format("{}", least) : fmt::format("{} to {}", least, most);
  refuse(fmt::format("{} takes {} operands, not {}", opcode().text, count, operand_count()));
}

const Operand& Builder::operand(std::size_t index) const {
  if (index >= operand_count()) refuse(fmt::format("{} needs more than {} operands", opcode().text, operand_count()));
  return instruction().operands[index];
}

std::vector<const Operand*> Builder::elements(const Operand& operand, std::size_t count) const {
  if (count == 1 && !operand.is(Kind::vector)) return {&operand};
  if (!operand.is(Kind::vector) || operand.elements.size() != count)
    refuse(fmt::format("an operand must be a vector of {}", count));
  std::vector<const Operand*> all;
  all.reserve(count);
  for (const Operand& element : operand.elements) all.push_back(&element);
  return all;
}

std::pair<const Operand&, const Operand&> Builder::halves_of_pair(const Operand& operand) const {
  static const Operand sink;
  if (operand.is(Kind::pair)) return {operand.elements[0], operand.elements[1]};
  return {operand, sink};
}

Slot Builder::new_slot(SlotInfo::Kind kind, int bits, std::uint64_t value) {
  routine_.slots.push_back({kind, static_cast<std::uint8_t>(std::max(bits / 8, 1)), value});
  return static_cast<Slot>(routine_.slots.size() - 1);
}

Slot Builder::constant(std::uint64_t value, int bits) {
  value = bits == 1 ? std::uint64_t{value != 0} : value & ones(bits / 8);
  const auto [entry, is_new] = constants_.try_emplace({value, bits});
  if (is_new) entry->second = new_slot(SlotInfo::Kind::constant, bits, value);
  return entry->second;
}

Slot Builder::temporary(int bits) { return new_slot(SlotInfo::Kind::temporary, bits); }

Slot Builder::carry_flag() {
  if (carry_ == no_slot) carry_ = new_slot(SlotInfo::Kind::variable, 1);
  return carry_;
}

Slot Builder::register_slot(const Operand& operand, DataType type) {
  const Register& reg = function().registers[operand.index];
  const bool is_predicate = reg.type.kind == DataType::Kind::predicate;
  if (is_predicate != (type.kind == DataType::Kind::predicate) || (reg.type.bits > 64) != (type.bits > 64)) {
    refuse(fmt::format("{} has the wrong type", reg.name));
  }
  if (!operand.text.empty()) refuse(fmt::format("the selector .{} is not allowed here", operand.text));
  return operand.index;
}

Slot Builder::upper_half(const Operand& operand) {
  const auto [entry, is_new] = upper_halves_.try_emplace(operand.index);
  if (is_new) entry->second = new_slot(SlotInfo::Kind::variable, 64);
  return entry->second;
}

Slot Builder::read(const Operand& operand, DataType type) {
  const int bits = type.bits;
  if (bits > 64) refuse("an operand cannot have 128 bits here");
  Slot slot = no_slot;
  switch (operand.kind) {
    case Kind::integer:
    case Kind::f32:
    case Kind::f64: slot = constant(operand.bits_as(type), bits); break;
    case Kind::reg: slot = register_slot(operand, type); break;
    case Kind::special: slot = read_special_register(*this, operand.text, bits); break;
    case Kind::module_variable:
    case Kind::function_variable: return read_variable(operand, bits);
    case Kind::function: return constant(context_.image.resolve(module().functions[operand.index]).address, bits);
    case Kind::vector: return read(*elements(operand, 1)[0], type);
    default: refuse("an operand must be a register or a constant");
  }
  if (bits == 1) return operand.negated ? compute("not.pred", {slot}) : slot;
  if (operand.negated) refuse("only a predicate can be negated here");
  slot = resize(slot, bits);
  if (operand.is_constant() || operand.value == 0) return slot;
  return compute(fmt::format("add.u{}", bits), {slot, constant(operand.value, bits)});
}

Slot Builder::target(const Operand& operand, DataType type) {
  if (type.bits > 64) refuse("an operand cannot have 128 bits here");
  if (operand.is(Kind::sink)) return temporary(type.bits);
  if (operand.is(Kind::vector)) return target(*elements(operand, 1)[0], type);
  if (!operand.is(Kind::reg) || operand.negated || operand.value != 0) refuse("a result must go to a register");
  const Slot slot = register_slot(operand, type);
  if (type.bits == 1 || bits_of(slot) == type.bits) return slot;
  extensions_.push_back({temporary(type.bits), slot, type.kind == DataType::Kind::signed_integer});
  return extensions_.back().from;
}

std::vector<Slot> Builder::read_parts(const Operand& operand, DataType type) {
  if (type.bits <= 64) return {read(operand, type)};
  if (!operand.is(Kind::reg)) refuse("a 128-bit operand must be a register");
  return {register_slot(operand, type), upper_half(operand)};
}

std::vector<Slot> Builder::target_parts(const Operand& operand, DataType type) {
  if (type.bits <= 64) return {target(operand, type)};
  return operand.is(Kind::sink) ? std::vector{temporary(64), temporary(64)} : read_parts(operand, type);
}

std::optional<LocalBytes> Builder::local_variable(const Operand& operand) const {
  if (!operand.is(Kind::function_variable) || held_[operand.index] != no_slot) return std::nullopt;
  const StateSpace space = function().variables[operand.index].space;
  const bool is_launch_parameter = function().is_kernel && operand.index < function().parameter_count;
  if (is_launch_parameter || (space != StateSpace::local && space != StateSpace::param)) return std::nullopt;
  return routine_.variable_bytes[operand.index];
}

Slot Builder::held_variable(const Operand& operand) const {
  const Operand& named = operand.is(Kind::address) ? operand.elements[0] : operand;
  return named.is(Kind::function_variable) ? held_[named.index] : no_slot;
}

Pointer Builder::pointer_to(LocalBytes bytes) {
  if (function().is_kernel) return {constant(0, 32), bytes.offset, Space::local};
  const Slot base = temporary(32);
  add({.run =
           [](Block& block, const Step& step) {
             block.registers.write(step.writes[0], Linear{block.scheduler.frame().local_base});
           },
       .writes = {base}});
  return {base, bytes.offset, Space::local};
}

Pointer Builder::variable_pointer(const Operand& operand) {
  if (const std::optional<LocalBytes> bytes = local_variable(operand)) return pointer_to(*bytes);
  const bool is_own = operand.is(Kind::function_variable);
  const Variable& variable =
      is_own ? function().variables[operand.index] : context_.image.resolve(module().variables[operand.index]);
  if (variable.type.kind == DataType::Kind::opaque) refuse("textures and surfaces are not emulated");
  if (is_own && variable.space == StateSpace::param)
    return {constant(0, 32), routine_.variable_bytes[operand.index].offset, Space::parameter};
  const auto shared = context_.shared.addresses.find(&variable);
  if (shared != context_.shared.addresses.end()) {
    const bool is_dynamic = variable.linkage == Linkage::external;
    routine_.shared_variables[is_own ? &variable : &module().variables[operand.index]] = {
        shared->second, is_dynamic ? 0 : static_cast<std::uint32_t>(variable.size)};
    return {constant(0, 32), shared->second, Space::shared};
  }
  const std::optional<std::uint64_t> address = context_.image.address_of(variable);
  if (!address) refuse(fmt::format("no module defines {} as a .global, .const or .shared variable", variable.name));
  return {constant(0, 64), *address, variable.space == StateSpace::constant ? Space::constant : Space::global};
}

Slot Builder::read_variable(const Operand& operand, int bits) {
  if (bits < 16) refuse("an address does not fit the operand");
  const Pointer at = variable_pointer(operand);
  const std::uint64_t offset = at.offset + operand.value;
  if (routine_.slots[at.base].kind != SlotInfo::Kind::constant) {
    return resize(compute("add.u32", {at.base, constant(offset, 32)}), bits);
  }
  if (at.space != Space::shared) return constant(offset, bits);
  const Slot address = temporary(bits);
  add({.run =
           [offset](Block& block, const Step& step) {
             block.registers.write(step.writes[0], Linear{(std::uint64_t{block.rank} << rank_shift) + offset});
           },
       .writes = {address},
       .invariant = Invariant::uniform});
  return address;
}

Pointer Builder::pointer(const Operand& address, Space space) {
  if (!address.is(Kind::address) || address.elements.empty()) refuse("an operand must be an address in brackets");
  const Operand& base = address.elements[0];
  if (base.is(Kind::module_variable) || base.is(Kind::function_variable)) {
    Pointer at = variable_pointer(base);
    const bool agrees = space == Space::generic || space == at.space ||
                        (space == Space::cluster && at.space == Space::shared) ||
                        (space == Space::parameter && at.space == Space::local);
    if (!agrees) refuse(fmt::format("the variable is in {} memory, not {}", name_of(at.space), name_of(space)));
    at.offset += address.value;
    return at;
  }
  // The address of a device function's parameter is a local one.
  if (space == Space::parameter && !function().is_kernel && !opcode().is_of_entry) space = Space::local;
  const bool is_narrow = base.is(Kind::reg) && function().registers[base.index].type.bits <= 32;
  // CUDA's own header gives this instruction a shared address and no space.
  if (is_narrow && is(Mnemonic::cp_arrive)) space = Space::shared;
  if (is_narrow && (space == Space::generic || space == Space::global))
    refuse("32-bit global addresses are not emulated");
  return {read(base, is_narrow ? 32 : 64), address.value, space};
}

}  // namespace ptxact::executor
