// What a wrong result looks like, and which known fault would give it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ptxact/golden/faults.hpp>
#include <string>
#include <vector>

namespace ptxact::golden {

/// For each lane that differs: its decoded operands, both results and their distance in ULPs.
/// One line a lane, with no newline after the last.
std::string describe_mismatch(const Form& form, const Operands& operands, std::uint64_t expected,
                              std::uint64_t observed);

/// Takes the rows of one form as they stream by, in bounded memory. A fault explains them if it gives
/// every wrong result bit for bit, and leaves the right ones alone.
class Diagnosis {
 public:
  /// How many right rows are kept, to rule out faults that would have changed them.
  static constexpr std::size_t agreeing_limit = 16384;
  /// After this many mismatches, only faults that gave every one so far are followed.
  static constexpr std::uint64_t ranking_limit = 4096;

  struct WrongRow {
    Operands operands;
    std::uint64_t observed;
  };

  explicit Diagnosis(const Form& form);

  /// Any row, right or wrong.
  void add(const Operands& operands, std::uint64_t observed);
  /// A row already known to be right. It costs next to nothing, and does nothing once none are wanted.
  void add_agreeing(const Operands& operands) {
    if (wants_agreeing()) agreeing_.push_back(operands);
  }
  [[nodiscard]] bool wants_agreeing() const { return agreeing_.size() < agreeing_limit; }

  [[nodiscard]] std::uint64_t mismatches() const { return mismatches_; }
  /// The names of the faults that each explain all the rows, with "(lane 1 only)" where that is so.
  [[nodiscard]] std::vector<std::string> explanations() const;
  /// One line: "all 212 mismatches are explained by: flushes before rounding", or that no fault does.
  [[nodiscard]] std::string summary() const;
  /// What the first wrong rows have in common and the right ones lack: "all 35 have a subnormal operand, ...".
  [[nodiscard]] std::vector<std::string> symptoms() const;
  /// The summary, and under it the symptoms if no fault explains them.
  [[nodiscard]] std::string report() const;

 private:
  /// A fault in all of the result, or in one lane of it.
  struct Suspect {
    const Fault* fault;
    std::uint64_t bits;
    std::string name;
    std::uint64_t matches = 0;
  };

  [[nodiscard]] std::uint64_t result_of(const Suspect& suspect, const Operands& operands, std::uint64_t right) const;
  [[nodiscard]] std::size_t right_rows_changed_by(const Suspect& suspect) const;
  [[nodiscard]] std::string nearest_miss() const;

  Form form_;
  std::vector<Suspect> suspects_;
  std::vector<Operands> agreeing_;
  std::vector<WrongRow> wrong_;
  std::uint64_t mismatches_ = 0;
};

}  // namespace ptxact::golden
