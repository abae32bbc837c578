// The runtime's calls, used rightly and wrongly. The argument names a group of them.
#include <cooperative_groups.h>
#include <cuda.h>

#include <cassert>
#include <map>
#include <string>
#include <thread>

#include "show.cuh"

namespace cg = cooperative_groups;

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor = 5;
__device__ __managed__ int total = 7;

extern "C" __global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
__global__ void times(int* values, int amount) { values[threadIdx.x] *= amount; }
__global__ void use_variables() { atomicAdd(&total, table[threadIdx.x] * factor); }
__global__ void say(int number) { printf("kernel %d, %.2f, %s\n", number, number / 4.0, "text"); }
__global__ void __launch_bounds__(128) bounded(int* values) {
  __shared__ int fixed[256];
  extern __shared__ int flexible[];
  fixed[threadIdx.x] = flexible[threadIdx.x] = static_cast<int>(threadIdx.x);
  __syncthreads();
  values[threadIdx.x] = fixed[blockDim.x - 1 - threadIdx.x] + flexible[0];
}
__global__ void rotate_grid(int* values) {
  const cg::grid_group grid = cg::this_grid();
  const int next = values[(grid.thread_rank() + 40) % grid.size()];
  grid.sync();
  values[grid.thread_rank()] = next;
}
__global__ void read_neighbour(int* values) {
  __shared__ int own;
  const cg::cluster_group cluster = cg::this_cluster();
  own = static_cast<int>(blockIdx.x * 10);
  cluster.sync();
  values[blockIdx.x] = *cluster.map_shared_rank(&own, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
}
__global__ void insist(int value) { assert(value > 0); }
__global__ void stop() { __trap(); }

namespace {

constexpr std::size_t count = 256, bytes = count * sizeof(int);

int* numbers() {
  return device_array<int>(count, [](int i) { return i; });
}

int first_of(const int* values) {
  int value = 0;
  MUST(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

void show_pointer(const char* what, const void* pointer) {
  cudaPointerAttributes kind{};
  MUST(cudaPointerGetAttributes(&kind, pointer));
  std::printf("%s: type %d, device %d, %d, %d\n", what, kind.type, kind.device, kind.devicePointer == pointer,
              kind.hostPointer == pointer);
}

void device() {
  cudaDeviceProp gpu{};
  int number = 0, other = 0;
  SHOW(cudaGetDeviceProperties(&gpu, 0));
  SHOW(gpu.major * 10 + gpu.minor);
  SHOW(gpu.multiProcessorCount);
  SHOW(gpu.maxThreadsDim[2] + gpu.maxGridSize[1] + gpu.warpSize + gpu.regsPerBlock + gpu.totalConstMem);
  SHOW(gpu.sharedMemPerBlock);
  SHOW(gpu.sharedMemPerBlockOptin);
  SHOW(gpu.sharedMemPerMultiprocessor + gpu.reservedSharedMemPerBlock);
  SHOW(gpu.maxThreadsPerMultiProcessor + gpu.maxBlocksPerMultiProcessor);
  SHOW(gpu.clusterLaunch + gpu.cooperativeLaunch + gpu.managedMemory + gpu.memoryPoolsSupported);
  SHOW(cudaGetDeviceProperties(&gpu, 9));
  SHOW(cudaSetDevice(9));
  SHOW(cudaDeviceGetAttribute(&number, static_cast<cudaDeviceAttr>(999), 0));
  SHOW(cudaSetDevice(0));
  SHOW(cudaPeekAtLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceGetStreamPriorityRange(&number, &other));
  SHOW(number - other);
  std::size_t limit = 0;
  SHOW(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  SHOW(limit);
  unsigned flags = 0;
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW(cudaGetDeviceFlags(&flags));
  SHOW(flags);
  int* const values = numbers();
  SHOW(cudaDeviceReset());
  SHOW(cudaFree(values));
}

void memory() {
  int* const values = numbers();
  std::vector<int> host(2 * count);
  void* pointer = values;
  SHOW(cudaMalloc(&pointer, 0));
  SHOW(pointer == nullptr);
  SHOW(cudaMalloc(&pointer, std::size_t{1} << 50));
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(values + 1));
  SHOW(cudaFree(host.data()));
  SHOW(cudaMemcpy(host.data(), values, 2 * bytes, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host.data(), nullptr, bytes, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host.data(), values, bytes, static_cast<cudaMemcpyKind>(7)));
  SHOW(cudaMemcpy(values, host.data(), 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host.data(), values, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(values, values + 1, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host.data(), values, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemset(values, 1, 2 * bytes));
  SHOW(cudaMemset(host.data(), 1, 4));
  SHOW(cudaMemset(values, 0x1ab, 9));
  show_digest("filled", values, bytes);

  cudaPitchedPtr box{};
  SHOW(cudaMalloc3D(&box, make_cudaExtent(40, 5, 3)));
  SHOW(box.pitch);
  SHOW(cudaMemset(box.ptr, 0, box.pitch * 15));
  SHOW(cudaMemset3D(box, 3, make_cudaExtent(30, 4, 2)));
  SHOW(cudaMemcpy2D(box.ptr, box.pitch, values, 16, 12, 3, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy2D(box.ptr, box.pitch, values, 8, 12, 3, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy2D(box.ptr, box.pitch, values, 8, 12, 1, cudaMemcpyDeviceToDevice));
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(values, 32, 32, 4);
  copy.srcPos = make_cudaPos(4, 1, 2);
  copy.dstPtr = box;
  copy.dstPos = make_cudaPos(8, 2, 1);
  copy.extent = make_cudaExtent(20, 3, 2);
  copy.kind = cudaMemcpyDefault;
  SHOW(cudaMemcpy3D(&copy));
  show_digest("box", box.ptr, box.pitch * 15);

  int *pinned = nullptr, *managed = nullptr, *pooled = nullptr;
  MUST(cudaMallocHost(&pinned, bytes));
  MUST(cudaMallocManaged(&managed, bytes));
  MUST(cudaMallocAsync(&pooled, bytes, nullptr));
  show_pointer("device", values + 3);
  show_pointer("pinned", pinned);
  show_pointer("managed", managed);
  show_pointer("pooled", pooled);
  show_pointer("pageable", host.data());
  SHOW(cudaHostRegister(host.data(), bytes, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(host.data(), bytes, cudaHostRegisterMapped));
  SHOW(cudaHostGetDevicePointer(&pointer, host.data(), 0));
  *pinned = *managed = host[0] = 1;
  for (int* const target : {pinned, managed, static_cast<int*>(pointer)}) add<<<1, 1>>>(target, 2);
  SHOW(cudaDeviceSynchronize());
  SHOW(*pinned + *managed + host[0]);
  SHOW(cudaHostUnregister(host.data()));
  SHOW(cudaHostUnregister(host.data()));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(values));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFree(managed));
  cudaMemPool_t pool = nullptr;
  std::uint64_t used = 0;
  MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
  SHOW(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  SHOW(used);
  SHOW(cudaFreeAsync(pooled, nullptr));
  SHOW(cudaFree(values));
  SHOW(cudaFree(values));
}

void symbols() {
  const int pair[2] = {10, 20};
  int read[4] = {};
  std::size_t size = 0;
  SHOW(total);
  SHOW(cudaMemcpyToSymbol(table, pair, sizeof pair, sizeof(int)));
  SHOW(cudaMemcpyToSymbolAsync(factor, pair, sizeof(int)));
  SHOW(cudaMemcpyToSymbol(table, pair, sizeof pair, 3 * sizeof(int)));
  SHOW(cudaMemcpyToSymbol(table, pair, sizeof pair, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(read, pair, sizeof pair));
  SHOW(cudaGetSymbolSize(&size, table));
  SHOW(size);
  use_variables<<<1, 4>>>();
  SHOW(cudaMemcpyFromSymbol(read, total, sizeof total));
  SHOW(read[0]);
  SHOW(total);
  SHOW(cudaDeviceReset());
  SHOW(cudaMemcpyFromSymbol(read, table, sizeof table));
  SHOW(read[1]);
}

void launches() {
  int* values = numbers();
  add<<<1, 2048>>>(values, 1);
  show("too many threads", cudaGetLastError());
  add<<<0, 1>>>(values, 1);
  show("no blocks", cudaGetLastError());
  bounded<<<1, 256, 1024>>>(values);
  show("past the launch bounds", cudaGetLastError());
  bounded<<<1, 128, 48 << 10>>>(values);
  show("shared memory without the attribute", cudaGetLastError());
  SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  SHOW(cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
  bounded<<<1, 128, 100 << 10>>>(values);
  show_digest("bounded", values, bytes);
  cudaFuncAttributes kernel{};
  SHOW(cudaFuncGetAttributes(&kernel, bounded));
  std::printf("%zu %d %d %d %d %d\n", kernel.sharedSizeBytes, kernel.maxThreadsPerBlock, kernel.ptxVersion,
              kernel.binaryVersion, kernel.maxDynamicSharedSizeBytes, kernel.preferredShmemCarveout);
  SHOW(cudaFuncGetAttributes(&kernel, nullptr));
  int blocks = 0, threads = 0;
  for (const int shared : {0, 20000, 100 << 10, 101 << 10}) {
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 96, shared));
    SHOW(blocks);
  }
  SHOW(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, times));
  SHOW(blocks * 10000 + threads);

  void* arguments[] = {static_cast<void*>(&values)};
  SHOW(cudaLaunchCooperativeKernel(rotate_grid, 8, 32, arguments));
  show_digest("rotated", values, bytes);
  SHOW(cudaLaunchCooperativeKernel(rotate_grid, 100000, 32, arguments));

  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  const cudaLaunchConfig_t config{dim3(16), dim3(1), 0, nullptr, &cluster, 1};
  for (const unsigned size : {4U, 3U, 16U}) {
    cluster.val.clusterDim = {size, 1, 1};
    SHOW(cudaLaunchKernelEx(&config, read_neighbour, values));
  }
  show_digest("clusters", values, bytes);

  say<<<1, 1>>>(1);
  std::puts("the host speaks first");
  SHOW(cudaDeviceSynchronize());
}

void streams() {
  int* const values = numbers();
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr, end = nullptr, untimed = nullptr;
  int priority = 0;
  float milliseconds = -1;
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -99));
  SHOW(cudaStreamGetPriority(stream, &priority));
  SHOW(priority);
  MUST(cudaEventCreate(&start));
  MUST(cudaEventCreate(&end));
  MUST(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventElapsedTime(&milliseconds, start, end));
  MUST(cudaEventRecord(start, stream));
  add<<<1, 1, 0, stream>>>(values, 5);
  SHOW(cudaLaunchHostFunc(stream, [](void* number) { *static_cast<int*>(number) = 42; }, &priority));
  MUST(cudaEventRecord(untimed, stream));
  MUST(cudaEventRecord(end, stream));
  SHOW(cudaEventSynchronize(end));
  SHOW(priority);
  SHOW(cudaEventElapsedTime(&milliseconds, start, end));
  SHOW(milliseconds > 0);
  SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamDestroy(nullptr));
  cudaGetLastError();

  // Kernels of one stream never overlap, so no sum is lost, and each thread has its own last error.
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int launch = 0; launch < 50; ++launch) {
        add<<<1, count, 0, cudaStreamLegacy>>>(values, 1);
        MUST(cudaFree(numbers()));
      }
      cudaSetDevice(9);
    });
  }
  for (std::thread& thread : threads) thread.join();
  SHOW(first_of(values));
  SHOW(cudaGetLastError());
}

/// Captures what `mistake` does, and shows how the capture ends.
template <class Mistake>
void capture(cudaStream_t stream, Mistake mistake) {
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureStatus status{};
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  mistake();
  MUST(cudaStreamIsCapturing(stream, &status));
  SHOW(static_cast<int>(status));
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaGetLastError();
}

void captures() {
  int* const values = numbers();
  int* scratch = nullptr;
  cudaStream_t stream = nullptr, side = nullptr;
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  std::size_t nodes = 0;
  MUST(cudaStreamCreate(&stream));
  MUST(cudaStreamCreate(&side));
  MUST(cudaEventCreate(&event));
  const auto follow = [&](cudaStream_t later, cudaStream_t earlier) {
    MUST(cudaEventRecord(event, earlier));
    MUST(cudaStreamWaitEvent(later, event));
  };

  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaMallocAsync(&scratch, bytes, stream));
  MUST(cudaMemcpyAsync(scratch, values, bytes, cudaMemcpyDeviceToDevice, stream));
  follow(side, stream);
  add<<<1, count, 0, side>>>(scratch, 3);
  MUST(cudaMemsetAsync(values, 0, bytes, stream));
  follow(stream, side);
  times<<<1, count, 0, stream>>>(scratch, 2);
  MUST(cudaMemcpyAsync(values, scratch, bytes, cudaMemcpyDeviceToDevice, stream));
  MUST(cudaFreeAsync(scratch, stream));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(first_of(values));
  SHOW(cudaGraphGetNodes(graph, nullptr, &nodes));
  SHOW(nodes);
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphDestroy(graph));
  for (int i = 0; i < 2; ++i) SHOW(cudaGraphLaunch(executable, stream));
  MUST(cudaStreamSynchronize(stream));
  SHOW(first_of(values));

  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  capture(stream, [&] { SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); });
  capture(stream, [&] { SHOW(cudaMalloc(&scratch, 4)); });
  capture(stream, [&] { SHOW(cudaDeviceSynchronize()); });
  capture(stream, [&] {
    SHOW(cudaStreamSynchronize(stream));
    SHOW(cudaMemsetAsync(values, 0, 4, stream));
  });
  capture(stream, [&] { SHOW(cudaMemsetAsync(values, 0, 4, cudaStreamLegacy)); });
  capture(stream, [&] {
    follow(side, stream);
    add<<<1, 1, 0, side>>>(values, 1);
  });
  capture(stream, [&] {
    MUST(cudaEventRecord(event, stream));
    SHOW(cudaEventQuery(event));
  });
  MUST(cudaEventRecord(event, side));
  capture(stream, [&] { SHOW(cudaStreamWaitEvent(stream, event)); });
  capture(stream, [&] { SHOW(cudaGraphLaunch(executable, stream)); });
  capture(cudaStreamPerThread, [&] { add<<<1, 1, 0, cudaStreamPerThread>>>(values, 1); });
  SHOW(first_of(values));
}

void graphs() {
  int* values = numbers();
  int amount = 3, seen = 0;
  void* arguments[] = {static_cast<void*>(&values), &amount};
  cudaGraph_t graph = nullptr, outer = nullptr, twin = nullptr;
  cudaGraphNode_t fill = nullptr, sum = nullptr, product = nullptr, node = nullptr;
  cudaGraphExec_t executable = nullptr;
  const auto run = [&] {
    MUST(cudaGraphLaunch(executable, nullptr));
    SHOW(first_of(values));
  };
  MUST(cudaGraphCreate(&graph, 0));
  const cudaMemsetParams sevens{values, 0, 7, 4, count, 1};
  cudaKernelNodeParams kernel{reinterpret_cast<void*>(add), dim3(1), dim3(count), 0, arguments};
  SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &sevens));
  SHOW(cudaGraphAddKernelNode(&sum, graph, &fill, 1, &kernel));
  kernel.func = reinterpret_cast<void*>(times);
  SHOW(cudaGraphAddKernelNode(&product, graph, &sum, 1, &kernel));
  amount = 10;
  SHOW(cudaGraphInstantiate(&executable, graph));
  run();
  SHOW(cudaGraphExecKernelNodeSetParams(executable, product, &kernel));
  run();
  SHOW(cudaGraphNodeSetEnabled(executable, sum, 0));
  run();
  SHOW(cudaGraphNodeSetEnabled(executable, sum, 1));
  SHOW(cudaGraphKernelNodeGetParams(sum, &kernel));
  SHOW(kernel.func == reinterpret_cast<void*>(add));
  SHOW(*static_cast<int*>(kernel.kernelParams[1]));

  cudaGraphExecUpdateResultInfo outcome{};
  SHOW(cudaGraphClone(&twin, graph));
  SHOW(cudaGraphExecUpdate(executable, twin, &outcome));
  run();
  SHOW(cudaGraphNodeFindInClone(&node, product, twin));
  SHOW(cudaGraphDestroyNode(node));
  SHOW(cudaGraphExecUpdate(executable, twin, &outcome));
  SHOW(static_cast<int>(outcome.result));
  SHOW(cudaGraphAddEmptyNode(&node, twin, &sum, 1));

  const cudaHostNodeParams call{[](void* number) { ++*static_cast<int*>(number); }, &seen};
  MUST(cudaGraphCreate(&outer, 0));
  SHOW(cudaGraphAddChildGraphNode(&node, outer, nullptr, 0, twin));
  SHOW(cudaGraphAddMemcpyNode1D(&sum, outer, &node, 1, values, values + 1, sizeof(int), cudaMemcpyDefault));
  SHOW(cudaGraphAddHostNode(&node, outer, &sum, 1, &call));
  SHOW(cudaGraphInstantiate(&executable, outer));
  run();
  SHOW(seen);
}

/// The driver and the runtime share contexts, memory and kernels.
void both() {
  int* values = numbers();
  int amount = 4;
  void* arguments[] = {static_cast<void*>(&values), &amount};
  CUcontext current = nullptr, primary = nullptr;
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  SHOW(cuCtxGetCurrent(&current));
  SHOW(cuDevicePrimaryCtxRetain(&primary, 0));
  SHOW(current == primary);
  SHOW(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(add)));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuMemcpyDtoH(&amount, reinterpret_cast<CUdeviceptr>(values), sizeof amount));
  SHOW(amount);
  SHOW(cuModuleLoadData(&module, ".version 7.0\n.target sm_70\n.address_size 64\n.entry broken( {"));
  SHOW(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry idle() { ret; }"));
  SHOW(cuModuleGetFunction(&function, module, "absent"));
  SHOW(cuModuleGetFunction(&function, module, "idle"));
  SHOW(cuModuleUnload(module));
  SHOW(cuModuleLoad(&module, "absent.ptx"));
  CUdeviceptr address = 0;
  SHOW(cuMemAlloc(&address, 0));
  SHOW(cuMemFree(reinterpret_cast<CUdeviceptr>(values)));
  SHOW(cuCtxPopCurrent(&current));
  SHOW(cuMemAlloc(&address, 4));
  void* call = nullptr;
  CUdriverProcAddressQueryResult status{};
  SHOW(cuGetProcAddress("cuMemAlloc", &call, 12000, 0, &status));
  SHOW(call != nullptr && status == CU_GET_PROC_ADDRESS_SUCCESS);
  SHOW(cuGetProcAddress("cuAbsent", &call, 12000, 0, &status));
  SHOW(call == nullptr && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

void show_fault() {
  void* pointer = nullptr;
  int number = 0;
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaPeekAtLastError());
  SHOW(cudaMalloc(&pointer, 4));
  SHOW(cudaGetDeviceCount(&number));
  SHOW(cudaGetDevice(&number));
  say<<<1, 1>>>(2);
  SHOW(cudaGetLastError());
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> groups = {
      {"device", device},
      {"memory", memory},
      {"symbols", symbols},
      {"launches", launches},
      {"streams", streams},
      {"captures", captures},
      {"graphs", graphs},
      {"both", both},
      {"null", [] { add<<<1, 1>>>(nullptr, 1), show_fault(); }},
      {"misaligned",
       [] { add<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(numbers()) + 2), 1), show_fault(); }},
      {"assert", [] { insist<<<1, 1>>>(0), show_fault(); }},
      {"trap", [] { stop<<<1, 1>>>(), show_fault(); }}};
  for (const auto& [name, run] : groups) {
    if (argc == 1) std::puts(name.c_str());
    if (argc == 2 && name == argv[1]) run();
  }
}
