// Overruns and undefined values, each with its cure. The finding must match the pattern after `finds:`.
#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdint>
#include <vector>

#include "mended.hpp"

// Shared variables have no initialisers, and indices have 32 bits, as in most kernels.
// NOLINTBEGIN(bugprone-dynamic-static-initializers,bugprone-implicit-widening-of-multiplication-result)
namespace {

template <class T>
void copy_back(const T* from, std::size_t count) {
  std::vector<T> back(count);
  cudaMemcpy(back.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost);
}

template <class T>
__global__ void fill(T* to, unsigned step = 1) {
  to[threadIdx.x * step] = static_cast<T>(threadIdx.x * 0xffe9a5d7U);
}

__global__ void two_tiles(int* out, unsigned count) {
  __shared__ int keys[64], values[64];
  values[threadIdx.x] = 1;
  __syncthreads();
  for (unsigned i = threadIdx.x; i < count; i += 64) keys[i] = 2;
  __syncthreads();
  out[threadIdx.x] = keys[63 - threadIdx.x] + values[63 - threadIdx.x];
}

// finds: an overrun: a write of 4 bytes ends 4 bytes past the shared array .*keys of 256 bytes
void shared_array_into_the_next(bool is_fixed) { two_tiles<<<1, 64>>>(on_device(), is_fixed ? 64 : 65); }

__global__ void two_lists(int* out, unsigned count, unsigned mask) {
  int first[8], second[8];
  for (unsigned i = 0; i < 8; ++i) first[i & mask] = second[i & mask] = 1;
  const int* const rest = &first[2];
  out[threadIdx.x] = rest[count - 3] + second[count - 2];
}

// finds: an overrun: a read of 4 bytes ends 4 bytes past a local array of 32 bytes
void local_array_into_the_next(bool is_fixed) { two_lists<<<1, 32>>>(on_device(), is_fixed ? 8 : 9, 7); }

__global__ void store_at(char* to, const char* /*other*/, std::ptrdiff_t offset) { to[offset] = 1; }

// finds: an overrun: a write of 1 bytes .* argument 1's array of 1024 bytes
void allocation_into_another(bool is_fixed) {
  char *const x = on_device<char>(), *const y = on_device<char>();
  store_at<<<1, 1>>>(x, y, is_fixed ? 5 : y - x);
}

// finds: an overrun: a write of 4 bytes ends 4 bytes past argument 1's array of 124 bytes
void pooled_allocation_into_its_slack(bool is_fixed) {
  int* x = nullptr;
  cudaMallocAsync(&x, is_fixed ? 128 : 124, nullptr);
  fill<<<1, 32>>>(x);
}

template <class Index>
__global__ void mark_rows(char* table, Index stride) {
  table[static_cast<Index>(blockIdx.x) * stride + static_cast<Index>(blockIdx.x)] = 1;
}

// finds: a 32-bit index has overflowed on its way to byte 4294967300 .*wrapped round by block \(4, 0, 0\)
void unsigned_index_wraps(bool is_fixed) {
  char* const table = on_device<char>(std::size_t{9} << 29);
  is_fixed ? mark_rows<std::size_t><<<5, 1>>>(table, 1 << 30) : mark_rows<unsigned><<<5, 1>>>(table, 1 << 30);
}

template <class From>
__global__ void widen(float* to, const From* from) {
  to[threadIdx.x] = from[threadIdx.x];
}

// finds: an undefined value is written to global memory.*thread \(254, 0, 0\)
void last_byte_unwritten(bool is_fixed) {
  auto* const bytes = on_device<std::uint8_t>();
  fill<<<1, is_fixed ? 255 : 254>>>(bytes);
  widen<<<1, 255>>>(on_device<float>(), bytes);
}

// finds: an undefined value is written to global memory
void every_other_half_unwritten(bool is_fixed) {
  auto* const halves = on_device<std::uint16_t>();
  fill<<<1, 64>>>(halves + 1, 2);
  if (is_fixed) fill<<<1, 64>>>(halves, 2);
  widen<<<1, 128>>>(on_device<float>(), halves);
}

// finds: an undefined value is copied to the host: nothing has written 4 bytes from byte 396
void last_element_copied_to_the_host(bool is_fixed) {
  auto *const x = on_device<unsigned>(), *const y = on_device<unsigned>();
  fill<<<1, is_fixed ? 100 : 99>>>(x);
  cudaMemcpy(y, x, 800, cudaMemcpyDeviceToDevice);
  copy_back(y, 100);
}

struct Padded {
  char tag;
  double value;
  bool has_count;
  int count;
};

__global__ void make_padded(Padded* to) {
  Padded& own = to[threadIdx.x];
  own.tag = static_cast<char>(threadIdx.x);
  own.value = 1;
  own.has_count = threadIdx.x % 2 != 0;
  if (own.has_count) own.count = 2;
}
__global__ void copy_padded(Padded* to, const Padded* from) {
  __shared__ Padded staged[256];
  staged[threadIdx.x] = from[threadIdx.x];
  __syncthreads();
  to[threadIdx.x] = staged[threadIdx.x ^ 1];
}
__global__ void copy_words(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void add_counts(int* to, const Padded* from, bool asks) {
  to[threadIdx.x] = from[threadIdx.x].tag + (!asks || from[threadIdx.x].has_count ? from[threadIdx.x].count : 0);
}

// finds: an undefined value is written to global memory, in kernel add_counts
void unused_member_used_after_copies(bool is_fixed) {
  Padded *const x = on_device<Padded>(), *const y = on_device<Padded>(), *const z = on_device<Padded>();
  make_padded<<<1, 256>>>(x);
  copy_padded<<<1, 256>>>(y, x);
  copy_words<<<1, 32 * sizeof(Padded) / 4>>>(reinterpret_cast<int*>(z), reinterpret_cast<int*>(y));
  copy_back(z, 32);
  add_counts<<<1, 32>>>(on_device(), z, is_fixed);
}

struct Fields {
  unsigned kind : 4, size : 12, flag : 1, spare : 7;
};

__global__ void use_fields(int* to, unsigned zero, bool sets_flag) {
  __shared__ Fields fields[32];
  Fields& own = fields[threadIdx.x];
  own.kind = 0;
  own.size = threadIdx.x;
  if (sets_flag) own.flag = 1;
  __syncthreads();
  const Fields other = fields[threadIdx.x ^ zero];
  if (other.kind == 0 && other.flag != 0) to[other.size] = 1;
}
__global__ void clear_field(Fields* fields) { fields[threadIdx.x].size = 0; }

// finds: an undefined value decides a branch
void one_bit_field_unset(bool is_fixed) {
  clear_field<<<1, 32>>>(on_device<Fields>());
  use_fields<<<1, 32>>>(on_device(), 0, is_fixed);
}

/// Each row of the product depends on that row of A alone.
__global__ void multiply_rows(float* to, const __half* from, unsigned filled, unsigned stored) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __half a[256], b[256];
  __shared__ __align__(32) float d[256];
  for (unsigned i = threadIdx.x; i < 256; i += 32) b[i] = 1;
  if (from != nullptr) __pipeline_memcpy_async(a + 8 * threadIdx.x, from + 8 * threadIdx.x, 16);
  for (unsigned i = threadIdx.x; from == nullptr && i < filled * 16; i += 32) a[i] = 1;
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  fragment<matrix_a, 16, 16, 16, __half, row_major> of_a;
  fragment<matrix_b, 16, 16, 16, __half, row_major> of_b;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  load_matrix_sync(of_a, a, 16);
  load_matrix_sync(of_b, b, 16);
  for (int round = 0; round < 2; ++round) mma_sync(sums, of_a, of_b, sums);
  store_matrix_sync(d, sums, 16, mem_row_major);
  __syncthreads();
  for (unsigned i = threadIdx.x; i < stored * 16; i += 32) to[i] = d[i];
}

// finds: an undefined value is written to global memory.*read .* at `wmma.load.a
void unfilled_row_of_a_product(bool is_fixed) {
  multiply_rows<<<1, 32>>>(on_device<float>(), nullptr, 9, is_fixed ? 9 : 10);
}

// finds: an undefined value is written to global memory.*read .* at `wmma.load.a
void unwritten_row_copied_into_a_product(bool is_fixed) {
  auto* const rows = on_device<__half>();
  cudaMemset(rows, 0, 9 * 16 * sizeof(__half));
  multiply_rows<<<1, 32>>>(on_device<float>(), rows, 0, is_fixed ? 9 : 10);
}

/// After the transposition, each register holds one half of row 6 and one of row 7.
__global__ void transpose_rows(__half* to, bool takes_high) {
  __shared__ uint4 rows[8];
  if (threadIdx.x < 7) rows[threadIdx.x] = {};
  __syncwarp();
  unsigned pair = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1];"
               : "=r"(pair)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(rows + threadIdx.x % 8)))
               : "memory");
  const __half2 twice = __hadd2(reinterpret_cast<__half2&>(pair), reinterpret_cast<__half2&>(pair));
  to[threadIdx.x] = takes_high ? twice.y : twice.x;
}

// finds: an undefined value is written to global memory.*at `ldmatrix.*used by block \(0, 0, 0\), thread \(3, 0, 0\)
void half_of_a_register(bool is_fixed) { transpose_rows<<<1, 32>>>(on_device<__half>(), !is_fixed); }

__global__ void store_tile(const __grid_constant__ CUtensorMap map) {
  __shared__ __align__(128) float tile[8][32];
  for (int row = 0; row < 5; ++row) tile[row][threadIdx.x] = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x != 0) return;
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(&map),
      "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile)))
      : "memory");
}

// finds: an undefined value is written to global memory.*cp.async.bulk.tensor
void unfilled_row_within_the_tensor(bool is_fixed) {
  const cuuint64_t sizes[] = {32, is_fixed ? 5U : 6U}, pitch = 128;
  const cuuint32_t box[] = {32, 8}, steps[] = {1, 1};
  CUtensorMap map;
  auto* const tensor = on_device<float>();
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, tensor, sizes, &pitch, box, steps, {}, {}, {}, {});
  store_tile<<<1, 32>>>(map);
  copy_back(tensor, 160);
}

}  // namespace
// NOLINTEND(bugprone-dynamic-static-initializers,bugprone-implicit-widening-of-multiplication-result)

int main(int count, char** words) {
  return run_named(
      count, words,
      {CASE(shared_array_into_the_next), CASE(local_array_into_the_next), CASE(allocation_into_another),
       CASE(pooled_allocation_into_its_slack), CASE(unsigned_index_wraps), CASE(last_byte_unwritten),
       CASE(every_other_half_unwritten), CASE(last_element_copied_to_the_host), CASE(unused_member_used_after_copies),
       CASE(one_bit_field_unset), CASE(unfilled_row_of_a_product), CASE(unwritten_row_copied_into_a_product),
       CASE(half_of_a_register), CASE(unfilled_row_within_the_tensor)});
}
