#include <cstdio>
#include <exception>

#include "tensor_gemm.cuh"

namespace {

template <class Mainloop>
void report(const char* name) {
  // Neither side is a whole number of tiles.
  const tensor_gemm::Problem<Mainloop> problem{.m = 90, .n = 106, .steps = 8};
  if (!problem.can_run()) {
    std::printf("tensor_gemm, %s: skipped, since it needs code for sm_%d\n", name, Mainloop::Atom::form.chips.lowest);
    return;
  }
  problem.run();
  std::printf("tensor_gemm, %s: digest %016llx\n", name, digest(problem.d.to_host()));
}

}  // namespace

int main() try {
  report<tensor_gemm::DenseMainloop>("dense f16");
  report<tensor_gemm::Nvfp4Mainloop>("NVFP4");
} catch (const std::exception& error) {
  std::fprintf(stderr, "tensor_gemm: %s\n", error.what());
  return 1;
}
