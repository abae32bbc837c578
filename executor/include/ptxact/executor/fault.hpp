// Why a launch was refused or stopped.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ptxact::executor {

/// Each value is CUDA's code for it, the same in `CUresult` and `cudaError_t`.
enum class FaultKind : std::uint16_t {
  invalid_launch = 1,         ///< The grid, block, shared bytes or parameters do not suit the kernel or the chip.
  illegal_address = 700,      ///< Outside every allocation, or outside the block's shared or the thread's local memory.
  out_of_resources = 701,     ///< The host ran out of memory.
  deadlock = 702,             ///< No thread can ever go on. A GPU hangs, until its watchdog gives this code.
  assertion = 710,            ///< A device `assert` failed.
  stack_overflow = 714,       ///< Calls are nested too deeply.
  illegal_instruction = 715,  ///< Operands that the ISA forbids, such as a warp mask without the thread itself.
  misaligned_address = 716,   ///< Not a multiple of the access's size.
  invalid_address_space = 717,  ///< An atomic on local memory, or a store to constant memory.
  invalid_jump = 718,           ///< A function pointer or a jump table's index that leads nowhere.
  trap = 719,                   ///< The `trap` instruction.
  cooperative_too_large = 720,  ///< More blocks than the chip can hold at once.
  tensor_memory_leak = 721,     ///< A block ended without freeing its tensor memory.
  not_emulated = 801,           ///< The kernel has an instruction whose bits we cannot give. Nothing ran.
  invalid_cluster = 912,        ///< The cluster's size does not suit the grid, the kernel or the chip.
  interrupted = 999,            ///< `Launch::progress` asked to stop.
};

/// `what()` names the cause, and the kernel, block, thread, PTX line and source line where there are any.
class Fault : public std::runtime_error {
 public:
  Fault(FaultKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  FaultKind kind() const { return kind_; }

  /// Whether the kernel had begun to run. CUDA reports such a fault at the next synchronisation, and from then on.
  bool while_running() const {
    return kind_ != FaultKind::invalid_launch && kind_ != FaultKind::cooperative_too_large &&
           kind_ != FaultKind::not_emulated && kind_ != FaultKind::invalid_cluster;
  }

 private:
  FaultKind kind_;
};

}  // namespace ptxact::executor
