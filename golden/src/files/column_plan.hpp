// Which of a file's columns is which. One that could be the unit's result is checked or refused, in every format.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "section_builder.hpp"

namespace ptxact::golden::detail {

struct ColumnPlan {
  std::vector<Role> roles;
  std::vector<std::string> names;
};

/// The letter of one of this many sources, or a name that results go by. Case does not matter.
bool names_source(std::string_view name, int source_count);
bool names_result(std::string_view name);

/// Nothing unless each source that is needed is named once, and a result that is needed at all.
std::optional<ColumnPlan> plan_by_name(SectionBuilder& builder, std::span<const std::string_view> names);

/// For columns without names: those of `--columns`, or the sources and then the result. The plan has another size than
/// `count` if the row does not fit.
ColumnPlan plan_by_place(SectionBuilder& builder, std::size_t count);

/// Tells the builder which columns hold results.
void adopt(SectionBuilder& builder, const ColumnPlan& plan);

/// The end of a message on a row with another number of columns than the plan has.
std::string column_advice(const ReadOptions& options, const ColumnPlan& plan, std::size_t count);

[[noreturn]] void refuse_suspect(const SectionBuilder& builder, const ColumnPlan& plan, std::size_t column);

}  // namespace ptxact::golden::detail
