// C's operators and casts, on values. They compute what the user asks to see, and nothing that a kernel uses.
#pragma once

#include <string_view>

#include "value.hpp"

namespace ptxact::debugger {

// Each throws a `Refusal` for operands that do not suit it.

bool is_true(const Value& value, Surroundings& around);
std::int64_t index_of(const Value& value, Surroundings& around);

/// One of `+ - ~ ! * &`.
Value apply(char symbol, const Value& operand, Surroundings& around);
/// Any of C's that has no side effect and needs both its operands, or gdb's `@`.
Value apply(std::string_view symbol, const Value& left, const Value& right, Surroundings& around);
Value cast(const Value& value, const SourceType& type, Surroundings& around);
/// `isnan`, `isinf`, `isfinite`, `abs` or `fabs`.
Value call(const std::string& function, const Value& argument, Surroundings& around);

}  // namespace ptxact::debugger
