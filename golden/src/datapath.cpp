#include "datapath.hpp"

#include <algorithm>
#include <ptxact/detail/arithmetic.hpp>
#include <ptxact/detail/conversion.hpp>

namespace ptxact::golden {

namespace model = ptxact::detail;

Terms terms_of(const Form& form, const Operands& inputs) {
  const auto source = [&](int i) {
    return model::flush_if(form.ftz, source_format(form, i), static_cast<std::uint32_t>(inputs[i]));
  };
  if (multiplies(form)) return {source(0), source(1), form.op == Op::fma ? source(2) : 0};
  return {source(0), source_format(form).one(), source(1) ^ (form.op == Op::sub ? result_format(form).sign_bit() : 0)};
}

std::optional<Summands> summands_of(const Form& form, const Operands& inputs) {
  const Format factor = source_format(form);
  const Format result = result_format(form);
  const auto [x, y, z] = terms_of(form, inputs);
  if (!factor.is_finite(x) || !factor.is_finite(y) || !result.is_finite(z)) return std::nullopt;
  return Summands{
      model::exact_product(model::unpack<std::uint64_t>(factor, x), model::unpack<std::uint64_t>(factor, y)),
      model::unpack<std::uint64_t>(result, z)};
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

std::optional<Value> unrounded(const Form& form, const Operands& inputs) {
  if (is_arithmetic(form)) {
    const auto summands = summands_of(form, inputs);
    if (!summands) return std::nullopt;
    return adds(form) ? sticky_sum(summands->product, summands->addend, form.rounding) : summands->product;
  }
  const auto bits = static_cast<std::uint32_t>(inputs.a);
  if (!is_float(form.source[0].type)) {
    const std::int64_t integer = integer_value(form.source[0].type, bits);
    return Value{integer < 0, 0, static_cast<std::uint64_t>(integer < 0 ? -integer : integer)};
  }
  const Format from = source_format(form);
  if (!from.is_finite(bits)) return std::nullopt;
  Value value = model::unpack<std::uint64_t>(from, model::flush_if(flushes_inputs(form), from, bits));
  if (result_format(form).is_scale) value.negative = false;
  return value;
}

std::uint32_t finish(const Form& form, const Value& value) {
  if (form.integral) {  // The source's format holds the integer, and converting that rounds no further.
    const Value integer = model::round_to_integer(value, form.rounding);
    return model::conversion_lane(form, {model::round_to(source_format(form), integer, Rounding::rz, false)});
  }
  return model::clamp_result(form, model::round_to(result_format(form), value, form.rounding, flushes_results(form)));
}

bool flushes_inputs(const Form& form) {
  return form.ftz && (form.op != Op::cvt || (form.source[0].type == Type::f32 && form.quirk != Quirk::ignores_ftz));
}

bool flushes_results(const Form& form) { return form.ftz && (form.op != Op::cvt || form.result.type == Type::f32); }

Cut::Cut(const Form& form, const Value& value) : negative(value.negative) {
  const Format to = result_format(form);
  const Value normal = model::normalise(value, 62);
  const int leading = normal.exponent + 62;
  if (form.integral) {
    last_place = std::max(leading - source_format(form).fraction_bits, 0);
  } else {
    last_place = (flushes_results(form) ? leading : std::max(leading, lowest_exponent(to))) + 1 - to.precision();
  }
  const std::uint64_t fixed = model::shift_right_sticky(normal.significand, last_place - rest_bits - normal.exponent);
  kept = fixed >> rest_bits;
  rest = fixed & ones(rest_bits);
}

}  // namespace ptxact::golden
