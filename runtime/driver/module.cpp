// Modules, libraries and the linker.
#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <ptxact/executor/parser.hpp>

#include "state.hpp"

namespace ptxact::runtime {
namespace {

using executor::PtxImage;

/// `__fatBinC_Wrapper_t`, in which nvcc hands over a program's GPU code.
struct FatBinaryWrapper {
  static constexpr std::string_view magic_bytes = "\xb1\x43\x62\x46";
  static constexpr int linked = 2;

  int magic;
  int version;
  const void* fat_binary;
  /// After `-rdc`, the fat binary of each source file, and then null.
  const void* const* inputs;
};

/// Where code is: in memory, with its size if the call gives it, or else in a file.
struct Source {
  const void* code = nullptr;
  std::optional<std::size_t> size;
  const char* path = nullptr;

  std::vector<PtxImage> images() const;
  std::string file() const {
    return path != nullptr ? std::filesystem::absolute(path).string() : file_that_holds(code);
  }
  bool is_from_nvcc() const {
    return code != nullptr && !size &&
           std::strncmp(static_cast<const char*>(code), FatBinaryWrapper::magic_bytes.data(), 4) == 0;
  }
};

class JitOptions {
 public:
  JitOptions(unsigned count, const JitOption* names, void** values) : names_(names, count), values_(values) {
    require(count == 0 || (names != nullptr && values != nullptr));
    write_log(JitOption::info_log_buffer, JitOption::info_log_buffer_size_bytes, "");
  }

  std::string assembler_flags() const {
    std::string flags;
    if (void** level = find(JitOption::optimization_level)) flags += fmt::format(" -O{}", number_in(level));
    if (void** debug = find(JitOption::generate_debug_info); debug != nullptr && number_in(debug) != 0) flags += " -g";
    return flags;
  }

  /// Gives what is wrong with the code to the caller's log too.
  template <class Step>
  void report_errors_of(const Source& source, Step step) const {
    Result result = Result::invalid_image;
    try {
      try {
        step();
        write_log(JitOption::error_log_buffer, JitOption::error_log_buffer_size_bytes, "");
      } catch (const executor::NoPtxError&) {
        result = Result::no_binary;
        throw;
      } catch (const executor::ParseError& error) {
        result = Result::invalid_ptx;
        throw InputError(fmt::format("malformed PTX at {}", error.what()));
      }
    } catch (const InputError& error) {
      write_log(JitOption::error_log_buffer, JitOption::error_log_buffer_size_bytes, error.what());
      const std::string file = source.file();
      const std::string message = file.empty() ? error.what() : fmt::format("{}: {}", file, error.what());
      // A GPU's next wait succeeds after PTX that a program made itself. nvcc's is sound, so the fault is ours.
      result == Result::no_binary || source.is_from_nvcc() ? note_refusal(result, message)
                                                           : report(Report::refusal, message);
      fail(result);
    }
  }

 private:
  static unsigned number_in(void** value) { return static_cast<unsigned>(executor::device_address(*value)); }

  void** find(JitOption name) const {
    const auto found = std::ranges::find(names_, name);
    return found != names_.end() ? values_ + (found - names_.begin()) : nullptr;
  }

  void write_log(JitOption buffer_name, JitOption size_name, const char* text) const {
    void** const buffer = find(buffer_name);
    void** const size = find(size_name);
    if (buffer == nullptr || size == nullptr || *buffer == nullptr) return;
    std::snprintf(static_cast<char*>(*buffer), number_in(size), "%s", text);
  }

  std::span<const JitOption> names_;
  void** values_;
};

std::vector<PtxImage> images_at(const void* code) {
  const char* text = &at(static_cast<const char*>(code));
  const Chip chip = device().settings.chip;
  if (std::string_view(text, strnlen(text, 4)) != FatBinaryWrapper::magic_bytes) {
    return executor::ptx_for(chip, executor::container_at(code));
  }
  const auto& wrapper = *static_cast<const FatBinaryWrapper*>(code);
  if (wrapper.version != FatBinaryWrapper::linked || wrapper.inputs == nullptr || *wrapper.inputs == nullptr) {
    return executor::ptx_for(chip, executor::container_at(wrapper.fat_binary));
  }
  std::vector<std::string_view> inputs;
  for (const void* const* input = wrapper.inputs; *input != nullptr; ++input)
    inputs.push_back(executor::container_at(*input));
  return executor::ptx_for(chip, executor::container_at(wrapper.fat_binary), inputs);
}

std::vector<PtxImage> Source::images() const {
  const Chip chip = device().settings.chip;
  if (size) return executor::ptx_for(chip, {&at(static_cast<const char*>(code)), *size});
  if (path == nullptr) return images_at(code);
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), Result::file_not_found);
  return executor::ptx_for(chip, std::string{std::istreambuf_iterator<char>(file), {}});
}

/// The caller's options do not reach machine code that is already made.
void add_if_compiled_now(PtxImage& image, const std::string& options) {
  if (!image.assembly.release) image.assembly.options += options;
}

Result load(Module** handle, bool is_library, unsigned count, const JitOption* names, void** values,
            const Source& source) {
  return guarded([&] {
    require(handle != nullptr);
    Module module{.owner = is_library ? nullptr : &current_context()};
    const JitOptions options(count, names, values);
    options.report_errors_of(source, [&] {
      std::vector<PtxImage> images = source.images();
      require(!images.empty(), Result::invalid_image);
      for (PtxImage& image : images) add_if_compiled_now(image, options.assembler_flags());
      module.program = load_program(device().memory, std::move(images), device().settings);
    });
    for (const executor::DeviceVariable& variable : module.program->variables()) {
      const std::string_view bytes(reinterpret_cast<char*>(executor::host_pointer(variable.address)), variable.size);
      if (is_library) module.initial_values.emplace_back(bytes.substr(0, bytes.find_last_not_of('\0') + 1));
    }
    *handle = device().modules.add(std::move(module));
  });
}

Function* function_of(Module& module, std::string_view name) {
  require(module.program->find_kernel(name) != nullptr, Result::not_found);
  Function*& function = module.functions[std::string(name)];
  if (function == nullptr) function = device().functions.add(Function{&module, std::string(name)});
  return function;
}

void add_to_link(Linker* linker, int kind, const JitOptions& options, const Source& source) {
  constexpr int fat_binary = 2;
  Linker& link = device().linkers.get(linker);
  if (kind < 0 || kind > fat_binary) {
    note_refusal(Result::not_supported, "linking host objects, archives or NVVM IR is not emulated");
    fail(Result::not_supported);
  }
  options.report_errors_of(source, [&] {
    for (PtxImage& image : source.images()) {
      require(!image.text.empty());
      add_if_compiled_now(link.images.emplace_back(std::move(image)), link.assembler_flags + options.assembler_flags());
    }
  });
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
    for (const auto& [name, function] : gpu.modules.get(module).functions) gpu.functions.remove(function);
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
  return guarded([&] { at(count) = device().modules.get(module).program->kernels().size(); });
}

PTXACT_API Result cuModuleEnumerateFunctions(Function** functions, unsigned count, Module* module) {
  return guarded([&] {
    const std::span kernels = device().modules.get(module).program->kernels();
    for (std::size_t i = 0; i < std::min<std::size_t>(count, kernels.size()); ++i) {
      (&at(functions))[i] = function_of(*module, kernels[i].name);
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

PTXACT_API Result cuLinkCreate_v2(unsigned count, JitOption* names, void** values, Linker** linker) {
  return guarded([&] {
    const JitOptions options(count, names, values);
    options.report_errors_of({}, current_context);
    at(linker) = device().linkers.add(Linker{options.assembler_flags()});
  });
}

PTXACT_API Result cuLinkAddData_v2(Linker* linker, int kind, void* data, std::size_t size, const char* /*name*/,
                                   unsigned count, JitOption* names, void** values) {
  return guarded([&] { add_to_link(linker, kind, {count, names, values}, {data, size}); });
}

PTXACT_API Result cuLinkAddFile_v2(Linker* linker, int kind, const char* path, unsigned count, JitOption* names,
                                   void** values) {
  return guarded([&] { add_to_link(linker, kind, {count, names, values}, {.path = path}); });
}

PTXACT_API Result cuLinkComplete(Linker* linker, void** code, std::size_t* size) {
  return guarded([&] {
    Linker& link = device().linkers.get(linker);
    std::string& output = link.output = executor::linked_container(link.images);
    at(code) = output.data();
    set_if_asked(size, output.size());
  });
}

PTXACT_API Result cuLinkDestroy(Linker* linker) {
  return guarded([&] { device().linkers.remove(linker); });
}

PTXACT_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData)
PTXACT_ALIAS(cuLibraryUnload, cuModuleUnload)
PTXACT_ALIAS(cuLibraryGetKernel, cuModuleGetFunction)
PTXACT_ALIAS(cuLibraryGetKernelCount, cuModuleGetFunctionCount)
PTXACT_ALIAS(cuLibraryEnumerateKernels, cuModuleEnumerateFunctions)
PTXACT_ALIAS(cuLibraryGetGlobal, cuModuleGetGlobal_v2)
PTXACT_ALIAS(cuLibraryGetManaged, cuModuleGetGlobal_v2)
PTXACT_ALIAS(cuKernelGetLibrary, cuFuncGetModule)

}  // namespace ptxact::runtime
