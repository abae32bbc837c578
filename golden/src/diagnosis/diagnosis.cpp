#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <ptxact/golden/diagnosis.hpp>

#include "../files/text.hpp"
#include "symptoms.hpp"

namespace ptxact::golden {
namespace {

using Kind = Suspect::Kind;
using Lanes = Diagnosis::Lanes;

constexpr Lanes all_lanes = ~0U;

std::string the_mismatches(std::uint64_t count) {
  return count == 1 ? "the mismatch" : fmt::format("all {} mismatches", count);
}

template <class Enum>
std::size_t index_of(Enum value) {
  return static_cast<std::size_t>(value);
}

}  // namespace

Diagnosis::Diagnosis(const RowForm& form, Strictness strictness)
    : form_(form), strictness_(strictness), agreeing_(form.sources()) {}

Lanes Diagnosis::within(Scope scope, const WrongLanes& lanes) {
  return scope == Scope::both ? lanes[0] | lanes[1] : lanes[index_of(scope)];
}

Lanes Diagnosis::lanes_that_differ(std::uint64_t x, std::uint64_t y) const {
  Lanes lanes = 0;
  for (int lane = 0; lane < form_.result().lanes; ++lane)
    lanes |= form_.result().lane(x ^ y, lane) != 0 ? 1U << lane : 0;
  return lanes;
}

void Diagnosis::add_agreeing(const Case& row) {
  if (!wants_agreeing()) return;
  agreeing_.resize(agreeing_.size() + 1);
  form_.set_case(agreeing_, agreeing_.size() - 1, row);
}

void Diagnosis::add(const Case& row, std::uint64_t observed) {
  WrongRow wrong{row, form_.evaluate(row), observed};
  if (observed == wrong.expected) return add_agreeing(row);
  const Shape result = form_.result();
  for (int lane = 0; lane < result.lanes; ++lane) {
    const std::uint64_t alone = result.with_lane(wrong.expected, lane, result.lane(observed, lane));
    if (alone != wrong.expected) wrong.lanes[form_.excuse(row, alone) != nullptr ? 1 : 0] |= 1U << lane;
  }
  if (wrong_.empty()) {
    for (Suspect& suspect : suspects_of(form_)) trails_.push_back({std::move(suspect)});
  }
  // Each kind has its own share, so that a flood of NaNs does not crowd out the other rows.
  const bool is_ranked = rows_[index_of(wrong.lanes[0] != 0 ? Scope::fixed : Scope::allowed)] < ranking_limit;
  for (Trail& trail : trails_) follow(trail, wrong, is_ranked);
  // There are thousands of these, and each goes at its first miss.
  std::erase_if(trails_,
                [](const Trail& trail) { return trail.suspect.kind == Kind::own_chip && trail.missed[0] != 0; });
  for (const Scope scope : {Scope::fixed, Scope::allowed, Scope::both})
    rows_[index_of(scope)] += within(scope, wrong.lanes) != 0 ? 1 : 0;
  wrong_lanes_ = {wrong_lanes_[0] | wrong.lanes[0], wrong_lanes_[1] | wrong.lanes[1]};
  if (is_ranked) wrong_.push_back(wrong);
}

void Diagnosis::follow(Trail& trail, const WrongRow& wrong, bool is_ranked) const {
  const bool is_open = (wrong.lanes[0] & ~trail.missed[0]) != 0 || (wrong.lanes[1] & ~trail.missed[1]) != 0;
  if (!is_open && (!is_ranked || trail.suspect.kind == Kind::own_chip)) return;
  const Shape result = form_.result();
  const std::uint64_t given = trail.suspect.evaluate(wrong.row);
  Lanes missed = lanes_that_differ(given, wrong.observed);
  // Where the unit gives a NaN in place of a number, which NaN it gives is another question.
  for (int lane = 0; lane < result.lanes && is_float(result.type); ++lane) {
    const auto is_nan = [&](std::uint64_t bits) { return format_of(result.type).is_nan(result.lane(bits, lane)); };
    if (is_nan(given) && is_nan(wrong.observed) && !is_nan(wrong.expected)) missed &= ~(1U << lane);
  }
  trail.missed = {trail.missed[0] | (wrong.lanes[0] & missed), trail.missed[1] | (wrong.lanes[1] & missed)};
  for (const Scope scope : {Scope::fixed, Scope::allowed, Scope::both}) {
    const Lanes lanes = within(scope, wrong.lanes);
    if (is_ranked && lanes != 0 && (lanes & missed) == 0) ++trail.rows_given[index_of(scope)];
  }
}

/// The rows in which it would change a right result in one of these lanes, counted until there are enough.
std::size_t Diagnosis::rows_spoilt(const Suspect& suspect, Lanes lanes, std::size_t enough) const {
  std::size_t count = 0;
  for (auto wrong = wrong_.begin(); wrong != wrong_.end() && count < enough && form_.result().lanes > 1; ++wrong) {
    const Lanes right = lanes & ~within(Scope::both, wrong->lanes);
    if ((lanes_that_differ(suspect.evaluate(wrong->row), wrong->expected) & right) != 0) ++count;
  }
  for (std::size_t i = 0; i < agreeing_.size() && count < enough; ++i) {
    const Case row = form_.case_at(agreeing_, i);
    if ((lanes_that_differ(suspect.evaluate(row), form_.evaluate(row)) & lanes) != 0) ++count;
  }
  return count;
}

/// Those of the first kind that has any. Of own chips, two are enough to tell that the fit is not the only one.
std::vector<const Suspect*> Diagnosis::explanations(Scope scope, Lanes lanes) const {
  std::vector<const Suspect*> found;
  for (const auto& [suspect, missed, rows_given] : trails_) {
    if (!found.empty() && (suspect.kind != found[0]->kind || (suspect.kind == Kind::own_chip && found.size() == 2)))
      break;
    const bool gives_them = (within(scope, missed) & lanes) == 0 && (lanes == all_lanes || suspect.is_of_a_lane);
    if (gives_them && rows_spoilt(suspect, lanes, 1) == 0) found.push_back(&suspect);
  }
  return found;
}

std::string Diagnosis::explained(const std::vector<const Suspect*>& suspects, const std::string& subject,
                                 const std::string& ending) const {
  std::vector<std::string> names;
  std::string remarks;
  for (const Suspect* const suspect : suspects) {
    names.push_back(suspect->name + ending);
    if (!suspect->remark.empty())
      remarks += fmt::format("\n'{}' is the usual difference of {}", suspect->name, suspect->remark);
  }
  const Kind kind = suspects.front()->kind;
  if (kind == Kind::fault) return fmt::format("{} explained by: {}{}", subject, fmt::join(names, "; or: "), remarks);
  const std::string opening =
      fmt::format("these rows fail for {}, but all of them fit", form_.chip().value_or(default_chip).name());
  if (kind == Kind::chip)
    return fmt::format("{} {}: name that chip in `// chip:` or --chip if it is meant", opening,
                       fmt::join(names, " and "));
  return fmt::format(
      "{} a unit of its own: give --chip {} if it is meant{}", opening, names[0],
      names.size() == 1 ? "" : fmt::format("\n{} fits too, and more rows may tell them apart", names[1]));
}

/// Empty unless a fault explains some lane.
std::string Diagnosis::lane_by_lane(Scope scope) const {
  const Lanes wrong = within(scope, wrong_lanes_);
  const std::uint64_t count = rows_[index_of(scope)];
  std::vector<std::string> lines;
  bool explains_any = false;
  for (int lane = 0; lane < form_.result().lanes && form_.result().lanes > 1; ++lane) {
    if ((wrong >> lane) % 2 == 0) continue;
    const std::vector<const Suspect*> suspects = explanations(scope, 1U << lane);
    explains_any = explains_any || !suspects.empty();
    if (suspects.empty()) {
      lines.push_back(fmt::format("no known fault explains lane {}", lane));
      std::ranges::copy(describe_symptoms(form_, wrong_, scope == Scope::both, 1U << lane,
                                          wrong_.size() < ranking_limit ? 0 : count, agreeing_),
                        std::back_inserter(lines));
    } else if (std::has_single_bit(wrong)) {
      return explained(suspects, the_mismatches(count) + (count == 1 ? " is" : " are"),
                       fmt::format(" (lane {} only)", lane));
    } else {
      lines.push_back(explained(suspects, fmt::format("lane {} is", lane), ""));
    }
  }
  return explains_any ? fmt::to_string(fmt::join(lines, "\n")) : "";
}

std::string Diagnosis::nearest_miss(Scope scope) const {
  const auto given = [scope](const Trail& trail) {
    return trail.suspect.kind == Kind::own_chip ? 0 : trail.rows_given[index_of(scope)];
  };
  const auto nearest = std::ranges::max_element(trails_, {}, given);
  const std::uint64_t ranked =
      std::ranges::count_if(wrong_, [scope](const WrongRow& row) { return within(scope, row.lanes) != 0; });
  // A stray match or two says nothing.
  if (nearest == trails_.end() || 4 * given(*nearest) < ranked) return "";
  const std::size_t spoilt = rows_spoilt(nearest->suspect, all_lanes, given(*nearest) + 1);
  if (spoilt > given(*nearest)) return "";
  return fmt::format("; the nearest is '{}', which gives {}{} of them{}", nearest->suspect.name,
                     ranked < rows_[index_of(scope)] ? "at least " : "", given(*nearest),
                     spoilt == 0 ? "" : ", but would spoil " + detail::counted(spoilt, "right row"));
}

std::string Diagnosis::finding(Scope scope) const {
  const std::uint64_t count = rows_[index_of(scope)];
  if (const auto suspects = explanations(scope, all_lanes); !suspects.empty())
    return explained(suspects, the_mismatches(count) + (count == 1 ? " is" : " are"), "");
  if (std::string text = lane_by_lane(scope); !text.empty()) return text;
  std::string text =
      fmt::format("no {}known fault explains {}{}", form_.tensor() != nullptr ? "other chip and no " : "",
                  the_mismatches(count), nearest_miss(scope));
  for (const std::string& line : describe_symptoms(form_, wrong_, scope == Scope::both, all_lanes, count, agreeing_))
    text += '\n' + line;
  if (form_.tensor() == nullptr) return text;
  return text + fmt::format("\n`ptxact eval --explain --chip {}` with a row's form and sources shows its working",
                            name_of(form_.chip().value_or(default_chip).base));
}

std::uint64_t Diagnosis::mismatches() const {
  return rows_[index_of(strictness_ == Strictness::isa_only ? Scope::fixed : Scope::both)];
}

std::string Diagnosis::report() const {
  if (mismatches() == 0) return "no mismatches";
  if (strictness_ == Strictness::isa_only) return finding(Scope::fixed);
  const bool is_mixed = wrong_lanes_[0] != 0 && wrong_lanes_[1] != 0;
  if (!is_mixed || !explanations(Scope::both, all_lanes).empty() || !lane_by_lane(Scope::both).empty())
    return finding(Scope::both);
  const std::vector<const Suspect*> allowed = explanations(Scope::allowed, all_lanes);
  const bool has_own_cause = !allowed.empty() && allowed[0]->kind == Kind::fault;
  if (!has_own_cause && explanations(Scope::fixed, all_lanes).empty()) return finding(Scope::both);
  return (has_own_cause ? explained(allowed, "the differences that the ISA allows are", "") + '\n' : "") +
         "leaving aside what the ISA allows, " + finding(Scope::fixed);
}

std::string Diagnosis::excuse() const {
  if (strictness_ != Strictness::isa_only || wrong_lanes_[1] == 0) return "";
  const WrongRow& first = *std::ranges::find_if(wrong_, [](const WrongRow& row) { return row.lanes[1] != 0; });
  const Shape result = form_.result();
  const int lane = std::countr_zero(first.lanes[1]);
  const Caveat& caveat =
      *form_.excuse(first.row, result.with_lane(first.expected, lane, result.lane(first.observed, lane)));
  const std::uint64_t allowed = rows_[index_of(Scope::allowed)];
  const std::uint64_t mixed = allowed + rows_[index_of(Scope::fixed)] - rows_[index_of(Scope::both)];
  const std::string text =
      fmt::format("differences in {}{} are accepted, the first because {}", detail::counted(allowed, "row"),
                  mixed == 0 ? "" : fmt::format(" ({} with another lane wrong)", mixed), caveat.explanation);
  const std::vector<const Suspect*> suspects = explanations(Scope::allowed, all_lanes);
  return suspects.empty() || suspects[0]->kind != Kind::fault ? text
                                                              : text + '\n' + explained(suspects, "they are", "");
}

}  // namespace ptxact::golden
