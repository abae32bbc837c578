// Calling CUDA's driver, NVIDIA's or the stand-in, with the project's own declarations.
#pragma once

#include <fmt/format.h>

#include <array>
#include <ptxact/recordings/format.hpp>
#include <stdexcept>

#include "driver_api.hpp"

namespace ptxact::runtime {

// driver_api.hpp has only the calls that the stand-ins make of each other.
PTXACT_API Result cuFuncGetAttribute(int* value, FunctionAttribute attribute, Function* function);
PTXACT_API Result cuFuncSetAttribute(Function* function, FunctionAttribute attribute, int value);
PTXACT_API Result cuGetProcAddress(const char* name, void** call, int release, std::uint64_t flags);
PTXACT_API Result cuGraphMemcpyNodeGetParams(Node* node, CUDA_MEMCPY3D* copy);
PTXACT_API Result cuMemGetAddressRange_v2(Address* first, std::size_t* size, Address address);
PTXACT_API Result cuModuleLoadDataEx(Module** module, const void* code, unsigned count, JitOption* names,
                                     void** values);

}  // namespace ptxact::runtime

namespace ptxact::recordings {

using runtime::Address;
using runtime::Function;
using runtime::Module;
using runtime::Result;
using runtime::Stream;

/// Null if there is no driver, or it lacks the call. The recorder and the replay each find the driver in their own way.
void* driver_symbol(const char* name);

template <class Signature>
struct DriverCall;

template <class... Parameters, bool NoExcept>
struct DriverCall<Result(Parameters...) noexcept(NoExcept)> {
  void* symbol;

  Result operator()(Parameters... arguments) const {
    return symbol != nullptr ? reinterpret_cast<Result (*)(Parameters...)>(symbol)(arguments...) : Result::not_found;
  }
};

#define PTXACT_DRIVER_CALL(name, declared)            \
  [] {                                                \
    static void* const symbol = driver_symbol(#name); \
    return DriverCall<decltype(declared)>{symbol};    \
  }()

/// Gives the call's result.
#define PTXACT_TRY(name, ...) PTXACT_DRIVER_CALL(name, runtime::name)(__VA_ARGS__)
/// Throws a `DriverError` if the call fails.
#define PTXACT_CALL(name, ...) require_success(PTXACT_TRY(name, __VA_ARGS__), #name)

inline std::string error_name(Result result) {
  const runtime::ResultNames* const names = runtime::names_of(result);
  return names != nullptr && names->driver != nullptr ? names->driver
                                                      : fmt::format("CUDA's error {}", static_cast<int>(result));
}

class DriverError : public std::runtime_error {
 public:
  DriverError(Result its_result, const char* call)
      : std::runtime_error(fmt::format("{} gave {}", call, error_name(its_result))), result(its_result) {}

  Result result;
};

inline void require_success(Result result, const char* call) {
  if (result != Result::success) throw DriverError(result, call);
}

inline Card card_of(runtime::Ordinal device) {
  std::array<char, 256> name{};
  int major = 0, minor = 0, release = 0;
  PTXACT_CALL(cuDeviceGetName, name.data(), name.size() - 1, device);
  PTXACT_CALL(cuDeviceGetAttribute, &major, runtime::DeviceAttribute::compute_capability_major, device);
  PTXACT_CALL(cuDeviceGetAttribute, &minor, runtime::DeviceAttribute::compute_capability_minor, device);
  PTXACT_CALL(cuDriverGetVersion, &release);
  return {name.data(), Chip{10 * major + minor}, fmt::format("{}.{}", release / 1000, release % 1000 / 10)};
}

/// What `cuLaunchKernel` takes for these arguments.
inline std::vector<void*> pointers_to(std::vector<std::string>& arguments) {
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& bytes : arguments) pointers.push_back(bytes.data());
  return pointers;
}

inline Result launch_kernel(Function* function, const LaunchShape& shape, void** arguments, Stream* stream) {
  using runtime::LaunchAttribute;
  std::vector<runtime::CUlaunchAttribute> attributes;
  if (const auto& size = shape.cluster)
    attributes.push_back({LaunchAttribute::cluster_dimension, {.cluster = {size->x, size->y, size->z}}});
  if (shape.cooperative) attributes.push_back({LaunchAttribute::cooperative, {.number = 1}});
  const runtime::CUlaunchConfig config{
      shape.grid.x,  shape.grid.y,       shape.grid.z, shape.block.x,     shape.block.y,
      shape.block.z, shape.shared_bytes, stream,       attributes.data(), static_cast<unsigned>(attributes.size())};
  return PTXACT_TRY(cuLaunchKernelEx, &config, function, arguments, nullptr);
}

}  // namespace ptxact::recordings
