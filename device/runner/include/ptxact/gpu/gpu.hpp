// Running the device twins on a GPU, from plain C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ptxact/detail/kernels.hpp>
#include <ptxact/lanes.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace ptxact::gpu {

/// The GPU is missing or failed. The message says what to do.
class GpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The address of a `__global__ void(KernelArrays)`; null in a build without CUDA.
using Kernel = const void*;

/// `count` registers in each, at a form's own widths.
using Arrays = ptxact::detail::Arrays;

/// Host memory that a kernel sees a copy of. An output is copied back.
struct Buffer {
  void* host;
  std::size_t bytes;
  bool is_output = false;
};

struct LaunchShape {
  unsigned blocks = 1;
  unsigned threads = 32;
  std::size_t shared_bytes = 0;
};

struct GpuInfo {
  int index = 0;
  std::string name;
  int sm = 0;
  std::string driver;
  /// The target of the program's own device code that the driver loaded: wrappers, swizzles and fma slices.
  Target code;
  /// The driver compiled that code from PTX.
  bool from_ptx = false;
  /// The user asked for that, in order to try an older target.
  bool ptx_is_forced = false;
  /// The newest version of PTX that the driver compiles, such as 88 for 8.8.
  int isa = 88;

  /// It is the device of `ptxact emulate`, whose results are no evidence.
  [[nodiscard]] bool is_emulated() const { return name.starts_with("ptxact "); }
  /// What tells the card from others of its model, as nvidia-smi prints it. Many cards have no serial number.
  std::string uuid;
  std::string serial;
  std::string pci_address;
  int multiprocessors = 0;

  /// What generated PTX is written for, and so what decides how forms run: the card's own target, unless
  /// `CUDA_FORCE_PTX_JIT=1` asks to run the program's oldest.
  [[nodiscard]] Target target() const;

  /// The name, the chip and, where that differs, the code: what evidence is labelled with.
  [[nodiscard]] std::string label() const;
};

/// `fma.rn.f16` and `fma.rn.bf16` have 2^48 inputs. Slice `k` has the 2^33 in which `a` is `k` or `-k`.
inline constexpr std::uint32_t fma_slices = 1U << 15;

struct SliceOutcome {
  std::uint64_t inputs = 0;
  /// A case of the paired form on which the instruction and the model differ, if there is any.
  std::optional<Operands> mismatch;
};

/// Every call is thread-safe, and throws `GpuError` if any CUDA call fails.
class Gpu {
 public:
  virtual ~Gpu() = default;

  [[nodiscard]] virtual const GpuInfo& info() const = 0;
  [[nodiscard]] Support support(const Form& form) const { return support_on(form, info().target()); }

  /// Runs a form that the GPU supports over host arrays.
  virtual void run(const Form& form, const Arrays& arrays) = 0;
  /// Runs another kernel whose registers have the widths of `layout`.
  virtual void run_kernel(Kernel kernel, const Form& layout, const Arrays& arrays) = 0;
  /// Has the driver compile a whole module, and runs one of its kernels, whose parameters are a pointer to each buffer.
  virtual void run_ptx(const std::string& ptx, const std::string& kernel, LaunchShape shape,
                       std::span<const Buffer> buffers);
  /// The opening lines of a module for this GPU and its driver.
  [[nodiscard]] std::string ptx_header() const;
  /// The sweep digest over `count` inputs from `first`.
  virtual std::uint64_t sweep_digest(const Form& form, std::uint64_t first, std::uint64_t count) = 0;
  /// Compares both lanes of the paired fma with the scalar model, which runs on the GPU too.
  /// The bits of `spoil` are flipped in the instruction's `a` alone, to show that the comparison can fail.
  virtual SliceOutcome compare_fma_slice(Type type, std::uint32_t slice, std::uint32_t spoil) = 0;
};

using Gpus = std::vector<std::shared_ptr<Gpu>>;

struct Discovery {
  Gpus gpus;
  std::string why_none;
  /// Each GPU that is busy, or that this program has no code for, with the reason.
  std::vector<std::string> unusable;
};

/// Every visible GPU, or the one with this index. Having none is no error. Having some, none of which can
/// be used, is a `GpuError`: a driver too old, no code for the chip, or no GPU with that index.
Discovery discover_gpus(std::optional<std::uint64_t> index = std::nullopt);

/// The same through the driver alone, in any build, for `run_ptx` and nothing else. PTX is then written for each card's
/// own chip, or for an older one.
Discovery discover_gpus_for_ptx(std::optional<std::uint64_t> index, std::optional<Chip> older = std::nullopt);

/// The CUDA release that compiled the device code, or `none`.
std::string toolkit();

}  // namespace ptxact::gpu
