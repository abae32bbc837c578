// Moves a matrix between a warp's registers and a plain array, and multiplies such arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ptxact/tensor/layout.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <string>
#include <vector>

#include "lowering.hpp"

namespace ptxact::executor::tensor {

/// Room for the largest matrix of one warp's instruction: `wgmma`'s 16 by 256 of f32, or its sparse B.
struct Tile {
  alignas(64) std::array<std::byte, 16384> bytes;

  std::byte* data() { return bytes.data(); }
  const std::byte* data() const { return bytes.data(); }
};

/// Where a warp holds each element of a matrix, in row order. In a tile an element has at least a byte to itself.
class FragmentLayout {
 public:
  /// `place(row, column)` gives a `Place`, whose thread counts within the warp.
  template <typename PlaceOf>
  FragmentLayout(int rows, int columns, int element_bits, const PlaceOf& place) : element_bits_(element_bits) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) add(place(row, column));
    }
    find_quads();
  }

  /// The rows that one warp holds of the form's matrix, with each of Volta's four copies below the last. For B,
  /// these are its columns, since that is how it lies in the registers.
  static std::shared_ptr<const FragmentLayout> of(const TensorForm& form, Fragment fragment);

  std::size_t registers() const { return registers_; }
  int register_bits() const { return element_bits_ == 64 ? 64 : 32; }

  /// Registers beyond `registers()` are ignored by `gather`, and repeat the first ones in `scatter`.
  void gather(const Warp& warp, std::span<const Source> sources, std::byte* tile) const;
  void scatter(const Warp& warp, const std::byte* tile, std::span<const Destination> destinations) const;

 private:
  struct Seat {
    std::uint8_t reg;
    std::uint8_t lane;
    std::uint8_t bit;
  };

  void add(ptxact::Place place);
  void find_quads();
  bool has_quads(std::size_t woven);
  void gather_quads(const Warp& warp, std::span<const Source> sources, std::byte* tile) const;
  void scatter_quads(const Warp& warp, const std::byte* tile, std::span<const Destination> destinations) const;
  template <typename Element, typename Register>
  void gather_as(const Warp& warp, std::span<const Source> sources, std::byte* tile) const;
  template <typename Element, typename Register>
  void scatter_as(const Warp& warp, const std::byte* tile, std::span<const Destination> destinations) const;

  int element_bits_;
  std::size_t registers_ = 0;
  std::vector<Seat> seats_;
  /// A quad is four neighbouring lanes. In most layouts a register's quad is 16 consecutive bytes of the tile, or the
  /// quads of two registers are woven, word by word, into 32. This is then 1 or 2, and otherwise 0.
  std::size_t woven_registers_ = 0;
  /// For each register or pair, where in the tile each of its quads starts.
  std::vector<std::array<std::uint16_t, warp_size / 4>> quad_starts_;
};

using Layout = std::shared_ptr<const FragmentLayout>;

/// `multiply_tile`, in sight of the watchers. `lane` answers for it.
void multiply_watched(const Warp& warp, int lane, const TensorForm& form, const TensorUnit& unit,
                      const Matrices& matrices);

void negate(std::byte* elements, std::size_t count, Type type);

/// One instruction's arithmetic on the builder's chip.
struct Multiplier {
  /// Refuses a spelling that is no tensor form, or whose bits on the chip are not known.
  Multiplier(const Builder& builder, const std::string& spelling);

  void operator()(const Warp& warp, const Matrices& matrices) const;

  TensorForm form;
  TensorUnit unit;
};

/// The operands that say where a sparse A's elements stand.
class Sparsity {
 public:
  Sparsity(Builder& builder, const TensorForm& form, const Operand& metadata, const Operand& selector);

  /// Faults on a chunk that has no meaning.
  MatrixView gather(const Warp& warp, const TensorForm& form, std::byte* tile) const;

 private:
  Source metadata_;
  Layout layout_;
};

}  // namespace ptxact::executor::tensor
