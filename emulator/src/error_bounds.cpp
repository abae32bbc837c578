#include "error_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <ptxact/detail/modifiers.hpp>
#include <ptxact/value.hpp>

namespace ptxact {
namespace {

struct Promise {
  double exact;
  double error;
};

Promise promise_for(const Form& form, double x, double y) {
  const Type type = form.result.type;
  const Format format = format_of(type);
  // No result can meet a relative bound below the normal range, so there it holds at that range's scale.
  const auto scale = [&](double exact) { return std::max(std::abs(exact), lane_value(type, format.min_normal())); };
  const auto relative = [&](double exact, double exponent) {
    return Promise{exact, scale(exact) * std::exp2(exponent)};
  };
  const auto in_ulps = [&](double exact, double count) {
    return Promise{exact, (count + 0.5) * std::ldexp(std::exp2(std::logb(scale(exact))), -format.fraction_bits)};
  };
  const auto periodic = [x](double exact) {
    const double turns = std::abs(x) / (2 * std::numbers::pi);
    return Promise{exact, turns <= 1 ? std::exp2(-20.5) : (turns <= 50 ? std::exp2(-14.7) : 2)};
  };
  const bool is_single = type == Type::f32;
  switch (form.op) {
    case Op::ex2: return is_single ? in_ulps(std::exp2(x), 2) : relative(std::exp2(x), type == Type::f16 ? -9.9 : -7);
    case Op::tanh:
      return is_single ? relative(std::tanh(x), -11)
                       : Promise{std::tanh(x), std::exp2(type == Type::f16 ? -10.987 : -8)};
    case Op::lg2: return x > 0.5 && x < 2 ? Promise{std::log2(x), 0x1p-22} : relative(std::log2(x), -22);
    case Op::sin: return periodic(std::sin(x));
    case Op::cos: return periodic(std::cos(x));
    case Op::sqrt: return relative(std::sqrt(x), -23);
    case Op::rsqrt: return relative(1 / std::sqrt(x), -22.9);
    case Op::rcp: return in_ulps(1 / x, 1);
    case Op::div: return in_ulps(x / y, 2);
    default: return {std::numeric_limits<double>::quiet_NaN(), 0};
  }
}

}  // namespace

bool is_within_error_bound(const Form& form, const Operands& inputs, std::uint64_t result) {
  const Type type = form.result.type;
  const Format format = format_of(type);
  if (type == Type::f64 || !format.is_finite(result) || (form.ftz && format.is_subnormal(result))) return false;
  if (form.op == Op::ex2 && format.is_negative(result)) return false;
  double values[2]{};
  for (int i = 0; i < form.source_count; ++i) {
    const std::uint64_t input = detail::flush_if(form.ftz, format, inputs[i]);
    if (!format.is_finite(input) || format.is_zero(input)) return false;
    values[i] = lane_value(type, input);
  }
  const Promise promise = promise_for(form, values[0], values[1]);
  return std::isfinite(promise.exact) && std::abs(lane_value(type, result) - promise.exact) <= promise.error;
}

}  // namespace ptxact
