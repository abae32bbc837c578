// Which thread, register and bit holds each element of the matrices of `mma` and `wgmma`.
#pragma once

#include <cstdint>
#include <ptxact/tensor/form.hpp>

namespace ptxact {

enum class Fragment : std::uint8_t { a, b, accumulator };

/// `thread` counts within the warp, or the warpgroup. Registers have 32 bits, or 64 for f64, and count as they stand
/// between the operand's braces. `bit` is the element's lowest.
struct Place {
  int thread;
  int reg;
  int bit;

  friend constexpr bool operator==(Place, Place) = default;
};

PTXACT_HOST_DEVICE constexpr int threads_of(const TensorForm& form) { return form.op == TensorOp::mma ? 32 : 128; }

/// Volta's m8n8k4 multiplies four separate pairs of matrices at once.
PTXACT_HOST_DEVICE constexpr int copies_of(const TensorForm& form) {
  return form.m == 8 && form.a == Type::f16 ? 4 : 1;
}

PTXACT_HOST_DEVICE constexpr Type type_of(const TensorForm& form, Fragment fragment) {
  if (fragment == Fragment::accumulator) return form.accumulator;
  return fragment == Fragment::a ? form.a : form.b;
}

/// The bits that an element takes up. With `kind::f8f6f4` and `kind::mxf8f6f4` an e2m1 has a byte to itself.
PTXACT_HOST_DEVICE constexpr int container_bits(const TensorForm& form, Fragment fragment) {
  const bool in_bytes = form.kind == TensorKind::f8f6f4 || form.kind == TensorKind::mxf8f6f4;
  return in_bytes && fragment != Fragment::accumulator ? 8 : lane_bits(type_of(form, fragment));
}

/// The form whose elements are the bits that `mma` takes from its registers. The ISA pads such an e2m1 with two zeros
/// at each end, but sm_120 reads the byte as an e2m3, so the low two count. With zeros there the values are equal.
PTXACT_HOST_DEVICE constexpr TensorForm as_read_from_registers(TensorForm form) {
  if (form.op != TensorOp::mma || container_bits(form, Fragment::a) != 8) return form;
  if (form.a == Type::e2m1) form.a = Type::e2m3;
  if (form.b == Type::e2m1) form.b = Type::e2m3;
  return form;
}

PTXACT_HOST_DEVICE constexpr int register_bits(const TensorForm& form) {
  return form.accumulator == Type::f64 ? 64 : 32;
}

/// A sparse A counts only the columns that it stores.
PTXACT_HOST_DEVICE constexpr int rows_of(const TensorForm& form, Fragment fragment) {
  return fragment == Fragment::b ? form.k : form.m;
}
PTXACT_HOST_DEVICE constexpr int columns_of(const TensorForm& form, Fragment fragment) {
  return fragment == Fragment::a ? form.products() : form.n;
}

/// The registers of each thread. `wgmma` has B in shared memory, never in registers.
PTXACT_HOST_DEVICE constexpr int registers_of(const TensorForm& form, Fragment fragment) {
  return copies_of(form) * rows_of(form, fragment) * columns_of(form, fragment) * container_bits(form, fragment) /
         (threads_of(form) * register_bits(form));
}

namespace detail {

/// A thread, and which of its elements.
struct ThreadElement {
  int thread;
  int element;
};

/// Each copy belongs to four threads of each half of the warp.
PTXACT_HOST_DEVICE constexpr ThreadElement volta_slot(const TensorForm& form, Fragment fragment, int row, int column,
                                                      int copy) {
  const auto thread = [copy](int of_eight) { return (4 * copy) + (of_eight % 4) + (of_eight / 4 * 16); };
  if (fragment == Fragment::accumulator) {
    if (form.accumulator == Type::f16) return {thread(row), column};
    return {thread((row & 5) | (column & 2)), (column & 5) | (row & 2)};
  }
  const int line = fragment == Fragment::a ? row : column;
  const int depth = fragment == Fragment::a ? column : row;
  const bool transposed = fragment == Fragment::a ? form.a_column_major : form.b_row_major;
  return transposed ? ThreadElement{thread((line & 4) | depth), line % 4} : ThreadElement{thread(line), depth};
}

/// Four neighbouring threads share a row of A or C, or a column of B, and take turns along it.
PTXACT_HOST_DEVICE constexpr ThreadElement quad_slot(const TensorForm& form, Fragment fragment, int row, int column) {
  const int line = fragment == Fragment::b ? column : row;
  const int along = fragment == Fragment::b ? row : column;
  const int turn = fragment == Fragment::accumulator ? 2 : register_bits(form) / container_bits(form, fragment);
  const int lines_a_thread = fragment != Fragment::b && form.m > 8 ? 2 : 1;
  return {(line / 16 * 32) + (line % 8 * 4) + (along / turn % 4),
          (((along / (4 * turn) * lines_a_thread) + (line % 16 / 8)) * turn) + (along % turn)};
}

}  // namespace detail

PTXACT_HOST_DEVICE constexpr Place place_of(const TensorForm& form, Fragment fragment, int row, int column,
                                            int copy = 0) {
  const auto [thread, element] = copies_of(form) > 1 ? detail::volta_slot(form, fragment, row, column, copy)
                                                     : detail::quad_slot(form, fragment, row, column);
  const int bits = container_bits(form, fragment);
  const int padding = (bits - lane_bits(type_of(form, fragment))) / 2;
  return {thread, element * bits / register_bits(form), (element * bits % register_bits(form)) + padding};
}

/// The values that a sparse form's selector may have are 0 up to this.
PTXACT_HOST_DEVICE constexpr int selectors_of(const TensorForm& form) { return 16 / form.chunks(); }

/// The four bits of metadata for a chunk of a row of A.
PTXACT_HOST_DEVICE constexpr Place metadata_place(const TensorForm& form, int row, int chunk, int selector) {
  const int first = (row / 16 * 32) + (row % 8 * 4) + (selector * form.chunks() / 4);
  const int lower = row % 16 / 8;
  if (lane_bits(form.a) >= 16) return {first + (chunk / 4), 0, (16 * lower) + (chunk % 4 * 4)};
  return {first + (chunk / 8 * 2) + lower, 0, chunk % 8 * 4};
}

/// The scale of a block of a row of A, or of a column of B, given the instruction's `{byte-id, thread-id}`.
PTXACT_HOST_DEVICE constexpr Place scale_place(Fragment fragment, int line, int block, int byte_id, int thread_id) {
  return {(line % 8 * 4) + (fragment == Fragment::a ? (2 * thread_id) + (line / 8) : thread_id), 0,
          8 * (byte_id + block)};
}

}  // namespace ptxact
