#include "datapath.hpp"

#include <algorithm>
#include <ptxact/detail/arithmetic.hpp>
#include <ptxact/detail/conversion.hpp>
#include <ptxact/detail/division.hpp>

namespace ptxact::golden {

namespace model = ptxact::detail;

Terms terms_of(const Form& form, const Operands& inputs) {
  const auto source = [&](int i) { return model::flush_if(form.ftz, source_format(form, i), inputs[i]); };
  if (multiplies(form)) return {source(0), source(1), form.op == Op::fma ? source(2) : 0};
  return {source(0), source_format(form).one(), source(1) ^ (form.op == Op::sub ? result_format(form).sign_bit() : 0)};
}

std::optional<Summands> summands_of(const Form& form, const Operands& inputs) {
  const Format factor = source_format(form);
  const Format result = result_format(form);
  const auto [x, y, z] = terms_of(form, inputs);
  if (!factor.is_finite(x) || !factor.is_finite(y) || !result.is_finite(z)) return std::nullopt;
  return Summands{model::exact_product(model::unpack<Digits>(factor, x), model::unpack<Digits>(factor, y)),
                  model::unpack<Digits>(result, z)};
}

bool multiplies_zero_by_infinity(const Form& form, const Operands& inputs) {
  const Format factor = source_format(form);
  const auto [x, y, z] = terms_of(form, inputs);
  return (factor.is_zero(x) && factor.is_infinite(y)) || (factor.is_infinite(x) && factor.is_zero(y));
}

bool adds_opposite_infinities(const Form& form, const Operands& inputs) {
  const Format factor = source_format(form);
  const Format result = result_format(form);
  const auto [x, y, z] = terms_of(form, inputs);
  const auto [smaller, larger] = std::minmax({factor.magnitude(x), factor.magnitude(y)});
  return smaller != 0 && larger == factor.infinity() && result.is_infinite(z) &&
         factor.is_negative(x ^ y) != result.is_negative(z);
}

bool has_rounder(const Form& form) {
  if (form.op == Op::cvt) return (reads_floats(form) || is_float(form.result.type)) && fits_datapath(form);
  return is_float_arithmetic(form) || form.family == Family::divide;
}

namespace {

std::optional<Value> quotient_or_root(const Form& form, const Operands& inputs) {
  const Format format = result_format(form);
  const std::uint64_t x = form.op == Op::rcp ? format.one() : model::flush_if(flushes_inputs(form), format, inputs.a);
  const std::uint64_t y =
      form.op == Op::sqrt ? x : model::flush_if(flushes_inputs(form), format, inputs[form.source_count - 1]);
  if (!format.is_finite(x) || !format.is_finite(y) || format.is_zero(x) || format.is_zero(y)) return std::nullopt;
  if (form.op != Op::sqrt)
    return model::sticky_quotient(format, model::unpack<Digits>(format, x), model::unpack<Digits>(format, y));
  if (format.is_negative(x)) return std::nullopt;
  return model::sticky_root(format, model::unpack<Digits>(format, x));
}

}  // namespace

std::optional<Value> unrounded(const Form& form, const Operands& inputs) {
  if (is_arithmetic(form)) {
    const auto summands = summands_of(form, inputs);
    if (!summands) return std::nullopt;
    return adds(form) ? sticky_sum(summands->product, summands->addend, form.rounding) : summands->product;
  }
  if (form.op != Op::cvt) return quotient_or_root(form, inputs);
  const std::uint64_t bits = inputs.a;
  if (const Type type = form.source[0].type; !is_float(type)) {
    const bool negative = model::is_less(type, bits, 0);
    return Value{negative, 0, negative ? 0 - model::extended(type, bits) : bits};
  }
  const Format from = source_format(form);
  if (!from.is_finite(bits)) return std::nullopt;
  Value value = model::unpack<Digits>(from, model::flush_if(flushes_inputs(form), from, bits));
  if (result_format(form).is_scale) value.negative = false;
  return value;
}

std::uint64_t finish(const Form& form, const Value& value) {
  if (form.integral) {  // The source's format holds the integer, and converting that rounds no further.
    const Value integer = model::round_to_integer(value, form.rounding);
    return model::conversion_lane(form, {model::round_to(source_format(form), integer, Rounding::rz, false)});
  }
  return model::clamp_result(form, model::round_to(result_format(form), value, form.rounding, flushes_results(form)));
}

bool flushes_inputs(const Form& form) {
  if (form.op != Op::cvt) return flushes_results(form);
  return form.ftz && form.source[0].type == Type::f32 && form.quirk != Quirk::ignores_ftz;
}

bool flushes_results(const Form& form) {
  return form.ftz && (form.op == Op::cvt ? form.result.type == Type::f32
                                         : form.family != Family::divide || form.result.type != Type::f64);
}

Cut::Cut(const Form& form, const Value& value) : negative(value.negative) {
  const Format to = result_format(form);
  const Value normal = model::normalise(value, 126);
  const int leading = normal.exponent + 126;
  if (form.integral) {
    last_place = std::max(leading - source_format(form).fraction_bits, 0);
  } else {
    last_place = (flushes_results(form) ? leading : std::max(leading, lowest_exponent(to))) + 1 - to.precision();
  }
  const Digits fixed = model::shift_right_sticky(normal.significand, last_place - rest_bits - normal.exponent);
  kept = fixed >> rest_bits;
  rest = fixed & ones(rest_bits);
}

}  // namespace ptxact::golden
