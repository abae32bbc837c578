// ptxas fuses a second time, after it has hoisted code out of loops, sunk it towards its uses and recomputed what is
// cheap. Those moves follow its estimates of register pressure, so we can only say where they might matter.
#include <fmt/core.h>

#include "passes.hpp"

namespace ptxact::executor::rewrites {
namespace {

class Motion {
 public:
  explicit Motion(Rewriter& rewriter)
      : rewriter_(rewriter),
        values_(rewriter.values),
        can_sink_(values_.steps.size()),
        loop_blocks_before_(values_.flow.order.size() + 1) {
    std::for_each(values_.order.rbegin(), values_.order.rend(),
                  [&](Index i) { can_sink_[i] = is_needed_only_later(i); });
    for (std::size_t rank = 0; rank < values_.flow.order.size(); ++rank) {
      loop_blocks_before_[rank + 1] =
          loop_blocks_before_[rank] + (values_.flow.blocks[values_.flow.order[rank]].in_loop ? 1 : 0);
    }
  }

  void run(const std::set<Index>& local_slots) {
    std::set<Index> stored;
    for (const Index i : values_.order) {
      if (!values_.steps[i].plain || !local_slots.contains(rewriter_.at(i).operands[0].index)) continue;
      const Value& value = values_.source(i, 0);
      stored.insert(value.signed_copy ? value.signed_copy->of : values_.read(i, 0));
    }
    for (const Index i : values_.order) {
      if (is_loose_product(values_, i)) examine(i, stored.contains(values_.steps[i].results[0]));
    }
  }

 private:
  /// An instruction that ptxas guards with a branch, or expands into several, is in a block of its own.
  bool is_apart(Index from, Index reader) const {
    const Instruction& instruction = rewriter_.at(reader);
    return values_.steps[reader].region != values_.steps[from].region ||
           (values_.steps[reader].guard != none && !is_arithmetic(instruction) && instruction.name() != "bra");
  }

  bool is_needed_only_later(Index i) const {
    const Step& step = values_.steps[i];
    const Instruction& instruction = rewriter_.at(i);
    if (instruction.name() == "st") return instruction.has("param");
    if (!step.live || !is_arithmetic(instruction) || expands_to_branches(instruction)) return false;
    const auto is_later = [&](Index index) {
      const Value& value = values_.all[index];
      return std::ranges::all_of(value.readers, [&](Index reader) { return is_apart(i, reader) || can_sink_[reader]; });
    };
    return std::ranges::all_of(step.results, is_later) && std::ranges::all_of(step.merged, is_later);
  }

  bool touches_loop(Index a, Index b) const {
    const auto rank_of = [&](Index i) { return values_.flow.blocks[values_.flow.block_of[i]].rank; };
    return loop_blocks_before_[std::max(rank_of(a), rank_of(b)) + 1] !=
           loop_blocks_before_[std::min(rank_of(a), rank_of(b))];
  }

  void examine(Index product, bool is_stored) {
    const FloatModifiers modifiers(rewriter_.at(product));
    const Index result = values_.steps[product].results[0];
    const Readers readers(values_, result, *modifiers.type, modifiers.flushes);
    const auto can_leave = [&](Index reader) { return is_apart(product, reader) || can_sink_[reader]; };
    const auto can_join = [&](Index reader) {
      return is_apart(product, reader) && (can_sink_[reader] || touches_loop(product, reader));
    };
    const bool may_move = readers.enters_merge ||
                          (readers.instructions.size() == 1 ? can_join(readers.instructions[0])
                                                            : std::ranges::any_of(readers.instructions, can_leave));
    for (const Index reader : readers.instructions) {
      const bool could_take = can_take_product(values_, reader, modifiers) ||
                              (modifiers.type == &f32 && scale_of(values_, reader, result) != 0);
      if (!could_take) continue;
      if (is_stored) {
        doubt(reader, product, "passes through local memory");
      } else if (may_move && !rewriter_.fused.contains(reader) && !rewriter_.editor.removes(reader)) {
        doubt(reader, product, "ptxas may compute again beside it");
      }
    }
  }

  void doubt(Index reader, Index product, std::string_view reason) {
    rewriter_.fused.insert(reader);
    rewriter_.report(reader,
                     fmt::format("{} may or may not be fused with the product of line {}, which {}",
                                 rewriter_.at(reader).opcode, rewriter_.at(product).position.line, reason),
                     true);
  }

  Rewriter& rewriter_;
  const Values& values_;
  std::vector<bool> can_sink_;
  std::vector<Index> loop_blocks_before_;
};

}  // namespace

void report_motion(Rewriter& rewriter, const std::set<Index>& local_slots) { Motion(rewriter).run(local_slots); }

}  // namespace ptxact::executor::rewrites
