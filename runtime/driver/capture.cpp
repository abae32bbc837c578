// Capturing the work of streams into a graph.
#include <utility>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

thread_local CaptureMode thread_mode = CaptureMode::global;

/// One that the legacy stream would have to wait for.
Capture* blocking_capture() {
  for (const auto& capture : device().captures) {
    for (const auto& stream : capture->streams) {
      if ((stream->flags & Stream::non_blocking) == 0) return capture.get();
    }
  }
  return nullptr;
}

bool is_valid(CaptureMode mode) { return mode >= CaptureMode::global && mode <= CaptureMode::relaxed; }

void add_new(std::vector<Node*>& nodes, std::span<Node* const> more) {
  for (Node* const node : more) {
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
}

std::span<Node* const> nodes_of(const Graph& graph, Node* const* nodes, std::size_t count) {
  require(count == 0 || nodes != nullptr);
  for (const Node* const node : std::span(nodes, count))
    require(device().nodes.get(node, Result::invalid_value).graph == &graph);
  return {nodes, count};
}

/// Whether the first stream has waited for all that the others did.
bool is_joined(const Capture& capture) {
  std::set<const Node*> awaited;
  for (std::vector<Node*> pending = capture.streams.front()->tail; !pending.empty();) {
    const Node* const node = pending.back();
    pending.pop_back();
    if (device().nodes.has(node) && awaited.insert(node).second)
      pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->tail, [&](const Node* node) { return awaited.contains(node); });
  });
}

}  // namespace

bool is_capturing(Stream* stream) {
  current_context();
  if (Capture* const awaited = is_legacy(stream) ? blocking_capture() : nullptr) {
    awaited->invalidated = true;
    fail(Result::capture_implicit);
  }
  const std::shared_ptr<Capture> capture = stream_of(stream)->capture.lock();
  require(!capture || !capture->invalidated, Result::capture_invalidated);
  return capture != nullptr;
}

void submit(Stream* stream, Work work) {
  const std::shared_ptr<Stream>& target = stream_of(stream);
  if (is_capturing(stream)) {
    target->tail = {target->capture.lock()->graph->add(std::move(work), target->tail)};
    return;
  }
  append(target, task_for(*target, std::move(work)));
  relieve(*target);
}

void spoil_capture(Stream* stream, Result result) {
  stream_of(stream)->capture.lock()->invalidated = true;
  fail(result);
}

void forbid_if_capturing(Stream* stream) {
  if (is_capturing(stream)) spoil_capture(stream, Result::capture_unsupported);
}

void forbid_during_capture() {
  if (thread_mode == CaptureMode::relaxed) return;
  for (const auto& capture : device().captures) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != CaptureMode::relaxed
                             : capture->mode == CaptureMode::global && thread_mode == CaptureMode::global;
    capture->invalidated |= forbids;
    require(!forbids, Result::capture_unsupported);
  }
}

void join_capture(Stream* stream, const std::shared_ptr<Capture>& capture, const std::vector<Node*>& tail) {
  const std::shared_ptr<Stream> joining = stream_of(stream);
  if (is_legacy(stream)) {
    capture->invalidated = true;
    fail(Result::capture_implicit);
  }
  if (!is_capturing(stream)) {
    joining->capture = capture;
    joining->tail.clear();
    capture->streams.push_back(joining);
  }
  if (joining->capture.lock() != capture) spoil_capture(stream, Result::capture_merge);
  add_new(joining->tail, tail);
}

PTXACT_API Result cuStreamBeginCaptureToGraph(Stream* stream, Graph* graph, Node* const* dependencies,
                                              const CUgraphEdgeData* /*edges*/, std::size_t count, CaptureMode mode) {
  return guarded([&] {
    current_context();
    require(is_valid(mode));
    require(!is_legacy(stream), Result::capture_unsupported);
    const std::shared_ptr<Stream> origin = stream_of(stream);
    require(origin->capture.expired(), Result::illegal_state);
    const auto capture = std::make_shared<Capture>(Capture{.id = ++device().last_id,
                                                           .mode = mode,
                                                           .graph = device().graphs.share(graph, Result::invalid_value),
                                                           .streams = {origin}});
    const std::span tail = nodes_of(*graph, dependencies, count);
    origin->tail.assign(tail.begin(), tail.end());
    origin->capture = capture;
    device().captures.push_back(capture);
  });
}

PTXACT_API Result cuStreamBeginCapture_v2(Stream* stream, CaptureMode mode) {
  Graph* graph = nullptr;
  if (const Result made = cuGraphCreate(&graph, 0); made != Result::success) return made;
  const Result result = cuStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, mode);
  if (result != Result::success) cuGraphDestroy(graph);
  return result;
}

PTXACT_API Result cuStreamEndCapture(Stream* stream, Graph** graph) {
  return guarded([&] {
    const std::shared_ptr<Stream> origin = stream_of(stream);
    const std::shared_ptr<Capture> capture = origin->capture.lock();
    set_if_asked(graph, nullptr);
    require(capture != nullptr, Result::illegal_state);
    if (capture->streams.front() != origin) spoil_capture(stream, Result::capture_unmatched);
    require(capture->mode == CaptureMode::relaxed || capture->thread == std::this_thread::get_id(),
            Result::capture_wrong_thread);
    std::erase(device().captures, capture);
    if (capture->invalidated || !is_joined(*capture)) {
      destroy(*capture->graph);
      fail(capture->invalidated ? Result::capture_invalidated : Result::capture_unjoined);
    }
    set_if_asked(graph, capture->graph.get());
  });
}

PTXACT_API Result cuStreamGetCaptureInfo_v3(Stream* stream, CaptureStatus* status, std::uint64_t* id, Graph** graph,
                                            Node* const** dependencies, const CUgraphEdgeData** edges,
                                            std::size_t* count) {
  return guarded([&] {
    const std::shared_ptr<Stream> asked = stream_of(stream);
    const std::shared_ptr<Capture> capture = asked->capture.lock();
    if (is_legacy(stream)) require(blocking_capture() == nullptr, Result::capture_implicit);
    at(status) = !capture               ? CaptureStatus::none
                 : capture->invalidated ? CaptureStatus::invalidated
                                        : CaptureStatus::active;
    if (*status != CaptureStatus::active) return;
    set_if_asked(id, capture->id);
    set_if_asked(graph, capture->graph.get());
    set_if_asked(dependencies, asked->tail.data());
    capture->plain_edges.resize(std::max(capture->plain_edges.size(), asked->tail.size()));
    set_if_asked(edges, capture->plain_edges.data());
    set_if_asked(count, asked->tail.size());
  });
}

PTXACT_API Result cuStreamGetCaptureInfo_v2(Stream* stream, CaptureStatus* status, std::uint64_t* id, Graph** graph,
                                            Node* const** dependencies, std::size_t* count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, nullptr, count);
}

PTXACT_API Result cuStreamIsCapturing(Stream* stream, CaptureStatus* status) {
  return cuStreamGetCaptureInfo_v2(stream, status, nullptr, nullptr, nullptr, nullptr);
}

PTXACT_API Result cuStreamUpdateCaptureDependencies(Stream* stream, Node** dependencies, std::size_t count,
                                                    unsigned replace) {
  return guarded([&] {
    require(is_capturing(stream), Result::illegal_state);
    Stream& capturing = *stream_of(stream);
    std::vector<Node*> tail = replace != 0 ? std::vector<Node*>{} : capturing.tail;
    add_new(tail, nodes_of(*capturing.capture.lock()->graph, dependencies, count));
    capturing.tail = std::move(tail);
  });
}

PTXACT_API Result cuStreamUpdateCaptureDependencies_v2(Stream* stream, Node** dependencies,
                                                       const CUgraphEdgeData* /*edges*/, std::size_t count,
                                                       unsigned replace) {
  return cuStreamUpdateCaptureDependencies(stream, dependencies, count, replace);
}

PTXACT_API Result cuThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return guarded([&] {
    require(is_valid(at(mode)));
    std::swap(*mode, thread_mode);
  });
}

}  // namespace ptxact::runtime
