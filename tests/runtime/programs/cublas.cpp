// Calls cuBLAS and cuBLASLt through NVIDIA's headers, and prints each check that fails. The operands are small whole
// numbers, so every order of summing has one result.
// NOLINTBEGIN(bugprone-implicit-widening-*, bugprone-multi-level-*, bugprone-random-*): small, seeded tables.
#if __has_include(<cublasLt.h>)  // The linter's toolkit has no cuBLAS.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <functional>
#include <random>
#include <vector>

namespace {

using Complex = std::complex<float>;
using Values = std::vector<float>;

int failures = 0;
cublasHandle_t blas;
const float one = 1, zero = 0, two = 2, three = 3;

#define CHECK(...) static_cast<void>((__VA_ARGS__) || (++failures, std::printf("line %d fails\n", __LINE__)))
#define OK(...) CHECK((__VA_ARGS__) == 0)

Values drawn(int count) {
  static std::minstd_rand random;
  Values values(count);
  for (float& value : values) value = static_cast<float>(random() % 5) - 2;
  return values;
}

/// It is never freed, so a temporary lasts until the stream has done with it.
template <class T = float>
struct OnDevice {
  T* data = nullptr;
  std::size_t count;

  template <class From>
  explicit OnDevice(const std::vector<From>& values) : count(values.size()) {
    const std::vector<T> converted(values.begin(), values.end());
    OK(cudaMalloc(reinterpret_cast<void**>(&data), count * sizeof(T)));
    OK(cudaMemcpy(data, converted.data(), count * sizeof(T), cudaMemcpyDefault));
  }
  template <class To = float>
  std::vector<To> read() const {
    std::vector<T> values(count);
    OK(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDefault));
    return {values.begin(), values.end()};
  }
};

template <class T = float, class Element>
std::vector<T> tabulate(int rows, int columns, Element element) {
  std::vector<T> table;
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) table.push_back(element(i, j));
  }
  return table;
}

template <class Term>
auto sum(int count, Term term) {
  decltype(term(0)) total{};
  for (int k = 0; k < count; ++k) total += term(k);
  return total;
}

bool near(const Values& a, const Values& b, float tolerance) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [=](float x, float y) { return std::abs(x - y) <= tolerance; });
}

template <class T, class Sum>
void check_gemm(cudaDataType type, cudaDataType sum_type, cublasComputeType_t compute, int m, int n, int k) {
  for (const int turns : {0, 1, 2, 3}) {
    const bool turn_a = (turns & 1) != 0, turn_b = (turns & 2) != 0;
    const Values a = drawn(m * k), b = drawn(k * n), c = drawn(m * n);
    const OnDevice<Sum> result(c);
    const Sum alpha = two, beta = three;
    OK(cublasGemmEx(blas, cublasOperation_t(turn_a), cublasOperation_t(turn_b), m, n, k, &alpha, OnDevice<T>(a).data,
                    type, turn_a ? k : m, OnDevice<T>(b).data, type, turn_b ? n : k, &beta, result.data, sum_type, m,
                    compute, CUBLAS_GEMM_DEFAULT));
    CHECK(result.read() == tabulate(m, n, [&](int i, int j) {
            return 3 * c[i + j * m] + 2 * sum(k, [&](int l) {
                                        return a[turn_a ? l + i * k : i + l * m] * b[turn_b ? j + l * n : l + j * k];
                                      });
          }));
  }
}

void check_products() {
  check_gemm<float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 270, 131, 300);
  check_gemm<float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 3, 2050, 1400);
  check_gemm<float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, 5, 7, 19);
  check_gemm<double, double>(CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, 5, 7, 19);
  check_gemm<__half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, 5, 7, 19);
  check_gemm<__nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, 5, 7, 19);
  check_gemm<signed char, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 16, 16, 32);

  // One chain of fma in rising k: any other order, or a rounded product, gives another result.
  const float tiny = 0x1p-12F;
  float dot = 0;
  OK(cublasSdot(blas, 2, OnDevice(Values{-1, 1 + tiny}).data, 1, OnDevice(Values{1, 1 + tiny}).data, 1, &dot));
  CHECK(dot == 0x1p-11F + 0x1p-24F);

  const auto complex = [](int count) {
    return tabulate<Complex>(count, 1, [](int, int) { return Complex(drawn(1)[0], drawn(1)[0]); });
  };
  const auto a = complex(12), b = complex(20);
  const OnDevice<Complex> c(std::vector<Complex>(15, NAN));
  const cuComplex alpha{1, 2}, beta{0, 0};
  const auto cu = [](Complex* data) { return reinterpret_cast<cuComplex*>(data); };
  OK(cublasCgemm(blas, CUBLAS_OP_C, CUBLAS_OP_N, 3, 5, 4, &alpha, cu(OnDevice<Complex>(a).data), 4,
                 cu(OnDevice<Complex>(b).data), 4, &beta, cu(c.data), 3));
  CHECK(c.read<Complex>() == tabulate<Complex>(3, 5, [&](int i, int j) {
          return Complex(1, 2) * sum(4, [&](int l) { return std::conj(a[l + i * 4]) * b[l + j * 4]; });
        }));
}

void check_batches_and_capture() {
  const Values a = drawn(12), b = drawn(6);
  const OnDevice on_a(a), on_b(b), strided(Values(8)), listed(Values(8));
  const Values expected = tabulate(4, 2, [&](int i, int batch) {
    return sum(3, [&](int l) { return a[batch * 6 + i % 2 + l * 2] * b[l + i / 2 * 3]; });
  });
  OK(cublasSgemmStridedBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, &one, on_a.data, 2, 6, on_b.data, 3, 0, &zero,
                               strided.data, 2, 4, 2));
  CHECK(strided.read() == expected);

  const OnDevice<float*> lists(
      std::vector{on_a.data, on_a.data + 6, on_b.data, on_b.data, listed.data, listed.data + 4});
  const OnDevice workspace(Values(1 << 20));
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamCreate(&stream));
  OK(cublasSetStream(blas, stream));
  OK(cublasSetWorkspace(blas, workspace.data, 4 << 20));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cublasSgemmBatched(blas, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 3, &one, lists.data, 2, lists.data + 2, 3, &one,
                        lists.data + 4, 2, 2));
  OK(cudaStreamEndCapture(stream, &graph));
  CHECK(listed.read() == Values(8));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, stream));
  OK(cudaGraphLaunch(executable, stream));
  CHECK(listed.read() == tabulate(8, 1, [&](int i, int) { return 2 * expected[i]; }));
  OK(cublasSetStream(blas, nullptr));
}

void check_vectors() {
  const OnDevice x(Values{3, 9, -4, 9, 0}), y(Values{1, 2, 3}), results(Values{2, 0});
  float result = 0;
  int place = 0;
  OK(cublasSnrm2(blas, 3, x.data, 2, &result));
  CHECK(result == 5);
  OK(cublasSasum(blas, 3, x.data, 2, &result));
  CHECK(result == 7);
  OK(cublasIsamax(blas, 3, x.data, 2, &place));
  CHECK(place == 2);
  OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasSaxpy(blas, 3, results.data, x.data, -2, y.data, 1));
  OK(cublasSdot(blas, 3, x.data, 2, y.data, 1, results.data + 1));
  OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
  CHECK(y.read() == Values{1, -6, 9} && results.read() == Values{2, 27});

  const OnDevice a(Values{1, 2, 3, 4, 5, 6}), turned(Values(6));
  OK(cublasSgemv(blas, CUBLAS_OP_T, 3, 2, &one, a.data, 3, y.data, 1, &two, results.data, 1));
  CHECK(results.read() == Values{20, 82});
  OK(cublasSgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, 2, 3, &two, a.data, 3, &zero, nullptr, 2, turned.data, 2));
  Values row(3);
  OK(cublasGetVector(3, 4, turned.data + 1, 2, row.data(), 1));
  CHECK(row == Values{8, 10, 12});
  CHECK(cublasSgemv(blas, CUBLAS_OP_N, 3, 2, &one, a.data, 2, y.data, 1, &two, y.data, 1) ==
        CUBLAS_STATUS_INVALID_VALUE);
}

void check_solvers() {
  constexpr int n = 4;
  Values a = drawn(n * n);
  const Values x = drawn(n * n);
  for (int i = 0; i < n; ++i) a[i + i * n] = 4;
  for (int choice = 0; choice < 8; ++choice) {
    const bool right = (choice & 1) != 0, upper = (choice & 2) != 0, turned = (choice & 4) != 0;
    const auto of_a = [&](int i, int j) {
      if (turned) std::swap(i, j);
      return (upper ? i <= j : i >= j) ? a[i + j * n] : 0;
    };
    const OnDevice b(tabulate(n, n, [&](int i, int j) {
      return sum(n, [&](int l) { return right ? x[i + l * n] * of_a(l, j) : of_a(i, l) * x[l + j * n]; }) / 2;
    }));
    OK(cublasStrsm(blas, cublasSideMode_t(right), cublasFillMode_t(upper), cublasOperation_t(turned),
                   CUBLAS_DIAG_NON_UNIT, n, n, &two, OnDevice(a).data, n, b.data, n));
    CHECK(b.read() == x);
  }

  a = {0, 2, 1, 4, 1, 1, 5, 2, 3, 0, 1, 1, 2, 7, 1, 0};
  for (const int method : {0, 1, 2}) {
    const OnDevice lu(a), b(tabulate(n, n, [&](int i, int j) {
      return sum(n, [&](int l) { return a[method == 1 ? l + i * n : i + l * n] * x[l + j * n]; });
    }));
    const OnDevice<float*> lists(std::vector{lu.data, b.data});
    const OnDevice<int> pivots(Values(n + 1, 9));
    int info = 9;
    if (method == 2) {
      OK(cublasSgelsBatched(blas, CUBLAS_OP_N, n, n, n, lists.data, n, lists.data + 1, n, &info, pivots.data + n, 1));
    } else {
      OK(cublasSgetrfBatched(blas, n, lists.data, n, pivots.data, pivots.data + n, 1));
      OK(cublasSgetrsBatched(blas, cublasOperation_t(method), n, n, lists.data, n, pivots.data, lists.data + 1, n,
                             &info, 1));
      CHECK(pivots.read() == Values{4, 3, 4, 4, 0});
    }
    CHECK(info == 0 && near(b.read(), x, 1e-4));
  }
}

template <class T>
OnDevice<T> stored(const Values& values) {
  if constexpr (std::is_same_v<T, __nv_fp4x2_e2m1>) {
    return OnDevice<T>(tabulate<float2>(static_cast<int>(values.size()) / 2, 1,
                                        [&](int i, int) { return float2{values[2 * i], values[2 * i + 1]}; }));
  } else {
    return OnDevice<T>(values);
  }
}

/// A product of k by m (transposed) and k by n, which is the one layout that every type has.
struct LtProduct {
  static constexpr int m = 128, n = 128, k = 512;
  const Values a = drawn(k * m), b = drawn(k * n);
  const Values sums =
      tabulate(m, n, [&](int i, int j) { return sum(k, [&](int l) { return a[l + i * k] * b[l + j * k]; }); });
  cublasLtMatmulDescOpaque_t description;

  void start() {
    OK(cublasLtMatmulDescInit(&description, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  }
  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    OK(cublasLtMatmulDescSetAttribute(&description, attribute, &value, sizeof(T)));
  }
  template <class T = float, class Result = float>
  Values run(float alpha = 1, cudaDataType type = CUDA_R_32F, cudaDataType result_type = CUDA_R_32F) {
    static const OnDevice workspace(Values(8 << 20));
    cublasLtMatrixLayoutOpaque_t of_a, of_b, of_c, of_d;
    OK(cublasLtMatrixLayoutInit(&of_a, type, k, m, k));
    OK(cublasLtMatrixLayoutInit(&of_b, type, k, n, k));
    OK(cublasLtMatrixLayoutInit(&of_c, sizeof(Result) == 1 ? CUDA_R_16BF : result_type, m, n, m));
    OK(cublasLtMatrixLayoutInit(&of_d, result_type, m, n, m));
    const OnDevice<Result> d(Values(m * n, NAN));
    OK(cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(blas), &description, &alpha, stored<T>(a).data, &of_a,
                      stored<T>(b).data, &of_b, &zero, nullptr, &of_c, d.data, &of_d, nullptr, workspace.data, 32 << 20,
                      nullptr));
    return d.read();
  }
  Values each(const std::function<float(float, int, int)>& change) const {
    return tabulate(m, n, [&](int i, int j) { return change(sums[i + j * m], i, j); });
  }
};

void check_epilogues() {
  LtProduct product;
  constexpr int m = LtProduct::m, n = LtProduct::n;
  const Values bias = drawn(m);
  const OnDevice on_bias(bias), gradient{Values(m)}, auxiliary(Values(m * n));
  const auto choose = [&](cublasLtEpilogue_t epilogue, float* vector) {
    product.start();
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    product.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, vector);
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, auxiliary.data);
    product.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, std::int64_t{m});
  };
  choose(CUBLASLT_EPILOGUE_RELU_AUX_BIAS, on_bias.data);
  CHECK(product.run() == product.each([&](float x, int i, int) { return std::max(x + bias[i], 0.0F); }));
  choose(CUBLASLT_EPILOGUE_DRELU_BGRAD, gradient.data);
  const Values masked = product.each([&](float x, int i, int) { return x + bias[i] >= 0 ? x : 0; });
  CHECK(product.run() == masked);
  CHECK(gradient.read() ==
        tabulate(m, 1, [&](int i, int) { return sum(n, [&](int j) { return masked[i + j * m]; }); }));

  const auto gelu = [](double x) { return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); };
  choose(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, on_bias.data);
  CHECK(near(product.run(0x1p-6), product.each([&](float x, int i, int) { return gelu(x / 64 + bias[i]); }), 2e-3));
  CHECK(auxiliary.read() == product.each([&](float x, int i, int) { return x / 64 + bias[i]; }));
  choose(CUBLASLT_EPILOGUE_DGELU, nullptr);
  CHECK(near(product.run(0x1p-6), product.each([&](float x, int i, int) {
    return x / 64 * (gelu(x / 64 + bias[i] + 1e-6) - gelu(x / 64 + bias[i] - 1e-6)) / 2e-6;
  }),
             1e-2));
}

void check_fp8_scales() {
  LtProduct product;
  constexpr int m = LtProduct::m, n = LtProduct::n, k = LtProduct::k;
  const Values scales = tabulate(2 * 4 * m, 1, [](int i, int) { return 1 << (i * 7 / 3 % 3); });
  const float* const of_b = &scales[4 * m];
  const OnDevice on_scales(scales), greatest(Values(1)), narrowing(Values{0x1p-4});
  const auto choose = [&](cublasLtMatmulMatrixScale_t a_mode, cublasLtMatmulMatrixScale_t b_mode) {
    product.start();
    product.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, on_scales.data);
    product.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, on_scales.data + 4 * m);
    product.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, a_mode);
    product.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, b_mode);
  };
  const auto run = [&] { return product.run<__nv_fp8_e4m3>(1, CUDA_R_8F_E4M3); };

  choose(CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F, CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F);
  const Values scaled = product.each([&](float x, int, int) { return x * scales[0] * of_b[0]; });
  CHECK(run() == scaled);
  product.set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, narrowing.data);
  product.set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, greatest.data);
  CHECK(product.run<__nv_fp8_e4m3, __nv_fp8_e4m3>(1, CUDA_R_8F_E4M3, CUDA_R_8F_E4M3) ==
        tabulate(m * n, 1, [&](int i, int) { return float(__nv_fp8_e4m3(scaled[i] / 16)); }));
  float most = 0;
  for (const float x : scaled) most = std::max(most, std::abs(x));
  CHECK(greatest.read() == Values{most});

  choose(CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
  CHECK(run() == product.each([&](float x, int i, int j) { return x * scales[i] * of_b[j]; }));
  choose(CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F);
  CHECK(run() == tabulate(m, n, [&](int i, int j) {
          return sum(k, [&](int l) {
            return product.a[l + i * k] * scales[i + l / 128 * m] * product.b[l + j * k] * of_b[l / 128];
          });
        }));
}

/// Scales come in tiles of 128 rows by 4 blocks, as cuBLAS's documentation lays them out.
template <class T, class Scale>
void check_block_scales(cudaDataType type, cublasLtMatmulMatrixScale_t mode, int block) {
  LtProduct product;
  constexpr int m = LtProduct::m, n = LtProduct::n, k = LtProduct::k;
  const auto powers = [&] { return tabulate(m * k / block, 1, [](int, int) { return std::exp2(drawn(1)[0]); }); };
  const Values of_a = powers(), of_b = powers();
  const auto place = [&](int row, int l) { return l / block / 4 * 512 + row % 32 * 16 + row / 32 * 4 + l / block % 4; };
  product.start();
  product.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, OnDevice<Scale>(of_a).data);
  product.set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, OnDevice<Scale>(of_b).data);
  product.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, mode);
  product.set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, mode);
  CHECK(product.run<T>(2, type) == tabulate(m, n, [&](int i, int j) {
          return 2 * sum(k, [&](int l) {
                   return product.a[l + i * k] * of_a[place(i, l)] * product.b[l + j * k] * of_b[place(j, l)];
                 });
        }));
}

}  // namespace

int main(int count, char** arguments) {
  OK(cublasCreate(&blas));
  const OnDevice x(Values(4));
  if (count > 1) {
    return *arguments[1] == 'o'
               ? (cublasSscal(blas, 5, &two, x.data, 1), cudaDeviceSynchronize() == cudaSuccess)
               : cublasSsyr(blas, CUBLAS_FILL_MODE_LOWER, 1, &two, x.data, 1, x.data, 1) != CUBLAS_STATUS_NOT_SUPPORTED;
  }
  check_products();
  check_batches_and_capture();
  check_vectors();
  check_solvers();
  check_epilogues();
  cudaDeviceProp device;
  OK(cudaGetDeviceProperties(&device, 0));
  if (device.major >= 9) check_fp8_scales();
  if (device.major >= 10) {
    check_block_scales<__nv_fp8_e4m3, __nv_fp8_e8m0>(CUDA_R_8F_E4M3, CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0, 32);
    check_block_scales<__nv_fp4x2_e2m1, __nv_fp8_e4m3>(CUDA_R_4F_E2M1, CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3, 16);
  }
  return failures;
}
#endif
// NOLINTEND(bugprone-implicit-widening-*, bugprone-multi-level-*, bugprone-random-*)
