// The classes of operations on integers and on bits.
#include <ptxact/model.hpp>

#include "../anatomy.hpp"
#include "classes.hpp"

namespace ptxact::golden {
namespace {

void classify_element(std::string_view subject, Type type, std::uint32_t bits, Tally& tally) {
  const std::uint64_t all = ones(lane_bits(type));
  tally(subject, "is zero", bits == 0);
  tally(subject, "has every bit set", bits == all);
  tally(subject, "has only the top bit set", bits == (all >> 1) + 1);
  tally(subject, "has all but the top bit set", bits == all >> 1);
}

void classify_dot(const Form& form, const Operands& inputs, Tally& tally) {
  constexpr std::string_view a_names[] = {"a[0]", "a[1]", "a[2]", "a[3]"};
  constexpr std::string_view b_names[] = {"b[0]", "b[1]", "b[2]", "b[3]"};
  const Shape a = form.source[0];
  const Shape b = form.source[1];
  for (int i = 0; i < a.lanes; ++i) {
    const int j = form.mode == Mode::hi ? i + 2 : i;
    classify_element(a_names[i], a.type, a.lane(inputs.a, i), tally);
    classify_element(b_names[j], b.type, b.lane(inputs.b, j), tally);
  }
  const auto c = static_cast<std::uint32_t>(inputs.c);
  classify_element("c", form.result.type, c, tally);

  const std::int64_t products = integer_value(Type::s32, ptxact::detail::dot_product(form, {inputs.a, inputs.b, 0}));
  const std::int64_t as_unsigned = products + c;
  const std::int64_t as_signed = products + integer_value(Type::s32, c);
  const std::int64_t product_span = std::int64_t{1} << (lane_bits(a.type) + (form.result.type == Type::s32 ? 7 : 8));
  tally("products sum to a negative value", products < 0);
  tally("products sum to more bits than one has", products >= product_span || products < -product_span);
  tally("carry between the accumulator's halves", (products & 0xffff) + (c & 0xffff) > 0xffff);
  tally("wrap upwards past 2^32", as_unsigned > std::int64_t{UINT32_MAX});
  tally("wrap downwards past 0", as_unsigned < 0);
  tally("wrap upwards past 2^31", as_signed > INT32_MAX);
  tally("wrap downwards past -2^31", as_signed < INT32_MIN);
  tally("c cancels the products", products != 0 && as_signed == 0);
}

void classify_permute(const Form& form, const Operands& inputs, Tally& tally) {
  constexpr std::string_view targets[] = {"byte 0", "byte 1", "byte 2", "byte 3"};
  constexpr std::string_view origins[] = {"from a[0]", "from a[1]", "from a[2]", "from a[3]",
                                          "from b[0]", "from b[1]", "from b[2]", "from b[3]"};
  const std::uint32_t result = ptxact::detail::permute_bytes(form, inputs);
  for (std::uint32_t i = 0; i < 4; ++i) {
    const std::uint32_t selector = ptxact::detail::byte_selector(form.mode, static_cast<std::uint32_t>(inputs.c), i);
    for (std::uint32_t origin = 0; origin < 8; ++origin) tally(targets[i], origins[origin], selector == origin);
    const bool is_set = ((result >> (8 * i)) & 1) != 0;
    tally(targets[i], "spreads a set sign", selector >= 8 && is_set);
    tally(targets[i], "spreads a clear sign", selector >= 8 && !is_set);
  }
  tally("unused bits of c are set", (inputs.c >> (form.mode == Mode::none ? 16 : 2)) != 0);
}

void classify_logic(const Form& form, const Operands& inputs, Tally& tally) {
  constexpr std::string_view rows[] = {"000", "001", "010", "011", "100", "101", "110", "111"};
  Form one_row = form;
  for (int row = 0; row < 8; ++row) {
    one_row.table = static_cast<std::uint8_t>(1 << row);
    tally("some bits of a, b and c are", rows[row], ptxact::detail::three_input_logic(one_row, inputs) != 0);
  }
}

void classify_shift(std::uint64_t count, Tally& tally) {
  tally("count of 0", count == 0);
  tally("count of 1", count == 1);
  tally("count of 2 to 30", count >= 2 && count <= 30);
  tally("count of 31", count == 31);
  tally("count of 32", count == 32);
  tally("count of 33 to 255", count >= 33 && count <= 255);
  tally("large count with a low byte under 32", count > 255 && count % 256 < 32);
  tally("count with the top bit set", (count >> 31) != 0);
}

void classify_carries(const Form& form, std::uint64_t a, std::uint64_t b, Tally& tally) {
  const int width = lane_bits(form.result.type);
  // The carries out of each bit, with a difference as the sum of a, the complement of b and one.
  if (form.op == Op::sub) b = ~b;
  const std::uint64_t sum = a + b + (form.op == Op::sub ? 1 : 0);
  const std::uint64_t carries = ((a & b) | ((a | b) & ~sum)) & low_bits(width);
  tally("carry out of the top bit", (carries >> (width - 1)) != 0);
  tally("carry into the upper half", ((carries >> ((width / 2) - 1)) & 1) != 0);
  tally("carry out of every bit", carries == low_bits(width));
  tally("signed overflow", ((carries >> (width - 1)) & 1) != ((carries >> (width - 2)) & 1));
}

void classify_division(const Form& form, const Operands& inputs, Tally& tally) {
  Form other = form;
  other.op = Op::rem;
  const std::uint64_t rest = evaluate_lane(other, inputs);
  const bool is_negative = ptxact::detail::is_less(form.result.type, inputs.a ^ inputs.b, 0);
  tally("exact quotient", inputs.a != 0 && inputs.b > 1 && rest == 0);
  tally("inexact negative quotient", inputs.b != 0 && rest != 0 && is_negative);
  tally("zero over zero", inputs.a == 0 && inputs.b == 0);
  tally("the most negative integer over -1", is_signed_integer(form.result.type) &&
                                                 inputs.a == highest_integer(form.result.type) + 1 &&
                                                 inputs.b == low_bits(lane_bits(form.result.type)));
}

void classify_field(const Form& form, const Operands& inputs, Tally& tally) {
  const std::uint64_t width = lane_bits(form.result.type);
  const std::uint64_t start = inputs[form.source_count - 2] & 0xff;
  const std::uint64_t length = inputs[form.source_count - 1] & 0xff;
  tally("empty field", length == 0);
  tally("field within the word", length != 0 && start + length < width);
  tally("field that ends at the top bit", length != 0 && start + length == width);
  tally("field that crosses the top bit", start < width && start + length > width);
  tally("field that starts past the top bit", length != 0 && start >= width);
}

}  // namespace

void classify_integer_operation(const Form& form, const Operands& inputs, Tally& tally) {
  if (is_float(form.source[0].type) || is_float(form.result.type)) return;
  if (form.op == Op::add || form.op == Op::sub) classify_carries(form, inputs.a, inputs.b, tally);
  if (form.op == Op::div || form.op == Op::rem) classify_division(form, inputs, tally);
  if (form.op == Op::shl || form.op == Op::shr || form.op == Op::szext) classify_shift(inputs.b, tally);
  if (form.op == Op::bfe || form.op == Op::bfi || form.op == Op::bmsk) classify_field(form, inputs, tally);
  if (!form.sat || form.op == Op::cvt_pack) return;
  Form wrapping = form;
  wrapping.sat = false;
  const std::uint64_t result = evaluate_lane(form, inputs);
  const bool saturates = result != evaluate_lane(wrapping, inputs);
  tally("saturation at the largest integer", saturates && result == highest_integer(form.result.type));
  tally("saturation at the least integer", saturates && result != highest_integer(form.result.type));
}

void classify_integer(const Form& form, const Operands& inputs, Tally& tally) {
  if (form.op == Op::prmt) return classify_permute(form, inputs, tally);
  if (form.op == Op::lop3) return classify_logic(form, inputs, tally);
  if (form.op == Op::shf) return classify_shift(inputs.c, tally);
  classify_dot(form, inputs, tally);
}

}  // namespace ptxact::golden
