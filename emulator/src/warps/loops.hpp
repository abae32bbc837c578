// The kernels of each of `warp_forms`, for the one target in HWY_BASELINE_TARGETS.
#pragma once

#include <ptxact/catalogue.hpp>
#include <utility>

#include "floats.hpp"
#include "forms.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

using ptxact::detail::Warps;

template <std::size_t Place>
inline constexpr Form warp_form = form_with_id(find_form_id(warp_forms[Place].data(), warp_forms[Place].size()));

template <class Tag>
HWY_INLINE Mask<Tag> mask_from(Tag tag, std::uint64_t bits) {
  return LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits));
}

template <class Tag>
HWY_INLINE std::uint32_t bits_from([[maybe_unused]] Tag tag, Mask<Tag> mask) {
#if HWY_TARGET == HWY_AVX3
  return mask.raw;
#else
  std::uint64_t bits = 0;
  StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<std::uint32_t>(bits);
#endif
}

template <const Form& F>
struct FormLoops {
  template <int I>
  using Source = Number<F.source[I].type, F.source[I].bits()>;
  using Result = Register<F.result.bits()>;
  using Predicates = CappedTag<std::uint8_t, kernel_block>;

  static constexpr bool divides = F.op == Op::div || F.op == Op::rem;
  static constexpr bool has_floats = is_float(F.result.type) || is_float(F.source[0].type);
  static constexpr bool is_arithmetic = has_floats && F.op != Op::cvt && F.op != Op::setp && F.op != Op::selp;
  static constexpr int widest_bits =
      divides && !has_floats ? 64 : std::max({F.result.bits(), F.source[0].bits(), F.source[1].bits()});
  /// Each vector has this many lanes, whatever their type.
  static constexpr std::size_t lanes = MaxLanes(CappedTag<Register<widest_bits>, kernel_block>());

  /// The first source stands in for those that the form lacks. `Shared` has a bit for each that is one register.
  template <int I, std::uint32_t Shared, std::size_t Count = lanes>
  static HWY_INLINE auto source(const void* const* arrays, std::size_t lane) {
    constexpr int i = I < F.source_count ? I : 0;
    const CappedTag<Source<i>, Count> tag;
    if constexpr (((Shared >> i) & 1) != 0) return splat(tag, element<Register<F.source[i].bits()>>(arrays[i], 0));
    return load(tag, arrays[i], lane);
  }

  template <std::uint32_t Shared, bool AvoidsStalls>
  static HWY_INLINE auto result_at(const void* const* arrays, std::size_t lane) {
    [[maybe_unused]] const auto a = source<0, Shared>(arrays, lane);
    [[maybe_unused]] const auto b = source<1, Shared>(arrays, lane);
    [[maybe_unused]] const auto c = source<2, Shared>(arrays, lane);
    if constexpr (F.op == Op::selp) {
      const CappedTag<Result, lanes> tag;
      return IfThenElse(TestBit(resized<Result>(c), Set(tag, 1)), BitCast(tag, a), BitCast(tag, b));
    } else if constexpr (F.op == Op::setp) {
      return holds<F.comparison>(a, b);
    } else if constexpr (is_arithmetic) {
      return reading_as<Result>(float_result<F, AvoidsStalls>(a, b, c));
    } else if constexpr (has_floats) {
      return resized<Result>(converted<F>(arrays[0], arrays[1], lane));
    } else if constexpr (F.result.type == Type::pred) {
      return And(integer_result<F>(a, b, c), Set(CappedTag<Result, lanes>(), 1));
    } else {
      return resized<Result>(integer_result<F>(a, b, c));
    }
  }

  template <bool IsMasked, class Vector>
  static HWY_INLINE void keep(Vector values, void* result, std::size_t lane, std::uint32_t written) {
    const DFromV<Vector> tag;
    store(IsMasked ? IfThenElse(mask_from(tag, written >> lane), values, load(tag, result, lane)) : values, result,
          lane);
  }

  template <std::uint32_t Shared, bool IsMasked, bool AvoidsStalls>
  static HWY_INLINE void one_warp(void* result, const void* const* arrays, std::uint32_t written) {
    if constexpr (F.op == Op::setp) {
      std::uint32_t bits = 0;
      HWY_UNROLL(16)
      for (std::size_t lane = 0; lane < kernel_block; lane += lanes)
        bits |= bits_from(CappedTag<Source<0>, lanes>(), result_at<Shared, false>(arrays, lane)) << lane;
      const Predicates tag;
      for (std::size_t lane = 0; lane < kernel_block; lane += MaxLanes(tag))
        keep<IsMasked>(IfThenElseZero(mask_from(tag, bits >> lane), Set(tag, 1)), result, lane, written);
    } else {
      HWY_UNROLL(4)
      for (std::size_t lane = 0; lane < kernel_block; lane += lanes)
        keep<IsMasked>(result_at<Shared, AvoidsStalls>(arrays, lane), result, lane, written);
    }
  }

  /// A source that all lanes share is spread over one warp's registers, which every warp then reads.
  template <int I>
  struct Array {
    using Bits = Register<F.source[I].bits()>;

    HWY_INLINE Array(const void* given, Warps warps, Bits* room) : first(static_cast<const Bits*>(given)) {
      if (I >= F.source_count || ((warps.options >> I) & 1) == 0) return;
      const CappedTag<Bits, lanes> tag;
      const auto shared = Set(tag, element<Bits>(given, 0));
      HWY_UNROLL(16)
      for (std::size_t lane = 0; lane < kernel_block; lane += lanes) store(shared, room, lane);
      first = room;
      offsets = 0;
    }
    HWY_INLINE const void* at(std::size_t lane) const { return I < F.source_count ? first + (lane & offsets) : first; }

    const Bits* first;
    std::size_t offsets = ~std::size_t{0};
  };

  template <bool AvoidsStalls>
  static HWY_INLINE void each_warp(void* result, const void* a, const void* b, const void* c, Warps warps,
                                   const std::uint32_t* written) {
    alignas(64) typename Array<0>::Bits room_of_a[kernel_block];
    alignas(64) typename Array<1>::Bits room_of_b[kernel_block];
    alignas(64) typename Array<2>::Bits room_of_c[kernel_block];
    const Array<0> x(a, warps, room_of_a);
    const Array<1> y(b, warps, room_of_b);
    const Array<2> z(c, warps, room_of_c);
    const auto loop = [&]<bool IsMasked>(std::bool_constant<IsMasked>) HWY_ATTR {
      for (std::uint32_t left = warps.which; left != 0; left &= left - 1) {
        const std::size_t warp = hwy::Num0BitsBelowLS1Bit_Nonzero32(left);
        const std::size_t first = warp * kernel_block;
        const void* const arrays[] = {x.at(first), y.at(first), z.at(first)};
        one_warp<0, IsMasked, AvoidsStalls>(static_cast<Result*>(result) + first, arrays, IsMasked ? written[warp] : 0);
      }
    };
    written == nullptr ? loop(std::false_type()) : loop(std::true_type());
  }

  HWY_FLATTEN static void on_warps(void* result, const void* a, const void* b, const void* c, Warps warps,
                                   const std::uint32_t* written) {
    if constexpr (needs_own_state(F)) {
      const FloatState state(F.rounding, F.ftz && FloatState::flushes_like_gpu);
      each_warp<false>(result, a, b, c, warps, written);
    } else {
      if constexpr (multiplies<F.op> && F.result.type == Type::f32 && F.rounding == Rounding::rn) {
        if ((warps.options & Warps::avoid_stalls) != 0) [[unlikely]]
          return each_warp<true>(result, a, b, c, warps, written);
      }
      each_warp<false>(result, a, b, c, warps, written);
    }
  }

  /// A shared source is copied, so that it stays in a register while results are stored.
  template <int I, std::uint32_t Shared>
  struct DenseArray {
    using Bits = Register<F.source[I].bits()>;
    static constexpr bool is_shared = ((Shared >> I) & 1) != 0;

    HWY_INLINE explicit DenseArray(const void* given)
        : first(static_cast<const Bits*>(given)), shared(is_shared ? element<Bits>(given, 0) : 0) {}
    HWY_INLINE const void* at(std::size_t lane) const {
      return is_shared || I >= F.source_count ? &shared : first + lane;
    }

    const Bits* first;
    Bits shared;
  };

  template <std::uint32_t Shared>
  HWY_FLATTEN static void densely(void* result, const void* a, const void* b, const void* c, std::size_t count) {
    const DenseArray<0, Shared> x(a);
    const DenseArray<1, Shared> y(b);
    const DenseArray<2, Shared> z(c);
    for (std::size_t first = 0; first < count; first += kernel_block) {
      const void* const arrays[] = {x.at(first), y.at(first), z.at(first)};
      one_warp<Shared, false, false>(static_cast<Result*>(result) + first, arrays, 0);
    }
  }

  /// Only for what compilers emit: a choice that all lanes share is no `selp`, nor a shared source a conversion.
  template <std::uint32_t Shared>
  static constexpr ptxact::detail::DenseKernel dense_kernel() {
    constexpr std::uint32_t most = F.op == Op::cvt ? 0 : F.op == Op::selp ? 3 : (1U << F.source_count) - 2;
    if constexpr (Shared <= most && !needs_own_state(F)) return densely<Shared>;
    return nullptr;
  }

  /// The model's integers are the quickest, but not its floats.
  HWY_FLATTEN static std::uint64_t on_lane(void* result, const void* a, const void* b, const void* c,
                                           std::size_t index) {
    Result value = 0;
    if constexpr (is_arithmetic && !F.ftz && F.rounding == Rounding::rn) {
      const void* const arrays[] = {a, b, c};
      value = GetLane(reading_as<Result>(float_result<F, false>(
          source<0, 0, 1>(arrays, index), source<1, 0, 1>(arrays, index), source<2, 0, 1>(arrays, index))));
    } else {
      using namespace ptxact::detail;
      const Operands operands{element<Register<F.source[0].bits()>>(a, index),
                              F.source_count > 1 ? element<Register<F.source[1].bits()>>(b, index) : 0U,
                              F.source_count > 2 ? element<Register<F.source[2].bits()>>(c, index) : 0U};
      value =
          static_cast<Result>(is_arithmetic ? evaluate(F, operands) : model(F, operands, Lane<lane_function_of(F)>{}));
    }
    std::memcpy(static_cast<Result*>(result) + index, &value, sizeof value);
    return value;
  }

  static constexpr ptxact::detail::FormKernels kernels() {
    return {{dense_kernel<0>(), dense_kernel<1>(), dense_kernel<2>(), dense_kernel<3>(), dense_kernel<4>(),
             dense_kernel<5>(), dense_kernel<6>()},
            on_lane,
            on_warps,
            F.index};
  }
};

template <std::size_t... Place>
constexpr WarpTable table_of(std::index_sequence<Place...> /*places*/) {
  return {FormLoops<warp_form<Place>>::kernels()...};
}

inline constexpr WarpTable warp_table = table_of(std::make_index_sequence<std::size(warp_forms)>());

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
