#include <ptxact/ptxact.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <ptxact/isa.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/lookup.hpp>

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

const Caveat* tensor_excuse(const TensorForm& form, std::optional<Chip> chip, Sources sources, std::uint64_t observed) {
  DotOperands operands;
  int next = 0;
  sources.read(next++, operands.a.words);
  sources.read(next++, operands.b.words);
  sources.read(next++, operands.c);
  if (form.sparse) sources.read(next++, operands.metadata);
  if (form.scale_count != 0) {
    sources.read(next++, operands.scale_a);
    sources.read(next, operands.scale_b);
  }
  require_valid_metadata(form, operands.metadata);
  if (observed > low_bits(lane_bits(form.accumulator))) return nullptr;
  return isa_excuse(form, tensor_unit(form, chip), operands, observed);
}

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
    const auto named = chip == nullptr || *chip == '\0' ? std::nullopt : std::optional(parse_chip(chip));
    const Caveat* const caveat =
        is_tensor_spelling(form)
            ? tensor_excuse(parse_tensor_form(form), named, words, observed)
            : scalar_excuse(named ? parse_form_for(*named, form) : parse_form(form), words, observed);
    return caveat == nullptr ? "" : caveat->name.data();  // NOLINT(*-stringview-data-usage): the names are literals.
  } catch (const std::exception&) {
    return "";
  }
}
