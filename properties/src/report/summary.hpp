// The words and totals that every report format shares.
#pragma once

#include <algorithm>
#include <ptxact/properties/report.hpp>
#include <string>
#include <utility>
#include <vector>

namespace ptxact::properties {

/// `1,048,576`.
std::string grouped(std::uint64_t number);

/// `1 case`, `2 cases`.
std::string counted(std::uint64_t count, std::string_view thing);

/// Its rows are launches and not forms, and its cases are bytes.
inline bool is_replay(const Job& job) { return job.command == "replay"; }

const char* name_of(Verdict verdict);

/// `emulator = device: passed, 1,000 cases, live native on ...`.
std::string describe(const Check& check);

/// The lines and the replay command, indented.
std::string describe(const Failure& failure);

/// A count of cases, and the evidence that they were compared with.
struct EvidenceLine {
  /// `-` where nothing ran.
  std::string cases;
  /// `76 live native, 4 exhaustive`.
  std::string evidence;
};

struct FamilyTotals {
  std::string family;
  std::uint64_t forms = 0;
  std::uint64_t failed = 0;
  /// Strongest first, and never empty.
  std::vector<EvidenceLine> lines;
};

std::vector<FamilyTotals> family_totals(const std::vector<Result>& rows);

struct CardTotals {
  Machine card;
  /// The forms that it ran, those of them that it got wrong, and the first of those.
  std::uint64_t forms = 0;
  std::uint64_t failed = 0;
  std::string first_failed;
  std::uint64_t cases = 0;
};

/// Those that failed most come first, and then those that ran least. Empty unless the checks tell several cards apart.
std::vector<CardTotals> card_totals(const Report& report);

/// GPU, driver, toolkit, the cases from each GPU, seed and the other settings, date, host, version.
std::vector<std::pair<std::string, std::string>> provenance(const Report& report);

/// The names that this shard has not finished every block of.
std::vector<std::string> unfinished_names(const Report& report);

/// One line that starts with PASSED, FAILED, INCOMPLETE, PARTIAL or UNCHECKED.
std::string outcome(const Report& report);

/// What tells two jobs apart; empty if nothing does.
std::string job_difference(const Job& x, const Job& y);

/// Appends the items that `all` lacks.
template <class T>
void add_new(std::vector<T>& all, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::ranges::find(all, item) == all.end()) all.push_back(item);
  }
}

}  // namespace ptxact::properties
