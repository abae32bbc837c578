// Threads go in rising order, as they do one by one. Neighbours that have one address make one exchange with memory,
// which is the order in which no other block came between them. Sums have the catalogue's model compiled in.
#include "atomics_together.hpp"

#include <atomic>
#include <ptxact/catalogue.hpp>
#include <ptxact/model.hpp>

namespace ptxact::executor {
namespace {

constexpr int form_id(std::string_view spelling) { return find_form_id(spelling.data(), spelling.size()); }

template <int Id>
struct ByForm {
  [[gnu::flatten]] static std::uint64_t of(const Update&, std::uint64_t old, std::uint64_t b, std::uint64_t) {
    static constexpr Form form = form_with_id(Id);
    return detail::model(form, {b, old}, detail::Lane<detail::lane_function_of(form)>{});
  }
};

struct ByFunction {
  static std::uint64_t of(const Update& update, std::uint64_t old, std::uint64_t b, std::uint64_t c) {
    return update(old, b, c);
  }
};

template <class T, class Rule>
bool update_together(const AtomicBatch& batch) {
  std::array<std::uint16_t, max_block_threads> threads;
  std::array<T*, max_block_threads + 1> words;
  std::size_t count = 0;
  const Transfer transfer = batch.transfer;
  batch.threads.for_each([&](int thread) {
    const std::uint64_t own = transfer.addresses.width == 0 ? thread * transfer.stride : transfer.addresses.get(thread);
    threads[count] = static_cast<std::uint16_t>(thread);
    words[count++] = reinterpret_cast<T*>(host_pointer(transfer.origin + own));
  });
  words[count] = nullptr;

  const auto* const b = reinterpret_cast<const T*>(batch.b);
  const auto* const c = reinterpret_cast<const T*>(batch.c);
  auto* const olds = reinterpret_cast<T*>(batch.old);
  T changes = 0;
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    const std::atomic_ref word(*words[first]);
    T old = word.load();
    T value = 0;
    do {
      value = old;
      for (end = first; words[end] == words[first]; ++end) {
        const std::size_t thread = threads[end];
        olds[thread] = value;
        value = static_cast<T>(Rule::of(batch.update, value, b[thread], c[thread]));
      }
    } while (batch.is_global && value != old && !word.compare_exchange_weak(old, value));
    if (!batch.is_global) word.store(value, std::memory_order_relaxed);
    changes |= value ^ old;
  }
  return changes != 0;
}

}  // namespace

UpdateTogether update_together_for(Combining combining, DataType type, bool flushes) {
  // The types of 16-bit floats and their pairs are of the kind `bits`.
  const bool is_sum = combining == Combining::add && type.kind != DataType::Kind::bits;
  const bool is_float = type.kind == DataType::Kind::floating;
  if (type.bits == 16) return update_together<std::uint16_t, ByFunction>;
  if (type.bits == 64) {
    return is_sum && !is_float ? update_together<std::uint64_t, ByForm<form_id("add.u64")>>
                               : update_together<std::uint64_t, ByFunction>;
  }
  if (!is_sum) return update_together<std::uint32_t, ByFunction>;
  if (!is_float) return update_together<std::uint32_t, ByForm<form_id("add.u32")>>;
  return flushes ? update_together<std::uint32_t, ByForm<form_id("add.ftz.f32")>>
                 : update_together<std::uint32_t, ByForm<form_id("add.f32")>>;
}

}  // namespace ptxact::executor
