#include <gmock/gmock.h>

#include <ptxact/golden/coverage.hpp>
#include <ptxact/model.hpp>
#include <string>

#include "cases.hpp"

namespace ptxact::golden {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

/// Random cases only: a search that owes nothing to the directed ones.
Batch search(const Form& form, std::size_t count) { return generated(form, 99, 1000, count); }

Coverage coverage_of(const Form& form, const Batch& batch) {
  Coverage coverage(form);
  for (std::size_t i = 0; i < batch.size(); ++i) coverage.add(batch[i]);
  return coverage;
}

std::vector<std::string> class_names(const Coverage& coverage, bool hit, int lane = 0) {
  std::vector<std::string> names;
  for (const CoverageClass& entry : coverage.classes()) {
    if (entry.lane == lane && (entry.hits != 0) == hit) names.push_back(entry.name);
  }
  return names;
}

TEST(Faults, DirectedCasesCatchExactlyThoseThatApply) {
  for (const Form& form : variants_of(forms_with_own_cases())) {
    const Cases cases(form, directed(form));
    for (const Fault& fault : all_faults()) {
      if (!fault.has_meaning(form)) continue;
      EXPECT_EQ(cases.catches(form, fault), fault.applies(form)) << form.name << ": " << fault.name;
    }
  }
}

TEST(Faults, ServeEveryForm) {
  for (const Form& form : all_forms()) {
    EXPECT_TRUE(std::ranges::any_of(all_faults(), [&](const Fault& fault) { return fault.applies(form); }))
        << form.name;
  }
}

TEST(Faults, ThoseSaidNotToShowChangeNoResult) {
  for (const Form& form : variants_of(forms_with_own_cases())) {
    const Cases cases(form, search(form, form.op == Op::lop3 ? 100 : 10000));
    for (const Fault& fault : all_faults()) {
      if (!fault.has_meaning(form) || fault.applies(form)) continue;
      EXPECT_FALSE(cases.catches(form, fault)) << form.name << ": " << fault.name;
    }
  }
}

TEST(Faults, RandomCasesAloneCatchThemToo) {
  for (const Form& form : forms_with_own_cases()) {
    const Cases cases(form, search(form, 100000));
    for (const Fault& fault : all_faults()) {
      EXPECT_TRUE(!fault.applies(form) || cases.catches(form, fault)) << form.name << ": " << fault.name;
    }
  }
}

TEST(Faults, EachHasItsOwnNameAndAppliesSomewhere) {
  for (const Fault& fault : all_faults()) {
    EXPECT_EQ(&fault_named(fault.name), &fault);
    EXPECT_TRUE(std::ranges::any_of(all_forms(), [&](const Form& form) { return fault.applies(form); })) << fault.name;
  }
  EXPECT_THROW(fault_named("rounds thrice"), InputError);
}

TEST(Faults, DoWhatTheirNamesSay) {
  struct Example {
    const char* fault;
    const char* form;
    Operands operands;
    std::uint64_t right;
    std::uint64_t wrong;
  };
  const Example examples[] = {
      // 0.5 + 2^-11 + 2^-12 - 2^-32 is a tie in f32.
      {"rounds twice", "fma.rn.f16", {0x2401, 0x23fe, 0x3801}, 0x3801, 0x3802},
      {"rounds twice, through f64", "fma.rn.bf16", {0x3f83, 0x3fc0, 0x0080}, 0x3fc5, 0x3fc4},
      {"rounds the product before adding", "fma.rn.f16", {0x3c01, 0x3c01, 0xbc02}, 0x0010, 0x0000},
      {"rounds ties away from zero", "add.rn.f16", {0x3c00, 0x1000}, 0x3c00, 0x3c01},
      {"loses the sticky bit", "add.rn.f16", {0x3c00, 0x1001}, 0x3c01, 0x3c00},
      {"loses the carry out of rounding", "cvt.rn.f16.f32", {0x3fffffff}, 0x4000, 0x3c00},
      {"flushes before rounding", "mul.rn.ftz.f16", {0x35ff, 0x0956}, 0x0400, 0x0000},
      {"flushes after encoding", "mul.rn.ftz.f16", {0xb601, 0x8954}, 0x0000, 0x0400},
      {"does not flush inputs", "mul.rn.ftz.f16", {0x0200, 0x4400}, 0x0000, 0x0800},
      {"keeps a NaN's sign and payload", "neg.f16", {0xfc01}, 0x7fff, 0xfe01},
      {"cancels to +0 when rounding down", "sub.rm.f32", {0x3f800000, 0x3f800000}, 0x80000000, 0},
      {"compares floats as integers", "min.f16", {0xbc00, 0xc000}, 0xc000, 0xbc00},
      {"takes the top exponent for infinity and NaN", "cvt.rn.f16x2.e4m3x2", {0x7e78}, 0x5f005c00, 0x7fff7c00},
      {"swaps lanes", "neg.f16x2", {0x3c004000}, 0xbc00c000, 0xc000bc00},
      {"carries between lanes", "add.rn.f16x2", {0x3c003c00, 0x00003c00}, 0x3c004000, 0x3c014000},
      {"wrong signedness", "dp4a.s32.s32", {0xff, 0x02, 0}, 0xfffffffe, 0x1fe},
      {"swaps .lo and .hi", "dp2a.lo.u32.u32", {0x00000001, 0x00070003, 0}, 3, 7},
      {"saturates the accumulator", "dp4a.s32.s32", {1, 1, 0x7fffffff}, 0x80000000, 0x7fffffff},
      {"wraps an integer that is out of range", "cvt.rzi.u32.f32", {0xbf800000}, 0, 0xffffffff},
      {"swaps .wrap and .clamp", "shf.r.clamp.b32", {2, 7, 33}, 7, 0x80000001},
      {"swaps lanes", "neg.f16", {0x3c00}, 0xbc00, 0xbc00},
  };
  for (const Example& example : examples) {
    const Form form = parse_form(example.form);
    EXPECT_EQ(evaluate(form, example.operands), example.right) << example.fault;
    EXPECT_EQ(fault_named(example.fault).evaluate(form, example.operands), example.wrong) << example.fault;
  }
}

// `classes` also lists whatever was hit, so a class that only the long search reaches shows as a surplus.
TEST(Coverage, DirectedCasesHitEveryClassThatALongSearchReaches) {
  for (const Form& form : forms_with_own_cases()) {
    const std::vector<CoverageClass> classes = coverage_of(form, directed(form)).classes();
    for (const CoverageClass& entry : classes) {
      EXPECT_NE(entry.hits, 0U) << form.name << " lane " << entry.lane << ": " << entry.name;
    }
    EXPECT_EQ(coverage_of(form, search(form, 10000)).classes().size(), classes.size()) << form.name;
  }
}

TEST(Coverage, EveryFormHasClassesOfItsSourcesAndResult) {
  for (const Form& form : all_forms()) EXPECT_GE(Coverage(form).classes().size(), 4U) << form.name;
}

TEST(Coverage, CountsEachLaneApart) {
  Coverage coverage(parse_form("add.rn.f16x2"));
  coverage.add({0x7c003c00, 0xfc001000});
  EXPECT_THAT(class_names(coverage, true, 0),
              ElementsAre("a is a positive normal", "b is a positive normal", "the result is a positive normal",
                          "tie above an even value"));
  EXPECT_THAT(class_names(coverage, true, 1),
              ElementsAre("a is +infinity", "b is -infinity", "the result is a quiet NaN", "infinity minus infinity"));
}

TEST(Coverage, PutsKnownCasesInTheirClasses) {
  struct Example {
    const char* form;
    Operands operands;
    const char* name;
  };
  const Example examples[] = {
      {"mul.rn.ftz.f16", {0x35ff, 0x0956}, "flush boundary: rounds up to the smallest normal"},
      {"mul.rn.ftz.f16", {0xb601, 0x8954}, "flush boundary: stays just under the smallest normal"},
      {"add.rn.f16", {0x3c00, 0x1001}, "sticky bit breaks a tie"},
      {"add.rn.f16", {0x3c00, 0x3c00}, "carry out of the sum"},
      {"sub.rn.f16", {0x3c01, 0x3c00}, "cancellation of over half the bits"},
      {"add.rn.f16", {0x7bff, 0x4c00}, "overflow by rounding alone"},
      {"add.rn.sat.f16", {0x3c00, 0x3c00}, "saturation at 1"},
      {"cvt.rn.f16.f32", {0x3fffffff}, "carry out of rounding"},
      {"cvt.rni.s32.f32", {0x4f000000}, "saturation of a large positive value"},
      {"min.f16", {0x8000, 0x0000}, "-0 against +0"},
      {"dp4a.s32.s32", {1, 1, 0x7fffffff}, "wrap upwards past 2^31"},
      {"mul.hi.u64", {1ULL << 63, 2}, "the result is 1"},
      {"min.f64", {0x7ff0000000000001, 0}, "a is a signalling NaN"},
      {"shl.b64", {1, 32}, "b equals its width"},
      {"prmt.b32", {0x80, 0, 0x0080}, "byte 1 spreads a set sign"},
  };
  for (const Example& example : examples) {
    Coverage coverage(parse_form(example.form));
    coverage.add(example.operands);
    EXPECT_THAT(class_names(coverage, true), ::testing::Contains(example.name)) << example.form;
  }
}

TEST(Coverage, LeavesOutWhatAFormCannotReach) {
  const auto holes = [](const char* name) { return class_names(Coverage(parse_form(name)), false); };
  const auto has = [&](const char* form, const char* name) { return std::ranges::count(holes(form), name) == 1; };
  EXPECT_THAT(holes("mul.rn.f16"), IsSupersetOf({"inexact below the normal range", "the result is subnormal"}));
  EXPECT_FALSE(has("add.rn.f16", "inexact below the normal range"));
  EXPECT_FALSE(has("mul.rn.ftz.f16", "the result is subnormal"));
  EXPECT_FALSE(has("cvt.f32.f16", "tie above an even value"));
  EXPECT_FALSE(has("dp4a.u32.u32", "wrap downwards past 0"));
  EXPECT_THAT(class_names(Coverage(parse_form("mul.rn.f16")), true), IsEmpty());
}

}  // namespace
}  // namespace ptxact::golden
