// Follows undefined values through the instructions that move and multiply matrices, and through tensor memory.
//
// Tensor memory has no shadow. An undefined cell holds the mark of unwritten memory, which loads and shifts carry.
#pragma once

#include "instructions/instructions.hpp"
#include "memory_taints.hpp"
#include "register_taints.hpp"
#include "trial.hpp"

namespace ptxact::executor {

/// Steps whose inputs are all defined cost only the looking.
class MatrixTaints {
 public:
  MatrixTaints(Origins& origins, RegisterTaints& registers, MemoryTaints& memory)
      : origins_(origins), registers_(registers), memory_(memory) {}

  void start() { marked_units_.clear(); }

  /// For a step of `Role::other`.
  void begin(Block& block, const Step& step);
  /// The others are only for a step that it follows.
  bool is_following() const { return is_following_; }
  void accessed(const Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access);
  void multiplying(const Warp& warp, const TensorForm& form, const Matrices& matrices);
  void end(Block& block, const Step& step);

 private:
  struct Touched {
    int thread;
    MemoryPlace place;
    std::size_t size;
  };

  void mark_new_columns(const Cluster& cluster);
  void find_marked_results(const Block& block, const Step& step);
  void add_inputs(Block& block, const Step& step);
  void try_inputs(Block& block, const Step& step);

  Origins& origins_;
  RegisterTaints& registers_;
  MemoryTaints& memory_;
  Trial trial_;
  /// By block: a bit for each unit of tensor memory that was allocated when it was last looked at.
  std::vector<std::uint32_t> marked_units_;

  // Of the current step.
  bool is_following_ = false;
  Mnemonic mnemonic_ = Mnemonic::unknown;
  std::vector<Touched> undefined_reads_, writes_;
  bool reads_global_ = false;
  bool has_marked_operand_ = false;
  /// One that stands for all its undefined inputs.
  Taint taint_ = 0;
};

}  // namespace ptxact::executor
