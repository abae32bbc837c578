// The nodes of each kind, and graphs that are ready to run.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

using Step = GraphExec::Step;

// In the order of `Work`.
constexpr NodeType node_types[] = {NodeType::empty,     NodeType::kernel,  NodeType::memcpy,     NodeType::memset,
                                   NodeType::host,      NodeType::graph,   NodeType::wait_event, NodeType::event_record,
                                   NodeType::mem_alloc, NodeType::mem_free};
static_assert(std::size(node_types) == std::variant_size_v<Work>);

template <class Kind>
Kind& as(Work& work) {
  return at(std::get_if<Kind>(&work));
}

template <class Kind>
Kind& work_of(Node* node) {
  return as<Kind>(node_of(node).work);
}

GraphExec& executable_of(GraphExec* handle) { return device().executables.get(handle, Result::invalid_value); }

void index_steps(std::vector<Step>& steps, GraphExec& executable) {
  for (Step& step : steps) {
    executable.steps_by_node.emplace(step.node, &step);
    index_steps(step.steps, executable);
  }
}

Step& step_of(GraphExec* executable, const Node* node) {
  const auto found = executable_of(executable).steps_by_node.find(node);
  require(found != executable->steps_by_node.end());
  return *found->second;
}

template <class Maker>
Result add_node(Node** node, Graph* graph, Node* const* dependencies, std::size_t count, Maker make) {
  return guarded([&] {
    require(node != nullptr && (count == 0 || dependencies != nullptr));
    Work work = make();
    *node = device().graphs.get(graph, Result::invalid_value).add(std::move(work), {dependencies, count});
  });
}

HostWork host_work(const CUDA_HOST_NODE_PARAMS* call) {
  require(at(call).fn != nullptr);
  return {*call};
}

Event* known(Event* event) { return &device().events.get(event, Result::invalid_value); }

CUDA_KERNEL_NODE_PARAMS widened(const CUDA_KERNEL_NODE_PARAMS_v1* request) {
  const auto& [function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, each, extra] = at(request);
  return {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, each, extra};
}

CUDA_KERNEL_NODE_PARAMS request_of(KernelWork& work, std::vector<void*>& pointers) {
  executor::Launch& launch = work.launch;
  pointers.clear();
  for (const auto& [offset, size] : work.kernel->parameters) pointers.push_back(launch.parameters.data() + offset);
  return {work.function,  launch.grid.x,  launch.grid.y,  launch.grid.z,
          launch.block.x, launch.block.y, launch.block.z, static_cast<unsigned>(launch.dynamic_shared_bytes),
          pointers.data()};
}

void set_kernel(KernelWork& work, const CUDA_KERNEL_NODE_PARAMS& request) {
  std::vector<CUlaunchAttribute> kept;
  kept.reserve(work.attributes.size());
  for (const auto& [id, value] : work.attributes) kept.push_back({id, value});
  work = kernel_work(request, kept);
}

std::vector<Step> steps_of(const Graph& graph) {
  std::vector<Step> steps;
  std::map<const Node*, std::size_t> indices;
  for (const Node* const node : graph.in_order()) {
    indices[node] = steps.size();
    Step& step = steps.emplace_back(Step{node, node->work});
    for (const Node* const dependency : node->dependencies) step.dependencies.push_back(indices[dependency]);
    if (const auto* const child = std::get_if<ChildGraph>(&node->work)) step.steps = steps_of(*child->graph);
  }
  return steps;
}

CUgraphExecUpdateResultInfo compare(const std::vector<Step>& old_steps, const std::vector<Step>& new_steps) {
  if (old_steps.size() != new_steps.size()) return {UpdateResult::error_topology_changed};
  for (std::size_t i = 0; i < old_steps.size(); ++i) {
    Node* const node = &node_of(new_steps[i].node);
    if (old_steps[i].dependencies != new_steps[i].dependencies) return {UpdateResult::error_topology_changed, node};
    if (old_steps[i].work.index() != new_steps[i].work.index()) return {UpdateResult::error_node_type_changed, node};
    if (const auto* const copy = std::get_if<CopyWork>(&old_steps[i].work)) {
      const auto& other = std::get<CopyWork>(new_steps[i].work);
      if (copy->from_device != other.from_device || copy->to_device != other.to_device)
        return {UpdateResult::error_parameters_changed, node};
    }
    const CUgraphExecUpdateResultInfo inner = compare(old_steps[i].steps, new_steps[i].steps);
    if (inner.result != UpdateResult::success) return inner;
  }
  return {UpdateResult::success};
}

/// Keeps each step's node, by which the user goes on naming it.
void take_work(std::vector<Step>& steps, const std::vector<Step>& from) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    steps[i].work = from[i].work;
    take_work(steps[i].steps, from[i].steps);
  }
}

}  // namespace

PTXACT_API Result cuGraphNodeGetType(Node* node, NodeType* type) {
  return guarded([&] { at(type) = node_types[node_of(node).work.index()]; });
}

PTXACT_API Result cuGraphAddEmptyNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count) {
  return add_node(node, graph, dependencies, count, [] { return Work{}; });
}

PTXACT_API Result cuGraphAddKernelNode_v2(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                          const CUDA_KERNEL_NODE_PARAMS* request) {
  return add_node(node, graph, dependencies, count, [&] { return kernel_work(at(request)); });
}
PTXACT_API Result cuGraphKernelNodeGetParams_v2(Node* node, CUDA_KERNEL_NODE_PARAMS* request) {
  return guarded([&] { at(request) = request_of(work_of<KernelWork>(node), node->argument_pointers); });
}
PTXACT_API Result cuGraphKernelNodeSetParams_v2(Node* node, const CUDA_KERNEL_NODE_PARAMS* request) {
  return guarded([&] { set_kernel(work_of<KernelWork>(node), at(request)); });
}
PTXACT_API Result cuGraphExecKernelNodeSetParams_v2(GraphExec* executable, Node* node,
                                                    const CUDA_KERNEL_NODE_PARAMS* request) {
  return guarded([&] { set_kernel(as<KernelWork>(step_of(executable, node).work), at(request)); });
}
PTXACT_API Result cuGraphAddKernelNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                       const CUDA_KERNEL_NODE_PARAMS_v1* request) {
  return add_node(node, graph, dependencies, count, [&] { return kernel_work(widened(request)); });
}
PTXACT_API Result cuGraphExecKernelNodeSetParams(GraphExec* executable, Node* node,
                                                 const CUDA_KERNEL_NODE_PARAMS_v1* request) {
  return guarded([&] { set_kernel(as<KernelWork>(step_of(executable, node).work), widened(request)); });
}
PTXACT_API Result cuGraphKernelNodeGetAttribute(Node* node, LaunchAttribute id, LaunchAttributeValue* value) {
  return guarded([&] { at(value) = work_of<KernelWork>(node).attributes[id]; });
}
PTXACT_API Result cuGraphKernelNodeSetAttribute(Node* node, LaunchAttribute id, const LaunchAttributeValue* value) {
  return guarded([&] {
    KernelWork changed = work_of<KernelWork>(node);
    changed.attributes[id] = at(value);
    std::vector<void*> pointers;
    set_kernel(changed, request_of(changed, pointers));
    work_of<KernelWork>(node) = std::move(changed);
  });
}

PTXACT_API Result cuGraphAddMemcpyNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                       const CUDA_MEMCPY3D* copy, Context* /*context*/) {
  return add_node(node, graph, dependencies, count, [&] { return checked(at(copy)); });
}
PTXACT_API Result cuGraphMemcpyNodeGetParams(Node* node, CUDA_MEMCPY3D* copy) {
  return guarded([&] { at(copy) = work_of<CopyWork>(node).box; });
}
PTXACT_API Result cuGraphMemcpyNodeSetParams(Node* node, const CUDA_MEMCPY3D* copy) {
  return guarded([&] { work_of<CopyWork>(node) = checked(at(copy)); });
}
PTXACT_API Result cuGraphExecMemcpyNodeSetParams(GraphExec* executable, Node* node, const CUDA_MEMCPY3D* copy,
                                                 Context* /*context*/) {
  return guarded([&] { as<CopyWork>(step_of(executable, node).work) = checked(at(copy)); });
}

PTXACT_API Result cuGraphAddMemsetNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                       const CUDA_MEMSET_NODE_PARAMS* fill, Context* /*context*/) {
  return add_node(node, graph, dependencies, count, [&] { return checked(at(fill)); });
}
PTXACT_API Result cuGraphMemsetNodeGetParams(Node* node, CUDA_MEMSET_NODE_PARAMS* fill) {
  return guarded([&] { at(fill) = work_of<CUDA_MEMSET_NODE_PARAMS>(node); });
}
PTXACT_API Result cuGraphMemsetNodeSetParams(Node* node, const CUDA_MEMSET_NODE_PARAMS* fill) {
  return guarded([&] { work_of<CUDA_MEMSET_NODE_PARAMS>(node) = checked(at(fill)); });
}
PTXACT_API Result cuGraphExecMemsetNodeSetParams(GraphExec* executable, Node* node, const CUDA_MEMSET_NODE_PARAMS* fill,
                                                 Context* /*context*/) {
  return guarded([&] { as<CUDA_MEMSET_NODE_PARAMS>(step_of(executable, node).work) = checked(at(fill)); });
}

PTXACT_API Result cuGraphAddHostNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                     const CUDA_HOST_NODE_PARAMS* call) {
  return add_node(node, graph, dependencies, count, [&] { return host_work(call); });
}
PTXACT_API Result cuGraphHostNodeGetParams(Node* node, CUDA_HOST_NODE_PARAMS* call) {
  return guarded([&] { at(call) = work_of<HostWork>(node).call; });
}
PTXACT_API Result cuGraphHostNodeSetParams(Node* node, const CUDA_HOST_NODE_PARAMS* call) {
  return guarded([&] { work_of<HostWork>(node) = host_work(call); });
}
PTXACT_API Result cuGraphExecHostNodeSetParams(GraphExec* executable, Node* node, const CUDA_HOST_NODE_PARAMS* call) {
  return guarded([&] { as<HostWork>(step_of(executable, node).work) = host_work(call); });
}

PTXACT_API Result cuGraphAddChildGraphNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                           Graph* child) {
  return add_node(node, graph, dependencies, count, [&] { return child_graph(child); });
}
PTXACT_API Result cuGraphChildGraphNodeGetGraph(Node* node, Graph** child) {
  return guarded([&] { at(child) = work_of<ChildGraph>(node).graph.get(); });
}

PTXACT_API Result cuGraphAddEventRecordNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                            Event* event) {
  return add_node(node, graph, dependencies, count, [&] { return EventRecord{known(event)}; });
}
PTXACT_API Result cuGraphEventRecordNodeGetEvent(Node* node, Event** event) {
  return guarded([&] { at(event) = work_of<EventRecord>(node).event; });
}
PTXACT_API Result cuGraphAddEventWaitNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                          Event* event) {
  return add_node(node, graph, dependencies, count, [&] { return EventWait{known(event)}; });
}
PTXACT_API Result cuGraphEventWaitNodeGetEvent(Node* node, Event** event) {
  return guarded([&] { at(event) = work_of<EventWait>(node).event; });
}

PTXACT_API Result cuGraphAddMemAllocNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                         CUDA_MEM_ALLOC_NODE_PARAMS* request) {
  return add_node(node, graph, dependencies, count, [&] {
    const MemoryAllocation work = graph_allocation(at(request).bytesize);
    request->dptr = work.allocation->address;
    return work;
  });
}
PTXACT_API Result cuGraphAddMemFreeNode(Node** node, Graph* graph, Node* const* dependencies, std::size_t count,
                                        Address address) {
  return add_node(node, graph, dependencies, count, [&] { return graph_release(address); });
}

PTXACT_API Result cuGraphInstantiateWithFlags(GraphExec** executable, Graph* graph, std::uint64_t flags) {
  return guarded([&] {
    constexpr std::uint64_t launched_by_kernels = 4;
    if ((flags & launched_by_kernels) != 0) refuse("a graph that kernels launch");
    Graph& source = device().graphs.get(graph, Result::invalid_value);
    // Two would allocate the same addresses.
    require(source.instance.expired() || !source.has_memory_nodes(), Result::not_supported);
    at(executable) = device().executables.add(GraphExec{steps_of(source), flags});
    index_steps((*executable)->steps, **executable);
    source.instance = (*executable)->instance;
    hold_user_objects(**executable, source);
  });
}

PTXACT_API Result cuGraphInstantiateWithParams(GraphExec** executable, Graph* graph,
                                               CUDA_GRAPH_INSTANTIATE_PARAMS* options) {
  if (options == nullptr) return Result::invalid_value;
  const Result result = cuGraphInstantiateWithFlags(executable, graph, options->flags);
  options->hErrNode_out = nullptr;
  options->result_out = result != Result::success;
  return result;
}

PTXACT_API Result cuGraphInstantiate_v2(GraphExec** executable, Graph* graph, Node** /*bad_node*/, char* /*log*/,
                                        std::size_t /*log_size*/) {
  return cuGraphInstantiateWithFlags(executable, graph, 0);
}

PTXACT_API Result cuGraphExecUpdate_v2(GraphExec* executable, Graph* graph, CUgraphExecUpdateResultInfo* outcome) {
  return guarded([&] {
    const std::vector<Step> steps = steps_of(device().graphs.get(graph, Result::invalid_value));
    at(outcome) = compare(executable_of(executable).steps, steps);
    require(outcome->result == UpdateResult::success, Result::update_failure);
    take_work(executable->steps, steps);
    hold_user_objects(*executable, *graph);
  });
}

PTXACT_API Result cuGraphExecGetFlags(GraphExec* executable, std::uint64_t* flags) {
  return guarded([&] { at(flags) = executable_of(executable).flags; });
}
PTXACT_API Result cuGraphNodeSetEnabled(GraphExec* executable, Node* node, unsigned enabled) {
  return guarded([&] { step_of(executable, node).enabled = enabled != 0; });
}
PTXACT_API Result cuGraphNodeGetEnabled(GraphExec* executable, Node* node, unsigned* enabled) {
  return guarded([&] { at(enabled) = step_of(executable, node).enabled; });
}
PTXACT_API Result cuGraphUpload(GraphExec* executable, Stream* /*stream*/) {
  return guarded([&] { executable_of(executable); });
}
PTXACT_API Result cuGraphExecDestroy(GraphExec* executable) {
  return guarded([&] {
    hold_user_objects(executable_of(executable), Graph{});
    device().executables.remove(executable);
  });
}

}  // namespace ptxact::runtime
