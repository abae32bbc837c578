// The passes, in the order in which they run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "editor.hpp"
#include "ptxact/executor/rewrites.hpp"
#include "values.hpp"

namespace ptxact::executor::rewrites {

/// Keeps local memory in registers, if the function only ever addresses it by constants. Returns those registers.
std::set<Index> promote_local_memory(Function& function);

/// The instructions from `first` to `last` stand for `original`.
struct Expansion {
  Index first = 0;
  Index last = 0;
  Instruction original;
};

/// Spells out approximate divisions and reciprocals, so that the other passes see the multiply at their end.
std::vector<Expansion> expand_divisions(Function& function);

/// What the passes after the analysis share.
class Rewriter {
 public:
  Rewriter(Function& function, const RewriteOptions& wanted, int module_target)
      : options(wanted), target(module_target), values(analyse(function, wanted.fuse)), editor(function) {}

  const Instruction& at(Index instruction) const { return values.function.body[instruction]; }

  /// An operand that holds, from then on, what this one held when its instruction last ran.
  Operand keep(OperandPlace place);

  void report(Index instruction, std::string description, bool uncertain = false);

  const RewriteOptions& options;
  const int target;
  const Values values;
  Editor editor;
  std::vector<Rewrite> reports;
  /// The adds and multiplies whose choice of a product is made.
  std::set<Index> fused;

 private:
  std::map<std::pair<Index, Index>, Operand> kept_;
};

/// Puts the constants of expansions in place.
void settle_constants(Rewriter& rewriter, const std::vector<Expansion>& expansions);

/// Fuses multiplies into adds, and into multiplies by small powers of two.
void fuse(Rewriter& rewriter);

/// Makes `neg.f32` and `abs.f32` mere changes of one bit where ptxas folds them into what reads them.
void absorb_signs(Rewriter& rewriter, const std::vector<Expansion>& expansions);

/// Reports the products whose fusing depends on whether ptxas unrolls a loop.
void report_unrolling(Rewriter& rewriter);

/// Reports the products whose fusing depends on whether ptxas moves code between basic blocks, or on when it takes
/// local memory into registers.
void report_motion(Rewriter& rewriter, const std::set<Index>& local_slots);

/// Puts back each expansion that no pass has changed, since one instruction runs faster.
void collapse(Editor& editor, const std::vector<Expansion>& expansions);

/// Whether the instruction is a live multiply that ptxas may merge with what reads it.
bool is_loose_product(const Values& values, Index instruction);

/// The live instructions that read a product, through changes of its sign.
struct Readers {
  Readers(const Values& values, Index product, const FloatType& type, bool flushes);

  std::vector<Index> instructions;
  bool enters_merge = false;
};

/// The exponent, from -3 to 3, by which a multiply scales the value `product`; 0 if it is anything else.
int scale_of(const Values& values, Index reader, Index product);

/// Whether the instruction is an add or a subtraction with the product's type, rounding and `.ftz`.
bool can_take_product(const Values& values, Index instruction, const FloatModifiers& product);

}  // namespace ptxact::executor::rewrites
