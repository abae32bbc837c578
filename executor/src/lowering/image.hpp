// One kernel with all that it may call. It has its own copy of each function, which the rewrites may change.
#pragma once

#include <cstdint>
#include <deque>
#include <ptxact/executor/program.hpp>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "library.hpp"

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
  bool uses_reserved_shared = false;
};

class Image {
 public:
  /// Parses the kernel. Throws `ParseError`.
  Image(Library& library, ModuleName kernel);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  /// What a name in one module stands for. One that no module defines stands for itself.
  const Variable& resolve(const Variable& variable) const { return *variable_of_.at(&variable); }
  Definition& resolve(const Function& function) const { return *definition_of_.at(&function); }

  /// Of a resolved `.global` variable, or a `.const` one's within `constants`. Nothing if it has no definition.
  std::optional<std::uint64_t> address_of(const Variable& variable) const;

  Definition& kernel() const { return *reached.front(); }

  /// For each module of the program, the part that the kernel needs, and the text that it was parsed from.
  std::vector<Module> modules;
  std::vector<std::string> excerpts;
  /// The kernel, then each function that it may call.
  std::vector<Definition*> reached;
  Range constants;
  bool is_rewritten = false;

 private:
  void link_functions(const Library& library);
  void link_variables(const Library& library);
  void reach_from(Definition& kernel, Library& library);
  void survey(Definition& definition, const Operand& operand, bool is_callee) const;

  std::deque<Definition> definitions_;
  /// For each module.
  std::vector<std::unordered_map<std::string_view, Definition*>> definition_named_;
  std::unordered_map<const Function*, Definition*> definition_of_;
  std::unordered_map<const Variable*, const Variable*> variable_of_;
  std::unordered_map<const Variable*, std::uint64_t> addresses_;
};

/// Where a kernel's shared variables lie.
struct SharedLayout {
  std::unordered_map<const Variable*, std::uint32_t> addresses;
  /// The lowest address that it may use, which is below `start` if it uses the bytes that the system keeps.
  std::uint32_t lowest = 0;
  std::uint32_t start = 0;
  std::size_t static_bytes = 0;
  std::uint32_t dynamic_start = 0;
};

SharedLayout lay_out_shared(std::span<Definition* const> reached, Chip chip);

}  // namespace ptxact::executor
