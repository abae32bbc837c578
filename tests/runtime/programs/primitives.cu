// Thrust's and CUB's sorts, scans and histograms.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include "show.cuh"

namespace {

// Enough for several blocks, so that the look-back of scans and sorts has work to do.
constexpr int count = 40000;

/// CUB's calls first say how much room they need.
template <class Call>
void with_room(Call call) {
  void* room = nullptr;
  std::size_t size = 0;
  MUST(call(room, size));
  MUST(cudaMalloc(&room, size));
  MUST(call(room, size));
}

struct ByLowByte {
  __device__ bool operator()(unsigned a, unsigned b) const { return (a & 0xff) < (b & 0xff); }
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): the test then fails.
  unsigned* const keys = device_array<unsigned>(count, scramble);
  unsigned* const results = device_array<unsigned>(count, scramble);
  float* const reals =
      device_array<float>(count, [](unsigned i) { return static_cast<float>(scramble(i) >> 8) / 0x1p24F; });

  with_room(
      [&](void* room, std::size_t& size) { return cub::DeviceRadixSort::SortKeys(room, size, keys, results, count); });
  show_digest("cub radix sort", results, count * sizeof(unsigned));

  with_room([&](void* room, std::size_t& size) {
    return cub::DeviceHistogram::HistogramEven(room, size, reals, results, 101, 0.0F, 1.0F, count);
  });
  show_digest("cub histogram", results, 100 * sizeof(unsigned));

  with_room([&](void* room, std::size_t& size) {
    return cub::DeviceReduce::Sum(room, size, reals, reinterpret_cast<float*>(results), count);
  });
  show_digest("cub sum of floats", results, sizeof(float));

  thrust::inclusive_scan(thrust::device, keys, keys + count, results);
  show_digest("thrust scan", results, count * sizeof(unsigned));

  thrust::stable_sort(thrust::device, keys, keys + count, ByLowByte{});
  show_digest("thrust merge sort", keys, count * sizeof(unsigned));
}
