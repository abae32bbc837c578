#include "simulated_gpu.hpp"

#include <ptxact/detail/sweep.hpp>

namespace ptxact::properties {
namespace {

class SimulatedGpu final : public gpu::Gpu {
 public:
  SimulatedGpu(gpu::GpuInfo info, Emulator behaviour) : info_(std::move(info)), behaviour_(std::move(behaviour)) {}

  [[nodiscard]] const gpu::GpuInfo& info() const override { return info_; }

  void run(const Form& form, const gpu::Arrays& arrays) override {
    if (support(form) == Support::none) throw std::logic_error("asked to run a form that the target lacks");
    behaviour_.kernels(form, arrays);
  }

  /// Every routine runs as the one form whose registers it has, as if its instructions had been fused.
  void run_kernel(gpu::Kernel /*kernel*/, const Form& layout, const gpu::Arrays& arrays) override {
    run(layout, arrays);
  }

  std::uint64_t sweep_digest(const Form& form, std::uint64_t first, std::uint64_t count) override {
    return detail::sweep_digest(form, first, count,
                                [&](const void* a, const void* b, const void* c, void* d, std::size_t size) {
                                  run(form, {{a, b, c}, d, size});
                                });
  }

  /// A kernel that compares nothing.
  gpu::SliceOutcome compare_fma_slice(Type /*type*/, std::uint32_t /*slice*/, std::uint32_t /*spoil*/) override {
    return {std::uint64_t{1} << 33};
  }

 private:
  gpu::GpuInfo info_;
  Emulator behaviour_;
};

}  // namespace

std::shared_ptr<gpu::Gpu> simulated_gpu(gpu::GpuInfo info, Emulator behaviour) {
  return std::make_shared<SimulatedGpu>(std::move(info), std::move(behaviour));
}

}  // namespace ptxact::properties
