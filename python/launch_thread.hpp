// Runs a launch beside Python's threads and signals, its `fork` and its exit.
#pragma once

#include <functional>

namespace ptxact::python {

/// Call it with the GIL, which is released meanwhile. `launch` must soon end once its argument gives false, which any
/// thread may ask. That is after a signal's handler has raised, which leaves Python's error set, or as Python exits.
void run_without_gil(const std::function<void(const std::function<bool()>& may_go_on)>& launch);

/// Has the interpreter's exit end the launches of daemon threads, before the executor is taken from under them.
void end_launches_at_exit();

}  // namespace ptxact::python
