#include "comparison.hpp"

#include <fmt/core.h>

#include <ranges>

namespace ptxact::executor {
namespace {

bool is_strong_write(const Record& record) { return record.is_write() && record.scope != Scope::none; }

/// Whether it is its threads' first read of the writes before it. Others may know of that one, and not of a later.
bool is_first_sight(const Record& read, std::span<const Record> older, const Record& access) {
  if (read.is_write() || !read.observes || read.time == access.time) return false;
  const auto next = std::ranges::find_if(older, [&](const Record& record) {
    return record.is_write() || (record.observes && record.scope == read.scope && record.has_threads_of(read));
  });
  return next != older.end() && next->is_write();
}

std::string describe(const Grid& grid, std::uint32_t block, int thread) {
  const Dim3 outer = point_in(grid.clusters, block / grid.cluster_blocks);
  const Dim3 inner = point_in(grid.cluster, block % grid.cluster_blocks);
  const Dim3 size = grid.cluster;
  return fmt::format("block {}, thread {}",
                     to_text({outer.x * size.x + inner.x, outer.y * size.y + inner.y, outer.z * size.z + inner.z}),
                     to_text(point_in(grid.launch.block, thread)));
}

}  // namespace

Agent Comparison::agent_of(const Record& record, int index) const {
  return static_cast<Agent>(record.block % cluster_blocks_ * lanes_of(context_.cluster.grid) + record.thread + index);
}

bool Comparison::are_morally_strong(const Record& x, const Record& y) const {
  const auto reach_of = [this](const Record& record) {
    return Reach{record.block / cluster_blocks_, record.block % cluster_blocks_, record.scope};
  };
  const Scope scope = std::min(x.scope, y.scope);
  return scope == Scope::gpu || (scope != Scope::none && executor::are_morally_strong(reach_of(x), reach_of(y)));
}

bool Comparison::covers(const Record& later, const Record& earlier) const {
  if (earlier.scope == Scope::none && later.exposure < earlier.exposure) return false;
  return later.scope == Scope::none ||
         (earlier.scope >= later.scope && (earlier.block == later.block || !context_.kernel.has_narrow_scopes));
}

bool Comparison::plainly_precedes(const Record& earlier, const Record& access) const {
  if (earlier.is_final || earlier.time == unfinished) return false;
  return (earlier.count == 1 && earlier.has_threads_of(access)) ||
         ordering_.block_precedes(earlier.block / cluster_blocks_, earlier.block % cluster_blocks_, earlier.time,
                                  agent_of(access, 0));
}

bool Comparison::all_precede(const Record& earlier, const Record& access) {
  if (plainly_precedes(earlier, access)) return true;
  context_.catch_up();
  for (int j = 0; j < access.count; ++j) {
    for (int i = 0; i < earlier.count; ++i) {
      unordered_ = {i, j};
      if (!ordering_.precedes(earlier.block / cluster_blocks_, agent_of(earlier, i), earlier.time, agent_of(access, j)))
        return false;
    }
  }
  is_general_ = false;
  return true;
}

bool Comparison::are_ordered_by_chance(const Record& earlier, const Record& access) {
  if (!are_exposed(earlier.exposure, access.exposure)) return false;
  unordered_ = {};
  if (earlier.block / cluster_blocks_ != access.block / cluster_blocks_) return true;
  if (!locking_.doubts_own_order() || plainly_precedes(earlier, access)) return false;
  for (int j = 0; j < access.count; ++j) {
    for (int i = 0; i < earlier.count; ++i) {
      unordered_ = {i, j};
      if (!ordering_.precedes_by_barriers(agent_of(earlier, i), earlier.time, agent_of(access, j))) return true;
    }
  }
  return false;
}

bool Comparison::one_precedes(const Record& earlier, const Record& access) {
  if (earlier.is_final || earlier.time == unfinished) return false;
  const bool has_all = earlier.block == access.block && earlier.thread <= access.thread &&
                       access.thread + access.count <= earlier.thread + earlier.count;
  if (has_all || plainly_precedes(earlier, access)) return true;
  context_.catch_up();
  // Other threads may fare otherwise, either way.
  is_general_ = false;
  return std::ranges::all_of(std::views::iota(0, int{access.count}), [&](int j) {
    return std::ranges::any_of(std::views::iota(0, int{earlier.count}), [&](int i) {
      return ordering_.precedes(earlier.block / cluster_blocks_, agent_of(earlier, i), earlier.time,
                                agent_of(access, j));
    });
  });
}

bool Comparison::add(std::vector<Record>& records, Record access, bool changes, std::uint64_t address) {
  address_ = address;
  is_general_ = true;
  const bool is_store = access.use == Use::write;
  access.holds_value = access.is_write() ? is_store : std::ranges::any_of(records, [&](const Record& earlier) {
    return earlier.is_write() && earlier.holds_value && (earlier.serves_all || one_precedes(earlier, access));
  });
  const bool keeps_value = is_store ? !changes : access.holds_value;

  observers_.clear();
  keeps_other_value_ = keeps_other_taker_ = false;
  kept_.assign(1, access);
  for (Record& earlier : records) {
    earlier.is_final = earlier.is_final || history_.is_final(earlier);
    const bool may_race = (earlier.is_write() || access.is_write()) && !are_morally_strong(earlier, access) &&
                          !(keeps_value && earlier.holds_value);
    const bool is_observed = earlier.is_write() && std::ranges::any_of(observers_, [&](const Record* observer) {
                               return are_morally_strong(earlier, *observer);
                             });
    const bool is_ordered = may_race && !is_observed ? all_precede(earlier, access) : plainly_precedes(earlier, access);
    if (may_race && !is_ordered && !is_observed) report_race(earlier, access);
    if (may_race && is_ordered && !is_observed && are_ordered_by_chance(earlier, access))
      tell(finding("a race", ": a lock has ordered the two in this run, but one is made without it", earlier, access));
    if (earlier.is_write() && !is_store) check_way_of_reading(earlier, access);
    if (access.is_write() && !keeps_value) earlier.holds_value = earlier.serves_all = false;

    const std::span<const Record> older(&earlier + 1, records.data() + records.size());
    if (!is_needless(earlier, access, is_ordered, is_observed) || is_first_sight(earlier, older, access))
      kept_.push_back(earlier);
    if (earlier.observes) note_observer(earlier, access);
  }
  kept_[0].observes = access.observes && std::any_of(kept_.begin() + 1, kept_.end(), is_strong_write);
  if (kept_.size() > 1 && kept_[1].extend_to(kept_[0])) kept_.erase(kept_.begin());
  records.swap(kept_);
  drop_what_final_records_cover(records);
  shorten(records);
  return is_general_;
}

bool Comparison::is_needless(const Record& earlier, const Record& access, bool is_ordered, bool is_observed) {
  // A store of the same value would be excused against a write, but not against a read before that.
  if (earlier.is_write() != access.is_write() || !covers(access, earlier)) return false;
  // An access with no lock may yet follow, by the same cluster.
  const bool is_other_taker = earlier.exposure != Exposure::none && earlier.scope == Scope::none &&
                              earlier.block / cluster_blocks_ != access.block / cluster_blocks_;
  if (is_other_taker && !std::exchange(keeps_other_taker_, true)) return false;
  if (!access.is_write()) {
    return earlier.observes ? access.observes && access.scope == earlier.scope && earlier.has_threads_of(access)
                            : is_ordered && (earlier.holds_value || !access.holds_value);
  }
  const bool is_weak = access.scope == Scope::none;
  const bool reads_it = access.use == Use::exchange && are_morally_strong(earlier, access);
  if ((reads_it && !(earlier.observes && context_.kernel.has_narrow_scopes)) || (is_observed && is_weak)) return true;
  if (!is_ordered || (!is_weak && earlier.observes)) return false;
  kept_[0].serves_all = kept_[0].serves_all || earlier.serves_all;
  // For the same reason, one write of another value stays.
  return earlier.holds_value || earlier.observes || std::exchange(keeps_other_value_, true);
}

void Comparison::note_observer(const Record& earlier, const Record& access) {
  // If all scopes are the widest, one is as good as many, and a strong access needs none.
  const bool may_help = context_.kernel.has_narrow_scopes || (observers_.empty() && !access.is_for_whole_gpu());
  if (may_help && one_precedes(earlier, access)) observers_.push_back(&earlier);
}

void Comparison::finish(std::vector<Record>& records, const Record& access) {
  for (Record& record : records | std::views::reverse) {
    if (record.time != unfinished || record.site != access.site || !record.has_threads_of(access)) continue;
    record.time = access.time;
    return;
  }
}

void Comparison::check_way_of_reading(const Record& write, const Record& access) {
  const bool crosses_proxies = access.is_async && !write.is_async;
  const Instruction* const instruction = Site::of(*context_.cluster.blocks[access.block % cluster_blocks_]).instruction;
  // A multiprocessor's cache sees its own stores.
  const bool may_be_stale = instruction != nullptr && instruction->decoded->is_read_only && write.block != access.block;
  if ((!crosses_proxies && !may_be_stale) || !all_precede(write, access)) return;
  is_general_ = false;
  unordered_ = {};
  if (may_be_stale) return tell(finding("a race", ": ld.global.nc may miss a write of its own launch", write, access));
  if (!ordering_.precedes_through_proxy(Space::global, write.block / cluster_blocks_, agent_of(write, 0), write.time,
                                        agent_of(access, 0)))
    tell(finding("a missing fence.proxy.async", "", write, access));
}

void Comparison::drop_what_final_records_cover(std::vector<Record>& records) const {
  for (std::size_t i = records.size(); i-- != 0;) {
    const Record final = records[i];
    if (!final.is_final || final.use == Use::exchange || (final.use == Use::read && final.holds_value)) continue;
    for (std::size_t j = records.size(); j-- != 0;) {
      const Record& other = records[j];
      // A store that is not final may yet excuse a read.
      const bool is_alike =
          other.use == final.use && !other.observes && covers(final, other) &&
          (final.use != Use::write || (other.is_final && other.holds_value == final.holds_value && !other.serves_all));
      if (j == i || !is_alike) continue;
      records.erase(records.begin() + static_cast<std::ptrdiff_t>(j));
      i -= j < i ? 1 : 0;
    }
  }
}

/// Nothing stays that a forgotten record might have excused.
void Comparison::shorten(std::vector<Record>& records) const {
  if (records.size() < history_.longest_list()) return;
  const auto older = records.begin() + static_cast<std::ptrdiff_t>(history_.longest_list() / 2);
  const bool has_stores =
      std::any_of(older, records.end(), [](const Record& record) { return record.is_write() && record.holds_value; });
  // The last weak write and the last weak read need no excuse.
  std::array<bool, 2> has_kind{};
  const auto is_forgotten = [&](const Record& record) {
    return record.scope != Scope::none || std::exchange(has_kind[record.is_write() ? 1 : 0], true);
  };
  auto kept = older;
  for (const Record& record : std::span(older, records.end())) {
    if (!is_forgotten(record)) *kept++ = record;
  }
  records.erase(kept, records.end());
  for (Record& record : records)
    record.serves_all = record.serves_all || (has_stores && record.is_write() && record.holds_value);
}

void Comparison::report_race(const Record& earlier, const Record& access) {
  if (earlier.time == unfinished) return tell(finding("a missing wait for asynchronous work", "", earlier, access));
  const bool are_strong = std::min(earlier.scope, access.scope) != Scope::none;
  Finding race =
      finding("a race", are_strong ? ": the scope of one access leaves out the other's thread" : "", earlier, access);
  if (earlier.block != access.block || (earlier.is_write() && access.is_write())) return tell(race);

  is_general_ = false;
  const Record& read = earlier.is_write() ? access : earlier;
  Record& reader = earlier.is_write() ? race.later : race.earlier;
  const int first = reader.thread;
  for (int warp = first / warp_size; warp * warp_size < read.thread + read.count; ++warp) {
    reader.thread = static_cast<std::int16_t>(std::max(first, warp * warp_size));
    if (warp * warp_size > first && ordering_.precedes(earlier.block / cluster_blocks_, agent_of(race.earlier, 0),
                                                       earlier.time, agent_of(race.later, 0)))
      continue;
    if (access.count == 1 && race.earlier.thread / warp_size == race.later.thread / warp_size &&
        context_.exchange_leads(context_.kernel.site_of(earlier.site), context_.kernel.site_of(access.site)))
      continue;
    if (((effective_[read.block % cluster_blocks_] >> warp) & 1) != 0) return tell(race);
    withheld_.try_emplace({static_cast<std::uint32_t>(agent_of(reader, 0) / warp_size), earlier.site, access.site},
                          race);
  }
}

void Comparison::note_effect(const Block& block) {
  const Active& active = block.active();
  std::uint32_t& effective = effective_[block.rank];
  for (int warp = active.first_warp(); warp < active.end_warp(); ++warp)
    effective |= (active.set.warps[warp] != 0 ? 1U : 0U) << warp;
  std::erase_if(withheld_, [&](const auto& entry) {
    const std::size_t warp = entry.first[0] - cluster_thread(block, 0) / warp_size;
    const bool shows = warp < lanes_of(block.grid) / warp_size && ((effective >> warp) & 1) != 0;
    if (shows) tell(entry.second);
    return shows;
  });
}

void Comparison::stop() {
  std::ranges::fill(effective_, 0);
  withheld_.clear();
}

Comparison::Finding Comparison::finding(std::string_view problem, std::string_view cause, Record earlier,
                                        Record access) const {
  earlier.thread = static_cast<std::int16_t>(earlier.thread + unordered_.first);
  access.thread = static_cast<std::int16_t>(access.thread + unordered_.second);
  return {problem, cause, address_, earlier, access};
}

void Comparison::tell(const Finding& finding) {
  const KernelFacts& kernel = context_.kernel;
  if (!context_.reported.is_new(kernel.site_of(finding.earlier.site), kernel.site_of(finding.later.site))) return;
  const Block& block = *context_.cluster.blocks.front();
  const auto deed = [&](const Record& record) {
    return Deed{record.is_write() ? "written" : "read", block, record.thread, kernel.site_of(record.site),
                describe(block.grid, record.block, record.thread)};
  };
  report(fmt::format("{} at global address {:#x}{}", finding.problem, finding.address, finding.cause),
         {deed(finding.earlier), deed(finding.later)});
}

}  // namespace ptxact::executor
