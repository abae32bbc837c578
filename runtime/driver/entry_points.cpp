// Finding the driver's calls by name, naming its errors, and refusing the calls that it does not emulate.
#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

struct Revision {
  std::string_view symbol;
  int release;
};

// The first release in which a call's plain name means this symbol. Those not listed date from before CUDA 11.1.
constexpr Revision revisions[] = {{"cuCtxCreate_v3", 11040},
                                  {"cuCtxCreate_v4", 12050},
                                  {"cuCtxGetDevice_v2", 13000},
                                  {"cuCtxSynchronize_v2", 13000},
                                  {"cuDeviceGetUuid_v2", 11040},
                                  {"cuEventElapsedTime_v2", 12080},
                                  {"cuGetProcAddress_v2", 12000},
                                  {"cuGraphAddDependencies_v2", 12030},
                                  {"cuGraphAddKernelNode_v2", 12000},
                                  {"cuGraphAddNode_v2", 12030},
                                  {"cuGraphExecKernelNodeSetParams_v2", 12000},
                                  {"cuGraphExecUpdate_v2", 12000},
                                  {"cuGraphGetEdges_v2", 12030},
                                  {"cuGraphKernelNodeGetParams_v2", 12000},
                                  {"cuGraphKernelNodeSetParams_v2", 12000},
                                  {"cuGraphNodeGetDependencies_v2", 12030},
                                  {"cuGraphNodeGetDependentNodes_v2", 12030},
                                  {"cuGraphRemoveDependencies_v2", 12030},
                                  {"cuMemAdvise_v2", 12020},
                                  {"cuMemPrefetchAsync_v2", 12020},
                                  {"cuStreamGetCaptureInfo_v2", 11030},
                                  {"cuStreamGetCaptureInfo_v3", 12030},
                                  {"cuStreamGetCtx_v2", 12050},
                                  {"cuStreamUpdateCaptureDependencies_v2", 12030}};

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
    if (void* const call = per_thread ? own_symbol(symbol + "_ptsz") : nullptr) return call;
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
  Dl_info place{};
  dladdr(caller, &place);
  const std::string file = std::filesystem::path(place.dli_fname != nullptr ? place.dli_fname : "").filename();
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return file.starts_with(name); });
  };
  // The compilers only look for a cache there, and do without.
  if (is_one_of({"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin"})) return;
  if (is_one_of({"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver", "libcusparse", "libcutensor",
                 "libnccl", "libnpp"})) {
    say_once(
        fmt::format("{} is one of NVIDIA's closed libraries, which need the driver's private interface and cannot be "
                    "emulated. Use kernels that are built from source, such as CUTLASS's or CUB's",
                    file));
  } else if (is_one_of({"libcudart"})) {
    say_once(
        fmt::format("NVIDIA's own {} was loaded in place of ptxact's, and needs the driver's private interface. Link "
                    "without an RPATH to it (-Wl,--enable-new-dtags), or name ptxact's in LD_PRELOAD",
                    file));
  } else {
    say_once(
        fmt::format("{} holds NVIDIA's static CUDA runtime, which needs the driver's private interface and cannot be "
                    "emulated. Build it again under `ptxact emulate`, or link it with -cudart shared",
                    file));
  }
}

}  // namespace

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

namespace {

Result refuse_call(const char* name) {
  return guarded([&] { refuse(name); });
}

}  // namespace

#define PTXACT_UNEMULATED(name) \
  PTXACT_API Result name() { return refuse_call(#name); }
#include "unemulated_driver.inc"

}  // namespace ptxact::runtime
