#include <algorithm>
#include <ptxact/array.hpp>
#include <ptxact/detail/kernels.hpp>
#include <ptxact/detail/sweep.hpp>

namespace ptxact::detail {

std::uint64_t sweep_digest(const Form& form, std::uint64_t first, std::uint64_t count) {
  return sweep_digest(form, first, count, [&form](const void* a, const void* b, const void* c, void* d, std::size_t n) {
    evaluate_array(form, a, b, c, d, n);
  });
}

std::uint64_t sweep_digest(const Form& form, std::uint64_t first, std::uint64_t count, const ArrayFunction& evaluate) {
  // All four arrays stay in a 32 KB first-level cache.
  constexpr std::size_t piece_bytes = 4096;
  alignas(64) std::byte sources[3][piece_bytes]{};
  alignas(64) std::byte results[piece_bytes]{};
  const std::uint64_t piece = piece_bytes / (form.result.bits() == 64 ? 8 : 4);

  const Kernels& kernels = runnable_kernels().front();
  std::uint64_t digest = 0;
  for (std::uint64_t done = 0; done < count; done += piece) {
    const auto start = static_cast<std::uint32_t>(first + done);
    const std::size_t size = std::min(piece, count - done);
    for (int i = 0; i < form.source_count; ++i) kernels.fill_sweep_source(form, i, start, size, sources[i]);
    evaluate(sources[0], sources[1], sources[2], results, size);
    digest += kernels.sum_sweep_terms(form, start, size, results);
  }
  return digest;
}

}  // namespace ptxact::detail
