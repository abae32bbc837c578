// CUDA's runtimes ask the driver for the address of each call, and must get the hooks that way too.
#include <dlfcn.h>

#include "hooks.hpp"

namespace ptxact::recordings {
namespace {

struct Listed {
  std::string name;
  int release;
  bool is_per_thread;
  void* function;
};

/// Never destroyed, like the rest of the recorder's state: programs call the driver as they exit.
std::vector<Listed>& hooks() {
  static auto* const all = new std::vector<Listed>;
  return *all;
}

/// A name means other functions, with other parameters, in other releases. So a hook takes the place only of the very
/// function that the driver gives for the hook's own release.
void substitute(const char* name, void*& call) {
  constexpr std::uint64_t legacy = 1, per_thread = 2;
  for (const Listed& hook : hooks()) {
    void* original = nullptr;
    if (hook.name != name) continue;
    PTXACT_TRY(cuGetProcAddress, name, &original, hook.release, hook.is_per_thread ? per_thread : legacy);
    if (original == nullptr || original != call) continue;
    call = hook.function;
    return;
  }
}

}  // namespace

Hook::Hook(std::string_view symbol, int release, void* function) {
  hooks().push_back({std::string(symbol.substr(0, symbol.find('_'))), release, symbol.ends_with("_ptsz"), function});
}

std::recursive_mutex& recorder_lock() {
  static auto* const lock = new std::recursive_mutex;
  return *lock;
}

void* driver_symbol(const char* name) {
  static void* const driver = dlopen("original-libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

PTXACT_HOOK(cuGetProcAddress, 11030, const char* name, void** call, int release, std::uint64_t flags) {
  const Result result = PTXACT_PASS_ON(cuGetProcAddress, name, call, release, flags);
  if (result == Result::success) substitute(name, *call);
  return result;
}

PTXACT_HOOK(cuGetProcAddress_v2, 12000, const char* name, void** call, int release, std::uint64_t flags, int* status) {
  const Result result = PTXACT_PASS_ON(cuGetProcAddress_v2, name, call, release, flags, status);
  if (result == Result::success) substitute(name, *call);
  return result;
}

}  // namespace ptxact::recordings
