#include "toolkit.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/lookup.hpp>
#include <stdexcept>

namespace ptxact::machine_code {

ToolOutput run_tool(const std::string& tool, const std::string& arguments) {
  const std::string command = "\"$PTXACT_TOOLKIT\"/bin/" + tool + " " + arguments + " 2>&1";
  FILE* const pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  ToolOutput output;
  for (int character = 0; (character = std::getc(pipe)) != EOF;) output.text += static_cast<char>(character);
  output.succeeded = pclose(pipe) == 0;
  return output;
}

std::string cubin_path() {
  static const struct Scratch {
    ~Scratch() { std::remove(path.c_str()); }
    std::string path = testing::TempDir() + "ptxact-" + std::to_string(getpid()) + ".cubin";
  } scratch;
  return scratch.path;
}

ToolOutput run_ptxas(const std::string& text, Target target) {
  const std::string source = cubin_path() + ".ptx";
  std::ofstream(source) << gpu::module_header(target, toolkit_isa()) << text;
  const ToolOutput output =
      run_tool("ptxas", "-arch=" + name_of(target) + " '" + source + "' -o '" + cubin_path() + "'");
  std::remove(source.c_str());
  return output;
}

int toolkit_release() {
  static const int release = [] {
    const std::string banner = run_tool("ptxas", "--version").text;
    const std::string number = banner.substr(banner.find("release ")).substr(8);
    return (100 * std::stoi(number)) + std::stoi(number.substr(number.find('.') + 1));
  }();
  return release;
}

int toolkit_isa() { return toolkit_release() < 1300 ? 88 : toolkit_release() - 1300 + 90; }

void NeedsToolkit::SetUp() {
  if (std::getenv("PTXACT_TOOLKIT") == nullptr) GTEST_SKIP() << "PTXACT_TOOLKIT is not set; run .ci/stages/targets";
}

}  // namespace ptxact::machine_code
