// Many cases of one form, laid out as the array kernels and the GPU take them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ptxact/array.hpp>
#include <ptxact/lanes.hpp>
#include <span>
#include <vector>

namespace ptxact::golden {

/// Those of a sparse tensor form with block scales.
inline constexpr int max_row_sources = 6;

/// An array of words of one width. An unused source has width 0, and reads as zeros. One of over 64 bits is reached
/// through its `bytes`.
class Column {
 public:
  Column() : Column(Shape{}) {}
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
  [[nodiscard]] std::span<std::byte> bytes(std::size_t i) { return {&bytes_[i * width_], width_}; }
  [[nodiscard]] std::span<const std::byte> bytes(std::size_t i) const { return {&bytes_[i * width_], width_}; }

  std::uint64_t operator[](std::size_t i) const {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes_[i * width_], sizeof(word));
    return width_ >= sizeof(word) ? word : word & ~(~std::uint64_t{0} << (8 * width_));
  }

  void set(std::size_t i, std::uint64_t value) {
    std::byte* const place = &bytes_[i * width_];
    if (width_ == 4) {
      std::memcpy(place, &value, 4);
    } else if (width_ == 2) {
      std::memcpy(place, &value, 2);
    } else if (width_ == 8) {
      std::memcpy(place, &value, 8);
    } else if (width_ < 8) {
      std::memcpy(place, &value, width_);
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
  explicit Batch(std::span<const Shape> shapes, std::size_t size = 0) {
    for (std::size_t i = 0; i < sources.size(); ++i) sources[i] = Column(i < shapes.size() ? shapes[i] : Shape{}, size);
  }
  explicit Batch(const Form& form, std::size_t size = 0) : Batch(form.source, size) {}

  void resize(std::size_t size) {
    for (Column& source : sources) source.resize(size);
  }
  [[nodiscard]] std::size_t size() const { return sources[0].size(); }

  // These three are for scalar forms.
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

  std::array<Column, max_row_sources> sources;
};

/// Resizes `results` to the batch and fills it through the array kernels.
inline void emulate(const Form& form, const Batch& batch, Column& results) {
  results.resize(batch.size());
  evaluate_arrays(form, batch.data(), results.data(), batch.size());
}

}  // namespace ptxact::golden
