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

}  // namespace

Report merge_shards(const std::vector<NamedShard>& named_shards) {
  if (named_shards.empty()) throw InputError("there are no shards to merge");
  const NamedShard& first = named_shards.front();
  std::map<std::uint64_t, const NamedShard*> by_index;
  for (const NamedShard& shard : named_shards) {
    check_belongs(shard, first);
    const auto [place, is_new] = by_index.emplace(shard.second.shard.index, &shard);
    if (!is_new)
      throw InputError(fmt::format("shard {} is repeated: {} and {}", place->first, place->second->first, shard.first));
  }
  const std::uint64_t count = first.second.shard.count;
  const auto journal =
      std::ranges::find_if(named_shards, [](const NamedShard& shard) { return shard.second.is_journal; });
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
    add_new(merged.machines, report.machines);
    add_new(merged.origins, report.origins);
    add_new(merged.unmet_requirements, report.unmet_requirements);
    add_new(merged.unusable_gpus, report.unusable_gpus);
    merged.resumed += report.resumed;
    merged.seconds += report.seconds;
  }
  put_in_order(merged, first.first);
  return merged;
}

}  // namespace ptxact::properties
