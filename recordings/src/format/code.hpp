#pragma once

#include <ptxact/executor/container.hpp>
#include <ptxact/recordings/format.hpp>

namespace ptxact::recordings {

/// The PTX behind what a driver would run of this code on the chip. Throws as `executor::ptx_for` does.
std::vector<executor::PtxImage> ptx_of(const CodeOf<std::string_view>& code, Chip chip);

}  // namespace ptxact::recordings
