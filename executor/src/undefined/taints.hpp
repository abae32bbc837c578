// Which bits are undefined, and where they came from.
#pragma once

#include <cstdint>
#include <string_view>

#include "padding.hpp"
#include "tools/tools.hpp"

namespace ptxact::executor {

/// 0 for a defined value. Otherwise the site that made it, and in the low 14 bits the cluster's thread that ran that.
using Taint = std::uint32_t;
/// The bits were loaded, or have been packed, along with defined ones, and have only been moved since.
inline constexpr Taint may_be_padding = 1U << 15;
/// They have been through arithmetic.
inline constexpr Taint is_computed = 1U << 14;
/// For bytes of memory that nothing has written.
inline constexpr Taint unwritten = UINT32_MAX;

constexpr Taint computed(Taint taint) { return taint == 0 ? 0 : (taint & ~may_be_padding) | is_computed; }

/// Of a value of at most 8 bytes. Both are 0 if it is defined.
struct Undefined {
  Taint taint = 0;
  std::uint64_t bits = 0;
};

bool is_zero(const void* bytes, std::size_t size);

inline constexpr std::string_view is_output = "is written to global memory";

struct ValueFacts {
  explicit ValueFacts(Site where);

  Site site;
  Mnemonic mnemonic = Mnemonic::unknown;
  /// What becomes of the memory that a call of the system, or a copy, reads.
  std::string_view use_of_reads;
  /// For a load, once it has given an undefined value.
  mutable std::optional<std::optional<CopiedObject>> copied;
};

/// Makes taints, and reports them.
class Origins {
 public:
  explicit Origins(const Cluster& cluster) : cluster_(cluster) {}

  /// Of the current step.
  const ValueFacts& facts(const Block& block) { return sites_.of(block); }
  const ValueFacts& birth_of(Taint taint) const { return sites_[static_cast<std::uint16_t>(taint >> 16)]; }

  /// A read of unwritten memory makes an undefined value.
  Taint born(const Block& block, int thread, Taint taint = unwritten) {
    return taint != unwritten ? taint : Taint{sites_.current(block)} << 16 | cluster_thread(block, thread);
  }

  void require_defined(const Block& block, int thread, Taint taint, std::string_view use);
  /// Padding may go anywhere.
  void require_output(const Block& block, int thread, Taint taint, std::string_view use = is_output) {
    if ((taint & may_be_padding) == 0) require_defined(block, thread, taint, use);
  }

 private:
  const Cluster& cluster_;
  Sites<ValueFacts> sites_;
  Reported reported_;
};

}  // namespace ptxact::executor
