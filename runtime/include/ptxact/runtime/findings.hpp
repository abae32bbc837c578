// What the text of a finding names, for suppressions and for reports that programs read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ptxact::runtime {

struct SourceLine {
  std::string file;
  int line = 0;
  /// The line of the finding that names it.
  std::string what;
};

struct Finding {
  /// `text` is `readable`.
  explicit Finding(std::string_view text);

  /// A word such as `race` or `overrun`.
  std::string_view kind;
  std::vector<std::string> kernels;
  /// Where code was inlined, the call comes after the line that it calls.
  std::vector<SourceLine> lines;
};

/// `kernel:PATTERN` or `file:PATTERN`, with a shell's wildcards.
bool is_suppression(std::string_view rule);

/// Holds one rule on each line.
inline constexpr const char* suppressions_variable = "PTXACT_SUPPRESS";

/// Whether a rule matches any kernel or any file that the finding names.
bool is_suppressed(std::string_view text);

}  // namespace ptxact::runtime
