// The elementary functions, by their series, to 2^-80 of the value or better: far finer than any f32.
#pragma once

#include "number.hpp"

namespace ptxact::properties::exact {

Number two_to_the(const Number& x);
Number logarithm_to_base_2(const Number& x);
Number sine(const Number& x);
Number cosine(const Number& x);
Number hyperbolic_tangent(const Number& x);

const Number& pi();

}  // namespace ptxact::properties::exact
