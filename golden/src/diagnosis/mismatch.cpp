// One wrong row, decoded.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ptxact/golden/diagnosis.hpp>
#include <ptxact/golden/register_text.hpp>
#include <ptxact/tensor/lookup.hpp>
#include <ptxact/tensor/matmul.hpp>

#include "../anatomy.hpp"
#include "symptoms.hpp"

namespace ptxact::golden {
namespace {

std::string distance_text(const Form& form, std::uint64_t expected, std::uint64_t observed) {
  const Type type = form.result.type;
  if (ptxact::detail::facts_of(type).kind == ptxact::detail::Kind::untyped) {
    return fmt::format("bits {} differ", hex_text(Shape{type, 1}, expected ^ observed));
  }
  const std::uint64_t distance = steps_between(type, expected, observed).count;
  if (!is_float(type)) return fmt::format("{} apart", distance);
  const Format format = format_of(type);
  if (format.is_nan(expected) && format.is_nan(observed)) return "NaNs with different bits";
  if (format.is_nan(expected) || format.is_nan(observed)) return "only one is NaN";
  if (distance != 0) return fmt::format("{} ULP{} apart", distance, distance == 1 ? "" : "s");
  return format.is_negative(expected ^ observed) ? "0 ULPs apart: the sign of zero" : "0 ULPs apart: unused bits";
}

std::string describe_lane(const Form& form, const Operands& operands, int lane, std::uint64_t expected,
                          std::uint64_t observed) {
  const Operands inputs = lane_inputs(form, operands, lane);
  std::vector<std::string> sources;
  for (int i = 0; i < lane_input_count(form); ++i) {
    const bool is_random = form.feed != Feed::lane_by_lane && i == 1;
    const Shape shape = form.result.lanes == 1 ? form.source[i] : Shape{is_random ? Type::u16 : form.source[i].type, 1};
    const int source = form.feed == Feed::lane_by_lane ? i : form.result.lanes - 1 - lane;
    sources.push_back(fmt::format("{} = {}", is_random ? "random bits" : source_letters.substr(source, 1),
                                  describe(shape, inputs[i])));
  }
  const Shape result{form.result.type, 1};
  return fmt::format("lane {}: {}; expected {}, observed {}; {}", lane, fmt::join(sources, ", "),
                     describe(result, expected), describe(result, observed), distance_text(form, expected, observed));
}

std::string describe_element(const TensorForm& form, const DotOperands& operands, std::uint64_t expected,
                             std::uint64_t observed) {
  std::string text = fmt::format("expected {}, observed {}", lane_text(form.accumulator, expected),
                                 lane_text(form.accumulator, observed));
  for (const ChipGroup& group : chip_groups_of(form)) {
    if (dot(form, group.unit, operands) == observed) text += "; that is the result on " + names_of(group.chips);
  }
  return text;
}

}  // namespace

std::string describe_mismatch(const RowForm& any, const Case& row, std::uint64_t expected, std::uint64_t observed) {
  if (any.tensor() != nullptr) return describe_element(*any.tensor(), std::get<DotOperands>(row), expected, observed);
  const Form& form = *any.scalar();
  const auto& operands = std::get<Operands>(row);
  std::vector<std::string> lines;
  for (int lane = 0; lane < form.result.lanes; ++lane) {
    const std::uint64_t right = form.result.lane(expected, lane);
    const std::uint64_t seen = form.result.lane(observed, lane);
    if (right != seen) lines.push_back(describe_lane(form, operands, lane, right, seen));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace ptxact::golden
