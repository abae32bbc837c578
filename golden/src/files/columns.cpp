#include "columns.hpp"

namespace ptxact::golden::detail {

std::vector<Role> roles_of(const RowForm& form) {
  std::vector<Role> roles(form.source_count() + 1, result_role);
  for (Role role = 0; role < form.source_count(); ++role) roles[role] = role;
  return roles;
}

std::string column_letters(std::span<const Role> roles, char separator) {
  std::string letters;
  for (const Role role : roles) {
    if (!letters.empty()) letters += separator;
    letters += role < ignored_role ? letter_of(role) : '-';
  }
  return letters;
}

}  // namespace ptxact::golden::detail
