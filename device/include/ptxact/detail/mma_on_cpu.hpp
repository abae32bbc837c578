// `mma` under `ptxact::launch`: the warp's threads meet, and the first computes for them all.
#pragma once

#include <bit>
#include <ptxact/cuda/warp.hpp>
#include <ptxact/tensor/model.hpp>
#include <ptxact/tensor/warp.hpp>

namespace ptxact::detail {

constexpr bool can_issue(const TensorForm& /*form*/) { return true; }

/// What a thread brings to the meeting.
template <class Word>
struct MmaGuest {
  const TensorForm* form;
  MmaRegisters<Word>* registers;
};

template <class Word>
void multiply_for_warp(const TensorForm& form, const TensorUnit& unit, const Call& call, const WarpValues& guests) {
  if (guests.members != ~0U) fail_thread(call, "all 32 threads of the warp must take part");
  MmaRegisters<Word>* threads[warpSize]{};
  for (int lane = 0; lane < warpSize; ++lane) {
    const auto& guest = *std::bit_cast<const MmaGuest<Word>*>(guests.of_lane[lane]);
    if (guest.form != &form) fail_thread(call, "the threads of the warp are in different mma instructions");
    threads[lane] = guest.registers;
  }
  WarpMma<Word>(form, threads).multiply([&](const TensorForm& as_read, const DotOperands& operands) {
    for (int i = 0; i < form.chunks(); ++i) {
      if (!is_valid_chunk(form, (operands.metadata >> (4 * i)) & 15))
        fail_thread(call, "the PTX ISA gives this metadata no meaning");
    }
    return evaluate(as_read, unit, operands);
  });
}

template <class Atom, int Sm, class Word>
void issue_mma(MmaRegisters<Word>& registers) {
  constexpr std::optional<TensorUnit> unit =
      find_tensor_unit(Atom::form, Sm == 0 ? default_chip_of(Atom::form) : Chip{Sm});
  static_assert(unit.has_value(), "ptxact: this chip lacks the mma form, or its bits there are unknown");
  const Call call = Call::of(Atom::form.name);
  const MmaGuest<Word> guest{&Atom::form, &registers};
  const WarpValues guests = meet_warp(call, ~0U, std::bit_cast<std::uint64_t>(&guest));
  if (own_lane() == std::countr_zero(guests.members))
    multiply_for_warp<Word>(Atom::form, unit.value_or(TensorUnit{}), call, guests);
  meet_warp(call, ~0U, 0);  // No thread leaves before its results are there.
}

}  // namespace ptxact::detail
