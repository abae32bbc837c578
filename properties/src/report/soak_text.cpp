#include "soak_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "summary.hpp"

namespace ptxact::properties {
namespace {

/// `lane 13`, or `bits 0-3, 7`.
std::string members(const char* kind, std::uint64_t mask) {
  const std::string heading = fmt::format("{}{} ", kind, std::has_single_bit(mask) ? "" : "s");
  std::vector<std::string> runs;
  while (mask != 0) {
    const int first = std::countr_zero(mask);
    const int length = std::countr_one(mask >> first);
    runs.push_back(length == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + length - 1));
    mask &= mask + (std::uint64_t{1} << first);
  }
  return fmt::format("{}{}", heading, fmt::join(runs, ", "));
}

std::string coverage_of(const SoakedCard& card) {
  const auto whole = std::ranges::count(card.work, card.forms.size(), &SoakedMultiprocessor::forms);
  return fmt::format("{} of {} multiprocessors ran each of {} in {:.0f} s", whole, card.multiprocessors,
                     counted(card.forms.size(), "form"), card.seconds);
}

std::string readings_of(const CardHealth& health) {
  std::vector<std::string> texts;
  texts.reserve(health.readings.size() + 1);
  for (const auto& [name, unit, lowest, mean, highest, samples] : health.readings) {
    texts.push_back(lowest == highest
                        ? fmt::format("{} {:.0f} {}", name, lowest, unit)
                        : fmt::format("{} {:.0f} {} ({:.0f} to {:.0f})", name, mean, unit, lowest, highest));
  }
  if (!health.slowed_by.empty()) texts.push_back(fmt::format("slowed by {}", fmt::join(health.slowed_by, " and ")));
  return texts.empty() ? "NVML gave no readings" : fmt::format("{}", fmt::join(texts, "; "));
}

std::string errors_of(const CardHealth& health, const std::string& kind) {
  if (!health.errors.contains(kind)) return kind + " errors unknown";
  const std::string text = counted(health.errors.at(kind), kind + " error");
  return kind == CardHealth::xid && !health.xids.empty() ? fmt::format("{} ({})", text, fmt::join(health.xids, ", "))
                                                         : text;
}

/// Over all forms, the worst first.
std::vector<std::string> faulty_multiprocessors(const SoakedCard& card) {
  constexpr std::size_t most_shown = 4;
  std::vector<SoakFault> totals;
  for (const SoakFault& fault : card.faults) {
    auto total = std::ranges::find(totals, fault.multiprocessor, &SoakFault::multiprocessor);
    if (total == totals.end()) total = totals.insert(total, {.multiprocessor = fault.multiprocessor});
    total->wrong += fault.wrong;
    total->lanes |= fault.lanes;
    total->flipped |= fault.flipped;
  }
  std::ranges::stable_sort(totals, std::greater{}, &SoakFault::wrong);
  std::vector<std::string> texts;
  for (SoakFault& total : totals) {
    if (texts.size() == most_shown) {
      texts.push_back("and " + counted(totals.size() - most_shown, "other multiprocessor"));
      break;
    }
    const auto work = std::ranges::find(card.work, total.multiprocessor, &SoakedMultiprocessor::multiprocessor);
    if (work != card.work.end()) total.results = work->results;
    const auto forms = std::ranges::count(card.faults, total.multiprocessor, &SoakFault::multiprocessor);
    texts.push_back(fmt::format("{}; in {} of {}", describe(total), forms, counted(card.forms.size(), "form")));
  }
  return texts;
}

}  // namespace

std::string describe(const SoakFault& fault) {
  return fmt::format("multiprocessor {}: {} of {} wrong, 1 in {}; {}; {}", fault.multiprocessor, grouped(fault.wrong),
                     counted(fault.results, "result"), grouped(fault.results / std::max<std::uint64_t>(fault.wrong, 1)),
                     members("lane", fault.lanes), members("bit", fault.flipped));
}

std::string describe_repeats(const SoakFault& fault) {
  return fmt::format("one wrong case, run again: wrong {} of {} times in that lane, and {} of {} times elsewhere",
                     grouped(fault.wrong_again), grouped(fault.repeated), grouped(fault.wrong_elsewhere),
                     grouped(fault.repeated_elsewhere));
}

std::string grave_errors(const CardHealth& health) {
  std::vector<std::string> texts;
  for (const char* const kind : {CardHealth::uncorrected_ecc, CardHealth::xid}) {
    if (health.errors.contains(kind) && health.errors.at(kind) != 0) texts.push_back(errors_of(health, kind));
  }
  return fmt::format("{}", fmt::join(texts, " and "));
}

std::vector<std::pair<std::string, std::string>> soak_facts(const std::vector<SoakedCard>& cards) {
  std::vector<std::pair<std::string, std::string>> facts;
  for (const SoakedCard& card : cards) {
    facts.emplace_back("soaked", (cards.size() > 1 ? card.gpu + ": " : "") + coverage_of(card));
    facts.emplace_back("sensors", readings_of(card.health));
    facts.emplace_back("errors", fmt::format("{}; {}; {}", errors_of(card.health, CardHealth::corrected_ecc),
                                             errors_of(card.health, CardHealth::uncorrected_ecc),
                                             errors_of(card.health, CardHealth::xid)));
    for (std::string& text : faulty_multiprocessors(card)) facts.emplace_back("faulty", std::move(text));
  }
  return facts;
}

}  // namespace ptxact::properties
