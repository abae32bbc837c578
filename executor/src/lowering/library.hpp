// A program's modules once they are linked, and their variables are in memory. Their functions are still text.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <ptxact/executor/program.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "parser/outline.hpp"

namespace ptxact::executor {

/// A function or a variable of one of a program's modules.
struct ModuleName {
  std::size_t module = 0;
  std::string_view name;
};

class Library {
 public:
  /// Throws `ParseError`, and `InputError` for modules that do not link or that the chip cannot run.
  Library(Memory& memory, std::vector<std::string> texts, Chip chip);

  /// The definition that a module's own name stands for. One that no module defines stands for itself.
  ModuleName resolve(std::size_t module, const Function& function) const;
  ModuleName resolve(std::size_t module, const Variable& variable) const;

  /// What a pointer to a function holds, a `.global` variable's address, or a `.const` one's within `constants`.
  std::optional<std::uint64_t> address_of(ModuleName defined) const;
  /// The same for a variable that a function declares.
  std::optional<std::uint64_t> address_of_inner(std::size_t module, const Variable& variable) const;

  /// For each module, the part that the kernel may need. Throws `ParseError`.
  std::vector<Excerpt> excerpts_for(ModuleName kernel);
  /// What a pointer may lead to. The first call reads all the text.
  const std::vector<ModuleName>& addresses_taken();

  std::deque<Outline> outlines;
  std::vector<ModuleName> kernels;
  std::vector<DeviceVariable> variables;
  Range constants;

 private:
  /// Frees them even if loading fails half way.
  struct Allocations {
    ~Allocations();
    std::uint64_t add(std::size_t size, std::size_t alignment, bool is_managed = false);

    Memory& memory;
    std::vector<std::uint64_t> addresses;
  };

  struct Export {
    std::size_t module = 0;
    Linkage linkage = Linkage::weak;
  };

  void offer(ModuleName defined, Linkage linkage);
  ModuleName exported(ModuleName own) const;
  void link_functions();
  void link_variables();
  std::uint64_t value_of(const Relocation& relocation, std::size_t module, const Function* function) const;
  template <class Visit>
  void for_each_stored_variable(const Visit& visit);

  Allocations allocations_;
  std::unordered_map<std::string_view, Export> exports_;
  /// For each module, by name; and by place and name for the variables of functions.
  std::vector<std::unordered_map<std::string_view, std::uint64_t>> addresses_;
  std::deque<std::string> inner_names_;
  std::optional<std::vector<ModuleName>> addresses_taken_;
};

}  // namespace ptxact::executor
