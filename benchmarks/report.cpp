#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ptxact/catalogue.hpp>
#include <ptxact/golden/operands.hpp>
#include <ptxact/lookup.hpp>

namespace ptxact::benchmarks {
namespace {

using Timings = std::map<std::string, double>;

/// What did not run, and every ratio made from it.
constexpr double absent = std::numeric_limits<double>::quiet_NaN();

/// Nanoseconds a lane.
struct LaneTimes {
  const Timings& timings;
  std::string kernels;

  double of(std::string_view contender, const Form& form, Data data, int scale = 1) const {
    const auto found = timings.find(benchmark_name(contender, form, data, scale));
    return found == timings.end() ? absent : found->second / (scale * base_lanes);
  }
  double ours(const Form& form, Data data, int scale = 1) const { return of(kernels, form, data, scale); }
  double bare(const Form& form, Data data, int scale = 1) const {
    return of("bare " + kernels, bare_form(form), data, scale);
  }
};

std::string figure(double value) {
  if (std::isnan(value)) return "";
  return fmt::format("{:.{}f}", value, value < 1 ? 3 : (value < 10 ? 2 : (value < 100 ? 1 : 0)));
}

void print_heading(const std::string& title, const std::vector<std::string>& columns) {
  fmt::print("\n{}\n\n| {} |\n|{} |\n", title, fmt::join(columns, " | "),
             fmt::join(std::vector<std::string>(columns.size(), " ---"), " |"));
}

void print_row(const std::string& label, const std::vector<double>& values) {
  fmt::print("| {} |", label);
  for (const double value : values) fmt::print(" {} |", figure(value));
  fmt::print("\n");
}

bool is_half2_arithmetic(const Form& form) {
  const bool is_arithmetic = form.op == Op::add || form.op == Op::sub || form.op == Op::mul || form.op == Op::fma;
  return is_arithmetic && !form.oob && form.result.lanes == 2 &&
         (form.family == Family::f16 || form.family == Family::bf16);
}

bool is_f64_arithmetic(const Form& form) { return form.family == Family::f64 && form.op <= Op::fma; }

bool is_in(const Form& form, std::initializer_list<Family> families) {
  return std::ranges::find(families, form.family) != families.end();
}

/// One form for each kind of kernel that has no rival to compare with.
constexpr std::string_view samples[] = {"ex2.approx.ftz.f32",
                                        "rcp.approx.ftz.f32",
                                        "sin.approx.f32",
                                        "div.full.f32",
                                        "div.rn.f32",
                                        "sqrt.rn.f32",
                                        "add.rn.f64",
                                        "fma.rn.f64",
                                        "div.rn.f64",
                                        "mad.hi.s64",
                                        "setp.ge.s64",
                                        "cvt.rpi.s64.f64",
                                        "cvt.rs.relu.satfinite.e2m1x4.f32",
                                        "vmax4.s32.s32.s32.sat"};

bool packs_small_floats(const Form& form) {
  return form.family == Family::cvt && golden::has_own_cases(form) && form.source[0].type == Type::f32 &&
         lane_bits(form.result.type) <= 8 && form.result.type != Type::ue8m0;
}

/// The form that a rival implements in this one's place.
Form without_modifiers(const Form& form) {
  return *std::ranges::find_if(all_forms(), [&](const Form& other) {
    return other.op == form.op && other.family == form.family && other.result == form.result &&
           other.source[0] == form.source[0];
  });
}

struct Goal {
  const char* text;
  /// A bound from above, or from below if `at_least`.
  double bound;
  bool at_least;
  std::function<bool(const Form&)> covers;
  std::function<double(const Form&, Data)> ratio;
};

std::vector<Goal> array_goals(const LaneTimes& times) {
  const auto over_bare = [&](const Form& form, Data data) { return times.ours(form, data) / times.bare(form, data); };
  const auto cuda_over = [&](const Form& form, Data data) {
    return times.of("CUDA", without_modifiers(form), data) / times.ours(form, data);
  };
  const auto scalar_over = [&](const Form& form, Data data) {
    return times.of("ptx", form, data) / times.ours(form, data);
  };
  const auto over_ordinary = [&](const Form& form, Data data) {
    return data == Data::subnormal_heavy || data == Data::nan_heavy
               ? times.ours(form, data) / times.ours(form, Data::ordinary)
               : absent;
  };
  const auto is_f32x2 = [](const Form& form) { return form.family == Family::f32x2; };
  const auto is_dot = [](const Form& form) { return form.family == Family::dot; };
  const auto is_packed_kin = golden::has_own_cases;
  const auto is_fast_approximation = [](const Form& form) {
    return form.name == samples[0] || form.name == samples[1];
  };
  const auto libm_over = [&, ex2 = parse_form(samples[0])](const Form& form, Data data) {
    return times.of("libm", ex2, data) / times.ours(form, data);
  };
  const auto is_other = [=](const Form& form) {
    return is_packed_kin(form) && !is_half2_arithmetic(form) && !is_f32x2(form) && !is_dot(form) &&
           !packs_small_floats(form);
  };
  const auto is_half2_of = [](Type type) {
    return [type](const Form& form) { return is_half2_arithmetic(form) && form.result.type == type; };
  };
  const auto is_half2_fma = [](const Form& form) { return std::string_view(form.name) == "fma.rn.f16x2"; };
  return {{"f16x2 arithmetic / bare", 2.5, false, is_half2_of(Type::f16), over_bare},
          {"bf16x2 arithmetic / bare", 2.5, false, is_half2_of(Type::bf16), over_bare},
          {"CUDA / f16x2 add, mul", 50, true, is_half2_of(Type::f16), cuda_over},
          {"CUDA / bf16x2 add, mul", 50, true, is_half2_of(Type::bf16), cuda_over},
          {"f32x2 / bare", 1.5, false, is_f32x2, over_bare},
          {"dp4a, dp2a / bare", 1.5, false, is_dot, over_bare},
          {"CUDA / f32 to FP8, FP6, FP4", 25, true, packs_small_floats, cuda_over},
          {"f64 arithmetic / bare", 1.5, false, is_f64_arithmetic, over_bare},
          {"`exp2f` / `ex2` and `rcp.approx.ftz.f32`", 1, true, is_fast_approximation, libm_over},
          {"any other 16-bit, f32 or packed form / bare", 10, false, is_other, over_bare},
          {"`ptx<>` / array `fma.rn.f16x2`", 20, true, is_half2_fma, scalar_over},
          {"subnormal or NaN / ordinary", 2, false, is_packed_kin, over_ordinary}};
}

std::vector<Goal> scalar_goals(const LaneTimes& times) {
  const auto cuda_over = [&times, add = parse_form("add.f16x2")](const Form& form, Data data) {
    return times.of("CUDA", add, data) / times.of("ptx", form, data);
  };
  return {{"`__hadd2` / `ptx<>` add, mul", 1.5, true, [](const Form& form) { return form.op != Op::fma; }, cuda_over},
          {"`__hadd2` / `ptx<>` fma", 1, true, [](const Form& form) { return form.op == Op::fma; }, cuda_over}};
}

/// For each kind of data the worst ratio of any form, and then how many forms meet the goal on all kinds.
void print_goal(const Goal& goal) {
  const auto is_worse = [&](double x, double y) { return goal.at_least ? x < y : x > y; };
  std::vector<double> worst(std::size(all_data), absent);
  double worst_of_all = absent;
  const char* worst_form = "";
  int measured = 0;
  int met = 0;
  for (const Form& form : all_forms()) {
    if (!goal.covers(form)) continue;
    bool ran = false;
    bool missed = false;
    for (const Data data : all_data) {
      const double ratio = goal.ratio(form, data);
      if (std::isnan(ratio)) continue;
      ran = true;
      missed = missed || is_worse(ratio, goal.bound);
      double& column = worst[static_cast<int>(data)];
      if (!is_worse(column, ratio)) column = ratio;
      if (!is_worse(worst_of_all, ratio)) std::tie(worst_of_all, worst_form) = std::pair(ratio, form.name);
    }
    measured += ran ? 1 : 0;
    met += ran && !missed ? 1 : 0;
  }
  if (measured == 0) return;
  print_row(fmt::format("{} | {} {} | {} of {} | `{}`", goal.text, goal.at_least ? "≥" : "≤", goal.bound, met, measured,
                        worst_form),
            worst);
}

void print_goals(const std::string& title, const std::vector<Goal>& goals) {
  print_heading(title + ": the worst ratio of times among each goal's forms",
                {"Ratio", "Goal", "Forms that meet it", "Worst form", "Random", "Ordinary", "Subnormal", "NaN"});
  std::ranges::for_each(goals, print_goal);
}

void print_times(const LaneTimes& times) {
  print_heading(times.kernels + ": nanoseconds a lane, and ratios on random bits",
                {"Form", "Random", "Ordinary", "Subnormal", "NaN", "Ours / bare", "CUDA / ours", "MPFR / ours"});
  for (const Form& form : all_forms()) {
    const double ours = times.ours(form, Data::random_bits);
    const double cuda = times.of("CUDA", form, Data::random_bits);
    const double mpfr = times.of("MPFR", form, Data::random_bits);
    const bool is_listed = std::ranges::count(featured_forms, form.name) + std::ranges::count(samples, form.name) != 0;
    if (std::isnan(ours) || (std::isnan(cuda) && std::isnan(mpfr) && !is_listed)) continue;
    print_row(
        fmt::format("`{}`", form.name),
        {ours, times.ours(form, Data::ordinary), times.ours(form, Data::subnormal_heavy),
         times.ours(form, Data::nan_heavy), ours / times.bare(form, Data::random_bits), cuda / ours, mpfr / ours});
  }
}

void print_scaling(const LaneTimes& times) {
  std::vector<std::string> columns = {"Form"};
  for (const int scale : scales) columns.push_back(fmt::format("{}x", scale));
  columns.push_back(fmt::format("Bare at {}x", largest_scale));
  print_heading(times.kernels + ": nanoseconds a lane by size, on ordinary values", columns);
  for (const std::string_view name : featured_forms) {
    const Form form = parse_form(name);
    std::vector<double> row;
    for (const int scale : scales) row.push_back(times.ours(form, Data::ordinary, scale));
    row.push_back(times.bare(form, Data::ordinary, largest_scale));
    print_row(fmt::format("`{}`", name), row);
  }
}

void print_scalar_times(const LaneTimes& times) {
  print_heading("One call at a time: nanoseconds a lane on random bits",
                {"Form", "`ptx<>`", "`evaluate`", "CUDA", "MPFR"});
  for (const Form& form : all_forms()) {
    const auto time = [&](const char* contender) { return times.of(contender, form, Data::random_bits); };
    if (!std::isnan(time("ptx")))
      print_row(fmt::format("`{}`", form.name), {time("ptx"), time("scalar"), time("CUDA"), time("MPFR")});
  }
}

}  // namespace

std::span<const detail::Kernels> simd_kernels() {
  return detail::runnable_kernels().first(detail::runnable_kernels().size() - 1);
}

bool is_timed(const Form& form) {
  using enum Family;
  const detail::ParsedRule& rule = detail::grammar.rules[detail::rule_of(form.index)];
  return !is_in(form, {cvt, compare, integer, bits, video, fp8}) || golden::has_own_cases(form) ||
         std::ranges::count(samples, form.name) != 0 || form.index == rule.first_form + rule.form_count - 1;
}

Form bare_form(const Form& form) {
  if (is_half2_arithmetic(form) || is_f64_arithmetic(form)) return without_modifiers(form);
  if (form.family == Family::dot) return parse_form("dp4a.u32.s32");
  return parse_form(form.family == Family::f32x2 ? "fma.rn.f32x2" : "fma.rn.f16x2");
}

std::string benchmark_name(std::string_view contender, const Form& form, Data data, int scale) {
  return fmt::format("{}/{}/{}/{}x", contender, form.name, name_of(data), scale);
}

bool RatioReporter::ReportContext(const Context& context) {
  PrintBasicContext(&GetErrorStream(), context);
  return true;
}

void RatioReporter::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.run_type != Run::RT_Iteration) continue;
    double& least = nanoseconds_.try_emplace(run.run_name.function_name, run.GetAdjustedCPUTime()).first->second;
    least = std::min(least, run.GetAdjustedCPUTime());
  }
}

void RatioReporter::Finalize() {
  for (const detail::Kernels& kernels : simd_kernels()) {
    const LaneTimes times{nanoseconds_, kernels.name};
    if (std::ranges::all_of(all_forms(),
                            [&](const Form& form) { return std::isnan(times.ours(form, Data::random_bits)); }))
      continue;
    print_times(times);
    print_goals(kernels.name, array_goals(times));
    print_scaling(times);
  }
  const LaneTimes times{nanoseconds_, ""};
  print_scalar_times(times);
  print_goals("One call at a time", scalar_goals(times));
}

}  // namespace ptxact::benchmarks
