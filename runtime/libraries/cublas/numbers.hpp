// Strided matrices in the host's memory, and arrays of numbers whose every operation is a form of the catalogue.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/format.hpp>
#include <string_view>
#include <vector>

namespace ptxact::cublas {

using Index = std::int64_t;

struct Element {
  Type type = Type::f32;
  bool complex = false;

  Index part_bytes() const { return (lane_bits(type) + 7) / 8; }
  Index bytes() const { return part_bytes() * (complex ? 2 : 1); }
  Element real() const { return {type}; }
  friend bool operator==(Element, Element) = default;
};

/// A vector is a matrix of one column. The strides count elements, and may be negative, or 0 to repeat one.
struct Matrix {
  Element element;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = 1;
  Index column_stride = 0;
  /// Loading negates the imaginary parts.
  bool conjugate = false;
  std::byte* data = nullptr;

  std::byte* at(Index row, Index column) const {
    return data + (((row * row_stride) + (column * column_stride)) * element.bytes());
  }
  Matrix block(Index row, Index column, Index height, Index width) const {
    return {element, height, width, row_stride, column_stride, conjugate, at(row, column)};
  }
  Matrix from(Index row, Index column) const { return block(row, column, rows - row, columns - column); }
  Matrix column(Index index) const { return block(0, index, rows, 1); }
  Matrix row(Index index) const { return block(index, 0, 1, columns); }
  Matrix cell(Index row, Index column) const { return block(row, column, 1, 1); }
  Matrix transposed() const { return {element, columns, rows, column_stride, row_stride, conjugate, data}; }
  Matrix adjoint() const { return {element, columns, rows, column_stride, row_stride, !conjugate, data}; }
  Matrix upside_down() const {
    return {element, rows, columns, -row_stride, column_stride, conjugate, at(rows - 1, 0)};
  }
  /// Its one column, `count` times.
  Matrix repeated(Index count) const { return {element, rows, count, row_stride, 0, conjugate, data}; }
};

/// Real numbers of one type, side by side.
struct Lanes {
  Type type = Type::f32;
  std::vector<std::byte> bytes;

  Lanes() = default;
  /// Zeros.
  Lanes(Type of, Index count) : type(of), bytes(count * Element{of}.bytes()) {}

  Index size() const { return static_cast<Index>(bytes.size()) / Element{type}.bytes(); }
  /// Of f32, f64 or s32 lanes, for comparing.
  double value(Index index) const;
  /// Column after column.
  Matrix as_matrix(Index rows, Index columns) { return {{type}, rows, columns, 1, rows, false, bytes.data()}; }
};

/// Runs a form whose name is `operation` and then the type of `a`. A source of one lane stands for all.
Lanes compute(std::string_view operation, const Lanes& a, const Lanes& b = {}, const Lanes& c = {});
/// Rounds to nearest, and for FP8 and integers saturates.
Lanes convert(Lanes lanes, Type to);
/// One lane of f32, f64 or s32.
Lanes constant(Type type, double value);

/// Real or complex numbers in f32, f64 or s32.
struct Numbers {
  Lanes real;
  /// Empty for real numbers.
  Lanes imaginary;

  bool is_complex() const { return !imaginary.bytes.empty(); }
  bool is_zero() const;
};

/// Column after column, and widened to f32, f64 or s32.
Numbers load(const Matrix& matrix);
/// One number fills the matrix.
void store(const Numbers& numbers, const Matrix& matrix);
/// Bit for bit.
void copy(const Matrix& from, const Matrix& to);
void exchange(const Matrix& a, const Matrix& b);

Numbers operator-(const Numbers& a);
Numbers operator+(const Numbers& a, const Numbers& b);
Numbers operator*(const Numbers& a, const Numbers& b);
Numbers operator/(const Numbers& a, const Numbers& b);
Numbers fma(const Numbers& a, const Numbers& b, const Numbers& c);
Numbers conjugate(Numbers a);
/// |re| + |im|, by which BLAS ranks numbers.
Lanes magnitudes(const Numbers& a);
/// The first of the greatest, or of the least.
Index place_of_extreme(const Lanes& lanes, bool greatest = true);

}  // namespace ptxact::cublas
