// What a debugger sees of a launch. It can look, and wait for as long as it likes, but it can change nothing.
//
// Every call is virtual, so that a debugger can be a library of its own which is loaded only when it is wanted.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ptxact/executor/program.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor {

/// A module's `.section` data and `.loc` directives. The address of a piece of code is its line in the PTX.
struct DebugData {
  /// One `.loc`, which holds until the next.
  struct Row {
    std::uint32_t address = 0;
    /// The address at which its function begins.
    std::uint32_t function = 0;
    SourceLocation source;
    /// For code that was inlined: the row of the call, and the function's name.
    std::optional<std::uint32_t> call;
    std::string inlined_name;
  };

  /// In a section, the address of `symbols[i]` is `(i + 1) << symbol_shift`.
  static constexpr int symbol_shift = 32;

  /// By name, such as `.debug_info`.
  std::map<std::string, std::string> sections;
  std::vector<std::string> symbols;
  std::vector<Row> rows;
};

struct DebuggedFunction {
  const Module* module = nullptr;
  const Function* function = nullptr;
  /// Among the program's modules.
  std::size_t module_number = 0;
};

class DebuggedKernel {
 public:
  virtual ~DebuggedKernel() = default;

  /// The kernel, then each function that it may call. They last as long as the program.
  virtual std::span<const DebuggedFunction> functions() const = 0;
  /// Reads the module's whole text. Throws `ParseError`.
  virtual DebugData debug_data(std::size_t module_number) const = 0;
  virtual std::string text_of(std::size_t function, const Instruction& instruction) const = 0;
  /// For whatever the debugger wants to keep as long as the program.
  virtual std::shared_ptr<void>& program_notes() const = 0;
};

/// By their ranks in a block.
using Threads = std::bitset<1024>;

/// A function that some threads are in.
struct Call {
  /// In `DebuggedKernel::functions`.
  std::size_t function = 0;
  /// In the function's body: the next to run, or in a caller the call.
  std::uint32_t instruction = 0;
  /// The machine's own.
  const void* frame = nullptr;
  std::uint32_t step = 0;
};

/// Threads that are at one place.
struct ThreadGroup {
  enum class State : std::uint8_t { running, ready, waiting };

  State state = State::running;
  Threads threads;
  /// The innermost first.
  std::vector<Call> calls;
};

class DebuggedBlock {
 public:
  virtual ~DebuggedBlock() = default;

  virtual Dim3 index() const = 0;
  /// The blocks of its cluster, itself among them.
  virtual std::vector<std::unique_ptr<DebuggedBlock>> cluster() const = 0;
  /// Threads that have exited are in none.
  virtual std::vector<ThreadGroup> groups() const = 0;
  /// The innermost call of the threads that run, during `LaunchDebugger::before`. It is far cheaper than `groups`.
  virtual Call running_call() const = 0;

  /// One of `Function::registers`. Nothing if its value has not been kept.
  virtual std::optional<std::uint64_t> read_register(int thread, const Call& call, std::uint32_t index) const = 0;
  /// The generic address of a variable that the call's function can name.
  virtual std::optional<std::uint64_t> address_of(const Call& call, std::string_view name) const = 0;
  /// The value of a parameter that has no address because the machine holds it in a register.
  virtual std::optional<std::uint64_t> held_value(int thread, const Call& call, std::string_view name) const = 0;
  /// At a generic address. False if the thread could not read them all.
  virtual bool read(int thread, std::uint64_t address, std::span<std::byte> bytes) const = 0;
};

/// Follows one launch. Several CPU threads may call it at once, unless it `follows` from the start.
class LaunchDebugger {
 public:
  virtual ~LaunchDebugger() = default;

  /// Whether `before` is wanted. If so at the start, blocks run in order on one CPU thread and every register is kept.
  /// It is asked again before each turn.
  virtual bool follows() = 0;
  /// Otherwise a `-G` function still keeps these, by index. The answer for a function must never change.
  virtual std::vector<std::uint32_t> named_registers(std::size_t function) = 0;

  /// Some threads are about to run an instruction.
  virtual void before(const DebuggedBlock& block, std::size_t function, std::uint32_t instruction,
                      const Threads& threads) = 0;
  /// `block` is of the cluster that ran last. The message names the threads.
  virtual void found(const DebuggedBlock& block, std::string_view message) = 0;
  virtual void faulted(const DebuggedBlock& block, const Fault& fault) = 0;
};

class Debugger {
 public:
  virtual ~Debugger() = default;

  /// The arguments outlive the result.
  virtual std::unique_ptr<LaunchDebugger> begin(const DebuggedKernel& kernel, const Launch& launch) = 0;
};

}  // namespace ptxact::executor
