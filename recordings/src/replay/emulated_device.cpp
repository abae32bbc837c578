#include "emulated_device.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <ptxact/runtime/session.hpp>

#include "format/code.hpp"
#include "placement.hpp"

namespace ptxact::recordings {
namespace {

using executor::FaultKind;
using executor::PtxImage;

constexpr std::size_t most_programs_kept = 256;

class Mappings {
 public:
  Mappings() = default;
  Mappings(const Mappings&) = delete;
  Mappings& operator=(const Mappings&) = delete;
  ~Mappings() {
    for (const auto& [start, size] : mappings_) munmap(start, size);
  }

  /// A device address is the host's, so the recorded one serves unless this process is using it.
  std::uint64_t allocate(std::uint64_t wanted, std::uint64_t size, bool elsewhere) {
    void* const hint = elsewhere ? nullptr : executor::host_pointer(wanted);
    void* const start =
        mmap(hint, size + Placement::unit, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    mappings_.emplace_back(start, size + Placement::unit);
    if (start == hint) return wanted;
    return (executor::device_address(start) + Placement::unit - 1) / Placement::unit * Placement::unit;
  }

 private:
  std::vector<std::pair<void*, std::size_t>> mappings_;
};

/// Gives the executor a fault, and lets another observer see the results of that.
class Planting final : public executor::Observer {
 public:
  Planting(const golden::Fault& fault, executor::Observer& other, std::uint64_t& changes)
      : Observer(other), fault_(fault), other_(other), changes_(changes) {}

  bool computing(const Form& form, std::size_t threads) override {
    is_wanted_ = other_.computing(form, threads);
    return is_wanted_ || fault_.has_meaning(form);
  }
  std::uint64_t computed(const Form& form, const Operands& operands, std::uint64_t result) override {
    const std::uint64_t faulty = fault_.has_meaning(form) ? fault_.evaluate(form, operands) : result;
    changes_ += faulty != result;
    return is_wanted_ ? other_.computed(form, operands, faulty) : faulty;
  }
  void multiplying(const TensorForm& form, const Matrices& matrices) override { other_.multiplying(form, matrices); }
  void storing(const executor::Store& store) override { other_.storing(store); }

 private:
  const golden::Fault& fault_;
  executor::Observer& other_;
  std::uint64_t& changes_;
  bool is_wanted_ = false;
};

char* bytes_at(std::uint64_t address) { return reinterpret_cast<char*>(executor::host_pointer(address)); }

}  // namespace

void lower_target(PtxImage& image, Chip chip) {
  std::string& text = image.text;
  const std::size_t start = text.find("sm_", text.find("\n.target"));
  if (start == std::string::npos) return;
  int sm = 0;
  const char* const end = std::from_chars(&text[start + 3], text.data() + text.size(), sm).ptr;
  const bool has_suffix = *end == 'a' || *end == 'f';
  if (sm == chip.sm || (sm < chip.sm && !has_suffix)) return;
  text.replace(start, end - &text[start] + has_suffix, name_of(Chip{std::min(sm, chip.sm)}));
  image.assembly = {.release = image.assembly.release, .options = image.assembly.options};
}

std::vector<PtxImage> ptx_on(Chip chip, const Snapshot& snapshot) {
  const CodeOf<std::string> code = snapshot.read_code();
  const Chip recorded = snapshot.launch.card.chip;
  std::vector<PtxImage> images;
  try {
    try {
      images = ptx_of(view_of(code), chip);
    } catch (const executor::NoPtxError&) {
      images = ptx_of(view_of(code), recorded);
    }
  } catch (const executor::NoPtxError&) {
    throw CannotRun("it is machine code with no PTX. Build it with -lineinfo, or replay it with --on-gpu");
  } catch (const InputError& error) {
    throw CannotRun(error.what());
  }
  for (PtxImage& image : images) {
    if (chip != recorded) lower_target(image, chip);
  }
  return images;
}

struct EmulatedDevice::Loaded {
  executor::Memory memory;
  std::unique_ptr<executor::Program> program;
  /// Why there is no program.
  std::string refusal;
  bool has_function_pointers = false;
  bool has_heap = false;
  /// What each variable starts as, less its last zeros.
  std::map<std::string, std::string> initial;
  std::mutex mutex;
  std::map<std::string, std::vector<std::string>> findings;

  void reset_variables() const {
    for (const executor::DeviceVariable& variable : program->variables()) {
      std::fill_n(bytes_at(variable.address), variable.size, '\0');
      std::ranges::copy(initial.at(variable.name), bytes_at(variable.address));
    }
  }

  /// Calls `visit(offset, address)` for each function's address that the variable starts with. A GPU's means nothing
  /// here.
  template <class Visit>
  void for_each_function_address(const Region& region, const Visit& visit) const {
    if (!has_function_pointers || !initial.contains(region.variable)) return;
    std::string bytes = initial.at(region.variable);
    bytes.resize(region.size);
    for_each_word(region, [&](std::size_t at) {
      if (executor::is_hidden(word_at(&bytes[at]))) visit(at, word_at(&bytes[at]));
    });
  }

  /// The recording has neither the heap of `malloc`, nor what a function's address means.
  void refuse_if_unrecorded(FaultKind fault) const {
    if (fault == FaultKind::invalid_jump) throw CannotRun("it calls a function by an address that only the GPU knows");
    if (fault == FaultKind::illegal_address && has_heap)
      throw CannotRun("it uses memory that a kernel got from malloc, which is not recorded");
  }

  void refuse_if_unrecorded(const Region& region, const std::string& result, const std::string& expected) const {
    if (!has_function_pointers && !has_heap) return;
    for_each_word(region, [&](std::size_t at) {
      const std::uint64_t word = word_at(&result[at]);
      if (word == word_at(&expected[at])) return;
      const std::optional<executor::Range> range = memory.find(word);
      if (range ? range->origin == executor::Origin::heap : has_function_pointers && executor::is_hidden(word))
        throw CannotRun("it stores the address of a function, or of memory from malloc, which differs on every device");
    });
  }
};

EmulatedDevice::EmulatedDevice(runtime::Settings settings, const golden::Fault* planted)
    : settings_(std::move(settings)), planted_(planted) {}

EmulatedDevice::~EmulatedDevice() = default;

EmulatedDevice::Loaded& EmulatedDevice::load(const Snapshot& snapshot) {
  const RecordedLaunch& launch = snapshot.launch;
  if (const auto known = loaded_.find(launch.code); known != loaded_.end()) return *known->second;
  auto loaded = std::make_unique<Loaded>();
  try {
    if (std::ranges::count(known_chips, chip()) == 0) throw CannotRun(name_of(chip()) + " is not emulated");
    std::vector<PtxImage> images = ptx_on(chip(), snapshot);
    runtime::Settings settings = settings_;
    const bool is_by_driver =
        std::ranges::none_of(images, [](const PtxImage& its) { return its.assembly.release.has_value(); });
    if (settings.assembler.empty() && is_by_driver && !launch.card.is_emulated() && chip() == launch.card.chip)
      settings.assembler = launch.card.cuda;
    for (const PtxImage& image : images) {
      loaded->has_function_pointers |= image.text.find(".callprototype") != std::string::npos;
      loaded->has_heap |= image.text.find(") malloc") != std::string::npos;
    }
    loaded->program = runtime::load_program(loaded->memory, std::move(images), settings);
    for (const executor::DeviceVariable& variable : loaded->program->variables()) {
      const std::string_view bytes(bytes_at(variable.address), variable.size);
      loaded->initial[variable.name] = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    }
  } catch (const Damaged&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    loaded->refusal = error.what();
  }
  if (loaded_.size() == most_programs_kept) loaded_.clear();
  return *(loaded_[launch.code] = std::move(loaded));
}

std::vector<std::string> EmulatedDevice::findings(const Snapshot& snapshot) {
  return load(snapshot).findings[snapshot.launch.kernel];
}

executor::Launch EmulatedDevice::launch_of(const Snapshot& snapshot, const Manner& manner, Loaded& loaded) {
  const LaunchShape& shape = snapshot.launch.shape;
  executor::Launch launch{shape.grid, shape.block, shape.cluster, shape.shared_bytes, shape.cooperative};
  launch.threads = settings_.threads;
  if (manner.uses_tools) runtime::apply(settings_, launch);
  if (launch.findings || manner.checks) {
    launch.findings = [&loaded, &found = loaded.findings[snapshot.launch.kernel]](std::string_view message) {
      const std::scoped_lock lock(loaded.mutex);
      found.emplace_back(message);
    };
  }
  was_unproven_ = false;
  if (settings_.allow_unproven) launch.on_unproven = [this](std::string_view) { was_unproven_ = true; };
  if (must_stop) launch.progress = [this](std::uint64_t, std::uint64_t) { return !must_stop(); };
  launch.print = [](std::string_view) {};
  return launch;
}

Contents EmulatedDevice::run(const Snapshot& snapshot, const Manner& manner) {
  Loaded& loaded = load(snapshot);
  if (!loaded.refusal.empty()) throw CannotRun(loaded.refusal);
  const executor::Program& program = *loaded.program;
  const std::vector<Region>& regions = snapshot.launch.memory;
  const executor::Kernel* const kernel = program.find_kernel(snapshot.launch.kernel);
  if (kernel == nullptr) throw CannotRun("its code's PTX does not have it");

  Probe nothing;
  Probe& probe = manner.probe != nullptr ? *manner.probe : nothing;
  const auto find_variable = [&](const Region& region) -> std::uint64_t {
    const executor::DeviceVariable* const variable = program.find_variable(region.variable);
    if (variable != nullptr && variable->size != region.size)
      throw CannotRun(fmt::format("its PTX gives the variable {} another size", region.variable));
    return variable != nullptr ? variable->address : 0;
  };
  Mappings mappings;
  const Placement placement(snapshot, find_variable, [&](std::uint64_t wanted, std::uint64_t size) {
    return mappings.allocate(wanted, size, probe.runs_otherwise);
  });
  const std::vector<std::uint64_t>& addresses = probe.addresses = placement.addresses();
  loaded.reset_variables();
  std::vector<executor::Range> ranges;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    char* const bytes = bytes_at(addresses[i]);
    placement.write_input(i, bytes);
    loaded.for_each_function_address(regions[i], [&](std::size_t at, std::uint64_t own) { set_word(bytes + at, own); });
    if (program.find_variable(regions[i].variable) == nullptr) ranges.push_back({addresses[i], regions[i].size});
  }
  loaded.memory.set_mapped(ranges);

  executor::Launch launch = launch_of(snapshot, manner, loaded);
  std::optional<Planting> planting;
  launch.observer = planted_ != nullptr ? &planting.emplace(*planted_, probe, planted_changes_)
                                        : static_cast<executor::Observer*>(manner.probe);
  if (launch.observer != nullptr) launch.threads = 1;
  try {
    if (const std::optional<std::string> refusal = kernel->parameters.empty() ? program.refusal(*kernel) : std::nullopt)
      throw CannotRun(*refusal);
    const std::vector<std::string> arguments = placement.arguments();
    if (!std::ranges::equal(arguments, kernel->parameters, {}, &std::string::size, &executor::KernelParameter::size))
      throw CannotRun("its PTX has other parameters than the launch has arguments");
    launch.parameters.resize(kernel->parameter_bytes);
    for (std::size_t i = 0; i < arguments.size(); ++i)
      std::memcpy(launch.parameters.data() + kernel->parameters[i].offset, arguments[i].data(), arguments[i].size());
    program.launch(*kernel, launch);
  } catch (const executor::Fault& fault) {
    if (!fault.while_running() || fault.kind() == FaultKind::out_of_resources) throw CannotRun(fault.what());
    loaded.refuse_if_unrecorded(fault.kind());
    if (fault.kind() != FaultKind::interrupted || !probe.only_block || (must_stop && must_stop())) throw;
  }

  Contents results;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    std::string& bytes = results.emplace_back(bytes_at(addresses[i]), regions[i].size);
    placement.restore(i, bytes);
    loaded.for_each_function_address(regions[i], [&](std::size_t at, std::uint64_t own) {
      if (word_at(&bytes[at]) == own) set_word(&bytes[at], word_at(&snapshot.before[i][at]));
    });
    if (manner.uses_tools) loaded.refuse_if_unrecorded(regions[i], bytes, snapshot.after[i]);
  }
  return results;
}

}  // namespace ptxact::recordings
