#include "cores.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace ptxact::executor {

std::size_t core_count() { return tbb::this_task_arena::max_concurrency(); }

void run_on_cores(std::size_t count, void (*work)(void*), void* argument) {
  // While it waits, this thread must not take up another launch, which may be waiting for this one.
  tbb::this_task_arena::isolate([=] {
    tbb::parallel_for(std::size_t{0}, count, [=](std::size_t) { work(argument); }, tbb::simple_partitioner());
  });
}

}  // namespace ptxact::executor
