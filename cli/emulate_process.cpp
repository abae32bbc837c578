#include "emulate_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ptxact/error.hpp>
#include <sstream>

namespace ptxact::cli {
namespace {

volatile std::sig_atomic_t child = 0;

std::vector<char*> pointers_to(const Words& command) {
  std::vector<char*> pointers;
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void cannot_run(const Words& command, int error) {
  throw InputError(fmt::format("cannot run '{}': {}", command.front(), std::strerror(error)));
}

/// A terminal signals the child itself.
void pass_on(int signal, siginfo_t* origin, void* /*context*/) {
  if (child != 0 && origin->si_code != SI_KERNEL) kill(child, signal);
}

void start(const Words& command, const posix_spawn_file_actions_t* actions) {
  sigset_t passed_on;
  sigemptyset(&passed_on);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    sigaddset(&passed_on, signal);
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  // The child may run before its number is known here, so signals wait until then.
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &passed_on, &before);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, command.front().c_str(), actions, &attributes, pointers_to(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) child = process;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) cannot_run(command, error);
}

int wait_for_child() {
  int status = 0;
  waitpid(child, &status, 0);
  child = 0;
  return status;
}

}  // namespace

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(name.find('/') != std::string::npos || path == nullptr ? "." : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path program = std::filesystem::path(folder) / name;
    if (access(program.c_str(), X_OK) == 0 && !is_directory(program)) return absolute(program);
  }
  return std::nullopt;
}

std::optional<std::string> output_of(const Words& command) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) cannot_run(command, errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  start(command, &actions);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  char buffer[4096];
  for (ssize_t size = 0; (size = read(ends[0], buffer, sizeof buffer)) > 0;) output.append(buffer, size);
  close(ends[0]);
  return wait_for_child() == 0 ? std::optional(output) : std::nullopt;
}

int run_and_wait(const Words& command) {
  start(command, nullptr);
  return wait_for_child();
}

void become(const Words& command) {
  execvp(command.front().c_str(), pointers_to(command).data());
  cannot_run(command, errno);
}

void end_like(int status) {
  if (WIFSIGNALED(status)) {
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  std::exit(WEXITSTATUS(status));
}

}  // namespace ptxact::cli
