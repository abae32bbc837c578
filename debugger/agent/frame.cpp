#include "frame.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "symbols/names.hpp"

namespace ptxact::debugger {
namespace {

using Kind = SourceType::Kind;

/// The floating-point type that an instruction gives its result, or reads its sources as. Null if it has none.
const SourceType* real_type_in(std::string_view instruction, bool is_result) {
  constexpr std::pair<std::string_view, std::string_view> types[] = {{"f32", "float"},
                                                                     {"f64", "double"},
                                                                     {"f16", "__half"},
                                                                     {"f16x2", "__half2"},
                                                                     {"bf16", "__nv_bfloat16"},
                                                                     {"bf16x2", "__nv_bfloat162"},
                                                                     {"e4m3x2", "__nv_fp8x2_e4m3"},
                                                                     {"e5m2x2", "__nv_fp8x2_e5m2"}};
  if (instruction.starts_with('@')) instruction.remove_prefix(instruction.find(' ') + 1);
  std::string_view opcode = instruction.substr(0, instruction.find(' '));
  // A matrix instruction has a type for each operand.
  if (opcode.find("mma") != std::string_view::npos && !is_result) return nullptr;
  const std::size_t dropped = opcode.starts_with("mma")     ? 3
                              : opcode.starts_with("wgmma") ? 2
                              : opcode.starts_with("cvt")   ? 1
                                                            : 0;
  for (std::size_t i = 0; is_result && i < dropped; ++i) opcode = opcode.substr(0, opcode.rfind('.'));
  const auto* const found =
      std::ranges::find(types, opcode.substr(opcode.rfind('.') + 1), [](const auto& pair) { return pair.first; });
  return found == std::end(types) ? nullptr : standard_type(found->second);
}

/// Many registers are declared as plain bits, so their type is that of the first instruction that says more.
const SourceType& type_of_register(FunctionMap& map, std::uint32_t index) {
  using enum executor::DataType::Kind;
  const executor::DataType declared = map.function().registers[index].type;
  if (declared.kind == predicate) return *standard_type("bool");
  const std::uint64_t size = std::min(declared.bits / 8, 8);
  const auto is_it = [&](const executor::Operand& operand) {
    return operand.is(executor::Operand::Kind::reg) && operand.index == index;
  };
  for (const std::uint32_t user : map.users_of(index)) {
    const std::vector<executor::Operand>& operands = map.function().body[user].operands;
    const auto names_it = [&](const executor::Operand& operand) {
      return is_it(operand) ||
             (operand.is(executor::Operand::Kind::vector) && std::ranges::any_of(operand.elements, is_it));
    };
    const auto operand = std::ranges::find_if(operands, names_it);
    const SourceType* const type =
        operand == operands.end() ? nullptr : real_type_in(map.text(user), operand == operands.begin());
    if (type != nullptr && type->size == size) return *type;
  }
  if (declared.kind == floating && size >= 4) return *standard_type(size == 4 ? "float" : "double");
  return *standard_type(fmt::format("{}int{}_t", declared.kind == unsigned_integer ? "u" : "", 8 * size));
}

Value vector_of(Point point) {
  return {.type = standard_type("uint3"),
          .bytes = std::string(reinterpret_cast<const char*>(point.data()), sizeof point)};
}

}  // namespace

Point point_of(executor::Dim3 size) { return {size.x, size.y, size.z}; }

Place Frame::place() const {
  return {short_name(instance->symbol), map->path(source), source.line, map->address(call.instruction),
          map->text(call.instruction)};
}

Frame frame_at(KernelMap& kernel, std::size_t function, const Site& site) {
  return {{function, site.instruction}, &kernel.function(function), site.instance, site.source};
}

Stack stack_of(KernelMap& kernel, const executor::ThreadGroup& group) {
  Stack stack;
  for (const executor::Call& call : group.calls) {
    FunctionMap& map = kernel.function(call.function);
    if (map.function().body.empty()) continue;
    const Origin& origin = map.origin(call.instruction);
    SourceLine source = origin.source;
    for (const Instance* one = origin.instance; one != nullptr; source = one->call, one = one->caller)
      stack.push_back({call, &map, one, source});
  }
  std::ranges::reverse(stack);
  return stack;
}

std::size_t common_depth(const Stack& x, const Stack& y) {
  return std::ranges::mismatch(x, y, {}, &Frame::instance, &Frame::instance).in1 - x.begin();
}

std::vector<const Scope*> FrameView::scopes() const {
  std::vector<const Scope*> all;
  const std::uint32_t address = frame_.map->address(frame_.call.instruction);
  for (const Scope* scope = frame_.instance->scope; scope != nullptr && (all.empty() || scope->function.empty());
       scope = scope->inner_at(address))
    all.insert(all.begin(), scope);
  return all;
}

std::optional<Value> FrameView::find(const std::string& name) {
  if (std::optional<Value> built_in = find_built_in(name)) return built_in;
  has_seen_own_values_ = true;
  if (name.starts_with('$')) return find_dollar(name);
  if (name.starts_with("::")) return find_global(std::string_view(name).substr(2));
  if (std::optional<Value> local = find_local(name)) return local;
  // A member of the object, or of the one that a lambda has captured.
  for (std::optional<Value> object = find_local("this"); object && object->absence.empty() &&
                                                         object->plain().kind == Kind::pointer &&
                                                         object->plain().target->plain().kind == Kind::structure;) {
    const Value structure = element_of(*object, 0, *this);
    if (std::optional<Value> member = find_member(structure, name, *this)) return member;
    object = find_member(structure, "this", *this);
  }
  if (std::optional<Value> global = find_global(name)) return global;
  const auto enumerator = frame_.map->dwarf().find_enumerator(name);
  return enumerator ? std::optional(value_of(*enumerator->first, enumerator->second)) : std::nullopt;
}

std::string FrameView::explain_missing(const std::string& name) {
  if (name.starts_with('$')) return fmt::format("There is no register or earlier value named {} here.", name);
  const std::string why = frame_.map->why_no_variables();
  return fmt::format("No symbol \"{}\" in current context.{}{}", name, why.empty() ? "" : " ", why);
}

std::optional<Value> FrameView::find_built_in(const std::string& name) {
  if (name == "blockIdx") return vector_of(point_of(block_.index()));
  if (name == "blockDim") return vector_of(point_of(launch_.block));
  if (name == "gridDim") return vector_of(point_of(launch_.grid));
  if (name == "warpSize") return value_of(integer_type(4, true), 32);
  if (name != "threadIdx") return std::nullopt;
  has_seen_own_values_ = true;
  return vector_of(point_at(point_of(launch_.block), thread_));
}

std::optional<Value> FrameView::find_local(const std::string& name) {
  const SourceVariable* found = nullptr;
  for (const Scope* const scope : scopes()) {
    for (const SourceVariable& variable : scope->variables) {
      // One that is declared further down does not yet hide an outer one.
      if (variable.name == name && (found == nullptr || found->line > frame_.source.line)) found = &variable;
    }
  }
  return found != nullptr ? std::optional(value_of_variable(*found)) : std::nullopt;
}

/// Each instance of a template has its own, of which this kernel can reach one.
std::optional<Value> FrameView::find_global(std::string_view name) {
  std::optional<Value> best;
  for (const SourceVariable& variable : frame_.map->dwarf().globals()) {
    if (!names_entity(name, variable.name)) continue;
    const Value value = value_of_variable(variable);
    if (!best || (value.absence.empty() && (!best->absence.empty() || variable.name == name))) best = value;
  }
  return best;
}

std::optional<Value> FrameView::find_dollar(const std::string& name) {
  if (name == "$laneid" || name == "$warpid")
    return value_of(integer_type(4, true), name == "$laneid" ? thread_ % 32 : thread_ / 32);
  if (name == "$" && !history_.empty()) return history_.rbegin()->second.first;
  for (const auto& [number, entry] : history_) {
    if (name == fmt::format("${}", number)) return entry.first;
  }
  const std::optional<std::uint32_t> index = frame_.map->find_register('%' + name.substr(1));
  return index ? std::optional(register_value(*index)) : std::nullopt;
}

Value FrameView::register_value(std::uint32_t index) {
  const SourceType& type = type_of_register(*frame_.map, index);
  const std::optional<std::uint64_t> bits = block_.read_register(thread_, frame_.call, index);
  Value value = value_of(type, bits.value_or(0));
  value.is_register = true;
  if (!bits) value.absence = "optimized out";
  if (!frame_.map->may_be_written(index, frame_.call.instruction)) value.absence = "not set yet";
  return value;
}

std::optional<Value> FrameView::value_at_symbol(const std::string& name, const SourceType& type) {
  if (const std::optional<std::uint64_t> held = block_.held_value(thread_, frame_.call, name))
    return value_of(type, *held);
  const std::optional<std::uint64_t> address = block_.address_of(frame_.call, name);
  if (!address) return std::nullopt;
  const SourceType& plain = type.plain();
  if (plain.kind != Kind::array || plain.length != 0 || plain.target->plain().size == 0) return Value{&type, address};
  // `extern __shared__` has the size that the launch gave it.
  return Value{&array_of(*plain.target, launch_.dynamic_shared_bytes / plain.target->plain().size), address};
}

std::optional<Value> FrameView::run(std::span<const Operation> operations, const SourceType& type) {
  using enum Operation::Kind;
  if (operations.empty()) return std::nullopt;
  if (operations.size() == 1 && operations[0].kind == symbol && operations[0].number == 0)
    return value_at_symbol(operations[0].name, type);
  std::optional<std::uint64_t> top;
  bool is_address = true;
  for (const Operation& operation : operations) {
    if (operation.kind == reg || operation.kind == Operation::Kind::read) {
      const std::optional<std::uint32_t> index = frame_.map->find_register(operation.name);
      top = index ? block_.read_register(thread_, frame_.call, *index) : std::nullopt;
    }
    if (operation.kind == symbol) top = block_.address_of(frame_.call, operation.name);
    if (operation.kind == constant) top = 0;
    if (!top || operation.kind == unsupported) return std::nullopt;
    if (operation.kind == load) top = bits_of({&integer_type(8, false), top}, *this);
    is_address &= operation.kind != reg && operation.kind != is_value;
    *top += operation.number;
  }
  if (!is_address && type.plain().size > 8) return std::nullopt;
  return is_address ? Value{&type, top} : value_of(type, top.value_or(0));
}

Value FrameView::value_of_variable(const SourceVariable& variable) try {
  const SourceType& type = frame_.map->dwarf().type_at(variable.type);
  const auto [home, is_unset] = frame_.map->whereabouts(variable, frame_.call.instruction);
  Value absent{.type = &type, .absence = is_unset ? "not set yet" : "optimized out"};
  if (home == nullptr) return absent;
  std::span<const Operation> rest = home->operations;
  if (rest.empty() || rest.back().kind != Operation::Kind::piece) return run(rest, type).value_or(absent);
  Value whole{&type};
  while (!rest.empty()) {
    const std::size_t length = std::ranges::find(rest, Operation::Kind::piece, &Operation::kind) - rest.begin();
    const std::optional<Value> piece = run(rest.first(length), array_of(*standard_type("char"), rest[length].number));
    if (!piece) return absent;
    whole.bytes += loaded(*piece, *this).bytes;
    rest = rest.subspan(length + 1);
  }
  return whole.bytes.size() == type.plain().size ? whole : absent;
} catch (const Refusal&) {
  return {.type = &frame_.map->dwarf().type_at(variable.type), .absence = "unreadable"};
}

std::vector<NamedValue> FrameView::arguments() {
  std::vector<NamedValue> all;
  if (frame_.instance->scope == nullptr) return all;
  for (const SourceVariable& variable : frame_.instance->scope->variables) {
    if (variable.is_parameter && !variable.name.empty()) all.emplace_back(variable.name, value_of_variable(variable));
  }
  return all;
}

std::vector<NamedValue> FrameView::locals() {
  std::vector<NamedValue> all;
  for (const Scope* const scope : scopes()) {
    for (const SourceVariable& variable : scope->variables) {
      if (!variable.is_parameter && !variable.name.empty())
        all.emplace_back(variable.name, value_of_variable(variable));
    }
  }
  // The DWARF has `extern __shared__` variables outside the function that declares them.
  for (const SourceVariable& variable : frame_.map->dwarf().globals()) {
    const bool has_symbol = variable.homes.size() == 1 && variable.homes[0].operations.size() == 1;
    if (has_symbol && frame_.instance->caller == nullptr &&
        frame_.map->uses_shared(variable.homes[0].operations[0].name))
      all.emplace_back(variable.name, value_of_variable(variable));
  }
  return all;
}

std::vector<NamedValue> FrameView::registers() {
  std::vector<NamedValue> all;
  const std::vector<executor::Register>& declared = frame_.map->function().registers;
  for (std::uint32_t i = 0; i < declared.size(); ++i) {
    if (Value value = register_value(i); value.absence.empty()) all.emplace_back(declared[i].name, std::move(value));
  }
  return all;
}

std::optional<Value> FrameView::result() {
  const executor::Function& function = frame_.map->function();
  if (frame_.instance->scope == nullptr || frame_.instance->caller != nullptr || function.result_count != 1)
    return std::nullopt;
  return value_at_symbol(function.variables.front().name,
                         frame_.map->dwarf().type_at(frame_.instance->scope->result_type));
}

}  // namespace ptxact::debugger
