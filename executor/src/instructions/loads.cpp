// `ld` and `st`, for all threads together if they can be, and otherwise checked and made in turn.
#include <algorithm>
#include <cstring>

#include "far_loads.hpp"
#include "instructions.hpp"
#include "transfers.hpp"

namespace ptxact::executor {
namespace {

constexpr std::size_t word_size = 4;

[[gnu::noinline]] void load_each(Block& block, const Step& step, const Movement& movement) {
  const Column addresses = block.registers.column(step.read(0));
  std::array<Column, 8> values;
  for (std::size_t i = 0; i < step.writes.size(); ++i) values[i] = block.registers.open(step.writes[i]);
  block.active().for_each([&](int thread) {
    const MemoryPlace place = block.access(thread, movement.space, addresses.get(thread) + movement.offset,
                                           movement.size, movement.size, Access::read);
    std::array<std::byte, largest_access> copy;
    const std::byte* bytes = place.host;
    if (movement.is_strong) {
      load_strongly(copy.data(), place.host, movement.size);
      bytes = copy.data();
      block.note_poll(place, Poll::perhaps);
    }
    for (std::size_t i = 0; i < step.writes.size(); ++i) {
      std::memcpy(values[i].data + thread * values[i].width, bytes + i * values[i].width, values[i].width);
    }
  });
}

[[gnu::noinline]] void store_each(Block& block, const Step& step, const Movement& movement) {
  const BlockRegister& addresses = block.registers[step.read(0)];
  block.active().for_each([&](int thread) {
    std::array<std::byte, largest_access + sizeof(std::uint64_t)> bytes;
    for (std::size_t i = 1; i < step.reads.size(); ++i) {
      const std::uint64_t value = block.registers[step.reads[i]].at(thread);
      std::memcpy(&bytes[(i - 1) * movement.element_size], &value, sizeof(value));
    }
    const MemoryPlace place = block.access(thread, movement.space, addresses.at(thread) + movement.offset,
                                           movement.size, movement.size, Access::write);
    if (!movement.is_strong) return static_cast<void>(std::memcpy(place.host, bytes.data(), movement.size));
    store_strongly(place.host, bytes.data(), movement.size);
  });
}

/// Whether the step's values are best moved together, and not one register after another. That is quicker for
/// addresses that repeat, and for those that lie close but not end to end.
bool moves_vectors(const Transfer& transfer, const Movement& movement) {
  if (movement.size == movement.element_size) return false;
  if (transfer.addresses.width == 0) return transfer.stride == movement.size || transfer.stride > 2 * largest_access;
  const Pattern pattern = transfer.pattern;
  if (pattern.runs == Pattern::Runs::evenly_spaced && pattern.spacing <= movement.element_size) return false;
  return pattern.period == 0 || pattern.spacing == movement.size;
}

/// One value of each thread, end to end.
bool is_one_run(const Transfer& transfer, std::size_t width, const Active& active) {
  return transfer.addresses.width == 0 && transfer.stride == width && active.dense;
}

/// False if the threads must take turns.
[[gnu::noinline]] bool load_together(Block& block, const Step& step) {
  const Movement& movement = step.movement;
  Transfer transfer;
  if (!plan_transfer(block, step.read(0), movement, transfer)) return false;
  Registers& registers = block.registers;
  const Active& active = block.active();
  const std::size_t width = movement.element_size;
  const bool is_uniform = transfer.addresses.width == 0 && transfer.stride == 0;
  if (!is_uniform && moves_vectors(transfer, movement)) {
    std::array<std::byte*, 8> columns;
    for (std::size_t i = 0; i < step.writes.size(); ++i) columns[i] = registers.open(step.writes[i]).data;
    registers.loops().gather_vectors({columns.data(), step.writes.size()}, width, transfer, active);
    return true;
  }
  for (std::size_t i = 0; i * width < movement.size; ++i, transfer.origin += width) {
    const Slot slot = i == 0 ? step.first_write : step.writes[i];
    if (is_uniform) {
      registers.write(slot, Linear{Column{host_pointer(transfer.origin), width}.get(0)});
    } else if (is_one_run(transfer, width, active)) {
      std::memcpy(registers.open(slot).data + active.first * width,
                  host_pointer(transfer.origin + active.first * width), (active.end - active.first) * width);
    } else {
      registers.loops().gather(registers.open(slot), transfer, active);
    }
  }
  return true;
}

/// The load of most inner loops, which is the same as `load` with its other cases left out.
void load_shared_word(Block& block, const Step& step, std::uint64_t offset) {
  Registers& registers = block.registers;
  const BlockRegister& address = registers[step.read(0)];
  if (block.stepwise || !registers.keeps_nothing() || !registers.knows_spread(address)) return load(block, step);
  const Spread& spread = address.spread;
  const std::uint64_t first = spread.low + offset;
  std::byte* const host = block.spaces.find_own_shared(first, spread.high - spread.low + word_size);
  if (host == nullptr || (first | spread.differing) % word_size != 0 || spread.low == spread.high)
    return load(block, step);
  const Transfer transfer{device_address(host) - spread.low, 0, address.column, spread.pattern};
  registers.loops().gather(registers.open(step.first_write), transfer, block.active());
}

void store(Block& block, const Step& step) {
  const Movement& movement = step.movement;
  Transfer transfer;
  if (!plan_transfer(block, step.read(0), movement, transfer)) return store_each(block, step, movement);
  Registers& registers = block.registers;
  const Active& active = block.active();
  const std::size_t width = movement.element_size;
  if (movement.size != width) {
    std::array<std::byte*, 8> columns;
    for (std::size_t i = 1; i < step.reads.size(); ++i) columns[i - 1] = registers.column(step.reads[i]).data;
    registers.loops().scatter_vectors({columns.data(), step.reads.size() - 1}, width, transfer, active);
  } else if (is_one_run(transfer, width, active)) {
    std::memcpy(host_pointer(transfer.origin + active.first * width),
                registers.column(step.read(1)).data + active.first * width, (active.end - active.first) * width);
  } else {
    registers.loops().scatter(registers.column(step.read(1)), transfer, active);
  }
}

Movement movement_of(const Builder& builder, Pointer at, const std::vector<Slot>& values, Access access,
                     bool is_strong) {
  const std::size_t element_size = builder.bits_of(values[0]) / 8;
  const std::size_t size = element_size * values.size();
  if (size > largest_access) builder.refuse("one access cannot move more than 32 bytes");
  return {
      at.offset, at.space, access, is_strong, static_cast<std::uint8_t>(element_size), static_cast<std::uint8_t>(size)};
}

bool may_synchronise(const Opcode& opcode) {
  return (opcode.is_strong() || opcode.skips_first_cache) && !opcode.is_read_only;
}

/// Lowers the operand's elements with `Builder::read_parts` or `Builder::target_parts`.
std::vector<Slot> values_of(Builder& builder, const Operand& operand,
                            std::vector<Slot> (Builder::*parts)(const Operand&, DataType)) {
  builder.need_operands(2, 3);
  const DataType type = builder.need_type();
  if (type == predicate_type) builder.refuse("memory cannot hold a predicate");
  std::vector<Slot> values;
  for (const Operand* element : builder.elements(operand, builder.opcode().vector_size)) {
    for (const Slot part : (builder.*parts)(*element, type)) values.push_back(part);
  }
  return values;
}

}  // namespace

void load(Block& block, const Step& step) {
  if (!load_together(block, step)) load_each(block, step, step.movement);
}

void add_load(Builder& builder, Pointer from, std::vector<Slot> values, bool is_strong) {
  const Movement movement = movement_of(builder, from, values, Access::read, is_strong);
  if (std::ranges::find(values, from.base) != values.end()) from.base = builder.copy(from.base);
  Step::Run run = [](Block& block, const Step& step) { load(block, step); };
  if (from.space == Space::shared && !is_strong && values.size() == 1 && movement.size == word_size &&
      builder.bits_of(from.base) == 32)
    run = [offset = from.offset](Block& block, const Step& step) { load_shared_word(block, step, offset); };
  builder.add({.role = Role::load,
               .polls = is_strong,
               .run = std::move(run),
               .reads = {from.base},
               .writes = std::move(values),
               .movement = movement});
}

Step joined_load(std::vector<Step> parts) {
  Step whole{
      .role = Role::load, .reads = parts[0].reads, .instruction = parts[0].instruction, .movement = parts[0].movement};
  whole.movement.size = static_cast<std::uint8_t>(whole.movement.element_size * parts.size());
  for (const Step& part : parts) whole.writes.push_back(part.writes[0]);
  whole.run = [parts = std::move(parts)](Block& block, const Step& step) {
    if (load_together(block, step)) return;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      Step part = parts[i];
      part.reads[0] = part.first_reads[0] = step.read(0);
      part.writes[0] = part.first_write = step.writes[i];
      block.run_part(part);
    }
  };
  return whole;
}

void add_store(Builder& builder, Pointer to, std::vector<Slot> values, bool is_strong) {
  const Movement movement = movement_of(builder, to, values, Access::write, is_strong);
  values.insert(values.begin(), to.base);
  builder.add({.role = Role::store,
               .run = [](Block& block, const Step& step) { store(block, step); },
               .reads = std::move(values),
               .movement = movement});
}

void lower_load(Builder& builder) {
  if (const Slot held = builder.held_variable(builder.operand(1)); held != no_slot) {
    const DataType type = builder.need_type();
    return static_cast<void>(builder.resize(held, type.bits, false, builder.target(builder.operand(0), type)));
  }
  const bool is_strong = may_synchronise(builder.opcode());
  const Pointer from = builder.pointer(builder.operand(1), builder.opcode().space);
  add_load(builder, from, values_of(builder, builder.operand(0), &Builder::target_parts), is_strong);
}

void lower_store(Builder& builder) {
  if (const Slot held = builder.held_variable(builder.operand(0)); held != no_slot)
    return static_cast<void>(builder.copy(builder.read(builder.operand(1), builder.need_type()), held));
  const bool is_strong = may_synchronise(builder.opcode());
  const Pointer to = builder.pointer(builder.operand(0), builder.opcode().space);
  add_store(builder, to, values_of(builder, builder.operand(1), &Builder::read_parts), is_strong);
}

}  // namespace ptxact::executor
