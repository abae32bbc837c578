#include <gtest/gtest.h>

#include <ptxact/isa.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>

namespace ptxact {
namespace {

std::string_view excuse(const char* name, const Operands& operands, std::uint64_t result) {
  const Form form = parse_form(name);
  EXPECT_NE(evaluate(form, operands), result) << name;
  const Caveat* const caveat = isa_excuse(form, operands, result);
  return caveat == nullptr ? "none" : caveat->name;
}

TEST(Isa, LeavesTheseBitsOpen) {
  EXPECT_EQ(excuse("add.f16x2", {0x3c007c01, 0x3c003c00}, 0x4000fe01), "NaN bits");
  EXPECT_EQ(excuse("mul.ftz.f16", {0x35ff, 0x0956}, 0), "flush boundary");
  EXPECT_EQ(excuse("mul.ftz.f16", {0xb601, 0x8954}, 0x0400), "flush boundary");
  EXPECT_EQ(excuse("add.sat.f16", {0x8000, 0x8000}, 0x8000), "clamped zero");
  EXPECT_EQ(excuse("cvt.rn.tf32.f32", {0x3f800001}, 0x3f800001), "tf32 low bits");
  EXPECT_EQ(excuse("cvt.rn.f16x2.e2m3x2", {0x0041}, 0), "padding bits");
  EXPECT_EQ(excuse("ex2.approx.f16", {0x3c00}, 0x4001), "approximation");
  EXPECT_EQ(excuse("rcp.approx.f32", {0x40400000}, 0x3eaaaaaa), "approximation");
  EXPECT_EQ(excuse("div.u32", {7, 0}, 0), "division by zero");
  EXPECT_EQ(excuse("add.f64", {0x7ff8000000000001, 0x7ff8000000000002}, 0x7ff8000000000001), "NaN bits");
  EXPECT_EQ(excuse("div.rn.ftz.f32", {0x00ffffff, 0x40000000}, 0x00800000), "flush boundary");
  EXPECT_EQ(excuse("neg.f16", {0x7c01}, 0xfe01), "Pascal lowering");
}

TEST(Isa, AllowsWhatItPrescribesWhereTheHardwareDeparts) {
  EXPECT_EQ(excuse("cvt.rp.ftz.f16.f32", {1}, 0), "ftz ignored");
  EXPECT_EQ(excuse("cvt.rna.tf32.f32", {0xff800001}, 0x7fffe000), "NaN masked");
  EXPECT_EQ(excuse("tanh.approx.bf16", {0x3f3f}, 0x3f22), "bound exceeded");
  EXPECT_EQ(excuse("bfe.u64", {0xff, 0x100, 4}, 0xf), "long field operands");
}

TEST(Isa, MarksWhatPascalLowersOtherwise) {
  int marked = 0;
  for (const Form& form : select_forms(std::vector<std::string>{"f32", "f16", "cvt", "compare"})) {
    for (const Caveat* caveat : caveats_of(form)) marked += caveat->name == "Pascal lowering" ? 1 : 0;
  }
  EXPECT_EQ(marked, 32);
}

TEST(Isa, ExcusesNothingElse) {
  EXPECT_EQ(excuse("add.f16x2", {0x3c007c01, 0x3c003c00}, 0x4001fe01), "none") << "the other lane is wrong";
  EXPECT_EQ(excuse("add.f16", {0x7c01, 0}, 0x7c00), "none") << "infinity is no NaN";
  EXPECT_EQ(excuse("add.f16", {0x8000, 0x8000}, 0), "none");
  EXPECT_EQ(excuse("add.sat.f16", {0x7c01, 0}, 0x7fff), "none");
  EXPECT_EQ(excuse("add.sat.f16", {0xbc00, 0}, 0x8000), "none");
  EXPECT_EQ(excuse("mul.ftz.f16", {0x0400, 0x3c00}, 0), "none") << "the exact result is normal";
  EXPECT_EQ(excuse("mul.ftz.f16", {0x0400, 0x3800}, 0x0200), "none");
  EXPECT_EQ(excuse("cvt.rn.tf32.f32", {0x3f800001}, 0x3f802000), "none");
  EXPECT_EQ(excuse("ex2.approx.f16", {0x3c00}, 0x4002), "none");
  EXPECT_EQ(excuse("ex2.approx.f16", {0}, 0x3c01), "none");
  EXPECT_EQ(excuse("min.NaN.f32", {0x7fc00001, 0}, 0x7fc00001), "none") << "the ISA asks for the canonical NaN";
  EXPECT_EQ(excuse("fma.rn.relu.f16", {0x7e01, 0, 0}, 0x7e01), "none");
  EXPECT_EQ(excuse("rcp.approx.f32", {0x40400000}, 0x3eaaaaa8), "none");
  EXPECT_EQ(excuse("div.u32", {7, 2}, 4), "none");
  EXPECT_EQ(excuse("selp.f32", {0x7fc00001, 0, 1}, 0x7fffffff), "none");
  EXPECT_EQ(excuse("dp4a.u32.u32", {1, 1, 1}, 3), "none");
}

}  // namespace
}  // namespace ptxact
