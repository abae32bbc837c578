// Ties a debugger to one launch.
#pragma once

#include <atomic>
#include <ptxact/executor/debugging.hpp>

#include "block_view.hpp"
#include "dispatch/dispatch.hpp"

namespace ptxact::executor {

class Cluster;
struct Grid;

class DebuggedLaunch final : public DebuggedKernel {
 public:
  /// The image has been rewritten.
  DebuggedLaunch(const Library& library, const Image& image, Chip chip, std::shared_ptr<void>& notes,
                 const Launch& launch);
  DebuggedLaunch(const DebuggedLaunch&) = delete;
  DebuggedLaunch& operator=(const DebuggedLaunch&) = delete;

  /// What is to run in the place of the caller's.
  const Launch& launch() const { return launch_; }
  Lowering lowering(Lowering usual) const;
  NamedRegisters named_registers();
  void oversee(Grid& grid);

  std::span<const DebuggedFunction> functions() const override { return functions_; }
  DebugData debug_data(std::size_t module_number) const override;
  std::string text_of(std::size_t function, const Instruction& instruction) const override;
  std::shared_ptr<void>& program_notes() const override { return notes_; }

 private:
  std::optional<std::uint64_t> address_of(std::size_t function, std::string_view name) const;

  const Library& library_;
  const Image& image_;
  Chip chip_;
  std::shared_ptr<void>& notes_;
  Launch launch_;
  std::vector<DebuggedFunction> functions_;
  SymbolFinder find_symbol_;
  mutable std::optional<SharedLayout> shared_;
  std::unique_ptr<LaunchDebugger> debugger_;
  bool is_followed_ = false;
  /// In a launch that is followed from its start, the cluster that runs.
  std::atomic<Cluster*> running_ = nullptr;
};

}  // namespace ptxact::executor
