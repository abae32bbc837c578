#include "laws.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ptxact/lookup.hpp>
#include <ptxact/value.hpp>
#include <utility>

namespace ptxact::properties {
namespace {

/// Each lane's result must not change when its inputs move to the next lane and lose their neighbours.
Law lane_independence(const Form& form, const Emulator& emulator) {
  return {"lane independence", [form, &emulator](const Operands& operands) {
            std::uint64_t apart = 0;
            for (int lane = 0; lane < form.result.lanes; ++lane) {
              const int next = (lane + 1) % form.result.lanes;
              const Operands alone = with_lane_inputs(form, {}, next, lane_inputs(form, operands, lane));
              apart = form.result.with_lane(apart, lane, form.result.lane(emulator.model(form, alone), next));
            }
            return unless_equal(
                {operands, {"all lanes at once", emulator.model(form, operands)}, {"each alone, moved", apart}});
          }};
}

bool is_commutative(const Form& form) {
  const bool symmetric = form.comparison != Comparison::none &&
                         holds_for(form.comparison, Comparison::lt) == holds_for(form.comparison, Comparison::gt);
  const Op commuting[] = {Op::add,   Op::mul,     Op::fma,    Op::min,     Op::max,   Op::dp4a,     Op::mad,
                          Op::mul24, Op::mad24,   Op::sad,    Op::vadd,    Op::vavrg, Op::vabsdiff, Op::vmin,
                          Op::vmax,  Op::bit_and, Op::bit_or, Op::bit_xor, Op::clmad};
  return form.source[0] == form.source[1] && (symmetric || std::ranges::count(commuting, form.op) != 0);
}

Law commutativity(const Form& form, const Emulator& emulator) {
  return {"commutativity", [form, &emulator](const Operands& x) -> std::optional<Disagreement> {
            // An f64 NaN passes on, so the order decides which of several does.
            constexpr Format f64 = format_of(Type::f64);
            if (form.result.type == Type::f64 &&
                std::ranges::count(std::array{f64.is_nan(x.a), f64.is_nan(x.b), f64.is_nan(x.c)}, true) > 1)
              return std::nullopt;
            Operands swapped = x;
            std::swap(swapped.a, swapped.b);
            return unless_equal(
                {x, {"as given", emulator.model(form, x)}, {"a and b swapped", emulator.model(form, swapped)}});
          }};
}

/// The form whose name differs only in the direction of rounding, `m` or `p`.
std::optional<Form> rounded_toward(const Form& form, char direction) {
  std::string name = form.name;
  for (const char* const word : {".rn.", ".rz.", ".rm.", ".rp.", ".rni.", ".rzi.", ".rmi.", ".rpi."}) {
    const std::size_t at = name.find(word);
    if (at == std::string::npos) continue;
    name[at + 2] = direction;
    return find_form(name);
  }
  return std::nullopt;
}

Law rounding_order(const Form& form, const Form& down, const Form& up, const Emulator& emulator) {
  return {"rm <= result <= rp", [form, down, up, &emulator](const Operands& operands) -> std::optional<Disagreement> {
            const Side ours{form.name, emulator.model(form, operands)};
            const Side low{down.name, emulator.model(down, operands)};
            const Side high{up.name, emulator.model(up, operands)};
            for (int lane = 0; lane < form.result.lanes; ++lane) {
              const auto value = [&](const Side& side) {
                return lane_value(form.result.type, form.result.lane(side.bits, lane));
              };
              if (std::isgreater(value(low), value(ours))) return Disagreement{operands, ours, low};
              if (std::isgreater(value(ours), value(high))) return Disagreement{operands, ours, high};
            }
            return std::nullopt;
          }};
}

/// A half of `a` is its unsigned low byte, plus 256 times its high byte, which carries the sign.
Law dp2a_from_dp4a(const Form& form, const Emulator& emulator) {
  const auto word = [&](int source) { return is_signed_integer(form.source[source].type) ? ".s32" : ".u32"; };
  const Form low_bytes = parse_form(std::string("dp4a.u32") + word(1));
  const Form high_bytes = parse_form(std::string("dp4a") + word(0) + word(1));
  return {
      "dp2a = two dp4a", [=, &emulator](const Operands& x) {
        const int place = form.mode == Mode::hi ? 16 : 0;
        const auto bytes = [&](int from) { return (((x.a >> from) & 0xff) | ((x.a >> (from + 8)) & 0xff00)) << place; };
        const std::uint64_t sum =
            emulator.model(low_bytes, {bytes(0), x.b, x.c}) + (256 * emulator.model(high_bytes, {bytes(8), x.b, 0}));
        return unless_equal({x, {"dp2a", emulator.model(form, x)}, {"two dp4a", sum & 0xffffffff}});
      }};
}

}  // namespace

std::vector<Law> laws_of(const Form& form, const Emulator& emulator) {
  std::vector<Law> laws;
  if (form.result.lanes > 1) laws.push_back(lane_independence(form, emulator));
  if (is_commutative(form)) laws.push_back(commutativity(form, emulator));
  const std::optional<Form> down = rounded_toward(form, 'm');
  const std::optional<Form> up = rounded_toward(form, 'p');
  if (down && up) laws.push_back(rounding_order(form, *down, *up, emulator));
  if (form.op == Op::dp2a) laws.push_back(dp2a_from_dp4a(form, emulator));
  return laws;
}

}  // namespace ptxact::properties
