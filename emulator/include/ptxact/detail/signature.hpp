// What a rule says of its registers: the shape of each, in terms of the types in the form's name.
#pragma once

#include <cstdint>
#include <ptxact/form.hpp>

namespace ptxact::detail {

/// The types in a name, in order.
struct NamedTypes {
  Shape shapes[3]{};
  int count = 0;
};

struct RegisterRule {
  enum class Origin : std::uint8_t { unused, fixed, first, second, last, signed_if_any };
  /// A `u32` or `s32` may stand for the integers packed in it.
  enum class View : std::uint8_t { as_named, twice_as_wide, four_bytes, two_halves };

  Origin origin = Origin::unused;
  View view = View::as_named;
  Shape shape{};

  constexpr Shape resolve(const NamedTypes& types) const {
    if (origin == Origin::unused || origin == Origin::fixed) return shape;
    Shape named = types.shapes[origin == Origin::first ? 0 : (origin == Origin::second ? 1 : types.count - 1)];
    if (origin == Origin::signed_if_any && is_signed_integer(types.shapes[0].type)) named = types.shapes[0];
    if (view == View::as_named || is_float(named.type)) return named;
    const auto of = [named](Type if_signed, Type otherwise) {
      return is_signed_integer(named.type) ? if_signed : otherwise;
    };
    if (view == View::four_bytes) return {of(Type::s8, Type::u8), 4};
    if (view == View::two_halves) return {of(Type::s16, Type::u16), 2};
    return {named.bits() == 16 ? of(Type::s32, Type::u32) : of(Type::s64, Type::u64), 1};
  }
};

struct Signature {
  RegisterRule result;
  RegisterRule sources[max_sources];
  Feed feed = Feed::lane_by_lane;
  /// An 8-bit immediate follows the sources. It ends the form's name, as in `lop3.b32.0xea`.
  bool has_immediate = false;
};

namespace signatures {

inline constexpr RegisterRule first{RegisterRule::Origin::first};
inline constexpr RegisterRule second{RegisterRule::Origin::second};
inline constexpr RegisterRule last{RegisterRule::Origin::last};
inline constexpr RegisterRule dot_sum{RegisterRule::Origin::signed_if_any};

constexpr RegisterRule fixed(Type type, int lanes = 1) { return {RegisterRule::Origin::fixed, {}, {type, lanes}}; }
constexpr RegisterRule wide(RegisterRule rule) { return {rule.origin, RegisterRule::View::twice_as_wide}; }
constexpr RegisterRule bytes(RegisterRule rule) { return {rule.origin, RegisterRule::View::four_bytes}; }
constexpr RegisterRule halves(RegisterRule rule) { return {rule.origin, RegisterRule::View::two_halves}; }

inline constexpr RegisterRule u32 = fixed(Type::u32);
inline constexpr RegisterRule b32 = fixed(Type::b32);
inline constexpr RegisterRule pred = fixed(Type::pred);

inline constexpr Signature unary{first, {last}};
inline constexpr Signature binary{first, {last, last}};
inline constexpr Signature ternary{first, {last, last, last}};
inline constexpr Signature packing{first, {last, last}, Feed::packed};
inline constexpr Signature test{pred, {last, last}};
inline constexpr Signature counting{u32, {last}};
inline constexpr Signature by_count{first, {first, u32}};

}  // namespace signatures
}  // namespace ptxact::detail
