#include "shared_search.hpp"

#include <fmt/core.h>

namespace ptxact::executor {

SharedSearch::SharedSearch(SearchContext& context, HappensBefore& ordering, TensorSearch& tensor)
    : context_(context),
      cluster_(context.cluster),
      sites_(context.sites),
      ordering_(ordering),
      tensor_(tensor),
      history_(cluster_, ordering, std::bind_front(&SharedSearch::found, this)),
      passed_cluster_(lanes_of(cluster_.grid) / warp_size * cluster_.grid.cluster_blocks),
      rehearsal_([this](Batch batch) {
        search(batch);
        ordering_.end_step();
      }) {
  if (context.kernel.reads_shared_through_proxy) proxy_ = std::make_unique<ProxySearch>(context, ordering);
}

void SharedSearch::finish_all() {
  for (std::vector<Pending>& queue : pending_) {
    for (Pending& pending : queue) {
      for (const Pending::Work& work : pending.work) history_.finish(work.bytes, work.event, work.event.thread, 0);
      pending.work.clear();
    }
  }
}

void SharedSearch::start() {
  history_.start();
  has_async_work_ = false;
  begin_stretch();
}

void SharedSearch::access(const Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) {
  const Bytes bytes{static_cast<std::size_t>(place.host - cluster_.shared.data()), size};
  require_owner(block, thread, place);
  give_up();
  Event event = event_of(block, thread, access);
  const RaceFacts& facts = sites_[event.site];
  if (proxy_ && event.is_write()) follow_write(bytes, event);
  if (proxy_ && !event.is_write() && facts.is_async) proxy_->read_through_proxy(bytes, event);
  if (facts.is_tensor_work) {
    tensor_.read_operand(bytes, event);
    return history_.check(bytes, event);
  }
  const Queue queue = facts.queue;
  if (queue != Queue::none && access != Access::update) {
    has_async_work_ = true;
    event.time = unfinished;
    Pending& pending = pending_of(event.thread, queue);
    // Made in place, since a copy of what has just been changed is slow.
    Pending::Work& work = pending.work.emplace_back();
    work.bytes = bytes;
    work.event = event_of(block, thread, access);
    work.event.time = unfinished;
    work.group = pending.groups.open();
  }
  note_flag(event);
  const std::uint32_t lanes = block.active().set.warps[thread / warp_size] | 1U << (thread % warp_size);
  history_.access(bytes, event, {std::size_t{event.thread} / warp_size, lanes});
}

void SharedSearch::access(const Block& block, const Accesses& accesses) {
  require_owner(block, block.active().first, accesses.lowest);
  const Bytes range{static_cast<std::size_t>(accesses.lowest.host - cluster_.shared.data()), accesses.extent};
  Batch batch{event_of(block, 0, accesses.access),
              block.active(),
              block.registers[accesses.addresses],
              accesses.least,
              range,
              accesses.size};
  if (range.size == accesses.size) {
    batch.operand.linear = true;
    batch.operand.formula = {accesses.least};
  }
  const bool copies = sites_[batch.event.site].queue == Queue::copies;
  if (copies) give_up();
  for (int warp = batch.threads.first_warp(); proxy_ && batch.event.is_write() && warp < batch.threads.end_warp();
       ++warp) {
    Event event = batch.event;
    batch.for_each(warp, [&](Agent thread, std::size_t address) {
      event.thread = event.agent = thread;
      follow_write({address, batch.size}, event);
    });
  }
  if (copies) return begin_copies(batch);
  if (batch.event.use == Use::write && !batch.event.is_strong) History::thin_out(block, batch);
  if (puts_off(batch)) return;
  search(batch);
  if (!history_.has_double_writes()) return rehearsal_.remember(batch);
  history_.note_stored_values(block, batch);
  give_up();
}

void SharedSearch::begin_copies(Batch& batch) {
  has_async_work_ = true;
  batch.event.time = unfinished;
  Pending* const pendings = &pending_of(0, Queue::copies);
  for (const int warp : batch.threads.used_warps()) {
    batch.for_each(warp, [&](Agent thread, std::size_t address) {
      Pending& pending = pendings[thread];
      Pending::Work& work = pending.work.emplace_back();
      work.bytes = {address, batch.size};
      assign(work.event, batch.event, thread);
      work.group = pending.groups.open();
    });
  }
  history_.begin_copies(batch);
}

void SharedSearch::follow_write(Bytes bytes, const Event& event) {
  proxy_->write(bytes, event);
  tensor_.write_shared(bytes, event);
}

void SharedSearch::follow_group(const Block& block, const ThreadSet& threads) {
  const Queue queue = sites_.of(block).queue;
  const GroupAction action(*block.step().instruction);
  const auto first = static_cast<Agent>(cluster_thread(block, 0));
  Pending* const pendings = &pending_of(first, queue);
  threads.for_each([&](int thread) {
    Pending& pending = pendings[thread];
    pending.groups.follow(action);
    if (!action.kept || pending.work.empty()) return;
    const auto self = static_cast<Agent>(first + thread);
    const Agent agent = queue == Queue::products ? ordering_.warpgroup_of(self) : self;
    auto next = pending.work.begin();
    for (; next != pending.work.end() && pending.groups.is_over(next->group); ++next)
      history_.finish(next->bytes, next->event, agent, ordering_.now());
    pending.work.erase(pending.work.begin(), next);
  });
}

void SharedSearch::track_copies(const Block& block, Agent thread, Rendezvous mbarrier) {
  const Agent copies = ordering_.copies_of(mbarrier);
  Pending& pending =
      pending_of(thread, sites_.of(block).mnemonic == Mnemonic::cp_arrive ? Queue::copies : Queue::bulk_copies);
  std::erase_if(pending.work, [&](const Pending::Work& work) {
    const bool is_tracked = work.event.is_write();
    if (is_tracked) history_.finish(work.bytes, work.event, copies, ordering_.now());
    // A copy between blocks has read its source by the time that it has written.
    const bool is_source = !work.event.is_write() && !sites_[work.event.site].uses_global;
    if (is_source) history_.finish(work.bytes, work.event, thread, 0);
    return is_tracked || is_source;
  });
}

void SharedSearch::meet_block(const Block& block) {
  const bool settles = cluster_.blocks.size() == 1;
  if (!settles) give_up();
  ordering_.meet_block(block.rank);
  if (settles) history_.settle();
  if (settles && !has_async_work_) begin_stretch();
}

void SharedSearch::meet_warps(const Block& block, const Step& step) {
  Batch batch{event_of(block, 0, Access::read), block.active(), block.registers[step.reads[0]]};
  has_put_off_meetings_ = puts_off(batch);
  if (has_put_off_meetings_) return;
  search(batch);
  rehearsal_.remember(batch);
}

void SharedSearch::meet_by_masks(const BlockRegister& masks, int warp, Lanes lanes) {
  for (std::uint32_t left = lanes.members; left != 0;) {
    const auto mask = static_cast<std::uint32_t>(masks.at(warp * warp_size + std::countr_zero(left)));
    left &= (left - 1) & ~mask;
    ordering_.meet_lanes({lanes.warp, mask == whole_warp ? mask : mask & lanes.members});
  }
}

void SharedSearch::begin_stretch() {
  has_put_off_meetings_ = false;
  room_for_meetings_ = 0;
  // The searches behind the async proxy need each store's true time.
  if (!proxy_) rehearsal_.begin_stretch();
  history_.begin_stretch();
}

bool SharedSearch::puts_off(const Batch& batch) {
  catch_up_on_meetings();
  return rehearsal_.puts_off(batch);
}

void SharedSearch::fill_room_for_meetings() {
  const Time now = ordering_.go_to(std::exchange(room_for_meetings_, 0));
  rehearsal_.give_up();
  ordering_.go_to(now);
  ordering_.note_release();
}

void SharedSearch::search(Batch& batch) {
  batch.event.time = ordering_.now();
  note_flag(batch.event);
  if (batch.size != 0) return history_.access(batch);
  for (int warp = batch.threads.first_warp(); warp < batch.threads.end_warp(); ++warp)
    meet_by_masks(batch.operand, warp, batch.lanes_of(warp));
}

/// A read that has seen a strong write has a later time than it.
void SharedSearch::note_flag(const Event& event) {
  if (event.is_strong && (event.use == Use::write || event.use == Use::reduction)) ordering_.note_release();
}

[[gnu::noinline]] void SharedSearch::make_room(std::vector<Pending>& threads) const {
  threads.resize(lanes_of(cluster_.grid) * cluster_.grid.cluster_blocks);
}

/// A GPU gives the shared memory of a block that has ended to the next one.
void SharedSearch::require_owner(const Block& block, int thread, const MemoryPlace& place) {
  if (place.rank == block.rank || cluster_.blocks[place.rank]->scheduler.live().any()) return;
  if (!context_.reported.is_new({}, Site::of(block))) return;
  report(fmt::format("the shared memory of block {} is used after that block has ended",
                     to_text(cluster_.blocks[place.rank]->index)),
         {{"used", block, thread, Site::of(block)}});
}

void SharedSearch::found(std::size_t address, const Event& earlier, const Event& later) {
  const RaceFacts& first = sites_[earlier.site];
  const std::size_t warp = later.thread / warp_size;
  if (earlier.thread / warp_size == warp && context_.exchange_leads(first.site, sites_[later.site].site)) return;
  // CUTLASS sets up one mbarrier after its last fence.mbarrier_init, ahead of a relaxed barrier.
  if (first.mnemonic == Mnemonic::mbarrier_init && earlier.time <= passed_cluster_[warp]) return;
  const bool lacks_wait = earlier.time == unfinished || ordering_.is_copies(earlier.agent);
  context_.report_pair(
      fmt::format("{} at shared address {:#x}", lacks_wait ? "a missing wait for asynchronous work" : "a race",
                  address % cluster_.grid.shared_stride),
      earlier, later);
}

}  // namespace ptxact::executor
