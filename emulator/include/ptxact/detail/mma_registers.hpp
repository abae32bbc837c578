#pragma once

#include <cstdint>

namespace ptxact::detail {

/// One thread's operands of any `mma`, as bits. D replaces C.
template <class Word>
struct MmaRegisters {
  Word a[8]{};
  Word b[4]{};
  Word c[8]{};
  /// A sparse form's metadata, and then a block-scaled form's scales of A and of B.
  std::uint32_t extra[3]{};
};

}  // namespace ptxact::detail
