// The device twin of a tensor form: a kernel in PTX whose blocks each issue the instruction once, on whole tiles.
#pragma once

#include <cstddef>
#include <optional>
#include <ptxact/tensor/matmul.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::gpu {

class TensorTwin {
 public:
  /// It takes two pointers: to the input of `pack`, and to the output that `unpack` reads.
  static constexpr const char* kernel_name = "tiles";

  explicit TensorTwin(const TensorForm& form);

  /// Why the form has no twin for this chip under a driver of this CUDA release, such as 1208; nothing if it has.
  static std::optional<std::string> lack(const TensorForm& form, Chip chip, int cuda_release);

  /// The form, with the m and n of the twin's tiles.
  [[nodiscard]] const TensorForm& form() const { return form_; }
  [[nodiscard]] std::string ptx(Chip chip) const;
  [[nodiscard]] unsigned threads() const { return threads_; }
  [[nodiscard]] unsigned blocks(std::size_t tiles) const;
  [[nodiscard]] std::size_t output_bytes(std::size_t tiles) const { return blocks(tiles) * (c_.end() - c_.start); }

  /// Lays the tiles out as the threads hold them. Successive blocks take the selectors' values in turn.
  [[nodiscard]] std::vector<std::byte> pack(std::span<const Matrices> tiles) const;
  /// Fills each tile's `d`.
  void unpack(std::span<const std::byte> output, std::span<const Matrices> tiles) const;

 private:
  /// An operand in a block's input: its registers one after another, each with a word for every thread.
  struct Registers {
    std::size_t start = 0;
    int count = 0;
    std::size_t stride = 0;

    [[nodiscard]] std::size_t end() const { return start + (count * stride); }
  };

  class Packer;
  class Writer;
  friend class TensorChains;

  /// The bytes of a row of A or a column of B in shared memory.
  [[nodiscard]] std::size_t line_bytes(bool of_b) const;
  /// How many values a sparse form's selector takes.
  [[nodiscard]] int selectors() const;

  TensorForm form_;
  unsigned threads_;
  Registers a_;
  Registers b_;
  Registers c_;
  Registers metadata_;
  Registers scale_a_;
  Registers scale_b_;
  /// What the block copies to shared memory: B, and then A if that is not in registers.
  std::size_t image_start_ = 0;
  std::size_t image_bytes_ = 0;
};

}  // namespace ptxact::gpu
