// min and max on floats, and neg, abs and paired set on f16 and bf16. Nothing rounds, so these are the model's steps
// on integers of the lanes' width.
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
template <class Codes>
HWY_INLINE Codes rank(Codes x) {
  return Xor(magnitude(x), BroadcastSignBit(x));
}

template <class Code>
void extremum_of_codes(const Form& form, const Arrays& arrays) {
  const ScalableTag<Code> tag;
  using Codes = Vec<decltype(tag)>;
  const Format format = format_of(form.result.type);
  const Codes limit = flush_limit(tag, form);
  const Codes infinity = splat(tag, format.infinity());
  const Codes nan = splat(tag, format.canonical_nan());
  const Codes dropped_sign = splat(tag, form.magnitudes ? format.sign_bit() : 0);
  const Codes xored_sign = splat(tag, form.xorsign_abs ? format.sign_bit() : 0);
  // Complemented ranks run the other way, so the greatest key always wins. A NaN's is the greatest or the least.
  const Codes reverse = splat(tag, form.op == Op::min ? ~std::uint64_t{0} : 0);
  const Codes nan_key = splat(tag, form.propagate_nan ? format.magnitude_mask() : format.sign_bit());
  const auto of_two = [=](Codes a, Codes b) HWY_ATTR {
    const auto key = [&](Codes x) HWY_ATTR {
      return IfThenElse(magnitude(x) > infinity, nan_key, Xor(rank(AndNot(dropped_sign, x)), reverse));
    };
    const Codes winner = flush_below(limit, IfThenElse(key(a) > key(b), a, b));  // Flushing keeps the order.
    const Codes if_nan = sizeof(Code) == 8 ? Or(b, splat(tag, ptxact::detail::quieted(format, 0))) : nan;
    return IfThenElse(magnitude(winner) > infinity, if_nan,
                      Or(AndNot(dropped_sign, winner), And(xored_sign, Xor(a, b))));
  };
  if constexpr (sizeof(Code) == 4) {
    const auto of_three = [=](Codes a, Codes b, Codes c) HWY_ATTR { return of_two(of_two(a, b), c); };
    if (form.source_count == 3) return map_lanes<3>(tag, form, arrays, of_three);
  }
  map_lanes<2>(tag, form, arrays, of_two);
}

inline void extremum(const Form& form, const Arrays& arrays) {
  if (form.result.type == Type::f64) return extremum_of_codes<std::int64_t>(form, arrays);
  form.result.type == Type::f32 ? extremum_of_codes<std::int32_t>(form, arrays)
                                : extremum_of_codes<std::int16_t>(form, arrays);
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
