// The passes, in the order in which they run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "editor.hpp"
#include "products.hpp"
#include "ptxact/executor/rewrites.hpp"
#include "values.hpp"

namespace ptxact::executor::rewrites {

/// Keeps local memory in registers, if the function only ever addresses it by constants.
void promote_local_memory(Function& function);

/// The instructions from `first` to `last` stand for `original`.
struct Expansion {
  Index first = 0;
  Index last = 0;
  Instruction original;
};

/// Spells out approximate divisions and reciprocals, so that the other passes see the multiply at their end.
std::vector<Expansion> expand_divisions(Function& function);

/// What an instruction may do with the products that it reads.
struct Question {
  std::vector<Fusion> choices;
  /// It may also take a product that reaches it round a loop or through memory, or be changed in some other way.
  bool has_hidden_choice = false;
  /// Our rules do not say for certain.
  bool is_open = false;
  /// ptxas may make copies of it, which need not choose alike.
  bool may_be_copied = false;
};

/// A second copy of a sum, which takes a product where the first does not.
struct FusedCopy {
  Fusion fusion;
  std::vector<Index> readers;
};

/// What the passes after the analysis share.
class Rewriter {
 public:
  Rewriter(Function& function, const Module& whole, const RewriteOptions& wanted, std::vector<Expansion> expanded)
      : options(wanted),
        module(whole),
        expansions(std::move(expanded)),
        values(analyse(function, wanted.fuse)),
        editor(function) {}

  const Instruction& at(Index instruction) const { return values.function.body[instruction]; }
  /// The one that the instruction is part of, or null.
  const Expansion* expansion_of(Index instruction) const;

  /// An operand that holds, from then on, what this one held when its instruction last ran.
  Operand keep(OperandPlace place);

  void report(Index instruction, std::string description);

  /// The machine code of the kernel after these changes to its text. Nothing if ptxas cannot say.
  std::optional<CodeHash> code_with(std::span<const Respelling> changes);
  /// Whether they leave the machine code as it is, which proves that it already does what they spell out.
  bool ptxas_agrees(std::span<const Respelling> changes);
  /// ptxas may make different code of the same text, by the addresses that it runs at. The first call assembles the
  /// function several times more, with spaces after this instruction, and says whether that found other code.
  bool find_other_codes(Index instruction);
  /// If so, a change of the machine code proves nothing.
  bool has_several_codes() const { return original_codes_.size() > 1; }
  /// Why ptxas cannot be asked about this function, or nothing.
  const std::string& obstacle() const { return obstacle_; }
  Respelling respell(Index instruction, std::string_view opcode, std::vector<Operand> operands) const;

  const RewriteOptions& options;
  const Module& module;
  const std::vector<Expansion> expansions;
  const Values values;
  Editor editor;
  std::vector<Rewrite> reports;
  /// The product that each add, multiply or conversion takes.
  std::map<Index, Fusion> fusions;
  std::map<Index, FusedCopy> fused_copies;
  /// The instructions for which neither our rules nor ptxas could say.
  std::map<Index, Question> unsettled;
  /// The values that checks read, which must therefore still be computed.
  std::set<Index> checked_values;

 private:
  std::map<std::pair<Index, Index>, Operand> kept_;
  std::set<CodeHash> original_codes_;
  bool has_repeated_ = false;
  std::string obstacle_;
  int runs_ = 0;
};

/// Puts the constants of expansions in place.
void settle_constants(Rewriter& rewriter);

/// Merges a reciprocal with the approximations round it.
void simplify_approximations(Rewriter& rewriter);

/// Enters in `fusions` the products that our rules fuse into adds.
void predict_fusing(Rewriter& rewriter);

/// The f32 products that no add takes.
std::vector<Index> products_left(const Rewriter& rewriter);

/// Enters those of the rest that go into a multiply by a small power of two, or take the `.ftz` of a conversion.
void predict_scaling(Rewriter& rewriter);

/// Each instruction of that kind that reads a product. ptxas moves, copies and removes code by costs that we do not
/// know, and the questions that this could bear on are open.
std::map<Index, Question> question_sums(const Rewriter& rewriter);
std::map<Index, Question> question_scales(Rewriter& rewriter);

/// Puts the open questions to ptxas, corrects `fusions`, and enters in `unsettled` what it does not answer.
void settle(Rewriter& rewriter, const std::map<Index, Question>& questions);

/// Spells out each merge, and checks each unsettled one as it runs.
void make_fusions(Rewriter& rewriter);

/// Checks, as it runs, each multiply by a parameter, in a function that `gets_scale`.
void check_passed_scales(Rewriter& rewriter);

/// Makes `neg.f32` and `abs.f32` mere changes of one bit where ptxas folds them into what reads them.
void absorb_signs(Rewriter& rewriter);

/// Checks, as it runs, the code that ptxas may assemble wrongly.
void check_for_miscompiles(Rewriter& rewriter);
/// The part of that which concerns an instruction and one that gives it an operand.
void check_for_miscompiled_pairs(Rewriter& rewriter, Index second);
/// The part that concerns a selection between values of 16 bits, or a guard on one.
void check_for_miscompiled_halves(Rewriter& rewriter, Index at);

/// Takes out each product that nothing reads any more.
void remove_fused_products(Rewriter& rewriter);

/// Puts back each expansion that no pass has changed, since one instruction runs faster.
void collapse(Rewriter& rewriter);

}  // namespace ptxact::executor::rewrites
