// What the recorded proof cannot show: errors, and the ways in which a launch could hang.
#include <gmock/gmock.h>

#include <ptxact/cuda.hpp>
#include <thread>
#include <vector>

namespace {

using ptxact::launch;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;

constexpr unsigned all = 0xffffffff;

template <class Error = ptxact::LaunchError>
std::string error_of(void (*kernel)(), dim3 grid, dim3 block, ptxact::SharedBytes shared = {}) {
  try {
    launch(kernel, grid, block, shared);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

__global__ void do_nothing() {}

__global__ void count_visits(int* visits) {
  const unsigned block = blockIdx.x + (gridDim.x * (blockIdx.y + (gridDim.y * blockIdx.z)));
  const unsigned thread = threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
  atomicAdd(&visits[(block * blockDim.x * blockDim.y * blockDim.z) + thread], 1);
}

/// Adds the sum of the thread numbers of each block to `total`.
__global__ void sum_block(unsigned* total) {
  __shared__ unsigned sums[1024];
  sums[threadIdx.x] = threadIdx.x;
  for (unsigned half_size = blockDim.x / 2; half_size > 0; half_size /= 2) {
    __syncthreads();
    if (threadIdx.x < half_size) sums[threadIdx.x] += sums[threadIdx.x + half_size];
  }
  if (threadIdx.x == 0) atomicAdd(total, sums[0]);
}

unsigned summed(unsigned blocks, unsigned threads) {
  unsigned total = 0;
  launch(sum_block, blocks, threads, &total);
  return total;
}

TEST(Launch, RunsEveryThreadOnce) {
  std::vector<int> visits(std::size_t{3} * 5 * 2 * 7 * 3 * 2);
  launch(count_visits, dim3(3, 5, 2), dim3(7, 3, 2), visits.data());
  EXPECT_THAT(visits, Each(1));
}

TEST(Launch, KeepsEachBlocksSharedMemoryApart) { EXPECT_EQ(summed(12, 1024), 12U * 1023 * 512); }

TEST(Launch, WorksFromSeveralHostThreads) {
  std::vector<unsigned> totals(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (unsigned& total : totals) threads.emplace_back([&total] { total = summed(50, 64); });
  }
  EXPECT_THAT(totals, Each(50U * 63 * 32));
}

TEST(Launch, GivesEachThreadItsOwnArguments) {
  std::vector<long> seen(64);
  const auto kernel = [](long* out, long value) {
    ++value;
    __syncthreads();
    out[threadIdx.x] = value;
  };
  launch(+kernel, 1, 64, seen.data(), 41);
  EXPECT_THAT(seen, Each(42));
}

TEST(Launch, LetsAThreadWaitForALaterOne) {
  int turn = 63;
  const auto kernel = [](int* next) {
    const int own = static_cast<int>(threadIdx.x);
    while (atomicCAS(next, own, own - 1) != own) {
    }
  };
  launch(+kernel, 1, 64, &turn);
  EXPECT_EQ(turn, -1);
}

TEST(Launch, LetsLanesMeetFromDifferentLinesOfAPartialWarp) {
  std::vector<unsigned> seen(6);
  const auto kernel = [](unsigned* out) {
    if (threadIdx.x % 2 == 0) {
      out[threadIdx.x] = __shfl_xor_sync(all, threadIdx.x, 1);
    } else {
      out[threadIdx.x] = __shfl_xor_sync(all, threadIdx.x + 10, 1);
    }
  };
  launch(+kernel, 1, 6, seen.data());
  EXPECT_THAT(seen, testing::ElementsAre(11, 0, 13, 2, 15, 4));
}

PTXACT_EXTERN_SHARED(unsigned char, bytes);

__global__ void read_shared(int index, int* value) {
  extern __shared__ unsigned char bytes[];  // NOLINT(*-redundant-declaration)
  atomicAdd(value, bytes[index]);
  bytes[index] = 0;
}

TEST(Launch, FillsDynamicSharedMemoryForEachBlock) {
  int total = 0;
  launch(read_shared, 9, 1, ptxact::SharedBytes{232448}, 232447, &total);
  EXPECT_EQ(total, 9 * 0xff);
}

#ifdef __SANITIZE_ADDRESS__
TEST(LaunchDeathTest, ReportsUseBeyondDynamicSharedMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  int total = 0;
  EXPECT_DEATH(launch(read_shared, 1, 1, ptxact::SharedBytes{100}, 100, &total), "use-after-poison.*read_shared");
}
#endif

TEST(Launch, CountsThreadsThatHaveReturnedAsArrived) {
  // Thread 0 has left before the others arrive, and thread 63 leaves while they wait.
  const auto kernel = [](int* counts) {
    if (threadIdx.x == 0 || threadIdx.x >= 48) return;
    counts[threadIdx.x] = __syncthreads_count(1);
    if (threadIdx.x >= 10) return;
    counts[threadIdx.x] += 100 * __syncthreads_count(1);
  };
  std::vector<int> counts(64);
  launch(+kernel, 1, 64, counts.data());
  EXPECT_THAT((std::vector{counts[0], counts[1], counts[9], counts[10], counts[47], counts[48]}),
              testing::ElementsAre(0, 947, 947, 47, 47, 0));
}

TEST(Launch, GivesZeroForALaneThatTakesNoPart) {
  std::vector<int> seen(3);
  launch(+[](int* out) { out[threadIdx.x] = __shfl_down_sync(7, threadIdx.x, 1); }, 1, 3, seen.data());
  EXPECT_THAT(seen, testing::ElementsAre(1, 2, 0));
}

TEST(Launch, KeepsWideAtomicsWholeAcrossBlocks) {
  struct Totals {
    float4 sums;
    ulonglong2 pair;
  } totals{};
  const auto kernel = [](Totals* out) {
    atomicAdd(&out->sums, make_float4(1, 2, 3, 4));
    for (ulonglong2 guess{};;) {
      const ulonglong2 found = atomicCAS(&out->pair, guess, make_ulonglong2(guess.x + 1, guess.y + 2));
      if (found.x == guess.x && found.y == guess.y) return;
      guess = found;
    }
  };
  launch(+kernel, 50, 8, &totals);
  EXPECT_EQ(totals.sums.w, 1600);
  EXPECT_EQ(totals.pair.y, 800U);
}

/// The choice lasts as long as the process, so this test has one of its own.
TEST(StrictLaunchDeathTest, FollowsTheEnvironmentUntilItIsSet) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto outcomes = [] {
    const auto kernel = [] { threadIdx.x == 1 ? void() : __syncthreads(); };
    std::string text;
    for (const char* value : {"", "0", "yes", "1"}) {
      setenv("PTXACT_STRICT_LAUNCH", value, 1);
      text += error_of<std::exception>(kernel, 1, 2) + "; ";
    }
    ptxact::set_strict_launches(false);
    fputs((text + error_of(kernel, 1, 2)).c_str(), stderr);
    _Exit(0);
  };
  EXPECT_EXIT(outcomes(), testing::ExitedWithCode(0),
              "no error; no error; .* is 'yes', and must be 0 or 1; .* which has returned; no error");
}

TEST(Launch, AShuffleFromALaneThatTakesNoPartGivesZero) {
  std::vector<int> values(20);
  launch(+[](int* results) { results[threadIdx.x] = __shfl_down_sync(all, 7, 1); }, 1, 20, values.data());
  EXPECT_EQ(values[18], 7);
  EXPECT_EQ(values[19], 0);
}

class StrictLaunch : public testing::Test {
  void SetUp() override { ptxact::set_strict_launches(true); }
  void TearDown() override { ptxact::set_strict_launches(false); }
};

TEST_F(StrictLaunch, RefusesAShuffleFromALaneThatTakesNoPart) {
  EXPECT_THAT(error_of([] { __shfl_down_sync(all, 1, 1); }, 1, 20),
              ContainsRegex("thread .19, 0, 0. failed in __shfl_down_sync .* a lane that takes no part"));
}

TEST_F(StrictLaunch, NamesTheLowestBlockAndTheThreadThatMissedABarrier) {
  const int barrier_line = __LINE__ + 3;
  const auto kernel = []() noexcept {
    if (blockIdx.x >= 37 && threadIdx.x == 5 && threadIdx.y == 2) return;
    __syncthreads();
  };
  EXPECT_EQ(error_of(kernel, 200, dim3(8, 4)),
            "block (37, 0, 0): thread (0, 0, 0) waits in __syncthreads at " __FILE__ ":" +
                std::to_string(barrier_line) + " for thread (5, 2, 0), which has returned");
  EXPECT_EQ(summed(4, 64), 4U * 63 * 32) << "the abandoned stacks must be fit for use";
}

TEST(LaunchError, TellsTwoBarriersApart) {
  const auto kernel = [] {
    if (threadIdx.x == 5) return;
    if (threadIdx.x < 32) {  // NOLINT(bugprone-branch-clone)
      __syncthreads();
    } else {
      __syncthreads();
    }
  };
  EXPECT_THAT(error_of(kernel, 1, 64), HasSubstr("for thread (32, 0, 0), which waits in __syncthreads at"));
}

TEST(LaunchError, NamesALaneThatWaitsElsewhere) {
  const auto at_barrier = [] { threadIdx.x == 3 ? __syncthreads() : __syncwarp(); };
  EXPECT_THAT(
      error_of(at_barrier, 1, 32),
      ContainsRegex("in __syncwarp at .* with mask 0xffffffff for thread .3, 0, 0., which waits in __syncthreads"));
  const auto other_mask = [] { __syncwarp(threadIdx.x == 1 ? 3 : all); };
  EXPECT_THAT(error_of(other_mask, 1, 32), ContainsRegex("for thread .1, 0, 0., .* with mask 0x00000003"));
  const auto other_intrinsic = [] { threadIdx.x == 9 ? __any_sync(all, 1) : __all_sync(all, 1); };
  EXPECT_THAT(error_of(other_intrinsic, 1, 32), HasSubstr("for thread (9, 0, 0), which waits in __any_sync"));
}

TEST(LaunchError, RefusesWarpCallsThatAGpuLeavesUndefined) {
  EXPECT_THAT(error_of([] { __syncwarp(1); }, 1, 2), ContainsRegex("thread .1, 0, 0. .* leaves out the thread's own"));
  EXPECT_THAT(error_of([] { __shfl_sync(all, 1, 0, 3); }, 1, 32), HasSubstr("not a power of two"));
}

TEST(LaunchError, RefusesAVectorAtomicOnSharedMemory) {
  const auto kernel = [] {
    __shared__ float2 sum;
    atomicAdd(&sum, make_float2(1, 2));
  };
  EXPECT_THAT(error_of(kernel, 1, 1), HasSubstr("must be in global memory"));
}

TEST(LaunchError, PassesOnATrapOrAnException) {
  const auto traps = [] { threadIdx.x == 7 ? __trap() : __syncthreads(); };
  EXPECT_THAT(error_of(traps, 3, 64), HasSubstr("block (0, 0, 0): thread (7, 0, 0) failed in __trap"));
  const auto throws = [] {
    __syncthreads();
    throw std::out_of_range("from the kernel");
  };
  EXPECT_EQ(error_of<std::out_of_range>(throws, 3, 64), "from the kernel");
}

TEST(LaunchError, RefusesCallsFromTheWrongSide) {
  EXPECT_THAT(error_of([] { launch(do_nothing, 1, 1); }, 1, 1), HasSubstr("cannot launch another"));
  EXPECT_THAT([] { __syncthreads(); },
              testing::ThrowsMessage<ptxact::LaunchError>(HasSubstr("outside ptxact::launch")));
}

TEST(LaunchError, RefusesSizesThatNoGpuTakes) {
  const auto refusal = [](dim3 grid, dim3 block, std::size_t shared = 0) {
    return error_of<ptxact::InputError>(do_nothing, grid, block, {shared});
  };
  EXPECT_THAT(refusal(0, 1), HasSubstr("the grid is (0, 1, 1)"));
  EXPECT_THAT(refusal(dim3(1, 65536), 1), HasSubstr("the grid is (1, 65536, 1)"));
  EXPECT_THAT(refusal(1, dim3(1, 1, 65)), HasSubstr("the block is (1, 1, 65)"));
  EXPECT_THAT(refusal(1, dim3(32, 33)), HasSubstr("more than 1024 threads"));
  EXPECT_THAT(refusal(1, 1, 232449), HasSubstr("232449 bytes of shared memory"));
}

}  // namespace
