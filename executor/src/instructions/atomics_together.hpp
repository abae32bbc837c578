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
  /// Other CPU threads may update the words meanwhile.
  bool is_contended = false;
  const Update& update;
  /// If not null, the update is this form of `b` and the old value, on these kernels.
  const Form* form = nullptr;
  const detail::Kernels& kernels;
  const std::byte* b = nullptr;
  const std::byte* c = nullptr;
  /// Gets each thread's old value.
  std::byte* old = nullptr;
};

/// Gives whether memory has changed.
using UpdateTogether = bool (*)(const AtomicBatch& batch);

/// For a type of 16, 32 or 64 bits. It gives what `AtomicBatch::update` does.
UpdateTogether update_together_for(Combining combining, DataType type);

}  // namespace ptxact::executor
