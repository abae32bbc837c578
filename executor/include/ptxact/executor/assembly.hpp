// A module's PTX, and how ptxas, NVIDIA's assembler, makes machine code of it. A kernel's bits depend on both.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::executor {

/// Of the CUDA Toolkit.
struct Release {
  int major = 0;
  int minor = 0;

  friend auto operator<=>(Release, Release) = default;
};

/// `12.9`.
std::string name_of(Release release);
std::optional<Release> parse_release(std::string_view text);

/// Machine code is only ever compared, so a hash stands for it.
using CodeHash = std::array<std::uint64_t, 2>;
/// By the name of a cubin's section.
using CodeHashes = std::map<std::string, CodeHash>;

struct Assembly {
  /// Nothing for PTX that the driver compiles.
  std::optional<Release> release;
  /// Such as `sm_90a`. Empty for the chip's own.
  std::string target;
  /// Such as `--fmad false`.
  std::string options;
  /// Where a cubin does not record its options: those that it may have had, and the code that the right ones make.
  std::vector<std::string> possible_options;
  CodeHashes code;
  /// How many each kernel of the cubin takes, for each thread.
  std::map<std::string, std::uint32_t> registers;
};

struct PtxImage {
  std::string text;
  Assembly assembly;
};

/// What the user has said about ptxas.
struct PtxasSettings {
  /// False runs the PTX as it is written.
  bool rewrites = true;
  /// In place of the one that built the code.
  std::optional<Release> release;
  /// False never runs ptxas, and so leaves open what only it can settle.
  bool may_run = true;
  /// Installs a ptxas that is needed and was not found, where `scripts/cuda-env` does.
  std::function<void(Release)> fetch;
};

}  // namespace ptxact::executor
