// Many cases of one form, laid out as the array kernels and the GPU take them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ptxact/array.hpp>
#include <ptxact/lanes.hpp>
#include <vector>

namespace ptxact::golden {

/// An array of registers of one width. An unused source has width 0, and reads as zeros.
class Column {
 public:
  explicit Column(Shape shape, std::size_t size = 0) : width_(shape.bits() / 8) { resize(size); }

  void resize(std::size_t size) {
    size_ = size;
    bytes_.resize((size * width_) + sizeof(std::uint64_t));  // The slack lets every read be one whole word.
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Bytes a register.
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::byte* data() { return bytes_.data(); }
  [[nodiscard]] const std::byte* data() const { return bytes_.data(); }

  std::uint64_t operator[](std::size_t i) const {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes_[i * width_], sizeof(word));
    return width_ == 0 ? 0 : word & low_bits(8 * static_cast<int>(width_));
  }

  void set(std::size_t i, std::uint64_t value) {
    std::byte* const place = &bytes_[i * width_];
    if (width_ == 4) {
      std::memcpy(place, &value, 4);
    } else if (width_ == 2) {
      std::memcpy(place, &value, 2);
    } else if (width_ == 8) {
      std::memcpy(place, &value, 8);
    } else if (width_ == 1) {
      std::memcpy(place, &value, 1);
    }
  }

  friend bool operator==(const Column& x, const Column& y) {
    return x.size_ == y.size_ && x.width_ == y.width_ && std::memcmp(x.data(), y.data(), x.size_ * x.width_) == 0;
  }

 private:
  std::size_t width_;
  std::size_t size_ = 0;
  std::vector<std::byte> bytes_;
};

/// The sources of many cases.
struct Batch {
  explicit Batch(const Form& form, std::size_t size = 0)
      : sources{Column(form.source[0], size), Column(form.source[1], size), Column(form.source[2], size),
                Column(form.source[3], size), Column(form.source[4], size)} {}

  void resize(std::size_t size) {
    for (Column& source : sources) source.resize(size);
  }
  [[nodiscard]] std::size_t size() const { return sources[0].size(); }
  Operands operator[](std::size_t i) const {
    return {sources[0][i], sources[1][i], sources[2][i], sources[3][i], sources[4][i]};
  }
  void set(std::size_t i, const Operands& operands) {
    sources[0].set(i, operands.a);
    sources[1].set(i, operands.b);
    sources[2].set(i, operands.c);
    sources[3].set(i, operands.d);
    sources[4].set(i, operands.e);
  }
  [[nodiscard]] std::array<const void*, max_sources> data() const {
    return {sources[0].data(), sources[1].data(), sources[2].data(), sources[3].data(), sources[4].data()};
  }

  std::array<Column, max_sources> sources;
};

/// Resizes `results` to the batch and fills it through the array kernels.
inline void emulate(const Form& form, const Batch& batch, Column& results) {
  results.resize(batch.size());
  evaluate_arrays(form, batch.data(), results.data(), batch.size());
}

}  // namespace ptxact::golden
