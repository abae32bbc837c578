#include <fmt/core.h>

#include <algorithm>
#include <ptxact/error.hpp>
#include <ptxact/properties/report.hpp>
#include <set>
#include <tuple>

namespace ptxact::properties {
namespace {

void add_check(std::vector<Check>& totals, const Check& check) {
  const auto key = [](const Check& c) { return std::tie(c.property, c.basis, c.gpu, c.composed, c.note); };
  const auto total = std::ranges::find_if(totals, [&](const Check& other) { return key(other) == key(check); });
  if (total == totals.end()) {
    totals.push_back(check);
    return;
  }
  // Each block of a sweep holds all the inputs of a small form.
  total->cases = check.exhaustive ? check.cases : total->cases + check.cases;
  total->excused += check.excused;
  if (check.verdict == Verdict::failed) total->verdict = Verdict::failed;
}

bool ran_live(const Check& check) { return check.basis == Basis::live && check.verdict != Verdict::skipped; }

std::vector<std::string> missing_gpus(const Report& report) {
  std::vector<std::string> missing;
  if (!report.unusable_gpus.empty())
    missing.emplace_back("--require-gpu: a GPU was unusable; leave it out with --device or CUDA_VISIBLE_DEVICES");
  const auto any_check = [&](const auto& holds) {
    return std::ranges::any_of(report.results,
                               [&](const Result& result) { return std::ranges::any_of(result.checks, holds); });
  };
  const bool any_ran = any_check(ran_live);
  if (any_check([](const Check& check) { return check.basis == Basis::emulated; })) {
    missing.emplace_back("--require-gpu: the device was emulated, which shows nothing about a GPU");
  } else if (std::ranges::count(report.machines, "none", &Machine::gpu) != 0) {
    missing.emplace_back(any_ran ? "--require-gpu: a shard had no GPU" : "--require-gpu: the run had no GPU");
  } else if (!any_ran && report.shard.count == 1 && report.stopped.empty()) {
    // One shard may rightly hold only forms that the GPU lacks; the merged run may not.
    missing.emplace_back("--require-gpu: the GPU ran none of this");
  }
  return missing;
}

std::vector<std::string> missing_native(const Report& report) {
  std::vector<std::string> names;
  for (const Result& row : rows_of(report)) {
    const auto falls_short = [](const Check& check) {
      return check.basis == Basis::live && (check.composed || check.verdict == Verdict::skipped);
    };
    if (std::ranges::any_of(row.checks, falls_short)) names.push_back(row.name);
  }
  if (names.empty()) return {};
  return {fmt::format("--require-native: {} composed or skipped on the GPU, first {}", names.size(), names.front())};
}

/// The first for each GPU.
std::vector<std::string> remedies(const Report& report) {
  std::set<std::string> gpus;
  std::vector<std::string> texts;
  for (const Result& result : report.results) {
    for (const Check& check : result.checks) {
      if (!check.remedy.empty() && gpus.insert(check.gpu).second) texts.push_back(check.gpu + ": " + check.remedy);
    }
  }
  return texts;
}

}  // namespace

std::vector<std::size_t> units_of(const Job& job, Shard shard) {
  std::vector<std::size_t> units;
  for (std::size_t unit = 0; unit < job.unit_count(); ++unit) {
    if (shard.owns(unit)) units.push_back(unit);
  }
  return units;
}

std::vector<std::size_t> put_in_order(Report& report, const std::string& place) {
  const Job& job = report.job;
  std::map<std::string, std::size_t> names;
  for (std::size_t i = 0; i < job.names.size(); ++i) names.emplace(job.names[i], i);
  std::map<std::size_t, Result> by_unit;
  for (Result& result : report.results) {
    const auto name = names.find(result.name);
    const std::size_t block = std::ranges::find(job.blocks, result.block) - job.blocks.begin();
    const bool is_known = name != names.end() && block != job.blocks.size();
    const std::size_t unit = is_known ? (name->second * job.blocks.size()) + block : 0;
    if (!is_known || !report.shard.owns(unit)) {
      throw InputError(
          fmt::format("{} holds block {} of {}, which is not part of its run", place, result.block, result.name));
    }
    by_unit.emplace(unit, std::move(result));
  }
  report.results.clear();
  std::vector<std::size_t> units;
  units.reserve(by_unit.size());
  for (auto& [unit, result] : by_unit) {
    units.push_back(unit);
    report.results.push_back(std::move(result));
  }
  return units;
}

std::vector<Result> rows_of(const Report& report) {
  std::vector<Result> rows;
  for (const Result& result : report.results) {
    if (rows.empty() || rows.back().name != result.name) {
      rows.push_back(result);
      continue;
    }
    Result& row = rows.back();
    for (const Check& check : result.checks) add_check(row.checks, check);
    row.failures.insert(row.failures.end(), result.failures.begin(), result.failures.end());
    row.seconds += result.seconds;
  }
  return rows;
}

Verdict verdict_of(const Result& row) {
  const auto any = [&](Verdict verdict) { return std::ranges::count(row.checks, verdict, &Check::verdict) != 0; };
  if (any(Verdict::failed)) return Verdict::failed;
  return any(Verdict::passed) ? Verdict::passed : Verdict::skipped;
}

std::string evidence_of(const Check& check) {
  if (check.basis == Basis::itself) return "host only";
  if (check.basis == Basis::oracle) return "oracle";
  if (check.basis == Basis::emulated) return "emulated device";
  if (check.basis == Basis::published) return "published description, not run";
  return fmt::format("{} {}{}", check.basis == Basis::live ? "live" : "recorded",
                     check.composed ? "composed" : "native", check.reconstructed ? " (reconstructed from hashes)" : "");
}

std::string evidence_of(const Result& row) {
  const auto weakness = [](const Check& check) { return std::tie(check.basis, check.composed, check.reconstructed); };
  const Check* best = nullptr;
  for (const Check& check : row.checks) {
    if (check.verdict == Verdict::skipped) continue;
    if (best == nullptr || weakness(check) < weakness(*best)) best = &check;
  }
  return best == nullptr ? "skipped" : evidence_of(*best);
}

bool is_skipped_on_gpu(const Result& row) {
  return std::ranges::any_of(row.checks, [](const Check& check) {
    return check.basis == Basis::live && check.verdict == Verdict::skipped && !check.gpu.empty();
  });
}

bool has_failures(const Report& report) {
  return std::ranges::any_of(report.results,
                             [](const Result& result) { return verdict_of(result) == Verdict::failed; });
}

void judge_evidence(Report& report, bool require_gpu, bool require_native) {
  const auto add = [&](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      if (std::ranges::count(report.unmet_requirements, text) == 0) report.unmet_requirements.push_back(text);
    }
  };
  add(remedies(report));
  if (require_gpu) add(missing_gpus(report));
  if (require_native) add(missing_native(report));
}

}  // namespace ptxact::properties
