// What wrong rows have in common and right ones lack, for a fault that is in no list.
#pragma once

#include <cstdint>
#include <ptxact/golden/diagnosis.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::golden {

/// Sentences on the operands and on the errors in these `lanes`; none where the rows share nothing. Lanes that differ
/// as the ISA allows are passed over unless they count. `mismatches` counts the rows that `wrong` leaves out too.
std::vector<std::string> describe_symptoms(const RowForm& form, std::span<const Diagnosis::WrongRow> wrong,
                                           bool counts_allowed, Diagnosis::Lanes lanes, std::uint64_t mismatches,
                                           const Batch& right);

/// How far `to` lies above `from` among the values of their type, in magnitude and direction. Both zeros are one value.
struct Steps {
  std::uint64_t count;
  bool is_down;
};
Steps steps_between(Type type, std::uint64_t from, std::uint64_t to);

}  // namespace ptxact::golden
