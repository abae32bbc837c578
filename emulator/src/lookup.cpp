#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <ptxact/catalogue.hpp>
#include <ptxact/lookup.hpp>

#include "misspelling.hpp"

namespace ptxact {
namespace {

bool glob_selects(const std::string& glob, const Form& form) { return fnmatch(glob.c_str(), form.name, 0) == 0; }

/// The glob that a bare operation or type, such as `fma` or `f16x2`, may have meant; or else an example.
std::string glob_like(const std::string& word) {
  for (const std::string& glob : {word + ".*", "*." + word}) {
    if (std::ranges::any_of(all_forms(), [&](const Form& form) { return glob_selects(glob, form); })) return glob;
  }
  return "fma.*.f16x2";
}

}  // namespace

std::span<const Form> all_forms() {
  static const std::vector<Form> forms = [] {
    std::vector<Form> entries;
    entries.reserve(form_count);
    for (int index = 0; index < form_count; ++index) entries.push_back(form_at(index));
    return entries;
  }();
  return forms;
}

std::optional<Form> find_form(std::string_view spelling) {
  const int id = find_form_id(spelling.data(), spelling.size());
  if (id < 0) return std::nullopt;
  return form_with_id(id);
}

Form parse_form(std::string_view spelling) {
  if (const auto form = find_form(spelling)) return *form;
  throw InputError(explain_misspelling(spelling));
}

std::optional<std::string> refusal_on(const Form& form, Chip chip) {
  const std::string name = form.name;
  if (support_on(form, target_of(chip)) == Support::none) {
    return name_of(chip) + " has no " + name + ", which needs " + name_of(form.lowest_target);
  }
  if (form.quirk == Quirk::unknown_on_pascal && chip.sm < 70) {
    return name + " is not emulated for " + name_of(chip) + ": chips before sm_70 reduce the argument in another way";
  }
  return std::nullopt;
}

Form parse_form_for(Chip chip, std::string_view spelling) {
  const Form form = parse_form(spelling);
  if (const auto refusal = refusal_on(form, chip)) throw InputError(*refusal);
  return form;
}

std::vector<Form> select_forms(std::span<const std::string> patterns) {
  if (patterns.empty()) return {all_forms().begin(), all_forms().end()};
  std::map<int, Form> selected;
  for (const std::string& pattern : patterns) {
    bool matched = false;
    for (const Form& form : all_forms()) {
      if (pattern == name_of(form.family) || glob_selects(pattern, form)) {
        selected.emplace(form.id(), form);
        matched = true;
      }
    }
    if (matched) continue;
    if (pattern.find('.') == std::string::npos || pattern.find_first_of("*?[") != std::string::npos) {
      std::string message =
          "no form matches '" + pattern + "'; give a form, a glob such as '" + glob_like(pattern) + "', or a family:";
      for (const auto& family : detail::family_words) message.append(" ").append(family.spelling);
      throw InputError(message);
    }
    const Form form = parse_form(pattern);
    selected.emplace(form.id(), form);
  }
  std::vector<Form> forms;
  forms.reserve(selected.size());
  for (const auto& [id, form] : selected) forms.push_back(form);
  return forms;
}

std::vector<Form> variants_of(const Form& entry) {
  if (!detail::has_immediate(entry)) return {entry};
  std::vector<Form> variants;
  variants.reserve(256);
  for (int table = 0; table < 256; ++table) variants.push_back(form_with_id((entry.index << 8) | table));
  return variants;
}

std::string name_of(Target target) {
  return name_of(Chip{target.sm}) + (target.architecture_specific ? "a" : (target.family_specific ? "f" : ""));
}

}  // namespace ptxact
