// The inputs and the hash functions are those of the probes that made the hashes, so their constants cannot change.
#include "card_hashes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <ptxact/lookup.hpp>
#include <ptxact/model.hpp>
#include <ptxact/tensor/lookup.hpp>

#include "card_hash_table.hpp"

namespace ptxact::properties {
namespace {

using namespace cards;
using Thread = ptxact::detail::MmaRegisters<std::uint32_t>;
using Warp = std::array<Thread, 32>;
using Multiply = std::function<void(Warp&)>;

/// FNV-1a, on whole values.
template <class Word, Word Start, Word Prime>
struct Fnv {
  Word value = Start;
  void add(Word more) { value = (value ^ more) * Prime; }
};
using Fnv32 = Fnv<std::uint32_t, 2166136261, 16777619>;
using Fnv64 = Fnv<std::uint64_t, 1469598103934665603, 1099511628211>;

std::uint32_t bits_of(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

std::uint32_t random_word(std::uint32_t seed, std::uint32_t lane, std::uint32_t index) {
  const auto mix = [](std::uint32_t x) {
    x = (x ^ (x >> 16)) * 0x7feb352d;
    x = (x ^ (x >> 15)) * 0x846ca68b;
    return x ^ (x >> 16);
  };
  return mix((seed * 0x9e3779b9) ^ mix((lane * 131) + (index * 7919) + 17));
}

std::uint32_t random_register(Type type, Inputs inputs, std::uint32_t seed, int lane, int index) {
  const auto quarters = [&](int i) { return (static_cast<int>(random_word(seed, lane, i) % 17) - 8) / 4.0; };
  const std::uint32_t word = random_word(seed, lane, index);
  switch (type) {
    case Type::f16:
    case Type::bf16:
      return evaluate(parse_form(type == Type::f16 ? "cvt.rn.f16x2.f32" : "cvt.rn.bf16x2.f32"),
                      {bits_of(quarters((2 * index) + 1)), bits_of(quarters(2 * index))});
    case Type::tf32: return inputs == wide_significands ? (word & 0x807fffff) | 0x3f800000 : bits_of(quarters(index));
    case Type::f32: return bits_of(2 * quarters(index));
    case Type::s32:
      if (inputs != near_limits) return (word % 2001) - 1000;
      return word % 2 == 1 ? 0x7ffff000 + (word >> 20) : 0x80000fff - (word >> 20);
    default: return word;
  }
}

Thread random_thread(const TensorForm& form, Inputs inputs, std::uint32_t seed, int lane) {
  Thread thread;
  const auto fill = [&](std::uint32_t* registers, Fragment fragment, std::uint32_t own_seed) {
    for (int i = 0; i < registers_of(form, fragment); ++i)
      registers[i] = random_register(type_of(form, fragment), inputs, own_seed, lane, i);
  };
  fill(thread.a, Fragment::a, seed);
  fill(thread.b, Fragment::b, seed + 7);
  fill(thread.c, Fragment::accumulator, seed + 13);
  const std::vector<std::uint32_t> chunks =
      form.a == Type::tf32 ? std::vector{4U, 14U} : std::vector{4U, 8U, 9U, 12U, 13U, 14U};
  for (int i = 0; i < 8; ++i) thread.extra[0] |= chunks[random_word(seed + 29, lane, i) % chunks.size()] << (4 * i);
  return thread;
}

constexpr std::uint32_t random_warps = 3;

std::uint64_t hash_of_random_warps(const TensorForm& form, Inputs inputs, const Multiply& multiply) {
  Fnv64 all_warps;
  for (std::uint32_t seed = 1; seed <= random_warps; ++seed) {
    Warp warp;
    for (int lane = 0; lane < 32; ++lane) warp[lane] = random_thread(form, inputs, seed, lane);
    multiply(warp);
    Fnv64 bytes;
    for (const Thread& thread : warp) {
      for (int i = 0; i < 8 * registers_of(form, Fragment::accumulator); ++i)
        bytes.add((std::uint64_t{thread.c[i / 8]} >> (8 * (i % 8))) & 0xff);
    }
    all_warps.add(bytes.value + seed);
  }
  return all_warps.value;
}

std::uint64_t hash_of_any_bytes(const TensorForm& form, const Multiply& multiply) {
  Warp warp;
  for (std::uint32_t lane = 0; lane < 32; ++lane) {
    const auto word = [lane](std::uint32_t row) {
      const std::uint32_t i = (32 * row) + lane;
      return (i * 2654435761U) ^ (i / 8 * 40503);
    };
    const auto scales = [lane](std::uint32_t row) {
      std::uint32_t bytes = 0;
      for (int i = 0; i < 4; ++i) bytes |= (123 + (((((32 * row) + lane) * 7) + (i * 3)) % 8)) << (8 * i);
      return bytes;
    };
    warp[lane] = {.a = {word(0), word(1), word(2), word(3)},
                  .b = {word(4), word(5), word(9), word(10)},
                  .c = {bits_of(lane / 2.0), bits_of(1), bits_of(-2), bits_of(0.25)},
                  .extra = {lane % 2 == 1 ? 0x44444444U : 0x4e4e4e4eU, scales(6), scales(7)}};
    if (!form.sparse) std::shift_left(warp[lane].extra, std::end(warp[lane].extra), 1);
  }
  multiply(warp);
  Fnv64 threads;
  for (const Thread& thread : warp) {
    Fnv32 results;
    for (int i = 0; i < 4; ++i) results.add(thread.c[i]);
    threads.add(results.value);
  }
  return threads.value;
}

constexpr std::uint32_t converted_pairs = 4096;

std::uint32_t converted_value(std::uint32_t i) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const bool is_odd = i % 2 == 1;
  if (i % 71 == 0) return bits_of(-0.0);
  if (i % 73 == 0) return 0;
  if (i % 79 == 0) return bits_of(is_odd ? 1e30 : -7e5);
  if (i % 83 == 0) return bits_of(is_odd ? 1e-40 : -3e-39);
  if (i % 89 == 0) return bits_of(is_odd ? infinity : -infinity);
  if (i % 97 == 0) return 0x7fc00000;
  return bits_of((static_cast<int>(i * 2654435761U % 40001) - 20000) / 1999.0);
}

std::uint32_t hash_of_conversions(const ConversionHash& entry, const Model& model) {
  const Form first = parse_form(entry.first);
  const std::optional<Form> second = find_form(entry.second);
  const std::uint32_t kept = first.result.type == Type::ue8m0 ? 0x7fffffff : 0xffffffff;
  Fnv32 results;
  for (std::uint32_t i = 0; i < converted_pairs; ++i) {
    const Operands pair{converted_value(i) & kept, converted_value(((7 * i) + 3) % converted_pairs) & kept};
    std::uint64_t result = model(first, pair);
    if (second && entry.recipe == Recipe::bytes) result = (result | (model(*second, pair) << 8)) * 0x10001;
    if (second && entry.recipe == Recipe::halves) result |= model(*second, pair) << 16;
    if (second && entry.recipe == Recipe::in_turn) result = model(*second, {result});
    results.add(result);
  }
  return results.value;
}

struct Outcome {
  std::uint64_t cases;
  std::uint64_t ours;
  std::uint64_t recorded;
};

void add_outcome(const Card& card, const Outcome& outcome, const std::string& replay, Result& result) {
  const Check fresh{.property = "emulator = hash",
                    .basis = Basis::recorded,
                    .gpu = fmt::format("{}, {}, by pantheongpu/pantheonsim", card.name, name_of(card.chip)),
                    .reconstructed = true};
  const auto found = std::ranges::find(result.checks, fresh.gpu, &Check::gpu);
  Check& check = found != result.checks.end() ? *found : result.checks.emplace_back(fresh);
  check.cases += outcome.cases;
  if (outcome.ours == outcome.recorded || check.verdict == Verdict::failed) return;
  check.verdict = Verdict::failed;
  result.failures.push_back({check.property,
                             {fmt::format("emulator  {:#x}, the hash of {} results", outcome.ours, outcome.cases),
                              fmt::format("recorded  {:#x}", outcome.recorded), "gpu       " + check.gpu},
                             replay});
}

}  // namespace

void check_card_hashes(const TensorForm& form, const TensorModel& model, std::optional<Chip> chip,
                       const std::string& replay, Result& result) {
  for (const MmaHash& entry : mma_hashes) {
    if (entry.form != form.name) continue;
    for (const Card& card : all) {
      const std::optional<TensorUnit> unit = find_tensor_unit(form, card.chip);
      if ((entry.cards & card.bit) == 0 || chip.value_or(card.chip) != card.chip || !unit) continue;
      Outcome outcome{.recorded = entry.hash};
      const auto multiply = [&](Warp& warp) {
        std::array<Thread*, 32> threads{};
        std::ranges::transform(warp, threads.begin(), [](Thread& thread) { return &thread; });
        ptxact::detail::WarpMma<std::uint32_t>(form, threads.data(), entry.selectors)
            .multiply([&](const TensorForm& as_read, const DotOperands& operands) {
              ++outcome.cases;
              return model(as_read, *unit, operands);
            });
      };
      outcome.ours = entry.inputs == any_bytes ? hash_of_any_bytes(form, multiply)
                                               : hash_of_random_warps(form, entry.inputs, multiply);
      add_outcome(card, outcome, replay, result);
    }
  }
}

void check_card_hashes(const Form& form, const Model& model, const std::string& replay, Result& result) {
  for (const ConversionHash& entry : conversion_hashes) {
    if (entry.first != form.name && entry.second != form.name) continue;
    add_outcome(*std::ranges::find(all, rtx_pro_6000, &Card::bit),
                {converted_pairs, hash_of_conversions(entry, model), entry.hash}, replay, result);
  }
}

}  // namespace ptxact::properties
