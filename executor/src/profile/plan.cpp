#include "plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "profiler.hpp"

namespace ptxact::executor {
namespace {

using Kind = InstructionKind;

bool is_any(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

Kind kind_of_arithmetic(const Opcode& opcode) {
  if (opcode.name == "cvt") return Kind::conversion;
  if (is_any(opcode.name, {"set", "setp", "testp", "selp", "slct"})) return Kind::comparison;
  if (is_any(opcode.name, {"rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"})) return Kind::special_function;
  const auto names = [&](std::string_view type) { return opcode.text.find(type) != std::string::npos; };
  if (names(".f64")) return Kind::f64;
  if (names(".f32")) return Kind::f32;
  return names("f16") ? Kind::f16 : Kind::integer;
}

Kind kind_of(const Opcode& opcode) {
  switch (opcode.mnemonic) {
    case Mnemonic::ld: return opcode.space == Space::parameter ? Kind::move : Kind::load;
    case Mnemonic::st: return opcode.space == Space::parameter ? Kind::move : Kind::store;
    case Mnemonic::ldmatrix:
    case Mnemonic::wmma_load:
    case Mnemonic::tcgen05_ld:
    case Mnemonic::tcgen05_ld_red: return Kind::load;
    case Mnemonic::stmatrix:
    case Mnemonic::wmma_store:
    case Mnemonic::tcgen05_st: return Kind::store;
    case Mnemonic::mma:
    case Mnemonic::wmma_mma:
    case Mnemonic::wgmma:
    case Mnemonic::tcgen05_mma: return Kind::tensor;
    case Mnemonic::cp_async:
    case Mnemonic::bulk_copy:
    case Mnemonic::bulk_reduce:
    case Mnemonic::tensor_copy:
    case Mnemonic::tensor_reduce:
    case Mnemonic::tcgen05_cp: return Kind::copy;
    default: break;
  }
  const std::string_view name = opcode.name;
  if (name == "st") return Kind::store;
  if (is_any(name, {"atom", "red"})) return Kind::atomic;
  if (is_any(name, {"mov", "cvta", "mapa"})) return Kind::move;
  if (is_any(name, {"shfl", "vote", "match", "redux", "elect", "activemask", "movmatrix"})) return Kind::warp;
  if (is_any(name, {"bar", "barrier", "mbarrier", "fence", "membar", "cp", "wgmma", "tcgen05"})) return Kind::barrier;
  const bool computes =
      opcode.is_pure || name.starts_with('v') || is_any(name, {"add", "sub", "mad", "addc", "subc", "madc"});
  return computes ? kind_of_arithmetic(opcode) : Kind::control;
}

std::uint8_t operations_of(const Opcode& opcode, Kind kind) {
  if (kind > Kind::special_function || is_any(opcode.name, {"abs", "neg", "copysign", "min", "max"})) return 0;
  const int lanes = opcode.text.ends_with("x2") ? 2 : 1;
  return static_cast<std::uint8_t>(lanes * (is_any(opcode.name, {"fma", "mad"}) ? 2 : 1));
}

InstructionFacts facts_of(const Instruction& instruction, const Routine& routine) {
  const SourceLocation& source = instruction.source;
  const bool is_inlined = source.calling_line != 0;
  InstructionFacts facts{.kind = kind_of(*instruction.decoded),
                         .ptx_line = instruction.position.line,
                         .text = to_text(instruction, *routine.function, *routine.module)};
  const std::vector<SourceFile>& files = routine.module->files;
  const auto file = std::ranges::find(files, is_inlined ? source.calling_file : source.file, &SourceFile::number);
  if (file != files.end()) facts.line = is_inlined ? source.calling_line : source.line;
  if (facts.line != 0) facts.file = file->path;
  return facts;
}

/// A fragment of `wmma.load` or `wmma.store`.
std::uint32_t tile_bytes_of(const Opcode& opcode) {
  const std::string& text = opcode.text;
  const auto option = std::ranges::find_if(opcode.options, [](std::string_view word) { return word.starts_with('m'); });
  if (option == opcode.options.end()) return 0;
  const auto number_after = [](std::string_view word, std::size_t at) {
    return static_cast<std::uint32_t>(std::strtoul(word.data() + at + 1, nullptr, 10));
  };
  const std::uint32_t m = number_after(*option, 0);
  const std::uint32_t n = number_after(*option, option->find('n'));
  const std::uint32_t k = number_after(*option, option->find('k'));
  const std::uint32_t bits = number_after(text, text.find_last_not_of("0123456789"));
  return (opcode.has_option("a") ? m * k : n * (opcode.has_option("b") ? k : m)) * bits / 8;
}

/// `read` says which of the instruction's step's reads is the operand's register.
Stream stream_of(std::uint32_t read, const Operand& address, Space space, const Routine& routine) {
  const Operand& base = address.elements.front();
  // The lowering makes a variable's address a constant in the variable's own space.
  if (base.is(Operand::Kind::module_variable) || base.is(Operand::Kind::function_variable)) {
    const auto& variables =
        base.is(Operand::Kind::module_variable) ? routine.module->variables : routine.function->variables;
    const StateSpace own = variables[base.index].space;
    space = own == StateSpace::global ? Space::global : (own == StateSpace::shared ? Space::shared : Space::local);
  }
  return {.base = read, .offset = address.value, .space = space == Space::cluster ? Space::shared : space};
}

std::vector<Stream> streams_of(const Step& step, const Routine& routine) {
  const Instruction& instruction = *step.instruction;
  const Opcode& opcode = *instruction.decoded;
  const auto address = std::ranges::find(instruction.operands, Operand::Kind::address, &Operand::kind);
  if (address == instruction.operands.end() || step.reads.empty()) return {};
  Stream stream = stream_of(0, *address, opcode.space, routine);
  stream.width = static_cast<std::uint32_t>(opcode.type.bits / 8 * opcode.vector_size);
  switch (opcode.mnemonic) {
    case Mnemonic::ld: return {stream};
    case Mnemonic::st: stream.use = Use::store; return {stream};
    case Mnemonic::atom:
    case Mnemonic::red: stream.use = Use::atomic; return {stream};
    case Mnemonic::wmma_load:
    case Mnemonic::wmma_store: stream.tile_bytes = tile_bytes_of(opcode); return {stream};
    case Mnemonic::ldmatrix:
    case Mnemonic::stmatrix: {
      const int matrices = opcode.has_option("x1") ? 1 : (opcode.has_option("x2") ? 2 : 4);
      stream.use = Use::matrix;
      stream.width = 16;
      stream.lanes = ~0U >> (warp_size - std::min(matrices * (opcode.has_option("m16n16") ? 16 : 8), warp_size));
      return {stream};
    }
    case Mnemonic::cp_async: {
      Stream source = stream_of(1, instruction.operands[1], Space::global, routine);
      source.width = stream.width = static_cast<std::uint32_t>(instruction.operands[2].value);
      if (instruction.operands.size() > 3) source.skip = 2;
      stream.use = Use::store;
      return {stream, source};
    }
    default: return {};
  }
}

void mark_neighbours(std::span<const Stream> streams, std::vector<InstructionFacts>& instructions) {
  std::set<std::pair<std::uint32_t, std::uint64_t>> places;
  for (const Stream& stream : streams) places.emplace(stream.family, stream.offset);
  for (const Stream& stream : streams) {
    InstructionFacts& facts = instructions[stream.instruction];
    const bool is_plain = facts.kind == Kind::load || facts.kind == Kind::store;
    facts.has_neighbour = is_plain && stream.space == Space::shared && stream.width < 16 &&
                          (places.contains({stream.family, stream.offset + stream.width}) ||
                           places.contains({stream.family, stream.offset - stream.width}));
  }
}

/// The one that reaches memory or jumps, or else the last. Those before it may gather the threads.
std::size_t main_step_of(std::span<const Step> steps) {
  const auto found = std::ranges::find_if(steps, [](const Step& step) {
    return step.role == Role::load || step.role == Role::store || step.role == Role::atomic ||
           step.control != Control::next;
  });
  return found == steps.end() ? steps.size() - 1 : found - steps.begin();
}

class Planner {
 public:
  Planner(Routine& routine, std::shared_ptr<KernelPlan> plan) : routine_(routine), plan_(std::move(plan)) {}

  void run() {
    std::vector<Step>& steps = routine_.steps;
    const std::size_t first_stream = plan_->streams.size();
    std::vector<bool> is_target(steps.size());
    for (const Step& step : steps) {
      for (const std::uint32_t target : step.targets) is_target[target] = true;
    }
    std::vector<std::uint32_t> moved_to(steps.size());
    for (std::size_t first = 0, end = 0; first < steps.size(); first = end) {
      const Instruction* const instruction = steps[first].instruction;
      end = first + 1;
      while (instruction != nullptr && end < steps.size() && steps[end].instruction == instruction) ++end;
      moved_to[first] = static_cast<std::uint32_t>(placed_.size());
      if (is_target[first] || instruction == nullptr) open_.reset();
      if (instruction == nullptr) {
        place(steps[first]);
      } else {
        add_instruction(std::span(steps).subspan(first, end - first));
      }
    }
    for (Step& step : placed_) {
      for (std::uint32_t& target : step.targets) target = moved_to[target];
    }
    steps = std::move(placed_);
    mark_neighbours(std::span(plan_->streams).subspan(first_stream), plan_->instructions);
  }

 private:
  /// A counting step, by its index and its counter's.
  struct Added {
    std::size_t step;
    std::uint32_t counter;
  };

  void place(Step& step) {
    written_.insert(step.writes.begin(), step.writes.end());
    placed_.push_back(std::move(step));
  }

  Added add_counter(Slot guard = no_slot, bool is_negated = false) {
    const auto counter = static_cast<std::uint32_t>(plan_->counters.size());
    plan_->counters.emplace_back();
    placed_.push_back({.guard = guard, .guard_negated = is_negated, .run = counting_step(plan_, counter)});
    return {placed_.size() - 1, counter};
  }

  Added open_counter() {
    written_.clear();
    return open_.emplace(add_counter());
  }

  void add_instruction(std::span<Step> steps) {
    const Instruction& instruction = *steps.front().instruction;
    const auto number = static_cast<std::uint32_t>(plan_->instructions.size());
    const InstructionFacts& facts = plan_->instructions.emplace_back(facts_of(instruction, routine_));
    const Kind kind = facts.kind;
    plan_->operations_a_lane.push_back(operations_of(*instruction.decoded, kind));
    plan_->number_of[&instruction] = number;
    // Neighbouring products may become one step, which is counted on the first one's line.
    if (kind == Kind::tensor && std::exchange(product_line_, facts.line) != facts.line) open_.reset();
    Added counter = open_ ? *open_ : open_counter();
    plan_->counters[counter.counter].by_warp.push_back(number);

    const std::size_t main = main_step_of(steps);
    for (Step& step : steps.first(main)) place(step);
    const Step& step = steps[main];
    // Lanes that do not take a branch have run it too.
    const bool is_guarded = step.guard != no_slot && kind != Kind::control;
    if (is_guarded) counter = add_counter(step.guard, step.guard_negated);
    plan_->counters[counter.counter].by_lane.push_back(number);

    const auto address = std::ranges::find(instruction.operands, Operand::Kind::address, &Operand::kind);
    for (Stream& stream : streams_of(step, routine_)) {
      if (stream.space != Space::generic && stream.space != Space::global && stream.space != Space::shared) continue;
      const Operand& base = address[stream.base].elements.front();
      const auto [family, is_new] = family_of_.try_emplace(
          {base.kind, base.index, stream.space, stream.width, stream.use, stream.lanes}, plan_->families);
      plan_->families += is_new ? 1 : 0;
      stream.family = family->second;
      stream.instruction = number;
      const auto is_late = [&](std::uint32_t read) { return written_.contains(step.reads[read]); };
      if (!is_guarded && (is_late(stream.base) || (stream.skip && is_late(*stream.skip)))) counter = open_counter();
      stream.base = read_in(counter, step.reads[stream.base]);
      if (stream.skip) stream.skip = read_in(counter, step.reads[*stream.skip]);
      plan_->counters[counter.counter].streams.push_back(static_cast<std::uint32_t>(plan_->streams.size()));
      plan_->streams.push_back(stream);
    }
    for (Step& later : steps.subspan(main)) place(later);
    // Threads part or meet here.
    if (kind == Kind::control || kind == Kind::barrier || kind == Kind::warp) open_.reset();
  }

  std::uint32_t read_in(Added counter, Slot slot) {
    std::vector<Slot>& reads = placed_[counter.step].reads;
    const auto index = static_cast<std::uint32_t>(std::ranges::find(reads, slot) - reads.begin());
    if (index == reads.size()) reads.push_back(slot);
    return index;
  }

  Routine& routine_;
  std::shared_ptr<KernelPlan> plan_;
  std::vector<Step> placed_;
  /// The unguarded counting step that later instructions may share, and the slots that have been written since.
  std::optional<Added> open_;
  std::set<Slot> written_;
  std::uint32_t product_line_ = 0;
  std::map<std::tuple<Operand::Kind, std::uint32_t, Space, std::uint32_t, Use, std::uint32_t>, std::uint32_t>
      family_of_;
};

}  // namespace

void add_counting_steps(Routine& routine, const std::shared_ptr<KernelPlan>& plan) { Planner(routine, plan).run(); }

}  // namespace ptxact::executor
