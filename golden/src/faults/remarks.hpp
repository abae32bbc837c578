// Whose units differ from NVIDIA's by design, for the faults that stand for those differences.
#pragma once

#include <string_view>

namespace ptxact::golden::remarks {

inline constexpr std::string_view default_nan = "RISC-V units, whose only NaN is that one";
inline constexpr std::string_view ieee_nan = "IEEE 754 units, which pass a NaN on";
inline constexpr std::string_view x86_nan = "x86 units, whose default NaN is negative";
inline constexpr std::string_view ieee_e4m3 =
    "units whose e4m3 is laid out like an IEEE 754 format; NVIDIA's has no infinity and reaches 448";
inline constexpr std::string_view riscv = "RISC-V units";
inline constexpr std::string_view x86 = "x86 units";
inline constexpr std::string_view arm = "Arm units";
inline constexpr std::string_view cpu = "RISC-V, Arm and x86 units";

}  // namespace ptxact::golden::remarks
