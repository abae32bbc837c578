#include <fmt/format.h>

#include <algorithm>
#include <ptxact/recordings/replay.hpp>
#include <ptxact/recordings/selection.hpp>
#include <ptxact/runtime/messages.hpp>
#include <set>
#include <sstream>

#include "card_device.hpp"
#include "difference.hpp"
#include "narrowing.hpp"

namespace ptxact::recordings {
namespace {

using properties::Basis;
using properties::Check;
using properties::Verdict;
using Lines = std::vector<std::string>;

/// Mangled names become readable, and each line of a message becomes one of its own.
Lines readable_lines(const Lines& messages) {
  Lines lines;
  for (const std::string& message : messages) {
    std::istringstream text(runtime::readable(message));
    for (std::string line; std::getline(text, line);) lines.push_back(line);
  }
  return lines;
}

void skip(Check& check, const std::string& why) {
  check.verdict = Verdict::skipped;
  check.note.clear();
  for (const std::string& line : readable_lines({why}))
    check.note += (check.note.empty() ? "" : "; ") + line.substr(std::min(line.size(), line.find_first_not_of(' ')));
}

Side side_of(std::string name, EmulatedDevice& device, executor::Dim3 block) {
  return {std::move(name), device.chip(), [&device, block](const Snapshot& snapshot) {
            Probe probe;
            probe.only_block = block;
            return device.run(snapshot, {.probe = &probe});
          }};
}

class Replay {
 public:
  Replay(const Recording& recording, const ReplayOptions& options, const properties::RunOptions& run)
      : recording_(recording), options_(options), run_(run) {}

  properties::Result result_of(std::uint64_t number) {
    result_ = {.family = "launches"};
    number_ = number;
    try {
      const Snapshot snapshot = read_snapshot(recording_, number);
      if (options_.on_executor) check_on_executor(snapshot);
      if (options_.on_gpu) {
        properties::check_on_each_gpu(result_, "GPU = recording", run_, [&](gpu::Gpu& gpu, Check& check) {
          check_on_card(snapshot, card_for(gpu), check);
        });
      }
    } catch (const Damaged& error) {
      fail(result_.checks.emplace_back(Check{std::string(soundness)}), {error.what()});
    } catch (const std::bad_alloc&) {
      skip(result_.checks.emplace_back(Check{"executor = recording"}), "this machine has too little memory for it");
    } catch (const executor::Fault&) {
      properties::checkpoint(run_);
      throw;
    }
    return std::move(result_);
  }

  [[nodiscard]] bool has_planted_change() const {
    return std::ranges::any_of(executors_, [](const auto& entry) { return entry.second.planted_changes() != 0; });
  }

 private:
  EmulatedDevice& executor_for(Chip chip) {
    runtime::Settings settings = options_.settings;
    settings.chip = chip;
    EmulatedDevice& device = executors_.try_emplace(chip.sm, settings, options_.planted).first->second;
    device.must_stop = [this] { return run_.stop_reason().has_value(); };
    return device;
  }

  CardDevice& card_for(const gpu::Gpu& gpu) {
    return cards_.try_emplace(gpu.info().index, gpu.info().index).first->second;
  }

  void fail(Check& check, const Lines& messages) {
    check.verdict = Verdict::failed;
    result_.failures.push_back(
        {check.property, readable_lines(messages), fmt::format("{} --launch {}", options_.command, number_)});
  }

  void check_on_executor(const Snapshot& snapshot) {
    const Card& card = snapshot.launch.card;
    EmulatedDevice& device = executor_for(options_.chip.value_or(card.chip));
    Check check{.property = "executor = recording",
                .basis = card.is_emulated() ? Basis::emulated : Basis::recorded,
                .gpu = fmt::format("{}, {}", card.name, name_of(card.chip))};
    const std::string error = error_name(static_cast<Result>(snapshot.launch.error));
    try {
      const Contents results = device.run(snapshot, {.uses_tools = true});
      if (device.was_unproven()) check.note = "with the likeliest rounding, which could not be proven";
      if (snapshot.launch.error != 0) {
        fail(check, {fmt::format("The recorded kernel ended with {}, and on the executor it runs to its end.", error)});
      } else {
        compare(snapshot, device, results, device, check);
      }
    } catch (const CannotRun& refusal) {
      skip(check, refusal.what());
    } catch (const executor::Fault& fault) {
      if (fault.kind() == executor::FaultKind::interrupted) throw;
      fail(check,
           {snapshot.launch.error != 0 ? fmt::format("The recorded kernel ended with {}. On the executor:", error)
                                       : "The recorded kernel ran to its end. It has a bug that a GPU hides, or uses "
                                         "memory that was not recorded:",
            fault.what()});
    }
    result_.checks.push_back(check);
    const Lines findings = options_.settings.check ? device.findings(snapshot) : Lines();
    if (!findings.empty() && checked_kernels_.insert(snapshot.launch.kernel + findings.back()).second)
      fail(result_.checks.emplace_back(Check{"--check finds nothing"}), findings);
  }

  void check_on_card(const Snapshot& snapshot, CardDevice& card, Check& check) {
    if (snapshot.launch.error != 0) return skip(check, "it faulted when it was recorded");
    try {
      compare(snapshot, card, card.run(snapshot), executor_for(card.card().chip), check);
    } catch (const CannotRun& refusal) {
      skip(check, refusal.what());
    }
  }

  void compare(const Snapshot& snapshot, Device& device, const Contents& results, EmulatedDevice& executor,
               Check& check) {
    for (const std::string& bytes : results) check.cases += bytes.size();
    if (check.cases == 0) return skip(check, "it can reach no memory, so there is nothing to compare");
    if (results == snapshot.after) return;
    Difference difference = explain(snapshot, device, results, executor);
    if (!difference.excuse.empty()) return skip(check, difference.excuse);
    if (&device != &executor) {
      const Contents again = device.run(snapshot);
      difference.lines.push_back(fmt::format("Run again, the GPU gives {}.", again == results ? "the same bytes"
                                                                             : again == snapshot.after
                                                                                 ? "the recorded bytes"
                                                                                 : "yet other bytes"));
    }
    // That takes long, and a kernel's later launches mostly have the same cause.
    if (difference.thread && snapshot.altered_file.empty() &&
        narrowed_.insert(check.gpu + check.property + snapshot.launch.kernel).second) {
      for (std::string& line : narrow_down(snapshot, device, executor, *difference.thread, difference))
        difference.lines.push_back(std::move(line));
    }
    fail(check, difference.lines);
  }

  Lines narrow_down(const Snapshot& snapshot, Device& device, EmulatedDevice& executor, executor::ThreadPlace thread,
                    const Difference& difference) {
    const Chip recorded = snapshot.launch.card.chip;
    auto* card = dynamic_cast<CardDevice*>(&device);
    if (executor.chip() != recorded && (card == nullptr || !difference.executor_has_recorded_byte)) {
      return narrow(snapshot, thread, side_of(name_of(recorded), executor_for(recorded), thread.block),
                    side_of(name_of(executor.chip()), executor, thread.block));
    }
    if (card == nullptr && !at_hand_) at_hand_ = options_.on_gpu ? run_.gpus : options_.gpus_at_hand();
    for (const auto& gpu : at_hand_.value_or(gpu::Gpus())) {
      if (card == nullptr && gpu->info().sm == recorded.sm) card = &card_for(*gpu);
    }
    if (card == nullptr)
      return {fmt::format("With an {} GPU at hand, this is narrowed to an instruction.", name_of(recorded))};
    const Side on_card{"the GPU", executor.chip(), [card](const Snapshot& logged) { return card->run(logged); }};
    Side on_executor = side_of("the executor", executor, thread.block);
    on_executor.run = [card, run = on_executor.run](Snapshot logged) {
      logged.launch.card = card->card();  // It is this driver that assembles the PTX.
      return run(logged);
    };
    try {
      return narrow(snapshot, thread, on_card, on_executor);
    } catch (const gpu::GpuError& error) {
      return {fmt::format("It could not be narrowed to an instruction: {}", error.what())};
    }
  }

  const Recording& recording_;
  const ReplayOptions& options_;
  const properties::RunOptions& run_;
  std::map<int, EmulatedDevice> executors_;
  std::map<int, CardDevice> cards_;
  std::optional<gpu::Gpus> at_hand_;
  std::set<std::string> narrowed_;
  std::set<std::string> checked_kernels_;

  /// Of the current launch.
  std::uint64_t number_ = 0;
  properties::Result result_;
};

std::map<std::string, std::string> settings_of(const Recording& recording, const ReplayOptions& options) {
  std::map<std::string, std::string> settings;
  settings["runs on"] =
      options.on_executor ? (options.on_gpu ? "the executor and the GPU" : "the executor") : "the GPU";
  if (options.chip) settings["chip"] = name_of(*options.chip);
  if (options.planted != nullptr) settings["planted"] = options.planted->name;
  if (!options.settings.assembler.empty()) settings["ptxas"] = options.settings.assembler;
  if (options.settings.allow_unproven) settings["unproven"] = "allowed";
  if (options.settings.check) settings["check"] = "on";
  if (options.settings.stop_at_nan) settings["nan"] = "stops a kernel";
  if (const std::optional<Totals>& totals = recording.totals(); !totals || totals->was_cut_short) {
    settings["missing"] = "whatever was launched after the recording was cut short";
  } else if (totals->missed != 0) {
    settings["missing"] = fmt::format("{} of the launches, which could not be recorded", totals->missed);
  }
  return settings;
}

}  // namespace

properties::Report replay(const Recording& recording, const ReplayOptions& options, const properties::RunOptions& run) {
  const std::string folder = recording.folder();
  for (const std::uint64_t number : options.launches) {
    if (!std::ranges::binary_search(recording.numbers(), number))
      throw InputError(fmt::format("{} has no launch {}", folder, number));
  }
  properties::Job job{.command = "replay", .settings = settings_of(recording, options)};
  std::vector<std::uint64_t> numbers;
  std::string hashes;
  for (const std::uint64_t number : recording.numbers()) {
    if (!options.launches.empty() && std::ranges::count(options.launches, number) == 0) continue;
    const std::string kernel = recording.launch(number).kernel;
    if (!is_selected(kernel, options.kernels)) continue;
    numbers.push_back(number);
    job.names.push_back(fmt::format("{} {}", number, runtime::readable(kernel)));
    hashes += recording.hash_of_launch(number);
  }
  if (numbers.empty())
    throw InputError(fmt::format("{} has no launches{}", folder, options.kernels.empty() ? "" : " of such a kernel"));
  job.settings["recording"] = hash_of(hashes).substr(0, 16);

  Replay replay(recording, options, run);
  properties::Report report =
      properties::run_job(job, run, true, [&](std::size_t index, int) { return replay.result_of(numbers[index]); });
  if (options.planted != nullptr && !replay.has_planted_change() && report.stopped.empty() && run.shard.count == 1 &&
      report.resumed == 0)
    throw InputError(fmt::format("the fault '{}' changes no result of these launches", options.planted->name));
  return report;
}

}  // namespace ptxact::recordings
