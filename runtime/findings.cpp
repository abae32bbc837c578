#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <ptxact/runtime/findings.hpp>
#include <ptxact/runtime/ledger.hpp>
#include <ptxact/runtime/messages.hpp>
#include <utility>

namespace ptxact::runtime {
namespace {

constexpr auto absent = std::string_view::npos;
constexpr std::string_view by_kernel = "kernel:", by_file = "file:";

/// Words of a finding's first line, and its kind. The first that fits decides.
constexpr std::pair<std::string_view, std::string_view> kinds[] = {
    {"leak: ", "leak"},
    {"undefined", "undefined-value"},
    {"a missing ", "missing-wait"},
    {"the host ", "host-access"},
    {"nothing orders", "unordered-work"},
    {"an overrun", "overrun"},
    {"32-bit index", "overrun"},
    {"race", "race"},
    {"deadlock", "barrier"},
    {" bytes at ", "illegal-access"},
    {"not a multiple", "illegal-access"},
    {"barrier", "barrier"},
    {"mask", "barrier"},
    {"launch", "launch"},
};

/// Takes the text up to the separator, and that too.
std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + separator.size()));
  return taken;
}

/// With its template arguments.
std::string_view name_at_start(std::string_view text) {
  std::size_t length = 0;
  for (int depth = 0; length < text.size() && (depth != 0 || (text[length] != ',' && text[length] != ' ')); ++length)
    depth += static_cast<int>(text[length] == '<') - static_cast<int>(text[length] == '>');
  return text.substr(0, length);
}

void add_kernel(std::string_view line, std::vector<std::string>& kernels) {
  const std::string padded = line.starts_with("kernel ") ? "in " + std::string(line) : std::string(line);
  for (const std::string_view lead : {"in kernel ", "by kernel "}) {
    const std::size_t at = padded.find(lead);
    if (at == absent) continue;
    const std::string name(name_at_start(std::string_view(padded).substr(at + lead.size())));
    if (std::ranges::count(kernels, name) == 0) kernels.push_back(name);
  }
}

/// From `... (PTX line 30, a.h:4, inlined at b.cu:9)`.
void add_lines(std::string_view line, std::vector<SourceLine>& lines) {
  std::string_view rest = line.substr(0, line.rfind(')'));
  take_until(rest, "(PTX line ");
  take_until(rest, ", ");
  while (!rest.empty()) {
    const std::string_view place = take_until(rest, ", inlined at ");
    const std::size_t colon = place.rfind(':');
    int number = 0;
    if (colon != absent && std::from_chars(place.begin() + colon + 1, place.end(), number).ec == std::errc{})
      lines.push_back(
          {std::string(place.substr(0, colon)), number, std::string(line.substr(line.find_first_not_of(' ')))});
  }
}

bool matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

Finding::Finding(std::string_view text) : kind("other") {
  const std::string_view problem = text.substr(0, std::min(text.find('\n'), text.find(", in kernel ")));
  const auto* const fitting =
      std::ranges::find_if(kinds, [&](const auto& row) { return problem.find(row.first) != absent; });
  if (fitting != std::end(kinds)) kind = fitting->second;
  while (!text.empty()) {
    const std::string_view line = take_until(text, "\n");
    add_kernel(line, kernels);
    add_lines(line, lines);
  }
}

bool is_suppression(std::string_view rule) {
  return (rule.starts_with(by_kernel) || rule.starts_with(by_file)) && rule.find(':') + 1 != rule.size() &&
         rule.find('\n') == absent;
}

bool is_suppressed(std::string_view text) {
  const std::string rules = run_variable(suppressions_variable);
  if (rules.empty()) return false;
  const Finding finding(readable(text));
  for (std::string_view rest = rules; !rest.empty();) {
    const std::string_view rule = take_until(rest, "\n");
    const std::string pattern(rule.substr(rule.find(':') + 1));
    const auto is_kernel = [&](const std::string& name) {
      return matches(pattern, name) || matches(pattern, name.substr(0, name.find('<')));
    };
    const auto is_file = [&](const SourceLine& line) {
      return matches(pattern, line.file) || matches("*/" + pattern, line.file);
    };
    if (rule.starts_with(by_kernel) && std::ranges::any_of(finding.kernels, is_kernel)) return true;
    if (rule.starts_with(by_file) && std::ranges::any_of(finding.lines, is_file)) return true;
  }
  return false;
}

}  // namespace ptxact::runtime
