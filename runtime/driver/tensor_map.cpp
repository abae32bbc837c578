// The descriptors of tensor copies. As NVIDIA's driver does, these calls take one that is not aligned.
#include <ptxact/executor/tensor_map.hpp>

#include "state.hpp"

namespace ptxact::runtime {

using executor::device_address;
using executor::TensorMap;

PTXACT_API Result cuTensorMapEncodeTiled(TensorMap* map, int type, unsigned rank, void* first,
                                         const std::uint64_t* sizes, const std::uint64_t* strides, const unsigned* box,
                                         const unsigned* steps, int interleave, int swizzle, int promotion, int fill) {
  return guarded([&] {
    require(strides != nullptr);  // Even at rank 1, which has none.
    at(map) = executor::encode_tiled(
        device().settings.chip,
        {type, rank, device_address(first), sizes, strides, steps, interleave, swizzle, promotion, fill}, box);
  });
}

PTXACT_API Result cuTensorMapEncodeIm2col(TensorMap* map, int type, unsigned rank, void* first,
                                          const std::uint64_t* sizes, const std::uint64_t* strides,
                                          const int* lower_corner, const int* upper_corner, unsigned channels,
                                          unsigned pixels, const unsigned* steps, int interleave, int swizzle,
                                          int promotion, int fill) {
  return guarded([&] {
    at(map) = executor::encode_im2col(
        device().settings.chip,
        {type, rank, device_address(first), sizes, strides, steps, interleave, swizzle, promotion, fill}, lower_corner,
        upper_corner, channels, pixels);
  });
}

/// The driver makes an ordinary im2col map, with no corners in height and depth. The instruction alone has the mode.
PTXACT_API Result cuTensorMapEncodeIm2colWide(TensorMap* map, int type, unsigned rank, void* first,
                                              const std::uint64_t* sizes, const std::uint64_t* strides, int lower_width,
                                              int upper_width, unsigned channels, unsigned pixels,
                                              const unsigned* steps, int interleave, int mode, int swizzle,
                                              int promotion, int fill) {
  if (mode != 0 && mode != 1) return Result::invalid_value;
  const int lower_corner[] = {lower_width, 0, 0};
  const int upper_corner[] = {upper_width, 0, 0};
  return cuTensorMapEncodeIm2col(map, type, rank, first, sizes, strides, lower_corner, upper_corner, channels,
                                 mode == 1 && pixels - 1 >= 1024 ? 128 : pixels, steps, interleave, swizzle, promotion,
                                 fill);
}

PTXACT_API Result cuTensorMapReplaceAddress(TensorMap* map, void* first) {
  return guarded([&] { executor::replace_address(at(map), device_address(first)); });
}

}  // namespace ptxact::runtime
