// Forms outside the catalogue, whose sources are words of any width: those of the tensor cores.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/golden/coverage.hpp>
#include <ptxact/golden/vector_format.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::golden {

/// Little-endian, and padded with zeros to whole bytes.
using WideWord = std::vector<std::uint8_t>;

inline constexpr int max_row_sources = 6;

struct WideSection {
  std::string instruction;
  /// From `// chip:` or `--chip`.
  std::optional<Chip> chip;
  /// The lines above the rows.
  Metadata metadata;
  /// `coverage` will be asked for.
  bool grades = false;
};

class WideChecker {
 public:
  virtual ~WideChecker() = default;

  /// The rows of one name in a file are counted together, and all go to the first checker of that name.
  [[nodiscard]] virtual std::string name() const = 0;
  /// The sources, then the result, which has at most 64.
  [[nodiscard]] virtual std::vector<int> column_bits() const = 0;
  /// May throw `InputError`.
  [[nodiscard]] virtual std::uint64_t expected(std::span<const WideWord> sources) const = 0;

  /// Lines to stand under a mismatch.
  [[nodiscard]] virtual std::string explain(std::span<const WideWord> /*sources*/, std::uint64_t /*expected*/,
                                            std::uint64_t /*observed*/) const {
    return {};
  }
  /// Hears of every row whose result is known, right or wrong.
  virtual void observe(std::span<const WideWord> /*sources*/, std::uint64_t /*expected*/, std::uint64_t /*observed*/) {}
  /// Asked for at the end of a file in which rows differ.
  [[nodiscard]] virtual std::string diagnosis() const { return {}; }
  /// The corner cases that the observed rows reach.
  [[nodiscard]] virtual std::vector<CoverageClass> coverage() const { return {}; }
};

struct WideForms {
  bool (*claims)(std::string_view instruction) = nullptr;
  /// Throws `InputError` for an illegal form, or one whose bits on the chip are unknown.
  std::unique_ptr<WideChecker> (*open)(const WideSection&) = nullptr;
};

/// The tensor forms.
WideForms tensor_forms();

}  // namespace ptxact::golden
