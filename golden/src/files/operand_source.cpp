#include "operand_source.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <ptxact/error.hpp>
#include <ptxact/golden/tensor_generator.hpp>
#include <ptxact/golden/vector_reader.hpp>
#include <system_error>

namespace ptxact::golden::detail {
namespace {

OperandSource seeded_operands(const RowForm& form, const GenOptions& options) {
  const std::uint64_t seed = options.seed.value_or(default_vector_seed);
  // The versions after a form's latest changed other forms alone.
  const int latest = form.tensor() != nullptr ? latest_tensor_generator : latest_generator;
  const int version = std::min(static_cast<int>(options.generator.value_or(latest)), latest);
  const Metadata metadata = {{"generator", std::to_string(version)}, {"seed", std::to_string(seed)}};
  if (form.tensor() != nullptr) {
    const TensorGenerator generator(*form.tensor(), version, seed);
    return {options.count.value_or(generator.default_count()), metadata,
            [form, generator](std::uint64_t first, Batch& batch) {
              for (std::size_t i = 0; i < batch.size(); ++i) form.set_case(batch, i, generator(first + i));
            }};
  }
  const OperandGenerator generator(*form.scalar(), seed, version);
  return {options.count.value_or(generator.default_count()), metadata,
          [generator](std::uint64_t first, Batch& batch) { generator.fill(first, batch); }};
}

int input_bits(const RowForm& form) {
  int bits = 0;
  for (const Shape shape : form.sources()) bits += shape.bits();
  return bits;
}

OperandSource every_input(const RowForm& form) {
  const int bits = input_bits(form);
  return {std::uint64_t{1} << bits, {{"operands", "every input"}}, [form, bits](std::uint64_t first, Batch& batch) {
            int shift = bits;
            for (int source = 0; source < form.source_count(); ++source) {
              shift -= form.sources()[source].bits();
              for (std::size_t i = 0; i < batch.size(); ++i) batch.sources[source].set(i, (first + i) >> shift);
            }
          }};
}

void require_temporary_file(bool works) {
  if (!works)
    throw InputError("cannot keep the operands in a temporary file: " + std::generic_category().message(errno));
}

/// A header states the count before the rows, and a pipe can be read only once, so the operands wait on disk.
OperandSource operands_from_file(const RowForm& form, const GenOptions& options) {
  std::array<std::shared_ptr<std::FILE>, max_row_sources> spools;
  for (auto& spool : spools) {
    std::FILE* const file = std::tmpfile();
    require_temporary_file(file != nullptr);
    spool.reset(file, [](std::FILE* open) { std::fclose(open); });
  }
  OperandSource source{.metadata = {{"operands", "from a file"}}};
  const auto keep = [&](const Rows& rows) {
    for (int i = 0; i < form.source_count(); ++i) {
      const Column& column = rows.operands.sources[i];
      require_temporary_file(std::fwrite(column.data(), column.width(), column.size(), spools[i].get()) ==
                             column.size());
    }
  };
  const ReadOptions read{.form = form,
                         .format = options.operands_format,
                         .count = options.count,
                         .operands_only = true,
                         .takes_unknown_bits = true};
  source.count = read_vectors(options.operands, read,
                              {.rows = keep, .note = [&](const std::string& note) { source.notes.push_back(note); }});
  if (source.count == 0) throw InputError(fmt::format("{}: there are no operands", input_name(options.operands)));
  for (const auto& spool : spools) require_temporary_file(std::fseek(spool.get(), 0, SEEK_SET) == 0);
  source.fill = [spools, sources = form.source_count()](std::uint64_t, Batch& batch) {
    for (int i = 0; i < sources; ++i) {
      Column& column = batch.sources[i];
      require_temporary_file(std::fread(column.data(), column.width(), column.size(), spools[i].get()) ==
                             column.size());
    }
  };
  return source;
}

OperandSource recorded_operands(Batch all) {
  return {all.size(), {{"operands", "from a recording"}}, [all = std::move(all)](std::uint64_t first, Batch& batch) {
            for (std::size_t i = 0; i < batch.sources.size(); ++i) {
              Column& column = batch.sources[i];
              std::copy_n(all.sources[i].bytes(first).data(), column.size() * column.width(), column.data());
            }
          }};
}

void require_consistent(const GenOptions& options) {
  const bool from_file = !options.operands.empty();
  if (options.count == 0U) throw InputError("the count must be at least 1");
  if (options.exhaustive && (from_file || options.count)) {
    throw InputError("an exhaustive file takes neither a count nor a file of operands");
  }
  if ((options.exhaustive || from_file) && (options.seed || options.generator)) {
    throw InputError("a seed and a generator apply neither to an exhaustive file nor to your own operands");
  }
  if (options.operands_format && !from_file) throw InputError("the operands have a format, but no file");
  if (options.generator == 0U || options.generator > std::uint64_t{latest_tensor_generator}) {
    throw InputError(fmt::format("there is no generator version {}; the latest is {}", options.generator.value_or(0),
                                 latest_tensor_generator));
  }
}

}  // namespace

void require_suitable(const RowForm& form, const GenOptions& options) {
  form.require_known_bits();
  require_consistent(options);
  if (options.exhaustive && input_bits(form) > max_exhaustive_bits) {
    throw InputError(fmt::format("{} has 2^{} inputs, and exhaustive files stop at 2^{}; give a count instead",
                                 form.name(), input_bits(form), max_exhaustive_bits));
  }
}

OperandSource open_operands(const RowForm& form, const GenOptions& options) {
  require_suitable(form, options);
  if (options.recorded) return recorded_operands(options.recorded(form));
  if (!options.operands.empty()) return operands_from_file(form, options);
  return options.exhaustive ? every_input(form) : seeded_operands(form, options);
}

}  // namespace ptxact::golden::detail
