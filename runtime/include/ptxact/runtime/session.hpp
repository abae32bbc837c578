// Applies the user's settings to the executor, for the stand-in driver and for Python alike.
#pragma once

#include <memory>
#include <ptxact/executor/container.hpp>
#include <ptxact/runtime/ledger.hpp>
#include <ptxact/runtime/messages.hpp>
#include <ptxact/runtime/settings.hpp>
#include <vector>

namespace ptxact::runtime {

/// Links the texts, of which there must be at least one. Throws as `executor::Program` does.
std::unique_ptr<executor::Program> load_program(executor::Memory& memory, std::vector<executor::PtxImage> images,
                                                const Settings& settings);

/// Sets the threads, and the checks and traces, whose messages go to standard error.
void apply(const Settings& settings, executor::Launch& launch);

/// Runs a launch, counts it if it is checked, and throws as `executor::Program::launch` does.
void run_counted(const executor::Program& program, const executor::Kernel& kernel, const executor::Launch& launch);

/// What the closing summary makes of a fault: a refusal, a finding under `--check`, or else nothing.
std::optional<Report> report_for(const Settings& settings, const executor::Fault& fault);

}  // namespace ptxact::runtime
