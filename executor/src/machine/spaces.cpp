#include "spaces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "grid.hpp"

namespace ptxact::executor {
namespace {

constexpr bool fits(std::uint64_t address, std::uint64_t size, std::uint64_t first, std::uint64_t end) {
  return address >= first && address <= end && size <= end - address;
}

std::string_view name_of(Origin origin) {
  switch (origin) {
    case Origin::allocation: return "an allocation";
    case Origin::borrowed: return "a registered range";
    case Origin::variable: return "a variable";
    case Origin::heap: return "a block from malloc";
  }
  return {};
}

/// An index of 32 bits that overflows turns negative, and so falls 2^32 elements short of an allocation that is large
/// enough to need it.
std::optional<std::string> explain_wrap(const Memory& memory, std::uint64_t address) {
  for (std::uint64_t element = 1; element <= 32; element *= 2) {
    const std::uint64_t meant = address + (element << 32);
    const std::optional<Range> range = memory.find(meant);
    if (!range || range->address <= address || meant - range->address < element << 31) continue;
    return fmt::format(
        "is {} bytes before {} of {} bytes: a 32-bit index has overflowed, and wrapped round from element {} of {} "
        "bytes. Compute it in 64 bits",
        range->address - address, name_of(range->origin), range->size, (meant - range->address) / element, element);
  }
  return std::nullopt;
}

std::string explain_global(const Memory& memory, std::uint64_t address, std::uint64_t size) {
  if (const std::optional<std::string> wrap = explain_wrap(memory, address)) return *wrap;
  if (const std::optional<Range> freed = memory.find_released(address)) {
    return fmt::format("is {} bytes into {} of {} bytes that has been freed", address - freed->address,
                       name_of(freed->origin), freed->size);
  }
  constexpr std::uint64_t near = 1 << 20;
  const std::optional<Range> before = memory.nearest(address);
  const std::uint64_t past =
      before ? address - before->address - std::min(before->size, address - before->address) : near;
  const std::optional<Range> after = memory.nearest(address + std::min(past, Memory::alignment));
  if (after && after->address > address) {
    return fmt::format("starts {} bytes before {} of {} bytes", after->address - address, name_of(after->origin),
                       after->size);
  }
  if (!before || past >= near) return "is in no allocation: it was freed, or never made";
  return fmt::format("ends {} bytes past {} of {} bytes", address + size - before->address - before->size,
                     name_of(before->origin), before->size);
}

}  // namespace

Spaces::Spaces(const Grid& grid, std::byte* cluster_shared, std::uint32_t rank)
    : grid_(grid),
      cluster_shared_(cluster_shared),
      rank_(rank),
      own_shared_{grid.code.lowest_shared, grid.shared_end - grid.code.lowest_shared},
      own_shared_host_(cluster_shared + rank * grid.shared_stride) {}

void Spaces::start() {
  if (own_shared_.size != 0) std::memset(own_shared_host_ + own_shared_.address, 0, round_up(own_shared_.size, 4));
  local_size_ = local_cleared_ = 0;
  if (const std::size_t size = grid_.code.routines.front().local_bytes; size != 0) grow_local(size);
}

MemoryPlace Spaces::resolve(Space space, std::uint64_t address) const {
  if (space == Space::generic) {
    space = window::holds(window::shared, address)      ? Space::cluster
            : window::holds(window::local, address)     ? Space::local
            : window::holds(window::parameter, address) ? Space::parameter
                                                        : Space::global;
  }
  // A `__grid_constant__` parameter may be read as global memory.
  if (space == Space::global && window::holds(window::parameter, address)) space = Space::parameter;
  if (space == Space::global) return {nullptr, space, address};
  const auto offset = static_cast<std::uint32_t>(address);
  if (space != Space::shared && space != Space::cluster) return {nullptr, space, offset};
  const std::uint32_t rank = offset >> rank_shift;
  // `shared::cta` takes an address with the block's own rank, or with none.
  const bool is_own = space == Space::shared && (rank == 0 || rank == rank_);
  if (is_own) return {nullptr, Space::shared, offset & shared_offset_mask, rank_};
  if (space == Space::shared || rank >= grid_.cluster_blocks) return {nullptr, Space::shared, offset, rank_};
  return {nullptr, Space::shared, offset & shared_offset_mask, rank};
}

MemoryPlace Spaces::find_anywhere(Space space, std::uint64_t address, std::uint64_t size, Access access) {
  MemoryPlace place = resolve(space, address);
  switch (place.space) {
    case Space::global: place.host = find_global(place.address, size, access); break;
    case Space::shared:
      if (own_shared_.holds(place.address, size)) {
        place.host = cluster_shared_ + place.rank * grid_.shared_stride + place.address;
      }
      break;
    case Space::local:
      if (access != Access::update) place.host = find_local(place.address, size);
      break;
    case Space::constant:
      if (access == Access::read && fits(place.address, size, 0, grid_.code.constants.size)) {
        place.host = host_pointer(grid_.code.constants.address + place.address);
      }
      break;
    default:
      const std::uint64_t offset = place.address - grid_.code.parameter_start;
      if (access == Access::read && fits(offset, size, 0, grid_.kernel.parameter_bytes)) {
        place.host = grid_.parameters.data() + offset;
      }
  }
  return place;
}

MemoryPlace Spaces::find_and_remember(Recent& recent, Space space, std::uint64_t address, std::uint64_t size,
                                      Access access) {
  const MemoryPlace place = find(space, address, size, access);
  const Range* const range = place.host != nullptr && place.space == Space::global ? known_range(address) : nullptr;
  if (range != nullptr) recent = {range->address, range->size};
  return place;
}

std::span<std::byte> Spaces::range_around(const MemoryPlace& place) const {
  if (place.space == Space::shared) return {place.host - (place.address - own_shared_.address), own_shared_.size};
  const Range* const range = place.space == Space::global ? known_range(place.address) : nullptr;
  return range == nullptr ? std::span<std::byte>() : std::span(host_pointer(range->address), range->size);
}

const Range* Spaces::known_range(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(known_ranges_, address, {}, &Range::address);
  return after != known_ranges_.begin() && std::prev(after)->holds(address, 1) ? &*std::prev(after) : nullptr;
}

std::byte* Spaces::find_global(std::uint64_t address, std::uint64_t size, Access access) {
  const auto reach = [=](const Range& range) {
    return range.holds(address, size) && (range.writable || access == Access::read) ? host_pointer(address) : nullptr;
  };
  if (const Range* known = known_range(address)) return reach(*known);
  const std::optional<Range> range = grid_.memory.find(address);
  if (!range) return nullptr;
  // Any thread may free a block of the heap at any time.
  if (range->origin != Origin::heap)
    known_ranges_.insert(std::ranges::upper_bound(known_ranges_, address, {}, &Range::address), *range);
  return reach(*range);
}

std::byte* Spaces::find_local(std::uint64_t address, std::uint64_t size) {
  if (!fits(address, size, 0, local_size_)) return nullptr;
  if (address + size > local_cleared_) {
    const std::size_t end = std::min<std::size_t>(round_up(address + size, 64), local_stride_);
    for (int thread = 0; thread < grid_.threads; ++thread) {
      std::memset(local_.data() + thread * local_stride_ + local_cleared_, 0, end - local_cleared_);
    }
    local_cleared_ = end;
  }
  return local_.data() + address;
}

void Spaces::grow_local(std::size_t size) {
  local_size_ = std::max(local_size_, size);
  if (size <= local_stride_) return;
  const std::size_t stride = round_up(std::max(size, 2 * local_stride_), 16);
  AlignedBytes larger(stride * grid_.threads);
  for (int thread = 0; local_cleared_ != 0 && thread < grid_.threads; ++thread) {
    std::memcpy(larger.data() + thread * stride, local_.data() + thread * local_stride_, local_cleared_);
  }
  local_ = std::move(larger);
  local_stride_ = stride;
}

Fault Spaces::explain(const MemoryPlace& place, std::uint64_t size, Access access) const {
  const std::string_view verb = access == Access::read ? "read" : access == Access::write ? "write" : "atomic update";
  const auto fault = [&](FaultKind kind, const std::string& why) {
    return Fault(kind, fmt::format("a {} of {} bytes at {} address {:#x} {}", verb, size, name_of(place.space),
                                   place.address, why)
                           .replace(0, 1, access == Access::update ? "an" : "a"));
  };
  const auto outside = [&](std::string_view whose, std::size_t first, std::size_t end) {
    return fault(FaultKind::illegal_address,
                 fmt::format("is outside the {} {} bytes from {:#x}", whose, end - first, first));
  };
  const bool read_only = place.space == Space::constant || place.space == Space::parameter;
  if ((read_only && access != Access::read) || (place.space == Space::local && access == Access::update)) {
    return fault(FaultKind::invalid_address_space, "is not allowed in that space");
  }
  switch (place.space) {
    case Space::shared: return outside("block's", grid_.code.lowest_shared, grid_.shared_end);
    case Space::local: return outside("thread's", 0, local_size_);
    case Space::constant: return outside("module's", 0, grid_.code.constants.size);
    case Space::parameter:
      return outside("kernel's", grid_.code.parameter_start, grid_.code.parameter_start + grid_.kernel.parameter_bytes);
    default:
      const std::optional<Range> range = grid_.memory.find(place.address);
      const bool is_inside = range && range->holds(place.address, size);
      return fault(FaultKind::illegal_address,
                   is_inside ? "is in read-only memory" : explain_global(grid_.memory, place.address, size));
  }
}

}  // namespace ptxact::executor
