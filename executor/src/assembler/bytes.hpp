// Reads parts of GPU code, which may be damaged.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <ptxact/error.hpp>
#include <string_view>

namespace ptxact::executor::assembler {

inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw InputError(fmt::format("damaged GPU code: {} takes {} bytes at offset {}, and there are only {} in all", what,
                                 size, offset, bytes.size()));
  }
  return bytes.substr(offset, size);
}

template <class T>
T read(std::string_view bytes, std::uint64_t offset, std::string_view what) {
  T value;
  std::ranges::copy(slice(bytes, offset, sizeof(T), what), reinterpret_cast<char*>(&value));
  return value;
}

inline std::string_view up_to_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

}  // namespace ptxact::executor::assembler
