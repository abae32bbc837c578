// What a stream is given to do, and graphs of it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <ptxact/executor/program.hpp>
#include <span>
#include <variant>
#include <vector>

#include "abi.hpp"

namespace ptxact::runtime {

struct Allocation;
struct Operation;
class Task;

struct KernelWork {
  Function* function = nullptr;
  /// It may be unloaded while the work is queued.
  std::shared_ptr<Module> module;
  const executor::Kernel* kernel = nullptr;
  executor::Launch launch;
  bool may_wait = false;
  std::map<LaunchAttribute, LaunchAttributeValue> attributes;
};

struct CopyWork {
  CUDA_MEMCPY3D box;
  /// Whether each side is the device's own memory, and whether it is memory that CUDA does not know.
  bool from_device = false, to_device = false, from_pageable = false, to_pageable = false;
  /// A GPU's driver may return from this call, which is not an asynchronous one, before the copy is over.
  bool may_return_early = false;
  /// What the source held when the copy was asked for.
  std::shared_ptr<std::vector<std::byte>> staged;
};

struct HostWork {
  enum class Role : std::uint8_t {
    host_function,
    callback,  ///< Runs after a fault too.
    library,   ///< Stands in for a kernel.
  };

  CUDA_HOST_NODE_PARAMS call;
  std::shared_ptr<void> owned_data;
  Role role = Role::host_function;
};
struct ChildGraph {
  std::shared_ptr<Graph> graph;
};
struct EventWait {
  Event* event;
};
struct EventRecord {
  Event* event;
};
struct MemoryAllocation {
  std::shared_ptr<Allocation> allocation;
};
struct MemoryRelease {
  Address address;
  std::shared_ptr<Allocation> allocation;
};

using Work = std::variant<std::monostate, KernelWork, CopyWork, CUDA_MEMSET_NODE_PARAMS, HostWork, ChildGraph,
                          EventWait, EventRecord, MemoryAllocation, MemoryRelease>;

// These check a request when it is made, as CUDA does, and not when its graph runs.
KernelWork kernel_work(const CUDA_KERNEL_NODE_PARAMS& request, std::span<const CUlaunchAttribute> attributes = {});
CopyWork checked(const CUDA_MEMCPY3D& copy);
CUDA_MEMSET_NODE_PARAMS checked(const CUDA_MEMSET_NODE_PARAMS& fill);

/// Unlocks the driver while the kernel runs. A fault goes to the context. `operation` may be null.
void perform(KernelWork& work, Context& context, Task& task, Operation* operation);
// These need no lock.
void perform(const CopyWork& work);
void perform(const CUDA_MEMSET_NODE_PARAMS& fill);
void for_each_row(const CopyWork& work, const std::function<void(Address to, Address from, std::size_t size)>& visit);
// Under `--check`, these follow `perform`.
void follow(const CopyWork& work, Operation& operation);
void follow(const CUDA_MEMSET_NODE_PARAMS& fill, Operation& operation);

struct Node {
  Graph* graph = nullptr;
  Work work;
  std::vector<Node*> dependencies;
  std::vector<Node*> dependents;
  /// The node of which this is a clone.
  const Node* original = nullptr;
  /// For those who ask about a kernel node.
  std::vector<void*> argument_pointers;
};

/// How many references to each object one holder has.
using References = std::map<std::shared_ptr<UserObject>, std::uint64_t>;

struct Graph {
  /// In the order of their making.
  std::vector<Node*> nodes;
  /// Lives as long as the last executable made from it.
  std::weak_ptr<void> instance;
  References user_objects;
  /// In a clone: its node for each of the original's.
  std::map<const Node*, Node*> clones;

  bool has_memory_nodes() const;
  Node* add(Work work, std::span<Node* const> dependencies);
  /// Each node after those that it depends on. Fails if there is a cycle.
  std::vector<Node*> in_order() const;
};

struct GraphExec {
  struct Step {
    const Node* node = nullptr;
    Work work;
    bool enabled = true;
    /// Indices of earlier steps.
    std::vector<std::size_t> dependencies;
    /// For a child graph.
    std::vector<Step> steps;
  };

  std::vector<Step> steps;
  std::uint64_t flags = 0;
  std::shared_ptr<void> instance = std::make_shared<char>();
  /// Into `steps` and their children, which never move.
  std::map<const Node*, Step*> steps_by_node;
  std::shared_ptr<Task> last_launch;
  References user_objects;
};

Node& node_of(const Node* handle);
/// Of a copy of the graph.
ChildGraph child_graph(Graph* graph);
/// Ends the handles of a graph, of its nodes and of its children.
void destroy(Graph& graph);
/// Takes those of the graph. Those that it held before go when its launches have ended.
void hold_user_objects(GraphExec& executable, const Graph& graph);

}  // namespace ptxact::runtime
