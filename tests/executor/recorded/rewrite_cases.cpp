// Rewrites and faults of ptxas. Many show only in rare operands: subnormals, overflow and the payloads of NaNs.
#include <fmt/core.h>

#include "cases.hpp"

namespace ptxact::recorded {
namespace {

/// Each thread computes d from its a, b and c. p holds in every other thread.
Case elementwise(const std::string& name, const char* text, int bits) {
  const std::string body = fmt::format(R"(
      .reg .b{0} a, b, c, d, t;
      mad.lo.u32 i, block, threads, tid; mad.wide.u32 l0, i, {1}, in; mad.wide.u32 l1, i, {1}, out;
      ld.b{0} a, [l0]; ld.b{0} b, [l0+32768]; ld.b{0} c, [l1]; and.b32 j, tid, 1; setp.eq.u32 p, j, 0;
      {2}
      st.b{0} [l1], d;)",
                                       bits, bits / 8, text);
  return {name, body, {.special_bits = bits}, {.special_bits = bits}, 1024, bits == 32 ? 8U : 4U};
}

}  // namespace

std::vector<Case> rewrite_cases() {
  const std::pair<const char*, const char*> narrow[] = {
      {"scale-up", "mul.f32 t, a, b; mul.f32 d, t, 8.0;"},
      {"scale-down", "mul.f32 t, a, b; mul.f32 d, t, 0.25;"},
      {"scale-flushed", "mul.f32 t, a, b; mul.ftz.f32 d, t, 4.0;"},
      {"scale-down-flushed", "mul.ftz.f32 t, a, b; mul.ftz.f32 d, t, 0.125;"},
      {"scale-saturated", "mul.ftz.f32 t, a, b; mul.rn.sat.f32 d, t, 2.0;"},
      {"select-negated", "neg.f32 t, a; selp.f32 d, t, b, p;"},
      {"select-magnitude", "abs.f32 t, a; selp.f32 d, b, t, p;"},
      {"widen-negated", "neg.f32 t, a; cvt.f64.f32 l2, t; mov.b64 {t, d}, l2;"},
      {"select-negated-magnitude", "abs.f32 t, a; mul.f32 t, t, -1.0; slct.f32.s32 d, t, b, c;"},
      {"select-bits", "neg.f32 t, a; selp.b32 d, t, b, p;"},
      {"guarded-negation", "mov.b32 d, b; @p neg.f32 d, a;"},
      {"negated-under-guard", "neg.f32 d, a; @p add.f32 d, b, c;"},
      {"negated-twice", "neg.f32 t, a; neg.f32 d, t;"},
      {"times-one", "mul.f32 d, a, 1.0;"},
      {"own-maximum", "max.f32 d, a, a;"},
      {"div.full", "div.full.f32 t, a, b; sub.f32 d, c, t;"},
      {"div.full.ftz", "div.full.ftz.f32 t, a, b; add.ftz.f32 d, c, t;"},
      {"div.approx", "div.approx.f32 t, a, b; add.f32 d, t, c;"},
      {"div.approx.ftz", "div.approx.ftz.f32 t, a, b; add.ftz.f32 d, t, c;"},
      {"rcp.approx", "rcp.approx.f32 t, a; add.f32 d, t, c;"},
      {"reciprocal-twice", "rcp.approx.ftz.f32 t, a; rcp.approx.ftz.f32 d, t;"},
      {"by-constant", "div.full.f32 d, a, 7.0;"},
      {"by-huge-constant", "div.full.f32 d, a, 1e38;"},
      {"by-tiny-constant", "div.approx.f32 d, a, 0f000116C2;"},
      {"flushed-copy", "mul.ftz.f32 t, a, b; neg.ftz.f32 t, t; add.ftz.f32 d, t, c;"},
      {"halves", "mul.f16x2 t, a, b; neg.f16x2 t, t; sub.f16x2 d, t, c;"},
      {"pairs-in-one-pass",
       "mul.f16x2 t, a, b; add.f16x2 t0, t, c; mul.f16x2 t1, b, c; add.f16x2 d, t, t1; xor.b32 d, d, t0;"},
      {"flushed-copy-stored", "mul.ftz.f32 t, a, b; neg.ftz.f32 t0, t; add.ftz.f32 d, t0, c; xor.b32 d, d, t0;"},
      {"times-one-rounded", "mul.ftz.f32 t, a, b; mul.rn.f32 d, t, 1.0;"},
      {"flushed-by-converter", "mul.f32 t, a, b; cvt.ftz.f64.f32 l2, t; mov.b64 {t, d}, l2;"},
      {"scaled-quotient", "div.full.ftz.f32 t, a, b; mul.f32 d, t, 2.0;"},
      {"reciprocals-round-root", "rcp.approx.ftz.f32 t, a; rsqrt.approx.ftz.f32 t, t; rcp.approx.ftz.f32 d, t;"},
      {"guarded-division", "neg.f32 d, a; @p div.rn.f32 d, b, c;"},
      {"guarded-flushed-division", "neg.f32 d, a; @p div.approx.ftz.f32 d, b, c;"},
      {"guarded-sine", "neg.f32 d, a; @p sin.approx.f32 d, b;"},
      {"magnitude-of-magnitudes", "abs.f32 t, a; @p abs.f32 t, b; neg.f32 t0, t; abs.f32 d, t0;"},
      {"magnitude-of-square", "mul.f32 t, a, a; abs.f32 t0, t; add.f32 d, t0, c;"},
      {"compared-with-itself", "mul.f32 t, a, b; setp.lt.f32 q, t, t; add.f32 d, t, c; selp.b32 d, a, d, q;"},
      {"compared-out-of-bounds",
       "mul.f32 t, a, b; abs.f32 t0, c; setp.lt.f32 q, t0, -1.0; add.f32 d, t, c; selp.b32 d, t, d, q;"}};
  // These look like cases of a rewrite, and ptxas leaves them as they are.
  const std::pair<const char*, const char*> kept[] = {
      {"after-bfind", "mul.f32 t, a, b; mov.b64 l2, {a, c}; bfind.u64 t0, l2; add.f32 d, t, c; xor.b32 d, d, t0;"},
      {"flushed-halves", "mul.ftz.f16x2 t, a, b; neg.ftz.f16x2 t, t; add.ftz.f16x2 d, t, c;"},
      {"flushed-copy-subtracted", "mul.ftz.f32 t, a, b; neg.ftz.f32 t, t; sub.ftz.f32 d, c, t;"},
      {"sum-compared-with-zero",
       "mul.f32 t, a, b; add.f32 t0, t, a; setp.lt.f32 q, t0, 0.0; add.f32 d, t, c; selp.b32 d, b, d, q;"},
      {"own-minimum-of-pairs", "min.bf16x2 d, a, a;"},
      {"converter-need-not-flush", "mul.f32 t, a, b; cvt.rni.ftz.u64.f32 l2, t; mov.b64 {t, d}, l2;"}};
  const std::pair<const char*, const char*> wide[] = {{"add", "mul.f64 t, a, b; add.f64 d, t, c;"},
                                                      {"subtract", "mul.f64 t, a, b; sub.f64 d, t, c;"},
                                                      {"subtract-product", "mul.f64 t, a, b; sub.f64 d, c, t;"},
                                                      {"times-minus-one", "mul.f64 d, a, -1.0;"},
                                                      {"negated-twice", "neg.f64 t, a; neg.f64 d, t;"},
                                                      {"negated-addend", "neg.f64 t, a; add.f64 d, t, c;"}};
  std::vector<Case> cases;
  for (const auto& [name, text] : narrow) cases.push_back(elementwise(fmt::format("rewrite/{}", name), text, 32));
  for (const auto& [name, text] : kept) cases.push_back(elementwise(fmt::format("rewrite/kept/{}", name), text, 32));
  for (const auto& [name, text] : wide) cases.push_back(elementwise(fmt::format("rewrite/f64/{}", name), text, 64));
  cases.push_back(elementwise("fault/bounds-saturated", "abs.f32 t, a; add.sat.f32 t, t, 1.0; add.f32 d, t, b;", 32));
  return cases;
}

std::vector<Case> fault_cases() {
  const std::pair<const char*, const char*> faults[] = {
      {"negated-short", "mov.b32 {h0, h1}, a; neg.s16 h2, h1; cvt.s32.s16 d, h2;"},
      {"negated-saturated", "neg.s32 t, a; cvt.sat.u8.s32 h0, t; mov.b32 d, {h0, h0};"},
      {"magnitude-unsigned", "abs.s32 t, a; cvt.rn.f32.u32 d, t;"},
      {"magnitude-selects", "abs.s32 t, a; slct.b32.s32 d, b, c, t;"},
      {"cnot-saturated", "cnot.b32 t, a; cvt.sat.u8.u32 h0, t; mov.b32 d, {h0, h0};"},
      {"product-halves", "mul.lo.s32 t, a, b; mad.hi.sat.s32 d, a, b, c; xor.b32 d, d, t;"},
      {"converted-saturated", "cvt.rzi.u32.f32 t, a; cvt.sat.s16.u32 h0, t; mov.b32 d, {h0, h0};"},
      {"converted-count", "cvt.rzi.u32.f32 t, a; cvt.u16.u32 h0, b; shr.s16 h0, h0, t; mov.b32 d, {h0, h0};"},
      {"half-converted-twice", "cvt.u16.u32 h0, a; cvt.f16.f16 h1, h0; cvt.rzi.u32.f16 d, h1;"},
      {"round-trip", "set.lt.s32.s32 t, a, b; cvt.rn.f32.s32 t, t; cvt.rzi.u32.f32 d, t;"},
      {"set-tested", "set.lt.ftz.s32.f32 t, a, b; cnot.b32 d, t;"},
      {"set-negated",
       "set.ne.bf16.s32 h0, a, b; rcp.rm.f32 t, c; neg.bf16 h0, h0; mov.b32 d, {h0, h0}; xor.b32 d, d, t;"},
      {"xorsign", "cvt.ftz.f32.f32 t, a; min.ftz.xorsign.abs.f32 d, t, b;"},
      {"bounds-compared", "abs.f32 t, a; setp.ge.f32 q, t, 0.0; selp.b32 d, b, c, q;"},
      {"joined-predicate", "mov.b32 d, c; @p bra L; setp.lt.ftz.f32 q, a, b; @q mul.f32 d, b, c; L:"},
      {"paired-halves",
       "cvt.u16.u32 h0, a; cvt.u16.u32 h1, b; cvt.u16.u32 h2, c; add.f16 h3, h0, h1; @p neg.f16 h1, h2;"
       "add.f16 h0, h2, h1; st.b16 [l1+32768], h3; cvt.u32.u16 d, h0;"},
      {"running-sum",
       "mov.u32 j, 0; L: .pragma \"nounroll\"; mul.f32 t, a, b; sub.f32 a, c, a; add.f32 d, t, c; st.b32 [l1+32768], d;"
       "add.u32 j, j, 1; setp.lt.u32 q, j, 3; @q bra L;"}};
  std::vector<Case> cases;
  for (const auto& [name, text] : faults) cases.push_back(elementwise(fmt::format("fault/{}", name), text, 32));
  return cases;
}

}  // namespace ptxact::recorded
