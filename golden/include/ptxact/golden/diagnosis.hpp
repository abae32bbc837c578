// What a wrong result looks like, and which known fault, other chip or unit would give it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ptxact/golden/row_form.hpp>
#include <string>
#include <vector>

namespace ptxact::golden {

/// For each lane that differs: its decoded operands, both results and their distance in ULPs.
/// One line a lane, with no newline after the last.
std::string describe_mismatch(const RowForm& any, const Case& row, std::uint64_t expected, std::uint64_t observed);

/// Another implementation of a form, which may have given a file's results.
struct Suspect {
  /// In the order in which they are named, where several fit.
  enum class Kind : std::uint8_t { chip, fault, own_chip };

  Kind kind;
  std::string name;
  std::function<std::uint64_t(const Case&)> evaluate;
  /// One lane of a unit may have it alone.
  bool is_of_a_lane = false;
  std::string_view remark{};
};

std::vector<Suspect> suspects_of(const RowForm& form);

/// Takes the rows of one form as they stream by, in bounded memory. A suspect explains them if it gives every wrong
/// result bit for bit, and leaves the right ones alone. The lanes in which the ISA allows a difference are judged apart
/// from the rest, and so is each lane if need be, so that one cause does not hide another.
class Diagnosis {
 public:
  /// How many right rows are kept, to rule out suspects that would have changed them.
  static constexpr std::size_t agreeing_limit = 16384;
  /// After this many wrong rows, only suspects that gave every one so far are followed.
  static constexpr std::uint64_t ranking_limit = 4096;

  /// A bit for each lane.
  using Lanes = unsigned;
  /// The lanes that differ in bits that the ISA fixes, and those that differ as it allows.
  using WrongLanes = std::array<Lanes, 2>;

  struct WrongRow {
    Case row;
    std::uint64_t expected;
    std::uint64_t observed;
    WrongLanes lanes;
  };

  explicit Diagnosis(const RowForm& form, Strictness strictness = Strictness::every_bit);

  /// Any row, right or wrong.
  void add(const Case& row, std::uint64_t observed);
  /// A row already known to be right. It costs little, and does nothing once none are wanted.
  void add_agreeing(const Case& row);
  [[nodiscard]] bool wants_agreeing() const { return agreeing_.size() < agreeing_limit; }

  /// Under `Strictness::isa_only`, rows that differ only as the ISA allows do not count.
  [[nodiscard]] std::uint64_t mismatches() const;
  /// "all 212 mismatches are explained by: flushes before rounding". Where nothing does, it goes on to what the first
  /// wrong rows have in common and the right ones lack.
  [[nodiscard]] std::string report() const;
  /// Under `Strictness::isa_only`, what explains the differences that were accepted. Empty if there were none.
  [[nodiscard]] std::string excuse() const;

 private:
  /// Which of the `WrongLanes` a finding is about.
  enum class Scope : std::uint8_t { fixed, allowed, both };

  struct Trail {
    Suspect suspect;
    /// Where it has failed to give a wrong result.
    WrongLanes missed{};
    /// The ranked rows whose wrong lanes it gave, by `Scope`.
    std::array<std::uint64_t, 3> rows_given{};
  };

  static Lanes within(Scope scope, const WrongLanes& lanes);
  [[nodiscard]] Lanes lanes_that_differ(std::uint64_t x, std::uint64_t y) const;
  void follow(Trail& trail, const WrongRow& wrong, bool is_ranked) const;
  [[nodiscard]] std::size_t rows_spoilt(const Suspect& suspect, Lanes lanes, std::size_t enough) const;
  [[nodiscard]] std::vector<const Suspect*> explanations(Scope scope, Lanes lanes) const;
  [[nodiscard]] std::string explained(const std::vector<const Suspect*>& suspects, const std::string& subject,
                                      const std::string& ending) const;
  [[nodiscard]] std::string lane_by_lane(Scope scope) const;
  [[nodiscard]] std::string nearest_miss(Scope scope) const;
  [[nodiscard]] std::string finding(Scope scope) const;

  RowForm form_;
  Strictness strictness_;
  std::vector<Trail> trails_;
  Batch agreeing_;
  std::vector<WrongRow> wrong_;
  WrongLanes wrong_lanes_{};
  /// The rows that have wrong lanes, by `Scope`.
  std::array<std::uint64_t, 3> rows_{};
};

}  // namespace ptxact::golden
