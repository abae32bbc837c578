// Adds instructions to PTX with which one block's threads log every result. That works on a GPU as on the executor, so
// two logs show the first instruction at which the two part.
#pragma once

#include <cstdint>
#include <ptxact/executor/program.hpp>
#include <ptxact/form.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor {

/// The `.global` variable that holds the log. Each thread has a `LogHeader` in it, and then `capacity` entries.
inline constexpr std::string_view log_variable = "ptxact_log";

struct LogHeader {
  /// Of the thread's results, kept or not.
  std::uint64_t count = 0;
  /// How many to pass over before the first that is kept.
  std::uint64_t skipped = 0;
};

struct LogEntry {
  /// In `LoggedPtx::sites`, counting from 1.
  std::uint64_t site = 0;
  std::uint64_t value = 0;
};

struct LoggedRegister {
  std::string name;
  /// Counts through all the module's functions.
  std::size_t number = 0;
  Shape shape;
};

/// One result of one instruction.
struct LogSite {
  enum class Kind : std::uint8_t {
    computed,     ///< From the thread's own `sources` alone.
    matrix,       ///< From those of other threads too.
    transferred,  ///< From memory, or from another thread.
    unspecified,  ///< It may rightly differ between two runs, as an address does.
  };

  Kind kind = Kind::unspecified;
  /// The instruction with its PTX line, and its source line if that is known.
  std::string place;
  bool is_first_result = true;
  LoggedRegister result;
  std::vector<LoggedRegister> sources;
};

struct LogRequest {
  Dim3 block_index;
  std::size_t threads = 0;
  std::size_t capacity = 0;
  /// If not, ptxas can still fuse a product into a sum, whose sources are then the factors.
  bool logs_products = true;
};

struct LoggedPtx {
  std::string text;
  std::vector<LogSite> sites;
  std::size_t register_count = 0;
};

/// Throws `ParseError`.
LoggedPtx add_result_log(std::string_view ptx, const LogRequest& request);

/// `0x3c004000 (2, 1)`.
std::string describe_bits(std::uint64_t bits, Shape shape);

}  // namespace ptxact::executor
