// One form on register bits: its twin in device code, and the model everywhere else.
#pragma once

#include <cstdint>
#include <ptxact/detail/twin.hpp>
#include <ptxact/model.hpp>

namespace ptxact::detail {

template <int Id>
using ResultBits = register_t<form_constant<Id>.result.bits()>;

template <int Id>
PTXACT_INLINE constexpr ResultBits<Id> execute(std::uint64_t a, std::uint64_t b = 0, std::uint64_t c = 0,
                                               std::uint64_t d = 0, std::uint64_t e = 0) {
#ifdef __CUDA_ARCH__
  if (!__builtin_is_constant_evaluated()) return static_cast<ResultBits<Id>>(twin<Id>({a, b, c, d, e}));
#endif
  constexpr Form form = form_constant<Id>;
  return static_cast<ResultBits<Id>>(model(form, {a, b, c, d, e}, Lane<lane_function_of(form)>{}));
}

}  // namespace ptxact::detail
