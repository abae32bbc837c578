// Finds tensor memory, and operands in shared memory, that are used while a `tcgen05` instruction may still use them.
//
// `mma`, `cp` and `shift` run in the order of their issue, and are over for whoever has waited for a later `commit`.
// `ld` and `st` are over at their waits. The fences around a barrier are not asked for: they do nothing on a GB300, and
// Triton leaves them out.
#pragma once

#include "race_facts.hpp"

namespace ptxact::executor {

class TensorSearch {
 public:
  TensorSearch(SearchContext& context, HappensBefore& ordering);

  void start();
  void read_operand(Bytes bytes, const Event& event);
  void write_shared(Bytes bytes, const Event& event);
  void access(const Block& block, TensorCells cells, Event event);
  void commit(Rendezvous mbarrier, Agent thread);
  /// For every step while it `has_loads`, and for `tcgen05.wait`.
  void follow(const Block& block, const Step& step);
  bool has_loads() const { return loading_warps_ != 0; }

 private:
  static constexpr std::size_t chunk_size = 16;

  struct Issuer {
    struct Read {
      Time time = 0;
      std::uint16_t site = 0;
    };

    Agent thread = 0;
    Agent work = 0;
    Time last_time = 0;
    /// The last of each chunk of shared memory.
    std::vector<Read> reads;
  };
  /// The event's agent is its issuer's work, or else the first thread of its warp.
  struct Usage {
    TensorCells cells;
    Event event;
    Time begun = 0;
  };

  Issuer& issuer_of(Agent thread);
  bool precedes(const Event& earlier, const Event& later) const;
  void finish(std::size_t warp, bool stores_too);

  SearchContext& context_;
  HappensBefore& ordering_;
  std::vector<Issuer> issuers_;
  std::vector<Usage> usages_;
  /// By warp of the cluster, the slots that its unfinished loads write.
  std::vector<std::vector<Slot>> loading_;
  int loading_warps_ = 0;
};

}  // namespace ptxact::executor
