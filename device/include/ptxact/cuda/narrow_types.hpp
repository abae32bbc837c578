// __nv_fp8_e4m3, __nv_fp4x2_e2m1 and their kin. They saturate, and round to nearest; e8m0 rounds up.
#pragma once

#include <cstdint>
#include <ptxact/cuda/narrow_conversion.hpp>

// NOLINTBEGIN(*-reserved-identifier): as in CUDA.

namespace ptxact::detail {

template <Type Lane>
inline constexpr Narrowing default_narrowing{Lane, Lane == Type::ue8m0 ? Rounding::rp : Rounding::rn, true};

template <Type Lane>
constexpr float lane_as_float(std::uint32_t storage, int lane) {
  using Wide = std::conditional_t<Lane == Type::ue8m0, ::__nv_bfloat16, ::__half>;
  return from_raw_bits<Wide>(widen_lane(Lane, storage, lane));
}

template <Type Lane>
struct NarrowScalar {
  unsigned char __x;

  NarrowScalar() = default;
  explicit constexpr NarrowScalar(float a) : __x(default_narrowing<Lane>(a)) {}
  explicit constexpr NarrowScalar(double a) : __x(default_narrowing<Lane>(a)) {}
  explicit constexpr NarrowScalar(::__half a) : __x(default_narrowing<Lane>(::__half_raw{raw_bits(a)})) {}
  explicit constexpr NarrowScalar(::__nv_bfloat16 a) : __x(default_narrowing<Lane>(::__nv_bfloat16_raw{raw_bits(a)})) {}
  /// Rounding outward first changes nothing: e8m0 rounds that way, and the others saturate long before 2^24.
  template <integer_like Integer>
  explicit constexpr NarrowScalar(Integer a)
      : NarrowScalar(from_raw_bits<float>(from_integer(Type::f32, +a, a > 0 ? Rounding::rp : Rounding::rm))) {}

  explicit constexpr operator float() const { return lane_as_float<Lane>(__x, 0); }
  explicit constexpr operator double() const { return ptx<"cvt.f64.f32">(float(*this)); }
  explicit constexpr operator ::__half() const { return float(*this); }
  explicit constexpr operator ::__nv_bfloat16() const { return float(*this); }
  explicit constexpr operator bool() const { return !format_of(Lane).is_zero(__x); }
  template <integer_not_bool Integer>
  explicit constexpr operator Integer() const {
    return truncated_to<Integer>(Type::f32, raw_bits(float(*this)));
  }
};

template <Type Lane>
struct NarrowPair {
  register_t<2 * lane_bits(Lane)> __x;

  NarrowPair() = default;
  explicit constexpr NarrowPair(::float2 a) : __x(default_narrowing<Lane>(a)) {}
  explicit constexpr NarrowPair(::double2 a) : __x(default_narrowing<Lane>(a)) {}
  explicit constexpr NarrowPair(::__half2 a) : __x(default_narrowing<Lane>(::__half2_raw(a))) {}
  explicit constexpr NarrowPair(::__nv_bfloat162 a) : __x(default_narrowing<Lane>(::__nv_bfloat162_raw(a))) {}

  explicit constexpr operator ::float2() const { return {lane_as_float<Lane>(__x, 0), lane_as_float<Lane>(__x, 1)}; }
  explicit constexpr operator ::__half2() const { return {lane_as_float<Lane>(__x, 0), lane_as_float<Lane>(__x, 1)}; }
  explicit constexpr operator ::__nv_bfloat162() const {
    return {lane_as_float<Lane>(__x, 0), lane_as_float<Lane>(__x, 1)};
  }
};

template <Type Lane>
struct NarrowQuad {
  register_t<4 * lane_bits(Lane)> __x;

  NarrowQuad() = default;
  explicit constexpr NarrowQuad(::float4 a) : __x(join<::float2>({a.x, a.y}, {a.z, a.w})) {}
  explicit constexpr NarrowQuad(::double4 a) : __x(join<::double2>({a.x, a.y}, {a.z, a.w})) {}
  explicit constexpr NarrowQuad(::__half2 low, ::__half2 high) : __x(join(low, high)) {}
  explicit constexpr NarrowQuad(::__nv_bfloat162 low, ::__nv_bfloat162 high) : __x(join(low, high)) {}

  explicit constexpr operator ::float4() const {
    return {lane_as_float<Lane>(__x, 0), lane_as_float<Lane>(__x, 1), lane_as_float<Lane>(__x, 2),
            lane_as_float<Lane>(__x, 3)};
  }

 private:
  template <class Pair>
  static constexpr std::uint32_t join(Pair low, Pair high) {
    return NarrowPair<Lane>(low).__x | (std::uint32_t{NarrowPair<Lane>(high).__x} << (2 * lane_bits(Lane)));
  }
};

}  // namespace ptxact::detail

#define PTXACT_NARROW_TYPE(name, Base, type)               \
  struct name : ptxact::detail::Base<ptxact::Type::type> { \
    using Base::Base;                                      \
  };
#define PTXACT_NARROW_TYPES(fp, name, type)                  \
  PTXACT_NARROW_TYPE(__nv_##fp##_##name, NarrowScalar, type) \
  PTXACT_NARROW_TYPE(__nv_##fp##x2_##name, NarrowPair, type) \
  PTXACT_NARROW_TYPE(__nv_##fp##x4_##name, NarrowQuad, type)
PTXACT_NARROW_TYPES(fp8, e4m3, e4m3)
PTXACT_NARROW_TYPES(fp8, e5m2, e5m2)
PTXACT_NARROW_TYPES(fp8, e8m0, ue8m0)
PTXACT_NARROW_TYPES(fp6, e2m3, e2m3)
PTXACT_NARROW_TYPES(fp6, e3m2, e3m2)
PTXACT_NARROW_TYPES(fp4, e2m1, e2m1)
#undef PTXACT_NARROW_TYPE
#undef PTXACT_NARROW_TYPES

// NOLINTEND(*-reserved-identifier)
