#include "debugger.hpp"

#include <dlfcn.h>

#include <ptxact/runtime/ledger.hpp>

namespace ptxact::runtime {
namespace {

executor::Debugger* attach() {
  const std::string path = run_variable("PTXACT_DEBUGGER_LIBRARY");
  if (path.empty()) return nullptr;
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  void* const entry = library != nullptr ? dlsym(library, "ptxact_debugger") : nullptr;
  if (entry != nullptr)
    return reinterpret_cast<executor::Debugger* (*)(const char*)>(entry)(run_variable("PTXACT_DEBUGGER").c_str());
  report(Report::refusal, std::string("no kernel can stop, since the debugger cannot be loaded: ") + dlerror());
  return nullptr;
}

}  // namespace

executor::Debugger* attached_debugger() {
  static executor::Debugger* const debugger = attach();
  return debugger;
}

}  // namespace ptxact::runtime
