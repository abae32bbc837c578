// The scalar model of every tensor form on every chip: one element of D, from integer arithmetic alone.
#pragma once

#include <cstdint>
#include <ptxact/catalogue.hpp>
#include <ptxact/model.hpp>
#include <ptxact/tensor/step.hpp>
#include <string_view>

namespace ptxact {
namespace detail {

/// The catalogue's forms that tensor forms are made of, or lowered to.
namespace tensor_parts {

constexpr int id_named(std::string_view name) { return find_form_id(name.data(), name.size()); }

inline constexpr int add_f16 = id_named("add.rn.f16");
inline constexpr int add_f32 = id_named("add.rn.f32");
inline constexpr int fma_f32 = id_named("fma.rn.f32");
inline constexpr int fma_f64 = id_named("fma.rn.f64");
inline constexpr int widen = id_named("cvt.f32.f16");
inline constexpr int narrow = id_named("cvt.rn.f16.f32");

template <int Id>
inline constexpr Form form_of = form_with_id(Id);

/// As `evaluate`, but it instantiates only this form's part of the scalar model.
template <int Id>
PTXACT_HOST_DEVICE constexpr std::uint64_t run(const Operands& operands, Rounding rounding = Rounding::rn) {
  constexpr Form nearest = form_of<Id>;
  Form form = nearest;
  form.rounding = rounding;
  return model(form, operands, Lane<lane_function_of(nearest)>{});
}

}  // namespace tensor_parts

/// An ordinary add, to nearest even.
PTXACT_HOST_DEVICE constexpr std::uint64_t add_accumulators(Type type, std::uint64_t x, std::uint64_t y) {
  using namespace tensor_parts;
  return type == Type::f16 ? run<add_f16>({x, y}) : run<add_f32>({x, y});
}

PTXACT_HOST_DEVICE constexpr std::uint64_t integer_dot(const TensorForm& form, const TensorUnit& unit,
                                                       const DotOperands& operands) {
  std::int64_t sum = static_cast<std::int32_t>(operands.c);
  for (int first = 0; first < form.products(); first += unit.step) {
    sum = exact_integer_dot(form, operands, sum, first, unit.step);
    if (form.satfinite) sum = larger<std::int64_t>(smaller<std::int64_t>(sum, INT32_MAX), INT32_MIN);
  }
  return static_cast<std::uint32_t>(sum);
}

PTXACT_HOST_DEVICE constexpr std::uint64_t fma_chain_dot(const TensorForm& form, const DotOperands& operands) {
  using namespace tensor_parts;
  std::uint64_t sum = operands.c;
  for (int i = 0; i < form.k; ++i) sum = run<fma_f64>({operands.a.words[i], operands.b.words[i], sum}, form.rounding);
  return sum;
}

/// What ptxas makes of m8n8k4 where no unit has it.
PTXACT_HOST_DEVICE constexpr std::uint64_t f32_ops_dot(const TensorForm& form, const DotOperands& operands) {
  using namespace tensor_parts;
  const auto chain = [&](int first, int end, std::uint64_t sum) {
    for (int i = first; i < end; ++i) {
      sum = run<fma_f32>({run<widen>({operands.a.get(Type::f16, i)}), run<widen>({operands.b.get(Type::f16, i)}), sum});
    }
    return sum;
  };
  if (form.accumulator == Type::f32) return run<add_f32>({operands.c, chain(0, 4, 0)});
  constexpr std::uint64_t minus_zero = 0x80000000;  // Adding it leaves a product as it is.
  const std::uint64_t first_half = run<add_f32>({run<widen>({operands.c}), chain(0, 2, minus_zero)});
  return run<narrow>({run<add_f32>({first_half, chain(2, 4, minus_zero)})});
}

}  // namespace detail

/// One element of D, on the chip that `unit` is of. Metadata must be valid.
PTXACT_HOST_DEVICE constexpr std::uint64_t evaluate(const TensorForm& form, const TensorUnit& unit,
                                                    const DotOperands& operands) {
  if (unit.summation == Summation::integer) return detail::integer_dot(form, unit, operands);
  if (unit.summation == Summation::fma_chain) return detail::fma_chain_dot(form, operands);
  if (unit.summation == Summation::f32_ops) return detail::f32_ops_dot(form, operands);
  const auto finish = [&](const detail::Step& step) { return detail::result_of(form.accumulator, unit, step); };
  return detail::run_steps(form, unit, operands, finish, detail::add_accumulators);
}

}  // namespace ptxact
