// A chip of the user's own: one of NVIDIA's, with other parameters for the steps of its tensor cores.
#pragma once

#include <cstdint>
#include <optional>
#include <ptxact/tensor/unit.hpp>
#include <string>
#include <string_view>

namespace ptxact::golden {

inline constexpr int least_kept_bits = 8;
inline constexpr int most_kept_bits = 48;

/// Whose bits are meant.
struct ChipChoice {
  ChipChoice(Chip chip) : base(chip) {}  // NOLINT(*-explicit-constructor): a chip is the usual choice.

  Chip base;
  /// The products in a step, and the bits that a term keeps below the shared exponent.
  std::optional<int> step;
  std::optional<int> bits;
  /// How each term is rounded to those bits, and how the step's sum is.
  std::optional<Rounding> terms;
  std::optional<Rounding> sum;

  [[nodiscard]] bool is_own() const { return step || bits || terms || sum; }
  /// `sm_80`, or `sm_90,step=8,bits=24,terms=rz,sum=rn`.
  [[nodiscard]] std::string name() const;
  friend bool operator==(const ChipChoice&, const ChipChoice&) = default;
};

/// Nothing for an empty text. Throws `InputError` for anything that `ChipChoice::name` could not give.
std::optional<ChipChoice> parse_chip_choice(std::string_view text);

/// A unit that may round as none of NVIDIA's does.
struct DotUnit {
  TensorUnit unit;
  Rounding terms = Rounding::rz;
  /// Otherwise f32 is cut and f16 rounds to nearest even.
  std::optional<Rounding> sum;
};

/// Throws `InputError` if the base's bits for the form are unknown, or if the parameters do not suit the form.
DotUnit unit_of(const TensorForm& form, const ChipChoice& chip);

/// Whether the form can run in steps of this many products.
bool is_valid_step(const TensorForm& form, const TensorUnit& unit, int step);

std::uint64_t dot_on(const TensorForm& form, const DotUnit& unit, const DotOperands& operands);

}  // namespace ptxact::golden
