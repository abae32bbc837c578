#include "profiling.hpp"

#include <ptxact/runtime/profiles.hpp>

#include "occupancy.hpp"

namespace ptxact::runtime {

std::shared_ptr<executor::Profile> profile_for(const std::shared_ptr<Function>& function,
                                               const executor::Launch& launch) {
  static const std::string& folder = *new std::string(run_variable(profile_variable));
  if (folder.empty() || launch.block.count() == 0) return nullptr;
  const executor::Kernel& kernel = *function->kernel;
  const auto threads = static_cast<std::uint32_t>(launch.block.count());
  const Occupancy occupancy{
      threads, static_cast<std::uint32_t>(kernel.static_shared_bytes + launch.dynamic_shared_bytes),
      function->module->program->registers(kernel).value_or(0),
      static_cast<std::uint32_t>(resident_blocks(*function, threads, launch.dynamic_shared_bytes)),
      static_cast<std::uint32_t>(executor::limits_of(device().settings.chip).threads_per_multiprocessor / 32)};

  // These are never destroyed, since other threads may launch while the program exits.
  using Profiles = std::map<Occupancy, std::shared_ptr<executor::Profile>>;
  static auto& known = *new std::map<std::weak_ptr<Function>, Profiles, std::owner_less<>>;
  if (!known.contains(function)) std::erase_if(known, [](const auto& entry) { return entry.first.expired(); });
  std::shared_ptr<executor::Profile>& profile = known[function][occupancy];
  if (!profile) profile = profile_in(folder, kernel.name, occupancy);
  return profile;
}

}  // namespace ptxact::runtime
