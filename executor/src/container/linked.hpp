// Our own container, which the stand-in driver's linker writes. It is a list of strings that end in NULs.
#pragma once

#include <ptxact/executor/container.hpp>

namespace ptxact::executor {

/// The first string.
inline constexpr std::string_view linked_magic = "ptxact linked PTX";

/// Reads one from the start of `rest`, and leaves what follows it. Throws `InputError` if it is cut short.
std::vector<PtxImage> read_linked(std::string_view& rest);

}  // namespace ptxact::executor
