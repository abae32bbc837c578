#include "emulate_findings.hpp"

#include <fmt/core.h>
#include <ptxact/ptxact.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/runtime/findings.hpp>
#include <set>

namespace ptxact::cli {
namespace {

using Json = nlohmann::ordered_json;
using runtime::Report;
using runtime::Reported;

/// With those that the closing summary adds.
std::vector<Reported> findings_of(const runtime::Ledger& ledger, bool must_have_checked) {
  std::vector<Reported> all = ledger.reports();
  std::erase_if(all, [](const Reported& each) { return each.kind > Report::refusal && each.kind < Report::note; });
  if (ledger.queued_launches() > 0) {
    all.push_back({Report::finding, "a process ended with launches still queued", 1});
  } else if (must_have_checked && ledger.checked_launches() == 0) {
    all.push_back({Report::finding, "no kernel was launched", 1});
  }
  return all;
}

std::string_view kind_of(const Reported& report, const runtime::Finding& finding) {
  return report.kind == Report::refusal ? "refusal" : finding.kind;
}

const char* level_of(const Reported& report) { return report.kind == Report::note ? "note" : "error"; }

Json as_json(const std::vector<Reported>& reports, const runtime::Ledger& ledger, bool command_succeeded) {
  Json findings = Json::array();
  for (const Reported& report : reports) {
    const runtime::Finding finding(report.text);
    Json places = Json::array();
    for (const runtime::SourceLine& line : finding.lines) places.push_back({{"file", line.file}, {"line", line.line}});
    findings.push_back({{"kind", kind_of(report, finding)},
                        {"level", level_of(report)},
                        {"suppressed", report.kind == Report::suppressed},
                        {"count", report.count},
                        {"kernels", finding.kernels},
                        {"places", places},
                        {"message", report.text}});
  }
  return {{"format-version", 1},
          {"command-succeeded", command_succeeded},
          {"checked-launches", ledger.checked_launches()},
          {"findings", findings}};
}

/// Relative where the file lies under the current folder, so that a code host finds it in the repository.
std::string uri_of(const std::filesystem::path& file) {
  const std::filesystem::path relative = file.lexically_normal().lexically_relative(std::filesystem::current_path());
  const bool is_under = !relative.empty() && *relative.begin() != "..";
  std::string uri = !is_under && file.is_absolute() ? "file://" : "";
  for (const unsigned char letter : (is_under ? relative : file).string()) {
    const bool is_plain =
        std::isalnum(letter) != 0 || std::string_view("/.-_~").find(static_cast<char>(letter)) != std::string::npos;
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

Json sarif_result(const Reported& report, const runtime::Finding& finding) {
  Json result{{"ruleId", kind_of(report, finding)},
              {"level", level_of(report)},
              {"message", {{"text", report.text}}},
              {"occurrenceCount", report.count},
              {"suppressions", Json::array()}};
  if (report.kind == Report::suppressed) result["suppressions"].push_back({{"kind", "external"}});
  // The last line is the user's own, and the one at which the bug showed.
  for (std::size_t i = 0; i < finding.lines.size(); ++i) {
    const runtime::SourceLine& line = finding.lines[i];
    const Json place{{"artifactLocation", {{"uri", uri_of(line.file)}}}, {"region", {{"startLine", line.line}}}};
    result[i + 1 == finding.lines.size() ? "locations" : "relatedLocations"].push_back(
        {{"id", i}, {"physicalLocation", place}, {"message", {{"text", line.what}}}});
  }
  return result;
}

Json as_sarif(const std::vector<Reported>& reports, bool command_succeeded) {
  Json results = Json::array(), rules = Json::array();
  std::set<std::string_view> kinds;
  for (const Reported& report : reports) {
    const runtime::Finding finding(report.text);
    results.push_back(sarif_result(report, finding));
    if (kinds.insert(kind_of(report, finding)).second) rules.push_back({{"id", kind_of(report, finding)}});
  }
  const Json run{{"tool", {{"driver", {{"name", "ptxact"}, {"version", ptxact_version()}, {"rules", rules}}}}},
                 {"invocations", Json::array({{{"executionSuccessful", command_succeeded}}})},
                 {"results", results}};
  return {
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
}

void write(const std::string& path, const Json& json) {
  golden::write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace

void prepare_findings(const FindingFiles& files, const std::vector<std::string>& suppressions, bool checks) {
  if (!checks && !(files.json.empty() && files.sarif.empty() && suppressions.empty()))
    throw InputError("--json, --sarif and --suppress are about the findings of --check; give that too");
  std::string rules = runtime::run_variable(runtime::suppressions_variable);
  for (const std::string& rule : suppressions) {
    if (!runtime::is_suppression(rule))
      throw InputError(fmt::format("'{}' is not a rule for --suppress; give kernel:PATTERN or file:PATTERN", rule));
    rules += '\n' + rule;
  }
  setenv(runtime::suppressions_variable, rules.c_str(), 1);
  for (const std::string& path : {files.json, files.sarif}) {
    if (path.empty()) continue;
    // A name that cannot be written is refused before the run, and an earlier run's file cannot pass for this one's.
    const golden::AtomicFile trial(path);
    golden::remove_output(path);
  }
}

void write_findings(const FindingFiles& files, const runtime::Ledger& ledger, bool must_have_checked,
                    bool command_succeeded) {
  const std::vector<Reported> reports = findings_of(ledger, must_have_checked);
  if (!files.json.empty()) write(files.json, as_json(reports, ledger, command_succeeded));
  if (!files.sarif.empty()) write(files.sarif, as_sarif(reports, command_succeeded));
}

}  // namespace ptxact::cli
