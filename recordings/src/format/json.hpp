// The text of a recording's JSON files. The readers throw `InputError`.
#pragma once

#include <ptxact/recordings/format.hpp>

namespace ptxact::recordings {

std::string manifest_text(const std::optional<Totals>& totals);
std::optional<Totals> parse_manifest(std::string_view text);

std::string launch_text(const RecordedLaunch& launch);
RecordedLaunch parse_launch(std::string_view text);

}  // namespace ptxact::recordings
