// Where ptxas may give an instruction other bits than we do, the kernel tests whether that shows in this launch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes.hpp"

namespace ptxact::executor::rewrites {

/// Builds code that runs just before one instruction.
class Check {
 public:
  /// Those in which the instruction's guard holds, or all that come to it.
  enum class Threads : std::uint8_t { under_guard, all };

  Check(Rewriter& rewriter, Index at) : rewriter_(rewriter), at_(at) {}

  /// What source `k` of a plain instruction held when it last ran.
  Operand source(Index instruction, Index k);
  /// What a plain instruction gave, or is about to give, or would give with another opcode.
  Operand result(Index instruction, std::string_view opcode = {});
  Operand compute(std::uint16_t bits, std::string_view opcode, std::vector<Operand> sources) {
    return rewriter_.editor.compute_before(at_, bits, opcode, std::move(sources));
  }

  /// Each of these gives a predicate. The first operand of `differ` is a register.
  Operand differ(const Operand& a, const Operand& b);
  Operand is_nan(const Operand& single) { return compute(1, "testp.notanumber.f32", {single}); }
  Operand is_subnormal(const Operand& number, const FloatType& type);
  Operand both(const Operand& p, const Operand& q) { return compute(1, "and.pred", {p, q}); }

  /// Adds a case in which it shows.
  Check& when(const Operand& predicate);
  /// Refuses a launch in which a thread meets one of those cases or, if there are none, the instruction at all.
  void refuse(std::string doubt, Threads threads = Threads::under_guard);

 private:
  Rewriter& rewriter_;
  Index at_;
  std::optional<Operand> shows_;
};

}  // namespace ptxact::executor::rewrites
