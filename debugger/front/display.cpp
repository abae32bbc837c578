#include "display.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

namespace ptxact::debugger {
namespace {

constexpr int warp_size = 32;

using Rows = std::vector<Words>;

std::string table(const Rows& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Words& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Words& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}} ", row[i], widths[i] + (i == 0 ? 0 : 1));
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string mark(bool has_focus) { return has_focus ? "*" : " "; }
std::string index_of(const Stop& stop, int thread) { return to_text(point_at(stop.block_size, thread)); }
std::string where(const ThreadRange& range) { return range.state == "exited" ? "" : to_text(range.place); }

}  // namespace

std::string short_path(const std::string& path) {
  std::error_code ignored;
  const std::string whole = std::filesystem::path(path).lexically_normal();
  const std::string folder = std::filesystem::current_path(ignored) / "";
  return whole.starts_with(folder) ? whole.substr(folder.size()) : whole;
}

std::string to_text(const Place& place) {
  return place.file.empty() ? fmt::format("PTX line {}", place.ptx_line)
                            : fmt::format("{}:{}", short_path(place.file), place.line);
}

std::string to_text(const StackFrame& frame) {
  std::string arguments;
  for (const Shown& argument : frame.arguments) {
    arguments += fmt::format("{}{}={}", arguments.empty() ? "" : ", ", argument.name,
                             argument.value.starts_with('{') ? "..." : argument.value);
  }
  return fmt::format("{} ({}) at {}", frame.place.function, arguments, to_text(frame.place));
}

std::string source_lines(const std::string& path, std::uint32_t first, std::uint32_t last) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    throw Refusal(fmt::format("{}: No such file.", short_path(path)));
  std::ifstream file(path);
  std::string text;
  std::uint32_t count = 0;
  for (std::string line; count < last && std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (++count >= first) text += fmt::format("{}\t{}\n", count, line);
  }
  if (text.empty())
    throw Refusal(fmt::format("Line {} is out of range; {} has {} lines.", first, short_path(path), count));
  return text;
}

std::string source_line(const Place& place) {
  if (place.file.empty()) return instruction_line(place, true);
  try {
    return source_lines(place.file, place.line, place.line);
  } catch (const Refusal& refusal) {
    return fmt::format("{}\t{}\n", place.line, refusal.what());
  }
}

std::string instruction_line(const Place& place, bool is_current) {
  return fmt::format("{} {:>5}:  {}\n", is_current ? "=>" : "  ", place.ptx_line, place.instruction);
}

std::string name_of_thread(const Stop& stop, int thread) {
  return fmt::format("block {}, thread {}", to_text(stop.block), index_of(stop, thread));
}

std::string describe_focus(const Stop& stop, int thread) {
  return fmt::format("{}, warp {}, lane {}", name_of_thread(stop, thread), thread / warp_size, thread % warp_size);
}

std::string table_of_breakpoints(const Session& session) {
  if (session.breakpoints.empty()) return "No breakpoints.\n";
  Rows rows{{"Num", "Disp", "Enb", "Hits", "What"}};
  for (const auto& [number, one] : session.breakpoints) {
    std::string what = one.written;
    if (one.place) what += fmt::format(", in {} at {}", one.place->function, to_text(*one.place));
    if (!one.trap.condition.empty()) what += ", only if " + one.trap.condition;
    if (one.ignored != 0) what += fmt::format(", but not the next {} times", one.ignored);
    rows.push_back({std::to_string(number), one.is_temporary ? "del" : "keep", one.is_enabled ? "y" : "n",
                    std::to_string(one.hits), what});
  }
  return table(rows);
}

std::string table_of_threads(const Stop& stop, int focus, const std::vector<ThreadRange>& ranges) {
  Rows rows{{" ", "BlockIdx", "ThreadIdx", "To ThreadIdx", "Count", "State", "Where"}};
  for (const ThreadRange& range : ranges) {
    rows.push_back({mark(focus >= range.first && focus <= range.last), to_text(stop.block), index_of(stop, range.first),
                    index_of(stop, range.last), std::to_string(range.last - range.first + 1), range.state,
                    where(range)});
  }
  return table(rows);
}

std::string table_of_warps(const Stop& stop, int focus, const std::vector<ThreadRange>& ranges) {
  std::vector<std::map<std::string, std::uint32_t>> masks(ranges.back().last / warp_size + 1);
  for (const ThreadRange& range : ranges) {
    for (int thread = range.first; thread <= range.last; ++thread)
      masks[thread / warp_size][range.state] |= 1U << (thread % warp_size);
  }
  Rows rows{{" ", "Warp", "First ThreadIdx", "Active", "Ready", "Waiting", "Exited"}};
  for (int warp = 0; std::cmp_less(warp, masks.size()); ++warp) {
    rows.push_back({mark(focus / warp_size == warp), std::to_string(warp), index_of(stop, warp * warp_size)});
    for (const char* state : {"active", "ready", "waiting", "exited"})
      rows.back().push_back(fmt::format("{:#010x}", masks[warp][state]));
  }
  return table(rows);
}

std::string table_of_lanes(const Stop& stop, int focus, const std::vector<ThreadRange>& ranges) {
  Rows rows{{" ", "Lane", "ThreadIdx", "State", "Where"}};
  for (const ThreadRange& range : ranges) {
    for (int thread = range.first; thread <= range.last; ++thread) {
      if (thread / warp_size != focus / warp_size) continue;
      rows.push_back({mark(thread == focus), std::to_string(thread % warp_size), index_of(stop, thread), range.state,
                      where(range)});
    }
  }
  return table(rows);
}

}  // namespace ptxact::debugger
