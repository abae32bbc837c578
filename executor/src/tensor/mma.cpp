// `mma`, dense or sparse, with or without block scales.
#include <fmt/core.h>

#include <optional>
#include <ptxact/array.hpp>
#include <ptxact/lookup.hpp>

#include "fragments.hpp"

namespace ptxact::executor::tensor {
namespace {

/// The scales of A's rows or B's columns: a register, and `{byte-id, thread-id}` to choose among its bytes.
class Scales {
 public:
  Scales(Builder& builder, Fragment fragment, std::size_t first_operand)
      : fragment_(fragment),
        data_(sources_of(builder, builder.operand(first_operand), 1)[0]),
        ids_(sources_of(builder, builder.operand(first_operand + 1), 2, 16)) {}

  MatrixView gather(const Warp& warp, const TensorForm& form, Tile& tile) const {
    const bool of_a = fragment_ == Fragment::a;
    const auto byte = static_cast<int>(warp.read(ids_[0], 0));
    const auto thread = static_cast<int>(warp.read(ids_[1], 0));
    if (byte > 3 || byte % form.scale_count != 0 || thread > (of_a ? 1 : 3)) {
      warp.fault(0, FaultKind::illegal_instruction,
                 fmt::format("{{{}, {}}} selects no scales of {}", byte, thread, of_a ? 'A' : 'B'));
    }
    std::byte* next = tile.data();
    for (int line = 0; line < (of_a ? form.m : form.n); ++line) {
      for (int block = 0; block < form.scale_count; ++block) {
        const Place place = scale_place(fragment_, line, block, byte, thread);
        *next++ = static_cast<std::byte>(warp.read(data_, place.thread) >> place.bit);
      }
    }
    return of_a ? MatrixView{tile.data(), form.scale_count, 1} : MatrixView{tile.data(), 1, form.scale_count};
  }

 private:
  Fragment fragment_;
  Source data_;
  std::vector<Source> ids_;
};

/// Volta's shape may take C in f16 and give D in f32, which no form does. ptxas then widens C first.
constexpr std::string_view mixed_types = ".f32.f16.f16.f16";

std::string spelling_of(const Builder& builder) {
  std::string text = builder.opcode().text;
  const bool widens =
      text.ends_with(mixed_types) && text.find(".m8n8k4.") != std::string::npos && builder.chip().sm >= 80;
  return widens ? text.replace(text.size() - 2, 2, "32") : text;
}

class Mma {
 public:
  explicit Mma(Builder& builder)
      : multiply_(builder, spelling_of(builder)), widens_(builder.opcode().text.ends_with(mixed_types)) {
    const TensorForm& form = multiply_.form;
    TensorForm given = form;
    if (widens_) given.accumulator = Type::f16;
    const std::size_t first_scale = form.sparse ? 6 : 4;
    builder.need_operands(first_scale + (form.scale_count != 0 ? 4 : 0));
    for (const Fragment fragment : {Fragment::a, Fragment::b, Fragment::accumulator}) {
      const Layout layout = FragmentLayout::of(given, fragment);
      inputs_.push_back({layout, sources_of(builder, builder.operand(inputs_.size() + 1), layout->registers(),
                                            layout->register_bits())});
    }
    if (form.sparse) sparsity_.emplace(builder, form, builder.operand(4), builder.operand(5));
    if (form.scale_count != 0) {
      scales_.emplace_back(builder, Fragment::a, first_scale);
      scales_.emplace_back(builder, Fragment::b, first_scale + 2);
    }
    sums_ = FragmentLayout::of(form, Fragment::accumulator);
    results_ = destinations_of(builder, builder.operand(0), sums_->registers(), sums_->register_bits());
  }

  void operator()(Warp& warp) const {
    require_whole_warp(warp);
    const TensorForm& form = multiply_.form;
    std::array<Tile, 6> tiles;
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      inputs_[i].layout->gather(warp, inputs_[i].registers, tiles[i == 2 && widens_ ? 3 : i].data());
    if (widens_) {
      static const Form widening = parse_form("cvt.f32.f16");
      evaluate_array(widening, tiles[3].data(), nullptr, nullptr, tiles[2].data(),
                     std::size_t{1} * copies_of(form) * form.m * form.n);
    }
    Matrices matrices;
    matrices.m = form.m;
    matrices.n = form.n;
    matrices.k = form.k;
    matrices.d_row_stride = form.n;
    if (sparsity_) matrices.metadata = sparsity_->gather(warp, form, tiles[3].data());
    if (!scales_.empty()) {
      matrices.scale_a = scales_[0].gather(warp, form, tiles[4]);
      matrices.scale_b = scales_[1].gather(warp, form, tiles[5]);
    }
    for (std::ptrdiff_t copy = 0; copy < copies_of(form); ++copy) {
      matrices.a = {tiles[0].data() + copy * form.m * form.k * element_bytes(form.a), form.products(), 1};
      matrices.b = {tiles[1].data() + copy * form.k * form.n * element_bytes(form.b), 1, form.k};
      matrices.d = tiles[2].data() + copy * form.m * form.n * element_bytes(form.accumulator);
      matrices.c = {matrices.d, form.n, 1};
      multiply_(warp, matrices);
    }
    sums_->scatter(warp, tiles[2].data(), results_);
  }

 private:
  struct Input {
    Layout layout;
    std::vector<Source> registers;
  };

  Multiplier multiply_;
  bool widens_;
  Layout sums_;
  std::vector<Input> inputs_;
  std::optional<Sparsity> sparsity_;
  std::vector<Scales> scales_;
  std::vector<Destination> results_;
};

}  // namespace

void lower_mma(Builder& builder) {
  builder.take_rest();
  builder.emit(Convergence::whole_warp, Mma(builder));
}

}  // namespace ptxact::executor::tensor
