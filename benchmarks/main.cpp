// Times the forms' kernels and their contenders. Google Benchmark's own options apply.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <functional>
#include <ptxact/lookup.hpp>
#include <string>

#include "contenders.hpp"
#include "report.hpp"

namespace ptxact::benchmarks {
namespace {

/// Timings are short and many, and the least of each counts: other work on the machine only ever adds.
constexpr int simd_passes = 4;
constexpr int scalar_passes = 1;

using Timed = std::function<void(const Form&, const detail::Arrays&)>;

void add(const std::string& contender, const Timed& loop, int passes, const Form& form, Data data, int scale = 1) {
  if (loop == nullptr) return;
  const auto time = [=](benchmark::State& state) {
    const detail::Arrays arrays = prepare_arrays(form, data, scale);
    loop(form, arrays);  // Warms the caches.
    while (state.KeepRunning()) loop(form, arrays);
  };
  benchmark::RegisterBenchmark(benchmark_name(contender, form, data, scale).c_str(), time)->Iterations(passes);
}

Loop bare_loop([[maybe_unused]] const detail::Kernels& kernels, const Form& form) {
#ifdef __aarch64__
  return bare_loop_NEON(form);
#else
  return std::string_view(kernels.name) == "AVX2" ? bare_loop_AVX2(form) : bare_loop_AVX3(form);
#endif
}

void add_kernels(const detail::Kernels& kernels, const Form& form) {
  const std::string bare = std::string("bare ") + kernels.name;
  const Timed ours = std::bind_front(detail::evaluate_with, kernels);
  const Form limit = bare_form(form);
  for (const Data data : all_data) {
    add(kernels.name, ours, simd_passes, form, data);
    if (limit.id() == form.id()) add(bare, bare_loop(kernels, limit), simd_passes, limit, data);
  }
  if (std::ranges::count(featured_forms, form.name) == 0) return;
  for (const int scale : std::span(scales).subspan(1)) {
    add(kernels.name, ours, simd_passes, form, Data::ordinary, scale);
  }
  add(bare, bare_loop(kernels, limit), simd_passes, limit, Data::ordinary, largest_scale);
}

void add_form(const Form& form) {
  for (const detail::Kernels& kernels : simd_kernels()) add_kernels(kernels, form);
  add("MPFR", mpfr_loop(form), scalar_passes, form, Data::random_bits);
  for (const Data data : all_data) add("libm", libm_loop(form), scalar_passes, form, data);
  if (const Loop calls = scalar_call_loop(form)) {
    add("ptx", calls, scalar_passes, form, Data::random_bits);
    add("scalar", detail::runnable_kernels().back().evaluate_blocks, scalar_passes, form, Data::random_bits);
  }
#ifdef PTXACT_HAS_CUDA_HEADERS
  for (const Data data : all_data) add("CUDA", cuda_host_loop(form), scalar_passes, form, data);
#endif
}

}  // namespace
}  // namespace ptxact::benchmarks

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (const ptxact::Form& form : ptxact::all_forms()) {
    if (ptxact::benchmarks::is_timed(form)) ptxact::benchmarks::add_form(form);
  }
  ptxact::benchmarks::RatioReporter reporter;
  return benchmark::RunSpecifiedBenchmarks(&reporter) == 0 ? 2 : 0;
}
