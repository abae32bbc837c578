#include "session.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <ptxact/error.hpp>
#include <ptxact/recordings/selection.hpp>
#include <ptxact/runtime/messages.hpp>
#include <set>
#include <sstream>
#include <unordered_set>

namespace ptxact::recordings {
namespace {

struct Session {
  explicit Session(const char* folder)
      : writer(folder != nullptr ? folder : ""), tally(folder != nullptr ? Tally::open(folder) : nullptr) {
    std::istringstream lines(tally != nullptr ? tally->patterns.data() : "");
    for (std::string pattern; std::getline(lines, pattern);) patterns.push_back(pattern);
  }

  /// How many more of the kernel's launches are wanted.
  std::uint64_t& allowance(const std::string& kernel) {
    const auto [entry, is_new] = allowances.try_emplace(kernel);
    if (is_new && is_selected(kernel, patterns)) entry->second = tally->each;
    return entry->second;
  }

  RecordingWriter writer;
  Tally* tally;
  std::vector<std::string> patterns;
  std::map<std::string, std::uint64_t> allowances;
  std::mutex stored_mutex;
  std::unordered_set<Hash> stored;
  std::set<std::string> said;
};

Session& session() {
  static auto* const only = new Session(std::getenv(folder_variable));
  return *only;
}

[[noreturn]] void refuse_size(std::string_view what, std::uint64_t limit) {
  throw InputError(
      fmt::format("{} more than the limit of {} bytes. Give --kernel, --count, --each or a larger --max-size", what,
                  fmt::group_digits(limit)));
}

void spend(std::uint64_t bytes) {
  Tally& tally = *session().tally;
  if (tally.bytes.fetch_add(bytes) + bytes <= tally.max_bytes) return;
  tally.bytes -= bytes;
  refuse_size("the recording would have", tally.max_bytes);
}

}  // namespace

bool is_recording() {
  const Tally* const tally = session().tally;
  return tally != nullptr && !tally->has_stopped &&
         std::max(tally->selected.load(), tally->skip) - tally->skip < tally->count;
}

bool may_want(const std::string& kernel) { return is_recording() && session().allowance(kernel) != 0; }

std::optional<std::uint64_t> take_number(const std::string& kernel) {
  if (!may_want(kernel)) return std::nullopt;
  Tally& tally = *session().tally;
  const std::uint64_t before = tally.selected++;
  if (before < tally.skip || before - tally.skip >= tally.count) return std::nullopt;
  --session().allowance(kernel);
  return before + 1;
}

Hash store(std::string_view bytes) {
  Session& own = session();
  Hash hash = hash_of(bytes);
  std::unique_lock lock(own.stored_mutex);
  const bool is_new = own.stored.insert(hash).second;
  lock.unlock();
  if (is_new && !own.writer.has(hash)) {
    spend(bytes.size());
    own.writer.add(hash, bytes);
  }
  return hash;
}

void store(std::uint64_t number, const RecordedLaunch& launch) {
  const std::size_t bytes = session().writer.add(number, launch);
  ++session().tally->recorded;
  spend(bytes);
}

void require_room_for_launch(std::uint64_t bytes) {
  const std::uint64_t limit = std::min(session().tally->max_bytes, max_launch_bytes);
  if (bytes > limit) refuse_size("a kernel can reach memory of", limit);
}

void note_missed(const std::string& why) {
  ++session().tally->missed;
  if (session().said.insert(why).second) runtime::say("not recorded: " + why);
}

void stop_recording(std::string_view why) {
  if (!session().tally->has_stopped.exchange(true))
    runtime::say(fmt::format("recording stops here, and the program goes on: {}", why));
}

}  // namespace ptxact::recordings
