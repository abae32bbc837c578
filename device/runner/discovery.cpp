#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <numeric>
#include <ptxact/gpu/usable.hpp>
#include <span>
#include <string>
#include <string_view>

#include "cuda_calls.hpp"
#include "cuda_gpu.hpp"
#include "module.hpp"

namespace ptxact::gpu {
namespace {

std::string release_text(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// The runtime knows only the CUDA release that the driver supports; the kernel module has its number.
std::string driver_text(int version) {
  std::string module;
  std::ifstream("/sys/module/nvidia/version") >> module;
  return module.empty() ? release_text(version) : module + " (" + release_text(version) + ")";
}

Target loaded_target() {
  const DeviceMemory memory = allocate_device(sizeof(Target));
  check(cudaMemset(memory.get(), 0, sizeof(Target)), "clearing the probe's result");
  launch_threads(target_kernel(), 1, nullptr, memory.get());
  Target target;
  check(cudaMemcpy(&target, memory.get(), sizeof(target), cudaMemcpyDeviceToHost), "running a kernel");
  if (target.sm == 0) check(cudaErrorLaunchFailure, "running a kernel");
  return target;
}

std::string uuid_text(const cudaUUID_t& uuid) {
  const auto part = [&](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(uuid.bytes).subspan(first, count)), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

/// Only NVML knows it, and that library comes with the driver. Empty if it does not say.
std::string serial_number(const std::string& pci_address) {
  void* const nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  const auto succeeds = [nvml](const char* name, auto... arguments) {
    void* const function = nvml == nullptr ? nullptr : dlsym(nvml, name);
    return function != nullptr && reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...) == 0;
  };
  void* device = nullptr;
  char serial[64]{};
  if (!succeeds("nvmlInit_v2")) return "";
  const bool is_known = succeeds("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device) &&
                        succeeds("nvmlDeviceGetSerial", device, +serial, unsigned{sizeof(serial)});
  succeeds("nvmlShutdown");
  return is_known ? serial : "";
}

GpuInfo describe(int index, int driver) {
  cudaDeviceProp properties{};
  std::string card;
  GpuInfo info;
  try {
    check(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
    info = {index, properties.name, (10 * properties.major) + properties.minor, driver_text(driver)};
    info.uuid = uuid_text(properties.uuid);
    info.pci_address =
        fmt::format("{:08X}:{:02X}:{:02X}.0", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID);
    info.serial = serial_number(info.pci_address);
    card = " (" + info.name + ", sm_" + std::to_string(info.sm) + ")";
    check(cudaSetDevice(index), "selecting the GPU");
    info.code = loaded_target();
    info.isa = driver_isa(info.sm);
  } catch (const GpuError& error) {
    static_cast<void>(cudaGetLastError());  // It is reported here, and is not the next GPU's.
    throw GpuError("GPU " + std::to_string(index) + card + ": " + error.what());
  }
  // Machine code runs only within its own major generation.
  const char* const forced = std::getenv("CUDA_FORCE_PTX_JIT");
  info.ptx_is_forced = forced != nullptr && std::string_view(forced) == "1";
  info.from_ptx = info.code.sm / 10 != properties.major || info.ptx_is_forced;
  return info;
}

}  // namespace

Discovery discover_gpus(std::optional<std::uint64_t> index) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "reading the driver's version");
  int count = 0;
  if (driver != 0) {
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaErrorNoDevice) check(status, ("starting the driver for " + release_text(driver)).c_str());
  }

  const std::string why_none =
      driver == 0 ? "CUDA finds no driver that works" : "the driver shows no GPU; check CUDA_VISIBLE_DEVICES";
  if (index && *index >= static_cast<std::uint64_t>(count)) {
    throw GpuError("there is no GPU " + std::to_string(*index) + ": " +
                   (count == 0 ? why_none : "the visible ones are 0 to " + std::to_string(count - 1)));
  }
  if (count == 0) return {.why_none = why_none};
  std::vector<int> indices(index ? 1 : count);
  std::iota(indices.begin(), indices.end(), static_cast<int>(index.value_or(0)));
  return open_usable(indices, [driver](int i) { return open_gpu(describe(i, driver)); });
}

std::string toolkit() { return release_text(CUDART_VERSION); }

}  // namespace ptxact::gpu
