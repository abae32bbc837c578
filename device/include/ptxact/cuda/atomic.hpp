// Atomic operations on global and shared memory. Each gives the value that it found.
#pragma once

#include <ptxact/cuda/half_arithmetic.hpp>
#include <ptxact/cuda/integer.hpp>
#include <ptxact/cuda/thread.hpp>
#include <type_traits>

// NOLINTBEGIN(*-macro-parentheses): the arguments are types.

namespace ptxact::detail {

template <class T, class Function>
T update_atomically(T* address, Function function) {
  using Bits [[gnu::may_alias]] = register_t<8 * sizeof(T)>;
  auto* const word = reinterpret_cast<Bits*>(address);
  Bits found = __atomic_load_n(word, __ATOMIC_RELAXED);
  Bits next = 0;
  do {
    next = raw_bits<T>(function(from_raw_bits<T>(found)));
  } while (!__atomic_compare_exchange_n(word, &found, next, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  // A thread that changed nothing may be waiting for another, which must get its turn.
  if (next == found) yield_thread();
  return from_raw_bits<T>(found);
}

/// The GPU flushes subnormals in global memory, and keeps them in shared memory.
inline float atomic_sum(const float* address, float a, float b) {
  const float kept = ptx<"add.f32">(a, b);
  const float flushed = ptx<"add.ftz.f32">(a, b);
  return raw_bits(kept) == raw_bits(flushed) || is_shared(address) ? kept : flushed;
}

/// In global memory the GPU passes on a NaN as it is, where `add` would make it quiet.
inline double atomic_sum(const double* address, double a, double b) {
  const double passed = format_of(Type::f64).is_nan(raw_bits(b)) ? b : a;
  return format_of(Type::f64).is_nan(raw_bits(passed)) && !is_shared(address) ? passed : ptx<"add.f64">(a, b);
}

/// Each element is atomic, and the whole is not. The GPU has these for global memory alone.
template <class Vector>
Vector add_elements_atomically(const Call& call, Vector* address, Vector value) {
  if (is_shared(address)) fail_thread(call, "a vector of floats must be in global memory");
  struct Elements {
    float at[sizeof(Vector) / sizeof(float)];
  };
  auto elements = __builtin_bit_cast(Elements, value);
  auto* next = reinterpret_cast<float*>(address);
  for (float& element : elements.at) {
    element = update_atomically(next++, [=](float found) { return ptx<"add.ftz.f32">(found, element); });
  }
  return __builtin_bit_cast(Vector, elements);
}

template <class T>
concept atomic_in_128_bits = sizeof(T) == 16 && alignof(T) >= 16 && std::is_trivially_copyable_v<T>;

/// The host's 128-bit atomics need another library, so these take a lock.
inline bool wide_atomics_are_locked = false;

/// Stores `value` if there is no `expected`, or if that has the bits found.
template <class T>
T swap_128_bits(T* address, const T* expected, const T& value) {
  while (__atomic_test_and_set(&wide_atomics_are_locked, __ATOMIC_SEQ_CST)) {
  }
  const T found = *address;
  const auto is_found = [&](const T& other) {
    return __builtin_bit_cast(__uint128_t, other) == __builtin_bit_cast(__uint128_t, found);
  };
  const bool changes = (expected == nullptr || is_found(*expected)) && !is_found(value);
  if (changes) __builtin_memcpy(static_cast<void*>(address), &value, sizeof(T));
  __atomic_clear(&wide_atomics_are_locked, __ATOMIC_SEQ_CST);
  if (!changes) yield_thread();
  return found;
}

}  // namespace ptxact::detail

#define PTXACT_UNSCOPED(name, T, next)                                                                      \
  inline T name(T* address, T value) {                                                                      \
    return ptxact::detail::update_atomically(address, [=]([[maybe_unused]] T found) -> T { return next; }); \
  }
#define PTXACT_ATOMIC(name, T, next)     \
  PTXACT_UNSCOPED(name, T, next)         \
  PTXACT_UNSCOPED(name##_block, T, next) \
  PTXACT_UNSCOPED(name##_system, T, next)
#define PTXACT_INTEGERS(name, next)   \
  PTXACT_ATOMIC(name, int, next)      \
  PTXACT_ATOMIC(name, unsigned, next) \
  PTXACT_ATOMIC(name, unsigned long long, next)

PTXACT_INTEGERS(atomicAdd, 0U + found + value)
PTXACT_INTEGERS(atomicExch, value)
PTXACT_INTEGERS(atomicMin, min(found, value))
PTXACT_INTEGERS(atomicMax, max(found, value))
PTXACT_INTEGERS(atomicAnd, (found & value))
PTXACT_INTEGERS(atomicOr, found | value)
PTXACT_INTEGERS(atomicXor, found ^ value)
PTXACT_ATOMIC(atomicMin, long long, min(found, value))
PTXACT_ATOMIC(atomicMax, long long, max(found, value))
PTXACT_ATOMIC(atomicAnd, long long, (found & value))
PTXACT_ATOMIC(atomicOr, long long, found | value)
PTXACT_ATOMIC(atomicXor, long long, found ^ value)
PTXACT_ATOMIC(atomicSub, int, 0U + found - value)
PTXACT_ATOMIC(atomicSub, unsigned, found - value)
PTXACT_ATOMIC(atomicInc, unsigned, found >= value ? 0 : found + 1)
PTXACT_ATOMIC(atomicDec, unsigned, found == 0 || found > value ? value : found - 1)
PTXACT_ATOMIC(atomicExch, float, value)
PTXACT_ATOMIC(atomicAdd, float, ptxact::detail::atomic_sum(address, found, value))
PTXACT_ATOMIC(atomicAdd, double, ptxact::detail::atomic_sum(address, found, value))
PTXACT_UNSCOPED(atomicAdd, __half, __hadd(found, value))
PTXACT_UNSCOPED(atomicAdd, __half2, __hadd2(found, value))
PTXACT_UNSCOPED(atomicAdd, __nv_bfloat16, __hadd(found, value))
PTXACT_UNSCOPED(atomicAdd, __nv_bfloat162, __hadd2(found, value))
#undef PTXACT_UNSCOPED
#undef PTXACT_ATOMIC
#undef PTXACT_INTEGERS

#define PTXACT_SWAP(name, T)                                                                                       \
  inline T name(T* address, T expected, T value) {                                                                 \
    return ptxact::detail::update_atomically(address, [=](T found) { return found == expected ? value : found; }); \
  }
#define PTXACT_SWAPS(name)    \
  PTXACT_SWAP(name, int)      \
  PTXACT_SWAP(name, unsigned) \
  PTXACT_SWAP(name, unsigned long long)
PTXACT_SWAPS(atomicCAS)
PTXACT_SWAPS(atomicCAS_block)
PTXACT_SWAPS(atomicCAS_system)
PTXACT_SWAP(atomicCAS, unsigned short)
#undef PTXACT_SWAP
#undef PTXACT_SWAPS

#define PTXACT_WIDE_ATOMICS(scope)                                                        \
  inline float2 atomicAdd##scope(float2* address, float2 value, PTXACT_CALL(atomicAdd)) { \
    return ptxact::detail::add_elements_atomically(call, address, value);                 \
  }                                                                                       \
  inline float4 atomicAdd##scope(float4* address, float4 value, PTXACT_CALL(atomicAdd)) { \
    return ptxact::detail::add_elements_atomically(call, address, value);                 \
  }                                                                                       \
  template <ptxact::detail::atomic_in_128_bits T>                                         \
  T atomicExch##scope(T* address, T value) {                                              \
    return ptxact::detail::swap_128_bits<T>(address, nullptr, value);                     \
  }                                                                                       \
  template <ptxact::detail::atomic_in_128_bits T>                                         \
  T atomicCAS##scope(T* address, T expected, T value) {                                   \
    return ptxact::detail::swap_128_bits(address, &expected, value);                      \
  }
PTXACT_WIDE_ATOMICS()
PTXACT_WIDE_ATOMICS(_block)
PTXACT_WIDE_ATOMICS(_system)
#undef PTXACT_WIDE_ATOMICS

// NOLINTEND(*-macro-parentheses)
