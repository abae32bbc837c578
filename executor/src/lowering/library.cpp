#include "library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "machine/code.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t most_constant_bytes = 65536;

void check_target(const Module& module, Chip chip) {
  const bool runs = module.target_suffix == 'a'   ? chip.sm == module.target
                    : module.target_suffix == 'f' ? chip.sm >= module.target && chip.sm / 10 == module.target / 10
                                                  : chip.sm >= module.target;
  if (!runs) {
    throw InputError(fmt::format("the PTX is for sm_{}{}, which {} cannot run: choose another chip", module.target,
                                 module.target_suffix != 0 ? std::string(1, module.target_suffix) : "", name_of(chip)));
  }
}

std::string inner_name(const Variable& variable) {
  return fmt::format("{}:{}:{}", variable.position.line, variable.position.column, variable.name);
}

}  // namespace

Library::Allocations::~Allocations() {
  for (const std::uint64_t address : addresses) memory.release(address, Origin::variable);
}

std::uint64_t Library::Allocations::add(std::size_t size, std::size_t alignment, bool is_managed) {
  addresses.push_back(
      memory.allocate(alignment > Memory::alignment ? size + alignment : size, Origin::variable, is_managed));
  return round_up(addresses.back(), alignment);
}

Library::Library(Memory& memory, std::vector<std::string> texts, Chip chip)
    : allocations_{memory}, addresses_(texts.size()) {
  for (std::string& text : texts) check_target(outlines.emplace_back(std::move(text)).module, chip);
  link_functions();
  link_variables();
}

/// Keeps the definition that a linker would: the visible one, or else the first weak one.
void Library::offer(ModuleName defined, Linkage linkage) {
  if (linkage == Linkage::internal) return;
  const auto [entry, is_first] = exports_.try_emplace(defined.name, Export{defined.module, linkage});
  if (is_first || linkage != Linkage::visible) return;
  if (entry->second.linkage == Linkage::visible)
    throw InputError(fmt::format("{} is defined in two modules", defined.name));
  entry->second = {defined.module, linkage};
}

ModuleName Library::exported(ModuleName own) const {
  const auto found = exports_.find(own.name);
  return found == exports_.end() ? own : ModuleName{found->second.module, own.name};
}

ModuleName Library::resolve(std::size_t module, const Function& function) const {
  const ModuleName own{module, function.name};
  return function.linkage == Linkage::internal && function.is_defined ? own : exported(own);
}

ModuleName Library::resolve(std::size_t module, const Variable& variable) const {
  const ModuleName own{module, variable.name};
  return variable.linkage == Linkage::internal ? own : exported(own);
}

std::optional<std::uint64_t> Library::address_of(ModuleName defined) const {
  const auto found = addresses_[defined.module].find(defined.name);
  return found == addresses_[defined.module].end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint64_t> Library::address_of_inner(std::size_t module, const Variable& variable) const {
  return is_stored(variable) ? address_of({module, inner_name(variable)}) : std::nullopt;
}

void Library::link_functions() {
  std::uint64_t address = window::functions;
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    for (const Function& function : outlines[i].module.functions) {
      addresses_[i][function.name] = address += 16;
      if (function.is_defined) offer({i, function.name}, function.linkage);
    }
  }
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    for (const Function& function : outlines[i].module.functions) {
      if (function.is_kernel && function.is_defined && resolve(i, function).module == i)
        kernels.push_back({i, function.name});
    }
  }
}

/// Calls `visit(variable, module, function or null, its entry of addresses_)`.
template <class Visit>
void Library::for_each_stored_variable(const Visit& visit) {
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    for (Variable& variable : outlines[i].module.variables) {
      const bool is_definition = variable.linkage != Linkage::external && resolve(i, variable).module == i;
      if (is_stored(variable) && is_definition) visit(variable, i, nullptr, addresses_[i][variable.name]);
    }
    for (Function& function : outlines[i].module.functions) {
      for (Variable& variable : function.variables) {
        if (!is_stored(variable)) continue;
        if (!address_of_inner(i, variable)) addresses_[i][inner_names_.emplace_back(inner_name(variable))] = 0;
        visit(variable, i, &function, addresses_[i].at(inner_name(variable)));
      }
    }
  }
}

void Library::link_variables() {
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    for (const Variable& variable : outlines[i].module.variables) {
      if (variable.linkage != Linkage::external) offer({i, variable.name}, variable.linkage);
    }
  }
  std::size_t constant_alignment = 1;
  std::size_t visible_bytes = 0;
  for_each_stored_variable([&](const Variable& variable, std::size_t, const Function*, std::uint64_t& address) {
    if (variable.space != StateSpace::constant) return;
    constants.size = (address = round_up(constants.size, variable.alignment)) + variable.size;
    constant_alignment = std::max<std::size_t>(constant_alignment, variable.alignment);
    // ptxas may drop the other constants, if nothing uses them.
    if (variable.linkage == Linkage::visible) visible_bytes += variable.size;
    if (visible_bytes > most_constant_bytes) {
      throw ParseError(variable.position, fmt::format("with {} the constants have {} bytes, and the limit is {}",
                                                      variable.name, visible_bytes, most_constant_bytes));
    }
  });
  if (constants.size != 0) constants.address = allocations_.add(constants.size, constant_alignment);
  const auto start_of = [&](const Variable& variable) {
    return variable.space == StateSpace::constant ? constants.address : 0;
  };
  for_each_stored_variable([&](const Variable& variable, std::size_t, const Function* function,
                               std::uint64_t& address) {
    const bool is_constant = variable.space == StateSpace::constant;
    if (!is_constant) address = allocations_.add(variable.size, variable.alignment, variable.managed);
    if (function == nullptr)
      variables.push_back({variable.name, start_of(variable) + address, variable.size, is_constant, variable.managed});
  });
  for_each_stored_variable(
      [&](Variable& variable, std::size_t module, const Function* function, std::uint64_t address) {
        std::byte* const bytes = host_pointer(start_of(variable) + address);
        const std::vector<std::uint8_t> initial = std::move(variable.initial);
        std::ranges::copy(std::as_bytes(std::span(initial)), bytes);
        for (const Relocation& relocation : std::exchange(variable.relocations, {})) {
          const std::uint64_t value = value_of(relocation, module, function) >> relocation.shift;
          std::memcpy(bytes + relocation.offset, &value, relocation.size);
        }
      });
}

std::uint64_t Library::value_of(const Relocation& relocation, std::size_t module, const Function* function) const {
  const Operand& symbol = relocation.symbol;
  const Module& names = outlines[module].module;
  if (symbol.is(Operand::Kind::function)) return address_of(resolve(module, names.functions[symbol.index])).value_or(0);
  const bool is_inner = function != nullptr && symbol.is(Operand::Kind::function_variable);
  const Variable& target = is_inner ? function->variables[symbol.index] : names.variables[symbol.index];
  const std::optional<std::uint64_t> address =
      is_inner ? address_of_inner(module, target) : address_of(resolve(module, target));
  if (!address) {
    throw InputError(fmt::format(
        "an initialiser holds the address of {} (line {}), which is not a defined .global or .const variable",
        target.name, target.position.line));
  }
  return *address + symbol.value + (relocation.generic && target.space == StateSpace::constant ? constants.address : 0);
}

const std::vector<ModuleName>& Library::addresses_taken() {
  if (addresses_taken_) return *addresses_taken_;
  std::vector<ModuleName> taken;
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    std::set<std::string_view> names;
    outlines[i].for_each_address_taken([&](std::string_view name) { names.insert(name); });
    for (const Function& function : outlines[i].module.functions) {
      if (!function.is_kernel && names.contains(function.name)) taken.push_back({i, function.name});
    }
  }
  return addresses_taken_.emplace(std::move(taken));
}

std::vector<Excerpt> Library::excerpts_for(ModuleName kernel) {
  std::vector<Excerpt> excerpts;
  if (std::optional<Excerpt> whole = outlines.size() == 1 ? outlines.front().take_whole() : std::nullopt) {
    excerpts.push_back(*std::move(whole));
    return excerpts;
  }
  std::vector<std::set<std::uint32_t>> chosen(outlines.size());
  std::vector<std::pair<std::size_t, std::uint32_t>> unread;
  const auto choose = [&](ModuleName own) {
    for (const auto& [module, name] : {own, exported(own)}) {
      for (const std::uint32_t statement : outlines[module].statements_naming(name)) {
        if (chosen[module].insert(statement).second) unread.emplace_back(module, statement);
      }
    }
  };
  choose(kernel);
  for (bool has_pointers = false; !unread.empty();) {
    const std::size_t module = unread.back().first;
    const std::uint32_t statement = unread.back().second;
    unread.pop_back();
    const bool calls_pointers = outlines[module].for_each_name(statement, [&](auto name) { choose({module, name}); });
    if (calls_pointers && !std::exchange(has_pointers, true)) std::ranges::for_each(addresses_taken(), choose);
  }
  excerpts.reserve(outlines.size());
  for (std::size_t i = 0; i < outlines.size(); ++i) excerpts.push_back(outlines[i].excerpt(std::move(chosen[i])));
  return excerpts;
}

}  // namespace ptxact::executor
