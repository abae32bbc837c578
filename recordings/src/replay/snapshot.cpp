#include "snapshot.hpp"

#include <fmt/format.h>

#include <cstring>

namespace ptxact::recordings {
namespace {

std::string read_contents(const Recording& recording, const Hash& hash) {
  try {
    return recording.contents(hash);
  } catch (const InputError& error) {
    throw Damaged(error.what());
  }
}

[[noreturn]] void refuse_altered(const Recording& recording, const Hash& hash) {
  throw Damaged(fmt::format("{} has been changed since it was recorded", recording.path_of(hash).string()));
}

/// Gives whether the page has its hash.
bool read_page(const Recording& recording, const Hash& hash, std::size_t page, std::string& bytes) {
  const std::size_t first = page * page_bytes, size = std::min(page_bytes, bytes.size() - first);
  const std::string stored = hash.empty() ? std::string(size, '\0') : read_contents(recording, hash);
  if (stored.size() != size) {
    throw Damaged(
        fmt::format("{} has {} bytes, and should have {}", recording.path_of(hash).string(), stored.size(), size));
  }
  bytes.replace(first, size, stored);
  return hash.empty() || hash_of(stored) == hash;
}

}  // namespace

Snapshot read_snapshot(const Recording& recording, std::uint64_t number) {
  Snapshot snapshot{recording.launch(number)};
  snapshot.read_code = [&recording, hashes = snapshot.launch.code] {
    const auto read = [&](const Hash& hash) {
      std::string bytes = read_contents(recording, hash);
      if (hash_of(bytes) != hash) refuse_altered(recording, hash);
      return bytes;
    };
    CodeOf<std::string> code = hashes;
    code.image = read(code.image);
    for (std::string& input : code.inputs) input = read(input);
    if (!code.source.empty()) code.source = read(code.source);
    return code;
  };
  for (const Region& region : snapshot.launch.memory) {
    std::string& before = snapshot.before.emplace_back(region.size, '\0');
    for (std::size_t page = 0; page < region.before.size(); ++page) {
      if (!read_page(recording, region.before[page], page, before)) refuse_altered(recording, region.before[page]);
    }
    std::string& after = snapshot.after.emplace_back(before);
    for (std::size_t page = 0; page < region.after.size(); ++page) {
      if (region.after[page] != region.before[page] && !read_page(recording, region.after[page], page, after))
        snapshot.altered_file = recording.path_of(region.after[page]);
    }
  }
  return snapshot;
}

CodeOf<std::string_view> view_of(const CodeOf<std::string>& code) {
  return {code.image,
          {code.inputs.begin(), code.inputs.end()},
          code.is_linked_by_driver,
          code.optimization_level,
          code.source};
}

std::string describe_address(const RecordedLaunch& launch, std::size_t region, std::uint64_t offset) {
  const Region& holder = launch.memory[region];
  if (!holder.variable.empty()) return fmt::format("byte {} of the variable {}", offset, holder.variable);
  std::string text = fmt::format("byte {} of an allocation of {} bytes", offset, holder.size);
  std::uint64_t nearest = offset;
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    std::uint64_t pointer = 0;
    if (launch.arguments[i].size() == sizeof pointer) std::memcpy(&pointer, launch.arguments[i].data(), sizeof pointer);
    if (pointer < holder.address || holder.address + offset - pointer > nearest) continue;
    nearest = holder.address + offset - pointer;
    text = fmt::format("byte {} of what argument {} points to", nearest, i);
  }
  return text;
}

}  // namespace ptxact::recordings
