#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <map>
#include <ptxact/lookup.hpp>
#include <ptxact/properties/oracle.hpp>
#include <ptxact/properties/tensor_oracle.hpp>

namespace ptxact::properties {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

/// A type, as its standard tabulates it. Integers have a width alone.
struct Layout {
  int width;
  int exponent_bits = 0;
  int fraction_bits = 0;
  int bias = 0;
  /// The code of the largest number, and that of infinity if there is one.
  std::uint64_t largest = 0;
  std::uint64_t infinity = 0;
};

const Layout& layout_of(Type type) {
  static const std::map<Type, Layout> layouts = {{Type::f32, {32, 8, 23, 127, 0x7f7fffff, 0x7f800000}},
                                                 {Type::tf32, {32, 8, 10, 127, 0x3fbff, 0x3fc00}},
                                                 {Type::f16, {16, 5, 10, 15, 0x7bff, 0x7c00}},
                                                 {Type::bf16, {16, 8, 7, 127, 0x7f7f, 0x7f80}},
                                                 {Type::e5m2, {8, 5, 2, 15, 0x7b, 0x7c}},
                                                 {Type::e4m3, {8, 4, 3, 7, 0x7e}},
                                                 {Type::ue4m3, {8, 4, 3, 7, 0x7e}},
                                                 {Type::e3m2, {8, 3, 2, 3, 0x1f}},
                                                 {Type::e2m3, {8, 2, 3, 1, 0x1f}},
                                                 {Type::e2m1, {4, 2, 1, 1, 0x7}},
                                                 {Type::ue8m0, {8, 8, 0, 127, 0xfe}},
                                                 {Type::f64, {64}},
                                                 {Type::s32, {32}},
                                                 {Type::s8, {8}},
                                                 {Type::u8, {8}},
                                                 {Type::s4, {4}},
                                                 {Type::u4, {4}}};
  return layouts.at(type);
}

/// `digits * 2^power`, or an infinity with the sign of `digits`, or NaN.
struct Exact {
  Integer digits = 0;
  int power = 0;
  /// Its say in the shared exponent, which a zero lacks.
  std::optional<int> exponent;
  bool infinite = false;
  bool nan = false;
};

Exact decode(Type type, std::uint64_t bits) {
  const Layout& layout = layout_of(type);
  if (type == Type::tf32) bits /= 1 << 13;
  const std::uint64_t one = std::uint64_t{1} << layout.fraction_bits;
  const std::uint64_t sign_weight = one << layout.exponent_bits;
  const std::uint64_t code = bits % sign_weight;
  const int sign = type != Type::ue4m3 && bits / sign_weight % 2 == 1 ? -1 : 1;
  if (code > layout.largest)
    return {.digits = sign, .infinite = code == layout.infinity, .nan = code != layout.infinity};
  const bool subnormal = code < one && type != Type::ue8m0;
  if (subnormal && code == 0) return {};
  const int exponent = (subnormal ? 1 : static_cast<int>(code / one)) - layout.bias;
  return {Integer(subnormal ? code : one + (code % one)) * sign, exponent - layout.fraction_bits, exponent};
}

Exact operator*(const Exact& x, const Exact& y) {
  Exact product{.digits = x.digits * y.digits, .power = x.power + y.power, .infinite = x.infinite || y.infinite};
  product.nan = x.nan || y.nan || (product.infinite && product.digits == 0);
  if (x.exponent && y.exponent) product.exponent = *x.exponent + *y.exponent;
  return product;
}

int top_power(const Integer& digits, int power) { return static_cast<int>(msb(abs(digits))) + power; }

/// How many whole times `2^unit` goes into the number. Division cuts toward zero.
Integer whole_units(const Exact& number, int unit) {
  const Integer weight = Integer(1) << std::abs(number.power - unit);
  return number.power >= unit ? number.digits * weight : number.digits / weight;
}

std::uint64_t encode(Type type, const Exact& sum, int most_fraction_bits) {
  const Layout& layout = layout_of(type);
  if (sum.digits == 0) return 0;
  const Exact magnitude{abs(sum.digits), sum.power};
  const int exponent = std::max(top_power(sum.digits, sum.power), 1 - layout.bias);
  const int kept = std::min(layout.fraction_bits, most_fraction_bits);
  Integer steps = whole_units(magnitude, exponent - kept);
  if (type == Type::f16) {
    const int fine = std::min(sum.power, exponent - kept - 1);
    const Integer above = whole_units(magnitude, fine) - whole_units({steps, exponent - kept}, fine);
    const Integer half = whole_units({1, exponent - kept - 1}, fine);
    if (above > half || (above == half && steps % 2 == 1)) ++steps;
  }
  if (steps == 0) return 0;
  // Codes count up through the subnormals and then through each binade in turn.
  const Integer code =
      (Integer(exponent - 1 + layout.bias) << layout.fraction_bits) + (steps << (layout.fraction_bits - kept));
  const std::uint64_t sign = sum.digits < 0 ? std::uint64_t{1} << (layout.width - 1) : 0;
  return sign + (code > layout.largest ? layout.infinity : static_cast<std::uint64_t>(code));
}

std::uint64_t fused_sum(Type type, const TensorUnit& unit, std::vector<Exact> terms, std::uint64_t c) {
  terms.push_back(decode(type, c));
  const Layout& layout = layout_of(type);
  const std::uint64_t sign = std::uint64_t{1} << (layout.width - 1);
  const bool up = std::ranges::any_of(terms, [](const Exact& term) { return term.infinite && term.digits > 0; });
  const bool down = std::ranges::any_of(terms, [](const Exact& term) { return term.infinite && term.digits < 0; });
  if (std::ranges::any_of(terms, &Exact::nan) || (up && down)) return sign - 1;
  if (up || down) return layout.infinity + (down ? sign : 0);

  int shared = unit.least_exponent;
  for (const Exact& term : terms) shared = std::max(shared, term.exponent.value_or(shared));
  Exact sum{.power = shared - unit.fraction_bits};
  for (const Exact& term : terms) sum.digits += whole_units(term, sum.power);
  return encode(type, sum, unit.result_fraction_bits);
}

std::vector<std::uint64_t> elements_of(const PackedElements& packed, Type type, int count) {
  const int width = layout_of(type).width;
  std::vector<std::uint64_t> elements;
  for (int bit = 0; bit < count * width; bit += width) {
    elements.push_back(packed.words[bit / 64] << (64 - width - (bit % 64)) >> (64 - width));
  }
  return elements;
}

/// The elements of B that a sparse A's stored ones meet.
std::vector<std::uint64_t> chosen(const TensorForm& form, const std::vector<std::uint64_t>& b, std::uint64_t metadata) {
  std::vector<std::uint64_t> picked;
  const std::size_t group = form.a == Type::s4 || form.a == Type::u4 || form.k == 128 ? 2 : 1;
  for (std::size_t start = 0; start < b.size(); metadata /= 16) {
    if (form.a == Type::tf32) {
      picked.push_back(b[start + (metadata % 16 == 0b1110 ? 1 : 0)]);
      start += 2;
      continue;
    }
    for (const std::uint64_t index : {metadata % 4, metadata / 4 % 4}) {
      for (std::size_t i = 0; i < group; ++i) picked.push_back(b[start + (index * group) + i]);
    }
    start += 4 * group;
  }
  return picked;
}

/// One element of D, from the pairs of elements that are multiplied.
class Dot {
 public:
  Dot(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands)
      : form_(form),
        unit_(unit),
        operands_(operands),
        a_(elements_of(operands.a, form.a, form.sparse ? form.k / 2 : form.k)),
        b_(elements_of(operands.b, form.b, form.k)) {
    if (form.sparse) b_ = chosen(form, b_, operands.metadata);
  }

  [[nodiscard]] std::uint64_t integer() const {
    const auto value = [](Type type, std::uint64_t bits) {
      const Integer range = Integer(1) << layout_of(type).width;
      return type != Type::u8 && type != Type::u4 && bits >= range / 2 ? bits - range : Integer(bits);
    };
    const auto product = [&](std::size_t i) -> Integer {
      if (form_.bit_count == BitCount::none) return value(form_.a, a_[i]) * value(form_.b, b_[i]);
      int count = 0;
      for (std::uint64_t weight = 1; weight < 256; weight *= 2) {
        const std::uint64_t ones = (a_[i] / weight % 2) + (b_[i] / weight % 2);
        if (ones == (form_.bit_count == BitCount::both_set ? 2 : 1)) ++count;
      }
      return count;
    };
    const Integer range = Integer(1) << 32;
    Integer sum = value(Type::s32, operands_.c);
    for (std::size_t i = 0; i < a_.size(); ++i) {
      sum += product(i);
      if (form_.satfinite && (i + 1) % unit_.step == 0) sum = std::min(std::max(sum, -range / 2), (range / 2) - 1);
    }
    return static_cast<std::uint64_t>((sum + range) % range);
  }

  [[nodiscard]] std::uint64_t fma_chain() const {
    static const std::map<Rounding, Form> fmas = {{Rounding::rn, parse_form("fma.rn.f64")},
                                                  {Rounding::rz, parse_form("fma.rz.f64")},
                                                  {Rounding::rm, parse_form("fma.rm.f64")},
                                                  {Rounding::rp, parse_form("fma.rp.f64")}};
    std::uint64_t sum = operands_.c;
    for (std::size_t i = 0; i < a_.size(); ++i) sum = oracle(fmas.at(form_.rounding), {a_[i], b_[i], sum});
    return sum;
  }

  /// A product of two f16 is exact in f32, so adding it gives what a fused multiply-add does.
  [[nodiscard]] std::uint64_t f32_ops() const {
    static const Form widen = parse_form("cvt.f32.f16");
    static const Form narrow = parse_form("cvt.rn.f16.f32");
    static const Form mul = parse_form("mul.rn.f32");
    const auto product = [&](int i) { return oracle(mul, {oracle(widen, {a_[i]}), oracle(widen, {b_[i]})}); };
    const auto plus = [](std::uint64_t x, std::uint64_t y) { return add(Type::f32, x, y); };
    if (form_.accumulator == Type::f32) {
      return plus(plus(plus(plus(plus(0, product(0)), product(1)), product(2)), product(3)), operands_.c);
    }
    const std::uint64_t c = oracle(widen, {operands_.c});
    return oracle(narrow, {plus(plus(c, plus(product(0), product(1))), plus(product(2), product(3)))});
  }

  [[nodiscard]] std::uint64_t widened() const {
    const auto as_f16 = [](Type type, std::uint64_t bits) {
      Exact number = decode(type, bits);
      if (number.exponent) number.exponent = std::max(top_power(number.digits, number.power), -14);
      return number;
    };
    std::vector<Exact> halves[2];
    for (std::size_t i = 0; i < a_.size(); ++i)
      halves[i % 4 < 2 ? 0 : 1].push_back(as_f16(form_.a, a_[i]) * as_f16(form_.b, b_[i]));
    const Type type = form_.accumulator;
    return add(type, fused_sum(type, unit_, halves[1], fused_sum(type, unit_, halves[0], 0)), operands_.c);
  }

  [[nodiscard]] std::uint64_t fused() const {
    std::uint64_t sum = operands_.c;
    for (std::size_t first = 0; first < a_.size(); first += unit_.step) {
      std::vector<Exact> terms;
      for (std::size_t i = first; i < first + unit_.step; i += unit_.run)
        terms.push_back(scaled(unit_.run == 1 ? product(i) : run(i), i));
      sum = fused_sum(form_.accumulator, unit_, terms, sum);
    }
    return sum;
  }

 private:
  static std::uint64_t add(Type type, std::uint64_t x, std::uint64_t y) {
    static const Form add_f16 = parse_form("add.rn.f16");
    static const Form add_f32 = parse_form("add.rn.f32");
    return oracle(type == Type::f16 ? add_f16 : add_f32, {x, y});
  }

  [[nodiscard]] Exact product(std::size_t i) const { return decode(form_.a, a_[i]) * decode(form_.b, b_[i]); }

  [[nodiscard]] Exact run(std::size_t first) const {
    Exact sum{.power = -2};
    for (std::size_t i = first; i < first + unit_.run; ++i) {
      sum.digits += whole_units(product(i), sum.power);
      if (product(i).digits != 0) sum.exponent = 0;
    }
    return sum;
  }

  [[nodiscard]] Exact scaled(const Exact& term, std::size_t i) const {
    if (form_.scale_count == 0) return term;
    const std::size_t block = i * form_.scale_count / a_.size();
    const auto scale = [&](std::uint32_t scales) { return decode(form_.scale, (scales >> (8 * block)) % 256); };
    return term * scale(operands_.scale_a) * scale(operands_.scale_b);
  }

  const TensorForm& form_;
  const TensorUnit& unit_;
  const DotOperands& operands_;
  std::vector<std::uint64_t> a_;
  std::vector<std::uint64_t> b_;
};

}  // namespace

std::uint64_t oracle(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands) {
  const Dot dot(form, unit, operands);
  switch (unit.summation) {
    case Summation::integer: return dot.integer();
    case Summation::fma_chain: return dot.fma_chain();
    case Summation::f32_ops: return dot.f32_ops();
    case Summation::widened: return dot.widened();
    case Summation::fused: break;
  }
  return dot.fused();
}

}  // namespace ptxact::properties
