#pragma once

#include <cstddef>
#include <string>

namespace ptxact::cli {

/// Draws a bar on standard error if that is a terminal, and rubs it out when all is done.
void show_progress(std::size_t done, std::size_t total);

void clear_progress();

/// A line on standard error. A closed pipe there is no reason to stop.
void note(const std::string& line);

}  // namespace ptxact::cli
