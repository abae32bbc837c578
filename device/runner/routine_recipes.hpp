// Which routines there are, derived from the catalogue, and their code, which host and device share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ptxact/atoms.hpp>
#include <ptxact/gpu/gpu.hpp>
#include <ptxact/packed.hpp>
#include <type_traits>

namespace ptxact::gpu {

enum class Call : std::uint8_t {
  returning,
  result_first,
  shorthand,  ///< The operator, or `mac`.
  dot_in_lane_type,
  dot_in_float,
  atom,
  mul_then_add,
  mul_then_sub,
};

struct Recipe {
  Call call = Call::returning;
  /// The `Form::id` of `Routine::operands_like`. A chain's is the fma that it must not become.
  int id = 0;
  bool cuda_types = false;

  constexpr bool is_chain() const { return call == Call::mul_then_add || call == Call::mul_then_sub; }
};

struct Recipes {
  constexpr void add(Recipe recipe) { list[count++] = recipe; }

  /// Every call with the default modifiers, and with others a share that still reaches each overload.
  constexpr void add_wrappers(const Form& form, bool cuda_types) {
    const bool plain = form.rounding == Rounding::rn && !form.ftz;
    const auto add_if = [&](bool wanted, Call call) {
      if (wanted) add({call, form.id(), cuda_types});
    };
    add_if(plain || !cuda_types, Call::returning);
    add_if(plain || cuda_types, Call::result_first);
    add_if(plain && (!cuda_types || form.op == Op::fma), Call::shorthand);
    if (!plain || form.op != Op::fma || form.result.lanes != 2) return;
    add_if(form.result.type != Type::f32, Call::dot_in_lane_type);
    add({Call::dot_in_float, form.id(), cuda_types});
  }

  constexpr void add_for(const Form& form) {
    if (form.family == Family::dot) add({Call::atom, form.id()});
    if (form.op > Op::fma || form.sat || form.relu || form.oob) return;
    if (form.op == Op::fma) {
      add({Call::mul_then_add, form.id()});
      add({Call::mul_then_sub, form.id()});
    }
    if (form.family == Family::f32 || form.family == Family::mixed) return;
    add_wrappers(form, false);
    add_wrappers(form, true);
  }

  Recipe list[320]{};
  int count = 0;
};

inline constexpr Recipes recipes = [] {
  Recipes all;
  for (int i = 0; i < detail::rule_count; ++i) {
    if (detail::rules[i].family > Family::dot) continue;  // Spares the compiler most of the catalogue.
    const detail::ParsedRule& rule = detail::grammar.rules[i];
    for (int k = 0; k < rule.form_count; ++k) all.add_for(form_at(rule.first_form + k));
  }
  return all;
}();

/// The two steps of a chain. A mixed fma has no mul, so there the product has the factors' type.
constexpr int product_id(const Form& fma) {
  return fma.family == Family::mixed ? detail::id_of("mul.", name_of(fma.source[0]))
                                     : detail::id_of("mul", fma.name + 3);
}
constexpr int sum_id(const Form& fma, Call call) {
  return detail::id_of(call == Call::mul_then_add ? "add" : "sub", fma.name + 3);
}

/// A form that is native, composed or missing on just the targets where the whole routine is.
constexpr Form requirement_of(const Recipe& recipe) {
  const Form form = form_with_id(recipe.id);
  const bool widens = recipe.call == Call::dot_in_float && form.result.type != Type::f32;
  Form last_step = form;
  if (recipe.is_chain()) last_step = form_with_id(sum_id(form, recipe.call));
  if (widens) last_step = form_with_id(detail::id_of("fma.rn.f32.", name_of(Shape{form.result.type, 1})));

  const int floor = detail::lowest_sm_of(recipe.is_chain() ? form_with_id(product_id(form)) : form);
  int& lowest = last_step.composed_from_sm != 0 ? last_step.composed_from_sm : last_step.lowest_target.sm;
  lowest = std::max(lowest, floor);
  return last_step;
}

template <int Id>
inline constexpr int product_id_of = product_id(detail::form_constant<Id>);
template <int Id, Call Kind>
inline constexpr int sum_id_of = sum_id(detail::form_constant<Id>, Kind);

template <int Id, Call Kind, class T>
PTXACT_INLINE T call_arithmetic(const T& a, const T& b, const T& c) {
  constexpr Form form = detail::form_constant<Id>;
  constexpr Subnormals tiny = form.ftz ? Subnormals::flush : Subnormals::keep;
  T d{};
  if constexpr (Kind == Call::returning) {
    if constexpr (form.op == Op::add) d = ptxact::add<form.rounding, tiny>(a, b);
    if constexpr (form.op == Op::sub) d = ptxact::sub<form.rounding, tiny>(a, b);
    if constexpr (form.op == Op::mul) d = ptxact::mul<form.rounding, tiny>(a, b);
    if constexpr (form.op == Op::fma) d = ptxact::fma<form.rounding, tiny>(a, b, c);
  } else if constexpr (Kind == Call::result_first) {
    if constexpr (form.op == Op::add) ptxact::add<form.rounding, tiny>(d, a, b);
    if constexpr (form.op == Op::sub) ptxact::sub<form.rounding, tiny>(d, a, b);
    if constexpr (form.op == Op::mul) ptxact::mul<form.rounding, tiny>(d, a, b);
    if constexpr (form.op == Op::fma) ptxact::fma<form.rounding, tiny>(d, a, b, c);
  } else {
    if constexpr (form.op == Op::add) d = a + b;
    if constexpr (form.op == Op::sub) d = a - b;
    if constexpr (form.op == Op::mul) d = a * b;
    if constexpr (form.op == Op::fma) d = ptxact::mac(a, b, c);
  }
  return d;
}

template <int Id>
PTXACT_INLINE std::uint32_t call_atom(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  constexpr Form form = detail::form_constant<Id>;
  constexpr bool signed_a = is_signed_integer(form.source[0].type);
  using Byte = std::conditional_t<signed_a, std::int8_t, std::uint8_t>;
  using Short = std::conditional_t<signed_a, std::int16_t, std::uint16_t>;
  using B = std::conditional_t<is_signed_integer(form.source[1].type), std::int8_t, std::uint8_t>;
  using Atom = std::conditional_t<form.op == Op::dp4a, Dp4a<Byte, B>,
                                  std::conditional_t<form.mode == Mode::lo, Dp2aLo<Short, B>, Dp2aHi<Short, B>>>;
  typename Atom::DRegisters d;
  Atom::fma(d[0], a, b, c);
  return d[0];
}

/// `Types<Lane, Lanes>::type` is the type that the wrappers are called with.
template <int Id, Call Kind, template <Type, int> class Types>
PTXACT_INLINE std::uint64_t run_recipe(const Operands& operands) {
  constexpr Shape shape = detail::form_constant<Id>.result;
  [[maybe_unused]] const auto [a, b, c, unused_d, unused_e] = operands;
  if constexpr (Kind == Call::atom) {
    return call_atom<Id>(a, b, c);
  } else if constexpr (Kind == Call::mul_then_add || Kind == Call::mul_then_sub) {
    return detail::execute<sum_id_of<Id, Kind>>(detail::execute<product_id_of<Id>>(a, b), c);
  } else {
    using T = typename Types<shape.type, shape.lanes>::type;
    if constexpr (Kind == Call::dot_in_lane_type || Kind == Call::dot_in_float) {
      // nvcc 12.6 refuses this choice written as a conditional in the template argument.
      using Sum = std::conditional_t<Kind == Call::dot_in_float, typename Types<Type::f32, 1>::type,
                                     typename Types<shape.type, 1>::type>;
      return to_bits(ptxact::dot(from_bits<T>(a), from_bits<T>(b), from_bits<Sum>(c)));
    } else {
      return to_bits(call_arithmetic<Id, Kind>(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)));
    }
  }
}

/// The kernel of `recipes.list[index]`.
Kernel routine_kernel_at(int index);

}  // namespace ptxact::gpu
