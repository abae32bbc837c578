// The libFuzzer target of scripts/fuzz. The test suite also runs it, on seeded damage to the samples.
#include "fuzz_readers.hpp"

#include <cstdio>
#include <cstdlib>
#include <ptxact/golden/vector_writer.hpp>
#include <ptxact/lookup.hpp>

#include "table.hpp"

namespace ptxact::golden {
namespace {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

/// Nothing if the reader refuses the bytes. It may throw nothing but `InputError`.
std::optional<Table> try_to_parse(std::string_view bytes, const ReadOptions& options, VectorFormat rewrite_as) {
  Table table;
  const auto take = [&](const Rows& rows) {
    Table batch;
    append_rows(batch, rows.form, rows.operands,
                options.operands_only ? Column(rows.form.result(), rows.lines.size()) : rows.results);
    table.insert(table.end(), batch.begin(), batch.end());
    if (options.operands_only) return;
    const VectorWriter writer(rows.form, rewrite_as);
    std::string rewritten = writer.header({}, batch.size());
    writer.append_rows(rows.operands, rows.results, rewritten);
    try {
      require(parse_table(rewritten, {rows.form, rewrite_as}) == batch, "what is written reads back the same");
    } catch (const InputError& error) {
      require(false, error.what());
    }
  };
  try {
    parse_vectors(bytes, "file", options, {take});
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with("file:"), "an error names its place");
    return std::nullopt;
  }
  return table;
}

/// Rows that end in a bare CR never take the fast path.
std::string with_bare_carriage_returns(std::string_view text) {
  std::string changed;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") changed += text[i] == '\n' ? '\r' : text[i];
  }
  return changed;
}

/// The last two bytes choose the options.
void fuzz(std::string_view bytes) {
  constexpr std::array forms = {"fma.rn.f16", "add.rn.f32x2", "neg.f16", "cvt.rn.satfinite.e2m1x2.f32"};
  constexpr std::size_t readable_formats = vector_formats.size() - 1;
  const auto choice = static_cast<unsigned char>(bytes.back());
  const auto format = static_cast<VectorFormat>(static_cast<unsigned char>(bytes[bytes.size() - 2]) % readable_formats);
  bytes.remove_suffix(2);
  ReadOptions options{.operands_only = (choice & 4) != 0};
  if ((choice & 8) == 0) options.form = parse_form(forms[choice & 3]);
  if ((choice & 16) != 0) options.format = format;

  const auto table = try_to_parse(bytes, options, format);
  if (options.format == VectorFormat::bin || bytes.starts_with('\x93')) return;
  require(try_to_parse(with_bare_carriage_returns(bytes), options, format) == table, "the fast path changes nothing");
}

}  // namespace
}  // namespace ptxact::golden

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size >= 2) ptxact::golden::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
