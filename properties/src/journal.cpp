#include "journal.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <ptxact/error.hpp>
#include <ptxact/golden/printable.hpp>
#include <ptxact/properties/run.hpp>

#include "report/json.hpp"
#include "report/summary.hpp"

namespace ptxact::properties {
namespace {

bool is_same_model(const Machine& x, const Machine& y) {
  return x.gpu == y.gpu && x.driver == y.driver && x.toolkit == y.toolkit;
}

}  // namespace

Journal::Journal(const Report& run, const RunOptions& options)
    : path_(options.journal), file_(std::fopen(path_.c_str(), "ae")) {
  constexpr std::uintmax_t largest_journal = std::uintmax_t{256} << 20;
  if (!file_) fail();
  if (!is_regular_file(path_) || file_size(path_) > largest_journal) {
    throw InputError(
        fmt::format("{} is not a journal, which is a file of at most {} MiB", path_.string(), largest_journal >> 20));
  }
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail();
    throw InputError(fmt::format("another run is using the journal {}", path_.string()));
  }

  const std::string header = header_line(run);
  const std::string text = read_text(path_);
  // What follows the last newline was cut off by a kill, unless this is someone else's file.
  const std::size_t whole_bytes = text.rfind('\n') + 1;
  bool is_same_build = false;
  if (whole_bytes != 0) {
    earlier_ = parse_journal(text, path_.string());
    is_same_build = !earlier_.origins.empty() && earlier_.origins.front().build == run.origins.front().build;
    check_same_run(run, is_same_build);
    if (is_same_build && !options.resumes_anywhere) check_same_place(run);
  } else if (!header.starts_with(text.substr(0, header.find("\"origins\"")))) {
    throw InputError(path_.string() + " is not this run's journal");
  }
  if (ftruncate(fileno(file_.get()), static_cast<off_t>(whole_bytes)) != 0) fail();
  if (is_same_build && !earlier_.results.empty()) {
    move_here(run);
    return;
  }
  if (!earlier_.results.empty()) {
    options.on_note(
        fmt::format("Another build of ptxact wrote the {} results in {}. They stay there, and the work is done again.",
                    earlier_.results.size(), path_.string()));
  }
  earlier_ = run;
  write(header);
}

void Journal::check_same_run(const Report& run, bool is_same_build) const {
  Job job = earlier_.job;
  job.version = run.job.version;
  std::string difference = job_difference(job, run.job);
  if (difference.empty() && earlier_.shard != run.shard) difference = "the shard";
  const auto is_here = [&](const Machine& machine) {
    return std::ranges::any_of(run.machines, std::bind_front(is_same_model, machine));
  };
  const bool has_same_models =
      std::ranges::all_of(earlier_.machines, is_here) && earlier_.machines.size() >= run.machines.size();
  if (difference.empty() && is_same_build && !has_same_models) difference = "the GPU or driver";
  if (difference.empty()) return;
  throw InputError(
      fmt::format("{} is another run's journal: they differ in {}. Repeat that run's command, or name a new file; "
                  "`ptxact merge` shows what it holds",
                  path_.string(), difference));
}

/// One card's results say nothing of another's, and one processor's nothing of another's array kernels.
void Journal::check_same_place(const Report& run) const {
  if (earlier_.results.empty()) return;
  std::string other;
  for (const Machine& machine : earlier_.machines) {
    if (std::ranges::count(run.machines, machine.uuid, &Machine::uuid) == 0) other = "the card " + machine.uuid;
    if (machine.host != run.origins.front().host) other = "the host " + machine.host;
  }
  if (other.empty()) return;
  throw InputError(golden::printable(
      fmt::format("{} holds results of {}, which say nothing of this one. Name a new file; or, if it does not matter "
                  "where the work is done, give --resume-anywhere",
                  path_.string(), other)));
}

void Journal::move_here(const Report& run) {
  const std::size_t known = earlier_.machines.size();
  add_new(earlier_.machines, run.machines);
  if (earlier_.machines.size() == known) return;
  add_new(earlier_.origins, run.origins);
  std::string lines = header_line(earlier_);
  for (const Result& result : earlier_.results) lines += result_line(result);
  write(lines);
}

void Journal::append(const Result& result) { write(result_line(result)); }

void Journal::write(const std::string& line) {
  if (std::fputs(line.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0 || fdatasync(fileno(file_.get())) != 0)
    fail();
}

void Journal::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw InputError(fmt::format("cannot use the journal {}: {}", path_.string(), cause));
}

std::optional<Shard> shard_of_journal(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return std::nullopt;
  const std::string text = read_text(path);
  const std::size_t header_bytes = text.find('\n') + 1;
  if (header_bytes == 0) return std::nullopt;
  return parse_journal(text.substr(0, header_bytes), path.string()).shard;
}

}  // namespace ptxact::properties
