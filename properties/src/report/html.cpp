#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ptxact/golden/printable.hpp>
#include <ptxact/properties/page.hpp>
#include <ptxact/properties/report_formats.hpp>

#include "summary.hpp"

namespace ptxact::properties {
namespace {

using page::add;
using page::add_table;
using page::Node;

void add_cards(Node body, const std::vector<CardTotals>& cards) {
  if (cards.empty()) return;
  const Node table =
      add_table(body, {"Card", "UUID", "Serial number", "Driver", "Forms", "Failed", "Cases", "First failed form"});
  for (const auto& [card, forms, failed, first_failed, cases] : cards) {
    const Node row = add(table, "tr", "", failed != 0 ? "failed" : nullptr);
    for (const std::string& text : {card.gpu, card.uuid, card.serial, card.driver}) add(row, "td", text);
    for (const std::uint64_t number : {forms, failed, cases}) add(row, "td", grouped(number), "number");
    add(row, "td", first_failed, "form");
  }
}

void add_summary(Node body, const Report& report, const std::vector<Result>& rows) {
  const std::string headline = outcome(report);
  const char* const unless_failed = headline.starts_with("PASSED") ? "outcome passed" : "outcome skipped";
  add(body, "p", headline, has_failures(report) ? "outcome failed" : unless_failed);
  add_cards(body, card_totals(report));
  const Node facts = add(body, "table", "", "beside");
  for (const auto& [name, value] : provenance(report)) {
    const Node row = add(facts, "tr");
    add(row, "th", name);
    add(row, "td", value);
  }
  const bool of_launches = is_replay(report.job);
  Node table = add_table(body, {of_launches ? "" : "Family", of_launches ? "Count" : "Forms", "Failed",
                                of_launches ? "Bytes" : "Cases", "Evidence"});
  table.append_attribute("class") = "beside";
  for (const FamilyTotals& totals : family_totals(rows)) {
    for (const EvidenceLine& line : totals.lines) {
      const Node row = add(table, "tr", "", totals.failed != 0 ? "failed" : nullptr);
      if (&line == &totals.lines.front()) {
        for (Node cell : {add(row, "td", totals.family), add(row, "td", grouped(totals.forms), "number"),
                          add(row, "td", grouped(totals.failed), "number")})
          cell.append_attribute("rowspan") = totals.lines.size();
      }
      add(row, "td", line.cases, "number");
      add(row, "td", line.evidence);
    }
  }
}

void add_failures(Node body, const std::vector<Result>& rows) {
  add(body, "h2", "Failures");
  for (const Result& row : rows) {
    for (const Failure& failure : row.failures) {
      add(body, "h3", row.name + ": " + failure.property);
      add(body, "pre", describe(failure));
    }
  }
}

std::string heading_of(const Check& check) {
  return check.gpu.empty() ? check.property : check.property + ": " + check.gpu;
}

void add_matrix(Node parent, const std::vector<Result>& rows) {
  std::vector<std::string> headings = {"Form"};
  for (const Result& row : rows) {
    for (const Check& check : row.checks) {
      if (std::ranges::count(headings, heading_of(check)) == 0) headings.push_back(heading_of(check));
    }
  }
  const Node table = add_table(parent, headings);
  for (const Result& row : rows) {
    const Node line = add(table, "tr");
    add(line, "td", row.name, "form");
    for (auto heading = headings.begin() + 1; heading != headings.end(); ++heading) {
      const auto check = std::ranges::find(row.checks, *heading, heading_of);
      if (check == row.checks.end()) {
        add(line, "td");
        continue;
      }
      std::string text = check->verdict == Verdict::passed ? grouped(check->cases) : name_of(check->verdict);
      if (check->verdict != Verdict::skipped && !check->gpu.empty()) text += ", " + evidence_of(*check);
      if (check->exhaustive) text += ", exhaustive";
      if (check->excused != 0) text += ", " + grouped(check->excused) + " differ as the ISA allows";
      add(line, "td", text, name_of(check->verdict)).append_attribute("title") =
          golden::printable(describe(*check)).c_str();
    }
  }
}

void add_coverage(Node parent, const std::vector<Result>& rows) {
  struct Totals {
    std::uint64_t hits = 0;
    int places = 0;
    int places_hit = 0;
  };
  std::map<std::string, Totals> classes;
  for (const Result& row : rows) {
    for (const ClassHits& entry : row.coverage) {
      Totals& totals = classes[entry.name];
      totals = {totals.hits + entry.hits, totals.places + 1, totals.places_hit + (entry.hits != 0 ? 1 : 0)};
    }
  }
  if (classes.empty()) return;
  const Node table = add_table(parent, {"Corner-case class", "Hits", "Lanes of forms that hit it, of those that can"});
  for (const auto& [name, totals] : classes) {
    const Node row = add(table, "tr");
    add(row, "td", name);
    add(row, "td", grouped(totals.hits), "number");
    add(row, "td", fmt::format("{} of {}", totals.places_hit, totals.places),
        totals.places_hit == totals.places ? "passed" : "skipped");
  }
}

void add_launches(Node body, const std::vector<Result>& rows) {
  add(body, "h2", "Launches");
  const Node table = add_table(body, {"Launch", "Check", "Verdict", "Bytes", "Note"});
  for (const Result& row : rows) {
    for (const Check& check : row.checks) {
      const Node line = add(table, "tr");
      add(line, "td", row.name);
      add(line, "td", heading_of(check));
      add(line, "td", name_of(check.verdict), name_of(check.verdict));
      add(line, "td", check.verdict == Verdict::skipped ? "" : grouped(check.cases), "number");
      add(line, "td", check.note);
    }
  }
}

void add_families(Node body, const std::vector<Result>& rows) {
  add(body, "h2", "Forms, evidence and corner cases");
  add(body, "p",
      "A form is one instruction with its modifiers, and a cell gives the cases that were compared. Live: a GPU in "
      "this "
      "run. Recorded: a GPU's stored results. Native: it ran the instruction. Composed: it ran equivalent older ones. "
      "Oracle: exact arithmetic. Host only: ptxact against itself.");
  for (const FamilyTotals& totals : family_totals(rows)) {
    std::vector<Result> family;
    std::ranges::copy_if(rows, std::back_inserter(family),
                         [&](const Result& row) { return row.family == totals.family; });
    Node details = add(body, "details");
    if (totals.failed != 0 || rows.size() <= 64) details.append_attribute("open") = "open";
    add(details, "summary", totals.family + ": " + totals.lines.front().evidence);
    add_matrix(details, family);
    add_coverage(details, family);
  }
}

}  // namespace

std::string to_html(const Report& report) {
  const std::vector<Result> rows = rows_of(report);
  return page::write("ptxact " + report.job.command, "", [&](Node body) {
    add_summary(body, report, rows);
    if (has_failures(report)) add_failures(body, rows);
    is_replay(report.job) ? add_launches(body, rows) : add_families(body, rows);
    if (const auto names = unfinished_names(report); !names.empty()) {
      add(body, "h2", "Not finished");
      add(body, "p", fmt::format("{}", fmt::join(names, ", ")), "skipped");
    }
  });
}

}  // namespace ptxact::properties
