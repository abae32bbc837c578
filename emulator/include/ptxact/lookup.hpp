// Finding forms at run time.
#pragma once

#include <optional>
#include <ptxact/error.hpp>
#include <ptxact/form.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact {

/// Every catalogue entry, by `Form::index`. `lop3.b32.0xea` stands for all 256 tables.
std::span<const Form> all_forms();

/// The form with this name, in any spelling that ptxas takes.
std::optional<Form> find_form(std::string_view spelling);

/// As `find_form`, but throws an `InputError` with the reason and the nearest legal forms.
Form parse_form(std::string_view spelling);

/// Why the chip's bits for this form are not known: it lacks the form, or computes it in a way that is not emulated.
std::optional<std::string> refusal_on(const Form& form, Chip chip);

/// As `parse_form`, and throws the `refusal_on` that chip too.
Form parse_form_for(Chip chip, std::string_view spelling);

/// The forms that any of the globs, family names or spellings match, once each, in catalogue order.
/// No patterns select all. Throws `InputError` if a pattern matches nothing.
std::vector<Form> select_forms(std::span<const std::string> patterns);

/// The forms behind a catalogue entry: the 256 tables for `lop3`, and otherwise the form itself.
std::vector<Form> variants_of(const Form& entry);

/// `sm_90`, `sm_90a` or `sm_100f`.
std::string name_of(Target target);

}  // namespace ptxact
