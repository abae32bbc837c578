#include <fmt/format.h>

#include <algorithm>
#include <ptxact/golden/coverage_report.hpp>

#include "text.hpp"

namespace ptxact::golden {

std::string coverage_text(const CoverageReport& report, bool every_class) {
  const std::vector<CoverageClass>& classes = report.classes;
  const std::size_t holes = std::ranges::count(classes, 0U, &CoverageClass::hits);
  const std::string rows = report.graded_rows == report.rows
                               ? detail::counted(report.rows, "row")
                               : fmt::format("the first {} of {} rows", report.graded_rows, report.rows);
  std::string text = fmt::format("{}: coverage {} of {} corner-case classes in {}\n",
                                 report.wide_form.empty() ? report.form.name : report.wide_form, classes.size() - holes,
                                 classes.size(), rows);
  for (const CoverageClass& entry : classes) {
    if (entry.hits != 0 && !every_class) continue;
    const std::string lane = report.form.result.lanes <= 1 ? "" : fmt::format("lane {}: ", entry.lane);
    text += fmt::format("  {:>7}  {}{}\n", entry.hits == 0 ? "missing" : std::to_string(entry.hits), lane, entry.name);
  }
  return text;
}

}  // namespace ptxact::golden
