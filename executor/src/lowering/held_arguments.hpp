// PTX passes every value of a call through a `.param` variable, which is in local memory here. Most are one word that
// is stored once and loaded once. Nothing can reach such a variable but by its name, so a register can hold it.
#pragma once

#include <cstdint>
#include <ptxact/executor/module.hpp>
#include <vector>

namespace ptxact::executor {

/// For each of the function's variables, its size if a register can hold it, and otherwise 0.
std::vector<std::uint8_t> held_argument_sizes(const Function& function);

}  // namespace ptxact::executor
