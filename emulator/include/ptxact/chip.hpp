// A chip says whose bits are meant, where GPU generations differ.
#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace ptxact {

/// A GPU generation by its compute capability: sm_90 is `{90}`.
struct Chip {
  int sm = 90;

  friend constexpr auto operator<=>(Chip, Chip) = default;
};

inline constexpr Chip default_chip{90};

inline constexpr Chip known_chips[] = {{60}, {61}, {62}, {70},  {72},  {75},  {80},  {86}, {87},
                                       {88}, {89}, {90}, {100}, {103}, {110}, {120}, {121}};

/// Reads `sm_90`, `sm_90a`, `SM90` or `90`. Throws an `InputError` that lists the known chips.
Chip parse_chip(std::string_view name);

/// `sm_90`.
std::string name_of(Chip chip);

}  // namespace ptxact
