#include <atomic>
#include <bit>
#include <forward_list>
#include <future>
#include <ptxact/tensor/step.hpp>
#include <thread>

#include "elements.hpp"

namespace ptxact {
namespace {

using tensor::element;
using tensor::groups_begun;

void require_matrices(const TensorForm& form, const Matrices& matrices) {
  const auto require = [&](const void* data, const char* name, bool taken, bool needed) {
    if (data == nullptr && taken && needed) throw InputError(std::string(form.name) + " needs " + name);
    if (data != nullptr && !taken) throw InputError(std::string(form.name) + " takes no " + name);
  };
  const bool has_results = matrices.m != 0 && matrices.n != 0;
  const bool has_products = has_results && matrices.k != 0;
  require(matrices.a.data, "a", true, has_products);
  require(matrices.b.data, "b", true, has_products);
  require(matrices.d, "d", true, has_results);
  require(matrices.scale_a.data, "scale_a", form.scale_count != 0, has_products);
  require(matrices.scale_b.data, "scale_b", form.scale_count != 0, has_products);
  require(matrices.metadata.data, "metadata", form.sparse, false);
  if (matrices.m > 1 && static_cast<std::size_t>(std::abs(matrices.d_row_stride)) < matrices.n) {
    throw InputError("the rows of d overlap: d_row_stride is less than n");
  }
}

void require_valid_chunks(const TensorForm& form, const Matrices& matrices) {
  for (std::size_t row = 0; row < matrices.m; ++row) {
    for (std::size_t chunk = 0; chunk < groups_begun(matrices.k, form.chunk_width()); ++chunk) {
      if (is_valid_chunk(form, element(matrices.metadata, Type::u8, row, chunk))) continue;
      throw InputError("metadata[" + std::to_string(row) + ", " + std::to_string(chunk) + "] has no meaning for " +
                       form.name);
    }
  }
}

/// The stored half of a sparse A, and its metadata. Where a chunk has zeros to spare, it stores the first of them.
class Compressed {
 public:
  Compressed(const TensorForm& form, const Matrices& whole)
      : form_(form), whole_(whole), width_(form.chunk_width()), chunks_(groups_begun(whole.k, width_)) {
    elements_.reserve(whole.m * chunks_ * width_ / 2 * element_bytes(form.a));
    metadata_.reserve(whole.m * chunks_);
    for (std::size_t row = 0; row < whole.m; ++row) {
      for (std::size_t chunk = 0; chunk < chunks_; ++chunk) append_chunk(row, chunk * width_);
    }
  }

  [[nodiscard]] Matrices matrices() const {
    Matrices matrices = whole_;
    matrices.a = {elements_.data(), static_cast<std::ptrdiff_t>(chunks_ * width_ / 2)};
    matrices.metadata = {metadata_.data(), static_cast<std::ptrdiff_t>(chunks_)};
    return matrices;
  }

 private:
  [[nodiscard]] std::uint64_t at(std::size_t row, std::size_t k) const {
    return k < whole_.k ? element(whole_.a, form_.a, row, k) & low_bits(lane_bits(form_.a)) : 0;
  }

  [[nodiscard]] bool is_zero(std::uint64_t bits) const {
    return is_float(form_.a) ? detail::term_of(form_.a, bits).kind == detail::Term::Kind::zero : bits == 0;
  }

  void append_chunk(std::size_t row, std::size_t first) {
    unsigned quarters = 0;
    for (int i = 0; i < width_; ++i) {
      if (!is_zero(at(row, first + i))) quarters |= (width_ == 2 ? 3U : 1U) << (i * 4 / width_);
    }
    if (std::popcount(quarters) > 2) {
      throw InputError("a[" + std::to_string(row) + ", " + std::to_string(first) + "] to a[" + std::to_string(row) +
                       ", " + std::to_string(first + width_ - 1) + "] are not sparse: " + form_.name +
                       " needs zeros in " + (width_ == 8 ? "two of their four pairs" : "half of them"));
    }
    while (std::popcount(quarters) < 2) quarters |= quarters + 1;
    const unsigned chunk = std::countr_zero(quarters) | ((std::bit_width(quarters) - 1) << 2);
    metadata_.push_back(chunk);
    for (int i = 0; i < width_ / 2; ++i) {
      const std::uint64_t bits = at(row, first + partner_in_b(form_, chunk, i));
      for (int byte = 0; byte < element_bytes(form_.a); ++byte) elements_.push_back(bits >> (8 * byte));
    }
  }

  const TensorForm& form_;
  Matrices whole_;
  int width_;
  std::size_t chunks_;
  std::vector<std::uint8_t> elements_;
  std::vector<std::uint8_t> metadata_;
};

std::vector<Matrices> blocks_for_threads(const TensorForm& form, std::span<const Matrices> batch, int threads) {
  // Large blocks decode less, and small ones share out better.
  std::size_t rows = 256;
  std::size_t columns = 256;
  const auto count = [&] {
    std::size_t blocks = 0;
    for (const Matrices& whole : batch) blocks += groups_begun(whole.m, rows) * groups_begun(whole.n, columns);
    return blocks;
  };
  while (count() < std::size_t{8} * threads && rows > 32) (rows < columns ? columns : rows) /= 2;
  std::vector<Matrices> blocks;
  for (const Matrices& whole : batch) {
    for (std::size_t row = 0; row < whole.m; row += rows) {
      for (std::size_t column = 0; column < whole.n; column += columns)
        blocks.push_back(tensor::block_of(form, whole, row, column, rows, columns));
    }
  }
  return blocks;
}

void multiply_on_threads(const TensorForm& form, const TensorUnit& unit, std::span<const Matrices> batch, int most) {
  constexpr double worth_threads = 1 << 21;
  double products = 0;
  for (const Matrices& one : batch) products += static_cast<double>(one.m * one.n) * static_cast<double>(one.k);
  if (most == 1 || products < worth_threads) {
    for (const Matrices& one : batch) multiply_tile(form, unit, one);
    return;
  }
  const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  const int threads = most == 0 ? cores : std::min(most, cores);
  const std::vector<Matrices> blocks = blocks_for_threads(form, batch, threads);
  // The standard library's threads, since projects that build libptxact need no package but Highway.
  std::atomic<std::size_t> next = 0;
  const auto take_blocks = [&] {
    for (std::size_t block = next++; block < blocks.size(); block = next++) multiply_tile(form, unit, blocks[block]);
  };
  std::vector<std::future<void>> others(threads - 1);
  for (std::future<void>& other : others) other = std::async(std::launch::async, take_blocks);
  take_blocks();
  for (std::future<void>& other : others) other.get();
}

}  // namespace

void matmul_batch(const TensorForm& form, std::span<const Matrices> batch, const MatmulOptions& options) {
  const TensorUnit unit = tensor_unit(form, options.chip);
  if (options.threads < 0) throw InputError("threads must be 0, for every core, or more");
  std::forward_list<Compressed> compressed;
  std::vector<Matrices> ready;
  for (const Matrices& matrices : batch) {
    try {
      require_matrices(form, matrices);
      if (matrices.m == 0 || matrices.n == 0) continue;
      const bool is_whole = form.sparse && matrices.metadata.data == nullptr;
      if (form.sparse && !is_whole) require_valid_chunks(form, matrices);
      ready.push_back(is_whole ? compressed.emplace_front(form, matrices).matrices() : matrices);
    } catch (const InputError& error) {
      if (batch.size() == 1) throw;
      throw InputError("in product " + std::to_string(&matrices - batch.data()) + " of the batch, " + error.what());
    }
  }
  multiply_on_threads(form, unit, ready, options.threads);
}

void matmul(const TensorForm& form, const Matrices& matrices, const MatmulOptions& options) {
  matmul_batch(form, {&matrices, 1}, options);
}

}  // namespace ptxact
