// The expressions that `print` and conditions take.
#pragma once

#include <functional>

#include "value.hpp"

namespace ptxact::debugger {

/// It throws a `Refusal` if it has no value there.
using Expression = std::function<Value(Surroundings&)>;

/// `around` says which names are types. Throws a `Refusal`.
Expression parse_expression(const std::string& text, Surroundings& around);
/// The type that the text names, or else that of the expression.
const SourceType& type_of(const std::string& text, Surroundings& around);

}  // namespace ptxact::debugger
