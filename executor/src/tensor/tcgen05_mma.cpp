// The modifiers and operands of `tcgen05.mma`.
#include <fmt/core.h>

#include <ptxact/error.hpp>

#include "tcgen05_product.hpp"

namespace ptxact::executor::tensor {
namespace {

int read_scale_count(Builder& builder, TensorKind kind) {
  if (kind < TensorKind::mxf8f6f4) return 0;
  builder.need_one({"block_scale"});
  const std::string_view size =
      builder.take_one({"scale_vec::1X", "scale_vec::2X", "scale_vec::4X", "block16", "block32"});
  if (size.starts_with("scale_vec")) return size[size.size() - 2] - '0';
  if (size.empty() && kind == TensorKind::mxf4nvf4) builder.refuse("this kind needs the size of its blocks");
  return size == "block16" ? 4 : (kind == TensorKind::mxf8f6f4 ? 1 : 2);
}

MmaVariant read_variant(Builder& builder) {
  using enum TensorKind;
  constexpr std::pair<std::string_view, TensorKind> kinds[] = {
      {"kind::f16", f16},          {"kind::tf32", tf32},         {"kind::i8", i8},
      {"kind::f8f6f4", f8f6f4},    {"kind::mxf8f6f4", mxf8f6f4}, {"kind::mxf4", mxf4},
      {"kind::mxf4nvf4", mxf4nvf4}};
  MmaVariant variant{
      .blocks = read_cta_group(builder), .sparse = builder.take("sp"), .weight_stationary = builder.take("ws")};
  for (const auto& [word, kind] : kinds) {
    if (variant.kind == none && builder.take(word)) variant.kind = kind;
  }
  variant.scale_count = read_scale_count(builder, variant.kind);
  if (variant.weight_stationary && (variant.blocks != 1 || variant.scale_count != 0))
    builder.refuse(".ws takes neither a pair nor block scales");
  // The collector is a cache, which changes no result.
  for (const char* const buffer : {"a", "b0", "b1", "b2", "b3"}) {
    for (const char* const use : {"fill", "use", "lastuse", "discard"}) {
      if (variant.weight_stationary == (*buffer == 'b')) builder.take(fmt::format("collector::{}::{}", buffer, use));
    }
  }
  return variant;
}

class Tcgen05Mma {
 public:
  explicit Tcgen05Mma(Builder& builder)
      : variant_(read_variant(builder)), forms_(forms_of(variant_, builder.chip())), shifts_a_(builder.take("ashift")) {
    if (forms_.empty())
      builder.refuse(fmt::format("{} has no such kind, or its sums are not known", name_of(builder.chip())));
    builder.refuse_other_options();
    std::size_t next = 0;
    const auto has_more = [&] { return next < builder.operand_count(); };
    d_ = tensor_address(builder, next++);
    is_a_in_tensor_memory_ = builder.operand(next).is(Operand::Kind::address);
    a_ = is_a_in_tensor_memory_ ? tensor_address(builder, next) : Address{builder.source(builder.operand(next), 64)};
    if (shifts_a_ && !is_a_in_tensor_memory_) builder.refuse(".ashift needs A in tensor memory");
    b_ = builder.source(builder.operand(++next), 64);
    if (variant_.sparse) metadata_ = tensor_address(builder, ++next);
    descriptor_ = builder.source(builder.operand(++next), 32);
    ++next;
    if (variant_.scale_count != 0) {
      scale_a_ = tensor_address(builder, next++);
      scale_b_ = tensor_address(builder, next++);
    } else if (!variant_.weight_stationary && builder.operand(next).is(Operand::Kind::vector)) {
      disabled_lanes_ = sources_of(builder, builder.operand(next++), std::size_t{4} * variant_.blocks);
    }
    accumulates_ = builder.source(builder.operand(next++), 1);
    if (has_more() && variant_.weight_stationary) {
      column_mask_ = builder.source(builder.operand(next++), 64);
    } else if (has_more() && (variant_.kind == TensorKind::f16 || variant_.kind == TensorKind::tf32)) {
      d_exponent_ = immediate(builder, builder.operand(next++), 0, 15);
    }
    builder.need_operands(next);
  }

  void operator()(Warp& warp) const {
    for (const int lane : warp.active()) {
      const Issuer issuer(warp, lane, variant_.blocks);
      const auto bits = static_cast<std::uint32_t>(warp.read(descriptor_, lane));
      if (variant_.kind >= TensorKind::mxf4 && bits >> 31 != 0)
        issuer.refuse("K = 96 is not emulated: nobody has published how it is summed");
      try {
        multiply_in_tensor_memory(issuer, variant_, InstructionDescriptor(variant_, forms_, bits),
                                  operands_of(warp, lane));
      } catch (const InputError& error) {
        issuer.fault(fmt::format("{} (the instruction descriptor is {:#010x})", error.what(), bits));
      }
    }
  }

 private:
  MmaOperands operands_of(const Warp& warp, int lane) const {
    const auto at = [&](const std::optional<Address>& address) {
      return static_cast<std::uint32_t>(address ? warp.address(*address, lane) : 0);
    };
    MmaOperands operands{.d = at(d_),
                         .a = warp.address(a_, lane),
                         .is_a_in_tensor_memory = is_a_in_tensor_memory_,
                         .shifts_a = shifts_a_,
                         .b = warp.read(b_, lane),
                         .metadata = at(metadata_),
                         .scale_a = at(scale_a_),
                         .scale_b = at(scale_b_),
                         .accumulates = warp.read(accumulates_, lane) != 0,
                         .d_exponent = d_exponent_,
                         .column_mask = column_mask_ ? warp.read(*column_mask_, lane) : 0};
    for (std::size_t i = 0; i < disabled_lanes_.size(); ++i)
      operands.disabled_lanes[i] = warp.read(disabled_lanes_[i], lane);
    return operands;
  }

  MmaVariant variant_;
  std::vector<const TensorForm*> forms_;
  bool shifts_a_;
  bool is_a_in_tensor_memory_ = false;
  Address d_;
  /// A descriptor stands as an address with no offset.
  Address a_;
  Source b_;
  Source descriptor_;
  Source accumulates_;
  std::optional<Address> metadata_;
  std::optional<Address> scale_a_;
  std::optional<Address> scale_b_;
  std::vector<Source> disabled_lanes_;
  std::optional<Source> column_mask_;
  int d_exponent_ = 0;
};

}  // namespace

void lower_tcgen05_mma(Builder& builder) { builder.emit(Convergence::any_lanes, Tcgen05Mma(builder)); }

}  // namespace ptxact::executor::tensor
