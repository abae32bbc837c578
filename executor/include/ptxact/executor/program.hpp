// Loads PTX and launches its kernels.
//
//     Memory memory;
//     const Program program(memory, ptx);
//     std::uint64_t x = memory.allocate(1024);
//     program.launch(*program.find_kernel("fill"), {.grid = {1}, .block = {256}, .parameters = as_bytes(span(&x, 1))});
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/error.hpp>
#include <ptxact/executor/fault.hpp>
#include <ptxact/executor/memory.hpp>
#include <ptxact/executor/parser.hpp>
#include <ptxact/executor/rewrites.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor {

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  constexpr std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  friend constexpr bool operator==(Dim3, Dim3) = default;
};

/// What launches are checked against, and what kernels read in `%nsmid`. The figures are those of the chip's largest
/// card.
struct ChipLimits {
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  std::size_t shared_per_multiprocessor = 0;
  /// Static and dynamic together, for a kernel that opts in to more than 48 KiB.
  std::size_t shared_per_block = 0;
  /// Bytes at the start of each block's shared memory that the system keeps.
  std::size_t reserved_shared = 0;
  /// 1 before sm_90.
  int blocks_per_cluster = 1;
};

ChipLimits limits_of(Chip chip);

/// Takes whole lines or pieces of them, from one thread at a time.
using TextSink = std::function<void(std::string_view)>;

struct LoadOptions {
  Chip chip = default_chip;
  PtxasSettings ptxas;
  /// Gets each rewrite of a function once, when a kernel that uses it is first launched.
  std::function<void(const Rewrite&)> on_rewrite;
};

struct KernelParameter {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Kernel {
  std::string name;
  std::vector<KernelParameter> parameters;
  std::size_t parameter_bytes = 0;
  std::size_t static_shared_bytes = 0;
  /// The kernel's own `.local` variables, for each thread.
  std::size_t local_bytes = 0;
  /// 1024, or less from `.maxntid` or `.reqntid`.
  std::uint32_t max_threads = 1024;
  /// `.reqntid`.
  std::optional<Dim3> required_block;
  /// `.reqnctapercluster`.
  std::optional<Dim3> required_cluster;
  /// `.maxnreg`.
  std::optional<std::uint32_t> max_registers;
};

/// A `.global` or `.const` variable.
struct DeviceVariable {
  std::string name;
  std::uint64_t address = 0;
  std::size_t size = 0;
  bool constant = false;
  bool managed = false;
};

enum class Engine : std::uint8_t {
  fast,   ///< Many lanes a step, on the SIMD kernels.
  plain,  ///< One lane at a time, on the scalar model: the reference.
};

/// One thread of a launch.
struct ThreadPlace {
  Dim3 block{0, 0, 0};
  Dim3 thread{0, 0, 0};
};

/// In debugging.hpp.
class Debugger;
/// In observer.hpp.
class Observer;
/// In profile.hpp.
class Profile;

/// A launch's own copy of its parameters' bytes.
struct ParameterBytes : std::vector<std::byte> {
  ParameterBytes() = default;
  template <std::size_t Size>
  ParameterBytes(std::span<const std::byte, Size> bytes) : vector(bytes.begin(), bytes.end()) {}  // NOLINT(google-*)
};

class Footprint;

/// A value, which can be queued, kept in a graph and run again. The first group of members is what a GPU gets too.
struct Launch {
  Dim3 grid;
  Dim3 block;
  /// By default the kernel's `.reqnctapercluster`, or none.
  std::optional<Dim3> cluster;
  std::size_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  /// At least `Kernel::parameter_bytes`, laid out as `Kernel::parameters` says.
  ParameterBytes parameters;

  /// CPU threads; 0 is one for each core. With 1, any kernel gives the same bytes every time.
  int threads = 0;
  Engine engine = Engine::fast;
  /// For `Engine::fast`: an index into `detail::runnable_kernels()`.
  std::size_t instruction_set = 0;
  /// The most that kernels may hold from `malloc`.
  std::size_t heap_bytes = std::size_t{8} << 20;
  /// What the `.local` variables of a thread's recursive calls may take.
  std::size_t stack_bytes = std::size_t{512} << 10;
  /// Counts a device's launches. It is `%gridid`, and `%globaltimer` rises with it.
  std::uint64_t number = 1;
  /// Asked when every thread spins, and some on these global addresses (none, if they poll with plain loads): whether
  /// the host or another launch may still write them. If not, or if this is not set, the launch is a deadlock.
  /// Several threads may ask at once, and it may block.
  std::function<bool(std::span<const std::uint64_t> polled)> others_may_write;
  /// Asked last, once the whole launch is stuck, with a count of its changes to memory: whether another launch, which
  /// waits too, may still go on.
  std::function<bool(std::uint64_t changes)> others_may_go_on;
  /// Gets what device `printf` writes, in the order of the blocks. By default it goes to standard output.
  TextSink print;
  /// Called about ten times a second, from one thread at a time, with the blocks done and their total. False stops.
  std::function<bool(std::uint64_t, std::uint64_t)> progress;

  /// If set, a kernel whose rounding cannot be settled goes on with the likeliest reading, and is not refused. It is
  /// called with the kernel's name whenever that shows, from any thread.
  std::function<void(std::string_view)> on_unproven;

  /// If set, the launch looks for the bugs that a GPU hides, and this gets one message for each place.
  TextSink findings;
  /// With `findings`: if set, it gets the bytes of global memory that the launch touches.
  Footprint* footprint = nullptr;
  /// With `findings`: the kernel before, if only `griddepcontrol.wait` puts this one after it.
  std::shared_ptr<const Footprint> unawaited;
  /// With `findings`: a pointer among the parameters that is the start of one of these must not lead outside it.
  std::vector<Range> views;
  /// Ends the launch, as a trap, at the first instruction that makes a NaN or an infinity from finite operands.
  bool stop_at_nan = false;
  /// A thread whose instructions and results go to `trace`.
  std::optional<ThreadPlace> traced_thread;
  TextSink trace;
  Debugger* debugger = nullptr;
  Observer* observer = nullptr;
  /// If set, the launch adds its counts there. It must serve this kernel alone.
  std::shared_ptr<Profile> profile;
};

/// A loaded module of PTX. Any number of threads may use it at once.
class Program {
 public:
  /// Throws `ParseError` for malformed PTX, and `InputError` for a `.target` that the chip cannot run.
  /// `memory` holds the variables, and must outlive the program.
  Program(Memory& memory, std::string_view ptx, const LoadOptions& options = {});
  /// Links several modules, as `-rdc` builds need: an `.extern` is the `.visible` or first `.weak` one of its name.
  Program(Memory& memory, std::vector<PtxImage> modules, const LoadOptions& options = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// A kernel is parsed when it is first found. If that fails, it has only a name, and a refusal.
  std::vector<std::string_view> kernel_names() const;
  /// This parses them all.
  std::span<const Kernel> kernels() const;
  const Kernel* find_kernel(std::string_view name) const;
  std::span<const DeviceVariable> variables() const;
  const DeviceVariable* find_variable(std::string_view name) const;
  /// 90 for `.target sm_90a`.
  int target_sm() const;

  /// Throws the `Fault` that `launch` would throw before it began, or one for a block that lacks the registers.
  /// Gives whether the kernel polls memory, and so might wait for something outside it.
  bool check(const Kernel& kernel, const Launch& launch) const;

  /// Why `launch` would refuse this kernel whatever its size: the first instruction that is not emulated.
  std::optional<std::string> refusal(const Kernel& kernel) const;

  /// The registers that ptxas gives each thread of the kernel. Nothing if no cubin or installed ptxas says.
  std::optional<std::uint32_t> registers(const Kernel& kernel) const;

  /// Runs one of `kernels()` to its end. Throws `Fault`.
  void launch(const Kernel& kernel, const Launch& launch) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// How many blocks of this shape one multiprocessor holds. Registers are not counted here.
int resident_blocks(Chip chip, std::uint32_t threads, std::size_t shared_bytes);

/// How many threads, in whole warps, one multiprocessor has the registers for.
std::uint32_t threads_for_registers(Chip chip, std::uint32_t registers_each);

}  // namespace ptxact::executor
