#include "disagreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/vector_sections.hpp>
#include <ptxact/isa.hpp>
#include <ptxact/model.hpp>

#include "cases.hpp"

namespace ptxact::properties {

void record_failure(Result& result, Check& check, const Form& form, const Disagreement& disagreement,
                    std::string replay) {
  const auto& [operands, ours, theirs, is_hardware] = disagreement;
  const std::size_t width = std::max(ours.label.size(), theirs.label.size());
  Failure failure{.property = check.property, .replay = std::move(replay)};
  const auto show = [&](const std::string& label, const std::string& text) {
    failure.lines.push_back(fmt::format("{:<{}}  {}", label, width, text));
  };
  if (forms_behind(all_forms()[form.index]).size() > 1) show("form", form.name);
  for (int i = 0; i < form.source_count; ++i)
    show(std::string(1, static_cast<char>('a' + i)), golden::describe(form.source[i], operands[i]));
  for (const Side& side : {ours, theirs}) show(side.label, golden::describe(form.result, side.bits));
  if (!check.gpu.empty()) show("gpu", check.gpu);
  if (is_hardware && ours.bits == evaluate(form, operands)) {
    if (const Caveat* const caveat = isa_excuse(form, operands, theirs.bits)) {
      show("note", fmt::format("{}; --isa-only accepts this", caveat->explanation));
    }
  }

  golden::Section section{form,
                          {{"property", check.property}, {"source", check.gpu.empty() ? theirs.label : check.gpu}},
                          batch_of(form, {operands}),
                          golden::Column(form.result, 1)};
  section.results.set(0, theirs.bits);
  failure.vector = golden::hex_text(section);
  check.verdict = Verdict::failed;
  result.failures.push_back(std::move(failure));
}

}  // namespace ptxact::properties
