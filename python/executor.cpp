// The executor's calls behind ptxact/_launch.py, in plain values and bytes.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <mutex>
#include <ptxact/executor/parser.hpp>
#include <ptxact/executor/tensor_map.hpp>
#include <ptxact/runtime/findings.hpp>
#include <ptxact/runtime/progress.hpp>
#include <ptxact/runtime/session.hpp>
#include <utility>

#include "launch_thread.hpp"

namespace ptxact::python {
namespace {

namespace nb = nanobind;

using Size3 = std::array<std::uint32_t, 3>;
/// The first address, the size, and whether kernels may write it.
using Region = std::tuple<std::uint64_t, std::size_t, bool>;

/// An argument's address, and the bytes that it stands for.
using View = std::tuple<std::uint64_t, std::size_t>;

executor::Dim3 dim3(Size3 size) { return {size[0], size[1], size[2]}; }

/// What `ptxact emulate` has set holds here too.
runtime::Settings settings_for(const std::optional<std::string>& chip) {
  runtime::Settings settings = runtime::Settings::from_environment();
  if (chip) settings.chip = parse_chip(*chip);
  return settings;
}

/// A launch's own threads, check, stop_at_nan and trace.
using Choices = std::tuple<std::optional<int>, std::optional<bool>, std::optional<bool>, std::optional<std::string>>;

runtime::Settings settings_with(const Choices& choices) {
  runtime::Settings settings = runtime::Settings::from_environment();
  const auto& [threads, check, stop_at_nan, trace] = choices;
  settings.threads = threads.value_or(settings.threads);
  settings.check = check.value_or(settings.check);
  settings.stop_at_nan = stop_at_nan.value_or(settings.stop_at_nan);
  settings.traced_thread = trace.value_or(settings.traced_thread);
  settings.validate();
  return settings;
}

class LoadedProgram {
 public:
  LoadedProgram(const nb::bytes& code, const std::optional<std::string>& chip, const std::optional<std::string>& ptxas,
                const std::string& flags, const nb::bytes& cubin) {
    runtime::Settings settings = settings_for(chip);
    settings.assembler = ptxas.value_or(settings.assembler);
    settings.validate();
    if (settings.check) memory_.start_checking();
    std::vector<executor::PtxImage> images = executor::ptx_for(settings.chip, {code.c_str(), code.size()});
    for (executor::PtxImage& image : images) {
      executor::Assembly& assembly = image.assembly;
      if (cubin.size() != 0) assembly = executor::assembly_of({cubin.c_str(), cubin.size()});
      if (cubin.size() == 0 || !assembly.possible_options.empty()) assembly.options += ' ' + flags;
      if (!flags.empty()) assembly.possible_options.clear();
    }
    try {
      program_ = runtime::load_program(memory_, std::move(images), settings);
    } catch (const executor::ParseError& error) {
      throw InputError(std::string("malformed PTX at ") + error.what());
    }
  }

  nb::dict kernels() const {
    nb::dict all;
    for (const executor::Kernel& kernel : program_->kernels()) {
      nb::list parameters;
      for (const auto& [offset, size] : kernel.parameters) parameters.append(nb::make_tuple(offset, size));
      all[kernel.name.c_str()] = parameters;
    }
    return all;
  }

  std::optional<std::tuple<std::uint64_t, std::size_t>> variable(const std::string& name) const {
    const executor::DeviceVariable* const found = program_->find_variable(name);
    if (found == nullptr) return std::nullopt;
    return std::tuple(found->address, found->size);
  }

  /// Gives what the kernel printed, and the code and message of its fault, or 0 and the findings that `check` asked
  /// for.
  nb::tuple launch(const std::string& name, const nb::bytes& arguments, const std::vector<Region>& regions,
                   const std::vector<View>& views, Size3 grid, Size3 block, std::optional<Size3> cluster,
                   std::size_t shared_bytes, bool cooperative, const Choices& choices) {
    const executor::Kernel* const kernel = program_->find_kernel(name);
    if (kernel == nullptr) throw InputError("there is no kernel " + name);
    executor::Launch launch{.grid = dim3(grid),
                            .block = dim3(block),
                            .dynamic_shared_bytes = shared_bytes,
                            .cooperative = cooperative,
                            .parameters = std::span(static_cast<const std::byte*>(arguments.data()), arguments.size())};
    launch.parameters.resize(std::max(kernel->parameter_bytes, arguments.size()));
    for (const auto& [address, size] : views) launch.views.push_back({address, size});
    if (cluster) launch.cluster = dim3(*cluster);
    const runtime::Settings settings = settings_with(choices);
    runtime::apply(settings, launch);
    std::string printed;
    std::string message;
    launch.print = [&](std::string_view text) { printed += text; };
    if (std::get<1>(choices) == true) {
      launch.findings = [&](std::string_view text) {
        if (!runtime::is_suppressed(text)) message += (message.empty() ? "" : "\n") + std::string(text);
      };
    }
    // In a child, the thread that holds the parent's lock does not exist.
    if (std::exchange(process_, getpid()) != getpid()) std::construct_at(&mutex_);

    int code = 0;
    run_without_gil([&](const std::function<bool()>& may_go_on) {
      runtime::Progress progress(kernel->name);
      launch.progress = [&](std::uint64_t done, std::uint64_t total) { return progress(done, total) && may_go_on(); };
      std::unique_lock lock(mutex_, std::defer_lock);
      while (!lock.try_lock_for(std::chrono::milliseconds(50))) {
        if (!may_go_on()) return;
      }
      if (const std::optional<executor::Fault> fault = run(*kernel, launch, regions, settings)) {
        code = static_cast<int>(fault->kind());
        message += (message.empty() ? "" : "\n") + std::string(fault->what());
      }
    });
    if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) throw nb::python_error();
    return nb::make_tuple(nb::bytes(printed.data(), printed.size()), code,
                          nb::bytes(runtime::readable(message).c_str()));
  }

 private:
  std::optional<executor::Fault> run(const executor::Kernel& kernel, const executor::Launch& launch,
                                     const std::vector<Region>& regions, const runtime::Settings& settings) {
    for (const executor::Range& range : memory_.ranges()) memory_.release(range.address, executor::Origin::borrowed);
    for (const auto& [first, size, writable] : regions) memory_.borrow(executor::host_pointer(first), size, writable);
    try {
      program_->check(kernel, launch);
      runtime::run_counted(*program_, kernel, launch);
    } catch (const executor::Fault& fault) {
      // The exception says it too, but the program may catch that.
      const std::optional<runtime::Report> kind = runtime::report_for(settings, fault);
      if (kind && runtime::is_under_emulate()) runtime::report(*kind, fault.what());
      return fault;
    }
    return std::nullopt;
  }

  executor::Memory memory_;
  std::unique_ptr<executor::Program> program_;
  /// Each launch has the memory of its own arguments alone.
  std::timed_mutex mutex_;
  pid_t process_ = getpid();
};

nb::list take_reports() {
  nb::list all;
  for (const runtime::Reported& report : runtime::take_reports()) {
    all.append(nb::make_tuple(static_cast<int>(report.kind), nb::bytes(report.text.c_str())));
  }
  return all;
}

/// With corners it is for im2col, and the box is the channels and the pixels.
nb::bytes tensor_map(const std::string& chip, int type, std::uint64_t address, const std::vector<std::uint64_t>& sizes,
                     const std::vector<std::uint64_t>& strides, const std::vector<std::uint32_t>& steps,
                     const std::vector<std::uint32_t>& box, int swizzle, int fill, const std::vector<int>& lower,
                     const std::vector<int>& upper) {
  const std::size_t rank = sizes.size();
  const bool is_im2col = !lower.empty();
  if (strides.size() + 1 != rank || steps.size() != rank || box.size() != (is_im2col ? 2 : rank) ||
      (is_im2col && (lower.size() + 2 != rank || upper.size() != lower.size())))
    throw InputError("a tensor map's ranks differ");
  const executor::TensorLayout layout{
      type, static_cast<std::uint32_t>(rank), address, sizes.data(), strides.data(), steps.data(), 0, swizzle, 0, fill};
  const executor::TensorMap map =
      is_im2col ? executor::encode_im2col(parse_chip(chip), layout, lower.data(), upper.data(), box[0], box[1])
                : executor::encode_tiled(parse_chip(chip), layout, box.data());
  return nb::bytes(&map, sizeof map);
}

void define(nb::module_& module) {
  nb::module_::import_("ptxact._native");  // It turns an InputError into Python's.
  nb::set_leak_warnings(false);            // Triton keeps its kernels until the process ends.
  const auto may_be_none = nb::arg().none();
  nb::class_<LoadedProgram>(module, "Program")
      .def(nb::init<const nb::bytes&, const std::optional<std::string>&, const std::optional<std::string>&,
                    const std::string&, const nb::bytes&>(),
           nb::arg(), may_be_none, may_be_none, nb::arg(), nb::arg())
      .def("kernels", &LoadedProgram::kernels)
      .def("variable", &LoadedProgram::variable)
      .def("launch", &LoadedProgram::launch, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           may_be_none, nb::arg(), nb::arg(), nb::arg());
  end_launches_at_exit();
  module.def("take_reports", take_reports);
  module.def("tensor_map", tensor_map);
  module.def(
      "chip_facts",
      [](const std::optional<std::string>& name) {
        const Chip chip = settings_for(name).chip;
        const executor::ChipLimits limits = executor::limits_of(chip);
        return nb::make_tuple(chip.sm, limits.multiprocessors, limits.shared_per_block);
      },
      may_be_none);
}

}  // namespace
}  // namespace ptxact::python

NB_MODULE(_executor, module) { ptxact::python::define(module); }
