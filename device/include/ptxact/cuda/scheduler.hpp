// What the headers need from libptxact_cuda, which runs each thread of a kernel as a fiber.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/cuda/vector_types.hpp>

extern constinit thread_local uint3 threadIdx;
extern constinit thread_local uint3 blockIdx;
extern constinit thread_local dim3 blockDim;
extern constinit thread_local dim3 gridDim;
inline constexpr int warpSize = 32;

namespace ptxact::detail {

struct Grid {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
  void (*run_thread)(const void* closure);
  const void* closure;
};

void run_grid(const Grid& grid);

void set_strict(bool strict);

/// Whether the running launch is strict.
bool is_strict();

/// A call of an intrinsic in the user's source. clang 14 has no std::source_location.
struct Call {
  const char* intrinsic;
  const char* file;
  int line;

  static constexpr Call of(const char* name, const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE()) {
    return {name, in_file, at_line};
  }
};

/// Waits for the block's threads that have not returned, and counts the threads that voted true.
int meet_block(const Call& call, bool vote);

struct WarpValues {
  /// The lanes that took part. The others' values mean nothing.
  std::uint32_t members;
  std::uint64_t of_lane[warpSize];

  constexpr bool has(int lane) const { return ((members >> lane) & 1) != 0; }
};

/// Waits for the lanes of `mask` that have not returned, and gives the value that each brought.
WarpValues meet_warp(const Call& call, std::uint32_t mask, std::uint64_t value);

/// Lets the block's other threads run.
void yield_thread();

/// Ends the launch with a `LaunchError`.
[[noreturn]] void fail_thread(const Call& call, const char* reason);

bool is_shared(const void* address);

}  // namespace ptxact::detail
