// The fast engine moves a fragment 16 bytes at a time. It does so only where the layout's own table, checked element
// by element, says that this puts each in its place.
#include <cstring>

#include "fragments.hpp"

namespace ptxact::executor::tensor {
namespace {

using Quad = std::uint32_t __attribute__((vector_size(16)));

constexpr std::size_t quads = warp_size / 4;

Quad load(const void* from) {
  Quad quad;
  std::memcpy(&quad, from, sizeof quad);
  return quad;
}

void store(void* to, Quad quad) { std::memcpy(to, &quad, sizeof quad); }

}  // namespace

void FragmentLayout::find_quads() {
  const bool fills_words = element_bits_ == 8 || element_bits_ == 16 || element_bits_ == 32;
  if (!fills_words || seats_.size() * element_bits_ != registers_ * warp_size * 32) return;
  woven_registers_ = has_quads(1) ? 1 : has_quads(2) ? 2 : 0;
}

bool FragmentLayout::has_quads(std::size_t woven) {
  if (registers_ % woven != 0) return false;
  quad_starts_.resize(registers_ / woven);
  const auto start_of = [&](Seat seat) -> std::uint16_t& { return quad_starts_[seat.reg / woven][seat.lane / 4]; };
  const auto within_quads = [&](Seat seat) { return 4 * (seat.lane % 4 * woven + seat.reg % woven) + seat.bit / 8; };
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    if (within_quads(seats_[i]) == 0) start_of(seats_[i]) = static_cast<std::uint16_t>(i * element_bits_ / 8);
  }
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    if (start_of(seats_[i]) + within_quads(seats_[i]) != i * element_bits_ / 8) return false;
  }
  return true;
}

void FragmentLayout::gather_quads(const Warp& warp, std::span<const Source> sources, std::byte* tile) const {
  const std::size_t woven = woven_registers_;
  const Source* source = sources.data();
  for (const auto& starts : quad_starts_) {
    const std::uint32_t* even = warp.lanes<std::uint32_t>(source[0]);
    const std::uint32_t* odd = warp.lanes<std::uint32_t>(source[woven - 1]);
    source += woven;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < quads; ++i) {
      std::byte* const to = tile + starts[i];
      const Quad x = load(even + 4 * i);
      if (woven == 1) {
        store(to, x);
      } else {
        const Quad y = load(odd + 4 * i);
        store(to, __builtin_shufflevector(x, y, 0, 4, 1, 5));
        store(to + sizeof(Quad), __builtin_shufflevector(x, y, 2, 6, 3, 7));
      }
    }
  }
}

void FragmentLayout::scatter_quads(const Warp& warp, const std::byte* tile,
                                   std::span<const Destination> destinations) const {
  const std::size_t woven = woven_registers_;
  const Destination* destination = destinations.data();
  for (const auto& starts : quad_starts_) {
    std::uint32_t* even = warp.lanes<std::uint32_t>(destination[0]);
    std::uint32_t* odd = warp.lanes<std::uint32_t>(destination[woven - 1]);
    destination += woven;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < quads; ++i) {
      const std::byte* const from = tile + starts[i];
      const Quad x = load(from);
      if (woven == 1) {
        store(even + 4 * i, x);
      } else {
        const Quad y = load(from + sizeof(Quad));
        store(even + 4 * i, __builtin_shufflevector(x, y, 0, 2, 4, 6));
        store(odd + 4 * i, __builtin_shufflevector(x, y, 1, 3, 5, 7));
      }
    }
  }
}

}  // namespace ptxact::executor::tensor
