// Which corner cases of a form a set of operands reaches.
#pragma once

#include <cstdint>
#include <memory>
#include <ptxact/lanes.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::golden {

struct CoverageClass {
  /// "tie above an even value", "a is subnormal".
  std::string name;
  /// The lane of the result.
  int lane;
  std::uint64_t hits;
  /// Names the many classes that differ only in a distance or a position. Empty for the others.
  std::string_view group;
};

class Coverage {
 public:
  /// The classes of a rounding datapath's structure are thousands, and take milliseconds to find.
  enum class Depth : std::uint8_t { corner_cases, structure };

  explicit Coverage(const Form& form, Depth depth = Depth::corner_cases);

  void add(const Operands& operands);

  /// The classes that the form can reach, lane by lane. Each is listed only because some operands are
  /// known to reach it, so one with no hits is a real hole.
  [[nodiscard]] std::vector<CoverageClass> classes() const;

 private:
  struct Structure;

  void add_corner_cases(const Operands& operands, std::vector<std::uint64_t>& hits) const;

  Form form_;
  std::vector<std::string> names_;
  std::shared_ptr<const Structure> structure_;
  /// For each lane, a count for each name, and for each trait of the structure.
  std::vector<std::uint64_t> hits_;
  std::vector<std::uint64_t> trait_hits_;
};

}  // namespace ptxact::golden
