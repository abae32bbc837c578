// The lines of a journal, in the same JSON as reports.
#pragma once

#include <filesystem>
#include <ptxact/properties/report.hpp>
#include <string>

namespace ptxact::properties {

/// A report without its results.
std::string header_line(const Report& report);
std::string result_line(const Result& result);

/// The last header, with the results that follow it in the order of the file. A last line with no newline is
/// passed over. Throws `InputError`, which names `place`.
Report parse_journal(const std::string& text, const std::string& place);

/// The whole of a report or journal. Throws `InputError` if it cannot be read, or is too large to be one.
std::string read_text(const std::filesystem::path& path);

}  // namespace ptxact::properties
