// Takes off what a simulator puts around the rows of a dump.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "section_builder.hpp"

namespace ptxact::golden::detail {

struct DumpLine {
  /// Without `/* */` comments, the prefix, and blanks at either end.
  std::string_view content;
  /// The line as it is in the file, around `content`. Empty if a comment had to be cut out of it.
  std::string_view whole;
};

class DumpLines {
 public:
  explicit DumpLines(SectionBuilder& builder);

  /// Each stays valid until the next read.
  std::optional<DumpLine> next();
  /// Whether the file is Questa's, which puts `# ` before all that a design prints, and before its own messages.
  [[nodiscard]] bool is_transcript() const { return is_transcript_; }

 private:
  std::string_view without_block_comments(std::string_view line);

  SectionBuilder& builder_;
  bool is_transcript_;
  bool saw_commented_row_ = false;
  /// The line of a `/*` that is still open.
  std::uint64_t comment_line_ = 0;
  std::string scratch_;
};

/// Whether the line is one that simulators print by themselves, as at `$finish`.
bool is_banner(std::string_view line);

}  // namespace ptxact::golden::detail
