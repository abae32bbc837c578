// The stand-in runtime is a client of the driver's documented interface, so the two share all their state.
#pragma once

#include <utility>

#include "driver_api.hpp"

namespace ptxact::runtime {

/// Fails if there is no driver. With `per_thread`, it prefers the twin whose null stream is the thread's own.
void* driver_symbol(const char* name, bool per_thread);

/// While it lives, the null stream is the calling thread's own.
class PerThreadRuntimeCall {
 public:
  PerThreadRuntimeCall() : before_(std::exchange(is_active, true)) {}
  PerThreadRuntimeCall(const PerThreadRuntimeCall&) = delete;
  PerThreadRuntimeCall& operator=(const PerThreadRuntimeCall&) = delete;
  ~PerThreadRuntimeCall() { is_active = before_; }

  static inline thread_local bool is_active = false;

 private:
  bool before_;
};

/// Calls the driver, and fails with its error.
#define PTXACT_DRIVER(name, ...)                                                                   \
  require_success([] {                                                                             \
    static void* const entry_points[] = {driver_symbol(#name, false), driver_symbol(#name, true)}; \
    return reinterpret_cast<decltype(&(name))>(entry_points[PerThreadRuntimeCall::is_active]);     \
  }()(__VA_ARGS__))

inline void require_success(Result result) { require(result == Result::success, result); }

/// Keeps an error for `cudaGetLastError`.
Result remember(Result result);

/// Starts the driver, the first time.
Context* primary_context();

/// Gives the thread the primary context, unless it has one. Fails once the runtime has shut down.
void use_context();

/// As NVIDIA's does, it shuts down before the destructors of the objects that were made before its first call.
bool has_shut_down();

/// The body of a runtime call.
template <class Body>
Result runtime_call(Body body, void (*prepare)() = use_context) noexcept {
  try {
    prepare();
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
// NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's runtime gives addresses as pointers.
inline void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

}  // namespace ptxact::runtime
