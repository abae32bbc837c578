// `tcgen05.ld` and `st`, between tensor memory and registers; `cp`, from shared memory; and `shift`.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ptxact/array.hpp>
#include <ptxact/lookup.hpp>

#include "shared_matrix.hpp"
#include "tcgen05.hpp"
#include "tcgen05_descriptors.hpp"

namespace ptxact::executor::tensor {
namespace {

struct CellOffset {
  std::uint32_t lane;
  std::uint32_t column;
};

/// Register r of thread t is at the sum of the two cells.
struct MoveShape {
  std::string_view name;
  /// For `.x1`.
  std::uint32_t registers;
  CellOffset (*of_thread)(std::uint32_t t);
  CellOffset (*of_register)(std::uint32_t r);
};

// clang-format off
constexpr MoveShape move_shapes[] = {
    {"32x32b",   1, [](std::uint32_t t) { return CellOffset{t, 0}; },                          [](std::uint32_t r) { return CellOffset{0, r}; }},
    {"16x32bx2", 1, [](std::uint32_t t) { return CellOffset{t % 16, 0}; },                     [](std::uint32_t r) { return CellOffset{0, r}; }},
    {"16x64b",   1, [](std::uint32_t t) { return CellOffset{(t / 4) + (t % 2 * 8), t / 2 % 2}; }, [](std::uint32_t r) { return CellOffset{0, 2 * r}; }},
    {"16x128b",  2, [](std::uint32_t t) { return CellOffset{t / 4, t % 4}; },                  [](std::uint32_t r) { return CellOffset{r % 2 * 8, r / 2 * 4}; }},
    {"16x256b",  4, [](std::uint32_t t) { return CellOffset{t / 4, t % 4 * 2}; },              [](std::uint32_t r) { return CellOffset{r / 2 % 2 * 8, (r / 4 * 8) + (r % 2)}; }},
};
// clang-format on

/// The cells that a warp's registers go to or come from.
class RegisterMove {
 public:
  /// The address is operand `address`, and the offset of the second half, if there is one, follows it.
  RegisterMove(Builder& builder, std::size_t address, std::string_view packing) : packs(builder.take(packing)) {
    const auto* const shape =
        std::ranges::find_if(move_shapes, [&](const MoveShape& each) { return builder.take(each.name); });
    if (shape == std::end(move_shapes)) builder.refuse("it names no shape");
    const std::string_view repeats = builder.need_one({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"});
    const std::uint32_t count = shape->registers * std::stoi(std::string(repeats.substr(1)));
    if (count > 128) builder.refuse("it moves at most 128 registers");
    address_ = tensor_address(builder, address);
    has_halves = shape->name == "16x32bx2";
    split_ = has_halves ? immediate(builder, builder.operand(address + 1), 0, TensorMemory::columns) : 0;
    lanes_ = shape == move_shapes ? quarter : quarter / 2;
    const std::uint32_t spread = packs ? 2 : 1;
    const auto offset = [=](CellOffset cell) { return (cell.lane * TensorMemory::pitch) + (cell.column * spread); };
    for (std::uint32_t t = 0; t < warp_size; ++t) of_thread[t] = offset(shape->of_thread(t)) + (t / 16 * split_);
    for (std::uint32_t r = 0; r < count; ++r) of_register.push_back(offset(shape->of_register(r)));
    columns_ = (shape->of_thread(warp_size - 1).column + shape->of_register(count - 1).column + 1) * spread;
  }

  TensorAddress address(const Warp& warp) const {
    return TensorAddress(agreed(warp, address_.base, "address") + address_.offset);
  }

  /// A warp reaches its own quarter, whichever the address names.
  std::uint32_t* first_cell(const Warp& warp, Access access) const {
    const Issuer issuer(warp, 0, 1);
    const TensorAddress first = address(warp);
    if (first.lane % lanes_ != 0) issuer.fault(fmt::format("this shape cannot start at lane {}", first.lane));
    const std::uint32_t lane = (warp.index() % 4 * quarter) + (first.lane % quarter);
    const auto groups = static_cast<std::uint8_t>((lanes_ == quarter ? 3 : 1) << (lane / 16));
    if (has_halves) issuer.columns(warp.block(), first.column + split_, columns_, access, "the second half", groups);
    return issuer.columns(warp.block(), first.column, columns_, access, "the registers", groups) +
           (std::size_t{lane} * TensorMemory::pitch);
  }

  /// A register has the low halves of two cells.
  bool packs;
  bool has_halves = false;
  std::array<std::uint32_t, warp_size> of_thread{};
  std::vector<std::uint32_t> of_register;

 private:
  Address address_;
  std::uint32_t split_ = 0;
  std::uint32_t lanes_ = 0;
  std::uint32_t columns_ = 0;
};

/// The form that folds two more values into the result of `.red`.
Form reduction_form(Builder& builder) {
  const std::string_view operation = builder.need_one({"min", "max"});
  const std::string_view type = builder.need_one({"f32", "u32", "s32"});
  if (type != "f32") return parse_form(fmt::format("{}.{}", operation, type));
  const bool keeps_nan = builder.take("NaN");
  return parse_form(fmt::format("{}3{}{}.f32", operation, keeps_nan ? ".NaN" : "", builder.take("abs") ? ".abs" : ""));
}

/// Which lanes each row of a copy goes to.
struct CopyShape {
  std::string_view name;
  std::string_view multicast;
  std::uint32_t rows;
  std::uint32_t row_bytes;
  /// Lane `offset + i * step` takes row `row_of(offset + i * step)`.
  std::uint32_t step;
  std::uint32_t (*row_of)(std::uint32_t lane);
};

constexpr CopyShape copy_shapes[] = {
    {"128x256b", "", 128, 32, 1, [](std::uint32_t lane) { return lane; }},
    {"128x128b", "", 128, 16, 1, [](std::uint32_t lane) { return lane; }},
    {"4x256b", "", 4, 32, quarter, [](std::uint32_t lane) { return lane / quarter; }},
    {"64x128b", "warpx2::02_13", 64, 16, 1, [](std::uint32_t lane) { return lane % 64; }},
    {"64x128b", "warpx2::01_23", 64, 16, 1,
     [](std::uint32_t lane) { return (lane / 64 * quarter) + (lane % quarter); }},
    {"32x128b", "warpx4", 32, 16, 1, [](std::uint32_t lane) { return lane % quarter; }},
};

void copy_into(const Issuer& issuer, Block& block, const CopyShape& shape, TensorAddress to, std::uint64_t descriptor,
               int packed_bits) {
  std::array<std::byte, std::size_t{128} * 32> rows;
  SharedMatrix(issuer.warp, issuer.lane, block.rank, descriptor)
      .gather_along_k(0, shape.rows, shape.row_bytes, rows.data());
  const std::span used(rows.data(), std::size_t{shape.rows} * shape.row_bytes);
  for (std::size_t byte = 0; packed_bits != 0 && byte < used.size(); byte += chunk_bytes)
    unpack_chunk(&used[byte], packed_bits, &used[byte]);
  for (std::size_t byte = 0; packed_bits == 4 && byte < used.size(); ++byte) used[byte] <<= 2;
  std::uint32_t* const cells = issuer.columns(block, to.column, shape.row_bytes / 4, Access::write, "the copy");
  for (std::uint32_t lane = to.lane; lane < TensorMemory::lanes; lane += shape.step)
    std::memcpy(cells + (std::size_t{lane} * TensorMemory::pitch),
                &used[std::size_t{shape.row_of(lane)} * shape.row_bytes], shape.row_bytes);
}

}  // namespace

void lower_tcgen05_load(Builder& builder) {
  const bool reduces = builder.is(Mnemonic::tcgen05_ld_red);
  const RegisterMove move(builder, reduces ? 2 : 1, reduces ? "" : "pack::16b");
  const std::optional<Form> reduction = reduces ? std::optional(reduction_form(builder)) : std::nullopt;
  builder.need_operands((reduces ? 3 : 2) + (move.has_halves ? 1 : 0));
  if (reduces && move.of_register.size() < 2) builder.refuse(".red needs at least .x2");
  const std::vector<Destination> results = destinations_of(builder, builder.operand(0), move.of_register.size());
  const Destination reduced = reduces ? builder.destination(builder.operand(1), 32) : Destination{};
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    const std::uint32_t* const first = move.first_cell(warp, Access::read);
    if (reduces && move.address(warp).column % 2 != 0) Issuer(warp, 0, 1).fault(".red must start at an even column");
    std::array<std::uint32_t, warp_size> values;
    std::array<std::uint32_t, warp_size> folded;
    for (std::size_t r = 0; r < results.size(); ++r) {
      const std::uint32_t* const cells = first + move.of_register[r];
      for (int t = 0; t < warp_size; ++t) values[t] = cells[move.of_thread[t]];
      for (int t = 0; move.packs && t < warp_size; ++t)
        values[t] = (values[t] & 0xFFFF) | (cells[move.of_thread[t] + 1] << 16);
      std::ranges::copy(values, warp.lanes<std::uint32_t>(results[r]));
      if (!reduction) continue;
      if (r == 0) folded = values;
      evaluate_array(*reduction, folded.data(), values.data(), values.data(), folded.data(), warp_size);
    }
    if (reduction) std::ranges::copy(folded, warp.lanes<std::uint32_t>(reduced));
  });
}

void lower_tcgen05_store(Builder& builder) {
  const RegisterMove move(builder, 0, "unpack::16b");
  builder.need_operands(move.has_halves ? 3 : 2);
  const std::vector<Source> sources =
      sources_of(builder, builder.operand(move.has_halves ? 2 : 1), move.of_register.size());
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    std::uint32_t* const first = move.first_cell(warp, Access::write);
    for (std::size_t r = 0; r < sources.size(); ++r) {
      const auto* const values = warp.lanes<std::uint32_t>(sources[r]);
      for (int t = 0; t < warp_size; ++t) {
        std::uint32_t* const cell = first + move.of_register[r] + move.of_thread[t];
        cell[0] = move.packs ? values[t] & 0xFFFF : values[t];
        if (move.packs) cell[1] = values[t] >> 16;
      }
    }
  });
}

void lower_tcgen05_copy(Builder& builder) {
  const std::uint32_t blocks = read_cta_group(builder);
  const std::string_view name = builder.need_one({"128x256b", "128x128b", "4x256b", "64x128b", "32x128b"});
  const std::string_view multicast = builder.take_one({"warpx2::02_13", "warpx2::01_23", "warpx4"});
  const auto* const shape = std::ranges::find_if(
      copy_shapes, [&](const CopyShape& each) { return each.name == name && each.multicast == multicast; });
  if (shape == std::end(copy_shapes))
    builder.refuse(".64x128b needs .warpx2, .32x128b needs .warpx4, and no other shape takes them");
  const int packed_bits = builder.take("b8x16") ? builder.need_one({"b4x16_p64", "b6x16_p32"})[1] - '0' : 0;
  builder.need_operands(2);
  const Address address = tensor_address(builder, 0);
  const Source source = builder.source(builder.operand(1), 64);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      const Issuer issuer(warp, lane, blocks);
      const TensorAddress to(warp.address(address, lane));
      if (to.lane >= shape->step) issuer.fault(fmt::format("this shape cannot start at lane {}", to.lane));
      const std::uint64_t descriptor = warp.read(source, lane);
      try {
        check_matrix_descriptor(descriptor, false, 8);
      } catch (const InputError& error) {
        issuer.fault(error.what());
      }
      for (const auto& block : issuer.blocks()) copy_into(issuer, *block, *shape, to, descriptor, packed_bits);
    }
  });
}

void shift_lanes(const Issuer& issuer, Block& block, std::uint32_t column) {
  constexpr std::uint32_t width = 8;
  std::uint32_t* cells = issuer.columns(block, column, width, Access::write, "the shift");
  for (std::uint32_t lane = 1; lane < TensorMemory::lanes; ++lane, cells += TensorMemory::pitch) {
    if (lane % quarter != 0) std::copy_n(cells + TensorMemory::pitch, width, cells);
  }
}

void lower_tcgen05_shift(Builder& builder) {
  const std::uint32_t blocks = read_cta_group(builder);
  builder.need_operands(1);
  const Address address = tensor_address(builder, 0);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      const Issuer issuer(warp, lane, blocks);
      const TensorAddress first(warp.address(address, lane));
      if (first.lane % quarter != 0) issuer.fault(fmt::format("a shift cannot start at lane {}", first.lane));
      for (const auto& block : issuer.blocks()) shift_lanes(issuer, *block, first.column);
    }
  });
}

}  // namespace ptxact::executor::tensor
