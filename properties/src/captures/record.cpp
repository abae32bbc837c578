#include <fmt/format.h>
#include <ptxact/ptxact.h>

#include <algorithm>
#include <ptxact/golden/operands.hpp>
#include <ptxact/properties/captures.hpp>

#include "cases.hpp"

namespace ptxact::properties {
namespace {

/// Up to three quarters are directed cases, which come strongest first; the rest are random.
golden::Batch operands_to_record(const Form& form, std::uint64_t rows, std::uint64_t seed) {
  if (const auto inputs = input_count(form); inputs && *inputs <= rows) return every_input(form);
  const golden::OperandGenerator generator(form, seed);
  const std::uint64_t directed = std::min(generator.directed_count(), rows - (rows / 4));
  golden::Batch batch(form, rows);
  for (std::uint64_t i = 0; i < rows; ++i)
    batch.set(i, generator.at(i < directed ? i : generator.directed_count() + i));
  return batch;
}

std::string digests_text(gpu::Gpu& gpu, const Form& form) {
  std::vector<std::uint64_t> digests(sweep_blocks);
  for (int block = 0; block < sweep_blocks; ++block)
    digests[block] = gpu.sweep_digest(form, block * block_inputs, block_inputs);
  return fmt::format("{:016x}", fmt::join(digests, " "));
}

}  // namespace

std::string record_capture(gpu::Gpu& gpu, const Form& entry, const CaptureOptions& options) {
  const std::vector<Form> forms = forms_behind(entry);
  std::string text;
  for (const Form& form : forms) {
    const std::uint64_t rows =
        form.id() == entry.id() ? options.rows : std::max<std::uint64_t>(options.rows / forms.size(), 4);
    golden::Section section{form,
                            {{"source", gpu.info().label()},
                             {"chip", name_of(Chip{gpu.info().sm})},
                             {"evidence", gpu.support(form) == Support::composed ? "composed" : "native"},
                             {"driver", gpu.info().driver},
                             {"toolkit", gpu::toolkit()},
                             {"version", ptxact_version()},
                             {"seed", std::to_string(options.seed)}},
                            operands_to_record(form, rows, options.seed),
                            golden::Column(form.result)};
    gpu.run(form, arrays_of(section.operands, section.results));
    if (options.digests && has_sweep(form) && form.id() == entry.id())
      section.metadata.emplace_back("digests", digests_text(gpu, form));
    text += golden::hex_text(section);
  }
  return text;
}

}  // namespace ptxact::properties
