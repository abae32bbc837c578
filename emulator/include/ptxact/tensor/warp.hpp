// `mma` on the registers of a whole warp, by the scalar model.
#pragma once

#include <cstdint>
#include <ptxact/detail/mma_registers.hpp>
#include <ptxact/tensor/layout.hpp>

namespace ptxact::detail {

/// The instruction's operands that say which threads and bytes hold the metadata and the scales.
struct MmaSelectors {
  int metadata = 0;
  int byte_a = 0;
  int thread_a = 0;
  int byte_b = 0;
  int thread_b = 0;
};

template <class Word>
class WarpMma {
 public:
  using Thread = MmaRegisters<Word>;

  /// `threads` has the 32 of them.
  WarpMma(const TensorForm& form, Thread* const* threads, MmaSelectors selectors = {})
      : form_(as_read_from_registers(form)), threads_(threads), selectors_(selectors) {}

  /// `dot(form, operands)` gives one element.
  template <class Dot>
  void multiply(const Dot& dot) const {
    for (int copy = 0; copy < copies_of(form_); ++copy) {
      DotOperands columns[8];
      for (int column = 0; column < form_.n; ++column) columns[column] = column_of_b(column, copy);
      for (int row = 0; row < form_.m; ++row) {
        DotOperands operands = row_of_a(row, copy);
        for (int column = 0; column < form_.n; ++column) {
          const Place place = place_of(form_, Fragment::accumulator, row, column, copy);
          Word& word = threads_[place.thread]->c[place.reg];
          operands.b = columns[column].b;
          operands.scale_b = columns[column].scale_b;
          operands.c = (word >> place.bit) & low_bits(lane_bits(form_.accumulator));
          word ^= (operands.c ^ dot(form_, operands)) << place.bit;
        }
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t extra(int which, Place place, int bits) const {
    return (threads_[place.thread]->extra[which] >> place.bit) & low_bits(bits);
  }

  [[nodiscard]] DotOperands row_of_a(int row, int copy) const {
    DotOperands operands;
    for (int i = 0; i < form_.products(); ++i) {
      const Place place = place_of(form_, Fragment::a, row, i, copy);
      operands.a.set(form_.a, i, threads_[place.thread]->a[place.reg] >> place.bit);
    }
    for (int i = 0; i < form_.scale_count; ++i) {
      const Place place = scale_place(Fragment::a, row, i, selectors_.byte_a, selectors_.thread_a);
      operands.scale_a |= extra(form_.sparse ? 1 : 0, place, 8) << (8 * i);
    }
    for (int i = 0; i < form_.chunks(); ++i)
      operands.metadata |= extra(0, metadata_place(form_, row, i, selectors_.metadata), 4) << (4 * i);
    return operands;
  }

  [[nodiscard]] DotOperands column_of_b(int column, int copy) const {
    DotOperands operands;
    for (int i = 0; i < form_.k; ++i) {
      const Place place = place_of(form_, Fragment::b, i, column, copy);
      operands.b.set(form_.b, i, threads_[place.thread]->b[place.reg] >> place.bit);
    }
    for (int i = 0; i < form_.scale_count; ++i) {
      const Place place = scale_place(Fragment::b, column, i, selectors_.byte_b, selectors_.thread_b);
      operands.scale_b |= extra(form_.sparse ? 2 : 1, place, 8) << (8 * i);
    }
    return operands;
  }

  TensorForm form_;
  Thread* const* threads_;
  MmaSelectors selectors_;
};

}  // namespace ptxact::detail
