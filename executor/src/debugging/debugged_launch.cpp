#include "debugged_launch.hpp"

#include <algorithm>

#include "lowering/builder.hpp"
#include "machine/block.hpp"
#include "parser/debug_data.hpp"

namespace ptxact::executor {
namespace {

/// Tells the debugger of each instruction once, however many steps it has and however often threads wait in it.
class Follower final : public Watcher {
 public:
  Follower(const Cluster& cluster, LaunchDebugger& debugger, const SymbolFinder& find_symbol,
           std::atomic<Cluster*>& running)
      : debugger_(debugger), find_symbol_(find_symbol), running_(running), held_(cluster.blocks.size()) {
    wants_every_step = true;
  }
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() override { running_ = nullptr; }

  void before(Block& block, const Step& step) override {
    const ThreadSet& running = block.scheduler.running().set;
    const ThreadSet arriving = running - held_[block.rank];
    held_[block.rank] -= running;
    active_ = block.active().set;
    if (step.instruction == nullptr || std::prev(&step)->instruction == step.instruction || !arriving.any()) return;
    if (std::exchange(last_set_, arriving) != arriving) last_threads_ = threads_of(arriving);
    const Routine& routine = *block.scheduler.frame().routine;
    debugger_.before(BlockView(block, find_symbol_), routine.index,
                     static_cast<std::uint32_t>(step.instruction - routine.function->body.data()), last_threads_);
  }

  void after(Block& block, const Step& /*step*/, const ThreadSet& done) override {
    held_[block.rank] |= active_ - done;
  }

 private:
  LaunchDebugger& debugger_;
  const SymbolFinder& find_symbol_;
  std::atomic<Cluster*>& running_;
  /// For each block, the threads that will run a step again.
  std::vector<ThreadSet> held_;
  ThreadSet active_;
  ThreadSet last_set_;
  Threads last_threads_;
};

}  // namespace

DebuggedLaunch::DebuggedLaunch(const Library& library, const Image& image, Chip chip, std::shared_ptr<void>& notes,
                               const Launch& launch)
    : library_(library),
      image_(image),
      chip_(chip),
      notes_(notes),
      launch_(launch),
      find_symbol_([this](std::size_t function, std::string_view name) { return address_of(function, name); }) {
  for (const Definition* reached : image.reached) {
    functions_.push_back(
        {reached->module, reached->function, static_cast<std::size_t>(reached->module - image.modules.data())});
  }
  debugger_ = launch.debugger->begin(*this, launch_);
  is_followed_ = debugger_->follows();
  if (!is_followed_) return;
  launch_.threads = 1;
  if (!launch.findings) return;
  launch_.findings = [this, report = launch.findings](std::string_view message) {
    if (Cluster* const cluster = running_) debugger_->found(BlockView(*cluster->blocks.front(), find_symbol_), message);
    report(message);
  };
}

Lowering DebuggedLaunch::lowering(Lowering usual) const {
  if (is_followed_) usual.shares_slots = usual.simplifies = false;
  usual.debugging = is_followed_ ? Debugging::every_instruction : Debugging::variables;
  return usual;
}

NamedRegisters DebuggedLaunch::named_registers() {
  return [this](std::size_t function) { return debugger_->named_registers(function); };
}

void DebuggedLaunch::oversee(Grid& grid) {
  grid.before_turn = [this](Cluster& cluster) {
    if (!debugger_->follows()) return;
    running_ = &cluster;
    // It comes first, so that the others see a step only once the debugger has let it go.
    if (cluster.watchers.empty() || dynamic_cast<Follower*>(cluster.watchers.front().get()) == nullptr)
      cluster.watchers.insert(cluster.watchers.begin(),
                              std::make_unique<Follower>(cluster, *debugger_, find_symbol_, running_));
  };
  grid.on_fault = [this](Cluster& cluster, const Fault& fault) {
    debugger_->faulted(BlockView(*cluster.blocks.front(), find_symbol_), fault);
  };
}

DebugData DebuggedLaunch::debug_data(std::size_t module_number) const {
  return read_debug_data(library_.outlines[module_number].text());
}

std::string DebuggedLaunch::text_of(std::size_t function, const Instruction& instruction) const {
  return to_text(instruction, *functions_[function].function, *functions_[function].module);
}

std::optional<std::uint64_t> DebuggedLaunch::address_of(std::size_t function, std::string_view name) const {
  const DebuggedFunction& user = functions_[function];
  const Function& kernel = *functions_.front().function;
  for (std::uint32_t i = 0; i < kernel.parameter_count; ++i) {
    if (kernel.variables[i].name == name)
      return window::parameter + parameter_start_on(chip_) + lay_out_parameters(kernel, chip_)[i].offset;
  }
  if (!shared_) shared_ = lay_out_shared(image_.reached, chip_);
  const auto own = std::ranges::find(user.function->variables, name, &Variable::name);
  const auto outer = std::ranges::find(user.module->variables, name, &Variable::name);
  const Variable* const variable = own != user.function->variables.end()   ? &*own
                                   : outer != user.module->variables.end() ? &image_.resolve(*outer)
                                                                           : nullptr;
  if (variable == nullptr) {
    // The kernel does not use it, and so its excerpt of the module lacks it.
    const auto stored = std::ranges::find(library_.variables, name, &DeviceVariable::name);
    return stored == library_.variables.end() ? std::nullopt : std::optional(stored->address);
  }
  if (const auto shared = shared_->addresses.find(variable); shared != shared_->addresses.end())
    return window::shared + shared->second;
  const std::optional<std::uint64_t> address = image_.address_of(*variable);
  return address && variable->space == StateSpace::constant ? image_.constants.address + *address : address;
}

}  // namespace ptxact::executor
