// Other PTX for a merge, or for its absence, to put to ptxas.
#pragma once

#include <map>
#include <vector>

#include "passes.hpp"

namespace ptxact::executor::rewrites {

class Respeller {
 public:
  /// Either factor can carry a minus sign, and the bytes agree only for the one that ptxas chose.
  enum class Sign : std::uint8_t { on_usual_factor, on_other_factor };

  explicit Respeller(const Rewriter& rewriter, Sign sign = Sign::on_usual_factor) : rewriter_(rewriter), sign_(sign) {}

  /// Keeps a sum or a product out of every merge.
  Respeller& pin(Index instruction);
  /// Writes the `fma` that a sum stands for.
  Respeller& fuse(Index sum, const Fusion& fusion);
  /// Pins a sum, and gives some of its readers the `fma` in its place.
  Respeller& split(Index sum, const FusedCopy& copy);

  /// Nothing if PTX has no way to spell one of them.
  std::optional<std::vector<Respelling>> changes() const;

 private:
  /// The statements that compute the `fma` into `result`.
  std::string fused_text(Index sum, const Fusion& fusion, const Operand& result);

  const Rewriter& rewriter_;
  Sign sign_;
  std::map<Index, Respelling> changes_;
  bool is_spelled_ = true;
};

/// The instruction's operands, with `value` wherever it reads the register `replaced`.
std::vector<Operand> operands_reading(const Instruction& instruction, const Operand& replaced, const Operand& value);

}  // namespace ptxact::executor::rewrites
