// Builds one row of a tensor form in the terms of its unit: products at chosen exponents, and leaders that cancel.
#pragma once

#include <array>
#include <cstdint>
#include <ptxact/tensor/form.hpp>

#include "../../dice.hpp"

namespace ptxact::golden::tensor {

enum class ValueKind : std::uint8_t { zero, subnormal, normal, infinite, nan };

ValueKind kind_of(Type type, std::uint64_t bits);
bool has_kind(Type type, ValueKind kind);

/// The bits of an element that hold its magnitude, or all those of an integer.
int magnitude_bits(Type type);

/// What a significand looks like. A dense one is random, and ends in a one.
enum class Significand : std::uint8_t { power_of_two, dense, patterned, ones };

/// A **place** has an exponent of its own: it is a product, or a block where each block has its scales.
inline int products_in_place(const TensorForm& form) {
  return form.scale_count > 1 ? form.products() / form.scale_count : 1;
}
inline int places_of(const TensorForm& form) { return form.products() / products_in_place(form); }

/// It starts with c and every product zero. Side 0 is A, and side 1 is B.
class Row {
 public:
  Row(const TensorForm& form, Dice dice);

  [[nodiscard]] Type type(int side) const { return side == 0 ? form_.a : form_.b; }
  /// The exponents that a place can have.
  [[nodiscard]] int least() const;
  [[nodiscard]] int most() const;
  /// One of those, with `room` more above it if it can, at which a result is normal.
  int visible_exponent(int room = 0);

  std::uint64_t number(Type type, bool negative, int exponent, Significand significand);
  std::uint64_t value(Type type, ValueKind kind, bool negative);
  std::uint64_t any_finite(Type type);

  void put(int place, int exponent, bool negative, Significand significand);
  void put_c(int exponent, bool negative, Significand significand) {
    c = number(form_.accumulator, negative, exponent, significand);
  }
  /// Gives each place a random sign, and an exponent up to `spread` under this one.
  void fill(int exponent, int spread);
  /// Two terms at this exponent that cancel, in the step of `subject`, which they leave free. They set the shared
  /// exponent, and yet the result shows every bit that other terms keep.
  void lead_beside(int subject, int exponent, bool may_use_c);
  /// c becomes minus the sum of the products, so that the result shows their last bits.
  void cancel_with_c();

  /// Elements of B that the metadata passes over get values that would show.
  DotOperands operands();

  Dice dice;
  /// By side, and by product or block.
  std::array<std::array<std::uint64_t, 128>, 2> factors{};
  std::array<std::array<std::uint64_t, 8>, 2> scales{};
  std::uint64_t c = 0;
  std::uint64_t metadata = 0;

 private:
  [[nodiscard]] bool has_blocks() const { return products_in_place(form_) > 1; }
  /// Of the factor that carries a place's exponent.
  [[nodiscard]] Type carrier(int side) const { return has_blocks() ? form_.scale : type(side); }
  void clear_product(int product);
  void put_block(int place, bool negative, Significand significand);
  void mirror(int to, int from, int count);

  const TensorForm& form_;
  /// What a lone pair of scales adds to every exponent.
  int offset_ = 0;
};

}  // namespace ptxact::golden::tensor
