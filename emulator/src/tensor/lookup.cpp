#include <fnmatch.h>

#include <algorithm>
#include <bitset>
#include <cctype>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/spelling.hpp>
#include <set>
#include <sstream>

namespace ptxact {
namespace {

using detail::TensorRule;

/// Replaces each form by one for each value that `member` may take.
template <class Value>
void vary(std::vector<TensorForm>& forms, Value TensorForm::* member, const std::vector<Value>& values) {
  std::vector<TensorForm> varied;
  for (TensorForm form : forms) {
    for (const Value value : values) {
      form.*member = value;
      varied.push_back(form);
    }
  }
  forms = std::move(varied);
}

std::vector<Type> types_in(detail::TypeSet set) {
  std::vector<Type> types;
  for (const auto& word : detail::tensor_type_words) {
    if (set.has(word.value)) types.push_back(word.value);
  }
  return types;
}

std::vector<TensorForm> forms_of(const TensorRule& rule) {
  std::vector<TensorForm> forms = {{.op = rule.op,
                                    .kind = rule.kind,
                                    .m = rule.m,
                                    .n = rule.op == TensorOp::tcgen05 ? 0 : 8,
                                    .scale_count = rule.scale_count,
                                    .scale = rule.scale,
                                    .sparse = rule.sparse,
                                    .ordered_metadata = rule.needs_ordered_metadata(),
                                    .chips = rule.chips,
                                    .bit_count = rule.bit_count}};
  std::vector<int> depths;
  for (int k = 1; k <= rule.depths; k *= 2) {
    if ((rule.depths & k) != 0) depths.push_back(k);
  }
  if (rule.takes_ordered_metadata() && !rule.needs_ordered_metadata())
    vary(forms, &TensorForm::ordered_metadata, {false, true});
  vary(forms, &TensorForm::k, depths);
  if (rule.takes_layouts()) {
    vary(forms, &TensorForm::a_column_major, {false, true});
    vary(forms, &TensorForm::b_row_major, {false, true});
  }
  if (rule.takes_satfinite()) vary(forms, &TensorForm::satfinite, {false, true});
  vary(forms, &TensorForm::accumulator, types_in(rule.accumulators));
  vary(forms, &TensorForm::a, types_in(rule.inputs));
  vary(forms, &TensorForm::b, types_in(rule.inputs));
  if (rule.takes_rounding())
    vary(forms, &TensorForm::rounding, {Rounding::rn, Rounding::rz, Rounding::rm, Rounding::rp});
  std::ranges::for_each(forms, detail::write_name);
  return forms;
}

std::vector<std::string> words_of(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, '.');) words.push_back(word);
  return words;
}

/// How many words must go or come to turn one into the other.
std::size_t distance(const std::vector<std::string>& typed, const std::vector<std::string>& name) {
  std::vector<std::size_t> common(name.size() + 1);
  for (const std::string& word : typed) {
    const std::vector<std::size_t> before = common;
    for (std::size_t i = 0; i < name.size(); ++i) {
      common[i + 1] = word == name[i] ? before[i] + 1 : std::max(before[i + 1], common[i]);
    }
  }
  return typed.size() + name.size() - (2 * common.back());
}

std::string nearest_forms(const std::vector<std::string>& typed) {
  constexpr std::size_t shown = 3;
  std::vector<std::pair<std::size_t, const TensorForm*>> ranked;
  for (const TensorForm& form : all_tensor_forms()) ranked.emplace_back(distance(typed, words_of(form.name)), &form);
  std::ranges::sort(ranked);
  std::string text = "The nearest forms are:";
  for (std::size_t i = 0; i < shown; ++i) text += std::string("\n  ") + ranked[i].second->name;
  return text;
}

bool selects_scalar_forms(const std::string& pattern) {
  return std::ranges::any_of(all_forms(),
                             [&](const Form& form) { return fnmatch(pattern.c_str(), form.name, 0) == 0; });
}

/// Nothing if the pattern is not for tensor forms alone.
std::vector<TensorForm> selected_by(const std::string& pattern, std::optional<Chip> chip) {
  std::vector<TensorForm> forms;
  const bool is_glob = pattern.find_first_of("*?[") != std::string::npos;
  if (!is_glob && pattern.find('.') != std::string::npos) {
    if (is_tensor_spelling(pattern)) forms.push_back(parse_tensor_form(pattern));
    return forms;
  }
  if (selects_scalar_forms(pattern)) return forms;
  std::ranges::copy_if(all_tensor_forms(), std::back_inserter(forms),
                       [&](const TensorForm& form) { return matches(form, pattern); });
  if (!chip || forms.empty()) return forms;
  std::erase_if(forms, [&](const TensorForm& form) { return !find_tensor_unit(form, *chip); });
  if (forms.empty()) throw InputError("'" + pattern + "' selects no form whose bits are known on " + name_of(*chip));
  return forms;
}

}  // namespace

std::span<const TensorForm> all_tensor_forms() {
  static const std::vector<TensorForm> forms = [] {
    std::vector<TensorForm> all;
    for (const TensorRule& rule : detail::tensor_rules::all) std::ranges::copy(forms_of(rule), std::back_inserter(all));
    return all;
  }();
  return forms;
}

bool is_tensor_spelling(std::string_view text) {
  const std::vector<std::string> words = words_of(std::string(text.substr(0, sizeof("tcgen05."))));
  return !words.empty() && (words[0] == "mma" || words[0] == "wgmma" || words[0] == "tcgen05");
}

std::optional<TensorForm> find_tensor_form(std::string_view spelling) { return detail::read_tensor_form(spelling); }

TensorForm parse_tensor_form(std::string_view spelling) {
  if (const std::optional<TensorForm> form = find_tensor_form(spelling)) return *form;
  const std::string typed(spelling.substr(0, 2 * sizeof(TensorForm::name)));
  const std::vector<std::string> words = words_of(typed);
  const auto has = [&](const char* word) { return std::ranges::count(words, word) != 0; };
  std::string reason;
  if (has("b1")) reason = "Single-bit products are not emulated. ";
  if (has("tcgen05")) reason = "Its types come from a descriptor, so write them last: D, A, B, and any scale. ";
  if (has("wmma")) reason = "wmma runs as the mma.sync of the same types, so name that. ";
  if ((has("sp") || has("sp::ordered_metadata")) && (has("block_scale") || (!has("tcgen05") && has("kind::f8f6f4")))) {
    reason = "Nobody has published how this sparse instruction sums. ";
  }
  throw InputError("'" + typed + "' is not a tensor form. " + reason + nearest_forms(words));
}

std::string_view family_of(const TensorForm& form) {
  const std::string_view start = detail::word_for(detail::tensor_op_words, form.op);
  return start.substr(0, start.find('.'));
}

bool matches(const TensorForm& form, std::string_view pattern) {
  if (pattern == "tensor" || pattern == family_of(form)) return true;
  if (pattern.find_first_of("*?[") != std::string_view::npos)
    return fnmatch(std::string(pattern).c_str(), form.name, 0) == 0;
  if (std::optional<TensorForm> named = find_tensor_form(pattern)) {
    named->n = form.n;
    detail::write_name(*named);
    return std::string_view(named->name) == form.name;
  }
  return false;
}

std::vector<TensorForm> take_tensor_patterns(std::vector<std::string>& patterns, std::optional<Chip> chip) {
  std::vector<TensorForm> forms;
  std::set<std::string> names;
  std::erase_if(patterns, [&](const std::string& pattern) {
    const std::vector<TensorForm> selected = selected_by(pattern, chip);
    std::ranges::copy_if(selected, std::back_inserter(forms),
                         [&](const TensorForm& form) { return names.insert(form.name).second; });
    return !selected.empty();
  });
  return forms;
}

std::string names_of(std::span<const Chip> chips) {
  std::string names;
  for (const Chip chip : chips) names += (names.empty() ? "" : ", ") + name_of(chip);
  return names;
}

std::optional<std::string> refusal_on(const TensorForm& form, Chip chip) {
  if (find_tensor_unit(form, chip)) return std::nullopt;
  const std::string problem = form.chips.has(chip)
                                  ? "nobody has published or measured how " + name_of(chip) + " sums " + form.name
                                  : name_of(chip) + " does not have " + form.name;
  return problem + "; its bits are known for " + names_of(chips_of(form));
}

TensorUnit tensor_unit(const TensorForm& form, std::optional<Chip> chip) {
  const Chip meant = chip.value_or(default_chip_of(form));
  if (const std::optional<TensorUnit> unit = find_tensor_unit(form, meant)) return *unit;
  throw InputError(refusal_on(form, meant).value_or(""));
}

std::vector<Chip> chips_of(const TensorForm& form) {
  std::vector<Chip> chips;
  std::ranges::copy_if(known_chips, std::back_inserter(chips),
                       [&](Chip chip) { return find_tensor_unit(form, chip).has_value(); });
  return chips;
}

std::vector<ChipGroup> chip_groups_of(const TensorForm& form) {
  std::vector<ChipGroup> groups;
  for (const Chip chip : chips_of(form)) {
    const TensorUnit unit = tensor_unit(form, chip);
    const auto alike = std::ranges::find_if(groups, [&](const ChipGroup& group) { return group.unit.sums_like(unit); });
    (alike != groups.end() ? *alike : groups.emplace_back(ChipGroup{unit})).chips.push_back(chip);
  }
  return groups;
}

void require_valid_metadata(const TensorForm& form, std::uint64_t metadata) {
  for (int chunk = 0; chunk < form.chunks(); ++chunk) {
    const std::bitset<4> bits(metadata >> (4 * chunk));
    if (is_valid_chunk(form, bits.to_ulong())) continue;
    throw InputError("chunk " + std::to_string(chunk) + " of the metadata is 0b" + bits.to_string() +
                     ", which the PTX ISA leaves undefined for " + form.name);
  }
}

}  // namespace ptxact
