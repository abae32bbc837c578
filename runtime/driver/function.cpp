// The attributes of kernels.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::Dim3;

constexpr int shared_without_opt_in = 48 << 10;
constexpr unsigned portable_cluster = 8;

Chip chip() { return device().settings.chip; }

}  // namespace

int Function::attribute(FunctionAttribute which) const {
  if (const auto set = attributes.find(which); set != attributes.end()) return set->second;
  const executor::Kernel& facts = *kernel;
  const Dim3 required = facts.required_cluster.value_or(Dim3{0, 0, 0});
  switch (which) {
    using enum FunctionAttribute;
    case max_threads_per_block: return std::min(static_cast<int>(facts.max_threads), threads_for_registers());
    case shared_size_bytes: return static_cast<int>(facts.static_shared_bytes);
    case const_size_bytes: {
      std::size_t bytes = 0;
      for (const auto& variable : module->program->variables()) bytes += variable.constant ? variable.size : 0;
      return static_cast<int>(bytes);
    }
    case local_size_bytes: return static_cast<int>(facts.local_bytes);
    // Without a cubin or ptxas it is 32, which limits neither a block's size nor occupancy.
    case num_regs:
      return static_cast<int>(
          module->program->registers(facts).value_or(std::min(facts.max_registers.value_or(32), 32U)));
    case ptx_version: return module->program->target_sm();
    case binary_version: return chip().sm;
    case max_dynamic_shared_size_bytes: return std::max(0, shared_without_opt_in - attribute(shared_size_bytes));
    case preferred_shared_memory_carveout: return -1;
    case cluster_size_must_be_set: return facts.required_cluster.has_value();
    case required_cluster_width: return static_cast<int>(required.x);
    case required_cluster_height: return static_cast<int>(required.y);
    case required_cluster_depth: return static_cast<int>(required.z);
    case cache_mode_ca:
    case non_portable_cluster_size_allowed:
    case cluster_scheduling_policy_preference: return 0;
  }
  fail(Result::invalid_value);
}

std::optional<Dim3> Function::cluster(std::span<const CUlaunchAttribute> launch) const {
  using enum FunctionAttribute;
  const auto size = [&](FunctionAttribute which) { return static_cast<unsigned>(attribute(which)); };
  Dim3 blocks{size(required_cluster_width), size(required_cluster_height), size(required_cluster_depth)};
  for (const auto& [id, value] : launch) {
    if (id == LaunchAttribute::cluster_dimension) blocks = {value.cluster.x, value.cluster.y, value.cluster.z};
  }
  return blocks.count() != 0 ? std::optional(blocks) : std::nullopt;
}

int Function::threads_for_registers() const {
  return static_cast<int>(executor::threads_for_registers(chip(), attribute(FunctionAttribute::num_regs)));
}

unsigned Function::largest_cluster() const {
  const auto most = static_cast<unsigned>(executor::limits_of(chip()).blocks_per_cluster);
  const bool any_size = attribute(FunctionAttribute::non_portable_cluster_size_allowed) != 0;
  return any_size ? most : std::min(most, portable_cluster);
}

PTXACT_API Result cuFuncGetAttribute(int* value, FunctionAttribute attribute, Function* function) {
  return guarded([&] { at(value) = device().functions.get(function).attribute(attribute); });
}

PTXACT_API Result cuFuncSetAttribute(Function* function, FunctionAttribute attribute, int value) {
  return guarded([&] {
    const executor::Kernel& kernel = *device().functions.get(function).kernel;
    switch (attribute) {
      using enum FunctionAttribute;
      case max_dynamic_shared_size_bytes:
        require(value >= 0 && value + kernel.static_shared_bytes <= executor::limits_of(chip()).shared_per_block);
        break;
      case preferred_shared_memory_carveout: require(value >= -1 && value <= 100); break;
      case required_cluster_width:
      case required_cluster_height:
      case required_cluster_depth: require(!kernel.required_cluster, Result::not_permitted); [[fallthrough]];
      case non_portable_cluster_size_allowed:
      case cluster_scheduling_policy_preference: require(value >= 0); break;
      default: fail(Result::invalid_value);
    }
    function->attributes[attribute] = value;
  });
}

PTXACT_API Result cuKernelGetAttribute(int* value, FunctionAttribute attribute, Function* kernel, Ordinal ordinal) {
  return ordinal == 0 ? cuFuncGetAttribute(value, attribute, kernel) : Result::invalid_device;
}

PTXACT_API Result cuKernelSetAttribute(FunctionAttribute attribute, int value, Function* kernel, Ordinal ordinal) {
  return ordinal == 0 ? cuFuncSetAttribute(kernel, attribute, value) : Result::invalid_device;
}

PTXACT_API Result cuFuncSetCacheConfig(Function* function, int preference) {
  return guarded([&] {
    require(preference >= 0 && preference <= 3);
    device().functions.get(function).cache_preference = preference;
  });
}

PTXACT_API Result cuKernelSetCacheConfig(Function* kernel, int preference, Ordinal ordinal) {
  return ordinal == 0 ? cuFuncSetCacheConfig(kernel, preference) : Result::invalid_device;
}

PTXACT_API Result cuFuncLoad(Function* function) {
  return guarded([&] { device().functions.get(function); });
}

// Every chip that we know has banks of four bytes.
PTXACT_API Result cuFuncSetSharedMemConfig(Function* function, int /*bank_size*/) { return cuFuncLoad(function); }

// Only `cuLaunch`, which is not emulated, would use it. PyCUDA calls it before `cuLaunchKernel` too.
PTXACT_API Result cuFuncSetBlockShape(Function* function, int /*x*/, int /*y*/, int /*z*/) {
  return cuFuncLoad(function);
}

PTXACT_API Result cuFuncIsLoaded(int* loaded, Function* function) {
  return guarded([&] { at(loaded) = device().functions.get(function).module != nullptr; });
}

PTXACT_API Result cuFuncGetName(const char** name, Function* function) {
  return guarded([&] { at(name) = device().functions.get(function).kernel->name.c_str(); });
}

PTXACT_API Result cuFuncGetParamInfo(Function* function, std::size_t index, std::size_t* offset, std::size_t* size) {
  return guarded([&] {
    const auto& parameters = device().functions.get(function).kernel->parameters;
    require(index < parameters.size());
    at(offset) = parameters[index].offset;
    set_if_asked(size, parameters[index].size);
  });
}

}  // namespace ptxact::runtime
