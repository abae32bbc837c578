#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/golden/tensor_cases.hpp>
#include <ptxact/golden/tensor_generator.hpp>
#include <ptxact/golden/tile_vectors.hpp>
#include <ptxact/golden/vector_writer.hpp>
#include <ptxact/tensor/layout.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ranges>

namespace ptxact::golden {
namespace {

/// `tcgen05.mma` takes its shape from a descriptor. Every kind allows this one.
constexpr int tcgen05_m = 128;
constexpr int tcgen05_n = 8;

/// A word of any width, as its hex digits.
class HexWord {
 public:
  explicit HexWord(int bits) : digits_(bits / 4) {}

  /// The bits there must be zero. Only an e2m1 in a byte starts inside a digit.
  void insert(int place, std::uint64_t value) {
    digits_[place / 4] |= (value << (place % 4)) & 15;
    value >>= 4 - (place % 4);
    for (int digit = (place / 4) + 1; value != 0; value >>= 4) digits_[digit++] |= value & 15;
  }

  void append_to(std::string& text) const {
    for (const std::uint8_t digit : digits_ | std::views::reverse) text += "0123456789abcdef"[digit];
  }

 private:
  std::vector<std::uint8_t> digits_;
};

/// One column of the file.
struct Operand {
  const char* name;
  const ElementMatrix TensorTile::* matrix;  ///< Null for D.
  int rows;
  int columns;
  /// In a whole matrix.
  int element_bits;
  /// In a thread.
  int register_bits;
  std::function<Place(int row, int column, int copy)> place;
};

std::vector<Operand> operands_of_tile(const TensorForm& form, int m, int n) {
  const auto fragment = [&](const char* name, const ElementMatrix TensorTile::* matrix, Fragment which, int rows,
                            int columns) {
    return Operand{name,
                   matrix,
                   rows,
                   columns,
                   lane_bits(type_of(form, which)),
                   registers_of(form, which) * register_bits(form),
                   [&form, which](int row, int column, int copy) { return place_of(form, which, row, column, copy); }};
  };
  std::vector<Operand> operands = {fragment("A", &TensorTile::a, Fragment::a, m, form.products()),
                                   fragment("B", &TensorTile::b, Fragment::b, form.k, n),
                                   fragment("C", &TensorTile::c, Fragment::accumulator, m, n)};
  if (form.op == TensorOp::wgmma) {
    // B is in shared memory. Its columns are dealt out in order, as far as they go.
    const int bits = lane_bits(form.b);
    const int share = operands[1].register_bits = std::max(form.k * n * bits / threads_of(form), bits);
    operands[1].place = [=, k = form.k](int row, int column, int /*copy*/) {
      const int place = ((column * k) + row) * bits;
      return Place{place / share, 0, place % share};
    };
  }
  if (form.sparse) {
    operands.push_back({"metadata", &TensorTile::metadata, m, form.chunks(), 4, 32,
                        [&form](int row, int chunk, int /*copy*/) { return metadata_place(form, row, chunk, 0); }});
  }
  if (form.scale_count != 0) {
    operands.push_back({"scale_a", &TensorTile::scale_a, m, form.scale_count, 8, 32,
                        [](int row, int block, int /*copy*/) { return scale_place(Fragment::a, row, block, 0, 0); }});
    operands.push_back(
        {"scale_b", &TensorTile::scale_b, form.scale_count, n, 8, 32,
         [](int block, int column, int /*copy*/) { return scale_place(Fragment::b, column, block, 0, 0); }});
  }
  operands.push_back(fragment("D", nullptr, Fragment::accumulator, m, n));
  return operands;
}

class Tiles {
 public:
  Tiles(const TensorForm& form, const GenOptions& options)
      : m(form.m == 0 ? tcgen05_m : form.m),
        n(form.n == 0 ? tcgen05_n : form.n),
        operands(operands_of_tile(form, m, n)),
        form_(form),
        rows_(RowForm(form).on(options.chip)),
        seed_(options.seed.value_or(default_vector_seed)),
        generator_(form, latest_tensor_generator, seed_) {
    rows_.require_known_bits();
  }

  [[nodiscard]] const RowForm& rows() const { return rows_; }

  void append_matrices(std::uint64_t instruction, std::string& text) const {
    for_each_copy(instruction, [&](const TensorTile& tile, const ElementMatrix& d, int /*copy*/) {
      std::vector<HexWord> line;
      for (const Operand& operand : operands) {
        HexWord& word = line.emplace_back(operand.rows * operand.columns * operand.element_bits);
        for_each_element(operand, tile, d, [&](int row, int column, std::uint64_t bits) {
          word.insert(((row * operand.columns) + column) * operand.element_bits, bits);
        });
      }
      append_line(line, text);
    });
  }

  void append_fragments(std::uint64_t instruction, std::string& text) const {
    std::vector<HexWord> blank;
    blank.reserve(operands.size());
    for (const Operand& operand : operands) blank.emplace_back(operand.register_bits);
    std::vector threads(threads_of(form_), blank);
    for_each_copy(instruction, [&](const TensorTile& tile, const ElementMatrix& d, int copy) {
      for (std::size_t i = 0; i < operands.size(); ++i) {
        for_each_element(operands[i], tile, d, [&](int row, int column, std::uint64_t bits) {
          const Place place = operands[i].place(row, column, copy);
          threads[place.thread][i].insert((place.reg * register_bits(form_)) + place.bit, bits);
        });
      }
    });
    for (const std::vector<HexWord>& line : threads) append_line(line, text);
  }

  void append_elements(std::uint64_t instruction, std::string& text) const {
    for_each_copy(instruction, [&](const TensorTile& tile, const ElementMatrix& d, int /*copy*/) {
      std::vector<Case> cases;
      Column results(rows_.result(), static_cast<std::size_t>(m) * n);
      for_each_element(operands.back(), tile, d, [&](int row, int column, std::uint64_t bits) {
        results.set(cases.size(), bits);
        cases.emplace_back(dot_operands(form_, tile.matrices(), row, column));
      });
      VectorWriter(rows_, VectorFormat::hex).append_rows(rows_.batch_of(cases), results, text);
    });
  }

  int m;
  int n;
  std::vector<Operand> operands;

 private:
  /// In every other tile each row is aimed at each column. In the rest each column has one of the generator's cases,
  /// with the rows that meet it there.
  [[nodiscard]] TensorTile tile_at(std::uint64_t index) const {
    if (index % 2 == 0) return aimed_tile(form_, seed_, index / 2, m, n);
    TensorTile tile(form_, m, n);
    for (int column = 0; column < n; ++column) {
      const DotOperands dot = generator_((index / 2 * n) + column);
      tile.set_column(form_, column, dot);
      for (int row = 0; row < m; ++row) {
        tile.c.set(row, column, dot.c);
        if ((row + (index / 2)) % n == static_cast<std::uint64_t>(column)) tile.set_row(form_, row, dot);
      }
    }
    return tile;
  }

  template <class Visit>
  void for_each_copy(std::uint64_t instruction, const Visit& visit) const {
    for (int copy = 0; copy < copies_of(form_); ++copy) {
      const TensorTile tile = tile_at((instruction * copies_of(form_)) + copy);
      ElementMatrix d(form_.accumulator, m, n);
      for (int row = 0; row < m; ++row) {
        for (int column = 0; column < n; ++column)
          d.set(row, column, rows_.evaluate(dot_operands(form_, tile.matrices(), row, column)));
      }
      visit(tile, d, copy);
    }
  }

  template <class Visit>
  static void for_each_element(const Operand& operand, const TensorTile& tile, const ElementMatrix& d,
                               const Visit& visit) {
    const ElementMatrix& matrix = operand.matrix == nullptr ? d : tile.*operand.matrix;
    for (int row = 0; row < operand.rows; ++row) {
      for (int column = 0; column < operand.columns; ++column) visit(row, column, matrix.get(row, column));
    }
  }

  static void append_line(const std::vector<HexWord>& words, std::string& text) {
    for (const HexWord& word : words) {
      word.append_to(text);
      text += &word == &words.back() ? '\n' : ' ';
    }
  }

  const TensorForm& form_;
  RowForm rows_;
  std::uint64_t seed_;
  TensorGenerator generator_;
};

TensorForm suitable_form(std::span<const std::string> forms, std::string_view order, const GenOptions& options) {
  if (order != "matrices" && order != "fragments" && order != "elements")
    throw InputError(fmt::format("'{}' is not an order of tiles; give matrices, fragments or elements", order));
  if (forms.size() != 1 || !is_tensor_spelling(forms[0])) throw InputError("--tiles takes one tensor form");
  const TensorForm form = parse_tensor_form(forms[0]);
  if (order == "fragments" && form.op == TensorOp::tcgen05)
    throw InputError("tcgen05.mma has no fragments, since its operands are in memory; give --tiles matrices");
  if (options.exhaustive || !options.operands.empty())
    throw InputError("--tiles takes its operands from the generator");
  if (options.format.value_or(VectorFormat::hex) != VectorFormat::hex)
    throw InputError("tiles are written in hex only");
  if (options.generator.value_or(latest_tensor_generator) != latest_tensor_generator)
    throw InputError(fmt::format("tiles come from generator {} only", latest_tensor_generator));
  if (options.count == 0U || options.count > UINT32_MAX)
    throw InputError("the count of tiles must be from 1 to 2^32 - 1");
  return form;
}

}  // namespace

void generate_tiles(std::span<const std::string> forms, std::string_view order, const GenOptions& options,
                    const std::filesystem::path& output) {
  const TensorForm form = suitable_form(forms, order, options);
  const Tiles tiles(form, options);
  const std::uint64_t count = options.count.value_or(default_tile_count);
  const Metadata metadata = {{"chip", options.chip.value_or(default_chip_of(form)).name()},
                             {"columns", tiles.rows().columns_text(true)},
                             {"tile", fmt::format("m={} n={} k={}", tiles.m, tiles.n, form.k)},
                             {"order", std::string(order)},
                             {"generator", std::to_string(latest_tensor_generator)},
                             {"seed", std::to_string(options.seed.value_or(default_vector_seed))},
                             {"tiles", std::to_string(count)}};
  std::string text;
  if (order == "elements") {
    text = VectorWriter(tiles.rows(), VectorFormat::hex).header(metadata, count * copies_of(form) * tiles.m * tiles.n);
  } else {
    // With no `instruction` line, `check` does not take these lines for rows.
    text = fmt::format("// tiles-of: {}\n// format-version: {}\n", form.name, vector_format_version);
    for (const auto& [key, value] : metadata) {
      if (key != "columns") text += fmt::format("// {}: {}\n", key, value);
    }
    text += "// bits:";
    for (const Operand& operand : tiles.operands) {
      text += fmt::format(
          " {}={}", operand.name,
          order == "fragments" ? operand.register_bits : operand.rows * operand.columns * operand.element_bits);
    }
    text += '\n';
  }

  AtomicFile file(output);
  for (std::uint64_t instruction = 0; instruction < count; ++instruction) {
    if (order == "matrices") tiles.append_matrices(instruction, text);
    if (order == "fragments") tiles.append_fragments(instruction, text);
    if (order == "elements") tiles.append_elements(instruction, text);
    file.write(text);
    text.clear();
  }
  file.commit();
}

}  // namespace ptxact::golden
