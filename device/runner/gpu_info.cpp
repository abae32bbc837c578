#include <ptxact/gpu/gpu.hpp>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/lookup.hpp>

namespace ptxact::gpu {

Target GpuInfo::target() const { return ptx_is_forced ? code : target_of({sm}); }

void Gpu::run_ptx(const std::string& /*ptx*/, const std::string& /*kernel*/, LaunchShape /*shape*/,
                  std::span<const Buffer> /*buffers*/) {
  throw GpuError(info().name + " cannot compile PTX");
}

std::string Gpu::ptx_header() const { return module_header(info().target(), 88); }

std::string GpuInfo::label() const {
  const std::string chip = name + ", sm_" + std::to_string(sm);
  if (from_ptx) return chip + ", running compute_" + std::to_string(code.sm) + " PTX compiled by the driver";
  return code.sm == sm ? chip : chip + ", running " + name_of(code) + " code";
}

}  // namespace ptxact::gpu
