#include <gmock/gmock.h>
#include <ptxact/ptxact.h>

#include <climits>
#include <cstdint>
#include <ptxact/lookup.hpp>
#include <set>
#include <string>

extern "C" std::uint64_t fma_from_c(std::uint64_t a, std::uint64_t b, std::uint64_t c);

namespace {

TEST(CInterface, WorksFromC) { EXPECT_EQ(fma_from_c(0x5d00520b, 0x580200e9, 0x00012ff6), 0x79033001U); }

TEST(CInterface, IgnoresBitsBeyondAFormsWidths) {
  for (const ptxact::Form& form : ptxact::all_forms()) {
    const int handle = ptxact_find(form.name);
    std::uint64_t clean[5]{};
    const std::uint64_t dirty[5] = {0xfedcba98b6543a10, 0x89abcdef41234567, 0xf0e1d2c3b4a53607, 0x100000009,
                                    0x1234567890};
    for (int i = 0; i < form.source_count; ++i) clean[i] = dirty[i] & ptxact::low_bits(ptxact_source_bits(handle, i));
    EXPECT_EQ(ptxact_eval5(handle, dirty[0], dirty[1], dirty[2], dirty[3], dirty[4]),
              ptxact_eval5(handle, clean[0], clean[1], clean[2], clean[3], clean[4]))
        << form.name;
  }
}

TEST(CInterface, FormsWithManySourcesNeedTheLongerCalls) {
  const int insert = ptxact_find("bfi.b32");
  std::uint32_t words[] = {0xf, 0x1000, 4, 8};
  const void* const sources[] = {&words[0], &words[1], &words[2], &words[3]};
  std::uint32_t result = 0;
  EXPECT_EQ(ptxact_eval5(insert, 0xf, 0x1000, 4, 8, 0), 0x10f0U);
  EXPECT_EQ(ptxact_eval_array(insert, &words[0], &words[1], &words[2], &result, 1), -1);
  EXPECT_EQ(ptxact_eval_arrays(insert, sources, 4, &result, 1), 0);
  EXPECT_EQ(result, 0x10f0U);
}

TEST(CInterfaceDeathTest, ACallWithNoResultToGiveStopsWithTheCause) {
  EXPECT_DEATH(ptxact_eval(ptxact_find("fma.f16"), 1, 1, 1), "ptxact_eval: -1 is not a handle");
  EXPECT_DEATH(ptxact_eval5(100000, 1, 1, 1, 1, 1), "ptxact_eval5: 100000 is not a handle");
  EXPECT_DEATH(ptxact_eval(ptxact_find("bfi.b32"), 0xf, 0x1000, 4), "bfi.b32 has 4 sources; call ptxact_eval5");
}

TEST(CInterface, FindsAFormForAChip) {
  EXPECT_EQ(ptxact_find_for_chip("sin.approx.f32", "sm_80"), ptxact_find("sin.approx.f32"));
  for (const char* chip : {"sm_61", "hopper", static_cast<const char*>(nullptr)}) {
    EXPECT_LT(ptxact_find_for_chip("sin.approx.f32", chip), 0);
  }
}

TEST(CInterface, DescribesEveryEntry) {
  ptxact_form_info info{};
  std::set<std::string> names;
  for (int i = 0; i < ptxact_form_count(); ++i) {
    ASSERT_EQ(ptxact_describe(ptxact_form_at(i), &info), 0);
    EXPECT_EQ(ptxact_find(info.name), ptxact_form_at(i));
    names.insert(info.name);
  }
  EXPECT_EQ(names.size(), ptxact::all_forms().size());
  ASSERT_EQ(ptxact_describe(ptxact_find("add.f32.f16"), &info), 0);
  EXPECT_EQ(info.source_count, 2);
  EXPECT_THAT(info.source_bits, testing::ElementsAre(16, 32, 0));
  EXPECT_EQ(info.result_bits, 32);
}

TEST(CInterface, EachLop3TableHasItsOwnHandle) {
  for (const ptxact::Form& form : ptxact::variants_of(ptxact::parse_form("lop3.b32.0x00"))) {
    EXPECT_EQ(ptxact_eval(ptxact_find(form.name), 0xf0, 0xcc, 0xaa) & 0xff, form.table);
  }
}

TEST(CInterface, NamesTheTypesOfRegisters) {
  const int form = ptxact_find("cvt.rn.satfinite.e4m3x2.f32");
  EXPECT_STREQ(ptxact_source_type(form, 1), "f32");
  EXPECT_STREQ(ptxact_source_type(form, 2), "");
  EXPECT_STREQ(ptxact_result_type(form), "e4m3x2");
  EXPECT_STREQ(ptxact_source_type(-1, 0), "");
  EXPECT_STREQ(ptxact_result_type(-1), "");
}

TEST(CInterface, ExcusesOnlyWhatTheIsaAllows) {
  const std::uint16_t infinities[] = {0x7c00, 0xfc00};
  EXPECT_STREQ(ptxact_isa_excuse("add.f16", nullptr, infinities, 2, 0x7e00), "NaN bits");
  EXPECT_STREQ(ptxact_isa_excuse("add.f16", "sm_80", infinities, 2, 0x7e00), "NaN bits");
  EXPECT_STREQ(ptxact_isa_excuse("add.f16", "", infinities, 2, 0x7c00), "");
  EXPECT_STREQ(ptxact_isa_excuse("add.f16", "", infinities, 2, 0x1'7e00), "");
  EXPECT_STREQ(ptxact_isa_excuse("sub.f16", "", infinities, 2, 0x7e00), "");
  EXPECT_STREQ(ptxact_isa_excuse("add.f17", "", infinities, 2, 0x7e00), "");
}

TEST(CInterface, RefusesBadHandlesAndMissingArrays) {
  EXPECT_LT(ptxact_find("fma.f16"), 0);
  EXPECT_LT(ptxact_find(nullptr), 0);
  EXPECT_LT(ptxact_form_at(ptxact_form_count()), 0);
  std::uint32_t word = 0x3c003c00;
  ptxact_form_info info{};
  for (const int handle : {-1, INT_MIN, 100000, INT_MAX}) {
    EXPECT_NE(ptxact_eval_array(handle, &word, &word, &word, &word, 1), 0);
    EXPECT_NE(ptxact_describe(handle, &info), 0);
  }
  const int add = ptxact_find("add.f16x2");
  EXPECT_NE(ptxact_describe(add, nullptr), 0);
  EXPECT_NE(ptxact_eval_array(add, &word, nullptr, nullptr, &word, 1), 0);
  EXPECT_EQ(ptxact_eval_array(add, nullptr, nullptr, nullptr, nullptr, 0), 0);
  EXPECT_EQ(ptxact_eval_array(add, &word, &word, nullptr, &word, 1), 0);
  EXPECT_EQ(word, 0x40004000U);
}

}  // namespace
