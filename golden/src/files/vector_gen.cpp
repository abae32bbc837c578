#include <fmt/format.h>

#include <algorithm>
#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/golden/vector_gen.hpp>
#include <ptxact/golden/vector_writer.hpp>

#include "columns.hpp"
#include "manifest.hpp"
#include "operand_source.hpp"
#include "sha256.hpp"

namespace ptxact::golden {
namespace {

namespace fs = std::filesystem;
using detail::Sha256;

constexpr std::uint64_t batch_rows = 4096;

std::string source_text(const RowForm& form) {
  if (form.tensor() == nullptr) return "ptxact model";
  if (form.chip() && form.chip()->is_own()) return "ptxact model, with parameters that are no GPU's";
  return form.unit().unit.source == TensorSource::measured ? "ptxact model"
                                                           : "ptxact model, from a published description of this chip";
}

/// It has no release number and no date, so that the same seed gives the same bytes for ever.
Metadata header_metadata(const RowForm& form, const detail::OperandSource& source) {
  const bool is_tensor = form.tensor() != nullptr;
  Metadata metadata = {{"source", source_text(form)},
                       {"columns", form.columns_text(true)},
                       {"lane-order", fmt::format("{} 0 is the least significant", is_tensor ? "element" : "lane")}};
  metadata.insert(metadata.end(), source.metadata.begin(), source.metadata.end());
  if (const auto& chip = form.chip())
    metadata.emplace(is_tensor ? metadata.begin() : metadata.end(), "chip", chip->name());
  return metadata;
}

GeneratedFile write_vectors(const RowForm& form, const GenOptions& options, VectorFormat format, const fs::path& path,
                            Sha256* hash) {
  const detail::OperandSource source = detail::open_operands(form, options);
  GeneratedFile generated{path, form, format, source.count, header_metadata(form, source), "", source.notes};
  const VectorWriter writer(form, format);
  AtomicFile file(path);
  const auto write = [&](std::string_view bytes) {
    file.write(bytes);
    if (hash != nullptr) hash->add(bytes);
  };
  write(writer.header(generated.metadata, source.count));
  Batch operands(form.sources());
  Column results(form.result());
  std::string rows;
  std::optional<Grader> grader;
  if (options.coverage) grader.emplace(form, max_graded_rows);
  for (std::uint64_t first = 0; first < source.count; first += operands.size()) {
    operands.resize(std::min(batch_rows, source.count - first));
    source.fill(first, operands);
    form.emulate(operands, results);
    if (grader) grader->add(operands);
    rows.clear();
    writer.append_rows(operands, results, rows);
    write(rows);
  }
  write(writer.footer());
  file.commit();
  if (grader) generated.coverage = grader->report(std::string(form.name()));
  return generated;
}

std::vector<GeneratedFile> write_folder(std::span<const RowForm> forms, const GenOptions& options,
                                        const fs::path& folder) {
  if (!options.operands.empty()) throw InputError("a file of operands goes with one form and one output file");
  // A form that the options do not suit stops the run before anything is written.
  for (const RowForm& form : forms) detail::require_suitable(form, options);
  const VectorFormat format = options.format.value_or(VectorFormat::hex);

  detail::prepare_folder(folder);
  std::vector<GeneratedFile> files;
  for (const RowForm& form : forms) {
    Sha256 hash;
    const fs::path path = folder / std::string(form.name()).append(names_of(format).extension);
    files.push_back(write_vectors(form, options, format, path, &hash));
    files.back().sha256 = hash.finish();
  }
  detail::write_manifest(folder, files);
  return files;
}

}  // namespace

Section generate_section(const RowForm& any_chip, const GenOptions& options) {
  const RowForm form = any_chip.on(options.chip);
  const detail::OperandSource source = detail::open_operands(form, options);
  std::uint64_t row_bytes = 0;
  for (const detail::Role role : detail::roles_of(form)) row_bytes += detail::bits_of(form, role) / 8;
  if (source.count > max_sections_bytes / row_bytes) {
    throw InputError(fmt::format("{} vectors of {} need more than {} MiB of memory; write them to a file", source.count,
                                 form.name(), max_sections_bytes >> 20));
  }
  Section section{form, header_metadata(form, source), Batch(form.sources(), source.count), Column(form.result())};
  source.fill(0, section.operands);
  form.emulate(section.operands, section.results);
  return section;
}

std::vector<GeneratedFile> generate(std::span<const std::string> patterns, const GenOptions& options,
                                    const fs::path& output) {
  if (patterns.empty()) throw InputError("name a form or a pattern");
  if (output.empty()) throw InputError("the output has no name");
  const std::vector<RowForm> forms = select_row_forms(patterns, options.chip);
  std::error_code ignored;
  const bool is_folder = output != "-" && (!output.has_filename() || fs::is_directory(output, ignored));
  if (!is_folder && patterns.size() == 1 && find_row_form(patterns[0])) {
    const VectorFormat format = options.format.value_or(format_by_extension(output).value_or(VectorFormat::hex));
    return {write_vectors(forms[0], options, format, output, nullptr)};
  }
  if (output == "-") throw InputError("a pattern, or several forms, make a file each: give -o FOLDER");
  return write_folder(forms, options, output);
}

}  // namespace ptxact::golden
