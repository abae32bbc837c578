// The stand-in runtime is a client of the driver's documented interface, so the two share all their state.
#pragma once

#include "driver_api.hpp"

namespace ptxact::runtime {

/// Fails if there is no driver.
void* driver_symbol(const char* name);

/// Calls the driver, and fails with its error.
#define PTXACT_DRIVER(name, ...)                                                               \
  require_success([] {                                                                         \
    static const auto entry_point = reinterpret_cast<decltype(&(name))>(driver_symbol(#name)); \
    return entry_point;                                                                        \
  }()(__VA_ARGS__))

inline void require_success(Result result) { require(result == Result::success, result); }

/// Keeps an error for `cudaGetLastError`.
Result remember(Result result);

/// Starts the driver, the first time.
Context* primary_context();

/// Gives the thread the primary context, unless it has one.
void use_context();

/// The body of a runtime call.
template <class Body>
Result runtime_call(Body body) noexcept {
  try {
    use_context();
    body();
    return Result::success;
  } catch (const Failure& failure) {
    return remember(failure.result);
  } catch (...) {
    return remember(Result::out_of_memory);
  }
}

struct Symbol {
  Address address = 0;
  std::size_t size = 0;
};

/// By the host's stub of a `__global__` function, or by a `cudaKernel_t`.
Function* function_for(const void* stub);
const void* stub_of(Function* function);
/// By the host's shadow of a `__device__` variable.
Symbol symbol_for(const void* shadow);

/// What a launch returns whose grid or block no kernel could have. It depends on the release.
extern const Result bad_shape_result;

inline Address address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
// NOLINTNEXTLINE(performance-no-int-to-ptr): the device's addresses are the host's.
inline void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

}  // namespace ptxact::runtime
