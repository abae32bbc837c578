#pragma once

#include <cstdint>
#include <ptxact/executor/program.hpp>

namespace ptxact::executor {

/// As `Launch::traced_thread`, this asks for a line of JSON for each instruction of every thread. No grid has the
/// block.
inline constexpr ThreadPlace every_thread{.block = {UINT32_MAX, UINT32_MAX, UINT32_MAX}};

}  // namespace ptxact::executor
