#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <ptxact/recordings/operands.hpp>
#include <ptxact/runtime/messages.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <set>

#include "emulated_device.hpp"

namespace ptxact::recordings {
namespace {

void run_all(const Recording& recording, Probe& probe, const NoteSink& note) {
  std::map<int, EmulatedDevice> devices;
  std::set<std::string> noted;
  for (const std::uint64_t number : recording.numbers()) {
    const Snapshot snapshot = read_snapshot(recording, number);
    const Chip chip = snapshot.launch.card.chip;
    const auto tell = [&](std::string_view what, const std::exception& error) {
      if (noted.insert(snapshot.launch.kernel).second)
        note(runtime::readable(fmt::format("kernel {} {}: {}", snapshot.launch.kernel, what, error.what())));
    };
    try {
      devices.try_emplace(chip.sm, runtime::Settings{.chip = chip}, nullptr)
          .first->second.run(snapshot, {.probe = &probe});
    } catch (const CannotRun& error) {
      tell("is left out", error);
    } catch (const executor::Fault& fault) {
      tell("counts only as far as its fault", fault);
    }
  }
}

struct Counter final : Probe {
  bool computing(const Form& form, std::size_t threads) override {
    counts[form.name] += threads;
    return false;
  }
  void multiplying(const TensorForm& form, const Matrices& matrices) override {
    counts[std::string(form.name)] += matrices.m * matrices.n;
  }

  std::map<std::string, std::uint64_t> counts;
};

/// Keeps the cases with the lowest hashes, which is an even sample of the distinct ones in any order of arrival.
class Sample {
 public:
  Sample(const golden::RowForm& form, std::uint64_t count, std::uint64_t seed)
      : form_(form), count_(count), seed_(seed) {}

  void offer(golden::Case row) {
    bytes_.clear();
    for (int source = 0; source < form_.source_count(); ++source) {
      const std::span<std::byte> bytes = form_.bytes_of(row, source);
      bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    const std::uint64_t hash = XXH3_64bits_withSeed(bytes_.data(), bytes_.size(), seed_);
    if (kept_.size() == count_ && hash > kept_.rbegin()->first) return;
    if (kept_.emplace(hash, bytes_).second && kept_.size() > count_) kept_.erase(std::prev(kept_.end()));
  }

  [[nodiscard]] golden::Batch batch() const {
    golden::Batch batch(form_.sources(), kept_.size());
    std::size_t row = 0;
    for (const auto& [hash, bytes] : kept_) {
      const char* next = bytes.data();
      for (golden::Column& column : batch.sources) {
        std::memcpy(column.bytes(row).data(), next, column.width());
        next += column.width();
      }
      ++row;
    }
    return batch;
  }

 private:
  const golden::RowForm& form_;
  std::uint64_t count_;
  std::uint64_t seed_;
  std::set<std::pair<std::uint64_t, std::string>> kept_;
  std::string bytes_;
};

class Sampler final : public Probe {
 public:
  bool computing(const Form& form, std::size_t /*threads*/) override { return choose(form.name); }
  std::uint64_t computed(const Form& /*form*/, const Operands& operands, std::uint64_t result) override {
    current_->offer(operands);
    return result;
  }
  void multiplying(const TensorForm& form, const Matrices& matrices) override {
    if (!choose(form.name)) return;
    for (std::size_t i = 0; i < matrices.m * matrices.n; ++i)
      current_->offer(dot_operands(form, matrices, i / matrices.n, i % matrices.n));
  }

  std::map<std::string_view, Sample> samples;

 private:
  bool choose(std::string_view name) {
    const auto found = samples.find(name);
    current_ = found != samples.end() ? &found->second : nullptr;
    return current_ != nullptr;
  }

  Sample* current_ = nullptr;
};

}  // namespace

std::map<std::string, std::uint64_t> count_forms(const Recording& recording, const NoteSink& note) {
  Counter counter;
  run_all(recording, counter, note);
  return std::move(counter.counts);
}

std::vector<golden::Batch> sample_operands(const Recording& recording, std::span<const golden::RowForm> forms,
                                           std::uint64_t count, std::uint64_t seed, const NoteSink& note) {
  Sampler sampler;
  for (const golden::RowForm& form : forms) sampler.samples.try_emplace(form.name(), form, count, seed);
  run_all(recording, sampler, note);
  std::vector<golden::Batch> batches;
  batches.reserve(forms.size());
  for (const golden::RowForm& form : forms) batches.push_back(sampler.samples.at(form.name()).batch());
  return batches;
}

}  // namespace ptxact::recordings
