// Runs recorded launches on a GPU. It takes only the driver, so it works in a build without CUDA too.
#pragma once

#include <map>
#include <ptxact/gpu/gpu.hpp>

#include "driver.hpp"
#include "snapshot.hpp"

namespace ptxact::recordings {

/// Its runs throw `CannotRun` and `gpu::GpuError`.
class CardDevice final : public Device {
 public:
  /// The GPU must be open.
  explicit CardDevice(int index);

  Contents run(const Snapshot& snapshot) override;
  [[nodiscard]] std::string name() const override { return "GPU"; }
  [[nodiscard]] const Card& card() const { return card_; }

 private:
  Module* load(const Snapshot& snapshot);
  Contents launch(const Snapshot& snapshot);

  int index_;
  Card card_;
  runtime::Context* context_ = nullptr;
  std::map<CodeOf<Hash>, Module*> modules_;
};

}  // namespace ptxact::recordings
