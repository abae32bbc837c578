// Vectors for a whole tensor core: every operand and result of one instruction after another.
#pragma once

#include <cstdint>
#include <filesystem>
#include <ptxact/golden/vector_gen.hpp>
#include <span>
#include <string>
#include <string_view>

namespace ptxact::golden {

inline constexpr std::uint64_t default_tile_count = 256;

/// `order` is `matrices`, a line for each tile; `fragments`, a line for each thread; or `elements`, an ordinary vector
/// file of the same tiles. `options.count` counts instructions. The file appears whole or not at all.
void generate_tiles(std::span<const std::string> forms, std::string_view order, const GenOptions& options,
                    const std::filesystem::path& output);

}  // namespace ptxact::golden
