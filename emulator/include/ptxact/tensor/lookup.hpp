// Finding tensor forms, and their units on a chip, at run time.
#pragma once

#include <optional>
#include <ptxact/error.hpp>
#include <ptxact/tensor/unit.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact {

/// Every tensor form. `wgmma` is listed with an n of 8, which stands for the others: n changes no element.
std::span<const TensorForm> all_tensor_forms();

/// Whether the text starts like a tensor form, rightly spelt or not.
bool is_tensor_spelling(std::string_view text);

/// The form with this name, with its modifiers in any order.
std::optional<TensorForm> find_tensor_form(std::string_view spelling);

/// As `find_tensor_form`, but throws an `InputError` with the nearest legal forms.
TensorForm parse_tensor_form(std::string_view spelling);

/// Whether a pattern selects the form: a spelling, a glob, `tensor`, or its family.
bool matches(const TensorForm& form, std::string_view pattern);

/// Takes the patterns that select tensor forms and no others out of the list, and returns those forms, once each.
/// With a chip, a glob or a family leaves out the forms whose bits are unknown on it. Throws `InputError` for a
/// pattern that starts like a tensor form and selects none.
std::vector<TensorForm> take_tensor_patterns(std::vector<std::string>& patterns,
                                             std::optional<Chip> chip = std::nullopt);

/// `mma`, `wgmma` or `tcgen05`.
std::string_view family_of(const TensorForm& form);

/// Why the chip's bits for the form are not known; nothing if they are.
std::optional<std::string> refusal_on(const TensorForm& form, Chip chip);

/// The unit of the chip, or of the form's default one. Throws the refusal as an `InputError`.
TensorUnit tensor_unit(const TensorForm& form, std::optional<Chip> chip = std::nullopt);

/// The chips whose bits for the form are known.
std::vector<Chip> chips_of(const TensorForm& form);

/// The same chips, in groups that sum alike.
struct ChipGroup {
  TensorUnit unit;
  std::vector<Chip> chips;
};
std::vector<ChipGroup> chip_groups_of(const TensorForm& form);

/// `sm_80, sm_86`.
std::string names_of(std::span<const Chip> chips);

/// Throws `InputError` if any chunk of the metadata has no meaning.
void require_valid_metadata(const TensorForm& form, std::uint64_t metadata);

}  // namespace ptxact
