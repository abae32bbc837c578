// A check's report as text, JSON and JUnit XML.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ptxact/golden/printable.hpp>
#include <ptxact/golden/vector_check.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "text.hpp"

namespace ptxact::golden {
namespace {

using detail::counted;
using Json = nlohmann::json;

constexpr int check_report_version = 1;

std::string indented(const std::string& lines) {
  std::string text;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) text += fmt::format("  {}\n", line);
  return text;
}

std::string result_text(const Mismatch& mismatch, std::uint64_t bits) {
  return fmt::format("0x{:0{}x}", bits, (mismatch.result_bits + 3) / 4);
}

std::string observed_text(const Mismatch& mismatch) {
  return mismatch.unknown_digits.empty() ? result_text(mismatch, mismatch.observed) : mismatch.unknown_digits;
}

std::string mismatch_text(const Mismatch& mismatch) {
  std::string text = fmt::format("{}:{}: mismatch in {} {}: expected {}, observed {}{}\n", mismatch.file, mismatch.line,
                                 mismatch.instruction, fmt::join(mismatch.sources, " "),
                                 result_text(mismatch, mismatch.expected), observed_text(mismatch),
                                 mismatch.column.empty() ? "" : " in column " + detail::quote(mismatch.column));
  if (!mismatch.unknown_digits.empty()) return text + "  the result has x or z digits: unknown or undriven bits\n";
  text += indented(mismatch.explanation);
  if (mismatch.caveat != nullptr) {
    text += fmt::format("  the ISA allows this ({}): {}\n", mismatch.caveat->name, mismatch.caveat->explanation);
  }
  return text;
}

std::string score_text(const Outcome& outcome) {
  return fmt::format("{} in {}", counted(outcome.mismatches, "mismatch"), counted(outcome.rows, "row"));
}

std::string failure_text(const Outcome& outcome) {
  std::string text = fmt::format("{}: {}: {}\n", outcome.file, outcome.instruction, score_text(outcome));
  if (outcome.unknown != 0) text += fmt::format("  {} with x or z digits\n", outcome.unknown);
  if (outcome.allowed != 0) text += fmt::format("  {} that the ISA allows, and --isa-only accepts\n", outcome.allowed);
  if (outcome.diagnosis.empty()) return text;
  return text + indented((outcome.unknown == 0 ? "" : "leaving x and z aside, ") + outcome.diagnosis);
}

std::string summary_line(const CheckReport& report) {
  const std::string excused =
      report.excused == 0 ? "" : fmt::format("; {} accepted that differ only as the ISA allows", report.excused);
  return fmt::format("{}: {} in {} ({}, {}){}\n", report.mismatches == 0 ? "PASS" : "FAIL",
                     counted(report.mismatches, "mismatch"), counted(report.rows, "row"), counted(report.forms, "form"),
                     counted(report.files, "file"), excused);
}

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void set(pugi::xml_node node, const char* attribute, const std::string& value) {
  node.append_attribute(attribute) = printable(value).c_str();
}

pugi::xml_node add_case(pugi::xml_node suite, const std::string& group, const std::string& name) {
  const pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", group);
  set(test, "name", name);
  return test;
}

}  // namespace

std::string report_text(const CheckReport& report, bool every_class) {
  std::string text;
  for (const std::string& note : report.notes) text += fmt::format("note: {}\n", note);
  for (const CoverageReport& coverage : report.coverage) text += coverage_text(coverage, every_class);
  for (const Mismatch& mismatch : report.first_mismatches) text += mismatch_text(mismatch);
  if (const std::uint64_t more = report.mismatches - report.first_mismatches.size(); more != 0) {
    text += fmt::format("({} not shown; --show N shows more)\n", counted(more, "mismatch"));
  }
  for (const Outcome& outcome : report.outcomes) {
    if (outcome.mismatches != 0) text += failure_text(outcome);
    if (!outcome.excuse.empty())
      text += fmt::format("{}: {}:\n{}", outcome.file, outcome.instruction, indented(outcome.excuse));
  }
  return text + summary_line(report);
}

std::string report_json(const CheckReport& report) {
  Json json = {{"format-version", check_report_version}, {"command", "check"}};
  if (!report.error.empty()) {
    json["verdict"] = "error";
    json["error"] = report.error;
    return dump(json, 2) + '\n';
  }
  json["verdict"] = report.mismatches == 0 ? "passed" : "failed";
  json["files"] = report.files;
  json["forms"] = report.forms;
  json["rows"] = report.rows;
  json["mismatches"] = report.mismatches;
  json["excused"] = report.excused;
  json["notes"] = report.notes;
  json["results"] = json["first-mismatches"] = json["coverage"] = Json::array();
  for (const Outcome& outcome : report.outcomes) {
    json["results"].push_back({{"file", outcome.file},
                               {"instruction", outcome.instruction},
                               {"rows", outcome.rows},
                               {"mismatches", outcome.mismatches},
                               {"unknown", outcome.unknown},
                               {"isa-allowed", outcome.allowed},
                               {"diagnosis", outcome.diagnosis},
                               {"excuse", outcome.excuse}});
  }
  for (const Mismatch& mismatch : report.first_mismatches) {
    json["first-mismatches"].push_back({{"file", mismatch.file},
                                        {"line", mismatch.line},
                                        {"instruction", mismatch.instruction},
                                        {"sources", mismatch.sources},
                                        {"expected", result_text(mismatch, mismatch.expected)},
                                        {"observed", std::string(detail::trim(observed_text(mismatch), "'"))},
                                        {"column", mismatch.column},
                                        {"explanation", mismatch.explanation}});
  }
  for (const CoverageReport& coverage : report.coverage) {
    Json missing = Json::array();
    for (const CoverageClass& entry : coverage.classes) {
      if (entry.hits == 0) missing.push_back({{"lane", entry.lane}, {"class", entry.name}});
    }
    json["coverage"].push_back(
        {{"instruction", coverage.instruction}, {"classes", coverage.classes.size()}, {"missing", missing}});
  }
  return dump(json, 2) + '\n';
}

std::string report_junit(const CheckReport& report) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  set(suite, "name", "ptxact check");
  int failures = 0;
  for (const Outcome& outcome : report.outcomes) {
    pugi::xml_node test = add_case(suite, outcome.file, outcome.instruction);
    if (outcome.mismatches != 0) {
      ++failures;
      std::string details;
      for (const Mismatch& mismatch : report.first_mismatches) {
        if (mismatch.file == outcome.file && mismatch.instruction == outcome.instruction) {
          details += mismatch_text(mismatch);
        }
      }
      const pugi::xml_node failure = test.append_child("failure");
      set(failure, "message", score_text(outcome));
      failure.text() = printable(details + failure_text(outcome)).c_str();
    }
    test.append_child("system-out").text() = score_text(outcome).c_str();
  }
  const int errors = report.error.empty() ? 0 : 1;
  if (errors != 0)
    set(add_case(suite, "check", "the files can be read").append_child("error"), "message", report.error);
  set(suite, "tests", std::to_string(report.outcomes.size() + errors));
  set(suite, "failures", std::to_string(failures));
  set(suite, "errors", std::to_string(errors));
  suite.append_child("system-out").text() = printable(fmt::format("{}", fmt::join(report.notes, "\n"))).c_str();
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace ptxact::golden
