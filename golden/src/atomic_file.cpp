#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <optional>
#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <random>
#include <system_error>
#include <utility>

namespace ptxact::golden {

namespace fs = std::filesystem;

namespace {

std::atomic<const char*> latest_temporary = nullptr;

void discard_and_die(int signal) {
  if (const char* const path = latest_temporary) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// The number in `/dev/fd/3` or `/proc/self/fd/3`.
std::optional<int> descriptor_number(const fs::path& path) {
  std::error_code ignored;
  const std::string name = path.filename();
  int number = 0;
  if (name.empty() || std::from_chars(name.data(), name.data() + name.size(), number).ptr != name.data() + name.size())
    return std::nullopt;
  return fs::equivalent(path.parent_path(), "/proc/self/fd", ignored) ? std::optional(number) : std::nullopt;
}

/// An output replaces what a link points to, not the link. A descriptor's name ends the chain.
fs::path link_target(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int i = 0; i < most_links && !descriptor_number(path) && fs::is_symlink(path, ignored); ++i)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  return path;
}

bool is_file_behind(const fs::path& path, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(path.c_str(), &named) == 0 && S_ISREG(named.st_mode) && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/// The descriptor that an output must go through. Opening its file anew would wipe a log that the shell appends to.
std::optional<int> descriptor_of(const fs::path& path) {
  if (path == "-") return STDOUT_FILENO;
  if (const auto number = descriptor_number(link_target(path))) return number;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_file_behind(path, descriptor)) return descriptor;
  }
  return std::nullopt;
}

/// Terminals and `/dev/null` lose nothing by being used twice.
bool is_same_file(const fs::path& x, const fs::path& y) {
  struct stat first{};
  struct stat second{};
  if (stat(x.c_str(), &first) == 0 && stat(y.c_str(), &second) == 0)
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
  const auto whole = [](const fs::path& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(link_target(path)), error);
    return error ? path : resolved;
  };
  return whole(x) == whole(y);
}

}  // namespace

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) throw InputError("the output has no name");
  std::error_code ignored;
  const fs::file_status status = fs::status(path_, ignored);
  if (const auto open_already = descriptor_of(path_)) {
    descriptor_ = dup(*open_already);
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    path_ = link_target(path_);
    temporary_ = path_.parent_path() / fmt::format(".ptxact-{:08x}.tmp", std::random_device{}());
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ >= 0) latest_temporary = temporary_.c_str();
  }
  if (descriptor_ < 0) fail();
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
  latest_temporary = nullptr;
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::commit() {
  if (!temporary_.empty() && fsync(descriptor_) != 0) fail();
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void AtomicFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw InputError(fmt::format("cannot write {}: {}", path_ == "-" ? "standard output" : path_.string(), cause));
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

bool is_standard_output(const fs::path& path) { return descriptor_of(path) == STDOUT_FILENO; }

void remove_output(const fs::path& path) {
  std::error_code error;
  if (descriptor_of(path) || !fs::is_regular_file(path, error)) return;
  if (!fs::remove(link_target(path), error) && error)
    throw InputError(fmt::format("cannot replace {}: {}", path.string(), error.message()));
}

void guard_outputs(std::span<const NamedFile> outputs, std::span<const NamedFile> inputs) {
  for (const auto files : {outputs, inputs}) {
    for (const NamedFile& file : files) {
      if (file.path.empty()) throw InputError(fmt::format("the file name for {} is empty", file.label));
    }
  }
  const auto written = [](const NamedFile& file) { return file.path == "-" ? "/dev/stdout" : file.path; };
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const NamedFile& output = outputs[i];
    for (const NamedFile& input : inputs) {
      const fs::path read = input.path == "-" ? "/dev/stdin" : input.path;
      std::error_code ignored;
      if (!fs::is_regular_file(read, ignored) || !is_same_file(written(output), read)) continue;
      throw InputError(fmt::format("{} would overwrite {}, which is the input for {}; name another file", output.label,
                                   input.path == "-" ? output.path.string() : input.path.string(), input.label));
    }
    for (const NamedFile& other : outputs.first(i)) {
      if (is_same_file(written(output), written(other)) ||
          (is_standard_output(output.path) && is_standard_output(other.path))) {
        throw InputError(
            fmt::format("{} is named for two outputs, {} and {}", output.path.string(), other.label, output.label));
      }
    }
  }
}

void discard_unfinished_file_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    if (std::signal(signal, discard_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which cleans up after itself.
}

}  // namespace ptxact::golden
