#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ptxact/golden/coverage_report.hpp>

namespace ptxact::golden {
namespace {

constexpr std::uint64_t max_samples = 1000;

/// The number keeps apart names that differ only in their punctuation.
std::string identifier(std::string_view prefix, std::size_t number, std::string_view words) {
  std::string name = fmt::format("{}{}_", prefix, number);
  for (const char letter : words) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      name += letter;
    } else if (letter == '-' || letter == '+') {
      name += letter == '-' ? "minus_" : "plus_";
    } else if (name.back() != '_') {
      name += '_';
    }
  }
  return name;
}

}  // namespace

std::string covergroup_module(std::span<const CoverageReport> reports) {
  std::string text =
      "// The corner-case classes of `ptxact check --coverage`. Simulate this to put their hits into your coverage "
      "database.\n"
      "module ptxact_coverage;\n";
  for (std::size_t number = 0; number < reports.size(); ++number) {
    const CoverageReport& report = reports[number];
    const std::string group = identifier("form", number, report.instruction);
    std::string samples;
    text +=
        fmt::format("  covergroup {} with function sample(int number);\n    classes: coverpoint number {{\n", group);
    for (std::size_t i = 0; i < report.classes.size(); ++i) {
      const CoverageClass& entry = report.classes[i];
      const std::string lane = report.lanes > 1 ? fmt::format("lane {} ", entry.lane) : "";
      text += fmt::format("      bins {} = {{{}}};\n", identifier("class", i, lane + entry.name), i);
      samples +=
          fmt::format("{}{}{}", i == 0 ? "" : ",", i % 20 == 0 ? "\n    " : " ", std::min(entry.hits, max_samples));
    }
    text += fmt::format(
        "    }}\n  endgroup\n  {0} group{1} = new;\n  int hits{1}[{2}] = '{{{3}\n  }};\n"
        "  initial foreach (hits{1}[i]) repeat (hits{1}[i]) group{1}.sample(i);\n\n",
        group, number, report.classes.size(), samples);
  }
  return text + "  initial #1 $finish;\nendmodule\n";
}

}  // namespace ptxact::golden
