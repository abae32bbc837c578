#include "taints.hpp"

#include <cstring>

namespace ptxact::executor {
namespace {

constexpr auto upper_half_of_mark = static_cast<std::uint16_t>(Memory::unwritten >> 16);

/// The count is a multiple of a warp, so that the compiler vectorises the inner loop.
template <class T>
bool contains(const T* values, std::size_t count, T wanted) {
  T found = 0;
  for (std::size_t first = 0; first < count; first += warp_size) {
    for (std::size_t i = 0; i < warp_size; ++i) found |= values[first + i] == wanted ? ~T{0} : 0;
  }
  return found != 0;
}

}  // namespace

bool is_zero(const void* bytes, std::size_t size) {
  // Each byte equals the next, as fast as the library compares.
  const auto* const first = static_cast<const unsigned char*>(bytes);
  return first[0] == 0 && std::memcmp(first, first + 1, size - 1) == 0;
}

bool MemoryTaints::is_surely_defined(std::size_t address, std::size_t size, std::size_t accesses) {
  constexpr std::size_t bytes_compared_in_a_load = 64;
  const std::size_t end = address + size;
  if (defined_.first <= address && end <= defined_.end) return true;
  if (size * threads_ > accesses * bytes_compared_in_a_load || !is_zero(&states_[address * threads_], size * threads_))
    return false;
  if (address > defined_.end || end < defined_.first) defined_ = {address, end};
  defined_ = {std::min(address, defined_.first), std::max(end, defined_.end)};
  return true;
}

void MemoryTaints::forget(const Active& threads, std::size_t address, std::size_t end) {
  defined_ = {};
  for (end = std::min(end, states_.size() / threads_); address < end; ++address) {
    State* const states = &states_[address * threads_];
    if (threads.dense) {
      std::fill(states + threads.first, states + threads.end, State::never_written);
    } else {
      threads.for_each([states](int thread) { states[thread] = State::never_written; });
    }
  }
}

void MemoryTaints::store_undefined(int thread, std::size_t address, std::size_t size, Taint taint) {
  defined_ = {};
  taints_.resize(std::max(taints_.size(), states_.size()));
  for (std::size_t i = 0; i < size; ++i) {
    states_[index_of(thread, address + i)] = State::tainted;
    taints_[index_of(thread, address + i)] = taint;
  }
}

// Another block may be writing the bytes, or the other half of their word. Either value will do.
[[gnu::no_sanitize("thread")]] bool is_marked(const std::byte* bytes, std::size_t size) {
  if (size == 2 && device_address(bytes) % 4 == 2) return is_marked(bytes - 2, 4);
  const auto* const words = reinterpret_cast<const volatile std::uint32_t*>(bytes);
  for (std::size_t i = 0; i < size / 4; ++i) {
    if (words[i] != Memory::unwritten) return false;
  }
  return size >= 4;
}

bool may_hold_mark(const BlockRegister& value, const Active& active) {
  const std::size_t width = value.column.width;
  if (width == 1) return false;
  if (value.linear) {
    const std::uint64_t bits = value.formula.base;
    return !value.uniform() || bits == upper_half_of_mark || static_cast<std::uint32_t>(bits) == Memory::unwritten;
  }
  const std::size_t first = round_down_to_warp(active.first);
  const std::size_t count = round_up_to_warp(active.end) - first;
  if (width == 2) return contains(value.column.as<std::uint16_t>() + first, count, upper_half_of_mark);
  return contains(value.column.as<std::uint32_t>() + first * width / 4, count * width / 4, Memory::unwritten);
}

}  // namespace ptxact::executor
