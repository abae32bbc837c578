#include "tensor_memory.hpp"

#include <algorithm>
#include <bit>

namespace ptxact::executor {

void TensorMemory::start() {
  allocated_ = 0;
  may_allocate = true;
  offer.reset();
  waiting.clear();
}

std::uint32_t TensorMemory::units_of(std::uint32_t first, std::uint32_t count) {
  return (2U << ((first + count - 1) / allocation_unit)) - (1U << (first / allocation_unit));
}

std::optional<std::uint32_t> TensorMemory::find_room(std::uint32_t count, const TensorMemory& other) const {
  for (std::uint32_t first = 0; first + count <= columns; first += allocation_unit) {
    if (((allocated_ | other.allocated_) & units_of(first, count)) == 0) return first;
  }
  return std::nullopt;
}

void TensorMemory::allocate(std::uint32_t first, std::uint32_t count) {
  cells_.resize(std::size_t{lanes} * pitch);
  allocated_ |= units_of(first, count);
  for (std::uint32_t lane = 0; lane < lanes; ++lane) std::fill_n(cell(lane, first), count, 0);
}

bool TensorMemory::holds(std::uint32_t first, std::uint32_t count) const {
  return first < columns && count <= columns - first && (units_of(first, count) & ~allocated_) == 0;
}

std::uint32_t TensorMemory::allocated_columns() const { return std::popcount(allocated_) * allocation_unit; }

}  // namespace ptxact::executor
