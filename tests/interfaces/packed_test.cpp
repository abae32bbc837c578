// ptx<>, the packed types and the atoms, on values worked out by hand.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <ptxact/atoms.hpp>
#include <ptxact/packed.hpp>
#include <type_traits>

namespace {

using namespace ptxact;

static_assert(ptx<"fma.rn.f16x2">(0x5d00520bU, 0x580200e9U, 0x00012ff6U) == 0x79033001U);
static_assert(ptx<"mul.ftz.f16">(0x35ff, 0x0956) == 0x0400);
static_assert(ptx<"lop3.b32.0x96">(0xf0, 0xcc, 0xaa) == 0x96);
static_assert(ptx<"dp4a.s32.s32", std::int32_t>(0xff, 0x02, -1) == -3);

// Bits give bits, and packed sources a packed result wherever there is a type for it.
static_assert(std::is_same_v<decltype(ptx<"add.f16">(1, 2)), std::uint16_t>);
static_assert(std::is_same_v<decltype(ptx<"add.f32x2">(1, 2)), std::uint64_t>);
static_assert(std::is_same_v<decltype(ptx<"add.f16x2">(1, half2{})), half2>);
static_assert(std::is_same_v<decltype(ptx<"cvt.rn.satfinite.e4m3x2.f32">(1.F, 2.F)), std::uint16_t>);
static_assert(std::is_same_v<decltype(ptx<"cvt.rzi.s32.f32">(1.F)), std::uint32_t>);
static_assert(ptx<"cvt.f32.f16">(half(1.5F)) == 1.5F);
static_assert(ptx<"cvt.rn.bf16x2.f32">(1.F, 2.F) == bfloat162{2, 1});
static_assert(ptx<"cvt.rn.f16x2.e4m3x2", half2>(0x4038) == half2{1, 2});
static_assert(ptx<"cvt.rn.f16.f32", std::uint16_t>(1.F) == 0x3c00);

template <class T, int Bytes>
constexpr bool is_plain_register = sizeof(T) == Bytes && alignof(T) == Bytes && std::is_trivially_copyable_v<T> &&
                                   std::is_trivially_default_constructible_v<T>;
static_assert(is_plain_register<half, 2> && is_plain_register<bfloat16, 2> && is_plain_register<half2, 4> &&
              is_plain_register<bfloat162, 4> && is_plain_register<float2, 8>);
static_assert(!std::is_convertible_v<float, half> && !std::is_convertible_v<half2, bfloat162>);

static_assert(half2{1, 2} * half2{3, 4} + half2{5, 6} - half2{1, 3} == half2{7, 11});
static_assert(dot(bfloat162{1, 2}, bfloat162{3, 4}, 0.5F) == 11.5F);

static_assert(std::is_same_v<SM61_DP4A::DRegisters, std::int32_t[1]>);
static_assert(std::is_same_v<SM61_DP2A::ARegisters, std::uint32_t[1]>);
static_assert(std::is_same_v<Dp4a<std::uint8_t, std::int8_t>::CRegisters, std::int32_t[1]>);
static_assert(std::is_same_v<Dp2aHi<std::uint16_t, std::uint8_t>::CRegisters, std::uint32_t[1]>);

TEST(PackedTypes, LaneZeroIsLeastSignificant) {
  half2 pair{1, -2};
  EXPECT_EQ(to_bits(pair), 0xc0003c00U);
  pair[1] = half(0.5F);
  EXPECT_EQ(to_bits(pair), 0x38003c00U);
  EXPECT_EQ(static_cast<float>(pair[0]), 1.F);
  EXPECT_EQ(to_bits(float2{1, -2}), 0xc00000003f800000U);
}

TEST(PackedTypes, ConstructionRoundsToNearestEven) {
  EXPECT_EQ(half(2049.F).bits, 0x6800);
  EXPECT_EQ(half(2051.F).bits, 0x6802);
  EXPECT_EQ(bfloat16(259.F).bits, 0x4382);
}

TEST(PackedTypes, EqualityIsIeee) {
  EXPECT_TRUE(half(0.F) == half(-0.F));
  EXPECT_FALSE(half(1.F) == half(-1.F));
  EXPECT_FALSE(half(NAN) == half(NAN));
  EXPECT_FALSE((float2{1, 2} == float2{1, 3}));
}

TEST(PackedArithmetic, TakesRoundingAndFlushing) {
  const float2 one{1, -1};
  const float2 tiny{0x1p-30F, -0x1p-30F};
  EXPECT_EQ(to_bits(add(one, tiny)), 0xbf8000003f800000U);
  EXPECT_EQ(to_bits(add<Rounding::rp>(one, tiny)), 0xbf8000003f800001U);
  EXPECT_EQ(to_bits(add<Rounding::rm>(one, tiny)), 0xbf8000013f800000U);
  EXPECT_EQ(to_bits(sub<Rounding::rz>(one, tiny)), 0xbf7fffff3f7fffffU);
  EXPECT_EQ(to_bits(mul(one, from_bits<float2>(0x100000001))), 0x8000000100000001U);
  EXPECT_EQ(to_bits(mul<Rounding::rn, Subnormals::flush>(one, from_bits<float2>(0x100000001))), 0x8000000000000000U);
}

TEST(PackedArithmetic, TheResultMayBeAnOperand) {
  float2 x{2, 3};
  fma(x, x, x, x);
  EXPECT_EQ(x, (float2{6, 12}));
  x *= x;
  x -= float2{1, 2};
  x += x;
  EXPECT_EQ(x, (float2{70, 284}));
}

TEST(PackedArithmetic, NegatesAndSteps) {
  EXPECT_EQ(to_bits(-half2{0, -2}), 0x40008000U);
  EXPECT_EQ(to_bits(-bfloat16(1)), 0xbf80);
  EXPECT_EQ(to_bits(-+float2{0, -2}), 0x4000000080000000U);
  EXPECT_EQ(to_bits(-from_bits<half>(0x7c01)), 0x7fff);  // As neg.f16 does.
  half2 x{1, 2048};
  EXPECT_EQ(x++, (half2{1, 2048}));
  EXPECT_EQ(x, (half2{2, 2048}));
  EXPECT_EQ(--x, (half2{1, 2047}));
  EXPECT_EQ(half2(3), (half2{3, 3}));
}

TEST(PackedArithmetic, DividesToNearest) {
  EXPECT_EQ(to_bits(half2{1, -2} / half2(3)), 0xb9553555U);
  EXPECT_EQ(to_bits(bfloat16(1) / bfloat16(3)), 0x3eab);
  EXPECT_EQ(to_bits(from_bits<half2>(0x00030001) / half2(2)), 0x00020000U);  // Ties to even, among subnormals.
  EXPECT_EQ(to_bits(half2{-1, 0} / half2(0)), 0x7ffffc00U);
  float2 x{1, 6};
  EXPECT_EQ(to_bits(x /= float2(3)), 0x400000003eaaaaabU);
}

TEST(PackedTypes, AreInOrderWhenEveryLaneIs) {
  EXPECT_TRUE(half(-2) < half(-1) && half(2) > half(1) && half(-0.F) >= half(0.F) && bfloat16(1) <= bfloat16(1));
  EXPECT_FALSE(half(-0.F) < half(0.F) || half(NAN) <= half(1) || half(NAN) > half(1));
  EXPECT_TRUE((half2{1, 2} < half2{2, 3}));
  EXPECT_FALSE((half2{1, 3} < half2{2, 3} || half2{1, 3} >= half2{2, 3}));
}

TEST(PackedArithmetic, MacRoundsOnceAndTheOperatorsTwice) {
  // (1 + 2^-10)^2 is 1 + 2^-9 + 2^-20, and only the fused form keeps the last term.
  const auto x = from_bits<half2>(0x3c013c01);
  const auto c = from_bits<half2>(0xbc02bc02);
  EXPECT_EQ(to_bits(mac(x, x, c)), 0x00100010U);
  EXPECT_EQ(to_bits(x * x + c), 0U);
}

TEST(PackedArithmetic, DotTakesLaneZeroFirstInTheAccumulatorsType) {
  EXPECT_EQ(dot(half2{1, -2048}, half2{1, 1}, half(2048)), half(0));
  EXPECT_EQ(dot(half2{-2048, 1}, half2{1, 1}, half(2048)), half(1));
  EXPECT_EQ(dot(half2{1, -2048}, half2{1, 1}, 2048.F), 1.F);
}

TEST(PackedArithmetic, LeavesTheCLibrarysFmaAlone) {
  static_assert(std::is_same_v<decltype(fma(1.0, 2.0, 3.0)), double>);
  EXPECT_EQ(fma(2.F, 3.F, 4.F), 10);  // NOLINT(performance-type-promotion-in-math-fn)
}

TEST(Atoms, TheNamedOnesAreSignedAndTakeTheLowBytes) {
  std::int32_t d = 0;
  SM61_DP4A::fma(d, 0x04'03'02'ff, 0x80'01'01'05, 100);
  EXPECT_EQ(d, -5 + 2 + 3 - 512 + 100);
  SM61_DP2A::fma(d, 0x0002'ffff, 0x07'07'fd'05, 100);
  EXPECT_EQ(d, -5 - 6 + 100);
}

}  // namespace
