#include "expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "operators.hpp"

namespace ptxact::debugger {
namespace {

using Kind = SourceType::Kind;

constexpr std::size_t most_tokens = 1000;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
}
bool is_name(std::string_view token) {
  return !token.empty() && ((is_in_name(token[0]) && !is_digit(token[0])) || token.starts_with("::"));
}
bool is_number(std::string_view text) {
  return !text.empty() && (is_digit(text[0]) || (text.size() > 1 && text[0] == '.' && is_digit(text[1])));
}
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

std::size_t token_length(std::string_view text) {
  std::size_t end = 0;
  if (is_number(text)) {
    const std::string_view exponents = text.starts_with("0x") ? "pP" : "eE";
    const auto is_sign = [&] { return (text[end] == '+' || text[end] == '-') && exponents.find(text[end - 1]) < 2; };
    while (end < text.size() && (is_in_name(text[end]) || text[end] == '.' || is_sign())) ++end;
    return end;
  }
  while (end < text.size() && (is_in_name(text[end]) || text.substr(end, 2) == "::")) end += text[end] == ':' ? 2 : 1;
  if (end != 0) return end;
  if (text.size() >= 3 && text[0] == '\'' && text[2] == '\'') return 3;
  return is_one_of(text.substr(0, 2), {"->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"}) ? 2 : 1;
}

std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  for (std::size_t start = 0; (start = text.find_first_not_of(" \t\r\n")) != std::string_view::npos;) {
    text.remove_prefix(start);
    text.remove_prefix(tokens.emplace_back(text.substr(0, token_length(text))).size());
  }
  if (tokens.size() > most_tokens) throw Refusal(fmt::format("An expression may have at most {} tokens.", most_tokens));
  return tokens;
}

std::optional<Value> real_from(std::string_view digits, std::chars_format format) {
  double real = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), real, format);
  if (error != std::errc() || !is_one_of({end, digits.end()}, {"", "f", "F"})) return std::nullopt;
  return real_value(*standard_type(end == digits.end() ? "double" : "float"), real);
}

std::optional<Value> integer_from(std::string_view digits, int base) {
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), bits, base);
  const std::string_view suffix(end, digits.end());
  if (error != std::errc() || suffix.find_first_not_of("uUlL") != std::string_view::npos) return std::nullopt;
  const bool says_unsigned = suffix.find_first_of("uU") != std::string_view::npos;
  const bool is_long =
      suffix.find_first_of("lL") != std::string_view::npos || (bits >> (says_unsigned || base != 10 ? 32 : 31)) != 0;
  return value_of(integer_type(is_long ? 8 : 4, !says_unsigned && (bits >> (is_long ? 63 : 31)) == 0), bits);
}

Value number_from(std::string_view token) {
  const bool is_hex = token.starts_with("0x") || token.starts_with("0X");
  const bool is_binary = token.starts_with("0b");
  const std::string_view digits = token.substr(is_hex || is_binary ? 2 : 0);
  const std::optional<Value> number =
      digits.find_first_of(is_hex ? ".pP" : ".eE") != std::string_view::npos
          ? real_from(digits, is_hex ? std::chars_format::hex : std::chars_format::general)
          : integer_from(digits, is_hex            ? 16
                                 : is_binary       ? 2
                                 : token[0] == '0' ? 8
                                                   : 10);
  if (!number) throw Refusal(fmt::format("Invalid number \"{}\".", token));
  return *number;
}

Expression constant(Value value) {
  return [value = std::move(value)](Surroundings&) { return value; };
}

/// As in gdb, `.` and `->` both take a structure or a pointer to one.
Value member_named(const Value& given, const std::string& name, Surroundings& around) {
  Value structure = referent(given, around);
  if (structure.plain().kind == Kind::pointer) structure = element_of(structure, 0, around);
  if (std::optional<Value> member = find_member(structure, name, around)) return *member;
  throw Refusal(fmt::format("There is no member named {} in {}.", name, structure.type->name));
}

class Parser {
 public:
  Parser(const std::string& text, Surroundings& around) : tokens_(tokens_of(text)), around_(around) {}

  Expression read_all() {
    next_ = 0;
    Expression whole = read_choice();
    if (!is_at_end()) fail();
    return whole;
  }

  bool is_at_end() const { return next_ == tokens_.size(); }

  /// Null, and nothing is taken, if no type comes next.
  const SourceType* read_type() {
    const std::size_t start = next_;
    std::string name;
    for (; is_name(peek()); ++next_) {
      const bool is_ignored = is_one_of(peek(), {"const", "volatile", "struct", "class", "union", "enum"}) ||
                              (peek() == "int" && (name.ends_with("long") || name.ends_with("short")));
      if (!is_ignored) name += (name.empty() ? "" : " ") + peek();
    }
    const SourceType* type = name.empty() || around_.find(name) ? nullptr : standard_type(name);
    if (type == nullptr && !name.empty() && !around_.find(name)) type = around_.find_type(name);
    if (type == nullptr) {
      next_ = start;
      return nullptr;
    }
    for (; accept("*"); accept("const")) type = &pointer_to(*type);
    return type;
  }

 private:
  std::string peek() const { return is_at_end() ? "" : tokens_[next_]; }
  bool accept(std::string_view token) { return peek() == token && ++next_ != 0; }
  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  [[noreturn]] void fail() const {
    if (is_one_of(peek(), {"=", "++", "--"}))
      throw Refusal("The debugger changes nothing, so that a program's results stay the GPU's. To compare, write ==.");
    if (peek() == "(") throw Refusal("The program's functions cannot be called.");
    throw Refusal(is_at_end() ? "A syntax error in expression: it ends too soon."
                              : fmt::format("A syntax error in expression, near `{}'.", peek()));
  }

  Expression read_choice() {
    Expression condition = read_binary(1);
    if (!accept("?")) return condition;
    const Expression if_true = read_choice();
    expect(":");
    return [condition, if_true, if_false = read_choice()](Surroundings& around) {
      return is_true(condition(around), around) ? if_true(around) : if_false(around);
    };
  }

  /// 0 for what is no binary operator.
  static int precedence_of(std::string_view token) {
    int level = 0;
    for (const std::string_view symbols :
         {" || ", " && ", " | ", " ^ ", " & ", " == != ", " < > <= >= ", " << >> ", " @ ", " + - ", " * / % "}) {
      ++level;
      if (symbols.find(fmt::format(" {} ", token)) != std::string_view::npos) return level;
    }
    return 0;
  }

  Expression read_binary(int lowest) {
    Expression left = read_unary();
    for (int level = 0; (level = precedence_of(peek())) >= lowest;) {
      const std::string symbol = tokens_[next_++];
      left = [symbol, first = std::move(left), second = read_binary(level + 1)](Surroundings& around) {
        const Value x = first(around);
        if (symbol != "&&" && symbol != "||") return apply(symbol, x, second(around), around);
        const bool is_decided = is_true(x, around) == (symbol == "||");
        return cast(is_decided ? x : second(around), *standard_type("bool"), around);
      };
    }
    return left;
  }

  /// `(TYPE)`, or else null with nothing taken.
  const SourceType* read_type_in_parentheses() {
    const std::size_t start = next_;
    const SourceType* const type = accept("(") ? read_type() : nullptr;
    if (type != nullptr && accept(")")) return type;
    next_ = start;
    return nullptr;
  }

  Expression read_unary() {
    if (is_one_of(peek(), {"+", "-", "~", "!", "*", "&"})) {
      const char symbol = tokens_[next_++].front();
      return [symbol, operand = read_unary()](Surroundings& around) { return apply(symbol, operand(around), around); };
    }
    if (accept("sizeof")) {
      const SourceType* const type = read_type_in_parentheses();
      return [operand = type != nullptr ? constant({type, 0}) : read_unary()](Surroundings& around) {
        return value_of(integer_type(8, false), referent(operand(around), around).plain().size);
      };
    }
    if (const SourceType* const type = read_type_in_parentheses())
      return [type, operand = read_unary()](Surroundings& around) { return cast(operand(around), *type, around); };
    return read_postfix();
  }

  Expression read_postfix() {
    for (Expression whole = read_primary();;) {
      if (accept("[")) {
        whole = [array = std::move(whole), index = read_choice()](Surroundings& around) {
          return element_of(referent(array(around), around), index_of(index(around), around), around);
        };
        expect("]");
      } else if (accept(".") || accept("->")) {
        if (!is_name(peek())) fail();
        whole = [structure = std::move(whole), name = tokens_[next_++]](Surroundings& around) {
          return member_named(structure(around), name, around);
        };
      } else {
        return whole;
      }
    }
  }

  Expression read_primary() {
    if (accept("(")) {
      Expression inner = read_choice();
      expect(")");
      return inner;
    }
    // A register may be written as the PTX has it.
    const std::string prefix = accept("%") ? "$" : "";
    if (!is_name(peek()) && !is_number(peek()) && !(peek().size() == 3 && peek()[0] == '\'')) fail();
    const std::string token = prefix + tokens_[next_++];
    if (token[0] == '\'') return constant(value_of(*standard_type("char"), static_cast<std::uint8_t>(token[1])));
    if (is_number(token)) return constant(number_from(token));
    if (token == "true" || token == "false") return constant(value_of(*standard_type("bool"), token == "true" ? 1 : 0));
    if (token == "nullptr" || token == "NULL") return constant(value_of(pointer_to(*standard_type("void")), 0));
    if (is_one_of(token, {"isnan", "isinf", "isfinite", "abs", "fabs", "fabsf"}) && peek() == "(")
      return [token, argument = read_primary()](Surroundings& around) { return call(token, argument(around), around); };
    return [token](Surroundings& around) {
      if (std::optional<Value> value = around.find(token)) return *value;
      throw Refusal(around.explain_missing(token));
    };
  }

  std::vector<std::string> tokens_;
  std::size_t next_ = 0;
  Surroundings& around_;
};

}  // namespace

Expression parse_expression(const std::string& text, Surroundings& around) { return Parser(text, around).read_all(); }

const SourceType& type_of(const std::string& text, Surroundings& around) {
  Parser parser(text, around);
  const SourceType* const type = parser.read_type();
  return type != nullptr && parser.is_at_end() ? *type : *parser.read_all()(around).type;
}

}  // namespace ptxact::debugger
