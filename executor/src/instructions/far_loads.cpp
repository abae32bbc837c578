// Such addresses all fall in a few sets of the CPU's caches, so each load misses in each thread. An unrolled loop has a
// series of them with only arithmetic between, and their addresses are most often neighbours. Nothing in a series can
// write memory, wait, or change the running threads, so a value that an earlier load of it fetched is the value now.
#include "far_loads.hpp"

#include <algorithm>
#include <bit>

#include "lowering/passes.hpp"
#include "transfers.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t least_values = 4;
constexpr std::size_t most_values = 8;
constexpr std::uint64_t far = 1024;

/// Some consecutive values of each active thread.
struct Fetched {
  Space space = Space::global;
  Linear addresses;
  std::size_t width = 0;
  std::size_t count = 0;
  AlignedBytes room;

  std::byte* column(std::size_t i) const { return room.data() + i * width * max_block_threads; }
};

/// Those of the series that this CPU thread is in: one for each operand of a product.
struct Series {
  std::array<Fetched, 2> fetched;
  std::size_t used = 0;
};

Series& current_series() {
  thread_local Series series;
  return series;
}

/// `left` counts this load and the later ones of its series. False if it must be made as usual.
bool load_far(Block& block, const Step& step, std::size_t left) {
  const Movement& movement = step.movement;
  const std::size_t width = movement.size;
  const Linear& given = block.registers[step.read(0)].formula;
  const Linear addresses{given.base + movement.offset, given.stride};
  Series& series = current_series();
  for (const Fetched& fetched : std::span(series.fetched).first(series.used)) {
    const std::uint64_t ahead = addresses.base - fetched.addresses.base;
    if (fetched.space != movement.space || fetched.addresses.stride != addresses.stride || fetched.width != width ||
        ahead % width != 0 || ahead / width >= fetched.count)
      continue;
    block.registers.write(step.first_write, fetched.column(ahead / width));
    return true;
  }

  const std::size_t count = std::bit_floor(std::min({left, most_values, largest_access / width}));
  if (count < least_values || series.used == series.fetched.size()) return false;
  Movement wider = movement;
  wider.size = static_cast<std::uint8_t>(count * width);
  Transfer transfer;
  if (!plan_transfer(block, step.read(0), wider, transfer)) return false;
  Fetched& fetched = series.fetched[series.used++];
  if (fetched.width == 0) fetched.room = AlignedBytes(largest_access * max_block_threads);
  fetched = {movement.space, addresses, width, count, std::move(fetched.room)};
  std::array<std::byte*, most_values> columns;
  for (std::size_t i = 0; i < count; ++i) columns[i] = fetched.column(i);
  block.registers.loops().gather_vectors({columns.data(), count}, width, transfer, block.active());
  block.registers.write(step.first_write, columns[0]);
  return true;
}

Step::Run load_in_series(bool is_first, std::size_t left) {
  return [=](Block& block, const Step& step) {
    if (is_first) current_series().used = 0;
    const BlockRegister& address = block.registers[step.read(0)];
    const Active& active = block.active();
    // Fewer threads may have begun the series without its steps, in few_threads.cpp.
    const bool is_far = address.linear && address.formula.stride % far == 0 && address.formula.stride != 0 &&
                        active.dense && active.end - active.first >= warp_size && block.watchers.empty();
    if (!is_far || !load_far(block, step, left)) load(block, step);
  };
}

bool may_be_far(const Step& step, const Routine& routine) {
  const Movement& movement = step.movement;
  return step.role == Role::load && step.guard == no_slot && !step.polls && step.writes.size() == 1 &&
         movement.size != 0 && (movement.space == Space::global || movement.space == Space::generic) &&
         routine.slots[step.reads[0]].width == 8;
}

}  // namespace

void read_ahead_for_far_loads(Routine& routine) {
  std::vector<Step*> series;
  const auto end_series = [&series] {
    for (std::size_t i = 0; series.size() >= least_values && i < series.size(); ++i)
      series[i]->run = load_in_series(i == 0, series.size() - i);
    series.clear();
  };
  for (const StepRange& range : basic_blocks(routine.steps)) {
    for (Step& step : std::span(routine.steps).subspan(range.first, range.end - range.first)) {
      if (may_be_far(step, routine)) {
        series.push_back(&step);
      } else if (step.role != Role::compute) {
        end_series();
      }
    }
    end_series();
  }
}

}  // namespace ptxact::executor
