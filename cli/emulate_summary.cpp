#include "emulate_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace ptxact::cli {
namespace {

using runtime::Report;
using runtime::Reported;

constexpr int found = 1, refused = 3;

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::vector<Reported> reports_of(const runtime::Ledger& ledger, Report kind) {
  std::vector<Reported> reports = ledger.reports();
  std::erase_if(reports, [&](const Reported& report) { return report.kind != kind; });
  return reports;
}

void repeat(const runtime::Ledger& ledger, Report kind, std::string_view one, std::string_view many,
            std::size_t most_shown = 100) {
  if (ledger.total(kind) == 0) return;
  const std::vector<Reported> reports = reports_of(ledger, kind);
  std::string text = fmt::format("ptxact: the run had {}:\n", counted(reports.size(), one, many));
  for (const Reported& report : std::span(reports).first(std::min(reports.size(), most_shown))) {
    text += "  ";
    for (const char letter : report.text) letter == '\n' ? text += "\n  " : text += letter;
    text += report.count > 1 ? fmt::format("\n    ({} times)\n", report.count) : "\n";
  }
  if (reports.size() > most_shown) text += fmt::format("  and {} more\n", reports.size() - most_shown);
  fmt::print(stderr, "{}", text);
}

void count(const runtime::Ledger& ledger, Report kind, std::string_view one, std::string_view many) {
  constexpr std::size_t most_named = 10;
  if (ledger.total(kind) == 0) return;
  std::vector<Reported> reports = reports_of(ledger, kind);
  std::ranges::stable_sort(reports, std::ranges::greater{}, &Reported::count);
  std::string names;
  for (const Reported& report : std::span(reports).first(std::min(reports.size(), most_named)))
    names += fmt::format("{} {} ({})", names.empty() ? ':' : ',', report.text, report.count);
  if (reports.size() > most_named) names += fmt::format(" and {} more", reports.size() - most_named);
  fmt::print(stderr, "ptxact: outside the promise of a GPU's bits, {}{}\n", counted(ledger.total(kind), one, many),
             names);
}

}  // namespace

int summarise(const runtime::Ledger& ledger, bool must_have_checked) {
  count(ledger, Report::cublas_call, "call of cuBLAS", "calls of cuBLAS");
  count(ledger, Report::cpu_operator, "operator on the CPU", "operators on the CPU");
  count(ledger, Report::unproven_kernel, "launch of an unproven kernel", "launches of unproven kernels");
  repeat(ledger, Report::note, "note", "notes", 3);
  if (const std::size_t passed = reports_of(ledger, Report::suppressed).size(); passed != 0)
    fmt::print(stderr, "ptxact: suppressed {}\n", counted(passed, "finding", "findings"));
  repeat(ledger, Report::refusal, "refusal", "refusals");
  repeat(ledger, Report::finding, "finding", "findings");
  if (const std::int64_t left = ledger.queued_launches(); left > 0) {
    fmt::print(stderr,
               "ptxact: checked {}, and not {} more, which is a finding: a process ended with work still queued\n",
               counted(ledger.checked_launches(), "launch", "launches"), left);
    return found;
  }
  if (must_have_checked && ledger.checked_launches() == 0) {
    fmt::print(stderr, "ptxact: checked 0 launches, which is a finding: no kernel ran\n");
    return found;
  }
  if (must_have_checked)
    fmt::print(stderr, "ptxact: checked {}\n", counted(ledger.checked_launches(), "launch", "launches"));
  if (ledger.total(Report::finding) != 0) return found;
  return ledger.total(Report::refusal) != 0 ? refused : 0;
}

}  // namespace ptxact::cli
