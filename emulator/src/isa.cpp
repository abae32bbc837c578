#include <algorithm>
#include <ptxact/isa.hpp>
#include <ptxact/model.hpp>
#include <ptxact/tensor/matmul.hpp>

#include "error_bounds.hpp"

namespace ptxact {
namespace {

/// One lane on which another implementation differs from the model.
struct Difference {
  const Form& form;
  Format format;
  Operands inputs;
  std::uint64_t model;
  std::uint64_t other;

  /// The model's result for the form after `change`.
  template <class Change>
  [[nodiscard]] std::uint64_t result_if(Change change) const {
    Form changed = form;
    change(changed);
    return evaluate_lane(changed, inputs);
  }
};

struct Latitude {
  Caveat caveat;
  bool (*concerns)(const Form&);
  bool (*allows)(const Difference&);
};

bool can_give_nan(const Form& form) {
  const auto has_nan = [](Shape shape) {
    return is_float(shape.type) && format_of(shape.type).specials != Specials::none;
  };
  const bool only_moves_bits = form.op == Op::selp || form.op == Op::slct || form.op == Op::copysign;
  return std::ranges::any_of(form.source, has_nan) && has_nan(form.result) && form.result.type != Type::ue8m0 &&
         !form.sat && form.comparison == Comparison::none && !only_moves_bits;
}

/// For `.NaN` and `.relu`, the ISA does require the canonical NaN.
bool has_open_nan_bits(const Form& form) { return can_give_nan(form) && !form.propagate_nan && !form.relu; }

bool are_both_nan(const Difference& lane) { return lane.format.is_nan(lane.model) && lane.format.is_nan(lane.other); }

/// Read from the machine code of ptxas 12.9 for sm_61 and for sm_90.
bool is_lowered_otherwise_on_pascal(const Form& form) {
  if (!has_open_nan_bits(form) || form.lowest_target.sm > 61 || form.result.lanes != 1) return false;
  const Type from = form.source[0].type;
  const Type to = form.result.type;
  if (form.op == Op::neg || form.op == Op::abs) return to == Type::f16 && !form.ftz;
  if (form.op == Op::min || form.op == Op::max) return to == Type::f64;
  if (form.op != Op::cvt) return false;
  const bool is_directed = form.rounding == Rounding::rm || form.rounding == Rounding::rp;
  if (from == Type::f64 && to == Type::f32) return form.ftz && is_directed;
  return form.integral || from == Type::f16 || (to == Type::f16 && (from == Type::f64 || !is_directed));
}

bool divides_integers(const Form& form) {
  return (form.op == Op::div || form.op == Op::rem) && !is_float(form.result.type);
}

bool has_long_field_operands(const Form& form) {
  return (form.op == Op::bfe || form.op == Op::bfi) && form.result.bits() == 64;
}

bool is_field_from_low_bytes(const Difference& lane) {
  Operands cut = lane.inputs;
  for (int i = lane.form.source_count - 2; i < lane.form.source_count; ++i) cut[i] &= 0xff;
  return lane.other == evaluate_lane(lane.form, cut);
}

bool rounds_flushed_results(const Form& form) {
  const bool narrows = form.op == Op::cvt && form.source[0].type == Type::f64;
  const bool divides = (form.op == Op::div || form.op == Op::rcp) && form.result.type == Type::f32;
  return form.ftz && form.accuracy == Accuracy::exact &&
         (form.op == Op::mul || form.op == Op::fma || narrows || divides);
}

/// The ISA could mean a test of the exact value, which flushes whatever is below the smallest
/// normal, or of the encoded result, which keeps whatever rounds up to it.
bool is_other_reading_of_ftz(const Difference& lane) {
  const Format format = lane.format;
  Operands flushed;
  for (int i = 0; i < max_sources; ++i)
    flushed[i] = detail::flush_if(true, format_of(lane.form.source[i].type), lane.inputs[i]);
  Form gradual = lane.form;
  gradual.ftz = false;
  const std::uint64_t encoded = evaluate_lane(gradual, flushed);
  gradual.rounding = Rounding::rz;
  const bool exact_is_tiny = format.magnitude(evaluate_lane(gradual, flushed)) < format.min_normal();
  return exact_is_tiny && format.magnitude(encoded) == format.min_normal() &&
         (lane.other == encoded || lane.other == (encoded & format.sign_bit()));
}

bool is_negative_zero_kept(const Difference& lane) {
  return lane.other == lane.format.sign_bit() &&
         lane.other == lane.result_if([](Form& form) { form.sat = form.relu = false; });
}

bool is_within_bound(const Difference& lane) { return is_within_error_bound(lane.form, lane.inputs, lane.other); }

constexpr Caveat nan_bits{"NaN bits", "the ISA does not fix the sign or payload of a NaN result", false};
constexpr Caveat early_clamp{"early clamp", "against the ISA, this chip also clamps the sum half way along K", true};

// The departures come first, so that they are the explanation where a gap would also do.
const Latitude latitudes[] = {
    {{"ftz ignored", "against the ISA, the measured GPU does not flush a subnormal input of this form", true},
     [](const Form& form) { return form.quirk == Quirk::ignores_ftz; },
     [](const Difference& lane) { return lane.other == lane.result_if([](Form& form) { form.quirk = Quirk::none; }); }},
    {{"NaN masked", "against the ISA, the measured GPU masks a NaN's low bits, which can leave a number", true},
     [](const Form& form) { return form.quirk == Quirk::masks_nan; },
     [](const Difference& lane) { return lane.format.is_nan(lane.inputs.a) && lane.format.is_nan(lane.other); }},
    {{"bound exceeded", "against the ISA, the measured GPU's error at +-0.74609375 is 1.00007 times the bound", true},
     [](const Form& form) { return form.quirk == Quirk::exceeds_bound; },
     [](const Difference& lane) { return lane.format.magnitude(lane.inputs.a) == 0x3f3f && is_within_bound(lane); }},
    {{"sine bound exceeded", "against the ISA, the measured GPU's error within one turn reaches 2^-20.43, over 2^-20.5",
      true},
     [](const Form& form) { return form.op == Op::sin || form.op == Op::cos; },
     [](const Difference& lane) {
       return !is_within_error_bound(lane.form, lane.inputs, lane.model) && is_within_bound(lane);
     }},
    {{"long field operands", "against the ISA, a 64-bit field's position and length count beyond their low 8 bits",
      true},
     has_long_field_operands,
     is_field_from_low_bytes},
    {{"Pascal lowering",
      "the ISA does not fix a NaN's bits, and before sm_70 ptxas uses other instructions than on the measured GPU",
      false},
     is_lowered_otherwise_on_pascal,
     are_both_nan},
    {nan_bits, has_open_nan_bits, are_both_nan},
    {{"division by zero", "the ISA does not fix an integer quotient or remainder by zero", false},
     divides_integers,
     [](const Difference& lane) { return lane.inputs.b == 0; }},
    {{"search out of range", "the ISA does not fix the result for a base above 31, or an offset that cannot be negated",
      false},
     [](const Form& form) { return form.op == Op::fns; },
     [](const Difference& lane) { return lane.inputs.b > 31 || lane.inputs.c == 0x80000000; }},
    {{"flush boundary", "the ISA does not say whether .ftz tests a result before or after rounding", false},
     rounds_flushed_results,
     is_other_reading_of_ftz},
    {{"clamped zero", "the ISA does not say whether .sat and .relu turn -0 into +0", false},
     [](const Form& form) { return (form.sat || form.relu) && is_float(form.result.type); },
     is_negative_zero_kept},
    {{"tf32 low bits", "the ISA does not fix the low 13 bits of a tf32 result", false},
     [](const Form& form) { return form.result.type == Type::tf32; },
     [](const Difference& lane) { return (lane.model ^ lane.other) >> lane.format.unused_bits == 0; }},
    {{"padding bits", "the ISA does not fix the result when a 6-bit lane's two padding bits are not zero", false},
     [](const Form& form) {
       return form.op == Op::cvt && (form.source[0].type == Type::e2m3 || form.source[0].type == Type::e3m2);
     },
     [](const Difference& lane) { return lane.inputs.a >> 6 != 0; }},
    {{"approximation", "the ISA fixes only an error bound and the results for zeros and infinities", false},
     [](const Form& form) { return form.accuracy != Accuracy::exact; },
     is_within_bound},
};

}  // namespace

std::vector<const Caveat*> caveats_of(const Form& form) {
  std::vector<const Caveat*> caveats;
  for (const Latitude& latitude : latitudes) {
    if (latitude.concerns(form)) caveats.push_back(&latitude.caveat);
  }
  return caveats;
}

const Caveat* isa_excuse(const Form& form, const Operands& operands, std::uint64_t result) {
  const Caveat* excuse = nullptr;
  for (int lane = 0; lane < form.result.lanes; ++lane) {
    const Operands inputs = lane_inputs(form, operands, lane);
    const Difference difference{form, format_of(form.result.type), inputs, evaluate_lane(form, inputs),
                                form.result.lane(result, lane)};
    if (difference.model == difference.other) continue;
    const auto* const found = std::ranges::find_if(
        latitudes, [&](const Latitude& latitude) { return latitude.concerns(form) && latitude.allows(difference); });
    if (found == std::end(latitudes)) return nullptr;
    excuse = &found->caveat;
  }
  return excuse;
}

const Caveat* isa_excuse(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands,
                         std::uint64_t result) {
  const std::uint64_t model = dot(form, unit, operands);
  if (model == result) return nullptr;
  if (is_float(form.accumulator)) {
    const Format format = format_of(form.accumulator);
    return format.is_nan(model) && format.is_nan(result) ? &nan_bits : nullptr;
  }
  TensorUnit whole = unit;
  whole.step = form.products();
  return dot(form, whole, operands) == result ? &early_clamp : nullptr;
}

}  // namespace ptxact
