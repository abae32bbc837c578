#pragma once

#include "builder.hpp"

namespace ptxact::executor {

/// The slot may be wider or narrower than `bits`.
Slot read_special_register(Builder& builder, std::string_view name, int bits);

}  // namespace ptxact::executor
