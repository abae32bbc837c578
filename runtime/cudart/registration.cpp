// Reaching the driver, the last error, and the hooks by which nvcc's code registers kernels and variables.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "calls.hpp"

namespace ptxact::runtime {
namespace {

thread_local Result last_error = Result::success;
/// During a call.
thread_local bool is_in_primary_context = true;
std::atomic<bool> is_shut_down = false;

struct FatBinary {
  const void* wrapper = nullptr;
  Module* library = nullptr;
  /// Each context but the primary has its own variables, and so its own module. By the context's id.
  std::map<std::uint64_t, Module*> modules;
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

Module* module_of(FatBinary& binary) {
  // All contexts share managed variables.
  if (is_in_primary_context || !binary.managed.empty()) return library_of(binary);
  std::uint64_t id = 0;
  PTXACT_DRIVER(cuCtxGetId, nullptr, &id);
  Module*& module = binary.modules[id];
  if (module == nullptr) PTXACT_DRIVER(cuModuleLoadData, &module, binary.wrapper);
  return module;
}

}  // namespace

void* driver_symbol(const char* name, bool per_thread) {
  static void* const driver = [] {
    void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (library == nullptr)
      std::fputs("ptxact: there is no CUDA driver. Run this program under `ptxact emulate`\n", stderr);
    return library;
  }();
  require(driver != nullptr, Result::no_driver);
  for (const char* const suffix : {"_ptsz", "_ptds"}) {
    if (void* const twin = per_thread ? dlsym(driver, (std::string(name) + suffix).c_str()) : nullptr) return twin;
  }
  void* const symbol = dlsym(driver, name);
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
    std::atexit([] { is_shut_down = true; });
    return context;
  }();
  return primary;
}

bool has_shut_down() { return is_shut_down; }

void use_context() {
  require(!is_shut_down, Result::deinitialized);
  Context* const primary = primary_context();
  Context* current = nullptr;
  PTXACT_DRIVER(cuCtxGetCurrent, &current);
  if (current == nullptr) PTXACT_DRIVER(cuCtxSetCurrent, primary);
  is_in_primary_context = current == nullptr || current == primary;
}

Function* function_for(const void* stub) {
  require(stub != nullptr, Result::invalid_function);
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().functions.find(stub);
  if (found == registry().functions.end()) return static_cast<Function*>(const_cast<void*>(stub));
  Registered& entry = found->second;
  Function* in_other_context = nullptr;
  Function*& function = is_in_primary_context ? entry.function : in_other_context;
  if (function == nullptr) PTXACT_DRIVER(cuModuleGetFunction, &function, module_of(*entry.binary), entry.name);
  return function;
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
  PTXACT_DRIVER(cuModuleGetGlobal_v2, &symbol.address, &symbol.size, module_of(*found->second.binary),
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
  const std::unique_ptr<FatBinary> binary(binary_of(handle));
  {
    const std::scoped_lock lock(registry().mutex);
    const auto is_its = [&](const auto& entry) { return entry.second.binary == binary.get(); };
    std::erase_if(registry().functions, is_its);
    std::erase_if(registry().variables, is_its);
  }
  // This is how `dlclose` gives a plugin's variables back.
  if (binary->library != nullptr) runtime_call([&] { PTXACT_DRIVER(cuLibraryUnload, binary->library); }, [] {});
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
