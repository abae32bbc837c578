// Integer arithmetic on values that are `base + thread * stride`, done once for all threads. Most addresses are such.
#pragma once

#include "registers.hpp"

namespace ptxact::executor {

/// For a step whose sources are all linear: writes the result, if it is linear too in the active threads.
using LinearRule = bool (*)(Registers& registers, const Step& step);

/// Null if the form has none.
LinearRule linear_rule_for(const Form& form);

}  // namespace ptxact::executor
