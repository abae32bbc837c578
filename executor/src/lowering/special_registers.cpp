// `%tid` and its kin. What a GPU leaves to chance, such as clocks and `%smid`, is the same in every run here.
#include "special_registers.hpp"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

template <class Function>
using Table = std::map<std::string_view, Function>;

std::uint64_t tick(Block& block) {
  ++block.clock_readings;
  return block.clock += 1024;
}

/// Each launch starts about a minute after the last.
std::uint64_t read_timer(Block& block) { return ((block.grid.launch.number - 1) << 36) + tick(block); }

std::uint64_t first_shared_address(Block& block) { return std::uint64_t{block.rank} << rank_shift; }

/// The hardware gives shared memory in these units.
std::uint64_t total_shared(const Block& block) {
  return round_up(block.grid.shared_end - block.grid.code.shared_start, block.grid.chip.sm >= 80 ? 128 : 256);
}

const Table<Dim3 (*)(const Block&)> extents{
    {"%ntid", [](const Block& block) { return block.grid.launch.block; }},
    {"%nctaid", [](const Block& block) { return block.grid.size; }},
    {"%clusterid", [](const Block& block) { return block.cluster.position; }},
    {"%nclusterid", [](const Block& block) { return block.grid.clusters; }},
    {"%cluster_ctaid", [](const Block& block) { return point_in(block.grid.cluster, block.rank); }},
    {"%cluster_nctaid", [](const Block& block) { return block.grid.cluster; }},
};

using Bits = std::uint64_t;

const Table<Bits (*)(Block&)> block_values{
    {"%nwarpid",
     [](Block& block) -> Bits { return limits_of(block.grid.chip).threads_per_multiprocessor / warp_size; }},
    {"%nsmid", [](Block& block) -> Bits { return limits_of(block.grid.chip).multiprocessors; }},
    {"%smid",
     [](Block& block) -> Bits {
       return (block.cluster.index * block.grid.cluster_blocks + block.rank) %
              limits_of(block.grid.chip).multiprocessors;
     }},
    {"%gridid", [](Block& block) -> Bits { return block.grid.launch.number; }},
    {"%current_graph_exec", [](Block&) -> Bits { return 0; }},
    {"%is_explicit_cluster", [](Block& block) -> Bits { return block.grid.explicit_cluster; }},
    {"%cluster_ctarank", [](Block& block) -> Bits { return block.rank; }},
    {"%cluster_nctarank", [](Block& block) -> Bits { return block.grid.cluster_blocks; }},
    {"%clock", tick},
    {"%clock64", tick},
    {"%clock_hi", [](Block& block) { return tick(block) >> 32; }},
    {"%globaltimer", read_timer},
    {"%globaltimer_lo", tick},
    {"%globaltimer_hi", [](Block& block) { return read_timer(block) >> 32; }},
    {"%dynamic_smem_size", [](Block& block) -> Bits { return block.grid.launch.dynamic_shared_bytes; }},
    {"%total_smem_size", [](Block& block) { return total_shared(block); }},
    {"%aggr_smem_size", [](Block& block) -> Bits { return block.grid.shared_end; }},
    // Tiles of several warps exchange values in the shared memory that the system keeps. These are an H200's figures.
    {"%reserved_smem_offset_begin", first_shared_address},
    {"%reserved_smem_offset_0", first_shared_address},
    {"%reserved_smem_offset_1", first_shared_address},
    {"%reserved_smem_offset_end", [](Block& block) { return first_shared_address(block) + 0x120; }},
    {"%reserved_smem_offset_cap",
     [](Block& block) { return first_shared_address(block) + block.grid.code.shared_start; }},
    // Cooperative groups find the grid's barrier through these.
    {"%envreg1", [](Block& block) { return block.grid.workspace >> 32; }},
    {"%envreg2", [](Block& block) { return block.grid.workspace; }},
};

std::uint32_t lane_bit(int thread) { return 1U << (thread % warp_size); }

const Table<std::uint32_t (*)(int)> thread_values{
    {"%laneid", [](int thread) -> std::uint32_t { return thread % warp_size; }},
    {"%warpid", [](int thread) -> std::uint32_t { return thread / warp_size; }},
    {"%lanemask_eq", lane_bit},
    {"%lanemask_lt", [](int thread) { return lane_bit(thread) - 1; }},
    {"%lanemask_le", [](int thread) { return 2 * lane_bit(thread) - 1; }},
    {"%lanemask_gt", [](int thread) { return ~(2 * lane_bit(thread) - 1); }},
    {"%lanemask_ge", [](int thread) { return ~(lane_bit(thread) - 1); }},
};

void write_thread_index(Block& block, const Step& step, std::size_t axis) {
  const std::vector<std::uint32_t>& indices = block.grid.thread_indices[axis];
  if (indices.empty()) return block.registers.write(step.writes[0], Linear{0, axis == 0});
  if (indices[block.grid.threads - 1] == 0) return block.registers.write(step.writes[0], Linear{});
  block.registers.write(step.writes[0], [&](Column column, int first, int end) {
    std::copy(indices.begin() + first, indices.begin() + end, column.as<std::uint32_t>() + first);
  });
}

template <class Get>
Step::Run uniformly(Get get) {
  return [get](Block& block, const Step& step) { block.registers.write(step.first_write, Linear{get(block)}); };
}

}  // namespace

Slot read_special_register(Builder& builder, std::string_view name, int bits) {
  const auto add = [&](int width, Invariant invariant, Step::Run run) {
    const Slot slot = builder.temporary(width);
    builder.add({.run = std::move(run), .writes = {slot}, .invariant = invariant});
    return slot;
  };
  if ((bits == 1) != (name == "%is_explicit_cluster")) builder.refuse(fmt::format("{} has the wrong type", name));
  if (const auto found = block_values.find(name); found != block_values.end())
    return add(bits, Invariant::no, uniformly(found->second));
  if (const auto found = thread_values.find(name); found != thread_values.end()) {
    return add(32, Invariant::by_thread, [get = found->second](Block& block, const Step& step) {
      block.registers.write(step.writes[0], [get](Column column, int first, int end) {
        for (int thread = first; thread < end; ++thread) column.as<std::uint32_t>()[thread] = get(thread);
      });
    });
  }

  constexpr std::string_view driver_register = "%envreg";
  if (name.starts_with(driver_register) &&
      name.find_first_not_of("0123456789", driver_register.size()) == std::string_view::npos) {
    return builder.constant(0, bits);
  }

  const std::string_view vector = name.substr(0, name.find('.'));
  const std::size_t axis = name.size() == vector.size() + 2 ? std::string_view("xyzw").find(name.back()) : 4;
  const auto extent = extents.find(vector);
  if (axis > 3 || (vector != "%tid" && vector != "%ctaid" && extent == extents.end()))
    builder.refuse(fmt::format("the register {} is not declared, or not emulated", name));
  if (axis == 3) return builder.constant(0, bits);
  if (vector == "%tid")
    return add(32, Invariant::by_thread,
               [axis](Block& block, const Step& step) { write_thread_index(block, step, axis); });
  if (vector == "%ctaid") {
    const auto member = std::array{&Dim3::x, &Dim3::y, &Dim3::z}[axis];
    return add(bits, Invariant::no, uniformly([member](const Block& block) { return block.index.*member; }));
  }
  const bool is_a_size = vector == "%ntid" || vector == "%nctaid";
  return add(bits, is_a_size ? Invariant::uniform : Invariant::no,
             uniformly([axis, get = extent->second](const Block& block) {
               const Dim3 point = get(block);
               return axis == 0 ? point.x : axis == 1 ? point.y : point.z;
             }));
}

}  // namespace ptxact::executor
