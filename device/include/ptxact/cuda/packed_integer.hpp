// The __v*2 and __v*4 family, on two 16-bit or four 8-bit lanes, and the __vi* minima and maxima.
#pragma once

#include <ptxact/cuda/integer.hpp>

// The instruction is `op`, the number of lanes, and `rest`.
#define PTXACT_VIDEO(name, op, rest)                                                            \
  inline unsigned name##2(unsigned a, unsigned b) { return ptxact::ptx<op "2" rest>(a, b, 0); } \
  inline unsigned name##4(unsigned a, unsigned b) { return ptxact::ptx<op "4" rest>(a, b, 0); }
#define PTXACT_COMPARISON(name, test, type)                                                          \
  PTXACT_VIDEO(__vset##name, "vset", type type "." #test)                                            \
  inline unsigned __vcmp##name##2(unsigned a, unsigned b) { return __vset##name##2(a, b) * 0xffff; } \
  inline unsigned __vcmp##name##4(unsigned a, unsigned b) { return __vset##name##4(a, b) * 0xff; }
#define PTXACT_SIGNED_OR_NOT(letter, type)                        \
  PTXACT_VIDEO(__vadd##letter##s, "vadd", type type type ".sat")  \
  PTXACT_VIDEO(__vsub##letter##s, "vsub", type type type ".sat")  \
  PTXACT_VIDEO(__vavg##letter, "vavrg", type type type)           \
  PTXACT_VIDEO(__vabsdiff##letter, "vabsdiff", type type type)    \
  PTXACT_VIDEO(__vsad##letter, "vabsdiff", type type type ".add") \
  PTXACT_VIDEO(__vmin##letter, "vmin", type type type)            \
  PTXACT_VIDEO(__vmax##letter, "vmax", type type type)            \
  PTXACT_COMPARISON(lt##letter, lt, type)                         \
  PTXACT_COMPARISON(le##letter, le, type)                         \
  PTXACT_COMPARISON(gt##letter, gt, type)                         \
  PTXACT_COMPARISON(ge##letter, ge, type)

PTXACT_VIDEO(__vadd, "vadd", ".u32.u32.u32")
PTXACT_VIDEO(__vsub, "vsub", ".u32.u32.u32")
PTXACT_COMPARISON(eq, eq, ".u32")
PTXACT_COMPARISON(ne, ne, ".u32")
PTXACT_SIGNED_OR_NOT(s, ".s32")
PTXACT_SIGNED_OR_NOT(u, ".u32")
#undef PTXACT_VIDEO
#undef PTXACT_COMPARISON
#undef PTXACT_SIGNED_OR_NOT

// NOLINTBEGIN(*-reserved-identifier): as in CUDA.
// `vavrg` rounds an odd sum up, and these round it down.
inline unsigned __vhaddu2(unsigned a, unsigned b) { return __vavgu2(a, b) - ((a ^ b) & 0x00010001); }
inline unsigned __vhaddu4(unsigned a, unsigned b) { return __vavgu4(a, b) - ((a ^ b) & 0x01010101); }
// NOLINTEND(*-reserved-identifier)

#define PTXACT_SIGNS(lanes)                                                      \
  inline unsigned __vneg##lanes(unsigned a) { return __vsub##lanes(0, a); }      \
  inline unsigned __vnegss##lanes(unsigned a) { return __vsubss##lanes(0, a); }  \
  inline unsigned __vabs##lanes(unsigned a) { return __vabsdiffs##lanes(a, 0); } \
  inline unsigned __vabsss##lanes(unsigned a) { return __vmaxs##lanes(a, __vnegss##lanes(a)); }
PTXACT_SIGNS(2)
PTXACT_SIGNS(4)
#undef PTXACT_SIGNS

// `op` is `min` or `max`, and `pick` is that operation on the type. The predicates say that `a` was picked.
#define PTXACT_WHOLE(op, type, T)                                                            \
  inline T __vi##op##3_##type(T a, T b, T c) { return op(op(a, b), c); }                     \
  inline T __viadd##op##_##type(T a, T b, T c) { return op(static_cast<T>(0U + a + b), c); } \
  inline T __vib##op##_##type(T a, T b, bool* picked) {                                      \
    *picked = op(a, b) == a;                                                                 \
    return op(a, b);                                                                         \
  }
#define PTXACT_PAIRED(op, type, pick)                                                                         \
  inline unsigned __vi##op##3_##type(unsigned a, unsigned b, unsigned c) { return pick(pick(a, b), c); }      \
  inline unsigned __viadd##op##_##type(unsigned a, unsigned b, unsigned c) { return pick(__vadd2(a, b), c); } \
  inline unsigned __vib##op##_##type(unsigned a, unsigned b, bool* picked_high, bool* picked_low) {           \
    *picked_high = (pick(a, b) ^ a) >> 16 == 0;                                                               \
    *picked_low = (pick(a, b) ^ a) << 16 == 0;                                                                \
    return pick(a, b);                                                                                        \
  }
#define PTXACT_RELU(op, type, T, pick, raise)                                                         \
  inline T __vi##op##_##type##_relu(T a, T b) { return raise(pick(a, b), 0); }                        \
  inline T __vi##op##3_##type##_relu(T a, T b, T c) { return raise(__vi##op##3_##type(a, b, c), 0); } \
  inline T __viadd##op##_##type##_relu(T a, T b, T c) { return raise(__viadd##op##_##type(a, b, c), 0); }
#define PTXACT_EXTREMA(op)              \
  PTXACT_WHOLE(op, s32, int)            \
  PTXACT_WHOLE(op, u32, unsigned)       \
  PTXACT_PAIRED(op, s16x2, __v##op##s2) \
  PTXACT_PAIRED(op, u16x2, __v##op##u2) \
  PTXACT_RELU(op, s32, int, op, max)    \
  PTXACT_RELU(op, s16x2, unsigned, __v##op##s2, __vmaxs2)
PTXACT_EXTREMA(min)
PTXACT_EXTREMA(max)
#undef PTXACT_WHOLE
#undef PTXACT_PAIRED
#undef PTXACT_RELU
#undef PTXACT_EXTREMA
