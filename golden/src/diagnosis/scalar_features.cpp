#include <bit>
#include <cstdlib>

#include "../anatomy.hpp"
#include "../structure/dissection.hpp"
#include "features.hpp"

namespace ptxact::golden {
namespace {

class LaneFeatures {
 public:
  LaneFeatures(const structure::Datapath& datapath, Features& out)
      : form_(datapath.form), datapath_(datapath), out_(out) {}

  void examine(const Operands& inputs, std::uint64_t expected) {
    sources(inputs);
    if (datapath_.core != structure::Core::none) rounding(inputs);
    out_.code("an expected result that is ", form_.result.type, expected);
    for (int i = 0; i < lane_input_count(form_); ++i) {
      for (int bit = 0; bit < lane_input_bits(form_, i); ++bit)
        out_.note(Features::Sort::bit, static_cast<int>((inputs[i] >> bit) & 1), "bit {} of {} {{}}", bit,
                  name_of_source(i));
    }
  }

 private:
  [[nodiscard]] std::string_view name_of_source(int source) const {
    if (form_.feed == Feed::lane_by_lane) return source_letters.substr(source, 1);
    return source == 0 ? "the source" : "the random bits";
  }

  void sources(const Operands& inputs) {
    const int count = form_.feed == Feed::lane_by_lane ? form_.source_count : 1;
    const auto any = [&](bool (Format::*test)(std::uint64_t) const) {
      bool holds = false;
      for (int i = 0; i < count; ++i)
        holds = holds || (is_float(form_.source[i].type) && (source_format(form_, i).*test)(inputs[i]));
      return holds;
    };
    out_.fact("a subnormal operand", any(&Format::is_subnormal));
    out_.fact("a NaN operand", any(&Format::is_nan));
    out_.fact("an infinite operand", any(&Format::is_infinite));
    out_.fact("a zero operand", any(&Format::is_zero));
    constexpr std::string_view subjects[] = {"an operand a that is ", "an operand b that is ", "an operand c that is ",
                                             "an operand e that is ", "an operand f that is "};
    for (int i = 0; i < count; ++i) {
      const Type type = form_.source[i].type;
      if (lane_input_bits(form_, i) != lane_bits(type)) continue;
      out_.code(count == 1 ? "an operand that is " : subjects[i], type, inputs[i]);
      if (!is_float(type))
        out_.note(Features::Sort::measure, inputs[i] < 1024 ? static_cast<int>(inputs[i]) : Features::absent,
                  "a value of {{}} in {}", name_of_source(i));
    }
    if (count < 2 || form_.source[0] != form_.source[1]) return;
    out_.fact("equal operands", inputs.a == inputs.b);
    if (!is_float(form_.source[0].type)) return;
    const Format format = source_format(form_);
    out_.fact("operands of opposite signs", format.is_negative(inputs.a ^ inputs.b));
    out_.fact("operands with one exponent", format.magnitude(inputs.a ^ inputs.b) < format.min_normal());
    out_.fact("a lesser magnitude in a than in b", format.magnitude(inputs.a) < format.magnitude(inputs.b));
    out_.fact("a greater magnitude in a than in b", format.magnitude(inputs.a) > format.magnitude(inputs.b));
  }

  void rounding(const Operands& inputs) {
    using structure::Path;
    const auto dissected = dissect(datapath_, inputs);
    const structure::Dissection parts = dissected.value_or(structure::Dissection{});
    const bool is_number = dissected.has_value();
    out_.fact("a carry-out before rounding", parts.path == Path::sum_carries || parts.path == Path::product_carries);
    out_.fact("no carry-out before rounding", parts.path == Path::sum || parts.path == Path::product);
    out_.fact("an effective subtraction", parts.subtracts());
    out_.fact("cancellation", parts.cancelled > 0);
    out_.fact("overflow", is_number && parts.lead > datapath_.result.highest);
    out_.fact(form_.integral ? "a fraction's place" : "an exact result below the normal range", parts.shift > 0);
    out_.fact("nothing to round off", is_number && !parts.guard && !parts.sticky);
    out_.fact("a tie", parts.guard && !parts.sticky);
    out_.fact("one sticky bit alone", parts.lone_above != 0);
    out_.fact("a borrow from one sticky bit alone", parts.lone_below != 0 && parts.subtracts());
    out_.fact("an inexact result", parts.guard || parts.sticky);
    out_.fact("a result that must round up in magnitude", parts.rounds_up);
    out_.fact("a result that must round down in magnitude", (parts.guard || parts.sticky) && !parts.rounds_up);
    out_.fact("an even last bit before rounding", is_number && parts.kept % 2 == 0);
    out_.fact("an odd last bit before rounding", parts.kept % 2 != 0);
    out_.measure("a lone sticky bit at depth {} under the guard bit", parts.lone_above != 0, parts.lone_above);
    out_.measure("a first sticky bit at depth {} under the guard bit", parts.first_sticky != 0, parts.first_sticky);
    out_.measure("an alignment shift of {}", parts.has_two_terms(), std::abs(parts.alignment));
    out_.measure("a normalisation shift of {}", parts.cancelled > 0, parts.cancelled);
    out_.measure(form_.integral ? "{} fraction bits" : "a subnormal shift of {}", parts.shift > 0, parts.shift);
    out_.measure("a rounding carry through {} bits", parts.rounds_up, std::countr_one(parts.kept));
    out_.measure("an exact result with an exponent of {}", is_number, parts.lead);
  }

  const Form& form_;
  const structure::Datapath& datapath_;
  Features& out_;
};

}  // namespace

Examiner scalar_examiner(const Form& form) {
  return [datapath = structure::Datapath(form)](const Case& row, int lane, std::uint64_t expected, Features& out) {
    LaneFeatures(datapath, out).examine(lane_inputs(datapath.form, std::get<Operands>(row), lane), expected);
  };
}

}  // namespace ptxact::golden
