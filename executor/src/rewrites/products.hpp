// Questions about products and what reads them, which several passes ask.
#pragma once

#include <array>
#include <optional>
#include <ptxact/executor/rewrites.hpp>
#include <vector>

#include "values.hpp"

namespace ptxact::executor::rewrites {

/// A product as one source of an instruction that reads it.
struct Fusion {
  Index product = none;
  Index source = 0;
  /// In a sum, whether the product counts as negative.
  bool negated = false;

  friend bool operator==(const Fusion&, const Fusion&) = default;
};

/// Up to 13.0, ptxas fuses f32x2 whatever its rounding modifiers and `--fmad` say.
inline bool always_fuses(const FloatType* type, const RewriteOptions& options) {
  return type == &f32x2 && options.release <= Release{13, 0};
}

/// Whether the instruction is a live multiply that any ptxas may merge with what reads it; or that this one may.
bool is_loose_product(const Values& values, Index instruction);
bool is_loose_product(const Values& values, Index instruction, const RewriteOptions& options);

/// A factor that takes no register costs nothing to keep, so ptxas then fuses beyond the basic block.
bool has_free_factor(const Values& values, Index product);

/// The live instructions that read a product, through changes of its sign.
struct Readers {
  Readers(const Values& values, Index product, const FloatType& type, bool flushes);

  std::vector<Index> instructions;
  /// Where it meets other values of its register.
  std::vector<Index> merges;
};

inline bool is_sum(const Instruction& instruction) {
  return is(instruction, Mnemonic::add, Mnemonic::sub) && instruction.operands.size() == 3;
}

/// Whether the instruction is an add or a subtraction with the product's type, rounding and `.ftz`.
bool can_take_product(const Values& values, Index instruction, const FloatModifiers& product,
                      const RewriteOptions& options);

/// Of the `fma` that a sum with these modifiers becomes.
std::string fused_opcode(const FloatModifiers& sum);

/// What gives each operand of a sum, be it a product or not.
std::array<Fusion, 2> terms_of(const Values& values, Index sum);

/// Whether the sum, with this product, is `2 * x - x` or its negation.
bool cancels(const Values& values, Index sum, const Fusion& fusion);

/// The exponent of an f32 that is a power of two from 1/8 to 8.
std::optional<int> scale_of(std::uint64_t factor);
/// The exponent of that kind by which a multiply scales the value `product`; nothing if it is anything else.
std::optional<int> scale_of(const Values& values, Index reader, Index product);

/// The converters to 64 bits cannot flush. Where that would show, ptxas puts a flushing multiply by 1 before them.
bool flushes_by_multiply(const Instruction& instruction);

}  // namespace ptxact::executor::rewrites
