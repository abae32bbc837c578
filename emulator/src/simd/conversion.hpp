// cvt: decode to f32, which holds every floating-point source exactly, and round once from there.
#pragma once

#include <ptxact/lanes.hpp>

#include "chunks.hpp"
#include "encoders.hpp"
#include "float_state.hpp"

HWY_BEFORE_NAMESPACE();
namespace ptxact::simd::HWY_NAMESPACE {

template <class Lane>
HWY_INLINE auto narrowed(U32 codes) {
  if constexpr (sizeof(Lane) == 4) {
    return codes;
  } else {
    return TruncateTo(narrow<Lane>, codes);
  }
}

template <class Lane, class Decode, class Encode>
HWY_INLINE void convert_lanes(const Form& form, const Arrays& arrays, const Decode& decode, const Encode& encode) {
  for_each_vector(form, arrays, [=](const void* a, const void*, const void*, std::size_t lane) HWY_ATTR {
    return narrowed<Lane>(encode(decode(a, lane)));
  });
}

/// Two f32 sources make one register, `a` in its upper half.
template <class Register, class Encode>
HWY_INLINE void convert_pairs(const Form& form, const Arrays& arrays, const Encode& encode) {
  for_each_vector(form, arrays, [=](const void* a, const void* b, const void*, std::size_t lane) HWY_ATTR {
    return narrowed<Register>(
        Or(ShiftLeft<4 * sizeof(Register)>(encode(load(f32, a, lane))), encode(load(f32, b, lane))));
  });
}

inline void pack_two_sources(const Form& form, const Arrays& arrays) {
  switch (form.result.type) {
    case Type::f16: return convert_pairs<std::uint32_t>(form, arrays, f16_encoder(form));
    case Type::bf16: return convert_pairs<std::uint32_t>(form, arrays, bf16_encoder(form));
    case Type::ue8m0: return convert_pairs<std::uint16_t>(form, arrays, scale_encoder(form));
    case Type::e2m1: return convert_pairs<std::uint8_t>(form, arrays, small_float_encoder(form));
    default: return convert_pairs<std::uint16_t>(form, arrays, small_float_encoder(form));
  }
}

/// To the types that f32, f16, bf16 and integers all convert to.
template <class Decode>
void convert_to_wide_float(const Form& form, const Arrays& arrays, const Decode& decode) {
  if (form.result.type == Type::f16) return convert_lanes<std::uint16_t>(form, arrays, decode, f16_encoder(form));
  if (form.result.type == Type::bf16) return convert_lanes<std::uint16_t>(form, arrays, decode, bf16_encoder(form));
  convert_lanes<std::uint32_t>(form, arrays, decode, f32_encoder(form));
}

/// Encodes each lane into a byte, and then joins each two bytes' low halves.
template <class Decode>
void convert_to_nibbles(const Form& form, const Arrays& arrays, const Decode& decode) {
  Form in_bytes = form;
  in_bytes.result.type = Type::u8;
  for_each_chunk(form, arrays, [&](const Arrays& part) HWY_ATTR {
    convert_lanes<std::uint8_t>(in_bytes, part, decode, small_float_encoder(form));
    for_each_element<std::uint8_t>(part.result, part.count, [pairs = part.result](std::size_t i) HWY_ATTR {
      const auto pair = element<std::uint16_t>(pairs, i);
      return pair | (pair >> 4);
    });
  });
}

template <Type From>
void convert_wide_float(const Form& form, const Arrays& arrays) {
  const Type to = form.result.type;
  const auto decode = wide_float_decoder<From>(form);
  if (!is_float(to)) return convert_lanes<std::uint32_t>(form, arrays, decode, integer_encoder(form));
  if (to == Type::f32 || lane_bits(to) == 16) return convert_to_wide_float(form, arrays, decode);
  if constexpr (From == Type::f32) {
    convert_lanes<std::uint32_t>(form, arrays, decode, tf32_encoder(form));
  } else {
    if constexpr (From == Type::bf16) {
      if (to == Type::ue8m0) return convert_lanes<std::uint8_t>(form, arrays, decode, scale_encoder(form));
    }
    if (to == Type::e2m1) return convert_to_nibbles(form, arrays, decode);
    convert_lanes<std::uint8_t>(form, arrays, decode, small_float_encoder(form));
  }
}

/// A scaled value is exact in f32: it has at most four bits, the last of them no lower than 2^-143.
template <int LaneBits>
void widen_small_floats(const Form& form, const Arrays& arrays) {
  const auto decode = small_float_decoder<LaneBits>(format_of(form.source[0].type));
  if (form.result.type == Type::f16) return convert_lanes<std::uint16_t>(form, arrays, decode, f16_encoder(form));
  const auto encode = bf16_encoder(form);
  if (!form.scaled) return convert_lanes<std::uint16_t>(form, arrays, decode, encode);
  for_each_vector(form, arrays, [=](const void* a, const void* b, const void*, std::size_t lane) HWY_ATTR {
    return narrowed<std::uint16_t>(encode(decode(a, lane) * scale_decoder()(b, lane)));
  });
}

inline void convert(const Form& form, const Arrays& arrays) {
  const FloatState state(form.rounding);
  if (packs_two_sources(form)) return pack_two_sources(form, arrays);
  switch (form.source[0].type) {
    case Type::f32: return convert_wide_float<Type::f32>(form, arrays);
    case Type::f16: return convert_wide_float<Type::f16>(form, arrays);
    case Type::bf16: return convert_wide_float<Type::bf16>(form, arrays);
    case Type::s32:
    case Type::u32: return convert_to_wide_float(form, arrays, integer_decoder(form));
    case Type::ue8m0: return convert_lanes<std::uint16_t>(form, arrays, scale_decoder(), bf16_encoder(form));
    case Type::e2m1: return widen_small_floats<4>(form, arrays);
    default: return widen_small_floats<8>(form, arrays);
  }
}

}  // namespace ptxact::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
