// docs/blackwell.md says what each field's place rests on.
#include "map_fields.hpp"

#include <algorithm>
#include <ptxact/format.hpp>

namespace ptxact::executor::tensor {
namespace {

/// No field crosses a word.
struct Bits {
  std::size_t first;
  int count;

  std::uint64_t in(const TensorMap& map) const { return (map.words[first / 64] >> (first % 64)) & low_bits(count); }
  void put(TensorMap& map, std::uint64_t value) const {
    map.words[first / 64] ^= ((in(map) ^ value) & low_bits(count)) << (first % 64);
  }
};

/// The hardware has tf32 as f32 with a further bit, which stands above the four of the type here.
constexpr std::array<std::uint8_t, static_cast<std::size_t>(Element::unknown)> element_codes{
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 16 + 7, 16 + 8, 11, 12, 13};
constexpr Bits type_bits{71, 4};
constexpr Bits tf32_bit{80, 1};
constexpr Bits swizzle_bits{77, 2};
/// Our own choice of a spare bit: only `tensormap.replace` can ask for this swizzle.
constexpr Bits swizzle_96_bit{95, 1};

constexpr Bits stride_low(std::size_t d) { return {96 + (32 * d), 32}; }
constexpr Bits stride_high(std::size_t d) { return {224 + (4 * d), 4}; }

/// Calls `visit(bits, field, less)` for each field that is one run of bits, which hold its value less `less`. Where
/// a field stands may depend on those before it.
template <class Fields, class Visit>
void for_each_plain_field(Fields& fields, const Visit& visit) {
  visit({0, 64}, fields.address, 0);
  visit({64, 1}, fields.is_im2col, 0);
  visit({68, 3}, fields.last_dimension, 0);
  visit({75, 2}, fields.interleave, 0);
  visit({79, 1}, fields.fills_with_nan, 0);
  visit({81, 2}, fields.l2_promotion, 0);
  visit({83, 2}, fields.atomicity, 0);
  for (std::size_t d = 0; d < MapFields::max_rank; ++d) {
    visit({256 + (32 * d), 32}, fields.last[d], 0);
    visit({416 + (3 * d), 3}, fields.steps[d], 1);
    if (d == 0 || !fields.is_im2col) visit({440 + (8 * d), 8}, fields.box[d], 1);
  }
  if (!fields.is_im2col) return;
  visit({480, 10}, fields.box[1], 1);
  const std::size_t corners = std::clamp<std::size_t>(fields.rank(), 3, MapFields::max_rank) - 2;
  const int width = 16 / static_cast<int>(corners);
  for (std::size_t d = 0; d < corners; ++d) {
    visit({448 + (width * d), width}, fields.lower_corner[d], 0);
    visit({464 + (width * d), width}, fields.upper_corner[d], 0);
  }
}

}  // namespace

MapFields::MapFields(const TensorMap& map) {
  for_each_plain_field(*this, [&]<class Field>(Bits bits, Field& field, int less) {
    const std::uint64_t sign = std::is_signed_v<Field> ? std::uint64_t{1} << (bits.count - 1) : 0;
    field = static_cast<Field>((bits.in(map) ^ sign) - sign + less);
  });
  for (std::size_t d = 0; d < strides.size(); ++d)
    strides[d] = (stride_low(d).in(map) | (stride_high(d).in(map) << 32)) * chunk_bytes;
  swizzle = swizzle_96_bit.in(map) != 0 ? 4 : swizzle_bits.in(map);
  const std::uint64_t code = type_bits.in(map) | (tf32_bit.in(map) << 4);
  element = static_cast<Element>(std::ranges::find(element_codes, code) - element_codes.begin());
}

void MapFields::write_to(TensorMap& map) const {
  for_each_plain_field(*this, [&](Bits bits, auto field, int less) {
    bits.put(map, static_cast<std::uint64_t>(field) - static_cast<std::uint64_t>(less));
  });
  for (std::size_t d = 0; d < strides.size(); ++d) {
    stride_low(d).put(map, strides[d] / chunk_bytes);
    stride_high(d).put(map, (strides[d] / chunk_bytes) >> 32);
  }
  swizzle_bits.put(map, swizzle);
  swizzle_96_bit.put(map, swizzle >> 2);
  if (element >= Element::unknown) return;
  const std::uint8_t code = element_codes[static_cast<std::size_t>(element)];
  type_bits.put(map, code);
  tf32_bit.put(map, code >> 4);
}

int MapFields::element_bits() const {
  constexpr int bits[] = {8, 16, 32, 32, 64, 64, 16, 32, 32, 64, 16, 32, 32, 4, 4, 6, 0};
  return bits[static_cast<int>(element)];
}

Swizzle MapFields::pattern() const {
  if (swizzle != 3) return {chunk_bytes << (swizzle % 3)};
  return {128, chunk_bytes << ((atomicity + 1) / 2), atomicity == 2};
}

}  // namespace ptxact::executor::tensor
