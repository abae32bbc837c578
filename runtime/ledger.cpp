#include <pthread.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <ptxact/runtime/findings.hpp>
#include <ptxact/runtime/ledger.hpp>
#include <ptxact/runtime/messages.hpp>
#include <span>
#include <system_error>
#include <utility>

namespace ptxact::runtime {

/// It starts as zeros, and has no lock, which a killed process would keep.
struct Ledger::Book {
  static constexpr std::uint64_t signature = 0x3174'6361'7874'70ff;

  /// One process's reports of one text.
  struct Entry {
    /// Written last.
    std::atomic<Report> kind;
    int process;
    std::size_t start, size;
    std::atomic<std::uint64_t> count, taken;
  };

  std::uint64_t signed_as;
  std::array<std::atomic<std::uint64_t>, static_cast<int>(Report::suppressed) + 1> totals;
  std::atomic<std::uint64_t> checked_launches;
  std::atomic<std::int64_t> queued_launches;
  std::atomic<std::size_t> entries_used, text_used;
  /// `NAME=VALUE`, each after a NUL.
  std::array<char, 1 << 16> variables;
  std::array<Entry, 1 << 18> entries;
  std::array<char, 1 << 25> text;

  /// Null once it is full.
  Entry* add(Report kind, std::string_view words) {
    const std::size_t index = entries_used++, start = text_used.fetch_add(words.size());
    if (index >= entries.size() || start + words.size() > text.size()) return nullptr;
    std::ranges::copy(words, text.data() + start);
    Entry& entry = entries[index];
    entry.process = getpid();
    entry.start = start;
    entry.size = words.size();
    entry.kind = kind;
    return &entry;
  }

  std::span<Entry> used() { return std::span(entries).first(std::min(entries_used.load(), entries.size())); }
  std::string text_of(const Entry& entry) const { return {text.data() + entry.start, entry.size}; }
  std::atomic<std::uint64_t>& total(Report kind) { return totals[static_cast<int>(kind)]; }
};

namespace {

using Book = Ledger::Book;

// A ledger's number follows this in both lists. The second is the one variable without which no stand-in is loaded,
// and the loader passes over a folder that does not exist.
constexpr std::string_view marker = "/ptxact-ledger/";
constexpr const char* lists[] = {"PTXACT_LEDGERS", "LD_LIBRARY_PATH"};

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

Book* attach(int id) {
  shmid_ds facts{};
  if (shmctl(id, IPC_STAT, &facts) != 0 || facts.shm_segsz != sizeof(Book)) return nullptr;
  void* const memory = shmat(id, nullptr, 0);
  return reinterpret_cast<std::intptr_t>(memory) == -1 ? nullptr : static_cast<Book*>(memory);
}

struct Reporter {
  std::mutex mutex;
  /// The innermost first.
  std::vector<Book*> books;
  /// The environment names a ledger that has ended, or is another user's or another container's.
  bool is_cut_off = false;
  int process = 0;
  std::map<std::pair<Report, std::string>, std::vector<Book::Entry*>> entries;
  /// Without a ledger.
  std::vector<Reported> untaken;
  int own_status = 0;
};

/// Never destroyed, since programs call CUDA from their own destructors.
Reporter& reporter() {
  static Reporter* const own = [] {
    auto* const made = new Reporter;
    std::string list = variable(lists[0]);
    if (list.empty()) list = variable(lists[1]);
    for (std::size_t at = 0; (at = list.find(marker, at)) != std::string::npos;) {
      at += marker.size();
      Book* const book = attach(static_cast<int>(std::strtol(list.c_str() + at, nullptr, 10)));
      const bool is_ours = book != nullptr && book->signed_as == Book::signature;
      is_ours ? made->books.push_back(book) : void(made->is_cut_off = true);
    }
    pthread_atfork([] { reporter().mutex.lock(); }, [] { reporter().mutex.unlock(); },
                   [] { reporter().mutex.unlock(); });
    return made;
  }();
  return *own;
}

/// Before the program can change its environment or its user.
[[gnu::constructor]] void attach_early() { reporter(); }

/// With no wrapper to do it, the process changes its own exit status.
void answer_for(Reporter& own, Report kind) {
  const auto change_status = [](int status, void* /*unused*/) {
    if (status != 0) return;
    std::fflush(nullptr);
    _exit(reporter().own_status);
  };
  if (own.own_status == 0) on_exit(change_status, nullptr);
  if (own.own_status != 1) own.own_status = kind == Report::finding ? 1 : 3;
}

bool is_failure(Report kind) { return kind == Report::finding || kind == Report::refusal; }

}  // namespace

void report(Report kind, std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  Reporter& own = reporter();
  const std::scoped_lock lock(own.mutex);
  if (const int process = getpid(); std::exchange(own.process, process) != process) {
    own.entries.clear();
    own.untaken.clear();
  }
  const auto [place, is_new] = own.entries.try_emplace({kind, std::string(text)});
  for (Book* const book : own.books) {
    ++book->total(kind);
    if (Book::Entry* const entry = is_new ? book->add(kind, readable(text)) : nullptr) place->second.push_back(entry);
  }
  for (Book::Entry* const entry : place->second) ++entry->count;
  if (kind == Report::note && own.books.empty() && is_new) say(text);
  if (!is_failure(kind)) return;
  if (is_new) say(text);
  if (own.is_cut_off) answer_for(own, kind);
  if (!own.books.empty()) return;
  std::string words = readable(text);
  const auto waiting = std::ranges::find(own.untaken, words, &Reported::text);
  waiting != own.untaken.end() ? void(++waiting->count) : own.untaken.push_back({kind, std::move(words), 1});
}

void report_finding(std::string_view text) { report(is_suppressed(text) ? Report::suppressed : Report::finding, text); }

void count_checked_launch() {
  for (Book* const book : reporter().books) ++book->checked_launches;
}

void count_queued_launches(int change) {
  for (Book* const book : reporter().books) book->queued_launches += change;
}

bool is_under_emulate() { return !reporter().books.empty() || reporter().is_cut_off; }

std::vector<Reported> take_reports() {
  Reporter& own = reporter();
  const std::scoped_lock lock(own.mutex);
  if (own.books.empty()) return std::exchange(own.untaken, {});
  // From the ledger itself, since each library of the process has its own copy of this code.
  Book& book = *own.books.front();
  const int process = getpid();
  std::vector<Reported> reports;
  for (Book::Entry& entry : book.used()) {
    if (!is_failure(entry.kind) || entry.process != process) continue;
    const std::uint64_t count = entry.count, fresh = count - entry.taken.exchange(count);
    if (fresh != 0) reports.push_back({entry.kind, book.text_of(entry), fresh});
  }
  return reports;
}

std::string run_variable(const char* name) {
  if (std::getenv(name) != nullptr || reporter().books.empty()) return variable(name);
  const auto& kept = reporter().books.front()->variables;
  const std::string key = '\0' + std::string(name) + '=';
  const std::size_t at = std::string_view(kept.data(), kept.size()).find(key);
  return at != std::string::npos ? kept.data() + at + key.size() : "";
}

Ledger::Ledger() : id_(shmget(IPC_PRIVATE, sizeof(Book), IPC_CREAT | SHM_NORESERVE | 0600)), book_(attach(id_)) {
  if (book_ == nullptr) throw std::system_error(errno, std::system_category(), "cannot make shared memory for reports");
  // On Linux others can still attach it, and it goes with the last of them.
  shmctl(id_, IPC_RMID, nullptr);
  book_->signed_as = Book::signature;
  std::string kept;
  for (char** setting = environ; *setting != nullptr; ++setting) {
    const std::string_view text = *setting;
    if (text.starts_with("PTXACT_") && kept.size() + text.size() + 2 < book_->variables.size()) (kept += '\0') += text;
  }
  std::ranges::copy(kept, book_->variables.begin());

  std::string outer = variable(lists[0]);
  if (outer.empty()) outer = variable(lists[1]);
  const std::string own = std::string(marker) + std::to_string(id_);
  const std::string searched = variable(lists[1]);
  setenv(lists[0], (outer.find(marker) == std::string::npos ? own : own + ':' + outer).c_str(), 1);
  setenv(lists[1], (searched.empty() ? own : own + ':' + searched).c_str(), 1);
}

std::vector<Reported> Ledger::reports() const {
  std::vector<Reported> reports;
  std::map<std::pair<Report, std::string>, std::size_t> places;
  for (const Book::Entry& entry : book_->used()) {
    const Report kind = entry.kind;
    if (kind < Report::finding) continue;
    const auto [place, is_new] = places.try_emplace({kind, book_->text_of(entry)}, reports.size());
    if (is_new) reports.push_back({kind, place->first.second});
    reports[place->second].count += entry.count;
  }
  return reports;
}

std::uint64_t Ledger::total(Report kind) const { return book_->total(kind); }

std::uint64_t Ledger::checked_launches() const { return book_->checked_launches; }

std::int64_t Ledger::queued_launches() const { return book_->queued_launches; }

bool Ledger::is_in_use() const {
  shmid_ds facts{};
  return shmctl(id_, IPC_STAT, &facts) == 0 && facts.shm_nattch > 1;
}

}  // namespace ptxact::runtime
