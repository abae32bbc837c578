// What `--check` makes of copies and fills: the memory that they touch, and the unwritten bytes that they carry.
#include <fmt/core.h>

#include <ptxact/executor/unwritten.hpp>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::Gap;
using executor::Range;
using executor::Touch;

/// Structures have padding, and members that are not in use. Those are short, and an array has them again and again.
std::optional<Gap> missing_data(const Range& range, Address first, Address end) {
  constexpr std::size_t shortest_array = 64;
  std::optional<Gap> last;
  int count = 0;
  while (const std::optional<Gap> gap = find_gap(range, last ? last->end : first, end)) {
    if (gap->first == first || gap->end - gap->first >= executor::shortest_sure_gap) return gap;
    last = gap;
    ++count;
  }
  const std::size_t widest = range.writes != nullptr ? range.writes->widest.load() : 0;
  const bool is_an_element =
      last && count == 1 && end - first >= shortest_array && widest != 0 && last->end - last->first >= widest;
  return is_an_element ? last : std::nullopt;
}

bool is_written(const Range& range, Address first, std::size_t size) {
  const std::optional<Gap> gap = missing_data(range, first, first + size);
  if (gap) {
    report_finding(fmt::format("an undefined value is copied to the host: nothing has written {} bytes from {}",
                               gap->end - gap->first, describe_byte(range, gap->first)));
  }
  return !gap;
}

}  // namespace

void follow(const CopyWork& work, Operation& operation) {
  const executor::Memory& memory = device().memory;
  operation.footprint.name = work.from_device == work.to_device ? "a copy"
                             : work.to_device                   ? "a copy to the device"
                                                                : "a copy to the host";
  operation.may_return_early = work.may_return_early;
  bool is_sound = true;
  for_each_row(work, [&](Address to, Address from, std::size_t size) {
    const std::optional<Range> source = work.from_pageable ? std::nullopt : memory.find(from);
    const std::optional<Range> destination = work.to_pageable ? std::nullopt : memory.find(to);
    if (source && is_sound && to != from && (to - from < size || from - to < size)) {
      report_finding(fmt::format("a copy of {} bytes races with itself: its source and destination overlap, from {}",
                                 size, describe_byte(*source, std::max(to, from))));
      is_sound = false;
    }
    if (source) operation.footprint.add_whole(Touch::read, from, size);
    if (destination) operation.footprint.add_whole(Touch::write, to, size);
    if (source && work.from_device && !work.to_device) is_sound = is_sound && is_written(*source, from, size);
    if (destination) source ? note_copied(*source, from, *destination, to, size) : note_written(*destination, to, size);
  });
}

void follow(const CUDA_MEMSET_NODE_PARAMS& fill, Operation& operation) {
  operation.footprint.name = "a fill";
  const std::optional<Range> range = device().memory.find(fill.dst);
  for (std::size_t y = 0; range && y < fill.height; ++y) {
    operation.footprint.add_whole(Touch::write, fill.dst + y * fill.pitch, fill.width * fill.elementSize);
    note_written(*range, fill.dst + y * fill.pitch, fill.width * fill.elementSize);
  }
  // As `cuStreamWriteValue32` does, for a host that polls.
  operation.footprint.talks_to_host =
      !executor::is_hidden(fill.dst) && fill.elementSize == 4 && fill.width * fill.height == 1;
}

}  // namespace ptxact::runtime
