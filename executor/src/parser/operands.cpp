#include "operands.hpp"

#include <fmt/core.h>

#include <utility>

#include "constants.hpp"
#include "ptxact/executor/parser.hpp"

namespace ptxact::executor::parser {
namespace {

using Kind = Operand::Kind;

Operand make(Kind kind, std::uint32_t index = 0) {
  Operand operand;
  operand.kind = kind;
  operand.index = index;
  return operand;
}

bool is_name(const Token& token) { return token.kind == Token::Kind::word && token.text != "WARP_SZ"; }

/// `b0`, `h10`, `b3210`.
bool is_video_selector(std::string_view text) {
  return text.size() > 1 && (text[0] == 'b' || text[0] == 'h') &&
         text.find_first_not_of("01234567", 1) == std::string_view::npos;
}

Operand address_of(Operand base) {
  Operand address = make(Kind::address);
  address.value = std::exchange(base.value, 0);
  address.elements.push_back(std::move(base));
  return address;
}

}  // namespace

std::uint32_t OperandReader::register_of(const Symbol& symbol, const Token& name) {
  std::vector<Register>& registers = function_.registers;
  const auto [it, is_new] = registers_.try_emplace(std::uint64_t{symbol.index} << 32 | symbol.member,
                                                   static_cast<std::uint32_t>(registers.size()));
  if (!is_new) return it->second;
  if (registers.size() + symbol.lanes > limits::registers) {
    fail(name.position, fmt::format("the function passes the limit of {} registers", limits::registers));
  }
  for (std::uint32_t lane = 0; lane < symbol.lanes; ++lane) {
    registers.push_back({std::string(name.text), symbol.type});
    if (symbol.lanes > 1) registers.back().name += fmt::format("_{}", lane);
  }
  return it->second;
}

Operand OperandReader::use_label(const Token& name) {
  label_uses.push_back({name, scope});
  return make(Kind::label, static_cast<std::uint32_t>(label_uses.size() - 1));
}

Operand OperandReader::read_register(const Symbol& symbol, const Token& name, std::string_view suffix) {
  Operand operand = make(Kind::reg, register_of(symbol, name));
  if (symbol.lanes > 1 && suffix.empty()) {
    Operand vector = make(Kind::vector);
    for (std::uint32_t lane = 0; lane < symbol.lanes; ++lane) {
      vector.elements.push_back(make(Kind::reg, operand.index + lane));
    }
    return vector;
  }
  if (symbol.lanes > 1) {
    const std::size_t letter = suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix) : std::string_view::npos;
    if (letter == std::string_view::npos || letter % 4 >= symbol.lanes) {
      fail(name.position, fmt::format("{} has no element {}", quoted(name.text), quoted(suffix)));
    }
    operand.index += letter % 4;
  } else if (!suffix.empty()) {
    if (!is_video_selector(suffix)) {
      fail(name.position, fmt::format("{} has no part {}", quoted(name.text), quoted(suffix)));
    }
    operand.text = suffix;
  }
  operand.value = read_offset(context_.lexer);
  return operand;
}

/// `array[index + 1]`. Instructions that work out its address are put before the current one.
Operand OperandReader::read_element_by_register(Operand array, std::uint64_t element_bytes) {
  const Position position = context_.lexer.peek().position;
  const Lexer::Nested nested(context_.lexer);
  Operand index = read_name();
  context_.lexer.expect("]");
  const int bits = index.is(Kind::reg) ? function_.registers[index.index].type.bits : 0;
  if (bits != 32 && bits != 64) fail(position, "an index must be a constant, or a register of 32 or 64 bits");
  const bool is_value = is_in(Mnemonic::mov) || is_in(Mnemonic::cvta);
  if (!is_value && instruction_->decoded->space == Space::generic)
    fail(position, "an index in a register is supported only with a state space");

  Operand address = make(Kind::reg, static_cast<std::uint32_t>(function_.registers.size()));
  function_.registers.push_back({"%element", {DataType::Kind::bits, 64}});
  const auto add = [&](std::string_view opcode, std::vector<Operand> operands) {
    function_.body.emplace_back(opcode, std::move(operands), std::nullopt, position, instruction_->source);
  };
  const std::uint64_t offset = std::exchange(index.value, 0) * element_bytes;
  add("mov.u64", {address, std::move(array)});
  add(bits == 64 ? "mad.lo.s64" : "mad.wide.s32",
      {address, index, {.kind = Kind::integer, .value = element_bytes}, address});
  address.value = offset;
  return is_value ? address : address_of(address);
}

Operand OperandReader::read_variable(const Symbol& symbol) {
  Lexer& lexer = context_.lexer;
  Operand operand = make(symbol.kind, symbol.index + symbol.member);
  if (!lexer.accept("[")) {
    operand.value = read_offset(lexer);
    return operand;
  }
  const std::uint64_t element_bytes = std::uint64_t{symbol.type.bits} / 8 * symbol.lanes;
  if (is_name(lexer.peek())) return read_element_by_register(std::move(operand), element_bytes);
  operand.value = read_integer(lexer) * element_bytes;
  lexer.expect("]");
  if (is_in(Mnemonic::mov) || is_in(Mnemonic::cvta)) return operand;
  return address_of(std::move(operand));
}

Operand OperandReader::read_name() {
  const Token token = context_.lexer.take();
  if (token.text == "_") return make(Kind::sink);
  const std::size_t dot = token.text.find('.');
  const Token name{token.kind, token.text.substr(0, dot), token.position};
  const std::string_view suffix = dot == std::string_view::npos ? "" : token.text.substr(dot + 1);
  const auto symbol = is_in(Mnemonic::bra) ? std::nullopt : context_.symbols.find(name.text);
  if (!symbol && (is_in(Mnemonic::bra) || !token.text.starts_with('%'))) return use_label(token);
  if (!symbol) {
    Operand special = make(Kind::special);
    special.text = token.text;
    special.value = read_offset(context_.lexer);
    return special;
  }
  if (symbol->kind == Kind::reg) return read_register(*symbol, name, suffix);
  if (!suffix.empty()) fail(token.position, fmt::format("{} has no part {}", quoted(name.text), quoted(suffix)));
  return symbol->kind == Kind::function ? make(Kind::function, symbol->index) : read_variable(*symbol);
}

Operand OperandReader::read_group(Kind kind, std::string_view close) {
  Lexer& lexer = context_.lexer;
  const Lexer::Nested nested(lexer);
  Operand group = make(kind);
  if (kind == Kind::list && lexer.accept(close)) return group;
  do {
    group.elements.push_back(read_operand());
  } while (lexer.accept(","));
  lexer.expect(close);
  return group;
}

Operand OperandReader::read_address() {
  const Position position = context_.lexer.take().position;
  Operand address = read_group(Kind::address, "]");
  Operand& base = address.elements[0];
  const bool is_variable = base.is(Kind::module_variable) || base.is(Kind::function_variable);
  if (base.is(Kind::special)) fail(position, quoted(base.text) + " is not a declared register");
  // A label here is a name that nothing declares, which is reported with the other labels.
  if (!is_variable && !base.is(Kind::reg) && !base.is(Kind::integer) && !base.is(Kind::label)) {
    fail(position, "an address starts with a register, a variable or an integer");
  }
  address.value = std::exchange(base.value, 0);
  context_.lexer.accept(".unified");
  return address;
}

Operand OperandReader::read_operand() {
  Lexer& lexer = context_.lexer;
  if (is_name(lexer.peek())) return read_name();
  if (lexer.at("[")) return read_address();
  if (lexer.accept("{")) return read_group(Kind::vector, "}");
  if (is_in(Mnemonic::call) && lexer.accept("(")) return read_group(Kind::list, ")");
  if ((lexer.at("!") || lexer.at("-")) && is_name(lexer.peek_second())) {
    lexer.take();
    Operand operand = read_name();
    operand.negated = true;
    return operand;
  }
  if (!lexer.at(Token::Kind::number) && !lexer.at("WARP_SZ") && !lexer.at("(") && !lexer.at("-") && !lexer.at("+") &&
      !lexer.at("!") && !lexer.at("~")) {
    lexer.fail_expecting("an operand");
  }
  return read_constant(lexer);
}

void OperandReader::read_operands(Instruction& instruction) {
  Lexer& lexer = context_.lexer;
  instruction_ = &instruction;
  if (!lexer.at(";")) {
    instruction.operands.reserve(3);
    do {
      Operand operand = read_operand();
      if (lexer.accept("|")) {
        Operand pair = make(Kind::pair);
        pair.elements = {std::move(operand), read_operand()};
        operand = std::move(pair);
      }
      instruction.operands.push_back(std::move(operand));
    } while (lexer.accept(","));
  }
  instruction_ = nullptr;
  if (!lexer.accept(";")) lexer.fail_expecting("',' or ';'");
}

Guard OperandReader::read_guard() {
  Lexer& lexer = context_.lexer;
  const bool negated = lexer.accept("!");
  const Token name = lexer.expect_name();
  const auto symbol = context_.symbols.find(name.text);
  if (!symbol || symbol->kind != Kind::reg || symbol->type.kind != DataType::Kind::predicate) {
    fail(name.position, quoted(name.text) + " is not a predicate register");
  }
  return {register_of(*symbol, name), negated};
}

}  // namespace ptxact::executor::parser
