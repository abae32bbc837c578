#pragma once

#include <cstdint>
#include <filesystem>
#include <ptxact/golden/vector_reader.hpp>
#include <vector>

namespace ptxact::golden::detail {

inline constexpr std::uint64_t max_results_apart = std::uint64_t{1} << 26;

/// Reads the operands of one form from `vectors`, and as many results, in the same order, from `results`. The rows'
/// lines are those of `results`. Returns their number.
std::uint64_t read_with_results(const std::filesystem::path& vectors, const std::filesystem::path& results,
                                const ReadOptions& options, const VectorSink& sink);

}  // namespace ptxact::golden::detail
