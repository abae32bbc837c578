// neg, abs, min, max and set on f16 and bf16. Nothing rounds, so these are the model's steps on 16-bit integers.
#pragma once

#include "modifiers.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

inline void change_sign(const Form& form, const Arrays& arrays) {
  const S16 limit = flush_limit(s16, form);
  const S16 cleared = splat(s16, form.op == Op::abs ? 0x8000 : 0);
  const S16 flipped = splat(s16, form.op == Op::neg ? 0x8000 : 0);
  const auto clamp = result_clamp(s16, form);
  map_lanes<1>(s16, form, arrays,
               [=](S16 x) HWY_ATTR { return clamp(Xor(AndNot(cleared, flush_below(limit, x)), flipped)); });
}

/// Integers in the order of the values, with -0 just below +0.
HWY_INLINE S16 rank(S16 x) { return Xor(magnitude(x), BroadcastSignBit(x)); }

inline void extremum(const Form& form, const Arrays& arrays) {
  const Format format = format_of(form.result.type);
  const S16 limit = flush_limit(s16, form);
  const S16 infinity = splat(s16, format.infinity());
  const S16 nan = splat(s16, format.canonical_nan());
  const S16 xored_sign = splat(s16, form.xorsign_abs ? format.sign_bit() : 0);
  // Complemented ranks run the other way, so the greatest key always wins. A NaN's is the greatest or the least.
  const S16 reverse = splat(s16, form.op == Op::min ? 0xffff : 0);
  const S16 nan_key = splat(s16, form.propagate_nan ? 0x7fff : 0x8000);
  map_lanes<2>(s16, form, arrays, [=](S16 a, S16 b) HWY_ATTR {
    const auto key = [&](S16 x) HWY_ATTR {
      return IfThenElse(magnitude(x) > infinity, nan_key, Xor(rank(AndNot(xored_sign, x)), reverse));
    };
    const S16 winner = flush_below(limit, IfThenElse(key(a) > key(b), a, b));  // Flushing keeps the order.
    return IfThenElse(magnitude(winner) > infinity, nan, Or(AndNot(xored_sign, winner), And(xored_sign, Xor(a, b))));
  });
}

inline void compare(const Form& form, const Arrays& arrays) {
  const Format format = format_of(form.source[0].type);
  const auto result_if = [&](Comparison outcome) HWY_ATTR {
    const bool holds = holds_for(form.comparison, outcome);
    return splat(s16, !holds ? 0 : (is_float(form.result.type) ? format.one() : 0xffff));
  };
  const S16 if_less = result_if(Comparison::lt);
  const S16 if_equal = result_if(Comparison::eq);
  const S16 if_greater = result_if(Comparison::gt);
  const S16 if_nan = result_if(Comparison::nan);
  const S16 limit = flush_limit(s16, form);
  const S16 infinity = splat(s16, format.infinity());
  map_lanes<2>(s16, form, arrays, [=](S16 a, S16 b) HWY_ATTR {
    // Both zeros become 0.
    const auto key = [&](S16 x)
                         HWY_ATTR { return IfThenZeroElse(magnitude(x) < limit, rank(x) - BroadcastSignBit(x)); };
    const S16 ordered = IfThenElse(key(a) < key(b), if_less, IfThenElse(key(a) == key(b), if_equal, if_greater));
    return IfThenElse(Max(magnitude(a), magnitude(b)) > infinity, if_nan, ordered);
  });
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
