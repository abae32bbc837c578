#include "disagreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/golden/tensor_working.hpp>
#include <ptxact/golden/vector_sections.hpp>
#include <sstream>

#include "cases.hpp"

namespace ptxact::properties {

void record_failure(Result& result, Check& check, const golden::RowForm& form, const Disagreement& disagreement,
                    std::string replay) {
  const auto& [operands, ours, theirs, is_hardware] = disagreement;
  const std::size_t width = std::max(ours.label.size(), theirs.label.size());
  Failure failure{.property = check.property, .replay = std::move(replay)};
  const auto show = [&](const std::string& label, const std::string& text) {
    failure.lines.push_back(fmt::format("{:<{}}  {}", label, width, text));
  };
  if (const Form* const scalar = form.scalar()) {
    if (forms_behind(all_forms()[scalar->index]).size() > 1) show("form", scalar->name);
    for (int i = 0; i < scalar->source_count; ++i)
      show(std::string(form.source_name(i)), golden::describe(scalar->source[i], std::get<Operands>(operands)[i]));
  } else {
    const TensorForm& tensor = *form.tensor();
    const auto& sources = std::get<DotOperands>(operands);
    show("chip", form.chip().value_or(default_chip).name());
    show("products", fmt::format("{} of {}", products_in(tensor, sources).size(), tensor.products()));
    std::istringstream working(golden::working_text(tensor, form.unit().unit, sources));
    for (std::string line; std::getline(working, line);) failure.lines.push_back(line);
  }
  for (const Side& side : {ours, theirs}) show(side.label, golden::describe(form.result(), side.bits));
  if (!check.gpu.empty()) show("gpu", check.gpu);
  if (is_hardware && ours.bits == form.evaluate(operands)) {
    if (const Caveat* const caveat = form.excuse(operands, theirs.bits)) {
      show("note", fmt::format("{}; --isa-only accepts this", caveat->explanation));
    }
  }

  golden::Section section{form,
                          {{"property", check.property}, {"source", check.gpu.empty() ? theirs.label : check.gpu}},
                          form.batch_of({&operands, 1}),
                          golden::Column(form.result(), 1)};
  if (const auto& chip = form.chip()) section.metadata.emplace(section.metadata.begin(), "chip", chip->name());
  section.results.set(0, theirs.bits);
  failure.vector = golden::hex_text(section);
  check.verdict = Verdict::failed;
  result.failures.push_back(std::move(failure));
}

}  // namespace ptxact::properties
