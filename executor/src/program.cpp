#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <new>
#include <ptxact/executor/program.hpp>

#include "dispatch/dispatch.hpp"
#include "lowering/builder.hpp"
#include "machine/grid.hpp"
#include "watchers.hpp"

namespace ptxact::executor {
namespace {

std::optional<Dim3> to_dim3(const std::optional<Extent>& extent) {
  return extent ? std::optional(Dim3{(*extent)[0], (*extent)[1], (*extent)[2]}) : std::nullopt;
}

Kernel describe(const Image& image, Definition& definition, Chip chip) {
  constexpr std::size_t most_parameter_bytes = 32764;
  const Function& function = *definition.function;
  const LaunchBounds& bounds = function.bounds;
  Kernel kernel{.name = function.name,
                .parameters = lay_out_parameters(function),
                .static_shared_bytes = lay_out_shared(image.reached_from(definition), chip).static_bytes,
                .required_block = to_dim3(bounds.required_threads),
                .required_cluster = to_dim3(bounds.required_cluster),
                .max_registers = bounds.max_registers};
  if (!kernel.parameters.empty())
    kernel.parameter_bytes = kernel.parameters.back().offset + kernel.parameters.back().size;
  if (kernel.parameter_bytes > most_parameter_bytes) {
    throw ParseError(function.position, fmt::format("kernel {} has {} bytes of parameters, and the limit is {}",
                                                    kernel.name, kernel.parameter_bytes, most_parameter_bytes));
  }
  for (const Variable& variable : function.variables) {
    if (variable.space == StateSpace::local)
      kernel.local_bytes = round_up(kernel.local_bytes, variable.alignment) + variable.size;
  }
  for (const std::optional<Dim3>& bound : {to_dim3(bounds.max_threads), kernel.required_block}) {
    if (bound)
      kernel.max_threads = static_cast<std::uint32_t>(std::min<std::uint64_t>(kernel.max_threads, bound->count()));
  }
  return kernel;
}

}  // namespace

/// Kernels are rewritten and lowered when they are first launched, so loading costs little more than parsing.
struct Program::State {
  State(Memory& device_memory, std::span<const std::string_view> texts, LoadOptions load_options)
      : memory(device_memory), options(std::move(load_options)), image(memory, texts, options.chip) {
    kernels.reserve(image.kernels.size());
    for (Definition* definition : image.kernels) {
      const Kernel& kernel = kernels.emplace_back(describe(image, *definition, options.chip));
      kernel_named.emplace(kernel.name, &kernel);
    }
    for (const DeviceVariable& variable : image.variables) variable_named.emplace(variable.name, &variable);
  }

  const KernelCode& code_of(const Kernel& kernel, Lowering lowering) {
    const std::scoped_lock lock(mutex);
    const auto known = lowered.find({&kernel, lowering});
    if (known != lowered.end()) return known->second;
    const auto listed = std::ranges::find(kernels, &kernel, [](const Kernel& candidate) { return &candidate; });
    if (listed == kernels.end())
      throw Fault(FaultKind::invalid_launch, fmt::format("{} is not a kernel of this program", kernel.name));
    Definition& definition = *image.kernels[listed - kernels.begin()];
    for (Definition* reached : image.reached_from(definition)) rewrite_once(*reached);
    try {
      return lowered.emplace(std::pair(&kernel, lowering), lower_kernel(image, definition, options.chip, lowering))
          .first->second;
    } catch (const Fault& fault) {
      throw Fault(fault.kind(), fmt::format("kernel {} is refused: {}", kernel.name, fault.what()));
    }
  }

  void rewrite_once(Definition& definition) const {
    if (std::exchange(definition.is_rewritten, true)) return;
    const std::size_t index = definition.function - definition.module->functions.data();
    for (const Rewrite& change : rewrite(*definition.module, index, options.rewrites)) {
      if (options.on_rewrite) options.on_rewrite(change);
    }
  }

  Memory& memory;
  LoadOptions options;
  Image image;
  std::vector<Kernel> kernels;
  std::unordered_map<std::string_view, const Kernel*> kernel_named;
  std::unordered_map<std::string_view, const DeviceVariable*> variable_named;

  std::mutex mutex;
  std::map<std::pair<const Kernel*, Lowering>, KernelCode> lowered;
};

Program::Program(Memory& memory, std::string_view ptx, const LoadOptions& options)
    : Program(memory, std::span(&ptx, 1), options) {}

Program::Program(Memory& memory, std::span<const std::string_view> modules, const LoadOptions& options)
    : state_(std::make_unique<State>(memory, modules, options)) {}

Program::~Program() = default;

std::span<const Kernel> Program::kernels() const { return state_->kernels; }

const Kernel* Program::find_kernel(std::string_view name) const {
  const auto found = state_->kernel_named.find(name);
  return found == state_->kernel_named.end() ? nullptr : found->second;
}

std::span<const DeviceVariable> Program::variables() const { return state_->image.variables; }

const DeviceVariable* Program::find_variable(std::string_view name) const {
  const auto found = state_->variable_named.find(name);
  return found == state_->variable_named.end() ? nullptr : found->second;
}

int Program::target_sm() const {
  int target = 0;
  for (const Module& module : state_->image.modules) target = std::max(target, module.target);
  return target;
}

std::optional<std::string> Program::refusal(const Kernel& kernel) const {
  try {
    state_->code_of(kernel, {});
    return std::nullopt;
  } catch (const Fault& fault) {
    return fault.what();
  }
}

void Program::launch(const Kernel& kernel, const Launch& launch) const {
  const bool shares_slots = launch.engine == Engine::fast && !launch.traced_thread;
  const Lowering lowering{launch.engine, shares_slots, shares_slots && !launch.findings && !launch.stop_at_nan};
  try {
    run(Grid(state_->memory, state_->options.chip, kernel, state_->code_of(kernel, lowering), launch), watchers_for);
  } catch (const std::bad_alloc&) {
    throw Fault(FaultKind::out_of_resources,
                fmt::format("this machine has too little memory to run kernel {}", kernel.name));
  }
}

}  // namespace ptxact::executor
