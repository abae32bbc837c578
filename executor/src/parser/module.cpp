#include "ptxact/executor/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "isa/opcode.hpp"

namespace ptxact::executor {
namespace {

using Kind = Operand::Kind;

struct Printer {
  const Function& function;
  const Module& module;

  std::string join(std::span<const Operand> operands, std::string_view separator = ", ") const {
    std::string text;
    for (const Operand& operand : operands) {
      if (&operand != operands.data()) text += separator;
      text += print(operand);
    }
    return text;
  }

  static std::string offset(const Operand& operand) {
    return operand.value == 0 ? "" : fmt::format("+{}", static_cast<std::int64_t>(operand.value));
  }

  std::string print_register(const Operand& operand) const {
    const Register& reg = function.registers[operand.index];
    const char* const negation = reg.type.kind == DataType::Kind::predicate ? "!" : "-";
    return fmt::format("{}{}{}{}{}", operand.negated ? negation : "", reg.name, operand.text.empty() ? "" : ".",
                       operand.text, offset(operand));
  }

  std::string print(const Operand& operand) const {
    const std::span elements(operand.elements);
    switch (operand.kind) {
      case Kind::reg: return print_register(operand);
      case Kind::special: return operand.text + offset(operand);
      case Kind::integer: return std::to_string(static_cast<std::int64_t>(operand.value));
      case Kind::f32: return fmt::format("0f{:08X}", operand.value);
      case Kind::f64: return fmt::format("0d{:016X}", operand.value);
      case Kind::module_variable: return module.variables[operand.index].name + offset(operand);
      case Kind::function_variable: return function.variables[operand.index].name + offset(operand);
      case Kind::function: return module.functions[operand.index].name;
      case Kind::label: return function.labels[operand.index].name;
      case Kind::branch_targets:
      case Kind::call_targets: return fmt::format("targets{}", operand.index);
      case Kind::prototype: return fmt::format("prototype{}", operand.index);
      case Kind::sink: return "_";
      case Kind::address:
        return fmt::format("[{}{}{}{}]", print(elements[0]), offset(operand), elements.size() > 1 ? ", " : "",
                           join(elements.subspan(1)));
      case Kind::vector: return "{" + join(elements) + "}";
      case Kind::list: return "(" + join(elements) + ")";
      case Kind::pair: return join(elements, "|");
    }
    return {};
  }
};

}  // namespace

std::uint64_t Operand::bits_as(DataType type) const {
  if (is(Kind::f64) && type.bits == 32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(value)));
  }
  return value;
}

Instruction::Instruction(std::string_view spelling, std::vector<Operand> its_operands, std::optional<Guard> its_guard,
                         Position its_position, SourceLocation its_source)
    : decoded(decode_opcode(spelling)),
      operands(std::move(its_operands)),
      guard(its_guard),
      position(its_position),
      source(its_source) {}

std::string Module::describe(SourceLocation location) const {
  const auto file = std::ranges::find(files, location.file, &SourceFile::number);
  if (location.line == 0 || file == files.end()) return {};
  const std::string call = describe({location.calling_file, location.calling_line});
  return fmt::format("{}:{}{}{}", file->path, location.line, call.empty() ? "" : ", inlined at ", call);
}

std::string to_text(const Operand& operand, const Function& function, const Module& module) {
  return Printer{function, module}.print(operand);
}

std::string to_text(const Instruction& instruction, const Function& function, const Module& module) {
  std::string text;
  if (const auto& guard = instruction.guard) {
    text = fmt::format("@{}{} ", guard->negated ? "!" : "", function.registers[guard->reg].name);
  }
  text += instruction.decoded->text;
  if (!instruction.operands.empty()) text += " " + Printer{function, module}.join(instruction.operands);
  return text;
}

}  // namespace ptxact::executor
