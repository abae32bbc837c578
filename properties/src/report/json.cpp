#include "json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <ptxact/error.hpp>
#include <ptxact/properties/report_formats.hpp>
#include <span>
#include <sstream>
#include <stdexcept>

#include "summary.hpp"

namespace ptxact::properties {
namespace {

using Json = nlohmann::json;

// In the order of their enumerators. The library's own mapping would read an unknown word as the first.
constexpr std::array verdict_words{"passed", "failed", "skipped"};
constexpr std::array basis_words{"live", "recorded", "oracle", "itself", "published"};

template <class Enum>
Enum enumerator_of(const Json& json, std::span<const char* const> words) {
  const auto word = std::ranges::find(words, json.get<std::string>());
  if (word == words.end()) {
    throw std::domain_error(fmt::format("{} is none of {}", json.dump(), fmt::join(words, ", ")));
  }
  return static_cast<Enum>(word - words.begin());
}

}  // namespace

// NOLINTBEGIN
void to_json(Json& json, Verdict verdict) { json = verdict_words.at(static_cast<std::size_t>(verdict)); }
void to_json(Json& json, Basis basis) { json = basis_words.at(static_cast<std::size_t>(basis)); }
void from_json(const Json& json, Verdict& verdict) { verdict = enumerator_of<Verdict>(json, verdict_words); }
void from_json(const Json& json, Basis& basis) { basis = enumerator_of<Basis>(json, basis_words); }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, property, basis, verdict, cases, gpu, composed, note, excused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, property, lines, replay, vector)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClassHits, name, lane, hits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, name, family, block, checks, failures, coverage, digest, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, command, version, settings, names, blocks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, gpu, driver, toolkit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, job, shard, machines, results, stopped, gpu_failed, unmet_requirements,
                                   seconds)
// NOLINTEND

namespace {

constexpr int format_version = 1;
constexpr std::uintmax_t largest_report = std::uintmax_t{256} << 20;
constexpr std::size_t most_units = std::size_t{1} << 20;

Json versioned(const Report& report) {
  Json json = report;
  json["format"] = "ptxact report";
  json["format_version"] = format_version;
  return json;
}

std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

template <class Read>
auto parse(const std::string& text, const std::string& place, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is not a ptxact report or journal: {}", place, error.what()));
  }
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = versioned(report);
  json["partial"] = !report.stopped.empty();
  json["outcome"] = outcome(report);
  return line_of(json);
}

std::string header_line(const Report& report) {
  return line_of(versioned({report.job, report.shard, report.machines}));
}

std::string result_line(const Result& result) { return line_of(result); }

Report parse_report(const std::string& text, const std::string& place) {
  const Report report = parse(text, place, [&](const Json& json) {
    if (const int version = json.at("format_version"); version != format_version) {
      throw InputError(
          fmt::format("{} has format version {}; this ptxact reads version {}", place, version, format_version));
    }
    return json.get<Report>();
  });
  if (report.shard.index >= report.shard.count || report.job.unit_count() == 0 ||
      report.job.unit_count() > most_units) {
    throw InputError(place + " is damaged: no run has its shard and its list of work");
  }
  return report;
}

Result parse_result(const std::string& text, const std::string& place) {
  return parse(text, place, [](const Json& json) { return json.get<Result>(); });
}

Report read_report(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(fmt::format("cannot read {}: {}", path.string(), error.message()));
  if (size > largest_report)
    throw InputError(fmt::format("{} is larger than a report can be, {} MiB", path.string(), largest_report >> 20));
  const std::ifstream file(path);
  if (!file) throw InputError(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  return parse_report(text.str(), path.string());
}

}  // namespace ptxact::properties
