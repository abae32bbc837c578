#include "encoding.hpp"

#include <algorithm>
#include <stdexcept>

namespace ptxact::properties::exact {
namespace {

template <int Width, bool IsSigned>
constexpr Description integer{Width, IsSigned};

template <int Width, Encoding Layout>
constexpr Description floating{Width, false, &Layout};

}  // namespace

const Description& describe(Type type) {
  // clang-format off
  switch (type) {
    case Type::f64: return floating<64, Encoding{11, 52, 1023, 0x7fefffffffffffff, 0x7ff0000000000000, 0xfff8000000000000}>;
    case Type::f32: return floating<32, Encoding{8, 23, 127, 0x7f7fffff, 0x7f800000, 0x7fffffff}>;
    case Type::tf32: return floating<32, Encoding{8, 10, 127, 0x3fbff, 0x3fc00, 0x3ffff, 13}>;
    case Type::f16: return floating<16, Encoding{5, 10, 15, 0x7bff, 0x7c00, 0x7fff}>;
    case Type::bf16: return floating<16, Encoding{8, 7, 127, 0x7f7f, 0x7f80, 0x7fff}>;
    case Type::e4m3: return floating<8, Encoding{4, 3, 7, 0x7e, 0, 0x7f}>;
    case Type::ue4m3: return floating<8, Encoding{4, 3, 7, 0x7e, 0, 0x7f, 0, false}>;
    case Type::e5m2: return floating<8, Encoding{5, 2, 15, 0x7b, 0x7c, 0x7f}>;
    case Type::e2m3: return floating<8, Encoding{2, 3, 1, 0x1f, 0, 0}>;
    case Type::e3m2: return floating<8, Encoding{3, 2, 3, 0x1f, 0, 0}>;
    case Type::e2m1: return floating<4, Encoding{2, 1, 1, 0x7, 0, 0}>;
    case Type::e2m1p4: return floating<8, Encoding{2, 1, 1, 0x7, 0, 0}>;
    case Type::ue8m0: return floating<8, Encoding{8, 0, 127, 0xfe, 0, 0xff, 0, false}>;
    case Type::s2: return integer<2, true>;
    case Type::s4: return integer<4, true>;
    case Type::s8: case Type::s2f6: return integer<8, true>;
    case Type::s16: return integer<16, true>;
    case Type::s32: return integer<32, true>;
    case Type::s64: return integer<64, true>;
    case Type::pred: return integer<1, false>;
    case Type::u2: return integer<2, false>;
    case Type::u4: return integer<4, false>;
    case Type::u8: return integer<8, false>;
    case Type::u16: case Type::b16: return integer<16, false>;
    case Type::u32: case Type::b32: return integer<32, false>;
    case Type::u64: case Type::b64: return integer<64, false>;
  }
  // clang-format on
  throw std::logic_error("the oracle was given a type that does not exist");
}

const Encoding& encoding_of(Type type) {
  if (const Encoding* const encoding = describe(type).encoding) return *encoding;
  throw std::logic_error("the oracle was asked for the encoding of an integer type");
}

std::uint64_t field(std::uint64_t bits, int first, int count) {
  return count == 0 ? 0 : bits << (64 - first - count) >> (64 - count);
}

Integer integer_of(Type type, std::uint64_t bits) {
  const int width = width_of(type);
  Integer value = field(bits, 0, width);
  if (describe(type).is_signed && field(bits, width - 1, 1) == 1) value -= Integer(1) << width;
  return value;
}

std::uint64_t wrapped(Type type, const Integer& value) {
  const auto magnitude = static_cast<std::uint64_t>(abs(value) & UINT64_MAX);
  return field(value.sign() < 0 ? 0 - magnitude : magnitude, 0, width_of(type));
}

Integer saturated(Type type, const Integer& value) {
  const bool is_signed = describe(type).is_signed;
  const Integer limit = Integer(1) << (width_of(type) - (is_signed ? 1 : 0));
  return std::clamp<Integer>(value, is_signed ? -limit : 0, limit - 1);
}

Number decode(Type type, std::uint64_t bits) {
  if (!is_floating(type)) return number_of(integer_of(type, bits), type == Type::s2f6 ? -6 : 0);
  const Encoding& encoding = encoding_of(type);
  const int code_bits = encoding.exponent_bits + encoding.fraction_bits;
  const std::uint64_t code = field(bits, encoding.shift, code_bits);
  const bool negative = encoding.has_sign && field(bits, encoding.shift + code_bits, 1) == 1;
  if (code > encoding.largest) return {code == encoding.infinity ? Kind::infinite : Kind::nan, negative};

  const int exponent = static_cast<int>(code >> encoding.fraction_bits) - encoding.bias;
  const std::uint64_t leading_bit = exponent < encoding.min_exponent() ? 0 : 1;
  return {Kind::finite, negative, (leading_bit << encoding.fraction_bits) + field(code, 0, encoding.fraction_bits),
          std::max(exponent, encoding.min_exponent()) - encoding.fraction_bits};
}

std::uint64_t encode(Type type, const Number& number) {
  const Encoding& encoding = encoding_of(type);
  if (number.is_nan()) return (encoding.nan != 0 ? encoding.nan : encoding.largest) << encoding.shift;
  std::uint64_t code = 0;
  if (!number.is_finite()) {
    code = encoding.infinity != 0 ? encoding.infinity : encoding.nan;
  } else if (!number.is_zero()) {
    const int exponent = std::max(number.scale(), encoding.min_exponent());
    const auto significand = static_cast<std::uint64_t>(abs(units_of(number, exponent - encoding.fraction_bits)));
    const std::uint64_t biased = is_subnormal(type, number) ? 0 : exponent + encoding.bias;
    code = (biased << encoding.fraction_bits) + field(significand, 0, encoding.fraction_bits);
  }
  return (code + (number.negative ? encoding.sign_weight() : 0)) << encoding.shift;
}

Number largest_of(Type type) { return decode(type, encoding_of(type).largest << encoding_of(type).shift); }

bool is_subnormal(Type type, const Number& number) {
  return number.is_finite() && !number.is_zero() && number.scale() < encoding_of(type).min_exponent();
}

Number round_to_type(Type type, const Number& number, Rounding rounding, bool flush, const Number& chance) {
  if (!number.is_finite()) return number;
  const Encoding& encoding = encoding_of(type);
  if (encoding.fraction_bits == 0 && number < power_of_two(encoding.min_exponent()))
    return power_of_two(encoding.min_exponent());
  if (number.is_zero()) return number;

  const int exponent = flush ? number.scale() : std::max(number.scale(), encoding.min_exponent());
  Number rounded = round_to_multiple(number, exponent - encoding.fraction_bits, rounding, chance);
  if (flush && is_subnormal(type, rounded)) return zero(number.negative);
  if (absolute(rounded) <= largest_of(type)) return rounded;
  const bool inward = rounding == Rounding::rz || rounding == (number.negative ? Rounding::rp : Rounding::rm);
  return inward ? with_sign(largest_of(type), number.negative) : infinity(number.negative);
}

}  // namespace ptxact::properties::exact
