// A thread's call stack as the source has it, with a frame for each inlined call too, and what each frame can see.
#pragma once

#include "symbols/kernel_map.hpp"
#include "values/value.hpp"

namespace ptxact::debugger {

Point point_of(executor::Dim3 size);

struct Frame {
  executor::Call call;
  FunctionMap* map = nullptr;
  const Instance* instance = nullptr;
  /// In a caller, the line of the call.
  SourceLine source;

  Place place() const;
};

/// One that no thread need be in, and so has a place but no values.
Frame frame_at(KernelMap& kernel, std::size_t function, const Site& site);

/// The outermost first.
using Stack = std::vector<Frame>;

Stack stack_of(KernelMap& kernel, const executor::ThreadGroup& group);
/// How many of the outer frames are of the same calls in both.
std::size_t common_depth(const Stack& x, const Stack& y);

/// The values that `print` has numbered, each with what keeps its type alive.
using History = std::map<int, std::pair<Value, std::shared_ptr<void>>>;

class FrameView final : public Surroundings {
 public:
  FrameView(const executor::Launch& launch, const executor::DebuggedBlock& block, int thread, const Frame& frame,
            const History& history)
      : launch_(launch), block_(block), thread_(thread), frame_(frame), history_(history) {}

  std::optional<Value> find(const std::string& name) override;
  std::string explain_missing(const std::string& name) override;
  const SourceType* find_type(const std::string& name) override { return frame_.map->dwarf().find_type(name); }
  bool read(std::uint64_t address, std::span<std::byte> bytes) override { return block_.read(thread_, address, bytes); }

  std::vector<NamedValue> arguments();
  /// The innermost first.
  std::vector<NamedValue> locals();
  /// Those that the thread may have written and that still hold their values, named as in the PTX.
  std::vector<NamedValue> registers();
  /// What the function is about to return, if its type is known.
  std::optional<Value> result();

  /// Whether anything has been found that another thread of the block may see otherwise.
  bool has_seen_own_values() const { return has_seen_own_values_; }

 private:
  /// The innermost first.
  std::vector<const Scope*> scopes() const;
  std::optional<Value> find_built_in(const std::string& name);
  std::optional<Value> find_local(const std::string& name);
  std::optional<Value> find_global(std::string_view name);
  std::optional<Value> find_dollar(const std::string& name);
  Value register_value(std::uint32_t index);
  Value value_of_variable(const SourceVariable& variable);
  std::optional<Value> run(std::span<const Operation> operations, const SourceType& type);
  std::optional<Value> value_at_symbol(const std::string& name, const SourceType& type);

  const executor::Launch& launch_;
  const executor::DebuggedBlock& block_;
  int thread_;
  Frame frame_;
  const History& history_;
  bool has_seen_own_values_ = false;
};

}  // namespace ptxact::debugger
