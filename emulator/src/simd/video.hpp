// The SIMD video instructions: each lane's exact result in 32 bits, which is then narrowed or added up.
#pragma once

#include <ptxact/detail/video.hpp>

#include "chunks.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

template <Op Operation, class Lane>
void exact_video_results(const Form& form, const Arrays& part, std::int32_t* exact) {
  const auto a_sign = static_cast<std::int32_t>(-lowest_integer(form.source[0].type));
  const auto b_sign = static_cast<std::int32_t>(-lowest_integer(form.source[1].type));
  const Comparison comparison = form.comparison;
  const void* const a = part.source[0];
  const void* const b = part.source[1];
  for_each_element<std::int32_t>(exact, part.count * (4 / sizeof(Lane)), [=](std::size_t i) HWY_ATTR {
    return ptxact::detail::video_result(Operation, comparison, (element<Lane>(a, i) ^ a_sign) - a_sign,
                                        (element<Lane>(b, i) ^ b_sign) - b_sign);
  });
}

template <class Lane>
void finish_video(const Form& form, const Arrays& part, const std::int32_t* exact) {
  constexpr std::size_t lanes = 4 / sizeof(Lane);
  if (form.accumulate) {
    return for_each_element<std::uint32_t>(part.result, part.count, [=, c = part.source[2]](std::size_t i) HWY_ATTR {
      const std::int32_t* const own = exact + (lanes * i);
      return element<std::uint32_t>(c, i) + own[0] + own[1] + (lanes == 4 ? own[lanes - 2] + own[lanes - 1] : 0);
    });
  }
  const Type limits = form.sat ? form.result.type : Type::s32;
  const auto lowest = static_cast<std::int32_t>(lowest_integer(limits));
  const auto highest = static_cast<std::int32_t>(highest_integer(limits));
  for_each_element<Lane>(part.result, part.count * lanes,
                         [=](std::size_t i) HWY_ATTR { return std::min(std::max(exact[i], lowest), highest); });
}

template <Op Operation>
void video(const Form& form, const Arrays& arrays) {
  for_each_chunk(form, arrays, [&form](const Arrays& part) HWY_ATTR {
    alignas(64) std::int32_t exact[4 * chunk];
    if (form.source[0].lanes == 4) {
      exact_video_results<Operation, std::uint8_t>(form, part, exact);
      finish_video<std::uint8_t>(form, part, exact);
    } else {
      exact_video_results<Operation, std::uint16_t>(form, part, exact);
      finish_video<std::uint16_t>(form, part, exact);
    }
  });
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
