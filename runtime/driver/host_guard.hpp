// Finds a host that touches pinned or managed memory before it has waited for the work that uses it.
//
// Here that work has run already. Its pages are protected until the host waits, except while other work runs.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "operation.hpp"

namespace ptxact::runtime {

/// All but `takes_fault` need the driver's lock.
class HostGuard {
 public:
  /// While the operation's task still runs.
  void watch(const std::shared_ptr<const Operation>& operation, const executor::Memory& memory);
  /// The host has waited for all that is over by then.
  void release(const Moment& moment);
  void forget(std::uint64_t address, std::size_t size);

  void task_starts();
  void task_ends();

  /// For the signal's handler. If it gives true, the access may be tried again.
  bool takes_fault(std::uint64_t address);

 private:
  struct Pages {
    /// Pages that are only read come first, so that the stronger protection is set last.
    bool are_written = false;
    std::uint64_t first = 0, end = 0;
    std::size_t chain = 0;

    friend auto operator<=>(const Pages&, const Pages&) = default;
  };
  struct User {
    std::shared_ptr<const Operation> operation;
    executor::Range range;
  };

  void protect();
  void unprotect();
  template <class Predicate>
  void remove_if(const Predicate& is_over);
  bool reports(std::uint64_t address, bool is_known_write);

  std::mutex mutex_;
  std::map<Pages, User> watched_;
  int running_ = 0;
  bool is_protecting_ = false;
  /// Pages that the host has touched since they were protected, and whether it may now write them too.
  std::map<std::uint64_t, bool> opened_;
  std::set<std::string> reported_;
};

/// False if the program has put a handler of its own in place of the driver's.
bool handles_host_faults();
/// Within that handler: `by the host at FILE+OFFSET`, as `addr2line` takes them.
std::string describe_host_access();

}  // namespace ptxact::runtime
