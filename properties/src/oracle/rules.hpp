// The oracle's rules, each for one lane of one operation. oracle.cpp says which operation has which.
#pragma once

#include <array>
#include <initializer_list>

#include "encoding.hpp"

namespace ptxact::properties::exact {

/// What decides one lane of the result.
struct Lane {
  const Form& form;
  std::array<std::uint64_t, max_sources> bits{};
  /// What stochastic rounding adds, as a fraction of the last place.
  Number chance;

  [[nodiscard]] Type type(int source) const { return form.source[source].type; }
  [[nodiscard]] Integer integer(int source) const { return integer_of(type(source), bits[source]); }
  /// One lane of a source that is taken whole.
  [[nodiscard]] Integer element(int source, int index) const {
    return integer_of(type(source), bits[source] >> (index * width_of(type(source))));
  }
  [[nodiscard]] bool bit(int source, std::uint64_t place) const { return field(bits[source], place, 1) == 1; }
  /// A source of any type, after `.ftz`.
  [[nodiscard]] Number number(int source) const;
};

using Rule = std::uint64_t(const Lane&);

/// Rounds and clamps. A NaN in f64 passes on the first of the listed sources that is one.
std::uint64_t finish(const Lane& lane, const Number& exact, std::initializer_list<int> nan_order = {0});

bool holds(Comparison comparison, std::partial_ordering order);

namespace floating {
Rule add, subtract, multiply, fused_multiply_add, divide, reciprocal, root, negate, magnitude, extremum, copy_sign,
    test_class;
}

namespace any_type {
Rule convert, compare, select_by_predicate, select_by_sign;
}

namespace integer {
Rule add, subtract, multiply, multiply_24_bits, divide, remainder, negate, magnitude, extremum, add_distance,
    dot_product, pack, video;
}

namespace bits {
Rule logic, three_input_logic, is_zero, shift, funnel_shift, permute, count_ones, count_leading_zeros, reverse,
    find_highest, find_nth, extract, insert, extend, mask, multiply_without_carries;
}

/// The correctly rounded function, with the special results that the ISA gives the approximate form.
Rule ideal_approximation;

bool is_within_error_bound(const Lane& lane, std::uint64_t result);

}  // namespace ptxact::properties::exact
