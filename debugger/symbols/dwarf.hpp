// What a module's DWARF says of its functions, variables and types. elfutils' libdw reads it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "types.hpp"

namespace ptxact::debugger {

/// Lines of PTX, from the first up to the second.
using AddressRange = std::pair<std::uint32_t, std::uint32_t>;

/// One step of a location expression. In nvcc's, a register goes by its name, and an address by its symbol.
struct Operation {
  enum class Kind : std::uint8_t {
    reg,         ///< The value is in the register `name`.
    read,        ///< Pushes that register plus `number`.
    symbol,      ///< Pushes the address of `name`, plus `number`.
    constant,    ///< Pushes `number`.
    add,         ///< Adds `number` to the top.
    load,        ///< Replaces the top by the word that it points to.
    is_value,    ///< The top is the value, and not its address.
    piece,       ///< What came before gives the next `number` bytes.
    unsupported  ///< DWARF's operation `number`.
  };

  Kind kind = Kind::unsupported;
  std::string name;
  std::uint64_t number = 0;

  friend bool operator==(const Operation&, const Operation&) = default;
};

struct Home {
  /// Nothing if the variable is there wherever it is in scope.
  std::optional<AddressRange> range;
  std::vector<Operation> operations;
};

struct SourceVariable {
  std::string name;
  /// For `Dwarf::type_at`.
  std::uint64_t type = 0;
  bool is_parameter = false;
  std::uint32_t line = 0;
  std::vector<Home> homes;
};

/// A function, a copy of one that was inlined, or a block in braces.
struct Scope {
  std::vector<AddressRange> ranges;
  /// The symbol or the name. Empty for a block.
  std::string function;
  /// Of the function's heading.
  std::uint32_t line = 0;
  std::uint64_t result_type = 0;
  std::uint32_t call_file = 0;
  std::uint32_t call_line = 0;
  std::vector<SourceVariable> variables;
  std::vector<Scope> inner;

  /// The one of `inner` that holds the address, or null.
  const Scope* inner_at(std::uint32_t address) const;
};

class Dwarf {
 public:
  /// As in `executor::DebugData`. With no sections, or ones that cannot be read, it knows of nothing.
  Dwarf(const std::map<std::string, std::string>& sections, std::vector<std::string> symbols);
  Dwarf(const Dwarf&) = delete;
  Dwarf& operator=(const Dwarf&) = delete;
  ~Dwarf();

  /// The function that begins at one of these addresses, or null.
  const Scope* function_in(AddressRange range);
  /// Those outside every function, with their namespaces in their names.
  const std::vector<SourceVariable>& globals() const;

  /// 0 is `void`.
  const SourceType& type_at(std::uint64_t offset);
  const SourceType* find_type(std::string_view name);
  /// Its type and its value.
  std::optional<std::pair<const SourceType*, std::int64_t>> find_enumerator(std::string_view name);

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace ptxact::debugger
