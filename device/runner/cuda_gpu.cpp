#include "cuda_gpu.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/lookup.hpp>
#include <utility>
#include <vector>

#include "cuda_calls.hpp"
#include "driver_gpu.hpp"

namespace ptxact::gpu {
namespace {

constexpr std::size_t bytes_per_case = (max_sources + 1) * sizeof(std::uint64_t);
constexpr std::size_t transfer_cases = std::size_t{1} << 18;
constexpr std::size_t sweep_cases = std::size_t{1} << 23;
constexpr std::size_t digest_threads = std::size_t{1} << 18;
/// Results start as this, so that a kernel which does not run cannot pass on an earlier one's.
constexpr int poison = 0xcd;

/// Where the sources and then the result of `count` cases lie in one buffer.
struct Layout {
  Layout(const Form& form, std::size_t count) : result_bytes(count * form.result.bits() / 8) {
    for (int i = 0; i < max_sources; ++i) {
      source_offset[i] = result_offset;
      result_offset += (count + 7) / 8 * form.source[i].bits();  // Whole groups of 8 keep every array aligned.
    }
  }

  std::size_t source_offset[max_sources]{};
  std::size_t result_offset = 0;
  std::size_t result_bytes;
};

/// What one call needs. Each thread has its own, so one's transfers overlap the others' work.
struct Workspace {
  Stream stream = create_stream();
  PinnedMemory host = allocate_pinned(transfer_cases * bytes_per_case);
  DeviceMemory device = allocate_device(transfer_cases * bytes_per_case);

  void upload(std::size_t bytes) const {
    check(cudaMemcpyAsync(device.get(), host.get(), bytes, cudaMemcpyHostToDevice, stream.get()), "copying to the GPU");
  }

  void download(std::size_t offset, std::size_t bytes, void* destination) const {
    check(cudaMemcpyAsync(host.get() + offset, device.get() + offset, bytes, cudaMemcpyDeviceToHost, stream.get()),
          "copying from the GPU");
    check(cudaStreamSynchronize(stream.get()), "running a kernel");
    std::memcpy(destination, host.get() + offset, bytes);
  }

  /// Lays out `count` cases in `memory`, and poisons their results.
  KernelArrays prepare(std::byte* memory, const Form& form, std::size_t count) const {
    const Layout layout(form, count);
    check(cudaMemsetAsync(memory + layout.result_offset, poison, layout.result_bytes, stream.get()),
          "poisoning the results");
    KernelArrays arrays{.result = memory + layout.result_offset, .count = static_cast<std::uint32_t>(count)};
    for (int i = 0; i < max_sources; ++i) arrays.source[i] = memory + layout.source_offset[i];
    return arrays;
  }
};

/// Compiled on first use, by one thread.
struct LazyModule {
  std::mutex mutex;
  std::optional<Module> module;
};

/// Neighbours in the catalogue share a module, since the driver takes far longer to start on one than to add a kernel.
constexpr int forms_per_module = 16;

class CudaGpu final : public DriverGpu {
 public:
  using DriverGpu::DriverGpu;

  void run(const Form& form, const Arrays& arrays) override {
    transfer(form, arrays, [&](const KernelArrays& on_gpu, cudaStream_t stream) { launch_twin(form, on_gpu, stream); });
  }

  void run_kernel(Kernel kernel, const Form& form, const Arrays& arrays) override {
    transfer(form, arrays, [&](const KernelArrays& on_gpu, cudaStream_t stream) {
      launch_threads(kernel, on_gpu.count, stream, on_gpu);
    });
  }

  std::uint64_t sweep_digest(const Form& form, std::uint64_t first, std::uint64_t count) override {
    const std::scoped_lock one_sweep_at_a_time(sweep_mutex_);
    std::uint64_t digest = 0;
    with_workspace([&](const Workspace& space) {
      if (!sweep_memory_) sweep_memory_ = allocate_device(sweep_cases * bytes_per_case);
      cudaStream_t stream = space.stream.get();
      check(cudaMemsetAsync(space.device.get(), 0, sizeof(digest), stream), "clearing the digest");
      for (std::uint64_t done = 0; done < count; done += sweep_cases) {
        const KernelArrays arrays =
            space.prepare(sweep_memory_.get(), form, std::min<std::size_t>(sweep_cases, count - done));
        const auto start = static_cast<std::uint32_t>(first + done);
        launch_threads(sweep_operands_kernel(), arrays.count, stream, form, arrays, start);
        launch_twin(form, arrays, stream);
        launch_threads(sweep_terms_kernel(), digest_threads, stream, form, arrays, start, space.device.get());
      }
      space.download(0, sizeof(digest), &digest);
    });
    return digest;
  }

  SliceOutcome compare_fma_slice(Type type, std::uint32_t slice, std::uint32_t spoil) override {
    constexpr unsigned long long none = ~0ULL;
    SliceTally tally{0, none};
    with_workspace([&](const Workspace& space) {
      std::memcpy(space.host.get(), &tally, sizeof(tally));
      space.upload(sizeof(tally));
      for (std::uint32_t part = 0; part < fma_slice_parts; ++part) {
        launch_threads(fma_slice_kernel(type), fma_slice_threads, space.stream.get(), slice, part, spoil,
                       space.device.get());
      }
      space.download(0, sizeof(tally), &tally);
    });
    if (tally.first_mismatch == none) return {tally.inputs};
    const auto paired = [&](int shift) -> std::uint64_t {
      return (((tally.first_mismatch >> shift) & 0xffff) * 0x10001) ^ 0x80000000;
    };
    return {tally.inputs, Operands{paired(32), paired(16), paired(0)}};
  }

 private:
  template <class Launch>
  void transfer(const Form& form, const Arrays& arrays, Launch launch) {
    with_workspace([&](const Workspace& space) {
      for (std::size_t done = 0; done < arrays.count; done += transfer_cases) {
        const Arrays part = part_of(form, arrays, done, std::min(transfer_cases, arrays.count - done));
        const Layout layout(form, part.count);
        for (int i = 0; i < form.source_count; ++i) {
          std::memcpy(space.host.get() + layout.source_offset[i], part.source[i],
                      detail::bytes_of(form.source[i], part.count));
        }
        space.upload(layout.result_offset);
        launch(space.prepare(space.device.get(), form, part.count), space.stream.get());
        space.download(layout.result_offset, layout.result_bytes, part.result);
      }
    });
  }

  void launch_twin(const Form& form, KernelArrays arrays, cudaStream_t stream) {
    const int group = form.index / forms_per_module;
    std::unique_lock lock(modules_mutex_);
    LazyModule& lazy = twins_[group];
    lock = std::unique_lock(lazy.mutex, std::defer_lock);
    lock.lock();
    if (!lazy.module) {
      std::string text = ptx_header();
      for (const Form& entry : all_forms()) {
        if (entry.index / forms_per_module == group) text += twin_kernels(variants_of(entry), info().target());
      }
      lazy.module.emplace(text);
    }
    const Module& module = *lazy.module;
    lock.unlock();
    void* arguments[] = {&arrays};
    module.launch(twin_kernel_name(form),
                  {(arrays.count + threads_per_block - 1) / threads_per_block, threads_per_block}, stream, arguments);
  }

  template <class Use>
  void with_workspace(Use use) {
    check(cudaSetDevice(info().index), "selecting the GPU");
    std::unique_ptr<Workspace> space;
    {
      const std::scoped_lock lock(pool_mutex_);
      if (!idle_.empty()) {
        space = std::move(idle_.back());
        idle_.pop_back();
      }
    }
    if (!space) space = std::make_unique<Workspace>();
    use(*space);
    const std::scoped_lock lock(pool_mutex_);
    idle_.push_back(std::move(space));
  }

  std::mutex pool_mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
  std::mutex modules_mutex_;
  std::map<int, LazyModule> twins_;
  std::mutex sweep_mutex_;
  DeviceMemory sweep_memory_;
};

}  // namespace

std::shared_ptr<Gpu> open_gpu(GpuInfo info) { return std::make_shared<CudaGpu>(std::move(info)); }

}  // namespace ptxact::gpu
