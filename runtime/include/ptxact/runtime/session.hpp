// Applies the user's settings to the executor, for the stand-in driver and for Python alike.
#pragma once

#include <memory>
#include <ptxact/executor/container.hpp>
#include <ptxact/runtime/settings.hpp>
#include <span>

namespace ptxact::runtime {

/// Writes a line to standard error.
void say(std::string_view message);

/// Says it, and leaves it for `ptxact emulate --check` to find.
void report_finding(const Settings& settings, std::string_view message);

/// Links the texts, of which there must be at least one. Throws as `executor::Program` does.
std::unique_ptr<executor::Program> load_program(executor::Memory& memory, std::span<const executor::PtxImage> images,
                                                const Settings& settings);

/// Sets the threads, and the checks and traces, whose messages go to standard error.
void apply(const Settings& settings, executor::Launch& launch);

}  // namespace ptxact::runtime
