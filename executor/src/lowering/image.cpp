#include "image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_set>

#include "machine/code.hpp"
#include "parser/legality.hpp"

namespace ptxact::executor {
namespace {

void check_target(const Module& module, Chip chip) {
  const bool runs = module.target_suffix == 'a'   ? chip.sm == module.target
                    : module.target_suffix == 'f' ? chip.sm >= module.target && chip.sm / 10 == module.target / 10
                                                  : chip.sm >= module.target;
  if (!runs) {
    throw InputError(fmt::format("the PTX is for sm_{}{}, which {} cannot run: choose another chip", module.target,
                                 module.target_suffix != 0 ? std::string(1, module.target_suffix) : "", name_of(chip)));
  }
}

bool is_stored(const Variable& variable) {
  return variable.space == StateSpace::global || variable.space == StateSpace::constant;
}

/// Keeps the definition that a linker would: the visible one, or else the first weak one.
template <class T>
void offer(std::unordered_map<std::string_view, T*>& exported, T& candidate) {
  if (candidate.linkage == Linkage::internal) return;
  T*& chosen = exported.try_emplace(candidate.name, &candidate).first->second;
  if (chosen == &candidate || candidate.linkage != Linkage::visible) return;
  if (chosen->linkage == Linkage::visible)
    throw InputError(fmt::format("{} is defined in two modules", candidate.name));
  chosen = &candidate;
}

}  // namespace

Image::Allocations::~Allocations() {
  for (const std::uint64_t address : addresses) memory.release(address, Origin::variable);
}

std::uint64_t Image::Allocations::add(std::size_t size, std::size_t alignment) {
  addresses.push_back(memory.allocate(alignment > Memory::alignment ? size + alignment : size, Origin::variable));
  return round_up(addresses.back(), alignment);
}

template <class Visit>
void Image::for_each_stored_variable(const Visit& visit) {
  for (const Module& module : modules) {
    for (const Variable& variable : module.variables) {
      const bool is_definition = variable.linkage != Linkage::external && &resolve(variable) == &variable;
      if (is_stored(variable) && is_definition) visit(variable, module, nullptr);
    }
    for (const Function& function : module.functions) {
      for (const Variable& variable : function.variables) {
        if (is_stored(variable)) visit(variable, module, &function);
      }
    }
  }
}

Image::Image(Memory& memory, std::span<const std::string_view> texts, Chip chip) : allocations_{memory} {
  modules.reserve(texts.size());
  for (const std::string_view text : texts) check_target(modules.emplace_back(parse(text)), chip);
  for (const Module& module : modules) {
    check_header(module);
    for (const Function& function : module.functions) check_instructions(function, module);
  }
  link_functions();
  link_variables();
  for (const auto& definition : definitions_) {
    for (const Instruction& instruction : definition->function->body) {
      const bool is_call = instruction.decoded->mnemonic == Mnemonic::call;
      for (const Operand& operand : instruction.operands) survey(*definition, operand, is_call);
    }
    const auto drop_repeats = [](auto& list) {
      std::unordered_set<const void*> seen;
      std::erase_if(list, [&](const void* item) { return !seen.insert(item).second; });
    };
    drop_repeats(definition->callees);
    drop_repeats(definition->shared_variables);
  }
}

void Image::link_functions() {
  std::unordered_map<std::string_view, Function*> exported;
  for (Module& module : modules) {
    for (Function& function : module.functions) {
      const std::uint64_t address = window::functions + 16 * (definitions_.size() + 1);
      definition_of_[&function] =
          definitions_.emplace_back(std::make_unique<Definition>(Definition{&module, &function, address})).get();
      if (function.is_defined) offer(exported, function);
    }
  }
  for (const auto& definition : definitions_) {
    const Function& function = *definition->function;
    const auto found = exported.find(function.name);
    const bool is_elsewhere = found != exported.end() && found->second != &function &&
                              (function.linkage != Linkage::internal || !function.is_defined);
    if (is_elsewhere) {
      definition_of_[&function] = definition_of_[found->second];
    } else if (function.is_kernel && function.is_defined) {
      kernels.push_back(definition.get());
    }
  }
}

void Image::link_variables() {
  for (const Module& module : modules) {
    for (const Variable& variable : module.variables) {
      if (variable.linkage != Linkage::external) offer(exported_variables_, variable);
    }
  }
  std::size_t constant_alignment = 1;
  for_each_stored_variable([&](const Variable& variable, const Module&, const Function*) {
    if (variable.space != StateSpace::constant) return;
    constants.size = (addresses_[&variable] = round_up(constants.size, variable.alignment)) + variable.size;
    constant_alignment = std::max<std::size_t>(constant_alignment, variable.alignment);
  });
  if (constants.size != 0) constants.address = allocations_.add(constants.size, constant_alignment);
  for_each_stored_variable([&](const Variable& variable, const Module&, const Function* function) {
    allocate(variable, function == nullptr);
  });
  for_each_stored_variable([&](const Variable& variable, const Module& module, const Function* function) {
    initialise(variable, module, function);
  });
}

void Image::allocate(const Variable& variable, bool is_listed) {
  const bool is_constant = variable.space == StateSpace::constant;
  if (!is_constant) addresses_[&variable] = allocations_.add(variable.size, variable.alignment);
  const std::uint64_t address = addresses_[&variable] + (is_constant ? constants.address : 0);
  if (is_listed) variables.push_back({variable.name, address, variable.size, is_constant, variable.managed});
}

void Image::initialise(const Variable& variable, const Module& module, const Function* function) {
  std::byte* const bytes =
      host_pointer(addresses_[&variable] + (variable.space == StateSpace::constant ? constants.address : 0));
  std::ranges::copy(std::as_bytes(std::span(variable.initial)), bytes);
  for (const Relocation& relocation : variable.relocations) {
    const std::uint64_t value = value_of(relocation, module, function) >> relocation.shift;
    std::memcpy(bytes + relocation.offset, &value, relocation.size);
  }
}

std::uint64_t Image::value_of(const Relocation& relocation, const Module& module, const Function* function) {
  const Operand& symbol = relocation.symbol;
  if (symbol.is(Operand::Kind::function))
    return address_taken_.emplace_back(&resolve(module.functions[symbol.index]))->address;
  const bool is_own = function != nullptr && symbol.is(Operand::Kind::function_variable);
  const Variable& target = is_own ? function->variables[symbol.index] : resolve(module.variables[symbol.index]);
  const std::optional<std::uint64_t> address = address_of(target);
  if (!address) {
    throw InputError(fmt::format(
        "an initialiser holds the address of {} (line {}), which is not a defined .global or .const variable",
        target.name, target.position.line));
  }
  return *address + symbol.value + (relocation.generic && target.space == StateSpace::constant ? constants.address : 0);
}

void Image::survey(Definition& definition, const Operand& operand, bool is_callee) {
  using enum Operand::Kind;
  if (operand.is(module_variable) || operand.is(function_variable)) {
    const Variable& variable = operand.is(module_variable) ? resolve(definition.module->variables[operand.index])
                                                           : definition.function->variables[operand.index];
    if (variable.space == StateSpace::shared) definition.shared_variables.push_back(&variable);
  } else if (operand.is(function)) {
    (is_callee ? definition.callees : address_taken_).push_back(&resolve(definition.module->functions[operand.index]));
  } else if (operand.is(reg) && is_callee) {
    definition.calls_through_pointers = true;
  }
  for (const Operand& element : operand.elements) survey(definition, element, false);
}

const Variable& Image::resolve(const Variable& variable) const {
  const auto found = exported_variables_.find(variable.name);
  return *(variable.linkage == Linkage::internal || found == exported_variables_.end() ? &variable : found->second);
}

std::optional<std::uint64_t> Image::address_of(const Variable& variable) const {
  const auto found = addresses_.find(&variable);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Definition*> Image::reached_from(Definition& kernel) const {
  std::vector<Definition*> reached{&kernel};
  std::unordered_set<const Definition*> seen{&kernel};
  const auto add = [&](const std::vector<Definition*>& functions) {
    for (Definition* callee : functions) {
      if (callee->function->is_defined && !callee->function->is_kernel && seen.insert(callee).second)
        reached.push_back(callee);
    }
  };
  bool has_pointers = false;
  for (std::size_t i = 0; i < reached.size(); ++i) {  // NOLINT(modernize-loop-convert): the list grows.
    add(reached[i]->callees);
    if (reached[i]->calls_through_pointers && !std::exchange(has_pointers, true)) add(address_taken_);
  }
  return reached;
}

SharedLayout lay_out_shared(std::span<Definition* const> reached, Chip chip) {
  SharedLayout layout;
  // From sm_90 on, the bytes that the system keeps come first.
  layout.start = chip.sm >= 90 ? static_cast<std::uint32_t>(limits_of(chip).reserved_shared) : 0;
  std::uint64_t end = layout.start;
  std::vector<const Variable*> dynamic;
  std::vector<const Variable*> used;
  for (const Definition* definition : reached)
    std::ranges::copy(definition->shared_variables, std::back_inserter(used));
  std::ranges::stable_sort(
      used, {}, [](const Variable* variable) { return std::pair(variable->position.line, variable->position.column); });
  for (const Variable* variable : used) {
    const std::uint64_t address = round_up(end, variable->alignment);
    if (variable->linkage == Linkage::external) {
      dynamic.push_back(variable);
    } else if (layout.addresses.try_emplace(variable, static_cast<std::uint32_t>(address)).second) {
      end = address + variable->size;
    }
  }
  std::uint32_t alignment = 16;
  for (const Variable* variable : dynamic) alignment = std::max(alignment, variable->alignment);
  if (!dynamic.empty()) end = round_up(end, alignment);
  layout.static_bytes = end - layout.start;
  layout.dynamic_start = static_cast<std::uint32_t>(end);
  for (const Variable* variable : dynamic) layout.addresses[variable] = layout.dynamic_start;
  return layout;
}

}  // namespace ptxact::executor
