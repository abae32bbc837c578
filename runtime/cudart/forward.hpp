#pragma once

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <tuple>

#include "calls.hpp"

namespace ptxact::runtime {

template <class... Parameters>
std::tuple<Parameters...> parameters_of(Result (*)(Parameters...));

#define PTXACT_PARAMETER(unused, index, call) std::tuple_element_t<index, decltype(parameters_of(call))> argument##index

/// Defines a runtime call as the driver's call that has the same `count` parameters.
#define PTXACT_FORWARD(count, name, driver_name)                                                     \
  PTXACT_API Result name(BOOST_PP_ENUM(count, PTXACT_PARAMETER, driver_name)) {                      \
    return runtime_call([&] { PTXACT_DRIVER(driver_name, BOOST_PP_ENUM_PARAMS(count, argument)); }); \
  }

}  // namespace ptxact::runtime
