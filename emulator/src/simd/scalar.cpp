// The kernels of last resort: loops over the scalar model. They take any count.
#include <cstring>
#include <ptxact/model.hpp>

#include "sweep_loops.hpp"
#include "targets.hpp"

namespace ptxact::simd {
namespace {

void evaluate_blocks(const Form& form, const detail::Arrays& arrays) {
  const std::size_t result_bytes = form.result.bits() / 8;
  for (std::size_t i = 0; i < arrays.count; ++i) {
    Operands operands;
    for (int source = 0; source < form.source_count; ++source) {
      const std::size_t bytes = form.source[source].bits() / 8;
      std::memcpy(&operands[source], static_cast<const std::byte*>(arrays.source[source]) + (i * bytes), bytes);
    }
    const std::uint64_t result = evaluate(form, operands);
    std::memcpy(static_cast<std::byte*>(arrays.result) + (i * result_bytes), &result, result_bytes);
  }
}

}  // namespace

constinit const detail::Kernels scalar_kernels{"scalar", evaluate_blocks, evaluate_blocks, fill_sweep_source,
                                               sum_sweep_terms};

}  // namespace ptxact::simd
