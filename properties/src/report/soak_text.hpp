// A soak's findings in words, for every report format.
#pragma once

#include <ptxact/properties/report.hpp>
#include <string>
#include <utility>
#include <vector>

namespace ptxact::properties {

inline constexpr const char* soak_property = "emulator = device, under load";

/// `multiprocessor 17: 3 of 3,000 results wrong, 1 in 1,000; lane 13; bit 3`.
std::string describe(const SoakFault& fault);

/// How the first wrong case fared when it ran again.
std::string describe_repeats(const SoakFault& fault);

/// The errors that fail a run; empty if there were none.
std::string grave_errors(const CardHealth& health);

/// Each card's coverage, its sensors, its errors and its faulty multiprocessors, with a label for each.
std::vector<std::pair<std::string, std::string>> soak_facts(const std::vector<SoakedCard>& cards);

}  // namespace ptxact::properties
