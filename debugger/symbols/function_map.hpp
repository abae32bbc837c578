// What ties one function's instructions to its source: lines, inlined calls, scopes and the flow of control.
#pragma once

#include <ptxact/executor/debugging.hpp>
#include <set>
#include <unordered_map>

#include "dwarf.hpp"

namespace ptxact::debugger {

/// What the functions of a module share.
struct ModuleMap {
  explicit ModuleMap(executor::DebugData data)
      : rows(std::move(data.rows)), dwarf(data.sections, std::move(data.symbols)) {}

  std::vector<executor::DebugData::Row> rows;
  Dwarf dwarf;
};

struct SourceLine {
  std::uint32_t file = 0;
  /// 0 if it is not known.
  std::uint32_t line = 0;

  friend auto operator<=>(SourceLine, SourceLine) = default;
};

/// The function itself, or one copy of another that was inlined in it.
struct Instance {
  const Instance* caller = nullptr;
  SourceLine call;
  std::string symbol;
  /// Null unless the DWARF describes it.
  const Scope* scope = nullptr;
};

/// Where an instruction comes from.
struct Origin {
  const Instance* instance = nullptr;
  /// For one with no line of its own, that of the one before it.
  SourceLine source;
  /// It has a line, and comes after the code that stores the function's arguments.
  bool is_statement = false;

  friend bool operator==(const Origin&, const Origin&) = default;
};

/// An instruction at which a breakpoint stops.
struct Site {
  std::uint32_t instruction = 0;
  /// Whose line or name was meant. The instruction may belong to a function that it calls.
  const Instance* instance = nullptr;
  SourceLine source;
};

class FunctionMap {
 public:
  FunctionMap(const executor::DebuggedKernel& kernel, std::size_t index, ModuleMap& module);
  FunctionMap(const FunctionMap&) = delete;
  FunctionMap& operator=(const FunctionMap&) = delete;

  const executor::Function& function() const { return function_; }
  Dwarf& dwarf() const { return module_map_.dwarf; }
  /// Empty if it has them.
  std::string why_no_variables() const;
  bool has_lines() const { return has_lines_; }
  const Origin& origin(std::uint32_t instruction) const { return origins_[instruction]; }
  std::uint32_t address(std::uint32_t instruction) const { return function_.body[instruction].position.line; }
  const std::string& text(std::uint32_t instruction) const { return texts_[instruction]; }
  /// Whether a thread may exit with this instruction. The machine takes a jump to a kernel's `ret` as an exit.
  bool may_end(std::uint32_t instruction) const;
  /// Empty if the line is not known.
  const std::string& path(SourceLine source) const;
  bool is_in_toolkit(SourceLine source);

  /// The sites for a line in any of these files.
  std::vector<Site> sites_at(const std::set<std::uint32_t>& files, std::uint32_t line) const;
  /// Where each instance begins whose symbol is wanted.
  std::vector<Site> entries_of(const std::function<bool(const std::string&)>& is_wanted) const;

  /// Whether an instruction names that variable of shared memory.
  bool uses_shared(const std::string& symbol) const { return shared_symbols_.contains(symbol); }
  std::optional<std::uint32_t> find_register(const std::string& name) const;
  /// Whether a thread that has come to the instruction may have written the register.
  bool may_be_written(std::uint32_t reg, std::uint32_t instruction);
  /// The instructions that mention it, in order.
  const std::vector<std::uint32_t>& users_of(std::uint32_t reg);

  /// Where a variable is when a thread has come to an instruction.
  struct Whereabouts {
    /// Null if it has no value yet, or has been lost.
    const Home* home = nullptr;
    bool is_unset = false;
  };
  Whereabouts whereabouts(const SourceVariable& variable, std::uint32_t instruction);

 private:
  void find_origins();
  void forget_stray_lines();
  const Instance* instance_by_dwarf(std::uint32_t address);
  const Instance* instance_by_rows(const executor::DebugData::Row& row);
  const Instance* instance_of(const Instance& wanted, std::uint32_t column);
  void find_flow();
  std::optional<Site> site_on(std::uint32_t instruction, SourceLine source) const;
  std::optional<SourceLine> line_with_code(SourceLine wanted) const;
  Whereabouts search_homes(const SourceVariable& variable, std::uint32_t instruction) const;

  const executor::Module& module_;
  const executor::Function& function_;
  ModuleMap& module_map_;
  bool has_lines_ = false;
  Instance own_;
  std::map<std::tuple<const Instance*, const Scope*, SourceLine, std::uint32_t, std::string>, Instance> inlined_;
  std::vector<Origin> origins_;
  std::vector<std::string> texts_;

  using Edges = std::vector<std::vector<std::uint32_t>>;
  Edges successors_;
  Edges predecessors_;

  std::set<std::string> shared_symbols_;
  std::unordered_map<std::string, std::uint32_t> register_named_;
  /// By register, once it is asked for.
  Edges users_;
  std::map<std::uint32_t, bool> is_toolkit_file_;
  std::map<std::pair<const SourceVariable*, std::uint32_t>, Whereabouts> whereabouts_;
};

/// The registers that hold the variables of the scope, and of those inside it.
std::set<std::string> registers_named_in(const Scope& scope);

/// The addresses of its instructions, and of the labels before them.
AddressRange addresses_of(const executor::Function& function);

}  // namespace ptxact::debugger
