// What the search for races needs to know of an instruction.
#pragma once

#include "batch.hpp"

namespace ptxact::executor {

struct RaceFacts {
  explicit RaceFacts(Site where);

  Site site;
  Queue queue = Queue::none;
  bool is_strong = false;
  /// What an `Access::update` is.
  Use update = Use::exchange;
  bool releases = false;
  bool is_store = false;
  bool is_fence = false;
  bool is_warp_barrier = false;
  bool tracks_small_copies = false;
  bool uses_global = false;
};

}  // namespace ptxact::executor
