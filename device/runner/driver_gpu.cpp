#include "driver_gpu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <ptxact/gpu/sensors.hpp>
#include <ptxact/gpu/usable.hpp>
#include <utility>

namespace ptxact::gpu {
namespace {

// NOLINTNEXTLINE(performance-enum-size): CUDA fixes the size.
enum Attribute : int { multiprocessors = 16, pci_bus = 33, pci_device = 34, pci_domain = 50, major = 75, minor = 76 };

int device_at(int index) {
  int device = 0;
  call_driver("finding the GPU", "cuDeviceGet", &device, index);
  return device;
}

/// The driver's calls tell only the CUDA release that it supports; the kernel module has its number.
std::string driver_text(int version) {
  std::string module;
  std::ifstream("/sys/module/nvidia/version") >> module;
  return module.empty() ? release_text(version) : module + " (" + release_text(version) + ")";
}

/// The PTX version, times ten, to write for this chip and driver.
int isa_for(int sm, int version) {
  if (version >= 13010) return std::min(90 + ((version - 13000) / 10), 94);
  if (version >= 13000) return sm == 88 || sm == 110 ? 90 : 88;
  const int update = version % 1000 / 10;
  return 80 + (update <= 5 ? update : update - 1);  // CUDA 12.6 brought no new version.
}

GpuInfo describe(int index, int driver) {
  const char* const step = "reading the GPU's properties";
  const int device = device_at(index);
  const auto read = [&](Attribute attribute) {
    int value = 0;
    call_driver(step, "cuDeviceGetAttribute", &value, attribute, device);
    return value;
  };
  std::array<char, 256> name{};
  std::array<std::byte, 16> uuid{};
  call_driver(step, "cuDeviceGetName", name.data(), int{name.size() - 1}, device);
  call_driver(step, "cuDeviceGetUuid_v2", uuid.data(), device);
  const auto part = [&](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(std::span(uuid).subspan(first, count), ""));
  };
  GpuInfo info{index, name.data(), (10 * read(major)) + read(minor), driver_text(driver)};
  info.isa = isa_for(info.sm, driver);
  info.uuid = fmt::format("GPU-{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
  info.pci_address = fmt::format("{:08X}:{:02X}:{:02X}.0", read(pci_domain), read(pci_bus), read(pci_device));
  info.serial = Sensors(info.pci_address).serial_number();
  info.multiprocessors = read(multiprocessors);
  return info;
}

}  // namespace

/// What one call needs. Each thread has its own, so one's transfers overlap the others' work.
struct DriverGpu::Transfer {
  Transfer() {
    constexpr unsigned non_blocking = 1;
    call_driver("creating a stream", "cuStreamCreate", &stream, non_blocking);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    release();
    try_driver("cuStreamDestroy_v2", stream);
  }

  void release() {
    if (std::exchange(bytes, 0) != 0) try_driver("cuMemFree_v2", memory);
  }

  void reserve(std::size_t needed) {
    constexpr std::size_t least = std::size_t{8} << 20;  // Freeing waits for every stream, so it must be rare.
    if (needed <= bytes) return;
    release();
    call_driver("allocating GPU memory", "cuMemAlloc_v2", &memory, std::max(needed, least));
    bytes = std::max(needed, least);
  }

  void* stream = nullptr;
  std::uint64_t memory = 0;
  std::size_t bytes = 0;
};

DriverGpu::DriverGpu(GpuInfo info) : info_(std::move(info)) {
  call_driver("selecting the GPU", "cuDevicePrimaryCtxRetain", &context_, device_at(info_.index));
}

DriverGpu::~DriverGpu() { try_driver("cuCtxSetCurrent", context_); }

void DriverGpu::run_ptx(const std::string& ptx, const std::string& kernel, LaunchShape shape,
                        std::span<const Buffer> buffers) {
  call_driver("selecting the GPU", "cuCtxSetCurrent", context_);
  const std::shared_ptr<const Module> module = recent_module(ptx);
  std::unique_ptr<Transfer> space;
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    space = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!space) space = std::make_unique<Transfer>();
  const auto padded = [](const Buffer& buffer) { return (buffer.bytes + 255) / 256 * 256; };
  space->reserve(std::transform_reduce(buffers.begin(), buffers.end(), std::size_t{0}, std::plus{}, padded));

  std::vector<std::uint64_t> pointers(buffers.size());
  std::vector<void*> arguments(buffers.size());
  std::uint64_t place = space->memory;
  for (std::size_t i = 0; i < buffers.size(); place += padded(buffers[i++])) {
    pointers[i] = place;
    arguments[i] = &pointers[i];
    call_driver("copying to the GPU", "cuMemcpyHtoDAsync_v2", place, static_cast<const void*>(buffers[i].host),
                buffers[i].bytes, space->stream);
  }
  module->launch(kernel, shape, space->stream, arguments.data());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].is_output) continue;
    call_driver("running a kernel", "cuMemcpyDtoHAsync_v2", buffers[i].host, pointers[i], buffers[i].bytes,
                space->stream);
  }
  call_driver("running a kernel", "cuStreamSynchronize", space->stream);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(space));
}

/// Callers come back to a module many times in a row, or never.
std::shared_ptr<const Module> DriverGpu::recent_module(const std::string& ptx) {
  constexpr std::size_t kept = 256;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = recent_.find(ptx); found != recent_.end()) return found->second;
  }
  auto module = std::make_shared<const Module>(ptx);
  const std::scoped_lock lock(mutex_);
  if (recent_.size() == kept) recent_.clear();
  recent_.emplace(ptx, module);
  return module;
}

Discovery open_visible(int driver, int count, std::optional<std::uint64_t> index,
                       const std::function<std::shared_ptr<Gpu>(GpuInfo)>& open) {
  const std::string why_none =
      driver == 0 ? "CUDA finds no driver that works" : "the driver shows no GPU; check CUDA_VISIBLE_DEVICES";
  if (index && *index >= static_cast<std::uint64_t>(count)) {
    throw GpuError(fmt::format("there is no GPU {}: {}", *index,
                               count == 0 ? why_none : fmt::format("the visible ones are 0 to {}", count - 1)));
  }
  if (count == 0) return {.why_none = why_none};
  std::vector<int> indices(index ? 1 : count);
  std::iota(indices.begin(), indices.end(), static_cast<int>(index.value_or(0)));
  return open_usable(indices, [&](int i) {
    std::string card;
    try {
      const GpuInfo info = describe(i, driver);
      card = fmt::format(" ({}, sm_{})", info.name, info.sm);
      return open(info);
    } catch (const GpuError& error) {
      throw GpuError(fmt::format("GPU {}{}: {}", i, card, error.what()));
    }
  });
}

Discovery discover_gpus_for_ptx(std::optional<std::uint64_t> index, std::optional<Chip> older) {
  constexpr int no_device = 100;
  constexpr int oldest_driver = 12000;
  int driver = 0;
  int count = 0;
  if (try_driver("cuDriverGetVersion", &driver) == 0) {
    if (driver < oldest_driver)
      throw GpuError("the driver is for " + release_text(driver) + ", and CUDA 12.0 is needed");
    if (const int status = try_driver("cuInit", 0U); status != no_device) {
      check_driver(status, ("starting the driver for " + release_text(driver)).c_str());
      call_driver("counting the GPUs", "cuDeviceGetCount", &count);
    }
  }
  return open_visible(driver, count, index, [older](GpuInfo info) {
    const Chip chip = older.value_or(Chip{info.sm});
    if (chip.sm > info.sm) throw GpuError("it cannot run PTX for " + name_of(chip));
    info.code = {chip.sm};
    info.from_ptx = info.ptx_is_forced = chip.sm != info.sm;
    return std::make_shared<DriverGpu>(std::move(info));
  });
}

}  // namespace ptxact::gpu
