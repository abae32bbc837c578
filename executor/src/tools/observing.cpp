#include "observing.hpp"

#include <algorithm>
#include <bit>
#include <ptxact/executor/observer.hpp>

#include "isa/opcode.hpp"
#include "tools.hpp"

namespace ptxact::executor {
namespace {

/// Lowering also uses forms to build addresses and carries, which the program did not ask for.
bool is_named_by_instruction(const Step& step) {
  if (step.form == nullptr || step.instruction == nullptr) return false;
  const Opcode& opcode = *step.instruction->decoded;
  return opcode.form ? opcode.form->id() == step.form->id()
                     : std::string_view(step.form->name).starts_with(opcode.name);
}

Store::Kind kind_of(const Opcode& opcode, Access access) {
  if (access == Access::write) return Store::Kind::plain;
  // A tensor map, and not the opcode, gives the type of a tensor's reduction.
  const bool is_float = opcode.type_name.empty() || opcode.type_name.find('f') != std::string_view::npos;
  return opcode.combining == Combining::add && is_float ? Store::Kind::rounded_sum : Store::Kind::atomic;
}

/// Whether the step reads a special register whose name starts with one of these.
bool reads_special(const Step& step, std::initializer_list<std::string_view> names) {
  if (step.role != Role::other || !step.reads.empty() || step.writes.size() != 1 || step.instruction == nullptr)
    return false;
  return std::ranges::any_of(step.instruction->operands, [&](const Operand& operand) {
    return operand.is(Operand::Kind::special) &&
           std::ranges::any_of(names, [&](std::string_view name) { return operand.text.starts_with(name); });
  });
}

/// Local memory is each thread's own, so a store that may go there cannot be handed to another thread.
bool has_shared_target(const Step& step) {
  if (step.role != Role::store || step.instruction == nullptr) return step.role == Role::atomic;
  const Space space = step.instruction->decoded->space;
  return space == Space::global || space == Space::shared;
}

Column open_whole(Block& block, Slot slot) {
  block.registers.column(slot);
  return block.registers.open(slot);
}

/// The first active thread swaps the step's registers with the last, and so on. A second call undoes it.
void mirror_registers(Block& block, const Step& step) {
  std::vector<int> threads;
  block.active().for_each([&](int thread) { threads.push_back(thread); });
  std::set<Slot> slots(step.reads.begin(), step.reads.end());
  slots.insert(step.writes.begin(), step.writes.end());
  for (const Slot slot : slots) {
    if (block.registers[slot].uniform()) continue;
    const Column values = open_whole(block, slot);
    for (std::size_t low = 0, high = threads.size() - 1; low < high; ++low, --high) {
      const std::uint64_t value = values.get(threads[low]);
      values.set(threads[low], values.get(threads[high]));
      values.set(threads[high], value);
    }
  }
}

class Observing final : public Watcher {
 public:
  explicit Observing(Cluster& cluster) : cluster_(cluster), grid_(cluster.grid), observer_(*grid_.launch.observer) {
    wants_every_step = true;
  }

  void start() override {
    const Dim3 size = grid_.cluster;
    if (const std::optional<Dim3>& wanted = observer_.only_block; wanted && !grid_.code.polls) {
      if (cluster_.index != 0) throw Fault(FaultKind::interrupted, "the one block that was wanted has run");
      move_to({wanted->x / size.x, wanted->y / size.y, wanted->z / size.z});
    } else if (observer_.runs_otherwise) {
      move_to(point_in(grid_.clusters, grid_.clusters.count() - 1 - cluster_.index));
    }
  }

  void before(Block& block, const Step& step) override {
    operands_.clear();
    if (block.active().empty()) return;
    if (observer_.runs_otherwise && has_shared_target(step)) mirror_registers(block, step);
    if (!is_named_by_instruction(step)) return;
    std::size_t threads = 0;
    for (const std::uint32_t lanes : block.active().set.warps) threads += std::popcount(lanes);
    if (!observer_.computing(*step.form, threads)) return;
    block.active().for_each([&](int thread) {
      const auto source = [&](std::size_t i) {
        return i < step.reads.size() ? block.registers[step.reads[i]].at(thread) : 0;
      };
      operands_.push_back({source(0), source(1), source(2), source(3), source(4)});
    });
  }

  void after(Block& block, const Step& step, const ThreadSet& /*done*/) override {
    if (!operands_.empty()) {
      const Operands* next = operands_.data();
      change_results(block, step,
                     [&](std::uint64_t result) { return observer_.computed(*step.form, *next++, result); });
    }
    if (!observer_.runs_otherwise) return;
    if (has_shared_target(step)) mirror_registers(block, step);
    if (reads_special(step, {"%clock", "%globaltimer"}))
      change_results(block, step, [](std::uint64_t time) { return 3 * time + 1; });
    if (reads_special(step, {"%smid", "%warpid", "%gridid"}))
      change_results(block, step, [](std::uint64_t number) { return number ^ 1; });
  }

  void accessed(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access access) override {
    if (access != Access::read && place.space == Space::global) tell(block, thread, place.address, size, access);
  }

  void accessed_together(Block& block, const Accesses& accesses) override {
    if (accesses.access == Access::read || accesses.lowest.space != Space::global) return;
    for_each_offset(block, accesses, [&](int thread, std::size_t offset) {
      tell(block, thread, accesses.lowest.address + offset, accesses.size, accesses.access);
    });
  }

  void multiplying(const Warp& /*warp*/, int /*lane*/, const TensorForm& form, const TensorUnit& /*unit*/,
                   const Matrices& matrices) override {
    observer_.multiplying(form, matrices);
  }

 private:
  void move_to(Dim3 position) const {
    const Dim3 size = grid_.cluster;
    cluster_.position = position;
    for (const auto& block : cluster_.blocks) {
      const Dim3 inner = point_in(size, block->rank);
      block->index = {position.x * size.x + inner.x, position.y * size.y + inner.y, position.z * size.z + inner.z};
    }
  }

  template <class Change>
  static void change_results(Block& block, const Step& step, const Change& change) {
    const Column results = open_whole(block, step.writes[0]);
    block.active().for_each([&](int thread) { results.set(thread, change(results.get(thread))); });
  }

  void tell(const Block& block, int thread, std::uint64_t address, std::size_t size, Access access) {
    const auto [routine, instruction] = Site::of(block);
    if (instruction == nullptr) return;
    observer_.storing({address,
                       size,
                       kind_of(*instruction->decoded, access),
                       {block.index, point_in(grid_.launch.block, thread)},
                       {routine, instruction}});
  }

  Cluster& cluster_;
  const Grid& grid_;
  Observer& observer_;
  /// Of each active thread, if the observer wants the current step.
  std::vector<Operands> operands_;
};

}  // namespace

std::string CodePlace::describe() const { return routine->describe(*instruction); }

std::string_view CodePlace::opcode() const { return instruction->decoded->text; }

std::unique_ptr<Watcher> watch_for_observer(Cluster& cluster) { return std::make_unique<Observing>(cluster); }

}  // namespace ptxact::executor
