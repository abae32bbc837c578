// Copying and filling memory. Every copy is a box of rows, and every fill is a list of rows.
#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <ptxact/executor/unwritten.hpp>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::device_address;
using executor::host_pointer;
using Fill = CUDA_MEMSET_NODE_PARAMS;

/// The source or the destination of a copy.
struct Side {
  MemoryType type;
  Address base;
  std::size_t x, y, z, pitch, height;

  Address row(std::size_t row_y, std::size_t row_z) const {
    return base + ((z + row_z) * height + y + row_y) * pitch + x;
  }
};

Side source_of(const CUDA_MEMCPY3D& copy) {
  const Address base = copy.srcMemoryType == MemoryType::host ? device_address(copy.srcHost) : copy.srcDevice;
  return {copy.srcMemoryType, base, copy.srcXInBytes, copy.srcY, copy.srcZ, copy.srcPitch, copy.srcHeight};
}

Side destination_of(const CUDA_MEMCPY3D& copy) {
  const Address base = copy.dstMemoryType == MemoryType::host ? device_address(copy.dstHost) : copy.dstDevice;
  return {copy.dstMemoryType, base, copy.dstXInBytes, copy.dstY, copy.dstZ, copy.dstPitch, copy.dstHeight};
}

/// Checks that a box lies in one allocation. Only the host's own memory, whose size is unknown, may lie in none, and
/// for that it gives true.
bool check_box(const Side& side, std::size_t width, std::size_t height, std::size_t depth) {
  if (side.type == MemoryType::array) refuse("copying to or from a CUDA array");
  require(side.base != 0 && side.type >= MemoryType::host && side.type <= MemoryType::unified);
  require((height == 1 && depth == 1) || width <= side.pitch);
  require(depth == 1 || height <= side.height);
  // In floating point, a size that would wrap around stays too large.
  const auto real = [](std::size_t number) { return static_cast<double>(number); };
  const double rows = (real(side.z) + real(depth - 1)) * real(side.height) + real(side.y) + real(height);
  require(rows * real(side.pitch) + real(side.x) + real(width) < 0x1p52);

  const Address first = side.row(0, 0);
  const std::size_t size = side.row(height - 1, depth - 1) + width - first;
  const std::optional<executor::Range> range = device().memory.find(first);
  if (!range) {
    if (side.type != MemoryType::device && !executor::is_hidden(first)) return true;
    fail(Result::invalid_value,
         fmt::format("a copy or fill names the device address {:#x}, which is in no allocation", first));
  }
  if (!without_slack(*range).holds(first, size)) {
    fail(Result::invalid_value,
         fmt::format("a copy or fill of {} bytes at offset {} overruns an allocation of {} bytes", size,
                     first - range->address, without_slack(*range).size));
  }
  if (range->origin == executor::Origin::heap)
    fail(Result::invalid_value, "the host cannot copy or fill what a kernel got from malloc");
  return false;
}

bool is_empty(const CUDA_MEMCPY3D& copy) { return copy.WidthInBytes == 0 || copy.Height == 0 || copy.Depth == 0; }

CUDA_MEMCPY3D linear(Address to, MemoryType to_type, Address from, MemoryType from_type, std::size_t size) {
  return {.srcMemoryType = from_type,
          .srcHost = std::bit_cast<void*>(from),
          .srcDevice = from,
          .dstMemoryType = to_type,
          .dstHost = std::bit_cast<void*>(to),
          .dstDevice = to,
          .WidthInBytes = size,
          .Height = 1,
          .Depth = 1};
}

CUDA_MEMCPY3D one_layer(const CUDA_MEMCPY2D& copy) {
  return {copy.srcXInBytes,
          copy.srcY,
          0,
          0,
          copy.srcMemoryType,
          copy.srcHost,
          copy.srcDevice,
          copy.srcArray,
          nullptr,
          copy.srcPitch != 0 ? copy.srcPitch : copy.WidthInBytes,
          0,
          copy.dstXInBytes,
          copy.dstY,
          0,
          0,
          copy.dstMemoryType,
          copy.dstHost,
          copy.dstDevice,
          copy.dstArray,
          nullptr,
          copy.dstPitch != 0 ? copy.dstPitch : copy.WidthInBytes,
          0,
          copy.WidthInBytes,
          copy.Height,
          1};
}

/// The program may change a pageable source as soon as the call returns. Gives false if it is not worth keeping.
bool stage(CopyWork& work) {
  constexpr std::size_t most_staged = 64 << 10;
  const CUDA_MEMCPY3D& box = work.box;
  if (box.Height != 1 || box.Depth != 1 || box.WidthInBytes > most_staged || device().runner.is_idle()) return false;
  const std::byte* const first = host_pointer(source_of(box).row(0, 0));
  work.staged = std::make_shared<std::vector<std::byte>>(first, first + box.WidthInBytes);
  return true;
}

/// As on a GPU, it waits after all if the destination is pageable, or if pageable memory goes to other memory of the
/// host.
Result copy_in(Stream* stream, const CUDA_MEMCPY3D& copy) {
  return guarded([&] {
    CopyWork work = checked(copy);
    if (is_capturing(stream)) return submit(stream, std::move(work));
    const bool is_read_next = work.to_pageable || (work.from_pageable && !work.to_device);
    const bool holds_source = work.from_pageable && !is_read_next && !stage(work);
    const std::shared_ptr<Stream> target = stream_of(stream);
    submit(stream, std::move(work));
    if (is_read_next) wait_for_stream(*target);
    if (holds_source) wait_for(target->last);
  });
}

void do_and_wait(Work work) {
  forbid_if_capturing(nullptr);
  submit(nullptr, std::move(work));
  wait_for_stream(*stream_of(nullptr));
}

Result copy_and_wait(const CUDA_MEMCPY3D& copy) {
  return guarded([&] {
    CopyWork work = checked(copy);
    work.may_return_early = work.to_device && (work.from_pageable || work.from_device);
    if (!work.may_return_early || !device().settings.check) return do_and_wait(std::move(work));
    // The program may count only on what came before the copy.
    forbid_if_capturing(nullptr);
    wait_for_stream(*stream_of(nullptr));
    submit(nullptr, std::move(work));
    wait_for(stream_of(nullptr)->last);
    report_errors();
  });
}

Result fill_in(Stream* stream, const Fill& fill) {
  return guarded([&] { submit(stream, checked(fill)); });
}

/// It waits only for memory that the host can see.
Result fill_in_default_stream(const Fill& fill) {
  return guarded([&] { executor::is_hidden(fill.dst) ? submit(nullptr, checked(fill)) : do_and_wait(checked(fill)); });
}

constexpr MemoryType on_host = MemoryType::host, on_device = MemoryType::device, anywhere = MemoryType::unified;

}  // namespace

CopyWork checked(const CUDA_MEMCPY3D& copy) {
  current_context();
  if (is_empty(copy)) return {copy};
  const Side from = source_of(copy), to = destination_of(copy);
  return {copy, executor::is_hidden(from.base), executor::is_hidden(to.base),
          check_box(from, copy.WidthInBytes, copy.Height, copy.Depth),
          check_box(to, copy.WidthInBytes, copy.Height, copy.Depth)};
}

Fill checked(const Fill& fill) {
  current_context();
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  if (fill.width == 0 || fill.height == 0) return fill;
  require(fill.dst % fill.elementSize == 0 && fill.width < SIZE_MAX / 4);
  check_box({on_device, fill.dst, 0, 0, 0, fill.pitch, fill.height}, fill.width * fill.elementSize, fill.height, 1);
  return fill;
}

void for_each_row(const CopyWork& work, const std::function<void(Address, Address, std::size_t)>& visit) {
  const CUDA_MEMCPY3D& copy = work.box;
  if (is_empty(copy)) return;
  const Side from = source_of(copy), to = destination_of(copy);
  for (std::size_t z = 0; z < copy.Depth; ++z) {
    for (std::size_t y = 0; y < copy.Height; ++y) visit(to.row(y, z), from.row(y, z), copy.WidthInBytes);
  }
}

void perform(const CopyWork& work) {
  for_each_row(work, [&](Address to, Address from, std::size_t size) {
    std::memmove(host_pointer(to), work.staged ? work.staged->data() : host_pointer(from), size);
  });
}

void perform(const Fill& fill) {
  for (std::size_t y = 0; y < fill.height; ++y) {
    void* const row = host_pointer(fill.dst + y * fill.pitch);
    if (fill.elementSize == 1)
      std::fill_n(static_cast<std::uint8_t*>(row), fill.width, static_cast<std::uint8_t>(fill.value));
    if (fill.elementSize == 2)
      std::fill_n(static_cast<std::uint16_t*>(row), fill.width, static_cast<std::uint16_t>(fill.value));
    if (fill.elementSize == 4) std::fill_n(static_cast<std::uint32_t*>(row), fill.width, fill.value);
  }
}

PTXACT_API Result cuMemcpy(Address to, Address from, std::size_t size) {
  return copy_and_wait(linear(to, anywhere, from, anywhere, size));
}
PTXACT_API Result cuMemcpyHtoD_v2(Address to, const void* from, std::size_t size) {
  return copy_and_wait(linear(to, on_device, device_address(from), on_host, size));
}
PTXACT_API Result cuMemcpyDtoH_v2(void* to, Address from, std::size_t size) {
  return copy_and_wait(linear(device_address(to), on_host, from, on_device, size));
}
PTXACT_API Result cuMemcpyDtoD_v2(Address to, Address from, std::size_t size) {
  return copy_and_wait(linear(to, on_device, from, on_device, size));
}
PTXACT_API Result cuMemcpyPeer(Address to, Context* /*to_context*/, Address from, Context* /*from_context*/,
                               std::size_t size) {
  return cuMemcpyDtoD_v2(to, from, size);
}
PTXACT_API Result cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) {
  return copy != nullptr ? copy_and_wait(one_layer(*copy)) : Result::invalid_value;
}
PTXACT_API Result cuMemcpy3D_v2(const CUDA_MEMCPY3D* copy) {
  return copy != nullptr ? copy_and_wait(*copy) : Result::invalid_value;
}

PTXACT_API Result cuMemcpyAsync(Address to, Address from, std::size_t size, Stream* stream) {
  return copy_in(stream, linear(to, anywhere, from, anywhere, size));
}
PTXACT_API Result cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t size, Stream* stream) {
  return copy_in(stream, linear(to, on_device, device_address(from), on_host, size));
}
PTXACT_API Result cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t size, Stream* stream) {
  return copy_in(stream, linear(device_address(to), on_host, from, on_device, size));
}
PTXACT_API Result cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t size, Stream* stream) {
  return copy_in(stream, linear(to, on_device, from, on_device, size));
}
PTXACT_API Result cuMemcpyPeerAsync(Address to, Context* /*to_context*/, Address from, Context* /*from_context*/,
                                    std::size_t size, Stream* stream) {
  return cuMemcpyDtoDAsync_v2(to, from, size, stream);
}
PTXACT_API Result cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, Stream* stream) {
  return copy != nullptr ? copy_in(stream, one_layer(*copy)) : Result::invalid_value;
}
PTXACT_API Result cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, Stream* stream) {
  return copy != nullptr ? copy_in(stream, *copy) : Result::invalid_value;
}

PTXACT_API Result cuMemsetD8_v2(Address to, std::uint8_t value, std::size_t count) {
  return fill_in_default_stream({to, 0, value, sizeof value, count, 1});
}
PTXACT_API Result cuMemsetD8Async(Address to, std::uint8_t value, std::size_t count, Stream* stream) {
  return fill_in(stream, {to, 0, value, sizeof value, count, 1});
}
PTXACT_API Result cuMemsetD2D8_v2(Address to, std::size_t pitch, std::uint8_t value, std::size_t width,
                                  std::size_t height) {
  return fill_in_default_stream({to, pitch, value, sizeof value, width, height});
}
PTXACT_API Result cuMemsetD2D8Async(Address to, std::size_t pitch, std::uint8_t value, std::size_t width,
                                    std::size_t height, Stream* stream) {
  return fill_in(stream, {to, pitch, value, sizeof value, width, height});
}

PTXACT_API Result cuMemsetD16_v2(Address to, std::uint16_t value, std::size_t count) {
  return fill_in_default_stream({to, 0, value, sizeof value, count, 1});
}
PTXACT_API Result cuMemsetD16Async(Address to, std::uint16_t value, std::size_t count, Stream* stream) {
  return fill_in(stream, {to, 0, value, sizeof value, count, 1});
}
PTXACT_API Result cuMemsetD2D16_v2(Address to, std::size_t pitch, std::uint16_t value, std::size_t width,
                                   std::size_t height) {
  return fill_in_default_stream({to, pitch, value, sizeof value, width, height});
}
PTXACT_API Result cuMemsetD2D16Async(Address to, std::size_t pitch, std::uint16_t value, std::size_t width,
                                     std::size_t height, Stream* stream) {
  return fill_in(stream, {to, pitch, value, sizeof value, width, height});
}

PTXACT_API Result cuMemsetD32_v2(Address to, std::uint32_t value, std::size_t count) {
  return fill_in_default_stream({to, 0, value, sizeof value, count, 1});
}
PTXACT_API Result cuMemsetD32Async(Address to, std::uint32_t value, std::size_t count, Stream* stream) {
  return fill_in(stream, {to, 0, value, sizeof value, count, 1});
}
PTXACT_API Result cuMemsetD2D32_v2(Address to, std::size_t pitch, std::uint32_t value, std::size_t width,
                                   std::size_t height) {
  return fill_in_default_stream({to, pitch, value, sizeof value, width, height});
}
PTXACT_API Result cuMemsetD2D32Async(Address to, std::size_t pitch, std::uint32_t value, std::size_t width,
                                     std::size_t height, Stream* stream) {
  return fill_in(stream, {to, pitch, value, sizeof value, width, height});
}

PTXACT_API Result cuStreamWriteValue32_v2(Stream* stream, Address to, std::uint32_t value, unsigned /*flags*/) {
  return cuMemsetD32Async(to, value, 1, stream);
}

}  // namespace ptxact::runtime
