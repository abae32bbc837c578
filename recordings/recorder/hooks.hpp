// How the recorder stands in front of a call of the driver.
#pragma once

#include <mutex>

#include "driver.hpp"

namespace ptxact::recordings {

/// Lets `cuGetProcAddress` give a hook in place of the driver's own function.
struct Hook {
  /// `release` is one in which that call's name, which has no suffix, means this symbol.
  Hook(std::string_view symbol, int release, void* function);
};

/// Guards all the recorder's state, and is held while a recorded kernel runs.
std::recursive_mutex& recorder_lock();

/// For a `_ptsz` call, in which the null stream is the calling thread's own.
inline Stream* own_stream(Stream* stream) { return stream != nullptr ? stream : runtime::per_thread_stream(); }

}  // namespace ptxact::recordings

// NOLINTBEGIN(bugprone-macro-parentheses)

/// Exports `symbol`. The body follows, and has the name `hook_symbol`.
#define PTXACT_HOOK(symbol, release, ...)                                                 \
  [[gnu::visibility("default")]] Result hook_##symbol(__VA_ARGS__) noexcept asm(#symbol); \
  const Hook listed_##symbol(#symbol, release, reinterpret_cast<void*>(&hook_##symbol));  \
  Result hook_##symbol(__VA_ARGS__) noexcept

/// Calls what a hook stands in front of.
#define PTXACT_PASS_ON(symbol, ...) PTXACT_DRIVER_CALL(symbol, hook_##symbol)(__VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)
