// Sums, and products with a uniform factor, distribute over `base + thread * stride` modulo any power of two, so those
// rules are exact whatever wraps round. The others hold only for values that do not wrap, and check that.
#include "linear.hpp"

#include <bit>
#include <map>
#include <optional>
#include <string>

namespace ptxact::executor {
namespace {

using Result = Perhaps<Linear>;

Linear operator+(Linear x, Linear y) { return {x.base + y.base, x.stride + y.stride}; }
Linear operator*(Linear x, std::uint64_t factor) { return {x.base * factor, x.stride * factor}; }

bool wraps(const BlockRegister& value, const Active& active, bool is_signed) {
  return value.formula.stride != 0 && !bounds_of(value, active, is_signed);
}

/// The same numbers in 64 bits, for a value that does not wrap.
Linear extended(const BlockRegister& value, const Active& active, bool is_signed) {
  const std::size_t width = value.column.width;
  const std::uint64_t stride = sign_extended(value.formula.stride, width);
  const std::uint64_t bits = value.formula.at(active.first);
  const std::uint64_t first = is_signed ? sign_extended(bits, width) : bits & ones(width);
  return {first - active.first * stride, stride};
}

/// Every bit in which two active threads' values may differ.
std::uint64_t varying_bits(const BlockRegister& value, const Active& active) {
  if (value.uniform()) return 0;
  const std::uint64_t fixed = (value.formula.stride & -value.formula.stride) - 1;
  const Perhaps<Bounds> bounds = bounds_of(value, active, false);
  const std::uint64_t changing =
      bounds ? ~std::uint64_t{0} >> std::countl_zero((bounds->low ^ bounds->high) | 1) : ~std::uint64_t{0};
  return changing & ~fixed & ones(value.column.width);
}

/// Every bit that some active thread's value may have set.
std::uint64_t possible_bits(const BlockRegister& value, const Active& active) {
  return varying_bits(value, active) | value.at(active.first);
}

/// Nothing if a value wraps round, or may be read as negative.
Perhaps<Bounds> natural_bounds(const BlockRegister& value, const Active& active) {
  const Perhaps<Bounds> bounds = bounds_of(value, active, false);
  return bounds && bounds->high <= ones(value.column.width) / 2 ? bounds : std::nullopt;
}

template <bool Subtracts>
Result add(const Registers& registers, const Step& step) {
  return registers[step.read(0)].formula + registers[step.read(1)].formula * (Subtracts ? ~std::uint64_t{0} : 1);
}

enum class Widening : std::uint8_t { none, zeros, sign };

template <Widening Kind, bool Adds>
Result multiply(const Registers& registers, const Step& step) {
  const Active& active = registers.active();
  const bool is_second_uniform = registers[step.read(1)].formula.stride == 0;
  const BlockRegister& value = registers[step.read(is_second_uniform ? 0 : 1)];
  const BlockRegister& factor = registers[step.read(is_second_uniform ? 1 : 0)];
  constexpr bool widens = Kind != Widening::none;
  constexpr bool is_signed = Kind == Widening::sign;
  if (factor.formula.stride != 0 || (widens && wraps(value, active, is_signed))) return std::nullopt;
  const std::uint64_t by = is_signed ? sign_extended(factor.formula.base, factor.column.width) : factor.formula.base;
  const Linear product = widens ? extended(value, active, is_signed) * by : value.formula * by;
  return Adds ? product + registers[step.read(2)].formula : product;
}

Result shift_left(const Registers& registers, const Step& step) {
  const BlockRegister& count = registers[step.read(1)];
  if (!count.uniform() || count.formula.base >= 64) return std::nullopt;
  return registers[step.read(0)].formula * (std::uint64_t{1} << count.formula.base);
}

/// Values that are a multiple of the unit apart lose the same bits.
Result shift_right(const Registers& registers, const Step& step) {
  const BlockRegister& value = registers[step.read(0)];
  const BlockRegister& count = registers[step.read(1)];
  const Active& active = registers.active();
  const Perhaps<Bounds> bounds = natural_bounds(value, active);
  const std::uint64_t places = count.formula.base;
  if (!count.uniform() || places >= 64 || !bounds) return std::nullopt;
  if (bounds->low >> places == bounds->high >> places) return Linear{bounds->low >> places};
  if (value.formula.stride >> places << places != value.formula.stride) return std::nullopt;
  const std::uint64_t stride = sign_extended(value.formula.stride, value.column.width) >> places;
  return Linear{(value.at(active.first) >> places) - active.first * stride, stride};
}

/// Where the lowest and the highest value have one quotient, all have.
template <bool Remainder>
Result divide(const Registers& registers, const Step& step) {
  const BlockRegister& value = registers[step.read(0)];
  const BlockRegister& by = registers[step.read(1)];
  const Perhaps<Bounds> bounds = natural_bounds(value, registers.active());
  const std::uint64_t divisor = by.formula.base;
  if (!by.uniform() || divisor - 1 >= ones(by.column.width) / 2 || !bounds) return std::nullopt;
  const std::uint64_t quotient = bounds->low / divisor;
  if (bounds->high - quotient * divisor >= divisor) return std::nullopt;
  return Remainder ? value.formula + Linear{0 - quotient * divisor} : Linear{quotient};
}

template <bool IsSigned>
Result convert(const Registers& registers, const Step& step) {
  const BlockRegister& value = registers[step.read(0)];
  if (registers[step.first_write].column.width <= value.column.width) return value.formula;
  if (wraps(value, registers.active(), IsSigned)) return std::nullopt;
  return extended(value, registers.active(), IsSigned);
}

/// A mask that keeps every bit that varies takes the same amount off each value. One that keeps none leaves them equal.
Result mask(const Registers& registers, const Step& step) {
  const BlockRegister& value = registers[step.read(0)];
  const BlockRegister& kept = registers[step.read(1)];
  if (!kept.uniform()) return std::nullopt;
  const std::uint64_t varying = varying_bits(value, registers.active());
  const std::uint64_t first = value.at(registers.active().first);
  if ((varying & kept.formula.base) == 0) return Linear{first & kept.formula.base};
  if ((varying & ~kept.formula.base) != 0) return std::nullopt;
  return value.formula + Linear{0 - (first & ~kept.formula.base)};
}

/// Where no bit is set in both, `or` and `xor` add.
Result combine(const Registers& registers, const Step& step) {
  const BlockRegister& x = registers[step.read(0)];
  const BlockRegister& y = registers[step.read(1)];
  const bool overlap = (possible_bits(x, registers.active()) & possible_bits(y, registers.active())) != 0;
  return overlap ? std::nullopt : Result(x.formula + y.formula);
}

/// The set of outcomes that comparing the first two sources may have, as the bits of a `Comparison`. The difference of
/// two values that do not wrap is monotonic, so they are those of both ends and what lies between.
template <bool IsSigned>
int outcomes_of(const Registers& registers, const Step& step) {
  const Active& active = registers.active();
  const BlockRegister& x = registers[step.read(0)];
  const BlockRegister& y = registers[step.read(1)];
  constexpr int any = static_cast<int>(Comparison::num);
  if (wraps(x, active, IsSigned) || wraps(y, active, IsSigned)) return any;
  const std::uint64_t mask = ones(x.column.width);
  const std::uint64_t bias = IsSigned ? mask / 2 + 1 : 0;
  const auto outcome_at = [&](int thread) {
    const std::uint64_t left = (x.formula.at(thread) + bias) & mask;
    const std::uint64_t right = (y.formula.at(thread) + bias) & mask;
    return static_cast<int>(left < right ? Comparison::lt : left == right ? Comparison::eq : Comparison::gt);
  };
  const int ends = outcome_at(active.first) | outcome_at(active.end - 1);
  return ends == static_cast<int>(Comparison::ne) ? any : ends;
}

template <bool IsSigned>
Result compare(const Registers& registers, const Step& step) {
  const int outcomes = outcomes_of<IsSigned>(registers, step);
  const int holding = outcomes & static_cast<int>(step.form->comparison);
  return holding == 0 || holding == outcomes ? Result(Linear{holding != 0}) : std::nullopt;
}

template <bool IsSigned>
Result extreme(const Registers& registers, const Step& step) {
  const int outcomes = outcomes_of<IsSigned>(registers, step);
  if (outcomes == static_cast<int>(Comparison::num)) return std::nullopt;
  const bool first_is_less = (outcomes & static_cast<int>(Comparison::lt)) != 0;
  return registers[step.read(first_is_less == (step.form->op == Op::min) ? 0 : 1)].formula;
}

/// `not` gives one less than `neg`.
template <bool Complements>
Result negate(const Registers& registers, const Step& step) {
  return (registers[step.read(0)].formula + Linear{Complements}) * ~std::uint64_t{0};
}

template <Result (*Rule)(const Registers&, const Step&)>
[[gnu::flatten]] bool writing(Registers& registers, const Step& step) {
  Result result = Rule(registers, step);
  if (result) registers.write(step.first_write, *result);
  return static_cast<bool>(result);
}

template <bool IsSigned>
void add_rules(std::map<std::string, LinearRule, std::less<>>& rules, const std::string& type) {
  constexpr Widening wide = IsSigned ? Widening::sign : Widening::zeros;
  rules["add." + type] = writing<add<false>>;
  rules["sub." + type] = writing<add<true>>;
  rules["neg." + type] = writing<negate<false>>;
  rules["not." + type] = writing<negate<true>>;
  rules["mul.lo." + type] = writing<multiply<Widening::none, false>>;
  rules["mad.lo." + type] = writing<multiply<Widening::none, true>>;
  rules["mul.wide." + type] = writing<multiply<wide, false>>;
  rules["mad.wide." + type] = writing<multiply<wide, true>>;
  rules["div." + type] = writing<divide<false>>;
  rules["rem." + type] = writing<divide<true>>;
  rules["min." + type] = rules["max." + type] = writing<extreme<IsSigned>>;
  rules["shl." + type] = writing<shift_left>;
  rules["shr." + type] = writing<shift_right>;
  rules["and." + type] = writing<mask>;
  rules["or." + type] = rules["xor." + type] = writing<combine>;
  for (const std::string test : {"eq.", "ne.", "lt.", "le.", "gt.", "ge."})
    rules["setp." + test + type] = writing<compare<IsSigned>>;
  for (const std::string result : {"u8.", "s8.", "u16.", "s16.", "u32.", "s32.", "u64.", "s64."})
    rules["cvt." + result + type] = writing<convert<IsSigned>>;
}

std::map<std::string, LinearRule, std::less<>> all_rules() {
  std::map<std::string, LinearRule, std::less<>> rules;
  for (const std::string width : {"8", "16", "32", "64"}) {
    add_rules<false>(rules, "u" + width);
    add_rules<false>(rules, "b" + width);
    add_rules<true>(rules, "s" + width);
  }
  return rules;
}

}  // namespace

LinearRule linear_rule_for(const Form& form) {
  static const auto rules = all_rules();
  const auto found = rules.find(std::string_view(form.name));
  return found == rules.end() ? nullptr : found->second;
}

}  // namespace ptxact::executor
