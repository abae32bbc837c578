// The things that one lane of one row has or lacks, among which the cause of a mismatch is sought.
#pragma once

#include <fmt/format.h>

#include <climits>
#include <cstdint>
#include <functional>
#include <ptxact/golden/row_form.hpp>
#include <string>
#include <vector>

namespace ptxact::golden {

/// Takes the features of a case, always in the same order. Only the first case pays for their names.
class Features {
 public:
  enum class Sort : std::uint8_t { fact, measure, bit };
  static constexpr int absent = INT_MIN;

  /// The text of a measure or a bit has `{}` for its values.
  struct Feature {
    Sort sort;
    std::string text;
  };

  template <class... Arguments>
  void note(Sort sort, int value, fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    if (values.size() == known.size())
      known.push_back({sort, fmt::format(text, std::forward<Arguments>(arguments)...)});
    values.push_back(value);
  }
  void fact(std::string_view text, bool holds) { note(Sort::fact, holds ? 0 : absent, "{}", text); }
  void measure(std::string_view text, bool applies, int value) {
    note(Sort::measure, applies ? value : absent, "{}", text);
  }
  /// What kind of value a lane holds. The `subject` ends in "is ".
  void code(std::string_view subject, Type type, std::uint64_t bits);

  std::vector<Feature> known;
  /// Those of the latest case.
  std::vector<int> values;
};

/// Notes the features of a lane's operands, and of its expected result.
using Examiner = std::function<void(const Case&, int lane, std::uint64_t expected, Features&)>;

Examiner scalar_examiner(const Form& form);
Examiner tensor_examiner(const TensorForm& form, const TensorUnit& unit);

}  // namespace ptxact::golden
