// Follows values that come from unwritten memory, or from a lane that takes no part in a shuffle. Making one is not a
// bug, and correct code does it. It is a finding when one reaches global memory, an address or a branch.
#include <algorithm>
#include <cstring>
#include <map>

#include "instructions/instructions.hpp"
#include "tools.hpp"

namespace ptxact::executor {
namespace {

/// 0 for a defined value. Otherwise it stands for where the value was made.
using Taint = std::uint16_t;
/// For bytes of memory that nothing has written.
constexpr Taint unwritten = UINT16_MAX;

struct Birth {
  Site site;
  std::string description;
};

class UndefinedFinder final : public Watcher {
 public:
  explicit UndefinedFinder(Cluster& cluster) : cluster_(cluster), local_(cluster.grid.cluster_blocks) {}

  void start() override {
    registers_.clear();
    shared_.assign(cluster_.grid.shared_stride * cluster_.grid.cluster_blocks, unwritten);
    for (auto& threads : local_) threads.assign(cluster_.grid.threads, {});
  }

  void before(Block& block, const Step& step) override {
    results_.clear();
    sources_.clear();
    if (registers_.empty() && step.role != Role::collective) return;
    const Frame* frame = &block.scheduler.frame();
    const auto taints_of = [&](Slot slot) {
      const auto found = registers_.find({frame, slot});
      return found == registers_.end() ? nullptr : found->second.data();
    };
    for (const Slot slot : step.reads) sources_.push_back(taints_of(slot));
    const bool is_access = step.role == Role::load || step.role == Role::store || step.role == Role::atomic;
    if (step.flow != Flow::next || (is_access && step.role != Role::load)) {
      require_defined(block, taints_of(step.guard), block.scheduler.running(), "decides a branch");
    }
    if (!step.reads.empty() && (is_access || step.flow == Flow::jump)) {
      require_defined(block, sources_[0], block.active(), is_access ? "is an address" : "decides a branch");
    }
    if (step.role == Role::compute && std::ranges::any_of(sources_, std::identity())) {
      block.active().for_each([&](int thread) { set_result(0, thread, computed(block, step, thread)); });
    }
    if (step.role == Role::collective && step.instruction->name() == "shfl") follow_shuffle(block, step);
  }

  void accessed(Block& block, int thread, const Place& place, std::size_t size, Access access) override {
    const Step& step = block.step();
    Taint* const shadow = shadow_of(block, thread, place, size);
    if (step.role == Role::load || (step.role == Role::atomic && !step.writes.empty())) {
      const std::size_t each = size / step.writes.size();
      for (std::size_t i = 0; i < step.writes.size(); ++i) {
        const Taint taint = loaded(place.host + i * each, shadow ? shadow + i * each : nullptr, each, place.space);
        set_result(i, thread, taint == unwritten ? birth(block, thread, "unwritten memory is read") : taint);
      }
    } else if (step.role == Role::atomic && place.space == Space::global &&
               loaded(place.host, nullptr, size, place.space) != 0) {
      found(block, thread, birth(block, thread, "unwritten memory is read"), "is written to global memory");
    }
    if (step.role == Role::store) return store(block, thread, place, shadow, size);
    // An atomic leaves undefined bytes undefined, unless it replaces them.
    const bool replaces = access == Access::write ||
                          (access == Access::update && (step.role != Role::atomic || step.instruction->has("exch")));
    if (shadow != nullptr && replaces) std::fill_n(shadow, size, 0);
  }

  void copied_local(Block& block, const ThreadSet& threads, std::uint32_t from, std::uint32_t to,
                    std::size_t size) override {
    threads.for_each([&](int thread) {
      std::vector<Taint>& shadow = local_[block.rank][thread];
      shadow.resize(std::max(shadow.size(), std::max(from, to) + size), unwritten);
      std::copy_n(&shadow[from], size, &shadow[to]);
    });
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (registers_.empty() && results_.empty()) return;
    for (std::size_t i = 0; i < step.writes.size(); ++i) {
      const std::pair<const Frame*, Slot> key{&block.scheduler.frame(), step.writes[i]};
      const bool taints = i < results_.size() && !results_[i].empty();
      if (!taints && !registers_.contains(key)) continue;
      std::vector<Taint>& taints_now = registers_[key];
      taints_now.resize(block.grid.threads);
      done.for_each([&](int thread) { taints_now[thread] = taints ? results_[i][thread] : 0; });
      if (std::ranges::none_of(taints_now, std::identity())) registers_.erase(key);
    }
  }

 private:
  Taint source(std::size_t index, int thread) const {
    return index < sources_.size() && sources_[index] ? sources_[index][thread] : 0;
  }

  void set_result(std::size_t index, int thread, Taint taint) {
    if (taint == 0) return;
    results_.resize(std::max(results_.size(), index + 1));
    results_[index].resize(cluster_.grid.threads);
    results_[index][thread] = taint;
  }

  Taint birth(const Block& block, int thread, std::string_view verb) {
    const auto [entry, is_new] =
        taint_of_.try_emplace(block.step().instruction, std::min<std::size_t>(births_.size() + 1, unwritten - 1));
    if (is_new) births_.push_back({Site::of(block), describe_event(verb, block, thread, Site::of(block))});
    return entry->second;
  }

  /// A source that is defined can settle the result alone.
  Taint computed(const Block& block, const Step& step, int thread) const {
    const auto value = [&](std::size_t i) { return block.registers[step.reads[i]].at(thread); };
    const std::string_view name = step.form ? step.form->name : "";
    if (name.starts_with("selp.") && source(2, thread) == 0) return source(value(2) != 0 ? 0 : 1, thread);
    if (name.starts_with("and.") || name == "or.pred") {
      const std::uint64_t settling = name == "or.pred" ? 1 : 0;
      if ((source(0, thread) == 0 && value(0) == settling) || (source(1, thread) == 0 && value(1) == settling))
        return 0;
    }
    // Bytes that are packed together, or picked out again, are not followed one by one.
    const bool packs =
        (step.form == nullptr && step.reads.size() == 2) || name.starts_with("prmt.") || name.starts_with("bfi.");
    if (packs) return source(1, thread) == 0 ? 0 : source(0, thread);
    Taint taint = 0;
    for (std::size_t i = 0; i < step.reads.size() && taint == 0; ++i) taint = source(i, thread);
    return taint;
  }

  void follow_shuffle(const Block& block, const Step& step) {
    block.active().for_each([&](int thread) {
      const auto value = [&](std::size_t i) { return block.registers[step.reads[i]].at(thread); };
      const int lane = shuffled_lane(*step.instruction, thread % warp_size, value(2), value(3));
      const int other = round_down_to_warp(thread) + lane;
      if (((value(0) >> lane) & 1) == 0 || !block.scheduler.live().has(other)) {
        set_result(0, thread, birth(block, thread, "a lane that takes no part is read"));
      } else if (block.active().set.has(other)) {
        set_result(0, thread, source(1, other));
      }
    });
  }

  Taint* shadow_of(const Block& block, int thread, const Place& place, std::size_t size) {
    if (place.space == Space::shared) return shared_.data() + (place.host - cluster_.shared.data());
    if (place.space != Space::local) return nullptr;
    std::vector<Taint>& shadow = local_[block.rank][thread];
    shadow.resize(std::max(shadow.size(), place.address + size), unwritten);
    return shadow.data() + place.address;
  }

  /// A value counts as undefined only if all its bytes are, since padding is often loaded along with a field.
  static Taint loaded(std::byte* bytes, const Taint* shadow, std::size_t size, Space space) {
    if (shadow != nullptr && std::all_of(shadow, shadow + size, std::identity())) return shadow[0];
    // A copy carries the marks of unwritten global memory into shared memory. Half a mark is too weak a sign.
    if ((space != Space::global && space != Space::shared) || size < 4) return 0;
    std::uint32_t word = 0;
    for (std::size_t i = 0; i < size; i += sizeof(word)) {
      load_strongly(reinterpret_cast<std::byte*>(&word), bytes + i, sizeof(word));
      if (word != Memory::unwritten) return 0;
    }
    return unwritten;
  }

  void store(const Block& block, int thread, const Place& place, Taint* shadow, std::size_t size) {
    const std::size_t count = block.step().reads.size() - 1;
    for (std::size_t i = 0; i < count; ++i) {
      const Taint taint = source(i + 1, thread);
      if (shadow != nullptr) std::fill_n(shadow + i * size / count, size / count, taint);
      if (taint != 0 && place.space == Space::global) found(block, thread, taint, "is written to global memory");
    }
  }

  void require_defined(const Block& block, const Taint* taints, const Active& threads, std::string_view use) {
    if (taints == nullptr) return;
    threads.for_each([&](int thread) {
      if (taints[thread] != 0) found(block, thread, taints[thread], use);
    });
  }

  void found(const Block& block, int thread, Taint taint, std::string_view use) {
    const Birth& born = births_[taint - 1];
    report(block, "an undefined value " + std::string(use), born.site, Site::of(block),
           [&] { return born.description + describe_event("it is used", block, thread, Site::of(block)); });
  }

  Cluster& cluster_;
  /// Only the registers in which some thread has an undefined value.
  std::map<std::pair<const Frame*, Slot>, std::vector<Taint>> registers_;
  std::vector<Taint> shared_;
  /// By block and thread.
  std::vector<std::vector<std::vector<Taint>>> local_;
  std::unordered_map<const Instruction*, Taint> taint_of_;
  std::vector<Birth> births_;
  /// Of the current step, by operand and thread.
  std::vector<const Taint*> sources_;
  std::vector<std::vector<Taint>> results_;
};

}  // namespace

std::unique_ptr<Watcher> watch_undefined_values(Cluster& cluster) { return std::make_unique<UndefinedFinder>(cluster); }

}  // namespace ptxact::executor
