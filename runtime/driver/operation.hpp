// Under `--check`: a launch, a copy or the like, with what is sure to be over before it starts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <ptxact/executor/footprint.hpp>
#include <ptxact/executor/memory.hpp>
#include <string>
#include <vector>

namespace ptxact::runtime {

/// A vector clock. Operations form chains, in which each follows the last, and this counts those of each that are over.
class Moment {
 public:
  std::uint64_t operator[](std::size_t chain) const { return chain < counts_.size() ? counts_[chain] : 0; }

  void advance(std::size_t chain) {
    counts_.resize(std::max(counts_.size(), chain + 1));
    ++counts_[chain];
  }
  void join(const Moment& other) {
    counts_.resize(std::max(counts_.size(), other.counts_.size()));
    for (std::size_t chain = 0; chain < other.counts_.size(); ++chain)
      counts_[chain] = std::max(counts_[chain], other[chain]);
  }
  bool is_within(const Moment& other) const {
    for (std::size_t chain = 0; chain < counts_.size(); ++chain) {
      if (counts_[chain] > other[chain]) return false;
    }
    return true;
  }

 private:
  std::vector<std::uint64_t> counts_;
};

struct Operation {
  enum class Kind : std::uint8_t { launch, copy, allocation, release };

  /// `written by kernel fill in stream 5 at ...`.
  std::string describe(executor::Touch touch, std::uint64_t address) const;

  Kind kind = Kind::launch;
  /// `stream 5`, or `a graph`.
  std::string where;
  executor::Footprint footprint;
  /// As it ends.
  Moment moment;
  std::size_t chain = 0;
  /// It has spun until something outside it changed memory.
  bool has_waited = false;
  /// See `CopyWork`.
  bool may_return_early = false;
  /// Counts them as they are queued.
  std::uint64_t number = 0;
  /// How many operations had ended when it was queued, and when it ended itself.
  std::uint64_t ended_when_queued = 0;
  std::uint64_t rank = 0;
};

/// `byte 8 of an allocation of 64 bytes`.
std::string describe_byte(const executor::Range& range, std::uint64_t address);

}  // namespace ptxact::runtime
