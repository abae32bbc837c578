// What one warp's access costs in global and in shared memory.
#pragma once

#include <ptxact/executor/profile.hpp>

namespace ptxact::executor {

/// The ways of reaching memory, which differ in the lanes that are served together.
enum class Use : std::uint8_t { load, store, atomic, matrix };

/// Each address must be a multiple of the width, which is a power of two of up to 32. That of an idle lane must be an
/// active lane's.
RequestCost cost_of(const Request& request, bool is_shared, Use use);

}  // namespace ptxact::executor
