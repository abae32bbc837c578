// Instructions that are one form of the catalogue, or a few in a row.
#include <fmt/core.h>

#include <utility>

#include "instructions.hpp"

namespace ptxact::executor {
namespace {

DataType type_of(Shape shape) {
  using enum DataType::Kind;
  const auto width = static_cast<std::uint16_t>(shape.bits());
  if (shape.type == Type::pred) return predicate_type;
  if (shape.lanes != 1) return {bits, width};
  if (shape.type == Type::f32 || shape.type == Type::f64) return {floating, width};
  const bool is_signed = shape.type == Type::s8 || shape.type == Type::s16 || shape.type == Type::s32;
  return {is_signed ? signed_integer : bits, width};
}

/// The operands from the second to before `end`, with vectors spread out.
std::vector<Slot> sources_of(Builder& builder, const Form& form, std::size_t end) {
  std::vector<const Operand*> operands;
  for (std::size_t i = 1; i < end; ++i) {
    const Operand& operand = builder.operand(i);
    const std::size_t count = operand.is(Operand::Kind::vector) ? operand.elements.size() : 1;
    for (const Operand* element : builder.elements(operand, count)) operands.push_back(element);
  }
  if (std::cmp_not_equal(operands.size(), form.source_count)) {
    builder.refuse(fmt::format("{} takes {} sources, not {}", form.name, form.source_count, operands.size()));
  }
  std::vector<Slot> sources;
  sources.reserve(operands.size());
  for (const Operand* operand : operands)
    sources.push_back(builder.read(*operand, type_of(form.source[sources.size()])));
  return sources;
}

void lower_form(Builder& builder, const Form& form) {
  std::vector<Slot> sources = sources_of(builder, form, builder.operand_count());
  builder.compute(form, std::move(sources), builder.target(builder.operand(0), type_of(form.result)));
}

/// `.and`, `.or` or `.xor` with a last, predicate operand; or, if the instruction has none of those, nothing.
class Conjunction {
 public:
  explicit Conjunction(Builder& builder) : builder_(builder), name_(builder.take_one({"and", "or", "xor"})) {
    // A copy, because it may be the first of two results.
    if (exists()) with_ = builder.copy(builder.read(builder.operand(builder.operand_count() - 1), predicate_type));
  }

  bool exists() const { return !name_.empty(); }
  std::string_view name() const { return name_; }
  Slot predicate() const { return with_; }
  /// Where the instruction's other operands end.
  std::size_t end() const { return builder_.operand_count() - (exists() ? 1 : 0); }

  void apply(Slot test, const Operand& result) const {
    const Slot into = builder_.target(result, predicate_type);
    exists() ? builder_.compute(fmt::format("{}.pred", name_), {test, with_}, into) : builder_.copy(test, into);
  }

 private:
  Builder& builder_;
  std::string_view name_;
  Slot with_ = no_slot;
};

}  // namespace

void lower_arithmetic(Builder& builder) { lower_form(builder, builder.own_form()); }

/// The catalogue calls those of three sources `min3` and `max3`.
void lower_extreme(Builder& builder) {
  if (builder.operand_count() != 4) return lower_arithmetic(builder);
  lower_form(builder, builder.form(builder.take_rest().insert(builder.opcode().name.size(), "3")));
}

/// The hardware subtracts by adding the complement and a carry. So after `sub.cc` its flag means that nothing was
/// borrowed, which shows when an `addc` follows.
void lower_carrying(Builder& builder) {
  const bool multiplies = builder.is(Mnemonic::mad_cc) || builder.is(Mnemonic::madc);
  const bool subtracts = builder.is(Mnemonic::sub_cc) || builder.is(Mnemonic::subc);
  const bool takes_carry = builder.is(Mnemonic::addc) || builder.is(Mnemonic::subc) || builder.is(Mnemonic::madc);
  const bool sets_carry = !takes_carry || builder.take("cc");
  const std::string_view type = builder.need_one({"u32", "s32", "u64", "s64"});
  const int bits = builder.opcode().type.bits;

  Slot x = builder.read(builder.operand(1), bits);
  Slot y = builder.read(builder.operand(2), bits);
  if (multiplies) {
    x = builder.compute(fmt::format("mul.{}.{}", builder.need_one({"lo", "hi"}), type), {x, y});
    y = builder.read(builder.operand(3), bits);
  }
  if (subtracts) y = builder.compute(fmt::format("not.b{}", bits), {y});
  const Slot carry_in = takes_carry ? builder.carry_flag() : builder.constant(subtracts, 1);
  const Slot extra =
      builder.compute(fmt::format("selp.b{}", bits), {builder.constant(1, bits), builder.constant(0, bits), carry_in});

  const std::string add = fmt::format("add.u{}", bits);
  const Slot partial = builder.compute(add, {x, y});
  const Slot sum = builder.compute(add, {partial, extra});
  if (sets_carry) {
    const std::string is_below = fmt::format("setp.lt.u{}", bits);
    builder.compute("or.pred", {builder.compute(is_below, {partial, x}), builder.compute(is_below, {sum, partial})},
                    builder.carry_flag());
  }
  builder.copy(sum, builder.target(builder.operand(0), bits));
}

void lower_setp(Builder& builder) {
  const auto [first, second] = builder.halves_of_pair(builder.operand(0));
  const Conjunction conjunction(builder);
  std::string spelling = builder.take_rest();
  const bool is_packed = spelling.ends_with("x2");
  if (is_packed) spelling.resize(spelling.size() - 2);
  const Form& form = builder.form(spelling);

  if (is_packed) {
    builder.need_operands(conjunction.exists() ? 4 : 3);
    const Slot a = builder.read(builder.operand(1), 32);
    const Slot b = builder.read(builder.operand(2), 32);
    for (const bool high : {false, true}) {
      conjunction.apply(builder.compute(form, {half_of(builder, a, high), half_of(builder, b, high)}),
                        high ? second : first);
    }
  } else if (conjunction.exists() || builder.operand(0).is(Operand::Kind::pair)) {
    const Slot test = builder.compute(form, sources_of(builder, form, conjunction.end()));
    conjunction.apply(test, first);
    if (!second.is(Operand::Kind::sink)) conjunction.apply(builder.compute("not.pred", {test}), second);
  } else {
    lower_form(builder, form);
  }
}

void lower_set(Builder& builder) {
  const Conjunction conjunction(builder);
  const std::string spelling = builder.take_rest();
  const Form& form = builder.form(spelling);
  if (!conjunction.exists()) return lower_form(builder, form);

  // Each lane of the result is zero or the type's value for true, so the logic can be done on those bits.
  const int bits = form.result.bits();
  const std::uint64_t all_true = evaluate_scalar(builder.form("set.eq" + spelling.substr(spelling.find('.', 4))), 0, 0);
  const Slot with =
      builder.compute(fmt::format("selp.b{}", bits),
                      {builder.constant(all_true, bits), builder.constant(0, bits), conjunction.predicate()});
  const Slot test = builder.compute(form, sources_of(builder, form, conjunction.end()));
  builder.compute(fmt::format("{}.b{}", conjunction.name(), bits), {test, with},
                  builder.target(builder.operand(0), bits));
}

void lower_lop3(Builder& builder) {
  const auto [result, flag] = builder.halves_of_pair(builder.operand(0));
  const Conjunction conjunction(builder);
  const Operand& table = builder.operand(4);
  if (conjunction.end() != 5 || !table.is(Operand::Kind::integer))
    builder.refuse("lop3 takes three sources and a constant table");
  const Form& form = builder.form(fmt::format("{}.{:#04x}", builder.take_rest(), table.value & 0xff));
  std::vector<Slot> sources = sources_of(builder, form, 4);
  const Slot bits = builder.compute(form, std::move(sources), builder.target(result, 32));
  if (conjunction.exists()) conjunction.apply(builder.compute("setp.ne.b32", {bits, builder.constant(0, 32)}), flag);
}

}  // namespace ptxact::executor
