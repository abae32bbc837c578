// The tile routine: copies each instruction's elements into panels, and hands them to the SIMD kernels.
#include <ptxact/detail/kernels.hpp>
#include <ptxact/tensor/step.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "../simd/targets.hpp"
#include "elements.hpp"
#include "kernels.hpp"
#include "panels.hpp"

namespace ptxact::tensor {
namespace {

/// Null for the scalar model.
const TileKernels* tile_kernels(std::size_t index) {
  [[maybe_unused]] const std::string_view name = detail::runnable_kernels()[index].name;
#if PTXACT_SIMD_X86
  if (name == simd::avx512_kernels.name) return &avx512_tile_kernels;
  if (name == simd::avx2_kernels.name) return &avx2_tile_kernels;
#elif PTXACT_SIMD_ARM
  if (name == simd::neon_kernels.name) return &neon_tile_kernels;
#endif
  return nullptr;
}

void element_by_model(const TensorForm& form, const TensorUnit& unit, const Matrices& matrices, std::size_t row,
                      std::size_t column, void* result) {
  std::uint64_t sum = matrices.c.data == nullptr ? 0 : element(matrices.c, form.accumulator, row, column);
  for (std::size_t k = 0; k < matrices.k; k += form.k) {
    DotOperands operands = dot_operands(form, matrices, row, column, k);
    operands.c = sum;
    sum = dot(form, unit, operands);
  }
  std::memcpy(result, &sum, element_bytes(form.accumulator));
}

/// One-bit forms wrap, so their instructions need not be told apart.
void count_bits(const TensorForm& form, const Matrices& matrices) {
  for (std::size_t row = 0; row < matrices.m; ++row) {
    for (std::size_t column = 0; column < matrices.n; ++column) {
      std::uint64_t sum = matrices.c.data == nullptr ? 0 : element(matrices.c, Type::s32, row, column);
      for (std::size_t k = 0; k < matrices.k; ++k)
        sum += detail::product_of_integers(form, element(matrices.a, Type::u8, row, k),
                                           element(matrices.b, Type::u8, k, column));
      std::memcpy(result_at(form, matrices, row, column), &sum, sizeof(std::uint32_t));
    }
  }
}

/// One instruction on whole vectors of 32-bit sums may work in D itself. It would spend more on copying than on them.
bool works_in_place(const TensorForm& form, const Matrices& matrices) {
  const MatrixView& c = matrices.c;
  return std::cmp_less_equal(matrices.k, form.k) && element_bytes(form.accumulator) == 4 &&
         matrices.n % column_group == 0 && std::cmp_greater_equal(matrices.d_row_stride, matrices.n) &&
         reinterpret_cast<std::uintptr_t>(matrices.d) % alignof(std::uint32_t) == 0 &&
         (c.data == nullptr || (c.data == matrices.d && c.row_stride == matrices.d_row_stride && c.column_stride == 1));
}

/// One block of D on its way through k.
class Block {
 public:
  Block(const TileKernels& kernels, const TensorForm& form, const TensorUnit& unit, const Matrices& matrices)
      : kernels_(kernels),
        form_(form),
        matrices_(matrices),
        words_(form.accumulator == Type::f64 ? 2 : 1),
        in_place_(works_in_place(form, matrices)),
        issue_{form, unit, matrices.m, matrices.n, matrices.n} {
    // An odd number of cache lines, so that the rows do not all fall in the same few sets.
    issue_.stride = (groups_begun(matrices.n, column_group) | 1) * column_group;
    issue_.sums_stride = in_place_ ? matrices.d_row_stride : issue_.stride;
    const std::size_t a_count = groups_begun(matrices.m * form.products(), column_group) * column_group;
    const std::size_t b_count = form.k * issue_.stride;
    std::uint32_t* next = workspace((4 * a_count) + (3 * b_count) + (in_place_ ? 0 : words_ * sum_count()));
    const auto take = [&next](std::size_t count) { return std::exchange(next, next + count); };
    // An f64 panel has no exponents, and spreads over their room.
    issue_.a = {take(a_count), take(a_count), take(a_count), a_count};
    issue_.b = {take(b_count), take(b_count), take(b_count), b_count};
    issue_.partners = partners_ = take(a_count);
    issue_.sums = in_place_ ? static_cast<std::uint32_t*>(matrices.d) : next;
  }

  void multiply() {
    if (!in_place_ || matrices_.c.data == nullptr)
      for_each_run([&](std::uint32_t* sums, std::size_t count) { std::memset(sums, 0, 4 * words_ * count); });
    if (!in_place_ && matrices_.c.data != nullptr)
      copy(matrices_.c, form_.accumulator, {issue_.sums, matrices_.m, matrices_.n, issue_.stride});
    kernels_.open_sums(form_.accumulator, issue_.sums, sum_count());
    bool are_closed = false;
    for (std::size_t k = 0; k < matrices_.k; k += form_.k) {
      const Reach reach(form_, matrices_, k);
      fill_elements(reach);
      if (form_.scale_count != 0) fill_scales(reach);
      if (form_.sparse) fill_partners(reach);
      if (issue_.unit.summation == Summation::widened) reorder_for_steps();
      are_closed = kernels_.issue(issue_);
    }
    if (!are_closed)
      for_each_run(
          [&](std::uint32_t* sums, std::size_t count) { kernels_.close_sums(form_.accumulator, sums, count); });
    for (std::size_t row = 0; !in_place_ && row < matrices_.m; ++row) store_row(row);
  }

 private:
  /// Kept from call to call, since most tiles are tiny.
  static std::uint32_t* workspace(std::size_t count) {
    struct alignas(64) Line {
      std::uint32_t lanes[column_group];
    };
    thread_local std::vector<Line> lines;
    lines.resize(std::max(lines.size(), count / column_group));
    return reinterpret_cast<std::uint32_t*>(lines.data());
  }

  [[nodiscard]] std::size_t sum_count() const { return matrices_.m * issue_.sums_stride; }

  /// Of the sums. What lies between the rows of D itself is not ours.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    if (!in_place_ || issue_.sums_stride == matrices_.n) return visit(issue_.sums, sum_count());
    for (std::size_t row = 0; row < matrices_.m; ++row) visit(issue_.sums + (row * issue_.sums_stride), matrices_.n);
  }

  void fill_elements(const Reach& reach) const {
    if (matrices_.m * reach.a.count < issue_.a.count) std::fill_n(issue_.a.values, words_ * issue_.a.count, 0);
    if (matrices_.n * reach.b.count < issue_.b.count) std::fill_n(issue_.b.values, words_ * issue_.b.count, 0);
    copy(from(matrices_.a, form_.a, 0, reach.a.first), form_.a,
         {issue_.a.values, matrices_.m, static_cast<std::size_t>(reach.a.count),
          static_cast<std::size_t>(form_.products())});
    copy(from(matrices_.b, form_.b, reach.b.first, 0), form_.b,
         {issue_.b.values, static_cast<std::size_t>(reach.b.count), matrices_.n, issue_.stride});
  }

  /// A scale is copied to every element of its block.
  void fill_scales(const Reach& reach) const {
    const std::size_t block = form_.scale_block();
    const std::size_t stored = form_.scaled_products();
    std::fill_n(issue_.a.exponents, issue_.a.count, 0);
    std::fill_n(issue_.b.exponents, issue_.b.count, 0);
    for (int i = 0; i < reach.scales.count; ++i) {
      MatrixView a = from(matrices_.scale_a, form_.scale, 0, reach.scales.first + i);
      MatrixView b = from(matrices_.scale_b, form_.scale, reach.scales.first + i, 0);
      a.column_stride = b.row_stride = 0;
      copy(a, form_.scale,
           {issue_.a.exponents + (i * stored), matrices_.m, stored, static_cast<std::size_t>(form_.products())});
      copy(b, form_.scale, {issue_.b.exponents + (i * block * issue_.stride), block, matrices_.n, issue_.stride});
    }
  }

  void fill_partners(const Reach& reach) const {
    for (std::size_t row = 0; row < matrices_.m; ++row) {
      const std::uint64_t metadata = metadata_of(form_, matrices_, reach, row);
      for (int i = 0; i < form_.products(); ++i) {
        partners_[(row * form_.products()) + i] = partner_in_b(form_, metadata, i) * issue_.stride;
      }
    }
  }

  /// Moves the `length` lanes of each of a row's products to where the steps take them.
  void reorder(std::uint32_t* lanes, std::size_t length, std::vector<std::uint32_t>& before) const {
    const TensorUnit& unit = issue_.unit;
    before.assign(lanes, lanes + (form_.products() * length));
    for (int step = 0; step < 2; ++step) {
      for (int i = 0; i < unit.step; i += 2) {
        lanes = std::copy_n(&before[detail::product_in_step(unit, step, i) * length], 2 * length, lanes);
      }
    }
  }

  void reorder_for_steps() const {
    thread_local std::vector<std::uint32_t> before;
    for (std::size_t row = 0; row < matrices_.m; ++row) {
      reorder(issue_.a.values + (row * form_.products()), 1, before);
      if (form_.sparse) reorder(partners_ + (row * form_.products()), 1, before);
    }
    if (!form_.sparse) reorder(issue_.b.values, issue_.stride, before);
  }

  void store_row(std::size_t row) const {
    std::uint32_t* const sums = issue_.sums + (words_ * row * issue_.stride);
    auto* const result = static_cast<std::byte*>(result_at(form_, matrices_, row, 0));
    if (form_.accumulator == Type::f16) {
      for (std::size_t column = 0; column < matrices_.n; ++column) std::memcpy(result + (2 * column), sums + column, 2);
      return;
    }
    for (std::size_t column = 0; form_.accumulator == Type::f64 && column < matrices_.n; ++column) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, sums + (2 * column), sizeof(bits));
      if (format_of(Type::f64).is_nan(bits))
        element_by_model(form_, issue_.unit, matrices_, row, column, sums + (2 * column));
    }
    std::memcpy(result, sums, matrices_.n * element_bytes(form_.accumulator));
  }

  const TileKernels& kernels_;
  const TensorForm& form_;
  Matrices matrices_;
  /// The 32-bit words in a lane.
  std::size_t words_;
  bool in_place_;
  Issue issue_;
  std::uint32_t* partners_ = nullptr;
};

/// Vectors run along the rows of D, so the eight columns of `mma` would half fill them. Where A and B play the same
/// part, each element of the transposed product has the same products in the same order.
bool is_better_transposed(const TensorForm& form, const Matrices& matrices) {
  return matrices.n <= column_group / 2 && matrices.m >= column_group && matrices.d_row_stride > 0 &&
         form.a == form.b && !form.sparse && form.scale_count == 0 && element_bytes(form.accumulator) == 4;
}

void multiply_block(const TileKernels& kernels, const TensorForm& form, const TensorUnit& unit, const Matrices& block) {
  if (!is_better_transposed(form, block)) return Block(kernels, form, unit, block).multiply();
  alignas(64) std::uint32_t sums[column_group / 2 * block_size];
  Matrices turned{.m = block.n,
                  .n = block.m,
                  .k = block.k,
                  .a = transposed(block.b),
                  .b = transposed(block.a),
                  .d = sums,
                  .d_row_stride = static_cast<std::ptrdiff_t>(block.m)};
  const MatrixView turned_sums{sums, turned.d_row_stride};
  if (block.c.data != nullptr) {
    copy(transposed(block.c), form.accumulator, {sums, turned.m, turned.n, turned.n});
    turned.c = turned_sums;
  }
  Block(kernels, form, unit, turned).multiply();
  copy(transposed(turned_sums), form.accumulator,
       {block.d, block.m, block.n, static_cast<std::size_t>(block.d_row_stride)});
}

}  // namespace
}  // namespace ptxact::tensor

namespace ptxact {

void detail::multiply_tile_with(std::size_t index, const TensorForm& form, const TensorUnit& unit,
                                const Matrices& matrices) {
  using namespace tensor;
  if (form.bit_count != BitCount::none) return count_bits(form, matrices);
  const TileKernels* const kernels = tile_kernels(index);
  const bool by_model = kernels == nullptr || unit.summation == Summation::f32_ops || matrices.k == 0;
  const std::size_t size = by_model ? 1 : block_size;
  for (std::size_t row = 0; row < matrices.m; row += size) {
    for (std::size_t column = 0; column < matrices.n; column += size) {
      if (by_model) {
        element_by_model(form, unit, matrices, row, column, result_at(form, matrices, row, column));
      } else {
        multiply_block(*kernels, form, unit, block_of(form, matrices, row, column, size, size));
      }
    }
  }
}

void multiply_tile(const TensorForm& form, const TensorUnit& unit, const Matrices& matrices) {
  detail::multiply_tile_with(0, form, unit, matrices);
}

}  // namespace ptxact
