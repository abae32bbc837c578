#include "process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace ptxact::executor::assembler {
namespace {

class MemoryFile {
 public:
  /// Its number lies above those to which the child's files are moved.
  MemoryFile() {
    const int first = memfd_create("ptxas", MFD_CLOEXEC);
    descriptor_ = fcntl(first, F_DUPFD_CLOEXEC, 4);
    close(first);
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  bool fill(std::string_view bytes) const {
    return pwrite(descriptor_, bytes.data(), bytes.size(), 0) == static_cast<ssize_t>(bytes.size());
  }

  std::string contents() const {
    std::string bytes(std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0), '\0');
    bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), bytes.size(), 0), 0));
    return bytes;
  }

 private:
  int descriptor_;
};

}  // namespace

std::optional<Outputs> run_program(const std::vector<std::string>& command, std::string_view input) {
  const MemoryFile source;
  const MemoryFile log;
  const MemoryFile result;
  if (!source.fill(input)) return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int number = 0;
  for (const MemoryFile* file : {&source, &log, &log, &result})
    posix_spawn_file_actions_adddup2(&actions, file->descriptor(), number++);
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.data()); });
  std::array<char*, 1> environment{};
  pid_t process = 0;
  const int error = posix_spawn(&process, words.front(), &actions, nullptr, words.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::nullopt;
  // This returns once the child has ended even if the host takes its status, so only its outputs are trusted.
  while (waitpid(process, nullptr, 0) < 0 && errno == EINTR) {
  }
  return Outputs{result.contents(), log.contents()};
}

}  // namespace ptxact::executor::assembler
