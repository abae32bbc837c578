#include "tensor_search.hpp"

#include <fmt/core.h>

namespace ptxact::executor {
namespace {

bool overlap(TensorCells x, TensorCells y) {
  return x.rank == y.rank && (x.lane_groups & y.lane_groups) != 0 && x.first_column < y.first_column + y.columns &&
         y.first_column < x.first_column + x.columns;
}

bool includes(TensorCells whole, TensorCells part) {
  return (part.lane_groups & ~whole.lane_groups) == 0 && whole.first_column <= part.first_column &&
         part.first_column + part.columns <= whole.first_column + whole.columns;
}

bool is_issued(const Event& event) { return event.agent != event.thread; }

/// A warp's instruction waits for all its lanes, so any of them may speak for it.
template <class Test>
bool any_thread(const Event& event, const Test& test) {
  for (int lane = 0; lane < (is_issued(event) ? 1 : warp_size); ++lane) {
    if (test(static_cast<Agent>(event.thread + lane))) return true;
  }
  return false;
}

}  // namespace

TensorSearch::TensorSearch(SearchContext& context, HappensBefore& ordering)
    : context_(context),
      ordering_(ordering),
      loading_(lanes_of(context.cluster.grid) / warp_size * context.cluster.grid.cluster_blocks) {}

void TensorSearch::start() {
  usages_.clear();
  for (std::vector<Slot>& slots : loading_) slots.clear();
  loading_warps_ = 0;
}

TensorSearch::Issuer& TensorSearch::issuer_of(Agent thread) {
  auto issuer = std::ranges::find(issuers_, thread, &Issuer::thread);
  if (issuer == issuers_.end()) issuer = issuers_.insert(issuer, {thread, ordering_.tensor_work_of(thread)});
  issuer->last_time = ordering_.now();
  return *issuer;
}

void TensorSearch::read_operand(Bytes bytes, const Event& event) {
  const Grid& grid = context_.cluster.grid;
  std::vector<Issuer::Read>& reads = issuer_of(event.thread).reads;
  if (reads.empty()) reads.resize(grid.shared_stride * grid.cluster_blocks / chunk_size);
  for (std::size_t i = bytes.first / chunk_size; i * chunk_size < bytes.first + bytes.size; ++i)
    reads[i] = {event.time, event.site};
}

void TensorSearch::write_shared(Bytes bytes, const Event& event) {
  for (const Issuer& issuer : issuers_) {
    if (issuer.reads.empty()) continue;
    Time over = ordering_.started();
    for (std::size_t i = bytes.first / chunk_size; i * chunk_size < bytes.first + bytes.size; ++i) {
      const Issuer::Read read = issuer.reads[i];
      if (read.time <= over) continue;
      over = read.time;
      if (ordering_.precedes(issuer.work, read.time, event.thread)) continue;
      context_.report_pair(fmt::format("a missing wait for asynchronous work at shared address {:#x}",
                                       i * chunk_size % context_.cluster.grid.shared_stride),
                           {.thread = issuer.thread, .site = read.site}, event);
    }
  }
}

bool TensorSearch::precedes(const Event& earlier, const Event& later) const {
  const auto is_known = [&](Agent agent) {
    return any_thread(later, [&](Agent observer) { return ordering_.precedes(agent, earlier.time, observer); });
  };
  if (is_issued(earlier)) return (is_issued(later) && is_known(earlier.thread)) || is_known(earlier.agent);
  const bool are_of_one_warp = earlier.thread / warp_size == later.thread / warp_size;
  if (earlier.time != unfinished) return are_of_one_warp || any_thread(earlier, is_known);
  return are_of_one_warp && context_.sites[later.site].mnemonic == Mnemonic::tcgen05_st;
}

void TensorSearch::access(const Block& block, TensorCells cells, Event event) {
  const RaceFacts& facts = context_.sites[event.site];
  const Time now = event.time;
  if (facts.is_tensor_work) {
    event.agent = issuer_of(event.thread).work;
  } else if (facts.mnemonic != Mnemonic::tcgen05_dealloc) {
    event.time = unfinished;
  }
  if (!facts.is_tensor_work && !event.is_write()) {
    std::vector<Slot>& slots = loading_[event.thread / warp_size];
    loading_warps_ += slots.empty() ? 1 : 0;
    slots.insert(slots.end(), block.step().writes.begin(), block.step().writes.end());
  }
  std::erase_if(usages_, [&](const Usage& usage) {
    const Event& earlier = usage.event;
    if (!overlap(usage.cells, cells)) return false;
    if (!earlier.is_write() && !event.is_write()) return earlier.agent == event.agent && includes(cells, usage.cells);
    if (precedes(earlier, event)) return event.is_write() && includes(cells, usage.cells);
    Event start = earlier;
    start.time = usage.begun;
    const bool lacks_only_wait = earlier.thread / warp_size == event.thread / warp_size || precedes(start, event);
    const char* const problem = is_issued(earlier)   ? "a missing wait for tcgen05.commit"
                                : !lacks_only_wait   ? "a race"
                                : earlier.is_write() ? "a missing tcgen05.wait::st"
                                                     : "a missing tcgen05.wait::ld";
    context_.report_pair(fmt::format("{} at column {} of tensor memory", problem,
                                     std::max(cells.first_column, usage.cells.first_column)),
                         earlier, event);
    return includes(cells, usage.cells);
  });
  usages_.push_back({cells, event, now});
}

void TensorSearch::commit(Rendezvous mbarrier, Agent thread) {
  for (const Issuer& issuer : issuers_) {
    if (ordering_.precedes(issuer.thread, issuer.last_time, thread)) ordering_.commit(mbarrier, issuer.thread);
  }
}

void TensorSearch::follow(const Block& block, const Step& step) {
  const Opcode* const opcode = step.role == Role::other && step.instruction ? step.instruction->decoded.get() : nullptr;
  const bool waits = opcode != nullptr && opcode->mnemonic == Mnemonic::tcgen05_wait;
  const Active& active = block.active();
  for (int number = active.first_warp(); number < active.end_warp(); ++number) {
    if (active.set.warps[number] == 0) continue;
    const std::size_t warp = cluster_thread(block, 0) / warp_size + number;
    // A load is also over once its result is used.
    if (waits || std::ranges::find_first_of(step.reads, loading_[warp]) != step.reads.end())
      finish(warp, waits && opcode->text.find("wait::st") != std::string::npos);
  }
}

void TensorSearch::finish(std::size_t warp, bool stores_too) {
  loading_warps_ -= loading_[warp].empty() ? 0 : 1;
  loading_[warp].clear();
  for (Usage& usage : usages_) {
    Event& event = usage.event;
    if (event.time == unfinished && event.thread / warp_size == warp && (stores_too || !event.is_write()))
      event.time = ordering_.now();
  }
}

}  // namespace ptxact::executor
