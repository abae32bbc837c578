#include "operators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>

namespace ptxact::debugger {
namespace {

using Kind = SourceType::Kind;

Value truth(bool holds) { return value_of(*standard_type("bool"), holds ? 1 : 0); }

Value address_of(const Value& value, const SourceType& pointee) {
  if (!value.address) throw Refusal("The value is not in memory, so it has no address.");
  return value_of(pointer_to(pointee), *value.address);
}

/// A number or a pointer. An array gives the address of its first element.
Value scalar(const Value& given, Surroundings& around) {
  const Value value = referent(given, around);
  const SourceType& type = value.plain();
  if (type.kind == Kind::array) return address_of(value, *type.target);
  if (type.kind == Kind::structure || type.kind == Kind::opaque)
    throw Refusal(fmt::format("A value of type {} is not a number.", value.type->name));
  if (type.size > 8) throw Refusal("Integers of 128 bits can be printed, but not computed with.");
  return loaded(value, around);
}

/// By C's usual conversions. Narrower floating-point types become `float`.
const SourceType& common_type(const SourceType& x, const SourceType& y) {
  const auto is_double = [](const SourceType& type) { return type.kind == Kind::floating && type.size == 8; };
  if (x.kind == Kind::floating || y.kind == Kind::floating)
    return *standard_type(is_double(x) || is_double(y) ? "double" : "float");
  const std::uint64_t size = std::max<std::uint64_t>({x.size, y.size, 4});
  return integer_type(size, (x.is_signed || x.size < size) && (y.is_signed || y.size < size));
}

std::optional<Value> compared(std::string_view symbol, std::partial_ordering order) {
  if (symbol == "==" || symbol == "!=") return truth(std::is_eq(order) == (symbol == "=="));
  if (symbol == "<" || symbol == ">=") return truth(symbol == "<" ? std::is_lt(order) : std::is_gteq(order));
  if (symbol == ">" || symbol == "<=") return truth(symbol == ">" ? std::is_gt(order) : std::is_lteq(order));
  return std::nullopt;
}

/// Rounding a `double` result to `float` gives the same as computing in `float`, for these four.
Value on_reals(std::string_view symbol, double x, double y, const SourceType& type) {
  if (const std::optional<Value> result = compared(symbol, x <=> y)) return *result;
  switch (symbol.front()) {
    case '+': return real_value(type, x + y);
    case '-': return real_value(type, x - y);
    case '*': return real_value(type, x * y);
    case '/': return real_value(type, x / y);
    default: throw Refusal(fmt::format("The operands of {} must be integers.", symbol));
  }
}

Value on_integers(std::string_view symbol, std::uint64_t x, std::uint64_t y, const SourceType& type) {
  __extension__ using Wide = __int128;
  const auto widened = [&](std::uint64_t bits) {
    return type.is_signed ? Wide{static_cast<std::int64_t>(bits)} : Wide{bits};
  };
  if (const std::optional<Value> result = compared(symbol, widened(x) <=> widened(y))) return *result;
  if ((symbol == "/" || symbol == "%") && y == 0) throw Refusal("Division by zero");
  const std::uint64_t shift = std::min<std::uint64_t>(y, 64);
  switch (symbol.front()) {
    case '+': return value_of(type, x + y);
    case '-': return value_of(type, x - y);
    case '*': return value_of(type, x * y);
    case '/': return value_of(type, static_cast<std::uint64_t>(widened(x) / widened(y)));
    case '%': return value_of(type, static_cast<std::uint64_t>(widened(x) % widened(y)));
    case '&': return value_of(type, x & y);
    case '|': return value_of(type, x | y);
    case '^': return value_of(type, x ^ y);
    case '<': return value_of(type, shift == 64 ? 0 : x << shift);
    default: return value_of(type, static_cast<std::uint64_t>(widened(x) >> shift));
  }
}

Value repeated(const Value& first, std::int64_t count) {
  if (!first.address) throw Refusal("Only values in memory can be extended with '@'.");
  if (count < 1 || count > (1 << 30)) throw Refusal("The count after '@' must be from 1 to 2^30.");
  return {&array_of(*first.type, count), first.address};
}

}  // namespace

bool is_true(const Value& value, Surroundings& around) { return real_of(scalar(value, around), around) != 0; }

std::int64_t index_of(const Value& value, Surroundings& around) {
  const Value number = scalar(value, around);
  if (!number.plain().is_whole_number())
    throw Refusal(fmt::format("An integer is needed, not a {}.", value.type->name));
  return static_cast<std::int64_t>(bits_of(number, around));
}

Value apply(char symbol, const Value& operand, Surroundings& around) {
  const Value value = referent(operand, around);
  const Value minus_one = value_of(integer_type(4, true), ~std::uint64_t{0});
  switch (symbol) {
    case '*': return element_of(value, 0, around);
    case '&': return address_of(value, *value.type);
    case '!': return truth(!is_true(value, around));
    case '~': return apply("^", value, minus_one, around);
    case '-': return apply("*", value, minus_one, around);
    default: return scalar(value, around);
  }
}

Value apply(std::string_view symbol, const Value& left, const Value& right, Surroundings& around) {
  if (symbol == "@") return repeated(referent(left, around), index_of(right, around));
  const Value x = scalar(left, around);
  const Value y = scalar(right, around);
  const bool x_points = x.plain().kind == Kind::pointer;
  const bool y_points = y.plain().kind == Kind::pointer;
  if (y_points && !x_points && symbol == "+") return apply(symbol, y, x, around);
  if (x_points && (symbol == "+" || symbol == "-")) {
    const std::uint64_t size = std::max<std::uint64_t>(x.plain().target->plain().size, 1);
    if (y_points && symbol == "-")
      return on_integers("/", bits_of(x, around) - bits_of(y, around), size, integer_type(8, true));
    return on_integers(symbol, bits_of(x, around), static_cast<std::uint64_t>(index_of(y, around)) * size, *x.type);
  }
  const bool shifts = symbol == "<<" || symbol == ">>";
  const SourceType& type = common_type(x.plain(), shifts && y.plain().is_whole_number() ? x.plain() : y.plain());
  const Value a = cast(Value{x.type, {}, x.bytes}, type, around);
  const Value b = cast(Value{y.type, {}, y.bytes}, type, around);
  if (type.kind == Kind::floating) return on_reals(symbol, real_of(a, around), real_of(b, around), type);
  return on_integers(symbol, bits_of(a, around), bits_of(b, around), type);
}

Value cast(const Value& value, const SourceType& type, Surroundings& around) {
  const SourceType& to = type.plain();
  const Value from = referent(value, around);
  const bool is_aggregate = to.kind == Kind::structure || to.kind == Kind::array;
  const bool is_narrow = to.kind == Kind::floating && to.size < 4;
  const bool keeps_bits = is_aggregate || (from.is_register && (is_narrow || to.size == from.plain().size));
  if (keeps_bits && to.size <= from.plain().size) {
    if (from.address) return {&type, from.address};
    return {.type = &type, .bytes = loaded(from, around).bytes.substr(0, to.size)};
  }
  if (is_aggregate || is_narrow || to.kind == Kind::opaque)
    throw Refusal(fmt::format("A value of type {} cannot be cast to {}.", from.type->name, type.name));
  const Value number = scalar(from, around);
  if (to.kind == Kind::floating) return real_value(type, real_of(number, around));
  if (to.kind == Kind::boolean) return truth(is_true(number, around));
  if (number.plain().kind != Kind::floating) return value_of(type, bits_of(number, around));
  const double real = real_of(number, around);
  if (!(std::fabs(real) < 0x1p63)) throw Refusal(fmt::format("{} does not fit an integer.", real));
  return value_of(type, static_cast<std::uint64_t>(static_cast<std::int64_t>(real)));
}

Value call(const std::string& function, const Value& argument, Surroundings& around) {
  const Value number = scalar(argument, around);
  const double real = real_of(number, around);
  if (function == "isnan") return truth(std::isnan(real));
  if (function == "isinf") return truth(std::isinf(real));
  if (function == "isfinite") return truth(std::isfinite(real));
  return std::signbit(real) ? apply('-', number, around) : number;
}

}  // namespace ptxact::debugger
