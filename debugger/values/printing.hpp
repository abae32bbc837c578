// Values and types as text, in gdb's manner.
#pragma once

#include "value.hpp"

namespace ptxact::debugger {

/// `format` is a letter of `print/x`, or 0. What cannot be read is shown as an error in its place.
std::string to_text(const Value& value, Surroundings& around, char format = 0);

/// A structure with its members, an enumeration with its values, or else the name that aliases stand for.
std::string definition_of(const SourceType& type);

}  // namespace ptxact::debugger
