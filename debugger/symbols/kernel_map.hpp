// What the debugger knows of one kernel, and of the functions that it may call. Each part is made when it is needed.
#pragma once

#include "function_map.hpp"
#include "protocol/messages.hpp"

namespace ptxact::debugger {

/// It lasts as long as the program.
struct ProgramMaps {
  std::map<std::size_t, ModuleMap> modules;
  std::map<const executor::Function*, FunctionMap> functions;
  /// By kernel, and by the text of a location.
  std::map<std::pair<const executor::Function*, std::string>, std::vector<std::pair<std::size_t, Site>>> sites;
};

class KernelMap {
 public:
  explicit KernelMap(const executor::DebuggedKernel& kernel);

  const executor::DebuggedKernel& kernel() const { return kernel_; }
  /// Holding this keeps the types of the program's values alive.
  const std::shared_ptr<ProgramMaps>& program() const { return maps_; }
  FunctionMap& function(std::size_t index);

  /// Each with the index of its function. For a module that cannot hold the location, no debug data is read.
  const std::vector<std::pair<std::size_t, Site>>& sites_of(const Location& location);
  std::vector<std::uint32_t> named_registers(std::size_t index);

 private:
  ModuleMap& module_of(std::size_t index);
  std::vector<Site> sites_in(std::size_t index, const Location& location);
  std::set<std::uint32_t> files_named(std::size_t index, const std::string& written);

  const executor::DebuggedKernel& kernel_;
  std::shared_ptr<ProgramMaps> maps_;
  std::map<std::pair<std::size_t, std::string>, std::set<std::uint32_t>> files_;
};

}  // namespace ptxact::debugger
