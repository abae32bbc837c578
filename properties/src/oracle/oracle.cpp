#include <ptxact/properties/oracle.hpp>
#include <stdexcept>
#include <string>

#include "rules.hpp"

namespace ptxact::properties {
namespace {

using namespace exact;

/// With no default, so that an operation without a rule is a warning.
Rule* rule_of(const Form& form) {
  if (form.accuracy != Accuracy::exact) return ideal_approximation;
  const bool on_floats = is_floating(form.source[0].type);
  // clang-format off
  switch (form.op) {
    case Op::add: return on_floats ? floating::add : integer::add;
    case Op::sub: return on_floats ? floating::subtract : integer::subtract;
    case Op::mul: return on_floats ? floating::multiply : integer::multiply;
    case Op::div: return on_floats ? floating::divide : integer::divide;
    case Op::neg: return on_floats ? floating::negate : integer::negate;
    case Op::abs: return on_floats ? floating::magnitude : integer::magnitude;
    case Op::min: case Op::max: return on_floats ? floating::extremum : integer::extremum;
    case Op::fma: return floating::fused_multiply_add;
    case Op::rcp: return floating::reciprocal;
    case Op::sqrt: return floating::root;
    case Op::copysign: return floating::copy_sign;
    case Op::testp: return floating::test_class;
    case Op::ex2: case Op::lg2: case Op::rsqrt: case Op::sin: case Op::cos: case Op::tanh: return ideal_approximation;
    case Op::cvt: return any_type::convert;
    case Op::set: case Op::setp: return any_type::compare;
    case Op::selp: return any_type::select_by_predicate;
    case Op::slct: return any_type::select_by_sign;
    case Op::mad: return integer::multiply;
    case Op::mul24: case Op::mad24: return integer::multiply_24_bits;
    case Op::clmad: return bits::multiply_without_carries;
    case Op::rem: return integer::remainder;
    case Op::sad: return integer::add_distance;
    case Op::dp4a: case Op::dp2a: return integer::dot_product;
    case Op::cvt_pack: return integer::pack;
    case Op::vadd: case Op::vsub: case Op::vavrg: case Op::vabsdiff: case Op::vmin: case Op::vmax: case Op::vset:
      return integer::video;
    case Op::bit_and: case Op::bit_or: case Op::bit_xor: case Op::bit_not: return bits::logic;
    case Op::lop3: return bits::three_input_logic;
    case Op::cnot: return bits::is_zero;
    case Op::shl: case Op::shr: return bits::shift;
    case Op::shf: return bits::funnel_shift;
    case Op::prmt: return bits::permute;
    case Op::popc: return bits::count_ones;
    case Op::clz: return bits::count_leading_zeros;
    case Op::brev: return bits::reverse;
    case Op::bfind: return bits::find_highest;
    case Op::fns: return bits::find_nth;
    case Op::bfe: return bits::extract;
    case Op::bfi: return bits::insert;
    case Op::szext: return bits::extend;
    case Op::bmsk: return bits::mask;
  }
  // clang-format on
  throw std::logic_error(std::string("the oracle has no rule for ") + form.name);
}

std::uint64_t lane_of(Type type, std::uint64_t register_bits, int index) {
  return field(register_bits, index * width_of(type), width_of(type));
}

/// The random operand of `cvt.rs` gives each lane a binary fraction.
Number chance_of(const Form& form, std::uint64_t random, int index) {
  if (form.result.lanes == 2) {
    const int count = form.result.type == Type::f16 ? 13 : 16;
    return number_of(field(random, 16 * index, count), -count);
  }
  // Two lanes read the same two bytes, the upper lane from the other end.
  const int pair = index / 2;
  const bool alternates = form.result.type == Type::e2m1;
  const int bytes[] = {alternates ? pair : 2 * pair, alternates ? pair + 2 : (2 * pair) + 1};
  Integer digits = 0;
  for (int i = 0; i < 16; ++i) {
    if (field(random, (8 * bytes[i / 8]) + (i % 8), 1) == 1) bit_set(digits, index % 2 == 0 ? i : 15 - i);
  }
  return number_of(digits, -16);
}

Lane lane_at(const Form& form, const Operands& operands, int index) {
  Lane lane{form};
  const int lanes = form.result.lanes;
  if (form.op == Op::cvt && form.source_count > 1 && !form.scaled) {
    lane.bits[0] = lane_of(form.source[0].type, operands[lanes - 1 - index], 0);
    if (form.rounding == Rounding::rs) lane.chance = chance_of(form, operands[lanes], index);
    return lane;
  }
  for (int i = 0; i < form.source_count; ++i) {
    const Shape source = form.source[i];
    lane.bits[i] = lanes == 1 ? field(operands[i], 0, source.lanes * width_of(source.type))
                              : lane_of(source.type, operands[i], index);
  }
  return lane;
}

}  // namespace

std::uint64_t oracle(const Form& form, const Operands& operands) {
  Rule* const rule = rule_of(form);
  std::uint64_t result = 0;
  for (int index = 0; index < form.result.lanes; ++index) {
    result += rule(lane_at(form, operands, index)) << (index * width_of(form.result.type));
  }
  return result;
}

bool oracle_accepts(const Form& form, const Operands& operands, std::uint64_t result) {
  if (form.accuracy == Accuracy::exact) return result == oracle(form, operands);
  for (int index = 0; index < form.result.lanes; ++index) {
    if (!is_within_error_bound(lane_at(form, operands, index), lane_of(form.result.type, result, index))) return false;
  }
  return result == field(result, 0, form.result.lanes * width_of(form.result.type));
}

}  // namespace ptxact::properties
