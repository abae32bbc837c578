// Several threads use the stand-in driver at once. The `threads` stage runs this under ThreadSanitizer too.
#include <cstdio>
#include <cstdlib>
#include <source_location>
#include <thread>

#include "driver_api.hpp"

namespace ptxact::runtime {

PTXACT_API Result cuCtxCreate_v2(Context** context, unsigned flags, Ordinal ordinal);

namespace {

constexpr unsigned non_blocking = 1;

constexpr const char* kernels = R"(.version 8.0
.target sm_90
.address_size 64
.entry count(.param .u64 p) { .reg .u64 a; ld.param.u64 a, [p]; red.global.add.u32 [a], 1; ret; }
.entry await(.param .u64 p) {
  .reg .u64 a; .reg .u32 v; .reg .pred q;
  ld.param.u64 a, [p];
  again: ld.volatile.global.u32 v, [a]; setp.eq.u32 q, v, 0; @q bra again;
  ret;
})";

void expect(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u does not hold\n", place.file_name(), place.line());
  std::abort();
}

void must(Result result, std::source_location place = std::source_location::current()) {
  expect(result == Result::success, place);
}

void use_streams(Context* shared, bool has_own_context) {
  constexpr int rounds = 100;
  Context* context = nullptr;
  must(has_own_context ? cuCtxCreate_v2(&context, 0, 0) : cuCtxSetCurrent(shared));
  int calls = 0;
  for (int round = 0; round < rounds; ++round) {
    Module* module = nullptr;
    Function *count = nullptr, *await = nullptr;
    Stream *first = nullptr, *second = nullptr;
    Event* event = nullptr;
    Graph* graph = nullptr;
    GraphExec* executable = nullptr;
    Address value = 0;
    void* arguments[] = {&value};
    const auto launch = [&](Function* kernel, Stream* stream) {
      must(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    };
    must(cuModuleLoadData(&module, kernels));
    must(cuModuleGetFunction(&count, module, "count"));
    must(cuModuleGetFunction(&await, module, "await"));
    must(cuStreamCreate(&first, non_blocking));
    must(cuStreamCreate(&second, non_blocking));
    must(cuEventCreate(&event, 0));
    must(cuMemAllocAsync(&value, 4, first));
    must(cuMemsetD32Async(value, 0, 1, first));
    must(cuEventRecord(event, first));
    must(cuStreamWaitEvent(second, event, 0));
    if (round % 20 == 0) launch(await, first);

    must(cuStreamBeginCapture_v2(second, CaptureMode::thread_local_));
    launch(count, second);
    must(cuLaunchHostFunc(second, [](void* number) { ++*static_cast<int*>(number); }, &calls));
    must(cuStreamEndCapture(second, &graph));
    must(cuGraphInstantiateWithFlags(&executable, graph, 0));
    must(cuGraphLaunch(executable, second));
    launch(count, second);
    must(cuEventRecord(event, second));
    must(cuStreamWaitEvent(first, event, 0));
    must(cuGraphExecDestroy(executable));
    must(cuGraphDestroy(graph));
    must(cuStreamDestroy_v2(second));
    must(cuModuleUnload(module));

    while (round % 2 == 0 && cuEventQuery(event) == Result::not_ready) continue;
    int counted = 0;
    must(cuMemcpyDtoHAsync_v2(&counted, value, sizeof counted, first));
    expect(counted == 2 && calls == round + 1);
    must(cuMemFreeAsync(value, first));
    must(cuEventDestroy_v2(event));
    must(cuStreamDestroy_v2(first));
  }
  if (has_own_context) must(cuCtxDestroy_v2(context));
}

}  // namespace
}  // namespace ptxact::runtime

int main() {
  using namespace ptxact::runtime;
  Context* shared = nullptr;
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&shared, 0));
  // The sanitizer cannot see the executor guard its tables, which it makes at their first use.
  use_streams(shared, false);
  const std::jthread threads[] = {std::jthread(use_streams, shared, false), std::jthread(use_streams, shared, false),
                                  std::jthread(use_streams, shared, true)};
}
