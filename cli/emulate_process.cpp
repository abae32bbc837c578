#include "emulate_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <ptxact/error.hpp>
#include <sstream>

namespace ptxact::cli {
namespace {

/// What the keeper gets when the wrapper has died.
constexpr int orphaned = SIGPWR;

pid_t wrapper = 0;
/// Both processes block these, and take them one at a time.
sigset_t awaited;
sigset_t callers_mask;

struct Child {
  pid_t id;
  pid_t session;
};

std::vector<Child> children() {
  std::vector<Child> found;
  std::error_code ignored;
  for (const auto& folder : std::filesystem::directory_iterator("/proc", ignored)) {
    std::string line;
    std::getline(std::ifstream(folder.path() / "stat"), line, '\0');
    // The name, in parentheses, may hold any character.
    std::istringstream fields(line.substr(0, line.find('(')) + line.substr(line.rfind(')') + 1));
    pid_t id = 0, parent = 0, group = 0, session = 0;
    char state = 0;
    if (fields >> id >> state >> parent >> group >> session && parent == getpid()) found.push_back({id, session});
  }
  return found;
}

/// The keeper inherits the children of each that dies.
void kill_descendants() {
  for (std::vector<Child> left; !(left = children()).empty();) {
    std::erase_if(left, [](const Child& child) { return kill(child.id, SIGKILL) != 0; });
    if (left.empty()) return;
    for (const Child& child : left) waitpid(child.id, nullptr, 0);
  }
}

[[noreturn]] void cannot_run(const std::string& program, int error) {
  throw InputError(fmt::format("cannot run '{}': {}", program, std::strerror(error)));
}

pid_t start(const Words& command, int output) {
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  int failure[2];
  const pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) cannot_run(command.front(), errno);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pthread_sigmask(SIG_SETMASK, &callers_mask, nullptr);
    dup2(output, STDOUT_FILENO);
    execvp(words.front(), words.data());
    const int error = errno;
    _exit(static_cast<int>(write(failure[1], &error, sizeof error)));
  }
  close(failure[1]);
  int error = 0;
  const bool has_failed = read(failure[0], &error, sizeof error) > 0;
  close(failure[0]);
  if (has_failed) cannot_run(command.front(), error);
  return child;
}

/// A terminal sends its keys' signals to the whole group, and so to the command itself.
bool is_to_pass_on(const siginfo_t& signal) {
  if (getpid() != wrapper) return signal.si_code == SI_USER && signal.si_pid == wrapper;
  return signal.si_code != SI_KERNEL || (signal.si_signo != SIGINT && signal.si_signo != SIGQUIT);
}

int wait_for(pid_t child) {
  bool was_signalled = false;
  for (siginfo_t signal;;) {
    if (sigwaitinfo(&awaited, &signal) < 0) continue;
    if (signal.si_signo == orphaned && getpid() != wrapper) {
      kill_descendants();
      return W_EXITCODE(0, SIGKILL);
    }
    if (signal.si_signo != SIGCHLD && is_to_pass_on(signal)) was_signalled = kill(child, signal.si_signo) == 0;
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child) continue;
      // A shell that a signal ends leaves its command running.
      if (was_signalled && WIFSIGNALED(status) && getpid() != wrapper) kill_descendants();
      return status;
    }
  }
}

}  // namespace

std::filesystem::path stand_in_folder() {
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/ptxact";
  if (!exists(folder / "libcuda.so.1")) {
    throw InputError(fmt::format("the stand-in libraries are missing from {}; install all of ptxact", folder.string()));
  }
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw InputError(
        fmt::format("the loader cannot search {}; move ptxact to a path with no ':' or ';'", folder.string()));
  }
  return folder;
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(name.find('/') != std::string::npos || path == nullptr ? "." : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path program = std::filesystem::path(folder) / name;
    if (access(program.c_str(), X_OK) == 0 && !is_directory(program)) return absolute(program);
  }
  return std::nullopt;
}

void continue_as_keeper() {
  // If it is ignored, children leave no status.
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD, orphaned})
    sigaddset(&awaited, signal);
  pthread_sigmask(SIG_BLOCK, &awaited, &callers_mask);
  wrapper = getpid();
  const pid_t keeper = fork();
  if (keeper < 0) cannot_run("ptxact emulate", errno);
  if (keeper != 0) end_like(wait_for(keeper));
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, orphaned);
  if (getppid() != wrapper) end_like(W_EXITCODE(0, SIGKILL));
}

std::optional<std::string> output_of(const Words& command) {
  const int file = memfd_create("output", MFD_CLOEXEC);
  if (file < 0) cannot_run(command.front(), errno);
  const int status = wait_for(start(command, file));
  std::string output(lseek(file, 0, SEEK_END), '\0');
  const bool is_read = pread(file, output.data(), output.size(), 0) == std::ssize(output);
  close(file);
  if (WIFSIGNALED(status)) throw Stopped{status};
  return status == 0 && is_read ? std::optional(output) : std::nullopt;
}

int run_and_wait(const Words& command) { return wait_for(start(command, STDOUT_FILENO)); }

int wait_for_stragglers(const std::function<bool()>& are_needed) {
  constexpr timespec tick{.tv_nsec = 100'000'000};
  constexpr int silent_ticks = 20;
  for (int ticks = 0;; ++ticks) {
    pid_t ended = 0;
    while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
    if (ended < 0) return 0;
    const std::vector<Child> left = children();
    auto straggler = std::ranges::find(left, getsid(0), &Child::session);
    if (straggler == left.end() && are_needed()) straggler = left.begin();
    if (straggler == left.end()) return 0;
    if (ticks == silent_ticks)
      fmt::print(stderr, "ptxact: waiting for process {}, which the command left running\n", straggler->id);
    if (const int signal = sigtimedwait(&awaited, nullptr, &tick); signal > 0 && signal != SIGCHLD) {
      kill_descendants();
      return W_EXITCODE(0, signal);
    }
  }
}

void end_like(int status) {
  if (WIFSIGNALED(status)) {
    // Our core file would replace the program's.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    std::signal(WTERMSIG(status), SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(WTERMSIG(status));
    // The first process of a container cannot signal itself.
    std::exit(128 + WTERMSIG(status));
  }
  std::exit(WEXITSTATUS(status));
}

}  // namespace ptxact::cli
