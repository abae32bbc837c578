#pragma once

#include <cstdint>
#include <ptxact/golden/coverage.hpp>
#include <string>
#include <vector>

namespace ptxact::golden {

/// The corner cases that the first `graded_rows` of a form's rows reach.
struct CoverageReport {
  Form form;
  std::uint64_t rows = 0;
  std::uint64_t graded_rows = 0;
  std::vector<CoverageClass> classes;
  /// The name, in place of `form`, of a tensor form.
  std::string wide_form;
};

/// A line with the score, then a line for each hole or group of holes, or with `every_class` for each class.
std::string coverage_text(const CoverageReport& report, bool every_class);

}  // namespace ptxact::golden
