// Bugs in the order of streams and the host, each with its cure. The finding must match the pattern after `finds:`.
#include <atomic>
#include <cuda/atomic>
#include <vector>

#include "mended.hpp"

namespace {

constexpr int size = 1024, bytes = size * sizeof(int);
volatile int sink;

__global__ void fill(int* to, size_t step = 1) { to[threadIdx.x * step] = 1; }
__global__ void copy(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void count(int* total) { atomicAdd(total, 1); }

cudaStream_t stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t made = nullptr;
  cudaStreamCreateWithFlags(&made, flags);
  return made;
}

cudaEvent_t recorded(cudaStream_t in) {
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  cudaEventRecord(event, in);
  return event;
}

void launch_captured(cudaStream_t in) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamEndCapture(in, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(executable, in);
}

int* pinned() {
  int* memory = nullptr;
  cudaMallocHost(&memory, bytes);
  std::memset(memory, 0, bytes);
  return memory;
}

int* managed(int count = size) {
  int* memory = nullptr;
  cudaMallocManaged(&memory, count * sizeof(int));
  return memory;
}

int* zeros() {
  int* const memory = on_device();
  cudaMemset(memory, 0, bytes);
  cudaDeviceSynchronize();
  return memory;
}

// finds: race for byte 0 .*written by kernel fill in stream .*bugs.cu:13.*read by kernel copy .*bugs.cu:14
void event_recorded_too_soon(bool is_fixed) {
  const auto a = stream(), b = stream();
  int *const x = zeros(), *const y = on_device();
  cudaEvent_t done = recorded(a);
  fill<<<1, size, 0, a>>>(x);
  if (is_fixed) cudaEventRecord(done, a);
  cudaStreamWaitEvent(b, done);
  copy<<<1, size, 0, b>>>(y, x);
}

// finds: written by a fill in the default stream.*by kernel count
void default_stream_does_not_hold_back(bool is_fixed) {
  const auto a = stream(is_fixed ? cudaStreamDefault : cudaStreamNonBlocking);
  int* const total = zeros();
  cudaMemset(total, 0, 4);
  count<<<2, 32, 0, a>>>(total);
}

// finds: written by kernel fill.*read by a copy to the host in the default stream
void copied_back_too_soon(bool is_fixed) {
  int* const x = zeros();
  std::vector<int> back(size);
  fill<<<1, size, 0, stream(is_fixed ? cudaStreamDefault : cudaStreamNonBlocking)>>>(x);
  cudaMemcpy(back.data(), x, bytes, cudaMemcpyDeviceToHost);
}

// finds: race for byte 8
void interleaved_writes(bool is_fixed) {
  int* const x = on_device();
  fill<<<1, 256, 0, stream()>>>(x, 2);
  fill<<<1, 256, 0, stream()>>>(x + (is_fixed ? 1 : 2), 2);
  int* const total = zeros();
  for (int i = 0; i < 2; ++i) count<<<1, 32, 0, stream()>>>(total);
}

// finds: written by kernel fill.*read by kernel copy
void the_wrong_stream_is_awaited(bool is_fixed) {
  const auto a = stream(), b = stream();
  int *const x = zeros(), *const y = on_device();
  fill<<<1, size, 0, a>>>(x);
  while (cudaStreamQuery(is_fixed ? a : b) != cudaSuccess) sink = 0;
  copy<<<1, size, 0, b>>>(y, x);
}

// finds: kernel fill in a graph.*kernel copy in a graph
void graph_lacks_an_edge(bool is_fixed) {
  const auto a = stream(), b = stream();
  int *const x = zeros(), *const y = on_device();
  cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
  cudaStreamWaitEvent(b, recorded(a));
  fill<<<1, size, 0, a>>>(x);
  if (is_fixed) cudaStreamWaitEvent(b, recorded(a));
  copy<<<1, size, 0, b>>>(y, x);
  cudaStreamWaitEvent(a, recorded(b));
  launch_captured(a);
}

// finds: freed while other work may still use.*read by kernel copy.*freed by cudaFreeAsync
void freed_in_another_stream(bool is_fixed) {
  const auto a = stream(), b = stream();
  int *x = nullptr, *const y = on_device();
  cudaMallocAsync(&x, bytes, a);
  fill<<<1, size, 0, a>>>(x);
  cudaStreamWaitEvent(b, recorded(a));
  copy<<<1, size, 0, b>>>(y, x);
  if (is_fixed) cudaStreamWaitEvent(a, recorded(b));
  fill<<<1, size, 0, a>>>(on_device());
  cudaFreeAsync(x, a);
}

// finds: the host touches byte 20 .*written by a copy to the host
void result_read_before_the_copy(bool is_fixed) {
  const auto a = stream();
  int *const x = on_device(), *const back = pinned();
  fill<<<1, size, 0, a>>>(x);
  cudaMemcpyAsync(back, x, bytes, cudaMemcpyDeviceToHost, a);
  if (is_fixed) cudaEventSynchronize(recorded(a));
  sink = back[5];
}

// finds: the host writes byte 0 .*read by a copy to the device
void staging_buffer_refilled(bool is_fixed) {
  const auto a = stream();
  int *const x = on_device(), *const staging = pinned();
  for (int round = 0; round < 2; ++round) {
    if (is_fixed) cudaStreamSynchronize(a);
    staging[0] = round;
    cudaMemcpyAsync(x, staging, bytes, cudaMemcpyHostToDevice, a);
    sink = staging[1];
  }
  copy<<<1, size, 0, a>>>(on_device(), x);
}

// finds: the host touches byte 124 .*written by kernel fill
void managed_neighbour_is_free_to_use(bool is_fixed) {
  int* const x = managed();
  fill<<<1, 32>>>(x);
  x[is_fixed ? 32 : 31] = 2;
}

__managed__ int total;

// finds: the host touches byte 0 of a variable.*kernel count
void managed_total_read_at_once(bool is_fixed) {
  count<<<2, 32>>>(&total);
  if (is_fixed) cudaDeviceSynchronize();
  sink = total;
}

__global__ void produce(int* data, int* flag, bool signals) {
  *data = 1;
  if (signals) cuda::atomic_ref<int, cuda::thread_scope_system>(*flag).store(1, cuda::memory_order_release);
}

// finds: the host touches
void host_polls_a_flag(bool is_fixed) {
  int *const data = pinned(), *const flag = pinned();
  produce<<<1, 1>>>(data, flag, is_fixed);
  while (is_fixed && *static_cast<volatile int*>(flag) == 0) sink = 0;
  sink = *data;
}

// finds: the host touches
void host_function_signals(bool is_fixed) {
  static std::atomic<bool> is_done;
  const auto a = stream();
  int* const x = managed();
  fill<<<1, size, 0, a>>>(x);
  cudaLaunchHostFunc(is_fixed ? a : stream(), [](void* /*data*/) { is_done = true; }, nullptr);
  while (!is_done) sink = 0;
  sink = x[0];
}

__global__ void consume(int* to, const int* data, int* flag, bool waits) {
  while (waits && cuda::atomic_ref<int>(*flag).load(cuda::memory_order_acquire) == 0) continue;
  *to = *data;
}

// finds: kernel consume.*kernel produce
void kernels_pass_a_flag(bool is_fixed) {
  int *const data = zeros(), *const flag = zeros(), *const to = on_device();
  consume<<<1, 1, 0, stream()>>>(to, data, flag, is_fixed);
  produce<<<1, 1, 0, stream()>>>(data, flag, true);
}

__global__ void serve(int* data, int* flag, bool waits) {
  *data = 1;
  if (!waits) return;
  const cuda::atomic_ref<int, cuda::thread_scope_system> shared(*flag);
  shared.store(1, cuda::memory_order_release);
  while (shared.load(cuda::memory_order_acquire) != 2) continue;
}

// finds: written by kernel serve.*read by a copy to the host
void kernel_stays_while_its_result_is_fetched(bool is_fixed) {
  int *const data = zeros(), *const flag = pinned(), *const back = pinned();
  serve<<<1, 1, 0, stream()>>>(data, flag, is_fixed);
  while (is_fixed && *static_cast<volatile int*>(flag) == 0) sink = 0;
  const auto side = stream();
  cudaMemcpyAsync(back, data, 4, cudaMemcpyDeviceToHost, side);
  cudaStreamSynchronize(side);
  *static_cast<volatile int*>(flag) = 2;
}

__global__ void fill_after_trigger(int* to) {
  cudaTriggerProgrammaticLaunchCompletion();
  to[threadIdx.x] = 1;
}
__global__ void copy_early(int* to, const int* from, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  to[threadIdx.x] = from[threadIdx.x];
}

// finds: griddepcontrol.wait
void captured_dependent_launch(bool is_fixed) {
  int *const x = zeros(), *const y = on_device();
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 32, 0, stream(), &early, 1};
  cudaStreamBeginCapture(config.stream, cudaStreamCaptureModeGlobal);
  fill_after_trigger<<<1, 32, 0, config.stream>>>(x);
  cudaLaunchKernelEx(&config, copy_early, y, x, is_fixed);
  launch_captured(config.stream);
}

}  // namespace

int main(int count, char** words) {
  return run_named(count, words,
                   {CASE(event_recorded_too_soon), CASE(default_stream_does_not_hold_back), CASE(copied_back_too_soon),
                    CASE(interleaved_writes), CASE(the_wrong_stream_is_awaited), CASE(graph_lacks_an_edge),
                    CASE(freed_in_another_stream), CASE(result_read_before_the_copy), CASE(staging_buffer_refilled),
                    CASE(managed_neighbour_is_free_to_use), CASE(managed_total_read_at_once), CASE(host_polls_a_flag),
                    CASE(host_function_signals), CASE(kernels_pass_a_flag),
                    CASE(kernel_stays_while_its_result_is_fetched), CASE(captured_dependent_launch)});
}
