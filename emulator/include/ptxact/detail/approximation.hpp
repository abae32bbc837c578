// The approximate forms on one lane: the special-function unit, within the instructions that ptxas 13.0 puts around it.
#pragma once

#include <cstdint>
#include <ptxact/detail/arithmetic.hpp>
#include <ptxact/detail/special_units.hpp>

namespace ptxact::detail {
namespace special {

inline constexpr std::uint32_t minus_126 = 0xc2fc0000;
inline constexpr std::uint32_t minus_24 = 0xc1c00000;

/// An f64's high word, as the unit reads and writes it.
inline constexpr std::uint32_t high_hidden = 0x00100000;
inline constexpr std::uint32_t high_one = 0x3ff00000;
inline constexpr std::uint32_t high_infinity = 0x7ff00000;

PTXACT_INLINE constexpr std::uint32_t two_to(int exponent) { return one + (exponent * hidden); }
PTXACT_INLINE constexpr std::uint64_t two_to_in_f64(int exponent) { return (std::uint64_t{1023} + exponent) << 52; }

/// An instruction that rounds to nearest. It is not forced inline, since a sequence has several.
template <Op Operation, Type Lane, bool Flush = false>
PTXACT_HOST_DEVICE constexpr std::uint64_t step(std::uint64_t a, std::uint64_t b, std::uint64_t c = 0) {
  constexpr Shape shape{Lane, 1};
  constexpr Form form{.op = Operation, .source = {shape, shape, shape}, .result = shape, .ftz = Flush};
  return arithmetic_lane(form, {a, b, c});
}

PTXACT_INLINE constexpr std::uint32_t product(std::uint32_t a, std::uint32_t b, bool flush = false) {
  return flush ? step<Op::mul, Type::f32, true>(a, b) : step<Op::mul, Type::f32>(a, b);
}

PTXACT_INLINE constexpr bool is_tiny(std::uint32_t x) { return (x & ~sign) < hidden; }

/// A divisor whose reciprocal the unit would flush.
PTXACT_INLINE constexpr bool is_huge(std::uint32_t x) { return (x & ~sign) > two_to(126); }

PTXACT_INLINE constexpr std::uint32_t power_of_two(std::uint32_t x, bool flush) {
  if (flush || x <= minus_126) return ex2_unit(x);
  const std::uint32_t root = ex2_unit(product(x, two_to(-1)));
  return product(root, root);
}

PTXACT_INLINE constexpr std::uint32_t reciprocal(std::uint32_t x, bool flush) {
  if (flush || !(is_tiny(x) || is_huge(x))) return rcp_unit(x);
  const std::uint32_t scale = two_to(is_tiny(x) ? 24 : -2);
  return product(rcp_unit(product(x, scale)), scale);
}

PTXACT_INLINE constexpr std::uint32_t quotient(const Form& form, std::uint32_t a, std::uint32_t b) {
  const bool scales_up = !form.ftz && is_tiny(b);
  if (scales_up || (form.accuracy == Accuracy::full && is_huge(b))) {
    const std::uint32_t scale = two_to(scales_up ? 24 : -2);
    a = product(a, scale, form.ftz);
    b = product(b, scale, form.ftz);
  }
  return product(a, rcp_unit(b), form.ftz);
}

PTXACT_INLINE constexpr std::uint32_t in_f32(const Form& form, std::uint32_t a, std::uint32_t b) {
  const bool is_scaled = !form.ftz && is_tiny(a);
  const auto scaled = [a] { return product(a, two_to(24)); };
  switch (form.op) {
    case Op::ex2: return power_of_two(a, form.ftz);
    case Op::lg2: return is_scaled ? step<Op::add, Type::f32>(lg2_unit(scaled()), minus_24) : lg2_unit(a);
    case Op::rsqrt: return is_scaled ? product(rsqrt_unit(scaled()), two_to(12)) : rsqrt_unit(a);
    case Op::sqrt: return is_scaled ? product(sqrt_unit(scaled()), two_to(-12)) : sqrt_unit(a);
    case Op::rcp: return reciprocal(a, form.ftz);
    case Op::sin: return sin_unit(a);
    case Op::cos: return cos_unit(a);
    case Op::tanh: return tanh_unit(a);
    default: return quotient(form, a, b);
  }
}

/// The lane is widened for the unit, whose result is truncated.
PTXACT_INLINE constexpr std::uint64_t in_16_bits(Op op, Format format, std::uint32_t bits) {
  constexpr Format single = format_of(Type::f32);
  if (format.is_nan(bits)) return format.canonical_nan();
  const std::uint32_t x = format.is_infinite(bits)
                              ? infinity | ((bits << 16) & sign)
                              : round_to(single, unpack<std::uint32_t>(format, bits), Rounding::rz, false);
  const std::uint32_t y = op == Op::ex2 ? ex2_unit(x) : tanh_unit(x);
  if (y >= two_to(format.bias() + 1) && y < sign) return format.infinity();
  return round_to(format, unpack<std::uint32_t>(single, y), Rounding::rz, false);
}

/// Computed at first use. The last entry lets a 32-bit gather read the one before it.
template <Op Operation, Type Half>
const std::uint16_t* all_results() {
  alignas(4) static std::uint16_t results[0x10001];
  [[maybe_unused]] static const bool filled = [] {
    for (std::uint32_t bits = 0; bits <= 0xffff; ++bits) results[bits] = in_16_bits(Operation, format_of(Half), bits);
    return true;
  }();
  return results;
}

/// All 65,536 results of a 16-bit form. The host looks one up in a tenth of the time that it takes to compute.
inline const std::uint16_t* all_results(const Form& form) {
  const bool is_f16 = form.result.type == Type::f16;
  if (form.op == Op::ex2) return is_f16 ? all_results<Op::ex2, Type::f16>() : all_results<Op::ex2, Type::bf16>();
  return is_f16 ? all_results<Op::tanh, Type::f16>() : all_results<Op::tanh, Type::bf16>();
}

/// An f32 from 1/2 to 1, cut to a high word.
PTXACT_INLINE constexpr std::uint32_t as_high_word(std::uint32_t x) { return (x >> 3) + high_one - (one >> 3); }

PTXACT_INLINE constexpr std::uint32_t rcp_seed(std::uint32_t high) {
  const std::uint32_t magnitude = high & ~sign;
  if (magnitude > high_infinity) return nan;
  if (magnitude < high_hidden) return (high & sign) | high_infinity;
  if (magnitude > high_one + (1022 * high_hidden)) return high & sign;
  return (high & sign) | (as_high_word(rcp_unit(one | ((high << 3) & fraction))) + high_one - (high & high_infinity));
}

PTXACT_INLINE constexpr std::uint32_t rsqrt_seed(std::uint32_t high) {
  if ((high & ~sign) < high_hidden) return (high & sign) | high_infinity;
  if (high >= high_infinity) return high == high_infinity ? 0 : nan;
  const auto above_one = static_cast<std::int32_t>(high - high_one);
  const std::uint32_t reduced = one + ((above_one & ((2 * high_hidden) - 1)) << 3);
  return as_high_word(rsqrt_unit(reduced)) - ((above_one >> 1) & ~(high_hidden - 1));
}

/// One third-order step from the seed y: `y + (3e/8 + 1/2) * (y * e)`, where `e = 1 - a * y^2`.
PTXACT_HOST_DEVICE constexpr std::uint64_t refined_rsqrt(std::uint64_t a) {
  constexpr Format format = format_of(Type::f64);
  constexpr std::uint64_t three_eighths = 0x3fd8000000000000;
  if (format.is_nan(a)) return quieted(format, a);
  if (format.is_zero(a) || a == format.infinity()) return a ^ format.infinity();
  if (format.is_negative(a)) return quieted(format, format.sign_bit() | format.infinity());
  const bool is_scaled = format.is_subnormal(a);
  if (is_scaled) a = step<Op::mul, Type::f64>(a, two_to_in_f64(54));
  const std::uint64_t y = std::uint64_t{rsqrt_seed(a >> 32)} << 32;
  const std::uint64_t e = step<Op::fma, Type::f64>(a ^ format.sign_bit(), step<Op::mul, Type::f64>(y, y), format.one());
  const std::uint64_t factor = step<Op::fma, Type::f64>(e, three_eighths, two_to_in_f64(-1));
  const std::uint64_t result = step<Op::fma, Type::f64>(factor, step<Op::mul, Type::f64>(y, e), y);
  return is_scaled ? step<Op::mul, Type::f64>(result, two_to_in_f64(27)) : result;
}

}  // namespace special

PTXACT_INLINE constexpr std::uint64_t approximation_lane(const Form& form, const Operands& inputs) {
  using namespace special;
  if (form.result.type == Type::f32) return in_f32(form, inputs.a, inputs.b);
  if (form.result.type != Type::f64) {
#ifndef __CUDA_ARCH__
    if (!__builtin_is_constant_evaluated()) return all_results(form)[inputs.a & 0xffff];
#endif
    return in_16_bits(form.op, format_of(form.result.type), inputs.a);
  }
  if (!form.ftz) return refined_rsqrt(inputs.a);
  return std::uint64_t{form.op == Op::rcp ? rcp_seed(inputs.a >> 32) : rsqrt_seed(inputs.a >> 32)} << 32;
}

}  // namespace ptxact::detail
