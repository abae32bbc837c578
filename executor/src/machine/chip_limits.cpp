#include <algorithm>
#include <ptxact/executor/program.hpp>

namespace ptxact::executor {
namespace {

constexpr std::size_t kib = 1024;

struct Row {
  int sm;
  int multiprocessors;
  int threads;
  int blocks;
  std::size_t shared_kib;
};

// From the table of compute capabilities in the CUDA programming guide, and the cards' data sheets.
constexpr Row rows[] = {
    {60, 56, 2048, 32, 64},    {61, 30, 2048, 32, 96},   {62, 2, 2048, 32, 64},     {70, 80, 2048, 32, 96},
    {72, 8, 2048, 32, 96},     {75, 72, 1024, 16, 64},   {80, 108, 2048, 32, 164},  {86, 84, 1536, 16, 100},
    {87, 16, 1536, 16, 164},   {88, 12, 1536, 16, 100},  {89, 142, 1536, 24, 100},  {90, 132, 2048, 32, 228},
    {100, 148, 2048, 32, 228}, {110, 20, 1536, 24, 228}, {120, 188, 1536, 24, 100}, {121, 48, 1536, 24, 100}};

}  // namespace

ChipLimits limits_of(Chip chip) {
  const Row& row = *(std::ranges::upper_bound(std::begin(rows) + 1, std::end(rows), chip.sm, {}, &Row::sm) - 1);
  const std::size_t reserved = chip.sm >= 80 ? kib : 0;
  return {.multiprocessors = row.multiprocessors,
          .threads_per_multiprocessor = row.threads,
          .blocks_per_multiprocessor = row.blocks,
          .shared_per_multiprocessor = row.shared_kib * kib,
          .shared_per_block = chip.sm >= 70 ? row.shared_kib * kib - reserved : 48 * kib,
          .reserved_shared = reserved,
          .blocks_per_cluster = chip.sm >= 90 ? 16 : 1};
}

int resident_blocks(Chip chip, std::uint32_t threads, std::size_t shared_bytes) {
  const ChipLimits limits = limits_of(chip);
  if (threads == 0 || threads > 1024 || shared_bytes > limits.shared_per_block) return 0;
  const std::size_t shared = (shared_bytes + limits.reserved_shared + 127) / 128 * 128;
  const int by_threads = limits.threads_per_multiprocessor / static_cast<int>((threads + 31) / 32 * 32);
  const int by_shared = static_cast<int>(limits.shared_per_multiprocessor / std::max<std::size_t>(shared, 1));
  return std::min({limits.blocks_per_multiprocessor, by_threads, by_shared});
}

std::uint32_t threads_for_registers(Chip chip, std::uint32_t registers_each) {
  // Each of a multiprocessor's partitions has its own registers, and gives them to a thread eight at a time.
  const std::uint32_t partitions = chip.sm == 60 ? 2 : 4;
  const std::uint32_t per_warp = (std::max(registers_each, 1U) + 7) / 8 * 8 * 32;
  return 65536 / partitions / per_warp * partitions * 32;
}

}  // namespace ptxact::executor
