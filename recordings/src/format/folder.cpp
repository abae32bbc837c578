#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <ptxact/error.hpp>

#include "json.hpp"

namespace ptxact::recordings {
namespace {

namespace fs = std::filesystem;

constexpr const char* manifest_name = "recording.json";
constexpr std::uintmax_t max_file_bytes = std::uintmax_t{1} << 31;

fs::path launch_path(const fs::path& folder, std::uint64_t number) {
  return folder / "launches" / fmt::format("{:06}.json", number);
}

[[noreturn]] void cannot(std::string_view verb, const fs::path& path, int error) {
  throw InputError(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(error)));
}

void write_whole(const fs::path& path, std::string_view bytes) {
  std::string unfinished = path.parent_path() / ".unfinished-XXXXXX";
  const int file = mkostemp(unfinished.data(), O_CLOEXEC);
  if (file < 0) cannot("write", path, errno);
  ssize_t written = 0;
  while (!bytes.empty() && (written = TEMP_FAILURE_RETRY(write(file, bytes.data(), bytes.size()))) > 0)
    bytes.remove_prefix(written);
  if (close(file) == 0 && bytes.empty() && rename(unfinished.c_str(), path.c_str()) == 0) return;
  const int error = errno;
  unlink(unfinished.c_str());
  cannot("write", path, error);
}

std::string read_whole(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) cannot("read", path, error.value());
  if (size > max_file_bytes) throw InputError(fmt::format("{} has more than 2 GiB, which is the limit", path.string()));
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) cannot("read", path, errno);
  return bytes;
}

template <class Parse>
auto parse_file(const fs::path& path, Parse parse) {
  const std::string text = read_whole(path);
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace

Hash hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

void RecordingWriter::begin() const {
  std::error_code ignored;
  if (fs::exists(folder_, ignored) && !(fs::is_directory(folder_, ignored) && fs::is_empty(folder_, ignored)))
    throw InputError(fmt::format("{} is there already; name a new or empty folder", folder_.string()));
  for (const fs::path& folder : {folder_, folder_ / "launches", folder_ / "contents"}) {
    if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || chmod(folder.c_str(), S_IRWXU) != 0)
      cannot("make the folder", folder, errno);
  }
  write_whole(folder_ / manifest_name, manifest_text(std::nullopt));
}

bool RecordingWriter::has(const Hash& hash) const { return access((folder_ / "contents" / hash).c_str(), F_OK) == 0; }

void RecordingWriter::add(const Hash& hash, std::string_view bytes) const {
  write_whole(folder_ / "contents" / hash, bytes);
}

std::size_t RecordingWriter::add(std::uint64_t number, const RecordedLaunch& launch) const {
  const std::string text = launch_text(launch);
  write_whole(launch_path(folder_, number), text);
  return text.size();
}

void RecordingWriter::finish(const Totals& totals) const {
  write_whole(folder_ / manifest_name, manifest_text(totals));
}

Recording::Recording(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  if (!fs::exists(folder_ / manifest_name, error) && !error)
    throw InputError(fmt::format("{} is not a recording: it has no {}", folder_.string(), manifest_name));
  totals_ = parse_file(folder_ / manifest_name, parse_manifest);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_ / "launches", error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || !name.ends_with(".json")) continue;
    std::uint64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (launch_path(folder_, number) != entry.path())
      throw InputError(fmt::format("{} is not named as a launch is, such as 000001.json", entry.path().string()));
    numbers_.push_back(number);
  }
  if (error) cannot("read", folder_ / "launches", error.value());
  std::ranges::sort(numbers_);
  if (totals_ && totals_->launches > numbers_.size()) {
    throw InputError(fmt::format("{} has {} of its {} launches. If that is on purpose, correct the count in {}",
                                 folder_.string(), numbers_.size(), totals_->launches, manifest_name));
  }
}

RecordedLaunch Recording::launch(std::uint64_t number) const {
  return parse_file(launch_path(folder_, number), parse_launch);
}

Hash Recording::hash_of_launch(std::uint64_t number) const { return hash_of(read_whole(launch_path(folder_, number))); }

std::string Recording::contents(const Hash& hash) const { return read_whole(path_of(hash)); }

void Recording::guard_against(const fs::path& output) const {
  std::error_code ignored;
  const fs::path folder = fs::weakly_canonical(output, ignored).parent_path();
  if (fs::equivalent(output, folder_ / manifest_name, ignored) ||
      fs::equivalent(folder, folder_ / "launches", ignored) || fs::equivalent(folder, folder_ / "contents", ignored))
    throw InputError(fmt::format("writing {} would change the recording {}", output.string(), folder_.string()));
}

fs::path Recording::path_of(const Hash& hash) const { return folder_ / "contents" / hash; }

}  // namespace ptxact::recordings
