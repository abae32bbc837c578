// Prints what the runtime API answers to good and bad requests. CUDA's runtime and ours must print the same.
#include <cstdio>
#include <ptxact/cuda.hpp>

namespace {

__constant__ int factors[4];
__device__ int product;

__global__ void multiply(const int* value) { product = *value * factors[1] * factors[2]; }

void show(const char* text, cudaError_t status) {
  const cudaError_t peeked = cudaPeekAtLastError();
  const cudaError_t last = cudaGetLastError();
  std::printf("%s: %d, then %d %d %d\n", text, status, peeked, last, cudaGetLastError());
}

#define CALL(...) show(#__VA_ARGS__, __VA_ARGS__)
#define VALUE(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

void errors() {
  for (const cudaError_t error :
       {cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaErrorInvalidPitchValue,
        cudaErrorInvalidMemcpyDirection, cudaErrorNoDevice, cudaErrorInvalidDevice, cudaErrorInvalidResourceHandle,
        cudaErrorNotReady, static_cast<cudaError_t>(9999)}) {
    std::printf("%d %s: %s\n", error, cudaGetErrorName(error), cudaGetErrorString(error));
  }
  // A later success leaves the error standing.
  CALL((cudaSetDevice(-1), cudaDeviceSynchronize()));
}

void device() {
  int value = -1;
  CALL(cudaRuntimeGetVersion(&value));
  VALUE(value == CUDART_VERSION);
  CALL(cudaGetDeviceCount(&value));
  CALL(cudaSetDevice(value));
  CALL(cudaSetDevice(0));
  CALL(cudaGetDevice(&value));
  VALUE(value);
  CALL(cudaGetDevice(nullptr));
  cudaDeviceProp own;
  CALL(cudaGetDeviceProperties(&own, 99));
  CALL(cudaGetDeviceProperties(&own, 0));
  for (const int limit :
       {own.major, own.minor, own.warpSize, own.maxThreadsPerBlock, own.maxThreadsPerMultiProcessor,
        own.maxThreadsDim[2], own.maxGridSize[0], own.maxGridSize[1], own.regsPerBlock, own.managedMemory}) {
    VALUE(limit);
  }
  for (const size_t bytes :
       {own.sharedMemPerBlock, own.sharedMemPerBlockOptin, own.sharedMemPerMultiprocessor, own.totalConstMem}) {
    VALUE(bytes);
  }
  for (const cudaDeviceAttr attribute :
       {cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxSharedMemoryPerBlock, cudaDevAttrWarpSize,
        cudaDevAttrMaxThreadsPerMultiProcessor, cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor,
        cudaDevAttrMaxSharedMemoryPerBlockOptin}) {
    cudaDeviceGetAttribute(&value, attribute, 0);
    std::printf("attribute %d = %d\n", attribute, value);
  }
  CALL(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
  VALUE(value == own.multiProcessorCount);
  CALL(cudaFuncSetAttribute(multiply, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448));
  CALL(cudaFuncSetAttribute(multiply, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
  CALL(cudaFuncSetAttribute(multiply, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
}

void memory(cudaStream_t stream) {
  int* on_host = nullptr;
  int* on_device = nullptr;
  size_t size = 0;
  CALL(cudaMalloc(&on_device, size_t{1} << 60));
  CALL(cudaMallocHost(&on_host, 4 * sizeof(int)));
  CALL(cudaMallocAsync(&on_device, sizeof(int), stream));
  for (int i = 0; i < 4; ++i) on_host[i] = i + 5;
  CALL(cudaMemsetAsync(on_device, 0, sizeof(int), stream));
  CALL(cudaMemcpyAsync(on_device, on_host + 3, 1, cudaMemcpyHostToDevice, stream));
  CALL(cudaMemcpy(on_device, nullptr, 4, cudaMemcpyHostToDevice));
  CALL(cudaMemcpyToSymbol(factors, on_host, 16, 4));
  CALL(cudaMemcpyToSymbol(factors, on_host, 4, 0, cudaMemcpyDeviceToHost));
  CALL(cudaMemcpyToSymbolAsync(factors, on_host, 12, 4, cudaMemcpyHostToDevice, stream));
  CALL(cudaStreamSynchronize(stream));
  ptxact::launch(multiply, 1, 1, on_device);
  CALL(cudaMemcpyFromSymbol(on_host, product, 8));
  CALL(cudaMemcpyFromSymbol(on_host, product, 4));
  VALUE(on_host[0]);
  CALL(cudaGetSymbolSize(&size, factors));
  VALUE(size);
  void* address = nullptr;
  CALL(cudaGetSymbolAddress(&address, factors));
  CALL(cudaMemcpy(on_host, address, 16, cudaMemcpyDefault));
  VALUE(on_host[3]);
  CALL(cudaFreeAsync(on_device, stream));

  CALL(cudaMallocPitch(&on_device, &size, 8, 2));
  VALUE(size);
  CALL(cudaMemcpy2D(on_device, size, on_host, 4, 8, 2, cudaMemcpyHostToDevice));
  CALL(cudaMemcpy2D(on_device, size, on_host, 8, 8, 2, cudaMemcpyHostToDevice));
  CALL(cudaMemcpy2D(on_host, 4, on_device + 1, size, 4, 2, cudaMemcpyDeviceToHost));
  VALUE((100 * on_host[0]) + on_host[1]);
  CALL(cudaFree(on_device));
  CALL(cudaFreeHost(on_host));
}

void events(cudaStream_t stream) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cudaEvent_t untimed = nullptr;
  float milliseconds = -1;
  CALL(cudaEventCreate(&start));
  CALL(cudaEventCreate(&end));
  CALL(cudaEventCreateWithFlags(&untimed, 64));
  CALL(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  CALL(cudaEventRecord(nullptr));
  CALL(cudaEventRecord(start, stream));
  CALL(cudaEventSynchronize(start));
  CALL(cudaEventElapsedTime(&milliseconds, start, end));
  CALL(cudaEventRecord(untimed, stream));
  CALL(cudaStreamWaitEvent(stream, untimed));
  CALL(cudaEventRecord(end, stream));
  CALL(cudaEventSynchronize(end));
  CALL(cudaEventQuery(end));
  CALL(cudaEventElapsedTime(&milliseconds, start, untimed));
  CALL(cudaEventElapsedTime(&milliseconds, start, end));
  VALUE(milliseconds >= 0);
  for (cudaEvent_t event : {start, end, untimed}) CALL(cudaEventDestroy(event));
}

}  // namespace

int main() try {
  errors();
  device();
  cudaStream_t stream = nullptr;
  CALL(cudaStreamCreateWithFlags(&stream, 64));
  CALL(cudaStreamCreate(&stream));
  memory(stream);
  events(stream);
  CALL(cudaStreamQuery(stream));
  CALL(cudaStreamDestroy(stream));
  CALL(cudaDeviceReset());
} catch (const std::exception& error) {
  std::fprintf(stderr, "runtime: %s\n", error.what());
  return 1;
}
