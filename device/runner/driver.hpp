// CUDA's driver, found at run time. This needs no toolkit, and works on the device of `ptxact emulate` too.
#pragma once

#include <cstddef>
#include <memory>
#include <ptxact/gpu/gpu.hpp>
#include <string>

namespace ptxact::gpu {

/// Null if there is no driver, or if it lacks the function.
void* driver_function(const char* name);

/// Gives the driver's status. The arguments must have exactly the types of the function's parameters.
template <class... Arguments>
int try_driver(const char* name, Arguments... arguments) {
  constexpr int needs_newer_driver = 36;
  void* const function = driver_function(name);
  return function == nullptr ? needs_newer_driver : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

/// Throws a `GpuError` that names the step and says what to do, unless the status is 0.
void check_driver(int status, const char* step);

template <class... Arguments>
void call_driver(const char* step, const char* name, Arguments... arguments) {
  check_driver(try_driver(name, arguments...), step);
}

/// What to do about an error. The runtime numbers them as the driver does.
std::string remedy_for(int status);

/// `CUDA 12.9` for 12090.
std::string release_text(int version);

/// PTX text, compiled and loaded by the driver.
class Module {
 public:
  /// For the calling thread's current GPU. Throws a `GpuError` with the compiler's messages.
  explicit Module(const std::string& ptx);

  void launch(const std::string& kernel, LaunchShape shape, void* stream, void** arguments) const;

 private:
  // A failure to unload can only repeat one that was reported, and a destructor cannot throw.
  struct Unload {
    void operator()(void* module) const { try_driver("cuModuleUnload", module); }
  };
  std::unique_ptr<void, Unload> module_;
};

}  // namespace ptxact::gpu
