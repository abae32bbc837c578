#include <algorithm>
#include <memory>
#include <ptxact/properties/report_formats.hpp>

#include "runner.hpp"

namespace ptxact::cli {
namespace {

struct MergeArguments {
  std::vector<std::string> files;
  RequirementArguments require;
  ReportArguments reports;
};

ExitStatus run_merge(const MergeArguments& arguments) {
  arguments.reports.check_writable();
  std::vector<std::pair<std::string, properties::Report>> shards;
  shards.reserve(arguments.files.size());
  for (const std::string& file : arguments.files) shards.emplace_back(file, properties::read_report(file));
  // The run has failed to finish, so an earlier merge's verdict must not stand for it.
  if (std::ranges::any_of(shards, [](const auto& shard) { return !shard.second.stopped.empty(); }))
    arguments.reports.remove_stale();
  properties::Report report = properties::merge_shards(shards);
  judge_evidence(report, arguments.require.needs_gpu(), arguments.require.native);
  return arguments.reports.publish(report);
}

}  // namespace

Command merge_command() {
  const auto values = std::make_shared<MergeArguments>();
  std::vector<Argument> arguments = {
      reads({"shards", "", &values->files, "The --json report of every shard, or of every node", true})};
  values->require.declare(arguments);
  values->reports.declare(arguments, true);
  return {"merge", "Join the shards of a verify or sweep run, or many nodes' runs, into one report",
          "A missing, repeated, partial or foreign shard is status 2. Journals give a partial report, and status 4.\n"
          "Example: ptxact merge shard-*.json --require-gpu --html report.html",
          arguments, [values] { return run_merge(*values); }};
}

}  // namespace ptxact::cli
