// The columns of a row: the sources a, b, c, e, f and g, and the result d.
#pragma once

#include <array>
#include <cstdint>
#include <ptxact/golden/batch.hpp>
#include <ptxact/golden/wide_forms.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::golden::detail {

/// What a file's column holds: a source, from 0, or one of these.
using Role = int;
/// The likeliest to be the unit's. Further result columns have the roles that follow.
inline constexpr Role result_role = max_row_sources;
inline constexpr int max_result_columns = 4;
inline constexpr Role ignored_role = result_role + max_result_columns;
/// Passed over only while it holds no number, which could be a result.
inline constexpr Role suspect_role = ignored_role + 1;
/// A first column with no name: passed over while it holds row numbers.
inline constexpr Role index_role = ignored_role + 2;
/// TestFloat's exception flags.
inline constexpr Role flags_role = ignored_role + 3;

static_assert(max_sources <= max_row_sources);

constexpr bool is_source(Role role) { return role < result_role; }
constexpr bool is_result(Role role) { return role >= result_role && role < ignored_role; }

/// By role.
using RowValues = std::array<std::uint64_t, ignored_role + 1>;

/// As in the PTX manual, `d` is the result however many sources there are.
constexpr char letter_of(Role role) { return is_source(role) ? "abcefg"[role] : 'd'; }

constexpr Shape shape_of(const Form& form, Role role) { return is_source(role) ? form.source[role] : form.result; }

inline const Column* column_of(const Batch& operands, const Column& results, Role role) {
  return is_source(role) ? &operands.sources[role] : &results;
}

/// All that a reader needs to know of a form.
struct RowShape {
  std::string name;
  /// The sources, then the result.
  std::vector<int> bits;

  [[nodiscard]] int source_count() const { return static_cast<int>(bits.size()) - 1; }
  [[nodiscard]] int bits_of(Role role) const { return is_source(role) ? bits[role] : bits.back(); }
  [[nodiscard]] std::size_t digits_of(Role role) const { return (bits_of(role) + 3) / 4; }
};

RowShape row_shape(const Form& form);

/// The sources, then the result.
std::vector<Role> roles_of(int source_count);
inline std::vector<Role> roles_of(const Form& form) { return roles_of(form.source_count); }

/// `a b d`
std::string column_letters(std::span<const Role> roles, char separator = ' ');

}  // namespace ptxact::golden::detail
