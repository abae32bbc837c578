#include <gtest/gtest.h>

#include <map>
#include <ptxact/catalogue.hpp>
#include <ptxact/detail/sweep_inputs.hpp>
#include <set>

#include "cases.hpp"

namespace ptxact::golden {
namespace {

constexpr std::uint64_t far_index = 0x123456789abcdef;

std::uint64_t digest(std::uint64_t sum, const Batch& batch) {
  for (const Column& source : batch.sources) {
    for (std::size_t i = 0; i < source.size() && source.width() != 0; ++i) sum = ptxact::detail::mix(sum + source[i]);
  }
  return sum;
}

// Users keep these vectors. If a digest changes, restore it and make the change a new version. A form
// that joins the catalogue changes its family's digest alone, and leaves the other forms' bytes as they are.
TEST(OperandGenerator, Version1NeverChanges) {
  const std::map<Family, std::uint64_t> pinned{
      {Family::f32x2, 0x4fa2301a473266c8}, {Family::f32, 0x2ddcfeb87ecdde57},     {Family::f16, 0x3c72080b5db65e60},
      {Family::bf16, 0xd50523b01a4da06d},  {Family::mixed, 0x94a80d4d2ca007d7},   {Family::dot, 0x00ab90924713bd9b},
      {Family::f64, 0xc4cab7b995f19920},   {Family::divide, 0x8fe1e0e739e40aaf},  {Family::approx, 0x306904484e64e340},
      {Family::cvt, 0x4940d996da5f228d},   {Family::compare, 0x34fd4aebf10e1318}, {Family::integer, 0x8bee9b8f9fe3336f},
      {Family::bits, 0x6e63ed2aadfbd17e},  {Family::video, 0x1ce2a470b0656e02},   {Family::fp8, 0xa420aee83174414a},
  };
  std::map<Family, std::uint64_t> digests;
  for (const Form& form : variants_of(all_forms())) {
    const OperandGenerator generator(form, 42, 1);
    Batch opening(form, 1300);
    Batch far(form, 300);
    generator.fill(0, opening);
    generator.fill(far_index, far);
    digests[form.family] += digest(digest(0, opening), far);
  }
  for (const auto& [family, sum] : digests) {
    EXPECT_EQ(sum, pinned.contains(family) ? pinned.at(family) : 0) << name_of(family);
  }
}

TEST(OperandGenerator, RefusesUnknownVersions) {
  EXPECT_THROW(OperandGenerator(all_forms()[0], 1, 0), InputError);
  EXPECT_THROW(OperandGenerator(all_forms()[0], 1, latest_generator + 1), InputError);
}

// `at` gives whole words and a batch only the form's widths, so this also shows that no stray bit is set.
TEST(OperandGenerator, FillAgreesWithAtFromAnyStart) {
  for (const Form& form : all_forms()) {
    const OperandGenerator generator(form, 5);
    for (const std::uint64_t first :
         {generator.directed_count() - 1, std::uint64_t{65500}, far_index, ~std::uint64_t{0} - 70}) {
      Batch batch(form, 70);
      generator.fill(first, batch);
      for (std::size_t i = 0; i < batch.size(); ++i) {
        ASSERT_TRUE(batch[i] == generator.at(first + i)) << form.name << " case " << first + i;
      }
    }
  }
}

TEST(OperandGenerator, TheSeedChangesTheRandomCasesAlone) {
  for (const Form& form : all_forms()) {
    const std::size_t count = OperandGenerator(form, 1).directed_count();
    EXPECT_LE(count, 650U) << form.name;
    EXPECT_TRUE(generated(form, 1, 0, count).sources == generated(form, 2, 0, count).sources) << form.name;
    EXPECT_FALSE(generated(form, 1, count, 32).sources == generated(form, 2, count, 32).sources) << form.name;
  }
}

TEST(OperandGenerator, RandomCasesSeldomRepeat) {
  for (const char* name : {"fma.rn.f16", "add.rn.f32", "mul.rn.f16x2", "dp4a.s32.s32", "cvt.rn.f16x2.f32"}) {
    const Batch batch = generated(parse_form(name), 3, 1000, 10000);
    std::set<std::array<std::uint64_t, 3>> distinct;
    for (std::size_t i = 0; i < batch.size(); ++i) distinct.insert({batch[i].a, batch[i].b, batch[i].c});
    EXPECT_GT(distinct.size(), 9700U) << name;
  }
}

}  // namespace
}  // namespace ptxact::golden
