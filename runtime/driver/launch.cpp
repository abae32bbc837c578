// Launching kernels.
#include <fmt/format.h>

#include <cstring>

#include "profiling.hpp"
#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::Dim3;

/// The buffer in `extra`, a list of pairs: 1 and its address, 2 and the address of its size, and then 0.
std::span<const std::byte> packed_arguments(void** extra) {
  const std::byte* first = nullptr;
  std::size_t size = 0;
  for (; *extra != nullptr; extra += 2) {
    const Address key = executor::device_address(extra[0]);
    require(key == 1 || key == 2);
    if (key == 1) first = static_cast<const std::byte*>(extra[1]);
    if (key == 2) size = at(static_cast<const std::size_t*>(extra[1]));
  }
  return {first, first != nullptr ? size : 0};
}

void copy_arguments(const executor::Kernel& kernel, void** each, void** extra, std::vector<std::byte>& bytes) {
  require(each == nullptr || extra == nullptr);
  const std::span packed = extra != nullptr ? packed_arguments(extra) : std::span<const std::byte>{};
  for (const auto& [offset, size] : kernel.parameters) {
    require(each != nullptr ? *each != nullptr : offset + size <= packed.size());
    std::memcpy(bytes.data() + offset, each != nullptr ? *each++ : packed.data() + offset, size);
  }
}

/// The limits that a kernel's attributes set, which only the driver has.
void check_attributes(const Function& function, const executor::Launch& launch) {
  const std::string& name = function.kernel->name;
  const std::size_t allowed = function.attribute(FunctionAttribute::max_dynamic_shared_size_bytes);
  if (launch.dynamic_shared_bytes > allowed) {
    reject_launch(Result::invalid_value,
                  fmt::format("kernel {} is launched with {} bytes of dynamic shared memory, and "
                              "its attribute MaxDynamicSharedMemorySize allows {}",
                              name, launch.dynamic_shared_bytes, allowed));
  }
  if (launch.cluster && launch.cluster->count() > function.largest_cluster()) {
    reject_launch(Result::invalid_cluster,
                  fmt::format("kernel {} is launched in clusters of {} blocks, and the limit is {}", name,
                              launch.cluster->count(), function.largest_cluster()));
  }
}

/// The first launch lowers the kernel and may run ptxas, so this lets other calls in.
void check_with_executor(const std::shared_ptr<Function>& handle, KernelWork& work) {
  const executor::Launch& launch = work.launch;
  const Function::Shape shape{launch.grid, launch.block, launch.cluster, launch.dynamic_shared_bytes,
                              launch.cooperative};
  work.may_wait = handle->may_wait;
  if (handle->accepted == shape) return;
  const std::shared_ptr<Function> function = handle;  // NOLINT(performance-unnecessary-copy-initialization)
  apply(device().settings, work.launch);
  try {
    const Unlocked unlocked;
    work.may_wait = work.module->program->check(*work.kernel, launch);
  } catch (const executor::Fault& fault) {
    const auto result = static_cast<Result>(fault.kind());
    if (fault.kind() != executor::FaultKind::not_emulated) reject_launch(result, fault.what());
    note_refusal(result, fault.what());
    fail(result);
  }
  function->accepted = shape;
  function->may_wait = work.may_wait;
}

Result launch(Stream* stream, const CUDA_KERNEL_NODE_PARAMS& request, std::span<const CUlaunchAttribute> attributes) {
  return guarded([&] {
    current_context();
    submit(stream, kernel_work(request, attributes));
    for (const auto& [id, value] : attributes) {
      if (id == LaunchAttribute::programmatic_event || id == LaunchAttribute::launch_completion_event)
        record(value.event, stream);
    }
    if (device().launches_block && !is_capturing(stream)) wait_for_stream(*stream_of(stream));
  });
}

}  // namespace

void apply(const Settings& settings, const Context& context, executor::Launch& launch) {
  apply(settings, launch);
  launch.heap_bytes = context.limits[Context::heap_limit];
  launch.stack_bytes = context.limits[Context::stack_limit];
}

std::vector<executor::Range>& argument_views() {
  thread_local std::vector<executor::Range> views;
  return views;
}

KernelWork kernel_work(const CUDA_KERNEL_NODE_PARAMS& request, std::span<const CUlaunchAttribute> attributes) {
  Device& gpu = device();
  const Function* const handle = request.func != nullptr ? request.func : request.kern;
  if (!gpu.functions.has(handle)) {
    reject_launch(Result::invalid_handle,
                  "what is launched is no kernel: nvcc has not registered it, or its module is unloaded");
  }
  const std::shared_ptr<Function>& function = gpu.functions.share(handle);
  KernelWork work{function.get(),
                  gpu.modules.share(function->module),
                  function->kernel,
                  {.grid = {request.gridDimX, request.gridDimY, request.gridDimZ},
                   .block = {request.blockDimX, request.blockDimY, request.blockDimZ},
                   .cluster = function->cluster(attributes),
                   .dynamic_shared_bytes = request.sharedMemBytes}};
  for (const auto& [id, value] : attributes) {
    work.attributes[id] = value;
    if (id == LaunchAttribute::cooperative) work.launch.cooperative = value.number != 0;
  }
  if (const std::optional<Dim3>& cluster = work.launch.cluster)
    work.attributes[LaunchAttribute::cluster_dimension] = {.cluster = {cluster->x, cluster->y, cluster->z}};
  check_attributes(*function, work.launch);
  if (gpu.settings.check) work.launch.views = argument_views();
  work.launch.profile = profile_for(function, work.launch);
  work.launch.parameters.resize(work.kernel->parameter_bytes);
  copy_arguments(*work.kernel, request.kernelParams, request.extra, work.launch.parameters);
  check_with_executor(function, work);
  return work;
}

PTXACT_API Result cuLaunchKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 Stream* stream, void** arguments, void** extra) {
  return launch(stream, {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, arguments, extra},
                {});
}

PTXACT_API Result cuLaunchCooperativeKernel(Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                            Stream* stream, void** arguments) {
  const CUlaunchAttribute cooperative{LaunchAttribute::cooperative, {.number = 1}};
  return launch(stream, {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, arguments},
                {&cooperative, 1});
}

PTXACT_API Result cuLaunchKernelEx(const CUlaunchConfig* config, Function* function, void** arguments, void** extra) {
  if (config == nullptr || (config->attrs == nullptr && config->numAttrs != 0)) return Result::invalid_value;
  return launch(config->hStream,
                {function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX, config->blockDimY,
                 config->blockDimZ, config->sharedMemBytes, arguments, extra},
                {config->attrs, config->numAttrs});
}

}  // namespace ptxact::runtime
