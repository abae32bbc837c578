#include "symptoms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <ptxact/detail/rounding.hpp>
#include <ptxact/golden/register_text.hpp>

#include "features.hpp"

namespace ptxact::golden {
namespace {

/// With fewer wrong lanes than these, a shared range or operand bit is as likely chance as cause.
constexpr std::size_t lanes_for_a_range = 4;
constexpr std::size_t lanes_for_a_bit = 16;
constexpr std::size_t max_clauses = 3;

/// One lane of one row.
struct Sample {
  Case row;
  std::uint64_t expected;
  std::uint64_t observed;
  int lane;
};

using Sort = Features::Sort;

/// A feature of every wrong lane, and the values that it has in them.
struct Clause {
  std::size_t feature;
  int least;
  int most;

  [[nodiscard]] bool holds(const std::vector<int>& values) const {
    return values[feature] >= least && values[feature] <= most;
  }
};

using Examine = std::function<const std::vector<int>&(const Sample&)>;

std::vector<Clause> shared_features(const Examine& examine, const Features& features, std::span<const Sample> wrong) {
  std::vector<Clause> clauses;
  for (const Sample& lane : wrong) {
    const std::vector<int>& values = examine(lane);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i == clauses.size()) clauses.push_back({i, values[i], values[i]});
      clauses[i] = {i, std::min(clauses[i].least, values[i]), std::max(clauses[i].most, values[i])};
    }
  }
  std::erase_if(clauses, [&](const Clause& clause) {
    const Sort sort = features.known[clause.feature].sort;
    if (sort == Sort::bit) return clause.least != clause.most || wrong.size() < lanes_for_a_bit;
    return clause.least == Features::absent || (sort == Sort::measure && wrong.size() < lanes_for_a_range);
  });
  return clauses;
}

std::string clause_text(const Features::Feature& feature, const Clause& clause) {
  if (feature.sort == Sort::fact) return feature.text;
  std::string values =
      clause.least == clause.most ? std::to_string(clause.least) : fmt::format("{} to {}", clause.least, clause.most);
  if (feature.sort == Sort::bit) values = clause.least == 0 ? "clear" : "set";
  return fmt::format(fmt::runtime(feature.text), values);
}

/// Takes, again and again, the shared feature that the fewest of the remaining right lanes have too.
std::string operands_text(const RowForm& form, std::span<const Sample> wrong, std::span<const Sample> right) {
  const Examiner examiner =
      form.scalar() != nullptr ? scalar_examiner(*form.scalar()) : tensor_examiner(*form.tensor(), form.unit().unit);
  Features features;
  const Examine examine = [&](const Sample& lane) -> const std::vector<int>& {
    features.values.clear();
    examiner(lane.row, lane.lane, lane.expected, features);
    return features.values;
  };
  const std::vector<Clause> clauses = shared_features(examine, features, wrong);
  // For each right lane, which of the clauses it has too.
  std::vector<std::vector<bool>> alike(right.size());
  for (std::size_t i = 0; i < right.size(); ++i) {
    const std::vector<int>& values = examine(right[i]);
    for (const Clause& clause : clauses) alike[i].push_back(clause.holds(values));
  }
  std::vector<std::string> chosen;
  while (chosen.size() < max_clauses && !alike.empty()) {
    const Clause* best = nullptr;
    std::size_t best_cost = 3 * alike.size();
    for (const Clause& clause : clauses) {
      const std::size_t left =
          std::ranges::count_if(alike, [&](const auto& has) { return has[&clause - clauses.data()]; });
      // A range fits any rows snugly, so it must do much better than a plain fact.
      const bool is_range = clause.least != clause.most;
      const std::size_t cost = is_range ? (8 * left) + (alike.size() / 8) : 4 * left;
      if (cost < best_cost) best = &clause;
      best_cost = std::min(cost, best_cost);
    }
    if (best == nullptr) break;
    chosen.push_back(clause_text(features.known[best->feature], *best));
    std::erase_if(alike, [&](const auto& has) { return !has[best - clauses.data()]; });
  }
  if (chosen.empty()) return "";
  const std::string_view noun = form.result().lanes == 1 ? "rows" : "lanes";
  return fmt::format("{}, {} {} of the {} right {}", fmt::join(chosen, ", and "), alike.empty() ? "which" : "as do",
                     alike.empty() ? "none" : std::to_string(alike.size()), right.size(), noun) +
         (alike.empty() ? " has" : "");
}

std::string errors_text(Type type, std::span<const Sample> wrong) {
  const Format format = format_of(type);
  const Shape shape{type, 1};
  const Sample& first = wrong.front();
  const auto all = [&](const auto& test) { return std::ranges::all_of(wrong, test); };
  const auto difference = [](const Sample& lane) { return lane.expected ^ lane.observed; };
  const auto steps = [&](const Sample& lane) {
    if (!is_float(type)) return steps_between(type, lane.expected, lane.observed);
    return steps_between(type, format.magnitude(lane.expected), format.magnitude(lane.observed));
  };
  const auto keeps_sign = [&](const Sample& lane) {
    return !is_float(type) ||
           (!format.is_nan(lane.expected) && !format.is_nan(lane.observed) && !format.is_negative(difference(lane)));
  };
  if (is_float(type) && all([&](const Sample& lane) { return difference(lane) == format.sign_bit(); })) {
    return "is wrong in its sign alone";
  }
  const Steps step = steps(first);
  const bool is_one_way = all([&](const Sample& lane) { return steps(lane).is_down == step.is_down; });
  const std::string way =
      !is_one_way ? "off" : std::string(step.is_down ? "low" : "high") + (is_float(type) ? " in magnitude" : "");
  const bool is_constant = wrong.size() > 1 && all([&](const Sample& lane) { return lane.observed == first.observed; });
  if (is_constant) return "gives " + describe(shape, first.observed);
  if (all([&](const Sample& lane) { return keeps_sign(lane) && steps(lane).count == step.count; }) &&
      (is_one_way || step.count == 1)) {
    return fmt::format("is {}{} {}", step.count, !is_float(type) ? "" : step.count == 1 ? " ULP" : " ULPs", way);
  }
  std::uint64_t differing = 0;
  for (const Sample& lane : wrong) differing |= difference(lane);
  if (2 * std::popcount(differing) <= lane_bits(type)) return "is wrong only in the bits " + hex_text(shape, differing);
  return is_one_way && wrong.size() >= lanes_for_a_range && all(keeps_sign) ? "is too " + way : "";
}

}  // namespace

void Features::code(std::string_view subject, Type type, std::uint64_t bits) {
  const auto is = [&](std::string_view what, bool holds) {
    note(Sort::fact, holds ? 0 : absent, "{}{}", subject, what);
  };
  if (!is_float(type)) {
    is("zero", bits == 0);
    is("negative", is_signed_integer(type) && integer_value(type, bits) < 0);
    is("the largest integer", bits == highest_integer(type));
    return;
  }
  const Format format = format_of(type);
  is("NaN", format.is_nan(bits));
  is("infinite", format.is_infinite(bits));
  is("zero", format.is_zero(bits));
  is("subnormal", format.is_subnormal(bits));
  is("normal", format.is_finite(bits) && format.magnitude(bits) >= format.min_normal());
  is("negative", format.is_negative(bits) && !format.is_nan(bits));
  is("positive", !format.is_negative(bits) && !format.is_nan(bits));
}

Steps steps_between(Type type, std::uint64_t from, std::uint64_t to) {
  const auto place = [type](std::uint64_t bits) -> ptxact::detail::int128 {
    if (!is_float(type)) return is_signed_integer(type) ? ptxact::detail::int128{integer_value(type, bits)} : bits;
    const Format format = format_of(type);
    const ptxact::detail::int128 steps = format.magnitude(bits) >> format.unused_bits;
    return format.is_negative(bits) ? -steps : steps;
  };
  const auto gap = place(to) - place(from);
  return {static_cast<std::uint64_t>(gap < 0 ? -gap : gap), gap < 0};
}

std::vector<std::string> describe_symptoms(const RowForm& form, std::span<const Diagnosis::WrongRow> wrong,
                                           bool counts_allowed, Diagnosis::Lanes lanes, std::uint64_t mismatches,
                                           const Batch& right) {
  const Shape result = form.result();
  std::vector<Sample> wrong_lanes;
  std::vector<Sample> right_lanes;
  const auto sort_lanes = [&](const Case& row, std::uint64_t expected, std::uint64_t observed,
                              Diagnosis::Lanes wanted) {
    for (int lane = 0; lane < result.lanes; ++lane) {
      const Sample entry{row, result.lane(expected, lane), result.lane(observed, lane), lane};
      if ((wanted >> lane) % 2 != 0) (entry.expected == entry.observed ? right_lanes : wrong_lanes).push_back(entry);
    }
  };
  std::uint64_t seen = 0;
  for (const Diagnosis::WrongRow& row : wrong) {
    const std::size_t before = wrong_lanes.size();
    sort_lanes(row.row, row.expected, row.observed, counts_allowed ? lanes : lanes & ~row.lanes[1]);
    if (wrong_lanes.size() != before) ++seen;
  }
  for (std::size_t i = 0; i < right.size(); ++i) {
    const Case row = form.case_at(right, i);
    const std::uint64_t expected = form.evaluate(row);
    sort_lanes(row, expected, expected, lanes);
  }
  if (wrong_lanes.empty()) return {};

  const bool is_one = seen == 1;
  const std::string subject = is_one ? "it" : fmt::format("{} {}", seen < mismatches ? "the first" : "all", seen);
  std::vector<std::string> lines;
  const int lane = wrong_lanes.front().lane;
  if (result.lanes > 1 && !is_one && !std::has_single_bit(lanes) &&
      std::ranges::count(wrong_lanes, lane, &Sample::lane) == std::ssize(wrong_lanes)) {
    lines.push_back(fmt::format("{} are in lane {}", subject, lane));
    std::erase_if(right_lanes, [&](const Sample& other) { return other.lane != lane; });
  }
  if (const std::string text = operands_text(form, wrong_lanes, right_lanes); !text.empty()) {
    lines.push_back(fmt::format("{} {} {}", subject, is_one ? "has" : "have", text));
  }
  if (const std::string text = errors_text(result.type, wrong_lanes); !text.empty() && !is_one) {
    lines.push_back(fmt::format("each{} {}", seen < mismatches ? " of those" : "", text));
  }
  return lines;
}

}  // namespace ptxact::golden
