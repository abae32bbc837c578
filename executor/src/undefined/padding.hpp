// Tells the copying of a structure, which may have padding and unused members, from the use of a value.
#pragma once

#include <cstdint>
#include <optional>

#include "tools/tools.hpp"

namespace ptxact::executor {

/// The bytes that are copied along with a load's own, counted from its address.
struct CopiedObject {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// Nothing unless what the load gives is stored as it is. The object is all that stores put side by side with it.
std::optional<CopiedObject> object_copied_by(Site load);

/// Whether a load and a store spell their address alike, as when a bit field is set.
bool have_same_address(Site load, Site store);

}  // namespace ptxact::executor
