// Which lane a `shfl` reads.
#pragma once

#include <cstdint>

namespace ptxact::executor {

enum class Shuffle : std::uint8_t { up, down, butterfly, index };

struct ShuffleSource {
  /// The reader's own, if the one that it names is out of range.
  int lane = 0;
  bool in_range = false;
};

constexpr ShuffleSource shuffle_source(Shuffle mode, int lane, std::uint32_t b, std::uint32_t c) {
  const int offset = static_cast<int>(b & 31);
  const int segment = static_cast<int>((c >> 8) & 31);
  const int bound = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
  const int named = mode == Shuffle::up          ? lane - offset
                    : mode == Shuffle::down      ? lane + offset
                    : mode == Shuffle::butterfly ? lane ^ offset
                                                 : (lane & segment) | (offset & ~segment);
  const bool in_range = mode == Shuffle::up ? named >= bound : named <= bound;
  return {in_range ? named : lane, in_range};
}

}  // namespace ptxact::executor
