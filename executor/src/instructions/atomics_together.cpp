// Threads go in rising order, as they do one by one. Neighbours that have one address make one exchange with memory,
// which is the order in which no other block came between them. Sums have the catalogue's model compiled in.
#include "atomics_together.hpp"

#include <algorithm>
#include <atomic>
#include <ptxact/catalogue.hpp>
#include <ptxact/model.hpp>

namespace ptxact::executor {
namespace {

constexpr int form_id(std::string_view spelling) { return find_form_id(spelling.data(), spelling.size()); }

/// The operands of a step's threads, and where their old values go.
template <class T>
struct Lists {
  const Update& update;
  const T* b;
  const T* c;
  T* olds;
};

// A rule gives the value of a word after the threads from `first` to before `end` have updated it.

template <class T, int Id>
struct ByForm {
  [[gnu::flatten]] static T after(const Lists<T>& lists, T value, std::size_t first, std::size_t end) {
    static constexpr Form form = form_with_id(Id);
    for (std::size_t thread = first; thread < end; ++thread) {
      lists.olds[thread] = value;
      value =
          static_cast<T>(detail::model(form, {lists.b[thread], value}, detail::Lane<detail::lane_function_of(form)>{}));
    }
    return value;
  }
};

template <class T>
struct ByFunction {
  [[gnu::noinline]] static T after(const Lists<T>& lists, T value, std::size_t first, std::size_t end) {
    for (std::size_t thread = first; thread < end; ++thread) {
      lists.olds[thread] = value;
      value = static_cast<T>(lists.update(value, lists.b[thread], lists.c[thread]));
    }
    return value;
  }
};

struct FloatSum {
  [[gnu::always_inline]] static std::uint32_t after(const Lists<std::uint32_t>& lists, std::uint32_t value,
                                                    std::size_t first, std::size_t end) {
    if (detail::add_ordinary(value, lists.b + first, lists.olds + first, end - first)) return value;
    return ByFunction<std::uint32_t>::after(lists, value, first, end);
  }
};

/// Each function gives the bits that have changed in any word.
template <class T, class Rule>
class Updater {
 public:
  explicit Updater(const AtomicBatch& batch)
      : batch_(batch),
        lists_{batch.update, reinterpret_cast<const T*>(batch.b), reinterpret_cast<const T*>(batch.c),
               reinterpret_cast<T*>(batch.old)} {}

  T update() const {
    const Transfer transfer = batch_.transfer;
    const Active& threads = batch_.threads;
    if (transfer.addresses.width == 4) return by_address(transfer.addresses.as<std::uint32_t>());
    if (transfer.addresses.width == 8) return by_address(transfer.addresses.as<std::uint64_t>());
    if (threads.dense && transfer.stride == 0) return exchange(word_at(transfer.origin), threads.first, threads.end);
    if (threads.dense && transfer.stride == sizeof(T) && !batch_.is_contended && batch_.form != nullptr)
      return as_arrays();
    return each([=](std::size_t thread) { return word_at(transfer.origin + thread * transfer.stride); });
  }

 private:
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a transfer's addresses are the host's.
  static T* word_at(std::uint64_t address) { return reinterpret_cast<T*>(address); }

  template <class Address>
  T by_address(const Address* addresses) const {
    return each(
        [=, origin = batch_.transfer.origin](std::size_t thread) { return word_at(origin + addresses[thread]); });
  }

  template <class WordOf>
  T each(const WordOf& word_of) const {
    const Active& threads = batch_.threads;
    const Lists<T> lists = lists_;
    T changes = 0;
    if (!batch_.is_contended) {
      const auto update_one = [&](std::size_t thread) {
        const std::atomic_ref word(*word_of(thread));
        const T old = word.load(std::memory_order_relaxed);
        const T fresh = Rule::after(lists, old, thread, thread + 1);
        // The host may be storing to a word that the threads only poll.
        if (fresh != old) word.store(fresh, std::memory_order_relaxed);
        changes |= fresh ^ old;
      };
      if (!threads.dense) threads.for_each(update_one);
      for (std::size_t thread = threads.first, end = threads.dense ? threads.end : 0; thread < end; ++thread)
        update_one(thread);
      return changes;
    }
    std::size_t first = threads.first;
    std::size_t end = first;
    threads.for_each([&](std::size_t thread) {
      if (thread != end || word_of(thread) != word_of(first)) {
        changes |= exchange(word_of(first), first, end);
        first = thread;
      }
      end = thread + 1;
    });
    return changes | exchange(word_of(first), first, end);
  }

  T exchange(T* address, std::size_t first, std::size_t end) const {
    const std::atomic_ref word(*address);
    T old = word.load();
    T fresh = Rule::after(lists_, old, first, end);
    if (!batch_.is_contended && fresh != old) word.store(fresh, std::memory_order_relaxed);
    while (batch_.is_contended && fresh != old && !word.compare_exchange_weak(old, fresh))
      fresh = Rule::after(lists_, old, first, end);
    return fresh ^ old;
  }

  /// For consecutive words, which are all different.
  T as_arrays() const {
    const std::size_t first = batch_.threads.first;
    const std::size_t count = batch_.threads.end - first;
    T* const words = word_at(batch_.transfer.origin + first * sizeof(T));
    T* const olds = lists_.olds + first;
    std::copy_n(words, count, olds);
    std::array<T, max_block_threads> fresh;
    detail::evaluate_with(batch_.kernels, *batch_.form, {{lists_.b + first, olds}, fresh.data(), count});
    if (std::equal(olds, olds + count, fresh.data())) return 0;
    std::copy_n(fresh.data(), count, words);
    return 1;
  }

  const AtomicBatch& batch_;
  Lists<T> lists_;
};

template <class T, class Rule = ByFunction<T>>
bool update_together(const AtomicBatch& batch) {
  return Updater<T, Rule>(batch).update() != 0;
}

template <class T, int Id>
constexpr UpdateTogether by_form = update_together<T, ByForm<T, Id>>;

}  // namespace

UpdateTogether update_together_for(Combining combining, DataType type) {
  // The types of 16-bit floats and their pairs are of the kind `bits`.
  const bool is_sum = combining == Combining::add && type.kind != DataType::Kind::bits;
  const bool is_float = type.kind == DataType::Kind::floating;
  if (type.bits == 16) return update_together<std::uint16_t>;
  if (type.bits == 64)
    return is_sum && !is_float ? by_form<std::uint64_t, form_id("add.u64")> : update_together<std::uint64_t>;
  if (is_sum) return is_float ? update_together<std::uint32_t, FloatSum> : by_form<std::uint32_t, form_id("add.u32")>;
  return update_together<std::uint32_t>;
}

}  // namespace ptxact::executor
