#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>
#include <cstddef>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/lookup.hpp>

#include "kernels.hpp"

namespace ptxact::gpu {
namespace {

using boost::erase_first_copy;

bool is_predicate(Shape shape) { return shape.type == Type::pred; }

std::string declaration(Shape shape, std::string_view name) {
  return is_predicate(shape) ? fmt::format(".reg .pred {}; ", name) : fmt::format(".reg .b{} {}; ", shape.bits(), name);
}

/// Older instructions that give the same result, as in <ptxact/detail/twin.hpp>.
std::string composed_text(const Form& form) {
  const std::string name = form.name;
  const char* const addend = form.source_count == 3 ? ", s2" : "";
  if (form.family == Family::f32x2) {
    std::string text = ".reg .b32 l<3>, h<3>; ";
    for (int i = 0; i < form.source_count; ++i) text += fmt::format("mov.b64 {{l{0}, h{0}}}, s{0}; ", i);
    for (const char half : {'l', 'h'}) {
      text += fmt::format("{0} {1}0, {1}0, {1}1{2}; ", erase_first_copy(name, "x2"), half,
                          form.source_count == 3 ? fmt::format(", {}2", half) : "");
    }
    return text + "mov.b64 d, {l0, h0};";
  }
  if (form.family == Family::mixed) {
    const auto widen = [&](int i) {
      if (form.source[i].type == Type::f32) return fmt::format("mov.b32 w{0}, s{0}; ", i);
      if (form.source[i].type == Type::f16) return fmt::format("cvt.f32.f16 w{0}, s{0}; ", i);
      return fmt::format("cvt.u32.u16 w{0}, s{0}; shl.b32 w{0}, w{0}, 16; ", i);
    };
    return fmt::format(".reg .b32 w<2>; {}{}{} d, w0, w1{};", widen(0), widen(1), name.substr(0, name.rfind('.')),
                       addend);
  }
  if (form.result.type == Type::tf32) {
    return fmt::format("min.NaN.f32 s0, s0, 0f7F7FE000; max.NaN.f32 s0, s0, 0fFF7FE000; {} d, s0;",
                       erase_first_copy(name, ".satfinite"));
  }
  const char* const magnitudes = "and.b32 s0, s0, 0x7fffffff; and.b32 s1, s1, 0x7fffffff; and.b32 s2, s2, 0x7fffffff; ";
  return fmt::format("{0}{1} d, s0, s1; {1} d, d, s2;", form.magnitudes ? magnitudes : "",
                     erase_first_copy(erase_first_copy(name, "3"), ".abs"));
}

std::string address_of(std::size_t parameter, Shape shape) {
  return fmt::format("ld.param.u64 p, [arrays+{}]; cvta.to.global.u64 p, p; mad.wide.u32 p, i, {}, p; ", parameter,
                     shape.bits() / 8);
}

std::string twin_kernel(const Form& form, Support support) {
  std::string text = fmt::format(
      ".visible .entry {}(.param .align 8 .b8 arrays[{}]) {{\n"
      ".reg .b32 i, t; .reg .b64 p; .reg .pred past; {}\n"
      "mov.u32 i, %ctaid.x; mov.u32 t, %tid.x; mad.lo.u32 i, i, {}, t;\n"
      "ld.param.u32 t, [arrays+{}]; setp.ge.u32 past, i, t; @past ret;\n",
      twin_kernel_name(form), sizeof(KernelArrays), register_declarations(form), threads_per_block,
      offsetof(KernelArrays, count));
  for (int i = 0; i < form.source_count; ++i) {
    text += address_of(offsetof(KernelArrays, source) + (i * sizeof(void*)), form.source[i]);
    text += is_predicate(form.source[i])
                ? fmt::format("ld.global.u8 t, [p]; and.b32 t, t, 1; setp.ne.u32 s{}, t, 0;\n", i)
                : fmt::format("ld.global.b{} s{}, [p];\n", form.source[i].bits(), i);
  }
  text += (support == Support::native ? instruction_text(form) : composed_text(form)) + "\n";
  text += address_of(offsetof(KernelArrays, result), form.result);
  text += is_predicate(form.result) ? "selp.u32 t, 1, 0, d; st.global.u8 [p], t;"
                                    : fmt::format("st.global.b{} [p], d;", form.result.bits());
  return text + "\n}\n";
}

}  // namespace

std::string module_header(Target target, int isa) {
  return fmt::format(".version {}.{} .target {} .address_size 64\n", isa / 10, isa % 10, name_of(target));
}

std::string instruction_text(const Form& form) {
  std::string opcode = form.name;
  std::string operands = "s0";
  for (int i = 1; i < form.source_count; ++i) operands += fmt::format(", s{}", i);
  if (form.feed == Feed::packed_with_random && form.result.lanes == 4) operands = "{s0, s1, s2, s3}, s4";
  if (opcode.starts_with("min3") || opcode.starts_with("max3")) opcode.erase(3, 1);
  if (const std::size_t immediate = opcode.find(".0x"); immediate != std::string::npos) {
    operands += ", " + opcode.substr(immediate + 1);
    opcode.erase(immediate);
  }
  return fmt::format("{} d, {};", opcode, operands);
}

std::string register_declarations(const Form& form) {
  std::string text = declaration(form.result, "d");
  for (int i = 0; i < form.source_count; ++i) text += declaration(form.source[i], fmt::format("s{}", i));
  return text;
}

std::string twin_kernel_name(const Form& form) { return fmt::format("twin_{}", form.id()); }

std::string twin_kernels(std::span<const Form> forms, Target target) {
  std::string text;
  for (const Form& form : forms) {
    if (const Support support = support_on(form, target); support != Support::none) text += twin_kernel(form, support);
  }
  return text;
}

}  // namespace ptxact::gpu
