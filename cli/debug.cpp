#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <ptxact/runtime/settings.hpp>

#include "command.hpp"
#include "emulate_process.hpp"

namespace ptxact::cli {
namespace {

namespace fs = std::filesystem;

struct DebugOptions {
  bool speaks_dap = false;
  std::optional<Chip> chip;
  std::uint64_t threads = 0;
  bool cpu_operators = false;
  runtime::Settings settings;
  Words command;
};

Words options_for_emulate(const DebugOptions& options) {
  const runtime::Settings& settings = options.settings;
  Words words;
  if (options.chip) words.insert(words.end(), {"--chip", name_of(*options.chip)});
  if (options.threads != 0) words.insert(words.end(), {"--threads", std::to_string(options.threads)});
  if (!settings.assembler.empty()) words.insert(words.end(), {"--ptxas", settings.assembler});
  if (settings.allow_unproven) words.emplace_back("--allow-unproven");
  if (settings.check) words.emplace_back("--check");
  if (settings.stop_at_nan) words.emplace_back("--stop-at-nan");
  if (options.cpu_operators) words.emplace_back("--cpu-operators");
  return words;
}

void require_program(const Words& command) {
  if (command.empty()) throw InputError("give a command or a .cu file to debug, as in: ptxact debug ./app");
  const std::string& program = command.front();
  if (program.ends_with(".cu") ? !fs::is_regular_file(program) : !find_program(program))
    throw InputError(
        fmt::format("cannot run '{}': there is no such {}", program, program.ends_with(".cu") ? "file" : "program"));
}

ExitStatus run_debug(DebugOptions& options) {
  if (!options.speaks_dap || !options.command.empty()) require_program(options.command);
  options.settings.threads = static_cast<int>(std::min<std::uint64_t>(options.threads, INT32_MAX));
  options.settings.validate();
  const fs::path own = fs::read_symlink("/proc/self/exe");
  Words words{own.parent_path().parent_path() / "lib/ptxact/debugger", options.speaks_dap ? "adapter" : "console", own};
  for (const Words& part : {options_for_emulate(options), Words{"--"}, options.command})
    words.insert(words.end(), part.begin(), part.end());
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(pointers.front(), pointers.data());
  throw InputError(fmt::format("cannot run {}: {}; install all of ptxact", words.front(), std::strerror(errno)));
}

}  // namespace

Command debug_command() {
  const auto options = std::make_shared<DebugOptions>();
  runtime::Settings& settings = options->settings;
  return {
      .name = "debug",
      .summary = "Stop, step and look into a CUDA program's kernels, on the CPU",
      .footer =
          "After the options comes a command, or a .cu file, which is built with -G. The debugger reads cuda-gdb's\n"
          "commands from standard input, and `help` lists them. The exit status is that of the program's last run\n"
          "if it has ended, and otherwise 0.\n"
          "Examples: ptxact debug app.cu\n"
          "          ptxact debug --check python train.py <commands.txt",
      .arguments = {{"--chip", "NAME", &options->chip, "The GPU to be (default: sm_90)"},
                    {"--check", "", &settings.check, "Stop at the bugs that a GPU hides"},
                    {"--stop-at-nan", "", &settings.stop_at_nan,
                     "Stop where finite operands give a NaN or an infinity"},
                    {"--dap", "", &options->speaks_dap, "Speak the Debug Adapter Protocol, for an editor"},
                    {"--threads", "N", &options->threads, "As for emulate"},
                    {"--ptxas", "RELEASE", &settings.assembler, "As for emulate"},
                    {"--allow-unproven", "", &settings.allow_unproven, "As for emulate"},
                    {"--cpu-operators", "", &options->cpu_operators, "As for emulate"}},
      .run = [options] { return run_debug(*options); },
      .wrapped_command = &options->command};
}

}  // namespace ptxact::cli
