// Sums, and products with a uniform factor, distribute over `base + thread * stride` modulo any power of two, so those
// rules are exact whatever wraps round. The others hold only for values that do not wrap, and check that.
#include "linear.hpp"

#include <bit>
#include <map>
#include <string>

namespace ptxact::executor {
namespace {

using Result = std::optional<Linear>;

Linear operator+(Linear x, Linear y) { return {x.base + y.base, x.stride + y.stride}; }
Linear operator*(Linear x, std::uint64_t factor) { return {x.base * factor, x.stride * factor}; }

Result product(Result x, Result y) {
  if (!x || !y || (x->stride != 0 && y->stride != 0)) return std::nullopt;
  return y->stride == 0 ? *x * y->base : *y * x->base;
}

/// The same numbers in 64 bits.
Result extended(const BlockRegister& value, const Active& active, bool is_signed) {
  if (value.formula.stride != 0 && !bounds_of(value, active, is_signed)) return std::nullopt;
  const std::size_t width = value.column.width;
  const std::uint64_t stride = sign_extended(value.formula.stride, width);
  const std::uint64_t first = is_signed ? sign_extended(value.at(active.first), width) : value.at(active.first);
  return Linear{first - active.first * stride, stride};
}

/// Every bit that some active thread's value may have set.
std::uint64_t possible_bits(const BlockRegister& value, const Active& active) {
  if (value.uniform()) return value.formula.base;
  const std::uint64_t fixed = (value.formula.stride & -value.formula.stride) - 1;
  const std::optional<Bounds> bounds = bounds_of(value, active, false);
  const std::uint64_t changing =
      bounds ? ~std::uint64_t{0} >> std::countl_zero((bounds->low ^ bounds->high) | 1) : ~std::uint64_t{0};
  return ((changing & ~fixed) | value.at(active.first)) & ones(value.column.width);
}

template <bool Subtracts>
Result add(const Registers& registers, const Step& step) {
  return registers[step.read(0)].formula + registers[step.read(1)].formula * (Subtracts ? ~std::uint64_t{0} : 1);
}

enum class Widening : std::uint8_t { none, zeros, sign };

/// With a third source, adds that.
template <Widening Kind>
Result multiply(const Registers& registers, const Step& step) {
  const auto factor = [&](std::size_t i) -> Result {
    const BlockRegister& value = registers[step.read(i)];
    return Kind == Widening::none ? value.formula : extended(value, registers.active(), Kind == Widening::sign);
  };
  const Result result = product(factor(0), factor(1));
  return result && step.reads.size() == 3 ? *result + registers[step.read(2)].formula : result;
}

Result shift_left(const Registers& registers, const Step& step) {
  const BlockRegister& count = registers[step.read(1)];
  if (!count.uniform() || count.formula.base >= 64) return std::nullopt;
  return registers[step.read(0)].formula * (std::uint64_t{1} << count.formula.base);
}

template <bool IsSigned>
Result convert(const Registers& registers, const Step& step) {
  const BlockRegister& value = registers[step.read(0)];
  if (registers[step.first_write].column.width <= value.column.width) return value.formula;
  return extended(value, registers.active(), IsSigned);
}

/// A mask that clears no bit of a value leaves it as it is.
Result mask(const Registers& registers, const Step& step) {
  const BlockRegister& value = registers[step.read(0)];
  const BlockRegister& kept = registers[step.read(1)];
  if (!kept.uniform()) return std::nullopt;
  if (value.uniform()) return Linear{value.formula.base & kept.formula.base};
  return (possible_bits(value, registers.active()) & ~kept.formula.base) == 0 ? Result(value.formula) : std::nullopt;
}

/// Where no bit is set in both, `or` and `xor` add.
Result combine(const Registers& registers, const Step& step) {
  const BlockRegister& x = registers[step.read(0)];
  const BlockRegister& y = registers[step.read(1)];
  const bool overlap = (possible_bits(x, registers.active()) & possible_bits(y, registers.active())) != 0;
  return overlap ? std::nullopt : Result(x.formula + y.formula);
}

/// The difference of two values that do not wrap is monotonic. If it has one sign at both ends, it has that between.
template <bool IsSigned>
Result compare(const Registers& registers, const Step& step) {
  const Active& active = registers.active();
  const BlockRegister& x = registers[step.read(0)];
  const BlockRegister& y = registers[step.read(1)];
  const auto order_at = [&](int thread) {
    const std::size_t width = x.column.width;
    return IsSigned ? sign_extended(x.at(thread), width) <=> sign_extended(y.at(thread), width)
                    : x.at(thread) <=> y.at(thread);
  };
  const std::strong_ordering order = order_at(active.first);
  if (!x.uniform() || !y.uniform()) {
    if (!bounds_of(x, active, IsSigned) || !bounds_of(y, active, IsSigned) || order != order_at(active.end - 1))
      return std::nullopt;
  }
  // A comparison's value is the set of outcomes for which it holds.
  const Comparison outcome = std::is_lt(order) ? Comparison::lt : std::is_eq(order) ? Comparison::eq : Comparison::gt;
  return Linear{(static_cast<int>(step.form->comparison) & static_cast<int>(outcome)) != 0};
}

std::map<std::string, LinearRule, std::less<>> all_rules() {
  std::map<std::string, LinearRule, std::less<>> rules;
  for (const std::string width : {"8", "16", "32", "64"}) {
    for (const std::string& type : {"u" + width, "s" + width, "b" + width}) {
      const bool is_signed = type.starts_with('s');
      rules["add." + type] = add<false>;
      rules["sub." + type] = add<true>;
      rules["mul.lo." + type] = rules["mad.lo." + type] = multiply<Widening::none>;
      rules["mul.wide." + type] = rules["mad.wide." + type] =
          is_signed ? multiply<Widening::sign> : multiply<Widening::zeros>;
      rules["shl." + type] = shift_left;
      rules["and." + type] = mask;
      rules["or." + type] = rules["xor." + type] = combine;
      for (const std::string test : {"eq.", "ne.", "lt.", "le.", "gt.", "ge."}) {
        rules["setp." + test + type] = is_signed ? compare<true> : compare<false>;
      }
      for (const std::string result : {"u8.", "s8.", "u16.", "s16.", "u32.", "s32.", "u64.", "s64."}) {
        rules["cvt." + result + type] = is_signed ? convert<true> : convert<false>;
      }
    }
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
