#pragma once

#include "machine/extension.hpp"

namespace ptxact::executor::tensor {

/// `clusterlaunchcontrol`, by which a cluster takes over the work of one that has not started. The ISA lets any such
/// request fail, and here all do, so that each cluster runs its own work.
void lower_cancelling(StepBuilder& builder);

}  // namespace ptxact::executor::tensor
