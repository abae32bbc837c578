// The headers that are not comments. Each is written beside the code that reads it.
#pragma once

#include <cstdint>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/golden/vector_format.hpp>
#include <string>
#include <string_view>

namespace ptxact::golden::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

std::string npy_header(const RowForm& form, std::uint64_t count);

std::string json_header(const RowForm& form, const Metadata& metadata, std::uint64_t count);

}  // namespace ptxact::golden::detail
