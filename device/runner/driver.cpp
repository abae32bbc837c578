#include "driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

namespace ptxact::gpu {
namespace {

// NOLINTNEXTLINE(performance-enum-size): CUDA fixes the size.
enum Status : int {
  out_of_memory = 2,
  insufficient_driver = 35,
  needs_newer_driver = 36,
  invalid_device_function = 98,
  no_code_for_gpu = 209,
  invalid_ptx = 218,
  unsupported_ptx_version = 222,
};

}  // namespace

void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  return library == nullptr ? nullptr : dlsym(library, name);
}

void check_driver(int status, const char* step) {
  if (status == 0) return;
  const auto text_from = [status](const char* function) {
    const char* text = nullptr;
    return try_driver(function, status, &text) == 0 && text != nullptr ? text : fmt::format("error {}", status);
  };
  throw GpuError(fmt::format("{} failed: {} ({}). {}", step, text_from("cuGetErrorString"), text_from("cuGetErrorName"),
                             remedy_for(status)));
}

std::string remedy_for(int status) {
  switch (status) {
    case insufficient_driver:
    case needs_newer_driver:
    case unsupported_ptx_version:
      return "The driver is too old for this binary, which was built with " + toolkit() +
             ". Update the driver, or rebuild with an older toolkit.";
    case no_code_for_gpu:
    case invalid_device_function:
      return "This binary has no code for this GPU. Rebuild with the GPU's target in PTXACT_CUDA_TARGETS; "
             "below sm_75 that takes CUDA 12, which scripts/build-targets sets up.";
    case out_of_memory: return "Free some GPU memory, or choose another GPU with --device.";
    default: return "Check the GPU with nvidia-smi and the kernel log, or choose another one with --device.";
  }
}

std::string release_text(int version) { return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10); }

Module::Module(const std::string& ptx) {
  constexpr int error_log = 5;
  constexpr int error_log_bytes = 6;
  std::array<char, 1024> log{};
  int options[] = {error_log, error_log_bytes};
  void* values[] = {log.data(), reinterpret_cast<void*>(log.size() - 1)};  // NOLINT(performance-no-int-to-ptr)
  void* loaded = nullptr;
  const int status =
      try_driver("cuModuleLoadDataEx", &loaded, ptx.c_str(), unsigned{std::size(options)}, +options, +values);
  if (status == invalid_ptx || status == unsupported_ptx_version) {
    throw GpuError("the driver cannot compile an instruction for this GPU, and may need updating: " +
                   std::string(log.data()));
  }
  check_driver(status, "compiling PTX with the driver");
  module_.reset(loaded);
}

void Module::launch(const std::string& kernel, LaunchShape shape, void* stream, void** arguments) const {
  constexpr int most_dynamic_shared_bytes = 8;
  void* function = nullptr;
  call_driver("finding a kernel", "cuModuleGetFunction", &function, module_.get(), kernel.c_str());
  if (shape.shared_bytes != 0) {
    call_driver("reserving shared memory", "cuFuncSetAttribute", function, most_dynamic_shared_bytes,
                static_cast<int>(shape.shared_bytes));
  }
  call_driver("launching a kernel", "cuLaunchKernel", function, shape.blocks, 1U, 1U, shape.threads, 1U, 1U,
              static_cast<unsigned>(shape.shared_bytes), stream, arguments, static_cast<void**>(nullptr));
}

}  // namespace ptxact::gpu
