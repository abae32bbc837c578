#include "code.hpp"

#include <elf.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <ptxact/executor/container.hpp>
#include <sstream>

#include "format/code.hpp"
#include "hooks.hpp"
#include "memory.hpp"

namespace ptxact::recordings {
namespace {

using runtime::JitOption;
using runtime::Linker;
using CodePointer = std::shared_ptr<LoadedCode>;

struct LibraryKernel {
  std::string name;
  CodePointer code;
};

struct Loaded {
  /// Libraries too.
  std::map<Module*, CodePointer> modules;
  std::map<Function*, LibraryKernel> kernels;
  std::map<Linker*, LoadedCode> linkers;
  /// By the size and hash of what the linker made.
  std::map<std::size_t, std::map<Hash, LoadedCode>> linked;
};

Loaded& loaded() {
  static auto* const all = new Loaded;
  return *all;
}

CodePointer code_of(Module* module) {
  const auto found = loaded().modules.find(module);
  return found != loaded().modules.end() ? found->second : nullptr;
}

std::string_view keep(LoadedCode& code, std::string_view bytes) {
  return *code.copies.emplace_back(std::make_shared<const std::string>(bytes));
}

std::string read_file(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

LoadedCode copy_of(std::string_view image) {
  LoadedCode code;
  if (const auto alike = loaded().linked.find(image.size()); alike != loaded().linked.end()) {
    if (const auto same = alike->second.find(hash_of(image)); same != alike->second.end()) code = same->second;
  }
  code.bytes.image = keep(code, image);
  return code;
}

/// Triton keeps each stage of a kernel in one folder, so the PTX there is what the cubin was made from.
void take_tritons_source(LoadedCode& code, std::filesystem::path cubin) {
  std::error_code ignored;
  if (code.bytes.image.starts_with(ELFMAG) && exists(cubin.replace_extension(".ttir"), ignored))
    code.bytes.source = keep(code, read_file(cubin.replace_extension(".ptx").c_str()));
}

LoadedCode code_in(const char* path) {
  LoadedCode code = copy_of(read_file(path));
  take_tritons_source(code, path);
  return code;
}

LoadedCode code_at(const void* start) {
  const std::optional<executor::WrappedCode> wrapped = executor::unwrap(start);
  if (!wrapped) return copy_of(executor::container_at(start));
  // nvcc's lies in the program's own file, and stays for as long as it is loaded.
  return {{wrapped->image, wrapped->inputs}};
}

void read_options(LoadedCode& code, unsigned count, const JitOption* names, void** values) {
  for (unsigned i = 0; i < count; ++i) {
    if (names[i] == JitOption::optimization_level)
      code.bytes.optimization_level = static_cast<unsigned>(executor::device_address(values[i]));
  }
}

template <class Read>
Result note_load(Result result, Module** module, const Read& read, unsigned count = 0, const JitOption* names = nullptr,
                 void** values = nullptr) {
  if (result != Result::success) return result;
  const std::scoped_lock lock(recorder_lock());
  try {
    read_options(*(loaded().modules[*module] = std::make_shared<LoadedCode>(read())), count, names, values);
  } catch (const InputError&) {
    loaded().modules.erase(*module);
  }
  return result;
}

void forget(Module* module) {
  const std::scoped_lock lock(recorder_lock());
  const CodePointer code = code_of(module);
  std::erase_if(loaded().modules, [&](const auto& entry) { return entry.second == code; });
  std::erase_if(loaded().kernels, [&](const auto& entry) { return entry.second.code == code; });
}

/// Machine code does not say what variables it has, but the program names those that it sets.
Result note_variable(Result result, Module* module, const char* name, const Address* address, const std::size_t* size) {
  if (result != Result::success) return result;
  const std::scoped_lock lock(recorder_lock());
  if (const CodePointer code = code_of(module)) code->variables.insert(name);
  if (address != nullptr && size != nullptr) note_allocation(*address, *size);
  return result;
}

Result note_input(Result result, Linker* linker, std::string_view bytes) {
  const std::scoped_lock lock(recorder_lock());
  LoadedCode& code = loaded().linkers[linker];
  if (result == Result::success) code.bytes.inputs.push_back(keep(code, bytes));
  return result;
}

/// The driver makes a library's `CUfunction` itself, for a graph's node.
CodePointer code_behind(const LoadedKernel& kernel) {
  for (const auto& [handle, known] : loaded().kernels) {
    Function* function = nullptr;
    if (known.name == kernel.name) PTXACT_TRY(cuKernelGetFunction, &function, handle);
    if (function == kernel.function) return known.code;
  }
  return nullptr;
}

/// The driver is asked about each, so a few wrong ones do no harm. Headers declare many that nothing uses.
void add_used_variables(std::string_view ptx, std::set<std::string>& names) {
  constexpr std::string_view blanks = " \t\r\n";
  constexpr auto nowhere = std::string_view::npos;
  for (const std::string_view space : {".global", ".const"}) {
    for (std::size_t at = 0; (at = ptx.find(space, at + 1)) != nowhere;) {
      if (blanks.find(ptx[at - 1]) == nowhere && ptx[at - 1] != ';') continue;
      const std::string_view head = ptx.substr(at, ptx.find_first_of("[=;,", at) - at);
      std::string_view name = head.substr(0, head.find_last_not_of(blanks) + 1);
      name.remove_prefix(name.find_last_of(blanks) + 1);
      if (ptx.find(name, at + head.size()) != nowhere || ptx.find(name) < at) names.emplace(name);
    }
  }
}

}  // namespace

LoadedKernel kernel_of(Function* handle) {
  LoadedKernel kernel{.function = handle};
  const auto known = loaded().kernels.find(handle);
  if (known != loaded().kernels.end() || PTXACT_TRY(cuFuncGetModule, &kernel.module, handle) != Result::success) {
    Module* library = nullptr;
    PTXACT_CALL(cuKernelGetFunction, &kernel.function, handle);
    PTXACT_CALL(cuFuncGetModule, &kernel.module, kernel.function);
    if (known == loaded().kernels.end())
      PTXACT_DRIVER_CALL(cuKernelGetLibrary, runtime::cuFuncGetModule)(&library, handle);
    kernel.code = known != loaded().kernels.end() ? known->second.code : code_of(library);
  }
  const char* name = nullptr;
  PTXACT_CALL(cuFuncGetName, &name, kernel.function);
  kernel.name = name;
  if (!kernel.code) kernel.code = code_of(kernel.module);
  if (!kernel.code) kernel.code = code_behind(kernel);
  return kernel;
}

std::vector<std::string> arguments_of(Function* function, void** each, void** extra) {
  // `extra` is a list of pairs: 1 and the address of the packed arguments, 2 and the address of their size, and then 0.
  const char* packed = nullptr;
  std::size_t packed_size = 0;
  for (; extra != nullptr && *extra != nullptr; extra += 2) {
    if (executor::device_address(extra[0]) == 1) packed = static_cast<const char*>(extra[1]);
    if (executor::device_address(extra[0]) == 2) packed_size = *static_cast<const std::size_t*>(extra[1]);
  }
  std::vector<std::string> arguments;
  for (std::size_t offset = 0, size = 0;;) {
    const Result result = PTXACT_TRY(cuFuncGetParamInfo, function, arguments.size(), &offset, &size);
    if (result == Result::invalid_value) return arguments;
    require_success(result, "cuFuncGetParamInfo");
    const char* bytes = packed != nullptr && offset + size <= packed_size ? packed + offset : nullptr;
    if (each != nullptr) bytes = static_cast<const char*>(each[arguments.size()]);
    if (bytes == nullptr) throw DriverError(Result::invalid_value, "reading its arguments");
    arguments.emplace_back(bytes, size);
  }
}

void find_source(LoadedCode& code, const std::string& kernel) {
  namespace fs = std::filesystem;
  if (!code.bytes.image.starts_with(ELFMAG) || !code.bytes.source.empty()) return;
  const char *const chosen = std::getenv("TRITON_CACHE_DIR"), *const home = std::getenv("HOME");
  const fs::path cache = chosen != nullptr ? chosen : fs::path(home != nullptr ? home : "") / ".triton/cache";
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache, ignored)) {
    const fs::path file = entry.path() / (kernel + ".cubin");
    if (fs::file_size(file, ignored) == code.bytes.image.size() && read_file(file.c_str()) == code.bytes.image)
      return take_tritons_source(code, file);
  }
}

void find_variables(LoadedCode& code, Chip chip) {
  try {
    for (const executor::PtxImage& image : ptx_of(code.bytes, chip)) add_used_variables(image.text, code.variables);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): machine code can still be replayed on a GPU.
  }
}

PTXACT_HOOK(cuModuleLoad, 11030, Module** module, const char* path) {
  return note_load(PTXACT_PASS_ON(cuModuleLoad, module, path), module, [&] { return code_in(path); });
}

PTXACT_HOOK(cuModuleLoadData, 11030, Module** module, const void* code) {
  return note_load(PTXACT_PASS_ON(cuModuleLoadData, module, code), module, [&] { return code_at(code); });
}

PTXACT_HOOK(cuModuleLoadFatBinary, 11030, Module** module, const void* code) {
  return note_load(PTXACT_PASS_ON(cuModuleLoadFatBinary, module, code), module, [&] { return code_at(code); });
}

PTXACT_HOOK(cuModuleLoadDataEx, 11030, Module** module, const void* code, unsigned count, JitOption* names,
            void** values) {
  const Result result = PTXACT_PASS_ON(cuModuleLoadDataEx, module, code, count, names, values);
  return note_load(result, module, [&] { return code_at(code); }, count, names, values);
}

PTXACT_HOOK(cuLibraryLoadData, 12000, Module** library, const void* code, JitOption* names, void** values,
            unsigned count, int* hints, void** hint_values, unsigned hint_count) {
  const Result result =
      PTXACT_PASS_ON(cuLibraryLoadData, library, code, names, values, count, hints, hint_values, hint_count);
  return note_load(result, library, [&] { return code_at(code); }, count, names, values);
}

PTXACT_HOOK(cuLibraryLoadFromFile, 12000, Module** library, const char* path, JitOption* names, void** values,
            unsigned count, int* hints, void** hint_values, unsigned hint_count) {
  const Result result =
      PTXACT_PASS_ON(cuLibraryLoadFromFile, library, path, names, values, count, hints, hint_values, hint_count);
  return note_load(result, library, [&] { return code_in(path); }, count, names, values);
}

PTXACT_HOOK(cuModuleUnload, 11030, Module* module) {
  forget(module);
  return PTXACT_PASS_ON(cuModuleUnload, module);
}

PTXACT_HOOK(cuLibraryUnload, 12000, Module* library) {
  forget(library);
  return PTXACT_PASS_ON(cuLibraryUnload, library);
}

PTXACT_HOOK(cuLibraryGetModule, 12000, Module** module, Module* library) {
  const Result result = PTXACT_PASS_ON(cuLibraryGetModule, module, library);
  const std::scoped_lock lock(recorder_lock());
  if (result == Result::success) loaded().modules[*module] = code_of(library);
  return result;
}

PTXACT_HOOK(cuLibraryGetKernel, 12000, Function** kernel, Module* library, const char* name) {
  const Result result = PTXACT_PASS_ON(cuLibraryGetKernel, kernel, library, name);
  const std::scoped_lock lock(recorder_lock());
  if (result == Result::success) loaded().kernels[*kernel] = {name, code_of(library)};
  return result;
}

PTXACT_HOOK(cuModuleGetGlobal_v2, 11030, Address* address, std::size_t* size, Module* module, const char* name) {
  return note_variable(PTXACT_PASS_ON(cuModuleGetGlobal_v2, address, size, module, name), module, name, address, size);
}

PTXACT_HOOK(cuLibraryGetGlobal, 12000, Address* address, std::size_t* size, Module* library, const char* name) {
  return note_variable(PTXACT_PASS_ON(cuLibraryGetGlobal, address, size, library, name), library, name, address, size);
}

PTXACT_HOOK(cuLibraryGetManaged, 12000, Address* address, std::size_t* size, Module* library, const char* name) {
  return note_variable(PTXACT_PASS_ON(cuLibraryGetManaged, address, size, library, name), library, name, address, size);
}

PTXACT_HOOK(cuLinkAddData_v2, 11030, Linker* linker, int kind, void* data, std::size_t size, const char* name,
            unsigned count, JitOption* names, void** values) {
  const Result result = PTXACT_PASS_ON(cuLinkAddData_v2, linker, kind, data, size, name, count, names, values);
  return note_input(result, linker, {static_cast<const char*>(data), size});
}

PTXACT_HOOK(cuLinkAddFile_v2, 11030, Linker* linker, int kind, const char* path, unsigned count, JitOption* names,
            void** values) {
  const Result result = PTXACT_PASS_ON(cuLinkAddFile_v2, linker, kind, path, count, names, values);
  return result == Result::success ? note_input(result, linker, read_file(path)) : result;
}

PTXACT_HOOK(cuLinkComplete, 11030, Linker* linker, void** image, std::size_t* size) {
  const Result result = PTXACT_PASS_ON(cuLinkComplete, linker, image, size);
  if (result != Result::success || image == nullptr) return result;
  const std::scoped_lock lock(recorder_lock());
  const std::string_view bytes = executor::container_at(*image);
  LoadedCode& code = loaded().linked[bytes.size()][hash_of(bytes)] = loaded().linkers[linker];
  code.bytes.is_linked_by_driver = true;
  return result;
}

PTXACT_HOOK(cuLinkDestroy, 11030, Linker* linker) {
  const std::scoped_lock lock(recorder_lock());
  loaded().linkers.erase(linker);
  return PTXACT_PASS_ON(cuLinkDestroy, linker);
}

}  // namespace ptxact::recordings
