// Building graphs, and asking about them.
#include <iterator>
#include <set>
#include <utility>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

Graph& graph_of(Graph* handle) { return device().graphs.get(handle, Result::invalid_value); }

void connect(Node* from, Node* to) {
  from->dependents.push_back(to);
  to->dependencies.push_back(from);
}

/// One end may have a great many edges, so this looks at the other's.
bool are_connected(const Node* from, const Node* to) {
  return from->dependents.size() < to->dependencies.size() ? std::ranges::count(from->dependents, to) != 0
                                                           : std::ranges::count(to->dependencies, from) != 0;
}

Graph* clone(const Graph& graph) {
  require(!graph.has_memory_nodes(), Result::not_supported);
  Graph* const copy = device().graphs.add(Graph{.user_objects = graph.user_objects});
  std::map<const Node*, Node*>& copies = copy->clones;
  for (const Node* const node : graph.nodes) {
    Node* const added = copies[node] = copy->add(node->work, {});
    added->original = node;
    if (auto* const child = std::get_if<ChildGraph>(&added->work)) *child = child_graph(child->graph.get());
  }
  for (const Node* const node : graph.nodes) {
    for (const Node* const dependency : node->dependencies) connect(copies[dependency], copies[node]);
  }
  return copy;
}

void forget(Node& node) {
  if (const auto* const child = std::get_if<ChildGraph>(&node.work)) destroy(*child->graph);
  device().nodes.remove(&node);
}

/// With no array, gives the count. With one, fills it, with nulls after the last.
void give_list(const std::vector<Node*>& nodes, Node** array, std::size_t& count) {
  for (std::size_t i = 0; array != nullptr && i < count; ++i) array[i] = i < nodes.size() ? nodes[i] : nullptr;
  count = array != nullptr ? std::min(count, nodes.size()) : nodes.size();
}

template <class Predicate>
std::vector<Node*> nodes_where(const Graph& graph, Predicate wanted) {
  std::vector<Node*> nodes;
  std::ranges::copy_if(graph.nodes, std::back_inserter(nodes), wanted);
  return nodes;
}

// An edge's data only lets a kernel start before the last one ends, so every edge is treated as a plain one.
Result with_plain_edges(Result result, CUgraphEdgeData* edges, const std::size_t* count) {
  if (result == Result::success && edges != nullptr) std::fill_n(edges, *count, CUgraphEdgeData{});
  return result;
}

Result change_edges(Graph* graph, Node* const* from, Node* const* to, std::size_t count, bool add,
                    const CUgraphEdgeData* edges = nullptr) {
  return guarded([&] {
    graph_of(graph);
    require(count == 0 || (from != nullptr && to != nullptr));
    for (std::size_t i = 0; i < count; ++i) {
      require(node_of(from[i]).graph == graph && node_of(to[i]).graph == graph && from[i] != to[i]);
      require(are_connected(from[i], to[i]) != add);
      if (add) {
        connect(from[i], to[i]);
        // For `--check`, which then asks for a `griddepcontrol.wait`.
        constexpr int programmatic = 1;
        auto* const kernel = std::get_if<KernelWork>(&to[i]->work);
        if (kernel != nullptr && edges != nullptr && edges[i].type == programmatic)
          kernel->attributes[LaunchAttribute::programmatic_stream_serialization].number = 1;
      } else {
        std::erase(from[i]->dependents, to[i]);
        std::erase(to[i]->dependencies, from[i]);
      }
    }
  });
}

}  // namespace

Node& node_of(const Node* handle) { return device().nodes.get(handle, Result::invalid_value); }

ChildGraph child_graph(Graph* graph) { return {device().graphs.share(clone(graph_of(graph)))}; }

Node* Graph::add(Work work, std::span<Node* const> dependencies) {
  for (const Node* const dependency : dependencies) require(node_of(dependency).graph == this);
  require(std::set(dependencies.begin(), dependencies.end()).size() == dependencies.size());
  Node* const node = nodes.emplace_back(device().nodes.add(Node{this, std::move(work)}));
  for (Node* const dependency : dependencies) connect(dependency, node);
  return node;
}

bool Graph::has_memory_nodes() const {
  return std::ranges::any_of(nodes, [](const Node* node) {
    return std::holds_alternative<MemoryAllocation>(node->work) || std::holds_alternative<MemoryRelease>(node->work);
  });
}

std::vector<Node*> Graph::in_order() const {
  std::map<const Node*, std::size_t> awaited;
  // Not `Node::dependents`, since the order must not depend on that in which edges were added.
  std::multimap<const Node*, Node*> dependents;
  for (Node* const node : nodes) {
    awaited[node] = node->dependencies.size();
    for (const Node* const dependency : node->dependencies) dependents.emplace(dependency, node);
  }
  std::vector<Node*> order = nodes_where(*this, [](const Node* node) { return node->dependencies.empty(); });
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (auto [edge, end] = dependents.equal_range(order[i]); edge != end; ++edge) {
      if (--awaited[edge->second] == 0) order.push_back(edge->second);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

void destroy(Graph& graph) {
  for (Node* const node : std::exchange(graph.nodes, {})) forget(*node);
  graph.user_objects.clear();
  if (device().graphs.has(&graph)) device().graphs.remove(&graph);
}

PTXACT_API Result cuGraphCreate(Graph** graph, unsigned flags) {
  return guarded([&] {
    require(graph != nullptr && flags == 0);
    *graph = device().graphs.add(Graph{});
  });
}

PTXACT_API Result cuGraphDestroy(Graph* graph) {
  return guarded([&] { destroy(graph_of(graph)); });
}

PTXACT_API Result cuGraphClone(Graph** copy, Graph* graph) {
  return guarded([&] { at(copy) = clone(graph_of(graph)); });
}

PTXACT_API Result cuGraphNodeFindInClone(Node** node, Node* original, Graph* copy) {
  return guarded([&] {
    const auto found = graph_of(copy).clones.find(&node_of(original));
    require(found != copy->clones.end());
    at(node) = found->second;
  });
}

PTXACT_API Result cuGraphDestroyNode(Node* node) {
  return guarded([&] {
    std::erase(node_of(node).graph->nodes, node);
    node->graph->clones.erase(node->original);
    for (Node* const dependent : node->dependents) std::erase(dependent->dependencies, node);
    for (Node* const dependency : node->dependencies) std::erase(dependency->dependents, node);
    forget(*node);
  });
}

PTXACT_API Result cuGraphGetNodes(Graph* graph, Node** nodes, std::size_t* count) {
  return guarded([&] { give_list(graph_of(graph).nodes, nodes, at(count)); });
}

PTXACT_API Result cuGraphGetRootNodes(Graph* graph, Node** nodes, std::size_t* count) {
  return guarded([&] {
    give_list(nodes_where(graph_of(graph), [](const Node* node) { return node->dependencies.empty(); }), nodes,
              at(count));
  });
}

PTXACT_API Result cuGraphGetEdges(Graph* graph, Node** from, Node** to, std::size_t* count) {
  return guarded([&] {
    std::vector<Node*> starts, ends;
    for (Node* const node : graph_of(graph).nodes) {
      starts.insert(starts.end(), node->dependencies.begin(), node->dependencies.end());
      ends.resize(starts.size(), node);
    }
    std::size_t room = at(count);
    give_list(starts, from, room);
    give_list(ends, to, *count);
  });
}

PTXACT_API Result cuGraphNodeGetDependencies(Node* node, Node** nodes, std::size_t* count) {
  return guarded([&] { give_list(node_of(node).dependencies, nodes, at(count)); });
}

PTXACT_API Result cuGraphNodeGetDependentNodes(Node* node, Node** nodes, std::size_t* count) {
  return guarded([&] { give_list(node_of(node).dependents, nodes, at(count)); });
}

PTXACT_API Result cuGraphAddDependencies(Graph* graph, Node* const* from, Node* const* to, std::size_t count) {
  return change_edges(graph, from, to, count, true);
}

PTXACT_API Result cuGraphRemoveDependencies(Graph* graph, Node* const* from, Node* const* to, std::size_t count) {
  return change_edges(graph, from, to, count, false);
}

PTXACT_API Result cuGraphGetEdges_v2(Graph* graph, Node** from, Node** to, CUgraphEdgeData* edges, std::size_t* count) {
  return with_plain_edges(cuGraphGetEdges(graph, from, to, count), edges, count);
}

PTXACT_API Result cuGraphNodeGetDependencies_v2(Node* node, Node** nodes, CUgraphEdgeData* edges, std::size_t* count) {
  return with_plain_edges(cuGraphNodeGetDependencies(node, nodes, count), edges, count);
}

PTXACT_API Result cuGraphNodeGetDependentNodes_v2(Node* node, Node** nodes, CUgraphEdgeData* edges,
                                                  std::size_t* count) {
  return with_plain_edges(cuGraphNodeGetDependentNodes(node, nodes, count), edges, count);
}

PTXACT_API Result cuGraphAddDependencies_v2(Graph* graph, Node* const* from, Node* const* to,
                                            const CUgraphEdgeData* edges, std::size_t count) {
  return change_edges(graph, from, to, count, true, edges);
}

PTXACT_API Result cuGraphRemoveDependencies_v2(Graph* graph, Node* const* from, Node* const* to,
                                               const CUgraphEdgeData* /*edges*/, std::size_t count) {
  return change_edges(graph, from, to, count, false);
}

}  // namespace ptxact::runtime
