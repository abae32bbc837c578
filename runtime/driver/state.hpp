// The state behind the stand-in driver: one device, whose work is done at once by the thread that asks for it.
#pragma once

#include <array>
#include <chrono>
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
#include <vector>

#include "driver_api.hpp"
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

 private:
  std::map<const T*, std::shared_ptr<T>> objects_;
};

struct Context {
  static constexpr std::size_t heap_limit = 2;

  std::uint64_t id = 0;
  unsigned flags = 0;
  /// By `CUlimit`, with the defaults of a GPU.
  std::array<std::size_t, 7> limits = {1024, 8650752, std::size_t{8} << 20, 2, 2048, 64, 0};
  int cache_preference = 0;
  /// A kernel's fault. As on a GPU, calls succeed until one waits for the kernel; from then on, all of them fail.
  Result fault = Result::success;
  bool fault_is_known = false;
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
  Kind kind = Kind::device;
  Address address = 0;
  std::size_t size = 0;
  unsigned flags = 0;
  std::uint64_t id = 0;
  Context* owner = nullptr;
  std::shared_ptr<Pool> pool;
  /// What `cuMemAdvise` and prefetches last said of any part of it, by `CUmem_range_attribute`.
  std::array<int, 5> advice = {0, 0, -2, -2, -2};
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
  std::string name;
  /// Those that the user has set.
  std::map<FunctionAttribute, int> attributes;

  const executor::Kernel& kernel() const { return *module->program->find_kernel(name); }
  int attribute(FunctionAttribute which) const;
  /// What a launch with these attributes asks for, or else the kernel itself.
  std::optional<executor::Dim3> cluster(std::span<const CUlaunchAttribute> launch) const;
  unsigned largest_cluster() const;
};

struct Linker {
  std::string assembler_flags;
  std::vector<executor::PtxImage> images;
  std::string output;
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

  /// Null for a default stream.
  Context* owner = nullptr;
  std::uint64_t id = 0;
  unsigned flags = 0;
  std::map<LaunchAttribute, LaunchAttributeValue> attributes;
  std::weak_ptr<Capture> capture;
  /// During a capture, the nodes that the next one follows.
  std::vector<Node*> tail;
};

struct Event {
  Context* owner = nullptr;
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> time;
  /// Set by a record in a capturing stream.
  std::weak_ptr<Capture> capture;
  std::vector<Node*> tail;
};

struct Device {
  Settings settings;
  /// A forked child has a copy of all this, and leaves the last words to its parent.
  int process = 0;
  executor::Memory memory;
  std::uint64_t last_id = 0;

  Handles<Context> contexts;
  Context* primary = nullptr;
  int primary_users = 0;
  Handles<Pool> pools;
  Pool* default_pool = nullptr;
  Pool* current_pool = nullptr;
  std::map<Address, std::shared_ptr<Allocation>> allocations;
  Handles<Module> modules;
  Handles<Function> functions;
  Handles<Linker> linkers;
  Handles<Stream> streams;
  Handles<Event> events;
  std::vector<std::shared_ptr<Capture>> captures;
  Handles<Graph> graphs;
  Handles<Node> nodes;
  Handles<GraphExec> executables;

  /// What kernels printed. A GPU shows it when the host waits, after what the host has printed since the launch.
  std::string unprinted;
  std::set<std::string> reported;
  /// The error of a refusal, until a wait has given it.
  Result refusal = Result::success;
};

/// Fails before `cuInit`.
Device& device();
/// Also fails for any ordinal but 0.
Device& device(Ordinal ordinal);
/// Fails without one, and once its fault is known.
Context& current_context();
std::size_t total_memory();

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

std::recursive_mutex& driver_lock();
Result result_of_exception() noexcept;

/// The body of a driver call. Calls take turns, which keeps the order of every stream whatever the host's threads do.
template <class Body>
Result guarded(Body body) noexcept {
  try {
    const std::scoped_lock lock(driver_lock());
    body();
    return Result::success;
  } catch (...) {
    return result_of_exception();
  }
}

/// What a call does that waits for the device: it shows what kernels printed, and fails if one had a fault.
void wait_for_device();
void show_kernel_output();

/// Also takes the handles of the default streams.
std::shared_ptr<Stream> stream_of(Stream* handle);
/// Does the work, or adds it to the graph that the stream is capturing.
void submit(Stream* stream, Work work);

/// Fails if the stream can take no work: its capture is spoilt, or it is the legacy stream and would wait for a
/// capture.
bool is_capturing(Stream* stream);
void join_capture(Stream* stream, const std::shared_ptr<Capture>& capture, const std::vector<Node*>& tail);
[[noreturn]] void spoil_capture(Stream* stream, Result result);
void forbid_if_capturing(Stream* stream);
/// For a call such as `cuMemAlloc`, which the mode of a capture may forbid in any stream.
void forbid_during_capture();

std::shared_ptr<Allocation> allocate(Allocation::Kind kind, std::size_t size);

}  // namespace ptxact::runtime
