// What recording adds to a program that is bound by its kernels. Run it on a GPU, alone and then under `ptxact record`:
//
//     nvcc -arch=native benchmarks/recording_cost.cu -o cost && ./cost && ptxact record -o recorded ./cost
//
// It also times the copies that no recorder can avoid: memory to the host before and after a launch, and the bytes that
// changed to a file in the current folder.
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

__global__ void iterate(float* values, int steps) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = values[i] + static_cast<float>(i);
  for (int step = 0; step < steps; ++step) value = fmaf(value, 1.0000001F, 0.37F);
  values[i] = value;
}

double milliseconds_each(const std::function<void()>& work) {
  constexpr int repeats = 20;
  work();
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i) work();
  cudaDeviceSynchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / repeats;
}

bool measure(std::size_t mebibytes, int steps) {
  constexpr unsigned threads = 256;
  std::vector<float> copy((mebibytes << 20) / sizeof(float));
  const std::size_t bytes = copy.size() * sizeof(float);
  float* values = nullptr;
  std::FILE* const file = std::fopen("recording_cost.tmp", "wb");
  if (file == nullptr || cudaMalloc(&values, bytes) != cudaSuccess) return false;
  cudaMemset(values, 0, bytes);
  const double launch = milliseconds_each([&] { iterate<<<copy.size() / threads, threads>>>(values, steps); });
  const double copies = milliseconds_each([&] {
    for (int i = 0; i < 2; ++i) cudaMemcpy(copy.data(), values, bytes, cudaMemcpyDeviceToHost);
    std::fwrite(copy.data(), 1, bytes, file);
  });
  std::printf("%2zu MiB, %6d steps: %7.3f ms a launch, and %7.3f ms for its copies\n", mebibytes, steps, launch,
              copies);
  return std::fclose(file) == 0 && std::remove("recording_cost.tmp") == 0 && cudaFree(values) == cudaSuccess;
}

}  // namespace

int main() { return measure(1, 4'000) && measure(1, 40'000) && measure(1, 400'000) && measure(32, 20'000) ? 0 : 1; }
