#include "provenance.hpp"

#include <algorithm>
#include <mutex>
#include <set>

namespace ptxact::executor {
namespace {

using Terms = Provenance::Terms;
using Kind = Operand::Kind;

constexpr Terms number{.is_set = true};

Terms sum(Terms x, Terms y) { return {x.is_set && y.is_set, x.all | y.all, x.doubtful | y.doubtful | (x.all & y.all)}; }

Terms either(Terms x, Terms y) {
  if (!x.is_set || !y.is_set) return x.is_set ? x : y;
  return {true, x.all | y.all, x.doubtful | y.doubtful | (x.all ^ y.all)};
}

Terms doubted(Terms x, std::uint64_t which = ~std::uint64_t{0}) {
  return {x.is_set, x.all, x.doubtful | (x.all & which)};
}

class Tracer {
 public:
  Tracer(const Routine& routine, Provenance& result)
      : routine_(routine), function_(*routine.function), result_(result) {
    result_.registers.resize(function_.registers.size());
    for (const Variable& parameter : function_.variables) {
      for (const std::uint32_t index : parameter.registers) result_.registers[index] = number;
    }
    for (std::size_t i = 0; i < function_.variables.size(); ++i) {
      const Variable& variable = function_.variables[i];
      result_.own_variables.push_back(
          variable.space == StateSpace::local ? root(Space::local, routine.variable_bytes[i]) : shared_root(variable));
    }
    for (const Variable& variable : routine.module->variables)
      result_.module_variables.push_back(shared_root(variable));
    find_local_arrays();
  }

  void run() {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const Instruction& instruction : function_.body) {
        for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
          const OperandRole role = role_of(instruction, i);
          if (role == OperandRole::result || role == OperandRole::updated)
            has_changed |= assign(instruction, instruction.operands[i]);
        }
      }
    }
  }

 private:
  Terms root(Space space, LocalBytes bytes, const std::string& name = {}) {
    std::vector<Provenance::Root>& roots = result_.roots;
    const auto known = std::ranges::find_if(roots, [&](const Provenance::Root& each) {
      return each.space == space && each.bytes.offset == bytes.offset && each.bytes.size == bytes.size;
    });
    const auto index = static_cast<std::size_t>(known - roots.begin());
    if (index >= 63) return {true, Provenance::others, Provenance::others};
    if (known == roots.end()) roots.push_back({space, bytes, name});
    if (space == Space::parameter) parameters_ |= std::uint64_t{1} << index;
    return {true, std::uint64_t{1} << index};
  }

  Terms shared_root(const Variable& variable) {
    const auto found = routine_.shared_variables.find(&variable);
    return found != routine_.shared_variables.end() ? root(Space::shared, found->second, variable.name) : number;
  }

  /// LLVM puts a function's local arrays in one variable, and takes the address of each by `add.u64 r, %SPL, OFFSET`.
  /// Without optimisation it does that from `%SP`.
  std::optional<std::uint32_t> offset_in_frame(const Instruction& instruction, bool must_be_start) const {
    if (instruction.decoded->text != "add.u64" || !instruction.operands[1].is(Kind::reg) ||
        !instruction.operands[2].is(Kind::integer))
      return std::nullopt;
    const std::string& base = function_.registers[instruction.operands[1].index].name;
    if (base != "%SPL" && (base != "%SP" || (must_be_start && !routine_.module->debug))) return std::nullopt;
    return static_cast<std::uint32_t>(instruction.operands[2].value);
  }

  void find_local_arrays() {
    const auto depot = std::ranges::find_if(
        function_.variables, [](const Variable& each) { return each.name.starts_with("__local_depot"); });
    if (depot == function_.variables.end()) return;
    frame_ = routine_.variable_bytes[depot - function_.variables.begin()];
    starts_.insert(frame_.size);
    for (const Instruction& instruction : function_.body) {
      if (const std::optional<std::uint32_t> offset = offset_in_frame(instruction, true)) starts_.insert(*offset);
    }
  }

  Terms terms_of(const Operand& operand) const {
    if (operand.is(Kind::reg)) return result_.registers[operand.index];
    if (operand.is(Kind::function_variable)) return result_.own_variables[operand.index];
    if (operand.is(Kind::module_variable)) return result_.module_variables[operand.index];
    Terms terms = number;
    for (const Operand& element : operand.elements) terms = sum(terms, doubted(terms_of(element)));
    return terms;
  }

  Terms loaded(const Instruction& load, std::size_t element) {
    const Operand& base = load.operands[1].elements[0];
    if (!function_.is_kernel || !base.is(Kind::function_variable) || base.index >= function_.parameter_count ||
        load.decoded->type.bits != 64)
      return number;
    const std::uint64_t offset = routine_.variable_bytes[base.index].offset + load.operands[1].value + 8 * element;
    return root(Space::parameter, {static_cast<std::uint32_t>(offset), 8});
  }

  /// Only a mask that aligns an address, or clears a block's rank, leaves it an address.
  Terms masked(Terms terms, const Operand& mask) const {
    constexpr std::uint64_t within_shared = 0x3fc00;
    if (!mask.is(Kind::integer) || (mask.value & within_shared) != within_shared)
      return doubted(sum(terms, terms_of(mask)));
    return doubted(terms, mask.value >> 32 == UINT32_MAX ? 0 : parameters_);
  }

  Terms computed(const Instruction& instruction, std::size_t element) {
    const Opcode& opcode = *instruction.decoded;
    const auto source = [&](std::size_t i) { return terms_of(instruction.operands[i]); };
    if (const std::optional<std::uint32_t> offset = offset_in_frame(instruction, false)) {
      const auto next = starts_.upper_bound(*offset);
      if (starts_.contains(*offset) && next != starts_.end())
        return root(Space::local, {frame_.offset + *offset, *next - *offset});
    }
    switch (opcode.mnemonic) {
      using enum Mnemonic;
      case ld: return loaded(instruction, element);
      case mov: return instruction.operands[0].is(Kind::reg) ? source(1) : doubted(source(1));
      case cvta:
      case mapa: return source(1);
      case cvt: return doubted(source(1), parameters_);
      case add:
      case bit_or:
      case bit_xor: return sum(source(1), source(2));
      case sub: return sum(source(1), doubted(source(2)));
      case mad: return sum(doubted(sum(source(1), source(2))), source(3));
      case bit_and: return masked(source(1), instruction.operands[2]);
      case selp: return source(1).is_set && source(2).is_set ? either(source(1), source(2)) : Terms{};
      case set:
      case setp: return number;
      default: break;
    }
    Terms terms = number;
    for (std::size_t i = 1; opcode.is_pure && i < instruction.operands.size(); ++i)
      terms = sum(terms, doubted(source(i)));
    return {true, terms.all, terms.doubtful};
  }

  bool assign(const Instruction& instruction, const Operand& result, std::size_t element = 0) {
    bool has_changed = false;
    for (std::size_t i = 0; i < result.elements.size(); ++i) has_changed |= assign(instruction, result.elements[i], i);
    if (!result.is(Kind::reg)) return has_changed;
    Terms& held = result_.registers[result.index];
    const Terms now = either(held, computed(instruction, element));
    return now.is_set && std::exchange(held, now) != now;
  }

  const Routine& routine_;
  const Function& function_;
  Provenance& result_;
  std::uint64_t parameters_ = 0;
  LocalBytes frame_;
  /// Of the local arrays, and the end of the last.
  std::set<std::uint32_t> starts_;
};

}  // namespace

const Provenance& Provenance::of(const Routine& routine) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (routine.provenance) return *routine.provenance;
  const auto made = std::make_shared<Provenance>();
  Tracer(routine, *made).run();
  return *(routine.provenance = made);
}

Provenance::Terms Provenance::terms_of(const Operand& address) const {
  const Operand& base = address.elements[0];
  return base.is(Kind::reg)                 ? registers[base.index]
         : base.is(Kind::function_variable) ? own_variables[base.index]
         : base.is(Kind::module_variable)   ? module_variables[base.index]
                                            : Terms{};
}

}  // namespace ptxact::executor
