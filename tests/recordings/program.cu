// `program PART...` launches kernels in each of the ways that a recording must follow, and prints a sum of their
// results.
#include <cuda.h>
#include <cuda_fp16.h>
#include <mma.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr int count = 256;

void check(int result) {
  if (result == 0) return;
  std::fprintf(stderr, "CUDA gave %d\n", result);
  std::exit(9);
}

template <class T>
T* upload(const std::vector<T>& values) {
  void* copy = nullptr;
  check(cudaMalloc(&copy, values.size() * sizeof(T)));
  check(cudaMemcpy(copy, static_cast<const void*>(values.data()), values.size() * sizeof(T), cudaMemcpyDefault));
  return static_cast<T*>(copy);
}

template <class T = float>
T* numbers(int size = count) {
  static unsigned state = 1;
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<float>((state = state * 1664525 + 1013904223) >> 8) / 5e6F - 1.5F;
  return upload(values);
}

void show(const char* part, const float* values) {
  std::vector<float> copy(count);
  check(cudaMemcpy(copy.data(), values, count * sizeof(float), cudaMemcpyDefault));
  double sum = 0;
  for (const float value : copy) sum += value;
  std::printf("%s %a\n", part, sum);
}

}  // namespace

struct Node {
  Node* next;
  float* values;
};

struct Walk {
  int steps;
  Node* first;
  float* end_of_output;
};

__constant__ float gain;
__device__ float* kept_pointer;
__device__ int calls;

__global__ void saxpy(float a, const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const float sum = fmaf(a, x[i], y[i]);  // The arithmetic of saxpy.
  y[i] = sum;                             // The store of saxpy.
}

__global__ void walk(Walk list, Node** last) {
  Node* node = list.first;
  float sum = 0;
  for (int i = 0; i < list.steps; ++i, node = node->next) sum += node->values[threadIdx.x];
  list.end_of_output[-1 - static_cast<int>(threadIdx.x)] = sum;
  if (threadIdx.x == 0) *last = node;
}

__global__ void scale_kept() {
  kept_pointer[threadIdx.x] *= gain + static_cast<float>(calls);
  __syncthreads();
  if (threadIdx.x == 0) ++calls;
}

/// One thread's arithmetic reaches memory only through another thread.
__global__ void pass_on(const float* x, float* y) {
  __shared__ float passed[count];
  passed[threadIdx.x] = fmaf(x[threadIdx.x], 1.1F, y[threadIdx.x]);  // The arithmetic of pass_on.
  __syncthreads();
  y[threadIdx.x] = passed[count - 1 - threadIdx.x];
}

__global__ void copy_box([[maybe_unused]] const __grid_constant__ CUtensorMap map, float* y) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(128) float box[count];
  __shared__ unsigned long long barrier;
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(box));
  const auto done = static_cast<unsigned>(__cvta_generic_to_shared(&barrier));
  if (threadIdx.x == 0) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;"
        "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2, {16}], [%0];"
        :
        : "r"(done), "r"(to), "l"(&map)
        : "memory");
  }
  __syncthreads();
  asm volatile("{ .reg .pred p; wait: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra wait; }" ::"r"(done)
               : "memory");
  y[threadIdx.x] = fmaf(box[threadIdx.x], 1.1F, y[threadIdx.x]);  // The arithmetic of copy_box.
#endif
}

__global__ void multiply(const __half* a, const __half* b, float* d) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  load_matrix_sync(sum, d, 16, mem_row_major);
  mma_sync(sum, left, right, sum);  // The arithmetic of multiply.
  store_matrix_sync(d, sum, 16, mem_row_major);
}

/// `y` is the same in any order of threads, and the others are not.
__global__ void unordered(const float* x, float* y, float* total, int* taken, int* queue) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] + 1;  // The ordered store.
  atomicAdd(total, x[i]);
  queue[atomicAdd(taken, 1)] = static_cast<int>(i);
}

__global__ void timed(long long* times) { times[threadIdx.x] = clock64(); }

__global__ void racy(const float* x, float* y) {
  __shared__ float passed[count];
  passed[threadIdx.x] = x[threadIdx.x];
  y[threadIdx.x] = passed[count - 1 - threadIdx.x];
}

__global__ void stray(float* y) { y[std::size_t{1} << 33] = 1; }

namespace {

void plain() {
  float *x = numbers(), *y = numbers();
  for (int i = 0; i < 3; ++i) saxpy<<<2, count / 2>>>(1.1F, x, y);
  show("plain", y);
}

void pointers() {
  Node* next = nullptr;
  for (int i = 0; i < 3; ++i) next = upload<Node>({{next, numbers()}});
  float* const y = numbers();
  walk<<<1, count>>>({2, next, y + count}, upload<Node*>({nullptr}));
  show("pointers", y);
}

void variables() {
  float* const y = numbers();
  const float value = 0.3F;
  check(cudaMemcpyToSymbol(gain, &value, sizeof value));
  check(cudaMemcpyToSymbol(kept_pointer, static_cast<const void*>(&y), sizeof y));
  for (int i = 0; i < 2; ++i) scale_kept<<<1, count>>>();
  show("variables", y);
}

void memory_kinds() {
  float *managed = nullptr, *pinned = nullptr, *pooled = nullptr;
  check(cudaMallocManaged(&managed, count * sizeof(float)));
  check(cudaMallocHost(&pinned, count * sizeof(float)));
  check(cudaMallocAsync(&pooled, count * sizeof(float), nullptr));
  for (int i = 0; i < count; ++i) managed[i] = pinned[i] = static_cast<float>(i);
  check(cudaMemsetAsync(pooled, 0, count * sizeof(float)));
  saxpy<<<1, count>>>(0.7F, managed, pinned);
  saxpy<<<1, count>>>(0.7F, pinned, pooled);

  // The array lies across two mappings.
  constexpr std::size_t piece = 2 << 20;
  CUdeviceptr mapped = 0;
  const CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(cuMemAddressReserve(&mapped, 4 * piece, 0, 0, 0));
  for (const std::size_t offset : {std::size_t{0}, piece}) {
    CUmemGenericAllocationHandle handle = 0;
    check(cuMemCreate(&handle, piece, &kind, 0));
    check(cuMemMap(mapped + offset, piece, 0, handle, 0));
  }
  check(cuMemSetAccess(mapped, 2 * piece, &access, 1));
  check(cuMemsetD8(mapped, 0, 2 * piece));
  float* const y = reinterpret_cast<float*>(mapped + piece) - count / 2;  // NOLINT(performance-no-int-to-ptr)
  saxpy<<<1, count>>>(0.7F, pooled, y);
  show("kinds", y);
}

void graph() {
  float *x = numbers(), *y = numbers(), *z = numbers();
  cudaStream_t stream = nullptr;
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamCreate(&stream));
  for (const float a : {1.1F, 1.3F}) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    check(cudaMemsetAsync(z, 0, 64, stream));
    saxpy<<<1, count, 0, stream>>>(a, x, z);
    check(cudaMemcpyAsync(x, z, 128, cudaMemcpyDeviceToDevice, stream));
    pass_on<<<1, count, 0, stream>>>(x, y);
    check(cudaStreamEndCapture(stream, &captured));
    cudaGraphExecUpdateResultInfo outcome{};
    check(executable == nullptr ? cudaGraphInstantiate(&executable, captured, 0)
                                : cudaGraphExecUpdate(executable, captured, &outcome));
    check(cudaGraphLaunch(executable, stream));
  }
  show("graph", y);
}

void tensor_map() {
  CUtensorMap map;
  const cuuint64_t size = cuuint64_t{2} * count, stride = 0;
  const cuuint32_t box = count, step = 1;
  check(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, numbers(2 * count), &size, &stride, &box,
                               &step, {}, {}, {}, {}));
  float* const y = numbers();
  copy_box<<<1, count>>>(map, y);
  show("map", y);
}

void tensor_cores() {
  float* const d = numbers();
  multiply<<<1, 32>>>(numbers<__half>(), numbers<__half>(), d);
  show("tensor", d);
}

void any_order() {
  float* const y = numbers();
  unordered<<<4, count / 4>>>(numbers(), y, numbers(1), upload<int>({0}), upload(std::vector<int>(count)));
  timed<<<1, 32>>>(upload(std::vector<long long>(32)));
  show("order", y);
}

}  // namespace

int main(int words, char** arguments) {
  const std::map<std::string, void (*)()> parts{{"plain", plain},
                                                {"pointers", pointers},
                                                {"variables", variables},
                                                {"kinds", memory_kinds},
                                                {"graph", graph},
                                                {"map", tensor_map},
                                                {"tensor", tensor_cores},
                                                {"order", any_order},
                                                {"race", [] { racy<<<1, count>>>(numbers(), numbers()); }},
                                                {"fault", [] { stray<<<1, 1>>>(numbers()); }},
                                                {"die", [] { kill(getpid(), SIGKILL); }}};
  for (int i = 1; i < words; ++i) parts.at(arguments[i])();
  check(cudaDeviceSynchronize());
}
