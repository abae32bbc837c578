#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <ptxact/executor/every_thread.hpp>
#include <ptxact/runtime/progress.hpp>
#include <ptxact/runtime/session.hpp>

#include "debugger.hpp"

namespace ptxact::runtime {

namespace {

/// Runs the script that lies beside the stand-ins. Python's module is two folders above them.
void fetch_toolkit(executor::Release release) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&fetch_toolkit), &own);
  const std::filesystem::path folder = std::filesystem::path(own.dli_fname).parent_path();
  for (std::string script : {folder / "cuda-env", folder / "lib/ptxact/cuda-env"}) {
    if (access(script.c_str(), X_OK) != 0) continue;
    std::string name = name_of(release);
    say(fmt::format("a kernel's rounding depends on ptxas {}, which is not installed", name));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    char* const words[] = {script.data(), name.data(), nullptr};
    pid_t process = 0;
    const bool runs = posix_spawn(&process, script.c_str(), &actions, nullptr, words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    if (runs) TEMP_FAILURE_RETRY(waitpid(process, nullptr, 0));
  }
}

/// The lock keeps out the lines of another process, whose launches have the same numbers.
void append_to_trace(const std::string& path, std::string_view lines) {
  static std::FILE* const file = std::fopen(path.c_str(), "ae");
  static const bool is_ours = file != nullptr && flock(fileno(file), LOCK_EX | LOCK_NB) == 0;
  if (!is_ours || std::fwrite(lines.data(), 1, lines.size(), file) != lines.size() || std::fflush(file) != 0)
    report(Report::refusal, fmt::format("cannot write the trace {}, or another process is writing it", path));
}

void explain(const executor::Rewrite& rewrite) {
  say(fmt::format("{}, PTX line {}: {}", rewrite.function, rewrite.position.line, rewrite.description));
}

}  // namespace

std::unique_ptr<executor::Program> load_program(executor::Memory& memory, std::vector<executor::PtxImage> images,
                                                const Settings& settings) {
  executor::LoadOptions options{.chip = settings.chip,
                                .ptxas = {.rewrites = settings.assembler != "none",
                                          .release = executor::parse_release(settings.assembler),
                                          .fetch = fetch_toolkit}};
  if (settings.print_rewrites) options.on_rewrite = explain;
  return std::make_unique<executor::Program>(memory, std::move(images), options);
}

void apply(const Settings& settings, executor::Launch& launch) {
  launch.threads = settings.threads;
  launch.stop_at_nan = settings.stop_at_nan;
  launch.debugger = attached_debugger();
  if (settings.allow_unproven) {
    launch.on_unproven = [is_counted = std::make_shared<std::atomic_flag>()](std::string_view kernel) {
      if (!is_counted->test_and_set()) report(Report::unproven_kernel, kernel);
    };
  }
  launch.findings = nullptr;
  if (settings.check) launch.findings = report_finding;
  const std::string file = settings.traced_thread.ends_with(".jsonl") ? settings.traced_thread : "";
  if (!file.empty()) {
    launch.traced_thread = executor::every_thread;
    launch.threads = 1;  // So that the lines have the same order every time.
  } else if (!settings.traced_thread.empty()) {
    launch.traced_thread = parse_thread_place(settings.traced_thread);
  }
  if (launch.traced_thread || launch.stop_at_nan) {
    launch.trace = [file](std::string_view text) {
      // The notes of `stop_at_nan` come this way too.
      if (!file.empty() && text.starts_with('{')) return append_to_trace(file, text);
      erase_progress();
      fmt::print(stderr, "{}", text);
    };
  }
}

void run_counted(const executor::Program& program, const executor::Kernel& kernel, const executor::Launch& launch) {
  try {
    program.launch(kernel, launch);
  } catch (const executor::Fault& fault) {
    if (launch.findings && fault.while_running()) count_checked_launch();
    throw;
  }
  if (launch.findings) count_checked_launch();
}

std::optional<Report> report_for(const Settings& settings, const executor::Fault& fault) {
  if (fault.kind() == executor::FaultKind::not_emulated) return Report::refusal;
  return settings.check ? std::optional(Report::finding) : std::nullopt;
}

}  // namespace ptxact::runtime
