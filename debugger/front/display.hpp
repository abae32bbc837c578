// A stopped program as text, in cuda-gdb's manner.
#pragma once

#include "session.hpp"

namespace ptxact::debugger {

/// From the current folder, if it is inside that.
std::string short_path(const std::string& path);
/// `kernel.cu:12`, or the line of PTX if there is no other.
std::string to_text(const Place& place);
/// `f (n=3) at kernel.cu:12`.
std::string to_text(const StackFrame& frame);

/// Those of these lines that the file has, each with its number. Throws a `Refusal` if it has none.
std::string source_lines(const std::string& path, std::uint32_t first, std::uint32_t last);
/// The place's line of source, or else its instruction.
std::string source_line(const Place& place);
std::string instruction_line(const Place& place, bool is_current);

/// `block (0,0,0), thread (3,0,0)`.
std::string name_of_thread(const Stop& stop, int thread);
/// That, with its warp and lane.
std::string describe_focus(const Stop& stop, int thread);

std::string table_of_breakpoints(const Session& session);
std::string table_of_threads(const Stop& stop, int focus, const std::vector<ThreadRange>& ranges);
std::string table_of_warps(const Stop& stop, int focus, const std::vector<ThreadRange>& ranges);
std::string table_of_lanes(const Stop& stop, int focus, const std::vector<ThreadRange>& ranges);

}  // namespace ptxact::debugger
