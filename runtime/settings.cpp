#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ptxact/runtime/ledger.hpp>
#include <ptxact/runtime/settings.hpp>

namespace ptxact::runtime {
namespace {

constexpr int max_threads = 4096;

constexpr auto variable = run_variable;

template <class T>
bool read_number(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

bool read_index(std::string_view text, executor::Dim3& index) {
  for (std::uint32_t* part : {&index.x, &index.y, &index.z}) {
    const std::size_t comma = text.find(',');
    if (!read_number(text.substr(0, comma), *part)) return false;
    if (comma == std::string_view::npos) return true;
    text.remove_prefix(comma + 1);
  }
  return false;
}

}  // namespace

executor::ThreadPlace parse_thread_place(std::string_view text) {
  const std::size_t colon = text.find(':');
  executor::ThreadPlace place;
  if (colon == std::string_view::npos || !read_index(text.substr(0, colon), place.block) ||
      !read_index(text.substr(colon + 1), place.thread)) {
    throw InputError(fmt::format(
        "'{}' is not a thread; give BLOCK:THREAD, as in 0:31 or 2,1:7,0,0, or FILE.jsonl for every thread", text));
  }
  return place;
}

void Settings::validate() const {
  if (threads < 0 || threads > max_threads) {
    throw InputError(fmt::format("the number of threads must be from 0 (one for each core) to {}", max_threads));
  }
  if (!assembler.empty() && assembler != "none" && !executor::parse_release(assembler))
    throw InputError(
        fmt::format("'{}' is not a known ptxas; give a release of CUDA, such as 12.9, or none", assembler));
  if (!traced_thread.empty() && !traced_thread.ends_with(".jsonl")) parse_thread_place(traced_thread);
}

void Settings::export_to_environment() const {
  const auto set = [](const char* name, const std::string& value) { setenv(name, value.c_str(), 1); };
  set("PTXACT_CHIP", name_of(chip));
  set("PTXACT_THREADS", std::to_string(threads));
  set("PTXACT_PTXAS", assembler);
  set("PTXACT_ALLOW_UNPROVEN", allow_unproven ? "1" : "");
  set("PTXACT_PRINT_REWRITES", print_rewrites ? "1" : "");
  set("PTXACT_CHECK", check ? "1" : "");
  set("PTXACT_FAIL_ON_LEAKS", fail_on_leaks ? "1" : "");
  set("PTXACT_STOP_AT_NAN", stop_at_nan ? "1" : "");
  set("PTXACT_TRACE", traced_thread);
}

Settings Settings::from_environment() {
  Settings settings;
  if (const std::string chip = variable("PTXACT_CHIP"); !chip.empty()) settings.chip = parse_chip(chip);
  if (const std::string threads = variable("PTXACT_THREADS"); !threads.empty()) {
    if (!read_number(threads, settings.threads)) settings.threads = -1;
  }
  settings.assembler = variable("PTXACT_PTXAS");
  settings.allow_unproven = variable("PTXACT_ALLOW_UNPROVEN") == "1";
  settings.print_rewrites = variable("PTXACT_PRINT_REWRITES") == "1";
  settings.check = variable("PTXACT_CHECK") == "1";
  settings.fail_on_leaks = variable("PTXACT_FAIL_ON_LEAKS") == "1";
  settings.stop_at_nan = variable("PTXACT_STOP_AT_NAN") == "1";
  settings.traced_thread = variable("PTXACT_TRACE");
  settings.validate();
  return settings;
}

}  // namespace ptxact::runtime
