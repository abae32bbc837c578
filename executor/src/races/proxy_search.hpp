// Finds shared memory that is read through the async proxy, by `wgmma`, `tcgen05` or a bulk copy, with no
// `fence.proxy.async` since an ordinary store wrote it. What `cp.async` wrote needs none on a GPU, and Triton has none.
#pragma once

#include "race_facts.hpp"

namespace ptxact::executor {

class ProxySearch {
 public:
  ProxySearch(SearchContext& context, const HappensBefore& ordering);

  void write(Bytes bytes, const Event& event);
  void read_through_proxy(Bytes bytes, const Event& event) {
    if (stored_.touches(bytes)) check(bytes, event);
  }

 private:
  static constexpr std::size_t word_size = 4;

  struct Store {
    Time time = 0;
    Agent thread = 0;
    std::uint16_t site = 0;
    /// The last warpgroup that has found it fenced.
    Agent fenced_for = 0;
  };

  void check(Bytes bytes, const Event& event);

  SearchContext& context_;
  const HappensBefore& ordering_;
  /// The last of each word.
  std::vector<Store> stores_;
  LineSet stored_;
};

}  // namespace ptxact::executor
