// Rough summaries of shared memory, by lines of 64 bytes. They can show that an access races with nothing.
#pragma once

#include "order/happens_before.hpp"

namespace ptxact::executor {

inline constexpr std::size_t line_size = 64;

/// Some of the cluster's shared memory. Never none.
struct Bytes {
  std::size_t first = 0;
  std::size_t size = 0;

  std::size_t first_line() const { return first / line_size; }
  std::size_t last_line() const { return (first + size - 1) / line_size; }
  /// Going through its lines takes longer than going through a warp's lanes.
  bool is_wide() const { return size > 2 * line_size * warp_size; }
  bool overlaps(Bytes other) const { return first < other.first + other.size && other.first < first + size; }
  friend bool operator==(Bytes, Bytes) = default;
};

class LineSet {
 public:
  explicit LineSet(std::size_t bytes) : words_(bytes / line_size / 64 + 1) {}

  void clear() { std::ranges::fill(words_, 0); }
  void add(Bytes bytes) {
    for_each_word(bytes, [&](std::size_t word, std::uint64_t bits) { words_[word] |= bits; });
  }
  void add(std::size_t line) { words_[line / 64] |= std::uint64_t{1} << (line % 64); }
  void remove(std::size_t line) { words_[line / 64] &= ~(std::uint64_t{1} << (line % 64)); }
  bool touches(Bytes bytes) const {
    std::uint64_t common = 0;
    for_each_word(bytes, [&](std::size_t word, std::uint64_t bits) { common |= words_[word] & bits; });
    return common != 0;
  }

 private:
  template <class Visit>
  static void for_each_word(Bytes bytes, const Visit& visit) {
    constexpr std::uint64_t all = ~std::uint64_t{0};
    const std::size_t last = bytes.last_line();
    std::uint64_t bits = all << (bytes.first_line() % 64);
    for (std::size_t word = bytes.first_line() / 64; word < last / 64; ++word) visit(word, std::exchange(bits, all));
    visit(last / 64, bits & (all >> (63 - last % 64)));
  }

  std::vector<std::uint64_t> words_;
};

/// For each line, the warps that have used it since the time that is settled, and when the last did.
class LineUsers {
 public:
  LineUsers(std::size_t bytes, const HappensBefore& ordering) : ordering_(ordering), lines_(bytes / line_size) {}

  void add(Bytes bytes, std::size_t warp_in_cluster, Time time) {
    for (std::size_t i = bytes.first_line(); i <= bytes.last_line(); ++i) add(i, warp_in_cluster, time);
  }
  void add(std::size_t line_number, std::size_t warp_in_cluster, Time time) {
    const auto group = static_cast<std::uint16_t>(warp_in_cluster / Warps::in_group);
    Line& line = lines_[line_number];
    if (line.time <= ordering_.settled()) line = {.warps = {.group = group}};
    line.is_crowded |= line.warps.group != group;
    line.warps.members |= 1U << (warp_in_cluster % Warps::in_group);
    line.time = std::max(line.time, time);
  }

  /// If so, every use of the bytes comes before what these lanes do now.
  bool precede(Bytes bytes, Lanes observers) const {
    for (std::size_t i = bytes.first_line(); i <= bytes.last_line(); ++i) {
      const Line& line = lines_[i];
      if (line.time > ordering_.settled() && (line.is_crowded || line.time > ordering_.horizon(line.warps, observers)))
        return false;
    }
    return true;
  }
  /// If so, they were all the thread's block's, which has met since.
  bool precede_block(Bytes bytes, Agent thread) const {
    const Time met = ordering_.last_met(thread);
    for (std::size_t i = bytes.first_line(); i <= bytes.last_line(); ++i) {
      const Line& line = lines_[i];
      if (line.time > met || line.is_crowded ||
          (line.time > ordering_.settled() && !ordering_.are_of_block(line.warps, thread)))
        return false;
    }
    return true;
  }

 private:
  struct Line {
    Time time = 0;
    Warps warps;
    /// `warps` cannot name them all.
    bool is_crowded = false;
  };

  const HappensBefore& ordering_;
  std::vector<Line> lines_;
};

/// The asynchronous copies to each line that a barrier alone does not order.
class LineCopies {
 public:
  LineCopies(std::size_t bytes, const HappensBefore& ordering) : ordering_(ordering), size_(bytes), any_(bytes) {}

  void clear() {
    any_.clear();
    lines_.clear();
  }
  bool touches(Bytes bytes) const { return any_.touches(bytes); }

  void begin(Bytes bytes) {
    for (std::size_t i = bytes.first_line(); i <= bytes.last_line(); ++i) begin(i);
  }
  void begin(std::size_t line) {
    if (lines_.empty()) lines_.resize(size_ / line_size);
    if (lines_[line].unfinished++ == 0) any_.add(line);
  }

  /// `agent` is the thread that has waited, or the mbarrier that others must wait for.
  void finish(Bytes bytes, Agent agent, Time time) {
    for (std::size_t i = bytes.first_line(); i <= bytes.last_line(); ++i) {
      Line& line = lines_[i];
      if (ordering_.is_copies(agent)) {
        // A second mbarrier cannot be named, so the line is never vouched for again.
        if (line.time != 0 && line.mbarrier != agent) continue;
        line.mbarrier = agent;
        line.time = time;
      }
      finish(i);
    }
  }
  /// For a copy that its own thread has waited for.
  void finish(std::size_t line) {
    if (--lines_[line].unfinished == 0 && lines_[line].time == 0) any_.remove(line);
  }

  bool precede(Bytes bytes, Lanes observers) const {
    for (std::size_t i = bytes.first_line(); !lines_.empty() && i <= bytes.last_line(); ++i) {
      const Line& line = lines_[i];
      if (line.unfinished != 0 || (line.time != 0 && line.time > ordering_.horizon(line.mbarrier, observers)))
        return false;
    }
    return true;
  }

 private:
  struct Line {
    std::uint32_t unfinished = 0;
    /// Of the last copy that `mbarrier` tracked, or 0.
    Time time = 0;
    Agent mbarrier = 0;
  };

  const HappensBefore& ordering_;
  std::size_t size_;
  LineSet any_;
  std::vector<Line> lines_;
};

}  // namespace ptxact::executor
