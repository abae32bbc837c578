// The columns of a row: the sources a, b, c, e, f and g, and the result d.
#pragma once

#include <array>
#include <cstdint>
#include <ptxact/golden/row_form.hpp>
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

inline Shape shape_of(const RowForm& form, Role role) { return is_source(role) ? form.sources()[role] : form.result(); }
inline int bits_of(const RowForm& form, Role role) { return shape_of(form, role).bits(); }
inline std::size_t digits_of(const RowForm& form, Role role) { return bits_of(form, role) / 4; }
/// Such a source has no place in `RowValues`. It is read straight into the builder's row.
inline bool is_wide(const RowForm& form, Role role) { return is_source(role) && bits_of(form, role) > 64; }

inline const Column* column_of(const Batch& operands, const Column& results, Role role) {
  return is_source(role) ? &operands.sources[role] : &results;
}

/// The sources, then the result.
std::vector<Role> roles_of(const RowForm& form);

/// `a b d`
std::string column_letters(std::span<const Role> roles, char separator = ' ');

}  // namespace ptxact::golden::detail
