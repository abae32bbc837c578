// The state behind the stand-in driver: one device, under one lock, which nothing holds while it runs work or waits.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <ptxact/executor/container.hpp>
#include <ptxact/executor/program.hpp>
#include <ptxact/runtime/session.hpp>
#include <set>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "driver_api.hpp"
#include "order_check.hpp"
#include "task_runner.hpp"
#include "work.hpp"

namespace ptxact::runtime {

/// Owns the objects of one kind, so that a stale or made-up handle is an error and not a crash.
template <class T>
class Handles {
 public:
  T* add(std::shared_ptr<T> object) {
    T* const handle = object.get();
    objects_.emplace(handle, std::move(object));
    return handle;
  }
  T* add(T object) { return add(std::make_shared<T>(std::move(object))); }

  bool has(const T* handle) const { return objects_.contains(handle); }
  const std::shared_ptr<T>& share(const T* handle, Result otherwise = Result::invalid_handle) const {
    const auto found = objects_.find(handle);
    if (found == objects_.end()) fail(otherwise);
    return found->second;
  }
  T& get(const T* handle, Result otherwise = Result::invalid_handle) const { return *share(handle, otherwise); }

  void remove(const T* handle, Result otherwise = Result::invalid_handle) {
    require(objects_.erase(handle) == 1, otherwise);
  }
  template <class Predicate>
  void remove_if(Predicate unwanted) {
    std::erase_if(objects_, [&](const auto& entry) { return unwanted(*entry.second); });
  }
  template <class Predicate>
  bool any(Predicate wanted) const {
    return std::ranges::any_of(objects_, [&](const auto& entry) { return wanted(*entry.second); });
  }
  auto all() const { return objects_; }

 private:
  std::map<const T*, std::shared_ptr<T>> objects_;
};

struct Context {
  static constexpr std::size_t stack_limit = 0, heap_limit = 2, synchronisation_depth_limit = 3;

  std::uint64_t id = 0;
  unsigned flags = 0;
  /// By `CUlimit`, with the defaults of a GPU.
  std::array<std::size_t, 7> limits = {1024, 8650752, std::size_t{8} << 20, 2, 2048, 64, 0};
  int cache_preference = 0;
  /// A kernel's fault. As on a GPU, calls succeed until one waits for the kernel; from then on, all of them fail.
  Result fault = Result::success;
  bool fault_is_known = false;

  std::shared_ptr<Stream> legacy;
  std::map<std::thread::id, std::shared_ptr<Stream>> per_thread;
  /// All that have work, those that were destroyed too, and some that no longer have.
  std::vector<std::shared_ptr<Stream>> busy;
  /// Under `--check`: when all that is queued is over, and all in the streams that the legacy one waits for.
  Moment all_queued, blocking_queued;
};

struct Pool {
  bool on_host = false;
  bool managed = false;
  std::size_t max_bytes = 0;
  std::array<int, 3> reuse_policies = {1, 1, 1};
  std::uint64_t release_threshold = 0;
  std::uint64_t used = 0;
  std::uint64_t most_used = 0;
};

/// Memory that the user asked for. It goes when the last graph that names it does.
struct Allocation {
  enum class Kind : std::uint8_t { device, managed, pinned, registered };

  Allocation() = default;
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  executor::Memory* memory = nullptr;
  OrderCheck* order = nullptr;
  Kind kind = Kind::device;
  Address address = 0;
  std::size_t size = 0;
  unsigned flags = 0;
  std::uint64_t id = 0;
  /// Null for a pool's memory that has outlived its context.
  Context* owner = nullptr;
  std::shared_ptr<Pool> pool;
};

/// What `cuMemAdvise` or a prefetch said.
struct Advice {
  Address first = 0, end = 0;
  /// A `CUmem_range_attribute`.
  int attribute = 0;
  int value = 0;
};

struct Module {
  /// Null for a library, which outlives contexts.
  Context* owner = nullptr;
  std::unique_ptr<executor::Program> program;
  /// For each variable of a library, its first bytes up to the last that is not zero. A reset puts them back.
  std::vector<std::string> initial_values;
  std::map<std::string, Function*, std::less<>> functions;
};

struct Function {
  Module* module = nullptr;
  const executor::Kernel* kernel = nullptr;
  /// Those that the user has set.
  std::map<FunctionAttribute, int> attributes;
  int cache_preference = 0;

  /// The last launch that the executor accepted, less its parameters.
  using Shape = std::tuple<executor::Dim3, executor::Dim3, std::optional<executor::Dim3>, std::size_t, bool>;
  std::optional<Shape> accepted;
  bool may_wait = false;

  int attribute(FunctionAttribute which) const;
  /// What a launch with these attributes asks for, or else the kernel itself.
  std::optional<executor::Dim3> cluster(std::span<const CUlaunchAttribute> launch) const;
  unsigned largest_cluster() const;
  /// How many of its threads a multiprocessor has the registers for.
  int threads_for_registers() const;
};

struct Capture {
  std::uint64_t id = 0;
  CaptureMode mode = CaptureMode::global;
  std::thread::id thread = std::this_thread::get_id();
  std::shared_ptr<Graph> graph;
  /// The first one began it.
  std::vector<std::shared_ptr<Stream>> streams;
  bool invalidated = false;
  /// Zeros, for those who ask about the edges of the next node.
  std::vector<CUgraphEdgeData> plain_edges;
};

struct Stream {
  static constexpr unsigned non_blocking = 1;

  Context* owner = nullptr;
  std::uint64_t id = 0;
  unsigned flags = 0;
  std::map<LaunchAttribute, LaunchAttributeValue> attributes;
  std::weak_ptr<Capture> capture;
  /// During a capture, the nodes that the next one follows.
  std::vector<Node*> tail;

  /// Its queue is the chain of tasks that ends in this one.
  TaskPointer last;
  /// Since it was last idle.
  std::size_t queued = 0;
  /// Whether `Context::busy` has it.
  bool is_busy = false;
};

struct Event {
  Context* owner = nullptr;
  unsigned flags = 0;
  TaskPointer record;
  /// Set by a record in a capturing stream.
  bool was_captured = false;
  std::weak_ptr<Capture> capture;
  std::vector<Node*> tail;
};

std::mutex& driver_lock();
/// A GPU shows it by itself in the end. Gives whether there was any.
bool show_old_kernel_output();

struct Device {
  Settings settings;
  /// `CUDA_LAUNCH_BLOCKING=1`.
  bool launches_block = false;
  /// The process has begun to exit.
  bool is_ending = false;
  TaskRunner runner{driver_lock(), show_old_kernel_output};
  /// By `gettid`, the threads that run kernels which wait.
  std::multiset<int> spinners;
  executor::Memory memory;
  OrderCheck order{memory};
  std::uint64_t last_id = 0;
  std::uint64_t launches = 0;

  Handles<Context> contexts;
  Context* primary = nullptr;
  int primary_users = 0;
  Handles<Pool> pools;
  Pool* default_pool = nullptr;
  Pool* current_pool = nullptr;
  std::map<Address, std::shared_ptr<Allocation>> allocations;
  /// Those that graphs make, whether or not they have run.
  std::map<Address, std::weak_ptr<Allocation>> graph_allocations;
  /// Counts them while they are listed.
  Pool graph_memory;
  std::vector<Advice> advice;
  /// From `cuMemCreate`.
  std::size_t physical_bytes = 0;
  Handles<Module> modules;
  Handles<Function> functions;
  Handles<Linker> linkers;
  Handles<Stream> streams;
  Handles<Event> events;
  std::vector<std::shared_ptr<Capture>> captures;
  Handles<Graph> graphs;
  Handles<Node> nodes;
  Handles<GraphExec> executables;
  std::map<const UserObject*, std::weak_ptr<UserObject>> user_objects;
  References programs_references;

  /// What kernels printed. A GPU shows it when the host waits, after what the host has printed since the launch.
  std::string unprinted;
  Clock::time_point unprinted_since;
  std::set<std::string> reported;
  /// The error of a refusal, until a wait has given it.
  std::atomic<Result> refusal = Result::success;
};

/// Fails before `cuInit`, and in a forked child.
Device& device();
/// Also fails for any ordinal but 0.
Device& device(Ordinal ordinal);
/// Fails without one, and once its fault is known.
Context& current_context();
/// Whether or not it has had a fault.
Context& context_or_current(Context* handle);
std::size_t total_memory();
std::size_t free_memory();

/// Has the queues emptied before the destructors of the objects that exist now.
void finish_work_at_exit();
/// Every call fails in a child that is forked from now on.
void keep_from_children();
void explain_host_faults();
/// Whether the thread of that `gettid` has ever called the driver.
bool has_called(int thread);

/// The whole path of the program or library that is loaded there, or nothing.
std::string file_that_holds(const void* address);
void say_once(const std::string& message);
[[noreturn]] void fail(Result result, std::string_view message);
/// For a call that is not emulated.
[[noreturn]] void refuse(std::string_view what);
/// For a kernel, a module or a library: the run cannot end in status 0, and the next wait for the device fails.
void note_refusal(Result result, std::string_view message);
/// For a launch that a GPU would reject too. Under `--check` it is a finding.
[[noreturn]] void reject_launch(Result result, std::string_view message);

Result result_of_exception() noexcept;

/// Holds the lock.
class DriverCall {
 public:
  DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall();
};

/// Lets go of it for a while, in which other threads may destroy any object.
class Unlocked {
 public:
  Unlocked() { driver_lock().unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { driver_lock().lock(); }
};

/// While it lives, the null stream is the calling thread's own.
class PerThreadCall {
 public:
  PerThreadCall();
  PerThreadCall(const PerThreadCall&) = delete;
  PerThreadCall& operator=(const PerThreadCall&) = delete;
  ~PerThreadCall();

 private:
  bool before_;
};

/// The body of a driver call.
template <class Body>
Result guarded(Body body) noexcept {
  try {
    const DriverCall call;
    body();
    return Result::success;
  } catch (...) {
    return result_of_exception();
  }
}

void show_kernel_output();

/// Also takes the handles of the default streams.
const std::shared_ptr<Stream>& stream_of(Stream* handle);
bool is_legacy(const Stream* handle);
/// Queues the work, or adds it to the graph that the stream is capturing.
void submit(Stream* stream, Work work);
void record(Event* event, Stream* stream);

/// The two halves of queueing, between which a task can be put after others.
TaskPointer task_for(const Stream& stream, Work&& request, bool is_in_graph = false);
void append(const std::shared_ptr<Stream>& stream, const TaskPointer& task);
/// Waits if the queue has grown long, or so that `--check` can protect the host's memory.
void relieve(const Stream& stream);

// The program has learnt that this is done, and what it does next comes after it.
void note_awaited(const TaskPointer& task);
void note_awaited(const Stream& stream);
/// Null, except in a library's work under `--check`.
Operation* running_library_call();

// These wait, and so unlock the driver meanwhile.
void wait_for(TaskPointer task);
void wait_for_all(Context& context);
void wait_for_all_contexts();
/// What ends a program's own wait: it shows what kernels printed, and fails after a fault or a refusal.
void report_errors();
// These do both.
void wait_for_device();
void wait_for_stream(const Stream& stream);
/// The answer to a query.
Result poll(bool is_done);
bool is_done(const Stream& stream);

/// Fails if the stream can take no work: its capture is spoilt, or it is the legacy stream and would wait for a
/// capture.
bool is_capturing(Stream* stream);
void join_capture(Stream* stream, const std::shared_ptr<Capture>& capture, const std::vector<Node*>& tail);
[[noreturn]] void spoil_capture(Stream* stream, Result result);
void forbid_if_capturing(Stream* stream);
/// For a call such as `cuMemAlloc`, which the mode of a capture may forbid in any stream.
void forbid_during_capture();

std::shared_ptr<Allocation> allocate(Allocation::Kind kind, std::size_t size, bool is_pooled = false);
/// For a graph's node.
MemoryAllocation graph_allocation(std::size_t size);
MemoryRelease graph_release(Address address);
/// The program may use and free what is listed.
void list_allocation(const std::shared_ptr<Allocation>& allocation);
std::shared_ptr<Allocation> unlist_allocation(Address address);
bool is_managed(Address address);

/// For the calling thread's launches.
std::vector<executor::Range>& argument_views();

/// Sets what the executor takes from the user's settings and the context's limits.
void apply(const Settings& settings, const Context& context, executor::Launch& launch);

}  // namespace ptxact::runtime
