// What passes between the front end, which the user talks to, and the agent in each process that launches kernels.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace ptxact::debugger {

/// A command cannot be done. The text is for the user, and the session goes on.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Point = std::array<std::uint32_t, 3>;

/// `(1,0,0)`.
std::string to_text(Point point);
/// The `rank`th point of `extent`, with x changing fastest, and the reverse.
Point point_at(Point extent, std::uint64_t rank);
std::uint64_t rank_of(Point extent, Point point);

struct Location {
  enum class Kind : std::uint8_t { line, function, pattern, ptx_line };

  Kind kind = Kind::line;
  /// A file, which is empty for the kernel's own; a function; or a regular expression for functions.
  std::string name;
  std::uint32_t line = 0;

  friend bool operator==(const Location&, const Location&) = default;
};

struct Trap {
  int number = 0;
  Location location;
  std::string condition;

  friend bool operator==(const Trap&, const Trap&) = default;
};

/// Where kernels are to stop, apart from faults and findings.
struct Traps {
  std::vector<Trap> breakpoints;
  bool at_launch = false;
  /// Wherever a kernel is now, or where the next one begins.
  bool at_once = false;

  friend bool operator==(const Traps&, const Traps&) = default;
};

/// How far to go before stopping again.
enum class Motion : std::uint8_t {
  proceed,
  next,
  step,
  finish,
  step_instruction,
  next_instruction,
  /// The stop is not to count, so the last motion goes on.
  as_before,
};

/// A thread, by its rank in the stopped block, and one of its frames, where 0 is the innermost.
struct Focus {
  int thread = 0;
  int frame = 0;
};

struct Request {
  enum class Kind : std::uint8_t {
    // This may come at any time, and gets no answer.
    traps,
    // These end the stop, if they are answered without an error.
    resume,
    go_to_block,
    // These only look.
    frames,
    arguments,
    locals,
    registers,
    evaluate,
    children,
    across_warp,
    type_of,
    threads,
    disassemble,
    /// Finds the one breakpoint of `traps` in this kernel.
    locate,
  };

  Kind kind = Kind::traps;
  Focus focus;
  /// An expression, or the names of registers.
  std::string text;
  /// A letter of `print/x`, or empty.
  std::string format;
  /// For `evaluate` and `finish`, the N of the `$N` that is to name the result, or 0. For `children`, a
  /// `Shown::reference`. For `go_to_block`, the thread to look at there.
  int number = 0;
  /// Of the children, or of the frames. A count of 0 is all.
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  Motion motion = Motion::proceed;
  Point block{};
  Traps traps;
};

/// A variable or an expression with its value.
struct Shown {
  std::string name;
  std::string value;
  std::string type;
  /// If not 0, it has children, which can be asked for until the stop ends.
  int reference = 0;
  /// For an array.
  std::uint64_t length = 0;
};

struct Place {
  std::string function;
  /// Empty if the code has no lines.
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t ptx_line = 0;
  std::string instruction;
};

struct StackFrame {
  Place place;
  bool is_inlined = false;
  std::vector<Shown> arguments;
};

/// Consecutive threads that are at one place.
struct ThreadRange {
  int first = 0;
  int last = 0;
  std::string state;
  Place place;
};

struct Stop {
  enum class Reason : std::uint8_t { breakpoint, step, launch, pause, block, finding, fault };

  Reason reason = Reason::step;
  /// Those that were hit.
  std::vector<int> breakpoints;
  /// The fault or the finding, or an error in a condition.
  std::string message;
  /// After `finish`, the function's result.
  std::string returned;
  std::string kernel;
  std::uint64_t launch = 0;
  Point grid_size{};
  Point block_size{};
  Point block{};
  int thread = 0;
  /// The innermost that is the user's own, and not in a header of the toolkit.
  int frame = 0;
  /// A step has ended in the call that it began in.
  bool is_same_frame = false;
};

struct Message {
  enum class Kind : std::uint8_t {
    answer,
    stop,
    note,
    /// The breakpoint `number` has code, at `frames[0]`.
    resolved,
  };

  Kind kind = Kind::answer;
  /// An answer's error, or a note.
  std::string text;
  int number = 0;
  Stop stop;
  std::vector<StackFrame> frames;
  std::vector<Shown> values;
  std::vector<ThreadRange> threads;
  /// Why some values are missing.
  std::string remark;
};

}  // namespace ptxact::debugger
