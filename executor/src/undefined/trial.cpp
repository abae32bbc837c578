#include "trial.hpp"

#include <cstring>

namespace ptxact::executor {
namespace {

/// The watchers must not see a step that does not count.
class Unwatched {
 public:
  explicit Unwatched(Cluster& cluster) : cluster_(cluster) { watchers_.swap(cluster_.watchers); }
  Unwatched(const Unwatched&) = delete;
  Unwatched& operator=(const Unwatched&) = delete;
  ~Unwatched() { watchers_.swap(cluster_.watchers); }

 private:
  Cluster& cluster_;
  std::vector<std::unique_ptr<Watcher>> watchers_;
};

}  // namespace

void Trial::Copies::add(std::span<std::byte> bytes) {
  places.push_back(bytes);
  values.insert(values.end(), bytes.begin(), bytes.end());
}

void Trial::Copies::restore() const {
  const std::byte* next = values.data();
  for (const std::span<std::byte> place : places) {
    std::memcpy(place.data(), next, place.size());
    next += place.size();
  }
}

void Trial::clear() {
  for (Copies* const copies : {&before_, &after_}) {
    copies->places.clear();
    copies->values.clear();
  }
  inputs_.clear();
}

void Trial::keep(std::span<std::byte> bytes) { before_.add(bytes); }

void Trial::add_output(std::span<std::byte> bytes) { after_.add(bytes); }

void Trial::rewind() { before_.restore(); }

bool Trial::run(Block& block, const Step& step) {
  const Unwatched unwatched(block.cluster);
  Copies inputs;
  for (const Input& input : inputs_) inputs.add({input.bytes, input.size});
  bool has_run = true;
  for (const bool sets : {false, true}) {
    rewind();
    for (const auto [bytes, size, bits] : inputs_) {
      std::uint64_t value = 0;
      std::memcpy(&value, bytes, size);
      value = sets ? value | bits : value & ~bits;
      std::memcpy(bytes, &value, size);
    }
    try {
      step.run(block, step);
    } catch (const Fault&) {
      has_run = false;
    }
    std::vector<std::byte>& result = results_[sets ? 1 : 0];
    result.clear();
    for (const std::span<std::byte> place : after_.places) result.insert(result.end(), place.begin(), place.end());
    inputs.restore();
    after_.restore();
  }
  std::ranges::transform(results_[0], results_[1], results_[0].begin(), std::bit_xor());
  return has_run;
}

}  // namespace ptxact::executor
