#include <gtest/gtest.h>

#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>
#include <ptxact/properties/captures.hpp>
#include <ptxact/properties/oracle.hpp>

namespace ptxact::properties {
namespace {

TEST(Oracle, AgreesWithEveryRecordedRow) {
  std::size_t rows = 0;
  for (const Capture& capture : built_in_captures()) {
    const golden::Section& section = capture.section;
    if (section.form.scalar() == nullptr) continue;
    for (std::size_t i = 0; i < section.operands.size(); ++i, ++rows) {
      ASSERT_TRUE(oracle_accepts(*section.form.scalar(), section.operands[i], section.results[i]))
          << section.form.name() << " row " << i;
    }
  }
  EXPECT_GT(rows, 100000U);
}

/// Ordinary values in every type, whichever bits a form takes.
constexpr Operands ordinary{0x3ff3a5713fa53f31, 0x4002c41940133e07, 0x3fd17b233e9b3905, 0x3f4c0007, 0x9d2b64e1};

TEST(Oracle, AcceptsTheRightResultAndRefusesEveryFlippedBit) {
  for (const Form& form : all_forms()) {
    const std::uint64_t right = evaluate(form, ordinary);
    ASSERT_TRUE(oracle_accepts(form, ordinary, right)) << form.name;
    ASSERT_TRUE(oracle_accepts(form, ordinary, oracle(form, ordinary))) << form.name;
    // An error bound leaves at most the lower two thirds of a fraction open.
    const int open_bits = form.accuracy == Accuracy::exact ? 0 : format_of(form.result.type).precision() * 2 / 3;
    for (int bit = 0; bit < form.result.bits(); ++bit) {
      if (bit % lane_bits(form.result.type) < open_bits) continue;
      ASSERT_FALSE(oracle_accepts(form, ordinary, right ^ (std::uint64_t{1} << bit))) << form.name << " bit " << bit;
    }
  }
}

TEST(Oracle, HoldsNumbersOfAnyWidth) {
  // The least subnormal, squared, lies 3,171 places under the addend and still decides the rounding.
  EXPECT_EQ(oracle(parse_form("fma.rp.f64"), {1, 1, 0x7fe0000000000000}), 0x7fe0000000000001U);
  EXPECT_EQ(oracle(parse_form("fma.rz.f64"), {0x8000000000000001, 1, 0x7fe0000000000000}), 0x7fdfffffffffffffU);
  EXPECT_EQ(oracle(parse_form("mul.hi.u64"), {UINT64_MAX, UINT64_MAX}), UINT64_MAX - 1);
}

TEST(Oracle, RoundsTheTrueFunctions) {
  const auto of = [](const char* name, std::uint64_t x) { return oracle(parse_form(name), {x}); };
  EXPECT_EQ(of("ex2.approx.f32", 0x3f000000), 0x3fb504f3U) << "the square root of 2";
  EXPECT_EQ(of("lg2.approx.f32", 0x41200000), 0x40549a78U) << "of 10";
  EXPECT_EQ(of("sin.approx.f32", 0x40490fdb), 0xb3bbbd2eU) << "of the nearest f32 to pi";
  EXPECT_EQ(of("cos.approx.f32", 0x7f7fffff), 0x3f5a5f96U) << "of the largest f32";
  EXPECT_EQ(of("tanh.approx.f32", 0xbf800000), 0xbf42f7d6U);
  EXPECT_EQ(of("rsqrt.approx.f64", 0x4000000000000000), 0x3fe6a09e667f3bcdU);
}

TEST(Oracle, BoundsEveryResultOfThe16BitApproximations) {
  for (const char* name : {"ex2.approx.f16", "tanh.approx.f16", "ex2.approx.ftz.bf16", "tanh.approx.bf16"}) {
    const Form form = parse_form(name);
    for (std::uint64_t x = 0; x < 65536; ++x)
      ASSERT_TRUE(oracle_accepts(form, {x}, evaluate(form, {x}))) << name << ' ' << x;
  }
}

TEST(Oracle, BoundsTheLargestErrorOfEachUnit) {
  const std::pair<const char*, std::uint64_t> worst[] = {
      {"sqrt.approx.f32", 0x3f8480a8}, {"rsqrt.approx.f32", 0x40020000}, {"lg2.approx.f32", 0x3f075fff},
      {"lg2.approx.f32", 0x3ef3ffde},  {"ex2.approx.f32", 0xc2fc0034},   {"sin.approx.f32", 0x409ccdb6},
      {"cos.approx.f32", 0x409ccdb6},  {"sin.approx.f32", 0x439c53b9},   {"cos.approx.f32", 0x439c53b9}};
  for (const auto& [name, x] : worst) {
    const Form form = parse_form(name);
    EXPECT_TRUE(oracle_accepts(form, {x}, evaluate(form, {x}))) << name << ' ' << x;
  }
}

/// How many codes above the correctly rounded result are still accepted.
int latitude(const char* name, const Operands& operands) {
  const Form form = parse_form(name);
  int places = 0;
  while (places < 100 && oracle_accepts(form, operands, oracle(form, operands) + places + 1)) ++places;
  return places;
}

TEST(Oracle, ErrorBoundsAreTight) {
  EXPECT_EQ(oracle(parse_form("ex2.approx.f16"), {0x3800}), 0x3da8U) << "the square root of 2";
  EXPECT_EQ(latitude("ex2.approx.f16", {0x3800}), 1);
  EXPECT_EQ(latitude("ex2.approx.f16", {0}), 0);
  EXPECT_EQ(oracle(parse_form("tanh.approx.f16"), {0xbc00}), 0xba18U);
  EXPECT_LT(latitude("tanh.approx.f16", {0xbc00}), 2);
  EXPECT_EQ(latitude("rcp.approx.f32", {0x40400000}), 1);
  EXPECT_EQ(latitude("ex2.approx.f32", {0x3f000000}), 2);
  EXPECT_EQ(latitude("div.full.f32", {0x3f800000, 0x7f000000}), 2);
  EXPECT_EQ(latitude("div.approx.f32", {0x3f800000, 0x7f000000}), 0) << "the ISA makes this quotient zero";
  EXPECT_EQ(latitude("sqrt.approx.f32", {0x41100000}), 1);
  EXPECT_EQ(latitude("lg2.approx.f32", {0x41000000}), 3);
  EXPECT_EQ(latitude("sin.approx.f32", {0x3f800000}), 12);
  EXPECT_EQ(latitude("rcp.approx.ftz.f64", {0x4008000000000000}), 0) << "a seed's low word is zero";
}

TEST(Oracle, TheOneInputPastTheBoundIsExcusedOnlyByItsQuirk) {
  Form tanh = parse_form("tanh.approx.bf16");
  EXPECT_FALSE(oracle_accepts(tanh, {0x3f3f}, 0x3f20));
  tanh.quirk = Quirk::none;
  EXPECT_FALSE(oracle_accepts(tanh, {0x3f3f}, 0x3f21));
}

}  // namespace
}  // namespace ptxact::properties
