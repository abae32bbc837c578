#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ptxact/golden/own_chip.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/matmul.hpp>

#include "../files/text.hpp"
#include "steps.hpp"

namespace ptxact::golden {
namespace {

/// In the order of `Rounding`.
constexpr auto rounding_words = std::to_array<std::string_view>({"rn", "rz", "rm", "rp", "rna"});

void set_parameter(ChipChoice& chip, std::string_view text) {
  const std::size_t equals = std::min(text.find('='), text.size());
  const std::string_view key = detail::trim(text.substr(0, equals));
  const std::string_view value = detail::trim(text.substr(equals), "= ");
  const std::uint64_t number = detail::decimal_number(value).value_or(0);
  const auto* const word = std::ranges::find(rounding_words, value);
  if (key == "step" && number >= 1 && number <= 256) {
    chip.step = number;
  } else if (key == "bits" && number >= least_kept_bits && number <= most_kept_bits) {
    chip.bits = number;
  } else if ((key == "terms" || key == "sum") && word != rounding_words.end()) {
    (key == "sum" ? chip.sum : chip.terms) = static_cast<Rounding>(word - rounding_words.begin());
  } else {
    throw InputError(fmt::format(
        "{} is no parameter of a chip; give step=N, bits=N from {} to {}, or terms= or sum= with rn, rna, rz, rm or rp",
        detail::quote(text), least_kept_bits, most_kept_bits));
  }
}

}  // namespace

std::string ChipChoice::name() const {
  std::string text = name_of(base);
  if (step) text += fmt::format(",step={}", *step);
  if (bits) text += fmt::format(",bits={}", *bits);
  if (terms) text += fmt::format(",terms={}", rounding_words.at(static_cast<std::size_t>(*terms)));
  if (sum) text += fmt::format(",sum={}", rounding_words.at(static_cast<std::size_t>(*sum)));
  return text;
}

std::optional<ChipChoice> parse_chip_choice(std::string_view text) {
  if (text.empty()) return std::nullopt;
  ChipChoice chip = parse_chip(detail::trim(text.substr(0, text.find(','))));
  for (std::size_t comma = 0; (comma = text.find(',')) != std::string_view::npos;) {
    text.remove_prefix(comma + 1);
    set_parameter(chip, detail::lower_case(text.substr(0, text.find(','))));
  }
  return chip;
}

bool is_valid_step(const TensorForm& form, const TensorUnit& unit, int step) {
  return form.products() % step == 0 && step % unit.run == 0 && step / unit.run < std::ssize(tensor::Step{}.terms);
}

DotUnit unit_of(const TensorForm& form, const ChipChoice& chip) {
  TensorUnit unit = tensor_unit(form, chip.base);
  if (!chip.is_own()) return {unit};
  if (form.accumulator != Type::f16 && form.accumulator != Type::f32)
    throw InputError(fmt::format("{} aligns no terms, so a chip's step, bits and roundings do not apply", form.name));
  // Where ptxas puts other instructions in the form's place, a unit of one's own runs it directly, as Hopper's f16
  // does.
  if (unit.summation != Summation::fused) {
    unit = tensor_unit(parse_tensor_form(fmt::format("mma.sync.aligned.m16n8k16.row.col.{0}.f16.f16.{0}",
                                                     form.accumulator == Type::f16 ? "f16" : "f32")));
    unit.step = std::min(form.products(), 32);
  }
  unit.step = chip.step.value_or(unit.step);
  unit.fraction_bits = chip.bits.value_or(unit.fraction_bits);
  if (!is_valid_step(form, unit, unit.step)) {
    throw InputError(fmt::format("a step of {} must divide its {} products, and have from {} to {} of them", form.name,
                                 form.products(), unit.run, std::min(32 * unit.run, form.products())));
  }
  return {unit, chip.terms.value_or(Rounding::rz), chip.sum};
}

std::uint64_t dot_on(const TensorForm& form, const DotUnit& unit, const DotOperands& operands) {
  namespace model = ptxact::detail;
  if (unit.terms == Rounding::rz && !unit.sum) return ptxact::dot(form, unit.unit, operands);
  const auto finish = [&](tensor::Step step) -> std::uint64_t {
    const int place = tensor::last_place(unit.unit, step);
    for (tensor::Term& term : step) {
      if (!tensor::loses_bits(term, place)) continue;
      term.value.exponent -= place;
      term.value = model::round_to_integer(term.value, unit.terms);
      term.value.exponent += place;
    }
    const bool is_finite =
        std::ranges::all_of(step, [](const tensor::Term& term) { return term.kind <= tensor::Term::Kind::finite; });
    if (!unit.sum || !is_finite) return model::result_of(form.accumulator, unit.unit, step);
    const Format format = model::result_format(form.accumulator, unit.unit);
    const auto sum = model::sum_of_cut_terms(unit.unit, step);
    const bool overflows = sum.significand != 0 && model::leading_exponent(sum) > format.bias();
    const std::uint64_t bits = model::round_to(format, sum, overflows ? Rounding::rn : *unit.sum, false);
    return format.is_zero(bits) ? 0 : bits;
  };
  return model::run_steps(form, unit.unit, operands, finish, tensor::ordinary_add);
}

}  // namespace ptxact::golden
