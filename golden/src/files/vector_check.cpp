#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ptxact/error.hpp>
#include <ptxact/golden/diagnosis.hpp>
#include <ptxact/golden/register_text.hpp>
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

/// One form in the current file.
struct Tally {
  Tally(const std::string& file, const Form& form) : counts{file, form.name}, diagnosis(form) {}

  Outcome counts;
  Diagnosis diagnosis;
  /// Some results, if the file's layout is a guess.
  std::set<std::uint64_t> guessed_results;
};

struct WideTally {
  Outcome counts;
  std::unique_ptr<WideChecker> checker;
};

/// One form in all the files.
struct Total {
  Form form;
  std::uint64_t rows = 0;
  std::optional<Coverage> coverage;
};

/// The result that a row is judged by.
using Observed = OtherResult;

bool is_right(const Observed& observed, std::uint64_t expected) {
  return observed.unknown.empty() && observed.value == expected;
}

std::string wide_text(const WideWord& word) {
  return fmt::format("0x{:02x}", fmt::join(word.rbegin(), word.rend(), ""));
}

class Checker {
 public:
  explicit Checker(const CheckOptions& options) : options_(options) {}

  void check_file(const fs::path& path, const ReadOptions& read) {
    const bool has_results = options_.results.empty();
    file_ = input_name(has_results ? path : options_.results);
    const VectorSink sink{[this](const Rows& rows) { take(rows); },
                          [this](const Form&, const Metadata& metadata) { notice_digests(metadata); },
                          [this](const std::string& note) { report_.notes.push_back(note); },
                          {options_.wide_forms.claims, [this](const WideSection& section) { return open(section); },
                           [this](const WideRow& row) { take(row); }}};
    const std::uint64_t rows =
        has_results ? read_vectors(path, read, sink) : detail::read_with_results(path, options_.results, read, sink);
    if (rows == 0) throw InputError(fmt::format("{}: there are no rows to check", input_name(path)));
    close_file();
  }

  void check_folder(const fs::path& folder) {
    ReadOptions read = options_.read;
    if (read.form || !read.wide_form.empty() || read.format || read.count) {
      throw InputError(
          fmt::format("{} is a folder, whose manifest gives each form, format and count", folder.string()));
    }
    const std::vector<GeneratedFile> files = detail::read_manifest(folder);
    for (const GeneratedFile& file : files) {
      read.form = file.wide_form.empty() ? std::optional(file.form) : std::nullopt;
      read.wide_form = file.wide_form;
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
    report_.forms = totals_.size() + wide_names_.size();
    for (const auto& [id, total] : totals_) {
      if (total.coverage) report_.coverage.push_back({total.form, total.rows, total.rows, total.coverage->classes()});
    }
    return std::move(report_);
  }

 private:
  void close_file() {
    for (auto& [id, tally] : tallies_) {
      // Results alone also have a word a line, and those of a dead unit would pass as rows of zeros.
      const std::size_t variety = tally.guessed_results.size();
      if (variety == 1 || (variety != 0 && 2 * tally.counts.mismatches > tally.counts.rows)) {
        throw InputError(
            fmt::format("{0}: a word a line, which seems to be results alone: give --results {0} beside "
                        "the file of their operands; or, if the words are whole rows, --word-a-line",
                        file_));
      }
      if (tally.diagnosis.mismatches() != 0) tally.counts.diagnosis = tally.diagnosis.report();
      add(std::move(tally.counts));
    }
    for (auto& [name, tally] : wide_tallies_) {
      if (tally.counts.rows == 0) continue;
      if (tally.counts.mismatches > tally.counts.unknown) tally.counts.diagnosis = tally.checker->diagnosis();
      wide_names_.insert(name);
      if (options_.coverage) {
        report_.coverage.push_back({Form{}, tally.counts.rows, tally.counts.rows, tally.checker->coverage(), name});
      }
      add(std::move(tally.counts));
    }
    ++report_.files;
    tallies_.clear();
    wide_tallies_.clear();
    kept_rows_ = 0;
  }

  void add(Outcome outcome) {
    report_.rows += outcome.rows;
    report_.mismatches += outcome.mismatches;
    report_.outcomes.push_back(std::move(outcome));
  }

  void take(const Rows& rows) {
    Total& total = totals_.try_emplace(rows.form.id(), Total{rows.form}).first->second;
    total.rows += rows.operands.size();
    if (options_.coverage) {
      Coverage& coverage =
          total.coverage ? *total.coverage : total.coverage.emplace(rows.form, Coverage::Depth::structure);
      for (std::size_t i = 0; i < rows.operands.size(); ++i) coverage.add(rows.operands[i]);
    }
    Tally& tally = tallies_.try_emplace(rows.form.id(), file_, rows.form).first->second;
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
    Column expected(rows.form.result);
    emulate(rows.form, rows.operands, expected);
    if (!keeps_rows && rows.unknown.empty() && rows.others.empty() && expected == rows.results) return;

    auto unknown = rows.unknown.begin();
    auto other = rows.others.begin();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      Observed observed{.row = i, .value = rows.results[i]};
      if (unknown != rows.unknown.end() && unknown->row == i) observed.unknown = (unknown++)->text;
      if (other != rows.others.end() && other->row == i) {
        const bool is_accepted = is_right(observed, expected[i]) || is_excused(rows, observed);
        if (is_accepted && !is_right(*other, expected[i])) observed = *other;
        ++other;
      }
      if (!is_right(observed, expected[i])) {
        judge_difference(tally, rows, observed, expected[i]);
      } else if (keeps_rows) {
        tally.diagnosis.add_agreeing(rows.operands[i]);
      }
    }
  }

  [[nodiscard]] bool is_excused(const Rows& rows, const Observed& observed) const {
    if (options_.strictness != Strictness::isa_only || !observed.unknown.empty()) return false;
    const Operands operands = rows.operands[observed.row];
    return isa_excuse(rows.form, operands, observed.value) != nullptr;
  }

  void judge_difference(Tally& tally, const Rows& rows, const Observed& observed, std::uint64_t expected) {
    if (is_excused(rows, observed)) {
      ++report_.excused;
      return;
    }
    const Form& form = rows.form;
    const Operands operands = rows.operands[observed.row];
    const bool is_known = observed.unknown.empty();
    const Caveat* const caveat = is_known ? isa_excuse(form, operands, observed.value) : nullptr;
    if (caveat != nullptr) ++tally.counts.allowed;
    if (is_known) tally.diagnosis.add(operands, observed.value);
    Mismatch* const shown = record(tally.counts, rows.lines[observed.row], observed, expected);
    if (shown == nullptr) return;
    shown->form = form;
    shown->operands = operands;
    shown->caveat = caveat;
    shown->result_bits = form.result.bits();
    for (int i = 0; i < form.source_count; ++i) shown->sources.push_back(hex_text(form.source[i], operands[i]));
    if (is_known) shown->explanation = describe_mismatch(form, operands, expected, observed.value);
  }

  /// Returns the mismatch to fill in, while more are shown.
  Mismatch* record(Outcome& counts, std::uint64_t line, const Observed& observed, std::uint64_t expected) {
    ++counts.mismatches;
    if (!observed.unknown.empty()) ++counts.unknown;
    if (report_.first_mismatches.size() >= options_.shown) return nullptr;
    report_.first_mismatches.push_back({file_, line, Form{}, Operands{}, expected, observed.value, observed.unknown,
                                        nullptr, observed.column, counts.instruction});
    return &report_.first_mismatches.back();
  }

  std::vector<int> open(WideSection section) {
    section.grades = options_.coverage;
    std::unique_ptr<WideChecker> checker = options_.wide_forms.open(section);
    const std::string name = checker->name();
    wide_ = &wide_tallies_.try_emplace(name, WideTally{{file_, name}, std::move(checker)}).first->second;
    return wide_->checker->column_bits();
  }

  void take(const WideRow& row) {
    WideChecker& checker = *wide_->checker;
    ++wide_->counts.rows;
    const std::uint64_t expected = checker.expected(row.sources);
    Observed observed{.value = row.result, .unknown = row.unknown};
    if (row.other && is_right(observed, expected)) observed = *row.other;
    if (observed.unknown.empty()) checker.observe(row.sources, expected, observed.value);
    if (is_right(observed, expected)) return;
    Mismatch* const shown = record(wide_->counts, row.line, observed, expected);
    if (shown == nullptr) return;
    shown->result_bits = checker.column_bits().back();
    for (const WideWord& word : row.sources) shown->sources.push_back(wide_text(word));
    if (observed.unknown.empty()) shown->explanation = checker.explain(row.sources, expected, observed.value);
  }

  void notice_digests(const Metadata& metadata) {
    if (saw_digests_ || std::ranges::count(metadata, "digests", &Metadata::value_type::first) == 0) return;
    saw_digests_ = true;
    report_.notes.push_back(
        fmt::format("{0} also holds sweep digests: `ptxact sweep '*' --recorded {0}` checks those", file_));
  }

  const CheckOptions& options_;
  CheckReport report_;
  /// By `Form::id`, as `tallies_` is.
  std::map<int, Total> totals_;
  std::set<std::string> wide_names_;
  std::vector<std::string> folder_faults_;
  bool saw_digests_ = false;

  // Of the current file.
  std::string file_;
  std::map<int, Tally> tallies_;
  std::map<std::string, WideTally> wide_tallies_;
  WideTally* wide_ = nullptr;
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
