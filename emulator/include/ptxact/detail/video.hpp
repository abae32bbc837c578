// The SIMD video instructions, on two 16-bit or four 8-bit lanes.
#pragma once

#include <cstdint>
#include <ptxact/detail/integer.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact::detail {

/// The exact result for one pair of lane values.
PTXACT_INLINE constexpr std::int32_t video_result(Op op, Comparison comparison, std::int32_t x, std::int32_t y) {
  switch (op) {
    case Op::vadd: return x + y;
    case Op::vsub: return x - y;
    case Op::vavrg: return (x + y + (x + y >= 0 ? 1 : 0)) >> 1;  // Halves round away from zero.
    case Op::vabsdiff: return larger(x - y, y - x);
    case Op::vmin: return smaller(x, y);
    case Op::vmax: return larger(x, y);
    default: return holds_for(comparison, x < y ? Comparison::lt : (x == y ? Comparison::eq : Comparison::gt)) ? 1 : 0;
  }
}

/// Without `.add`, the inputs are single lanes, and `c` would fill only lanes that a mask leaves out.
PTXACT_INLINE constexpr std::uint64_t video_lane(const Form& form, const Operands& inputs) {
  const Shape a = form.source[0];
  const Shape b = form.source[1];
  std::int64_t total = 0;
  for (int i = 0; i < (form.accumulate ? a.lanes : 1); ++i) {
    total +=
        video_result(form.op, form.comparison, static_cast<std::int32_t>(integer_value(a.type, a.lane(inputs.a, i))),
                     static_cast<std::int32_t>(integer_value(b.type, b.lane(inputs.b, i))));
  }
  return finish_sum(form, total + (form.accumulate ? inputs.c : 0));
}

}  // namespace ptxact::detail
