#include "fragments.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <map>
#include <mutex>

#include "machine/block.hpp"

namespace ptxact::executor::tensor {
namespace {

/// A thread of `wgmma` holds 128 accumulators at most.
constexpr std::size_t most_registers = 128;
constexpr int rows_of_a_warp = 16;

}  // namespace

void FragmentLayout::add(ptxact::Place place) {
  seats_.push_back({static_cast<std::uint8_t>(place.reg), static_cast<std::uint8_t>(place.thread),
                    static_cast<std::uint8_t>(place.bit)});
  registers_ = std::max(registers_, static_cast<std::size_t>(place.reg) + 1);
}

Layout FragmentLayout::of(const TensorForm& form, Fragment fragment) {
  // A kernel repeats one form thousands of times, and its tables should stay in the cache.
  static std::mutex mutex;
  static std::map<std::tuple<std::string, int, Type, Fragment>, Layout> known;
  const std::scoped_lock lock(mutex);
  Layout& layout = known[{form.name, form.n, form.accumulator, fragment}];
  if (layout) return layout;
  const bool is_b = fragment == Fragment::b;
  const int lines = is_b ? form.n : std::min(form.m, rows_of_a_warp);
  layout = std::make_shared<FragmentLayout>(lines * copies_of(form), is_b ? form.k : columns_of(form, fragment),
                                            lane_bits(type_of(form, fragment)), [&](int line, int along) {
                                              return place_of(form, fragment, is_b ? along : line % lines,
                                                              is_b ? line % lines : along, line / lines);
                                            });
  return layout;
}

template <typename Element, typename Register>
void FragmentLayout::gather_as(const Warp& warp, std::span<const Source> sources, std::byte* tile) const {
  std::array<const Register*, most_registers> registers;
  for (std::size_t r = 0; r < registers_; ++r) registers[r] = warp.lanes<Register>(sources[r]);
  const auto mask = static_cast<Element>(low_bits(element_bits_));
  std::byte* next = tile;
  for (const Seat seat : seats_) {
    const auto element = static_cast<Element>((registers[seat.reg][seat.lane] >> seat.bit) & mask);
    std::memcpy(next, &element, sizeof element);
    next += sizeof element;
  }
}

template <typename Element, typename Register>
void FragmentLayout::scatter_as(const Warp& warp, const std::byte* tile,
                                std::span<const Destination> destinations) const {
  std::array<std::array<Register, warp_size>, sizeof(Tile) / sizeof(Register) / warp_size> registers;
  constexpr bool fills_register = sizeof(Element) == sizeof(Register);
  if (!fills_register) std::fill_n(registers.begin(), registers_, std::array<Register, warp_size>{});
  const std::byte* next = tile;
  for (const Seat seat : seats_) {
    Element element = 0;
    std::memcpy(&element, next, sizeof element);
    next += sizeof element;
    Register& word = registers[seat.reg][seat.lane];
    word = fills_register ? element : word | Register{element} << seat.bit;
  }
  for (std::size_t r = 0; r < destinations.size(); ++r) {
    std::ranges::copy(registers[r % registers_], warp.lanes<Register>(destinations[r]));
  }
}

void FragmentLayout::gather(const Warp& warp, std::span<const Source> sources, std::byte* tile) const {
  if (woven_registers_ != 0 && !warp.block().grid.plain) return gather_quads(warp, sources, tile);
  if (element_bits_ == 64) return gather_as<std::uint64_t, std::uint64_t>(warp, sources, tile);
  if (element_bits_ == 32) return gather_as<std::uint32_t, std::uint32_t>(warp, sources, tile);
  if (element_bits_ == 16) return gather_as<std::uint16_t, std::uint32_t>(warp, sources, tile);
  gather_as<std::uint8_t, std::uint32_t>(warp, sources, tile);
}

void FragmentLayout::scatter(const Warp& warp, const std::byte* tile, std::span<const Destination> destinations) const {
  if (woven_registers_ != 0 && !warp.block().grid.plain && destinations.size() == registers_)
    return scatter_quads(warp, tile, destinations);
  if (element_bits_ == 64) return scatter_as<std::uint64_t, std::uint64_t>(warp, tile, destinations);
  if (element_bits_ == 32) return scatter_as<std::uint32_t, std::uint32_t>(warp, tile, destinations);
  if (element_bits_ == 16) return scatter_as<std::uint16_t, std::uint32_t>(warp, tile, destinations);
  scatter_as<std::uint8_t, std::uint32_t>(warp, tile, destinations);
}

Multiplier::Multiplier(const Builder& builder, const std::string& spelling) {
  try {
    form = as_read_from_registers(parse_tensor_form(spelling));
    unit = tensor_unit(form, builder.chip());
  } catch (const InputError& error) {
    builder.refuse(error.what());
  }
}

void Multiplier::operator()(const Warp& warp, const Matrices& matrices) const {
  multiply_watched(warp, 0, form, unit, matrices);
}

void multiply_watched(const Warp& warp, int lane, const TensorForm& form, const TensorUnit& unit,
                      const Matrices& matrices) {
  for (const auto& watcher : warp.block().watchers) watcher->multiplying(warp, lane, form, unit, matrices);
  detail::multiply_tile_with(&warp.block().grid.kernels - detail::runnable_kernels().data(), form, unit, matrices);
}

void negate(std::byte* elements, std::size_t count, Type type) {
  const std::size_t size = element_bytes(type);
  const auto sign = static_cast<std::byte>(format_of(type).sign_bit() >> (8 * (size - 1)));
  for (std::size_t i = 1; i <= count; ++i) elements[(i * size) - 1] ^= sign;
}

Sparsity::Sparsity(Builder& builder, const TensorForm& form, const Operand& metadata, const Operand& selector)
    : metadata_(builder.source(metadata, 32)) {
  const int chosen = immediate(builder, selector, 0, selectors_of(form) - 1);
  layout_ = std::make_shared<FragmentLayout>(
      rows_of_a_warp, form.chunks(), 4, [&](int row, int chunk) { return metadata_place(form, row, chunk, chosen); });
}

MatrixView Sparsity::gather(const Warp& warp, const TensorForm& form, std::byte* tile) const {
  layout_->gather(warp, {&metadata_, 1}, tile);
  const int chunks = form.chunks();
  for (int i = 0; i < rows_of_a_warp * chunks; ++i) {
    const auto bits = static_cast<unsigned>(tile[i]);
    if (is_valid_chunk(form, bits)) continue;
    warp.fault(0, FaultKind::illegal_instruction,
               fmt::format("the sparsity metadata {:#06b}, of row {} and chunk {}, has no meaning", bits, i / chunks,
                           i % chunks));
  }
  return {tile, chunks, 1};
}

}  // namespace ptxact::executor::tensor
