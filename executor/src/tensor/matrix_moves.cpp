// `ldmatrix`, `stmatrix` and `movmatrix`. A row is 16 bytes, and four neighbouring lanes hold it.
#include <array>
#include <cstring>

#include "lowering.hpp"
#include "machine/accessor.hpp"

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

/// Gives each of a row's 16 packed elements the low bits of a byte.
void unpack_row(const std::byte* packed, std::size_t bits, std::byte* row) {
  for (std::size_t i = 0; i < row_bytes; ++i) {
    std::uint16_t pair = 0;
    std::memcpy(&pair, packed + i * bits / 8, sizeof pair);
    row[i] = static_cast<std::byte>((pair >> (i * bits % 8)) & ((1U << bits) - 1));
  }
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

  std::byte* at(std::size_t matrix, int row) {
    const int lane = static_cast<int>(matrix) * rows + row;
    return access_(lane, warp_.address(address_, lane), row_bytes, row_bytes);
  }

 private:
  const Warp& warp_;
  Address address_;
  Accessor access_;
};

}  // namespace

void lower_ldmatrix(Builder& builder) {
  const MatrixMove move = read_move(builder);
  const bool unpacks = builder.need_one({"m8n8", "m8n16"}) == "m8n16";
  builder.need_one({unpacks ? "b8x16" : "b16"});
  const std::size_t packed_bits = unpacks ? builder.need_one({"b4x16_p64", "b6x16_p32"})[1] - '0' : 0;
  builder.refuse_other_options();
  if (unpacks && move.transposes) builder.refuse("this shape has no .trans");
  const Address address = builder.address(builder.operand(1), move.space);
  const std::vector<Destination> results = destinations_of(builder, builder.operand(0), move.count);
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    Rows stored(warp, address, Access::read);
    std::array<Matrix, 4> matrices;
    for (std::size_t m = 0; m < move.count; ++m) {
      auto* row = reinterpret_cast<std::byte*>(matrices[m].data());
      for (int r = 0; r < rows; ++r, row += row_bytes) {
        const std::byte* const from = stored.at(m, r);
        unpacks ? unpack_row(from, packed_bits, row) : static_cast<void>(std::memcpy(row, from, row_bytes));
      }
      if (move.transposes) transpose(matrices[m]);
    }
    for (std::size_t m = 0; m < move.count; ++m) {
      std::memcpy(warp.lanes<std::uint32_t>(results[m]), matrices[m].data(), sizeof(Matrix));
    }
  });
}

void lower_stmatrix(Builder& builder) {
  const MatrixMove move = read_move(builder);
  builder.need_one({"m8n8"});
  builder.need_one({"b16"});
  builder.refuse_other_options();
  const Address address = builder.address(builder.operand(0), move.space);
  const std::vector<Source> sources = sources_of(builder, builder.operand(1), move.count);
  builder.emit(Convergence::whole_warp, [=](Warp& warp) {
    require_whole_warp(warp);
    Rows stored(warp, address, Access::write);
    for (std::size_t m = 0; m < move.count; ++m) {
      Matrix matrix;
      std::memcpy(matrix.data(), warp.lanes<std::uint32_t>(sources[m]), sizeof matrix);
      if (move.transposes) transpose(matrix);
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
