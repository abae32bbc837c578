#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ptxact/error.hpp>
#include <ptxact/recordings/selection.hpp>
#include <ptxact/runtime/messages.hpp>

namespace ptxact::recordings {
namespace {

constexpr const char* file_name = ".tally";

void* map_file(const std::filesystem::path& folder, int flags) {
  const int file = ::open((folder / file_name).c_str(), O_RDWR | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
  if (file < 0) return nullptr;
  void* const bytes = ftruncate(file, sizeof(Tally)) == 0
                          ? mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                          : MAP_FAILED;
  close(file);
  return bytes == MAP_FAILED ? nullptr : bytes;
}

}  // namespace

bool is_selected(const std::string& kernel, std::span<const std::string> patterns) {
  if (patterns.empty()) return true;
  const std::string readable = runtime::readable(kernel);
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), kernel.c_str(), 0) == 0 || fnmatch(pattern.c_str(), readable.c_str(), 0) == 0;
  });
}

Tally& Tally::create(const std::filesystem::path& folder) {
  void* const bytes = map_file(folder, O_CREAT | O_EXCL);
  if (bytes == nullptr) throw InputError(fmt::format("cannot write in {}: {}", folder.string(), std::strerror(errno)));
  return *new (bytes) Tally;
}

Tally* Tally::open(const std::filesystem::path& folder) { return static_cast<Tally*>(map_file(folder, 0)); }

void Tally::remove(const std::filesystem::path& folder) { unlink((folder / file_name).c_str()); }

}  // namespace ptxact::recordings
