// $PTXACT_BINARY is a ptxact program, and $PTXACT_PROBES is probes.cu as a fatbin.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <ptxact/gpu/routines.hpp>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/lookup.hpp>
#include <set>
#include <string>

#include "disassembly.hpp"
#include "routine_recipes.hpp"
#include "toolkit.hpp"

namespace ptxact::machine_code {
namespace {

/// Arithmetic instructions in any order, each as opcode, modifiers and whether an operand is negated.
using Steps = std::multiset<std::string>;

std::string step(const std::string& opcode, const std::set<std::string>& modifiers, bool negates) {
  return fmt::format("{} {}{}", opcode, fmt::join(modifiers, "."), negates ? " negating" : "");
}

Steps arithmetic_in(const Code& code, int sm) {
  const std::set<std::string> arithmetic{"FADD",  "FMUL",  "FFMA",  "FADD2", "FMUL2", "FFMA2",
                                         "HADD2", "HMUL2", "HFMA2", "FHADD", "FHFMA", "IDP"};
  Steps steps;
  for (auto [mnemonic, opcode, modifiers, operands] : code) {
    const bool loads_a_constant = operands.find(", -RZ, RZ, ") != std::string::npos;
    const bool widens = opcode == "HADD2" && modifiers.contains("F32");
    if (!arithmetic.contains(opcode) || loads_a_constant || widens) continue;
    if (opcode == "IDP") {  // Here the order of the modifiers says which operand is signed.
      steps.insert(mnemonic);
      continue;
    }
    // Later chips may spell a sum as a * 1 + b and a product as a * b - 0, to use another pipeline.
    if (sm >= 80 && opcode == "HFMA2") {
      modifiers.erase("MMA");
      if (operands.find(", 1, 1, ") != std::string::npos) opcode = "HADD2";
      if (const auto zero = operands.find(", -RZ"); zero != std::string::npos) {
        opcode = "HMUL2";
        operands.erase(zero);
      }
    }
    steps.insert(step(opcode, modifiers, operands.find("-R") != std::string::npos));
  }
  return steps;
}

std::string dot_product_step(const Form& form) {
  const auto lane = [](Shape shape) {
    return fmt::format("{}{}", is_signed_integer(shape.type) ? 'S' : 'U', lane_bits(shape.type));
  };
  const char* const kind = form.op == Op::dp4a ? "4A" : (form.mode == Mode::lo ? "2A.LO" : "2A.HI");
  return fmt::format("IDP.{}.{}.{}", kind, lane(form.source[0]), lane(form.source[1]));
}

/// What the form should assemble to. Consumer Blackwell accepts f32x2 and has no such instruction.
Steps expected_steps(const Form& form, int sm) {
  if (form.family == Family::dot) return {dot_product_step(form)};
  const bool native = support_on(form, {sm}) == Support::native;
  const std::string operation = form.op == Op::fma ? "FMA" : (form.op == Op::mul ? "MUL" : "ADD");
  std::string opcode = form.result.type == Type::f32 ? "F" + operation : "H" + operation + "2";
  const bool packed_f32 = form.family == Family::f32x2 && native && sm < 120;
  if (packed_f32) opcode += "2";
  if (form.family == Family::mixed && native) opcode = "FH" + operation;

  std::set<std::string> modifiers;
  const std::map<Rounding, std::string> roundings{{Rounding::rz, "RZ"}, {Rounding::rm, "RM"}, {Rounding::rp, "RP"}};
  if (form.rounding != Rounding::rn) modifiers.insert(roundings.at(form.rounding));
  if (form.ftz) modifiers.insert("FTZ");
  if (form.sat) modifiers.insert("SAT");
  if (form.relu) modifiers.insert("RELU");
  if (form.source[0].type == Type::bf16 && native) modifiers.insert(form.family == Family::mixed ? "BF16" : "BF16_V2");

  const std::string one = step(opcode, modifiers, form.op == Op::sub);
  return form.family == Family::f32x2 && !packed_f32 ? Steps{one, one} : Steps{one};
}

bool assembler_fuses(int sm) { return sm / 10 == 10 && toolkit_release() < 1301; }

/// What `ptx<>` should assemble to.
Steps guarded_steps(Form form, int sm) {
  if (form.family == Family::f32x2 && form.op == Op::mul && assembler_fuses(sm)) form.op = Op::fma;
  return expected_steps(form, sm);
}

Steps repeated(const Steps& steps, int times) {
  Steps all;
  for (int i = 0; i < times; ++i) all.insert(steps.begin(), steps.end());
  return all;
}

Steps chain_steps(const Form& product, const Form& sum, int sm) {
  Steps steps = guarded_steps(product, sm);
  steps.merge(guarded_steps(sum, sm));
  return steps;
}

Steps routine_steps(const gpu::Recipe& recipe, int sm) {
  if (sm < detail::lowest_sm_of(gpu::requirement_of(recipe))) return {};
  const Form form = form_with_id(recipe.id);
  if (recipe.is_chain()) {
    return chain_steps(form_with_id(gpu::product_id(form)), form_with_id(gpu::sum_id(form, recipe.call)), sm);
  }
  if (recipe.call != gpu::Call::dot_in_lane_type && recipe.call != gpu::Call::dot_in_float) {
    return guarded_steps(form, sm);
  }
  const bool widens = recipe.call == gpu::Call::dot_in_float && form.result.type != Type::f32;
  const std::string lane = name_of(Shape{form.result.type, 1});
  return repeated(expected_steps(parse_form((widens ? "fma.rn.f32." : "fma.rn.") + lane), sm), 2);
}

class ShippedCode : public NeedsToolkit {
 protected:
  static const std::map<int, Kernels>& targets() {
    static const auto code = disassemble("${PTXACT_BINARY:?}");
    return code;
  }
};

TEST_F(ShippedCode, EachArithmeticTwinIsItsInstructionWithItsModifiers) {
  std::vector<Form> forms = select_forms(std::vector<std::string>{"f32x2", "f32", "f16", "bf16", "mixed", "dot"});
  std::erase_if(forms, [](const Form& form) { return form.oob || (form.op > Op::fma && form.family != Family::dot); });
  for (const int sm : {toolkit_release() < 1300 ? 61 : 75, 90, 100, 120}) {
    ASSERT_TRUE(run_ptxas(gpu::twin_kernels(forms, {sm}), {sm}).succeeded);
    const Kernels kernels = disassemble(cubin_path()).at(sm);
    for (const Form& form : forms) {
      if (support_on(form, {sm}) == Support::none) continue;
      EXPECT_EQ(arithmetic_in(kernels.at(gpu::twin_kernel_name(form)), sm), expected_steps(form, sm))
          << form.name << " on sm_" << sm;
    }
  }
}

TEST_F(ShippedCode, EachWrapperIsOneInstructionAndNoChainIsFused) {
  for (const auto& [sm, kernels] : targets()) {
    for (int i = 0; i < gpu::recipes.count; ++i) {
      const std::string name = fmt::format("_ZN6ptxact3gpu14routine_kernelILi{}E", i);
      const Code& code = kernel_named(kernels, name);
      EXPECT_EQ(arithmetic_in(code, sm), routine_steps(gpu::recipes.list[i], sm))
          << gpu::routines()[i].name << " on sm_" << sm;
    }
  }
}

class Probes : public NeedsToolkit {
 protected:
  static constexpr int pairs = 16;

  static const std::map<int, Kernels>& targets() {
    static const auto code = disassemble("${PTXACT_PROBES:?}");
    return code;
  }
};

TEST_F(Probes, TheUnguardedPairFusesBeforeCuda13_1AndOnlyThen) {
  ASSERT_TRUE(targets().contains(100));
  for (const auto& [sm, kernels] : targets()) {
    const Steps expected = assembler_fuses(sm) ? expected_steps(parse_form("fma.rn.f32x2"), sm)
                                               : chain_steps(parse_form("mul.f32x2"), parse_form("add.f32x2"), sm);
    EXPECT_EQ(arithmetic_in(kernels.at("unguarded_pairs"), sm), repeated(expected, pairs)) << "sm_" << sm;
  }
}

TEST_F(Probes, TheGuardedPairRoundsTwiceForOneLoadAKernelAtMost) {
  for (const auto& [sm, kernels] : targets()) {
    const Code& code = kernels.at("guarded_pairs");
    const Steps expected = chain_steps(parse_form("mul.f32x2"), parse_form("add.f32x2"), sm);
    EXPECT_EQ(arithmetic_in(code, sm), repeated(expected, pairs)) << "sm_" << sm;
    EXPECT_LE(code.size(), kernels.at("pairs_of_sums").size() + (assembler_fuses(sm) ? 1 : 0)) << "sm_" << sm;
  }
}

TEST_F(Probes, PackedTypesCostNoMoreThanBits) {
  for (const auto& [sm, kernels] : targets()) {
    for (const std::string shape : {"f32x2", "f16", "f16x2", "bf16x2"}) {
      if (support_on(parse_form("fma.rn." + shape), {sm}) == Support::none) continue;
      for (const char* owner : {"_own", "_cuda"}) {
        const Code& typed = kernels.at(shape + owner);
        EXPECT_EQ(arithmetic_in(typed, sm), expected_steps(parse_form("fma.rn." + shape), sm));
        EXPECT_LE(typed.size(), kernels.at(shape + "_bits").size()) << shape << owner << " on sm_" << sm;
      }
    }
  }
}

}  // namespace
}  // namespace ptxact::machine_code
