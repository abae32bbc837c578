// Our atoms and packed types in `cute::gemm` and with `cutlass::Array`, and the packed types' operators in device code.
// .ci/stages/targets runs this under `ptxact emulate`. It passes on an sm_90 GPU as well.
#include <cstdio>
#include <cstring>
#include <ptxact/cutlass.hpp>
#include <ptxact/mma.hpp>
#include <random>

namespace {

using cute::Int;

int failures = 0;

void expect(bool holds, const char* what) {
  if (!holds) ++failures;
  std::printf("%s: %s\n", holds ? "ok" : "WRONG", what);
}

template <class T>
T* managed(int count) {
  T* data = nullptr;
  if (cudaMallocManaged(&data, count * sizeof(T)) != cudaSuccess) std::abort();
  return data;
}

constexpr int m = 16;
constexpr int n = 16;
constexpr int k = 32;

/// D = A x B + D, with A m by k and B n by k.
template <class Atom, class A, class B, class D>
__host__ __device__ void multiply(int thread, const A* a, const B* b, D* d) {
  const auto mma = cute::make_tiled_mma(Atom{});
  const auto slice = mma.get_slice(thread);
  const auto matrix = [](auto* data, auto rows, auto columns) {
    return cute::make_tensor(data, cute::make_layout(cute::make_shape(rows, columns), cute::LayoutRight{}));
  };
  const auto left = matrix(a, Int<m>{}, Int<k>{});
  const auto right = matrix(b, Int<n>{}, Int<k>{});
  auto sums = slice.partition_C(matrix(d, Int<m>{}, Int<n>{}));
  auto a_registers = slice.partition_fragment_A(left);
  auto b_registers = slice.partition_fragment_B(right);
  auto d_registers = slice.make_fragment_C(sums);
  cute::copy(slice.partition_A(left), a_registers);
  cute::copy(slice.partition_B(right), b_registers);
  cute::copy(sums, d_registers);
  cute::gemm(mma, a_registers, b_registers, d_registers);
  cute::copy(d_registers, sums);
}

template <class Atom, class A, class B, class D>
__global__ void multiply_kernel(const A* a, const B* b, D* d) {
  // Volta's atom takes eight threads, but the whole warp must issue it. The other copies repeat its work.
  constexpr int threads = size(typename cute::MMA_Traits<Atom>::ThrID{});
  multiply<Atom>(threads == 8 ? threadIdx.x & 19 : threadIdx.x, a, b, d);
}

/// The elements are small integers, so the sums are exact and any that is misplaced shows.
template <class Atom, bool OnDevice>
void check_gemm(const char* name) {
  using Traits = cute::MMA_Traits<Atom>;
  using A = typename Traits::ValTypeA;
  using B = typename Traits::ValTypeB;
  using D = typename Traits::ValTypeD;
  auto* const a = managed<A>(m * k);
  auto* const b = managed<B>(n * k);
  auto* const d = managed<D>(m * n);
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  int left[m * k];
  int right[n * k];
  for (int i = 0; i < m * k; ++i) a[i] = A(left[i] = static_cast<int>(random() % 9) - 4);
  for (int i = 0; i < n * k; ++i) b[i] = B(right[i] = static_cast<int>(random() % 9) - (std::is_unsigned_v<B> ? 0 : 4));
  for (int i = 0; i < m * n; ++i) d[i] = D(i);
  if constexpr (OnDevice) {
    multiply_kernel<Atom><<<1, size(typename Traits::ThrID{}) == 1 ? 1 : 32>>>(a, b, d);
  } else {
    multiply<Atom>(0, a, b, d);
  }
  bool right_everywhere = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; i < m * n; ++i) {
    int sum = i;
    for (int j = 0; j < k; ++j) sum += left[(i / n * k) + j] * right[(i % n * k) + j];
    right_everywhere = right_everywhere && d[i] == D(sum);
  }
  expect(right_everywhere, name);
}

template <class T>
struct Results {
  T quotient;
  T negated;
  T stepped;
  T fused;
  unsigned order;
};

template <class T>
__host__ __device__ void operate(const T& a, const T& b, Results<T>& results) {
  results.quotient = a / b;
  results.negated = -a;
  results.stepped = a;
  ++results.stepped;
  cute::fma(results.fused, a, b, -b);
  results.order = (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b);
}

template <class T>
__global__ void operate_kernel(const T* operands, Results<T>* results) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  operate(operands[i], operands[i + 1], results[i]);
}

template <class T>
void check_operators(const char* name) {
  constexpr int count = 16384;
  auto* const operands = managed<T>(count + 1);
  auto* const results = managed<Results<T>>(count);
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i <= count; ++i)
    operands[i] = ptxact::from_bits<T>(random() % 4 == 0 ? random() & 0x80008000 : random());
  operate_kernel<<<count / 256, 256>>>(operands, results);
  bool agrees = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; i < count; ++i) {
    Results<T> host{};
    operate(operands[i], operands[i + 1], host);
    agrees = agrees && std::memcmp(&host, &results[i], (4 * sizeof(T)) + sizeof(unsigned)) == 0;
  }
  expect(agrees, name);
}

void check_arrays() {
  using Halves = cutlass::Array<cutlass::half_t, 2>;
  const auto x = ptxact::from_bits<ptxact::half2>(0x3c013c01);
  const Halves theirs = x;
  expect(ptxact::to_bits(ptxact::fma(theirs, x, ptxact::from_bits<Halves>(0xbc02bc02))) == 0x00100010,
         "an Array of two is a register");

  cutlass::Array<ptxact::half2, 3> pairs;
  pairs.clear();
  pairs[1] = {-1, 4};
  const auto clamped = cutlass::maximum<decltype(pairs)>()(pairs, ptxact::half2(2));
  expect(clamped[0] == ptxact::half2(2) && clamped[1] == ptxact::half2{2, 4}, "an Array of pairs");

  const cutlass::Array<float, 2> wide{2051.F, -2051.F};
  const auto cut =
      cutlass::NumericArrayConverter<ptxact::half, float, 2, cutlass::FloatRoundStyle::round_toward_zero>()(wide);
  expect(ptxact::to_bits(cut) == 0xe8016801, "a conversion toward zero");
}

}  // namespace

int main() {
  check_gemm<ptxact::SM61_DP4A, false>("dp4a on the host");
  check_gemm<ptxact::SM61_DP2A, false>("dp2a.lo on the host");
  check_gemm<cute::UniversalFMA<ptxact::half2>, false>("half2 on the host");
  check_gemm<ptxact::Dp2aHi<std::int16_t, std::uint8_t>, true>("dp2a.hi");
  check_gemm<ptxact::SM70_8x8x4_F32F16F16F32_TN, true>("m8n8k4");
  check_gemm<ptxact::SM80_16x8x16_F16F16F16F16_TN, true>("f16");
  check_gemm<ptxact::SM80_16x8x8_F32TF32TF32F32_TN, true>("tf32");
  check_gemm<ptxact::SM80_8x8x4_F64F64F64F64_TN, true>("f64");
  check_gemm<ptxact::SM89_16x8x32_F32E4M3E4M3F32_TN, true>("e4m3");
  check_operators<ptxact::half>("half's operators");
  check_operators<ptxact::half2>("half2's operators");
  check_operators<ptxact::bfloat162>("bfloat162's operators");
  check_operators<ptxact::float2>("float2's operators");
  check_arrays();
  return failures == 0 ? 0 : 1;
}
