#include <gmock/gmock.h>

#include <map>
#include <ptxact/catalogue.hpp>
#include <ptxact/detail/rule_check.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>

namespace ptxact {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> names(const std::vector<std::string>& patterns) {
  std::vector<std::string> found;
  for (const Form& form : select_forms(patterns)) found.emplace_back(form.name);
  return found;
}

TEST(Catalogue, EveryNameLeadsBackToItsOwnForm) {
  for (const Form& entry : all_forms()) {
    for (const Form& form : variants_of(entry)) EXPECT_EQ(parse_form(form.name).id(), form.id()) << form.name;
  }
}

TEST(Catalogue, FamiliesHaveTheirSizes) {
  std::map<std::string, int> sizes;
  for (const Form& form : all_forms()) ++sizes[name_of(form.family)];
  EXPECT_EQ(sizes, (std::map<std::string, int>{{"f32x2", 32},
                                               {"f32", 101},
                                               {"f16", 82},
                                               {"bf16", 34},
                                               {"mixed", 48},
                                               {"dot", 12},
                                               {"f64", 21},
                                               {"divide", 40},
                                               {"approx", 30},
                                               {"cvt", 765},
                                               {"compare", 938},
                                               {"integer", 122},
                                               {"bits", 70},
                                               {"video", 384},
                                               {"fp8", 336}}));
}

TEST(Catalogue, TakesTheSpellingsThatPtxasTakes) {
  for (const auto& [typed, canonical] :
       std::map<std::string, std::string>{{"add.f32x2", "add.rn.f32x2"},
                                          {"add.sat.ftz.rn.f16", "add.rn.ftz.sat.f16"},
                                          {"add.f16.sat", "add.rn.sat.f16"},
                                          {"cvt.f16.bf16", "cvt.rn.f16.bf16"},
                                          {"cvt.rn.relu.satfinite.e4m3x2.f32", "cvt.rn.satfinite.relu.e4m3x2.f32"},
                                          {"cvt.rzi.sat.s32.f32", "cvt.rzi.s32.f32"},
                                          {"mad.rz.sat.f32", "fma.rz.sat.f32"},
                                          {"setp.hs.u64", "setp.ge.u64"},
                                          {"cvt.rz.f64.bf16", "cvt.f64.bf16"},
                                          {"lop3.b32.0xE8", "lop3.b32.0xe8"}}) {
    EXPECT_EQ(parse_form(typed).name, canonical);
  }
}

TEST(Catalogue, AnIllegalFormGetsTheReason) {
  for (const auto& entry : std::map<std::string, std::string>{
           {"", "no operation"},
           {"pow.rn.f32", "not legal PTX 9.4 on sm_60 to sm_121, since there is no operation 'pow'"},
           {"div.f32", "needs a further modifier"},
           {"add.ftz.f64", "not legal PTX"},
           {"fma.f16", "such as .rn"},
           {"dp2a.u32.u32", "such as .lo"},
           {"add.rz.f16", "does not take .rz. Nearest: add.rn.f16"},
           {"add.rn.rn.f16", "twice"},
           {"add.rn.rz.f32", "together"},
           {"fma.rn.sat.relu.f16", "together"},
           {"add.rn.f16.", "does not take"},
           {"add.f128", "no type"},
           {"cvt.rn.e4m3x2.bf16", "no such cvt on"},
           {"lop3.b32", "its table"},
           {"lop3.b32.0x100", "its table"},
           {"add.f16.0xea", "does not take .0xea"},
           {"add.rn.rn.rn.rn.rn.rn.rn.rn.rn.f16", "twice"},
           {std::string(100000, 'x'), "no operation"}}) {
    EXPECT_THAT([&] { parse_form(entry.first); }, ThrowsMessage<InputError>(HasSubstr(entry.second)))
        << entry.first.substr(0, 40);
  }
}

TEST(Catalogue, LegalPtxThatIsNoFormIsNotCalledIllegal) {
  for (const char* spelling :
       {"add.cc.u32", "madc.hi.cc.u64", "setp.lt.and.s32", "setp.eq.or.f16x2", "set.gt.xor.ftz.u32.f32",
        "vmad.u32.s32.u32.sat", "fma.rz.bf16", "cvt.rn.satfinite.s2f6x2.f32", "add.rn.e4m3x4.e4m3x4"}) {
    EXPECT_THAT([&] { parse_form(spelling); },
                ThrowsMessage<InputError>(HasSubstr("it is legal PTX, but is not emulated")));
  }
  EXPECT_THAT([] { parse_form("ld.global.f32"); }, ThrowsMessage<InputError>(HasSubstr("no arithmetic on registers")));
  EXPECT_THAT([] { parse_form("add.cc.f32"); }, ThrowsMessage<InputError>(HasSubstr("not legal PTX")));
}

constexpr detail::RuleFault fault_in(const char* syntax) {
  const detail::Rule table[] = {{Family::f32, syntax, detail::signatures::binary, {53}}};
  return detail::first_fault(table).fault;
}

TEST(Catalogue, ARuleThatIsNotUnderstoodIsAFault) {
  using enum detail::RuleFault;
  EXPECT_EQ(fault_in("div rn|rz [ftz] f32"), none);
  EXPECT_EQ(fault_in("pow rn f32"), unknown_operation);
  EXPECT_EQ(fault_in("add rn|rx f32"), unknown_word);
  EXPECT_EQ(fault_in("add rn f32|f128"), unknown_word);
  EXPECT_EQ(fault_in("add rn"), no_type);
  EXPECT_EQ(fault_in("add rn,f32"), malformed_syntax);
  EXPECT_EQ(fault_in("rem u32|f32"), no_lane_function);
  EXPECT_EQ(fault_in("add|sqrt s32"), no_lane_function);
}

TEST(Catalogue, AChipHasOrRefusesAForm) {
  EXPECT_EQ(refusal_on(parse_form("sin.approx.f32"), {70}), std::nullopt);
  EXPECT_THAT([] { parse_form_for({61}, "sin.approx.f32"); },
              ThrowsMessage<InputError>(HasSubstr("not emulated for sm_61")));
  EXPECT_THAT([] { parse_form_for({120}, "cvt.rs.f16x2.f32"); }, ThrowsMessage<InputError>(HasSubstr("needs sm_100a")));
  EXPECT_EQ(refusal_on(parse_form("cvt.rs.f16x2.f32"), {103}), std::nullopt);
  EXPECT_EQ(default_chip_of(parse_form("add.f32x2")), Chip{100});
  EXPECT_EQ(default_chip_of(parse_form("add.f16")), Chip{90});
  EXPECT_EQ(parse_chip("SM90a"), Chip{90});
  EXPECT_THAT([] { parse_chip("sm_91"); }, ThrowsMessage<InputError>(HasSubstr("give one of sm_60")));
}

TEST(Catalogue, ATargetCanStandAlone) {
  constexpr Target sm_90a{90, false, true};
  EXPECT_TRUE(includes(target_of({90}), sm_90a));
  EXPECT_FALSE(includes({90}, sm_90a));
  EXPECT_FALSE(includes(target_of({100}), sm_90a));
  for (const int sm : {100, 103}) EXPECT_EQ(support_on(parse_form("add.f32x2"), target_of({sm})), Support::native);
  for (const int sm : {110, 120, 121})
    EXPECT_EQ(support_on(parse_form("add.f32x2"), target_of({sm})), Support::composed);
}

TEST(Catalogue, ANewFormNeedsItsVersionOfPtx) {
  const Form form = parse_form("cvt.scaled::n2::ue8m0.rn.bf16x2.e2m1x2");
  EXPECT_STREQ(form.name, "cvt.rn.scaled::n2::ue8m0.bf16x2.e2m1x2");
  EXPECT_EQ(support_on(form, target_of({120})), Support::native);
  EXPECT_EQ(support_on(form, {120, true, true, 92}), Support::native);
  EXPECT_EQ(support_on(form, {120, true, true, 91}), Support::none);
  EXPECT_EQ(evaluate(form, {0xf1, 0x807e}), 0xc1403e80U) << "-6 times 2, and 0.5 times 0.5";
  EXPECT_EQ(evaluate(form, {0x70, 0xfeff}), 0x7f807fffU) << "an overflow, and zero times NaN";
}

TEST(Catalogue, HasTheArithmeticOfPtx9) {
  struct Example {
    const char* form;
    Operands operands;
    std::uint64_t result;
  };
  const Example examples[] = {
      // (x + 1)^2 is x^2 + 1, and x^63 (x^63 + x) is x^126 + x^64.
      {"clmad.lo.u64", {3, 3, 0xc}, 9},
      {"clmad.hi.u64", {0x8000000000000000, 0x8000000000000002, 0x11}, 0x4000000000000010},
      // From lane 0: 6 x 448 saturates, -0.5 x 2, 1.5 x 1.125 rounds to 1.75, and 0 x NaN. The padding is not read.
      {"mul.e4m3x4.e2m1p4x4.e4m3x4.satfinite", {0x00f30907, 0x7f39407e}, 0x7f3eb87e},
      // 2^127 - 1 overflows, 2^-127 - 1, 1 - 1, and 1 - infinity.
      {"sub.e5m2x4.ue8m0x4", {0x7f7f00fe, 0x7c3c3c3c}, 0xfc00bc7c},
      // 1.5 x 1.5 is a tie, which 2^-16 breaks either way; infinity x 0; infinity saturates.
      {"fma.satfinite.e5m2x4.e5m2x4.e2m1x4", {0xfc7c3e3e, 0x1033, 0x00008101}, 0xfb7f4041},
      {"cvt.rn.bf16x2.s2f6x2", {0x807f}, 0xc0003ffe},
      // -2 x 2^127 overflows, and 2^-6 x 2^-127 is the least subnormal.
      {"cvt.rn.scaled::n2::ue8m0.bf16x2.s2f6x2", {0x8001, 0xfe00}, 0xff800001},
  };
  for (const auto& [name, operands, result] : examples) EXPECT_EQ(evaluate(parse_form(name), operands), result) << name;

  const Target fixed_point = parse_form("cvt.rn.bf16x2.s2f6x2").lowest_target;
  EXPECT_TRUE(includes(target_of({120}), fixed_point));
  EXPECT_FALSE(includes({120, true}, fixed_point));
  EXPECT_FALSE(includes(target_of({120}), parse_form("add.e5m2x4.e5m2x4").lowest_target));
}

TEST(Catalogue, PatternsAreGlobsFamiliesOrSpellings) {
  EXPECT_EQ(names({"fma.*.f16x2"}).size(), 9U);
  EXPECT_EQ(names({"dot", "dp4a.*"}).size(), 12U);
  EXPECT_THAT(names({"lop3.b32.0x96", "add.f32x2"}), testing::ElementsAre("add.rn.f32x2", "lop3.b32.0x96"));
  EXPECT_THAT([] { names({"dot", "pow.*"}); }, ThrowsMessage<InputError>(HasSubstr("no form matches 'pow.*'")));
}

}  // namespace
}  // namespace ptxact
