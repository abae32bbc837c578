#include "summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ptxact/golden/printable.hpp>
#include <ptxact/properties/report_formats.hpp>
#include <set>
#include <tuple>

#include "soak_text.hpp"

namespace ptxact::properties {
namespace {

template <class Item>
std::set<std::string> distinct(const std::vector<Item>& items, std::string Item::* field) {
  std::set<std::string> values;
  for (const Item& item : items) values.insert(item.*field);
  return values;
}

template <class Texts>
std::string joined(const Texts& texts) {
  return fmt::format("{}", fmt::join(texts, "; "));
}

/// Each GPU with its own number of cases.
std::string cases_by_gpu(const Job& job, const std::vector<Result>& rows, Basis basis) {
  std::map<std::string, std::uint64_t> cases;
  for (const Result& row : rows) {
    for (const Check& check : row.checks) {
      if (check.basis != basis || check.verdict == Verdict::skipped) continue;
      cases[check.reconstructed ? "reconstructed from hashes of " + check.gpu : "on " + check.gpu] += check.cases;
    }
  }
  std::vector<std::string> sources;
  sources.reserve(cases.size());
  for (const auto& [gpu, count] : cases)
    sources.push_back(fmt::format("{} {}", counted(count, is_replay(job) ? "byte" : "case"), gpu));
  return joined(sources);
}

struct EvidenceCount {
  std::uint64_t forms = 0;
  std::uint64_t cases = 0;
  std::uint64_t exhaustive = 0;
};

/// Whether nothing ran, the basis and the label: the order of the table.
using EvidenceKey = std::tuple<bool, Basis, bool, std::string>;

void count_evidence(std::map<EvidenceKey, EvidenceCount>& totals, const Result& row) {
  std::map<EvidenceKey, EvidenceCount> own;
  for (const Check& check : row.checks) {
    if (check.verdict == Verdict::skipped) {
      if (check.basis == Basis::published) own[{true, check.basis, false, evidence_of(check)}];
      if (check.basis == Basis::recorded && !check.gpu.empty())
        own[{true, check.basis, false, "not judged by the recording of " + check.gpu}];
      continue;
    }
    EvidenceCount& count = own[{false, check.basis, check.composed, evidence_of(check)}];
    // The host's properties share their operands, so the widest one is the number of cases.
    count.cases = check.gpu.empty() ? std::max(count.cases, check.cases) : count.cases + check.cases;
    if (check.exhaustive) count.exhaustive = 1;
  }
  if (is_skipped_on_gpu(row)) own[{true, Basis::live, false, "skipped on the GPU"}];
  if (own.empty()) own[{true, Basis::itself, false, "skipped"}];
  for (const auto& [key, count] : own) {
    EvidenceCount& total = totals[key];
    total = {total.forms + 1, total.cases + count.cases, total.exhaustive + count.exhaustive};
  }
}

const char* unit_name(const Report& report) {
  if (is_replay(report.job)) return "launch";
  return report.job.command == "verify" ? "form" : "block";
}

/// The forms by verdict. One that a GPU could not run does not count as agreeing.
std::string tally(const Report& report, const std::vector<Result>& rows) {
  std::uint64_t agree = 0;
  std::uint64_t differ = 0;
  std::uint64_t not_on_gpu = 0;
  std::uint64_t excused = 0;
  for (const Result& row : rows) {
    const Verdict verdict = verdict_of(row);
    if (verdict == Verdict::failed) {
      ++differ;
    } else if (is_skipped_on_gpu(row)) {
      ++not_on_gpu;
    } else if (verdict == Verdict::passed) {
      ++agree;
    }
    for (const Check& check : row.checks) excused += check.excused;
  }
  std::string text = fmt::format("{} agree, {} differ", agree, differ);
  if (not_on_gpu != 0) text += fmt::format(", {} skipped on the GPU", not_on_gpu);
  if (const std::uint64_t rest = rows.size() - agree - differ - not_on_gpu; rest != 0)
    text += fmt::format(", {} skipped", rest);
  if (excused == 0) return text;
  return fmt::format("{}; {} {}", text, counted(excused, "differing case"),
                     report.job.settings.contains("compared") ? "accepted under --isa-only"
                                                              : "in other chips' recordings, where the ISA allows it");
}

/// What a reader of the last line alone must not miss.
std::string qualifications(const Report& report) {
  std::string text;
  if (report.shard.count > 1) {
    text += fmt::format("; this is only shard {} of {}, with {} of {}", report.shard.index, report.shard.count,
                        units_of(report.job, report.shard).size(), counted(report.job.unit_count(), unit_name(report)));
  }
  if (report.resumed != 0) {
    text += fmt::format("; {} from the journal{}", counted(report.resumed, unit_name(report)),
                        report.resumed == report.results.size() ? ", and nothing ran now" : "");
  }
  if (!report.unusable_gpus.empty()) text += "; " + counted(report.unusable_gpus.size(), "GPU") + " unusable";
  for (const std::string& unmet : report.unmet_requirements) text += "; " + unmet;
  return text;
}

}  // namespace

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", grouped(count), thing, count == 1 ? "" : thing.ends_with("ch") ? "es" : "s");
}

const char* name_of(Verdict verdict) {
  if (verdict == Verdict::passed) return "passed";
  return verdict == Verdict::failed ? "failed" : "skipped";
}

std::string describe(const Check& check) {
  std::string text = fmt::format("{}: {}", check.property, name_of(check.verdict));
  if (check.verdict != Verdict::skipped) {
    text += ", " + counted(check.cases, "case");
    if (check.exhaustive) text += ", exhaustive";
  }
  const bool names_evidence = check.verdict == Verdict::skipped ? check.basis == Basis::published : !check.gpu.empty();
  if (names_evidence) text += ", " + evidence_of(check);
  if (!check.gpu.empty()) text += " on " + check.gpu;
  if (check.excused != 0) text += fmt::format("; {} differ as the ISA allows", grouped(check.excused));
  return check.note.empty() ? text : fmt::format("{} ({})", text, check.note);
}

std::string describe(const Failure& failure) {
  return fmt::format("  {}\n  replay: {}\n", fmt::join(failure.lines, "\n  "), failure.replay);
}

std::vector<FamilyTotals> family_totals(const std::vector<Result>& rows) {
  std::vector<FamilyTotals> families;
  std::map<std::string, std::map<EvidenceKey, EvidenceCount>> evidence;
  for (const Result& row : rows) {
    const auto found = std::ranges::find(families, row.family, &FamilyTotals::family);
    FamilyTotals& totals = found != families.end() ? *found : families.emplace_back(FamilyTotals{row.family});
    ++totals.forms;
    if (verdict_of(row) == Verdict::failed) ++totals.failed;
    count_evidence(evidence[row.family], row);
  }
  for (FamilyTotals& totals : families) {
    for (const auto& [key, count] : evidence[totals.family]) {
      std::string text = fmt::format("{} {}", count.forms, std::get<std::string>(key));
      if (count.exhaustive != 0) text += fmt::format(", {} exhaustive", count.exhaustive);
      totals.lines.push_back({std::get<0>(key) ? "-" : grouped(count.cases), std::move(text)});
    }
  }
  return families;
}

std::vector<CardTotals> card_totals(const Report& report) {
  std::map<std::string, CardTotals> by_label;
  for (const Machine& machine : report.machines) {
    if (machine.gpu != "none" && !by_label.emplace(machine.gpu, CardTotals{machine}).second) return {};
  }
  if (by_label.size() < 2) return {};
  for (const Result& row : rows_of(report)) {
    std::map<std::string, bool> has_failed;
    for (const Check& check : row.checks) {
      if (check.basis != Basis::live || check.verdict == Verdict::skipped || !by_label.contains(check.gpu)) continue;
      by_label.at(check.gpu).cases += check.cases;
      has_failed[check.gpu] |= check.verdict == Verdict::failed;
    }
    for (const auto& [label, failed] : has_failed) {
      CardTotals& totals = by_label.at(label);
      ++totals.forms;
      if (failed && totals.failed++ == 0) totals.first_failed = row.name;
    }
  }
  std::vector<CardTotals> cards;
  cards.reserve(by_label.size());
  for (auto& [label, totals] : by_label) cards.push_back(std::move(totals));
  std::ranges::stable_sort(cards, {}, [](const CardTotals& totals) { return std::pair(~totals.failed, totals.forms); });
  return cards;
}

std::vector<std::pair<std::string, std::string>> provenance(const Report& report) {
  std::vector<std::pair<std::string, std::string>> facts;
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) facts.emplace_back(name, value);
  };
  add("gpu", joined(distinct(report.machines, &Machine::gpu)));
  std::vector<std::string> cards;
  for (const Machine& machine : report.machines) {
    if (machine.uuid.empty()) continue;
    add_new(cards, {fmt::format("{}{} at {} in {}", machine.uuid,
                                machine.serial.empty() ? "" : ", serial " + machine.serial + ",", machine.pci_address,
                                machine.host)});
  }
  add("card", joined(cards));
  add("unusable", joined(report.unusable_gpus));
  add("driver", joined(distinct(report.machines, &Machine::driver)));
  add("toolkit", joined(distinct(report.machines, &Machine::toolkit)));
  const std::vector<Result> rows = rows_of(report);
  add("live", cases_by_gpu(report.job, rows, Basis::live));
  add("recorded", cases_by_gpu(report.job, rows, Basis::recorded));
  const bool is_whole = report.results.size() == report.job.names.size() * report.job.blocks.size();
  for (const auto& [name, value] : report.job.settings)
    facts.emplace_back(name, name == "inputs" && !is_whole ? value + " were asked for; this is only a part" : value);
  if (report.shard.count > 1) add("shard", fmt::format("{} of 0 to {}", report.shard.index, report.shard.count - 1));
  if (const std::set<std::string> dates = distinct(report.origins, &Origin::date); !dates.empty())
    add("date", dates.size() == 1 ? *dates.begin() : *dates.begin() + " to " + *dates.rbegin());
  add("host", joined(distinct(report.origins, &Origin::host)));
  add("version", report.job.version);
  add("build", joined(distinct(report.origins, &Origin::build)));
  for (auto& fact : soak_facts(report.soaked)) facts.push_back(std::move(fact));
  return facts;
}

std::vector<std::string> unfinished_names(const Report& report) {
  const Job& job = report.job;
  std::map<std::string, int> missing;
  for (const std::size_t unit : units_of(job, report.shard)) ++missing[job.names[unit / job.blocks.size()]];
  for (const Result& result : report.results) --missing[result.name];
  std::vector<std::string> names = job.names;
  std::erase_if(names, [&](const std::string& name) { return missing[name] <= 0; });
  return names;
}

std::string outcome(const Report& report) {
  const std::vector<Result> rows = rows_of(report);
  const bool failed = has_failures(report);
  std::string text = fmt::format("{} ({:.1f} s){}", tally(report, rows), report.seconds, qualifications(report));
  if (!report.stopped.empty()) {
    text = fmt::format("{}PARTIAL: {} of {} done, so far {}; {}", failed ? "FAILED, " : "", report.results.size(),
                       counted(units_of(report.job, report.shard).size(), unit_name(report)), text, report.stopped);
  } else if (failed || !report.unmet_requirements.empty()) {
    text = (failed ? "FAILED: " : "INCOMPLETE: ") + text;
  } else {
    text = (std::ranges::count(rows, Verdict::passed, verdict_of) == 0 ? "UNCHECKED: " : "PASSED: ") + text;
  }
  std::ranges::replace(text, '\n', ' ');
  return golden::printable(text);
}

std::string job_difference(const Job& x, const Job& y) {
  if (x.command != y.command) return fmt::format("the command ({} and {})", x.command, y.command);
  if (x.version != y.version) return fmt::format("the version ({} and {})", x.version, y.version);
  if (x.settings != y.settings) return fmt::format("their settings ({} and {})", x.settings, y.settings);
  if (x.names != y.names) return "the forms";
  return x.blocks == y.blocks ? "" : "the blocks";
}

}  // namespace ptxact::properties
