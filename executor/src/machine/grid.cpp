#include "grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace ptxact::executor {
namespace {

const detail::Kernels& kernels_for(const Launch& launch) {
  const std::span<const detail::Kernels> runnable = detail::runnable_kernels();
  if (launch.engine == Engine::plain) return runnable.back();
  if (launch.instruction_set >= runnable.size()) {
    throw Fault(FaultKind::invalid_launch, fmt::format("this CPU has only {} instruction sets", runnable.size()));
  }
  return runnable[launch.instruction_set];
}

void require(bool holds, const Grid& grid, FaultKind kind, const std::function<std::string()>& otherwise) {
  if (!holds) throw Fault(kind, fmt::format("kernel {} cannot be launched: {}", grid.kernel.name, otherwise()));
}

bool is_within(Dim3 extent, Dim3 limit) {
  return extent.x - 1 < limit.x && extent.y - 1 < limit.y && extent.z - 1 < limit.z;
}

void check_shape(const Grid& grid) {
  constexpr Dim3 largest_grid{0x7fffffff, 65535, 65535};
  constexpr Dim3 largest_block{1024, 1024, 64};
  constexpr FaultKind invalid = FaultKind::invalid_launch;
  const Launch& launch = grid.launch;
  const Kernel& kernel = grid.kernel;
  require(is_within(launch.grid, largest_grid), grid, invalid, [&] {
    return fmt::format("its grid of {} must be from (1, 1, 1) to {}", to_text(launch.grid), to_text(largest_grid));
  });
  require(is_within(launch.block, largest_block) && launch.block.count() <= kernel.max_threads, grid, invalid, [&] {
    return fmt::format("its block of {} must be from (1, 1, 1) to {}, with at most {} threads", to_text(launch.block),
                       to_text(largest_block), kernel.max_threads);
  });
  const Dim3 required = kernel.required_block.value_or(launch.block);
  require(launch.block == required, grid, invalid,
          [&] { return fmt::format("it needs a block of {}, not {}", to_text(required), to_text(launch.block)); });
  require(launch.parameters.size() >= kernel.parameter_bytes, grid, invalid, [&] {
    return fmt::format("it takes {} bytes of parameters, not {}", kernel.parameter_bytes, launch.parameters.size());
  });
  const std::size_t most = limits_of(grid.chip).shared_per_block;
  require(kernel.static_shared_bytes <= most && launch.dynamic_shared_bytes <= most - kernel.static_shared_bytes, grid,
          invalid, [&] {
            return fmt::format("{} static and {} dynamic bytes of shared memory are more than the {} of {}",
                               kernel.static_shared_bytes, launch.dynamic_shared_bytes, most, name_of(grid.chip));
          });
}

void form_clusters(Grid& grid) {
  constexpr FaultKind invalid = FaultKind::invalid_cluster;
  const LaunchBounds& bounds = grid.code.routines.front().function->bounds;
  const std::optional<Dim3> asked = grid.launch.cluster ? grid.launch.cluster : grid.kernel.required_cluster;
  const Dim3 cluster = grid.cluster = asked.value_or(Dim3{});
  grid.explicit_cluster = asked.has_value();
  require(asked || !bounds.explicit_cluster, grid, invalid, [] { return "it needs a cluster size"; });
  const Dim3 required = grid.kernel.required_cluster.value_or(cluster);
  require(cluster == required, grid, invalid,
          [&] { return fmt::format("it needs clusters of {}, not {}", to_text(required), to_text(cluster)); });
  const auto most =
      std::min<std::uint32_t>(limits_of(grid.chip).blocks_per_cluster, bounds.max_cluster_rank.value_or(16));
  require(is_within(cluster, {most, most, most}) && cluster.count() <= most, grid, invalid,
          [&] { return fmt::format("a cluster of {} must have from 1 to {} blocks", to_text(cluster), most); });

  const Dim3 given = grid.launch.grid;
  const Dim3 size = grid.size =
      bounds.blocks_are_clusters ? Dim3{given.x * cluster.x, given.y * cluster.y, given.z * cluster.z} : given;
  grid.cluster_blocks = static_cast<std::uint32_t>(cluster.count());
  grid.clusters = {size.x / cluster.x, size.y / cluster.y, size.z / cluster.z};
  require(grid.clusters.count() * grid.cluster_blocks == size.count(), grid, invalid,
          [&] { return fmt::format("clusters of {} do not divide its grid of {}", to_text(cluster), to_text(size)); });
}

}  // namespace

std::string to_text(Dim3 point) { return fmt::format("({}, {}, {})", point.x, point.y, point.z); }

Grid::Grid(Memory& device_memory, Chip device_chip, const Kernel& launched, const KernelCode& lowered,
           const Launch& request)
    : memory(device_memory),
      chip(device_chip),
      kernel(launched),
      code(lowered),
      launch(request),
      kernels(kernels_for(request)),
      loops(lane_loops_for(kernels.name)),
      plain(request.engine == Engine::plain),
      parameters(launched.parameter_bytes) {
  check_shape(*this);
  form_clusters(*this);
  threads = static_cast<int>(launch.block.count());
  shared_end = launch.dynamic_shared_bytes == 0 ? code.shared_start + kernel.static_shared_bytes
                                                : code.dynamic_shared_start + launch.dynamic_shared_bytes;
  shared_stride = round_up(shared_end, 64);
  std::copy_n(launch.parameters.data(), kernel.parameter_bytes, parameters.data());

  const std::uint64_t blocks = std::uint64_t{1} * limits_of(chip).multiprocessors *
                               resident_blocks(chip, threads, kernel.static_shared_bytes + launch.dynamic_shared_bytes);
  capacity = std::max<std::uint64_t>(blocks / cluster_blocks, 1);
  require(!launch.cooperative || size.count() <= blocks, *this, FaultKind::cooperative_too_large, [&] {
    return fmt::format("a cooperative launch may have {} such blocks on {}, not {}", blocks, name_of(chip),
                       size.count());
  });

  if (launch.block.x != launch.block.count()) {
    for (std::vector<std::uint32_t>& indices : thread_indices) indices.resize(round_up_to_warp(threads));
    for (int thread = 0; thread < threads; ++thread) {
      const Dim3 point = point_in(launch.block, thread);
      thread_indices[0][thread] = point.x;
      thread_indices[1][thread] = point.y;
      thread_indices[2][thread] = point.z;
    }
  }
  if (launch.cooperative) workspace = memory.allocate(64, Origin::variable);
}

Grid::~Grid() {
  if (workspace != 0) memory.release(workspace, Origin::variable);
}

}  // namespace ptxact::executor
