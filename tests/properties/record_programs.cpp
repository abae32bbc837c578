// Prints properties/src/kernels/recordings.inc. Run it on an sm_90 GPU.
#include <fmt/core.h>

#include <cstdio>

#include "kernels/comparison.hpp"

int main() try {
  using namespace ptxact;
  using namespace properties::kernels;
  constexpr std::uint64_t seed = 90;
  constexpr std::uint64_t programs_a_theme = 12;
  const gpu::Discovery found = gpu::discover_gpus();
  if (found.gpus.empty() || found.gpus[0]->info().sm != default_chip.sm) throw gpu::GpuError("this needs an sm_90 GPU");
  const Side gpu = gpu_side(*found.gpus[0]);
  const Side executor = proving_side(default_chip, found.gpus[0]->info().driver);
  fmt::print("// Made by record_programs.\ninline constexpr std::string_view recording_gpu = \"{}\";\n",
             found.gpus[0]->info().label());
  fmt::print("inline constexpr Recording recordings[] = {{\n");
  for (std::size_t index = 0; index < std::size(theme_names); ++index) {
    const auto theme = static_cast<Theme>(index);
    for (std::uint64_t number = 0, recorded = 0; recorded < programs_a_theme; ++number) {
      const KernelText kernel = write_program(draw_script(seed, theme, number), theme, default_chip);
      if (executor.run({&kernel, 1})[0].empty()) continue;
      ++recorded;
      fmt::print("{{Theme::{}, {}, {:#x}, R\"({})\"}},\n", theme_names[index], kernel.output_columns,
                 digest_of(gpu.run({&kernel, 1})[0]), kernel.body);
    }
  }
  fmt::print("}};\n");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
