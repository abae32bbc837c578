#include <algorithm>
#include <bitset>
#include <ptxact/golden/tensor_cases.hpp>
#include <ptxact/golden/tensor_faults.hpp>

#include "steps.hpp"

namespace ptxact::golden {
namespace {

using namespace tensor;

/// Names the classes in the order in which it is asked about them, so that each stands once, beside its test.
class Grader {
 public:
  Grader(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands)
      : form_(form), unit_(unit), operands_(operands) {
    if (is_float(form.a)) {
      grade_inputs();
      grade_result();
    } else {
      grade_integers();
    }
    if (form.scale_count != 0) grade_scales();
    if (form.sparse) grade_metadata();
    if (!unit.has_steps()) return;
    const std::size_t before_steps = next_;
    visit_steps(form, unit, operands, [&](const Step& step) {
      next_ = before_steps;
      grade_alignment(step);
      grade_sum(step);
    });
  }

  std::vector<const char*> names;
  std::bitset<64> hits;

 private:
  void mark(const char* name, bool hit) {
    if (next_ == names.size()) names.push_back(name);
    if (hit) hits.set(next_);
    ++next_;
  }

  /// Whether `test(a, b)` holds for the factors of any product.
  template <class Test>
  [[nodiscard]] bool any_product(const Test& test) const {
    for (int i = 0; i < form_.products(); ++i) {
      if (test(operands_.a.get(form_.a, i), operands_.b.get(form_.b, partner_in_b(form_, operands_.metadata, i))))
        return true;
    }
    return false;
  }

  void grade_inputs() {
    const Format a = format_of(form_.a);
    const Format b = format_of(form_.b);
    const Format c = format_of(form_.accumulator);
    mark("an element of A is subnormal",
         any_product([&](auto x, auto y) { return a.is_subnormal(x) && !b.is_zero(y); }));
    mark("an element of B is subnormal",
         any_product([&](auto x, auto y) { return b.is_subnormal(y) && !a.is_zero(x); }));
    mark("an element is NaN", any_product([&](auto x, auto y) { return a.is_nan(x) || b.is_nan(y); }));
    mark("an element is infinite", any_product([&](auto x, auto y) { return a.is_infinite(x) || b.is_infinite(y); }));
    mark("infinity times zero", any_product([&](auto x, auto y) {
           return (a.is_infinite(x) && b.is_zero(y)) || (a.is_zero(x) && b.is_infinite(y));
         }));
    mark("every product is zero", !any_product([&](auto x, auto y) { return !a.is_zero(x) && !b.is_zero(y); }));
    mark("c is -0", operands_.c == c.sign_bit());
    mark("c is subnormal", c.is_subnormal(operands_.c));
    mark("c is infinite", c.is_infinite(operands_.c));
    mark("c is NaN", c.is_nan(operands_.c));
  }

  void grade_result() {
    const Format format = format_of(form_.accumulator);
    const std::uint64_t result = dot(form_, unit_, operands_);
    const bool finite_inputs = format.is_finite(operands_.c) && !any_product([&](auto x, auto y) {
                                 return !format_of(form_.a).is_finite(x) || !format_of(form_.b).is_finite(y);
                               });
    mark("the result is zero", format.is_zero(result));
    mark("the result is subnormal", format.is_subnormal(result));
    mark("the result overflows", finite_inputs && format.is_infinite(result));
  }

  void grade_integers() {
    const std::int64_t sum = ptxact::detail::exact_integer_dot(form_, operands_);
    const auto top_bit = [](Type type, std::uint64_t bits) { return bits >> (lane_bits(type) - 1) != 0; };
    mark("both factors have their top bit set",
         any_product([&](auto x, auto y) { return top_bit(form_.a, x) && top_bit(form_.b, y); }));
    mark("the sum is zero", sum == 0);
    mark("the sum is the largest s32", sum == INT32_MAX);
    mark("the sum is the least s32", sum == INT32_MIN);
    mark("the sum is too large", sum > INT32_MAX);
    mark("the sum is too small", sum < INT32_MIN);
  }

  void grade_scales() {
    const auto any_scale = [&](unsigned mask, unsigned code) {
      for (int shift = 0; shift < 8 * form_.scale_count; shift += 8) {
        if (((operands_.scale_a >> shift) & mask) == code || ((operands_.scale_b >> shift) & mask) == code) return true;
      }
      return false;
    };
    const unsigned nan = form_.scale == Type::ue8m0 ? 0xff : 0x7f;
    mark("a scale is NaN", any_scale(nan, nan));
    mark("a scale has code 0", any_scale(nan, 0));
    mark("a scale has an exponent field of 0", form_.scale == Type::ue4m3 && any_scale(0x78, 0));
  }

  void grade_metadata() {
    const auto any_chunk = [&](const auto& test) {
      for (int chunk = 0; chunk < form_.chunks(); ++chunk) {
        if (test((operands_.metadata >> (4 * chunk)) & 3, (operands_.metadata >> ((4 * chunk) + 2)) & 3)) return true;
      }
      return false;
    };
    mark("a chunk picks its first half", any_chunk([](auto first, auto second) { return first + second == 1; }));
    mark("a chunk picks its second half", any_chunk([](auto first, auto second) { return first + second == 5; }));
    mark("a chunk picks from both halves", any_chunk([](auto first, auto second) { return first / 2 != second / 2; }));
    mark("a chunk's indices fall", any_chunk([](auto first, auto second) { return first > second; }));
  }

  void grade_alignment(const Step& step) {
    const int place = last_place(unit_, step);
    const int shared = place + unit_.fraction_bits;
    const Term& c = step.terms[step.count - 1];
    const auto any = [&](const auto& test) {
      return std::any_of(step.begin(), step.end() - 1, [&](const Term& term) {
        return term.kind == Term::Kind::finite && term.value.significand != 0 && test(term);
      });
    };
    const auto leading = [](const Term& term) { return ptxact::detail::leading_exponent(term.value); };
    const bool c_leads = c.kind == Term::Kind::finite && c.exponent == shared;
    const bool product_leads = any([&](const Term& term) { return term.exponent == shared; });
    mark("c alone sets the shared exponent", c_leads && !product_leads);
    mark("a product alone sets the shared exponent", product_leads && !c_leads);
    mark("the least exponent is the shared one",
         shared == unit_.least_exponent && any([&](const Term& term) { return term.exponent < shared; }));
    mark("a leading product's significand is 2 or more",
         any([&](const Term& term) { return term.exponent == shared && leading(term) > shared; }));
    mark("a leading product's significand is under 1",
         any([&](const Term& term) { return term.exponent == shared && leading(term) < shared; }));
    mark("a positive product loses bits",
         any([&](const Term& term) { return !term.value.negative && loses_bits(term, place); }));
    mark("a negative product loses bits",
         any([&](const Term& term) { return term.value.negative && loses_bits(term, place); }));
    mark("a product keeps only its leading bit", any([&](const Term& term) { return leading(term) == place; }));
    mark("a product just misses the cut", any([&](const Term& term) { return leading(term) == place - 1; }));
    mark("c loses bits", loses_bits(c, place));
  }

  void grade_sum(const Step& step) {
    const auto has_infinity = [&](bool negative) {
      return std::ranges::any_of(
          step, [=](const Term& term) { return term.kind == Term::Kind::infinite && term.value.negative == negative; });
    };
    mark("opposite infinities meet", has_infinity(false) && has_infinity(true));
    const bool finite = std::ranges::all_of(step, [](const Term& term) { return term.kind <= Term::Kind::finite; });
    const auto sum = ptxact::detail::sum_of_cut_terms(unit_, step);
    const bool has_terms =
        std::ranges::any_of(step, [&](const Term& term) { return ptxact::detail::cut_at(term, sum.exponent) != 0; });
    mark("the terms cancel to zero", finite && has_terms && sum.significand == 0);

    const bool counts = finite && sum.significand != 0;
    const Format format = ptxact::detail::result_format(form_.accumulator, unit_);
    const int leading = counts ? ptxact::detail::leading_exponent(sum) : 0;
    const int growth = leading - sum.exponent - unit_.fraction_bits;
    const int last = std::max(leading, 1 - format.bias()) - format.precision() + 1;
    const bool inexact = counts && part_below(sum, last).significand != 0;
    mark("the sum loses ten leading bits", counts && growth <= -10);
    mark("the sum carries three bits or more", counts && growth >= 3);
    mark("the sum does not fit the result", inexact);
    mark("the sum lies halfway between two results", inexact && part_below(sum, last - 1).significand == 0);
  }

  const TensorForm& form_;
  const TensorUnit& unit_;
  const DotOperands& operands_;
  std::size_t next_ = 0;
};

}  // namespace

TensorCoverage::TensorCoverage(const TensorForm& form, const TensorUnit& unit)
    : form_(form), unit_(unit), positions_(form, unit) {}

void TensorCoverage::add(const DotOperands& operands) {
  const Grader grader(form_, unit_, operands);
  hits_.resize(grader.names.size());
  for (std::size_t i = 0; i < hits_.size(); ++i) hits_[i] += grader.hits[i] ? 1 : 0;
  positions_.add(operands);
}

std::vector<CoverageClass> TensorCoverage::classes() const {
  constexpr std::uint64_t proofs = 1000;
  std::bitset<64> reachable;
  for (std::uint64_t i = 0; i < proofs; ++i) reachable |= Grader(form_, unit_, aimed_case(form_, 1, i)).hits;
  const std::vector<const char*> names = Grader(form_, unit_, aimed_case(form_, 1, 0)).names;
  std::vector<CoverageClass> classes;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::uint64_t hits = i < hits_.size() ? hits_[i] : 0;
    if (reachable[i] || hits != 0) classes.push_back({names[i], 0, hits});
  }
  std::ranges::move(positions_.classes(), std::back_inserter(classes));
  return classes;
}

}  // namespace ptxact::golden
