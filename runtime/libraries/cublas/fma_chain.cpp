// The catalogue's array kernel takes one step of a chain through memory. This keeps a tile of chains in registers.
#include "fma_chain.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <future>
#include <thread>

// Older x86 sets have no fused multiply-add, and SVE is no wider than NEON on the chips that have it.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cublas/fma_chain.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ptxact::cublas::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
using Vector = float;
constexpr Index lanes = 1;
HWY_INLINE Vector load_vector(const float* from) { return *from; }
HWY_INLINE void store_vector(Vector value, float* to) { *to = value; }
HWY_INLINE Vector step(Vector a, float b, Vector sum) { return std::fma(a, b, sum); }
#else
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> tag;
using Vector = hn::Vec<decltype(tag)>;
constexpr Index lanes = hn::MaxLanes(tag);
HWY_INLINE Vector load_vector(const float* from) { return hn::LoadU(tag, from); }
HWY_INLINE void store_vector(Vector value, float* to) { hn::StoreU(value, tag, to); }
HWY_INLINE Vector step(Vector a, float b, Vector sum) { return hn::MulAdd(a, hn::Set(tag, b), sum); }
#endif

/// As many as the registers hold: AVX2 has 16, and the others 32.
constexpr Index vectors = lanes == 8 ? 2 : 4;
constexpr Index tile_rows = vectors * lanes;
/// A block of A stays in the second-level cache, and a strip of B in the first.
constexpr Index block_depth = 256;
constexpr Index block_rows = 256;
constexpr Index block_columns = 340 * chain_columns;

void add_tile(const float* a, const float* b, Index depth, float* sums, Index stride) {
  Vector tile[chain_columns * vectors];
#pragma GCC unroll 24
  for (Index i = 0; i < chain_columns * vectors; ++i)
    tile[i] = load_vector(sums + (i / vectors * stride) + (i % vectors * lanes));
  for (Index k = 0; k < depth; ++k, a += tile_rows, b += chain_columns) {
#pragma GCC unroll 24
    for (Index i = 0; i < chain_columns * vectors; ++i)
      tile[i] = step(load_vector(a + (i % vectors * lanes)), b[i / vectors], tile[i]);
  }
#pragma GCC unroll 24
  for (Index i = 0; i < chain_columns * vectors; ++i)
    store_vector(tile[i], sums + (i / vectors * stride) + (i % vectors * lanes));
}

/// Into strips of `Height` rows, each column after column. The last strip is filled up with zeros.
template <Index Height>
void pack(const Matrix& matrix, float* to) {
  const Index down = matrix.row_stride * Index{sizeof(float)};
  const Index across = matrix.column_stride * Index{sizeof(float)};
  for (Index top = 0; top < matrix.rows; top += Height) {
    const Index height = std::min(Height, matrix.rows - top);
    const std::byte* from = matrix.at(top, 0);
    if (height < Height) std::fill_n(to, Height * matrix.columns, 0.0F);
    for (Index k = 0; k < matrix.columns; ++k, from += across, to += Height) {
      if (height == Height && matrix.row_stride == 1) {
        std::memcpy(to, from, Height * sizeof(float));
      } else {
        for (Index i = 0; i < height; ++i) std::memcpy(to + i, from + (i * down), sizeof(float));
      }
    }
  }
}

void add_chains(const Matrix& a, const Matrix& b, const Matrix& sums) {
  const Index most_depth = std::min(block_depth, a.columns);
  const auto packed_a = hwy::AllocateAligned<float>((std::min(block_rows, a.rows) + tile_rows) * most_depth);
  const auto packed_b = hwy::AllocateAligned<float>((std::min(block_columns, b.columns) + chain_columns) * most_depth);
  if (!packed_a || !packed_b) throw std::bad_alloc();
  for (Index left = 0; left < b.columns; left += block_columns) {
    const Index width = std::min(block_columns, b.columns - left);
    for (Index k = 0; k < a.columns; k += block_depth) {
      const Index depth = std::min(block_depth, a.columns - k);
      pack<chain_columns>(b.block(k, left, depth, width).transposed(), packed_b.get());
      for (Index top = 0; top < a.rows; top += block_rows) {
        const Index height = std::min(block_rows, a.rows - top);
        pack<tile_rows>(a.block(top, k, height, depth), packed_a.get());
        for (Index j = 0; j < width; j += chain_columns) {
          for (Index i = 0; i < height; i += tile_rows) {
            add_tile(&packed_a[i * depth], &packed_b[j * depth], depth,
                     reinterpret_cast<float*>(sums.at(top + i, left + j)), sums.column_stride);
          }
        }
      }
    }
  }
}

}  // namespace ptxact::cublas::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ptxact::cublas {
namespace {

HWY_EXPORT(add_chains);

/// The program may have set the CPU to flush, to trap or to round another way.
class DefaultFloatState {
 public:
  DefaultFloatState() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;
  ~DefaultFloatState() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

void add_fma_chains(const Matrix& a, const Matrix& b, const Matrix& sums, int threads) {
  constexpr double worth_a_thread = 1 << 22;
  const double products = static_cast<double>(a.rows * b.columns) * static_cast<double>(a.columns);
  if (products == 0) return;
  const double most = threads != 0 ? threads : std::max(1U, std::thread::hardware_concurrency());
  const auto parts = static_cast<Index>(std::clamp(products / worth_a_thread, 1.0, most));
  const bool by_rows = a.rows > b.columns;
  const Index length = by_rows ? a.rows : b.columns;
  const Index unit = by_rows ? chain_rows : chain_columns;
  const Index share = (((length - 1) / (parts * unit)) + 1) * unit;
  const auto add_part = [&](Index first) {
    const DefaultFloatState state;
    const Index count = std::min(share, length - first);
    HWY_DYNAMIC_DISPATCH(add_chains)
    (by_rows ? a.block(first, 0, count, a.columns) : a, by_rows ? b : b.block(0, first, b.rows, count),
     by_rows ? sums.from(first, 0) : sums.from(0, first));
  };
  std::vector<std::future<void>> others;
  for (Index first = share; first < length; first += share)
    others.push_back(std::async(std::launch::async, add_part, first));
  add_part(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace ptxact::cublas
#endif
