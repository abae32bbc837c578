#include "result_file.hpp"

#include <fmt/core.h>

#include <map>
#include <ptxact/error.hpp>

#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

namespace fs = std::filesystem;

struct Results {
  RowForm form;
  std::vector<std::uint64_t> values;
  std::vector<std::uint64_t> lines;
  /// Both are by row.
  std::map<std::size_t, std::string> unknown;
  std::map<std::size_t, OtherResult> others;
};

Results load(const fs::path& path, const RowForm& form, const ReadOptions& options, const VectorSink& sink) {
  Results results{form};
  const auto keep = [&](const Rows& rows) {
    const std::size_t first = results.values.size();
    if (first + rows.lines.size() > max_results_apart) {
      throw InputError(fmt::format("{}: --results takes at most {} rows", input_name(path), max_results_apart));
    }
    for (std::size_t i = 0; i < rows.lines.size(); ++i) results.values.push_back(rows.results[i]);
    results.lines.insert(results.lines.end(), rows.lines.begin(), rows.lines.end());
    for (const UnknownResult& unknown : rows.unknown) results.unknown[first + unknown.row] = unknown.text;
    for (const OtherResult& other : rows.others) results.others[first + other.row] = other;
  };
  read_vectors(path,
               {.form = form, .results_only = true, .result_column = options.result_column, .prefix = options.prefix},
               {.rows = keep, .note = sink.note});
  return results;
}

Rows joined(Rows rows, const Results& results, std::size_t first) {
  rows.unknown.clear();
  rows.others.clear();
  for (std::size_t i = 0; i < rows.lines.size(); ++i) {
    rows.results.set(i, results.values[first + i]);
    rows.lines[i] = results.lines[first + i];
    if (const auto at = results.unknown.find(first + i); at != results.unknown.end()) {
      rows.unknown.push_back({i, at->second});
    }
    if (const auto at = results.others.find(first + i); at != results.others.end()) {
      rows.others.emplace_back(at->second).row = i;
    }
  }
  return rows;
}

}  // namespace

std::uint64_t read_with_results(const fs::path& vectors, const fs::path& results, const ReadOptions& options,
                                const VectorSink& sink) {
  ReadOptions read = options;
  read.result_column.clear();
  read.prefix.clear();
  // Raw binary does not show whether it has results, and that of `gen` has.
  read.operands_only = (options.format ? options.format : format_by_extension(vectors)) != VectorFormat::bin;
  std::optional<Results> loaded;
  std::size_t first = 0;
  const auto join = [&](const Rows& rows) {
    if (!loaded) loaded = load(results, rows.form, options, sink);
    if (loaded->form.name() != rows.form.name()) {
      throw InputError(
          fmt::format("{}:{}: a second form; --results goes with one", input_name(vectors), rows.lines[0]));
    }
    if (first + rows.lines.size() <= loaded->values.size()) sink.rows(joined(rows, *loaded, first));
    first += rows.lines.size();
  };
  const std::uint64_t count = read_vectors(vectors, read, {join, sink.end_of_section, sink.note});
  if (loaded && loaded->values.size() != count) {
    throw InputError(fmt::format("{} has {}, but {} has {}", input_name(results),
                                 counted(loaded->values.size(), "result"), input_name(vectors), counted(count, "row")));
  }
  return count;
}

}  // namespace ptxact::golden::detail
