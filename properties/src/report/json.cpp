#include "json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>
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
constexpr std::array basis_words{"live", "recorded", "oracle", "itself", "published", "emulated"};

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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, property, basis, verdict, cases, gpu, composed, note, excused, exhaustive,
                                   reconstructed, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, property, lines, replay, vector)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClassHits, name, lane, hits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, name, family, block, checks, failures, coverage, digest, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, command, version, settings, names, blocks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, gpu, driver, toolkit, host, uuid, serial, pci_address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, date, host, build)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SoakFault, form, multiprocessor, wrong, results, lanes, flipped, repeated,
                                   wrong_again, repeated_elsewhere, wrong_elsewhere)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SoakedMultiprocessor, multiprocessor, forms, results)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reading, name, unit, lowest, mean, highest, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CardHealth, readings, slowed_by, errors, xids)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SoakedCard, gpu, multiprocessors, seconds, forms, work, faults, health)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, job, shard, machines, results, stopped, gpu_failed, unmet_requirements,
                                   seconds, origins, resumed, unusable_gpus, soaked)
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

/// Supplies the keys that ptxact 1.0 did not write. Its only reconstructed rows were the GB300's.
Json& with_later_keys(Json& result) {
  for (Json& check : result.at("checks")) {
    const bool reconstructed = check.at("basis") == "recorded" && check.at("gpu") == "NVIDIA GB300, sm_103";
    check.emplace("exhaustive", false);
    check.emplace("reconstructed", reconstructed);
    check.emplace("remedy", "");
  }
  return result;
}

Report report_from(Json& json, const std::string& place) {
  if (const int version = json.at("format_version"); version != format_version) {
    throw InputError(
        fmt::format("{} has format version {}; this ptxact reads version {}", place, version, format_version));
  }
  json.emplace("origins", Json::array());
  json.emplace("resumed", 0);
  json.emplace("soaked", Json::array());
  json.emplace("unusable_gpus", Json::array());
  for (Json& machine : json.at("machines")) {
    for (const char* const key : {"host", "uuid", "serial", "pci_address"}) machine.emplace(key, "");
  }
  for (Json& result : json.at("results")) with_later_keys(result);
  Report report = json;
  if (report.shard.index >= report.shard.count || report.job.unit_count() == 0 ||
      report.job.unit_count() > most_units) {
    throw InputError(place + " is damaged: no run has its shard and its list of work");
  }
  return report;
}

void parse(const std::string& text, const std::string& place, const std::function<void(Json&)>& read) {
  try {
    Json json = Json::parse(text);
    read(json);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is not a ptxact report or journal: {}", place, error.what()));
  }
}

/// A journal's first line is a report with no results and no outcome.
bool is_journal(const std::string& text) {
  const std::string line = text.substr(0, text.find('\n') + 1);
  if (line.find("\"outcome\"") != std::string::npos) return false;
  const Json json = Json::parse(line, nullptr, false);
  return json.contains("results") && json.at("results").empty();
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = versioned(report);
  json["partial"] = !report.stopped.empty();
  json["outcome"] = outcome(report);
  return line_of(json);
}

std::string header_line(const Report& report) {
  return line_of(
      versioned({.job = report.job, .shard = report.shard, .machines = report.machines, .origins = report.origins}));
}

std::string result_line(const Result& result) { return line_of(result); }

Report parse_journal(const std::string& text, const std::string& place) {
  Report report;
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; std::getline(lines, line) && !lines.eof(); ++number) {
    if (number != 1 && line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const std::string line_place = fmt::format("{}:{}", place, number);
    parse(line, line_place, [&](Json& json) {
      if (number != 1 && !json.contains("format_version")) {
        report.results.push_back(with_later_keys(json));
        return;
      }
      report = report_from(json, line_place);
      if (json.contains("outcome") || !report.results.empty()) throw InputError(place + " is a report, not a journal");
    });
  }
  return report;
}

std::string read_text(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(fmt::format("cannot read {}: {}", path.string(), error.message()));
  if (size > largest_report)
    throw InputError(fmt::format("{} is larger than a report can be, {} MiB", path.string(), largest_report >> 20));
  const std::ifstream file(path);
  if (!file) throw InputError(fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Report read_report(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  const std::string place = path.string();
  Report report;
  if (!is_journal(text)) {
    parse(text, place, [&](Json& json) { report = report_from(json, place); });
    return report;
  }
  report = parse_journal(text, place);
  put_in_order(report, place);
  for (const Result& result : report.results) report.seconds += result.seconds;
  report.is_journal = true;
  report.stopped = place + " is a journal, which does not say how its run ended";
  return report;
}

}  // namespace ptxact::properties
