// The catalogue: the only list of forms. Everything else derives from these rules.
#pragma once

#include <ptxact/detail/signature.hpp>
#include <ptxact/form.hpp>

namespace ptxact::detail {

/// `syntax` is the words of the name in order: `a|b` is a choice, `[a]` may be left out, `(a|b)` is `a` when
/// left out, `<a>` is accepted and changes nothing, and `a=b` accepts `b` as another spelling of `a`.
struct Rule {
  Family family;
  const char* syntax;
  Signature signature;
  Target lowest_target;
  int composed_from_sm = 0;
  Quirk quirk = Quirk::none;
};

inline constexpr Target sm_100f{100, true};
inline constexpr Target sm_100a{100, true, true};
inline constexpr Target every_a_from_sm_100{100, true, true, 0, true};

constexpr Target since(int isa, Target target) {
  target.isa = isa;
  return target;
}

#define PTXACT_FLOAT_TESTS "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan"
#define PTXACT_SIGNED_TESTS "eq|ne|lt|le|gt|ge"
#define PTXACT_UNSIGNED_TESTS "eq|ne|lt=lo|le=ls|gt=hi|ge=hs"
#define PTXACT_WORDS "u16|u32|u64|s16|s32|s64"
#define PTXACT_INTEGERS "u8|s8|u16|s16|u32|s32|u64|s64"
#define PTXACT_ANY_TYPE "b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64"
#define PTXACT_NARROW_PAIRS "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2"
#define PTXACT_NARROW_FOURS "e4m3x4|e5m2x4|e2m3x4|e3m2x4|e2m1x4|e2m1p4x4|ue8m0x4"

namespace signatures {
// clang-format off
inline constexpr Rule rules[] = {
    {Family::f32x2, "add|sub|mul (rn|rz|rm|rp) [ftz] f32x2", binary, {100}, 53},
    {Family::f32x2, "fma rn|rz|rm|rp [ftz] f32x2", ternary, {100}, 53},

    {Family::f32, "add|sub|mul (rn|rz|rm|rp) [ftz] [sat] f32", binary, {53}},
    {Family::f32, "fma=mad rn|rz|rm|rp [ftz] [sat] f32", ternary, {53}},
    {Family::f32, "neg|abs [ftz] f32", unary, {53}},
    {Family::f32, "min|max [ftz] f32", binary, {53}},
    {Family::f32, "min|max [ftz] NaN f32", binary, {80}},
    {Family::f32, "min|max [ftz] [NaN] xorsign abs f32", binary, {86}},
    {Family::f32, "min3|max3 [ftz] [NaN] [abs] f32", ternary, {100}, 80},
    {Family::f32, "copysign f32", binary, {53}},

    {Family::f16, "add|sub|mul (rn) [ftz] [sat] f16|f16x2", binary, {53}},
    {Family::f16, "fma rn [ftz] [sat] f16|f16x2", ternary, {53}},
    {Family::f16, "fma rn [ftz] relu f16|f16x2", ternary, {80}},
    {Family::f16, "neg|abs [ftz] f16|f16x2", unary, {53}},
    {Family::f16, "min|max [ftz] [NaN] f16|f16x2", binary, {80}},
    {Family::f16, "min|max [ftz] [NaN] xorsign abs f16|f16x2", binary, {86}},
    {Family::f16, "fma rn [sat] oob f16|f16x2", ternary, {90}},
    {Family::f16, "fma rn oob relu f16|f16x2", ternary, {90}},

    {Family::bf16, "add|sub|mul (rn) bf16|bf16x2", binary, {90}},
    {Family::bf16, "fma rn [relu] bf16|bf16x2", ternary, {80}},
    {Family::bf16, "neg|abs bf16|bf16x2", unary, {80}},
    {Family::bf16, "min|max [NaN] bf16|bf16x2", binary, {80}},
    {Family::bf16, "min|max [NaN] xorsign abs bf16|bf16x2", binary, {86}},
    {Family::bf16, "fma rn oob bf16|bf16x2", ternary, {90}},
    {Family::bf16, "fma rn oob relu bf16|bf16x2", ternary, {90}},

    {Family::mixed, "add|sub (rn|rz|rm|rp) [sat] f32 f16|bf16", {first, {last, first}}, {100}, 53},
    {Family::mixed, "fma rn|rz|rm|rp [sat] f32 f16|bf16", {first, {last, last, first}}, {100}, 53},

    {Family::dot, "dp4a u32|s32 u32|s32", {dot_sum, {bytes(first), bytes(last), dot_sum}}, {61}},
    {Family::dot, "dp2a lo|hi u32|s32 u32|s32", {dot_sum, {halves(first), bytes(last), dot_sum}}, {61}},

    {Family::f64, "add|sub|mul (rn|rz|rm|rp) f64", binary, {53}},
    {Family::f64, "fma=mad rn|rz|rm|rp f64", ternary, {53}},
    {Family::f64, "neg|abs f64", unary, {53}},
    {Family::f64, "min|max f64", binary, {53}},
    {Family::f64, "copysign f64", binary, {53}},

    {Family::divide, "div rn|rz|rm|rp [ftz] f32", binary, {53}},
    {Family::divide, "div rn|rz|rm|rp f64", binary, {53}},
    {Family::divide, "rcp rn|rz|rm|rp [ftz] f32|f64", unary, {53}},
    {Family::divide, "sqrt rn|rz|rm|rp [ftz] f32", unary, {53}},
    {Family::divide, "sqrt rn|rz|rm|rp f64", unary, {53}},

    {Family::approx, "ex2|tanh approx f16|f16x2", unary, {75}},
    {Family::approx, "ex2 approx ftz bf16|bf16x2", unary, {90}},
    {Family::approx, "tanh approx bf16|bf16x2", unary, {90}, 0, Quirk::exceeds_bound},
    {Family::approx, "ex2|lg2|rcp|rsqrt|sqrt approx [ftz] f32", unary, {53}},
    {Family::approx, "sin|cos approx [ftz] f32", unary, {53}, 0, Quirk::unknown_on_pascal},
    {Family::approx, "tanh approx f32", unary, {75}},
    {Family::approx, "div approx|full [ftz] f32", binary, {53}},
    {Family::approx, "rcp approx ftz f64", unary, {53}},
    {Family::approx, "rsqrt approx [ftz] f64", unary, {53}},

    {Family::cvt, "cvt f32 f32", unary, {53}, 0, Quirk::keeps_nan_bits},
    {Family::cvt, "cvt sat f32 f32", unary, {53}},
    {Family::cvt, "cvt ftz [sat] f32 f32", unary, {53}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi [ftz] [sat] f32 f32", unary, {53}},
    {Family::cvt, "cvt [rni|rzi|rmi|rpi] [sat] f16 f16", unary, {53}},
    {Family::cvt, "cvt [rni|rzi|rmi|rpi] bf16 bf16", unary, {90}},
    {Family::cvt, "cvt [ftz] [sat] f32 f16", unary, {53}},
    {Family::cvt, "cvt <rn|rz|rm|rp> f32 bf16", unary, {80}, 0, Quirk::keeps_nan_bits},
    {Family::cvt, "cvt <rn|rz|rm|rp> ftz f32 bf16", unary, {90}},
    {Family::cvt, "cvt rn|rz [ftz] [sat] f16 f32", unary, {53}},
    {Family::cvt, "cvt rm|rp [sat] f16 f32", unary, {53}},
    {Family::cvt, "cvt rm|rp ftz [sat] f16 f32", unary, {53}, 0, Quirk::ignores_ftz},
    {Family::cvt, "cvt rn|rz satfinite f16 f32", unary, {75}},
    {Family::cvt, "cvt rn|rz relu [satfinite] f16|bf16 f32", unary, {80}},
    {Family::cvt, "cvt rn|rz|rm|rp [ftz] bf16 f32", unary, {80}},
    {Family::cvt, "cvt rn|rz satfinite bf16 f32", unary, {80}},
    {Family::cvt, "cvt rn|rz [relu] [satfinite] f16x2|bf16x2 f32", packing, {80}},
    {Family::cvt, "cvt (rn|rz|rm|rp) f16 bf16", unary, {90}},
    {Family::cvt, "cvt (rn|rz|rm|rp) bf16 f16", unary, {90}},
    {Family::cvt, "cvt rna [satfinite] tf32 f32", unary, {80}, 0, Quirk::masks_nan},
    {Family::cvt, "cvt rn|rz [relu] tf32 f32", unary, {90}},
    {Family::cvt, "cvt rn|rz satfinite [relu] tf32 f32", unary, {100}, 90},
    {Family::cvt, "cvt rn satfinite [relu] e4m3x2|e5m2x2 f32", packing, {89}},
    {Family::cvt, "cvt rn satfinite [relu] e4m3x2|e5m2x2 f16x2", unary, {89}},
    {Family::cvt, "cvt rn [relu] f16x2 e4m3x2|e5m2x2", unary, {89}},
    {Family::cvt, "cvt rn satfinite [relu] e2m1x2|e2m3x2|e3m2x2 f32", packing, sm_100f},
    {Family::cvt, "cvt rn [relu] f16x2 e2m1x2|e2m3x2|e3m2x2", unary, sm_100f},
    {Family::cvt, "cvt rz|rp [satfinite] ue8m0x2 f32", packing, sm_100f},
    {Family::cvt, "cvt rz|rp [satfinite] ue8m0x2 bf16x2", unary, sm_100f},
    {Family::cvt, "cvt rn bf16x2 ue8m0x2", unary, sm_100f},
    {Family::cvt, "cvt rni|rzi|rmi|rpi [ftz] <sat> s32|u32 f32", unary, {53}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi <sat> s32|u32 f16", unary, {53}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi s32|u32 bf16", unary, {90}},
    {Family::cvt, "cvt rn|rz|rm|rp <ftz> f32 s32|u32", unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp f16 s32|u32", unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp bf16 s32|u32", unary, {90}},
    {Family::cvt, "cvt pack sat u16|s16 s32", {b32, {second, second}}, {72}},
    {Family::cvt, "cvt pack sat u8|s8 s32 b32", {b32, {second, second, last}}, {72}},
    {Family::cvt, "cvt pack sat u4|s4|u2|s2 s32 b32", {b32, {second, second, last}}, {75}},
    {Family::cvt, "cvt " PTXACT_INTEGERS " " PTXACT_INTEGERS, unary, {53}},
    // ptxas takes `.sat` only where the result's range lacks some of the source's.
    {Family::cvt, "cvt sat u8 s8|u16|s16|u32|s32|u64|s64", unary, {53}},
    {Family::cvt, "cvt sat s8 u8|u16|s16|u32|s32|u64|s64", unary, {53}},
    {Family::cvt, "cvt sat u16 s8|s16|u32|s32|u64|s64", unary, {53}},
    {Family::cvt, "cvt sat s16 u16|u32|s32|u64|s64", unary, {53}},
    {Family::cvt, "cvt sat u32 s8|s16|s32|u64|s64", unary, {53}},
    {Family::cvt, "cvt sat s32 u32|u64|s64", unary, {53}},
    {Family::cvt, "cvt sat u64 s8|s16|s32|s64", unary, {53}},
    {Family::cvt, "cvt sat s64 u64", unary, {53}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi [ftz] <sat> u8|s8|u16|s16|u64|s64 f32", unary, {53}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi <sat> u8|s8|u16|s16|u64|s64 f16", unary, {53}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi u8|s8|u16|s16|u64|s64 bf16", unary, {90}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi <sat> " PTXACT_INTEGERS " f64", unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp <ftz> f32 u8|s8|u16|s16|u64|s64", unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp <ftz> sat f32 " PTXACT_INTEGERS, unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp f16 u8|s8|u16|s16|u64|s64", unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp sat f16 " PTXACT_INTEGERS, unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp bf16 u8|s8|u16|s16|u64|s64|f64", unary, {90}},
    {Family::cvt, "cvt rn|rz|rm|rp [sat] f64 " PTXACT_INTEGERS, unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp [ftz] [sat] f32 f64", unary, {53}},
    {Family::cvt, "cvt rn|rz|rm|rp [sat] f16 f64", unary, {53}},
    {Family::cvt, "cvt [ftz] [sat] f64 f32", unary, {53}},
    {Family::cvt, "cvt [sat] f64 f16", unary, {53}},
    {Family::cvt, "cvt <rn|rz|rm|rp> f64 bf16", unary, {90}},
    {Family::cvt, "cvt rni|rzi|rmi|rpi [sat] f64 f64", unary, {53}},
    {Family::cvt, "cvt sat f64 f64", unary, {53}},
    {Family::cvt, "cvt f64 f64", unary, {53}, 0, Quirk::keeps_nan_bits},
    {Family::cvt, "cvt rs [relu] [satfinite] f16x2|bf16x2 f32",
     {first, {last, last, b32}, Feed::packed_with_random}, sm_100a},
    {Family::cvt, "cvt rs [relu] satfinite e4m3x4|e5m2x4|e2m3x4|e3m2x4|e2m1x4 f32",
     {first, {last, last, last, last, b32}, Feed::packed_with_random}, sm_100a},
    {Family::cvt, "cvt rn satfinite [relu] e2m1x2|e2m3x2|e3m2x2 f16x2", unary, since(91, sm_100f)},
    {Family::cvt, "cvt rn satfinite [relu] " PTXACT_NARROW_PAIRS " bf16x2", unary, since(91, sm_100f)},
    {Family::cvt, "cvt rn [relu] [satfinite] bf16x2 " PTXACT_NARROW_PAIRS, unary, since(92, sm_100f)},
    {Family::cvt, "cvt rn [relu] [satfinite] scaled::n2::ue8m0 bf16x2 " PTXACT_NARROW_PAIRS,
     {first, {last, fixed(Type::ue8m0, 2)}}, since(92, sm_100f)},
    {Family::cvt, "cvt rn [satfinite] [relu] bf16x2 s2f6x2", unary, since(91, every_a_from_sm_100)},
    {Family::cvt, "cvt rn [satfinite] [relu] scaled::n2::ue8m0 bf16x2 s2f6x2",
     {first, {last, fixed(Type::ue8m0, 2)}}, since(91, every_a_from_sm_100)},

    {Family::compare, "set " PTXACT_FLOAT_TESTS " [ftz] f16x2|u32|s32 f16x2", {halves(first), {last, last}}, {53}},
    {Family::compare, "set " PTXACT_FLOAT_TESTS " bf16x2|u32|s32 bf16x2", {halves(first), {last, last}}, {90}},
    {Family::compare, "slct " PTXACT_ANY_TYPE " s32", {first, {first, first, last}}, {53}},
    {Family::compare, "slct [ftz] " PTXACT_ANY_TYPE " f32", {first, {first, first, last}}, {53}},
    {Family::compare, "set " PTXACT_FLOAT_TESTS " [ftz] u32|s32|f32|f16 f32", binary, {53}},
    {Family::compare, "set " PTXACT_FLOAT_TESTS " u32|s32|f32|f16 f64", binary, {53}},
    {Family::compare, "set " PTXACT_FLOAT_TESTS " [ftz] u32|s32|u16|s16|f16 f16", binary, {53}},
    {Family::compare, "set " PTXACT_FLOAT_TESTS " u32|s32|u16|s16 bf16", binary, {90}},
    {Family::compare, "set " PTXACT_FLOAT_TESTS " bf16 f16|bf16|f32|f64", binary, {90}},
    {Family::compare, "set " PTXACT_UNSIGNED_TESTS " u32|s32|f32|f16 u16|u32|u64", binary, {53}},
    {Family::compare, "set " PTXACT_SIGNED_TESTS " u32|s32|f32|f16 s16|s32|s64", binary, {53}},
    {Family::compare, "set eq|ne u32|s32|f32|f16 b16|b32|b64", binary, {53}},
    {Family::compare, "set " PTXACT_UNSIGNED_TESTS " bf16 u16|u32|u64", binary, {90}},
    {Family::compare, "set " PTXACT_SIGNED_TESTS " bf16 s16|s32|s64", binary, {90}},
    {Family::compare, "set eq|ne bf16 b16|b32|b64", binary, {90}},
    {Family::compare, "setp " PTXACT_FLOAT_TESTS " [ftz] f32|f16", test, {53}},
    {Family::compare, "setp " PTXACT_FLOAT_TESTS " f64", test, {53}},
    {Family::compare, "setp " PTXACT_FLOAT_TESTS " bf16", test, {90}},
    {Family::compare, "setp " PTXACT_UNSIGNED_TESTS " u16|u32|u64", test, {53}},
    {Family::compare, "setp " PTXACT_SIGNED_TESTS " s16|s32|s64", test, {53}},
    {Family::compare, "setp eq|ne b16|b32|b64", test, {53}},
    {Family::compare, "testp finite|infinite|number|notanumber|normal|subnormal f32|f64", {pred, {last}}, {53}},
    {Family::compare, "selp " PTXACT_ANY_TYPE, {first, {first, first, pred}}, {53}},

    {Family::integer, "add|sub|min|max|div|rem " PTXACT_WORDS, binary, {53}},
    {Family::integer, "add|sub sat s32", binary, {53}},
    {Family::integer, "add|min|max u16x2|s16x2", binary, {90}},
    {Family::integer, "min|max relu s32|s16x2", binary, {90}},
    {Family::integer, "neg|abs s16|s32|s64", unary, {53}},
    {Family::integer, "mul lo|hi " PTXACT_WORDS, binary, {53}},
    {Family::integer, "mul wide u16|u32|s16|s32", {wide(first), {first, first}}, {53}},
    {Family::integer, "mul24 lo|hi u32|s32", binary, {53}},
    {Family::integer, "mad lo|hi " PTXACT_WORDS, ternary, {53}},
    {Family::integer, "mad wide u16|u32|s16|s32", {wide(first), {first, first, wide(first)}}, {53}},
    {Family::integer, "mad24 lo|hi u32|s32", ternary, {53}},
    {Family::integer, "mad|mad24 hi sat s32", ternary, {53}},
    {Family::integer, "sad " PTXACT_WORDS, ternary, {53}},
    {Family::integer, "add|sub [sat] u8x4|s8x4", binary, since(92, {120, true})},
    {Family::integer, "add sat u16x2|s16x2|u32", binary, since(92, {120, true})},
    {Family::integer, "min|max u8x4|s8x4", binary, since(92, {120, true})},
    {Family::integer, "min|max relu s8x4", binary, since(92, {120, true})},
    {Family::integer, "neg s8x4", unary, since(92, {120, true})},
    {Family::integer, "clmad lo|hi u64", ternary, since(93, {80})},

    {Family::bits, "prmt b32 [f4e|b4e|rc8|ecl|ecr|rc16]", ternary, {53}},
    {Family::bits, "lop3 b32", {.result = b32, .sources = {b32, b32, b32}, .has_immediate = true}, {53}},
    {Family::bits, "shf l|r wrap|clamp b32", ternary, {53}},
    {Family::bits, "and|or|xor b16|b32|b64", binary, {53}},
    {Family::bits, "not|cnot b16|b32|b64", unary, {53}},
    {Family::bits, "brev b32|b64", unary, {53}},
    {Family::bits, "shl b16|b32|b64", by_count, {53}},
    {Family::bits, "shr b16|b32|b64|" PTXACT_WORDS, by_count, {53}},
    {Family::bits, "popc|clz b32|b64", counting, {53}},
    {Family::bits, "bfind [shiftamt] u32|u64|s32|s64", counting, {53}},
    {Family::bits, "bfe u32|u64|s32|s64", {first, {first, u32, u32}}, {53}},
    {Family::bits, "bfi b32|b64", {first, {first, first, u32, u32}}, {53}},
    {Family::bits, "szext clamp|wrap u32|s32", by_count, {70}},
    {Family::bits, "bmsk clamp|wrap b32", {first, {u32, u32}}, {70}},
    {Family::bits, "fns b32", {first, {first, u32, fixed(Type::s32)}}, {53}},
    {Family::bits, "and|or|xor pred", binary, {53}},
    {Family::bits, "not pred", unary, {53}},

    {Family::video, "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2 u32|s32 u32|s32 u32|s32 [sat]",
     {halves(first), {halves(second), halves(last), halves(first)}}, {53}},
    {Family::video, "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2 u32|s32 u32|s32 u32|s32 add",
     {first, {halves(second), halves(last), first}}, {53}},
    {Family::video, "vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4 u32|s32 u32|s32 u32|s32 [sat]",
     {bytes(first), {bytes(second), bytes(last), bytes(first)}}, {53}},
    {Family::video, "vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4 u32|s32 u32|s32 u32|s32 add",
     {first, {bytes(second), bytes(last), first}}, {53}},
    {Family::video, "vset2 u32|s32 u32|s32 " PTXACT_SIGNED_TESTS, {fixed(Type::u16, 2), {halves(first), halves(last), fixed(Type::u16, 2)}}, {53}},
    {Family::video, "vset2 u32|s32 u32|s32 " PTXACT_SIGNED_TESTS " add",
     {u32, {halves(first), halves(last), u32}}, {53}},
    {Family::video, "vset4 u32|s32 u32|s32 " PTXACT_SIGNED_TESTS, {fixed(Type::u8, 4), {bytes(first), bytes(last), fixed(Type::u8, 4)}}, {53}},
    {Family::video, "vset4 u32|s32 u32|s32 " PTXACT_SIGNED_TESTS " add", {u32, {bytes(first), bytes(last), u32}}, {53}},

    {Family::fp8, "add|sub (rn) satfinite e4m3x4 " PTXACT_NARROW_FOURS, {first, {last, first}}, since(94, sm_100a)},
    {Family::fp8, "add|sub (rn) [satfinite] e5m2x4 " PTXACT_NARROW_FOURS, {first, {last, first}}, since(94, sm_100a)},
    {Family::fp8, "mul (rn) satfinite e4m3x4 " PTXACT_NARROW_FOURS " " PTXACT_NARROW_FOURS,
     {first, {second, last}}, since(94, sm_100a)},
    {Family::fp8, "mul (rn) [satfinite] e5m2x4 " PTXACT_NARROW_FOURS " " PTXACT_NARROW_FOURS,
     {first, {second, last}}, since(94, sm_100a)},
    {Family::fp8, "fma (rn) satfinite e4m3x4 " PTXACT_NARROW_FOURS " " PTXACT_NARROW_FOURS,
     {first, {second, last, first}}, since(94, sm_100a)},
    {Family::fp8, "fma (rn) [satfinite] e5m2x4 " PTXACT_NARROW_FOURS " " PTXACT_NARROW_FOURS,
     {first, {second, last, first}}, since(94, sm_100a)},
};
// clang-format on
}  // namespace signatures

using signatures::rules;

#undef PTXACT_FLOAT_TESTS
#undef PTXACT_SIGNED_TESTS
#undef PTXACT_UNSIGNED_TESTS
#undef PTXACT_WORDS
#undef PTXACT_INTEGERS
#undef PTXACT_ANY_TYPE
#undef PTXACT_NARROW_PAIRS
#undef PTXACT_NARROW_FOURS

/// The table that stands for all 256 where `lop3` is listed: `(a & b) | c`.
inline constexpr std::uint8_t listed_lop3_table = 0xea;

}  // namespace ptxact::detail
