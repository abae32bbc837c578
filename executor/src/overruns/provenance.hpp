// Which array or pointer argument each register's address is computed from, as far as a function's text shows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "machine/code.hpp"

namespace ptxact::executor {

struct Provenance {
  /// A shared or a local array, or eight bytes of a kernel's parameters. Only a launch shows whether those are a
  /// pointer.
  struct Root {
    Space space = Space::parameter;
    /// A size of 0 is dynamic shared memory.
    LocalBytes bytes;
    std::string name;
  };
  /// Each has a bit for each root.
  struct Terms {
    bool is_set = false;
    std::uint64_t all = 0;
    /// Those that are not simply added, or not on every path.
    std::uint64_t doubtful = 0;

    friend bool operator==(Terms, Terms) = default;
  };
  /// Stands for the roots for which there is no bit left.
  static constexpr std::uint64_t others = std::uint64_t{1} << 63;

  static const Provenance& of(const Routine& routine);

  /// For `[base + offset]`.
  Terms terms_of(const Operand& address) const;

  std::vector<Root> roots;
  std::vector<Terms> registers;
  /// By the function's variables, and then by the module's.
  std::vector<Terms> own_variables, module_variables;
};

}  // namespace ptxact::executor
