// The findings of `ptxact emulate`, as files that programs read.
#pragma once

#include <ptxact/runtime/ledger.hpp>
#include <string>
#include <vector>

namespace ptxact::cli {

/// Empty if not wanted.
struct FindingFiles {
  std::string json;
  std::string sarif;
};

/// Before the run: puts the rules in the environment, and removes earlier files. Throws `InputError`.
void prepare_findings(const FindingFiles& files, const std::vector<std::string>& suppressions, bool checks);

void write_findings(const FindingFiles& files, const runtime::Ledger& ledger, bool must_have_checked,
                    bool command_succeeded);

}  // namespace ptxact::cli
