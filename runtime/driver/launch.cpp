// Launching kernels.
#include <fmt/format.h>

#include <cstring>
#include <ptxact/runtime/progress.hpp>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::Dim3;

constexpr std::size_t most_unprinted_bytes = std::size_t{8} << 20;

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

KernelWork::Arguments copy_arguments(const executor::Kernel& kernel, void** each, void** extra) {
  require(each == nullptr || extra == nullptr);
  KernelWork::Arguments arguments{std::vector<std::byte>(kernel.parameter_bytes)};
  const std::span packed = extra != nullptr ? packed_arguments(extra) : std::span<const std::byte>{};
  for (const auto& [offset, size] : kernel.parameters) {
    require(each != nullptr ? *each != nullptr : offset + size <= packed.size());
    arguments.pointers.push_back(arguments.bytes.data() + offset);
    std::memcpy(arguments.pointers.back(), each != nullptr ? *each++ : packed.data() + offset, size);
  }
  return arguments;
}

Result launch(Stream* stream, const CUDA_KERNEL_NODE_PARAMS& request, std::span<const CUlaunchAttribute> attributes) {
  return guarded([&] {
    current_context();
    submit(stream, kernel_work(request, attributes));
    for (const auto& [id, value] : attributes) {
      if (id != LaunchAttribute::programmatic_event && id != LaunchAttribute::launch_completion_event) continue;
      const Result recorded = cuEventRecord(value.event, stream);
      require(recorded == Result::success, recorded);
    }
  });
}

}  // namespace

KernelWork kernel_work(const CUDA_KERNEL_NODE_PARAMS& request, std::span<const CUlaunchAttribute> attributes) {
  const Function* const handle = request.func != nullptr ? request.func : request.kern;
  if (!device().functions.has(handle)) {
    reject_launch(Result::invalid_handle,
                  "what is launched is no kernel: nvcc has not registered it, or its module is unloaded");
  }
  Function& function = device().functions.get(handle);
  KernelWork work{&function,
                  {request.gridDimX, request.gridDimY, request.gridDimZ},
                  {request.blockDimX, request.blockDimY, request.blockDimZ},
                  request.sharedMemBytes};
  const auto limit = [&](std::string_view what, std::uint64_t size, std::uint64_t most) {
    if (size - 1 < most) return;
    reject_launch(Result::invalid_value, fmt::format("kernel {} cannot be launched: {} is {}, and must be from 1 to {}",
                                                     function.name, what, size, most));
  };
  limit("gridDim.x", work.grid.x, INT32_MAX);
  limit("gridDim.y", work.grid.y, 65535);
  limit("gridDim.z", work.grid.z, 65535);
  limit("blockDim.x", work.block.x, 1024);
  limit("blockDim.y", work.block.y, 1024);
  limit("blockDim.z", work.block.z, 64);
  limit("the number of threads in a block", work.block.count(), function.kernel().max_threads);
  const unsigned allowed = function.attribute(FunctionAttribute::max_dynamic_shared_size_bytes);
  if (work.shared_bytes > allowed) {
    reject_launch(Result::invalid_value,
                  fmt::format("{} is launched with {} bytes of dynamic shared memory, and its attribute "
                              "MaxDynamicSharedMemorySize allows {}",
                              function.name, work.shared_bytes, allowed));
  }
  for (const auto& [id, value] : attributes) work.attributes[id] = value;
  if (const std::optional<Dim3> cluster = function.cluster(attributes)) {
    if (cluster->count() > function.largest_cluster()) {
      reject_launch(Result::invalid_cluster, fmt::format("{} is launched in clusters of {} blocks, and the limit is {}",
                                                         function.name, cluster->count(), function.largest_cluster()));
    }
    work.attributes[LaunchAttribute::cluster_dimension] = {.cluster = {cluster->x, cluster->y, cluster->z}};
  }
  work.arguments =
      std::make_shared<KernelWork::Arguments>(copy_arguments(function.kernel(), request.kernelParams, request.extra));
  return work;
}

void perform(const KernelWork& work) {
  Device& gpu = device();
  Context& context = current_context();
  const Function& function = gpu.functions.get(work.function);
  executor::Launch launch{.grid = work.grid,
                          .block = work.block,
                          .dynamic_shared_bytes = work.shared_bytes,
                          .parameters = work.arguments->bytes,
                          .heap_bytes = context.limits[Context::heap_limit]};
  for (const auto& [id, value] : work.attributes) {
    if (id == LaunchAttribute::cooperative) launch.cooperative = value.number != 0;
    if (id == LaunchAttribute::cluster_dimension && value.cluster.x != 0) {
      launch.cluster = {value.cluster.x, value.cluster.y, value.cluster.z};
    }
  }
  launch.print = [&gpu](std::string_view text) {
    if (gpu.unprinted.append(text).size() > most_unprinted_bytes) show_kernel_output();
  };
  apply(gpu.settings, launch);
  Progress progress(function.kernel().name);
  launch.progress = std::ref(progress);
  try {
    run_counted(*function.module->program, function.kernel(), launch);
  } catch (const executor::Fault& fault) {
    const auto result = static_cast<Result>(fault.kind());
    if (report_for(gpu.settings, fault) == Report::refusal) {
      note_refusal(result, fault.what());
      fail(result);
    }
    if (!fault.while_running()) reject_launch(result, fault.what());
    gpu.settings.check ? report(Report::finding, fault.what()) : say(fault.what());
    context.fault = result;
  }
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

PTXACT_ALSO_WITH_SUFFIX(_ptsz, cuLaunchKernel, cuLaunchCooperativeKernel, cuLaunchKernelEx)

}  // namespace ptxact::runtime
