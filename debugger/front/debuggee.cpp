#include "debuggee.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

#include "protocol/messages.hpp"

namespace ptxact::debugger {
namespace {

Words command_line(const Target& target) {
  Words words{target.ptxact, "emulate"};
  if (target.arguments) words.insert(words.begin(), {"/bin/sh", "-c", "exec \"$@\" " + *target.arguments, "sh"});
  words.insert(words.end(), target.options.begin(), target.options.end());
  words.emplace_back("--");
  // `run < file` keeps the arguments.
  const bool keeps_arguments = !target.arguments || target.arguments->find_first_of("<>") == 0;
  words.insert(words.end(), target.command.begin(),
               keeps_arguments ? target.command.end() : target.command.begin() + 1);
  return words;
}

void prepare_environment(const Target& target, const std::string& socket) {
  for (const auto& [name, value] : target.environment) setenv(name.c_str(), value.c_str(), 1);
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  setenv("PTXACT_DEBUGGER", socket.c_str(), 1);
  setenv("PTXACT_DEBUGGER_LIBRARY", (folder / "libptxact_debugger.so.1").c_str(), 1);
  // That launcher loads the cubins of `torch.compile` past Triton, and so without their source lines.
  setenv("TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER", "0", 0);
  if (!target.command.front().ends_with(".cu")) return;
  const char* const flags = std::getenv("NVCC_APPEND_FLAGS");
  setenv("NVCC_APPEND_FLAGS", fmt::format("{} -G", flags != nullptr ? flags : "").c_str(), 1);
}

[[noreturn]] void become(const Target& target, const std::string& socket) {
  setpgid(0, 0);
  // `emulate` then kills all that it has started.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGPIPE, SIG_DFL);
  // A terminal may be set to stop a background group that writes to it.
  std::signal(SIGTTOU, SIG_IGN);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  prepare_environment(target, socket);
  Words words = command_line(target);
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  const bool is_there = target.folder.empty() || chdir(target.folder.c_str()) == 0;
  if (is_there) execv(pointers.front(), pointers.data());
  fmt::print(stderr, "ptxact: {}: {}\n", is_there ? words.front() : target.folder, std::strerror(errno));
  _exit(2);
}

}  // namespace

Debuggee::Debuggee(const Target& target, const std::string& socket) {
  int pipes[2][2] = {{-1, STDOUT_FILENO}, {-1, STDERR_FILENO}};
  const bool has_outputs = !target.is_captured || (pipe2(pipes[0], O_CLOEXEC) == 0 && pipe2(pipes[1], O_CLOEXEC) == 0);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  process_ = has_outputs ? fork() : -1;
  if (process_ < 0) throw Refusal(fmt::format("The program cannot be started: {}", std::strerror(errno)));
  if (process_ == 0) {
    dup2(pipes[0][1], STDOUT_FILENO);
    dup2(pipes[1][1], STDERR_FILENO);
    become(target, socket);
  }
  setpgid(process_, process_);
  for (int i = 0; i < 2 && target.is_captured; ++i) {
    close(pipes[i][1]);
    outputs[i] = pipes[i][0];
    fcntl(outputs[i], F_SETFL, O_NONBLOCK);
  }
}

Debuggee::~Debuggee() {
  if (!status()) {
    // This leaves `emulate`'s second process to us. It kills the others, and removes what it built, before it ends.
    kill(process_, SIGKILL);
    while (TEMP_FAILURE_RETRY(waitpid(-process_, nullptr, 0)) > 0) continue;
  }
  for (const int output : outputs) {
    if (output >= 0) close(output);
  }
}

std::optional<int> Debuggee::status() {
  if (int status = 0; !status_ && waitpid(process_, &status, WNOHANG) == process_)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

}  // namespace ptxact::debugger
