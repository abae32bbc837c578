// `mma` under `ptxact::launch`: the warp's threads meet, and the first computes for them all.
#pragma once

#include <bit>
#include <ptxact/cuda/warp.hpp>
#include <ptxact/detail/mma_registers.hpp>
#include <ptxact/tensor/layout.hpp>
#include <ptxact/tensor/model.hpp>

namespace ptxact::detail {

constexpr bool can_issue(const TensorForm& /*form*/) { return true; }

template <class Word>
class WarpMma {
 public:
  /// What a thread brings to the meeting.
  struct Guest {
    const TensorForm* form;
    MmaRegisters<Word>* registers;
  };

  WarpMma(const TensorForm& form, const Call& call, const WarpValues& guests) : form_(form), call_(call) {
    if (guests.members != ~0U) fail_thread(call, "all 32 threads of the warp must take part");
    for (int lane = 0; lane < warpSize; ++lane) {
      const Guest& guest = *std::bit_cast<const Guest*>(guests.of_lane[lane]);
      if (guest.form != &form) fail_thread(call, "the threads of the warp are in different mma instructions");
      threads_[lane] = guest.registers;
    }
  }

  void multiply(const TensorUnit& unit, int copy) const {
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
        word ^= (operands.c ^ evaluate(form_, unit, operands)) << place.bit;
      }
    }
  }

 private:
  [[nodiscard]] std::uint32_t extra(int which, Place place, int bits) const {
    return (threads_[place.thread]->extra[which] >> place.bit) & low_bits(bits);
  }

  [[nodiscard]] DotOperands row_of_a(int row, int copy) const {
    DotOperands operands;
    for (int i = 0; i < form_.products(); ++i) {
      const Place place = place_of(form_, Fragment::a, row, i, copy);
      operands.a.set(form_.a, i, threads_[place.thread]->a[place.reg] >> place.bit);
    }
    for (int i = 0; i < form_.scale_count; ++i)
      operands.scale_a |= extra(0, scale_place(Fragment::a, row, i, 0, 0), 8) << (8 * i);
    for (int i = 0; i < form_.chunks(); ++i) {
      const std::uint64_t chunk = extra(0, metadata_place(form_, row, i, 0), 4);
      if (!is_valid_chunk(form_, chunk)) fail_thread(call_, "the PTX ISA gives this metadata no meaning");
      operands.metadata |= chunk << (4 * i);
    }
    return operands;
  }

  [[nodiscard]] DotOperands column_of_b(int column, int copy) const {
    DotOperands operands;
    for (int i = 0; i < form_.k; ++i) {
      const Place place = place_of(form_, Fragment::b, i, column, copy);
      operands.b.set(form_.b, i, threads_[place.thread]->b[place.reg] >> place.bit);
    }
    for (int i = 0; i < form_.scale_count; ++i)
      operands.scale_b |= extra(1, scale_place(Fragment::b, column, i, 0, 0), 8) << (8 * i);
    return operands;
  }

  const TensorForm& form_;
  const Call& call_;
  MmaRegisters<Word>* threads_[warpSize]{};
};

template <class Atom, int Sm, class Word>
void issue_mma(MmaRegisters<Word>& registers) {
  constexpr std::optional<TensorUnit> unit =
      find_tensor_unit(Atom::form, Sm == 0 ? default_chip_of(Atom::form) : Chip{Sm});
  static_assert(unit.has_value(), "ptxact: this chip lacks the mma form, or its bits there are unknown");
  const Call call = Call::of(Atom::form.name);
  const typename WarpMma<Word>::Guest guest{&Atom::form, &registers};
  const WarpValues guests = meet_warp(call, ~0U, std::bit_cast<std::uint64_t>(&guest));
  if (own_lane() == std::countr_zero(guests.members)) {
    const WarpMma<Word> warp(Atom::form, call, guests);
    for (int copy = 0; copy < copies_of(Atom::form); ++copy) warp.multiply(unit.value_or(TensorUnit{}), copy);
  }
  meet_warp(call, ~0U, 0);  // No thread leaves before its results are there.
}

}  // namespace ptxact::detail
