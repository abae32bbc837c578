// A program's modules once they are linked, and their variables are in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <ptxact/executor/program.hpp>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ptxact::executor {

/// A function, with what a kernel that reaches it needs to know before it is lowered.
struct Definition {
  Module* module = nullptr;
  Function* function = nullptr;
  /// What a pointer to it holds.
  std::uint64_t address = 0;
  std::vector<Definition*> callees;
  std::vector<const Variable*> shared_variables;
  bool calls_through_pointers = false;
  bool is_rewritten = false;
};

class Image {
 public:
  Image(Memory& memory, std::span<const std::string_view> texts, Chip chip);

  /// What a name in one module stands for. One that no module defines stands for itself.
  const Variable& resolve(const Variable& variable) const;
  Definition& resolve(const Function& function) const { return *definition_of_.at(&function); }

  /// Of a resolved `.global` variable, or a `.const` one's within `constants`. Nothing if it has no definition.
  std::optional<std::uint64_t> address_of(const Variable& variable) const;

  /// The kernel, then each function that it may call.
  std::vector<Definition*> reached_from(Definition& kernel) const;

  std::vector<Module> modules;
  std::vector<Definition*> kernels;
  std::vector<DeviceVariable> variables;
  Range constants;

 private:
  /// Frees them even if loading fails half way.
  struct Allocations {
    ~Allocations();
    std::uint64_t add(std::size_t size, std::size_t alignment);

    Memory& memory;
    std::vector<std::uint64_t> addresses;
  };

  void link_functions();
  void link_variables();
  void survey(Definition& definition, const Operand& operand, bool is_callee);
  void allocate(const Variable& variable, bool is_listed);
  void initialise(const Variable& variable, const Module& module, const Function* function);
  std::uint64_t value_of(const Relocation& relocation, const Module& module, const Function* function);
  template <class Visit>
  void for_each_stored_variable(const Visit& visit);

  Allocations allocations_;
  std::vector<std::unique_ptr<Definition>> definitions_;
  std::unordered_map<const Function*, Definition*> definition_of_;
  std::vector<Definition*> address_taken_;
  std::unordered_map<std::string_view, const Variable*> exported_variables_;
  std::unordered_map<const Variable*, std::uint64_t> addresses_;
};

/// Where a kernel's shared variables lie.
struct SharedLayout {
  std::unordered_map<const Variable*, std::uint32_t> addresses;
  std::uint32_t start = 0;
  std::size_t static_bytes = 0;
  std::uint32_t dynamic_start = 0;
};

SharedLayout lay_out_shared(std::span<Definition* const> reached, Chip chip);

}  // namespace ptxact::executor
