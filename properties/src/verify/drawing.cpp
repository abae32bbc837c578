#include "drawing.hpp"

#include <rapidcheck.h>

// Generators are called directly: rc::check keeps its state in globals, and forms run in parallel.
namespace ptxact::properties {
namespace {

rc::Random stream(std::uint64_t seed, std::uint64_t number) { return rc::Random(rc::Random::Key{seed, number, 0, 0}); }

/// Far from both ends, so that it is a random case and a batch never wraps.
rc::Gen<std::uint64_t> any_index() { return rc::gen::inRange(std::uint64_t{1} << 32, std::uint64_t{1} << 62); }

}  // namespace

std::vector<Operands> draw_cases(const golden::OperandGenerator& generator, std::uint64_t seed, std::uint64_t count) {
  std::vector<Operands> cases;
  cases.reserve(generator.directed_count() + count);
  for (std::uint64_t i = 0; i < generator.directed_count(); ++i) cases.push_back(generator.at(i));
  const rc::Gen<Operands> any_case =
      rc::gen::map(any_index(), [&](std::uint64_t index) { return generator.at(index); });
  for (std::uint64_t i = 0; i < count; ++i) cases.push_back(any_case(stream(seed, ~i), rc::kNominalSize).value());
  return cases;
}

std::uint64_t draw_batch_start(std::uint64_t seed, std::uint64_t batch) {
  return batch == 0 ? 0 : any_index()(stream(seed, batch), rc::kNominalSize).value();
}

Disagreement shrink(const golden::RowForm& form, const Disagreement& found, const Probe& probe) {
  if (!probe(found.operands)) return found;
  const auto tree = rc::shrinkable::shrinkRecur(
      found.operands, [&](const golden::Case& row) { return rc::seq::fromContainer(simpler_cases(form, row)); });
  const auto fails = [&](const golden::Case& row) { return probe(row).has_value(); };
  return probe(rc::shrinkable::findLocalMin(tree, fails).first).value_or(found);
}

std::array<unsigned, 3> draw_sizes(std::uint64_t seed, std::uint64_t draw, std::array<unsigned, 3> limits) {
  rc::Random random = stream(seed, draw);
  for (unsigned& size : limits) size = rc::gen::inRange(1U, size + 1)(random.split(), rc::kNominalSize).value();
  return limits;
}

}  // namespace ptxact::properties
