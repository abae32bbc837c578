#include "misspelling.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <ptxact/catalogue.hpp>
#include <ptxact/lookup.hpp>
#include <sstream>
#include <utility>
#include <vector>

#include "left_out.hpp"

namespace ptxact {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t longest_spelling = 64;

Words words_of(const std::string& spelling) {
  Words words;
  std::istringstream stream(spelling + ".");
  for (std::string word; std::getline(stream, word, '.');) words.push_back(word);
  return words;
}

bool has(const Words& words, const std::string& word) { return std::ranges::find(words, word) != words.end(); }

bool is_type(const std::string& word) { return detail::is_type_word(detail::word(word.data(), word.size())); }

Words types_in(Words words) {
  std::erase_if(words, [](const std::string& word) { return !is_type(word); });
  return words;
}

std::string dotted(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += "." + word;
  return text;
}

std::size_t edit_distance(std::string_view typed, std::string_view name) {
  std::vector<std::size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char character : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const bool same = std::tolower(static_cast<unsigned char>(character)) == std::tolower(name[i - 1]);
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

/// The names that have the typed operation and types, cut into words.
std::vector<Words> relatives_of(const Words& typed) {
  std::vector<Words> relatives;
  for (const Form& form : all_forms()) {
    if (!std::string_view(form.name).starts_with(typed[0])) continue;
    const Words words = words_of(form.name);
    if (words[0] == typed[0] && types_in(words) == types_in(typed)) relatives.push_back(words);
  }
  return relatives;
}

std::string modifier_reason(const Words& typed, const std::vector<Words>& relatives) {
  const std::string instruction = typed[0] + dotted(types_in(typed));
  for (const std::string& word : typed) {
    if (std::ranges::none_of(relatives, [&](const Words& words) { return has(words, word); })) {
      return instruction + " does not take ." + word;
    }
    if (!is_type(word) && word != typed[0] && std::ranges::count(typed, word) > 1)
      return "." + word + " is given twice";
  }
  const Words* shortest = nullptr;
  for (const Words& words : relatives) {
    const bool extends = std::ranges::all_of(typed, [&](const std::string& word) { return has(words, word); });
    if (extends && (shortest == nullptr || words.size() < shortest->size())) shortest = &words;
  }
  if (shortest == nullptr) return instruction + " does not take these modifiers together";
  Words missing = *shortest;
  std::erase_if(missing, [&](const std::string& word) { return has(typed, word); });
  return missing.empty() ? "a word is repeated" : instruction + " needs a further modifier, such as " + dotted(missing);
}

/// The catalogue and `reason_left_out` between them know all arithmetic that ptxas takes.
std::string reason(const std::string& spelling, const Words& typed, const std::vector<Words>& relatives) {
  if (const auto why = reason_left_out(spelling)) return "it is legal PTX, but is not emulated: " + std::string(*why);
  if (is_other_opcode(typed[0])) {
    return "PTX's " + typed[0] + " is no arithmetic on registers; `ptxact emulate` runs whole kernels";
  }
  if (typed[0] == "mma" || typed[0] == "wgmma" || typed[0] == "tcgen05") {
    return "tensor-core instructions take whole rows and columns, and only the calls and commands for tensor forms "
           "take them";
  }
  if (typed[0] == "lop3") return "lop3.b32 ends with its table, from .0x00 to .0xff";
  const std::string illegal = "it is not legal PTX 9.4 on sm_60 to sm_121, since ";
  const detail::Word opcode = detail::word(typed[0].data(), typed[0].size());
  if (Op op{}; opcode == detail::no_word || !look_up(detail::op_words, opcode, op)) {
    return illegal + (has({"addc", "subc", "madc", "vshl", "vshr", "vmad"}, typed[0])
                          ? typed[0] + " does not take these words"
                          : "there is no operation '" + typed[0] + "'");
  }
  if (types_in(typed).empty()) return illegal + "it has no type that " + typed[0] + " takes";
  if (relatives.empty()) return illegal + "there is no such " + typed[0] + " on " + dotted(types_in(typed));
  return illegal + modifier_reason(typed, relatives);
}

}  // namespace

std::string explain_misspelling(std::string_view spelling) {
  std::string shown(spelling.substr(0, longest_spelling));
  std::ranges::replace_if(shown, [](unsigned char character) { return std::isprint(character) == 0; }, '?');
  const Words typed = words_of(shown);
  const std::vector<Words> relatives = relatives_of(typed);

  std::vector<std::pair<std::size_t, std::string>> nearest;
  for (const Form& form : all_forms()) {
    const bool related = std::string_view(form.name).starts_with(typed[0]) &&
                         std::ranges::find(relatives, words_of(form.name)) != relatives.end();
    nearest.emplace_back(edit_distance(shown, form.name) + (related ? 0 : longest_spelling), form.name);
  }
  std::ranges::partial_sort(nearest, nearest.begin() + 3);
  return "'" + shown + "' is not a form: " + reason(shown, typed, relatives) + ". Nearest: " + nearest[0].second +
         ", " + nearest[1].second + ", " + nearest[2].second;
}

}  // namespace ptxact
