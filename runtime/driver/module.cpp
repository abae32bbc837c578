// Modules and libraries.
#include "code_source.hpp"
#include "device_runtime.hpp"
#include "state.hpp"

namespace ptxact::runtime {
namespace {

Result load(Module** handle, bool is_library, unsigned count, const JitOption* names, void** values,
            const Source& source) {
  return guarded([&] {
    require(handle != nullptr);
    Module module{.owner = is_library ? nullptr : &current_context()};
    const JitOptions options(count, names, values);
    options.report_errors_of(source, [&] {
      std::vector<executor::PtxImage> images = source.images();
      require(!images.empty(), Result::invalid_image);
      for (executor::PtxImage& image : images) options.apply_to(image);
      add_device_runtime(images);
      module.program = load_program(device().memory, std::move(images), device().settings);
    });
    for (const executor::DeviceVariable& variable : module.program->variables()) {
      const std::string_view bytes(reinterpret_cast<char*>(executor::host_pointer(variable.address)), variable.size);
      if (is_library) module.initial_values.emplace_back(bytes.substr(0, bytes.find_last_not_of('\0') + 1));
    }
    *handle = device().modules.add(std::move(module));
    // nvcc's code has arranged to unload it at exit, so that must be known before.
    if (source.is_from_nvcc()) finish_work_at_exit();
  });
}

Function* function_of(Module& module, std::string_view name) {
  const executor::Kernel* const kernel = module.program->find_kernel(name);
  require(kernel != nullptr, Result::not_found);
  Function*& function = module.functions[std::string(name)];
  if (function == nullptr) function = device().functions.add(Function{&module, kernel});
  return function;
}

}  // namespace

PTXACT_API Result cuModuleLoadDataEx(Module** module, const void* code, unsigned count, JitOption* names,
                                     void** values) {
  return load(module, false, count, names, values, {code});
}

PTXACT_API Result cuModuleLoadData(Module** module, const void* code) {
  return cuModuleLoadDataEx(module, code, 0, nullptr, nullptr);
}

PTXACT_API Result cuModuleLoad(Module** module, const char* path) {
  return load(module, false, 0, nullptr, nullptr, {.path = path});
}

PTXACT_API Result cuLibraryLoadData(Module** library, const void* code, JitOption* names, void** values, unsigned count,
                                    int* /*hints*/, void** /*hint_values*/, unsigned /*hint_count*/) {
  return load(library, true, count, names, values, {code});
}

PTXACT_API Result cuLibraryLoadFromFile(Module** library, const char* path, JitOption* names, void** values,
                                        unsigned count, int* /*hints*/, void** /*hint_values*/,
                                        unsigned /*hint_count*/) {
  return load(library, true, count, names, values, {.path = path});
}

PTXACT_API Result cuModuleUnload(Module* module) {
  return guarded([&] {
    Device& gpu = device();
    // Destructors that run later may still read its managed variables.
    if (gpu.is_ending) return;
    for (const auto& [name, function] : gpu.modules.get(module).functions) gpu.functions.remove(function);
    for (const executor::DeviceVariable& variable : module->program->variables())
      gpu.order.forget(variable.address, variable.size);
    gpu.modules.remove(module);
  });
}

PTXACT_API Result cuModuleGetLoadingMode(int* mode) {
  constexpr int lazy = 2;
  return guarded([&] { at(mode) = lazy; });
}

PTXACT_API Result cuModuleGetFunction(Function** function, Module* module, const char* name) {
  return guarded([&] { at(function) = function_of(device().modules.get(module), &at(name)); });
}

PTXACT_API Result cuModuleGetFunctionCount(unsigned* count, Module* module) {
  return guarded([&] { at(count) = device().modules.get(module).program->kernel_names().size(); });
}

PTXACT_API Result cuModuleEnumerateFunctions(Function** functions, unsigned count, Module* module) {
  return guarded([&] {
    const std::vector kernels = device().modules.get(module).program->kernel_names();
    for (std::size_t i = 0; i < std::min<std::size_t>(count, kernels.size()); ++i) {
      (&at(functions))[i] = function_of(*module, kernels[i]);
    }
  });
}

PTXACT_API Result cuModuleGetGlobal_v2(Address* address, std::size_t* size, Module* module, const char* name) {
  return guarded([&] {
    const executor::DeviceVariable* const variable = device().modules.get(module).program->find_variable(&at(name));
    if (variable == nullptr) fail(Result::not_found);
    set_if_asked(address, variable->address);
    set_if_asked(size, variable->size);
  });
}

PTXACT_API Result cuLibraryGetModule(Module** module, Module* library) {
  return guarded([&] { at(module) = &device().modules.get(library); });
}

PTXACT_API Result cuKernelGetFunction(Function** function, Function* kernel) {
  return guarded([&] { at(function) = &device().functions.get(kernel); });
}

PTXACT_API Result cuFuncGetModule(Module** module, Function* function) {
  return guarded([&] { at(module) = device().functions.get(function).module; });
}

}  // namespace ptxact::runtime
