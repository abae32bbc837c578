// Shares a grid's blocks among CPU threads, and passes a kernel's calls to the block that it is in.
#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <ptxact/launch.hpp>
#include <string_view>

#include "block.hpp"

constinit thread_local uint3 threadIdx{};
constinit thread_local uint3 blockIdx{};
constinit thread_local dim3 blockDim;
constinit thread_local dim3 gridDim;

namespace ptxact::detail {
namespace {

/// A stack and its guard are two mappings, of the 65,530 that Linux allows a process by default.
constexpr unsigned max_live_threads = 16384;

enum class Strictness : std::uint8_t { from_environment, lenient, strict };
std::atomic<Strictness> strictness = Strictness::from_environment;

bool next_launch_is_strict() {
  if (const Strictness chosen = strictness; chosen != Strictness::from_environment) return chosen == Strictness::strict;
  const char* const variable = std::getenv("PTXACT_STRICT_LAUNCH");
  const std::string_view value = variable != nullptr ? variable : "";
  if (value.empty() || value == "0" || value == "1") return value == "1";
  throw InputError(fmt::format("launch: PTXACT_STRICT_LAUNCH is '{}', and must be 0 or 1", value));
}

/// Keeps the error of the lowest block, so that a launch fails the same way on any number of cores.
class FirstFailure {
 public:
  bool comes_before(std::uint64_t block) const { return block_ < block; }

  void record(std::uint64_t block) {
    const std::lock_guard lock(mutex_);
    if (comes_before(block)) return;
    block_ = block;
    error_ = std::current_exception();
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::atomic<std::uint64_t> block_ = ~std::uint64_t{0};
  std::exception_ptr error_;
};

void run_blocks(const Grid& grid, bool strict, const tbb::blocked_range<std::uint64_t>& range, FirstFailure& failure) {
  Block block(grid, strict);
  for (std::uint64_t i = range.begin(); i < range.end() && !failure.comes_before(i); ++i) {
    try {
      block.run(position_in(grid.blocks, i));
    } catch (...) {
      failure.record(i);
    }
  }
}

Block& block_of(const Call& call) {
  if (Block::running() != nullptr) return *Block::running();
  throw LaunchError(fmt::format("{} at {}:{} was called outside ptxact::launch", call.intrinsic, call.file, call.line));
}

}  // namespace

void run_grid(const Grid& grid) {
  if (Block::running() != nullptr) throw LaunchError("launch: a kernel cannot launch another");
  const std::uint64_t count = std::uint64_t{grid.blocks.x} * grid.blocks.y * grid.blocks.z;
  const int most_blocks = max_live_threads / (grid.threads.x * grid.threads.y * grid.threads.z);
  const bool strict = next_launch_is_strict();
  FirstFailure failure;
  const auto run_all = [&] {
    tbb::parallel_for(tbb::blocked_range<std::uint64_t>(0, count),
                      [&](const auto& range) { run_blocks(grid, strict, range, failure); });
  };
  if (tbb::this_task_arena::max_concurrency() <= most_blocks) {
    run_all();
  } else {
    tbb::task_arena(most_blocks).execute(run_all);
  }
  failure.rethrow();
}

void set_strict(bool strict) { strictness = strict ? Strictness::strict : Strictness::lenient; }

bool is_strict() { return Block::running() != nullptr && Block::running()->is_strict(); }

int meet_block(const Call& call, bool vote) { return block_of(call).meet_block(call, vote); }

WarpValues meet_warp(const Call& call, std::uint32_t mask, std::uint64_t value) {
  WarpValues values;
  block_of(call).meet_warp(call, mask, value, values);
  return values;
}

void yield_thread() {
  if (Block::running() != nullptr) Block::running()->yield();
}

void fail_thread(const Call& call, const char* reason) { block_of(call).fail(call, reason); }

}  // namespace ptxact::detail
