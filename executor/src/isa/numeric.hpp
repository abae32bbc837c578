// The types and the numeric modifiers of an opcode. Not every opcode that has them is one form of the catalogue.
#pragma once

#include <optional>
#include <ptxact/form.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace ptxact::executor {

struct Numeric {
  /// Those of 8 to 64 bits, in the order of the name: a conversion's result, then its source.
  std::vector<Shape> types;
  std::optional<Rounding> rounding;
  /// `.rni` and its kin.
  bool integral = false;
  Accuracy accuracy = Accuracy::exact;
  Comparison comparison = Comparison::none;
  /// `.lo`, `.hi` or `.wide`.
  Mode part = Mode::none;
  bool ftz = false;
  bool sat = false;
  bool xorsign = false;
  /// Whether it has a modifier that is none of these.
  bool has_more = false;
};

Numeric numeric_of(std::span<const std::string_view> modifiers);

}  // namespace ptxact::executor
