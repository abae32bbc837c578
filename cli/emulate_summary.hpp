// The last words of `ptxact emulate`.
#pragma once

#include <ptxact/runtime/ledger.hpp>

namespace ptxact::cli {

/// Repeats what the processes reported, on standard error, since test runners swallow theirs. Gives the exit status
/// that takes the place of 0.
int summarise(const runtime::Ledger& ledger, bool must_have_checked);

}  // namespace ptxact::cli
