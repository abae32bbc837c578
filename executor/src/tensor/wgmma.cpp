// `wgmma`. It is done as it is issued, so fences and waits have nothing left to do. Each warp computes its 16 rows.
// Rows do not depend on each other, so where a warpgroup's four warps agree on their descriptors, the first computes
// all 64 and B is read once.
#include <cstring>
#include <optional>

#include "fragments.hpp"
#include "shared_matrix.hpp"

namespace ptxact::executor::tensor {
namespace {

constexpr std::uint32_t rows_of_a_warp = 16;
constexpr int warps_of_a_group = 4;

class Wgmma {
 public:
  explicit Wgmma(Builder& builder)
      : multiply_(builder, builder.opcode().text),
        sums_layout_(FragmentLayout::of(multiply_.form, Fragment::accumulator)) {
    const TensorForm& form = multiply_.form;
    if (builder.operand(1).is(Operand::Kind::vector)) {
      a_layout_ = FragmentLayout::of(form, Fragment::a);
      a_ = sources_of(builder, builder.operand(1), a_layout_->registers());
    } else {
      a_ = {builder.source(builder.operand(1), 64)};
    }
    b_ = builder.source(builder.operand(2), 64);
    if (form.sparse) sparsity_.emplace(builder, form, builder.operand(3), builder.operand(4));
    std::size_t next = form.sparse ? 5 : 3;
    accumulates_ = builder.source(builder.operand(next++), 1);
    if (is_float(form.a)) {
      negates_a_ = immediate(builder, builder.operand(next++), -1, 1) < 0;
      negates_b_ = immediate(builder, builder.operand(next++), -1, 1) < 0;
    }
    if (lane_bits(form.a) == 16) {
      transposes_a_ = !a_layout_ && immediate(builder, builder.operand(next++), 0, 1) != 0;
      transposes_b_ = immediate(builder, builder.operand(next++), 0, 1) != 0;
    }
    builder.need_operands(next);
    sums_ = sources_of(builder, builder.operand(0), sums_layout_->registers());
    results_ = destinations_of(builder, builder.operand(0), sums_layout_->registers());
  }

  void operator()(Warp& warp) const {
    require_whole_warp(warp);
    if (!acts_as_one(warp)) return multiply(warp, 1);
    if (warp.index() % warps_of_a_group == 0) multiply(warp, warps_of_a_group);
  }

 private:
  /// The instruction writes none of these operands, so each of the four warps gets the same answer.
  bool acts_as_one(const Warp& warp) const {
    if (warp.block().stepwise) return false;
    const int first = warp.index() / warps_of_a_group * warps_of_a_group;
    for (int index = first; index < first + warps_of_a_group; ++index) {
      if (warp.block().active().set.warps[index] != whole_warp) return false;
      const auto agrees = [&](Source source) { return warp.sibling(index).read(source, 0) == warp.read(source, 0); };
      if (!agrees(b_) || !agrees(accumulates_) || (!a_layout_ && !agrees(a_[0]))) return false;
    }
    return true;
  }

  /// Computes the rows of `warps` warps, from this one on.
  void multiply(const Warp& warp, int warps) const {
    const TensorForm& form = multiply_.form;
    Tile a;
    Tile b;
    Tile metadata;
    alignas(Tile) std::array<std::byte, warps_of_a_group * sizeof(Tile)> sums;
    const auto for_each_warp = [&](std::byte* tile, std::size_t row_bytes, const auto& visit) {
      for (int i = 0; i < warps; ++i) visit(warp.sibling(warp.index() + i), tile + row_bytes * rows_of_a_warp * i);
    };
    const std::size_t sum_bytes = std::size_t{1} * form.n * element_bytes(form.accumulator);
    const std::uint32_t rows = rows_of_a_warp * warps;
    Matrices matrices;
    matrices.m = rows;
    matrices.n = form.n;
    matrices.k = form.k;
    if (a_layout_) {
      for_each_warp(a.data(), std::size_t{1} * form.products() * element_bytes(form.a),
                    [&](const Warp& each, std::byte* tile) { a_layout_->gather(each, a_, tile); });
      matrices.a = {a.data(), form.products(), 1};
    } else {
      matrices.a = gather(warp, a_[0], transposes_a_, warp.index() % warps_of_a_group * rows_of_a_warp, rows,
                          form.products(), a);
    }
    matrices.b = gather(warp, b_, transposes_b_, 0, form.n, form.k, b);
    std::swap(matrices.b.row_stride, matrices.b.column_stride);
    // Each product takes both signs, so it does not matter which factor carries them.
    if (negates_a_ != negates_b_) negate(a.data(), matrices.m * form.products(), form.a);
    if (sparsity_) {
      for_each_warp(metadata.data(), form.chunks(), [&, &sparsity = *sparsity_](const Warp& each, std::byte* tile) {
        sparsity.gather(each, form, tile);
      });
      matrices.metadata = {metadata.data(), form.chunks(), 1};
    }
    if (warp.read(accumulates_, 0) != 0) {
      for_each_warp(sums.data(), sum_bytes,
                    [&](const Warp& each, std::byte* tile) { sums_layout_->gather(each, sums_, tile); });
      matrices.c = {sums.data(), form.n, 1};
    }
    matrices.d = sums.data();
    matrices.d_row_stride = form.n;
    multiply_(warp, matrices);
    for_each_warp(sums.data(), sum_bytes,
                  [&](const Warp& each, std::byte* tile) { sums_layout_->scatter(each, tile, results_); });
  }

  /// The view is of `lines` by `depth`.
  MatrixView gather(const Warp& warp, Source source, bool transposed, std::uint32_t first, std::uint32_t lines,
                    std::uint32_t depth, Tile& tile) const {
    // The bit under the swizzle means nothing here.
    SharedMatrix matrix(warp, 0, warp.block().rank, warp.read(source, 0) & ~(std::uint64_t{1} << 61));
    if (transposed) {
      matrix.gather_across(2 * first, 2 * lines, depth, tile.data(), std::size_t{2} * lines);
      return {tile.data(), 1, lines};
    }
    matrix.gather_along_k(first, lines, depth * element_bytes(multiply_.form.a), tile.data());
    return {tile.data(), depth, 1};
  }

  Multiplier multiply_;
  Layout sums_layout_;
  Layout a_layout_;  ///< Null if A is in shared memory.
  std::vector<Source> a_;
  Source b_;
  Source accumulates_;
  std::optional<Sparsity> sparsity_;
  std::vector<Source> sums_;
  std::vector<Destination> results_;
  bool negates_a_ = false;
  bool negates_b_ = false;
  bool transposes_a_ = false;
  bool transposes_b_ = false;
};

}  // namespace

void lower_wgmma(Builder& builder) {
  builder.take_rest();
  builder.emit(Convergence::whole_warpgroup, Wgmma(builder));
}

}  // namespace ptxact::executor::tensor
