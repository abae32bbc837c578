#include <ptxact/ptxact.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <ptxact/isa.hpp>
#include <ptxact/lookup.hpp>

namespace {

using namespace ptxact;

struct Sources {
  const char* bytes;
  std::size_t size;

  /// Fills `word` from the source's low bytes.
  template <class Word>
  void read(int source, Word& word) const {
    std::memcpy(&word, bytes + (source * size), std::min(size, sizeof(word)));
  }
};

const Caveat* scalar_excuse(const Form& form, Sources sources, std::uint64_t observed) {
  Operands operands{};
  for (int i = 0; i < form.source_count; ++i) sources.read(i, operands[i]);
  return (observed & ~form.result.mask()) == 0 ? isa_excuse(form, operands, observed) : nullptr;
}

}  // namespace

const char* ptxact_isa_excuse(const char* form, const char* chip, const void* sources, int source_bytes,
                              uint64_t observed) {
  if (form == nullptr || sources == nullptr || source_bytes < 1) return "";
  try {
    const Sources words{static_cast<const char*>(sources), static_cast<std::size_t>(source_bytes)};
    const bool has_chip = chip != nullptr && *chip != '\0';
    const Caveat* const caveat =
        scalar_excuse(has_chip ? parse_form_for(parse_chip(chip), form) : parse_form(form), words, observed);
    return caveat == nullptr ? "" : caveat->name.data();  // NOLINT(*-stringview-data-usage): the names are literals.
  } catch (const std::exception&) {
    return "";
  }
}
