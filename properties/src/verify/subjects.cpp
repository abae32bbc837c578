#include "subjects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ptxact/lookup.hpp>
#include <set>

#include "kernels/subject.hpp"

namespace ptxact::properties {
namespace {

/// Every subject that is no form of the catalogue, in the order of the report.
std::vector<Subject> other_subjects(std::optional<Chip> chip) {
  std::vector<Subject> subjects;
  const auto add = [&](const std::vector<Subject>& more) { subjects.insert(subjects.end(), more.begin(), more.end()); };
  add(tensor_subjects(chip));
  add(interface_subjects());
  add(kernel_subjects());
  return subjects;
}

bool selects(const std::string& pattern, const Subject& subject) {
  return pattern == subject.family || (subject.matches && subject.matches(pattern));
}

/// Those whose bits on the chip are known. Throws the reason if that is none of them.
std::vector<Form> forms_on(std::optional<Chip> chip, std::vector<Form> forms) {
  if (!chip) return forms;
  const std::optional<std::string> first_refusal = refusal_on(forms.front(), *chip);
  std::erase_if(forms, [&](const Form& form) { return refusal_on(form, *chip).has_value(); });
  if (forms.empty() && first_refusal) throw InputError(*first_refusal);
  return forms;
}

/// A pattern that has found other subjects need not find forms too.
std::vector<Form> forms_matching(const std::string& pattern, std::optional<Chip> chip,
                                 const std::vector<Subject>& others) {
  std::vector<Form> forms;
  try {
    forms = select_forms({&pattern, 1});
    return forms_on(chip, forms);
  } catch (const InputError& error) {
    if (std::ranges::any_of(others, std::bind_front(selects, pattern))) return {};
    if (!forms.empty() || pattern.find('.') != std::string::npos) throw;
    std::set<std::string> families;
    for (const Subject& subject : others) families.insert(subject.family);
    throw InputError(fmt::format("{} {}", error.what(), fmt::join(families, " ")));
  }
}

}  // namespace

Selection select_subjects(std::span<const std::string> patterns, std::optional<Chip> chip) {
  Selection selection{.subjects = other_subjects(chip)};
  if (patterns.empty()) {
    selection.forms = forms_on(chip, select_forms({}));
    return selection;
  }
  std::map<int, Form> forms;
  for (const std::string& pattern : patterns) {
    for (const Form& form : forms_matching(pattern, chip, selection.subjects)) forms.emplace(form.id(), form);
  }
  for (const auto& [id, form] : forms) selection.forms.push_back(form);
  std::erase_if(selection.subjects, [&](const Subject& subject) {
    return std::ranges::none_of(patterns, [&](const std::string& pattern) { return selects(pattern, subject); });
  });
  return selection;
}

}  // namespace ptxact::properties
