#pragma once

#include <cstdint>
#include <ptxact/golden/coverage.hpp>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/golden/tensor_faults.hpp>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace ptxact::golden {

/// The corner cases that the first `graded_rows` of a form's rows reach.
struct CoverageReport {
  std::string instruction;
  int lanes = 1;
  std::uint64_t rows = 0;
  std::uint64_t graded_rows = 0;
  std::vector<CoverageClass> classes;
};

/// Grades the rows of a form of either kind.
class Grader {
 public:
  explicit Grader(const RowForm& form, std::uint64_t most_rows = UINT64_MAX);

  void add(const Batch& operands);
  [[nodiscard]] CoverageReport report(std::string instruction) const;

 private:
  RowForm form_;
  std::variant<Coverage, TensorCoverage> coverage_;
  std::uint64_t most_rows_;
  std::uint64_t rows_ = 0;
};

/// A line with the score, then a line for each hole or group of holes, or with `every_class` for each class.
std::string coverage_text(const CoverageReport& report, bool every_class);

/// A SystemVerilog module with a covergroup for each report, which samples each class as often as it was hit.
std::string covergroup_module(std::span<const CoverageReport> reports);

}  // namespace ptxact::golden
