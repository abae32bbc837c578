// Built with nvcc for sm_90, this prints the lines of recorded_atoms.txt.
#include <cstdio>
#include <exception>
#include <ptxact/tensor/model.hpp>

#include "atom_probe.cuh"

/// The model compiles as device code too.
__global__ void model_on_device(ptxact::TensorForm form, ptxact::TensorUnit unit, ptxact::DotOperands* operands) {
  operands->c = ptxact::evaluate(form, unit, *operands);
}

int main() try { std::fputs(atom_probe::report().c_str(), stdout); } catch (const std::exception& error) {
  std::fprintf(stderr, "atom_probe: %s\n", error.what());
  return 1;
}
