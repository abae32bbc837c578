// Tensor forms on a GPU, live and recorded.
#include <ptxact/ptxact.h>

#include <algorithm>
#include <cstdlib>
#include <ptxact/tensor/layout.hpp>

#include "tensor.hpp"

namespace ptxact::properties {
namespace {

using golden::ElementMatrix;
using golden::TensorTile;

/// 1208 for a driver of CUDA 12.8.
int cuda_release(const gpu::GpuInfo& info) {
  const std::size_t at = info.driver.find("CUDA ");
  if (at == std::string::npos) return 0;
  char* dot = nullptr;
  const long major = std::strtol(&info.driver[at + 5], &dot, 10);
  return static_cast<int>((100 * major) + (*dot == '.' ? std::strtol(dot + 1, nullptr, 10) : 0));
}

}  // namespace

TwinOnGpu::TwinOnGpu(gpu::Gpu& gpu, const TensorForm& form)
    : gpu_(gpu), twin_(form), ptx_(twin_.ptx({gpu.info().sm})) {}

std::optional<std::string> TwinOnGpu::lack(const gpu::Gpu& gpu, const TensorForm& form) {
  const Chip chip{gpu.info().sm};
  if (!form.chips.has(chip)) return name_of(chip) + " does not have it";
  return gpu::TensorTwin::lack(form, chip, cuda_release(gpu.info()));
}

std::vector<ElementMatrix> TwinOnGpu::run(const std::vector<TensorTile>& tiles) const {
  std::vector<ElementMatrix> results(tiles.size(), ElementMatrix(form().accumulator, form().m, form().n));
  std::vector<Matrices> products(tiles.size());
  for (std::size_t i = 0; i < tiles.size(); ++i) products[i] = tiles[i].matrices(&results[i]);
  std::vector<std::byte> input = twin_.pack(products);
  std::vector<std::byte> output(twin_.output_bytes(tiles.size()));
  const gpu::Buffer buffers[] = {{input.data(), input.size()}, {output.data(), output.size(), true}};
  gpu_.run_ptx(ptx_, gpu::TensorTwin::kernel_name, {twin_.blocks(tiles.size()), twin_.threads()}, buffers);
  twin_.unpack(output, products);
  return results;
}

std::uint64_t TwinOnGpu::run_alone(const DotOperands& operands, std::size_t tile, std::size_t row,
                                   std::size_t column) const {
  TensorTile alone(form(), form().m, form().n);
  for (std::size_t i = 0; i < alone.m; ++i)
    alone.set_row(form(), i, i == row ? operands : DotOperands{.metadata = operands.metadata});
  alone.set_column(form(), column, operands);
  alone.c.set(row, column, operands.c);
  // A tile's number decides its selectors, and for Volta its threads. Both repeat after this many.
  const std::size_t period = form().scale_count != 0 ? 16 : 4;
  return run(std::vector((tile % period) + 1, alone)).back().get(row, column);
}

std::string record_tensor_capture(const TensorForm& form, gpu::Gpu& gpu, const CaptureOptions& options) {
  if (TwinOnGpu::lack(gpu, form)) return "";
  const TwinOnGpu twin(gpu, form);
  const std::size_t m = twin.form().m;
  const std::size_t n = twin.form().n;
  const golden::RowForm rows(form);
  golden::Section section{rows,
                          {{"chip", name_of(Chip{gpu.info().sm})},
                           {"source", gpu.info().name + ", " + name_of(Chip{gpu.info().sm})},
                           {"driver", gpu.info().driver},
                           {"version", ptxact_version()},
                           {"seed", std::to_string(options.seed)}},
                          golden::Batch(rows.sources(), options.rows),
                          golden::Column(rows.result(), options.rows)};
  // A row from each tile, and from another place in it each time, so that the rows have every aim and every thread.
  constexpr std::uint64_t batch = 1024;
  for (std::uint64_t first = 0; first < options.rows; first += batch) {
    std::vector<TensorTile> tiles;
    for (std::uint64_t i = first; i < std::min(first + batch, options.rows); ++i)
      tiles.push_back(golden::aimed_tile(form, options.seed, i, m, n));
    const std::vector<ElementMatrix> results = twin.run(tiles);
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      const std::size_t place = i * 37 % (m * n);
      rows.set_case(section.operands, first + i, dot_operands(form, tiles[i].matrices(), place / n, place % n));
      section.results.set(first + i, results[i].get(place / n, place % n));
    }
  }
  return golden::hex_text(section);
}

}  // namespace ptxact::properties
