// The stand-in for nvidia-smi, by which scripts and test suites find a GPU.
#include <fmt/format.h>
#include <getopt.h>

#include <map>
#include <sstream>
#include <vector>

#include "card.hpp"

namespace ptxact::nvml {
namespace {

constexpr int bad_usage = 2;

struct Field {
  std::string value;
  std::string unit;
};

std::map<std::string, Field> fields() {
  const Card& it = card();
  const Field memory{fmt::to_string(it.total_bytes >> 20), "MiB"};
  std::map<std::string, Field> all{{"index", {"0"}},
                                   {"count", {"1"}},
                                   {"name", {it.name}},
                                   {"gpu_name", {it.name}},
                                   {"uuid", {it.uuid}},
                                   {"gpu_uuid", {it.uuid}},
                                   {"pci.bus_id", {"0000" + it.bus_id}},
                                   {"driver_version", {driver_release}},
                                   {"compute_cap", {fmt::format("{}.{}", it.major, it.minor)}},
                                   {"memory.total", memory},
                                   {"memory.free", memory},
                                   {"memory.used", {"0", "MiB"}}};
  for (const std::string start : {"clocks.", "clocks.current.", "clocks.max."}) {
    all[start + "sm"] = all[start + "graphics"] = {fmt::to_string(it.clock_mhz), "MHz"};
    all[start + "memory"] = all[start + "mem"] = {fmt::to_string(it.memory_clock_mhz), "MHz"};
  }
  return all;
}

int query(const std::string& names, const std::string& format) {
  const std::map<std::string, Field> known = fields();
  std::vector<std::string> heads;
  std::vector<std::string> values;
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, ',');) {
    const Field field = known.contains(name) ? known.at(name) : Field{"[N/A]"};
    heads.push_back(field.unit.empty() ? name : fmt::format("{} [{}]", name, field.unit));
    const bool with_unit = !field.unit.empty() && format.find("nounits") == std::string::npos;
    values.push_back(with_unit ? field.value + ' ' + field.unit : field.value);
  }
  if (format.find("noheader") == std::string::npos) fmt::print("{}\n", fmt::join(heads, ", "));
  fmt::print("{}\n", fmt::join(values, ", "));
  return 0;
}

int run(int count, char** arguments) {
  constexpr option options[] = {{"list-gpus", no_argument, nullptr, 'L'},
                                {"id", required_argument, nullptr, 'i'},
                                {"query-gpu", required_argument, nullptr, 'Q'},
                                {"format", required_argument, nullptr, 'F'},
                                {}};
  std::map<int, std::string> given;
  opterr = 0;
  for (int letter = 0; (letter = getopt_long(count, arguments, "Li:", options, nullptr)) != -1;) {
    given[letter] = optarg != nullptr ? optarg : "";
  }
  if (given.contains('?') || optind != count) {
    fmt::print(stderr, "ptxact's nvidia-smi takes -L, -i, --query-gpu and --format alone\n");
    return bad_usage;
  }
  if (card().name.empty() || (given.contains('i') && given['i'] != "0" && given['i'] != card().uuid)) {
    constexpr int no_such_device = 6;
    fmt::print("No devices were found\n");
    return no_such_device;
  }
  if (given.contains('Q')) return query(given['Q'], given['F']);
  if (!given.contains('L')) fmt::print("Driver Version: {}    CUDA Version: 13.0\n", driver_release);
  fmt::print("GPU 0: {} (UUID: {})\n", card().name, card().uuid);
  return 0;
}

}  // namespace
}  // namespace ptxact::nvml

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory throws.
int main(int count, char** arguments) { return ptxact::nvml::run(count, arguments); }
