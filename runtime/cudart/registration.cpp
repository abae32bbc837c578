// Reaching the driver, the last error, and the hooks by which nvcc's code registers kernels and variables.
#include <dlfcn.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "calls.hpp"

namespace ptxact::runtime {
namespace {

thread_local Result last_error = Result::success;

struct FatBinary {
  const void* wrapper = nullptr;
  Module* library = nullptr;
  /// Where the host keeps the address of each `__managed__` variable.
  std::vector<std::pair<void**, const char*>> managed;
};

struct Registered {
  FatBinary* binary = nullptr;
  const char* name = nullptr;
  Function* function = nullptr;
};

struct Registry {
  std::mutex mutex;
  std::map<const void*, Registered> functions;
  std::map<const void*, Registered> variables;
};

/// Never destroyed, since programs unregister their code as they exit.
Registry& registry() {
  static auto* const all = new Registry;
  return *all;
}

FatBinary* binary_of(void** handle) { return reinterpret_cast<FatBinary*>(handle); }

/// Loads it at its first use, with the registry's mutex held.
Module* library_of(FatBinary& binary) {
  if (binary.library != nullptr) return binary.library;
  PTXACT_DRIVER(cuLibraryLoadData, &binary.library, binary.wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0);
  for (const auto& [pointer, name] : binary.managed) {
    Address address = 0;
    PTXACT_DRIVER(cuLibraryGetManaged, &address, nullptr, binary.library, name);
    *pointer = pointer_to(address);
    registry().variables[*pointer] = {&binary, name};
  }
  return binary.library;
}

}  // namespace

void* driver_symbol(const char* name) {
  static void* const driver = [] {
    void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (library == nullptr)
      std::fputs("ptxact: there is no CUDA driver. Run this program under `ptxact emulate`\n", stderr);
    return library;
  }();
  void* const symbol = driver != nullptr ? dlsym(driver, name) : nullptr;
  require(symbol != nullptr, Result::no_driver);
  return symbol;
}

Result remember(Result result) {
  if (result != Result::success && result != Result::not_ready) last_error = result;
  return result;
}

Context* primary_context() {
  static Context* const primary = [] {
    Context* context = nullptr;
    PTXACT_DRIVER(cuInit, 0);
    PTXACT_DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
    return context;
  }();
  return primary;
}

void use_context() {
  Context* const primary = primary_context();
  Context* current = nullptr;
  PTXACT_DRIVER(cuCtxGetCurrent, &current);
  if (current == nullptr) PTXACT_DRIVER(cuCtxSetCurrent, primary);
}

Function* function_for(const void* stub) {
  require(stub != nullptr, Result::invalid_function);
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().functions.find(stub);
  if (found == registry().functions.end()) return static_cast<Function*>(const_cast<void*>(stub));
  Registered& entry = found->second;
  if (entry.function == nullptr)
    PTXACT_DRIVER(cuLibraryGetKernel, &entry.function, library_of(*entry.binary), entry.name);
  return entry.function;
}

const void* stub_of(Function* function) {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [stub, entry] : registry().functions) {
    if (entry.function == function) return stub;
  }
  return function;
}

Symbol symbol_for(const void* shadow) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().variables.find(shadow);
  require(found != registry().variables.end(), Result::invalid_symbol);
  Symbol symbol;
  PTXACT_DRIVER(cuLibraryGetGlobal, &symbol.address, &symbol.size, library_of(*found->second.binary),
                found->second.name);
  return symbol;
}

PTXACT_API Result cudaGetLastError() { return std::exchange(last_error, Result::success); }

PTXACT_API Result cudaPeekAtLastError() { return last_error; }

PTXACT_API const char* cudaGetErrorName(Result result) {
  const ResultNames* const names = names_of(result);
  return names != nullptr ? names->runtime : "unrecognized error code";
}

PTXACT_API const char* cudaGetErrorString(Result result) {
  const ResultNames* const names = names_of(result);
  return names != nullptr ? names->text : "unrecognized error code";
}

// NOLINTBEGIN(bugprone-reserved-identifier): the toolkit's crt/host_runtime.h declares these.

// NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): it runs before `main`, and has no way to fail.
PTXACT_API void** __cudaRegisterFatBinary(void* wrapper) { return reinterpret_cast<void**>(new FatBinary{wrapper}); }

PTXACT_API void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

PTXACT_API void __cudaUnregisterFatBinary(void** handle) {
  const std::scoped_lock lock(registry().mutex);
  const auto is_its = [&](const auto& entry) { return entry.second.binary == binary_of(handle); };
  std::erase_if(registry().functions, is_its);
  std::erase_if(registry().variables, is_its);
  // The library stays loaded, since destructors that run later may still read its managed variables.
  delete binary_of(handle);
}

PTXACT_API void __cudaRegisterFunction(void** handle, const char* stub, char* /*unused*/, const char* name,
                                       int /*thread_limit*/, dim3* /*thread*/, dim3* /*block*/, dim3* /*block_size*/,
                                       dim3* /*grid_size*/, int* /*warp_size*/) {
  const std::scoped_lock lock(registry().mutex);
  registry().functions.try_emplace(stub, Registered{binary_of(handle), name});
}

PTXACT_API void __cudaRegisterVar(void** handle, char* shadow, char* /*unused*/, const char* name, int /*is_extern*/,
                                  std::size_t /*size*/, int /*is_constant*/, int /*is_global*/) {
  const std::scoped_lock lock(registry().mutex);
  registry().variables.try_emplace(shadow, Registered{binary_of(handle), name});
}

PTXACT_API void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*unused*/, const char* name,
                                         int /*is_extern*/, std::size_t /*size*/, int /*is_constant*/,
                                         int /*is_global*/) {
  binary_of(handle)->managed.emplace_back(pointer, name);
}

PTXACT_API char __cudaInitModule(void** handle) {
  const Result result = runtime_call([&] {
    const std::scoped_lock lock(registry().mutex);
    library_of(*binary_of(handle));
  });
  return static_cast<char>(result == Result::success);
}

// NOLINTEND(bugprone-reserved-identifier)

}  // namespace ptxact::runtime
