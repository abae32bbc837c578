// Objects of the user's that live as long as the graphs that use them.
#include <climits>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using namespace std::chrono_literals;

/// The user's destructors may wait for threads that are in the driver, so they run as host functions do.
class LateCall final : public Task {
 public:
  explicit LateCall(std::function<void()> call) : call_(std::move(call)) {
    kind = Kind::host;
    patience = 10ms;
  }

  void execute() noexcept override { std::exchange(call_, {})(); }

 private:
  std::function<void()> call_;
};

}  // namespace

struct UserObject {
  UserObject(HostFunction destructor, void* data) : destructor_(destructor), data_(data) {}
  UserObject(const UserObject&) = delete;
  UserObject& operator=(const UserObject&) = delete;
  ~UserObject() {
    runner_.submit(std::make_shared<LateCall>([&runner = runner_, destructor = destructor_, data = data_] {
      if (runner.is_draining()) return;  // The program's own objects may be gone by then.
      const Unlocked unlocked;
      destructor(data);
    }));
  }

 private:
  TaskRunner& runner_ = device().runner;
  HostFunction destructor_;
  void* data_;
};

namespace {

std::shared_ptr<UserObject> object_of(const UserObject* handle) {
  const auto found = device().user_objects.find(handle);
  require(found != device().user_objects.end() && !found->second.expired());
  return found->second.lock();
}

void retain(References& holder, const std::shared_ptr<UserObject>& object, unsigned count) {
  require(count > 0 && count <= INT_MAX);
  holder[object] += count;
}

void release(References& holder, const std::shared_ptr<UserObject>& object, unsigned count) {
  const auto found = holder.find(object);
  require(count > 0 && found != holder.end() && count <= found->second);
  found->second -= count;
  if (found->second == 0) holder.erase(found);
}

References& references_of(Graph* graph) { return device().graphs.get(graph, Result::invalid_value).user_objects; }

void gather(const Graph& graph, References& all) {
  all.insert(graph.user_objects.begin(), graph.user_objects.end());
  for (const Node* const node : graph.nodes) {
    if (const auto* const child = std::get_if<ChildGraph>(&node->work)) gather(*child->graph, all);
  }
}

}  // namespace

void hold_user_objects(GraphExec& executable, const Graph& graph) {
  References before = std::exchange(executable.user_objects, {});
  gather(graph, executable.user_objects);
  if (before.empty()) return;
  const auto after_launches = std::make_shared<LateCall>([kept = std::move(before)] {});
  TaskRunner::order(executable.last_launch, after_launches);
  device().runner.submit(after_launches);
}

PTXACT_API Result cuUserObjectCreate(UserObject** handle, void* data, HostFunction destructor, unsigned count,
                                     unsigned flags) {
  return guarded([&] {
    constexpr unsigned no_destructor_sync = 1;
    require(handle != nullptr && destructor != nullptr && count > 0 && count <= INT_MAX && flags == no_destructor_sync);
    const auto object = std::make_shared<UserObject>(destructor, data);
    std::erase_if(device().user_objects, [](const auto& entry) { return entry.second.expired(); });
    device().user_objects[*handle = object.get()] = object;
    retain(device().programs_references, object, count);
  });
}

PTXACT_API Result cuUserObjectRetain(UserObject* object, unsigned count) {
  return guarded([&] { retain(device().programs_references, object_of(object), count); });
}

PTXACT_API Result cuUserObjectRelease(UserObject* object, unsigned count) {
  return guarded([&] { release(device().programs_references, object_of(object), count); });
}

PTXACT_API Result cuGraphRetainUserObject(Graph* graph, UserObject* handle, unsigned count, unsigned flags) {
  return guarded([&] {
    constexpr unsigned move = 1;
    require(flags <= move);
    References& references = references_of(graph);
    const std::shared_ptr<UserObject> object = object_of(handle);
    if (flags == move) release(device().programs_references, object, count);
    retain(references, object, count);
  });
}

PTXACT_API Result cuGraphReleaseUserObject(Graph* graph, UserObject* object, unsigned count) {
  return guarded([&] { release(references_of(graph), object_of(object), count); });
}

}  // namespace ptxact::runtime
