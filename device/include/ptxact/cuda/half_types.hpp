// half, half2, nv_bfloat16 and nv_bfloat162.
#pragma once

#include <cstdint>
#include <ptxact/cuda/encoding.hpp>
#include <ptxact/cuda/vector_types.hpp>
#include <type_traits>

// NOLINTBEGIN(*-reserved-identifier, *-macro-parentheses, *-explicit-*): as in CUDA.

// clang-format off
struct __half_raw { unsigned short x; };
struct __nv_bfloat16_raw { unsigned short x; };
struct alignas(4) __half2_raw { unsigned short x, y; };
struct alignas(4) __nv_bfloat162_raw { unsigned short x, y; };
// clang-format on

namespace ptxact::detail {

template <class T>
concept integer_like = std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

template <class T>
concept integer_not_bool = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// What the two 16-bit types share. As in CUDA, every conversion is implicit.
template <Type Lane, class Raw>
class CudaScalar {
 public:
  CudaScalar() = default;
  constexpr CudaScalar(const Raw& raw) : __x(raw.x) {}
  constexpr CudaScalar(float value) : __x(convert(Lane, Type::f32, raw_bits(value))) {}
  constexpr CudaScalar(double value) : __x(convert(Lane, Type::f64, raw_bits(value))) {}
  template <integer_like Integer>
  constexpr CudaScalar(Integer value) : __x(from_integer(Lane, +value, Rounding::rn)) {}

  constexpr operator Raw() const { return {__x}; }
  operator Raw() const volatile { return {__x}; }
  constexpr operator bool() const { return !format_of(Lane).is_zero(__x); }
  constexpr operator float() const {
    return from_raw_bits<float>(Lane == Type::f16 ? ptx<"cvt.f32.f16">(__x) : ptx<"cvt.f32.bf16">(__x));
  }
  template <integer_not_bool Integer>
  constexpr operator Integer() const {
    return truncated_to<Integer>(Lane, __x);
  }

 protected:
  unsigned short __x;
};

template <class Scalar, class Raw>
struct alignas(4) CudaPair {
  Scalar x;
  Scalar y;

  CudaPair() = default;
  constexpr CudaPair(const Scalar& low, const Scalar& high) : x(low), y(high) {}
  constexpr CudaPair(const Raw& raw) : x(from_raw_bits<Scalar>(raw.x)), y(from_raw_bits<Scalar>(raw.y)) {}
  constexpr operator Raw() const { return {raw_bits(x), raw_bits(y)}; }
};

}  // namespace ptxact::detail

#define PTXACT_FLOAT16(name, pair, type, Other)                                    \
  struct name : ptxact::detail::CudaScalar<ptxact::Type::type, name##_raw> {       \
    using CudaScalar::CudaScalar;                                                  \
    name() = default;                                                              \
    explicit constexpr name(const Other& other);                                   \
    constexpr name& operator=(const name##_raw& raw) { return *this = name(raw); } \
    void operator=(const name##_raw& raw) volatile { __x = raw.x; }                \
  };                                                                               \
  struct pair : ptxact::detail::CudaPair<name, pair##_raw> {                       \
    using CudaPair::CudaPair;                                                      \
  };
PTXACT_FLOAT16(__half, __half2, f16, __nv_bfloat16)
PTXACT_FLOAT16(__nv_bfloat16, __nv_bfloat162, bf16, __half)
#undef PTXACT_FLOAT16

constexpr __half::__half(const __nv_bfloat16& other)
    : CudaScalar(__half_raw{ptxact::ptx<"cvt.rn.f16.bf16", unsigned short>(other)}) {}
constexpr __nv_bfloat16::__nv_bfloat16(const __half& other)
    : CudaScalar(__nv_bfloat16_raw{ptxact::ptx<"cvt.rn.bf16.f16", unsigned short>(other)}) {}

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)

/// Calls `macro(scalar, pair, PTX type, ...)` for both 16-bit types.
#define PTXACT_EACH_FLOAT16(macro, ...) \
  macro(__half, __half2, f16, __VA_ARGS__) macro(__nv_bfloat16, __nv_bfloat162, bf16, __VA_ARGS__)

// NOLINTEND(*-reserved-identifier, *-macro-parentheses, *-explicit-*)
