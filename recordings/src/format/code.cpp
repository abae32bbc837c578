#include "code.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ptxact::recordings {

std::vector<executor::PtxImage> ptx_of(const CodeOf<std::string_view>& code, Chip chip) {
  std::vector<executor::PtxImage> images;
  if (code.inputs.empty()) {
    images = executor::ptx_for(chip, code.image);
  } else if (!code.is_linked_by_driver) {
    images = executor::ptx_for(chip, code.image, code.inputs);
  } else {
    for (const std::string_view input : code.inputs)
      std::ranges::move(executor::ptx_for(chip, input), std::back_inserter(images));
  }
  if (images.size() == 1 && !code.source.empty()) images[0].text = code.source;
  for (executor::PtxImage& image : images) {
    if (code.optimization_level && !image.assembly.release)
      image.assembly.options += fmt::format(" -O{}", *code.optimization_level);
  }
  return images;
}

}  // namespace ptxact::recordings
