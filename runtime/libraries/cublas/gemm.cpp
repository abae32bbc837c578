#include "gemm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

namespace ptxact::cublas {
namespace {

/// The depth that shares an f32 scale, and after which sm_89 and sm_90 move FP8 sums out of the tensor core.
constexpr Index long_block = 128;

Index begun(Index count, Index unit) { return (count + unit - 1) / unit; }
bool is_fp8(Type type) { return type == Type::e4m3 || type == Type::e5m2; }
bool is_microscaled(ScaleMode mode) { return mode == ScaleMode::block16_ue4m3 || mode == ScaleMode::block32_ue8m0; }
bool has_long_blocks(ScaleMode mode) { return mode == ScaleMode::vector128 || mode == ScaleMode::block128x128; }

Type sum_type(Compute compute) {
  switch (compute) {
    using enum Compute;
    case f16:
    case f16_pedantic: return Type::f16;
    case f32:
    case f32_pedantic:
    case f32_fast_f16:
    case f32_fast_bf16:
    case f32_fast_tf32: return Type::f32;
    case f64:
    case f64_pedantic: return Type::f64;
    case s32:
    case s32_pedantic: return Type::s32;
  }
  refuse(fmt::format("cublasComputeType_t {}", static_cast<int>(compute)));
}

/// What f32 operands are rounded to.
Type fast_type(Compute compute) {
  if (compute == Compute::f32_fast_f16) return Type::f16;
  if (compute == Compute::f32_fast_bf16) return Type::bf16;
  const char* const allowed = std::getenv("NVIDIA_TF32_OVERRIDE");
  return compute == Compute::f32_fast_tf32 && (allowed == nullptr || *allowed != '0') ? Type::tf32 : Type::f32;
}

bool is_legal(Element a, Element b, Element d, Type sum) {
  if (is_fp8(a.type) || a.type == Type::e2m1) {
    const bool pair = is_fp8(a.type) ? is_fp8(b.type) && (a.type == Type::e4m3 || b.type == Type::e4m3) : a == b;
    return pair && sum == Type::f32 && is_float(d.type) && d.type != Type::f64 && !d.complex;
  }
  if (a != b || a.complex != d.complex) return false;
  if (sum == Type::s32) return a.type == Type::s8 && !is_float(d.type);
  if (sum != Type::f32) return a.type == sum && d.type == sum;
  return a.type != Type::f64 && a.type != Type::s32 && (d.type == Type::f32 || (d == a && a.type != Type::s8));
}

Matrix open_f32(const void* address, Index count = 1) { return vector_operand({Type::f32}, address, count).open(); }

/// FP4 comes two to a byte along k, and `matmul` takes one.
Matrix unpacked(const Matrix& matrix, Lanes& storage) {
  if (matrix.element.type != Type::e2m1) return matrix;
  storage = Lanes(Type::e2m1, matrix.rows * matrix.columns);
  const Matrix result = storage.as_matrix(matrix.columns, matrix.rows).transposed();
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index k = 0; k < matrix.columns; ++k) {
      const Index place = (row * matrix.row_stride) + (k * matrix.column_stride);
      *result.at(row, k) = (matrix.data[place / 2] >> (place % 2 * 4)) & std::byte{15};
    }
  }
  return result;
}

/// Block scales come in tiles of 128 rows by 4 blocks, in which rows 32 apart lie together.
Matrix untiled(const void* address, Index batch, Index rows, Index blocks, Lanes& storage) {
  const Index across = begun(blocks, 4);
  const Index size = begun(rows, 128) * across * 512;
  const Matrix tiled = Operand{{{Type::u8}, size, 1}, address, size}.open(batch);
  storage = Lanes(Type::u8, rows * blocks);
  const Matrix result = storage.as_matrix(rows, blocks);
  for (Index block = 0; block < blocks; ++block) {
    for (Index row = 0; row < rows; ++row) {
      const Index tile = (row / 128 * across) + (block / 4);
      *result.at(row, block) = tiled.data[(tile * 512) + (row % 32 * 16) + (row % 128 / 32 * 4) + (block % 4)];
    }
  }
  return result;
}

/// A scale for each row of A, or each column of B, in one long block.
Lanes long_block_scales(const Scale& scale, Index rows, Index blocks, Index block) {
  if (scale.mode == ScaleMode::vector128)
    return load(open_f32(scale.address, rows * blocks).block(block * rows, 0, rows, 1)).real;
  const Index stride = 4 * begun(blocks, 4);
  const Matrix scales = open_f32(scale.address, ((begun(rows, long_block) - 1) * stride) + blocks);
  Lanes lanes(Type::f32, rows);
  for (Index row = 0; row < rows; ++row)
    copy(scales.cell((row / long_block * stride) + block, 0), lanes.as_matrix(rows, 1).cell(row, 0));
  return lanes;
}

Sums sum_in_long_blocks(const Gemm& gemm, const Summing& summing, const Matrix& a, const Matrix& b) {
  const Index blocks = begun(a.columns, long_block);
  Numbers total{Lanes(Type::f32, a.rows * b.columns)};
  for (Index block = 0; block < blocks; ++block) {
    const Index k = block * long_block;
    const Index depth = std::min(long_block, a.columns - k);
    const Numbers part =
        load(sum_products(a.block(0, k, a.rows, depth), b.block(k, 0, depth, b.columns), summing).matrix);
    if (!has_long_blocks(gemm.scale_a.mode)) {
      total = total + part;
      continue;
    }
    Lanes of_a = long_block_scales(gemm.scale_a, a.rows, blocks, block);
    Lanes of_b = long_block_scales(gemm.scale_b, b.columns, blocks, block);
    const Numbers scales = load(of_a.as_matrix(a.rows, 1).repeated(b.columns)) *
                           load(of_b.as_matrix(b.columns, 1).repeated(a.rows).transposed());
    total = fma(part, scales, total);
  }
  Sums sums{std::move(total.real)};
  sums.matrix = sums.storage.as_matrix(a.rows, b.columns);
  return sums;
}

Sums sums_of(const Gemm& gemm, const Summing& summing, Index batch) {
  const Matrix a = gemm.a.open(batch);
  const Matrix b = gemm.b.open(batch);
  if (is_microscaled(gemm.scale_a.mode)) {
    const Index blocks = begun(a.columns, gemm.scale_a.mode == ScaleMode::block16_ue4m3 ? 16 : 32);
    Lanes storage[4];
    return sum_products(unpacked(a, storage[0]), unpacked(b.transposed(), storage[1]).transposed(), summing,
                        untiled(gemm.scale_a.address, batch, a.rows, blocks, storage[2]),
                        untiled(gemm.scale_b.address, batch, b.columns, blocks, storage[3]).transposed());
  }
  const bool leaves_the_core = is_fp8(a.element.type) && !gemm.fast_accumulation && summing.chip.sm < 100;
  if (leaves_the_core || has_long_blocks(gemm.scale_a.mode)) return sum_in_long_blocks(gemm, summing, a, b);
  return sum_products(a, b, summing);
}

Numbers f32(double value) { return {constant(Type::f32, value)}; }

/// GELU is x/2 (1 + tanh(p x (1 + q x^2))). It and its slope are rounded in the steps that give an H100's bits.
constexpr double gelu_p = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_q = 0.044715;

Numbers gelu_tanh(const Numbers& x) {
  return {compute("tanh.approx", (f32(gelu_p) * x * fma(f32(gelu_q) * x, x, f32(1))).real)};
}

Numbers gelu(const Numbers& x, bool for_16_bits) {
  const Numbers half = f32(0.5) * x;
  return for_16_bits ? fma(half, gelu_tanh(x), half) : half * (f32(1) + gelu_tanh(x));
}

Numbers gelu_slope(const Numbers& x) {
  const Numbers tanh = gelu_tanh(x);
  const Numbers inner_slope = fma(x * f32(3 * gelu_p * gelu_q), x, f32(gelu_p));
  return fma(f32(0.5), f32(1) + tanh, f32(0.5) * x * (fma(-tanh, tanh, f32(1)) * inner_slope));
}

/// It keeps a NaN.
Lanes relu(const Lanes& x) { return compute(x.type == Type::f32 ? "max.NaN" : "max", x, constant(x.type, 0)); }

/// What follows the sums of one matrix, a column at a time.
class Epilogue {
 public:
  Epilogue(const Gemm& gemm, Index batch)
      : gemm_(gemm), alpha_(gemm.alpha.read(batch)), beta_(gemm.beta.read(batch)), d_(gemm.d.open_result(batch)) {
    if (!beta_.is_zero()) c_ = gemm.c.open(batch);
    if (has(epilogue::auxiliary)) auxiliary_ = gemm.auxiliary.open(batch);
    if (has(epilogue::bias)) bias_ = load(gemm.bias.open(batch));
    alpha_ = scaled(scaled(alpha_, gemm.scale_a), gemm.scale_b);
    if (is_fp8(c_.element.type)) beta_ = scaled(beta_, gemm.scale_c);
  }

  /// As in BLAS, A and B are not read if alpha is 0.
  bool needs_sums() const { return !alpha_.is_zero() && gemm_.a.shape.columns != 0; }

  void finish_column(const Numbers& sums, Index column) {
    Numbers x = before_activation(sums, column);
    if (has(epilogue::auxiliary) && has(epilogue::gelu)) {
      write(x, auxiliary_.column(column), gemm_.scale_auxiliary, gemm_.greatest_auxiliary, greatest_auxiliary_);
    }
    if (has(epilogue::auxiliary) && has(epilogue::relu)) write_mask(x.real, auxiliary_.at(0, column));
    if (has(epilogue::relu)) x.real = relu(x.real);
    if (has(epilogue::gelu)) x = gelu(x, has_16_bits());
    if (has(epilogue::relu_gradient | epilogue::gelu_gradient) && has_16_bits())
      x.real = convert(convert(std::move(x.real), d_.element.type), Type::f32);
    if (has(epilogue::relu_gradient)) apply_mask(x.real, auxiliary_.at(0, column));
    if (has(epilogue::gelu_gradient)) x = x * gelu_slope(load(auxiliary_.column(column)));
    if (has(epilogue::bias_gradient)) bias_ = column == 0 ? x : bias_ + x;
    write(x, d_.column(column), gemm_.scale_d, gemm_.greatest_d, greatest_d_);
  }

  void finish(Index batch) const {
    if (has(epilogue::bias_gradient)) store(bias_, gemm_.bias.open(batch));
    if (has(epilogue::bias_gradient_of_a)) store(sum_rows(gemm_.a.open(batch)), gemm_.bias.open(batch));
    if (has(epilogue::bias_gradient_of_b)) store(sum_rows(gemm_.b.open(batch).transposed()), gemm_.bias.open(batch));
    const auto keep_greatest = [&](double greatest, const void* address) {
      if (address == nullptr) return;
      store(f32(std::max(greatest, batch == 0 ? 0 : load(open_f32(address)).real.value(0))), open_f32(address));
    };
    keep_greatest(greatest_d_, gemm_.greatest_d);
    keep_greatest(greatest_auxiliary_, gemm_.greatest_auxiliary);
  }

 private:
  bool has(unsigned part) const { return (gemm_.epilogue & part) != 0; }
  bool has_16_bits() const { return lane_bits(d_.element.type) == 16; }

  static Numbers scaled(const Numbers& x, const Scale& scale) {
    return scale.address != nullptr && scale.mode == ScaleMode::scalar ? x * load(open_f32(scale.address)) : x;
  }

  Numbers before_activation(const Numbers& sums, Index column) const {
    Numbers x{convert(sums.real, alpha_.real.type), sums.imaginary};
    if (gemm_.scale_a.mode == ScaleMode::outer_vector) {
      x = x * load(open_f32(gemm_.scale_a.address, d_.rows)) *
          load(open_f32(gemm_.scale_b.address, d_.columns).cell(column, 0));
    }
    if (beta_.is_zero()) return has(epilogue::bias) ? fma(alpha_, x, bias_) : alpha_ * x;
    Numbers c = load(c_.column(column));
    c.real = convert(std::move(c.real), beta_.real.type);
    x = fma(alpha_, x, beta_ * c);
    return has(epilogue::bias) ? x + bias_ : x;
  }

  static void write(const Numbers& x, const Matrix& to, const Scale& scale, const void* wants_greatest,
                    double& greatest) {
    if (wants_greatest != nullptr) {
      const Lanes sizes = magnitudes(x);
      greatest = std::max(greatest, sizes.value(place_of_extreme(sizes)));
    }
    is_fp8(to.element.type) ? store(scaled(x, scale), to) : store(x, to);
  }

  void write_mask(const Lanes& x, std::byte* mask) const {
    std::fill_n(mask, begun(d_.rows, 8), std::byte{0});
    for (Index i = 0; i < d_.rows; ++i) {
      const bool passes = std::isnan(x.value(i)) ? !has_16_bits() : x.value(i) >= 0;
      mask[i / 8] |= std::byte{passes} << (i % 8);
    }
  }

  void apply_mask(Lanes& x, const std::byte* mask) const {
    const Matrix column = x.as_matrix(d_.rows, 1);
    for (Index i = 0; i < d_.rows; ++i) {
      if ((mask[i / 8] >> (i % 8) & std::byte{1}) == std::byte{0})
        std::fill(column.at(i, 0), column.at(i + 1, 0), std::byte{0});
    }
  }

  const Gemm& gemm_;
  Numbers alpha_, beta_;
  /// Or its gradient so far.
  Numbers bias_;
  Matrix c_, d_, auxiliary_;
  double greatest_d_ = 0;
  double greatest_auxiliary_ = 0;
};

void run(const Gemm& gemm, const Summing& summing, Index batch) {
  const Matrix& shape = gemm.d.shape;
  Epilogue epilogue(gemm, batch);
  Sums sums{{Type::f32, shape.rows}};
  sums.matrix = sums.storage.as_matrix(shape.rows, 1).repeated(shape.columns);
  if (epilogue.needs_sums()) sums = sums_of(gemm, summing, batch);
  for (Index column = 0; column < shape.columns; ++column)
    epilogue.finish_column(load(sums.matrix.column(column)), column);
  epilogue.finish(batch);
}

void require_known_scales(const Gemm& gemm) {
  const ScaleMode a = gemm.scale_a.mode;
  const ScaleMode b = gemm.scale_b.mode;
  for (const Scale& scale : {gemm.scale_a, gemm.scale_b}) {
    require(scale.mode >= ScaleMode::scalar && scale.mode <= ScaleMode::block128x128);
  }
  require(a == b || (has_long_blocks(a) && has_long_blocks(b)), Status::not_supported);
  for (const Scale& scale : {gemm.scale_c, gemm.scale_d, gemm.scale_auxiliary}) {
    if (scale.mode != ScaleMode::scalar) refuse("a block scale of C, D or the auxiliary matrix");
  }
  if (gemm.c.shape.element.type == Type::e2m1 || gemm.d.shape.element.type == Type::e2m1) refuse("an FP4 result");
}

}  // namespace

Element factor_element(Compute compute, Element c) { return {sum_type(compute), c.complex}; }

Summing plan(const Gemm& gemm) {
  const Element a = gemm.a.shape.element;
  const Element b = gemm.b.shape.element;
  const Type sum = sum_type(gemm.compute);
  require(gemm.batches >= 0);
  require_known_scales(gemm);
  require(is_legal(a, b, gemm.d.shape.element, sum), Status::not_supported);
  if ((gemm.epilogue & ~epilogue::bias) != 0) require(sum != Type::f64 && !a.complex, Status::not_supported);

  Summing summing{.chip = chip()};
  if (is_fp8(a.type) || a.type == Type::e2m1) {
    std::optional<Type> scale;
    if (is_microscaled(gemm.scale_a.mode))
      scale = gemm.scale_a.mode == ScaleMode::block16_ue4m3 ? Type::ue4m3 : Type::ue8m0;
    require(scale || a.type != Type::e2m1, Status::not_supported);
    summing.form = tensor_form_for(summing.chip, a.type, b.type, sum, scale);
    if (!summing.form)
      refuse(fmt::format("an FP8 or FP4 product with these scales on {}", ptxact::name_of(summing.chip)));
    return summing;
  }
  require(gemm.scale_a.mode == ScaleMode::scalar, Status::not_supported);
  const Type input = a.type == Type::f32 ? fast_type(gemm.compute) : a.type;
  const bool pedantic = gemm.compute == Compute::f16_pedantic || gemm.compute == Compute::f32_pedantic;
  if (!pedantic && (input == Type::f16 || input == Type::bf16 || input == Type::tf32)) {
    summing.form = tensor_form_for(summing.chip, input, input, sum);
  }
  return summing;
}

void submit(void* stream, const Gemm& gemm) {
  const Summing summing = plan(gemm);
  if (gemm.d.shape.rows == 0 || gemm.d.shape.columns == 0) return;
  submit(stream, [gemm, summing] {
    for (Index batch = 0; batch < gemm.batches; ++batch) run(gemm, summing, batch);
  });
}

}  // namespace ptxact::cublas
