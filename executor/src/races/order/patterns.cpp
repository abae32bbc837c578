#include "patterns.hpp"

#include <boost/container/static_vector.hpp>

namespace ptxact::executor {
namespace {

/// Over twice the blocks that a chip holds at once, and so that can come to a barrier of the grid.
constexpr std::size_t many_writes = std::size_t{1} << 14;

/// How many of `ByScope` it includes.
std::size_t count_of(Scope scope) { return static_cast<std::size_t>(std::min(scope, Scope::gpu)); }

boost::intrusive_ptr<Patterns::State> copy_of(const Patterns::SharedState& state) {
  return state ? new Patterns::State(*state) : new Patterns::State;
}

bool are_equal(const Patterns::State& x, const Patterns::State& y) {
  return x.acquired == y.acquired && x.observed == y.observed && x.released == y.released && x.fenced == y.fenced;
}

/// Most fences are for every scope, and leave the same in each.
ByScope<Known> joined_by_scope(const ByScope<Known>& x, const ByScope<Known>& y) {
  ByScope<Known> both;
  for (std::size_t i = 0; i < both.size(); ++i)
    both[i] = i != 0 && x[i] == x[i - 1] && y[i] == y[i - 1] ? both[i - 1] : joined(x[i], y[i]);
  return both;
}

}  // namespace

Patterns::Patterns(const Grid& grid, bool weighs_values)
    : lanes_(round_up_to_warp(grid.threads)),
      clusters_(grid.clusters.count()),
      most_writes_kept_(weighs_values ? many_writes : 1),
      blocks_(grid.cluster_blocks) {}

void Patterns::start(std::uint64_t cluster) {
  cluster_ = cluster;
  last_release_ = 0;
  reaches_out_ = false;
  seen_.clear();
  forget_threads();
}

void Patterns::forget_threads() {
  if (!std::exchange(any_, false)) return;
  states_.clear();
  for (std::size_t warp = 0; warp < reading_lanes_.size(); ++warp) {
    for (const int lane : WarpLanes{std::exchange(reading_lanes_[warp], 0)}) readings_[warp * warp_size + lane] = {};
  }
  std::ranges::fill(blocks_, BlockState{});
  releases_.clear();
  last_reading_ = {};
}

void Patterns::note_change(Agent thread) {
  if (states_.empty()) {
    const std::size_t threads = lanes_ * blocks_.size();
    states_.resize(threads);
    readings_.resize(threads);
    reading_lanes_.resize(threads / warp_size);
    seen_.resize(threads);
  }
  any_ = blocks_[rank_of(thread)].is_uneven = true;
}

Known Patterns::acquire(const Known& acquired, const Known& news) const {
  const Known both = executor::joined(acquired, news);
  // Other clusters may tell this one of its own threads.
  const SparseClock* const own = news ? news->others.find(cluster_) : nullptr;
  return own != nullptr ? executor::joined(both, *own) : both;
}

void Patterns::take_in_reading(Agent thread) const {
  Reading reading = std::exchange(readings_[thread], {});
  reading_lanes_[thread / warp_size] &= ~alone(thread).members;
  if (reading != last_reading_) {
    const auto news = copy_of(SharedState());
    news->observed = reading.released.by_scope;
    for (std::size_t i = 0; i < count_of(reading.acquires); ++i)
      news->acquired = acquire(news->acquired, std::exchange(news->observed[i], nullptr));
    last_reading_ = std::move(reading);
    last_news_ = news;
  }
  states_.set(alone(thread), joined(states_[thread], last_news_));
}

template <class Visit>
void Patterns::for_each_run(Lanes lanes, const Visit& visit) const {
  take_in_readings(lanes);
  while (lanes.members != 0) {
    const Lanes run = states_.first_run(lanes);
    lanes.members &= ~run.members;
    visit(run, SharedState(states_[run.first()]));
  }
}

void Patterns::fence(std::span<const Lanes> threads, bool are_all, Scope acquires, Scope releases, Time now,
                     const PastOf& past, const SharingPast& sharing_past) {
  BlockState& block = blocks_[rank_of(threads.front().first())];
  const bool stays_even = are_all && !block.is_uneven;
  note_change(threads.front().first());
  reaches_out_ |= releases > Scope::cta;
  Agent leader = 0;
  SharedState before;
  SharedState after;
  const auto renew = [&](Agent thread, bool is_alone, const SharedState& state) {
    // Its holders are `states_` and the caller, if no other thread has it.
    const bool is_own = state && is_alone && state->use_count() == 2;
    const auto fresh = is_own ? boost::const_pointer_cast<State>(state) : copy_of(state);
    before = state;
    for (std::size_t i = 0; i < count_of(acquires); ++i) {
      if (fresh->observed[i]) fresh->acquired = acquire(fresh->acquired, std::exchange(fresh->observed[i], nullptr));
    }
    const Known all = releases != Scope::none ? executor::joined(fresh->acquired, past(thread)) : nullptr;
    std::fill_n(fresh->released.begin(), count_of(releases), all);
    std::fill_n(fresh->fenced.begin(), count_of(releases), now);
    leader = thread;
    after = fresh;
  };
  for (const Lanes lanes : threads) {
    for_each_run(lanes, [&](Lanes run, const SharedState& state) {
      while (run.members != 0) {
        std::uint32_t alike = after && state == before ? sharing_past(leader, run) : 0;
        if (alike == 0) {
          renew(run.first(), states_.is_apart(run.first()), state);
          alike = std::has_single_bit(run.members) ? run.members : sharing_past(leader, run);
        }
        states_.set({run.warp, alike}, after);
        run.members &= ~alike;
      }
    });
  }
  if (stays_even) block.acquired = after->acquired;
}

void Patterns::fence_proxy(std::span<const Lanes> threads, Space space, const SparseClock& past) {
  note_change(threads.front().first());
  reaches_out_ = true;
  SharedState before;
  SharedState after;
  const auto renew = [&](const SharedState& state) {
    const auto fresh = copy_of(before = state);
    const auto known = copy_of(fresh->acquired);
    SparseClock all = known->own;
    all.join(past);
    constexpr std::size_t agents = Knowledge::past_shared_proxy;
    if (space != Space::global) known->own.join(all.moved(agents, Knowledge::past_shared_proxy));
    if (space == Space::global || space == Space::generic) {
      known->own.join(all.moved(agents, Knowledge::past_global_proxy));
      known->proxied = known->others;
    }
    fresh->acquired = known;
    after = fresh;
  };
  for (const Lanes lanes : threads) {
    for_each_run(lanes, [&](Lanes run, const SharedState& state) {
      if (!after || state != before) renew(state);
      states_.set(run, after);
    });
  }
}

void Patterns::read(const Flags& flags, const Operation& read) {
  flags.for_each(read.address, read.size, [&](const Flag& flag, bool is_whole) {
    note_change(read.thread);
    const auto [last_flag, seen] = seen_[read.thread];
    if (most_writes_kept_ > 1) seen_.set(alone(read.thread), {&flag, flag.last_write()});
    const bool may_be_sooner = read.is_as_good && is_whole;
    const std::uint64_t write =
        may_be_sooner ? flag.earliest_write(last_flag == &flag ? seen - 1 : 0, read.is_as_good) : flag.last_write();
    Reading fresh{flag.released_by(write, {cluster_, rank_of(read.thread), read.scope}, last_for_all_), read.acquires};
    reaches_out_ |= fresh.released.by_scope[1] || fresh.released.by_scope[2];
    const Reading& last = readings_[read.thread];
    if (last.released.sequence != 0 &&
        (last.released.sequence != fresh.released.sequence || last.acquires > read.acquires))
      take_in_reading(read.thread);
    const bool has_news = fresh.released.sequence != 0;
    readings_[read.thread] = std::move(fresh);
    if (has_news) reading_lanes_[read.thread / warp_size] |= alone(read.thread).members;
  });
}

void Patterns::write(Flags& flags, const Operation& write, bool is_atomic, Time now, const PastOf& past) {
  // An acquire that has only been noted is no part of what an earlier fence has released.
  const bool has_fenced = any_ && states_[write.thread] && states_[write.thread]->released[0];
  ByScope<Known> released =
      has_fenced ? released_by(*states_[write.thread], write.thread, write.thread + 1) : ByScope<Known>();
  if (write.releases != Scope::none) {
    note_change(write.thread);
    reaches_out_ |= write.releases > Scope::cta;
    SparseClock own = past(write.thread);
    own.join({write.thread, write.thread + std::size_t{1}, now});
    const SharedState& state = state_of(write.thread);
    std::fill_n(releases_[{write.thread, write.address}].begin(), count_of(write.releases),
                executor::joined(state ? state->acquired : nullptr, own));
  }
  if (const auto found = releases_.find({write.thread, write.address}); found != releases_.end())
    released = joined_by_scope(released, found->second);
  if (!released[0] && !flags.contains(write.address)) return;

  Flag& flag = flags.open(write.address, write.size);
  if (released[2]) last_release_ = now;
  if (blocks_.size() == 1) released[1] = nullptr;
  flag.add_write({cluster_, rank_of(write.thread), write.scope}, released, is_atomic, write.value, clusters_,
                 most_writes_kept_);
}

ByScope<Known> Patterns::released_by(const State& state, Agent first, Agent end) {
  ByScope<Known> released = state.released;
  for (std::size_t i = 0; i < state.fenced.size() && state.fenced[i] != 0; ++i) {
    const bool repeats = i != 0 && state.fenced[i] == state.fenced[i - 1] && state.released[i] == state.released[i - 1];
    released[i] = repeats ? released[i - 1] : executor::joined(released[i], SparseClock(first, end, state.fenced[i]));
  }
  return released;
}

Patterns::SharedState Patterns::pool(std::size_t first_warp, std::size_t warps, std::uint32_t members) const {
  // Like a binary counter's digits. Joining each to one growing clock would take quadratic time.
  boost::container::static_vector<SharedState, 16> parts;
  unsigned count = 0;
  // The neighbours that have had one state so far.
  SharedState common;
  Agent first = 0;
  Agent end = 0;
  const auto add_them = [&] {
    if (!common) return;
    if (common->fenced[0] != 0) {
      const auto brought = copy_of(common);
      brought->released = released_by(*common, first, end);
      brought->fenced = {};
      common = brought;
    }
    for (unsigned carry = count++; carry % 2 != 0; carry /= 2, parts.pop_back()) common = joined(parts.back(), common);
    parts.push_back(std::move(common));
  };
  for (std::size_t warp = first_warp; warp < first_warp + warps; ++warp) {
    for_each_run({warp, members}, [&](Lanes run, const SharedState& state) {
      if (state != common || run.first() != end) {
        add_them();
        common = state;
        first = run.first();
      }
      end = run.thread(std::bit_width(run.members));
    });
  }
  add_them();
  SharedState all;
  for (const SharedState& part : parts) all = joined(all, part);
  return all;
}

Patterns::SharedState Patterns::brought_by(Lanes lanes, bool is_relaxed) {
  if (!any_ || lanes.members == 0) return nullptr;
  SharedState all = pool(lanes.warp, 1, lanes.members);
  if (!is_relaxed || !all) return all;
  const auto released = copy_of(SharedState());
  released->acquired = all->released[1];
  return released;
}

Patterns::SharedState Patterns::joined(const SharedState& own, const SharedState& brought) const {
  if (!own || own == brought) return brought;
  if (!brought) return own;
  if (own == last_join_.own && brought == last_join_.brought) return last_join_.both;
  const auto both = copy_of(own);
  both->acquired = executor::joined(own->acquired, brought->acquired);
  both->observed = joined_by_scope(own->observed, brought->observed);
  both->released = joined_by_scope(own->released, brought->released);
  last_join_ = {own, brought, are_equal(*both, *brought) ? brought : are_equal(*both, *own) ? own : both};
  return last_join_.both;
}

void Patterns::give(Lanes lanes, const SharedState& brought) {
  if (!brought) return;
  note_change(lanes.thread(0));
  for_each_run(lanes, [&](Lanes run, const SharedState& state) { states_.set(run, joined(state, brought)); });
}

void Patterns::meet_lanes(Lanes lanes) {
  if (!blocks_[rank_of(lanes.thread(0))].is_uneven) return;
  states_.set(lanes, brought_by(lanes));
}

void Patterns::meet_block(std::size_t rank, bool settles) {
  if (settles && !reaches_out_) return forget_threads();
  if (!std::exchange(blocks_[rank].is_uneven, false)) return;
  const std::size_t warps = lanes_ / warp_size;
  const SharedState all = pool(rank * warps, warps, whole_warp);
  for (std::size_t warp = rank * warps; warp < (rank + 1) * warps; ++warp) states_.set({warp, whole_warp}, all);
  blocks_[rank].acquired = all ? all->acquired : nullptr;
}

}  // namespace ptxact::executor
