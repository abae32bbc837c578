// set and setp with one lane. Each source becomes a signed integer in the order of its values.
#pragma once

#include <ptxact/detail/ordering.hpp>

#include "chunks.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

template <class Code, class Result>
void compare_codes(const Form& form, const Arrays& arrays) {
  const Type type = form.source[0].type;
  const auto result_if = [&](Comparison outcome) HWY_ATTR {
    return static_cast<Result>(holds_for(form.comparison, outcome) ? ptxact::detail::truth_in(form.result.type) : 0);
  };
  const Result if_less = result_if(Comparison::lt);
  const Result if_equal = result_if(Comparison::eq);
  const Result if_greater = result_if(Comparison::gt);
  const Result if_nan = result_if(Comparison::nan);
  // As masks, since compilers turn some choices into branches.
  const auto choose = [](bool condition, Result x, Result y) HWY_ATTR {
    return static_cast<Result>(y ^ ((x ^ y) & (0U - static_cast<unsigned>(condition))));
  };
  const auto ordered = [=](Code x, Code y)
                           HWY_ATTR { return choose(x < y, if_less, choose(x == y, if_equal, if_greater)); };
  const void* const a = arrays.source[0];
  const void* const b = arrays.source[1];

  if (!is_float(type)) {
    const Code bias = is_signed_integer(type) ? 0 : hwy::LimitsMin<Code>();
    return for_each_element<Result>(arrays.result, arrays.count, [=](std::size_t i) HWY_ATTR {
      return ordered(element<Code>(a, i) ^ bias, element<Code>(b, i) ^ bias);
    });
  }
  const auto infinity = static_cast<Code>(format_of(type).infinity());
  const auto least_kept = static_cast<Code>(form.ftz ? format_of(type).min_normal() : 0);
  for_each_element<Result>(arrays.result, arrays.count, [=](std::size_t i) HWY_ATTR {
    const auto size = [](Code x) HWY_ATTR { return static_cast<Code>(x & hwy::LimitsMax<Code>()); };
    const auto key = [=](Code x) HWY_ATTR {
      const Code sign = x >> ((8 * sizeof(Code)) - 1);
      return static_cast<Code>(((size(x) & -static_cast<Code>(size(x) >= least_kept)) ^ sign) - sign);
    };
    const Code x = element<Code>(a, i);
    const Code y = element<Code>(b, i);
    return choose(size(x) > infinity, if_nan, choose(size(y) > infinity, if_nan, ordered(key(x), key(y))));
  });
}

template <class Code>
void compare_codes(const Form& form, const Arrays& arrays) {
  if (form.result.bits() == 8) return compare_codes<Code, std::uint8_t>(form, arrays);
  if (form.result.bits() == 16) return compare_codes<Code, std::uint16_t>(form, arrays);
  compare_codes<Code, std::uint32_t>(form, arrays);
}

inline void compare_scalars(const Form& form, const Arrays& arrays) {
  if (form.source[0].bits() == 16) return compare_codes<std::int16_t>(form, arrays);
  if (form.source[0].bits() == 32) return compare_codes<std::int32_t>(form, arrays);
  compare_codes<std::int64_t>(form, arrays);
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
