#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <map>
#include <ptxact/error.hpp>
#include <ptxact/golden/diagnosis.hpp>
#include <ptxact/golden/vector_check.hpp>
#include <set>

#include "manifest.hpp"
#include "result_file.hpp"

namespace ptxact::golden {
namespace {

namespace fs = std::filesystem;

/// Diagnosis keeps right rows. Past this many in a file, it gets only the start of each further form.
constexpr std::uint64_t kept_rows_budget = 1 << 19;
constexpr std::uint64_t kept_rows_past_budget = 512;

/// Puts scalar forms in the catalogue's order, and after them each tensor form on each chip.
using Key = std::pair<int, std::string>;

Key key_of(const RowForm& form) { return {form.scalar() != nullptr ? form.scalar()->id() : INT_MAX, form.label()}; }

/// One form in the current file.
struct Tally {
  Tally(const std::string& file, const RowForm& form, Strictness strictness)
      : counts{file, form.label()}, diagnosis(form, strictness) {}

  Outcome counts;
  Diagnosis diagnosis;
  /// Some results, if the file's layout is a guess.
  std::set<std::uint64_t> guessed_results;
};

/// The result that a row is judged by.
using Observed = OtherResult;

bool is_right(const Observed& observed, std::uint64_t expected) {
  return observed.unknown.empty() && observed.value == expected;
}

class Checker {
 public:
  explicit Checker(const CheckOptions& options) : options_(options) {}

  void check_file(const fs::path& path, const ReadOptions& read) {
    const bool has_results = options_.results.empty();
    file_ = input_name(has_results ? path : options_.results);
    const VectorSink sink{[this](const Rows& rows) { take(rows); },
                          [this](const RowForm&, const Metadata& metadata) { notice_digests(metadata); },
                          [this](const std::string& note) { report_.notes.push_back(note); }};
    const std::uint64_t rows =
        has_results ? read_vectors(path, read, sink) : detail::read_with_results(path, options_.results, read, sink);
    if (rows == 0) throw InputError(fmt::format("{}: there are no rows to check", input_name(path)));
    close_file();
  }

  void check_folder(const fs::path& folder) {
    ReadOptions read = options_.read;
    if (read.form || read.format || read.count) {
      throw InputError(
          fmt::format("{} is a folder, whose manifest gives each form, format and count", folder.string()));
    }
    const std::vector<GeneratedFile> files = detail::read_manifest(folder);
    for (const GeneratedFile& file : files) {
      read.form = file.form;
      read.format = file.format;
      read.count = file.count;
      check_file(file.path, read);
    }
    const detail::FolderAudit audit = detail::audit_folder(folder, files);
    report_.notes.insert(report_.notes.end(), audit.notes.begin(), audit.notes.end());
    folder_faults_.insert(folder_faults_.end(), audit.faults.begin(), audit.faults.end());
  }

  CheckReport finish() {
    if (!folder_faults_.empty() && report_.mismatches == 0) {
      throw InputError(fmt::format("{}", fmt::join(folder_faults_, "\n")));
    }
    report_.notes.insert(report_.notes.end(), folder_faults_.begin(), folder_faults_.end());
    report_.forms = graders_.size();
    for (const auto& [key, grader] : graders_) {
      if (grader) report_.coverage.push_back(grader->report(key.second));
    }
    return std::move(report_);
  }

 private:
  void close_file() {
    for (auto& [key, tally] : tallies_) {
      // Results alone also have a word a line, and those of a dead unit would pass as rows of zeros.
      const std::size_t variety = tally.guessed_results.size();
      if (variety == 1 || (variety != 0 && 2 * tally.counts.mismatches > tally.counts.rows)) {
        throw InputError(
            fmt::format("{0}: a word a line, which seems to be results alone: give --results {0} beside "
                        "the file of their operands; or, if the words are whole rows, --word-a-line",
                        file_));
      }
      if (tally.diagnosis.mismatches() != 0) tally.counts.diagnosis = tally.diagnosis.report();
      tally.counts.excuse = tally.diagnosis.excuse();
      report_.rows += tally.counts.rows;
      report_.mismatches += tally.counts.mismatches;
      report_.outcomes.push_back(std::move(tally.counts));
    }
    ++report_.files;
    tallies_.clear();
    kept_rows_ = 0;
  }

  void take(const Rows& rows) {
    const Key key = key_of(rows.form);
    std::optional<Grader>& grader = graders_[key];
    if (options_.coverage) (grader ? *grader : grader.emplace(rows.form)).add(rows.operands);
    Tally& tally = tallies_.try_emplace(key, file_, rows.form, options_.strictness).first->second;
    for (std::size_t i = 0; rows.is_guessed && i < rows.results.size() && tally.guessed_results.size() < 2; ++i) {
      tally.guessed_results.insert(rows.results[i]);
    }
    compare(tally, rows);
  }

  void compare(Tally& tally, const Rows& rows) {
    const bool keeps_rows = tally.diagnosis.wants_agreeing() &&
                            (kept_rows_ < kept_rows_budget || tally.counts.rows < kept_rows_past_budget);
    if (keeps_rows) kept_rows_ += rows.results.size();
    tally.counts.rows += rows.results.size();
    Column expected(rows.form.result());
    rows.form.emulate(rows.operands, expected);
    if (!keeps_rows && rows.unknown.empty() && rows.others.empty() && expected == rows.results) return;

    auto unknown = rows.unknown.begin();
    auto other = rows.others.begin();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      Observed observed{.row = i, .value = rows.results[i]};
      if (unknown != rows.unknown.end() && unknown->row == i) observed.unknown = (unknown++)->text;
      if (other != rows.others.end() && other->row == i) {
        const bool is_accepted = is_right(observed, expected[i]) || (excuses() && caveat_of(rows, observed) != nullptr);
        if (is_accepted && !is_right(*other, expected[i])) observed = *other;
        ++other;
      }
      if (!is_right(observed, expected[i])) {
        judge_difference(tally, rows, observed, expected[i]);
      } else if (keeps_rows) {
        tally.diagnosis.add_agreeing(rows.form.case_at(rows.operands, i));
      }
    }
  }

  [[nodiscard]] bool excuses() const { return options_.strictness == Strictness::isa_only; }

  static const Caveat* caveat_of(const Rows& rows, const Observed& observed) {
    if (!observed.unknown.empty()) return nullptr;
    return rows.form.excuse(rows.form.case_at(rows.operands, observed.row), observed.value);
  }

  void judge_difference(Tally& tally, const Rows& rows, const Observed& observed, std::uint64_t expected) {
    const RowForm& form = rows.form;
    const Case row = form.case_at(rows.operands, observed.row);
    const bool is_known = observed.unknown.empty();
    const Caveat* const caveat = caveat_of(rows, observed);
    if (is_known) tally.diagnosis.add(row, observed.value);
    if (caveat != nullptr && excuses()) {
      ++report_.excused;
      return;
    }
    ++tally.counts.mismatches;
    if (caveat != nullptr) ++tally.counts.allowed;
    if (!is_known) ++tally.counts.unknown;
    if (report_.first_mismatches.size() >= options_.shown) return;
    std::vector<std::string> sources(form.source_count());
    for (int i = 0; i < form.source_count(); ++i) {
      const std::span<const std::byte> bytes = rows.operands.sources[i].bytes(observed.row);
      sources[i] = fmt::format("0x{:02x}", fmt::join(bytes.rbegin(), bytes.rend(), ""));
    }
    report_.first_mismatches.push_back({file_, rows.lines[observed.row], expected, observed.value, observed.unknown,
                                        caveat, observed.column, tally.counts.instruction, sources,
                                        form.result().bits(),
                                        is_known ? describe_mismatch(form, row, expected, observed.value) : ""});
  }

  void notice_digests(const Metadata& metadata) {
    if (saw_digests_ || std::ranges::count(metadata, "digests", &Metadata::value_type::first) == 0) return;
    saw_digests_ = true;
    report_.notes.push_back(
        fmt::format("{0} also holds sweep digests: `ptxact sweep '*' --recorded {0}` checks those", file_));
  }

  const CheckOptions& options_;
  CheckReport report_;
  /// For each form in any of the files; empty unless rows are graded.
  std::map<Key, std::optional<Grader>> graders_;
  std::vector<std::string> folder_faults_;
  bool saw_digests_ = false;

  // Of the current file.
  std::string file_;
  std::map<Key, Tally> tallies_;
  std::uint64_t kept_rows_ = 0;
};

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return path != "-" && fs::is_directory(path, ignored);
}

}  // namespace

std::vector<fs::path> files_read_in(const fs::path& folder) {
  return is_folder(folder) ? detail::own_files(folder) : std::vector<fs::path>{};
}

CheckReport check_files(std::span<const fs::path> paths, const CheckOptions& options) {
  if (paths.empty()) throw InputError("there are no files to check");
  if (!options.results.empty() && (paths.size() != 1 || is_folder(paths[0]) || paths[0] == options.results)) {
    throw InputError("--results goes with one other file, which has the operands");
  }
  Checker checker(options);
  for (const fs::path& path : paths) {
    if (is_folder(path)) {
      checker.check_folder(path);
    } else {
      checker.check_file(path, options.read);
    }
  }
  return checker.finish();
}

}  // namespace ptxact::golden
