#include <ptxact/gpu/gpu.hpp>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/gpu/usable.hpp>
#include <ptxact/lookup.hpp>

namespace ptxact::gpu {

Target GpuInfo::target() const {
  Target target = ptx_is_forced ? code : target_of({sm});
  target.isa = isa;
  return target;
}

void Gpu::run_ptx(const std::string& /*ptx*/, const std::string& /*kernel*/, LaunchShape /*shape*/,
                  std::span<const Buffer> /*buffers*/) {
  throw GpuError(info().name + " cannot compile PTX");
}

std::string Gpu::ptx_header() const { return module_header(info().target(), info().isa); }

std::string GpuInfo::label() const {
  const std::string chip = name + ", sm_" + std::to_string(sm);
  if (from_ptx) return chip + ", running compute_" + std::to_string(code.sm) + " PTX compiled by the driver";
  return code.sm == sm ? chip : chip + ", running " + name_of(code) + " code";
}

Discovery open_usable(const std::vector<int>& indices, const std::function<std::shared_ptr<Gpu>(int)>& open) {
  Discovery found;
  std::string reasons;
  for (const int index : indices) {
    try {
      found.gpus.push_back(open(index));
    } catch (const GpuError& error) {
      found.unusable.emplace_back(error.what());
      reasons.append(reasons.empty() ? "" : " ").append(error.what());
    }
  }
  if (found.gpus.empty() && !indices.empty()) throw GpuError(reasons);
  return found;
}

}  // namespace ptxact::gpu
