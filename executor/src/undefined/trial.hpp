// Finds which bits of a step's results depend on its undefined inputs, by running it again with those all clear and
// then all set. All set is a NaN in every format that has one. So no layout, descriptor or format is known here.
#pragma once

#include <span>
#include <vector>

#include "machine/block.hpp"

namespace ptxact::executor {

/// Registers and memory alike are the host's bytes to it. Everything is as the step has left it when `run` returns.
class Trial {
 public:
  void clear();

  /// Before the step runs: inputs that it may overwrite.
  void keep(std::span<std::byte> bytes);
  /// After it has. `bits` says which of the bytes' are undefined.
  void add_input(std::byte* bytes, std::size_t size, std::uint64_t bits) { inputs_.push_back({bytes, size, bits}); }
  /// Puts back what was kept, so that inputs can be looked for there. Outputs must all have been added.
  void rewind();
  void add_output(std::span<std::byte> bytes);

  /// False if the step faults on such inputs.
  bool run(Block& block, const Step& step);
  /// Of the outputs, in their order: the bits that depend on the inputs.
  std::span<const std::byte> differences() const { return results_[0]; }

 private:
  struct Input {
    std::byte* bytes;
    std::size_t size;
    std::uint64_t bits;
  };
  /// Copies of some bytes, one after another.
  struct Copies {
    void add(std::span<std::byte> bytes);
    void restore() const;

    std::vector<std::span<std::byte>> places;
    std::vector<std::byte> values;
  };

  Copies before_, after_;
  std::vector<Input> inputs_;
  std::array<std::vector<std::byte>, 2> results_;
};

}  // namespace ptxact::executor
