#include "kernel_map.hpp"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>

#include "names.hpp"

namespace ptxact::debugger {
namespace {

bool matches_pattern(const std::string& pattern, const std::string& symbol) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool matches = regexec(&compiled, demangled(symbol).c_str(), 0, nullptr, 0) == 0 ||
                       regexec(&compiled, short_name(symbol).c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches;
}

}  // namespace

KernelMap::KernelMap(const executor::DebuggedKernel& kernel) : kernel_(kernel) {
  std::shared_ptr<void>& notes = kernel.program_notes();
  if (!notes) notes = std::make_shared<ProgramMaps>();
  maps_ = std::static_pointer_cast<ProgramMaps>(notes);
}

ModuleMap& KernelMap::module_of(std::size_t index) {
  const executor::DebuggedFunction& function = kernel_.functions()[index];
  const auto known = maps_->modules.find(function.module_number);
  if (known != maps_->modules.end()) return known->second;
  executor::DebugData data;
  try {
    if (!function.module->files.empty()) data = kernel_.debug_data(function.module_number);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "ptxact: the lines and variables of {} cannot be read: {}\n",
               short_name(function.function->name), error.what());
  }
  return maps_->modules.try_emplace(function.module_number, std::move(data)).first->second;
}

FunctionMap& KernelMap::function(std::size_t index) {
  const executor::Function* const key = kernel_.functions()[index].function;
  const auto known = maps_->functions.find(key);
  if (known != maps_->functions.end()) return known->second;
  return maps_->functions.try_emplace(key, kernel_, index, module_of(index)).first->second;
}

std::vector<std::uint32_t> KernelMap::named_registers(std::size_t index) {
  const executor::Function& code = *kernel_.functions()[index].function;
  const Scope* const scope = module_of(index).dwarf.function_in(addresses_of(code));
  const std::set<std::string> names = scope != nullptr ? registers_named_in(*scope) : std::set<std::string>();
  std::vector<std::uint32_t> registers;
  for (std::uint32_t i = 0; i < code.registers.size(); ++i) {
    if (names.contains(code.registers[i].name)) registers.push_back(i);
  }
  return registers;
}

/// With no name, the kernel's own file is meant. If that is a library's header, the file that was compiled is.
std::set<std::uint32_t> KernelMap::files_named(std::size_t index, const std::string& written) {
  const executor::DebuggedFunction& user = kernel_.functions()[index];
  const auto [known, is_new] = files_.try_emplace({user.module_number, written});
  if (!is_new) return known->second;
  std::string own;
  if (written.empty() && !kernel_.functions().front().function->body.empty()) {
    const Origin& start = function(0).origin(0);
    SourceLine source = start.source;
    for (const Instance* one = start.instance; one->caller != nullptr; one = one->caller) source = one->call;
    own = function(0).path(source);
  }
  const auto is_compiled = [](const executor::SourceFile& file) { return file.path.ends_with(".cu"); };
  const bool wants_compiled =
      written.empty() && !own.ends_with(".cu") && std::ranges::any_of(user.module->files, is_compiled);
  for (const executor::SourceFile& file : user.module->files) {
    if (wants_compiled ? is_compiled(file) : written.empty() ? file.path == own : names_file(written, file.path))
      known->second.insert(file.number);
  }
  return known->second;
}

std::vector<Site> KernelMap::sites_in(std::size_t index, const Location& location) {
  const executor::DebuggedFunction& code = kernel_.functions()[index];
  if (location.kind == Location::Kind::line) {
    const std::set<std::uint32_t> files = files_named(index, location.name);
    return files.empty() ? std::vector<Site>() : function(index).sites_at(files, location.line);
  }
  if (location.kind == Location::Kind::ptx_line) {
    const std::vector<executor::Instruction>& body = code.function->body;
    const auto found = std::ranges::find(body, location.line, [](const auto& one) { return one.position.line; });
    if (found == body.end()) return {};
    const auto instruction = static_cast<std::uint32_t>(found - body.begin());
    const Origin& origin = function(index).origin(instruction);
    return {{instruction, origin.instance, origin.source}};
  }
  const auto is_wanted = [&](const std::string& symbol) {
    return location.kind == Location::Kind::pattern ? matches_pattern(location.name, symbol)
                                                    : names_function(location.name, symbol);
  };
  if (code.module->files.empty() && !is_wanted(code.function->name)) return {};
  return function(index).entries_of(is_wanted);
}

const std::vector<std::pair<std::size_t, Site>>& KernelMap::sites_of(const Location& location) {
  const std::string key = fmt::format("{} {} {}", static_cast<int>(location.kind), location.line, location.name);
  const auto [known, is_new] = maps_->sites.try_emplace({kernel_.functions().front().function, key});
  for (std::size_t index = 0; is_new && index < kernel_.functions().size(); ++index) {
    for (const Site& site : sites_in(index, location)) known->second.emplace_back(index, site);
  }
  return known->second;
}

}  // namespace ptxact::debugger
