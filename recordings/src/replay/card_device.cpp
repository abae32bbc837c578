#include "card_device.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <ptxact/executor/result_log.hpp>
#include <utility>

#include "format/code.hpp"
#include "placement.hpp"

namespace ptxact::recordings {
namespace {

constexpr std::size_t most_modules_kept = 64;

class Allocations {
 public:
  Allocations() = default;
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  ~Allocations() {
    for (const Address address : addresses_) PTXACT_TRY(cuMemFree_v2, address);
  }

  Address allocate(std::uint64_t size) {
    Address address = 0;
    const Result result = PTXACT_TRY(cuMemAlloc_v2, &address, size + Placement::unit);
    if (result == Result::out_of_memory) throw CannotRun("the GPU has too little free memory for it");
    require_success(result, "cuMemAlloc");
    addresses_.push_back(address);
    return (address + Placement::unit - 1) / Placement::unit * Placement::unit;
  }

 private:
  std::vector<Address> addresses_;
};

/// A kernel that used what is not in the recording would fault, and take the GPU from the rest of the replay.
void refuse_unrecorded_state(const CodeOf<std::string>& code, Chip chip) {
  std::vector<executor::PtxImage> images;
  try {
    images = ptx_of(view_of(code), chip);
  } catch (const InputError&) {
    return;
  }
  for (const executor::PtxImage& image : images) {
    const auto has = [&](std::string_view word) { return image.text.find(word) != std::string::npos; };
    if (has(".callprototype") || has(") malloc"))
      throw CannotRun("its code has function pointers or calls malloc, and so may hold addresses of another process");
    for (const std::string name : {"tex.", "tld4.", "suld.", "sust."}) {
      if (has("\t" + name) || has(" " + name)) throw CannotRun("its code uses textures, which are not recorded");
    }
  }
}

}  // namespace

void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

CardDevice::CardDevice(int index) try : index_(index), card_(card_of(index)) {
  PTXACT_CALL(cuDevicePrimaryCtxRetain, &context_, index);
} catch (const DriverError& error) {
  throw gpu::GpuError(fmt::format("GPU {}: {}", index, error.what()));
}

Module* CardDevice::load(const Snapshot& snapshot) {
  const RecordedLaunch& launch = snapshot.launch;
  if (const auto known = modules_.find(launch.code); known != modules_.end()) return known->second;
  const CodeOf<std::string> code = snapshot.read_code();
  refuse_unrecorded_state(code, launch.card.chip);
  if (modules_.size() == most_modules_kept) {
    for (const auto& [hashes, module] : std::exchange(modules_, {})) PTXACT_CALL(cuModuleUnload, module);
  }
  std::array<char, 1024> log{};
  using enum runtime::JitOption;
  std::vector names{error_log_buffer, error_log_buffer_size_bytes};
  std::vector<std::uint64_t> values{executor::device_address(log.data()), log.size() - 1};
  if (code.optimization_level) {
    names.push_back(optimization_level);
    values.push_back(*code.optimization_level);
  }
  // A log takes registers, and the block must still fit.
  const bool has_log = std::ranges::count(launch.memory, executor::log_variable, &Region::variable) != 0;
  if (const std::uint64_t threads = launch.shape.block.count(); has_log && threads > 256) {
    names.push_back(std::bit_cast<runtime::JitOption>(0));  // CU_JIT_MAX_REGISTERS.
    values.push_back(65536 / ((threads + 127) / 128 * 128) / 8 * 8);
  }
  Module* module = nullptr;
  const Result result = PTXACT_TRY(cuModuleLoadDataEx, &module, code.image.c_str(), names.size(), names.data(),
                                   reinterpret_cast<void**>(values.data()));
  if (result != Result::success) {
    PTXACT_CALL(cuCtxSynchronize);
    throw CannotRun(fmt::format("the driver does not load its code: {} {}", error_name(result), log.data()));
  }
  return modules_[launch.code] = module;
}

Contents CardDevice::launch(const Snapshot& snapshot) {
  const RecordedLaunch& launch = snapshot.launch;
  PTXACT_CALL(cuCtxSetCurrent, context_);
  Module* const module = load(snapshot);
  Function* function = nullptr;
  if (PTXACT_TRY(cuModuleGetFunction, &function, module, launch.kernel.c_str()) != Result::success)
    throw CannotRun("its code does not have it for this GPU");
  for (std::size_t i = 0, offset = 0, size = 0; i <= launch.arguments.size(); ++i) {
    const bool exists = PTXACT_TRY(cuFuncGetParamInfo, function, i, &offset, &size) == Result::success;
    if (i < launch.arguments.size() ? !exists || size != launch.arguments[i].size() : exists)
      throw CannotRun("its code has other parameters than the launch has arguments");
  }

  const auto find_variable = [&](const Region& region) -> Address {
    Address address = 0;
    std::size_t size = 0;
    if (PTXACT_TRY(cuModuleGetGlobal_v2, &address, &size, module, region.variable.c_str()) != Result::success) return 0;
    if (size != region.size)
      throw CannotRun(fmt::format("its code gives the variable {} another size", region.variable));
    return address;
  };
  Allocations allocations;
  const Placement placement(snapshot, find_variable,
                            [&](std::uint64_t /*wanted*/, std::uint64_t size) { return allocations.allocate(size); });
  Contents contents;
  for (std::size_t i = 0; i < launch.memory.size(); ++i) {
    std::string& bytes = contents.emplace_back(launch.memory[i].size, '\0');
    placement.write_input(i, bytes.data());
    PTXACT_CALL(cuMemcpyHtoD_v2, placement.addresses()[i], bytes.data(), bytes.size());
  }

  using enum runtime::FunctionAttribute;
  PTXACT_TRY(cuFuncSetAttribute, function, max_dynamic_shared_size_bytes, static_cast<int>(launch.shape.shared_bytes));
  if (launch.shape.cluster) PTXACT_TRY(cuFuncSetAttribute, function, non_portable_cluster_size_allowed, 1);
  std::vector<std::string> arguments = placement.arguments();
  const Result result = launch_kernel(function, launch.shape, pointers_to(arguments).data(), nullptr);
  require_success(PTXACT_TRY(cuCtxSynchronize), "the kernel");
  if (result != Result::success) throw CannotRun("this GPU does not take the launch: " + error_name(result));
  for (std::size_t i = 0; i < contents.size(); ++i) {
    PTXACT_CALL(cuMemcpyDtoH_v2, contents[i].data(), placement.addresses()[i], contents[i].size());
    placement.restore(i, contents[i]);
  }
  return contents;
}

Contents CardDevice::run(const Snapshot& snapshot) try { return launch(snapshot); } catch (const DriverError& error) {
  throw gpu::GpuError(fmt::format("replaying {} on GPU {}: {}", snapshot.launch.kernel, index_, error.what()));
}

}  // namespace ptxact::recordings
