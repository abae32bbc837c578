// Copies between a tensor and shared memory.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <ptxact/array.hpp>
#include <ptxact/lookup.hpp>
#include <utility>

#include "box.hpp"
#include "copies.hpp"
#include "swizzle.hpp"

namespace ptxact::executor::tensor {
namespace {

constexpr std::size_t box_alignment = 128;
/// Every 16 bits of an element outside the tensor, when the map asks for NaN. It is a NaN in every format.
constexpr std::uint16_t outside_nan = 0x7FF7;

struct Reducible {
  Element element;
  std::string_view type;
  std::string_view operations;
};

constexpr Reducible reducibles[] = {
    {Element::u32, "u32", "add min max inc dec and or xor"},
    {Element::s32, "s32", "add min max and or xor"},
    {Element::u64, "u64", "add min max and or xor"},
    {Element::s64, "s64", "min max"},
    {Element::f16, "f16", "add min max"},
    {Element::bf16, "bf16", "add min max"},
    {Element::f32, "f32", "add"},
    {Element::f32_ftz, "f32", "add"},
    {Element::tf32, "f32", "add"},
    {Element::tf32_ftz, "f32", "add"},
    {Element::f64, "f64", "add"},
};

std::map<Element, Reduction> reductions_for(const Builder& builder, Combining combining) {
  std::map<Element, Reduction> reductions;
  const bool on_bits =
      combining == Combining::bit_and || combining == Combining::bit_or || combining == Combining::bit_xor;
  for (const auto& [element, type, operations] : reducibles) {
    if (operations.find(name_of(combining)) == std::string_view::npos) continue;
    const std::string name = on_bits ? fmt::format("b{}", type.substr(1)) : std::string(type);
    reductions[element] =
        reduction_of(builder, combining, name, element == Element::f32_ftz || element == Element::tf32_ftz);
  }
  return reductions;
}

/// The box in shared memory. A swizzled row takes a whole span, even if it is shorter, unless it is a slice.
class SharedBox {
 public:
  SharedBox(const MapFields& map, const Box& box)
      : swizzle_(map.pattern()),
        used_(map.is_padded() ? 2 * map.element_bits() : chunk_bytes),
        row_bytes_(box.row_bytes / used_ * chunk_bytes),
        pitch_(map.interleave != 0 ? row_bytes_ : std::max(map.span(), row_bytes_)),
        rows_(box.rows.size()) {}

  /// `dense` has the rows as global memory has them, with nothing between them. Padding stays as it was.
  void fill(const Warp& warp, int lane, Space space, std::uint64_t address, const std::byte* dense) const {
    for_each_chunk(warp, lane, space, address, Access::write, [&](std::byte* chunk, bool is_odd_line) {
      if (used_ != chunk_bytes) {
        std::memcpy(chunk, dense, used_);
      } else {
        std::memcpy(chunk, dense, chunk_bytes);
        if (swizzle_.flips && is_odd_line) std::swap_ranges(chunk, chunk + 8, chunk + 8);
      }
      dense += used_;
    });
  }

  /// A 6-bit element comes from the low bits of a byte.
  void drain(const Warp& warp, int lane, Space space, std::uint64_t address, std::byte* dense) const {
    for_each_chunk(warp, lane, space, address, Access::read, [&](const std::byte* chunk, bool /*is_odd_line*/) {
      if (used_ == chunk_bytes) std::memcpy(dense, chunk, chunk_bytes);
      for (std::size_t half = 0; used_ != chunk_bytes && half < 2; ++half) {
        std::uint64_t packed = 0;
        for (std::size_t i = 0; i < 8; ++i)
          packed |= (std::to_integer<std::uint64_t>(chunk[(8 * half) + i]) & 63) << (6 * i);
        std::memcpy(dense + (6 * half), &packed, 6);
      }
      dense += used_;
    });
  }

 private:
  template <class Visit>
  void for_each_chunk(const Warp& warp, int lane, Space space, std::uint64_t address, Access access,
                      const Visit& visit) const {
    std::byte* const shared =
        warp.access(lane, space, address, round_up(rows_ * pitch_, swizzle_.span), box_alignment, access);
    for (std::uint64_t row = address; row < address + (rows_ * pitch_); row += pitch_) {
      for (std::uint64_t byte = row; byte < row + row_bytes_; byte += chunk_bytes)
        visit(shared + (swizzle_(byte) - address), byte / 128 % 2 != 0);
    }
  }

  Swizzle swizzle_;
  /// The bytes of global memory in each chunk.
  std::uint32_t used_;
  std::uint32_t row_bytes_;
  std::uint32_t pitch_;
  std::size_t rows_;
};

class TensorCopy {
 public:
  explicit TensorCopy(Builder& builder) : copy_(builder), loads_(copy_.to != Space::global) {
    request_.loads = loads_;
    request_.rank = static_cast<std::size_t>(builder.need_one({"1d", "2d", "3d", "4d", "5d"})[0] - '0');
    if (builder.take(loads_ ? "im2col" : "im2col_no_offs")) request_.mode = BoxMode::im2col;
    if (loads_ && builder.take("im2col::w")) request_.mode = BoxMode::wide;
    if (loads_ && builder.take("im2col::w::128")) request_.mode = BoxMode::wide_128;
    if (builder.take(loads_ ? "tile::gather4" : "tile::scatter4")) request_.mode = BoxMode::four_rows;
    builder.take("tile");
    builder.refuse_other_options();
    const bool four_rows = request_.mode == BoxMode::four_rows;
    if (four_rows ? request_.rank != 2 : request_.is_im2col() && request_.rank < 3) {
      builder.refuse("its mode has no such number of dimensions");
    }
    if (loads_ && (copy_.from != Space::global || copy_.reduces())) builder.refuse("a tensor lies in global memory");
    const Operand& tensor = builder.operand(loads_ ? 1 : 0);
    map_ = builder.address(tensor, Space::generic);
    if (tensor.elements.size() != 2) builder.refuse("it needs [map, {coordinates}]");
    coordinates_ = sources_of(builder, tensor.elements[1], four_rows ? 5 : request_.rank);
    shared_ = builder.address(builder.operand(loads_ ? 0 : 1), loads_ ? copy_.to : copy_.from);
    std::size_t next = copy_.read_mbarrier(builder, 2);
    if (loads_ && request_.is_im2col())
      offsets_ = sources_of(builder, builder.operand(next++), request_.is_wide() ? 2 : request_.rank - 2, 16);
    builder.need_operands(copy_.read_options(builder, next));
    if (copy_.reduces()) reductions_ = reductions_for(builder, copy_.combining);
  }

  void operator()(Warp& warp) const {
    for (const int lane : warp.active()) {
      TensorMap bytes;
      std::memcpy(&bytes, warp.access(lane, map_, sizeof bytes, TensorMap::alignment, Access::read), sizeof bytes);
      const MapFields map(bytes);
      BoxRequest request = request_;
      for (std::size_t d = 0; d < coordinates_.size(); ++d)
        request.coordinates[d] = static_cast<std::int32_t>(warp.read(coordinates_[d], lane));
      for (std::size_t d = 0; d < offsets_.size(); ++d)
        request.offsets[d] = static_cast<std::int64_t>(warp.read(offsets_[d], lane));
      if (request.is_wide()) request.halo = std::exchange(request.offsets[0], request.offsets[1]);
      if (const auto flaw = flaw_of(map, request)) {
        warp.fault(lane, flaw->not_emulated ? FaultKind::not_emulated : FaultKind::illegal_instruction, flaw->text);
      }
      if (!loads_ && std::ranges::min(request.coordinates) < 0) {
        warp.fault(lane, FaultKind::illegal_instruction, "a store to a tensor cannot start at a negative coordinate");
      }
      const Box box(map, request);
      loads_ ? load(warp, lane, map, box) : store(warp, lane, map, box);
    }
  }

 private:
  static std::byte* inside_of(const Warp& warp, int lane, const Box& box, std::uint64_t row, Access access) {
    return warp.access(lane, Space::global, row + box.first_inside, box.end_inside - box.first_inside, chunk_bytes,
                       access);
  }

  void load(const Warp& warp, int lane, const MapFields& map, const Box& box) const {
    const std::size_t bytes = box.rows.size() * box.row_bytes;
    std::vector<std::uint16_t> storage(bytes / 2, map.fills_with_nan ? outside_nan : 0);
    auto* const dense = reinterpret_cast<std::byte*>(storage.data());
    const std::size_t size = box.end_inside - box.first_inside;
    std::byte* to = dense + box.first_inside;
    for (const auto& row : box.rows) {
      const std::byte* const from = row ? inside_of(warp, lane, box, *row, Access::read) : nullptr;
      if (from != nullptr && (map.element == Element::tf32 || map.element == Element::tf32_ftz)) {
        static const Form rounding = parse_form("cvt.rn.tf32.f32");
        evaluate_array(rounding, from, nullptr, nullptr, to, size / 4);
      } else if (from != nullptr) {
        std::memcpy(to, from, size);
      }
      to += box.row_bytes;
    }
    copy_.deliver(warp, lane, shared_, static_cast<std::uint32_t>(bytes), [&](Space space, std::uint64_t address) {
      SharedBox(map, box).fill(warp, lane, space, address, dense);
    });
  }

  void store(const Warp& warp, int lane, const MapFields& map, const Box& box) const {
    const bool reduces = copy_.reduces();
    const auto reduction = reductions_.find(map.element);
    if (reduces && reduction == reductions_.end()) {
      warp.fault(lane, FaultKind::not_emulated, "this reduction is not emulated for the tensor map's element type");
    }
    std::vector<std::byte> dense(box.rows.size() * box.row_bytes);
    SharedBox(map, box).drain(warp, lane, shared_.space, warp.address(shared_, lane), dense.data());
    const Access access = reduces ? Access::update : Access::write;
    const auto put = [&](const std::byte* from, std::byte* to, std::size_t size) {
      reduces ? reduce(reduction->second, from, to, size) : static_cast<void>(std::memcpy(to, from, size));
    };
    // The hardware stores whole chunks, so up to 15 bytes past the end of a row change too.
    const std::size_t overhang = (0 - box.end_inside) % chunk_bytes;
    const std::byte* from = dense.data();
    for (const auto& row : box.rows) {
      if (row) put(from, inside_of(warp, lane, box, *row, access), box.end_inside);
      std::byte* const beyond =
          row && overhang != 0 ? if_allocated(warp, lane, *row + box.end_inside, overhang, access) : nullptr;
      if (beyond != nullptr) put(from + box.end_inside, beyond, overhang);
      from += box.row_bytes;
    }
  }

  /// A GPU pads its allocations, so a store just past the end of one is lost and does not fault.
  static std::byte* if_allocated(const Warp& warp, int lane, std::uint64_t address, std::size_t size, Access access) {
    try {
      return warp.access(lane, Space::global, address, size, 1, access);
    } catch (const Fault&) {
      return nullptr;
    }
  }

  BulkCopy copy_;
  bool loads_;
  BoxRequest request_;
  Address map_;
  Address shared_;
  std::vector<Source> coordinates_;
  std::vector<Source> offsets_;
  std::map<Element, Reduction> reductions_;
};

}  // namespace

void lower_tensor_copy(Builder& builder) { builder.emit(Convergence::any_lanes, TensorCopy(builder)); }

}  // namespace ptxact::executor::tensor
