#include <fmt/format.h>

#include <algorithm>
#include <ptxact/golden/coverage_report.hpp>
#include <span>

#include "text.hpp"

namespace ptxact::golden {
namespace {

/// More holes than these in a named group share one line.
constexpr std::size_t holes_shown_apart = 3;

std::string group_text(std::span<const CoverageClass> group, bool names_lane, bool every_class) {
  const std::string lane = names_lane ? fmt::format("lane {}: ", group[0].lane) : "";
  const std::size_t holes = std::ranges::count(group, 0U, &CoverageClass::hits);
  if (!every_class && !group[0].group.empty() && holes > holes_shown_apart) {
    return fmt::format("  missing  {}{} of {}: {}; first {}\n", lane, holes, group.size(), group[0].group,
                       std::ranges::find(group, 0U, &CoverageClass::hits)->name);
  }
  std::string text;
  for (const CoverageClass& entry : group) {
    if (entry.hits != 0 && !every_class) continue;
    text += fmt::format("  {:>7}  {}{}\n", entry.hits == 0 ? "missing" : std::to_string(entry.hits), lane, entry.name);
  }
  return text;
}

std::variant<Coverage, TensorCoverage> coverage_of(const RowForm& form) {
  if (form.scalar() != nullptr) return Coverage(*form.scalar(), Coverage::Depth::structure);
  return TensorCoverage(*form.tensor(), form.unit().unit);
}

}  // namespace

Grader::Grader(const RowForm& form, std::uint64_t most_rows)
    : form_(form), coverage_(coverage_of(form)), most_rows_(most_rows) {}

void Grader::add(const Batch& operands) {
  for (std::size_t i = 0; i < operands.size() && rows_ + i < most_rows_; ++i) {
    if (auto* const scalar = std::get_if<Coverage>(&coverage_)) {
      scalar->add(operands[i]);
    } else {
      std::get<TensorCoverage>(coverage_).add(std::get<DotOperands>(form_.case_at(operands, i)));
    }
  }
  rows_ += operands.size();
}

CoverageReport Grader::report(std::string instruction) const {
  return {std::move(instruction), form_.result().lanes, rows_, std::min(rows_, most_rows_),
          std::visit([](const auto& coverage) { return coverage.classes(); }, coverage_)};
}

std::string coverage_text(const CoverageReport& report, bool every_class) {
  const std::vector<CoverageClass>& classes = report.classes;
  const std::size_t holes = std::ranges::count(classes, 0U, &CoverageClass::hits);
  const std::string rows = report.graded_rows == report.rows
                               ? detail::counted(report.rows, "row")
                               : fmt::format("the first {} of {} rows", report.graded_rows, report.rows);
  std::string text = fmt::format("{}: coverage {} of {} corner-case classes in {}\n", report.instruction,
                                 classes.size() - holes, classes.size(), rows);
  for (auto first = classes.begin(); first != classes.end();) {
    const auto last = std::find_if(first, classes.end(), [&](const CoverageClass& entry) {
      return entry.group != first->group || entry.lane != first->lane;
    });
    text += group_text({first, last}, report.lanes > 1, every_class);
    first = last;
  }
  return text;
}

}  // namespace ptxact::golden
