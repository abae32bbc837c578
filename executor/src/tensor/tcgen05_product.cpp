// Each quarter of the lanes has a tensor core, which reads A, its metadata and the scales from its own lanes. So all
// of those are gathered by lane, and neighbouring quarters that see the same B are multiplied together.
#include "tcgen05_product.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <ptxact/array.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/matmul.hpp>

#include "fragments.hpp"
#include "shared_matrix.hpp"

namespace ptxact::executor::tensor {
namespace {

constexpr std::uint32_t quarters = TensorMemory::lanes / quarter;
constexpr std::uint32_t most_columns = 256;
/// A row of A, dense or sparse, in shared or in tensor memory.
constexpr std::uint32_t a_row_bytes = 32;

/// Too large for a thread's stack.
struct Scratch {
  /// A packed FP4 element takes a byte here, and a mask may shift B by 32 columns.
  alignas(64) std::array<std::byte, std::size_t{2} * TensorMemory::lanes * a_row_bytes> a;
  alignas(64) std::array<std::byte, std::size_t{4} * (most_columns + 32) * a_row_bytes> b;
  alignas(64) std::array<std::uint32_t, std::size_t{TensorMemory::lanes} * most_columns> sums;
  std::array<std::uint8_t, std::size_t{16} * TensorMemory::lanes> metadata;
  std::array<std::uint32_t, TensorMemory::lanes> scales_of_a;
  std::array<std::array<std::uint32_t, most_columns>, quarters> scales_of_b;
};

MatrixView from_row(MatrixView view, Type type, std::uint32_t row) {
  view.data = static_cast<const std::byte*>(view.data) + (row * view.row_stride * element_bytes(type));
  return view;
}

MatrixView transposed(MatrixView view) { return {view.data, view.column_stride, view.row_stride}; }

class TensorMemoryProduct {
 public:
  TensorMemoryProduct(const Issuer& issuer, const MmaVariant& variant, const InstructionDescriptor& descriptor,
                      const MmaOperands& operands, Scratch& scratch)
      : issuer_(issuer),
        descriptor_(descriptor),
        operands_(operands),
        scratch_(scratch),
        path_(descriptor.path),
        form_(*descriptor.form),
        unit_(tensor_unit(form_, issuer.chip())),
        has_nibbles_(form_.products() * element_bytes(form_.a) > static_cast<int>(a_row_bytes)),
        columns_(descriptor.n / path_.banks),
        first_lane_(TensorAddress(operands.d).lane) {
    form_.satfinite = descriptor.saturates;
    // In tensor memory, FP4 stands where FP6 has its upper four bits, and the whole six are read.
    if (operands.is_a_in_tensor_memory && form_.a == Type::e2m1 && !has_nibbles_) form_.a = Type::e2m3;
    if (first_lane_ != 0 && first_lane_ + path_.depth != quarter)
      throw InputError(fmt::format("with M = {}, D cannot start at lane {}", descriptor.m, first_lane_));
    gather_b(variant.blocks);
  }

  void run_in(Block& block) {
    operands_.is_a_in_tensor_memory ? gather_a_by_lane(block) : gather_a(block);
    if (form_.sparse) gather_metadata(block);
    if (form_.scale_count != 0) gather_scales(block);
    std::uint32_t* const d = cells(block, operands_.d, columns_, "D", Access::write);
    for (std::uint32_t first = 0, end = 1; first < quarters; first = end++) {
      while (end < quarters && goes_with_the_last(end)) ++end;
      multiply(block, d, first, end);
    }
    if (operands_.shifts_a) shift_lanes(issuer_, block, TensorAddress(operands_.a).column);
  }

 private:
  /// The first cell of an operand that follows D's lanes.
  std::uint32_t* cells(Block& block, std::uint64_t bits, std::uint32_t count, const char* what,
                       Access access = Access::read) const {
    const TensorAddress address(bits);
    if (address.lane != first_lane_) throw InputError(fmt::format("{} must start at D's lane, {}", what, first_lane_));
    const std::uint8_t groups = path_.depth == quarter ? 0xff : (first_lane_ == 0 ? 0x55 : 0xaa);
    return issuer_.columns(block, address.column, count, access, what, groups) +
           (std::size_t{first_lane_} * TensorMemory::pitch);
  }

  /// The lanes that are in use are counted without gaps. This gives the cells from the first to such a one.
  std::uint32_t offset_of(std::uint32_t used_lane) const {
    return ((used_lane / path_.depth * quarter) + (used_lane % path_.depth)) * TensorMemory::pitch;
  }
  std::uint32_t used_lanes() const { return quarters * path_.depth; }
  std::uint32_t row_of_a(std::uint32_t lane) const {
    return operands_.is_a_in_tensor_memory ? lane : lane % path_.rows;
  }
  std::uint32_t bank_of(std::uint32_t index) const { return index * path_.banks / quarters; }

  /// Gives each element of `size` stored bytes at least a byte, in place.
  void unpack(std::byte* bytes, std::size_t size, Type type) const {
    if (has_nibbles_) {
      for (std::size_t done = size; done != 0; done -= chunk_bytes / 2)
        unpack_chunk(bytes + done - (chunk_bytes / 2), 4, bytes + (2 * done) - chunk_bytes);
    } else if (type == Type::e2m1 || type == Type::e2m3 || type == Type::e3m2) {
      for (std::size_t done = 0; done < size; done += chunk_bytes)
        unpack_chunk(bytes + done, type == Type::e2m1 ? 4 : 6, bytes + done);
    }
  }

  /// Gathers `lines` lines from each of `blocks` blocks. The view is of all those lines by `depth`.
  MatrixView gather(std::uint64_t bits, bool across, Type type, std::uint32_t first_rank, std::uint32_t blocks,
                    std::uint32_t lines, std::uint32_t depth, std::byte* to) const {
    check_matrix_descriptor(bits, across, lane_bits(type));
    if (((bits >> 52) & 1) != 0) issuer_.refuse("a leading dimension that is an absolute address is not emulated");
    const std::uint32_t width = element_bytes(type);
    if (across) lines = round_up(std::size_t{lines} * width, chunk_bytes) / width;
    const std::uint32_t line_bytes = has_nibbles_ ? depth / 2 : depth * width;
    for (std::uint32_t i = 0; i < blocks; ++i) {
      SharedMatrix matrix(issuer_.warp, issuer_.lane, first_rank + i, bits);
      across ? matrix.gather_across(0, lines * width, depth, to + (std::size_t{i} * lines * width),
                                    std::size_t{blocks} * lines * width)
             : matrix.gather_along_k(0, lines, line_bytes, to + (std::size_t{i} * lines * line_bytes));
    }
    unpack(to, std::size_t{blocks} * lines * line_bytes, type);
    return across ? MatrixView{to, 1, std::ptrdiff_t{blocks} * lines} : MatrixView{to, depth, 1};
  }

  void gather_b(std::uint32_t blocks) {
    const ColumnMask mask(operands_.column_mask, descriptor_);
    const std::size_t width = element_bytes(form_.b);
    b_ = gather(operands_.b, descriptor_.transposes_b, form_.b, issuer_.blocks().front()->rank, blocks,
                (descriptor_.n / blocks) + mask.shift(), form_.k, scratch_.b.data());
    b_ = from_row(b_, form_.b, mask.shift());
    for (std::uint32_t column = 0; mask.zeroes_any() && column < descriptor_.n; ++column) {
      for (int k = 0; k < form_.k && mask.zeroes(column); ++k)
        std::memset(&scratch_.b[(((column + mask.shift()) * b_.row_stride) + (k * b_.column_stride)) * width], 0,
                    width);
    }
  }

  void gather_a(const Block& block) {
    a_ = gather(operands_.a, descriptor_.transposes_a, form_.a, block.rank, 1, path_.rows, form_.products(),
                scratch_.a.data());
    negate_a(path_.rows);
  }

  void gather_a_by_lane(Block& block) {
    if (descriptor_.transposes_a) throw InputError("an A in tensor memory cannot be transposed");
    const std::uint32_t* const first = cells(block, operands_.a, a_row_bytes / 4, "A");
    for (std::uint32_t lane = 0; lane < used_lanes(); ++lane)
      std::memcpy(&scratch_.a[std::size_t{lane} * a_row_bytes], first + offset_of(lane), a_row_bytes);
    if (has_nibbles_) unpack(scratch_.a.data(), std::size_t{used_lanes()} * a_row_bytes, form_.a);
    a_ = {scratch_.a.data(), form_.products(), 1};
    negate_a(used_lanes());
  }

  /// Each product takes both signs, so it does not matter which factor carries them.
  void negate_a(std::size_t rows) const {
    if (descriptor_.negates) negate(scratch_.a.data(), rows * form_.products(), form_.a);
  }

  bool is_zero_chunk(std::uint32_t lane, std::uint32_t chunk) const {
    const std::uint32_t count = form_.chunk_width() / 2;
    const Column elements{scratch_.a.data(), static_cast<std::size_t>(element_bytes(form_.a))};
    for (std::uint32_t k = chunk * count; k < (chunk + 1) * count; ++k) {
      const std::uint64_t bits = elements.get((row_of_a(lane) * a_.row_stride) + (k * a_.column_stride));
      if ((is_float(form_.a) ? format_of(form_.a).magnitude(bits) : bits) != 0) return false;
    }
    return true;
  }

  void gather_metadata(Block& block) const {
    const std::uint32_t chunks = form_.chunks();
    const std::uint32_t* const first =
        cells(block, operands_.metadata + descriptor_.selector, chunks / 8, "the metadata");
    for (std::uint32_t lane = 0; lane < used_lanes(); ++lane) {
      for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
        // With 16-bit and 32-bit elements, rows eight apart share their two cells, half and half.
        const std::uint32_t cell = chunks == 8 ? first[offset_of((lane & ~8U) | (chunk / 4 * 8))] >> (lane & 8) * 2
                                               : first[offset_of(lane) + (chunk / 8)];
        const std::uint32_t bits = (cell >> (4 * (chunk % (chunks / 2)))) & 0xF;
        // A copy fills the rows past a matrix's end with zeros, and their metadata too.
        if (!is_valid_chunk(form_, bits) && !is_zero_chunk(lane, chunk)) {
          throw InputError(fmt::format("the metadata {:#06b} of row {} has no meaning", bits, lane % path_.rows));
        }
        scratch_.metadata[(lane * chunks) + chunk] = bits;
      }
    }
  }

  void gather_scales(Block& block) const {
    // CUTLASS leaves the number of a byte in the top two bits.
    const auto scales_at = [&](std::uint32_t bits, std::uint32_t lines, std::uint32_t alignment, const char* what) {
      if (TensorAddress(bits).column % alignment != 0)
        throw InputError(fmt::format("{} must start at a column that is a multiple of {}", what, alignment));
      return cells(block, bits & 0x3FFFFFFF, (lines + quarter - 1) / quarter, what);
    };
    const std::uint32_t* const of_a = scales_at(operands_.scale_a, path_.rows, path_.rows / quarter, "A's scales");
    const std::uint32_t* const of_b = scales_at(operands_.scale_b, columns_, 2, "B's scales");
    const auto used = static_cast<std::uint32_t>(low_bits(8 * form_.scale_count));
    for (std::uint32_t lane = 0; lane < TensorMemory::lanes; ++lane) {
      const std::uint32_t offset = lane * TensorMemory::pitch;
      scratch_.scales_of_a[lane] = of_a[offset + (lane % path_.rows / quarter)] >> (8 * descriptor_.scale_a_byte);
      for (std::uint32_t column = lane % quarter; column < columns_; column += quarter) {
        scratch_.scales_of_b[lane / quarter][column] =
            (of_b[offset + (column / quarter)] >> (8 * descriptor_.scale_b_byte)) & used;
      }
    }
  }

  bool goes_with_the_last(std::uint32_t index) const {
    const auto& scales = scratch_.scales_of_b;
    return bank_of(index) == bank_of(index - 1) &&
           (form_.scale_count == 0 ||
            std::equal(scales[index].begin(), scales[index].begin() + columns_, scales[index - 1].begin()));
  }

  /// The quarters from `first` up to `end`.
  void multiply(const Block& block, std::uint32_t* d, std::uint32_t first, std::uint32_t end) const {
    const std::uint32_t lane = first * path_.depth;
    Matrices matrices{.m = std::size_t{end - first} * path_.depth,
                      .n = columns_,
                      .k = static_cast<std::size_t>(form_.k),
                      .a = from_row(a_, form_.a, row_of_a(lane)),
                      .b = transposed(from_row(b_, form_.b, bank_of(first) * columns_))};
    if (form_.sparse) matrices.metadata = {&scratch_.metadata[std::size_t{lane} * form_.chunks()], form_.chunks(), 1};
    if (form_.scale_count != 0) {
      matrices.scale_a = {&scratch_.scales_of_a[lane], 4, 1};
      matrices.scale_b = {scratch_.scales_of_b[first].data(), 1, 4};
    }
    const std::uint32_t* const disabled =
        &operands_.disabled_lanes[std::size_t{quarters} * (block.rank - issuer_.blocks().front()->rank)];
    const bool is_plain = path_.depth == quarter && form_.accumulator != Type::f16 && operands_.d_exponent == 0 &&
                          std::all_of(disabled + first, disabled + end, std::logical_not());
    if (is_plain) {
      matrices.d = d + offset_of(lane);
      matrices.d_row_stride = TensorMemory::pitch;
      return run(matrices);
    }
    // The sums go through a dense copy.
    const Column sums{reinterpret_cast<std::byte*>(scratch_.sums.data()),
                      static_cast<std::size_t>(element_bytes(form_.accumulator))};
    const auto for_each_cell = [&](const auto& visit) {
      for (std::uint32_t row = 0; row < matrices.m; ++row) {
        const std::uint32_t offset = offset_of(lane + row);
        const std::uint32_t own_lane = first_lane_ + (offset / TensorMemory::pitch);
        const bool is_enabled = ((disabled[own_lane / quarter] >> (own_lane % quarter)) & 1) == 0;
        for (std::uint32_t column = 0; column < columns_; ++column)
          visit(d[offset + column], (row * columns_) + column, is_enabled);
      }
    };
    for_each_cell([&](std::uint32_t cell, std::uint32_t i, bool is_enabled) { sums.set(i, is_enabled ? cell : 0); });
    if (operands_.accumulates && operands_.d_exponent != 0) scale_down(sums, matrices.m * columns_);
    matrices.d = sums.data;
    matrices.d_row_stride = columns_;
    run(matrices);
    for_each_cell([&](std::uint32_t& cell, std::uint32_t i, bool is_enabled) {
      if (is_enabled) cell = sums.get(i);
    });
  }

  void run(Matrices& matrices) const {
    if (operands_.accumulates) matrices.c = {matrices.d, matrices.d_row_stride, 1};
    multiply_watched(issuer_.warp, issuer_.lane, form_, unit_, matrices);
  }

  /// Exact, but that an f32 is cut where it becomes subnormal.
  void scale_down(const Column& sums, std::size_t count) const {
    static const Form single = parse_form("mul.rz.f32");
    static const Form half = parse_form("mul.rn.f16");
    const Format format = format_of(form_.accumulator);
    const std::uint64_t drop = operands_.d_exponent * format.min_normal();
    // 2^-15 is a subnormal f16.
    const std::uint64_t factor = drop < format.one() ? format.one() - drop : format.min_normal() / 2;
    std::vector<std::uint32_t> storage(count);
    const Column factors{reinterpret_cast<std::byte*>(storage.data()), sums.width};
    const bool is_half = form_.accumulator == Type::f16;
    for (std::size_t i = 0; i < count; ++i) {
      factors.set(i, factor);
      if (is_half && !format.is_zero(sums.get(i)) && format.magnitude(sums.get(i)) < drop + format.min_normal())
        issuer_.refuse("scale-input-d makes an f16 subnormal, and nobody has recorded how that is summed");
    }
    evaluate_array(is_half ? half : single, sums.data, factors.data, nullptr, sums.data, count);
  }

  const Issuer& issuer_;
  const InstructionDescriptor& descriptor_;
  const MmaOperands& operands_;
  Scratch& scratch_;
  DataPath path_;
  TensorForm form_;
  TensorUnit unit_;
  /// Two elements share each stored byte.
  bool has_nibbles_;
  /// Of each bank.
  std::uint32_t columns_;
  std::uint32_t first_lane_;
  /// Rows by depth, and columns by depth.
  MatrixView a_;
  MatrixView b_;
};

}  // namespace

void multiply_in_tensor_memory(const Issuer& issuer, const MmaVariant& variant, const InstructionDescriptor& descriptor,
                               const MmaOperands& operands) {
  thread_local const auto scratch = std::make_unique<Scratch>();
  if (operands.shifts_a && descriptor.m < 128) throw InputError(".ashift needs an M of 128 or 256");
  TensorMemoryProduct product(issuer, variant, descriptor, operands, *scratch);
  for (const auto& block : issuer.blocks()) product.run_in(*block);
}

}  // namespace ptxact::executor::tensor
