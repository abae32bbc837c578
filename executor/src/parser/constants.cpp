#include "constants.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <limits>
#include <optional>

namespace ptxact::executor::parser {
namespace {

struct Constant {
  enum class Type : std::uint8_t { s64, u64, f32, f64 };

  Type type = Type::s64;
  std::uint64_t bits = 0;

  bool is_integer() const { return type == Type::s64 || type == Type::u64; }
  std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
};
using Type = Constant::Type;

Constant truth(bool holds) { return {Type::s64, holds ? 1U : 0U}; }
Constant real(double value) { return {Type::f64, std::bit_cast<std::uint64_t>(value)}; }

std::uint64_t digits(const Token& token, std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error == std::errc::result_out_of_range) fail(token.position, quoted(token.text) + " does not fit in 64 bits");
  if (error != std::errc{} || end != text.data() + text.size()) {
    fail(token.position, quoted(token.text) + " is not a number");
  }
  return value;
}

Constant decimal_float(const Token& token) {
  double value = 0;
  const char* const last = token.text.data() + token.text.size();
  const auto [end, error] = std::from_chars(last - token.text.size(), last, value);
  if (error == std::errc::result_out_of_range)
    fail(token.position, quoted(token.text) + " is outside the range of f64");
  if (error != std::errc{} || end != last) fail(token.position, quoted(token.text) + " is not a number");
  return real(value);
}

Constant literal(const Token& token) {
  std::string_view text = token.text;
  const int prefix = text.size() > 1 && text[0] == '0' ? text[1] | 32 : 0;
  if (prefix == 'f' || prefix == 'd') {
    const std::size_t wanted = prefix == 'f' ? 8 : 16;
    if (text.size() != 2 + wanted) fail(token.position, fmt::format("{} needs {} hex digits", quoted(text), wanted));
    return {prefix == 'f' ? Type::f32 : Type::f64, digits(token, text.substr(2), 16)};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) return decimal_float(token);
  const bool marked_unsigned = text.ends_with('U');
  if (marked_unsigned) text.remove_suffix(1);
  const std::uint64_t value = prefix == 'x'   ? digits(token, text.substr(2), 16)
                              : prefix == 'b' ? digits(token, text.substr(2), 2)
                                              : digits(token, text, text[0] == '0' ? 8 : 10);
  return {marked_unsigned || value >> 63 != 0 ? Type::u64 : Type::s64, value};
}

/// C's order. 0 for a token that is no binary operator.
int precedence(const Token& token) {
  if (token.kind != Token::Kind::symbol || token.text == "," || token.text == ";") return 0;
  constexpr std::pair<std::string_view, int> table[] = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [text, level] : table) {
    if (text == token.text) return level;
  }
  return 0;
}

template <typename Number>
std::optional<Constant> compare(std::string_view op, Number a, Number b) {
  if (op == "==") return truth(a == b);
  if (op == "!=") return truth(a != b);
  if (op == "<") return truth(a < b);
  if (op == ">") return truth(a > b);
  if (op == "<=") return truth(a <= b);
  if (op == ">=") return truth(a >= b);
  return std::nullopt;
}

Constant apply_to_floats(const Token& op, Constant left, Constant right) {
  if (left.type != Type::f64 || right.type != Type::f64) {
    fail(op.position, quoted(op.text) + " needs two integers or two f64 constants");
  }
  const auto a = std::bit_cast<double>(left.bits);
  const auto b = std::bit_cast<double>(right.bits);
  if (const auto compared = compare(op.text, a, b)) return *compared;
  if (op.text == "+") return real(a + b);
  if (op.text == "-") return real(a - b);
  if (op.text == "*") return real(a * b);
  if (op.text != "/") fail(op.position, quoted(op.text) + " needs integers");
  if (b == 0) fail(op.position, "this divides by zero");
  return real(a / b);
}

Constant divide(const Token& op, Constant a, Constant b, Type type) {
  if (b.bits == 0) fail(op.position, "this divides by zero");
  if (op.text == "%") return {Type::u64, a.bits % b.bits};
  if (type == Type::u64) return {type, a.bits / b.bits};
  if (b.as_signed() == -1) return {type, 0 - a.bits};
  return {type, static_cast<std::uint64_t>(a.as_signed() / b.as_signed())};
}

Constant apply(const Token& op, Constant a, Constant b) {
  if (!a.is_integer() || !b.is_integer()) return apply_to_floats(op, a, b);
  const Type type = a.type == Type::u64 || b.type == Type::u64 ? Type::u64 : Type::s64;
  const std::string_view name = op.text;
  const auto compared = type == Type::u64 ? compare(name, a.bits, b.bits) : compare(name, a.as_signed(), b.as_signed());
  if (compared) return *compared;
  if (name == "+") return {type, a.bits + b.bits};
  if (name == "-") return {type, a.bits - b.bits};
  if (name == "*") return {type, a.bits * b.bits};
  if (name == "&") return {type, a.bits & b.bits};
  if (name == "|") return {type, a.bits | b.bits};
  if (name == "^") return {type, a.bits ^ b.bits};
  if (name == "&&") return truth(a.bits != 0 && b.bits != 0);
  if (name == "||") return truth(a.bits != 0 || b.bits != 0);
  if (name == "/" || name == "%") return divide(op, a, b, type);
  const std::uint64_t shift = b.bits % 64;
  if (name == "<<") return {a.type, a.bits << shift};
  return {a.type, a.type == Type::u64 ? a.bits >> shift : static_cast<std::uint64_t>(a.as_signed() >> shift)};
}

Constant expression(Lexer& lexer);

Constant integer_only(Constant value, Position position) {
  if (!value.is_integer()) fail(position, "an integer is needed here");
  return value;
}

Constant unary(Lexer& lexer) {
  if (lexer.at(Token::Kind::number)) return literal(lexer.take());
  if (lexer.accept("WARP_SZ")) return {Type::s64, 32};
  const Lexer::Nested nested(lexer);
  const Position position = lexer.peek().position;
  if (lexer.accept("+")) return unary(lexer);
  if (lexer.accept("!")) return truth(integer_only(unary(lexer), position).bits == 0);
  if (lexer.accept("~")) return {Type::u64, ~integer_only(unary(lexer), position).bits};
  if (lexer.accept("-")) {
    const Constant value = unary(lexer);
    if (value.is_integer()) return {value.type, 0 - value.bits};
    return {value.type, value.bits ^ (std::uint64_t{1} << (value.type == Type::f32 ? 31 : 63))};
  }
  if (!lexer.accept("(")) lexer.fail_expecting("a constant");
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Type type = lexer.take().text == ".s64" ? Type::s64 : Type::u64;
    lexer.expect(")");
    return {type, integer_only(unary(lexer), position).bits};
  }
  const Constant value = expression(lexer);
  lexer.expect(")");
  return value;
}

Constant binary(Lexer& lexer, int least) {
  Constant left = unary(lexer);
  for (int level = precedence(lexer.peek()); level >= least; level = precedence(lexer.peek())) {
    const Token op = lexer.take();
    left = apply(op, left, binary(lexer, level + 1));
  }
  return left;
}

Constant expression(Lexer& lexer) {
  const Constant condition = binary(lexer, 1);
  if (!lexer.at("?")) return condition;
  const Lexer::Nested nested(lexer);
  const Position position = lexer.take().position;
  const Constant first = expression(lexer);
  lexer.expect(":");
  const Constant second = expression(lexer);
  if (first.is_integer() != second.is_integer()) fail(position, "'?' needs two integers or two floats to choose from");
  Constant chosen = integer_only(condition, position).bits != 0 ? first : second;
  if (first.type == Type::u64 || second.type == Type::u64) chosen.type = Type::u64;
  return chosen;
}

}  // namespace

Operand read_constant(Lexer& lexer) {
  const Constant value = expression(lexer);
  Operand operand;
  operand.kind = value.is_integer()        ? Operand::Kind::integer
                 : value.type == Type::f32 ? Operand::Kind::f32
                                           : Operand::Kind::f64;
  operand.value = value.bits;
  return operand;
}

std::uint64_t read_integer(Lexer& lexer) {
  const Position position = lexer.peek().position;
  return integer_only(expression(lexer), position).bits;
}

std::uint32_t read_count(Lexer& lexer) {
  const Token token = lexer.expect(Token::Kind::number, "a number");
  const std::uint64_t count = integer_only(literal(token), token.position).bits;
  if (count > std::numeric_limits<std::uint32_t>::max()) fail(token.position, quoted(token.text) + " is too large");
  return static_cast<std::uint32_t>(count);
}

std::uint64_t read_offset(Lexer& lexer) { return lexer.at("+") || lexer.at("-") ? read_integer(lexer) : 0; }

}  // namespace ptxact::executor::parser
