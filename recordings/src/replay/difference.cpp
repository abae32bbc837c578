#include "difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ptxact/executor/result_log.hpp>
#include <ptxact/golden/row_form.hpp>
#include <ptxact/runtime/findings.hpp>
#include <ptxact/runtime/messages.hpp>
#include <ptxact/tensor/matmul.hpp>
#include <unordered_map>
#include <utility>

#include "narrowing.hpp"

namespace ptxact::recordings {
namespace {

using executor::Store;

struct Byte {
  std::size_t region = 0;
  std::size_t offset = 0;

  friend bool operator==(Byte, Byte) = default;
};

/// Calls `visit(byte)` for each that differs, until it gives false.
template <class Visit>
void for_each_difference(const Contents& x, const Contents& y, const Visit& visit) {
  for (std::size_t region = 0; region < x.size(); ++region) {
    if (x[region] == y[region]) continue;
    for (std::size_t offset = 0; offset < x[region].size(); ++offset) {
      if (x[region][offset] != y[region][offset] && !visit(Byte{region, offset})) return;
    }
  }
}

std::uint64_t bits_at(const Contents& contents, Byte byte, std::size_t width) {
  const std::string& bytes = contents[byte.region];
  const std::size_t first = byte.offset / width * width;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[first], std::min(width, bytes.size() - first));
  return bits;
}

/// Which instruction last stored each word of four bytes, and all about the last store to one byte.
class Stores final : public Probe {
 public:
  struct Word {
    /// In `places`, from 1.
    std::uint32_t place : 30 = 0;
    /// How many atomic sums were rounded into it, up to 2.
    std::uint32_t sums : 2 = 0;
  };

  Stores(const Snapshot& snapshot, Byte watched) : regions_(snapshot.launch.memory), watched_(watched) {
    for (const Region& region : regions_) words_.emplace_back((region.size + 3) / 4);
  }

  void storing(const Store& store) override {
    const auto holds = [&](std::size_t i) { return store.address - addresses[i] < regions_[i].size; };
    for (std::size_t tried = 0; !holds(region_); region_ = (region_ + 1) % regions_.size()) {
      if (++tried == regions_.size()) return;
    }
    const auto [entry, is_new] = numbers_.try_emplace(store.place.instruction, places.size());
    if (is_new) places.push_back(store.place);
    const std::size_t first = store.address - addresses[region_];
    const std::size_t end = std::min<std::size_t>(first + store.size, regions_[region_].size);
    for (std::size_t i = first / 4; i < (end + 3) / 4; ++i) {
      Word& word = words_[region_][i];
      word.place = entry->second;
      if (store.kind == Store::Kind::rounded_sum && word.sums < 2) ++word.sums;
    }
    if (region_ == watched_.region && watched_.offset - first < store.size) last = store;
  }

  [[nodiscard]] Word at(Byte byte) const { return words_[byte.region][byte.offset / 4]; }

  std::vector<executor::CodePlace> places{{}};
  std::optional<Store> last;

 private:
  const std::vector<Region>& regions_;
  Byte watched_;
  std::vector<std::vector<Word>> words_;
  std::unordered_map<const executor::Instruction*, std::uint32_t> numbers_;
  std::size_t region_ = 0;
};

/// A store seldom names the type of its bits. That is the type of the widest arithmetic in the block that gave them.
class TypeFinder final : public Probe {
 public:
  TypeFinder(const Contents& results, Byte byte, const Store& store) : largest_(store.size) {
    only_block = store.thread.block;
    for (const std::size_t width : {1, 2, 4, 8}) stored_[width] = bits_at(results, byte, width);
  }

  bool computing(const Form& form, std::size_t /*threads*/) override {
    return is_float(form.result.type) && lane_bits(form.result.type) % 8 == 0;
  }

  std::uint64_t computed(const Form& form, const Operands& /*operands*/, std::uint64_t result) override {
    const Shape shape = form.result;
    const std::size_t width = lane_bits(shape.type) / 8;
    if (width > largest_ || (computed_ && lane_bits(*computed_) > lane_bits(shape.type))) return result;
    for (int lane = 0; lane < shape.lanes; ++lane) {
      if (shape.lane(result, lane) == stored_[width]) computed_ = shape.type;
    }
    return result;
  }

  void multiplying(const TensorForm& form, const Matrices& /*matrices*/) override {
    if (is_float(form.accumulator)) accumulated_ = form.accumulator;
  }

  [[nodiscard]] std::optional<Type> type(std::string_view store) const {
    if (store.ends_with(".f32") || store.ends_with(".f64")) return store.ends_with(".f32") ? Type::f32 : Type::f64;
    return computed_ ? computed_ : accumulated_;
  }

 private:
  std::size_t largest_;
  /// By width.
  std::array<std::uint64_t, 9> stored_{};
  std::optional<Type> computed_;
  std::optional<Type> accumulated_;
};

/// How many values of the type lie between the two, and one more. Nothing for a NaN.
std::optional<std::uint64_t> units_apart(Type type, std::uint64_t x, std::uint64_t y) {
  const Format format = format_of(type);
  if (format.is_nan(x) || format.is_nan(y)) return std::nullopt;
  const std::uint64_t a = x & format.magnitude_mask(), b = y & format.magnitude_mask();
  return (((x ^ y) & format.sign_bit()) != 0 ? a + b : std::max(a, b) - std::min(a, b)) >> format.unused_bits;
}

class Explanation {
 public:
  Explanation(const Snapshot& snapshot, const Device& device, const Contents& results, EmulatedDevice& executor)
      : snapshot_(snapshot), device_(device), results_(results), executor_(executor) {}

  Difference make() {
    std::uint64_t count = 0;
    for_each_difference(results_, snapshot_.after, [&](Byte byte) {
      if (count++ == 0) wrong_ = byte;
      return true;
    });
    try {
      follow_stores();
      if (difference_.excuse = find_excuse(); !difference_.excuse.empty()) return difference_;
    } catch (const CannotRun& error) {
      obstacle_ = error.what();
    } catch (const executor::Fault& fault) {
      if (fault.kind() == executor::FaultKind::interrupted) throw;
      obstacle_ = fault.what();
    }
    say("{} {}. The first that is wrong is {}", fmt::group_digits(count), count == 1 ? "byte differs" : "bytes differ",
        describe_address(snapshot_.launch, wrong_.region, wrong_.offset));
    describe_values();
    if (!snapshot_.altered_file.empty())
      say("The recording is damaged: {} has been changed since it was recorded.", snapshot_.altered_file);
    return difference_;
  }

 private:
  template <class... Values>
  void say(fmt::format_string<Values...> format, Values&&... values) {
    difference_.lines.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  void follow_stores() { own_ = executor_.run(snapshot_, {.probe = &stores_.emplace(snapshot_, wrong_)}); }

  /// An instruction's results depend on the order if any that it stored does. Where nothing was stored, a region's
  /// do if the other order stored there.
  std::string find_excuse() {
    if (!snapshot_.altered_file.empty() || !stores_) return {};
    const Stores& stores = *stores_;
    std::vector<bool> place_varies(stores.places.size()), region_varies(own_.size());
    const auto note_variation = [&](Byte byte) {
      region_varies[byte.region] = place_varies[stores.at(byte).place] = true;
      return true;
    };
    if (&device_ == &executor_) for_each_difference(own_, results_, note_variation);
    try {
      Probe otherwise;
      otherwise.runs_otherwise = true;
      for_each_difference(own_, executor_.run(snapshot_, {.probe = &otherwise}), note_variation);
    } catch (const executor::Fault& fault) {
      // A kernel may count on blocks' starting in order. This run then shows nothing.
      if (fault.kind() == executor::FaultKind::interrupted) throw;
    }

    const Byte first = wrong_;
    bool all_vary = true;
    for_each_difference(results_, snapshot_.after, [&](Byte byte) {
      const Stores::Word word = stores.at(byte);
      all_vary = word.sums > 1 || (word.place == 0 ? region_varies[byte.region] : place_varies[word.place]);
      if (!all_vary) wrong_ = byte;
      return all_vary;
    });
    if (all_vary) {
      const Stores::Word word = stores.at(first);
      if (word.place == 0) return "where it stores depends on the order of threads";
      const std::string place = stores.places[word.place].describe();
      if (word.sums > 1)
        return "its result depends on the order of threads, in which the sums of " + place + " are rounded";
      return "what " + place + " stores depends on the order of threads, or on a clock or an address";
    }
    if (wrong_ != first) follow_stores();
    executor_.run(snapshot_, {.checks = true});
    findings_ = executor_.findings(snapshot_);
    for (const std::string& finding : findings_) {
      if (runtime::Finding(runtime::readable(finding)).kind == "race")
        return "its result depends on the order of threads: " + finding;
    }
    return {};
  }

  void describe_values() {
    const std::optional<Store> store = obstacle_.empty() && stores_ ? stores_->last : std::nullopt;
    std::optional<Type> type;
    if (store) {
      TypeFinder finder(own_, wrong_, *store);
      executor_.run(snapshot_, {.probe = &finder});
      type = finder.type(store->place.opcode());
    }
    const std::size_t size = store ? store->size : 4;
    const Shape shape{type.value_or(size == 1 ? Type::u8 : size == 2 ? Type::u16 : Type::u32), 1};
    const auto show = [&](const std::string& name, const Contents& contents) {
      say("  {:<10} {}", name, executor::describe_bits(bits_at(contents, wrong_, shape.bits() / 8), shape));
    };
    show("recording", snapshot_.after);
    show(device_.name(), results_);
    if (!obstacle_.empty())
      return say("The executor cannot say who stored it, nor whether it depends on the order of threads: {}",
                 obstacle_);
    if (&device_ != &executor_) show(executor_.name(), own_);
    difference_.executor_has_recorded_byte = bits_at(own_, wrong_, 1) == bits_at(snapshot_.after, wrong_, 1);
    if (store) {
      difference_.thread = store->thread;
      say("  stored by {}", describe(store->thread));
      say("  at {}", store->place.describe());
    } else {
      say("  No thread stores it on the executor.");
    }
    if (type && store) measure(*type, store->place.opcode());
    for (const std::string& finding : findings_) say("--check finds {}", finding);
  }

  void measure(Type type, std::string_view opcode) {
    const std::size_t width = lane_bits(type) / 8;
    std::uint64_t values = 0, largest = 0, nans = 0;
    std::optional<Byte> last;
    for_each_difference(results_, snapshot_.after, [&](Byte byte) {
      const std::uint32_t place = stores_ ? stores_->at(byte).place : 0;
      const Byte start{byte.region, byte.offset / width * width};
      if (place == 0 || byte.region != wrong_.region || stores_->places[place].opcode() != opcode ||
          std::exchange(last, start) == start)
        return true;
      const auto apart = units_apart(type, bits_at(results_, byte, width), bits_at(snapshot_.after, byte, width));
      ++(apart ? values : nans);
      largest = std::max(largest, apart.value_or(0));
      return true;
    });
    if (values != 0) {
      say("As {}, {} of the values that such stores wrote {}, by at most {} {} in the last place.",
          golden::shape_text({type, 1}), fmt::group_digits(values), values == 1 ? "differs" : "differ",
          fmt::group_digits(largest), largest == 1 ? "unit" : "units");
    }
    if (nans != 0)
      say("As {}, a NaN is on one side of {} of the differences.", golden::shape_text({type, 1}),
          fmt::group_digits(nans));
  }

  const Snapshot& snapshot_;
  const Device& device_;
  const Contents& results_;
  EmulatedDevice& executor_;

  /// The first byte that differs, and then the first that has no excuse.
  Byte wrong_;
  /// What the executor gives on one CPU thread, or why it gives nothing.
  Contents own_;
  std::string obstacle_;
  std::optional<Stores> stores_;
  std::vector<std::string> findings_;
  Difference difference_;
};

}  // namespace

Difference explain(const Snapshot& snapshot, const Device& device, const Contents& results, EmulatedDevice& executor) {
  return Explanation(snapshot, device, results, executor).make();
}

}  // namespace ptxact::recordings
