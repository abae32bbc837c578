// Turning work into tasks in the order of its stream, and waiting for them.
#include <utility>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using namespace std::chrono_literals;

thread_local bool null_is_per_thread = false;
thread_local Operation* library_call = nullptr;

/// Past this many, whoever queues more waits first, as on a GPU.
constexpr std::size_t most_queued = 4096;

/// How long other streams leave a task alone. With one thread that makes runs repeatable, so it has an end only for
/// what might be waiting for them.
Clock::duration patience_for(Task::Kind kind, bool may_wait) {
  if (device().settings.threads != 1) return kind == Task::Kind::host ? 10ms : 100ms;
  return kind == Task::Kind::host ? 1s : may_wait ? 10s : 100'000h;
}

/// How long `--check` holds the host back for a task, which may in turn be waiting for the host.
Clock::duration allowance_for(Task::Kind kind, bool may_wait) {
  return kind == Task::Kind::host ? 20ms : may_wait ? 2s : 100'000h;
}

/// Null for work that touches no memory, as far as the driver can know.
std::shared_ptr<Operation> operation_for(const Work& work, const Stream& stream, bool is_in_graph) {
  using enum Operation::Kind;
  const auto make = [&](Operation::Kind kind, std::string name, const Allocation* whole = nullptr) {
    auto operation = std::make_shared<Operation>();
    operation->kind = kind;
    operation->where = is_in_graph                             ? "a graph"
                       : &stream == stream.owner->legacy.get() ? "the default stream"
                                                               : "stream " + std::to_string(stream.id);
    operation->footprint.name = std::move(name);
    if (whole != nullptr) operation->footprint.add_whole(executor::Touch::write, whole->address, whole->size);
    return operation;
  };
  if (const auto* const kernel = std::get_if<KernelWork>(&work)) return make(launch, "kernel " + kernel->kernel->name);
  if (const auto* const host = std::get_if<HostWork>(&work))
    return host->role == HostWork::Role::library ? make(launch, "a call of cuBLAS") : nullptr;
  if (const auto* const made = std::get_if<MemoryAllocation>(&work))
    return make(allocation, "cudaMallocAsync", made->allocation.get());
  if (const auto* const freed = std::get_if<MemoryRelease>(&work))
    return make(release, "cudaFreeAsync", freed->allocation.get());
  const bool moves_bytes =
      std::holds_alternative<CopyWork>(work) || std::holds_alternative<CUDA_MEMSET_NODE_PARAMS>(work);
  return moves_bytes ? make(copy, "") : nullptr;
}

class WorkTask final : public Task {
 public:
  WorkTask(Context& context, Work&& work) : context_(context), work_(std::move(work)) {}

  void execute() noexcept override {
    OrderCheck& order = device().order;
    if (kind != Kind::marker) order.guard.task_starts();
    // A host function may tell the program's threads that its stream has come this far.
    if (kind == Kind::host) order.host_has_seen(moment);
    try {
      std::visit([this](auto& work) { perform_unless_faulted(work); }, work_);
    } catch (...) {
      context_.fault = result_of_exception();
    }
    const auto* const release = std::get_if<MemoryRelease>(&work_);
    if (operation) order.end(operation, release != nullptr ? release->allocation : nullptr);
    work_ = {};
    if (kind != Kind::marker) order.guard.task_ends();
  }

  void follow(const Task& task) override {
    const auto& earlier = static_cast<const WorkTask&>(task);
    moment.join(earlier.moment);
    auto* const kernel = operation ? std::get_if<KernelWork>(&work_) : nullptr;
    if (kernel == nullptr || earlier.lane != lane) return;
    const auto early = kernel->attributes.find(LaunchAttribute::programmatic_stream_serialization);
    // Of several edges of a graph, it is not known which are the programmatic ones.
    const bool may_overlap = ++followed_in_lane_ == 1 && early != kernel->attributes.end() &&
                             early->second.number != 0 && earlier.is_kernel && earlier.operation &&
                             !device().order.is_awaited(earlier.moment);
    kernel->launch.unawaited = {};
    if (may_overlap) kernel->launch.unawaited = {earlier.operation, &earlier.operation->footprint};
  }

  void enter_queue() override {
    if (operation) device().order.queue(*operation, lane, moment);
    context_.all_queued.join(moment);
  }

  Work& work() { return work_; }

  // For `--check`.
  Moment moment;
  std::shared_ptr<Operation> operation;
  bool is_kernel = false;

 private:
  template <class Kind>
  void perform_unless_faulted(Kind& work) {
    // After a fault, a GPU does nothing more.
    const bool is_sound = context_.fault == Result::success;
    if constexpr (std::is_same_v<Kind, KernelWork>) {
      const bool is_checked = static_cast<bool>(work.launch.findings);
      if (is_sound) perform(work, context_, *this, operation.get());
      if (is_checked) count_queued_launches(-1);
    } else if constexpr (std::is_same_v<Kind, HostWork>) {
      if (!is_sound && work.role != HostWork::Role::callback) return;
      // The program's own objects may be gone by then.
      if (kind == Task::Kind::host && device().runner.is_draining()) return;
      if (kind == Task::Kind::host) show_kernel_output();
      const Unlocked unlocked;
      library_call = operation.get();
      work.call.fn(work.call.userData);
      library_call = nullptr;
    } else if constexpr (std::is_same_v<Kind, CopyWork> || std::is_same_v<Kind, CUDA_MEMSET_NODE_PARAMS>) {
      const Unlocked unlocked;
      if (is_sound) perform(work);
      if (is_sound && operation) runtime::follow(work, *operation);
    }
  }

  Context& context_;
  Work work_;
  int followed_in_lane_ = 0;
};

Moment& moment_of(Task& task) { return static_cast<WorkTask&>(task).moment; }

bool is_blocking(const Stream& stream) { return (stream.flags & Stream::non_blocking) == 0; }

bool has_work(const Stream& stream) { return stream.last && !stream.last->is_done(); }

void forget_idle_streams(Context& context) {
  std::erase_if(context.busy, [](const auto& stream) { return !(stream->is_busy = has_work(*stream)); });
}

/// When all is over that a wait for the stream waits for.
Moment end_of(const Stream& stream) {
  if (&stream == stream.owner->legacy.get()) return stream.owner->blocking_queued;
  return stream.last ? moment_of(*stream.last) : Moment();
}

/// The last task of each stream that `stream` waits for, itself included; with null, of every stream.
std::vector<TaskPointer> tails(Context& context, const Stream* stream) {
  std::vector<TaskPointer> found;
  for (const std::shared_ptr<Stream>& other : context.busy) {
    const bool is_awaited =
        stream == nullptr || other.get() == stream || (stream == context.legacy.get() && is_blocking(*other));
    if (is_awaited && has_work(*other)) found.push_back(other->last);
  }
  return found;
}

}  // namespace

PerThreadCall::PerThreadCall() : before_(std::exchange(null_is_per_thread, true)) {}

PerThreadCall::~PerThreadCall() { null_is_per_thread = before_; }

bool is_legacy(const Stream* handle) {
  return handle == nullptr ? !null_is_per_thread : executor::device_address(handle) == 1;
}

const std::shared_ptr<Stream>& stream_of(Stream* handle) {
  if (executor::device_address(handle) > executor::device_address(per_thread_stream()))
    return device().streams.share(handle);
  Context& context = context_or_current(nullptr);
  std::shared_ptr<Stream>& stream = is_legacy(handle) ? context.legacy : context.per_thread[std::this_thread::get_id()];
  if (!stream) stream = std::make_shared<Stream>(Stream{&context, ++device().last_id});
  return stream;
}

TaskPointer task_for(const Stream& stream, Work&& request, bool is_in_graph) {
  const auto task = std::make_shared<WorkTask>(*stream.owner, std::move(request));
  task->lane = stream.id;
  bool may_wait = false;
  std::visit(
      [&]<class Kind>(Kind& work) {
        if constexpr (std::is_same_v<Kind, KernelWork>) {
          task->kind = Task::Kind::device;
          task->is_kernel = true;
          may_wait = work.may_wait;
          apply(device().settings, *stream.owner, work.launch);
          work.launch.number = ++device().launches;
          if (work.launch.findings) count_queued_launches(1);
        } else if constexpr (std::is_same_v<Kind, CopyWork> || std::is_same_v<Kind, CUDA_MEMSET_NODE_PARAMS>) {
          task->kind = Task::Kind::device;
        } else if constexpr (std::is_same_v<Kind, HostWork>) {
          task->kind = work.role == HostWork::Role::library ? Task::Kind::device : Task::Kind::host;
        } else if constexpr (std::is_same_v<Kind, EventWait>) {
          TaskRunner::order(device().events.get(work.event).record, task);
        } else if constexpr (std::is_same_v<Kind, EventRecord>) {
          Event& event = device().events.get(work.event);
          event = {event.owner, event.flags, task};
        } else if constexpr (std::is_same_v<Kind, MemoryAllocation>) {
          list_allocation(work.allocation);
        } else if constexpr (std::is_same_v<Kind, MemoryRelease>) {
          // The program has done with it now, and the stream when this task ends.
          work.allocation = unlist_allocation(work.address);
        }
      },
      task->work());
  task->patience = patience_for(task->kind, may_wait);
  task->allowance = allowance_for(task->kind, may_wait);
  if (device().settings.check) task->operation = operation_for(task->work(), stream, is_in_graph);
  return task;
}

void append(const std::shared_ptr<Stream>& stream, const TaskPointer& task) {
  Context& context = *stream->owner;
  const bool is_the_legacy = stream == context.legacy;
  if (!stream->is_busy || (is_the_legacy && context.busy.size() > 1)) forget_idle_streams(context);
  if (is_the_legacy) {
    moment_of(*task).join(context.blocking_queued);
    for (const std::shared_ptr<Stream>& other : context.busy) {
      if (other != stream && is_blocking(*other)) TaskRunner::order(other->last, task);
    }
  } else if (is_blocking(*stream) && context.legacy) {
    TaskRunner::order(context.legacy->last, task);
  }
  stream->queued = has_work(*stream) ? stream->queued + 1 : 1;
  TaskRunner::order(std::exchange(stream->last, task), task);
  if (!std::exchange(stream->is_busy, true)) context.busy.push_back(stream);
  device().runner.submit(task);
  if (is_blocking(*stream)) context.blocking_queued.join(moment_of(*task));
}

void relieve(const Stream& stream) {
  if (TaskRunner::is_inside_task()) return;
  if (stream.queued > most_queued) return wait_for(stream.last);
  if (device().settings.check && device().memory.has_host_ranges()) device().runner.settle(TaskPointer(stream.last));
}

void note_awaited(const TaskPointer& task) {
  if (task) device().order.host_has_seen(moment_of(*task));
}

void note_awaited(const Stream& stream) { device().order.host_has_seen(end_of(stream)); }

Operation* running_library_call() { return library_call; }

void wait_for(TaskPointer task) {  // NOLINT(performance-unnecessary-value-param): its stream may go meanwhile.
  if (!task || task->is_done()) return;
  if (TaskRunner::is_inside_task()) fail(Result::not_permitted, "a host function must not wait for the device");
  device().runner.wait(task);
}

void wait_for_all(Context& context) {
  const Moment end = context.all_queued;
  if (context.busy.size() == 1) {
    wait_for(context.busy.front()->last);
  } else {
    for (TaskPointer& task : tails(context, nullptr)) wait_for(std::move(task));
  }
  device().order.host_has_seen(end);
}

void report_errors() {
  Context& context = current_context();
  show_kernel_output();
  context.fault_is_known = context.fault != Result::success;
  require(!context.fault_is_known, context.fault);
  if (device().refusal != Result::success) fail(device().refusal.exchange(Result::success));
}

void wait_for_device() {
  wait_for_all(current_context());
  report_errors();
}

void wait_for_stream(const Stream& stream) {
  const Moment end = end_of(stream);
  for (TaskPointer& task : tails(*stream.owner, &stream)) wait_for(std::move(task));
  device().order.host_has_seen(end);
  report_errors();
}

Result poll(bool is_done) {
  if (is_done || current_context().fault != Result::success) {
    report_errors();
    return Result::success;
  }
  device().runner.hurry();
  const Unlocked unlocked;
  std::this_thread::yield();
  return Result::not_ready;
}

bool is_done(const Stream& stream) { return tails(*stream.owner, &stream).empty(); }

}  // namespace ptxact::runtime
