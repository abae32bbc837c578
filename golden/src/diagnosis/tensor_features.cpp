#include <algorithm>

#include "../tensor/steps.hpp"
#include "features.hpp"

namespace ptxact::golden {
namespace {

using Sort = Features::Sort;
using tensor::Step;
using tensor::Term;

struct Class {
  const char* name;
  bool (*holds)(Type, std::uint64_t);
};

constexpr Class classes[] = {
    {"a subnormal", [](Type type, std::uint64_t bits) { return is_float(type) && format_of(type).is_subnormal(bits); }},
    {"an infinite", [](Type type, std::uint64_t bits) { return is_float(type) && format_of(type).is_infinite(bits); }},
    {"a NaN", [](Type type, std::uint64_t bits) { return is_float(type) && format_of(type).is_nan(bits); }},
    {"a zero",
     [](Type type, std::uint64_t bits) { return is_float(type) ? format_of(type).is_zero(bits) : bits == 0; }},
    {"a negative", [](Type type, std::uint64_t bits) {
       return is_float(type) ? format_of(type).is_negative(bits) : integer_value(type, bits) < 0;
     }}};

int when(bool holds) { return holds ? 0 : Features::absent; }

/// In a sparse form, k counts the stored elements of A.
void factors(const TensorForm& form, const DotOperands& operands, Features& out) {
  const auto a = [&](int k) { return operands.a.get(form.a, k); };
  const auto b = [&](int k) { return operands.b.get(form.b, partner_in_b(form, operands.metadata, k)); };
  for (const auto& [name, holds] : classes) {
    bool anywhere = false;
    for (int k = 0; k < form.products(); ++k) {
      const bool in_a = holds(form.a, a(k));
      const bool in_b = holds(form.b, b(k));
      out.note(Sort::fact, when(in_a), "{} element of A at k = {}", name, k);
      out.note(Sort::fact, when(in_b), "{} element of B at k = {}", name, k);
      out.note(Sort::fact, when(in_a || in_b), "{} factor at k = {}", name, k);
      anywhere = anywhere || in_a || in_b;
    }
    out.note(Sort::fact, when(anywhere), "{} factor", name);
  }
  for (int k = 0; k < form.products(); ++k) {
    const auto& zero = classes[3];
    const auto& negative = classes[4];
    const bool counts = !zero.holds(form.a, a(k)) && !zero.holds(form.b, b(k));
    out.note(Sort::fact, when(counts), "a product at k = {} that is not zero", k);
    out.note(Sort::fact, when(counts && negative.holds(form.a, a(k)) != negative.holds(form.b, b(k))),
             "a negative product at k = {}", k);
    for (int bit = 0; bit < lane_bits(form.a); ++bit)
      out.note(Sort::bit, static_cast<int>((a(k) >> bit) & 1), "bit {} of A {{}} at k = {}", bit, k);
    for (int bit = 0; bit < lane_bits(form.b); ++bit)
      out.note(Sort::bit, static_cast<int>((b(k) >> bit) & 1), "bit {} of B {{}} at k = {}", bit, k);
  }
}

void alignment(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands, Features& out) {
  int number = 0;
  tensor::visit_steps(form, unit, operands, [&](const Step& step) {
    const int place = tensor::last_place(unit, step);
    const int shared = place + unit.fraction_bits;
    for (int i = 0; i < step.count; ++i) {
      const Term& term = step.terms[i];
      const bool is_product = i + 1 < step.count;
      const bool is_number = term.kind == Term::Kind::finite;
      const int at = is_product ? ptxact::detail::product_in_step(unit, number, i * unit.run) : number + 1;
      const char* const what = is_product ? "product at k =" : "addend of step";
      out.note(Sort::fact, when(is_number && term.exponent == shared), "the largest exponent in the {} {}", what, at);
      out.note(Sort::fact, when(tensor::loses_bits(term, place)), "bits cut from the {} {}", what, at);
      out.note(Sort::measure, is_number ? shared - term.exponent : Features::absent,
               "an alignment shift of {{}} in the {} {}", what, at);
    }
    ++number;
    out.note(Sort::measure, shared, "a shared exponent of {{}} in step {}", number);
  });
}

void other_sources(const TensorForm& form, const DotOperands& operands, Features& out) {
  out.code("a c that is ", form.accumulator, operands.c);
  for (int bit = 0; bit < lane_bits(form.accumulator); ++bit)
    out.note(Sort::bit, static_cast<int>((operands.c >> bit) & 1), "bit {} of c {{}}", bit);
  for (int bit = 0; bit < 4 * form.chunks(); ++bit)
    out.note(Sort::bit, static_cast<int>((operands.metadata >> bit) & 1), "bit {} of chunk {} of the metadata {{}}",
             bit % 4, bit / 4);
  for (const auto& [side, scales] : {std::pair('A', operands.scale_a), std::pair('B', operands.scale_b)}) {
    for (int block = 0; block < form.scale_count; ++block) {
      const int code = static_cast<int>((scales >> (8 * block)) & 0xff);
      out.note(Sort::measure, code, "a code of {{}} in scale {} of {}", block, side);
      for (int bit = 0; bit < 8; ++bit)
        out.note(Sort::bit, (code >> bit) & 1, "bit {} of scale {} of {} {{}}", bit, block, side);
    }
  }
}

}  // namespace

Examiner tensor_examiner(const TensorForm& form, const TensorUnit& unit) {
  return [form, unit](const Case& row, int /*lane*/, std::uint64_t expected, Features& out) {
    const auto& operands = std::get<DotOperands>(row);
    factors(form, operands, out);
    if (unit.has_steps()) alignment(form, unit, operands, out);
    other_sources(form, operands, out);
    out.code("an expected result that is ", form.accumulator, expected);
  };
}

}  // namespace ptxact::golden
