// `cp.async`, and bulk copies and reductions of plain bytes.
#include "copies.hpp"

#include <fmt/core.h>

#include <cstring>

#include "instructions/transfers.hpp"
#include "machine/accessor.hpp"
#include "swizzle.hpp"

namespace ptxact::executor::tensor {
namespace {

bool is_predicate(const Builder& builder, const Operand& operand) {
  return operand.is(Operand::Kind::reg) && builder.function().registers[operand.index].type.bits == 1;
}

/// A `cp.async`. Its step reads the destination, the source, and what limits the bytes that are copied.
struct SmallCopy {
  Movement to;
  Movement from;
  /// The limit of a thread that copies all its bytes.
  std::uint64_t whole = 0;

  /// False if the threads must take turns.
  bool run_together(Block& block, const Step& step) const {
    const Active& active = block.active();
    const BlockRegister& limits = block.registers[step.reads[2]];
    bool are_whole = limits.at(active.first) == whole;
    if (!limits.uniform()) active.for_each([&](int thread) { are_whole &= limits.at(thread) == whole; });
    Transfer source;
    Transfer destination;
    if (!are_whole || (!block.watchers.empty() && !plan_transfer(block, step.reads[0], to, destination, true)) ||
        !plan_transfer(block, step.reads[1], from, source) || !plan_transfer(block, step.reads[0], to, destination))
      return false;
    const auto move = [&](auto size) {
      active.for_each([=](int thread) {
        std::memcpy(host_pointer(destination.address_of(thread)), host_pointer(source.address_of(thread)), size);
      });
    };
    to.size == 16  ? move(std::integral_constant<std::size_t, 16>())
    : to.size == 8 ? move(std::integral_constant<std::size_t, 8>())
                   : move(std::integral_constant<std::size_t, 4>());
    return true;
  }
};

}  // namespace

void lower_small_copy(Builder& builder) {
  builder.need_one({"ca", "cg"});
  builder.need_space(builder.opcode().space, {Space::shared});
  builder.need_space(builder.opcode().source_space, {Space::global});
  builder.take_one({"L2::64B", "L2::128B", "L2::256B"});
  const std::size_t policies = builder.take("L2::cache_hint") ? 1 : 0;
  builder.refuse_other_options();
  const Pointer destination = builder.pointer(builder.operand(0), Space::shared);
  const Pointer source = builder.pointer(builder.operand(1), Space::global);
  const Address to{{0}, destination.offset, destination.space};
  const Address from{{1}, source.offset, source.space};
  const auto size = static_cast<std::size_t>(immediate(builder, builder.operand(2), 4, 16));
  if (!std::has_single_bit(size)) builder.refuse("it copies 4, 8 or 16 bytes");
  const bool is_partial = builder.operand_count() > 3 + policies;
  builder.need_operands((is_partial ? 4 : 3) + policies);
  const bool may_ignore = is_partial && is_predicate(builder, builder.operand(3));
  const Slot limit_slot = builder.read(builder.operand(is_partial ? 3 : 2), may_ignore ? 1 : 32);
  const std::function<void(Warp&)> copy_each = [=](Warp& warp) __attribute__((flatten)) {
    Accessor read(warp, from.space, Access::read);
    Accessor write(warp, to.space, Access::write);
    // All are checked before any is made. A store of bytes could change anything, so the checks would read it all
    // again.
    struct Copy {
      const std::byte* source;
      std::byte* destination;
      std::size_t copied;
    };
    Copy copies[warp_size];
    std::size_t count = 0;
    for (const int lane : warp.active()) {
      const std::uint64_t given = warp.read({2}, lane);
      const std::size_t copied = may_ignore ? (given != 0 ? 0 : size) : given;
      if (copied > size) {
        warp.fault(lane, FaultKind::illegal_instruction,
                   fmt::format("a source of {} bytes is larger than the copy", copied));
      }
      const std::byte* const bytes = copied == 0 ? nullptr : read(lane, warp.address(from, lane), copied, size);
      __builtin_prefetch(bytes);
      copies[count++] = {bytes, write(lane, warp.address(to, lane), size, size), copied};
    }
    for (const Copy& copy : std::span(copies, count)) {
      if (copy.copied == chunk_bytes) {
        std::memcpy(copy.destination, copy.source, chunk_bytes);
      } else {
        std::fill(std::copy_n(copy.source, copy.copied, copy.destination), copy.destination + size, std::byte{0});
      }
    }
  };
  const auto bytes = static_cast<std::uint8_t>(size);
  const SmallCopy copy{{to.offset, to.space, Access::write, false, bytes, bytes},
                       {from.offset, from.space, Access::read, false, bytes, bytes},
                       may_ignore ? 0 : size};
  builder.add({.run =
                   [copy, copy_each](Block& block, const Step& step) {
                     if (!copy.run_together(block, step)) block.for_each_warp(step, copy_each);
                   },
               .reads = {destination.base, source.base, limit_slot}});
}

void lower_copy_arrival(Builder& builder) {
  const bool counted = builder.take("noinc");
  const Space space = builder.need_space(builder.opcode().space, {Space::generic, Space::shared});
  const Address barrier = builder.address(builder.operand(0), space);
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active())
      warp.arrive_after_copies(lane, barrier.space, warp.address(barrier, lane), counted);
  });
}

namespace {

/// For `.ignore_oob`. What the bytes at the ends become is left open, and they stay as they were.
void copy_inner_bytes(const Warp& warp, int lane, const BulkCopy& copy, const Address& to, const Address& from,
                      std::uint32_t bytes, std::uint64_t left, std::uint64_t right) {
  if (left >= chunk_bytes || right >= chunk_bytes)
    warp.fault(lane, FaultKind::illegal_instruction, "at most 15 bytes can be ignored at each end");
  const std::size_t inner = bytes - std::min<std::size_t>(left + right, bytes);
  const std::uint64_t first = warp.address(from, lane);
  if (first % chunk_bytes != 0) warp.fault(lane, FaultKind::misaligned_address, "the source is not a multiple of 16");
  const std::byte* const source =
      inner == 0 ? nullptr : warp.access(lane, from.space, first + left, inner, 1, Access::read);
  copy.deliver(warp, lane, to, bytes, [&](Space space, std::uint64_t address) {
    std::copy_n(source, inner, warp.access(lane, space, address, bytes, chunk_bytes, Access::write) + left);
  });
}

/// For `.cp_mask`, which has a bit for each byte of a chunk.
void copy_chosen_bytes(const Warp& warp, int lane, const Address& to, std::span<const std::byte> source,
                       std::uint64_t mask) {
  std::byte* const destination = warp.access(lane, to, source.size(), chunk_bytes, Access::write);
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (((mask >> (i % chunk_bytes)) & 1) != 0) destination[i] = source[i];
  }
}

}  // namespace

void lower_bulk_copy(Builder& builder) {
  BulkCopy copy(builder);
  std::optional<Reduction> reduction;
  if (copy.reduces()) {
    builder.take("noftz");
    const std::string_view type =
        builder.need_one({"f16", "bf16", "b32", "u32", "s32", "b64", "u64", "s64", "f32", "f64"});
    // Against the ISA, and unlike `red`, this keeps subnormals.
    reduction = reduction_of(builder, copy.combining, type, false);
  }
  // A copy is done at once, so it has whatever order it asks for.
  if (builder.take_one({"weak", "relaxed"}) == "relaxed") {
    builder.need_one({"cta", "cluster", "gpu", "sys"});
    builder.take("b128");
  }
  const bool is_masked = copy.to == Space::global && !copy.reduces() && builder.take("cp_mask");
  const bool ignores_ends = copy.to == Space::shared && builder.take("ignore_oob");
  builder.refuse_other_options();
  const Address to = builder.address(builder.operand(0), copy.to);
  const Address from = builder.address(builder.operand(1), copy.from);
  const Source size = builder.source(builder.operand(2), 32);
  std::vector<Source> ignored;
  while (ignores_ends && ignored.size() < 2) ignored.push_back(builder.source(builder.operand(3 + ignored.size()), 32));
  const std::size_t last = copy.read_options(builder, copy.read_mbarrier(builder, 3 + ignored.size()));
  const Source mask = is_masked ? builder.source(builder.operand(last), 16) : Source{};
  builder.need_operands(last + (is_masked ? 1 : 0));
  builder.emit(Convergence::any_lanes, [=](Warp& warp) {
    for (const int lane : warp.active()) {
      const auto bytes = static_cast<std::uint32_t>(warp.read(size, lane));
      if (bytes % chunk_bytes != 0) {
        warp.fault(lane, FaultKind::illegal_instruction, fmt::format("the size, {}, is no multiple of 16", bytes));
      }
      if (bytes == 0) continue;
      if (ignores_ends) {
        copy_inner_bytes(warp, lane, copy, to, from, bytes, warp.read(ignored[0], lane), warp.read(ignored[1], lane));
        continue;
      }
      const std::byte* const source = warp.access(lane, from, bytes, chunk_bytes, Access::read);
      if (is_masked) {
        copy_chosen_bytes(warp, lane, to, {source, bytes}, warp.read(mask, lane));
        continue;
      }
      copy.deliver(warp, lane, to, bytes, [&](Space space, std::uint64_t address) {
        std::byte* const destination =
            warp.access(lane, space, address, bytes, chunk_bytes, reduction ? Access::update : Access::write);
        reduction ? reduce(*reduction, source, destination, bytes)
                  : static_cast<void>(std::memmove(destination, source, bytes));
      });
    }
  });
}

BulkCopy::BulkCopy(Builder& builder)
    : to(builder.need_space(builder.opcode().space, {Space::global, Space::shared, Space::cluster})),
      from(builder.need_space(builder.opcode().source_space,
                              {to == Space::global ? Space::shared : Space::global, Space::shared})),
      multicasts(to == Space::cluster && builder.take("multicast::cluster")),
      has_policy(builder.take("L2::cache_hint")),
      is_paired(to != Space::global && builder.is(Mnemonic::tensor_copy) && builder.take("cta_group::2")),
      combining(builder.opcode().combining) {
  builder.need_one({to == Space::global ? "bulk_group" : "mbarrier::complete_tx::bytes"});
  builder.take("cta_group::1");
  const bool must_reduce = builder.is(Mnemonic::bulk_reduce) || builder.is(Mnemonic::tensor_reduce);
  if (must_reduce && (!reduces() || combining == Combining::exch)) builder.refuse("it names no reduction");
}

std::size_t BulkCopy::read_mbarrier(Builder& builder, std::size_t index) {
  if (to != Space::global) mbarrier = builder.address(builder.operand(index++), is_paired ? Space::cluster : to);
  return index;
}

std::size_t BulkCopy::read_options(Builder& builder, std::size_t index) {
  if (multicasts) blocks = builder.source(builder.operand(index++), 16);
  return index + (has_policy ? 1 : 0);
}

void reduce(const Reduction& reduction, const std::byte* from, std::byte* to, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += reduction.size) {
    std::uint64_t operand = 0;
    std::memcpy(&operand, from + offset, reduction.size);
    reduction.apply(to + offset, operand);
  }
}

}  // namespace ptxact::executor::tensor
