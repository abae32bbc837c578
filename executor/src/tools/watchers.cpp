#include "machine/block.hpp"

namespace ptxact::executor {

std::vector<std::unique_ptr<Watcher>> watchers_for(Cluster&) { return {}; }

}  // namespace ptxact::executor
