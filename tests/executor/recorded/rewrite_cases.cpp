// Rewrites whose effect shows only in rare operands: subnormals, overflow and the payloads of NaNs.
#include <fmt/core.h>

#include "cases.hpp"

namespace ptxact::recorded {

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
      {"halves", "mul.f16x2 t, a, b; neg.f16x2 t, t; sub.f16x2 d, t, c;"}};
  const std::pair<const char*, const char*> wide[] = {{"add", "mul.f64 t, a, b; add.f64 d, t, c;"},
                                                      {"subtract", "mul.f64 t, a, b; sub.f64 d, t, c;"},
                                                      {"subtract-product", "mul.f64 t, a, b; sub.f64 d, c, t;"},
                                                      {"times-minus-one", "mul.f64 d, a, -1.0;"},
                                                      {"negated-twice", "neg.f64 t, a; neg.f64 d, t;"},
                                                      {"negated-addend", "neg.f64 t, a; add.f64 d, t, c;"}};
  std::vector<Case> cases;
  const auto add = [&](const std::string& name, const char* text, int bits) {
    const std::string body = fmt::format(R"(
      .reg .b{0} a, b, c, d, t;
      mad.lo.u32 i, block, threads, tid; mad.wide.u32 l0, i, {1}, in; mad.wide.u32 l1, i, {1}, out;
      ld.b{0} a, [l0]; ld.b{0} b, [l0+32768]; ld.b{0} c, [l1]; and.b32 j, tid, 1; setp.eq.u32 p, j, 0;
      {2}
      st.b{0} [l1], d;)",
                                         bits, bits / 8, text);
    cases.push_back(
        {"rewrite/" + name, body, {.special_bits = bits}, {.special_bits = bits}, 1024, bits == 32 ? 8U : 4U});
  };
  for (const auto& [name, text] : narrow) add(name, text, 32);
  for (const auto& [name, text] : wide) add(fmt::format("f64/{}", name), text, 64);
  return cases;
}

}  // namespace ptxact::recorded
