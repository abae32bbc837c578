#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <new>
#include <ptxact/executor/program.hpp>

#include "assembler/kernel_assembler.hpp"
#include "debugging/debugged_launch.hpp"
#include "dispatch/dispatch.hpp"
#include "lowering/builder.hpp"
#include "machine/grid.hpp"
#include "watchers.hpp"

namespace ptxact::executor {
namespace {

std::optional<Dim3> to_dim3(const std::optional<Extent>& extent) {
  return extent ? std::optional(Dim3{(*extent)[0], (*extent)[1], (*extent)[2]}) : std::nullopt;
}

Lowering lowering_for(const Launch& launch) {
  const bool shares_slots = launch.engine == Engine::fast && !launch.traced_thread && launch.observer == nullptr;
  return {launch.engine,
          shares_slots,
          shares_slots && !launch.findings && !launch.stop_at_nan,
          Debugging::none,
          launch.profile != nullptr,
          shares_slots && launch.findings && !launch.stop_at_nan && launch.debugger == nullptr};
}

void check_registers(const Grid& grid, std::uint32_t registers) {
  const std::uint32_t most = threads_for_registers(grid.chip, registers);
  const std::uint64_t blocks =
      std::uint64_t{1} * limits_of(grid.chip).multiprocessors * (most / round_up(grid.threads, 32));
  const std::string start =
      fmt::format("kernel {} cannot be launched: with {} registers for each thread,", grid.kernel.name, registers);
  if (blocks == 0)
    throw Fault(FaultKind::out_of_resources,
                fmt::format("{} a block may have {} threads, not {}", start, most, grid.threads));
  if (grid.launch.cooperative && grid.size.count() > blocks) {
    throw Fault(FaultKind::cooperative_too_large, fmt::format("{} a cooperative launch may have {} such blocks, not {}",
                                                              start, blocks, grid.size.count()));
  }
}

/// Fills in all but the name, which other threads may be reading.
void describe(Kernel& kernel, const Image& image, Chip chip) {
  const Function& function = *image.kernel().function;
  const LaunchBounds& bounds = function.bounds;
  kernel.parameters = lay_out_parameters(function, chip);
  kernel.static_shared_bytes = lay_out_shared(image.reached, chip).static_bytes;
  kernel.required_block = to_dim3(bounds.required_threads);
  kernel.required_cluster = to_dim3(bounds.required_cluster);
  kernel.max_registers = bounds.max_registers;
  if (!kernel.parameters.empty())
    kernel.parameter_bytes = kernel.parameters.back().offset + kernel.parameters.back().size;
  for (const Variable& variable : function.variables) {
    if (variable.space == StateSpace::local)
      kernel.local_bytes = round_up(kernel.local_bytes, variable.alignment) + variable.size;
  }
  for (const std::optional<Dim3>& bound : {to_dim3(bounds.max_threads), kernel.required_block}) {
    if (bound)
      kernel.max_threads = static_cast<std::uint32_t>(std::min<std::uint64_t>(kernel.max_threads, bound->count()));
  }
}

std::vector<PtxImage> only_module(std::string_view ptx) {
  std::vector<PtxImage> modules(1);
  modules.front().text = ptx;
  return modules;
}

template <class Part>
std::vector<Part> take_each(std::vector<PtxImage>& modules, Part PtxImage::* part) {
  std::vector<Part> parts;
  parts.reserve(modules.size());
  for (PtxImage& module : modules) parts.push_back(std::move(module.*part));
  return parts;
}

}  // namespace

/// A kernel is parsed when it is first found, and rewritten and lowered when it is first launched.
struct Program::State {
  State(Memory& device_memory, std::vector<PtxImage> modules, LoadOptions load_options)
      : memory(device_memory),
        options(std::move(load_options)),
        assemblies(take_each(modules, &PtxImage::assembly)),
        library(memory, take_each(modules, &PtxImage::text), options.chip),
        kernels(library.kernels.size()),
        is_described(kernels.size()),
        images(kernels.size()) {
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      kernels[i].name = library.kernels[i].name;
      kernel_named.emplace(kernels[i].name, i);
    }
    for (const DeviceVariable& variable : library.variables) variable_named.emplace(variable.name, &variable);
  }

  /// Under the mutex.
  Image& image_of(std::size_t index) {
    try {
      if (!images[index]) images[index] = std::make_unique<Image>(library, library.kernels[index]);
      return *images[index];
    } catch (const ParseError& error) {
      throw Fault(FaultKind::not_emulated, fmt::format("its PTX is malformed at {}", error.what()));
    }
  }

  const Kernel& described(std::size_t index) {
    if (is_described[index]) return kernels[index];
    const std::scoped_lock lock(mutex);
    try {
      if (!is_described[index]) describe(kernels[index], image_of(index), options.chip);
    } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): a launch meets it again, and refuses the kernel.
    }
    is_described[index] = true;
    return kernels[index];
  }

  const KernelCode& code_of(const Kernel& kernel, Lowering lowering, const NamedRegisters& named = {}) {
    const std::scoped_lock lock(mutex);
    const auto known = lowered.find({&kernel, lowering});
    if (known != lowered.end()) return known->second;
    const auto listed = std::ranges::find(kernels, &kernel, [](const Kernel& candidate) { return &candidate; });
    if (listed == kernels.end())
      throw Fault(FaultKind::invalid_launch, fmt::format("{} is not a kernel of this program", kernel.name));
    try {
      Image& image = image_of(listed - kernels.begin());
      if (options.ptxas.rewrites && !std::exchange(image.is_rewritten, true)) rewrite_all(image);
      return lowered.emplace(std::pair(&kernel, lowering), lower_kernel(image, options.chip, lowering, named))
          .first->second;
    } catch (const Fault& fault) {
      throw Fault(fault.kind(), fmt::format("kernel {} is refused: {}", kernel.name, fault.what()));
    }
  }

  void run_debugged(const Kernel& kernel, const Launch& launch) {
    code_of(kernel, lowering_for(launch));  // This rewrites the image, or refuses the kernel.
    DebuggedLaunch debugged(library, *images[&kernel - kernels.data()], options.chip, debugger_notes, launch);
    const KernelCode& code = code_of(kernel, debugged.lowering(lowering_for(launch)), debugged.named_registers());
    Grid grid(memory, options.chip, kernel, code, debugged.launch());
    debugged.oversee(grid);
    run(grid, watchers_for);
  }

  assembler::KernelAssembler assembler_for(const Image& image, const Module& module) const {
    const std::size_t index = &module - image.modules.data();
    const Definition& kernel = image.kernel();
    return {{module, assemblies[index], image.excerpts[index], &module == kernel.module ? kernel.function->name : "",
             assemblies.size() > 1},
            options.chip,
            options.ptxas};
  }

  void rewrite_all(Image& image) const {
    std::map<const Module*, assembler::KernelAssembler> assemblers;
    bool passes_scale = false;
    for (const Definition* reached : image.reached) {
      const Module& module = *reached->module;
      if (module.debug || !may_be_rewritten(*reached->function)) continue;
      RewriteOptions its =
          assemblers.try_emplace(&module, assembler_for(image, module)).first->second.rewrite_options();
      // Functions that are linked later are assembled without their callers.
      its.gets_scale = passes_scale && assemblies.size() == 1;
      const Rewritten made = rewrite(*reached->function, module, its);
      passes_scale = passes_scale || made.passes_scale;
      if (options.on_rewrite) std::ranges::for_each(made.changes, options.on_rewrite);
    }
  }

  Memory& memory;
  LoadOptions options;
  std::vector<Assembly> assemblies;
  Library library;
  std::vector<Kernel> kernels;
  std::vector<std::atomic<bool>> is_described;
  std::unordered_map<std::string_view, std::size_t> kernel_named;
  std::unordered_map<std::string_view, const DeviceVariable*> variable_named;

  std::mutex mutex;
  std::vector<std::unique_ptr<Image>> images;
  std::map<std::pair<const Kernel*, Lowering>, KernelCode> lowered;
  std::map<const Kernel*, std::optional<std::uint32_t>> registers;
  std::shared_ptr<void> debugger_notes;
};

Program::Program(Memory& memory, std::string_view ptx, const LoadOptions& options)
    : Program(memory, only_module(ptx), options) {}

Program::Program(Memory& memory, std::vector<PtxImage> modules, const LoadOptions& options)
    : state_(std::make_unique<State>(memory, std::move(modules), options)) {}

Program::~Program() {
  const auto is_large = [](const Outline& outline) { return outline.text_bytes() > limits::checked_at_load_bytes; };
  const bool was_large = std::ranges::any_of(state_->library.outlines, is_large);
  state_.reset();
  // The C library would keep the pages.
  if (was_large) malloc_trim(0);
}

std::vector<std::string_view> Program::kernel_names() const {
  std::vector<std::string_view> names;
  std::ranges::transform(state_->library.kernels, std::back_inserter(names), &ModuleName::name);
  return names;
}

std::span<const Kernel> Program::kernels() const {
  for (std::size_t i = 0; i < state_->kernels.size(); ++i) state_->described(i);
  return state_->kernels;
}

const Kernel* Program::find_kernel(std::string_view name) const {
  const auto found = state_->kernel_named.find(name);
  return found == state_->kernel_named.end() ? nullptr : &state_->described(found->second);
}

std::span<const DeviceVariable> Program::variables() const { return state_->library.variables; }

const DeviceVariable* Program::find_variable(std::string_view name) const {
  const auto found = state_->variable_named.find(name);
  return found == state_->variable_named.end() ? nullptr : found->second;
}

int Program::target_sm() const {
  int target = 0;
  for (const Outline& outline : state_->library.outlines) target = std::max(target, outline.module.target);
  return target;
}

bool Program::check(const Kernel& kernel, const Launch& launch) const {
  const Grid grid(state_->memory, state_->options.chip, kernel, state_->code_of(kernel, lowering_for(launch)), launch);
  // Counting may take a run of ptxas. 256 threads always fit, and ptxas keeps to a kernel's own bound.
  const bool may_not_fit = launch.cooperative || (grid.threads > 256 && kernel.max_threads == 1024);
  if (const std::optional<std::uint32_t> count = may_not_fit ? registers(kernel) : std::nullopt)
    check_registers(grid, *count);
  return grid.code.polls;
}

std::optional<std::string> Program::refusal(const Kernel& kernel) const {
  try {
    state_->code_of(kernel, {});
    return std::nullopt;
  } catch (const Fault& fault) {
    return fault.what();
  }
}

std::optional<std::uint32_t> Program::registers(const Kernel& kernel) const {
  const std::scoped_lock lock(state_->mutex);
  const std::unique_ptr<Image>& image = state_->images[&kernel - state_->kernels.data()];
  if (image && !state_->registers.contains(&kernel))
    state_->registers[&kernel] = state_->assembler_for(*image, *image->kernel().module).registers();
  return state_->registers[&kernel];
}

void Program::launch(const Kernel& kernel, const Launch& launch) const {
  const Lowering lowering = lowering_for(launch);
  try {
    if (launch.debugger != nullptr) return state_->run_debugged(kernel, launch);
    run(Grid(state_->memory, state_->options.chip, kernel, state_->code_of(kernel, lowering), launch), watchers_for);
  } catch (const std::bad_alloc&) {
    throw Fault(FaultKind::out_of_resources,
                fmt::format("this machine has too little memory to run kernel {}", kernel.name));
  }
}

}  // namespace ptxact::executor
