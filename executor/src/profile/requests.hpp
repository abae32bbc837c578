// What one warp's access costs in global and in shared memory.
#pragma once

#include <ptxact/executor/profile.hpp>
#include <span>

namespace ptxact::executor {

/// The ways of reaching memory, which differ in the lanes that are served together.
enum class Use : std::uint8_t { load, store, atomic, matrix };

/// Each address must be a multiple of the width, which is a power of two of up to 32. That of an idle lane must be an
/// active lane's.
RequestCost cost_of(const Request& request, bool is_shared, Use use);

/// For whole warps that each load or store up to a word of shared memory: the `degree` of each one's cost, or 0 where
/// `cost_of` must tell. `addresses` has those of all their lanes.
void find_degrees(const std::uint32_t* addresses, std::uint32_t offset, std::span<std::uint32_t> degrees);

}  // namespace ptxact::executor
