// The catalogue's lowest targets against what ptxas accepts.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <ptxact/catalogue.hpp>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/lookup.hpp>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "left_out.hpp"
#include "toolkit.hpp"

namespace ptxact::machine_code {
namespace {

std::string statement(const Form& form) {
  return "{ " + gpu::register_declarations(form) + gpu::instruction_text(form) + " }";
}

/// Statement `i` stands on line `i + 3`.
ToolOutput assemble(const std::vector<std::string>& statements, Target target) {
  return run_ptxas(fmt::format(".visible .entry forms() {{\n{}\n}}\n", fmt::join(statements, "\n")), target);
}

ToolOutput assemble(std::span<const Form> forms, Target target) {
  std::vector<std::string> statements;
  for (const Form& form : forms) statements.push_back(statement(form));
  return assemble(statements, target);
}

std::set<int> refused_statements(const std::string& errors) {
  std::set<int> places;
  for (std::size_t at = 0; (at = errors.find(", line ", at)) != std::string::npos; ++at) {
    std::size_t digits = 0;
    const int line = std::stoi(errors.substr(at + 7, 10), &digits);
    if (errors.compare(at + 7 + digits, 7, "; error") == 0) places.insert(line - 3);
  }
  return places;
}

std::vector<Target> targets_of_the_toolkit() {
  std::vector<Target> targets{
      {75}, {80}, {86}, {89}, {90}, {100}, {100, true}, {100, true, true}, {120}, {120, true, true}};
  if (toolkit_release() < 1300) targets.insert(targets.end(), {{53}, {61}, {70}, {72}});
  for (Target& target : targets) target.isa = toolkit_isa();
  return targets;
}

/// CUDA 13 refuses these, or has no such target, and the catalogue keeps to what both accept.
bool only_cuda_12_accepts(const Form& form, Target target) {
  const std::string name = form.name;
  return toolkit_release() < 1300 && ((name == "cvt.ftz.f32.bf16" && target.sm >= 80) ||
                                      (name.ends_with(".satfinite.f16.f32") && !form.relu && target.sm / 10 == 7));
}

using Assembler = NeedsToolkit;

TEST_F(Assembler, AcceptsEveryFormThatIsCalledNative) {
  for (const Target target : targets_of_the_toolkit()) {
    std::vector<Form> native;
    for (const Form& form : all_forms()) {
      if (includes(target, form.lowest_target)) native.push_back(form);
    }
    const ToolOutput output = assemble(native, target);
    EXPECT_TRUE(output.succeeded) << name_of(target) << ": " << output.text;
  }
}

TEST_F(Assembler, RefusesEveryOtherForm) {
  for (const Target target : targets_of_the_toolkit()) {
    const std::set<int> refused = refused_statements(assemble(all_forms(), target).text);
    for (const Form& form : all_forms()) {
      if (includes(target, form.lowest_target) || only_cuda_12_accepts(form, target)) continue;
      // ptxas takes some forms before the ISA defines them.
      if (form.lowest_target.isa > target.isa) continue;
      EXPECT_TRUE(refused.contains(form.index)) << form.name << " assembles for " << name_of(target);
    }
  }
}

/// Each form with one more modifier. That a spelling is called illegal must be ptxas's view too.
TEST_F(Assembler, RefusesWhatIsCalledIllegal) {
  if (toolkit_release() != 1300) GTEST_SKIP() << "the messages speak for CUDA 13.0";
  std::vector<std::string> statements;
  for (Form form : all_forms()) {
    const std::string name = form.name;
    if (form.op == Op::lop3 || form.lowest_target.isa != 0 || name.find("3.") == 3) continue;
    for (const char* word : {".ftz", ".sat", ".relu", ".rz", ".satfinite", ".NaN", ".cc"}) {
      const std::string spelling = name + word;
      if (name.find(word) != std::string::npos || find_form(spelling) || reason_left_out(spelling)) continue;
      form.name[spelling.copy(form.name, sizeof(form.name) - 1)] = '\0';
      statements.push_back(statement(form));
    }
  }
  const std::set<int> refused = refused_statements(assemble(statements, {100, true, true}).text);
  ASSERT_GT(statements.size(), 10000U);
  for (int i = 0; i < std::ssize(statements); ++i) EXPECT_TRUE(refused.contains(i)) << statements[i];
}

TEST_F(Assembler, TakesAGeneratedTwinOfEveryRule) {
  for (const Target target : {Target{toolkit_release() < 1300 ? 61 : 75}, Target{100, true, true, toolkit_isa()}}) {
    std::vector<Form> one_of_each_rule;
    for (const auto& rule : detail::grammar.rules)
      one_of_each_rule.push_back(form_at(rule.first_form + rule.form_count - 1));
    const ToolOutput output = run_ptxas(gpu::twin_kernels(one_of_each_rule, target), target);
    EXPECT_TRUE(output.succeeded) << name_of(target) << ": " << output.text;
  }
}

}  // namespace
}  // namespace ptxact::machine_code
