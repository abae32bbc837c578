// The table of instructions, against the manual and against ptxas.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <set>

#include "probe.hpp"

namespace ptxact::executor {
namespace {

using testing::HasSubstr;

struct Header {
  const char* target;
  const char* version;
};

std::string module_with(const std::string& body, Header header) {
  std::string ptx = Probe{body}.ptx();
  ptx.replace(ptx.find("8.7"), 3, header.version);
  return ptx.replace(ptx.find("sm_90a"), 6, header.target);
}

/// Why it does not load, or nothing.
std::string load_error(const std::string& body, Header header) {
  Memory memory;
  try {
    const Program program(memory, module_with(body, header), {.chip = parse_chip(header.target)});
    return {};
  } catch (const ParseError& error) {
    return error.what();
  }
}

std::vector<std::string> lines_of(const std::string& file) {
  std::vector<std::string> all;
  std::istringstream lines(read_probe_file(file));
  for (std::string line; std::getline(lines, line);) all.push_back(line);
  return all;
}

/// Each line of isa.txt is an instruction's name and a sample of it.
std::string list_of_instructions() {
  std::vector<std::string> emulated;
  std::map<std::string, std::vector<std::string>> refused;
  for (const std::string& line : lines_of("isa.txt")) {
    const std::size_t bar = line.find(" | ");
    const std::string sample = line.substr(bar + 3) + ";";
    Header header{"sm_90a", "8.8"};
    for (const char* other : {"sm_100a", "sm_61"}) {
      if (!load_error(sample, header).empty()) header.target = other;
    }
    Memory memory;
    const Program program(memory, module_with(sample, header), {.chip = parse_chip(header.target)});
    const std::string refusal = program.refusal(program.kernels()[0]).value_or("");
    const std::string first_line = refusal.substr(0, refusal.find('\n'));
    (refusal.empty() ? emulated : refused[first_line.substr(first_line.rfind(": ") + 2)])
        .push_back(fmt::format("`{}`", line.substr(0, bar)));
  }
  std::string text =
      fmt::format("These run: {}.\n\n| Refused | The message says |\n|---|---|\n", fmt::join(emulated, ", "));
  for (const auto& [reason, names] : refused) text += fmt::format("| {} | {} |\n", fmt::join(names, ", "), reason);
  return text;
}

TEST(Instructions, ThePageIsCurrent) {
  const std::string path = "../../../docs/instructions.md";
  std::string page = read_probe_file(path);
  const std::size_t start = page.find("These run: ");
  page.replace(start, page.find("\n\n", page.find("| Refused |")) + 1 - start, list_of_instructions());
  if (std::getenv("PTXACT_UPDATE_DOCS") != nullptr) std::ofstream(PTXACT_EXECUTOR_TESTS "/probes/" + path) << page;
  EXPECT_EQ(read_probe_file(path), page) << "Run this test with PTXACT_UPDATE_DOCS=1.";
}

TEST(Instructions, ThatAreIllegalStopTheirModuleFromLoading) {
  const std::tuple<const char*, Header, const char*> cases[] = {
      {"wgmma.fence.sync.aligned;", {"sm_90", "8.0"}, "needs .target sm_90a, and the module is for sm_90"},
      {"add.f32x2 %rd0, %x, %y;", {"sm_90a", "8.7"}, "'add.f32x2' needs .target sm_100, and"},
      {"elect.sync _|%p0, -1;", {"sm_90", "7.8"}, "needs .version 8.0, and the module has 7.8"},
      {"vote.any.pred %p0, %p1;", {"sm_70", "6.4"}, "needs .sync"},
      {"", {"sm_90a", "7.8"}, ".target sm_90a needs .version 8.0"},
      {"frobnicate.u32 %r0, %a;", {"sm_90", "8.0"}, "'frobnicate' is not an instruction"},
      {"add.u32 %r0, %a;", {"sm_90", "8.0"}, "takes 3 operands, not 2"},
      {"add.u32 4, %a, %b;", {"sm_90", "8.0"}, "must go to a register"},
      {"ld.u32 %r0, %x;", {"sm_90", "8.0"}, "operand 2 of 'ld.u32' must be an address"},
      {"add.u32 %r0, %x, %b;", {"sm_90", "8.0"}, "'%x' has 64 bits, and 'add.u32' needs 32"}};
  for (const auto& [body, header, message] : cases) EXPECT_THAT(load_error(body, header), HasSubstr(message));
  EXPECT_EQ(load_error("frobnicate.u32 %r0, %a;", {"sm_90", "99.0"}), "");
}

/// The lines at which ptxas finds an error. Nothing if it does not know the target or the version.
std::optional<std::set<long>> lines_refused_by_ptxas(const std::string& ptx, const char* target) {
  const std::string path = fmt::format("{}isa_test_{}.ptx", testing::TempDir(), getpid());
  std::ofstream(path) << ptx;
  const std::string command = fmt::format("'{}' -arch={} -o /dev/null '{}' 2>&1", PTXACT_PTXAS, target, path);
  std::FILE* const messages = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::set<long> lines;
  for (std::array<char, 4096> text{}; std::fgets(text.data(), text.size(), messages) != nullptr;) {
    const char* const place = std::strstr(text.data(), ", line ");
    if (place != nullptr && std::strstr(place, "; error") != nullptr) lines.insert(std::strtol(place + 7, nullptr, 10));
  }
  pclose(messages);
  std::filesystem::remove(path);
  return lines.empty() ? std::nullopt : std::optional(lines);
}

TEST(Instructions, NeedTheTargetsAndVersionsThatPtxasAsksFor) {
  if (!std::filesystem::exists(PTXACT_PTXAS)) GTEST_SKIP() << "There is no ptxas.";
  std::vector<std::string> samples = lines_of("later_modifiers.txt");
  for (const std::string& line : lines_of("isa.txt")) samples.push_back(line.substr(line.find(" | ") + 3));
  std::string body;
  for (const std::string& sample : samples) body += fmt::format("{{ {}; }}\n", sample);
  const Header headers[] = {{"sm_61", "6.0"},   {"sm_61", "8.5"},  {"sm_70", "6.0"},  {"sm_70", "6.3"},
                            {"sm_70", "8.5"},   {"sm_75", "6.5"},  {"sm_75", "8.5"},  {"sm_80", "7.0"},
                            {"sm_80", "8.5"},   {"sm_86", "7.4"},  {"sm_89", "8.1"},  {"sm_90", "7.8"},
                            {"sm_90", "8.5"},   {"sm_90a", "8.0"}, {"sm_90a", "8.8"}, {"sm_100", "8.8"},
                            {"sm_100a", "8.6"}, {"sm_100f", "8.8"}};
  int compared = 0;
  for (const Header header : headers) {
    const std::string ptx = module_with(body, header);
    // It checks the text against the module's own target, and may compile it for a later one.
    const auto refused = lines_refused_by_ptxas(ptx, parse_chip(header.target).sm < 90 ? "sm_90" : header.target);
    if (!refused) continue;
    ++compared;
    long line = std::ranges::count(ptx.substr(0, ptx.find(body)), '\n');
    for (const std::string& sample : samples) {
      const std::string error = load_error(sample + ";", header);
      EXPECT_EQ(!error.empty(), refused->contains(++line))
          << header.target << " " << header.version << ": " << sample << " " << error;
    }
  }
  EXPECT_GE(compared, 14);
}

}  // namespace
}  // namespace ptxact::executor
