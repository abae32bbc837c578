#include "matrix_taints.hpp"

#include <cstring>
#include <ptxact/tensor/matmul.hpp>

namespace ptxact::executor {
namespace {

using enum Mnemonic;

bool is_among(Mnemonic mnemonic, std::initializer_list<Mnemonic> some) {
  return std::ranges::find(some, mnemonic) != some.end();
}

bool multiplies(Mnemonic mnemonic) { return is_among(mnemonic, {mma, wmma_mma, wgmma, tcgen05_mma}); }

bool writes_tensor_memory(Mnemonic mnemonic) { return is_among(mnemonic, {tcgen05_st, tcgen05_cp, tcgen05_mma}); }

/// The sources before it are addresses, which a trial must not change.
std::size_t first_value(Mnemonic mnemonic, const Step& step) {
  if (is_among(mnemonic, {mma, wmma_mma, wgmma, movmatrix})) return 0;
  return mnemonic == wmma_store ? 2 : is_among(mnemonic, {stmatrix, tcgen05_st}) ? 1 : step.reads.size();
}

std::span<std::byte> bytes_of(Block& block, Slot slot) {
  const Column column = block.registers.column(slot);
  return {column.data, column.width * lanes_of(block.grid)};
}

/// All of it that an instruction of this block can write: its own, and that of the other block of a pair.
std::vector<std::span<std::uint32_t>> tensor_memory_near(const Block& block) {
  std::vector<std::span<std::uint32_t>> all;
  for (const auto& each : block.cluster.blocks) {
    if (each->rank / 2 == block.rank / 2 && each->tensor_memory.allocated_columns() != 0)
      all.emplace_back(each->tensor_memory.cell(0, 0), std::size_t{TensorMemory::lanes} * TensorMemory::pitch);
  }
  return all;
}

std::uint64_t take_bits(std::span<const std::byte>& bytes, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), size);
  bytes = bytes.subspan(size);
  return bits;
}

/// A sum has at least 16 bits, and is undefined as a whole.
std::uint64_t whole_sums(std::uint64_t bits) {
  for (std::uint64_t half = 0xffff; half != 0; half <<= 16) bits |= (bits & half) != 0 ? half : 0;
  return bits;
}

bool has_marked_row(MatrixView view, std::size_t rows, std::size_t element_size, std::size_t row_bytes) {
  for (std::size_t row = 0; view.data != nullptr && view.column_stride == 1 && row < rows; ++row) {
    if (has_mark(static_cast<const std::byte*>(view.data) + row * view.row_stride * element_size, row_bytes / 32 * 8))
      return true;
  }
  return false;
}

}  // namespace

void MatrixTaints::begin(Block& block, const Step& step) {
  const Opcode& opcode = *step.instruction->decoded;
  mnemonic_ = opcode.mnemonic;
  is_following_ = multiplies(mnemonic_) || writes_tensor_memory(mnemonic_) ||
                  is_among(mnemonic_, {ldmatrix, stmatrix, movmatrix, wmma_load, wmma_store, tcgen05_ld, tcgen05_ld_red,
                                       tcgen05_alloc, tcgen05_dealloc}) ||
                  (mnemonic_ == tensor_copy && opcode.space == Space::global);
  if (!is_following_) return;
  trial_.clear();
  undefined_reads_.clear();
  writes_.clear();
  reads_global_ = has_marked_operand_ = false;
  taint_ = 0;
  // A product of registers alone has no trial unless one is undefined, and any defined sum will do for a trial.
  if (is_among(mnemonic_, {mma, wmma_mma}) && !registers_.has_sources()) return;
  const std::size_t first_sum =
      step.reads.size() - (mnemonic_ == wgmma ? std::min(step.reads.size(), step.writes.size()) : 0);
  for (std::size_t i = 0; i < step.reads.size(); ++i) {
    if ((i < first_sum || registers_.has_source(i)) &&
        std::ranges::find(step.writes, step.reads[i]) != step.writes.end())
      trial_.keep(bytes_of(block, step.reads[i]));
  }
}

void MatrixTaints::accessed(const Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) {
  if (access != Access::read) {
    writes_.push_back({thread, place, size});
  } else if (place.space == Space::global) {
    reads_global_ = true;
  } else if (place.space == Space::shared && !memory_.is_defined(block, thread, place, size)) {
    undefined_reads_.push_back({thread, place, size});
  }
}

void MatrixTaints::multiplying(const Warp& warp, const TensorForm& form, const Matrices& matrices) {
  if (mnemonic_ != tcgen05_mma || has_marked_operand_) return;
  const std::size_t of_a = element_bytes(form.a), of_c = element_bytes(form.accumulator);
  has_marked_operand_ = has_marked_row(matrices.c, matrices.m, of_c, matrices.n * of_c) ||
                        has_marked_row(matrices.a, matrices.m, of_a, form.products() * of_a);
  if (!has_marked_operand_) return;
  for (const std::span cells : tensor_memory_near(warp.block())) trial_.keep(std::as_writable_bytes(cells));
}

void MatrixTaints::end(Block& block, const Step& step) {
  is_following_ = false;
  if (mnemonic_ == tcgen05_alloc || mnemonic_ == tcgen05_dealloc) return mark_new_columns(block.cluster);
  if (reads_global_ || mnemonic_ == tcgen05_ld || mnemonic_ == tcgen05_ld_red) find_marked_results(block, step);
  bool has_input = has_marked_operand_ || !undefined_reads_.empty();
  for (std::size_t i = first_value(mnemonic_, step); registers_.has_sources() && i < step.reads.size(); ++i)
    has_input |= registers_.has_source(i);
  if (has_input) try_inputs(block, step);
}

void MatrixTaints::mark_new_columns(const Cluster& cluster) {
  constexpr std::uint32_t unit = TensorMemory::allocation_unit;
  marked_units_.resize(cluster.blocks.size());
  for (const auto& block : cluster.blocks) {
    const std::uint32_t before = std::exchange(marked_units_[block->rank], 0);
    for (std::uint32_t column = 0; column < TensorMemory::columns; column += unit) {
      if (!block->tensor_memory.holds(column, unit)) continue;
      marked_units_[block->rank] |= 1U << column / unit;
      for (std::uint32_t lane = 0; (before >> column / unit & 1) == 0 && lane < TensorMemory::lanes; ++lane)
        std::fill_n(block->tensor_memory.cell(lane, column), unit, Memory::unwritten);
    }
  }
}

void MatrixTaints::find_marked_results(const Block& block, const Step& step) {
  for (std::size_t i = 0; i < step.writes.size(); ++i) {
    const BlockRegister& value = block.registers[step.writes[i]];
    if (value.column.width < 4 || !may_hold_mark(value, block.active())) continue;
    block.active().for_each([&](int thread) {
      const std::uint64_t all = ones(value.column.width);
      if (static_cast<std::uint32_t>(value.at(thread)) == Memory::unwritten)
        registers_.set_result(i, thread, {origins_.born(block, thread), all}, all);
    });
  }
}

void MatrixTaints::add_inputs(Block& block, const Step& step) {
  const auto add = [&](int thread, std::byte* bytes, std::size_t size, Undefined value) {
    if (value.taint == 0) return;
    trial_.add_input(bytes, size, value.bits);
    taint_ = std::max(taint_, origins_.born(block, thread, value.taint));
  };
  for (std::size_t i = first_value(mnemonic_, step); i < step.reads.size(); ++i) {
    if (!registers_.has_source(i)) continue;
    const Column column = block.registers.column(step.reads[i]);
    // Only a predicate has one byte, and only its lowest bit.
    block.active().for_each([&](int thread) {
      if (column.width > 1)
        add(thread, column.data + thread * column.width, column.width, registers_.source(i, thread));
    });
  }
  for (const auto& [thread, place, size] : undefined_reads_) {
    for (std::size_t done = 0, unit = std::min<std::size_t>(size, 8); done + unit <= size; done += unit)
      add(thread, place.host + done, unit, memory_.load(block, thread, place + static_cast<std::int64_t>(done), unit));
  }
  if (!has_marked_operand_) return;
  for (const std::span cells : tensor_memory_near(block)) {
    for (std::uint32_t& cell : cells) {
      if (cell == Memory::unwritten)
        add(block.active().first, reinterpret_cast<std::byte*>(&cell), 4, {unwritten, ones(4)});
    }
  }
}

void MatrixTaints::try_inputs(Block& block, const Step& step) {
  std::vector<std::span<std::uint32_t>> tensor_memory;
  if (writes_tensor_memory(mnemonic_)) tensor_memory = tensor_memory_near(block);
  for (const Slot slot : step.writes) trial_.add_output(bytes_of(block, slot));
  for (const Touched& write : writes_) trial_.add_output({write.place.host, write.size});
  for (const std::span cells : tensor_memory) trial_.add_output(std::as_writable_bytes(cells));
  trial_.rewind();
  add_inputs(block, step);
  if (!trial_.run(block, step)) return;

  const bool has_sums = multiplies(mnemonic_);
  const Taint taint = has_sums ? computed(taint_) : taint_;
  std::span<const std::byte> differences = trial_.differences();
  for (std::size_t i = 0; i < step.writes.size(); ++i) {
    const std::size_t width = block.registers[step.writes[i]].column.width;
    for (int thread = 0; std::cmp_less(thread, lanes_of(block.grid)); ++thread) {
      const std::uint64_t bits = take_bits(differences, width);
      if (bits != 0 && block.active().set.has(thread))
        registers_.set_result(i, thread, {taint, has_sums ? whole_sums(bits) : bits}, ones(width));
    }
  }
  for (const auto& [thread, place, size] : writes_) {
    for (std::size_t done = 0; done < size; done += 8) {
      const std::size_t unit = std::min<std::size_t>(size - done, 8);
      const std::uint64_t bits = take_bits(differences, unit);
      if (bits == 0) continue;
      memory_.store(block, thread, place + static_cast<std::int64_t>(done), unit, {taint, bits});
      if (place.space == Space::global) origins_.require_output(block, thread, taint);
    }
  }
  for (const std::span cells : tensor_memory) {
    for (std::uint32_t& cell : cells) {
      // A cell that is only in part undefined keeps its value, since the rest may be in use.
      const std::uint64_t bits = take_bits(differences, 4);
      if (has_sums ? bits != 0 : bits == ones(4)) cell = Memory::unwritten;
    }
  }
}

}  // namespace ptxact::executor
