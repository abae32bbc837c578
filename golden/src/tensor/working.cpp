// How one element of D comes about, for people to read.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/tensor_working.hpp>
#include <ptxact/tensor/matmul.hpp>

#include "steps.hpp"

namespace ptxact::golden {
namespace {

using namespace tensor;

/// A double holds every term and every sum, and hexadecimal shows its bits.
std::string exact_text(const ptxact::detail::Unpacked<std::uint64_t>& value) {
  if (value.significand == 0) return "0";
  return fmt::format("{}{:a}", value.negative ? "-" : "",
                     std::ldexp(static_cast<double>(value.significand), value.exponent));
}

std::string term_text(const Term& term, int place) {
  if (term.kind == Term::Kind::nan) return "nan";
  if (term.kind == Term::Kind::infinite) return term.value.negative ? "-inf" : "inf";
  if (term.kind == Term::Kind::zero) return "0";
  return fmt::format("{:<17} {:>8}  {:<17} {}", exact_text(term.value), term.exponent,
                     exact_text(ptxact::detail::value_of(ptxact::detail::cut_at(term, place), place)),
                     exact_text(part_below(term.value, place)));
}

class Working {
 public:
  Working(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands)
      : form_(form), unit_(unit), operands_(operands) {}

  std::string of_steps() {
    const std::uint64_t result = visit_steps(form_, unit_, operands_, [this](const Step& step) { show(step); });
    if (unit_.summation == Summation::widened) {
      text_ += fmt::format("c, {}, is added last, to nearest even: {}\n", accumulator_text(operands_.c),
                           accumulator_text(result));
    }
    return text_;
  }

  /// With no alignment to show, the working is the result after each product.
  std::string of_running_sum() {
    text_ = fmt::format("{:>6}  {:<31} result so far\n", "k", "factors");
    DotOperands so_far = operands_;
    so_far.a = so_far.b = {};
    text_ += fmt::format("{:>6}  {:<31} {}\n", "c", "", accumulator_text(operands_.c));
    for (int i = 0; i < form_.products(); ++i) {
      const int k = partner_in_b(form_, operands_.metadata, i);
      if (operands_.a.get(form_.a, i) == 0 && operands_.b.get(form_.b, k) == 0) continue;
      so_far.a.set(form_.a, i, operands_.a.get(form_.a, i));
      so_far.b.set(form_.b, k, operands_.b.get(form_.b, k));
      text_ += fmt::format("{:>6}  {:<31} {}\n", k, factors_text(i), accumulator_text(dot(form_, unit_, so_far)));
    }
    return text_;
  }

 private:
  [[nodiscard]] std::string accumulator_text(std::uint64_t bits) const {
    return describe({form_.accumulator, 1}, bits);
  }

  [[nodiscard]] std::string factors_text(int product) const {
    return fmt::format("{} x {}", lane_text(form_.a, operands_.a.get(form_.a, product)),
                       lane_text(form_.b, operands_.b.get(form_.b, partner_in_b(form_, operands_.metadata, product))));
  }

  [[nodiscard]] std::string scales_text(int product) const {
    const auto scale = [&](std::uint32_t scales) {
      return exact_text(
          ptxact::detail::term_of(form_.scale, (scales >> (8 * (product / form_.scaled_products()))) & 0xff).value);
    };
    return fmt::format("{} x {}", scale(operands_.scale_a), scale(operands_.scale_b));
  }

  void show_line(const std::string& label, const std::string& factors, const std::string& rest) {
    text_ += fmt::format("{:>6}  {:<31} {}", label, factors, rest);
    text_.erase(text_.find_last_not_of(' ') + 1).push_back('\n');
  }

  void show_run(int first, const std::string& sum) {
    for (int i = first; i < first + unit_.run; ++i) {
      const Term product = ptxact::detail::unscaled_product(form_, unit_, operands_, i);
      if (product.kind != Term::Kind::zero) show_line(std::to_string(i), factors_text(i), exact_text(product.value));
    }
    show_line(fmt::format("{}-{}", first, first + unit_.run - 1), "sum x " + scales_text(first), sum);
  }

  void show(const Step& step) {
    const int place = last_place(unit_, step);
    text_ += fmt::format("step {} of {}: the shared exponent is {}, so terms are cut below 2^{}\n", step_ + 1,
                         form_.products() / unit_.step, place + unit_.fraction_bits, place);
    if (form_.scale_count != 0 && unit_.run == 1)
      text_ += fmt::format("every product is scaled by {}\n", scales_text(0));
    show_line("k", "factors", fmt::format("{:<17} exponent  {:<17} cut off", "term", "kept"));
    for (int i = 0; i + 1 < step.count; ++i) {
      if (step.terms[i].kind == Term::Kind::zero) continue;
      const int product = ptxact::detail::product_in_step(unit_, step_, i * unit_.run);
      if (unit_.run > 1) {
        show_run(product, term_text(step.terms[i], place));
      } else {
        show_line(std::to_string(partner_in_b(form_, operands_.metadata, product)), factors_text(product),
                  term_text(step.terms[i], place));
      }
    }
    const bool is_c = step_ == 0 && unit_.summation == Summation::fused;
    show_line(is_c ? "c" : "before", "", term_text(step.terms[step.count - 1], place));
    const bool finite = std::ranges::all_of(step, [](const Term& term) { return term.kind <= Term::Kind::finite; });
    const std::string result = accumulator_text(ptxact::detail::result_of(form_.accumulator, unit_, step));
    text_ += finite ? fmt::format("the kept parts sum to {}, which {} {}\n",
                                  exact_text(ptxact::detail::sum_of_cut_terms(unit_, step)),
                                  form_.accumulator == Type::f16 ? "rounds to" : "is cut to", result)
                    : fmt::format("a term is not finite, so the result is {}\n", result);
    ++step_;
  }

  const TensorForm& form_;
  const TensorUnit& unit_;
  const DotOperands& operands_;
  int step_ = 0;
  std::string text_;
};

std::string method_text(const TensorForm& form, const TensorUnit& unit) {
  std::string steps = fmt::format("L = {}, F = {}", unit.step, unit.fraction_bits);
  switch (unit.summation) {
    case Summation::fused: return steps;
    case Summation::widened: return "as f16, with " + steps + " and c last";
    case Summation::f32_ops: return "f32 arithmetic";
    case Summation::fma_chain: return "a chain of fma";
    case Summation::integer: break;
  }
  return unit.step == form.products() ? "an exact sum" : fmt::format("exact sums of {}, each clamped", unit.step);
}

}  // namespace

std::string working_text(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  Working working(form, unit, operands);
  return unit.has_steps() ? working.of_steps() : working.of_running_sum();
}

std::string chips_text(const TensorForm& form, const DotOperands& operands) {
  std::string text;
  for (const Chip chip : chips_of(form)) {
    const TensorUnit unit = tensor_unit(form, chip);
    text += fmt::format("{:<7} {:<28} {}; {}\n", name_of(chip),
                        describe({form.accumulator, 1}, dot(form, unit, operands)), method_text(form, unit),
                        unit.source == TensorSource::measured
                            ? "measured"
                            : (unit.source == TensorSource::inferred ? "inferred" : "published"));
  }
  return text;
}

}  // namespace ptxact::golden
