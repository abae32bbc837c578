// Registers as people read and type them.
#pragma once

#include <cstdint>
#include <ptxact/form.hpp>
#include <string>
#include <string_view>

namespace ptxact::golden {

/// `0x` and the register at full width.
std::string hex_text(Shape shape, std::uint64_t bits);

/// A short decimal that reads back as this lane, or `inf`, `-inf` or `nan`.
std::string lane_text(Type type, std::uint64_t bits);

/// The lanes from lane 0 up: `1.5,-2`.
std::string lanes_text(Shape shape, std::uint64_t bits);

/// Both: `0xc0003e00 (1.5,-2)`.
std::string describe(Shape shape, std::uint64_t bits);

/// Reads `0x` bits, or lane values from lane 0 up. A decimal is rounded once, to nearest even.
/// Throws `InputError` for anything else, and for a value outside the lane's range.
std::uint64_t parse_register(Shape shape, std::string_view text);

}  // namespace ptxact::golden
