// `.ftz` on inputs, the clamps on results, and which NaN comes out.
#pragma once

#include <cstdint>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/form.hpp>

namespace ptxact::detail {

PTXACT_INLINE constexpr std::uint64_t flush_if(bool flush, Format format, std::uint64_t bits) {
  return bits &
         ~(format.magnitude_mask() & mask_if<std::uint64_t>(flush && format.magnitude(bits) < format.min_normal()));
}

/// Applies `.satfinite`, `.relu` and `.sat` to a result that is not NaN. The last two turn -0 into +0.
PTXACT_INLINE constexpr std::uint64_t clamp_result(const Form& form, std::uint64_t bits) {
  const Format format = format_of(form.result.type);
  if (form.satfinite) bits = (bits & format.sign_bit()) | smaller(format.magnitude(bits), format.max_finite());
  if (form.relu || form.sat) bits &= ~mask_if<std::uint64_t>(format.is_negative(bits));
  return form.sat ? smaller(bits, format.one()) : bits;
}

PTXACT_INLINE constexpr std::uint64_t nan_result(const Form& form) {
  return form.sat ? 0 : format_of(form.result.type).canonical_nan();
}

/// The NaN that `bits` becomes in the f64 unit, which keeps sign and payload and sets the quiet bit.
PTXACT_INLINE constexpr std::uint64_t quieted(Format format, std::uint64_t bits) {
  return bits | (format.min_normal() >> 1);
}

/// What the f64 unit gives for an invalid operation.
inline constexpr std::uint64_t f64_invalid = 0xfff8000000000000;

/// The NaN of an operation whose operands are given in order of precedence. Only f64 passes one on.
PTXACT_INLINE constexpr std::uint64_t nan_result(const Form& form, std::uint64_t first, std::uint64_t second = 0,
                                                 std::uint64_t third = 0) {
  if (form.result.type != Type::f64) return nan_result(form);
  const Format f64 = format_of(Type::f64);
  const std::uint64_t later = f64.is_nan(second) ? second : (f64.is_nan(third) ? third : f64_invalid);
  return quieted(f64, f64.is_nan(first) ? first : later);
}

}  // namespace ptxact::detail
