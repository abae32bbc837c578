// The scalar model: the GPU's bits from integer arithmetic alone, so that no compiler flag,
// rounding mode or flush setting can reach it. It is constexpr, and compiles as device code too.
#pragma once

#include <cstdint>
#include <ptxact/detail/approximation.hpp>
#include <ptxact/detail/arithmetic.hpp>
#include <ptxact/detail/bits.hpp>
#include <ptxact/detail/conversion.hpp>
#include <ptxact/detail/division.hpp>
#include <ptxact/detail/integer.hpp>
#include <ptxact/detail/ordering.hpp>
#include <ptxact/detail/video.hpp>
#include <ptxact/lanes.hpp>

namespace ptxact {
namespace detail {

using LaneFunction = std::uint64_t (*)(const Form&, const Operands&);

/// Stands where an operation does not take a kind of type. No form of the catalogue reaches it.
PTXACT_INLINE constexpr std::uint64_t no_lane(const Form& /*form*/, const Operands& /*inputs*/) { return 0; }

/// A type for each lane function, so that one form instantiates only its own part of the model.
template <LaneFunction Compute>
struct Lane {
  PTXACT_INLINE constexpr std::uint64_t operator()(const Form& form, const Operands& inputs) const {
    return Compute(form, inputs) & low_bits(lane_bits(form.result.type));
  }
  /// One copy of the function for all forms that are chosen at run time.
  PTXACT_HOST_DEVICE __attribute__((noinline)) static constexpr std::uint64_t shared(const Form& form,
                                                                                     const Operands& inputs) {
    return Lane{}(form, inputs);
  }
};

/// Gives what `use` gives for the form's `Lane`.
template <class Use>
PTXACT_INLINE constexpr auto with_lane_function(const Form& form, Use use) {
  if (form.accuracy != Accuracy::exact) return use(Lane<approximation_lane>{});
  const bool on_floats = is_float(form.source[0].type);
  // NOLINTBEGIN(bugprone-branch-clone,misc-redundant-expression): operations share lane functions.
  switch (form.op) {
#define PTXACT_CASE(name, for_floats, for_others) \
  case Op::name: return on_floats ? use(Lane<for_floats>{}) : use(Lane<for_others>{});
    PTXACT_OPERATIONS(PTXACT_CASE)
#undef PTXACT_CASE
  }
  // NOLINTEND(bugprone-branch-clone,misc-redundant-expression)
  return use(Lane<no_lane>{});
}

struct AddressOf {
  template <LaneFunction Compute>
  PTXACT_INLINE constexpr LaneFunction operator()(Lane<Compute> /*lane*/) const {
    return Compute;
  }
};

PTXACT_INLINE constexpr LaneFunction lane_function_of(const Form& form) {
  return with_lane_function(form, AddressOf{});
}

struct SharedCall {
  const Form& form;
  const Operands& inputs;

  template <class Chosen>
  PTXACT_INLINE constexpr std::uint64_t operator()(Chosen /*lane*/) const {
    return Chosen::shared(form, inputs);
  }
};

struct AnyLane {
  PTXACT_INLINE constexpr std::uint64_t operator()(const Form& form, const Operands& inputs) const {
    return with_lane_function(form, SharedCall{form, inputs});
  }
};

/// The one driver, for `evaluate` and `ptx<>` alike. Two lanes are written out, since compilers keep a loop.
template <class Compute>
PTXACT_INLINE constexpr std::uint64_t model(const Form& form, const Operands& operands, Compute compute) {
  std::uint64_t result = compute(form, lane_inputs(form, operands, 0));
  if (form.result.lanes == 2) return form.result.with_lane(result, 1, compute(form, lane_inputs(form, operands, 1)));
  for (int lane = 1; lane < form.result.lanes; ++lane) {
    result = form.result.with_lane(result, lane, compute(form, lane_inputs(form, operands, lane)));
  }
  return result;
}

// The whole model takes seconds to compile, so ptxact's own programs call the library's one copy.
#if defined(PTXACT_LINKS_MODEL) && !defined(__CUDA_ARCH__)
std::uint64_t compiled_lane(const Form& form, const Operands& inputs);
std::uint64_t compiled_model(const Form& form, const Operands& operands);
#define PTXACT_OR_COMPILED(inlined, compiled) (__builtin_is_constant_evaluated() ? (inlined) : (compiled))
#else
#define PTXACT_OR_COMPILED(inlined, compiled) (inlined)
#endif

}  // namespace detail

/// One lane of the result, from that lane's `lane_inputs`.
PTXACT_HOST_DEVICE constexpr std::uint64_t evaluate_lane(const Form& form, const Operands& inputs) {
  return PTXACT_OR_COMPILED(detail::AnyLane{}(form, inputs), detail::compiled_lane(form, inputs));
}

/// The result register of a form chosen at run time; `ptx<>` is faster for one known in advance.
/// Operand bits beyond the form's widths are ignored.
PTXACT_HOST_DEVICE constexpr std::uint64_t evaluate(const Form& form, const Operands& operands) {
  return PTXACT_OR_COMPILED(detail::model(form, operands, detail::AnyLane{}), detail::compiled_model(form, operands));
}

#undef PTXACT_OR_COMPILED

}  // namespace ptxact
