// Vector files as plain numbers, to compare.
#pragma once

#include <cstdint>
#include <cstring>
#include <ptxact/golden/vector_reader.hpp>
#include <string_view>
#include <vector>

namespace ptxact::golden {

/// Each row is the sources, in words of 64 bits, then the result.
using Table = std::vector<std::vector<std::uint64_t>>;

inline void append_rows(Table& table, const RowForm& form, const Batch& operands, const Column& results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    auto& row = table.emplace_back();
    for (const Column& source : std::span(operands.sources).first(form.source_count())) {
      const std::size_t first = row.size();
      row.resize(first + ((source.width() + 7) / 8));
      std::memcpy(&row[first], source.bytes(i).data(), source.width());
    }
    row.push_back(results[i]);
  }
}

inline Table parse_table(std::string_view bytes, const ReadOptions& options = {}) {
  Table table;
  parse_vectors(bytes, "file", options,
                {[&](const Rows& rows) { append_rows(table, rows.form, rows.operands, rows.results); }});
  return table;
}

}  // namespace ptxact::golden
