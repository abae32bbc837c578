// The executor's calls behind ptxact/_launch.py, in plain values and bytes.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <ptxact/executor/parser.hpp>
#include <ptxact/executor/tensor_map.hpp>
#include <ptxact/runtime/progress.hpp>
#include <ptxact/runtime/session.hpp>

namespace ptxact::python {
namespace {

namespace nb = nanobind;

using Size3 = std::array<std::uint32_t, 3>;
/// The first address, the size, and whether kernels may write it.
using Region = std::tuple<std::uint64_t, std::size_t, bool>;

executor::Dim3 dim3(Size3 size) { return {size[0], size[1], size[2]}; }

/// What `ptxact emulate` has set holds here too.
runtime::Settings settings_for(const std::optional<std::string>& chip) {
  runtime::Settings settings = runtime::Settings::from_environment();
  if (chip) settings.chip = parse_chip(*chip);
  return settings;
}

class LoadedProgram {
 public:
  LoadedProgram(const nb::bytes& code, const std::optional<std::string>& chip, const std::optional<std::string>& ptxas,
                const std::string& flags, const nb::bytes& cubin)
      : settings_(settings_for(chip)) {
    settings_.assembler = ptxas.value_or(settings_.assembler);
    settings_.validate();
    if (settings_.check) memory_.start_checking();
    std::vector<executor::PtxImage> images = executor::ptx_for(settings_.chip, {code.c_str(), code.size()});
    for (executor::PtxImage& image : images) {
      executor::Assembly& assembly = image.assembly;
      if (cubin.size() != 0) assembly = executor::assembly_of({cubin.c_str(), cubin.size()});
      if (cubin.size() == 0 || !assembly.possible_options.empty()) assembly.options += ' ' + flags;
      if (!flags.empty()) assembly.possible_options.clear();
    }
    try {
      program_ = runtime::load_program(memory_, std::move(images), settings_);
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

  /// Gives what the kernel printed, and the code and message of its fault, or 0.
  nb::tuple launch(const std::string& name, const nb::bytes& arguments, const std::vector<Region>& regions, Size3 grid,
                   Size3 block, std::optional<Size3> cluster, std::size_t shared_bytes, bool cooperative,
                   std::optional<int> threads) {
    const executor::Kernel* const kernel = program_->find_kernel(name);
    if (kernel == nullptr) throw InputError("there is no kernel " + name);
    executor::Launch launch{.grid = dim3(grid),
                            .block = dim3(block),
                            .dynamic_shared_bytes = shared_bytes,
                            .cooperative = cooperative,
                            .parameters = std::span(static_cast<const std::byte*>(arguments.data()), arguments.size())};
    launch.parameters.resize(std::max(kernel->parameter_bytes, arguments.size()));
    if (cluster) launch.cluster = dim3(*cluster);
    runtime::Settings settings = settings_;
    settings.threads = threads.value_or(settings.threads);
    settings.validate();
    runtime::apply(settings, launch);
    std::string printed;
    launch.print = [&](std::string_view text) { printed += text; };
    runtime::Progress progress(kernel->name);
    launch.progress = [&progress](std::uint64_t done, std::uint64_t total) {
      if (!progress(done, total)) return false;
      const nb::gil_scoped_acquire held;
      return PyErr_CheckSignals() == 0;
    };

    const std::optional<executor::Fault> fault = run(*kernel, launch, regions);
    if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) throw nb::python_error();
    return nb::make_tuple(nb::bytes(printed.data(), printed.size()), fault ? static_cast<int>(fault->kind()) : 0,
                          nb::bytes(runtime::readable(fault ? fault->what() : "").c_str()));
  }

 private:
  std::optional<executor::Fault> run(const executor::Kernel& kernel, const executor::Launch& launch,
                                     const std::vector<Region>& regions) {
    const nb::gil_scoped_release released;
    const std::scoped_lock lock(mutex_);
    for (const executor::Range& range : memory_.ranges()) memory_.release(range.address, executor::Origin::borrowed);
    for (const auto& [first, size, writable] : regions) memory_.borrow(executor::host_pointer(first), size, writable);
    try {
      program_->check(kernel, launch);
      runtime::run_counted(*program_, kernel, launch);
    } catch (const executor::Fault& fault) {
      // The exception says it too, but the program may catch that.
      const std::optional<runtime::Report> kind = runtime::report_for(settings_, fault);
      if (kind && runtime::is_under_emulate()) runtime::report(*kind, fault.what());
      return fault;
    }
    return std::nullopt;
  }

  runtime::Settings settings_;
  executor::Memory memory_;
  std::unique_ptr<executor::Program> program_;
  /// Each launch has the memory of its own arguments alone.
  std::mutex mutex_;
};

nb::bytes tensor_map(const std::string& chip, int type, std::uint64_t address, const std::vector<std::uint64_t>& sizes,
                     const std::vector<std::uint64_t>& strides, const std::vector<std::uint32_t>& box, int swizzle,
                     int fill) {
  if (box.size() != sizes.size() || strides.size() + 1 != sizes.size()) throw InputError("a tensor map's ranks differ");
  const std::vector<std::uint32_t> steps(sizes.size(), 1);
  const executor::TensorMap map =
      executor::encode_tiled(parse_chip(chip),
                             {type, static_cast<std::uint32_t>(sizes.size()), address, sizes.data(), strides.data(),
                              steps.data(), 0, swizzle, 0, fill},
                             box.data());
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
      .def("launch", &LoadedProgram::launch, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), may_be_none,
           nb::arg(), nb::arg(), may_be_none);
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
