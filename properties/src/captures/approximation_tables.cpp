// Measures each table of the special-function unit at every place, fits its segments, and writes the model's header.
#include <fmt/format.h>

#include <bit>
#include <ptxact/detail/special_units.hpp>
#include <ptxact/properties/captures.hpp>

#include "cases.hpp"
#include "segment_fit.hpp"

namespace ptxact::properties {
namespace {

using namespace detail::special;
using detail::offset_bits;
using detail::SpecialTable;
using detail::value_bits;
using Words = std::vector<std::uint32_t>;

constexpr std::uint32_t segment_places = 1U << offset_bits;
constexpr std::int64_t table_one = std::int64_t{1} << value_bits;

/// How to read one table: by the inputs whose results are its values, or those scaled by a power of two.
struct Unit {
  std::string_view name;
  std::string_view form;
  std::uint32_t segments;
  std::uint32_t (*model)(std::uint32_t, SpecialTable);
  std::uint32_t (*input_at)(std::uint32_t place);
  /// The distance between places that an input can reach.
  std::uint32_t step = 1;
  /// The first place's result is not the table's.
  bool exact_at_one = false;
  int scale = 0;
  int dropped_bits = 0;
  /// Half of each input is measured too. That result is the value less 1, which shows the low bits of large values.
  bool halves_too = false;
};

std::uint32_t from_one(std::uint32_t place) { return one + place; }

/// The least angle that reaches a place.
std::uint32_t angle_at(std::uint32_t place) {
  if (place == 0) return 0;
  const double turns = std::ldexp(place, -25);
  std::uint32_t angle =
      std::bit_cast<std::uint32_t>(static_cast<float>(turns / std::bit_cast<float>(turns_in_a_radian)));
  for (angle -= 2; turn_of(angle) < place;) ++angle;
  return angle;
}

std::uint32_t tanh_input_at(std::uint32_t place) {
  std::uint32_t binade = tanh_begin;
  for (std::uint64_t digits = tanh_segment_bits;; digits >>= 4, binade += hidden) {
    const int bits = offset_bits + static_cast<int>(digits & 15);
    if (place >> bits == 0) return binade + (place << (23 - bits));
    place -= 1U << bits;
  }
}

constexpr Unit units[] = {
    {.name = "ex2",
     .form = "ex2.approx.ftz.f32",
     .segments = 64,
     .model = detail::ex2_unit,
     .input_at = from_one,
     .scale = 1},
    {.name = "lg2",
     .form = "lg2.approx.ftz.f32",
     .segments = 64,
     .model = detail::lg2_unit,
     .input_at = from_one,
     .exact_at_one = true,
     .dropped_bits = lg2_dropped_bits,
     .halves_too = true},
    {.name = "rcp",
     .form = "rcp.approx.ftz.f32",
     .segments = 128,
     .model = detail::rcp_unit,
     .input_at = [](std::uint32_t place) { return from_one(place / 2); },
     .step = 2,
     .exact_at_one = true},
    {.name = "rsqrt",
     .form = "rsqrt.approx.ftz.f32",
     .segments = 128,
     .model = detail::rsqrt_unit,
     .input_at = from_one,
     .exact_at_one = true},
    {.name = "sqrt", .form = "sqrt.approx.ftz.f32", .segments = 128, .model = detail::sqrt_unit, .input_at = from_one},
    {.name = "sin",
     .form = "sin.approx.ftz.f32",
     .segments = 64,
     .model = detail::sin_unit,
     .input_at = angle_at,
     .dropped_bits = sin_dropped_bits},
    {.name = "tanh", .form = "tanh.approx.f32", .segments = 51, .model = detail::tanh_unit, .input_at = tanh_input_at},
};

/// The values at a place that are truncated to `result`.
Bound bound_from(const Unit& unit, std::uint32_t place, std::uint32_t result) {
  // A wild result must fail the fit, not overflow it.
  const std::uint32_t magnitude = std::min(result & ~sign, one + (3 * hidden));
  const auto in_table_units = [&](std::uint32_t bits) {
    return static_cast<std::int64_t>(double{std::bit_cast<float>(bits)} * (table_one >> unit.scale));
  };
  const std::int64_t lowest = in_table_units(magnitude);
  const std::int64_t highest = std::max(in_table_units(magnitude + 1), lowest + (1 << unit.dropped_bits)) - 1;
  const std::uint32_t offset = place % segment_places;
  const std::uint32_t square = detail::truncated_square(offset);
  if (result >= sign) return {offset, square, table_one - 1 - highest, table_one - 1 - lowest};
  return {offset, square, lowest, highest};
}

struct Table {
  std::u32string base;
  std::u32string slope;
  std::u32string curve;

  void append(const Quadratic& fit) {
    constexpr std::int64_t spill = 1 << detail::spilled_bits;
    base += static_cast<char32_t>(fit.constant / spill);
    slope += static_cast<char32_t>(fit.slope);
    curve += static_cast<char32_t>((fit.curve * spill) + (fit.constant % spill));
  }
  [[nodiscard]] SpecialTable view() const { return {base.data(), slope.data(), curve.data()}; }
};

/// Adds the next segment, once the model gives every measured result with it.
void extend(Table& table, const Unit& unit, const Measure& measure, std::string_view source) {
  const auto segment = static_cast<std::uint32_t>(table.base.size());
  Words places;
  Words inputs;
  for (std::uint32_t place = segment * segment_places; place < (segment + 1) * segment_places; place += unit.step) {
    const std::uint32_t input = unit.input_at(place);
    places.insert(places.end(), unit.halves_too ? 2 : 1, place);
    inputs.push_back(input);
    if (unit.halves_too) inputs.push_back(input - hidden);
  }
  const Words results = measure(unit.form, inputs);

  std::vector<Bound> bounds;
  bounds.reserve(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!unit.exact_at_one || inputs[i] != one) bounds.push_back(bound_from(unit, places[i], results[i]));
  }
  const std::optional<Quadratic> fit = fit_segment(bounds);
  if (!fit) {
    throw gpu::GpuError(fmt::format("no quadratic gives what {} gives for {} from {:#010x} to {:#010x}", source,
                                    unit.form, inputs.front(), unit.input_at(places.back())));
  }
  table.append(*fit);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const std::uint32_t modelled = unit.model(inputs[i], table.view()); modelled != results[i]) {
      throw gpu::GpuError(fmt::format("{} gives {:#010x} for {} of {:#010x}, and the fitted model {:#010x}", source,
                                      results[i], unit.form, inputs[i], modelled));
    }
  }
}

std::string literal(const std::u32string& words) {
  constexpr std::size_t words_in_a_line = 11;
  std::string text = "    U\"";
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i != 0 && i % words_in_a_line == 0) text += "\"\n    U\"";
    text += fmt::format("\\x{:08x}", std::uint32_t{words[i]});
  }
  return text + '"';
}

}  // namespace

std::string fit_approximation_tables(const Measure& measure, std::string_view source) {
  std::string text = fmt::format(
      "// The special-function unit's tables, fitted to a GPU's results. Do not edit; on sm_75 or later, run\n"
      "//   ptxact capture --approximation-tables -o emulator/include/ptxact/detail/approximation_tables.hpp\n"
      "#pragma once\n\n"
      "#include <ptxact/detail/special_table.hpp>\n\n"
      "// clang-format off\n"
      "namespace ptxact::detail {{\n\n"
      "inline constexpr const char* approximation_source = {:?};\n",
      source);
  for (const Unit& unit : units) {
    Table table;
    while (table.base.size() < unit.segments) extend(table, unit, measure, source);
    // The SIMD kernels load whole vectors of a table.
    while (!std::has_single_bit(table.base.size())) table.append({});
    text += fmt::format("\nPTXACT_INLINE constexpr SpecialTable {}_table() {{\n  return {{\n{},\n{},\n{}}};\n}}\n",
                        unit.name, literal(table.base), literal(table.slope), literal(table.curve));
  }
  return text + "\n}  // namespace ptxact::detail\n";
}

std::string record_approximation_tables(gpu::Gpu& gpu) {
  const auto measure = [&](std::string_view name, const Words& inputs) {
    const Form form = parse_form(name);
    if (gpu.support(form) != Support::native) {
      throw gpu::GpuError(
          fmt::format("{} needs {}, and this is {}", form.name, name_of(form.lowest_target), gpu.info().label()));
    }
    golden::Batch batch(form, inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) batch.set(i, {inputs[i]});
    golden::Column column(form.result);
    gpu.run(form, arrays_of(batch, column));
    Words results(inputs.size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = column[i];
    return results;
  };
  return fit_approximation_tables(measure, gpu.info().label());
}

}  // namespace ptxact::properties
