// Queueing a graph's steps, each after those that it depends on.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

using Steps = std::vector<GraphExec::Step>;

/// What the steps name may have gone since they were made. `made` gets the memory that they allocate and do not free.
void check_steps(const Steps& steps, bool frees_first, std::set<Address>& made) {
  const Device& gpu = device();
  for (const GraphExec::Step& step : steps) {
    check_steps(step.steps, frees_first, made);
    if (!step.enabled) continue;
    std::visit(
        [&]<class Kind>(const Kind& work) {
          if constexpr (std::is_same_v<Kind, KernelWork>) {
            gpu.functions.get(work.function);
          } else if constexpr (std::is_same_v<Kind, CopyWork>) {
            checked(work.box);
          } else if constexpr (std::is_same_v<Kind, CUDA_MEMSET_NODE_PARAMS>) {
            checked(work);
          } else if constexpr (std::is_same_v<Kind, EventWait> || std::is_same_v<Kind, EventRecord>) {
            gpu.events.get(work.event);
          } else if constexpr (std::is_same_v<Kind, MemoryAllocation>) {
            require(frees_first || !gpu.allocations.contains(work.allocation->address));
            made.insert(work.allocation->address);
          } else if constexpr (std::is_same_v<Kind, MemoryRelease>) {
            require(made.erase(work.address) != 0 || gpu.allocations.contains(work.address));
          }
        },
        step.work);
  }
}

/// Gives a task that follows them all, and is not yet submitted.
TaskPointer queue_steps(const Steps& steps, const Stream& stream, const TaskPointer& start) {
  TaskRunner& runner = device().runner;
  const TaskPointer end = task_for(stream, {});
  TaskRunner::order(start, end);
  std::vector<TaskPointer> tasks;
  for (const GraphExec::Step& step : steps) {
    TaskPointer task = task_for(stream, step.enabled ? Work(step.work) : Work(), true);
    if (step.dependencies.empty()) TaskRunner::order(start, task);
    for (const std::size_t earlier : step.dependencies) TaskRunner::order(tasks[earlier], task);
    runner.submit(task);
    if (!step.steps.empty()) runner.submit(task = queue_steps(step.steps, stream, task));
    TaskRunner::order(tasks.emplace_back(std::move(task)), end);
  }
  return end;
}

}  // namespace

PTXACT_API Result cuGraphLaunch(GraphExec* executable, Stream* stream) {
  return guarded([&] {
    constexpr std::uint64_t auto_free_on_launch = 1;
    forbid_if_capturing(stream);
    GraphExec& graph = device().executables.get(executable, Result::invalid_value);
    std::set<Address> made;
    check_steps(graph.steps, (graph.flags & auto_free_on_launch) != 0, made);
    const std::shared_ptr<Stream>& target = stream_of(stream);
    const TaskPointer start = task_for(*target, {});
    // An executable never runs beside itself.
    TaskRunner::order(graph.last_launch, start);
    append(target, start);
    append(target, graph.last_launch = queue_steps(graph.steps, *target, start));
    target->queued += graph.steps.size();
    relieve(*target);
  });
}

}  // namespace ptxact::runtime
