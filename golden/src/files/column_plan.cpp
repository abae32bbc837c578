#include "column_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text.hpp"

namespace ptxact::golden::detail {
namespace {

/// The likeliest to be the unit's come first.
constexpr std::string_view result_names[] = {"dut", "uut",    "rtl",    "actual",   "observed", "got",
                                             "out", "output", "result", "res",      "d",        "expected",
                                             "exp", "golden", "ref",    "reference"};
constexpr std::string_view bystander_names[] = {
    "-",    "index", "idx",     "id",       "row",   "line",   "case", "test",        "time",   "timestamp", "cycle",
    "note", "notes", "comment", "comments", "flags", "fflags", "seed", "instruction", "source", "chip",      "form"};

std::string plain(std::string_view name) { return lower_case(trim(name)); }

std::ptrdiff_t result_rank(std::string_view name) {
  return std::ranges::find(result_names, plain(name)) - result_names;
}

Role role_named(std::string_view name, int source_count) {
  const std::string lower = plain(name);
  for (Role role = 0; role < source_count; ++role) {
    if (lower.size() == 1 && lower[0] == letter_of(role)) return role;
  }
  return std::ranges::count(bystander_names, lower) != 0 ? ignored_role : suspect_role;
}

/// The places of the result columns, the likeliest to be the unit's first.
std::vector<std::size_t> find_results(const ColumnPlan& plan, const ReadOptions& options) {
  std::vector<std::size_t> results;
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < plan.names.size(); ++i) {
    if (is_source(plan.roles[i])) continue;
    const std::string& chosen = options.result_column;
    if (chosen.empty() ? names_result(plan.names[i])
                       : plain(chosen) == plain(plan.names[i]) || decimal_number(chosen) == i + 1) {
      results.push_back(i);
    }
    if (plan.roles[i] == suspect_role) suspects.push_back(i);
  }
  std::ranges::stable_sort(results, {}, [&](std::size_t i) { return result_rank(plan.names[i]); });
  // Beside named sources, a lone further column is the result, whatever it is called.
  const bool is_lone =
      results.empty() && suspects.size() == 1 && options.result_column.empty() && !options.results_only;
  return is_lone ? suspects : results;
}

}  // namespace

bool names_source(std::string_view name, int source_count) { return is_source(role_named(name, source_count)); }

bool names_result(std::string_view name) { return result_rank(name) != std::ssize(result_names); }

std::optional<ColumnPlan> plan_by_name(SectionBuilder& builder, std::span<const std::string_view> names) {
  const ReadOptions& options = builder.options();
  const int source_count = builder.form().source_count();
  ColumnPlan plan{{}, {names.begin(), names.end()}};
  for (const std::string_view name : names) plan.roles.push_back(role_named(name, source_count));
  if (!names.empty() && names[0].empty()) plan.roles[0] = index_role;
  for (Role role = 0; role < source_count && !options.results_only; ++role) {
    if (std::ranges::count(plan.roles, role) != 1) return std::nullopt;
  }

  const std::vector<std::size_t> results = find_results(plan, options);
  for (Role& role : plan.roles) {
    if (is_source(role) ? options.results_only : options.operands_only || !options.result_column.empty()) {
      role = ignored_role;
    }
  }
  if (options.operands_only) return plan;
  if (results.empty()) return std::nullopt;
  for (int rank = 0; rank < std::ssize(results); ++rank) {
    plan.roles[results[rank]] = rank < max_result_columns ? result_role + rank : suspect_role;
  }
  return plan;
}

ColumnPlan plan_by_place(SectionBuilder& builder, std::size_t count) {
  const ReadOptions& options = builder.options();
  const RowForm& form = builder.form();
  const std::string letters = column_letters(roles_of(form));
  std::vector<std::string_view> names(options.columns.begin(), options.columns.end());
  if (names.empty()) {
    for (int i = 0; i < form.source_count() && !options.results_only; ++i) names.emplace_back(&letters[2UL * i], 1);
    if (!options.operands_only || count > names.size()) names.emplace_back("d");
    if (decimal_number(options.result_column) && count > names.size()) names.resize(count, "-");
  }
  if (auto plan = plan_by_name(builder, names)) return std::move(*plan);
  if (options.result_column.empty()) {
    builder.input().fail(fmt::format("--columns must name each of {} once, for {}", letters, form.name()));
  }
  builder.input().fail(
      fmt::format("--result-column {}: no header names that column beside the sources {}; give its "
                  "number from 1, or all the names with --columns",
                  quote(options.result_column), letters.substr(0, letters.size() - 2)));
}

void adopt(SectionBuilder& builder, const ColumnPlan& plan) {
  std::vector<std::string> names(std::ranges::count_if(plan.roles, is_result));
  for (std::size_t i = 0; i < plan.roles.size(); ++i) {
    if (is_result(plan.roles[i])) names[plan.roles[i] - result_role] = plan.names[i];
  }
  builder.use_result_columns(std::move(names));
}

std::string column_advice(const ReadOptions& options, const ColumnPlan& plan, std::size_t count) {
  if (options.results_only) return "; --results takes results alone, or the column that --result-column N picks";
  if (options.operands_only || count < plan.roles.size()) return "";
  return "; say which is the unit's result with --result-column N, or name them all, as in --columns -," +
         column_letters(plan.roles, ',');
}

void refuse_suspect(const SectionBuilder& builder, const ColumnPlan& plan, std::size_t column) {
  const auto name_of_column = [&](std::size_t i) {
    return plan.names[i].empty() ? std::to_string(i + 1) : quote(plan.names[i]);
  };
  const std::size_t result = std::ranges::find(plan.roles, result_role) - plan.roles.begin();
  builder.input().fail(
      fmt::format("column {0} could be the unit's result; give --result-column {0} to check it, or "
                  "--result-column {1} to pass it over",
                  name_of_column(column), name_of_column(result)));
}

}  // namespace ptxact::golden::detail
