// The __nv_cvt_* conversions to and from FP8, FP6, FP4 and e8m0.
#pragma once

#include <cassert>
#include <cstdint>
#include <ptxact/cuda/half_types.hpp>

// NOLINTBEGIN(*-reserved-identifier, *-enum-size): as in CUDA.

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 };
enum __nv_fp4_interpretation_t { __NV_E2M1 };

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;
using __nv_fp6_storage_t = unsigned char;
using __nv_fp6x2_storage_t = unsigned short;
using __nv_fp6x4_storage_t = unsigned;
using __nv_fp4_storage_t = unsigned char;
using __nv_fp4x2_storage_t = unsigned char;
using __nv_fp4x4_storage_t = unsigned short;

namespace ptxact::detail {

constexpr Type type_of(__nv_fp8_interpretation_t kind) { return kind == __NV_E4M3 ? Type::e4m3 : Type::e5m2; }
constexpr Type type_of(__nv_fp6_interpretation_t kind) { return kind == __NV_E2M3 ? Type::e2m3 : Type::e3m2; }
constexpr Type type_of(__nv_fp4_interpretation_t /*kind*/) { return Type::e2m1; }

/// A conversion to a narrow type, from any of CUDA's sources.
struct Narrowing {
  Type to;
  Rounding rounding;
  bool satfinite;

  constexpr std::uint32_t operator()(float a) const { return convert(to, Type::f32, raw_bits(a), rounding, satfinite); }
  constexpr std::uint32_t operator()(::__half_raw a) const { return convert(to, Type::f16, a.x, rounding, satfinite); }
  constexpr std::uint32_t operator()(::__nv_bfloat16_raw a) const {
    return convert(to, Type::bf16, a.x, rounding, satfinite);
  }
  constexpr std::uint32_t operator()(double a) const {
    const std::uint64_t bits = raw_bits(a);
    if (!format_of(Type::f64).is_nan(bits)) return convert(to, Type::f64, bits, rounding, satfinite);
    if (to != Type::e4m3 && to != Type::e5m2) return format_of(to).canonical_nan();
    // CUDA's software keeps a double NaN's sign, and for e5m2 the second bit of its fraction.
    return ((bits >> 56) & 0x80) | 0x7e | (to == Type::e4m3 ? 1 : (bits >> 50) & 1);
  }

  constexpr std::uint32_t operator()(::float2 a) const { return pair(a.x, a.y); }
  constexpr std::uint32_t operator()(::double2 a) const { return pair(a.x, a.y); }
  constexpr std::uint32_t operator()(::__half2_raw a) const { return pair<::__half_raw>({a.x}, {a.y}); }
  constexpr std::uint32_t operator()(::__nv_bfloat162_raw a) const { return pair<::__nv_bfloat16_raw>({a.x}, {a.y}); }

  template <class T>
  constexpr std::uint32_t pair(T low, T high) const {
    return (*this)(low) | ((*this)(high) << lane_bits(to));
  }
};

constexpr Narrowing narrowing(__nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {
  return {type_of(kind), Rounding::rn, saturation == __NV_SATFINITE};
}

/// FP6 and FP4.
template <class Interpretation>
constexpr Narrowing narrowing(Interpretation kind, cudaRoundMode mode) {
  assert(mode == cudaRoundNearest || mode == cudaRoundZero);
  return {type_of(kind), mode == cudaRoundNearest ? Rounding::rn : Rounding::rz, true};
}

/// e8m0.
constexpr Narrowing narrowing(__nv_saturation_t saturation, cudaRoundMode mode) {
  assert(mode == cudaRoundZero || mode == cudaRoundPosInf);
  return {Type::ue8m0, mode == cudaRoundPosInf ? Rounding::rp : Rounding::rz, saturation == __NV_SATFINITE};
}

/// One lane of `storage` as f16, or for e8m0 as bf16.
constexpr unsigned short widen_lane(Type from, std::uint32_t storage, int lane) {
  return convert(from == Type::ue8m0 ? Type::bf16 : Type::f16, from, Shape{from, 4}.lane(storage, lane));
}

}  // namespace ptxact::detail

#define PTXACT_NARROW(name, Storage, Source, First, Second) \
  inline Storage name(Source a, First first, Second second) { return ptxact::detail::narrowing(first, second)(a); }
#define PTXACT_NARROW_FLOATS(to, storage, First, Second)                                                    \
  PTXACT_NARROW(__nv_cvt_float_to_##to, __nv_##storage##_storage_t, float, First, Second)                   \
  PTXACT_NARROW(__nv_cvt_double_to_##to, __nv_##storage##_storage_t, double, First, Second)                 \
  PTXACT_NARROW(__nv_cvt_bfloat16raw_to_##to, __nv_##storage##_storage_t, __nv_bfloat16_raw, First, Second) \
  PTXACT_NARROW(__nv_cvt_float2_to_##to##x2, __nv_##storage##x2_storage_t, float2, First, Second)           \
  PTXACT_NARROW(__nv_cvt_double2_to_##to##x2, __nv_##storage##x2_storage_t, double2, First, Second)
#define PTXACT_CONVERSIONS(fp, First, Second)                                                                      \
  PTXACT_NARROW_FLOATS(fp, fp, First, Second)                                                                      \
  PTXACT_NARROW(__nv_cvt_halfraw_to_##fp, __nv_##fp##_storage_t, __half_raw, First, Second)                        \
  PTXACT_NARROW(__nv_cvt_halfraw2_to_##fp##x2, __nv_##fp##x2_storage_t, __half2_raw, First, Second)                \
  PTXACT_NARROW(__nv_cvt_bfloat16raw2_to_##fp##x2, __nv_##fp##x2_storage_t, __nv_bfloat162_raw, First, Second)     \
  inline __half_raw __nv_cvt_##fp##_to_halfraw(__nv_##fp##_storage_t a, __nv_##fp##_interpretation_t kind) {       \
    return {ptxact::detail::widen_lane(ptxact::detail::type_of(kind), a, 0)};                                      \
  }                                                                                                                \
  inline __half2_raw __nv_cvt_##fp##x2_to_halfraw2(__nv_##fp##x2_storage_t a, __nv_##fp##_interpretation_t kind) { \
    const ptxact::Type from = ptxact::detail::type_of(kind);                                                       \
    return {ptxact::detail::widen_lane(from, a, 0), ptxact::detail::widen_lane(from, a, 1)};                       \
  }

PTXACT_CONVERSIONS(fp8, __nv_saturation_t, __nv_fp8_interpretation_t)
PTXACT_CONVERSIONS(fp6, __nv_fp6_interpretation_t, cudaRoundMode)
PTXACT_CONVERSIONS(fp4, __nv_fp4_interpretation_t, cudaRoundMode)
PTXACT_NARROW_FLOATS(e8m0, fp8, __nv_saturation_t, cudaRoundMode)
PTXACT_NARROW(__nv_cvt_bfloat162raw_to_e8m0x2, __nv_fp8x2_storage_t, __nv_bfloat162_raw, __nv_saturation_t,
              cudaRoundMode)
#undef PTXACT_NARROW
#undef PTXACT_NARROW_FLOATS
#undef PTXACT_CONVERSIONS

inline __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t a) {
  return ptxact::detail::from_raw_bits<__nv_bfloat162_raw>(ptxact::ptx<"cvt.rn.bf16x2.ue8m0x2">(a));
}
inline __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t a) { return {__nv_cvt_e8m0x2_to_bf162raw(a).x}; }

// NOLINTEND(*-reserved-identifier, *-enum-size)
