// Collects Google Benchmark's timings, and prints tables of their ratios in Markdown.
#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <ptxact/form.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workload.hpp"

namespace ptxact::benchmarks {

/// The forms that are also timed at larger sizes.
inline constexpr std::string_view featured_forms[] = {"fma.rn.f16x2", "fma.rn.f32x2", "dp4a.s32.s32",
                                                      "cvt.rn.satfinite.e4m3x2.f32"};
inline constexpr int scales[] = {1, 2, 5, largest_scale};

/// The runnable kernels but for the scalar model's.
std::span<const detail::Kernels> simd_kernels();

/// Of the families with hundreds of forms that share a few kernels, only the last form of each rule is timed.
bool is_timed(const Form& form);

/// The form whose bare loop is this one's limit.
Form bare_form(const Form& form);

/// `contender` is `ptx`, `CUDA`, `MPFR`, `libm`, the name of some kernels, or that name after `bare `.
std::string benchmark_name(std::string_view contender, const Form& form, Data data, int scale = 1);

class RatioReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  /// The least CPU time of a pass over the arrays, by benchmark name.
  std::map<std::string, double> nanoseconds_;
};

}  // namespace ptxact::benchmarks
