#include "progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace ptxact::cli {

void show_progress(std::size_t done, std::size_t total) {
  constexpr std::size_t width = 40;
  if (isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "\r[{:<{}}] {} of {}", std::string(width * done / total, '#'), width, done, total);
  if (done == total) clear_progress();
}

void clear_progress() {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r\033[K");
}

void note(const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); }

}  // namespace ptxact::cli
