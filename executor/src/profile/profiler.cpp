// Counts instructions, lanes and requests. Most steps repeat an earlier one's pattern of addresses, moved by a
// constant, so a block's cost is remembered, and so is a warp's.
#include "profiler.hpp"

#include <cstring>
#include <ptxact/tensor/matmul.hpp>

namespace ptxact::executor {
namespace {

struct Presence {
  std::uint64_t warps = 0;
  std::uint64_t lanes = 0;
};

Presence presence_of(const Active& threads) {
  if (threads.dense) {
    return {static_cast<std::uint64_t>(threads.end_warp() - threads.first_warp()),
            static_cast<std::uint64_t>(threads.end - threads.first)};
  }
  Presence found;
  for (int warp = threads.first_warp(); warp < threads.end_warp(); ++warp) {
    const std::uint32_t lanes = threads.set.warps[warp];
    if (lanes == 0) continue;
    ++found.warps;
    found.lanes += lanes == whole_warp ? warp_size : std::popcount(lanes);
  }
  return found;
}

/// Whether the values differ from the earlier ones by one constant.
template <class T>
bool is_moved_copy(const T* values, const T* earlier, int count) {
  const T distance = values[0] - earlier[0];
  if (static_cast<T>(values[count - 1] - earlier[count - 1]) != distance) return false;
  if (distance == 0) return std::memcmp(values, earlier, count * sizeof(T)) == 0;
  int i = 0;
  for (; i + warp_size <= count; i += warp_size) {
    T astray = 0;
    for (int lane = 0; lane < warp_size; ++lane) astray |= (values[i + lane] - earlier[i + lane]) ^ distance;
    if (astray != 0) return false;
  }
  for (; i < count; ++i) {
    if (static_cast<T>(values[i] - earlier[i]) != distance) return false;
  }
  return true;
}

/// All that a request's cost owes to where it starts. Moving it by whole words only turns the banks round.
std::uint32_t place_of(std::uint64_t address, bool is_shared) {
  return address % (is_shared ? bank_bytes : sector_bytes);
}

/// The traffic of a step, or of all of a stream's, in global and in shared memory.
struct Tally {
  std::array<Traffic, 2> traffic;
  /// By the worst request.
  std::array<std::uint32_t, 2> wasted{};
};

/// The last addresses of a family of streams, and what they cost at each place within a sector.
class LastAddresses {
 public:
  void update(const BlockRegister& base, const Active& threads, Space space) {
    if (space == space_ && matches(base, threads)) return;
    space_ = space;
    threads_ = threads;
    stride_ = base.linear ? std::optional(base.formula.stride) : std::nullopt;
    const std::size_t width = base.column.width;
    if (!base.linear) copy_.assign(base.column.data + threads.first * width, base.column.data + threads.end * width);
    known_.clear();
  }

  /// Nothing until it has been worked out for a first address at this place.
  std::optional<Tally>& tally_at(std::uint32_t place) {
    const auto found = std::ranges::find(known_, place, &Known::place);
    return found != known_.end() ? found->tally : known_.emplace_back(Known{place}).tally;
  }

 private:
  struct Known {
    std::uint32_t place;
    std::optional<Tally> tally;
  };

  bool matches(const BlockRegister& base, const Active& threads) const {
    if (threads.first != threads_.first || threads.end != threads_.end || threads.dense != threads_.dense ||
        (!threads.dense && threads.set != threads_.set) || base.linear != stride_.has_value())
      return false;
    if (base.linear) return stride_ == base.formula.stride;
    const int count = threads.end - threads.first;
    const auto compare = [&]<class T>(T) {
      return is_moved_copy(base.column.as<T>() + threads.first, reinterpret_cast<const T*>(copy_.data()), count);
    };
    return base.column.width == 4 ? compare(std::uint32_t{}) : compare(std::uint64_t{});
  }

  Space space_ = Space::generic;
  Active threads_;
  std::optional<std::uint64_t> stride_;
  std::vector<std::byte> copy_;
  std::vector<Known> known_;
};

/// A request whose addresses are evenly spaced.
struct Strided {
  std::uint64_t stride = 0;
  std::uint32_t lanes = 0;
  std::uint32_t place = 0;
  std::uint32_t family = 0;

  friend bool operator==(const Strided&, const Strided&) = default;
};

/// The lanes of a copy that read from their source.
std::uint32_t reading_lanes(const BlockRegister& skip, int warp) {
  const bool is_predicate = skip.column.width == 1;
  std::uint32_t lanes = 0;
  for (int lane = 0; lane < (skip.uniform() ? 1 : warp_size); ++lane)
    lanes |= static_cast<std::uint32_t>((skip.at(warp * warp_size + lane) == 0) == is_predicate) << lane;
  return skip.uniform() ? 0 - lanes : lanes;
}

/// Idle lanes get the address of the first active one.
Request request_of(const BlockRegister& base, const Stream& stream, int warp, std::uint32_t lanes) {
  std::array<std::uint64_t, warp_size> addresses;
  const int first = warp * warp_size;
  const std::uint64_t offset = stream.offset;
  if (base.linear) {
    const std::uint64_t mask = ones(base.column.width);
    for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = (base.formula.at(first + lane) + offset) & mask;
  } else if (base.column.width == 4) {
    const std::uint32_t* const values = base.column.as<std::uint32_t>() + first;
    for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = values[lane] + static_cast<std::uint32_t>(offset);
  } else {
    const std::uint64_t* const values = base.column.as<std::uint64_t>() + first;
    for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = values[lane] + offset;
  }
  for (const int lane : WarpLanes{~lanes}) addresses[lane] = addresses[std::countr_zero(lanes)];
  return {lanes, stream.width, addresses};
}

/// Whether a warp's addresses are those of the one before, moved so that they cost the same.
bool repeats_warp_before(const BlockRegister& base, int warp, bool is_shared) {
  if (base.linear) return true;  // It is moved by 32 strides.
  const auto compare = [&]<class T>(const T* values) {
    return place_of(values[0] - values[-warp_size], is_shared) == 0 &&
           is_moved_copy(values, values - warp_size, warp_size);
  };
  const int first = warp * warp_size;
  return base.column.width == 4 ? compare(base.column.as<std::uint32_t>() + first)
                                : compare(base.column.as<std::uint64_t>() + first);
}

/// Of a request with generic addresses: the lanes in global memory, and those in shared memory.
std::array<std::uint32_t, 2> split_by_space(const Request& request) {
  std::array<std::uint32_t, 2> lanes{};
  for (const int lane : WarpLanes{request.lanes}) {
    const std::uint64_t address = request.addresses[lane];
    if (window::holds(window::local, address) || window::holds(window::parameter, address)) continue;
    lanes[window::holds(window::shared, address) ? 1 : 0] |= 1U << lane;
  }
  return lanes;
}

}  // namespace

class Profiler final : public Watcher {
 public:
  explicit Profiler(const Cluster& cluster) : cluster_(cluster), profile_(*cluster.grid.launch.profile) {}
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  ~Profiler() override {
    if (plan_ == nullptr) return;
    const std::scoped_lock lock(profile_.mutex_);
    const std::span<InstructionCounts> counts = profile_.room_.counts;
    *profile_.room_.launches += launches_;
    for (std::size_t i = 0; i < presences_.size(); ++i) {
      if (presences_[i].warps == 0) continue;
      const Counter& counter = plan_->counters[i];
      for (const std::uint32_t number : counter.by_warp) counts[number].warps += presences_[i].warps;
      for (const std::uint32_t number : counter.by_lane) {
        counts[number].lanes += presences_[i].lanes;
        counts[number].operations += presences_[i].lanes * plan_->operations_a_lane[number];
      }
      for (const std::uint32_t stream : counter.streams) {
        InstructionCounts& its = counts[plan_->streams[stream].instruction];
        its.global.add(streams_[stream].traffic[0]);
        its.shared.add(streams_[stream].traffic[1]);
      }
    }
    for (const auto& [instruction, amount] : amounts_) {
      const std::uint32_t number = plan_->number_of.at(instruction);
      const bool multiplies = plan_->instructions[number].kind == InstructionKind::tensor;
      (multiplies ? counts[number].tensor_operations : counts[number].bulk_bytes) += amount;
    }
  }

  void start() override { launches_ += cluster_.index == 0 ? 1 : 0; }

  void accessed(Block& block, int /*thread*/, const MemoryPlace& place, std::size_t size, Access /*access*/) override {
    const Step& step = block.step();
    if (step.role == Role::other && place.space == Space::global && step.instruction != nullptr &&
        step.instruction->decoded->queue == Queue::bulk_copies)
      amounts_[step.instruction] += size;
  }

  void multiplying(const Warp& warp, int /*lane*/, const TensorForm& /*form*/, const TensorUnit& /*unit*/,
                   const Matrices& matrices) override {
    amounts_[warp.block().step().instruction] += 2 * matrices.m * matrices.n * matrices.k;
  }

  void count(Block& block, const Step& step, const KernelPlan& plan, std::uint32_t counter) {
    if (plan_ == nullptr) begin(plan);
    const Presence presence = presence_of(block.active());
    presences_[counter].warps += presence.warps;
    presences_[counter].lanes += presence.lanes;
    ++visit_;
    for (const std::uint32_t stream : plan.counters[counter].streams) count_requests(block, step, stream);
  }

 private:
  struct Family {
    LastAddresses addresses;
    /// When they were last compared, and from which of that step's reads.
    std::uint64_t visit = 0;
    std::uint32_t base = 0;
  };

  /// The registers that one stream reads.
  struct Sources {
    const BlockRegister& base;
    const BlockRegister* skip;
  };

  void begin(const KernelPlan& plan) {
    const std::scoped_lock lock(profile_.mutex_);
    if (profile_.room_.launches == nullptr) profile_.room_ = profile_.make_room(plan.instructions);
    presences_.resize(plan.counters.size());
    streams_.resize(plan.streams.size());
    families_.resize(plan.families);
    plan_ = &plan;
  }

  void count_requests(Block& block, const Step& step, std::uint32_t index) {
    const Stream& stream = plan_->streams[index];
    const Sources sources{block.registers[step.reads[stream.base]],
                          stream.skip ? &block.registers[step.reads[*stream.skip]] : nullptr};
    const Active& threads = block.active();
    const std::uint64_t first = sources.base.at(threads.first) + stream.offset;
    const Space space =
        stream.space == Space::generic ? block.spaces.resolve(Space::generic, first).space : stream.space;
    if (stream.tile_bytes != 0) {
      const std::scoped_lock lock(profile_.mutex_);
      if (space == Space::global)
        profile_.room_.counts[stream.instruction].bulk_bytes += presence_of(threads).warps * stream.tile_bytes;
      return;
    }
    Tally& total = streams_[index];
    const auto add = [&total](const Tally& tally) {
      for (const int in_shared : {0, 1}) {
        if (tally.traffic[in_shared].requests != 0) total.traffic[in_shared].add(tally.traffic[in_shared]);
      }
    };
    if (sources.skip != nullptr && (!sources.skip->uniform() || reading_lanes(*sources.skip, 0) == 0))
      return add(study(block, stream, sources, total));
    Family& family = families_[stream.family];
    if (family.visit != visit_ || family.base != stream.base) family.addresses.update(sources.base, threads, space);
    family.visit = visit_;
    family.base = stream.base;
    std::optional<Tally>& tally = family.addresses.tally_at(place_of(first, stream.space == Space::shared));
    if (!tally || tally->wasted[0] > total.wasted[0] || tally->wasted[1] > total.wasted[1])
      tally = study(block, stream, sources, total);
    add(*tally);
  }

  /// Goes through every warp, and keeps any request that is worse than the stream's earlier ones.
  Tally study(Block& block, const Stream& stream, const Sources& sources, Tally& total) {
    Tally tally;
    const Active& threads = block.active();
    const auto add = [&](int warp, std::uint32_t lanes, bool is_shared,
                         const RequestCost& cost) __attribute__((always_inline)) {
      const int space = is_shared ? 1 : 0;
      tally.traffic[space].add({1, cost.taken, cost.needed, cost.bytes, cost.degree});
      tally.wasted[space] = std::max(tally.wasted[space], cost.wasted());
      if (cost.wasted() <= total.wasted[space]) return;
      total.wasted[space] = cost.wasted();
      keep(stream, is_shared,
           {block.index, static_cast<std::uint32_t>(warp), request_of(sources.base, stream, warp, lanes), cost});
    };
    const bool is_shared = stream.space == Space::shared;
    std::array<std::uint32_t, max_warps> degrees{};
    const bool has_words = is_shared && stream.width <= bank_bytes && stream.use <= Use::store &&
                           sources.skip == nullptr && !sources.base.linear && sources.base.column.width == 4 &&
                           threads.is_whole_warps();
    if (has_words) {
      find_degrees(sources.base.column.as<std::uint32_t>() + threads.first, static_cast<std::uint32_t>(stream.offset),
                   std::span(degrees).subspan(threads.first_warp(), threads.end_warp() - threads.first_warp()));
    }
    RequestCost cost;
    std::uint32_t last_lanes = 0;
    for (int warp = threads.first_warp(); warp < threads.end_warp(); ++warp) {
      if (const std::uint32_t degree = degrees[warp]; degree != 0) {
        add(warp, whole_warp, true, {degree, 1, 0, warp_size, degree});
        last_lanes = 0;
        continue;
      }
      std::uint32_t lanes = threads.set.warps[warp] & stream.lanes;
      if (lanes != 0 && sources.skip != nullptr) lanes &= reading_lanes(*sources.skip, warp);
      const bool has_last_lanes = std::exchange(last_lanes, lanes) == lanes;
      if (lanes == 0) continue;
      if (stream.space == Space::generic) {
        const std::array<std::uint32_t, 2> lanes_in = split_by_space(request_of(sources.base, stream, warp, lanes));
        for (const bool in_shared : {false, true}) {
          if (const std::uint32_t part = lanes_in[in_shared ? 1 : 0]; part != 0)
            add(warp, part, in_shared, cost_of(request_of(sources.base, stream, warp, part), in_shared, stream.use));
        }
        continue;
      }
      if (!has_last_lanes || !repeats_warp_before(sources.base, warp, is_shared))
        cost = cost_of_warp(sources.base, stream, warp, lanes);
      add(warp, lanes, is_shared, cost);
    }
    return tally;
  }

  RequestCost cost_of_warp(const BlockRegister& base, const Stream& stream, int warp, std::uint32_t lanes) {
    const bool is_shared = stream.space == Space::shared;
    const auto work_out = [&] { return cost_of(request_of(base, stream, warp, lanes), is_shared, stream.use); };
    if (!base.linear) return work_out();
    const Strided key{base.formula.stride, lanes,
                      place_of(base.formula.at(warp * warp_size) + stream.offset, is_shared), stream.family};
    auto& [known, cost] = strided_[((key.lanes + key.place + (key.family * 67)) * 0x9e3779b9U) >> 26];
    if (std::exchange(known, key) != key) cost = work_out();
    return cost;
  }

  void keep(const Stream& stream, bool is_shared, WorstRequest found) {
    if (is_shared) {
      for (std::uint64_t& address : found.request.addresses) address &= shared_offset_mask;
    }
    const std::scoped_lock lock(profile_.mutex_);
    InstructionCounts& counts = profile_.room_.counts[stream.instruction];
    WorstRequest& worst = is_shared ? counts.worst_shared : counts.worst_global;
    if (found.is_worse_than(worst)) worst = found;
  }

  const Cluster& cluster_;
  Profile& profile_;
  const KernelPlan* plan_ = nullptr;
  /// By counter, by stream and by family.
  std::vector<Presence> presences_;
  std::vector<Tally> streams_;
  std::vector<Family> families_;
  /// Tensor operations, or the bytes of bulk copies.
  std::unordered_map<const Instruction*, std::uint64_t> amounts_;
  std::array<std::pair<Strided, RequestCost>, 64> strided_;
  std::uint64_t visit_ = 0;
  std::uint64_t launches_ = 0;
};

std::unique_ptr<Watcher> watch_for_profile(const Cluster& cluster) { return std::make_unique<Profiler>(cluster); }

Step::Run counting_step(std::shared_ptr<const KernelPlan> plan, std::uint32_t counter) {
  return [plan = std::move(plan), counter](Block& block, const Step& step) {
    static_cast<Profiler&>(*block.watchers.front()).count(block, step, *plan, counter);
  };
}

}  // namespace ptxact::executor
