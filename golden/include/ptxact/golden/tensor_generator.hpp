// The rows that `gen` writes for a tensor form. They are a pure function of version, form, seed and index, and the
// same for every chip.
#pragma once

#include <cstdint>
#include <memory>
#include <ptxact/tensor/form.hpp>

namespace ptxact::golden {

/// Versions 1 to 3 are all `aimed_case`.
inline constexpr int latest_tensor_generator = 4;

class TensorGenerator {
 public:
  TensorGenerator(const TensorForm& form, int version, std::uint64_t seed);

  /// The first rows, which are the same for every seed. Each tries one part of a unit at one position.
  [[nodiscard]] std::uint64_t directed_count() const;
  [[nodiscard]] std::uint64_t default_count() const;

  DotOperands operator()(std::uint64_t index) const;

 private:
  struct Directed;

  TensorForm form_;
  std::uint64_t seed_;
  /// Null before version 4.
  std::shared_ptr<const Directed> directed_;
};

}  // namespace ptxact::golden
