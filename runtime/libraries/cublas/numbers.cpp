#include "numbers.hpp"

#include <algorithm>
#include <cstring>
#include <ptxact/array.hpp>
#include <ptxact/lookup.hpp>
#include <string>
#include <unordered_map>

namespace ptxact::cublas {
namespace {

std::string name_of(Type type) {
  switch (type) {
    case Type::f16: return "f16";
    case Type::bf16: return "bf16";
    case Type::tf32: return "tf32";
    case Type::f64: return "f64";
    case Type::e4m3: return "e4m3x2";
    case Type::e5m2: return "e5m2x2";
    case Type::s8: return "s8";
    case Type::s32: return "s32";
    default: return "f32";
  }
}

bool is_fp8(Type type) { return type == Type::e4m3 || type == Type::e5m2; }

Type computing_type(Type stored) {
  if (stored == Type::f64) return stored;
  return is_float(stored) ? Type::f32 : Type::s32;
}

template <std::size_t Bytes>
void copy_strided(const std::byte* from, Index from_step, std::byte* to, Index to_step, Index count) {
  if (from_step == Bytes && to_step == Bytes) return static_cast<void>(std::memmove(to, from, count * Bytes));
  for (Index i = 0; i < count; ++i) std::memcpy(to + (i * to_step), from + (i * from_step), Bytes);
}

/// The real parts of a matrix, or the imaginary ones.
Matrix part_of(const Matrix& matrix, int part) {
  if (!matrix.element.complex) return matrix;
  return {matrix.element.real(),
          matrix.rows,
          matrix.columns,
          2 * matrix.row_stride,
          2 * matrix.column_stride,
          false,
          matrix.data + (part * matrix.element.part_bytes())};
}

/// Lanes that are read as a matrix and never written through it.
Matrix view_of(const Lanes& lanes, Index rows, Index columns) {
  const Index step = lanes.size() == 1 ? 0 : 1;
  return {{lanes.type}, rows, columns, step, step * rows, false, const_cast<std::byte*>(lanes.bytes.data())};
}

Lanes run(const std::string& name, Type result_type, std::initializer_list<const Lanes*> sources) {
  thread_local std::unordered_map<std::string, Form> forms;
  auto found = forms.find(name);
  if (found == forms.end()) found = forms.emplace(name, parse_form(name)).first;
  const Form& form = found->second;

  Index count = 1;
  for (int i = 0; i < form.source_count; ++i)
    count = std::data(sources)[i]->size() != 1 ? std::data(sources)[i]->size() : count;
  Lanes spread[3];
  const void* data[3] = {};
  for (int i = 0; i < form.source_count; ++i) {
    const Lanes& source = *std::data(sources)[i];
    if (source.size() != count) {
      spread[i] = Lanes(source.type, count);
      copy(view_of(source, count, 1), spread[i].as_matrix(count, 1));
    }
    data[i] = (source.size() != count ? spread[i] : source).bytes.data();
  }
  Lanes result(result_type, count);
  evaluate_array(form, data[0], data[1], data[2], result.bytes.data(), count);
  return result;
}

/// FP8 converts in pairs alone. Each lane here is the low half of one.
Lanes widen_fp8(const Lanes& lanes) {
  const Index count = lanes.size();
  Lanes pairs(Type::b16, count);
  copy(view_of(lanes, count, 1), {{lanes.type}, count, 1, 2, 0, false, pairs.bytes.data()});
  pairs = run("cvt.rn.f16x2." + name_of(lanes.type), Type::b32, {&pairs});
  Lanes halves(Type::f16, count);
  copy({{Type::f16}, count, 1, 2, 0, false, pairs.bytes.data()}, halves.as_matrix(count, 1));
  return halves;
}

Lanes narrow_to_fp8(const Lanes& lanes, Type to) {
  Lanes pairs = run("cvt.rn.satfinite." + name_of(to) + ".f32", Type::b16, {&lanes, &lanes});
  Lanes result(to, lanes.size());
  copy({{to}, lanes.size(), 1, 2, 0, false, pairs.bytes.data()}, result.as_matrix(lanes.size(), 1));
  return result;
}

Lanes load_part(const Matrix& part) {
  Lanes lanes(part.element.type, part.rows * part.columns);
  copy(part, lanes.as_matrix(part.rows, part.columns));
  return convert(std::move(lanes), computing_type(part.element.type));
}

void store_part(const Lanes& lanes, const Matrix& part) {
  if (lanes.type == part.element.type) return copy(view_of(lanes, part.rows, part.columns), part);
  copy(view_of(convert(lanes, part.element.type), part.rows, part.columns), part);
}

Lanes negated(const Lanes& a) { return compute("neg", a); }
Lanes sum(const Lanes& a, const Lanes& b) { return compute(is_float(a.type) ? "add.rn" : "add", a, b); }
Lanes product(const Lanes& a, const Lanes& b) { return compute(is_float(a.type) ? "mul.rn" : "mul.lo", a, b); }
Lanes fused(const Lanes& a, const Lanes& b, const Lanes& c) {
  return compute(is_float(a.type) ? "fma.rn" : "mad.lo", a, b, c);
}
Lanes imaginary_of(const Numbers& a) { return a.is_complex() ? a.imaginary : constant(a.real.type, 0); }

template <class T>
T read(const Lanes& lanes, Index index) {
  T value;
  std::memcpy(&value, &lanes.bytes[index * sizeof value], sizeof value);
  return value;
}

}  // namespace

double Lanes::value(Index index) const {
  if (type == Type::f64) return read<double>(*this, index);
  if (type == Type::f32) return read<float>(*this, index);
  return read<std::int32_t>(*this, index);
}

Lanes compute(std::string_view operation, const Lanes& a, const Lanes& b, const Lanes& c) {
  return run(std::string(operation) + '.' + name_of(a.type), a.type, {&a, &b, &c});
}

Lanes convert(Lanes lanes, Type to) {
  if (lanes.type == to) return lanes;
  if (is_fp8(lanes.type)) return convert(widen_fp8(lanes), to);
  if (is_fp8(to)) return narrow_to_fp8(lanes, to);
  const char* rounding = is_float(lanes.type) && lane_bits(lanes.type) < lane_bits(to) ? "" : "rn.";
  if (!is_float(to)) rounding = is_float(lanes.type) ? "rni." : (to == Type::s8 ? "sat." : "");
  return run(std::string("cvt.") + rounding + name_of(to) + '.' + name_of(lanes.type), to, {&lanes});
}

Lanes constant(Type type, double value) {
  Lanes lanes(Type::f64, 1);
  std::memcpy(lanes.bytes.data(), &value, sizeof value);
  return convert(lanes, type);
}

bool Numbers::is_zero() const {
  return real.size() == 1 && real.value(0) == 0 && (!is_complex() || imaginary.value(0) == 0);
}

void copy(const Matrix& from, const Matrix& to) {
  if (from.rows == 1 && from.columns > 1) return copy(from.transposed(), to.transposed());
  const Index bytes = from.element.bytes();
  auto* copy_column = copy_strided<1>;
  if (bytes == 2) copy_column = copy_strided<2>;
  if (bytes == 4) copy_column = copy_strided<4>;
  if (bytes == 8) copy_column = copy_strided<8>;
  if (bytes == 16) copy_column = copy_strided<16>;
  for (Index column = 0; from.rows != 0 && column < from.columns; ++column) {
    copy_column(from.at(0, column), from.row_stride * bytes, to.at(0, column), to.row_stride * bytes, from.rows);
  }
}

void exchange(const Matrix& a, const Matrix& b) {
  std::vector<std::byte> bytes(a.rows * a.columns * a.element.bytes());
  const Matrix held{a.element, a.rows, a.columns, 1, a.rows, false, bytes.data()};
  copy(a, held);
  copy(b, a);
  copy(held, b);
}

Numbers load(const Matrix& matrix) {
  if (!matrix.element.complex) return {load_part(matrix)};
  Numbers numbers{load_part(part_of(matrix, 0)), load_part(part_of(matrix, 1))};
  return matrix.conjugate ? conjugate(std::move(numbers)) : numbers;
}

void store(const Numbers& numbers, const Matrix& matrix) {
  store_part(numbers.real, part_of(matrix, 0));
  if (matrix.element.complex) store_part(imaginary_of(numbers), part_of(matrix, 1));
}

Numbers operator-(const Numbers& a) { return {negated(a.real), a.is_complex() ? negated(a.imaginary) : Lanes()}; }

Numbers operator+(const Numbers& a, const Numbers& b) {
  if (!a.is_complex() && !b.is_complex()) return {sum(a.real, b.real)};
  return {sum(a.real, b.real), sum(imaginary_of(a), imaginary_of(b))};
}

Numbers operator*(const Numbers& a, const Numbers& b) {
  if (!a.is_complex()) return {product(a.real, b.real), b.is_complex() ? product(a.real, b.imaginary) : Lanes()};
  if (!b.is_complex()) return b * a;
  return {fused(negated(a.imaginary), b.imaginary, product(a.real, b.real)),
          fused(a.imaginary, b.real, product(a.real, b.imaginary))};
}

Numbers operator/(const Numbers& a, const Numbers& b) {
  const auto divided = [](const Numbers& x, const Lanes& by) -> Numbers {
    return {compute("div.rn", x.real, by), x.is_complex() ? compute("div.rn", x.imaginary, by) : Lanes()};
  };
  if (!b.is_complex()) return divided(a, b.real);
  // Scaled, so that the squares neither overflow nor vanish.
  const Lanes scale = magnitudes(b);
  const Numbers unit = divided(b, scale);
  return divided(divided(a, scale) * conjugate(unit), (unit * conjugate(unit)).real);
}

Numbers fma(const Numbers& a, const Numbers& b, const Numbers& c) {
  if (!a.is_complex() && !b.is_complex() && !c.is_complex()) return {fused(a.real, b.real, c.real)};
  const Lanes a_imaginary = imaginary_of(a);
  const Lanes b_imaginary = imaginary_of(b);
  return {fused(negated(a_imaginary), b_imaginary, fused(a.real, b.real, c.real)),
          fused(a_imaginary, b.real, fused(a.real, b_imaginary, imaginary_of(c)))};
}

Numbers conjugate(Numbers a) {
  if (a.is_complex()) a.imaginary = negated(a.imaginary);
  return a;
}

Lanes magnitudes(const Numbers& a) {
  return a.is_complex() ? sum(compute("abs", a.real), compute("abs", a.imaginary)) : compute("abs", a.real);
}

Index place_of_extreme(const Lanes& lanes, bool greatest) {
  Index best = 0;
  for (Index i = 1; i < lanes.size(); ++i) {
    if (greatest ? lanes.value(i) > lanes.value(best) : lanes.value(i) < lanes.value(best)) best = i;
  }
  return best;
}

}  // namespace ptxact::cublas
