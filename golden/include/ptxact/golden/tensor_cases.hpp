// Operands for tensor forms, aimed at the alignment edge, cancellation, subnormals, overflow and specials.
// They are a pure function of form, seed and index, and the same for every chip.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/tensor/matmul.hpp>
#include <vector>

namespace ptxact::golden {

/// A row-major matrix of element bits.
class ElementMatrix {
 public:
  ElementMatrix(Type type, std::size_t rows, std::size_t columns)
      : bytes_(element_bytes(type)), columns_(columns), data_(rows * columns * bytes_) {}

  [[nodiscard]] std::uint64_t get(std::size_t row, std::size_t column) const;
  void set(std::size_t row, std::size_t column, std::uint64_t bits);

  [[nodiscard]] void* data() { return data_.data(); }
  /// Null if the matrix is empty.
  [[nodiscard]] MatrixView view() const {
    return {data_.empty() ? nullptr : data_.data(), static_cast<std::ptrdiff_t>(columns_)};
  }

  friend bool operator==(const ElementMatrix&, const ElementMatrix&) = default;

 private:
  std::size_t bytes_;
  std::size_t columns_;
  std::vector<std::byte> data_;
};

/// The operands of `instructions` instructions in a row, for m by n results.
struct TensorTile {
  TensorTile(const TensorForm& form, std::size_t rows, std::size_t columns, std::size_t instructions = 1);

  /// The product that writes to `d`, which is m by n. Without one it serves `dot_operands`.
  [[nodiscard]] Matrices matrices(ElementMatrix* d = nullptr) const;
  /// Takes what `operands` has of a row of A, or of a column of B, into one instruction's part of the tile.
  void set_row(const TensorForm& form, std::size_t row, const DotOperands& operands, std::size_t instruction = 0);
  void set_column(const TensorForm& form, std::size_t column, const DotOperands& operands, std::size_t instruction = 0);

  std::size_t m;
  std::size_t n;
  std::size_t k;
  ElementMatrix a;
  ElementMatrix b;
  ElementMatrix c;
  ElementMatrix scale_a;
  ElementMatrix scale_b;
  ElementMatrix metadata;
};

/// Every row is aimed at every column, and each c at its own element. Consecutive indices take the aims in turn.
TensorTile aimed_tile(const TensorForm& form, std::uint64_t seed, std::uint64_t index, std::size_t m, std::size_t n);

/// One element's operands.
DotOperands aimed_case(const TensorForm& form, std::uint64_t seed, std::uint64_t index);

}  // namespace ptxact::golden
