// Calls every intrinsic, and prints a digest of each one's results. nvcc builds this against CUDA's headers and
// a C++ compiler against ours, and the two must print the same.
//
// `cuda_proof FILE` also writes each result to FILE, as 8 bytes, in the order of the lines and then of the cases.

#include <cstdio>
#include <fstream>
#include <ptxact/detail/sweep_inputs.hpp>
#include <vector>

#include "../../../examples/cuda/support.cuh"
#include "constant_probes.cuh"
#include "fast_probes.cuh"
#include "float_probes.cuh"
#include "half_probes.cuh"
#include "integer_probes.cuh"
#include "narrow_probes.cuh"
#include "thread_probes.cuh"

namespace {

constexpr unsigned every_16_bits = 65536;
constexpr unsigned sample = 8192;
constexpr unsigned few = 1024;

class Proof {
 public:
  explicit Proof(const char* dump_path) {
    if (dump_path == nullptr) return;
    dump_.exceptions(std::ios::failbit | std::ios::badbit);
    dump_.open(dump_path, std::ios::binary);
  }

  void run(const char* group, void (*kernel)(Buffers), unsigned cases) {
    const DeviceArray names{std::vector<ProbeName>(max_probes)};
    const DeviceArray results{std::vector<std::uint64_t>(std::size_t{max_probes} * cases)};
    ptxact::launch(kernel, dim3(cases / 64 / 8, 4, 2), dim3(4, 8, 2), ptxact::SharedBytes{64 * sizeof(Cell)},
                   {operands_.data(), cells_.data(), names.data(), results.data(), cases});
    const std::vector<std::uint64_t> all_results = results.to_host();
    const std::uint64_t* next = all_results.data();
    for (const ProbeName& name : names.to_host()) {
      if (name.text[0] == '\0') break;
      if (dump_.is_open()) dump_.write(reinterpret_cast<const char*>(next), cases * sizeof(*next)).flush();
      unsigned long long hash = 0;
      for (unsigned i = 0; i < cases; ++i) hash = ptxact::detail::mix(hash + *next++ + 1);
      std::printf("%016llx %u %s: %s\n", hash, cases, group, name.text);
    }
  }

 private:
  static std::vector<Operands> make_operands() {
    OperandSource source;
    std::vector<Operands> operands(every_16_bits);
    for (unsigned i = 0; i < sample; ++i) operands[i] = source.next();
    return operands;
  }

  DeviceArray<Operands> operands_{make_operands()};
  DeviceArray<Cell> cells_{std::vector<Cell>(every_16_bits)};
  std::ofstream dump_;
};

template <void (*Group)(Probes&)>
__global__ void kernel(Buffers buffers) {
  Probes probes(buffers);
  Group(probes);
}

}  // namespace

#define RUN_NARROW_TYPES(fp, name) \
  proof.run(#name, kernel<narrow_types<__nv_##fp##_##name, __nv_##fp##x2_##name, __nv_##fp##x4_##name>>, sample)

int main(int argc, char** argv) try {
  Proof proof(argc > 1 ? argv[1] : nullptr);
  proof.run("types", kernel<types>, few);
  proof.run("constants", kernel<constants>, few);
  proof.run("half", kernel<float16_arithmetic<half>>, sample);
  proof.run("half", kernel<float16_operators<half>>, sample);
  proof.run("half", kernel<half_conversions>, sample);
  proof.run("half", kernel<every_half>, every_16_bits);
  proof.run("bf16", kernel<float16_arithmetic<nv_bfloat16>>, sample);
  proof.run("bf16", kernel<float16_operators<nv_bfloat16>>, sample);
  proof.run("bf16", kernel<bfloat16_conversions>, sample);
  proof.run("bf16", kernel<every_bfloat16>, every_16_bits);
  proof.run("f32", kernel<floats>, sample);
  proof.run("f32x2", kernel<float_pairs>, sample);
  proof.run("fast", kernel<fast_functions>, sample);
  proof.run("f64", kernel<doubles>, sample);
  proof.run("integer", kernel<integers>, sample);
  proof.run("integer", kernel<packed_integers>, sample);
  proof.run("narrow", kernel<narrow_conversions>, sample);
  RUN_NARROW_TYPES(fp8, e4m3);
  RUN_NARROW_TYPES(fp8, e5m2);
  RUN_NARROW_TYPES(fp8, e8m0);
  RUN_NARROW_TYPES(fp6, e2m3);
  RUN_NARROW_TYPES(fp6, e3m2);
  RUN_NARROW_TYPES(fp4, e2m1);
  proof.run("warp", kernel<warps>, few);
  proof.run("block", kernel<blocks>, few);
  proof.run("global", kernel<atomics<false>>, sample);
  proof.run("shared", kernel<atomics<true>>, sample);
} catch (const std::exception& error) {
  std::fprintf(stderr, "cuda_proof: %s\n", error.what());
  return 1;
}
