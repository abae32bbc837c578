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
      {Family::f32x2, 0x4fa2301a473266c8},      {Family::f32, 0x77356181e8a74369},
      {Family::f16, 0xe9ab38e18f70d0e3},        {Family::dot, 0x00ab90924713bd9b},
      {Family::bf16, 0x844ae0d4ad036891},       {Family::set, 0x7aee00add606bb62},
      {Family::cvt, 0x8f82cd5cd062ff1c},        {Family::mixed, 0x94a80d4d2ca007d7},
      {Family::approx, 0x3545c170ab9e75b4},     {Family::intcvt, 0x6ae26f507b716211},
      {Family::bits, 0x43b67f7c8b592f9b},       {Family::special, 0xfb2342d7a2c66d8c},
      {Family::divide, 0x8fe1e0e739e40aaf},     {Family::f64, 0xf31e207d0ceddd2f},
      {Family::order, 0xe47d806764e48895},      {Family::integer, 0xe118ba81f2529c90},
      {Family::convert, 0x671534e4d4d0327b},    {Family::predicate, 0xd1efe39a09ee78ec},
      {Family::stochastic, 0x7c1ea033723f75ed}, {Family::video, 0x1ce2a470b0656e02},
      {Family::oob, 0xa38112053b8fc559},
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
