#pragma once

#include <functional>

#include "driver.hpp"

namespace ptxact::recordings {

struct LaunchRequest {
  Function* function = nullptr;
  LaunchShape shape;
  Stream* stream = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
};

/// Calls `launch` once, and records what it does if that is wanted.
Result record_launch(const LaunchRequest& request, const std::function<Result()>& launch);

/// False while the stream is being captured into a graph.
bool runs_work(Stream* stream);

/// Takes a launch's cluster or cooperation from one of its attributes.
void apply_attribute(const runtime::CUlaunchAttribute& attribute, LaunchShape& shape);

}  // namespace ptxact::recordings
