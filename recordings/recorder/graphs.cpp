// Memory cannot be saved between the nodes of a running graph. So the recorder reads each graph as it is instantiated,
// follows the changes to it, and in place of its launch does the nodes' work in the stream, one after another.
#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "code.hpp"
#include "hooks.hpp"
#include "launches.hpp"
#include "session.hpp"

namespace ptxact::recordings {
namespace {

using runtime::CUDA_HOST_NODE_PARAMS;
using runtime::CUDA_KERNEL_NODE_PARAMS;
using runtime::CUDA_MEMCPY3D;
using runtime::CUDA_MEMSET_NODE_PARAMS;
using runtime::Event;
using runtime::Graph;
using runtime::GraphExec;
using runtime::Node;
using runtime::NodeType;
using Work = std::function<Result(Stream*)>;

struct Step {
  Node* node = nullptr;
  Work work;
  bool is_enabled = true;
  /// For a kernel.
  std::string kernel;
  LaunchShape shape;
};

struct Plan {
  /// Each comes after those that it depends on.
  std::vector<Step> steps;
  /// Why the steps cannot stand for the graph, if they cannot.
  std::string obstacle;
};

std::map<GraphExec*, Plan>& plans() {
  static auto* const all = new std::map<GraphExec*, Plan>;
  return *all;
}

void set_kernel(Step& step, const CUDA_KERNEL_NODE_PARAMS& node) {
  Function* const handle = node.func != nullptr ? node.func : node.kern;
  const LoadedKernel kernel = kernel_of(handle);
  step.kernel = kernel.name;
  step.shape.grid = {node.gridDimX, node.gridDimY, node.gridDimZ};
  step.shape.block = {node.blockDimX, node.blockDimY, node.blockDimZ};
  step.shape.shared_bytes = node.sharedMemBytes;
  step.work = [handle, shape = step.shape,
               arguments = arguments_of(kernel.function, node.kernelParams, node.extra)](Stream* stream) mutable {
    std::vector<void*> pointers = pointers_to(arguments);
    return record_launch({handle, shape, stream, pointers.data()},
                         [&] { return launch_kernel(handle, shape, pointers.data(), stream); });
  };
}

Work work_of(const CUDA_MEMCPY3D& copy) {
  return [copy](Stream* stream) { return PTXACT_TRY(cuMemcpy3DAsync_v2, &copy, stream); };
}

Work work_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return [fill](Stream* stream) {
    Result result = Result::success;
    for (std::size_t row = 0; row < fill.height && result == Result::success; ++row) {
      const Address to = fill.dst + row * fill.pitch;
      result = fill.elementSize == 1   ? PTXACT_TRY(cuMemsetD8Async, to, fill.value, fill.width, stream)
               : fill.elementSize == 2 ? PTXACT_TRY(cuMemsetD16Async, to, fill.value, fill.width, stream)
                                       : PTXACT_TRY(cuMemsetD32Async, to, fill.value, fill.width, stream);
    }
    return result;
  };
}

Work work_of(const CUDA_HOST_NODE_PARAMS& call) {
  return [call](Stream* stream) { return PTXACT_TRY(cuLaunchHostFunc, stream, call.fn, call.userData); };
}

std::vector<Node*> nodes_in_order(Graph* graph) {
  std::size_t count = 0;
  PTXACT_CALL(cuGraphGetNodes, graph, nullptr, &count);
  std::vector<Node*> nodes(count);
  if (count != 0) PTXACT_CALL(cuGraphGetNodes, graph, nodes.data(), &count);
  PTXACT_CALL(cuGraphGetEdges_v2, graph, nullptr, nullptr, nullptr, &count);
  std::vector<Node*> from(count), to(count);
  std::vector<runtime::CUgraphEdgeData> kinds(count);
  if (count != 0) PTXACT_CALL(cuGraphGetEdges_v2, graph, from.data(), to.data(), kinds.data(), &count);

  std::map<Node*, std::size_t> awaited;
  std::map<Node*, std::vector<Node*>> followers;
  for (std::size_t i = 0; i < from.size(); ++i) {
    ++awaited[to[i]];
    followers[from[i]].push_back(to[i]);
  }
  std::erase_if(nodes, [&](Node* node) { return awaited.contains(node); });
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (Node* const follower : followers[nodes[i]]) {
      if (--awaited[follower] == 0) nodes.push_back(follower);
    }
  }
  return nodes;
}

void add_steps(Graph* graph, Plan& plan);

void add_step(Node* node, Plan& plan) {
  NodeType type{};
  PTXACT_CALL(cuGraphNodeGetType, node, &type);
  Step step{node};
  if (type == NodeType::kernel) {
    for (const auto id : {runtime::LaunchAttribute::cooperative, runtime::LaunchAttribute::cluster_dimension}) {
      runtime::CUlaunchAttribute attribute{id, {}};
      if (PTXACT_TRY(cuGraphKernelNodeGetAttribute, node, id, &attribute.value) == Result::success)
        apply_attribute(attribute, step.shape);
    }
    CUDA_KERNEL_NODE_PARAMS kernel{};
    PTXACT_CALL(cuGraphKernelNodeGetParams_v2, node, &kernel);
    set_kernel(step, kernel);
  } else if (CUDA_MEMCPY3D copy; type == NodeType::memcpy) {
    PTXACT_CALL(cuGraphMemcpyNodeGetParams, node, &copy);
    step.work = work_of(copy);
  } else if (CUDA_MEMSET_NODE_PARAMS fill{}; type == NodeType::memset) {
    PTXACT_CALL(cuGraphMemsetNodeGetParams, node, &fill);
    step.work = work_of(fill);
  } else if (CUDA_HOST_NODE_PARAMS call{}; type == NodeType::host) {
    PTXACT_CALL(cuGraphHostNodeGetParams, node, &call);
    step.work = work_of(call);
  } else if (Event* event = nullptr; type == NodeType::event_record) {
    PTXACT_CALL(cuGraphEventRecordNodeGetEvent, node, &event);
    step.work = [event](Stream* stream) { return PTXACT_TRY(cuEventRecord, event, stream); };
  } else if (type == NodeType::wait_event) {
    PTXACT_CALL(cuGraphEventWaitNodeGetEvent, node, &event);
    step.work = [event](Stream* stream) { return PTXACT_TRY(cuStreamWaitEvent, stream, event, 0); };
  } else if (Graph* child = nullptr; type == NodeType::graph) {
    PTXACT_CALL(cuGraphChildGraphNodeGetGraph, node, &child);
    add_steps(child, plan);
  } else if (type != NodeType::empty) {
    plan.obstacle = "it has a node that only a graph can run, such as an allocation or a condition";
  }
  if (step.work) plan.steps.push_back(std::move(step));
}

void add_steps(Graph* graph, Plan& plan) {
  for (Node* const node : nodes_in_order(graph)) add_step(node, plan);
}

Result change_plan(Result result, GraphExec* executable, const std::function<void(Plan&)>& change) {
  const std::scoped_lock lock(recorder_lock());
  if (result != Result::success || !is_recording()) return result;
  Plan& plan = plans()[executable];
  try {
    change(plan);
  } catch (const DriverError& error) {
    plan.obstacle = error.what();
  }
  return result;
}

Result note_instance(Result result, GraphExec* const* executable, Graph* graph) {
  if (result != Result::success) return result;
  return change_plan(result, *executable, [&](Plan& plan) { add_steps(graph, plan = {}); });
}

Result give_up(Result result, GraphExec* executable) {
  return change_plan(result, executable,
                     [](Plan& plan) { plan.obstacle = "it was changed in a way that is not followed"; });
}

Result change_step(Result result, GraphExec* executable, Node* node, const std::function<void(Step&)>& change) {
  return change_plan(result, executable, [&](Plan& plan) {
    const auto step = std::ranges::find(plan.steps, node, &Step::node);
    if (step != plan.steps.end()) return change(*step);
    give_up(Result::success, executable);
  });
}

/// Later calls still name the first graph's nodes, which keep being enabled or not.
Result note_update(Result result, GraphExec* executable, Graph* graph) {
  return change_plan(result, executable, [&](Plan& plan) {
    const std::vector<Step> old = std::exchange(plan.steps, {});
    add_steps(graph, plan);
    if (old.size() != plan.steps.size()) give_up(Result::success, executable);
    for (std::size_t i = 0; i < std::min(old.size(), plan.steps.size()); ++i) {
      plan.steps[i].node = old[i].node;
      plan.steps[i].is_enabled = old[i].is_enabled;
    }
  });
}

}  // namespace

PTXACT_HOOK(cuGraphLaunch, 11030, GraphExec* executable, Stream* stream) {
  const std::scoped_lock lock(recorder_lock());
  const auto as_it_is = [&] { return PTXACT_PASS_ON(cuGraphLaunch, executable, stream); };
  const auto found = plans().find(executable);
  if (!is_recording() || found == plans().end() || !runs_work(stream)) return as_it_is();
  auto& [steps, obstacle] = found->second;
  const auto is_wanted = [](const Step& step) {
    return step.is_enabled && !step.kernel.empty() && may_want(step.kernel);
  };
  const std::ptrdiff_t wanted = std::ranges::count_if(steps, is_wanted);
  if (!obstacle.empty()) {
    for (std::ptrdiff_t i = 0; i < std::max<std::ptrdiff_t>(wanted, steps.empty()); ++i)
      note_missed("the kernels of a graph: " + obstacle);
  }
  if (wanted == 0 || !obstacle.empty()) return as_it_is();
  for (const Step& step : steps) {
    if (const Result result = step.is_enabled ? step.work(stream) : Result::success; result != Result::success)
      return result;
  }
  return Result::success;
}

PTXACT_HOOK(cuGraphLaunch_ptsz, 11030, GraphExec* executable, Stream* stream) {
  return hook_cuGraphLaunch(executable, own_stream(stream));
}

PTXACT_HOOK(cuGraphInstantiate_v2, 11030, GraphExec** executable, Graph* graph, Node** node, char* log,
            std::size_t size) {
  return note_instance(PTXACT_PASS_ON(cuGraphInstantiate_v2, executable, graph, node, log, size), executable, graph);
}

PTXACT_HOOK(cuGraphInstantiateWithFlags, 11040, GraphExec** executable, Graph* graph, std::uint64_t flags) {
  return note_instance(PTXACT_PASS_ON(cuGraphInstantiateWithFlags, executable, graph, flags), executable, graph);
}

PTXACT_HOOK(cuGraphInstantiateWithParams, 12000, GraphExec** executable, Graph* graph, void* options) {
  return note_instance(PTXACT_PASS_ON(cuGraphInstantiateWithParams, executable, graph, options), executable, graph);
}

PTXACT_HOOK(cuGraphInstantiateWithParams_ptsz, 12000, GraphExec** executable, Graph* graph, void* options) {
  return note_instance(PTXACT_PASS_ON(cuGraphInstantiateWithParams_ptsz, executable, graph, options), executable,
                       graph);
}

PTXACT_HOOK(cuGraphExecDestroy, 11030, GraphExec* executable) {
  const std::scoped_lock lock(recorder_lock());
  plans().erase(executable);
  return PTXACT_PASS_ON(cuGraphExecDestroy, executable);
}

PTXACT_HOOK(cuGraphExecUpdate, 11030, GraphExec* executable, Graph* graph, Node** node, void* outcome) {
  return note_update(PTXACT_PASS_ON(cuGraphExecUpdate, executable, graph, node, outcome), executable, graph);
}

PTXACT_HOOK(cuGraphExecUpdate_v2, 12000, GraphExec* executable, Graph* graph, void* outcome) {
  return note_update(PTXACT_PASS_ON(cuGraphExecUpdate_v2, executable, graph, outcome), executable, graph);
}

PTXACT_HOOK(cuGraphNodeSetEnabled, 12000, GraphExec* executable, Node* node, unsigned enabled) {
  return change_step(PTXACT_PASS_ON(cuGraphNodeSetEnabled, executable, node, enabled), executable, node,
                     [&](Step& step) { step.is_enabled = enabled != 0; });
}

PTXACT_HOOK(cuGraphExecKernelNodeSetParams_v2, 12000, GraphExec* executable, Node* node,
            const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return change_step(PTXACT_PASS_ON(cuGraphExecKernelNodeSetParams_v2, executable, node, kernel), executable, node,
                     [&](Step& step) { set_kernel(step, *kernel); });
}

PTXACT_HOOK(cuGraphExecKernelNodeSetParams, 11030, GraphExec* executable, Node* node,
            const runtime::CUDA_KERNEL_NODE_PARAMS_v1* kernel) {
  return change_step(PTXACT_PASS_ON(cuGraphExecKernelNodeSetParams, executable, node, kernel), executable, node,
                     [&](Step& step) {
                       CUDA_KERNEL_NODE_PARAMS whole{};
                       std::memcpy(&whole, kernel, sizeof *kernel);
                       set_kernel(step, whole);
                     });
}

PTXACT_HOOK(cuGraphExecMemcpyNodeSetParams, 11030, GraphExec* executable, Node* node, const CUDA_MEMCPY3D* copy,
            runtime::Context* context) {
  return change_step(PTXACT_PASS_ON(cuGraphExecMemcpyNodeSetParams, executable, node, copy, context), executable, node,
                     [&](Step& step) { step.work = work_of(*copy); });
}

PTXACT_HOOK(cuGraphExecMemsetNodeSetParams, 11030, GraphExec* executable, Node* node,
            const CUDA_MEMSET_NODE_PARAMS* fill, runtime::Context* context) {
  return change_step(PTXACT_PASS_ON(cuGraphExecMemsetNodeSetParams, executable, node, fill, context), executable, node,
                     [&](Step& step) { step.work = work_of(*fill); });
}

PTXACT_HOOK(cuGraphExecHostNodeSetParams, 11030, GraphExec* executable, Node* node, const CUDA_HOST_NODE_PARAMS* call) {
  return change_step(PTXACT_PASS_ON(cuGraphExecHostNodeSetParams, executable, node, call), executable, node,
                     [&](Step& step) { step.work = work_of(*call); });
}

PTXACT_HOOK(cuGraphExecNodeSetParams, 12020, GraphExec* executable, Node* node, void* parameters) {
  return give_up(PTXACT_PASS_ON(cuGraphExecNodeSetParams, executable, node, parameters), executable);
}

PTXACT_HOOK(cuGraphExecChildGraphNodeSetParams, 11030, GraphExec* executable, Node* node, Graph* child) {
  return give_up(PTXACT_PASS_ON(cuGraphExecChildGraphNodeSetParams, executable, node, child), executable);
}

PTXACT_HOOK(cuGraphExecEventRecordNodeSetEvent, 11030, GraphExec* executable, Node* node, Event* event) {
  return give_up(PTXACT_PASS_ON(cuGraphExecEventRecordNodeSetEvent, executable, node, event), executable);
}

PTXACT_HOOK(cuGraphExecEventWaitNodeSetEvent, 11030, GraphExec* executable, Node* node, Event* event) {
  return give_up(PTXACT_PASS_ON(cuGraphExecEventWaitNodeSetEvent, executable, node, event), executable);
}

}  // namespace ptxact::recordings
