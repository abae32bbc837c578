// A form is one PTX instruction with its modifiers, as data.
#pragma once

#include <cstdint>
#include <ptxact/chip.hpp>
#include <ptxact/detail/operations.hpp>
#include <ptxact/format.hpp>

namespace ptxact {

/// The forms that compute one kind of thing. Users can ask for them by this name.
enum class Family : std::uint8_t {
  f32x2,  ///< A type's family has its sums, products, signs and extremes.
  f32,
  f16,
  bf16,
  mixed,  ///< Sums in f32 with 16-bit sources.
  dot,    ///< dp4a and dp2a.
  f64,
  divide,  ///< Correctly rounded quotients, reciprocals and square roots.
  approx,
  cvt,
  compare,  ///< Comparisons, tests and selections.
  integer,
  bits,  ///< Logic, shifts, bit fields and permutations.
  video,
  fp8,  ///< Sums and products of four FP8, FP6 or FP4 lanes, into FP8.
};

enum class Op : std::uint8_t {
#define PTXACT_ENUMERATOR(name, ...) name,
  PTXACT_OPERATIONS(PTXACT_ENUMERATOR)
#undef PTXACT_ENUMERATOR
};

/// To nearest even, to zero, down, up, to nearest with ties away from zero, and stochastic.
enum class Rounding : std::uint8_t { rn, rz, rm, rp, rna, rs };

/// `.approx` and `.full` ask for the hardware's approximation in place of a rounded result.
enum class Accuracy : std::uint8_t { exact, approx, full };

/// Each value is the set of outcomes for which the comparison holds.
enum class Comparison : std::uint8_t {
  none = 0,
  lt = 1,
  eq = 2,
  gt = 4,
  nan = 8,
  le = lt | eq,
  ne = lt | gt,
  ge = gt | eq,
  num = lt | eq | gt,
  ltu = lt | nan,
  equ = eq | nan,
  leu = le | nan,
  gtu = gt | nan,
  neu = ne | nan,
  geu = ge | nan,
};

/// `outcome` is `lt`, `eq`, `gt` or `nan`.
PTXACT_INLINE constexpr bool holds_for(Comparison comparison, Comparison outcome) {
  return (static_cast<int>(comparison) & static_cast<int>(outcome)) != 0;
}

/// Which part of a product or which bytes are taken, which way `shf` shifts, or what `testp` tests.
enum class Mode : std::uint8_t {
  none,
  lo,
  hi,
  f4e,
  b4e,
  rc8,
  ecl,
  ecr,
  rc16,
  left,
  right,
  wide,
  shiftamt,
  finite,
  infinite,
  number,
  notanumber,
  normal,
  subnormal,
};

/// Measured behaviour that does not follow from the ISA. Most comes from how ptxas lowers the form.
enum class Quirk : std::uint8_t {
  none,
  keeps_nan_bits,     ///< The conversion is a move or a shift.
  ignores_ftz,        ///< A subnormal input is not flushed, against the ISA.
  masks_nan,          ///< A NaN loses its low bits and may stop being one, against the ISA.
  exceeds_bound,      ///< At +-0.74609375 the error is just over the ISA's bound.
  unknown_on_pascal,  ///< Chips before sm_70 compute it in another way, which is not emulated.
};

/// How the sources feed the lanes of the result. <ptxact/lanes.hpp> has the details.
enum class Feed : std::uint8_t {
  lane_by_lane,        ///< Each lane comes from the same lane of every source; a lone one from whole registers.
  packed,              ///< Each lane comes from one source, the first of which goes highest.
  packed_with_random,  ///< Likewise, and the last source gives each lane its random bits.
};

/// A compilation target: sm_90 is `{90}`, sm_100f is `{100, true}`, and sm_90a is `{90, false, true}`.
struct Target {
  int sm = 0;
  bool family_specific = false;
  /// As a form's lowest target: the `a` targets of this generation have the form, and no later ones do.
  bool architecture_specific = false;
  /// A version of PTX, such as 92 for 9.2: the one that brought a form, or the newest that an assembler takes.
  /// 0 sets no limit.
  int isa = 0;
  /// With `architecture_specific`: the `a` targets of later generations have the form after all.
  bool carries_forward = false;

  friend constexpr bool operator==(Target, Target) = default;
};

/// The target that has everything that the chip has.
PTXACT_INLINE constexpr Target target_of(Chip chip) { return {chip.sm, chip.sm >= 100, chip.sm >= 90}; }

/// Whether code compiled for `target` may use what came with `needed`.
PTXACT_INLINE constexpr bool includes(Target target, Target needed) {
  if (target.sm < needed.sm || (target.isa != 0 && target.isa < needed.isa)) return false;
  if (needed.architecture_specific)
    return target.architecture_specific && (needed.carries_forward || target.sm / 10 == needed.sm / 10);
  return target.family_specific || !needed.family_specific;
}

/// What a register holds. Lane 0 is the least significant.
struct Shape {
  Type type = Type::b32;
  int lanes = 0;

  PTXACT_INLINE constexpr int bits() const { return lanes * lane_bits(type); }
  /// All of the register's bits; none for an unused source.
  PTXACT_INLINE constexpr std::uint64_t mask() const { return lanes == 0 ? 0 : low_bits(bits()); }
  PTXACT_INLINE constexpr std::uint64_t lane(std::uint64_t value, int index) const {
    return (value >> (index * lane_bits(type))) & low_bits(lane_bits(type));
  }
  PTXACT_INLINE constexpr std::uint64_t with_lane(std::uint64_t value, int index, std::uint64_t lane_value) const {
    const std::uint64_t lane_mask = low_bits(lane_bits(type));
    const int shift = index * lane_bits(type);
    return (value & ~(lane_mask << shift)) | ((lane_value & lane_mask) << shift);
  }
  PTXACT_INLINE friend constexpr bool operator==(Shape x, Shape y) { return x.type == y.type && x.lanes == y.lanes; }
};

inline constexpr int max_sources = 5;

struct Form {
  /// The canonical spelling, with every default written out.
  char name[56]{};
  /// The form's place in the catalogue. The 256 tables of `lop3` share one.
  int index = 0;
  Family family = Family::f32;
  Op op = Op::add;

  int source_count = 0;
  /// Unused sources have no lanes.
  Shape source[max_sources]{};
  Shape result{};

  Rounding rounding = Rounding::rn;
  /// `.rni`, `.rzi`, `.rmi` or `.rpi`: rounds to an integral value.
  bool integral = false;
  bool ftz = false;
  bool sat = false;
  bool relu = false;
  bool satfinite = false;
  /// `.NaN` on `min` and `max`.
  bool propagate_nan = false;
  bool xorsign_abs = false;
  /// `.clamp` on `shf`, `szext` and `bmsk`, which otherwise wrap their counts.
  bool clamp = false;
  Comparison comparison = Comparison::none;
  Mode mode = Mode::none;
  /// The immediate of `lop3`.
  std::uint8_t table = 0;

  Quirk quirk = Quirk::none;
  Target lowest_target{};
  /// The lowest sm on which older instructions give exactly the same result; 0 if none do.
  int composed_from_sm = 0;

  Feed feed = Feed::lane_by_lane;
  Accuracy accuracy = Accuracy::exact;
  /// `.abs` on `min` and `max`: they compare magnitudes.
  bool magnitudes = false;
  /// `.oob` on `fma`: a factor that is the out-of-bounds NaN gives zero.
  bool oob = false;
  /// `.add` on a video instruction: the lanes' results are added to `c`.
  bool accumulate = false;
  /// `.scaled::n2::ue8m0` on `cvt`: each lane is multiplied by that lane of `b`.
  bool scaled = false;
  /// The first type in the name. For `cvt.pack`, that of the packed fields.
  Type named_type = Type::b32;

  /// Tells apart any two forms, the tables of `lop3` too. It may change between releases.
  PTXACT_INLINE constexpr int id() const { return (index << 8) | table; }
};

/// How code compiled for a target runs a form.
enum class Support : std::uint8_t { native, composed, none };

PTXACT_INLINE constexpr Support support_on(const Form& form, Target target) {
  // From sm_110 on, ptxas takes f32x2 and emits two scalar instructions.
  const bool is_split = form.family == Family::f32x2 && target.sm >= 110;
  if (includes(target, form.lowest_target) && !is_split) return Support::native;
  return form.composed_from_sm != 0 && target.sm >= form.composed_from_sm ? Support::composed : Support::none;
}

/// Whose bits are meant when no chip is named: sm_90's, or those of the lowest chip that has the form.
PTXACT_INLINE constexpr Chip default_chip_of(const Form& form) {
  const Chip usual;
  return includes(target_of(usual), form.lowest_target) ? usual : Chip{form.lowest_target.sm};
}

namespace detail {

/// Whether a conversion is between floats of up to 32 bits, or between one and a plain 32-bit integer.
PTXACT_INLINE constexpr bool converts_within_32_bits(const Form& form) {
  const Type from = form.source[0].type;
  const Type to = form.result.type;
  const auto fits = [](Type type) { return is_float(type) ? lane_bits(type) <= 32 : lane_bits(type) == 32; };
  return fits(from) && fits(to) && (is_float(from) || (is_float(to) && !form.sat));
}

/// Where the form is first either composed or native.
PTXACT_INLINE constexpr int lowest_sm_of(const Form& form) {
  return form.composed_from_sm != 0 ? form.composed_from_sm : form.lowest_target.sm;
}

}  // namespace detail

}  // namespace ptxact
