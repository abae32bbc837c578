#include <fmt/format.h>

#include <ptxact/golden/printable.hpp>
#include <ptxact/properties/report_formats.hpp>

#include "summary.hpp"

namespace ptxact::properties {

namespace {

/// A line for each kernel and reason. A row's name is its launch's number and its kernel.
std::string skipped_launches(const std::vector<Result>& rows) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> numbers;
  for (const Result& row : rows) {
    const std::size_t space = row.name.find(' ');
    for (const Check& check : row.checks) {
      if (check.verdict == Verdict::skipped)
        numbers[{row.name.substr(space + 1), check.note}].push_back(row.name.substr(0, space));
    }
  }
  std::string text;
  for (const auto& [cause, launches] : numbers) {
    const std::string others = launches.size() > 1 ? fmt::format(" and {} more", launches.size() - 1) : "";
    text += fmt::format("SKIPPED {}, launch {}{}: {}\n", cause.first, launches.front(), others, cause.second);
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

std::string to_text(const Report& report) {
  constexpr std::size_t most_shown = 20;
  const std::vector<Result> rows = rows_of(report);
  const bool of_launches = is_replay(report.job);
  std::string text;
  std::size_t failing = 0;
  for (const Result& row : rows) {
    if (row.failures.empty() || ++failing > most_shown) continue;
    for (const Failure& failure : row.failures) {
      text += fmt::format("MISMATCH {}: {}\n{}\n", row.name, failure.property, describe(failure));
    }
  }
  if (failing > most_shown) {
    text += fmt::format("{} more {} hold them all.\n\n", failing - most_shown,
                        of_launches ? "launches differ; --html, --junit and --json"
                                    : "forms differ; --html, --junit, --json and --failures");
  }
  if (of_launches) text += skipped_launches(rows);
  const char* const row_heading = of_launches ? "count" : "forms";
  const char* const case_heading = of_launches ? "bytes" : "cases";

  constexpr std::string_view line = "{:<9} {:>5} {:>6} {:>19}  {}\n";
  if (!rows.empty())
    text += fmt::format(line, of_launches ? "" : "family", row_heading, "failed", case_heading, "evidence");
  for (const auto& [family, forms, failed, lines] : family_totals(rows)) {
    text += fmt::format(line, family, forms, failed, lines.front().cases, lines.front().evidence);
    for (std::size_t i = 1; i < lines.size(); ++i)
      text += fmt::format(line, "", "", "", lines[i].cases, lines[i].evidence);
  }
  if (!rows.empty()) text += '\n';
  const std::vector<CardTotals> cards = card_totals(report);
  if (!cards.empty()) text += fmt::format(line, "", row_heading, "failed", case_heading, "card");
  for (const auto& [card, forms, failed, first_failed, cases] : cards)
    text += fmt::format(line, "", forms, failed, grouped(cases),
                        card.uuid.empty() ? card.gpu : card.gpu + ", " + card.uuid);
  if (!cards.empty()) text += '\n';
  for (const auto& [name, value] : provenance(report)) text += fmt::format("{:<9} {}\n", name, value);
  return golden::printable(text) + outcome(report) + '\n';
}

std::string to_failure_vectors(const Report& report) {
  std::string text = fmt::format("// The failing cases of ptxact {}. {}\n", report.job.command, outcome(report));
  for (const Result& result : report.results) {
    for (const Failure& failure : result.failures) text += failure.vector;
  }
  return text;
}

std::string to_digest_table(const Report& report) {
  std::map<std::pair<std::string, int>, std::string> digests;
  for (const Result& result : report.results) digests[{result.name, result.block}] = result.digest;
  std::string text = "form";
  for (const int block : report.job.blocks) text += fmt::format("\tblock{}", block);
  for (const std::string& name : report.job.names) {
    text += '\n' + name;
    for (const int block : report.job.blocks) text += '\t' + digests[{name, block}];
  }
  return text + '\n';
}

}  // namespace ptxact::properties
