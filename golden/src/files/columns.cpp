#include "columns.hpp"

namespace ptxact::golden::detail {

RowShape row_shape(const Form& form) {
  RowShape shape{form.name, {}};
  for (const Role role : roles_of(form)) shape.bits.push_back(shape_of(form, role).bits());
  return shape;
}

std::vector<Role> roles_of(int source_count) {
  std::vector<Role> roles(source_count + 1, result_role);
  for (Role role = 0; role < source_count; ++role) roles[role] = role;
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
