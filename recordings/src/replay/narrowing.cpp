#include "narrowing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ptxact/executor/result_log.hpp>

#include "emulated_device.hpp"

namespace ptxact::recordings {
namespace {

using executor::Dim3;
using executor::LogEntry;
using executor::LoggedPtx;
using executor::LogHeader;
using executor::LogSite;
using Lines = std::vector<std::string>;

constexpr std::size_t log_bytes = std::size_t{32} << 20;
/// A longer log is taken in this many runs, at most.
constexpr std::size_t most_runs = 16;

template <class T>
T read_at(const std::string& log, std::size_t offset) {
  T value;
  std::memcpy(&value, &log[offset], sizeof value);
  return value;
}

/// A result that differs, with the operands that it came from.
struct Parting {
  const LogSite* site = nullptr;
  std::size_t thread = 0;
  /// In the thread's log.
  std::uint64_t index = 0;
  std::array<std::uint64_t, 2> results{};
  std::vector<std::uint64_t> operands;
};

/// Follows one thread's two logs. Addresses differ between devices, and so does all that is computed from them, so a
/// difference counts only where the operands agree.
class ThreadComparison {
 public:
  ThreadComparison(const LoggedPtx& ptx, std::size_t thread)
      : ptx_(ptx), thread_(thread), agreed_(ptx.register_count) {}

  std::optional<Parting> take(std::uint64_t index, LogEntry first, LogEntry second) {
    has_left_ |= first.site != second.site || first.site - 1 >= ptx_.sites.size();
    if (has_left_) return std::nullopt;
    const LogSite& site = ptx_.sites[first.site - 1];
    if (site.is_first_result) {
      operands_.clear();
      for (const executor::LoggedRegister& source : site.sources) {
        if (const auto& value = agreed_[source.number]; value && site.kind != LogSite::Kind::transferred)
          operands_.push_back(*value);
      }
    }
    const bool agrees = ((first.value ^ second.value) & site.result.shape.mask()) == 0;
    agreed_[site.result.number] = agrees ? std::optional(first.value) : std::nullopt;
    const bool has_equal_operands = site.kind == LogSite::Kind::transferred || operands_.size() == site.sources.size();
    if (agrees || site.kind == LogSite::Kind::unspecified || !has_equal_operands) return std::nullopt;
    return Parting{&site, thread_, index, {first.value, second.value}, operands_};
  }

 private:
  const LoggedPtx& ptx_;
  std::size_t thread_;
  /// By register.
  std::vector<std::optional<std::uint64_t>> agreed_;
  std::vector<std::uint64_t> operands_;
  /// The two have taken different branches.
  bool has_left_ = false;
};

class Narrowing {
 public:
  Narrowing(const Snapshot& snapshot, executor::ThreadPlace suspect, const Side& first, const Side& second)
      : original_(snapshot), snapshot_(snapshot), suspect_(suspect), sides_{&first, &second} {
    const Region& last = snapshot.launch.memory.back();
    snapshot_.launch.memory.push_back(
        {last.address + last.size, threads_ * stride_, std::string(executor::log_variable)});
    snapshot_.before.emplace_back(threads_ * stride_, '\0');
    snapshot_.after.push_back(snapshot_.before.back());
  }

  Lines run(bool logs_products) {
    std::array<LoggedPtx, 2> code;
    // A program may have other PTX for each chip, and logs compare only if the instructions are the same.
    const Chip older{std::min(sides_[0]->chip.sm, sides_[1]->chip.sm)};
    for (std::size_t i = 0; i < code.size(); ++i) {
      std::vector<executor::PtxImage> images = ptx_on(older, original_);
      if (images.size() != 1) throw CannotRun("its code is linked from several files");
      lower_target(images[0], sides_[i]->chip);
      code[i] = executor::add_result_log(images[0].text, {suspect_.block, threads_, capacity_, logs_products});
    }
    std::vector<ThreadComparison> threads;
    threads.reserve(threads_);
    for (std::size_t thread = 0; thread < threads_; ++thread) threads.emplace_back(code[0], thread);
    std::optional<Parting> best;
    is_cut_short = true;
    for (std::size_t run = 0; run < most_runs && is_cut_short; ++run) {
      compare(run * capacity_, log_of(0, code[0], run * capacity_), log_of(1, code[1], run * capacity_), threads, best);
      if (best && best->site->kind != LogSite::Kind::transferred) break;
    }
    return best ? report(*best) : Lines();
  }

  [[nodiscard]] std::size_t most_results() const { return most_runs * capacity_; }

  bool is_cut_short = false;

 private:
  std::string log_of(std::size_t side, const LoggedPtx& code, std::uint64_t skipped) {
    const LogHeader header{0, skipped};
    for (std::size_t thread = 0; thread < threads_; ++thread)
      std::memcpy(&snapshot_.before.back()[thread * stride_], &header, sizeof header);
    snapshot_.launch.code = {hash_of(code.text)};
    snapshot_.launch.card.chip = sides_[side]->chip;
    snapshot_.read_code = [&code] { return CodeOf<std::string>{code.text}; };
    return std::move(sides_[side]->run(snapshot_).back());
  }

  void compare(std::uint64_t skipped, const std::string& first, const std::string& second,
               std::vector<ThreadComparison>& threads, std::optional<Parting>& best) {
    // A thread's own arithmetic is a cause, where a load may only pass on another thread's error.
    const auto rank = [&](const Parting& parting) {
      return std::tuple(parting.site->kind, point_of(parting.thread) != suspect_.thread, parting.index);
    };
    is_cut_short = false;
    for (std::size_t thread = 0; thread < threads_; ++thread) {
      const std::size_t start = thread * stride_;
      const std::uint64_t count =
          std::min(read_at<LogHeader>(first, start).count, read_at<LogHeader>(second, start).count);
      is_cut_short |= count > skipped + capacity_;
      for (std::uint64_t index = skipped; index < std::min(count, skipped + capacity_); ++index) {
        const std::size_t at = start + sizeof(LogHeader) + (index - skipped) * sizeof(LogEntry);
        const auto parting = threads[thread].take(index, read_at<LogEntry>(first, at), read_at<LogEntry>(second, at));
        if (parting && (!best || rank(*parting) < rank(*best))) best = parting;
      }
    }
  }

  [[nodiscard]] Dim3 point_of(std::size_t thread) const {
    const Dim3 size = original_.launch.shape.block;
    const auto number = static_cast<std::uint32_t>(thread);
    return {number % size.x, number / size.x % size.y, number / (size.x * size.y)};
  }

  [[nodiscard]] Lines report(const Parting& parting) const {
    const LogSite& site = *parting.site;
    Lines lines{fmt::format("{} and {} part in {}", sides_[0]->name, sides_[1]->name,
                            describe({suspect_.block, point_of(parting.thread)})),
                "  at " + site.place};
    for (std::size_t i = 0; i < parting.operands.size(); ++i) {
      const executor::LoggedRegister& source = site.sources[i];
      lines.push_back(
          fmt::format("  {} = {}", source.name, executor::describe_bits(parting.operands[i], source.shape)));
    }
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      lines.push_back(fmt::format("  {} gives {} = {}", sides_[i]->name, site.result.name,
                                  executor::describe_bits(parting.results[i], site.result.shape)));
    }
    return lines;
  }

  const Snapshot& original_;
  Snapshot snapshot_;
  executor::ThreadPlace suspect_;
  std::array<const Side*, 2> sides_;
  std::size_t threads_ = original_.launch.shape.block.count();
  std::size_t capacity_ = log_bytes / threads_ / sizeof(LogEntry);
  std::size_t stride_ = sizeof(LogHeader) + capacity_ * sizeof(LogEntry);
};

}  // namespace

std::string describe(executor::ThreadPlace place) {
  const auto& [block, thread] = place;
  return fmt::format("block ({}, {}, {}), thread ({}, {}, {})", block.x, block.y, block.z, thread.x, thread.y,
                     thread.z);
}

Lines narrow(const Snapshot& snapshot, executor::ThreadPlace suspect, const Side& first, const Side& second) {
  const auto refusal = [](const std::exception& error) {
    return Lines{fmt::format("It could not be narrowed to an instruction: {}", error.what())};
  };
  try {
    Narrowing narrowing(snapshot, suspect, first, second);
    // A product that is logged may no longer be fused, which would hide a difference in the fused instruction.
    for (const bool logs_products : {true, false}) {
      if (Lines lines = narrowing.run(logs_products); !lines.empty()) return lines;
    }
    return {fmt::format("Run again with a log of that block, {} and {} agree on {}.", first.name, second.name,
                        narrowing.is_cut_short
                            ? fmt::format("the first {} results of each thread", narrowing.most_results())
                            : "every result")};
  } catch (const CannotRun& error) {
    return refusal(error);
  } catch (const executor::ParseError& error) {
    return refusal(error);
  } catch (const executor::Fault& fault) {
    if (fault.kind() == executor::FaultKind::interrupted) throw;
    return refusal(fault);
  }
}

}  // namespace ptxact::recordings
