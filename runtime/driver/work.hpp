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

struct KernelWork {
  Function* function = nullptr;
  executor::Dim3 grid, block;
  unsigned shared_bytes = 0;
  std::map<LaunchAttribute, LaunchAttributeValue> attributes;
  /// Copies of the work share them, so that the pointers stay right.
  struct Arguments {
    std::vector<std::byte> bytes;
    std::vector<void*> pointers;
  };
  std::shared_ptr<Arguments> arguments;
};

struct HostWork {
  CUDA_HOST_NODE_PARAMS call;
  std::shared_ptr<void> owned_data;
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
};

using Work = std::variant<std::monostate, KernelWork, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, HostWork, ChildGraph,
                          EventWait, EventRecord, MemoryAllocation, MemoryRelease>;

// These check a request when it is made, as CUDA does, and not when its graph runs.
KernelWork kernel_work(const CUDA_KERNEL_NODE_PARAMS& request, std::span<const CUlaunchAttribute> attributes = {});
CUDA_MEMCPY3D checked(const CUDA_MEMCPY3D& copy);
CUDA_MEMSET_NODE_PARAMS checked(const CUDA_MEMSET_NODE_PARAMS& fill);

void perform(const Work& work);
void perform(const KernelWork& work);
void perform(const CUDA_MEMCPY3D& copy);
void perform(const CUDA_MEMSET_NODE_PARAMS& fill);
void perform(const MemoryAllocation& work);
void perform(const MemoryRelease& work);

struct Node {
  Graph* graph = nullptr;
  Work work;
  std::vector<Node*> dependencies;
  /// The node of which this is a clone.
  const Node* original = nullptr;
};

struct Graph {
  /// In the order of their making.
  std::vector<Node*> nodes;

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
};

Node& node_of(const Node* handle);
/// Of a copy of the graph.
ChildGraph child_graph(Graph* graph);
/// Ends the handles of a graph, of its nodes and of its children.
void destroy(Graph& graph);

}  // namespace ptxact::runtime
