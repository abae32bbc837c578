#include <gmock/gmock.h>

#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/golden/diagnosis.hpp>
#include <ptxact/model.hpp>

#include "cases.hpp"
#include "slipping_units.hpp"

namespace ptxact::golden {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// Diagnoses the first `count` cases, as `unit(operands)` computes them.
template <class Unit>
Diagnosis diagnose(const Form& form, Unit unit, std::size_t count = 1000) {
  const Batch batch = generated(form, 1, 0, count);
  Diagnosis diagnosis(form);
  for (std::size_t i = 0; i < count; ++i) diagnosis.add(batch[i], unit(batch[i]));
  return diagnosis;
}

Diagnosis diagnose_fault(const Form& form, const Fault& fault, std::size_t count = 1000) {
  return diagnose(form, [&](const Operands& operands) { return fault.evaluate(form, operands); }, count);
}

TEST(Diagnosis, NamesEveryFaultInTheFirstAndLastFormThatItAppliesTo) {
  for (const Fault& fault : all_faults()) {
    const auto applies = [&](const Form& form) { return fault.applies(form); };
    const std::span<const Form> forms = all_forms();
    for (const Form& form :
         {*std::ranges::find_if(forms, applies), *std::find_if(forms.rbegin(), forms.rend(), applies)}) {
      EXPECT_THAT(diagnose_fault(form, fault).report(), HasSubstr(": " + std::string(fault.name))) << form.name;
    }
  }
}

TEST(Diagnosis, RightRowsRuleOutBroaderFaults) {
  const Form form = parse_form("add.rn.f16");
  Diagnosis diagnosis(form);
  diagnosis.add(Operands{0x3c01, 0x1000}, 0x3c01);
  EXPECT_EQ(diagnosis.report(), "the mismatch is explained by: rounds ties toward zero; or: truncates");
  diagnosis.add_agreeing(Operands{0x3c00, 0x1200});
  EXPECT_EQ(diagnosis.report(), "the mismatch is explained by: rounds ties toward zero");
  diagnosis.add(Operands{0x3c03, 0x1000}, 0x3c04);
  EXPECT_THAT(
      diagnosis.report(),
      StartsWith(
          "no known fault explains the mismatch; the nearest is 'rounds ties toward zero', which gives 1 of them, "
          "but would spoil 1 right row"));
}

TEST(Diagnosis, FindsAFaultInOneLane) {
  const Form form = parse_form("fma.rn.ftz.f16x2");
  const Fault& fault = fault_named("flushes before rounding");
  const Diagnosis diagnosis = diagnose(form, [&](const Operands& operands) {
    return (fault.evaluate(form, operands) & 0xffff0000) | (evaluate(form, operands) & 0xffff);
  });
  EXPECT_THAT(diagnosis.report(), EndsWith(" mismatches are explained by: flushes before rounding (lane 1 only)"));
}

TEST(Diagnosis, NamesAFaultInEachLane) {
  const Form form = parse_form("fma.rn.ftz.f16x2");
  const Diagnosis diagnosis = diagnose(form, [&](const Operands& operands) {
    return (fault_named("ignores .ftz").evaluate(form, operands) & 0xffff0000) |
           (fault_named("truncates").evaluate(form, operands) & 0xffff);
  });
  EXPECT_THAT(diagnosis.report(),
              AllOf(HasSubstr("lane 0 is explained by: truncates"), HasSubstr("lane 1 is explained by: ignores .ftz")));
}

TEST(Diagnosis, SeesAFaultBehindOtherNans) {
  const Form form = parse_form("fma.rn.ftz.f32");
  const Batch batch = generated(form, 1, 0, 1000);
  for (const Strictness strictness : {Strictness::every_bit, Strictness::isa_only}) {
    Diagnosis diagnosis(form, strictness);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::uint64_t result = fault_named("ignores .ftz").evaluate(form, batch[i]);
      diagnosis.add(batch[i], result == 0x7fffffff ? 0x7fc00000 : result);
    }
    EXPECT_THAT(diagnosis.report() + diagnosis.excuse(),
                AllOf(HasSubstr("explained by: ignores .ftz"),
                      HasSubstr(strictness == Strictness::isa_only ? "payload of a NaN" : "leaving aside")));
  }
}

TEST(Diagnosis, SaysWhenNothingFits) {
  const Form form = parse_form("fma.rn.f16x2");
  EXPECT_EQ(diagnose(form, [&](const Operands& operands) { return evaluate(form, operands); }).report(),
            "no mismatches");
  EXPECT_THAT(diagnose(form, [&](const Operands& operands) { return evaluate(form, operands) ^ 0x40; }).report(),
              StartsWith("no known fault explains all 1000 mismatches"));
}

TEST(Diagnosis, FollowsEveryMismatchOfALongStream) {
  const Form form = parse_form("dp2a.lo.s32.s32");
  Diagnosis diagnosis = diagnose_fault(form, fault_named("swaps .lo and .hi"), 3 * Diagnosis::ranking_limit);
  EXPECT_GT(diagnosis.mismatches(), 2 * Diagnosis::ranking_limit);
  EXPECT_THAT(diagnosis.report(), EndsWith("explained by: swaps .lo and .hi"));
  diagnosis.add(Operands{1, 1, 1}, 12345);
  EXPECT_THAT(diagnosis.report(), StartsWith("no known fault explains"));
  EXPECT_THAT(diagnosis.report(), HasSubstr("the nearest is 'swaps .lo and .hi', which gives at least"));
}

/// The report on the default rows.
template <class Unit>
std::string report_on(const Form& form, Unit unit) {
  const OperandGenerator generator(form, 1, latest_generator);
  Batch batch(form, generator.default_count());
  generator.fill(0, batch);
  Diagnosis diagnosis(form);
  for (std::size_t i = 0; i < batch.size(); ++i) diagnosis.add(batch[i], unit(batch[i], evaluate(form, batch[i])));
  return diagnosis.report();
}

TEST(Symptoms, LeadToTheStepOfAnAdderThatSlips) {
  for (const char* name : {"add.rn.bf16", "add.rn.f64"}) {
    const Form form = parse_form(name);
    const auto report = [&](Slip slip) {
      return report_on(form,
                       [&](const Operands& operands, std::uint64_t) { return slipping_sum(form, operands, slip); });
    };
    EXPECT_THAT(report(Slip::sticky_after_carry),
                AllOf(HasSubstr("a carry-out before rounding"), HasSubstr("sticky bit"),
                      EndsWith("each is 1 ULP low in magnitude")));
    EXPECT_THAT(report(Slip::subnormal_exponent), HasSubstr("a subnormal operand"));
    EXPECT_THAT(report(Slip::narrow_shift), HasSubstr("an alignment shift of"));
    EXPECT_THAT(report(Slip::swaps_by_exponent),
                AllOf(HasSubstr("a lesser magnitude in a than in b"), HasSubstr("opposite signs")));
  }
}

TEST(Symptoms, NameALaneAWireAndABit) {
  const auto loses_a_wire = [form = parse_form("cvt.rn.bf16x2.f32")](Operands operands, std::uint64_t) {
    if ((operands.a & 0x7f800000) != 0x7f800000) operands.a &= ~std::uint64_t{0x20};
    return evaluate(form, operands);
  };
  EXPECT_THAT(report_on(parse_form("cvt.rn.bf16x2.f32"), loses_a_wire),
              AllOf(HasSubstr("are in lane 1"), HasSubstr("a lone sticky bit at depth 10 under the guard bit")));
  const auto shorted = [](const Operands& operands, std::uint64_t right) {
    return right ^ (operands.b & (1ULL << 40));
  };
  EXPECT_THAT(report_on(parse_form("mul.hi.u64"), shorted), AllOf(HasSubstr("have bit 40 of b set, which none of the"),
                                                                  HasSubstr("only in the bits 0x0000010000000000")));
}

TEST(Symptoms, AreNotMadeUpForNoise) {
  const auto noise = [](const Operands& operands, std::uint64_t right) {
    const std::uint64_t hash = ptxact::detail::mix((operands.a << 32) + operands.b + 1);
    return hash % 16 == 0 ? hash >> 32 : right;
  };
  EXPECT_THAT(report_on(parse_form("mul.rn.f32"), noise), Not(HasSubstr("\n")));
}

TEST(DescribeMismatch, GivesEachWrongLane) {
  const Form form = parse_form("add.rn.f16x2");
  EXPECT_EQ(describe_mismatch(form, Operands{0x3c004000, 0x38004000}, 0x3e004400, 0x3e804400),
            "lane 1: a = 0x3c00 (1), b = 0x3800 (0.5); expected 0x3e00 (1.5), observed 0x3e80 (1.625); 128 ULPs apart");
  EXPECT_THAT(describe_mismatch(form, Operands{}, 0, 0x80000001), HasSubstr("1 ULP apart\nlane 1: "));
  EXPECT_THAT(describe_mismatch(parse_form("cvt.rn.f16x2.f32"), Operands{0, 0x3f800000}, 0x3c00, 0),
              StartsWith("lane 0: b = 0x3f800000 (1);"));
}

TEST(DescribeMismatch, MeasuresEveryKindOfDistance) {
  const auto describe = [](const char* form, std::uint64_t expected, std::uint64_t observed) {
    return describe_mismatch(parse_form(form), Operands{}, expected, observed);
  };
  EXPECT_THAT(describe("neg.f16", 0x0001, 0x8002), EndsWith("; 3 ULPs apart"));
  EXPECT_THAT(describe("neg.f16", 0x0000, 0x8000), EndsWith("; 0 ULPs apart: the sign of zero"));
  EXPECT_THAT(describe("neg.f16", 0x7fff, 0x7e00), EndsWith("; NaNs with different bits"));
  EXPECT_THAT(describe("neg.f16", 0x7fff, 0x7c00), EndsWith("; only one is NaN"));
  EXPECT_THAT(describe("cvt.rn.tf32.f32", 0x3f800000, 0x3f802000), EndsWith("; 1 ULP apart"));
  EXPECT_THAT(describe("cvt.rn.tf32.f32", 0x3f800000, 0x3f800001), EndsWith("; 0 ULPs apart: unused bits"));
  EXPECT_THAT(describe("dp4a.s32.s32", 0xffffffff, 2), EndsWith("; 3 apart"));
  EXPECT_THAT(describe("neg.f64", 0x3ff0000000000000, 0x3ff0000100000000), EndsWith("; 4294967296 ULPs apart"));
  EXPECT_THAT(describe("add.u64", 0, ~0ULL), EndsWith("; 18446744073709551615 apart"));
  EXPECT_THAT(describe("prmt.b32", 0xff00, 0x0f00), EndsWith("; bits 0x0000f000 differ"));
}

}  // namespace
}  // namespace ptxact::golden
