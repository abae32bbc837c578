// Streams that run beside the host and each other, and the lives of memory and contexts. The argument names a group.
// It is built with --default-stream per-thread.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "show.cuh"

__device__ int counter = 1;

__global__ void add(int* value, int amount) { *value += amount; }
__global__ void await(const volatile int* flag) {
  while (*flag == 0) continue;
}
__global__ void count(int* value) { *value = ++counter; }
__global__ void from_heap(void* block) { *static_cast<void**>(block) = malloc(16); }
__global__ void crowded(float* values, int rounds) {
  float held[90];
#pragma unroll
  for (int i = 0; i < 90; ++i) held[i] = values[i * blockDim.x + threadIdx.x];
#pragma unroll 1
  while (rounds-- > 0) {
#pragma unroll
    for (int i = 0; i < 90; ++i) held[i] = fmaxf(held[i], -held[(i + 7) % 90]);
  }
#pragma unroll
  for (int i = 0; i < 90; ++i) values[i * blockDim.x + threadIdx.x] = held[i];
}

namespace {

constexpr std::size_t mib = 1 << 20;

int* zeros(std::size_t size = 4) {
  int* const values = device_array<int>(size, [](int) { return 0; });
  // A GPU loads a kernel at its first launch, and may wait for the others to do so.
  add<<<1, 1>>>(values, 0);
  MUST(cudaDeviceSynchronize());
  return values;
}

int first_of(const void* values) {
  int value = -1;
  MUST(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  MUST(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  MUST(cudaEventCreate(&event));
  return event;
}

/// Holds up a stream until the host sets it.
volatile int* gate_in(cudaStream_t stream) {
  int* gate = nullptr;
  MUST(cudaMallocHost(&gate, sizeof *gate));
  *gate = 0;
  await<<<1, 1, 0, stream>>>(gate);
  return gate;
}

void beside() {
  int* const values = zeros();
  cudaStream_t held = new_stream(), unheld = new_stream(), follower = new_stream();
  cudaEvent_t start = new_event(), end = new_event();
  float milliseconds = 0;
  MUST(cudaEventRecord(start, held));
  volatile int* const gate = gate_in(held);
  int source = 5;
  SHOW(cudaMemcpyAsync(values, &source, sizeof source, cudaMemcpyHostToDevice, held));
  source = 6;
  MUST(cudaEventRecord(end, held));
  MUST(cudaStreamWaitEvent(follower, end));
  add<<<1, 1, 0, follower>>>(values, 10);
  add<<<1, 1, 0, unheld>>>(values + 1, 1);
  SHOW(cudaStreamSynchronize(unheld));
  SHOW(cudaStreamQuery(held));
  SHOW(cudaStreamQuery(follower));
  SHOW(cudaEventQuery(end));
  SHOW(cudaEventElapsedTime(&milliseconds, start, end));
  SHOW(cudaGetLastError());
  SHOW(first_of(values));
  SHOW(cudaStreamDestroy(held));
  *gate = 1;
  while (cudaStreamQuery(follower) == cudaErrorNotReady) continue;
  SHOW(first_of(values));

  await<<<1, 1, 0, follower>>>(values + 2);
  add<<<1, 1, 0, unheld>>>(values + 2, 1);
  SHOW(cudaStreamSynchronize(follower));
}

void legacy() {
  int* const values = zeros();
  cudaStream_t blocking = new_stream(cudaStreamDefault), other = new_stream(cudaStreamDefault);
  volatile int* const gate = gate_in(blocking);
  add<<<1, 1>>>(values, 1);
  SHOW(cudaStreamSynchronize(nullptr));
  SHOW(cudaStreamQuery(cudaStreamLegacy));
  SHOW(cudaStreamQuery(other));
  add<<<1, 1, 0, cudaStreamLegacy>>>(values, 1);
  add<<<1, 1, 0, other>>>(values, 1);
  SHOW(cudaStreamQuery(other));
  *gate = 1;
  SHOW(cudaStreamSynchronize(other));
  SHOW(first_of(values));
}

void host_functions() {
  static std::mutex mutex;
  static std::thread::id caller;
  cudaStream_t stream = new_stream();
  int* const values = zeros();
  {
    const std::scoped_lock lock(mutex);
    const auto note_thread = [](void*) {
      const std::scoped_lock inner(mutex);
      caller = std::this_thread::get_id();
    };
    SHOW(cudaLaunchHostFunc(stream, note_thread, nullptr));
    add<<<1, 1, 0, stream>>>(values, 1);
    SHOW(first_of(values));
  }
  SHOW(cudaStreamSynchronize(stream));
  SHOW(caller != std::thread::id() && caller != std::this_thread::get_id());
  SHOW(first_of(values));
}

void captures() {
  int *const values = zeros(), *pooled = nullptr, *own = nullptr;
  cudaStream_t stream = new_stream(), other = new_stream();
  cudaEvent_t event = new_event();
  cudaGraph_t graph = nullptr, twin = nullptr;
  cudaGraphExec_t executable = nullptr, second = nullptr;
  const auto during_capture = [&](const char* what, auto call) {
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    show(what, call());
    SHOW(cudaStreamEndCapture(stream, &graph));
    cudaGetLastError();
  };
  MUST(cudaMallocAsync(&pooled, 64, other));
  during_capture("another stream's wait", [&] { return cudaStreamSynchronize(other); });
  during_capture("an event's query", [&] { return cudaEventQuery(event); });
  during_capture("the thread's own stream", [&] { return cudaMemsetAsync(values, 0, 4); });
  during_capture("another stream's allocation", [&] { return cudaMallocAsync(&own, 64, other); });
  during_capture("freeing what no graph made", [&] { return cudaFreeAsync(pooled, stream); });
  during_capture("another stream's free", [&] { return cudaFreeAsync(pooled, other); });
  during_capture("a record", [&] { return cudaEventRecord(event, stream); });
  SHOW(cudaEventQuery(event));
  MUST(cudaEventRecord(event, stream));
  SHOW(cudaEventSynchronize(event));

  during_capture("an allocation", [&] { return cudaMallocAsync(&own, 64, stream); });
  SHOW(cudaGraphClone(&twin, graph));
  SHOW(cudaGraphInstantiate(&executable, graph));
  SHOW(cudaGraphInstantiate(&second, graph));
  for (int i = 0; i < 2; ++i) SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaFreeAsync(own, stream));
  SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaFree(own));
  during_capture("an allocation", [&] { return cudaMallocAsync(&own, 64, stream); });
  SHOW(cudaGraphInstantiateWithFlags(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  for (int i = 0; i < 2; ++i) SHOW(cudaGraphLaunch(executable, stream));
  SHOW(cudaDeviceSynchronize());
}

void contexts() {
  int *const values = zeros(), *pooled = nullptr;
  count<<<1, 1>>>(values);
  SHOW(first_of(values));
  CUcontext second = nullptr;
  SHOW(cuCtxCreate(&second, nullptr, 0, 0));
  int* const others = zeros();
  count<<<1, 1>>>(others);
  SHOW(first_of(others));
  SHOW(cuCtxDestroy(second));
  MUST(cudaSetDevice(0));
  MUST(cudaMallocAsync(&pooled, 4, nullptr));
  count<<<1, 1>>>(pooled);
  MUST(cudaDeviceSynchronize());
  SHOW(cudaDeviceReset());
  SHOW(first_of(pooled));
  void* const block = zeros();
  void* heap = nullptr;
  from_heap<<<1, 1>>>(block);
  MUST(cudaMemcpy(static_cast<void*>(&heap), block, sizeof heap, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(block, heap, 4, cudaMemcpyDeviceToDevice));
  std::fflush(stdout);
  if (fork() == 0) {
    SHOW(cudaDeviceSynchronize());
    std::fflush(stdout);
    _exit(0);
  }
  wait(nullptr);
}

void mappings() {
  zeros();
  CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  std::size_t unit = 0;
  CUdeviceptr first = 0;
  CUmemGenericAllocationHandle one = 0, two = 0, found = 0;
  unsigned long long allowed = 9;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime takes as a pointer what the driver gives as a number.
  const auto at = [&](std::size_t offset) { return reinterpret_cast<int*>(first + offset); };
  SHOW(cuMemGetAllocationGranularity(&unit, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  SHOW(unit);
  SHOW(cuMemCreate(&one, unit / 2, &kind, 0));
  SHOW(cuMemCreate(&one, unit, &kind, 0) + cuMemCreate(&two, unit, &kind, 0));
  SHOW(cuMemAddressReserve(&first, 4 * unit, 0, 0, 0));
  SHOW(cuMemMap(first, unit, 0, one, 0) + cuMemMap(first + unit, unit, 0, two, 0));
  SHOW(cuMemMap(first + 2 * unit, unit, 0, one, 0));
  SHOW(cuMemMap(first, unit, 0, two, 0));
  SHOW(cuMemGetAccess(&allowed, &kind.location, first));
  SHOW(allowed);
  SHOW(cuMemSetAccess(first, 4 * unit, &access, 1));
  SHOW(cuMemSetAccess(first, 3 * unit, &access, 1));
  SHOW(cuMemRetainAllocationHandle(&found, at(unit + 4)));
  SHOW(found == two);
  SHOW(cuMemRelease(one) + cuMemRelease(two) + cuMemRelease(two));
  SHOW(cudaMemset(at(0), 1, 2 * unit));
  add<<<1, 1>>>(at(0), 1);
  SHOW(first_of(at(2 * unit)));
  SHOW(first_of(at(unit)));
  SHOW(cudaMemset(at(3 * unit), 0, 4));
  SHOW(cudaFree(at(0)));
  SHOW(cuMemAddressFree(first, 4 * unit));
  SHOW(cuMemUnmap(first, 3 * unit));
  SHOW(cuMemAddressFree(first, 4 * unit));
}

void registers() {
  float* const values = reinterpret_cast<float*>(zeros(std::size_t{90} * 1024));
  cudaFuncAttributes kernel{};
  int blocks = 0, threads = 0;
  MUST(cudaFuncGetAttributes(&kernel, crowded));
  SHOW(kernel.numRegs);
  SHOW(kernel.maxThreadsPerBlock);
  for (const int size : {32, 96, 256, kernel.maxThreadsPerBlock, kernel.maxThreadsPerBlock + 1}) {
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, crowded, size, 0));
    SHOW(blocks);
    crowded<<<1, size>>>(values, 1);
    SHOW(cudaGetLastError());
  }
  MUST(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, crowded));
  SHOW(blocks * 10000 + threads);
  MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, crowded, 256, 0));
  int rounds = 0;
  const void* arguments[] = {static_cast<const void*>(&values), &rounds};
  SHOW(cudaLaunchCooperativeKernel(crowded, 132 * blocks + 1, 256, const_cast<void**>(arguments)));
  for (const int carveout : {0, 10, 50, 75}) {
    MUST(cudaFuncSetAttribute(add, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
    MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 32, 7000));
    SHOW(blocks);
  }
}

void advice() {
  char* managed = nullptr;
  int answer = -9;
  MUST(cudaMallocManaged(&managed, 4 * mib));
  SHOW(cuMemAdvise(reinterpret_cast<CUdeviceptr>(managed), 2 * mib, CU_MEM_ADVISE_SET_READ_MOSTLY,
                   {CU_MEM_LOCATION_TYPE_DEVICE}));
  for (const std::size_t size : {mib, 3 * mib}) {
    MUST(cudaMemRangeGetAttribute(&answer, sizeof answer, cudaMemRangeAttributeReadMostly, managed, size));
    SHOW(answer);
  }
  MUST(cudaMemset(managed, 3, 4));
  SHOW(*managed);
}

void touch() {
  std::signal(SIGSEGV, [](int) { _exit(write(STDOUT_FILENO, "crash\n", 6) < 0); });
  SHOW(*static_cast<volatile int*>(zeros()));
}

struct FreedLate {
  int* values = nullptr;
  ~FreedLate() {
    if (values != nullptr) SHOW(cudaFree(values));
  }
} freed_late;

void blocking() {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  add<<<1, 1>>>(nullptr, 1);
  SHOW(cudaGetLastError());
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> groups = {{"beside", beside},
                                                    {"legacy", legacy},
                                                    {"host_functions", host_functions},
                                                    {"captures", captures},
                                                    {"contexts", contexts},
                                                    {"mappings", mappings},
                                                    {"registers", registers},
                                                    {"advice", advice},
                                                    {"touch", touch},
                                                    {"blocking", blocking},
                                                    {"late", [] { freed_late.values = zeros(); }}};
  for (const auto& [name, run] : groups) {
    if (argc == 1) std::puts(name.c_str());
    if (argc == 2 && name == argv[1]) run();
  }
}
