// What a caller can see of a launch while it runs, and how it can make the launch run otherwise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ptxact/executor/program.hpp>
#include <ptxact/lanes.hpp>
#include <string>
#include <string_view>

namespace ptxact {
struct Matrices;
struct TensorForm;
}  // namespace ptxact

namespace ptxact::executor {

struct Routine;

/// An instruction of a loaded program. It lasts as long as that does.
struct CodePlace {
  const Routine* routine = nullptr;
  const Instruction* instruction = nullptr;

  /// The instruction with its PTX line, and its source line if that is known.
  std::string describe() const;
  /// `st.global.f32`.
  std::string_view opcode() const;
};

/// One thread's write to global memory.
struct Store {
  /// A `rounded_sum` is an atomic addition of floating-point values.
  enum class Kind : std::uint8_t { plain, atomic, rounded_sum };

  std::uint64_t address = 0;
  std::size_t size = 0;
  Kind kind = Kind::plain;
  ThreadPlace thread;
  CodePlace place;
};

/// For `Launch::observer`, with one CPU thread.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Some threads are about to compute a form that their instruction names. True asks for `computed`.
  virtual bool computing(const Form& /*form*/, std::size_t /*threads*/) { return false; }
  /// Gives the result that the thread goes on with.
  virtual std::uint64_t computed(const Form& /*form*/, const Operands& /*operands*/, std::uint64_t result) {
    return result;
  }
  virtual void multiplying(const TensorForm& /*form*/, const Matrices& /*matrices*/) {}
  virtual void storing(const Store& /*store*/) {}

  /// What a GPU leaves to chance comes out otherwise: blocks run from the last to the first, the threads of a store or
  /// an atomic go in falling order, and the clocks, `%smid`, `%warpid` and `%gridid` read other values.
  bool runs_otherwise = false;
  /// Runs only the cluster that has this block, unless blocks may wait for each other. The launch then ends with a
  /// fault of the kind `interrupted`, if it has more.
  std::optional<Dim3> only_block;
};

}  // namespace ptxact::executor
