// Results and digests recorded on GPUs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/golden/vector_sections.hpp>
#include <ptxact/gpu/gpu.hpp>
#include <span>
#include <string>
#include <vector>

namespace ptxact::properties {

/// A sweep has this many blocks, of 2^28 inputs each.
inline constexpr int sweep_blocks = 16;
inline constexpr std::uint64_t block_inputs = std::uint64_t{1} << 28;

/// Sweeps cover f32x2, and forms of up to three sources whose registers have at most 32 bits, but for those that take a
/// predicate.
bool has_sweep(const Form& form);

struct Capture {
  golden::Section section;
  /// The GPU that it was recorded on.
  std::string source;
  bool composed = false;
  /// One a block, or none.
  std::vector<std::uint64_t> digests;
  Chip chip;
  /// The rows are a model's, whose hash equals one that the GPU gave.
  bool reconstructed = false;
};

/// For a scalar form: whether the recording is of the generation whose bits the emulator gives, or of the `chosen`
/// chip. Any other may differ under a caveat and still be right.
bool binds_every_bit(const Capture& capture, std::optional<Chip> chosen);

/// Reads the provenance and digests in the sections' metadata. Errors name `place`.
std::vector<Capture> captures_in(std::vector<golden::Section> sections, const std::string& place);

std::vector<Capture> read_captures(const std::filesystem::path& path);

/// The captures of golden/captures, which are built into the program.
std::span<const Capture> built_in_captures();

struct CaptureOptions {
  std::uint64_t rows = 256;
  std::uint64_t seed = 1;
  bool digests = true;
};

/// What the GPU gives for one catalogue entry that it supports, as sections of a vector file.
std::string record_capture(gpu::Gpu& gpu, const Form& entry, const CaptureOptions& options);

/// The results of a form with one 32-bit source, for these inputs.
using Measure = std::function<std::vector<std::uint32_t>(std::string_view form, const std::vector<std::uint32_t>&)>;

/// The model's header of special-function tables. Throws `GpuError` unless the model then gives every result measured.
std::string fit_approximation_tables(const Measure& measure, std::string_view source);

/// The same, measured on this GPU.
std::string record_approximation_tables(gpu::Gpu& gpu);

}  // namespace ptxact::properties
