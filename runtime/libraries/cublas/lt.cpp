// cuBLASLt: descriptors, and the matmul that they describe. There is one algorithm, which needs no workspace.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "gemm.hpp"
#include "handle.hpp"

namespace ptxact::cublas {
namespace {

struct Attribute {
  int id;
  std::size_t bytes;
  std::int64_t initial = 0;
};

namespace layout {
constexpr Attribute type{0, 4}, order{1, 4}, rows{2, 8}, columns{3, 8}, leading{4, 8}, batches{5, 4, 1},
    batch_stride{6, 8}, batch_mode{8, 4};
constexpr Attribute all[] = {type, order, rows, columns, leading, batches, batch_stride, batch_mode};
}  // namespace layout

namespace product {
constexpr Attribute compute{0, 4}, factor_type{1, 4}, pointer_mode{2, 4}, turn_a{3, 4}, turn_b{4, 4}, turn_c{5, 4},
    fill{6, 4, 2}, epilogue{7, 4, 1}, bias{8, 8}, bias_stride{10, 8}, auxiliary{11, 8}, auxiliary_leading{12, 8},
    auxiliary_stride{13, 8}, alpha_stride{14, 8}, multiprocessors{15, 4}, scale_a{17, 8}, scale_b{18, 8},
    scale_c{19, 8}, scale_d{20, 8}, greatest_d{21, 8}, auxiliary_type{22, 4, -1}, scale_auxiliary{23, 8},
    greatest_auxiliary{24, 8}, fast_accumulation{25, 1}, bias_type{26, 4, -1}, mode_a{31, 4}, mode_b{32, 4},
    mode_c{33, 4}, mode_d{34, 4}, mode_auxiliary{35, 4}, scale_out{36, 8}, mode_out{37, 4};
constexpr Attribute all[] = {compute,
                             factor_type,
                             pointer_mode,
                             turn_a,
                             turn_b,
                             turn_c,
                             fill,
                             epilogue,
                             bias,
                             bias_stride,
                             auxiliary,
                             auxiliary_leading,
                             auxiliary_stride,
                             alpha_stride,
                             multiprocessors,
                             scale_a,
                             scale_b,
                             scale_c,
                             scale_d,
                             greatest_d,
                             auxiliary_type,
                             scale_auxiliary,
                             greatest_auxiliary,
                             fast_accumulation,
                             bias_type,
                             mode_a,
                             mode_b,
                             mode_c,
                             mode_d,
                             mode_auxiliary,
                             scale_out,
                             mode_out};
}  // namespace product

/// A word for each attribute, which is just the room that the headers give a descriptor on the caller's stack.
template <const auto& All>
class Descriptor {
 public:
  Descriptor() { std::ranges::transform(All, words_, &Attribute::initial); }

  std::int64_t& operator[](const Attribute& attribute) { return words_[place_of(attribute.id)]; }

  template <class T = Index>
  T get(const Attribute& attribute) const {
    const std::int64_t word = words_[place_of(attribute.id)];
    if constexpr (std::is_pointer_v<T>) {
      return std::bit_cast<T>(word);
    } else {
      return static_cast<T>(word);
    }
  }

  void set(int id, const void* from, std::size_t bytes) {
    require(from != nullptr && bytes == All[place_of(id)].bytes);
    words_[place_of(id)] = 0;
    std::memcpy(&words_[place_of(id)], from, bytes);
  }

  void get(int id, void* to, std::size_t bytes, std::size_t* written) const {
    const std::size_t needed = All[place_of(id)].bytes;
    require(bytes == 0 ? written != nullptr : to != nullptr && bytes == needed);
    if (bytes != 0) std::memcpy(to, &words_[place_of(id)], bytes);
    if (written != nullptr) *written = needed;
  }

 private:
  static std::size_t place_of(int id) {
    const Attribute* const found = std::ranges::find(All, id, &Attribute::id);
    if (found == std::end(All)) refuse(fmt::format("attribute {}", id));
    return found - All;
  }

  std::int64_t words_[std::size(All)]{};
};

}  // namespace

struct Layout {
  Descriptor<layout::all> of;
};
struct Product {
  Descriptor<product::all> of;
};
static_assert(sizeof(Layout) == 64 && sizeof(Product) == 256);

/// `cublasLtMatmulHeuristicResult_t`.
struct Choice {
  std::uint64_t algorithm[8]{};
  std::size_t workspace_bytes = 0;
  Status state = Status::success;
  float waves = 1;
  int reserved[4]{};
};

namespace {

template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

Layout make_layout(int type, Index rows, Index columns, Index leading) {
  Layout made;
  made.of[layout::type] = type;
  made.of[layout::rows] = rows;
  made.of[layout::columns] = columns;
  made.of[layout::leading] = leading;
  return made;
}

Product make_product(int compute, int factor_type) {
  Product made;
  made.of[product::compute] = compute;
  made.of[product::factor_type] = factor_type;
  return made;
}

Operand operand_of(const Layout* given, const void* address, Operation turn = Operation::none) {
  const auto& of = at(given).of;
  const int order = of.get<int>(layout::order);
  if (order != 0 && order != 1) refuse("a tiled order of a matrix");
  require(turn >= Operation::none && turn <= Operation::adjoint);
  Operand operand = matrix_operand(element_of(of.get<DataType>(layout::type)), address, of.get(layout::rows),
                                   of.get(layout::columns), of.get(layout::leading), Operation{order});
  operand.indirect = of.get<int>(layout::batch_mode) != 0;
  operand.batch_stride = operand.indirect ? 0 : of.get(layout::batch_stride);
  if (turn != Operation::none)
    operand.shape = turn == Operation::adjoint ? operand.shape.adjoint() : operand.shape.transposed();
  return operand;
}

void describe_epilogue(const Product& given, Gemm& gemm) {
  constexpr unsigned known[] = {1, 2, 4, 6, 32, 36, 130, 134, 136, 152, 160, 164, 192, 208, 256, 512};
  const auto& of = given.of;
  require(std::ranges::count(known, of.get<unsigned>(product::epilogue)) != 0);
  gemm.epilogue = of.get<unsigned>(product::epilogue) & ~1U;
  const Matrix& d = gemm.d.shape;
  if (gemm.epilogue != 0) require(d.row_stride == 1, Status::not_supported);
  const auto element = [&](const Attribute& type, Element usual) {
    return of.get<int>(type) == -1 ? usual : element_of(of.get<DataType>(type));
  };

  Element usual_bias = d.element;
  if (d.element.type == Type::s8) usual_bias = {Type::f32};
  if (lane_bits(gemm.a.shape.element.type) <= 8 && is_float(gemm.a.shape.element.type) && d.element.type != Type::f16) {
    usual_bias = {gemm.c.shape.element.type == Type::f16 ? Type::f16 : Type::bf16};
  }
  gemm.bias = vector_operand(element(product::bias_type, usual_bias), of.get<void*>(product::bias),
                             gemm.epilogue == epilogue::bias_gradient_of_b ? d.columns : d.rows);
  gemm.bias.batch_stride = of.get(product::bias_stride);

  // ReLU's mask counts its leading dimension and its stride in bits.
  const bool is_mask = (gemm.epilogue & (epilogue::relu | epilogue::relu_gradient)) != 0;
  const Index unit = is_mask ? 8 : 1;
  gemm.auxiliary = {{is_mask ? Element{Type::u8} : element(product::auxiliary_type, d.element),
                     (d.rows + unit - 1) / unit, d.columns, 1, of.get(product::auxiliary_leading) / unit},
                    of.get<void*>(product::auxiliary),
                    of.get(product::auxiliary_stride) / unit};
  if ((gemm.epilogue & epilogue::auxiliary) != 0) require(of.get(product::auxiliary_leading) >= d.rows);
}

struct Addresses {
  const void *a = nullptr, *b = nullptr, *c = nullptr, *d = nullptr;
};

/// All but alpha and beta.
Gemm describe(const Product* given, const Layout* a, const Layout* b, const Layout* c, const Layout* d,
              Addresses addresses = {}) {
  const auto& of = at(given).of;
  if (of.get(product::turn_c) != 0 || of.get(product::fill) != product::fill.initial)
    refuse("a transposed C or a fill mode");
  if (of.get(product::scale_out) != 0) refuse("making block scales for D");
  const auto scale = [&](const Attribute& address, const Attribute& mode) {
    return Scale{of.get<void*>(address), of.get<ScaleMode>(mode)};
  };
  Gemm gemm{.a = operand_of(a, addresses.a, of.get<Operation>(product::turn_a)),
            .b = operand_of(b, addresses.b, of.get<Operation>(product::turn_b)),
            .c = operand_of(c != nullptr ? c : d, addresses.c),
            .d = operand_of(d, addresses.d),
            .compute = of.get<Compute>(product::compute),
            .batches = d->of.get<int>(layout::batches),
            .scale_a = scale(product::scale_a, product::mode_a),
            .scale_b = scale(product::scale_b, product::mode_b),
            .scale_c = scale(product::scale_c, product::mode_c),
            .scale_d = scale(product::scale_d, product::mode_d),
            .scale_auxiliary = scale(product::scale_auxiliary, product::mode_auxiliary),
            .greatest_d = of.get<void*>(product::greatest_d),
            .greatest_auxiliary = of.get<void*>(product::greatest_auxiliary),
            .fast_accumulation = of.get(product::fast_accumulation) != 0};
  const Matrix& result = gemm.d.shape;
  require(gemm.a.shape.rows == result.rows && gemm.a.shape.columns == gemm.b.shape.rows &&
          gemm.b.shape.columns == result.columns);
  require(gemm.c.shape.rows == result.rows && gemm.c.shape.columns == result.columns);
  describe_epilogue(*given, gemm);
  return gemm;
}

void add_factors(const Product& given, const void* alpha, const void* beta, Gemm& gemm) {
  enum Mode : std::uint8_t { host, device, device_vector, alpha_vector_beta_zero, alpha_vector_beta_host };
  const Index mode = given.of.get(product::pointer_mode);
  const Element element = element_of(given.of.get<DataType>(product::factor_type));
  const Element usual = factor_element(gemm.compute, gemm.d.shape.element);
  require(mode <= alpha_vector_beta_host && alpha != nullptr);
  require(element == usual || (element == type_S && usual.type != Type::f64), Status::not_supported);
  const auto for_each_row = [&](const void* address, Index stride) {
    return Factor(Operand{{element, gemm.d.shape.rows, 1}, address, stride});
  };
  gemm.alpha = mode >= device_vector ? for_each_row(alpha, given.of.get(product::alpha_stride))
                                     : Factor(element, alpha, mode == device);
  if (mode == alpha_vector_beta_zero) {
    gemm.beta = Factor(element, 0);
  } else {
    require(beta != nullptr);
    gemm.beta = mode == device_vector ? for_each_row(beta, 0) : Factor(element, beta, mode == device);
  }
}

/// Neither has any state.
std::uint64_t the_handle, the_preference[8];

}  // namespace

#define LT_CALL(name, parameters, ...)                   \
  PTXACT_CUBLAS_API Status cublasLt##name parameters {   \
    return call("cublasLt" #name, [&] { __VA_ARGS__; }); \
  }

PTXACT_CUBLAS_API std::size_t cublasLtGetVersion() { return version; }
PTXACT_CUBLAS_API std::size_t cublasLtGetCudartVersion() { return version / 10000 * std::size_t{1000}; }
PTXACT_CUBLAS_API Status cublasLtGetProperty(int which, int* value) { return get_property(version, which, value); }
PTXACT_CUBLAS_API const char* cublasLtGetStatusName(int status) { return name_of(status); }
PTXACT_CUBLAS_API const char* cublasLtGetStatusString(int status) { return description_of(status); }

LT_CALL(Create, (void** handle), use_context(), at(handle) = &the_handle)
LT_CALL(Destroy, (void* /*handle*/), )

LT_CALL(MatrixLayoutCreate, (Layout * *made, int type, Index rows, Index columns, Index leading),
        require(made != nullptr), *made = std::make_unique<Layout>(make_layout(type, rows, columns, leading)).release())
LT_CALL(MatrixLayoutInit_internal,
        (Layout * made, std::size_t bytes, int type, Index rows, Index columns, Index leading),
        require(bytes >= sizeof(Layout)), at(made) = make_layout(type, rows, columns, leading))
LT_CALL(MatrixLayoutDestroy, (Layout * given), delete given)
LT_CALL(MatrixLayoutSetAttribute, (Layout * given, int id, const void* from, std::size_t bytes),
        at(given).of.set(id, from, bytes))
LT_CALL(MatrixLayoutGetAttribute, (Layout * given, int id, void* to, std::size_t bytes, std::size_t* written),
        at(given).of.get(id, to, bytes, written))

LT_CALL(MatmulDescCreate, (Product * *made, int compute, int factor_type), require(made != nullptr),
        *made = std::make_unique<Product>(make_product(compute, factor_type)).release())
LT_CALL(MatmulDescInit_internal, (Product * made, std::size_t bytes, int compute, int factor_type),
        require(bytes >= sizeof(Product)), at(made) = make_product(compute, factor_type))
LT_CALL(MatmulDescDestroy, (Product * given), delete given)
LT_CALL(MatmulDescSetAttribute, (Product * given, int id, const void* from, std::size_t bytes),
        at(given).of.set(id, from, bytes))
LT_CALL(MatmulDescGetAttribute, (Product * given, int id, void* to, std::size_t bytes, std::size_t* written),
        at(given).of.get(id, to, bytes, written))

LT_CALL(MatmulPreferenceCreate, (void** made), at(made) = the_preference)
LT_CALL(MatmulPreferenceInit_internal, (void* /*made*/, std::size_t /*bytes*/), )
LT_CALL(MatmulPreferenceDestroy, (void* /*preference*/), )
LT_CALL(MatmulPreferenceSetAttribute, (void* /*preference*/, int /*id*/, const void* /*from*/, std::size_t /*bytes*/), )

LT_CALL(MatmulAlgoGetHeuristic,
        (void* /*handle*/, const Product* given, const Layout* a, const Layout* b, const Layout* c, const Layout* d,
         void* /*preference*/, int wanted, Choice* choices, int* count),
        require(wanted > 0), at(count) = 0, plan(describe(given, a, b, c, d)), at(choices) = {}, *count = 1)
LT_CALL(MatmulAlgoCheck,
        (void* /*handle*/, const Product* given, const Layout* a, const Layout* b, const Layout* c, const Layout* d,
         const void* /*algorithm*/, Choice* choice),
        plan(describe(given, a, b, c, d)), at(choice) = {})

PTXACT_CUBLAS_API Status cublasLtMatmul(void* /*handle*/, const Product* given, const void* alpha, const void* a,
                                        const Layout* a_layout, const void* b, const Layout* b_layout, const void* beta,
                                        const void* c, const Layout* c_layout, void* d, const Layout* d_layout,
                                        const void* algorithm, void* /*workspace*/, std::size_t /*workspace_bytes*/,
                                        void* stream) {
  return call(__func__, [&] {
    Gemm gemm = describe(given, a_layout, b_layout, c_layout, d_layout, {a, b, c, d});
    // cuBLAS's own search for an algorithm rejects a bias that the epilogue does not use.
    require(algorithm != nullptr || given->of.get(product::bias) == 0 || (gemm.epilogue & epilogue::with_bias) != 0);
    add_factors(*given, alpha, beta, gemm);
    submit(stream, gemm);
  });
}

}  // namespace ptxact::cublas
