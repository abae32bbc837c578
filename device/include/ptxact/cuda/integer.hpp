// Dot products, byte and bit moves, and the other integer intrinsics.
#pragma once

#include <cstdint>
#include <ptxact/cuda/encoding.hpp>
#include <ptxact/cuda/vector_types.hpp>

// NOLINTBEGIN(*-reserved-identifier, *-macro-parentheses): as in CUDA.

#define PTXACT_DOT(name, T, A, B, form)                                                    \
  inline T name(T a, T b, T c) { return ptxact::ptx<form>(a, b, c); }                      \
  inline T name(A a, B b, T c) {                                                           \
    return ptxact::ptx<form>(ptxact::detail::raw_bits(a), ptxact::detail::raw_bits(b), c); \
  }
PTXACT_DOT(__dp4a, int, char4, char4, "dp4a.s32.s32")
PTXACT_DOT(__dp4a, unsigned, uchar4, uchar4, "dp4a.u32.u32")
PTXACT_DOT(__dp2a_lo, int, short2, char4, "dp2a.lo.s32.s32")
PTXACT_DOT(__dp2a_lo, unsigned, ushort2, uchar4, "dp2a.lo.u32.u32")
PTXACT_DOT(__dp2a_hi, int, short2, char4, "dp2a.hi.s32.s32")
PTXACT_DOT(__dp2a_hi, unsigned, ushort2, uchar4, "dp2a.hi.u32.u32")
#undef PTXACT_DOT

/// Unlike `prmt`, this never fills a byte with a sign.
inline unsigned __byte_perm(unsigned a, unsigned b, unsigned selector) {
  return ptxact::ptx<"prmt.b32">(a, b, selector & 0x7777);
}

#define PTXACT_FUNNEL_SHIFT(name, form) \
  inline unsigned name(unsigned low, unsigned high, unsigned count) { return ptxact::ptx<form>(low, high, count); }
PTXACT_FUNNEL_SHIFT(__funnelshift_l, "shf.l.wrap.b32")
PTXACT_FUNNEL_SHIFT(__funnelshift_lc, "shf.l.clamp.b32")
PTXACT_FUNNEL_SHIFT(__funnelshift_r, "shf.r.wrap.b32")
PTXACT_FUNNEL_SHIFT(__funnelshift_rc, "shf.r.clamp.b32")
#undef PTXACT_FUNNEL_SHIFT

inline int __popc(unsigned a) { return ptxact::ptx<"popc.b32">(a); }
inline int __popcll(unsigned long long a) { return ptxact::ptx<"popc.b64">(a); }
inline int __clz(int a) { return ptxact::ptx<"clz.b32">(a); }
inline int __clzll(long long a) { return ptxact::ptx<"clz.b64">(a); }
inline unsigned __brev(unsigned a) { return ptxact::ptx<"brev.b32">(a); }
inline unsigned long long __brevll(unsigned long long a) { return ptxact::ptx<"brev.b64">(a); }
inline int __ffs(int a) { return __builtin_ffs(a); }
inline int __ffsll(long long a) { return __builtin_ffsll(a); }

inline int __mulhi(int a, int b) { return ptxact::ptx<"mul.hi.s32">(a, b); }
inline unsigned __umulhi(unsigned a, unsigned b) { return ptxact::ptx<"mul.hi.u32">(a, b); }
inline long long __mul64hi(long long a, long long b) { return ptxact::ptx<"mul.hi.s64">(a, b); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return ptxact::ptx<"mul.hi.u64">(a, b);
}
inline int __mul24(int a, int b) { return ptxact::ptx<"mul24.lo.s32">(a, b); }
inline unsigned __umul24(unsigned a, unsigned b) { return ptxact::ptx<"mul24.lo.u32">(a, b); }

inline int __hadd(int a, int b) { return static_cast<int>((std::int64_t{a} + b) >> 1); }
inline int __rhadd(int a, int b) { return static_cast<int>((std::int64_t{a} + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return (std::uint64_t{a} + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (std::uint64_t{a} + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned c) { return ptxact::ptx<"sad.s32">(a, b, c); }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return ptxact::ptx<"sad.u32">(a, b, c); }

// Mixed signs compare as unsigned.
#define PTXACT_EXTREMUM(name, pick, T)                                                            \
  constexpr T name(T a, T b) { return ptxact::detail::pick(a, b); }                               \
  constexpr unsigned T name(unsigned T a, unsigned T b) { return ptxact::detail::pick(a, b); }    \
  constexpr unsigned T name(T a, unsigned T b) { return ptxact::detail::pick<unsigned T>(a, b); } \
  constexpr unsigned T name(unsigned T a, T b) { return ptxact::detail::pick<unsigned T>(a, b); }
#define PTXACT_EXTREMA(name, pick)                                              \
  PTXACT_EXTREMUM(name, pick, int)                                              \
  PTXACT_EXTREMUM(name, pick, long)                                             \
  PTXACT_EXTREMUM(name, pick, long long)                                        \
  constexpr unsigned u##name(unsigned a, unsigned b) { return name(a, b); }     \
  constexpr long long ll##name(long long a, long long b) { return name(a, b); } \
  constexpr unsigned long long ull##name(unsigned long long a, unsigned long long b) { return name(a, b); }
PTXACT_EXTREMA(min, smaller)
PTXACT_EXTREMA(max, larger)
#undef PTXACT_EXTREMUM
#undef PTXACT_EXTREMA

// NOLINTEND(*-reserved-identifier, *-macro-parentheses)
