// Finding the driver's calls by name, naming its errors, and refusing the calls that it does not emulate.
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <filesystem>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

struct Revision {
  std::string_view symbol;
  int release;
};

constexpr Revision revisions[] = {
#include "driver_revisions.inc"
};

void* own_symbol(const std::string& name) {
  static void* const library = [] {
    Dl_info self{};
    dladdr(revisions, &self);
    return dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return name.starts_with("cu") ? dlsym(library, name.c_str()) : nullptr;
}

void* find_call(const std::string& name, int release, bool per_thread) {
  for (const char* const suffix : {"_v4", "_v3", "_v2", ""}) {
    const std::string symbol = name + suffix;
    const Revision* const revision = std::ranges::find(revisions, symbol, &Revision::symbol);
    if (revision != std::end(revisions) && revision->release > release) continue;
    for (const char* const twin : {"_ptsz", "_ptds"}) {
      if (void* const call = per_thread ? own_symbol(symbol + twin) : nullptr) return call;
    }
    if (void* const call = own_symbol(symbol)) return call;
  }
  return nullptr;
}

Result describe(Result result, const char** text, const char* ResultNames::* field) {
  const ResultNames* const names = names_of(result);
  const bool is_known = names != nullptr && names->driver != nullptr;
  set_if_asked(text, is_known ? names->*field : nullptr);
  return is_known && text != nullptr ? Result::success : Result::invalid_value;
}

void explain_private_interface(const void* caller) {
  const std::filesystem::path path = file_that_holds(caller);
  const std::string file = path.filename();
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return file.starts_with(name); });
  };
  const auto refuse_file = [&](fmt::format_string<std::string> message) {
    note_refusal(Result::not_supported, fmt::format(message, path.string()));
  };
  // The compilers only look for a cache there, and do without.
  if (is_one_of({"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin"})) return;
  // PyTorch's profiler starts it even for the CPU alone. It fails to start, which changes no result.
  if (is_one_of({"libcupti"})) return say_once("CUPTI cannot be emulated, so profilers record nothing of the GPU");
  if (is_one_of(
          {"libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse", "libcutensor", "libnccl", "libnpp"})) {
    refuse_file(
        "{} is one of NVIDIA's closed libraries, which need the driver's private interface and cannot be "
        "emulated. Use kernels that are built from source, such as CUTLASS's or CUB's");
  } else if (is_one_of({"libcudart", "libcublas"})) {
    refuse_file(
        "NVIDIA's own {} was loaded in place of ptxact's, and needs the driver's private interface. Use CUDA 12 or "
        "13, and leave LD_AUDIT as `ptxact emulate` sets it");
  } else {
    refuse_file(
        "{} holds NVIDIA's static CUDA runtime, which needs the driver's private interface and cannot be "
        "emulated. Link it again under `ptxact emulate`, or with -cudart shared");
  }
}

}  // namespace

std::string file_that_holds(const void* address) {
  Dl_info place{};
  link_map* library = nullptr;
  if (dladdr1(address, &place, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) return {};
  // The program's own has no name.
  return *library->l_name != '\0' ? std::filesystem::absolute(library->l_name).lexically_normal()
                                  : std::filesystem::read_symlink("/proc/self/exe");
}

PTXACT_API Result cuGetErrorName(Result result, const char** name) {
  return describe(result, name, &ResultNames::driver);
}

PTXACT_API Result cuGetErrorString(Result result, const char** text) {
  return describe(result, text, &ResultNames::text);
}

PTXACT_API Result cuGetProcAddress_v2(const char* name, void** call, int release, std::uint64_t flags, int* missing) {
  return guarded([&] {
    constexpr std::uint64_t per_thread = 2;
    require(flags <= per_thread);
    at(call) = find_call(&at(name), release, flags == per_thread);
    set_if_asked(missing, *call == nullptr);
  });
}

PTXACT_API Result cuGetProcAddress(const char* name, void** call, int release, std::uint64_t flags) {
  const Result result = cuGetProcAddress_v2(name, call, release, flags, nullptr);
  return result == Result::success && *call == nullptr ? Result::not_found : result;
}

PTXACT_API Result cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  const void* const caller = __builtin_return_address(0);
  return guarded([&] {
    set_if_asked(table, nullptr);
    explain_private_interface(caller);
    fail(Result::not_supported);
  });
}

PTXACT_API Result ptxact_refuse_call(const char* name) {
  return guarded([&] { refuse(name); });
}

#include "driver_calls.inc"

}  // namespace ptxact::runtime
