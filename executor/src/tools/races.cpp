// Finds races in shared memory: two accesses, one of them a write, that no synchronisation orders. An asynchronous
// access is ordered with nothing until its thread has waited for it. The order in which threads ran does not matter.
#include <fmt/core.h>

#include <cstring>

#include "instructions/instructions.hpp"
#include "ordering.hpp"
#include "tools.hpp"

namespace ptxact::executor {
namespace {

constexpr std::uint32_t unfinished = UINT32_MAX;
/// More mbarriers than this share agents, which may hide a race.
constexpr std::size_t mbarrier_agents = 64;

struct Facts {
  explicit Facts(Site where) : site(where), queue(queue_of(*where.instruction)) {
    for (const char* word : {"volatile", "relaxed", "acquire", "release"}) is_strong |= where.instruction->has(word);
    const std::string_view name = where.instruction->name();
    is_strong |= name == "atom" || name == "red" || name == "mbarrier";
  }

  Site site;
  Queue queue;
  bool is_strong = false;
};

struct Event {
  std::uint32_t time = 0;
  /// The thread, counted through the cluster.
  std::uint16_t thread = 0;
  std::uint16_t site = 0;
  /// The thread, or the mbarrier that its copy reported to.
  std::uint16_t agent = 0;
  bool is_strong = false;
  bool is_write = false;
};

/// The last accesses of some bytes.
struct Cell {
  Event write;
  /// The last read, and an earlier access that neither it nor `write` stands for.
  Event read;
  Event other;
  Event asynchronous_read;
};

/// Bytes of the cluster's shared memory that asynchronous work has touched.
struct Bytes {
  std::size_t first;
  std::size_t size;
  Access access;
};

class RaceFinder final : public Watcher {
 public:
  explicit RaceFinder(Cluster& cluster)
      : cluster_(cluster),
        threads_(std::size_t{1} * cluster.grid.threads * cluster.grid.cluster_blocks),
        ordering_(threads_ + mbarrier_agents),
        cells_(cluster.grid.shared_stride * cluster.grid.cluster_blocks >> cell_shift_) {}

  void start() override {
    if (ordering_.now() > unfinished / 2 || !queues_.empty()) {
      cells_.assign(cells_.size(), {});
      ordering_ = Ordering(threads_ + mbarrier_agents);
    }
    ordering_.start();
    queues_.clear();
    has_fenced_ = false;
  }

  void accessed(Block& block, int thread, const Place& place, std::size_t size, Access access) override {
    if (place.space != Space::shared || size == 0) return;
    const Bytes bytes{static_cast<std::size_t>(place.host - cluster_.shared.data()), size, access};
    const std::uint16_t site = sites_.current(block);
    const Queue queue = access == Access::update ? Queue::none : sites_[site].queue;
    const auto self = static_cast<std::uint16_t>(agent_of(block, thread));
    const Event event{queue == Queue::none ? ordering_.now() : unfinished,
                      self,
                      site,
                      self,
                      sites_[site].is_strong || access == Access::update,
                      access != Access::read};
    if (queue != Queue::none) queues_[{self, queue}].open.push_back(bytes);
    for (Cell& cell : cells_of(bytes)) access == Access::read ? read(cell, event) : write(cell, event, queue);
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    settle_double_writes();
    has_fenced_ |= step.polls && step.instruction != nullptr &&
                   (step.instruction->name() == "fence" || step.instruction->name() == "membar");
    if (step.role != Role::group) return;
    const Queue queue = queue_of(*step.instruction);
    done.for_each([&](int thread) {
      const std::size_t self = agent_of(block, thread);
      // Any thread that has waited for a product may hand its operands back, on behalf of its whole warpgroup.
      const std::uint32_t time = queue == Queue::products ? 0 : ordering_.now();
      queues_[{self, queue}].follow(*step.instruction, [&](Bytes bytes) { finish(bytes, self, self, time); });
    });
  }

  void copies_tracked(Block& block, int thread, Rendezvous at) override {
    const std::size_t self = agent_of(block, thread);
    const std::size_t agent = threads_ + mbarriers_.try_emplace(at, mbarriers_.size()).first->second % mbarrier_agents;
    const Queue queue = block.step().instruction->has("mbarrier") ? Queue::copies : Queue::bulk_copies;
    queues_[{self, queue}].erase_if([&](Bytes bytes) {
      const bool is_tracked = bytes.access == Access::write && bytes.first / cluster_.grid.shared_stride == at.rank;
      if (is_tracked) finish(bytes, self, agent, ordering_.now());
      // A copy between blocks has read its source by the time that it has written.
      const bool is_source = bytes.access == Access::read && !block.step().instruction->has("global");
      if (is_source) finish(bytes, self, self, 0);
      return is_tracked || is_source;
    });
    ordering_.arrive(at, [&](const auto& visit) {
      visit(self);
      visit(agent);
    });
  }

  void arrived(Block& block, const ThreadSet& threads, Rendezvous at) override {
    if (block.step().role == Role::atomic && !may_release(*block.step().instruction)) return;
    ordering_.arrive(at,
                     [&](const auto& visit) { threads.for_each([&](int thread) { visit(agent_of(block, thread)); }); });
  }
  void completed(Rendezvous at) override { ordering_.complete(at); }
  void passed(Block& block, const ThreadSet& threads, Rendezvous at) override {
    ordering_.pass(at,
                   [&](const auto& visit) { threads.for_each([&](int thread) { visit(agent_of(block, thread)); }); });
  }

 private:
  struct DoubleWrite {
    std::size_t address;
    Event earlier;
    Event later;
    std::uint32_t old_bytes;
  };

  static std::size_t agent_of(const Block& block, int thread) {
    return std::size_t{block.rank} * block.grid.threads + thread;
  }
  std::size_t address_of(const Cell& cell) const { return (&cell - cells_.data()) << cell_shift_; }

  /// A counter orders nothing by itself. A lock without a fence is taken to, since it works on the hardware.
  bool may_release(const Instruction& atomic) const {
    return has_fenced_ || atomic.has("release") || atomic.has("acq_rel") || atomic.has("exch") || atomic.has("cas");
  }

  /// Cells are as large as the smallest access so far allows.
  std::span<Cell> cells_of(Bytes bytes) {
    for (; ((bytes.first | bytes.size) & ((1U << cell_shift_) - 1)) != 0; --cell_shift_) {
      settle_double_writes();
      std::vector<Cell> halves(2 * cells_.size());
      for (std::size_t i = 0; i < halves.size(); ++i) halves[i] = cells_[i / 2];
      cells_ = std::move(halves);
    }
    return std::span(cells_).subspan(bytes.first >> cell_shift_, bytes.size >> cell_shift_);
  }

  bool is_unordered(const Event& earlier, const Event& later) const {
    return earlier.time >= ordering_.start_time() &&
           (earlier.time == unfinished || !ordering_.precedes(earlier.agent, earlier.time, later.thread));
  }
  bool conflict(const Event& earlier, const Event& later) const {
    return !(earlier.is_strong && later.is_strong) && is_unordered(earlier, later);
  }

  void read(Cell& cell, const Event& event) {
    if (conflict(cell.write, event)) found(address_of(cell), cell.write, event);
    if (event.time == unfinished) {
      cell.asynchronous_read = event;
      return;
    }
    const bool is_from_afar = cell.read.thread / warp_size != event.thread / warp_size;
    if (is_unordered(cell.read, event) && (is_from_afar || !is_unordered(cell.other, event))) cell.other = cell.read;
    cell.read = event;
  }

  void write(Cell& cell, const Event& event, Queue queue) {
    const std::size_t address = address_of(cell);
    for (const Event& earlier : {cell.read, cell.other, cell.asynchronous_read}) {
      if (conflict(earlier, event)) found(address, earlier, event);
    }
    if (conflict(cell.write, event)) {
      DoubleWrite& both = double_writes_.emplace_back(DoubleWrite{address, cell.write, event, 0});
      std::memcpy(&both.old_bytes, cluster_.shared.data() + address, 1U << cell_shift_);
    }
    // Other threads' atomics would race with the plain write, but not with this one.
    if (event.is_strong && !cell.write.is_strong && !is_unordered(cell.other, event)) cell.other = cell.write;
    cell.write = event;
    cell.write.is_strong &= queue == Queue::none;
  }

  /// Threads that store the same value do no harm, and compilers count on that.
  void settle_double_writes() {
    for (const DoubleWrite& both : std::exchange(double_writes_, {})) {
      if (std::memcmp(&both.old_bytes, cluster_.shared.data() + both.address, 1U << cell_shift_) != 0) {
        found(both.address, both.earlier, both.later);
      } else if (both.later.time != unfinished) {
        // Either write serves a later read.
        cells_[both.address >> cell_shift_].write = {};
      }
    }
  }

  void finish(Bytes bytes, std::size_t thread, std::size_t agent, std::uint32_t time) {
    for (Cell& cell : cells_of(bytes)) {
      Event& event = bytes.access == Access::read ? cell.asynchronous_read : cell.write;
      if (event.time != unfinished || event.thread != thread) continue;
      event.time = time;
      event.agent = static_cast<std::uint16_t>(agent);
    }
  }

  void found(std::size_t address, const Event& earlier, const Event& later) {
    if (!seen_.insert({earlier.site, later.site}).second) return;
    const auto describe = [&](const Event& event) {
      const int threads = cluster_.grid.threads;
      return describe_event(event.is_write ? "written" : "read", *cluster_.blocks[event.thread / threads],
                            event.thread % threads, sites_[event.site].site);
    };
    const bool lacks_wait = earlier.time == unfinished || earlier.agent != earlier.thread;
    const std::string problem =
        fmt::format("{} at shared address {:#x}", lacks_wait ? "a missing wait for asynchronous work" : "a race",
                    address % cluster_.grid.shared_stride);
    report(*cluster_.blocks[0], problem, sites_[earlier.site].site, sites_[later.site].site,
           [&] { return describe(earlier) + describe(later); });
  }

  Cluster& cluster_;
  std::size_t threads_;
  Ordering ordering_;
  bool has_fenced_ = false;
  int cell_shift_ = 2;
  std::vector<Cell> cells_;
  Sites<Facts> sites_;
  std::map<std::pair<std::size_t, Queue>, Groups<Bytes>> queues_;
  std::map<Rendezvous, std::size_t> mbarriers_;
  std::vector<DoubleWrite> double_writes_;
  std::set<std::pair<std::uint16_t, std::uint16_t>> seen_;
};

}  // namespace

std::unique_ptr<Watcher> watch_shared_memory(Cluster& cluster) { return std::make_unique<RaceFinder>(cluster); }

}  // namespace ptxact::executor
