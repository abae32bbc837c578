// A step's fixed cost is many times that of one thread's arithmetic. So here the registers that a loop uses are made
// plain arrays once, and each step then only calls the catalogue for each thread. The threads run the same steps in the
// same order as they would otherwise. Wherever they would part or fault, the step is left to the usual way.
#include "few_threads.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "block.hpp"
#include "compute.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t most_threads = 8;
constexpr std::size_t most_steps = 512;

struct Loop {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  std::vector<Slot> used;
  std::vector<Slot> written;
  /// For each instruction set and step: the kernel of its arithmetic or move, if it has one.
  std::array<std::vector<detail::LaneKernel>, std::tuple_size_v<KernelsBySet>> kernels;
};

template <Move Kind, class From, class To>
std::uint64_t move_lane(void* result, const void* a, const void* b, const void* /*c*/, std::size_t thread) {
  std::uint64_t value = static_cast<const From*>(a)[thread];
  if constexpr (Kind == Move::join) value |= std::uint64_t{static_cast<const From*>(b)[thread]} << (8 * sizeof(From));
  if constexpr (Kind == Move::high_half) value >>= 8 * sizeof(To);
  return static_cast<To*>(result)[thread] = static_cast<To>(value);
}

/// `width` is that of the wider side.
template <class Whole = std::uint16_t, class Half = std::uint8_t>
detail::LaneKernel move_kernel(Move move, std::size_t width) {
  if (width == 1) return move_lane<Move::copy, std::uint8_t, std::uint8_t>;
  if (width != sizeof(Whole)) {
    return width == 4 ? move_kernel<std::uint32_t, std::uint16_t>(move, width)
                      : move_kernel<std::uint64_t, std::uint32_t>(move, width);
  }
  if (move == Move::copy) return move_lane<Move::copy, Whole, Whole>;
  if (move == Move::join) return move_lane<Move::join, Half, Whole>;
  return move == Move::low_half ? move_lane<Move::low_half, Whole, Half> : move_lane<Move::high_half, Whole, Half>;
}

/// `Threads` is a range of their numbers.
template <class Threads>
class Runner {
 public:
  Runner(Block& block, Threads threads) : block_(block), values_(block.registers.all()), threads_(threads) {}

  void run(const Loop& loop) const {
    Scheduler& scheduler = block_.scheduler;
    const Step* const steps = scheduler.frame().routine->steps.data();
    const detail::LaneKernel* const kernels = loop.kernels[block_.instruction_set].data();
    const std::size_t first = loop.first;
    std::size_t at = scheduler.position();
    for (std::size_t end = std::min(loop.end, scheduler.stop()); at < end; ++at) {
      const Step& step = steps[at];
      if (const detail::LaneKernel kernel = kernels[at - first]) [[likely]] {
        compute(step, kernel);
      } else if (step.role == Role::compute) {
        compute_by_model(step);
      } else if (step.control != Control::jump) {
        if (!move_words(step) && !move(step)) break;
      } else {
        const auto jumping = std::ranges::count_if(threads_, [&](std::size_t thread) { return passes(step, thread); });
        if (jumping == 0) continue;
        if (jumping != std::ssize(threads_)) break;
        const std::uint32_t target = step.targets[0];
        scheduler.go_to(static_cast<std::uint32_t>(at + 1));
        scheduler.jump(scheduler.running(), step, target);
        if (target < first) return;
        at = target - 1;
        end = std::min(loop.end, scheduler.stop());
      }
    }
    scheduler.go_to(static_cast<std::uint32_t>(at));
  }

 private:
  std::byte* array(Slot slot) const { return values_[slot].column.data; }

  bool passes(const Step& step, std::size_t thread) const {
    return step.guard == no_slot || (array(step.guard)[thread] != std::byte{0}) != step.guard_negated;
  }

  [[gnu::always_inline]] void compute(const Step& step, detail::LaneKernel kernel) const {
    std::byte* const result = array(step.first_write);
    const auto [a, b, c] =
        std::array{array(step.first_reads[0]), array(step.first_reads[1]), array(step.first_reads[2])};
    for (const std::size_t thread : threads_) {
      if (passes(step, thread)) kernel(result, a, b, c, thread);
    }
  }

  [[gnu::noinline]] void compute_by_model(const Step& step) const {
    for (const std::size_t thread : threads_) {
      if (!passes(step, thread)) continue;
      std::array<std::uint64_t, max_sources> sources{};
      for (std::size_t i = 0; i < step.reads.size(); ++i) sources[i] = values_[step.reads[i]].column.get(thread);
      values_[step.first_write].column.set(thread, evaluate_scalar(*step.form, sources));
    }
  }

  /// The commonest case of `move`, with all that the threads share worked out once.
  [[gnu::always_inline]] bool move_words(const Step& step) const {
    const Movement& movement = step.movement;
    const Column addresses = values_[step.first_reads[0]].column;
    if (step.guard != no_slot || movement.element_size != 4 || movement.size != 4 || addresses.width != 8 ||
        (movement.space != Space::global && movement.space != Space::generic))
      return false;
    const Range range = block_.spaces.recent_range(step, movement.access);
    const std::uint64_t offset = movement.offset;
    const bool stores = movement.access == Access::write;
    auto* const words = values_[stores ? step.first_reads[1] : step.first_write].column.template as<std::uint32_t>();
    for (const std::size_t thread : threads_) {
      const std::uint64_t address = addresses.as<std::uint64_t>()[thread] + offset;
      if (address % 4 != 0 || !range.holds(address, 4)) return false;
      stores ? std::memcpy(host_pointer(address), words + thread, 4)
             : std::memcpy(words + thread, host_pointer(address), 4);
    }
    if (stores) block_.scheduler.note_write();
    return true;
  }

  /// False if an access is not plainly good. The earlier threads' may then be made again, which changes nothing.
  bool move(const Step& step) const {
    const Movement& movement = step.movement;
    for (const std::size_t thread : threads_) {
      if (!passes(step, thread)) continue;
      const std::uint64_t address = values_[step.first_reads[0]].column.get(thread) + movement.offset;
      if ((address & (movement.alignment - 1)) != 0) return false;
      const MemoryPlace place = block_.spaces.find_for(step, movement.space, address, movement.size, movement.access);
      if (place.host == nullptr) return false;
      const bool is_local = place.space == Space::local;
      const Column memory{place.host + (is_local ? thread * block_.spaces.local_stride() : 0), movement.element_size};
      if (movement.access == Access::read) {
        copy(values_[step.first_write].column.data, thread, memory.data, 0, memory.width);
        for (std::size_t i = 1; i * memory.width < movement.size; ++i)
          values_[step.writes[i]].column.set(thread, memory.get(i));
      } else {
        copy(memory.data, 0, array(step.first_reads[1]), thread, memory.width);
        for (std::size_t i = 1; i * memory.width < movement.size; ++i)
          memory.set(i, values_[step.reads[1 + i]].column.get(thread));
        if (!is_local) block_.scheduler.note_write();
      }
    }
    return true;
  }

  static void copy(std::byte* to, std::size_t to_index, std::byte* from, std::size_t from_index, std::size_t width) {
    Column{to, width}.set(to_index, Column{from, width}.get(from_index));
  }

  Block& block_;
  const BlockRegister* values_;
  Threads threads_;
};

void run_if_few(Block& block, const Loop& loop) {
  const Active& running = block.scheduler.running();
  std::array<std::size_t, most_threads> threads;
  std::size_t count = 0;
  for (const std::size_t warp : running.used_warps()) {
    for (const int lane : WarpLanes{running.set.warps[warp]}) {
      if (count == most_threads) return;
      threads[count++] = warp * warp_size + lane;
    }
  }
  for (const Slot slot : loop.used) block.registers.column(slot);
  for (const Slot slot : loop.written) block.registers.open_ready(slot);
  count == 1 ? Runner(block, std::array{threads[0]}).run(loop)
             : Runner(block, std::span(threads).first(count)).run(loop);
}

bool is_plain_jump(const Step& step) { return step.control == Control::jump && step.reads.empty(); }

bool suits_few_threads(const Step& step) {
  if (step.role == Role::compute) return step.form != nullptr || step.move != Move::none;
  return is_plain_jump(step) || (step.movement.size != 0 && !step.movement.is_strong);
}

detail::LaneKernel kernel_of(const Routine& routine, const Step& step, std::size_t set) {
  if (step.move != Move::none)
    return move_kernel(step.move, std::max(routine.slots[step.reads[0]].width, routine.slots[step.writes[0]].width));
  const KernelsBySet* const kernels = step.form == nullptr ? nullptr : warp_kernels_of(*step.form);
  return kernels == nullptr ? nullptr : (*kernels)[set].lane;
}

std::shared_ptr<const Loop> prepare_loop(const Routine& routine, std::uint32_t first, std::uint32_t end) {
  auto loop = std::make_shared<Loop>(Loop{first, end});
  for (const Step& step : std::span(routine.steps).subspan(first, end - first)) {
    if (step.guard != no_slot) loop->used.push_back(step.guard);
    loop->used.insert(loop->used.end(), step.reads.begin(), step.reads.end());
    loop->used.insert(loop->used.end(), step.writes.begin(), step.writes.end());
    loop->written.insert(loop->written.end(), step.writes.begin(), step.writes.end());
    for (std::size_t set = 0; set < loop->kernels.size(); ++set)
      loop->kernels[set].push_back(kernel_of(routine, step, set));
  }
  for (std::vector<Slot>* slots : {&loop->used, &loop->written}) {
    std::ranges::sort(*slots);
    slots->erase(std::ranges::unique(*slots).begin(), slots->end());
  }
  return loop;
}

}  // namespace

void prepare_for_few_threads(Routine& routine) {
  // From here on, every step so far suits.
  std::uint32_t suited = 0;
  for (std::uint32_t i = 0; i < routine.steps.size(); ++i) {
    Step& step = routine.steps[i];
    if (!suits_few_threads(step)) suited = i + 1;
    if (!is_plain_jump(step) || step.targets[0] < suited || i - step.targets[0] >= most_steps) continue;
    step.run = [loop = prepare_loop(routine, step.targets[0], i + 1)](Block& block, const Step& self) {
      const Active& threads = block.active();
      block.scheduler.jump(threads, self, loop->first);
      if (!threads.full && &threads == &block.scheduler.running() && block.watchers.empty()) run_if_few(block, *loop);
    };
  }
}

}  // namespace ptxact::executor
