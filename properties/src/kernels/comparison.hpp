// Runs generated programs on two sides, and shrinks the first that they disagree on.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ptxact/gpu/gpu.hpp>
#include <string>
#include <vector>

#include "programs.hpp"

namespace ptxact::properties::kernels {

using Output = std::vector<std::uint64_t>;

struct Side {
  std::string name;
  /// The output of each kernel. It is empty for one whose bits the executor cannot prove.
  std::function<std::vector<Output>(std::span<const KernelText>)> run;
};

/// These two need no ptxas: they run the likeliest reading of every program.
Side fast_side(Chip chip);
Side plain_side(Chip chip);
/// The executor as users run it, with the ptxas of a driver such as `580.178.04 (CUDA 13.0)`.
Side proving_side(Chip chip, std::string_view driver);
Side gpu_side(gpu::Gpu& gpu);

/// The first lines of a module for the chip.
std::string header_for(Chip chip);

/// Program `number` of a seed is always the same one.
Script draw_script(std::uint64_t seed, Theme theme, std::uint64_t number);

struct Drawn {
  std::uint64_t number;
  KernelText kernel;
};

struct Comparison {
  /// The first program on which the sides disagree, or null.
  const Drawn* difference = nullptr;
  /// How many the first side refused.
  std::uint64_t unproven = 0;
};

struct Trial {
  Side first;
  Side second;
  Theme theme;
  Chip chip;
  std::uint64_t seed;

  /// The number of the next program to draw.
  std::uint64_t next = 0;

  /// The next `count` programs.
  std::vector<Drawn> draw(std::uint64_t count);

  /// Several threads may call it at once.
  Comparison compare(std::span<const Drawn> programs) const;

  /// The lines of a report on such a program, shrunk.
  std::vector<std::string> report_on(const Drawn& program) const;
};

std::uint64_t digest_of(const Output& output);

}  // namespace ptxact::properties::kernels
