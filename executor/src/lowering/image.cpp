#include "image.hpp"

#include <algorithm>
#include <unordered_set>

#include "machine/code.hpp"

namespace ptxact::executor {

Image::Image(Library& library, ModuleName kernel) : constants(library.constants) {
  for (Excerpt& excerpt : library.excerpts_for(kernel)) {
    modules.push_back(std::move(excerpt.module));
    excerpts.push_back(std::move(excerpt.text));
  }
  link_functions(library);
  link_variables(library);
  reach_from(*definition_named_[kernel.module].at(kernel.name), library);
}

void Image::link_functions(const Library& library) {
  definition_named_.resize(modules.size());
  for (std::size_t i = 0; i < modules.size(); ++i) {
    for (Function& function : modules[i].functions) {
      definitions_.push_back({&modules[i], &function, library.address_of({i, function.name}).value_or(0)});
      Definition*& named = definition_named_[i][function.name];
      if (named == nullptr || function.is_defined) named = &definitions_.back();
    }
  }
  for (std::size_t i = 0; i < modules.size(); ++i) {
    for (const Function& function : modules[i].functions) {
      const ModuleName meant =
          library.resolve(i, function.alias_of ? modules[i].functions[*function.alias_of] : function);
      const auto found = definition_named_[meant.module].find(meant.name);
      const bool is_there = found != definition_named_[meant.module].end();
      definition_of_[&function] = is_there ? found->second : definition_named_[i].at(function.name);
    }
  }
}

void Image::link_variables(const Library& library) {
  std::vector<std::unordered_map<std::string_view, const Variable*>> named(modules.size());
  for (std::size_t i = 0; i < modules.size(); ++i) {
    for (const Variable& variable : modules[i].variables) {
      named[i][variable.name] = &variable;
      if (const auto address = library.address_of({i, variable.name})) addresses_[&variable] = *address;
    }
    for (const Function& function : modules[i].functions) {
      for (const Variable& variable : function.variables) {
        if (const auto address = library.address_of_inner(i, variable)) addresses_[&variable] = *address;
      }
    }
  }
  for (std::size_t i = 0; i < modules.size(); ++i) {
    for (const Variable& variable : modules[i].variables) {
      const auto& home = named[library.resolve(i, variable).module];
      const auto found = home.find(variable.name);
      variable_of_[&variable] = found == home.end() ? &variable : found->second;
    }
  }
}

void Image::survey(Definition& definition, const Operand& operand, bool is_callee) const {
  using enum Operand::Kind;
  if (operand.is(module_variable) || operand.is(function_variable)) {
    const Variable& variable = operand.is(module_variable) ? resolve(definition.module->variables[operand.index])
                                                           : definition.function->variables[operand.index];
    if (variable.space == StateSpace::shared) definition.shared_variables.push_back(&variable);
  } else if (operand.is(function) && is_callee) {
    definition.callees.push_back(&resolve(definition.module->functions[operand.index]));
  } else if (operand.is(reg) && is_callee) {
    definition.calls_through_pointers = true;
  } else if (operand.is(special) && operand.text.starts_with("%reserved_smem_offset_")) {
    definition.uses_reserved_shared = true;
  }
  for (const Operand& element : operand.elements) survey(definition, element, false);
}

void Image::reach_from(Definition& kernel, Library& library) {
  reached = {&kernel};
  std::unordered_set<const Definition*> seen{&kernel};
  const auto add = [&](Definition* callee) {
    if (callee->function->is_defined && !callee->function->is_kernel && seen.insert(callee).second)
      reached.push_back(callee);
  };
  bool has_pointers = false;
  for (std::size_t i = 0; i < reached.size(); ++i) {  // NOLINT(modernize-loop-convert): the list grows.
    Definition& caller = *reached[i];
    for (const Instruction& instruction : caller.function->body) {
      for (const Operand& operand : instruction.operands)
        survey(caller, operand, instruction.decoded->mnemonic == Mnemonic::call);
    }
    std::ranges::for_each(caller.callees, add);
    if (!caller.calls_through_pointers || std::exchange(has_pointers, true)) continue;
    for (const auto& [module, name] : library.addresses_taken()) {
      const auto found = definition_named_[module].find(name);
      if (found != definition_named_[module].end()) add(&resolve(*found->second->function));
    }
  }
}

std::optional<std::uint64_t> Image::address_of(const Variable& variable) const {
  const auto found = addresses_.find(&variable);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

SharedLayout lay_out_shared(std::span<Definition* const> reached, Chip chip) {
  SharedLayout layout;
  // From sm_90 on, the bytes that the system keeps come first. Before that, we put them there if they are used.
  const bool uses_reserved = std::ranges::any_of(reached, &Definition::uses_reserved_shared);
  layout.start = chip.sm >= 90 || uses_reserved ? static_cast<std::uint32_t>(limits_of(chip).reserved_shared) : 0;
  layout.lowest = uses_reserved ? 0 : layout.start;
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
