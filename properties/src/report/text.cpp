#include <fmt/format.h>

#include <ptxact/golden/printable.hpp>
#include <ptxact/properties/report_formats.hpp>

#include "summary.hpp"

namespace ptxact::properties {

std::string to_text(const Report& report) {
  constexpr std::size_t most_shown = 20;
  const std::vector<Result> rows = rows_of(report);
  std::string text;
  std::size_t failing = 0;
  for (const Result& row : rows) {
    if (row.failures.empty() || ++failing > most_shown) continue;
    for (const Failure& failure : row.failures) {
      text += fmt::format("MISMATCH {}: {}\n{}\n", row.name, failure.property, describe(failure));
    }
  }
  if (failing > most_shown) {
    text += fmt::format("{} more forms differ; --html, --junit, --json and --failures hold them all.\n\n",
                        failing - most_shown);
  }

  constexpr std::string_view line = "{:<9} {:>5} {:>6} {:>19}  {}\n";
  if (!rows.empty()) text += fmt::format(line, "family", "forms", "failed", "cases", "evidence");
  for (const auto& [family, forms, failed, lines] : family_totals(rows)) {
    text += fmt::format(line, family, forms, failed, lines.front().cases, lines.front().evidence);
    for (std::size_t i = 1; i < lines.size(); ++i)
      text += fmt::format(line, "", "", "", lines[i].cases, lines[i].evidence);
  }
  if (!rows.empty()) text += '\n';
  const std::vector<CardTotals> cards = card_totals(report);
  if (!cards.empty()) text += fmt::format(line, "", "forms", "failed", "cases", "card");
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
