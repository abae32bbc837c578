#include "options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>

namespace ptxact::executor {

std::string name_of(Release release) { return fmt::format("{}.{}", release.major, release.minor); }

std::optional<Release> parse_release(std::string_view text) {
  Release release;
  const auto major = std::from_chars(text.begin(), text.end(), release.major);
  if (major.ptr != text.end()) std::from_chars(major.ptr + 1, text.end(), release.minor);
  return release.major >= 10 && release.minor >= 0 && name_of(release) == text ? std::optional(release) : std::nullopt;
}

namespace assembler {
namespace {

/// The releases for which our rules were compared with ptxas's answers.
constexpr Release first_measured{12, 8};
constexpr Release last_measured{13, 4};

/// Each has a short name and a long one.
constexpr std::string_view left_out[] = {"-arch",
                                         "--gpu-name",
                                         "-o",
                                         "--output-file",
                                         "-e",
                                         "--entry",
                                         "-optf",
                                         "--options-file",
                                         "-ias",
                                         "--input-as-string",
                                         "-v",
                                         "--verbose",
                                         "-lineinfo",
                                         "--generate-line-info",
                                         "-Werror",
                                         "--warning-as-error",
                                         "-suppress-debug-info",
                                         "--suppress-debug-info"};

}  // namespace

Options::Options(std::string_view command_line) {
  std::istringstream words{std::string(command_line)};
  for (std::string word; words >> word;) {
    if (!word.starts_with('-')) {
      if (!options_.empty() && options_.back().value.empty()) options_.back().value = word;
    } else if (word.size() == 3 && word[1] == 'O' && std::isdigit(static_cast<unsigned char>(word[2])) != 0) {
      options_.push_back({"-O", word.substr(2)});
    } else {
      const std::size_t equals = word.find('=');
      options_.push_back({word.substr(0, equals), equals == std::string::npos ? "" : word.substr(equals + 1)});
    }
  }
}

std::optional<std::string> Options::value_of(std::string_view name, std::string_view long_name) const {
  std::optional<std::string> last;
  for (const Option& option : options_) {
    if (option.name == name || option.name == long_name) last = option.value;
  }
  return last;
}

std::vector<std::string> Options::arguments() const {
  std::vector<std::string> words;
  for (const auto& [name, value] : options_) {
    if (std::ranges::count(left_out, name) != 0) continue;
    // The driver's highest level is one that ptxas itself does not have.
    if (name == "-O" && value == "4") continue;
    words.push_back(value.empty() ? name : fmt::format("{}={}", name, value));
  }
  return words;
}

RewriteOptions Options::for_rewrites(Release release) const {
  const std::string level = value_of("-O", "--opt-level").value_or("3");
  const bool is_usual = level >= "3" && value_of("-Ofc", "--Ofast-compile").value_or("0") == "0" &&
                        !value_of("-no-bb-merge", "--dont-merge-basicblocks") &&
                        !value_of("-disable-optimizer-consts", "--disable-optimizer-constants") &&
                        value_of("-allow-expensive-optimizations", "--allow-expensive-optimizations") != "false";
  return {.release = release,
          .fuse = value_of("-fmad", "--fmad") != "false",
          .optimise = level != "0" && !value_of("-g", "--device-debug"),
          .follows_rules = is_usual && release >= first_measured && release <= last_measured};
}

std::optional<Release> release_in(std::string_view banner) {
  constexpr std::string_view before = "release ";
  const std::size_t start = banner.find(before);
  if (start == std::string_view::npos) return std::nullopt;
  banner.remove_prefix(start + before.size());
  return parse_release(banner.substr(0, banner.find(',')));
}

std::vector<std::string> usual_options() {
  return {"",
          "--fmad=false",
          "--regAllocOptLevel=2",
          "--regAllocOptLevel=2 --fmad=false",
          "-c",
          "-c --fmad=false",
          "-O0",
          "-O0 -g --regAllocOptLevel=2"};
}

}  // namespace assembler
}  // namespace ptxact::executor
