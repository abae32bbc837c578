// How any process under `ptxact emulate` reports to the summary and the exit status that close the run.
//
// The ledger is shared memory. So it needs no file, folder or descriptor that a program could take away, and keeps
// what a process wrote however that process ends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::runtime {

/// The numbers are those of `extensions.h`.
enum class Report : std::uint8_t {
  finding = 1,  ///< Turns exit status 0 into 1.
  refusal,      ///< Turns it into 3.
  // These are outside the promise of a GPU's bits. They are counted by their text, which is a name.
  cublas_call,
  cpu_operator,
  unproven_kernel,
  // These are what `--check` has found, and do not change the status.
  note,
  suppressed,
};

struct Reported {
  Report kind = Report::finding;
  std::string text;
  std::uint64_t count = 0;
};

/// A finding or a refusal is also said at once, the first time that this process reports it.
void report(Report kind, std::string_view text);

/// For a finding that is no fault, and so can be suppressed.
void report_finding(std::string_view text);

void count_checked_launch();
/// 1 as a launch that is to be checked is queued, and -1 when its turn is over.
void count_queued_launches(int change);

bool is_under_emulate();

/// The findings and refusals that this process has reported, or reported again, since the last call.
std::vector<Reported> take_reports();

/// A `PTXACT_` variable. If a program has cleared the environment, it is the value that `ptxact emulate` set.
std::string run_variable(const char* name);

/// The ledger of one `ptxact emulate`. A process under several of them reports to each.
class Ledger {
 public:
  /// Puts it in the environment, and keeps the `PTXACT_` variables as they are now. Throws `std::system_error`.
  Ledger();

  /// Equal reports of all processes are one, in the order of their first coming.
  std::vector<Reported> reports() const;
  /// Right even if there were too many reports to keep them all.
  std::uint64_t total(Report kind) const;
  std::uint64_t checked_launches() const;
  /// Those that a process left in its queues.
  std::int64_t queued_launches() const;
  /// Whether another process may still report.
  bool is_in_use() const;

  struct Book;

 private:
  int id_;
  Book* book_;
};

}  // namespace ptxact::runtime
