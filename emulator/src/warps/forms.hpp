// The forms that have warp kernels: those that most steps of compiled kernels are.
#pragma once

#include <array>
#include <iterator>
#include <ptxact/detail/warp_kernels.hpp>
#include <string_view>

#include "../simd/targets.hpp"

namespace ptxact::simd {

// clang-format off
#define PTXACT_BITS(start) start ".b16", start ".b32", start ".b64"
#define PTXACT_LONG_INTEGERS(start) start ".u32", start ".s32", start ".u64", start ".s64"
#define PTXACT_INTEGER_WORDS(start) start ".u16", start ".s16", PTXACT_LONG_INTEGERS(start)
#define PTXACT_FLOATS(start) start ".f32", start ".f64"
#define PTXACT_NUMBERS(start) PTXACT_INTEGER_WORDS(start), PTXACT_FLOATS(start)
#define PTXACT_ARITHMETIC(start) PTXACT_FLOATS(start ".rn"), start ".rn.ftz.f32"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): the macros join strings.
inline constexpr std::string_view warp_forms[] = {
    PTXACT_INTEGER_WORDS("add"), PTXACT_INTEGER_WORDS("sub"), PTXACT_INTEGER_WORDS("min"), PTXACT_INTEGER_WORDS("max"),
    PTXACT_INTEGER_WORDS("mul.lo"), PTXACT_INTEGER_WORDS("mad.lo"), PTXACT_LONG_INTEGERS("div"),
    PTXACT_LONG_INTEGERS("rem"), "mul.hi.u32", "mul.hi.s32", "mul.wide.u16", "mul.wide.s16", "mul.wide.u32",
    "mul.wide.s32", "mad.wide.u32", "mad.wide.s32", "neg.s32", "neg.s64",

    PTXACT_BITS("and"), PTXACT_BITS("or"), PTXACT_BITS("xor"), PTXACT_BITS("not"), "and.pred", "or.pred", "xor.pred",
    "not.pred", PTXACT_BITS("shl"), PTXACT_INTEGER_WORDS("shr"), "bfe.u32", "popc.b32",

    PTXACT_NUMBERS("setp.eq"), PTXACT_NUMBERS("setp.ne"), PTXACT_NUMBERS("setp.lt"), PTXACT_NUMBERS("setp.le"),
    PTXACT_NUMBERS("setp.gt"), PTXACT_NUMBERS("setp.ge"), PTXACT_BITS("setp.eq"), PTXACT_BITS("setp.ne"),
    PTXACT_FLOATS("setp.equ"), PTXACT_FLOATS("setp.neu"), PTXACT_FLOATS("setp.ltu"), PTXACT_FLOATS("setp.leu"),
    PTXACT_FLOATS("setp.gtu"), PTXACT_FLOATS("setp.geu"), PTXACT_FLOATS("setp.num"), PTXACT_FLOATS("setp.nan"),
    PTXACT_NUMBERS("selp"), PTXACT_BITS("selp"),

    PTXACT_ARITHMETIC("add"), PTXACT_ARITHMETIC("sub"), PTXACT_ARITHMETIC("mul"), PTXACT_ARITHMETIC("fma"),
    PTXACT_ARITHMETIC("div"), PTXACT_ARITHMETIC("rcp"), PTXACT_ARITHMETIC("sqrt"), "fma.rm.f32", "neg.f32", "abs.f32",
    "min.f32", "max.f32",

    "cvt.u16.u8", "cvt.u32.u8", "cvt.s32.s8", "cvt.u8.u16", "cvt.u32.u16", "cvt.s32.s16", "cvt.u64.u16",
    "cvt.u8.u32", "cvt.u16.u32", "cvt.u64.u32", "cvt.s64.s32", "cvt.u16.u64", "cvt.u32.u64", "cvt.f32.f16",
    "cvt.f32.bf16", "cvt.rn.f16.f32", "cvt.rn.bf16.f32", "cvt.rn.f16x2.f32", "cvt.rn.bf16x2.f32", "cvt.rn.f32.s32",
    "cvt.rn.f32.u32", "cvt.rzi.s32.f32", "cvt.rni.s32.f32", "cvt.rni.f32.f32", "cvt.sat.f32.f32"};

// NOLINTEND(bugprone-suspicious-missing-comma)
#undef PTXACT_BITS
#undef PTXACT_LONG_INTEGERS
#undef PTXACT_INTEGER_WORDS
#undef PTXACT_FLOATS
#undef PTXACT_NUMBERS
#undef PTXACT_ARITHMETIC
// clang-format on

/// In the order of `warp_forms`.
using WarpTable = std::array<detail::FormKernels, std::size(warp_forms)>;

extern const WarpTable avx512_warp_table;
extern const WarpTable avx2_warp_table;
extern const WarpTable neon_warp_table;

}  // namespace ptxact::simd
