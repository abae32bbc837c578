// Puts a function into single-assignment form.
#include "values.hpp"

#include <span>
#include <utility>

namespace ptxact::executor::rewrites {
namespace {

using Kind = Operand::Kind;

bool is_whole(const Operand& operand) {
  if (operand.is(Kind::reg)) return !operand.negated && operand.text.empty() && operand.value == 0;
  return operand.elements.empty();
}

class Numbering {
 public:
  explicit Numbering(Values& values)
      : values_(values),
        function_(values.function),
        blocks_(values.flow.blocks),
        current_(function_.registers.size(), Values::undefined),
        only_value_(function_.registers.size(), Values::undefined),
        merged_registers_(blocks_.size()) {}

  void run() {
    add_value();
    place_merges(count_writes());
    walk_dominator_tree();
    for (const auto& [merge, reg] : early_reads_) values_.all[merge].inputs = {mention(only_value_[reg])};
  }

 private:
  Index add_value() {
    const auto index = static_cast<Index>(values_.all.size());
    values_.all.emplace_back().same = index;
    return index;
  }

  Index mention(Index value) {
    ++values_.all[value].mentions;
    return value;
  }

  /// Returns the blocks that write each register.
  std::vector<std::vector<Index>> count_writes() {
    std::vector<std::vector<Index>> writers(function_.registers.size());
    for (const Variable& parameter : std::span(function_.variables).subspan(function_.result_count)) {
      for (const Index reg : parameter.registers) {
        ++values_.writes[reg];
        current_[reg] = add_value();
      }
    }
    for (const Index block : values_.flow.order) {
      for (Index i = blocks_[block].begin; i < blocks_[block].end; ++i) {
        const Instruction& instruction = function_.body[i];
        if (!has_result(instruction)) continue;
        for_each_leaf(instruction.operands[0], [&](const Operand& leaf) {
          if (!leaf.is(Kind::reg)) return;
          values_.writes[leaf.index] += instruction.guard ? 2 : 1;
          writers[leaf.index].push_back(block);
        });
      }
    }
    return writers;
  }

  /// Compilers write most registers once, and those need no merge.
  void place_merges(std::vector<std::vector<Index>> writers) {
    std::vector<Index> last_merged(blocks_.size(), none);
    std::vector<Index> last_visited(blocks_.size(), none);
    for (Index reg = 0; reg < writers.size(); ++reg) {
      std::vector<Index>& pending = writers[reg];
      while (values_.writes[reg] > 1 && !pending.empty()) {
        const Index writer = pending.back();
        pending.pop_back();
        if (std::exchange(last_visited[writer], reg) == reg) continue;
        for (const Index block : blocks_[writer].frontier) {
          if (std::exchange(last_merged[block], reg) == reg) continue;
          const Index merge = add_value();
          values_.all[merge].merge_block = block;
          values_.all[merge].inputs.resize(blocks_[block].predecessors.size());
          values_.block_merges[block].push_back(merge);
          merged_registers_[block].push_back(reg);
          pending.push_back(block);
        }
      }
    }
  }

  void assign(Index reg, Index value) {
    undo_.emplace_back(reg, std::exchange(current_[reg], value));
    only_value_[reg] = value;
  }

  Index read_register(Index reg) {
    if (current_[reg] != Values::undefined || values_.writes[reg] != 1) return mention(current_[reg]);
    // Its one write does not dominate this read, so the value is that write's or none.
    return early_reads_.emplace_back(add_value(), reg).first;
  }

  Index read_leaf(const Operand& leaf, const Instruction& instruction) {
    if (leaf.is(Kind::reg)) return read_register(leaf.index);
    const Index index = add_value();
    Value& value = values_.all[index];
    if (leaf.is_constant()) {
      const bool wide = names(instruction, f64) || names(instruction, Type::b64);
      value.constant = leaf.bits_as({DataType::Kind::floating, static_cast<std::uint16_t>(wide ? 64 : 32)});
    }
    value.is_address = leaf.is(Kind::module_variable) || (leaf.is(Kind::function_variable) && function_.is_kernel &&
                                                          leaf.index < function_.parameter_count);
    return index;
  }

  void write_leaf(const Operand& leaf, Index instruction) {
    Facts& known = values_.facts[instruction];
    const Index result = add_value();
    values_.all[result].instruction = instruction;
    known.results.push_back(result);
    if (!leaf.is(Kind::reg)) return;
    if (known.guard == none) return assign(leaf.index, result);
    const Index merge = add_value();
    values_.all[merge].inputs = {mention(result), mention(current_[leaf.index])};
    values_.all[merge].guard = known.guard;
    known.merged.push_back(merge);
    assign(leaf.index, merge);
  }

  void number_instruction(Index index) {
    const Instruction& instruction = function_.body[index];
    Facts& known = values_.facts[index];
    const bool writes = has_result(instruction);
    if (instruction.guard) known.guard = read_register(instruction.guard->reg);
    const bool accumulates = is(instruction, Mnemonic::wgmma);
    for (const Operand& operand : std::span(instruction.operands).subspan(writes && !accumulates ? 1 : 0)) {
      for_each_leaf(operand, [&](const Operand& leaf) { known.reads.push_back(read_leaf(leaf, instruction)); });
    }
    if (is(instruction, Mnemonic::ret)) {
      for (const Variable& result : std::span(function_.variables).first(function_.result_count)) {
        for (const Index reg : result.registers) known.reads.push_back(read_register(reg));
      }
    }
    if (!writes) return;
    known.plain = instruction.operands[0].is(Kind::reg) && std::ranges::all_of(instruction.operands, is_whole) &&
                  known.reads.size() + 1 == instruction.operands.size();
    for_each_leaf(instruction.operands[0], [&](const Operand& leaf) { write_leaf(leaf, index); });
  }

  void number_block(Index block) {
    for (std::size_t k = 0; k < merged_registers_[block].size(); ++k) {
      assign(merged_registers_[block][k], values_.block_merges[block][k]);
    }
    for (Index i = blocks_[block].begin; i < blocks_[block].end; ++i) number_instruction(i);
    for (const Index successor : blocks_[block].successors) {
      const std::vector<Index>& predecessors = blocks_[successor].predecessors;
      const auto edge = std::ranges::lower_bound(predecessors, blocks_[block].rank, std::greater{},
                                                 [&](Index other) { return blocks_[other].rank; }) -
                        predecessors.begin();
      for (std::size_t k = 0; k < merged_registers_[successor].size(); ++k) {
        values_.all[values_.block_merges[successor][k]].inputs[edge] =
            mention(current_[merged_registers_[successor][k]]);
      }
    }
  }

  void walk_dominator_tree() {
    struct Visit {
      Index block;
      std::size_t undo_size;
    };
    for (std::vector<Visit> pending{{0, 0}}; !pending.empty();) {
      const Visit visit = pending.back();
      pending.pop_back();
      for (; undo_.size() > visit.undo_size; undo_.pop_back()) current_[undo_.back().first] = undo_.back().second;
      number_block(visit.block);
      for (const Index child : blocks_[visit.block].dominated) pending.push_back({child, undo_.size()});
    }
  }

  Values& values_;
  const Function& function_;
  const std::vector<BasicBlock>& blocks_;
  std::vector<Index> current_;
  std::vector<Index> only_value_;
  std::vector<std::vector<Index>> merged_registers_;
  std::vector<std::pair<Index, Index>> undo_;
  std::vector<std::pair<Index, Index>> early_reads_;
};

}  // namespace

Values::Values(const Function& analysed, const std::vector<bool>& ignored_branches)
    : function(analysed),
      flow(analysed, ignored_branches),
      facts(analysed.body.size()),
      block_merges(flow.blocks.size()),
      writes(analysed.registers.size()),
      block_reached(flow.blocks.size()),
      only_successor(flow.blocks.size(), none) {
  all.reserve(2 * facts.size());
  Numbering(*this).run();
}

bool Values::equal(Index a, Index b) const {
  const std::optional<SignedCopy>& copy = all[a].signed_copy;
  return a == b || (all[a].constant && all[a].constant == all[b].constant) ||
         (copy && copy->type == &f32 && copy == all[b].signed_copy);
}

SignedCopy Values::through_signs(Index value, const FloatType& type, bool flushes) const {
  const std::optional<SignedCopy>& copy = all[value].signed_copy;
  // ptxas looks through a copy that flushes only in f32.
  if (copy && copy->type == &type && (!copy->flushed || (flushes && &type == &f32))) return *copy;
  return {value, &type, false, false};
}

bool Values::flows(Index from, Index to) const {
  return block_reached[from] && (only_successor[from] == none || only_successor[from] == to);
}

}  // namespace ptxact::executor::rewrites
