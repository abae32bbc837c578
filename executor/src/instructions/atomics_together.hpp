// The fast engine's atomics on one word for each thread.
#pragma once

#include "transfers.hpp"

namespace ptxact::executor {

/// The new value of memory, from the old one and the operands.
using Update = std::function<std::uint64_t(std::uint64_t old, std::uint64_t b, std::uint64_t c)>;

/// One step's atomics, whose addresses are all good.
struct AtomicBatch {
  const Active& threads;
  const Transfer& transfer;
  /// Other CPU threads may reach the words.
  bool is_global = false;
  const Update& update;
  const std::byte* b = nullptr;
  const std::byte* c = nullptr;
  /// Gets each thread's old value.
  std::byte* old = nullptr;
};

/// Gives whether memory has changed.
using UpdateTogether = bool (*)(const AtomicBatch& batch);

/// For a type of 16, 32 or 64 bits. It gives what `AtomicBatch::update` does, which for f32 `flushes` or not.
UpdateTogether update_together_for(Combining combining, DataType type, bool flushes);

}  // namespace ptxact::executor
