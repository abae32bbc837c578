// What the descriptors of `tcgen05.mma` say. Each reader throws an `InputError` that names the rule that was broken.
#pragma once

#include <cstdint>
#include <ptxact/tensor/unit.hpp>
#include <vector>

namespace ptxact::executor::tensor {

/// What the opcode says.
struct MmaVariant {
  TensorKind kind = TensorKind::none;
  /// 2 for a pair of blocks.
  std::uint32_t blocks = 1;
  bool sparse = false;
  bool weight_stationary = false;
  int scale_count = 0;
};

/// The forms that an instruction descriptor can choose between.
std::vector<const TensorForm*> forms_of(const MmaVariant& variant, Chip chip);

/// How one block's part of D lies in tensor memory. A in tensor memory, its metadata and its scales follow D's lanes.
struct DataPath {
  /// The block's rows of A.
  std::uint32_t rows = 0;
  /// The lanes are split into this many banks, each with all the rows and a share of the columns.
  std::uint32_t banks = 1;
  /// The lanes in use in each quarter: 32, or 16.
  std::uint32_t depth = 32;
};

struct InstructionDescriptor {
  InstructionDescriptor(const MmaVariant& variant, const std::vector<const TensorForm*>& forms, std::uint32_t bits);

  const TensorForm* form = nullptr;
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  DataPath path;
  bool saturates = false;
  /// The products change sign.
  bool negates = false;
  bool transposes_a = false;
  bool transposes_b = false;
  std::uint32_t selector = 0;
  /// The first byte of its cell that each scale takes.
  std::uint32_t scale_a_byte = 0;
  std::uint32_t scale_b_byte = 0;
  std::uint32_t most_shift = 0;
};

/// Throws unless a matrix descriptor suits a matrix of elements of that many bits.
void check_matrix_descriptor(std::uint64_t bits, bool transposed, int element_bits);

/// The zero-column mask of `tcgen05.mma.ws`. All zeros leave B as it is.
class ColumnMask {
 public:
  ColumnMask(std::uint64_t bits, const InstructionDescriptor& descriptor);

  /// Column n of the product takes this much later a column of B.
  std::uint32_t shift() const { return field(56, 6); }
  bool zeroes_any() const { return field(39, 1) != 0; }
  bool zeroes(std::uint32_t column) const;

 private:
  std::uint32_t field(std::uint32_t first, int count) const { return (bits_ >> first) & low_bits(count); }

  std::uint64_t bits_;
  std::uint32_t bank_columns_;
};

}  // namespace ptxact::executor::tensor
