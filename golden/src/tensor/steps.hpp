// The model's steps, for code that watches them or gets them wrong.
#pragma once

#include <ptxact/lookup.hpp>
#include <ptxact/tensor/step.hpp>

namespace ptxact::golden::tensor {

using ptxact::detail::Step;
using ptxact::detail::Term;

/// The catalogue's add, to nearest even.
std::uint64_t ordinary_add(Type type, std::uint64_t x, std::uint64_t y);

/// The result, after `visit(step)` has seen each step, and has changed it if it likes.
template <class Visit>
std::uint64_t visit_steps(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands,
                          const Visit& visit) {
  const auto finish = [&](Step step) {
    visit(step);
    return ptxact::detail::result_of(form.accumulator, unit, step);
  };
  return ptxact::detail::run_steps(form, unit, operands, finish, ordinary_add);
}

/// The weight of the last bit that the step's terms keep, as a power of two.
inline int last_place(const TensorUnit& unit, const Step& step) {
  return ptxact::detail::shared_exponent(unit, step) - unit.fraction_bits;
}

/// The part of a value's magnitude that lies below `2^place`.
inline ptxact::detail::Unpacked<std::uint64_t> part_below(ptxact::detail::Unpacked<std::uint64_t> value, int place) {
  const int bits = place - value.exponent;
  value.significand &= bits <= 0 ? 0 : low_bits(ptxact::detail::smaller(bits, 64));
  return value;
}

inline bool loses_bits(const Term& term, int place) {
  return term.kind == Term::Kind::finite && part_below(term.value, place).significand != 0;
}

}  // namespace ptxact::golden::tensor
