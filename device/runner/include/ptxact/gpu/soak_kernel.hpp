// The kernel of `verify --soak`. Each half of a block repeats one form, and compares every result with the host's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ptxact/gpu/tensor_twin.hpp>
#include <ptxact/tensor/layout.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::gpu {

inline constexpr const char* soak_kernel_name = "soak";
/// The threads of half a block: two warps for each of a multiprocessor's four partitions.
inline constexpr std::uint32_t soak_threads = 256;
inline constexpr std::uint32_t no_multiprocessor = ~0U;

/// What one half of every block is to do.
struct SoakOrder {
  std::uint32_t rounds = 1;
  /// Added to an operand before each repeat, so that the assembler cannot reuse a result.
  std::uint32_t zero = 0;
  /// This thread flips these bits of one result in the first planted round, and again after each period. It does so
  /// on every multiprocessor if none is named.
  std::uint32_t planted_multiprocessor = no_multiprocessor;
  std::uint32_t planted_thread = 0;
  std::uint32_t planted_bits = 0;
  std::uint32_t first_planted_round = 0;
  std::uint32_t planted_period = 1;
};

/// What one thread found.
struct SoakTally {
  std::uint64_t cycles = 0;
  /// Every bit that was wrong in any result.
  std::uint64_t flipped = 0;
  std::uint64_t first_wrong_bits = 0;
  /// Of the first wrong result: its case in the table, or its register of the accumulators.
  std::uint32_t first_wrong_place = 0;
  std::uint32_t first_wrong_multiprocessor = 0;
  std::uint32_t wrong = 0;
  std::uint32_t rounds = 0;
  /// None if the thread ended on another than it began on.
  std::uint32_t multiprocessor = no_multiprocessor;
};

/// The code that half a block runs.
struct SoakLoop {
  std::string setup;
  /// Leaves its verdicts in the tally's registers.
  std::string round;
  /// The registers that a thread compares in a round.
  std::uint32_t results = 0;
};

/// A scalar form's data is a column of this many words for each source, and then one of the results.
inline constexpr std::uint32_t soak_cases = 1U << 15;
constexpr std::size_t soak_word_bytes(Shape shape) { return shape.bits() == 64 ? 8 : 4; }

SoakLoop soak_loop(const Form& form);

/// Chains of a dense `mma` or `wgmma` that has no scales. Each starts from zero, and its last D is compared.
class TensorChains {
 public:
  static bool suits(const TensorForm& form) {
    return form.op != TensorOp::tcgen05 && !form.sparse && form.scale_count == 0;
  }

  explicit TensorChains(const TensorForm& form);

  /// With the n that `wgmma` needs for its full rate.
  [[nodiscard]] const TensorForm& form() const { return twin_.form(); }
  /// Volta's instruction serves four at once.
  [[nodiscard]] int count() const { return interleaved_ * copies_of(form()); }
  [[nodiscard]] int length() const { return length_; }
  /// For the first or the second half of a block.
  [[nodiscard]] SoakLoop loop(int half) const;
  /// From A and B of the first instruction of each chain, then of the second, and so on. The C of each chain's first
  /// tile holds the right result of the whole chain.
  [[nodiscard]] std::vector<std::byte> pack(std::span<const Matrices> tiles) const { return twin_.pack(tiles); }

 private:
  [[nodiscard]] std::string setup(int half) const;
  [[nodiscard]] std::string instruction(int tile) const;

  TensorTwin twin_;
  /// One chain of `mma` would leave the unit waiting for its own results.
  int interleaved_;
  int length_;
};

/// Its parameters point to two orders, to the data of each half, and to a tally for every thread of the grid.
std::string soak_kernel(const std::array<SoakLoop, 2>& halves);

}  // namespace ptxact::gpu
