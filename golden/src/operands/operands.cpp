#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/error.hpp>
#include <ptxact/golden/operands.hpp>
#include <string_view>

#include "dice.hpp"
#include "directed.hpp"
#include "random.hpp"
#include "signature.hpp"

namespace ptxact::golden {
namespace {

// A draw is dear, and the neighbours of a hard case are hard too. So a block of cases is a run of
// draws, and then the same draws three times more: with last bits, a middle bit and signs flipped.
constexpr std::uint64_t draws_per_block = 64;
constexpr std::uint64_t block_size = 4 * draws_per_block;

/// From the form's name, since its place in the catalogue may change.
std::uint64_t stream_key(const Form& form, std::uint64_t seed) {
  std::uint64_t key = ptxact::detail::mix(seed);
  for (const char character : std::string_view(form.name)) key = ptxact::detail::mix(key + character);
  return key;
}

/// The bits to flip in one lane's inputs, for the first, second or third repeat of a draw.
Operands lane_flips(const Form& form, std::uint64_t repeat, Dice& dice) {
  const int inputs = lane_input_count(form);
  const int certain = dice.below(inputs);
  Operands flips;
  for (int source = 0; source < inputs; ++source) {
    const int width = lane_input_bits(form, source);
    if (source != certain && (repeat == 2 || dice.coin())) continue;
    if (repeat == 1) flips[source] = dice.between(1, 3);
    if (repeat == 2) flips[source] = std::uint64_t{1} << dice.between(2, width - 2);
    if (repeat == 3) flips[source] = std::uint64_t{1} << (width - 1);
  }
  return flips;
}

std::vector<Operands> block_flips(const Form& form, std::uint64_t key) {
  std::vector<Operands> flips(block_size);
  if (!has_own_cases(form)) return {};
  for (std::uint64_t i = draws_per_block; i < block_size; ++i) {
    Dice dice(~key, i);
    for (int lane = 0; lane < form.result.lanes; ++lane) {
      flips[i] = with_lane_inputs(form, flips[i], lane, lane_flips(form, i / draws_per_block, dice));
    }
  }
  return flips;
}

template <std::size_t Width>
void store(std::span<const Operands> cases, std::uint64_t Operands::* source, std::byte* place) {
  for (const Operands& operands : cases) {
    std::memcpy(place, &(operands.*source), Width);
    place += Width;
  }
}

/// As `Column::set` on each case, with the choice of width made once.
void store(std::span<const Operands> cases, std::uint64_t Operands::* source, Column& column, std::size_t at) {
  std::byte* const place = column.data() + (at * column.width());
  if (column.width() == 1) store<1>(cases, source, place);
  if (column.width() == 2) store<2>(cases, source, place);
  if (column.width() == 4) store<4>(cases, source, place);
  if (column.width() == 8) store<8>(cases, source, place);
}

}  // namespace

OperandGenerator::OperandGenerator(const Form& form, std::uint64_t seed, int version)
    : form_(form),
      key_(stream_key(form, seed)),
      directed_(has_own_cases(form) ? directed_cases(form) : signature_cases(form)),
      flips_(block_flips(form, key_)) {
  if (version < 1 || version > latest_generator) {
    throw InputError(fmt::format("there is no generator version {}; the latest is {}", version, latest_generator));
  }
}

PTXACT_INLINE Operands OperandGenerator::case_from(const Operands& drawn, std::uint64_t index) const {
  if (index < directed_.size()) return directed_[index];
  const std::uint64_t repeat = index % block_size / draws_per_block;
  const Operands& flips = flips_[(repeat * draws_per_block) + ((index + (index / block_size)) % draws_per_block)];
  return {drawn.a ^ flips.a, drawn.b ^ flips.b, drawn.c ^ flips.c};
}

Operands OperandGenerator::at(std::uint64_t index) const {
  Operands drawn;
  if (flips_.empty()) {
    draw_signature_cases(form_, key_, index, {&drawn, 1});
    return index < directed_.size() ? directed_[index] : drawn;
  }
  random_cases(form_, key_, (index / block_size * draws_per_block) + (index % draws_per_block), {&drawn, 1});
  return case_from(drawn, index);
}

void OperandGenerator::fill(std::uint64_t first, Batch& batch) const {
  if (flips_.empty()) {
    for (std::size_t i = 0; i < batch.size(); ++i) batch.set(i, at(first + i));
    return;
  }
  std::array<Operands, draws_per_block> draws;
  std::array<Operands, block_size> block;
  for (std::size_t done = 0; done < batch.size();) {
    const std::uint64_t start = first + done;
    const std::span cases(block.data(), std::min(block_size - (start % block_size), batch.size() - done));
    random_cases(form_, key_, start / block_size * draws_per_block, draws);
    for (std::size_t i = 0; i < cases.size(); ++i)
      cases[i] = case_from(draws[(start + i) % draws_per_block], start + i);
    store(cases, &Operands::a, batch.sources[0], done);
    store(cases, &Operands::b, batch.sources[1], done);
    store(cases, &Operands::c, batch.sources[2], done);
    done += cases.size();
  }
}

}  // namespace ptxact::golden
