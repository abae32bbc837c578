#include "proxy_search.hpp"

#include <fmt/core.h>

namespace ptxact::executor {

ProxySearch::ProxySearch(SearchContext& context, const HappensBefore& ordering)
    : context_(context),
      ordering_(ordering),
      stores_(context.cluster.grid.shared_stride * context.cluster.grid.cluster_blocks / word_size),
      stored_(stores_.size() * word_size) {}

void ProxySearch::write(Bytes bytes, const Event& event) {
  using enum Mnemonic;
  const Mnemonic mnemonic = context_.sites[event.site].mnemonic;
  const bool needs_fence =
      mnemonic == st || mnemonic == atom || mnemonic == red || mnemonic == stmatrix || mnemonic == wmma_store;
  if (!needs_fence && !stored_.touches(bytes)) return;
  if (needs_fence) stored_.add(bytes);
  const Store store = needs_fence ? Store{event.time, event.thread, event.site} : Store{};
  for (std::size_t i = bytes.first / word_size; i * word_size < bytes.first + bytes.size; ++i) stores_[i] = store;
}

void ProxySearch::check(Bytes bytes, const Event& event) {
  const Agent warpgroup = ordering_.warpgroup_of(event.thread);
  for (std::size_t i = bytes.first / word_size; i * word_size < bytes.first + bytes.size; ++i) {
    Store& store = stores_[i];
    if (store.time <= ordering_.started() || std::exchange(store.fenced_for, warpgroup) == warpgroup) continue;
    // If the store does not even come first, that is the finding.
    if (ordering_.precedes_through_proxy(Space::shared, 0, store.thread, store.time, event.thread) ||
        !ordering_.precedes(store.thread, store.time, event.thread))
      continue;
    context_.report_pair(fmt::format("a missing fence.proxy.async at shared address {:#x}",
                                     i * word_size % context_.cluster.grid.shared_stride),
                         {.thread = store.thread, .site = store.site, .use = Use::write}, event);
  }
}

}  // namespace ptxact::executor
