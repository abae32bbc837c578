// A GPU that runs PTX, and none of the program's own device code.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "driver.hpp"

namespace ptxact::gpu {

class DriverGpu : public Gpu {
 public:
  explicit DriverGpu(GpuInfo info);
  DriverGpu(const DriverGpu&) = delete;
  DriverGpu& operator=(const DriverGpu&) = delete;
  ~DriverGpu() override;

  [[nodiscard]] const GpuInfo& info() const override { return info_; }
  void run_ptx(const std::string& ptx, const std::string& kernel, LaunchShape shape,
               std::span<const Buffer> buffers) override;

  void run(const Form& /*form*/, const Arrays& /*arrays*/) override { refuse(); }
  void run_kernel(Kernel /*kernel*/, const Form& /*layout*/, const Arrays& /*arrays*/) override { refuse(); }
  std::uint64_t sweep_digest(const Form& /*form*/, std::uint64_t /*first*/, std::uint64_t /*count*/) override {
    refuse();
  }
  SliceOutcome compare_fma_slice(Type /*type*/, std::uint32_t /*slice*/, std::uint32_t /*spoil*/) override { refuse(); }

 private:
  struct Transfer;

  [[noreturn]] void refuse() const { throw GpuError(info_.name + " was opened to run PTX alone"); }
  std::shared_ptr<const Module> recent_module(const std::string& ptx);

  GpuInfo info_;
  void* context_ = nullptr;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Transfer>> idle_;
  std::map<std::string, std::shared_ptr<const Module>> recent_;
};

/// Opens each of `count` GPUs, or the one with this index, given all but what is known of the program's own code.
/// `driver` is its CUDA version, or 0 if there is none. Throws as `discover_gpus` does.
Discovery open_visible(int driver, int count, std::optional<std::uint64_t> index,
                       const std::function<std::shared_ptr<Gpu>(GpuInfo)>& open);

}  // namespace ptxact::gpu
