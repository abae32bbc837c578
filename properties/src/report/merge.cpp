#include <fmt/format.h>

#include <algorithm>
#include <ptxact/error.hpp>
#include <ptxact/properties/report.hpp>

#include "summary.hpp"

namespace ptxact::properties {
namespace {

using NamedShard = std::pair<std::string, Report>;

/// Every origin of one report has the same build.
std::string build_of(const Report& report) { return report.origins.empty() ? "unknown" : report.origins.back().build; }

void check_belongs(const NamedShard& shard, const NamedShard& first) {
  const auto& [name, report] = shard;
  std::string difference = job_difference(report.job, first.second.job);
  if (difference.empty() && report.shard.count != first.second.shard.count) difference = "the number of shards";
  if (difference.empty() && build_of(report) != build_of(first.second))
    difference = fmt::format("the build of ptxact ({} and {})", build_of(report), build_of(first.second));
  if (!difference.empty()) {
    throw InputError(
        fmt::format("{} and {} are from different runs: they differ in {}", name, first.first, difference));
  }
  if (report.is_journal) return;
  if (!report.stopped.empty()) {
    throw InputError(fmt::format("{} is partial ({}); finish that shard first", name, report.stopped));
  }
  const Job& job = report.job;
  const auto is_unit = [&](const Result& result, std::size_t unit) {
    return result.name == job.names[unit / job.blocks.size()] && result.block == job.blocks[unit % job.blocks.size()];
  };
  if (!std::ranges::equal(report.results, units_of(job, report.shard), is_unit)) {
    throw InputError(fmt::format("{} does not hold exactly the work of shard {}", name, report.shard.index));
  }
}

void add_provenance(Report& merged, const Report& report) {
  add_new(merged.machines, report.machines);
  add_new(merged.origins, report.origins);
  add_new(merged.unmet_requirements, report.unmet_requirements);
  add_new(merged.unusable_gpus, report.unusable_gpus);
  merged.soaked.insert(merged.soaked.end(), report.soaked.begin(), report.soaked.end());
  merged.resumed += report.resumed;
  merged.seconds += report.seconds;
}

/// Gives each card a label that no other node's has, and says in each failure whose it is.
Report with_places(Report report) {
  std::map<std::string, std::string> labels;
  for (Machine& machine : report.machines) {
    if (machine.gpu == "none") continue;
    const std::string place = machine.host + (machine.pci_address.empty() ? "" : " at " + machine.pci_address);
    machine.gpu = labels.emplace(machine.gpu, fmt::format("{} in {}", machine.gpu, place)).first->second;
  }
  for (SoakedCard& card : report.soaked) {
    if (labels.contains(card.gpu)) card.gpu = labels.at(card.gpu);
  }
  for (Result& result : report.results) {
    for (Check& check : result.checks) {
      if (check.basis == Basis::live && labels.contains(check.gpu)) check.gpu = labels.at(check.gpu);
    }
    for (Failure& failure : result.failures)
      failure.lines.insert(failure.lines.begin(), "in " + report.machines[0].host);
  }
  return report;
}

/// Every node makes the same checks without its cards, so those count once, and fail if any node's did.
void add_node(Result& merged, const Result& result) {
  for (const Check& check : result.checks) {
    const auto same = std::ranges::find_if(merged.checks, [&](const Check& other) {
      return other.property == check.property && other.basis == check.basis && other.gpu == check.gpu;
    });
    if (same == merged.checks.end()) {
      merged.checks.push_back(check);
    } else if (check.verdict == Verdict::failed) {
      *same = check;
    }
  }
  merged.failures.insert(merged.failures.end(), result.failures.begin(), result.failures.end());
  merged.seconds += result.seconds;
}

Report merge_nodes(const std::vector<NamedShard>& runs) {
  Report merged{.job = runs.front().second.job};
  std::map<std::pair<std::string, std::string>, const NamedShard*> by_card;
  for (const NamedShard& named : runs) {
    const auto& [name, run] = named;
    if (run.machines.empty() || run.machines[0].host.empty()) throw InputError(name + " does not name its host");
    for (const Machine& machine : run.machines) {
      const NamedShard* const other = by_card.try_emplace({machine.host, machine.uuid}, &named).first->second;
      if (other != &named)
        throw InputError(fmt::format("the run of {} is repeated: {} and {}", machine.host, other->first, name));
    }
    const Report placed = with_places(run);
    add_provenance(merged, placed);
    for (std::size_t i = 0; i < merged.results.size(); ++i) add_node(merged.results[i], placed.results[i]);
    if (merged.results.empty()) merged.results = placed.results;
  }
  return merged;
}

}  // namespace

Report merge_shards(const std::vector<NamedShard>& named_shards) {
  if (named_shards.empty()) throw InputError("there are no shards to merge");
  const NamedShard& first = named_shards.front();
  for (const NamedShard& shard : named_shards) check_belongs(shard, first);
  const auto journal =
      std::ranges::find_if(named_shards, [](const NamedShard& shard) { return shard.second.is_journal; });
  const std::uint64_t count = first.second.shard.count;
  if (count == 1 && named_shards.size() > 1 && journal == named_shards.end()) return merge_nodes(named_shards);

  std::map<std::uint64_t, const NamedShard*> by_index;
  for (const NamedShard& shard : named_shards) {
    const auto [place, is_new] = by_index.emplace(shard.second.shard.index, &shard);
    if (!is_new)
      throw InputError(fmt::format("shard {} is repeated: {} and {}", place->first, place->second->first, shard.first));
  }
  for (std::uint64_t index = 0; index < count && journal == named_shards.end(); ++index) {
    if (!by_index.contains(index)) {
      throw InputError(fmt::format("shard {} is missing: only {} of {} were given", index, by_index.size(), count));
    }
  }

  Report merged{.job = first.second.job};
  if (journal != named_shards.end()) merged.stopped = journal->second.stopped;
  for (const auto& [index, shard] : by_index) {
    const Report& report = shard->second;
    merged.results.insert(merged.results.end(), report.results.begin(), report.results.end());
    add_provenance(merged, report);
  }
  put_in_order(merged, first.first);
  return merged;
}

}  // namespace ptxact::properties
