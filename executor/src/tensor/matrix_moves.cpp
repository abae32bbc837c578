// `ldmatrix`, `stmatrix` and `movmatrix`. A row is 16 bytes, and four neighbouring lanes hold it.
#include <array>
#include <cstring>

#include "lowering.hpp"
#include "shared_matrix.hpp"

namespace ptxact::executor::tensor {
namespace {

constexpr std::size_t row_bytes = 16;
constexpr int rows = 8;

/// In row order, which is also the order of the lanes.
using Matrix = std::array<std::uint16_t, 64>;

/// Interleaving the first half with the second rotates each element's six-bit index by one, so three times swap its row
/// and its column.
void transpose(Matrix& matrix) {
  using Row = std::uint16_t __attribute__((vector_size(row_bytes)));
  Row lines[rows];
  std::memcpy(lines, matrix.data(), sizeof lines);
#pragma GCC unroll 3
  for (int round = 0; round < 3; ++round) {
    Row mixed[rows];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows / 2; ++i) {
      mixed[2 * i] = __builtin_shufflevector(lines[i], lines[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * i + 1] = __builtin_shufflevector(lines[i], lines[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    std::memcpy(lines, mixed, sizeof lines);
  }
  std::memcpy(matrix.data(), lines, sizeof lines);
}

struct MatrixMove {
  std::size_t count;
  bool transposes;
  Space space;
};

MatrixMove read_move(Builder& builder) {
  builder.need_one({"sync"});
  builder.need_one({"aligned"});
  const auto count = static_cast<std::size_t>(builder.need_one({"x1", "x2", "x4"})[1] - '0');
  return {count, builder.take("trans"), builder.need_space(builder.opcode().space, {Space::generic, Space::shared})};
}

/// Each lane gives the address of one row.
class Rows {
 public:
  Rows(const Warp& warp, const Address& address, Access kind)
      : warp_(warp), address_(address), access_(warp, address.space, kind) {}

  /// If the highest of some whole rows is in the block's own shared memory, and the lowest, then all are. For loads.
  void check_together(std::size_t matrices) {
    Block& block = warp_.block();
    if (block.stepwise || address_.space != Space::shared) return;
    std::uint64_t low = ~std::uint64_t{0};
    std::uint64_t high = 0;
    std::uint64_t bits = 0;
    for (int lane = 0; lane < static_cast<int>(matrices) * rows; ++lane) {
      const std::uint64_t address = addresses_[lane] = warp_.address(address_, lane);
      low = std::min(low, address);
      high = std::max(high, address);
      bits |= address;
    }
    if (bits % row_bytes != 0 || bits > shared_offset_mask) return;
    std::byte* const lowest = block.spaces.find_own_shared(low, high - low + row_bytes);
    if (lowest != nullptr) shared_ = lowest - low;
  }

  std::byte* at(std::size_t matrix, int row, std::size_t size = row_bytes) {
    const int lane = static_cast<int>(matrix) * rows + row;
    return shared_ != nullptr ? shared_ + addresses_[lane] : checked(lane, size);
  }

 private:
  [[gnu::noinline]] std::byte* checked(int lane, std::size_t size) {
    return access_(lane, warp_.address(address_, lane), size, size);
  }

  const Warp& warp_;
  Address address_;
  Accessor access_;
  /// Once the rows have been checked together: where address 0 is, and theirs.
  std::byte* shared_ = nullptr;
  std::array<std::uint64_t, warp_size> addresses_;
};

/// `m16n16.trans`: two matrices of 8 rows, as they were read, become the two registers of one of 16. Byte b of register
/// h of lane t is element t / 4 + 8h of row 4 (t % 4) + b.
void transpose_bytes(Matrix* pair) {
  std::array<std::array<std::byte, row_bytes>, row_bytes> square;
  std::memcpy(square.data(), pair, sizeof square);
  auto* const bytes = reinterpret_cast<std::byte*>(pair);
  for (std::size_t i = 0; i < sizeof square; ++i) bytes[i] = square[i % row_bytes][i / row_bytes];
}

/// `m16n8.trans`: byte b of lane t goes to byte t / 4 + 8 (b / 2) of row 2 (t % 4) + b % 2.
void scatter_bytes(Matrix& matrix) {
  const auto held = std::bit_cast<std::array<std::byte, sizeof(Matrix)>>(matrix);
  auto* const bytes = reinterpret_cast<std::byte*>(matrix.data());
  for (std::size_t t = 0; t < warp_size; ++t) {
    for (std::size_t b = 0; b < 4; ++b)
      bytes[(((2 * (t % 4)) + (b % 2)) * row_bytes) + (t / 4) + (8 * (b / 2))] = held[(4 * t) + b];
  }
}

/// `.s8.s4`, whose rows have no padding.
void widen_signed_nibbles(const std::byte* packed, std::byte* row) {
  for (std::size_t i = 0; i < row_bytes; ++i) {
    const auto nibble = (std::to_integer<std::uint64_t>(packed[i / 2]) >> (4 * (i % 2))) & 15;
    row[i] = static_cast<std::byte>(integer_value(Type::s4, nibble));
  }
}

}  // namespace

void lower_ldmatrix(Builder& builder) {
  MatrixMove move = read_move(builder);
  const std::string_view shape = builder.need_one({"m8n8", "m8n16", "m16n16"});
  const bool is_square = shape == "m16n16";
  const bool extends_signs = shape == "m8n16" && builder.take("s8") && builder.take("s4");
  const bool unpacks =
      !extends_signs && builder.need_one({shape == "m8n8" ? "b16" : "b8x16", is_square ? "b8" : ""}) == "b8x16";
  const int packed_bits = unpacks ? builder.need_one({"b4x16_p64", "b6x16_p32"})[1] - '0' : 0;
  builder.refuse_other_options();
  if (shape != "m8n8" && move.transposes != is_square) builder.refuse(".m16n16 needs .trans, and .m8n16 has none");
  if (is_square) move.count *= 2;
  if (move.count > 4) builder.refuse("this shape has no .x4");
  const Address address = builder.address(builder.operand(1), move.space);
  const std::vector<Destination> results = destinations_of(builder, builder.operand(0), move.count);
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    Rows stored(warp, address, Access::read);
    stored.check_together(move.count);
    std::array<Matrix, 4> matrices;
    for (std::size_t m = 0; m < move.count; ++m) {
      auto* row = reinterpret_cast<std::byte*>(matrices[m].data());
      for (int r = 0; r < rows; ++r, row += row_bytes) {
        if (extends_signs) {
          widen_signed_nibbles(stored.at(m, r, row_bytes / 2), row);
          continue;
        }
        const std::byte* const from = stored.at(m, r);
        unpacks ? unpack_chunk(from, packed_bits, row) : static_cast<void>(std::memcpy(row, from, row_bytes));
      }
      if (is_square && m % 2 != 0) transpose_bytes(&matrices[m - 1]);
      if (move.transposes && !is_square) transpose(matrices[m]);
    }
    for (std::size_t m = 0; m < move.count; ++m) {
      std::memcpy(warp.lanes<std::uint32_t>(results[m]), matrices[m].data(), sizeof(Matrix));
    }
  });
}

void lower_stmatrix(Builder& builder) {
  const MatrixMove move = read_move(builder);
  const bool has_bytes = builder.need_one({"m8n8", "m16n8"}) == "m16n8";
  builder.need_one({has_bytes ? "b8" : "b16"});
  if (has_bytes && !move.transposes) builder.refuse("this shape needs .trans");
  builder.refuse_other_options();
  const Address address = builder.address(builder.operand(0), move.space);
  const std::vector<Source> sources = sources_of(builder, builder.operand(1), move.count);
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    Rows stored(warp, address, Access::write);
    for (std::size_t m = 0; m < move.count; ++m) {
      Matrix matrix;
      std::memcpy(matrix.data(), warp.lanes<std::uint32_t>(sources[m]), sizeof matrix);
      if (move.transposes) has_bytes ? scatter_bytes(matrix) : transpose(matrix);
      const auto* row = reinterpret_cast<const std::byte*>(matrix.data());
      for (int r = 0; r < rows; ++r, row += row_bytes) std::memcpy(stored.at(m, r), row, row_bytes);
    }
  });
}

void lower_movmatrix(Builder& builder) {
  for (const std::string_view word : {"sync", "aligned", "m8n8", "trans", "b16"}) builder.need_one({word});
  builder.refuse_other_options();
  const Source source = sources_of(builder, builder.operand(1), 1)[0];
  const Destination result = destinations_of(builder, builder.operand(0), 1)[0];
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    Matrix matrix;
    std::memcpy(matrix.data(), warp.lanes<std::uint32_t>(source), sizeof matrix);
    transpose(matrix);
    std::memcpy(warp.lanes<std::uint32_t>(result), matrix.data(), sizeof matrix);
  });
}

}  // namespace ptxact::executor::tensor
