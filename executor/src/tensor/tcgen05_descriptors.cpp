#include "tcgen05_descriptors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <ptxact/tensor/lookup.hpp>

namespace ptxact::executor::tensor {
namespace {

void demand(bool holds, const char* rule) {
  if (!holds) throw InputError(rule);
}

bool has_packed_nibbles(TensorKind kind) { return kind == TensorKind::mxf4 || kind == TensorKind::mxf4nvf4; }

std::uint32_t code_of(TensorKind kind, Type type) {
  switch (type) {
    case Type::f32:
    case Type::bf16:
    case Type::e5m2:
    case Type::s8: return 1;
    case Type::s32:
    case Type::tf32: return 2;
    case Type::e2m3: return 3;
    case Type::e3m2: return 4;
    case Type::e2m1: return has_packed_nibbles(kind) ? 1 : 5;
    default: return 0;
  }
}

void check_shape(const MmaVariant& variant, const InstructionDescriptor& shape) {
  const std::uint32_t rows = shape.m / variant.blocks;
  const bool is_scaled = variant.scale_count != 0;
  bool is_valid = rows == 128 || (rows == 64 && (!is_scaled || (variant.blocks == 2 && !variant.sparse)));
  if (variant.weight_stationary) {
    is_valid = (is_valid || rows == 32) && (shape.n == 64 || shape.n == 128 || (shape.n == 256 && !variant.sparse));
  } else {
    const bool is_coarse = (variant.kind == TensorKind::i8 && (shape.n > 32 || variant.blocks == 2)) ||
                           (shape.transposes_b && lane_bits(shape.form->b) <= 8);
    is_valid &= shape.n != 0 && shape.n <= 256 && shape.n % (variant.blocks * (is_coarse ? 16 : 8)) == 0;
  }
  if (!is_valid)
    throw InputError(fmt::format("this instruction has no shape with M = {} and N = {}", shape.m, shape.n));
}

DataPath path_of(const MmaVariant& variant, std::uint32_t rows) {
  const bool has_banks = variant.weight_stationary || (variant.blocks == 2 && !variant.sparse);
  return has_banks ? DataPath{rows, 128 / rows} : DataPath{rows, 1, rows / 4};
}

}  // namespace

std::vector<const TensorForm*> forms_of(const MmaVariant& variant, Chip chip) {
  std::vector<const TensorForm*> forms;
  for (const TensorForm& form : all_tensor_forms()) {
    if (form.op == TensorOp::tcgen05 && form.kind == variant.kind && form.sparse == variant.sparse &&
        form.scale_count == variant.scale_count && find_tensor_unit(form, chip)) {
      forms.push_back(&form);
    }
  }
  return forms;
}

InstructionDescriptor::InstructionDescriptor(const MmaVariant& variant, const std::vector<const TensorForm*>& forms,
                                             std::uint32_t bits) {
  const auto field = [bits](int first, int count) {
    return static_cast<std::uint32_t>((bits >> first) & low_bits(count));
  };
  const bool is_scaled = variant.scale_count != 0;
  const auto found = std::ranges::find_if(forms, [&](const TensorForm* each) {
    return code_of(variant.kind, each->a) == field(7, 3) && code_of(variant.kind, each->b) == field(10, 3) &&
           (is_scaled ? (each->scale == Type::ue8m0) == (field(23, 1) != 0)
                      : code_of(variant.kind, each->accumulator) == field(4, 2));
  });
  demand(found != forms.end(), "the instruction descriptor has types that this kind does not take together");
  form = *found;
  demand((field(2, 1) != 0) == variant.sparse, "the instruction descriptor's sparsity bit must agree with .sp");
  m = is_scaled ? field(27, 2) * 128 : field(24, 5) * 16;
  n = field(17, 6) * 8;
  transposes_a = field(15, 1) != 0;
  transposes_b = field(16, 1) != 0;
  check_shape(variant, *this);
  path = path_of(variant, m / variant.blocks);
  demand(!has_packed_nibbles(variant.kind) || field(15, 2) == 0, "this kind cannot transpose a matrix");
  demand(variant.kind != TensorKind::i8 || field(13, 2) == 0, "integers cannot be negated");
  negates = field(13, 1) != field(14, 1);
  saturates = variant.kind == TensorKind::i8 && field(3, 1) != 0;
  if (is_scaled) {
    scale_a_byte = field(29, 2);
    scale_b_byte = field(4, 2);
    demand((scale_a_byte | scale_b_byte) % variant.scale_count == 0,
           "a scale factor's ID must be a multiple of the number of scales");
    return;
  }
  selector = variant.sparse ? field(0, 2) : 0;
  demand(selector <= (lane_bits(form->a) >= 16 ? 1U : 0U), "the sparsity selector is too large for this kind");
  most_shift = field(30, 2) == 0 ? 0 : 4U << field(30, 2);
}

void check_matrix_descriptor(std::uint64_t bits, bool transposed, int element_bits) {
  const std::uint64_t swizzle = bits >> 61;
  demand(swizzle % 2 == 0 || swizzle == 1, "the matrix descriptor's swizzle must be 0, 1, 2, 4 or 6");
  demand(!transposed || (swizzle == 1) == (element_bits == 32),
         "a transposed matrix of tf32 needs the 128-byte swizzle in pieces of 32, and no other may have it");
}

ColumnMask::ColumnMask(std::uint64_t bits, const InstructionDescriptor& descriptor)
    : bits_(bits), bank_columns_(descriptor.n / descriptor.path.banks) {
  demand(shift() <= std::min(descriptor.most_shift, descriptor.m == 32 ? 16U : 32U),
         "the mask shifts B by more than the instruction descriptor or M allows");
}

/// The ISA's table has the two spans the wrong way round, and its examples are right.
bool ColumnMask::zeroes(std::uint32_t column) const {
  const std::uint32_t bank = column / bank_columns_;
  const std::uint32_t zeros = field(40, 8) + 1;
  const std::uint32_t kept = field(48, 8) + 1;
  const bool starts_with_zeros = field(32 + bank, 1) != 0;
  const std::uint32_t first_span = starts_with_zeros ? zeros : kept;
  const std::uint32_t start = std::min(field(8 * bank, 8), first_span - 1);
  return (((column % bank_columns_) + start) % (zeros + kept) < first_span) == starts_with_zeros;
}

}  // namespace ptxact::executor::tensor
