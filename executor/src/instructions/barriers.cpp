// The barriers of a block and of a cluster, and `mbarrier` objects with the stores that signal them.
#include <fmt/core.h>

#include <cstring>

#include "instructions.hpp"
#include "machine/mbarrier.hpp"

namespace ptxact::executor {
namespace {

constexpr Rendezvous cluster_barrier{Rendezvous::Kind::cluster};

void tell_by_warps(Block& block, const ThreadSet& threads, decltype(&Watcher::arrived) hook) {
  for (const auto& watcher : block.watchers) {
    for (int warp = 0; warp < max_warps; ++warp) {
      if (threads.warps[warp] != 0)
        std::invoke(hook, watcher, block, warp, WarpLanes{threads.warps[warp]}, cluster_barrier);
    }
  }
}

void arrive_at_cluster(Block& block, const Step&) {
  block.at_cluster_barrier |= block.active().set;
  tell_by_warps(block, block.active().set, &Watcher::arrived);
  block.cluster.try_barrier();
}

void wait_for_cluster(Block& block, const Step&) {
  const ThreadSet early = block.active().set & block.at_cluster_barrier;
  tell_by_warps(block, block.active().set - early, &Watcher::passed);
  if (!early.any()) return;
  block.awaiting_cluster |= early;
  block.scheduler.hold(early);
}

template <class Run>
void for_each_lane(Builder& builder, Step step, const Run& run) {
  builder.emit(std::move(step), [run](Warp& warp) {
    for (const int lane : warp.active()) run(warp, lane);
  });
}

}  // namespace

void lower_cluster_barrier(Builder& builder) {
  builder.take("aligned");
  builder.add({.run = builder.is(Mnemonic::cluster_arrive) ? arrive_at_cluster : wait_for_cluster});
}

void lower_barrier(Builder& builder) {
  builder.take("aligned");
  builder.take("cta");
  const bool reduces = builder.is(Mnemonic::bar_red);
  const std::size_t first = reduces ? 1 : 0;
  builder.need_operands(2 * first + 1, 2 * first + 2);
  const bool has_count = builder.operand_count() == 2 * first + 2;
  Step step{.role = Role::barrier,
            .reads = {builder.read(builder.operand(first), 32),
                      has_count ? builder.read(builder.operand(first + 1), 32) : builder.constant(0, 32)}};
  BarrierUse use = builder.is(Mnemonic::bar_sync) ? BarrierUse::sync : BarrierUse::arrive;
  if (reduces) {
    const std::string_view reduction = builder.need_one({"popc", "and", "or"});
    use = reduction == "popc" ? BarrierUse::count : reduction == "and" ? BarrierUse::all : BarrierUse::any;
    builder.need_one({use == BarrierUse::count ? "u32" : "pred"});
    step.reads.push_back(builder.read(builder.operand(builder.operand_count() - 1), predicate_type));
    step.writes = {builder.target(builder.operand(0), use == BarrierUse::count ? 32 : 1)};
  }
  const Operand& number = builder.operand(first);
  const bool is_for_all = use == BarrierUse::sync && !has_count && number.is(Operand::Kind::integer) &&
                          number.value < Meetings::barrier_count;
  step.run = [use, is_for_all](Block& block, const Step& self) {
    // A block that is converged has nobody to wait for.
    Meetings& meetings = block.meetings;
    if (!is_for_all || !block.is_converged() || !meetings.barriers_are_idle() || !meetings.has_whole_warps())
      meetings.barrier(self, use);
  };
  builder.add(std::move(step));
}

void lower_mbarrier_arrival(Builder& builder) {
  const bool drops = builder.is(Mnemonic::mbarrier_drop);
  const bool expects = builder.take("expect_tx");
  builder.take("noComplete");
  const std::size_t first = role_of(builder.instruction(), 0) == OperandRole::result ? 1 : 0;
  const Address at = builder.address(builder.operand(first), builder.opcode().space);
  const Source number = builder.operand_count() > first + 1 ? builder.source(builder.operand(first + 1), 32)
                                                            : builder.source(builder.constant(1, 32));
  const Destination token = builder.destination(first == 0 ? Operand{} : builder.operand(0), 64);
  for_each_lane(builder, {}, [=](Warp& warp, int lane) {
    Mbarrier barrier(warp, lane, at);
    if (expects) barrier.expect(static_cast<std::int64_t>(warp.read(number, lane)));
    warp.write(token, lane, barrier.arrive(expects ? 1 : warp.read(number, lane), drops));
  });
}

void lower_mbarrier_wait(Builder& builder) {
  const bool by_parity = builder.take("parity");
  // The two phases part only when an operation reports a failure, and none that is emulated can.
  builder.take_one({"phase_type::primary", "phase_type::conditional"});
  const Address at = builder.address(builder.operand(1), builder.opcode().space);
  const Source phase = builder.source(builder.operand(2), by_parity ? 32 : 64);
  const Destination passed = builder.destination(builder.operand(0), 1);
  for_each_lane(builder, {.polls = true}, [=](Warp& warp, int lane) {
    const std::uint64_t given = warp.read(phase, lane);
    warp.write(passed, lane,
               Mbarrier(warp, lane, at).has_passed(by_parity ? given : std::bit_cast<MbarrierState>(given).phase));
  });
}

void lower_pending_count(Builder& builder) {
  const Source token = builder.source(builder.operand(1), 64);
  const Destination count = builder.destination(builder.operand(0), 32);
  for_each_lane(builder, {}, [=](Warp& warp, int lane) {
    warp.write(count, lane, std::bit_cast<MbarrierState>(warp.read(token, lane)).pending);
  });
}

void lower_mbarrier_change(Builder& builder) {
  const Address at = builder.address(builder.operand(0), builder.opcode().space);
  if (builder.is(Mnemonic::mbarrier_inval))
    return for_each_lane(builder, {}, [=](Warp& warp, int lane) { Mbarrier(warp, lane, at).invalidate(); });
  const Source number = builder.source(builder.operand(1), 32);
  if (builder.is(Mnemonic::mbarrier_init)) {
    builder.take("layout::v0");
    return for_each_lane(builder, {},
                         [=](Warp& warp, int lane) { Mbarrier(warp, lane, at).initialise(warp.read(number, lane)); });
  }
  for_each_lane(builder, {}, [=, sign = builder.is(Mnemonic::mbarrier_expect) ? 1 : -1](Warp& warp, int lane) {
    Mbarrier(warp, lane, at).expect(sign * static_cast<std::int64_t>(warp.read(number, lane)));
  });
}

void lower_async_store(Builder& builder) {
  const Opcode& opcode = builder.opcode();
  const bool reduces = builder.is(Mnemonic::red_async);
  if (!builder.take("mbarrier::complete_tx::bytes")) return reduces ? lower_atomic(builder) : lower_store(builder);
  builder.need_operands(3);
  const Space space = opcode.space;
  const DataType type = builder.need_type();
  const Reduction reduction = reduction_of(builder, reduces ? opcode.combining : Combining::exch,
                                           type.bits == 128 ? "b64" : opcode.type_name, false);
  const Address to = builder.address(builder.operand(0), space);
  const Address barrier = builder.address(builder.operand(2), space);
  std::vector<Source> values;
  for (const Operand* element : builder.elements(builder.operand(1), opcode.vector_size)) {
    for (const Slot part : builder.read_parts(*element, type)) values.push_back(builder.source(part));
  }
  const std::size_t size = values.size() * reduction.size;
  for_each_lane(builder, {}, [=](Warp& warp, int lane) {
    std::byte* bytes = warp.access(lane, to, size, size, reduces ? Access::update : Access::write);
    for (std::size_t i = 0; i < values.size(); ++i)
      reduction.apply(bytes + i * reduction.size, warp.read(values[i], lane));
    warp.complete_transaction(lane, barrier.space, warp.address(barrier, lane), static_cast<std::uint32_t>(size));
  });
}

void lower_bulk_store(Builder& builder) {
  const Address to = builder.address(builder.operand(0), builder.opcode().space);
  const Source size = builder.source(builder.operand(1), 64);
  for_each_lane(builder, {}, [=](Warp& warp, int lane) {
    std::memset(warp.access(lane, to, warp.read(size, lane), 8, Access::write), 0, warp.read(size, lane));
  });
}

}  // namespace ptxact::executor
