// Where the twin's operands stand, in registers, shared memory and tensor memory.
#include <algorithm>
#include <cstring>
#include <ptxact/gpu/tensor_twin.hpp>
#include <ptxact/tensor/layout.hpp>

namespace ptxact::gpu {
namespace {

/// Adds bits, which may straddle bytes, to a little-endian buffer.
void put_bits(std::byte* buffer, std::size_t bit, int width, std::uint64_t bits) {
  std::byte* const first = buffer + (bit / 8);
  const std::size_t bytes = ((bit % 8) + width + 7) / 8;
  const std::uint64_t mask = low_bits(width) << (bit % 8);
  std::uint64_t word = 0;
  std::memcpy(&word, first, bytes);
  word = (word & ~mask) | ((bits << (bit % 8)) & mask);
  std::memcpy(first, &word, bytes);
}

/// Tensor memory has a row of D in each thread's lane, and an element in each column, even an f16.
Place accumulator_place(const TensorForm& form, int row, int column, int copy) {
  return form.op == TensorOp::tcgen05 ? Place{row, column, 0}
                                      : place_of(form, Fragment::accumulator, row, column, copy);
}

std::uint64_t element_of(MatrixView view, Type type, int row, int column) {
  std::uint64_t bits = 0;
  const std::ptrdiff_t offset = (row * view.row_stride) + (column * view.column_stride);
  std::memcpy(&bits, static_cast<const std::byte*>(view.data) + (offset * element_bytes(type)), element_bytes(type));
  return bits;
}

}  // namespace

TensorTwin::TensorTwin(const TensorForm& form) : form_(form), threads_(threads_of(form)) {
  const bool in_tensor_memory = form.op == TensorOp::tcgen05;
  if (in_tensor_memory) {
    form_.m = 128;
    form_.n = 16;
  }
  const auto append = [&](int count) {
    const Registers registers{image_start_, count, std::size_t{threads_} * register_bits(form) / 8};
    image_start_ = registers.end();
    return registers;
  };
  const int scaled = form.scale_count != 0 ? 1 : 0;
  a_ = append(in_tensor_memory ? 0 : registers_of(form, Fragment::a));
  b_ = append(form.op == TensorOp::mma ? registers_of(form, Fragment::b) : 0);
  c_ = append(in_tensor_memory ? form_.n : registers_of(form, Fragment::accumulator));
  metadata_ = append(form.sparse ? (in_tensor_memory ? 2 : 1) : 0);
  scale_a_ = append(in_tensor_memory ? 4 * scaled : scaled);
  scale_b_ = append(scaled);
  image_bytes_ = (b_.count == 0 ? form_.n * line_bytes(true) : 0) + (a_.count == 0 ? form_.m * line_bytes(false) : 0);
}

std::size_t TensorTwin::line_bytes(bool of_b) const {
  return of_b ? form_.k * container_bits(form_, Fragment::b) / 8
              : form_.products() * container_bits(form_, Fragment::a) / 8;
}

int TensorTwin::selectors() const { return form_.op == TensorOp::tcgen05 ? 16 / form_.chunks() : selectors_of(form_); }

unsigned TensorTwin::blocks(std::size_t tiles) const { return (tiles + copies_of(form_) - 1) / copies_of(form_); }

/// Fills the input of one block.
class TensorTwin::Packer {
 public:
  Packer(const TensorTwin& twin, std::byte* input, int block)
      : twin_(twin), form_(twin.form_), input_(input), block_(block) {
    // What a selector passes over must be valid, and must show if it is read.
    std::fill(input + twin.metadata_.start, input + twin.metadata_.end(), std::byte{0xee});
    std::fill(input + twin.scale_a_.start, input + twin.scale_b_.end(), std::byte{0xff});
  }

  void pack(const Matrices& tile, int copy) const {
    for (int row = 0; row < form_.m; ++row) {
      for (int i = 0; i < form_.products(); ++i)
        put_element(Fragment::a, row, i, copy, element_of(tile.a, form_.a, row, i));
      for (int i = 0; i < form_.scale_count; ++i)
        put_scale(Fragment::a, row, i, element_of(tile.scale_a, form_.scale, row, i));
      for (int i = 0; i < form_.chunks(); ++i) {
        put(twin_.metadata_, place_of_chunk(row, i), 4, element_of(tile.metadata, Type::u8, row, i));
      }
    }
    for (int column = 0; column < form_.n; ++column) {
      for (int i = 0; i < form_.k; ++i)
        put_element(Fragment::b, i, column, copy, element_of(tile.b, form_.b, i, column));
      for (int i = 0; i < form_.scale_count; ++i)
        put_scale(Fragment::b, column, i, element_of(tile.scale_b, form_.scale, i, column));
      for (int row = 0; row < form_.m; ++row) {
        put(twin_.c_, accumulator_place(form_, row, column, copy), lane_bits(form_.accumulator),
            element_of(tile.c, form_.accumulator, row, column));
      }
    }
  }

 private:
  void put(const Registers& registers, Place place, int width, std::uint64_t bits) const {
    put_bits(input_ + registers.start + (place.reg * registers.stride),
             (place.thread * register_bits(form_)) + place.bit, width, bits);
  }

  /// In tensor memory, rows eight apart share a cell where a row has only eight chunks, and the selector picks the
  /// column.
  [[nodiscard]] Place place_of_chunk(int row, int chunk) const {
    const int selector = block_ % twin_.selectors();
    if (form_.op != TensorOp::tcgen05) return metadata_place(form_, row, chunk, selector);
    if (form_.chunks() == 16) return {row, chunk / 8, 4 * (chunk % 8)};
    return {(row / 16 * 16) + (row % 8) + (chunk / 4 * 8), selector, (row % 16 / 8 * 16) + (4 * (chunk % 4))};
  }

  void put_element(Fragment fragment, int row, int column, int copy, std::uint64_t bits) const {
    const bool of_b = fragment == Fragment::b;
    const Registers& registers = of_b ? twin_.b_ : twin_.a_;
    const Type type = type_of(form_, fragment);
    if (registers.count != 0)
      return put(registers, place_of(form_, fragment, row, column, copy), lane_bits(type), bits);

    // With no swizzle, eight lines of 16 bytes stand together. FP4 and FP6 are packed at the start of their 16 bytes.
    const std::size_t line = of_b ? column : row;
    const std::size_t along = of_b ? row : column;
    const std::size_t in_16_bytes = 128 / container_bits(form_, fragment);
    const int width = type == Type::e2m3 || type == Type::e3m2 ? 6 : lane_bits(type);
    const std::size_t start = twin_.image_start_ + (of_b ? 0 : form_.n * twin_.line_bytes(true));
    const std::size_t offset = (line / 8 * 8 * twin_.line_bytes(of_b)) + (along / in_16_bytes * 128) + (line % 8 * 16);
    put_bits(input_ + start + offset, along % in_16_bytes * width, width, bits);
  }

  void put_scale(Fragment fragment, int line, int block, std::uint64_t bits) const {
    const Registers& registers = fragment == Fragment::a ? twin_.scale_a_ : twin_.scale_b_;
    if (form_.op == TensorOp::tcgen05) {
      // Each warp's quarter of tensor memory has a copy of them all.
      for (int warp = 0; warp < 4; ++warp) put(registers, {(32 * warp) + (line % 32), line / 32, 8 * block}, 8, bits);
      return;
    }
    const int thread_id = block_ % (fragment == Fragment::a ? 2 : 4);
    put(registers, scale_place(fragment, line, block, block_ / 4 * form_.scale_count % 4, thread_id), 8, bits);
  }

  const TensorTwin& twin_;
  const TensorForm& form_;
  std::byte* input_;
  int block_;
};

std::vector<std::byte> TensorTwin::pack(std::span<const Matrices> tiles) const {
  const std::size_t block_bytes = image_start_ + image_bytes_;
  const std::size_t copies = copies_of(form_);
  std::vector<std::byte> input(blocks(tiles.size()) * block_bytes);
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    Packer(*this, &input[i / copies * block_bytes], static_cast<int>(i / copies))
        .pack(tiles[i], static_cast<int>(i % copies));
  }
  return input;
}

void TensorTwin::unpack(std::span<const std::byte> output, std::span<const Matrices> tiles) const {
  const std::size_t copies = copies_of(form_);
  const std::ptrdiff_t bytes = element_bytes(form_.accumulator);
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const std::byte* const block = &output[i / copies * output_bytes(1)];
    for (int row = 0; row < form_.m; ++row) {
      for (int column = 0; column < form_.n; ++column) {
        const Place place = accumulator_place(form_, row, column, static_cast<int>(i % copies));
        std::memcpy(static_cast<std::byte*>(tiles[i].d) + (((row * tiles[i].d_row_stride) + column) * bytes),
                    block + (place.reg * c_.stride) + (((place.thread * register_bits(form_)) + place.bit) / 8), bytes);
      }
    }
  }
}

}  // namespace ptxact::gpu
