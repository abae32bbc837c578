// A block of the machine, as a debugger sees it.
#pragma once

#include <ptxact/executor/debugging.hpp>

namespace ptxact::executor {

class Block;
struct ThreadSet;

/// The generic addresses of the variables that are the same in every thread: for each routine, by name. A shared one
/// has no rank.
using SymbolFinder = std::function<std::optional<std::uint64_t>(std::size_t routine, std::string_view name)>;

Threads threads_of(const ThreadSet& set);

class BlockView final : public DebuggedBlock {
 public:
  BlockView(Block& block, const SymbolFinder& find_symbol) : block_(block), find_symbol_(find_symbol) {}

  Dim3 index() const override;
  std::vector<std::unique_ptr<DebuggedBlock>> cluster() const override;
  std::vector<ThreadGroup> groups() const override;
  Call running_call() const override;
  std::optional<std::uint64_t> read_register(int thread, const Call& call, std::uint32_t index) const override;
  std::optional<std::uint64_t> address_of(const Call& call, std::string_view name) const override;
  std::optional<std::uint64_t> held_value(int thread, const Call& call, std::string_view name) const override;
  bool read(int thread, std::uint64_t address, std::span<std::byte> bytes) const override;

 private:
  Block& block_;
  const SymbolFinder& find_symbol_;
};

}  // namespace ptxact::executor
