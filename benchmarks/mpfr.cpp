// MPFR as an IEEE 754 emulator: the format's precision and exponent range, and subnormals.
#include <benchmark/benchmark.h>
#include <mpfr.h>

#include <cstdint>
#include <ptxact/detail/rounding.hpp>

#include "contenders.hpp"

namespace ptxact::benchmarks {
namespace {

void assign(mpfr_ptr number, Format format, std::uint32_t bits) {
  if (format.is_nan(bits)) return mpfr_set_nan(number);
  if (format.is_infinite(bits)) return mpfr_set_inf(number, format.is_negative(bits) ? -1 : 1);
  const auto value = detail::unpack<std::uint32_t>(format, bits);
  mpfr_set_ui_2exp(number, value.significand, value.exponent, MPFR_RNDN);
  mpfr_setsign(number, number, value.negative, MPFR_RNDN);
}

/// Stops at a `float`: packing the result's bits is left out, in MPFR's favour.
template <class Lane>
void arithmetic(const Form& form, const detail::Arrays& arrays) {
  const Format format = format_of(form.result.type);
  mpfr_set_emin(2 - format.bias() - format.fraction_bits);
  mpfr_set_emax(format.bias() + 1);
  mpfr_t x[max_sources];
  mpfr_t result;
  mpfr_inits2(format.precision(), x[0], x[1], x[2], result, nullptr);
  for (std::size_t lane = 0; lane < arrays.count * form.result.lanes; ++lane) {
    for (int i = 0; i < form.source_count; ++i) assign(x[i], format, static_cast<const Lane*>(arrays.source[i])[lane]);
    const int direction = form.op == Op::fma
                              ? mpfr_fma(result, x[0], x[1], x[2], MPFR_RNDN)
                              : (form.op == Op::add ? mpfr_add : mpfr_mul)(result, x[0], x[1], MPFR_RNDN);
    mpfr_subnormalize(result, direction, MPFR_RNDN);
    benchmark::DoNotOptimize(mpfr_get_flt(result, MPFR_RNDN));
  }
  mpfr_clears(x[0], x[1], x[2], result, nullptr);
}

}  // namespace

Loop mpfr_loop(const Form& form) {
  const bool is_plain = form.rounding == Rounding::rn && !form.ftz && !form.sat && !form.relu;
  const bool has_op = form.op == Op::add || form.op == Op::mul || form.op == Op::fma;
  if (!is_plain || !has_op || form.result.lanes != 2 || !is_float(form.result.type) || form.oob) return nullptr;
  return form.result.type == Type::f32 ? arithmetic<std::uint32_t> : arithmetic<std::uint16_t>;
}

}  // namespace ptxact::benchmarks
