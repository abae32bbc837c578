// Hashes of results that pantheongpu/pantheonsim (Apache-2.0) recorded on cards that this project does not have.
#pragma once

#include <cstdint>
#include <ptxact/chip.hpp>
#include <ptxact/tensor/warp.hpp>
#include <string_view>

namespace ptxact::properties::cards {

struct Card {
  unsigned bit;
  const char* name;
  Chip chip;
};

inline constexpr unsigned rtx_3060 = 1;
inline constexpr unsigned l40s = 2;
inline constexpr unsigned rtx_pro_6000 = 4;

inline constexpr Card all[] = {
    {rtx_3060, "NVIDIA RTX 3060", {86}}, {l40s, "NVIDIA L40S", {89}}, {rtx_pro_6000, "NVIDIA RTX PRO 6000", {120}}};

/// What the warp's registers held.
enum class Inputs : std::uint8_t {
  small,              ///< Quarters from -2 to 2, whose sums are exact; or any integers, with a small c.
  wide_significands,  ///< tf32 elements with all 23 fraction bits.
  near_limits,        ///< Any integers, with c within 4,096 of an end of s32.
  any_bytes,          ///< Arbitrary bytes, so that the padding of FP6 and FP4 is not zero.
};
using enum Inputs;

struct MmaHash {
  std::string_view form;
  Inputs inputs;
  unsigned cards;
  std::uint64_t hash;
  ptxact::detail::MmaSelectors selectors{};
};

// A row is compared as soon as its form has bits on the card's chip.
// clang-format off
inline constexpr MmaHash mma_hashes[] = {
    {"mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x06089bb512c9c4ef},
    {"mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0x9224e5d8c2fb7709},
    {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x7e269efae0654880},
    {"mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0x4991b2fd5f1d6a91},
    {"mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0x06089bb512c9c4ef},
    {"mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0x7e269efae0654880},
    {"mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0xe98f3b673738f9e6},
    {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0x22eb54b32fcc6978},
    {"mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32", wide_significands, rtx_3060 | rtx_pro_6000, 0xe721fb7af1f879a7},
    {"mma.sync.aligned.m8n8k4.row.row.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x337ac0c9d49bfc0e},
    {"mma.sync.aligned.m8n8k4.row.row.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0x1d44dd377cc9c419},
    {"mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x27322b18f54e8d80},
    {"mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0x317561096731bcd9},
    {"mma.sync.aligned.m8n8k4.col.row.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x875f292d38f716ed},
    {"mma.sync.aligned.m8n8k4.col.row.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0x468c9e747f17d866},
    {"mma.sync.aligned.m8n8k4.col.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x28b7ef54cb7acebb},
    {"mma.sync.aligned.m8n8k4.col.col.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0xc7384a890981487b},
    {"mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0x9f7cd4a6792268ba},
    {"mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x72dda0d626ae5e9b},
    {"mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0x3bee819182e875b7},
    {"mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x24fffbd3e69e65c6},
    {"mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.s8.s32", near_limits, rtx_3060 | rtx_pro_6000, 0x9748eadcb247a0c4},
    {"mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0xa566325f61900f4f},
    {"mma.sync.aligned.m16n8k16.row.col.s32.s8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x5ca71cfb2f5ad1e2},
    {"mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0xb6e1b9e504594129},
    {"mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0xf29062296d820153},
    {"mma.sync.aligned.m16n8k16.row.col.satfinite.s32.s8.s8.s32", near_limits, rtx_3060 | rtx_pro_6000, 0x1c248081d0d9e00f},
    {"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0xd1bf96690e558c35},
    {"mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x7e984ab2637332c3},
    {"mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0x3e3cf804ae302902},
    {"mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x0127cfdf92e0b822},
    {"mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.s8.s32", near_limits, rtx_3060 | l40s, 0x4168a5c5ce5afb48},
    {"mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.s8.s32", near_limits, rtx_pro_6000, 0x78eaef8c79913f66},
    {"mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc", small, rtx_3060 | rtx_pro_6000, 0xd613e4e8f820adad},
    {"mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.and.popc", small, rtx_3060 | rtx_pro_6000, 0x4e3924ce1a85ef53},
    {"mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.xor.popc", small, rtx_3060 | rtx_pro_6000, 0x1ae7e4d0968abe08},
    {"mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.and.popc", small, rtx_3060 | rtx_pro_6000, 0xfd7b67c139896122},
    {"mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.xor.popc", small, rtx_3060 | rtx_pro_6000, 0x904226974b366439},
    {"mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc", small, rtx_3060 | rtx_pro_6000, 0x8f6f9185e679f67f},
    {"mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0xbddf4dd230555eda},
    {"mma.sync.aligned.m8n8k32.row.col.s32.s4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0x15775df42ea5546a},
    {"mma.sync.aligned.m8n8k32.row.col.s32.u4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0x02e8043cb6e09c0e},
    {"mma.sync.aligned.m8n8k32.row.col.s32.u4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0x72b29346fb1ea163},
    {"mma.sync.aligned.m8n8k32.row.col.satfinite.s32.s4.s4.s32", near_limits, rtx_3060 | rtx_pro_6000, 0x9102891782af49f0},
    {"mma.sync.aligned.m16n8k32.row.col.s32.s4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0x92b80f3fee7e077c},
    {"mma.sync.aligned.m16n8k32.row.col.s32.s4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0x1352a3b7f9104f73},
    {"mma.sync.aligned.m16n8k32.row.col.s32.u4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0x42ebc408cabc0ac8},
    {"mma.sync.aligned.m16n8k32.row.col.s32.u4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0xe33f5e87608889e0},
    {"mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s4.s4.s32", near_limits, rtx_3060 | rtx_pro_6000, 0x1ecb22cb386fb021},
    {"mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0x8de30080265191c0},
    {"mma.sync.aligned.m16n8k64.row.col.s32.s4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0x1c022e2270962477},
    {"mma.sync.aligned.m16n8k64.row.col.s32.u4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0x8e1dc1798b804a3f},
    {"mma.sync.aligned.m16n8k64.row.col.s32.u4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0x6dbbdf3c304efe50},
    {"mma.sync.aligned.m16n8k64.row.col.satfinite.s32.s4.s4.s32", near_limits, rtx_3060 | rtx_pro_6000, 0x5bacdc8ca103f8d8},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x80dd6dc62bafe140},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0xc1acc35e82e41b5d, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0xe9b0cb22bc1e2bf5, {2}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x7e9e3bde520016a3, {3}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x31ae1f63954e9856},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32", small, rtx_3060 | rtx_pro_6000, 0x3cef1997de7b08a0, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0x80dd6dc62bafe140},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0xc1acc35e82e41b5d, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0xe9b0cb22bc1e2bf5, {2}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0x7e9e3bde520016a3, {3}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0x31ae1f63954e9856},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32", small, rtx_3060 | rtx_pro_6000, 0x3cef1997de7b08a0, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0xafc37abe40aa8ac8},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0x15ea2dafa91471ac, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0xb0a85a4bcf3178ba, {2}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0xf42a01991d09ed77, {3}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0x6f778e78f7997a18},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32", small, rtx_3060 | rtx_pro_6000, 0xe7e797845b3ead8f, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0x9c53e8e0ef213d80},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f16.f16.f16.f16", small, rtx_3060 | rtx_pro_6000, 0x0f84ba7c8e6ec5df},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0x8b3d8046c4d40296},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0xcc54eeb6025d34b1, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.s8.s8.s32", small, rtx_3060 | rtx_pro_6000, 0xcb0953c1af4eb66a},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x4ba8ce3c0956b218},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x6355a3d629699a7e, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.u8.u8.s32", small, rtx_3060 | rtx_pro_6000, 0x818b354a2283d442},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0x72706975d27f44b5},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0x3e22a9d35fa27dba, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.s32.s4.s4.s32", small, rtx_3060 | rtx_pro_6000, 0xb4381b0e140cae0d},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.u4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0x59891232cc51cdc8},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.u4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0xb99839970f316ae3, {1}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.s32.u4.u4.s32", small, rtx_3060 | rtx_pro_6000, 0xd9cd3ab7fbc85b7b},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e4m3.e4m3.f32", any_bytes, rtx_pro_6000, 0x8d9a7e1d4432ae36},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e4m3.e2m1.f32", any_bytes, rtx_pro_6000, 0xa55c62fd15ec9a23},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e5m2.e4m3.f32", any_bytes, rtx_pro_6000, 0x85a31f0bd72bcef6},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e5m2.e2m1.f32", any_bytes, rtx_pro_6000, 0x969e5f0a0bbd246e},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e3m2.e4m3.f32", any_bytes, rtx_pro_6000, 0xa84365cd94b9fa92},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e3m2.e2m1.f32", any_bytes, rtx_pro_6000, 0x67a67276ed137c23},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m3.e4m3.f32", any_bytes, rtx_pro_6000, 0xdf318513845060cc},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m3.e2m1.f32", any_bytes, rtx_pro_6000, 0xd9ad35e9d846b123},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e4m3.f32", any_bytes, rtx_pro_6000, 0xdf318513845060cc},
    {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32", any_bytes, rtx_pro_6000, 0xd9ad35e9d846b123},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0x6b026011d30935f7},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0x544284c0d88e4a5e, {0, 1, 1, 2, 3}},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0x75aa43e24aad5a4d, {0, 3, 0, 1, 2}},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e2m1.e3m2.f32.ue8m0", any_bytes, rtx_pro_6000, 0x87a7f7f57cb78e43},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e2m1.e3m2.f32.ue8m0", any_bytes, rtx_pro_6000, 0x60053625882b6ba3, {0, 1, 1, 2, 3}},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e2m1.e3m2.f32.ue8m0", any_bytes, rtx_pro_6000, 0xbd6af6c5c82409e3, {0, 3, 0, 1, 2}},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e5m2.e2m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0x1a325bee7aafc96b},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e5m2.e2m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0x3e379f01081e39d4, {0, 1, 1, 2, 3}},
    {"mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e5m2.e2m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0x62ebc48010902616, {0, 3, 0, 1, 2}},
    {"mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", any_bytes, rtx_pro_6000, 0xe98082c9271ca023},
    {"mma.sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", any_bytes, rtx_pro_6000, 0xb69ecc66ad35dc83, {0, 2, 1, 2, 3}},
    {"mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", any_bytes, rtx_pro_6000, 0xe98082c9271ca023},
    {"mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", any_bytes, rtx_pro_6000, 0x7bf6843477bcb9a3, {0, 2, 1, 2, 1}},
    {"mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", any_bytes, rtx_pro_6000, 0x2531748050594948},
    {"mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", any_bytes, rtx_pro_6000, 0x00fd8c5a5e0e71c4, {0, 0, 1, 0, 3}},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0x2dcf00d6e4fc2d22},
    {"mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0", any_bytes, rtx_pro_6000, 0xd250e73516e6d4aa, {0, 1, 1, 3, 2}},
};
// clang-format on

/// What became of a pair of f32 values, with the results of the two forms.
enum class Recipe : std::uint8_t {
  bytes,    ///< Both forms convert it, and their bytes are repeated.
  halves,   ///< Both forms convert it, and each gives a half.
  in_turn,  ///< The second form, if there is one, converts the result of the first.
};

/// These are all of the RTX PRO 6000. A conversion to ue8m0 was given magnitudes.
struct ConversionHash {
  std::string_view first;
  std::string_view second;
  Recipe recipe;
  std::uint32_t hash;
};

inline constexpr ConversionHash conversion_hashes[] = {
    {"cvt.rn.satfinite.e2m1x2.f32", "cvt.rn.satfinite.relu.e2m1x2.f32", Recipe::bytes, 0x26e50d1b},
    {"cvt.rn.satfinite.e3m2x2.f32", "cvt.rn.satfinite.e2m3x2.f32", Recipe::halves, 0x6c57e3f6},
    {"cvt.rn.satfinite.e4m3x2.f32", "cvt.rn.satfinite.e5m2x2.f32", Recipe::halves, 0x581f33ce},
    {"cvt.rz.satfinite.ue8m0x2.f32", "", Recipe::in_turn, 0xc45b6ee8},
    {"cvt.rp.satfinite.ue8m0x2.f32", "", Recipe::in_turn, 0xe214e912},
    {"cvt.rn.satfinite.e2m1x2.f32", "cvt.rn.f16x2.e2m1x2", Recipe::in_turn, 0x0d17e7c5},
    {"cvt.rn.satfinite.relu.e2m1x2.f32", "cvt.rn.f16x2.e2m1x2", Recipe::in_turn, 0x86adbbc5},
    {"cvt.rn.satfinite.e3m2x2.f32", "cvt.rn.f16x2.e3m2x2", Recipe::in_turn, 0x12d433c5},
    {"cvt.rn.satfinite.e2m3x2.f32", "cvt.rn.f16x2.e2m3x2", Recipe::in_turn, 0x0e2a4345},
    {"cvt.rn.satfinite.e4m3x2.f32", "cvt.rn.f16x2.e4m3x2", Recipe::in_turn, 0xecd4537f},
    {"cvt.rn.satfinite.e5m2x2.f32", "cvt.rn.f16x2.e5m2x2", Recipe::in_turn, 0xa781697f},
    {"cvt.rz.satfinite.ue8m0x2.f32", "cvt.rn.bf16x2.ue8m0x2", Recipe::in_turn, 0x408e8c3f},
};

}  // namespace ptxact::properties::cards
