// `wmma`. The ISA keeps its fragments opaque. From sm_80 on they are those of `mma`, tile after tile, and we use that
// layout for every chip.
#include <fmt/core.h>

#include <cstring>
#include <ptxact/array.hpp>
#include <ptxact/lookup.hpp>

#include "fragments.hpp"
#include "machine/accessor.hpp"

namespace ptxact::executor::tensor {
namespace {

struct WmmaShape {
  std::string_view name;
  int m;
  int n;
  int k;  ///< In bytes for `.b1`.
  /// The `mma` whose fragments it is made of, less the types.
  std::string_view tile;
};

constexpr WmmaShape shapes[] = {{"m16n16k16", 16, 16, 16, "m16n8k16"}, {"m32n8k16", 32, 8, 16, "m16n8k16"},
                                {"m8n32k16", 8, 32, 16, "m16n8k16"},   {"m16n16k8", 16, 16, 8, "m16n8k8"},
                                {"m8n8k4", 8, 8, 4, "m8n8k4"},         {"m8n8k32", 8, 8, 32, "m8n8k32"},
                                {"m8n8k128", 8, 8, 16, "m8n8k16"}};

const WmmaShape& take_shape(Builder& builder) {
  builder.need_one({"sync"});
  builder.take("aligned");
  for (const WmmaShape& shape : shapes) {
    if (builder.take(shape.name)) return shape;
  }
  builder.refuse("it has no shape that exists");
}

std::string_view take_type(Builder& builder) {
  return builder.take_one({"f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s4", "u4", "b1", "s32"});
}

std::string mma_spelling(std::string_view tile, std::string_view a, std::string_view b, std::string_view sums) {
  return fmt::format("mma.sync.aligned.{}.row.col.{}.{}.{}.{}", tile, sums, a, b, sums);
}

/// An `mma` that has a fragment of this type.
std::string tile_with(const WmmaShape& shape, Fragment fragment, std::string_view type) {
  std::string_view input = type == "b1" ? "u8" : type;
  if (fragment == Fragment::accumulator) {
    input = type == "s32" ? (shape.k == 32 ? "u4" : "u8") : type == "f32" ? (shape.k == 8 ? "tf32" : "f16") : type;
  }
  const std::string_view sums = fragment == Fragment::accumulator ? type
                                : type == "f64"                   ? "f64"
                                : type.find('f') != type.npos     ? "f32"
                                                                  : "s32";
  return mma_spelling(shape.tile, input, input, sums);
}

struct WmmaFragment {
  WmmaFragment(const Builder& builder, const WmmaShape& shape, Fragment fragment, std::string_view type)
      : rows(fragment == Fragment::b ? shape.k : shape.m), columns(fragment == Fragment::a ? shape.k : shape.n) {
    const auto tile = find_tensor_form(tile_with(shape, fragment, type));
    if (!tile || copies_of(*tile) != 1) builder.refuse(fmt::format("{} has no such fragment of .{}", shape.name, type));
    bits = lane_bits(type_of(*tile, fragment));
    // The hardware has no tile of 8 by 32, so it computes the transpose, with B and A trading places.
    const bool transposed = shape.n == 32;
    const Fragment role = !transposed || fragment == Fragment::accumulator ? fragment
                          : fragment == Fragment::a                        ? Fragment::b
                                                                           : Fragment::a;
    const int tile_rows = rows_of(*tile, role);
    const int tile_columns = columns_of(*tile, role);
    layout = std::make_shared<FragmentLayout>(rows, columns, bits, [&](int row, int column) {
      if (transposed) std::swap(row, column);
      ptxact::Place place = place_of(*tile, role, row % tile_rows, column % tile_columns);
      place.reg += (row / tile_rows + column / tile_columns) * registers_of(*tile, role);
      return place;
    });
    // Volta needed 16 halves in each thread. Later chips repeat theirs to fill them.
    registers = type == "f16" && fragment != Fragment::accumulator ? 8 : layout->registers();
  }

  int rows;
  int columns;
  int bits = 0;
  std::size_t registers = 0;
  Layout layout;
};

/// A matrix in memory, as rows or columns that are `stride` elements apart.
class Stored {
 public:
  Stored(Builder& builder, const WmmaShape& shape, Fragment which, std::size_t address_operand)
      : by_columns_(builder.need_one({"row", "col"}) == "col"),
        address_(builder.address(
            builder.operand(address_operand),
            builder.need_space(builder.opcode().space, {Space::generic, Space::global, Space::shared}))),
        type_(take_type(builder)),
        fragment_(builder, shape, which, type_),
        stride_bits_(type_ == "b1" ? 1 : fragment_.bits) {
    builder.refuse_other_options();
    const bool has_stride = builder.operand_count() > 2;
    builder.need_operands(has_stride ? 3 : 2);
    if (stride_bits_ < 8 && by_columns_ != (which == Fragment::b)) builder.refuse("its elements must lie along k");
    Operand dense;
    dense.kind = Operand::Kind::integer;
    dense.value = static_cast<std::uint64_t>(line_length() * fragment_.bits / stride_bits_);
    stride_ = builder.source(has_stride ? builder.operand(2) : dense, 32);
  }

  const WmmaFragment& fragment() const { return fragment_; }

  void transfer(const Warp& warp, Tile& tile, Access access) const {
    const std::size_t size = (fragment_.bits + 7) / 8;
    const std::size_t line_bytes = static_cast<std::size_t>(line_length()) * fragment_.bits / 8;
    const std::size_t along = by_columns_ ? fragment_.columns * size : size;
    const std::size_t across = by_columns_ ? size : fragment_.columns * size;
    Accessor reach(warp, address_.space, access);
    for (int line = 0; line < (by_columns_ ? fragment_.columns : fragment_.rows); ++line) {
      const std::uint64_t start = warp.address(address_, 0) + line * (warp.read(stride_, 0) * stride_bits_ / 8);
      std::byte* const memory = reach(0, start, line_bytes, size);
      std::byte* element = tile.data() + line * across;
      if (fragment_.bits == 4) {
        for (int i = 0; i < line_length(); ++i, element += along)
          *element = (memory[i / 2] >> (i % 2 * 4)) & std::byte{0xF};
        continue;
      }
      const std::size_t piece = by_columns_ ? size : line_bytes;
      for (std::byte* at = memory; at < memory + line_bytes; at += piece, element += along)
        access == Access::read ? std::memcpy(element, at, piece) : std::memcpy(at, element, piece);
    }
  }

 private:
  int line_length() const { return by_columns_ ? fragment_.rows : fragment_.columns; }

  bool by_columns_;
  Address address_;
  std::string_view type_;
  WmmaFragment fragment_;
  int stride_bits_;
  Source stride_;
};

/// The types of D, A, B and C. With two, A and B are f16.
std::array<std::string_view, 4> take_types(Builder& builder) {
  const std::array types{take_type(builder), take_type(builder), take_type(builder), take_type(builder)};
  return types[2].empty() ? std::array<std::string_view, 4>{types[0], "f16", "f16", types[1]} : types;
}

/// The `mma` that the chip issues along k. For tf32 it is the short one, which rounds twice as often.
std::string_view issued_tile(const WmmaShape& shape, std::string_view input, Chip chip) {
  if (input == "tf32") return "m16n8k4";
  if (shape.tile != "m16n8k16" || chip.sm >= 80) return input == "b1" ? "m8n8k128" : shape.tile;
  return input != "f16" ? "m8n8k16" : chip.sm == 75 ? "m16n8k8" : "m8n8k4";
}

}  // namespace

void lower_wmma_load(Builder& builder) {
  const std::string_view which = builder.need_one({"a", "b", "c"});
  const Fragment kind = which == "a" ? Fragment::a : which == "b" ? Fragment::b : Fragment::accumulator;
  const Stored stored(builder, take_shape(builder), kind, 1);
  const WmmaFragment& fragment = stored.fragment();
  const auto results =
      destinations_of(builder, builder.operand(0), fragment.registers, fragment.layout->register_bits());
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    Tile tile;
    stored.transfer(warp, tile, Access::read);
    stored.fragment().layout->scatter(warp, tile.data(), results);
  });
}

void lower_wmma_store(Builder& builder) {
  builder.need_one({"d"});
  const Stored stored(builder, take_shape(builder), Fragment::accumulator, 0);
  const WmmaFragment& fragment = stored.fragment();
  const auto sources = sources_of(builder, builder.operand(1), fragment.registers, fragment.layout->register_bits());
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    Tile tile;
    stored.fragment().layout->gather(warp, sources, tile.data());
    stored.transfer(warp, tile, Access::write);
  });
}

void lower_wmma_product(Builder& builder) {
  const WmmaShape& shape = take_shape(builder);
  builder.need_one({"row", "col"});
  builder.need_one({"row", "col"});
  const auto [d, a, b, c] = take_types(builder);
  // With one of C and D in f16 and the other in f32, ptxas converts round an f32 sum.
  const bool widens = c != d && c == "f16";
  const bool narrows = c != d && d == "f16";
  if (c != d && builder.chip().sm < 80) builder.refuse("a C and a D of different types are emulated from sm_80 on");
  std::string spelling = mma_spelling(issued_tile(shape, a, builder.chip()), a, b, narrows ? c : d);
  for (const auto& choices :
       {std::initializer_list<std::string_view>{"satfinite", "rn", "rz", "rm", "rp", "and", "xor"}, {"popc"}}) {
    if (const std::string_view word = builder.take_one(choices); !word.empty()) spelling += fmt::format(".{}", word);
  }
  builder.refuse_other_options();
  const Multiplier multiply(builder, spelling);
  const std::array fragments{WmmaFragment(builder, shape, Fragment::a, a), WmmaFragment(builder, shape, Fragment::b, b),
                             WmmaFragment(builder, shape, Fragment::accumulator, c),
                             WmmaFragment(builder, shape, Fragment::accumulator, d)};
  const int bits = fragments[3].layout->register_bits();
  std::array<std::vector<Source>, 3> sources;
  for (std::size_t i = 0; i < sources.size(); ++i)
    sources[i] = sources_of(builder, builder.operand(i + 1), fragments[i].registers, bits);
  const auto results = destinations_of(builder, builder.operand(0), fragments[3].registers, bits);
  const Form conversion = parse_form(widens ? "cvt.f32.f16" : "cvt.rn.f16.f32");
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    std::array<Tile, 4> tiles;
    for (std::size_t i = 0; i < sources.size(); ++i) fragments[i].layout->gather(warp, sources[i], tiles[i].data());
    Matrices matrices;
    matrices.m = shape.m;
    matrices.n = shape.n;
    matrices.k = shape.k;
    const auto convert = [&] {
      evaluate_array(conversion, tiles[2].data(), nullptr, nullptr, tiles[3].data(), matrices.m * matrices.n);
    };
    if (widens) convert();
    matrices.a = {tiles[0].data(), shape.k, 1};
    matrices.b = {tiles[1].data(), shape.n, 1};
    matrices.d = tiles[widens ? 3 : 2].data();
    matrices.c = {matrices.d, shape.n, 1};
    matrices.d_row_stride = shape.n;
    multiply(warp, matrices);
    if (narrows) convert();
    fragments[3].layout->scatter(warp, tiles[widens || narrows ? 3 : 2].data(), results);
  });
}

}  // namespace ptxact::executor::tensor
