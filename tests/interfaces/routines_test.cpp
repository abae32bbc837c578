// The host halves of what `verify` compares with a GPU: wrappers, chains and swizzles.
#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <map>
#include <ptxact/catalogue.hpp>
#include <ptxact/golden/operands.hpp>
#include <ptxact/gpu/routines.hpp>
#include <ptxact/gpu/swizzle_run.hpp>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>
#include <ptxact/properties/oracle.hpp>
#include <set>
#include <string>
#include <vector>

namespace ptxact::gpu {
namespace {

using properties::oracle;

/// Directed and random cases alike.
std::vector<Operands> cases_for(const Form& form, std::uint64_t count) {
  const golden::OperandGenerator generator(form, 1);
  std::vector<Operands> cases(count);
  for (std::uint64_t i = 0; i < count; ++i) cases[i] = generator.at((i * 2 * generator.directed_count() / count) + i);
  return cases;
}

std::uint64_t oracle_of_dot(const Routine& routine, const Operands& operands) {
  const Shape pair = routine.operands_like.result;
  const bool widens = std::string(routine.name).starts_with("dot(a, b, float)") && pair.type != Type::f32;
  const Form fma = parse_form(std::string(widens ? "fma.rn.f32." : "fma.rn.") + name_of(Shape{pair.type, 1}));
  std::uint64_t sum = fma.result.lane(operands.c, 0);
  for (const int lane : {0, 1}) sum = oracle(fma, {pair.lane(operands.a, lane), pair.lane(operands.b, lane), sum});
  return sum;
}

/// What the routine's name says that it does.
std::uint64_t oracle_of(const Routine& routine, const Operands& operands) {
  const std::string name = routine.name;
  if (name.starts_with("dot")) return oracle_of_dot(routine, operands);
  if (!routine.is_chain) return oracle(routine.operands_like, operands);
  const std::uint64_t product = oracle(parse_form(name.substr(0, name.find(' '))), {operands.a, operands.b});
  return oracle(parse_form(name.substr(name.rfind(' ') + 1)), {product, operands.c});
}

TEST(Routines, AgreeWithTheOracle) {
  std::set<std::string> names;
  for (const Routine& routine : routines()) {
    EXPECT_TRUE(names.insert(routine.name).second) << routine.name;
    const bool is_dot = std::string(routine.name).starts_with("dot");
    for (const Operands& operands : cases_for(routine.operands_like, is_dot ? 5000 : 200)) {
      ASSERT_EQ(routine.on_host(operands), oracle_of(routine, operands))
          << routine.name << std::hex << " on " << operands.a << ' ' << operands.b << ' ' << operands.c;
    }
  }
  for (const char* name : {"fma<rn>(d, a, b, c) on ::float2", "a * b on ptxact::half2", "dot(a, b, float) on __half2",
                           "atom dp2a.lo.s32.s32", "mul.rm.ftz.f32x2 then sub.rm.ftz.f32x2"}) {
    EXPECT_TRUE(names.contains(name)) << name;
  }
}

TEST(Routines, EveryChainWouldShowFusion) {
  for (const Routine& chain : routines()) {
    if (!chain.is_chain) continue;
    const Form& fma = chain.operands_like;
    const bool subtracts = std::string(chain.name).find("then sub") != std::string::npos;
    std::uint64_t signs = 0;
    for (int lane = 0; subtracts && lane < fma.result.lanes; ++lane) {
      signs = fma.result.with_lane(signs, lane, format_of(fma.result.type).sign_bit());
    }
    int differences = 0;
    for (const auto [a, b, c, d, e] : cases_for(fma, 1000)) {
      differences += chain.on_host({a, b, c}) != evaluate(fma, {a, b, c ^ signs}) ? 1 : 0;
    }
    EXPECT_GT(differences, 10) << chain.name;
  }
}

/// The fusion guard rests on this.
TEST(Routines, AProductPlusTheNeutralZeroIsTheProduct) {
  for (const Form& mul : select_forms(std::vector<std::string>{"mul.*.f32x2"})) {
    const Form fma = parse_form("fma" + std::string(mul.name).substr(3));
    const std::uint64_t zeros = mul.rounding == Rounding::rm ? 0 : 0x8000000080000000;
    for (const auto [a, b, c, d, e] : cases_for(mul, 20000)) {
      ASSERT_EQ(evaluate(fma, {a, b, zeros}), evaluate(mul, {a, b})) << mul.name << std::hex << ' ' << a << ' ' << b;
    }
  }
}

TEST(Support, IsChosenForChipsThatAreNotHere) {
  using enum Support;
  const Target targets[] = {{61}, {90}, {100}, {100, true}, {120}, {120, true}};
  const std::map<std::string, std::vector<Support>> expected{
      {"fma.rn.f16x2", {native, native, native, native, native, native}},
      {"dp2a.lo.s32.s32", {native, native, native, native, native, native}},
      {"fma.rn.f32x2", {composed, composed, native, native, composed, composed}},
      {"fma.rn.f32.f16", {composed, composed, native, native, native, native}},
      {"add.bf16x2", {none, native, native, native, native, native}},
      {"cvt.rn.satfinite.tf32.f32", {none, composed, native, native, native, native}},
      {"cvt.rn.satfinite.e2m1x2.f32", {none, none, none, native, none, native}}};
  for (const auto& [name, supports] : expected) {
    for (std::size_t i = 0; i < supports.size(); ++i) {
      EXPECT_EQ(support_on(parse_form(name), targets[i]), supports[i]) << name << " on " << name_of(targets[i]);
    }
  }
}

TEST(Swizzles, CoverEveryTileOfEverySmallGridOnce) {
  for (const Swizzle& swizzle : swizzles()) {
    for (unsigned x = 1; x <= 26; ++x) {
      for (unsigned y = 1; y <= 18; ++y) {
        const Index3 grid{x, y, 1 + ((x + y) % 3)};
        EXPECT_TRUE(covers_each_tile_once(tiles_on_host(swizzle, grid), grid)) << swizzle.name << ' ' << x << 'x' << y;
      }
    }
  }
}

TEST(Swizzles, TheCoverageCheckCanFail) {
  const auto covers = [](const std::vector<Index3>& tiles) { return covers_each_tile_once(tiles, {2, 1, 1}); };
  EXPECT_TRUE(covers({{1, 0, 0}, {0, 0, 0}}));
  EXPECT_FALSE(covers({{1, 0, 0}, {1, 0, 0}}));
  EXPECT_FALSE(covers({{0, 0, 0}, {0, 1, 0}}));
  EXPECT_FALSE(covers({{0, 0, 0}}));
}

TEST(Swizzles, TheGroupedOneWalksDownStrips) {
  const std::vector<Index3> expected{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {2, 0, 0}, {2, 1, 0}};
  EXPECT_EQ(tiles_on_host({"", &GroupedBlockSwizzle<2>::swizzle, nullptr}, {3, 2, 1}), expected);
}

constexpr Index3 largest_grid{std::numeric_limits<int>::max(), 65535, 65535};
constexpr Index3 last_block{largest_grid.x - 1, 65534, 65534};
static_assert(GroupedBlockSwizzle<8>::swizzle(last_block, largest_grid) == last_block);
static_assert(IdentityBlockSwizzle::swizzle({1, 2, 3}) == Index3{1, 2, 3});

}  // namespace
}  // namespace ptxact::gpu
