// Generators 2 and 3. Rows are judged here by plain integer arithmetic, and not by the classes that they came from.
#include <gmock/gmock.h>

#include <bit>
#include <map>
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/golden/coverage.hpp>
#include <ptxact/model.hpp>
#include <set>

#include "cases.hpp"
#include "slipping_units.hpp"

namespace ptxact::golden {
namespace {

using ptxact::detail::uint128;
using testing::IsEmpty;

/// One form for each kind of datapath, rounding mode, clamp and lane layout.
const auto assorted_forms = std::to_array<const char*>({"add.rn.bf16",
                                                        "sub.rm.ftz.sat.f32",
                                                        "add.rp.f64",
                                                        "add.rn.f32.f16",
                                                        "mul.rn.f16x2",
                                                        "mul.rz.f32x2",
                                                        "mul.rn.f64",
                                                        "fma.rn.relu.bf16x2",
                                                        "fma.rn.ftz.f16",
                                                        "fma.rp.f32",
                                                        "fma.rn.f64",
                                                        "fma.rz.f32.bf16",
                                                        "div.rn.ftz.f32",
                                                        "div.rm.f64",
                                                        "rcp.rn.f32",
                                                        "sqrt.rp.f64",
                                                        "cvt.rn.satfinite.e4m3x2.f32",
                                                        "cvt.rna.tf32.f32",
                                                        "cvt.rp.ue8m0x2.f32",
                                                        "cvt.rn.f16.f64",
                                                        "cvt.rm.f32.s64",
                                                        "cvt.rni.u64.f64",
                                                        "cvt.rpi.f16.f16",
                                                        "cvt.rn.f16x2.e2m1x2",
                                                        "cvt.rs.satfinite.e2m1x4.f32",
                                                        "dp4a.s32.u32",
                                                        "mad.hi.s64",
                                                        "bfi.b64",
                                                        "min.f64",
                                                        "sin.approx.f32",
                                                        "selp.b16",
                                                        "and.pred",
                                                        "cvt.sat.s8.u8"});

std::vector<Operands> rows_of(const Form& form, std::uint64_t seed = 1, std::uint64_t count = 0,
                              int version = latest_generator) {
  const OperandGenerator generator(form, seed, version);
  Batch batch(form, count == 0 ? generator.default_count() : count);
  generator.fill(0, batch);
  std::vector<Operands> rows(batch.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = batch[i];
  return rows;
}

/// Those that every seed has.
std::vector<Operands> directed_rows(const Form& form) {
  return rows_of(form, 1, OperandGenerator(form, 1, latest_generator).directed_count());
}

std::size_t distinct(const std::vector<Operands>& rows) {
  std::set<std::array<std::uint64_t, max_sources>> seen;
  for (const Operands& row : rows) seen.insert({row.a, row.b, row.c, row.d, row.e});
  return seen.size();
}

// Users keep these vectors. If the digest changes, restore it and make the change a new version.
TEST(StructuralGenerator, NeverChanges) {
  const auto digest_of = [](int version) {
    std::uint64_t digest = 0;
    for (const char* name : assorted_forms) {
      const Form form = parse_form(name);
      std::vector<Operands> rows = rows_of(form, 42, 0, version);
      rows.push_back(OperandGenerator(form, 42, version).at(0x123456789abcdef));
      for (const Operands& row : rows) {
        for (int i = 0; i < form.source_count; ++i) digest = ptxact::detail::mix(digest + row[i]);
      }
    }
    return digest;
  };
  EXPECT_EQ(digest_of(2), 0xeb56bc39e117296aU);
  EXPECT_EQ(digest_of(3), 0x6419fb8546499505U);
}

TEST(StructuralGenerator, DefaultRowsAreFewDistinctAndLeaveNoHole) {
  for (const char* name : assorted_forms) {
    const Form form = parse_form(name);
    const std::vector<Operands> rows = rows_of(form, 7);
    EXPECT_LE(rows.size(), 11000U) << name;
    EXPECT_EQ(distinct(rows), rows.size()) << name;
    Coverage coverage(form, Coverage::Depth::structure);
    for (const Operands& row : rows) coverage.add(row);
    for (const CoverageClass& entry : coverage.classes()) EXPECT_NE(entry.hits, 0U) << name << ": " << entry.name;
  }
}

TEST(StructuralGenerator, RepeatsARowOnlyAfterEveryInput) {
  const std::vector<Operands> rows = rows_of(parse_form("neg.f16"), 3, 65537);
  EXPECT_EQ(distinct({rows.begin(), rows.end() - 1}), 65536U);
  EXPECT_TRUE(rows.back() == rows.front());
  EXPECT_EQ(distinct(rows_of(parse_form("add.rn.f16"), 3, 100000)), 100000U);
}

TEST(StructuralGenerator, AnyRowCanBeHadAlone) {
  const Form form = parse_form("div.rn.f32");
  const std::vector<Operands> rows = rows_of(form, 5);
  EXPECT_TRUE(OperandGenerator(form, 5, latest_generator).at(rows.size() - 1) == rows.back());
  EXPECT_FALSE(OperandGenerator(form, 6, latest_generator).at(rows.size() - 1) == rows.back());
  const OperandGenerator generator(form, 5, latest_generator);
  Batch far(form, 700);
  generator.fill(distinct_rows + 3, far);
  for (std::size_t i = 0; i < far.size(); ++i) ASSERT_TRUE(far[i] == generator.at(distinct_rows + 3 + i)) << i;
}

// Generator 1 makes four rows of each draw, a few bits apart. Special values meet by chance, also between two seeds.
TEST(StructuralGenerator, RandomRowsAreNoCloserThanThoseOfTwoSeeds) {
  const auto neighbours = [](int version, std::uint64_t other_seed) {
    const Form form = parse_form("fma.rn.f32");
    Batch rows(form, 1024);
    Batch others = rows;
    OperandGenerator(form, 1, version).fill(10240, rows);
    OperandGenerator(form, other_seed, version).fill(10240, others);
    int count = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const Operands x = rows[i];
        const Operands y = others[j];
        count += std::popcount(x.a ^ y.a) + std::popcount(x.b ^ y.b) + std::popcount(x.c ^ y.c) <= 3 ? 1 : 0;
      }
    }
    return count;
  };
  EXPECT_GT(neighbours(1, 1), 2 * neighbours(1, 2));
  EXPECT_LT(neighbours(latest_generator, 1), 2 * neighbours(latest_generator, 2));
}

/// The wires of a rounder that no normal result has exercised yet.
class Wires {
 public:
  Wires(const Form& form, int sticky_bits, int carries) : rounding_(form.rounding) {
    for (int bit = 0; bit < sticky_bits; ++bit) idle.insert("sticky " + std::to_string(bit));
    for (int bit = 0; bit < carries; ++bit) idle.insert("carry " + std::to_string(bit));
  }

  void round(uint128 exact, int dropped, bool negative) {
    const auto rounded = [&](uint128 value) { return ptxact::detail::round_off(value, dropped, rounding_, negative); };
    const uint128 kept = exact >> dropped;
    if (rounded(exact) != kept)
      idle.erase("carry " + std::to_string(std::countr_one(static_cast<std::uint64_t>(kept))));
    const auto sticky = static_cast<std::uint64_t>(exact) & low_bits(dropped - 1);
    if (std::has_single_bit(sticky) && rounded(exact - sticky) != rounded(exact)) {
      idle.erase("sticky " + std::to_string(std::countr_zero(sticky)));
    }
  }

  std::set<std::string> idle;

 private:
  Rounding rounding_;
};

bool is_normal(Format format, std::uint64_t bits) {
  return format.magnitude(bits) > format.min_normal() && format.magnitude(bits) < format.max_finite();
}

std::uint64_t significand(Format format, std::uint64_t bits) {
  return (bits % format.min_normal()) + format.min_normal();
}

TEST(StructuralGenerator, ExercisesEachStickyAndCarryWireOfAMultiplierInEachLane) {
  for (const char* name :
       {"mul.rn.f16x2", "mul.rn.bf16x2", "mul.rn.f32x2", "mul.rm.f32", "mul.rp.ftz.f32", "mul.rn.f64"}) {
    const Form form = parse_form(name);
    const Format format = format_of(form.result.type);
    const int precision = format.precision();
    const std::vector<Operands> rows = directed_rows(form);
    for (int lane = 0; lane < form.result.lanes; ++lane) {
      Wires wires(form, precision - 1, precision - 1);
      for (const Operands& row : rows) {
        const Operands in = lane_inputs(form, row, lane);
        if (!is_normal(format, in.a) || !is_normal(format, in.b) || !is_normal(format, evaluate_lane(form, in)))
          continue;
        const uint128 product = uint128{significand(format, in.a)} * significand(format, in.b);
        wires.round(product, precision - 1 + static_cast<int>(product >> ((2 * precision) - 1)),
                    format.is_negative(in.a ^ in.b));
      }
      EXPECT_THAT(wires.idle, IsEmpty()) << name << " lane " << lane;
    }
  }
}

/// A finite f16 magnitude, in units of its smallest subnormal.
uint128 fixed_point(std::uint64_t bits) {
  const std::uint64_t field = (bits >> 10) & 31;
  return field == 0 ? uint128{bits % 1024} : uint128{(bits % 1024) + 1024} << (field - 1);
}

// The terms of an f16 fma are compared in a word of 64 bits, whose bit 0 is 2^-48.
TEST(StructuralGenerator, ExercisesEachWireOfAFixedPointComparison) {
  const Form form = parse_form("fma.rn.f16x2");
  const Format format = format_of(form.result.type);
  for (int lane = 0; lane < form.result.lanes; ++lane) {
    // For each sign of c.
    std::array<uint128, 2> set_where_equal{};
    std::array<uint128, 2> alone_apart{};
    uint128 alone_by_infinity = 0;
    for (const Operands& row : directed_rows(form)) {
      const Operands in = lane_inputs(form, row, lane);
      if (!format.is_finite(in.a) || !format.is_finite(in.c)) continue;
      const auto a = static_cast<std::uint64_t>(fixed_point(in.a));
      if (format.magnitude(in.b) == format.infinity() && std::has_single_bit(a)) alone_by_infinity |= a;
      if (!format.is_finite(in.b) || !format.is_negative(in.a ^ in.b ^ in.c)) continue;
      const uint128 addend = fixed_point(in.c) << 24;
      const uint128 apart = (a * fixed_point(in.b)) - addend;
      const int sign = format.is_negative(in.c) ? 1 : 0;
      if (apart == 0) set_where_equal.at(sign) |= addend;
      if ((apart & (apart - 1)) == 0) alone_apart.at(sign) |= apart;
    }
    for (const int sign : {0, 1}) {
      EXPECT_EQ(static_cast<std::uint64_t>(set_where_equal.at(sign)), ~low_bits(24)) << "lane " << lane;
      EXPECT_EQ(static_cast<std::uint64_t>(alone_apart.at(sign)), low_bits(64)) << "lane " << lane;
    }
    EXPECT_EQ(static_cast<std::uint64_t>(alone_by_infinity), low_bits(40)) << "lane " << lane;
  }
}

// Such a product has nearly every bit fixed, so it takes factoring.
TEST(StructuralGenerator, LeavesDeepStickyBitsOfASubnormalProductAlone) {
  const Form form = parse_form("mul.rn.f32");
  const Format format = format_of(form.result.type);
  std::uint64_t depths = 0;
  for (const Operands& in : directed_rows(form)) {
    // The product's last bit is worth 2^(fields - 300), and a subnormal result's 2^-149.
    const int fields = static_cast<int>((format.magnitude(in.a) >> 23) + (format.magnitude(in.b) >> 23));
    const int guard = 150 - fields;
    if (!is_normal(format, in.a) || !is_normal(format, in.b) || guard < 24 || guard > 47) continue;
    const std::uint64_t product = significand(format, in.a) * significand(format, in.b);
    const std::uint64_t sticky = product & low_bits(guard);
    const bool breaks_a_tie = std::has_single_bit(sticky) && (product >> guard) % 4 == 1;
    if (breaks_a_tie) depths |= std::uint64_t{1} << (guard - 1 - std::countr_zero(sticky));
  }
  EXPECT_EQ(depths & low_bits(42), low_bits(42));
}

TEST(StructuralGenerator, ExercisesEachStickyAndCarryWireOfAConverterInEachLane) {
  for (const char* name :
       {"cvt.rn.bf16.f32", "cvt.rn.relu.f16x2.f32", "cvt.rn.satfinite.e4m3x2.f32", "cvt.rm.f32.f64"}) {
    const Form form = parse_form(name);
    const Format from = format_of(form.source[0].type);
    const Format to = format_of(form.result.type);
    const int dropped = from.precision() - to.precision();
    const std::vector<Operands> rows = directed_rows(form);
    for (int lane = 0; lane < form.result.lanes; ++lane) {
      Wires wires(form, dropped - 1, to.precision() - 1);
      for (const Operands& row : rows) {
        const Operands in = lane_inputs(form, row, lane);
        if (is_normal(to, evaluate_lane(form, in)))
          wires.round(significand(from, in.a), dropped, from.is_negative(in.a));
      }
      EXPECT_THAT(wires.idle, IsEmpty()) << name << " lane " << lane;
    }
  }
}

TEST(StructuralGenerator, LeavesEachBitOfADividersRemainderAlone) {
  const Form form = parse_form("div.rn.f64");
  const Format format = format_of(Type::f64);
  std::set<int> lone_bits;
  for (const Operands& row : directed_rows(form)) {
    if (!is_normal(format, row.a) || !is_normal(format, row.b) || !is_normal(format, evaluate(form, row))) continue;
    const std::uint64_t x = significand(format, row.a);
    const std::uint64_t y = significand(format, row.b);
    const uint128 dividend = uint128{x} << (x < y ? 54 : 53);
    const auto rest = static_cast<std::uint64_t>(dividend % y);
    const bool breaks_a_tie = dividend / y % 4 == 1;
    if (breaks_a_tie && std::has_single_bit(rest)) lone_bits.insert(std::countr_zero(rest));
  }
  for (int bit = 0; bit < 51; ++bit) EXPECT_TRUE(lone_bits.contains(bit)) << bit;
}

TEST(StructuralGenerator, LetsEachRandomBitDecideAStochasticRounding) {
  for (const char* name : {"cvt.rs.f16x2.f32", "cvt.rs.bf16x2.f32", "cvt.rs.satfinite.e4m3x4.f32"}) {
    const Form form = parse_form(name);
    const int count = ptxact::detail::random_bit_count(form);
    const std::vector<Operands> rows = directed_rows(form);
    for (int lane = 0; lane < form.result.lanes; ++lane) {
      std::set<int> carries_from;
      for (const Operands& row : rows) {
        const Operands in = lane_inputs(form, row, lane);
        if (in.b != 0 && evaluate_lane(form, in) != evaluate_lane(form, {in.a, in.b - 1})) {
          carries_from.insert(std::countr_zero(in.b));
        }
      }
      EXPECT_EQ(std::ssize(carries_from), count) << name << " lane " << lane;
    }
  }
}

TEST(StructuralGenerator, CatchesEachSlipOfAnAdderOnEverySeed) {
  for (const char* name : {"add.rn.bf16", "add.rn.f16", "add.rn.f32", "add.rn.f64"}) {
    const Form form = parse_form(name);
    std::map<Slip, int> caught;
    for (const Operands& row : directed_rows(form)) {
      for (const Slip slip : slips) caught[slip] += slipping_sum(form, row, slip) != evaluate(form, row) ? 1 : 0;
    }
    for (const Slip slip : slips)
      EXPECT_EQ(caught[slip] == 0, slip == Slip::none) << name << " slip " << static_cast<int>(slip);
  }
}

TEST(StructuralGenerator, ItsThemesOrElseItsDefaultRowsCatchEveryKnownFault) {
  for (const char* name : assorted_forms) {
    const Form form = parse_form(name);
    const OperandGenerator generator(form, 1, latest_generator);
    Batch batch(form, has_own_cases(form) ? 1000 : generator.default_count());
    generator.fill(0, batch);
    const Cases cases(form, batch);
    for (const Fault& fault : all_faults()) {
      EXPECT_TRUE(!fault.applies(form) || cases.catches(form, fault)) << name << ": " << fault.name;
    }
  }
}

TEST(Coverage, ShowsTheHolesInGenerator1) {
  const Form form = parse_form("cvt.rn.bf16.f32");
  Coverage coverage(form, Coverage::Depth::structure);
  const Batch batch = generated(form, 1, 0, 1000);
  std::set<int> depths;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    coverage.add(batch[i]);
    const std::uint64_t sticky = batch[i].a & 0x7fff;
    const bool is_even_tie = (batch[i].a & 0x18000) == 0x8000 && is_normal(format_of(Type::f32), batch[i].a);
    if (is_even_tie && std::has_single_bit(sticky)) depths.insert(15 - std::countr_zero(sticky));
  }
  ASSERT_LT(depths.size(), 15U);
  const std::vector<CoverageClass> classes = coverage.classes();
  for (int depth = 1; depth <= 15; ++depth) {
    const auto entry =
        std::ranges::find(classes, "lone sticky bit at depth " + std::to_string(depth), &CoverageClass::name);
    ASSERT_NE(entry, classes.end());
    EXPECT_EQ(entry->hits != 0, depths.contains(depth)) << depth;
  }
}

}  // namespace
}  // namespace ptxact::golden
