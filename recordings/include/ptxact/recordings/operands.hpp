// The operands that a recording's kernels give each form. Both calls run the launches on the executor.
#pragma once

#include <functional>
#include <map>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/recordings/format.hpp>
#include <span>

namespace ptxact::recordings {

/// Hears of each kernel that is left out, and why.
using NoteSink = std::function<void(const std::string&)>;

/// How many results each form gave. A tensor form gives one for each element.
std::map<std::string, std::uint64_t> count_forms(const Recording& recording, const NoteSink& note);

/// For each form, at most `count` of its distinct cases. Each is as likely as any other, however often it came.
std::vector<golden::Batch> sample_operands(const Recording& recording, std::span<const golden::RowForm> forms,
                                           std::uint64_t count, std::uint64_t seed, const NoteSink& note);

}  // namespace ptxact::recordings
