// Advice about managed memory. It moves nothing here, and is kept for those who ask what was said.
#include "state.hpp"

namespace ptxact::runtime {
namespace {

constexpr Ordinal host_ordinal = -1, no_ordinal = -2;
// `CUmem_range_attribute`. Between the two are the preferred location and the device that accesses it.
constexpr int read_mostly = 1, last_prefetch_location = 4;

Ordinal ordinal_of(CUmemLocation location) { return location.type == 1 ? location.id : host_ordinal; }

/// Widens a range of managed memory to whole pages.
Advice advice_on(Address address, std::size_t size, int attribute, int value = 0) {
  constexpr Address page = 4096;
  current_context();
  const std::optional<executor::Range> range = device().memory.find(address);
  if (size == 0 || !range || !range->holds(address, size) || !is_managed(address)) fail(Result::invalid_value);
  return {std::max(address / page * page, range->address),
          std::min((address + size + page - 1) / page * page, range->address + range->size), attribute, value};
}

void keep(const Advice& advice) {
  std::erase_if(device().advice, [&](const Advice& old) {
    return old.attribute == advice.attribute && old.first >= advice.first && old.end <= advice.end;
  });
  device().advice.push_back(advice);
}

/// The value that the whole range has, or else that of memory with no advice.
int common_value(const Advice& asked) {
  const int unset = asked.attribute == read_mostly ? 0 : no_ordinal;
  const auto value_at = [&](Address address) {
    int value = unset;
    for (const Advice& advice : device().advice) {
      if (advice.attribute == asked.attribute && address >= advice.first && address < advice.end) value = advice.value;
    }
    return value;
  };
  const int value = value_at(asked.first);
  for (const Advice& advice : device().advice) {
    for (const Address edge : {advice.first, advice.end}) {
      if (edge > asked.first && edge < asked.end && value_at(edge) != value) return unset;
    }
  }
  return value;
}

}  // namespace

PTXACT_API Result cuMemAdvise(Address address, std::size_t size, int advice, Ordinal ordinal) {
  return guarded([&] {
    // Advice comes in pairs that set and unset an attribute.
    require(advice >= 1 && advice <= 6);
    const int attribute = (advice + 1) / 2;
    const bool sets = advice % 2 == 1;
    require(attribute == read_mostly || ordinal == host_ordinal || ordinal == 0, Result::invalid_device);
    keep(advice_on(address, size, attribute, attribute == read_mostly ? int{sets} : sets ? ordinal : no_ordinal));
  });
}

PTXACT_API Result cuMemAdvise_v2(Address address, std::size_t size, int advice, CUmemLocation location) {
  return cuMemAdvise(address, size, advice, ordinal_of(location));
}

PTXACT_API Result cuMemPrefetchAsync(Address address, std::size_t size, Ordinal ordinal, Stream* stream) {
  return guarded([&] {
    require(ordinal == host_ordinal || ordinal == 0, Result::invalid_device);
    is_capturing(stream);
    keep(advice_on(address, size, last_prefetch_location, ordinal));
  });
}

PTXACT_API Result cuMemPrefetchAsync_v2(Address address, std::size_t size, CUmemLocation location, unsigned flags,
                                        Stream* stream) {
  return flags == 0 ? cuMemPrefetchAsync(address, size, ordinal_of(location), stream) : Result::invalid_value;
}

PTXACT_API Result cuMemRangeGetAttribute(void* data, std::size_t data_size, int attribute, Address address,
                                         std::size_t size) {
  return guarded([&] {
    const Advice asked = advice_on(address, size, attribute);
    if (attribute < read_mostly || attribute > last_prefetch_location)
      refuse("range attribute " + std::to_string(attribute));
    require(data != nullptr && data_size >= sizeof(int) && data_size % sizeof(int) == 0);
    std::fill_n(static_cast<int*>(data), data_size / sizeof(int), no_ordinal);
    *static_cast<int*>(data) = common_value(asked);
  });
}

PTXACT_API Result cuStreamAttachMemAsync(Stream* stream, Address address, std::size_t /*size*/, unsigned /*flags*/) {
  return guarded([&] {
    is_capturing(stream);
    require(is_managed(address));
  });
}

}  // namespace ptxact::runtime
