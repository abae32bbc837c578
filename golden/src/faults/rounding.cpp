// Faults in the adder and the rounder.
#include <algorithm>
#include <cmath>
#include <ptxact/detail/arithmetic.hpp>
#include <ptxact/value.hpp>

#include "library.hpp"

namespace ptxact::golden {
namespace {

namespace model = ptxact::detail;

constexpr int f64_precision = 53;
constexpr int x87_precision = 64;

Value nearest_with(int precision, const Value& value) {
  const Value normal = model::normalise(value, 126);
  const int dropped = 127 - precision;
  return {value.negative, normal.exponent + dropped,
          model::round_off(normal.significand, dropped, Rounding::rn, value.negative)};
}

/// An overflow is left for the second rounding to find.
Value nearest_in(Type type, const Value& value) {
  const Format format = format_of(type);
  const Bits bits = model::round_to(format, value, Rounding::rn, false);
  return format.is_finite(bits) ? model::unpack<Digits>(format, bits) : value;
}

Bits through_f64(const Form& form, const Value& value) { return finish(form, nearest_with(f64_precision, value)); }

Bits through_wider_format(const Form& form, const Value& value) {
  if (form.result.type == Type::f64) return finish(form, nearest_with(x87_precision, value));
  return form.result.type == Type::f32 ? through_f64(form, value) : finish(form, nearest_in(Type::f32, value));
}

bool has_middle_format(const Form& form) {
  const int result_bits = lane_bits(form.result.type);
  const Type from = form.source[0].type;
  if (form.op != Op::cvt || !rounds_to_format(form)) return false;
  return from == Type::f32 ? result_bits <= 8 && !result_format(form).is_scale
                           : result_bits == 16 && (from == Type::f64 || !is_float(from));
}

Bits through_middle_format(const Form& form, const Value& value) {
  return finish(form, nearest_in(form.source[0].type == Type::f32 ? Type::f16 : Type::f32, value));
}

Bits unfused(const Form& form, const Operands& inputs) {
  const auto summands = summands_of(form, inputs);
  if (!summands) return right_lane(form, inputs);
  Form sum = form;
  sum.op = Op::add;
  sum.source[0] = sum.source[1] = form.result;
  return right_lane(sum, {model::round_to(result_format(form), summands->product, form.rounding, form.ftz), inputs.c});
}

/// The adder has a guard and a round bit, and nothing below them.
Bits without_alignment_sticky(const Form& form, const Operands& inputs) {
  auto summands = summands_of(form, inputs);
  if (!summands || summands->product.significand == 0 || summands->addend.significand == 0) {
    return right_lane(form, inputs);
  }
  auto& [product, addend] = *summands;
  const int larger = std::max(leading_exponent(product), leading_exponent(addend));
  Value& smaller = leading_exponent(product) == larger ? addend : product;
  smaller.significand &=
      ~Digits{0} << std::clamp(larger - result_format(form).precision() - 1 - smaller.exponent, 0, 127);
  return finish(form, sticky_sum(product, addend, form.rounding));
}

Bits with_short_normaliser(const Form& form, const Operands& inputs) {
  const auto summands = summands_of(form, inputs);
  if (!summands || summands->addend.significand == 0) return right_lane(form, inputs);
  Value sum = sticky_sum(summands->product, summands->addend, form.rounding);
  const int reach = result_format(form).precision() - 2;
  if (sum.significand != 0 && leading_exponent(summands->addend) - leading_exponent(sum) > reach) sum.significand = 0;
  return finish(form, sum);
}

Bits subtracting_backwards(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.a ^ source_format(form).sign_bit(), inputs.b ^ result_format(form).sign_bit()});
}

Bits without_sticky(const Form& form, const Value& value) {
  Cut cut(form, value);
  cut.rest &= Cut::half;
  return finish(form, cut.value());
}

Bits ties_toward_zero(const Form& form, const Value& value) {
  Cut cut(form, value);
  if (cut.rest == Cut::half) cut.rest = 0;
  return finish(form, cut.value());
}

Bits rounding_the_magnitude(const Form& form, const Value& value) {
  Form changed = form;
  if (value.negative) changed.rounding = form.rounding == Rounding::rm ? Rounding::rp : Rounding::rm;
  return finish(changed, value);
}

Bits without_rounding_carry(const Form& form, const Value& value) {
  Cut cut(form, value);
  const int precision = result_format(form).precision();
  if (cut.kept == ones(precision) && cut.rounds_up(form.rounding)) {
    cut.kept = std::uint64_t{1} << (precision - 1);
    cut.rest = 0;
  }
  return finish(form, cut.value());
}

Bits rounding_before_denormalising(const Form& form, const Value& value) {
  return finish(form, nearest_with(result_format(form).precision(), value));
}

double true_value(Op op, double x, double y) {
  switch (op) {
    case Op::ex2: return std::exp2(x);
    case Op::lg2: return std::log2(x);
    case Op::sin: return std::sin(x);
    case Op::cos: return std::cos(x);
    case Op::tanh: return std::tanh(x);
    case Op::sqrt: return std::sqrt(x);
    case Op::rsqrt: return 1 / std::sqrt(x);
    case Op::rcp: return 1 / x;
    default: return x / y;
  }
}

/// The true function to 40 bits, so that the last bits of a maths library do not count.
Bits correctly_rounded(const Form& form, const Operands& inputs) {
  const auto input = [&](Bits bits) {
    return lane_value(form.source[0].type, model::flush_if(form.ftz, source_format(form), bits));
  };
  const double y = true_value(form.op, input(inputs.a), input(inputs.b));
  if (!std::isfinite(y)) return right_lane(form, inputs);
  int exponent = 0;
  const auto digits = static_cast<std::uint64_t>(std::llround(std::ldexp(std::frexp(std::abs(y), &exponent), 40)));
  return finish(form, {std::signbit(y), exponent - 40, digits});
}

Bits reversing_random_bits(const Form& form, const Operands& inputs) {
  return right_lane(form, {inputs.a, model::reversed(inputs.b) >> (64 - model::random_bit_count(form))});
}

bool is_stochastic(const Form& form) { return form.rounding == Rounding::rs; }
bool is_fma(const Form& form) { return form.op == Op::fma; }
bool to_nearest(const Form& form) { return has_rounder(form) && !is_directed(form); }
bool to_nearest_even(const Form& form) { return has_rounder(form) && form.rounding == Rounding::rn; }
}  // namespace

std::vector<Fault> rounding_faults() {
  return {
      {"rounds twice", adds_floats, finishing<through_wider_format>},
      {"rounds twice, through f64", [](const Form& form) { return is_fma(form) && lane_bits(form.result.type) == 16; },
       finishing<through_f64>},
      {"converts through a middle format", has_middle_format, finishing<through_middle_format>},
      {"rounds the product before adding", is_fma, unfused},
      {"drops the bits shifted out in alignment", adds_floats, without_alignment_sticky},
      {"turns deep cancellation into zero", adds_floats, with_short_normaliser},
      {"subtracts the wrong way round", [](const Form& form) { return form.op == Op::sub && reads_floats(form); },
       subtracting_backwards},
      {"loses the sticky bit", has_rounder, finishing<without_sticky>},
      {"rounds ties away from zero", to_nearest_even, as_if<&Form::rounding, Rounding::rna>},
      {"rounds ties toward zero", to_nearest, finishing<ties_toward_zero>},
      {"truncates", [](const Form& form) { return has_rounder(form) || is_stochastic(form); },
       as_if<&Form::rounding, Rounding::rz>},
      {"always rounds to nearest even",
       [](const Form& form) { return (has_rounder(form) || is_stochastic(form)) && !to_nearest_even(form); },
       as_if<&Form::rounding, Rounding::rn>},
      {"rounds up or down without regard to sign",
       [](const Form& form) { return form.rounding == Rounding::rm || form.rounding == Rounding::rp; },
       finishing<rounding_the_magnitude>},
      {"loses the carry out of rounding", rounds_to_format, finishing<without_rounding_carry>},
      {"rounds subnormal results twice", [](const Form& form) { return to_nearest_even(form) && !form.integral; },
       finishing<rounding_before_denormalising>},
      {"reverses the random bits", is_stochastic, reversing_random_bits},
      {"rounds the true function in place of the approximation",
       [](const Form& form) { return form.family == Family::approx && form.result.type != Type::f64; },
       correctly_rounded},
  };
}

}  // namespace ptxact::golden
