#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <deque>
#include <future>
#include <ptxact/error.hpp>

#include "card.hpp"
#include "health.hpp"
#include "report/soak_text.hpp"
#include "report/summary.hpp"

namespace ptxact::properties {
namespace {

using Clock = std::chrono::steady_clock;
using golden::RowForm;

/// Takes a number from the start of the text. Nothing if there is none, or if it is negative or infinite.
std::optional<double> take_number(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
  text = {end, text.end()};
  return number;
}

std::vector<RowForm> forms_for(const gpu::Gpu& gpu, const std::vector<RowForm>& chosen) {
  std::vector<RowForm> forms = chosen.empty() ? forms_for_units({gpu.info().target().sm}) : chosen;
  std::erase_if(forms, [&](const RowForm& form) { return obstacle_to(form, gpu).has_value(); });
  return forms;
}

/// Those that were chosen, or else each that stands for a unit of some GPU.
std::vector<RowForm> forms_to_report(const std::vector<RowForm>& chosen, const gpu::Gpus& gpus) {
  if (!chosen.empty()) return chosen;
  if (gpus.empty()) return forms_for_units(default_chip);
  std::vector<RowForm> forms;
  for (const auto& gpu : gpus) {
    for (const RowForm& form : forms_for_units({gpu->info().target().sm})) {
      if (has_instruction(*gpu, form) && std::ranges::count(forms, form.name(), &RowForm::name) == 0)
        forms.push_back(form);
    }
  }
  return forms;
}

Job job_of(const SoakOptions& options, const std::vector<RowForm>& forms) {
  Job job{
      .command = "verify",
      .settings = {{"seed", std::to_string(options.seed)}, {"soak", fmt::format("{} s", options.duration.count())}}};
  if (const auto& planted = options.planted) {
    job.settings["planted"] =
        fmt::format("multiprocessor {}, lane {}, bit {}, once in {} results", planted->multiprocessor,
                    planted_lane(options.seed), planted_bit(options.seed), grouped(planted->period));
  }
  for (const RowForm& form : forms) job.names.emplace_back(form.name());
  return job;
}

/// Runs a stage on every card at once, and calls `meanwhile` four times a second. A card that fails drops out.
void on_each_card(std::deque<CardSoak>& cards, void (CardSoak::*stage)(), const std::function<void()>& meanwhile) {
  std::vector<std::future<void>> running;
  for (CardSoak& card : cards) {
    if (!card.gpu_error.empty()) continue;
    running.push_back(std::async(std::launch::async, [&card, stage] {
      try {
        (card.*stage)();
      } catch (const gpu::GpuError& error) {
        card.gpu_error = error.what();
      }
    }));
  }
  for (std::future<void>& future : running) {
    while (future.wait_for(Seconds(0.25)) != std::future_status::ready) meanwhile();
    future.get();
  }
}

Result result_of(const RowForm& form, const std::deque<CardSoak>& cards, const RunOptions& run, bool was_chosen) {
  Result result{.name = std::string(form.name()), .family = std::string(form.family())};
  for (std::size_t i = 0; i < cards.size(); ++i) {
    const std::optional<std::string> obstacle = obstacle_to(form, *run.gpus[i]);
    if (cards[i].judge(result) || !obstacle || !(was_chosen || has_instruction(*run.gpus[i], form))) continue;
    result.checks.push_back(check_on_gpu(*run.gpus[i], soak_property, run, [&](const gpu::Gpu& /*gpu*/, Check& check) {
      check.verdict = Verdict::skipped;
      check.note = *obstacle;
    }));
  }
  return result;
}

}  // namespace

Seconds parse_duration(const std::string& text) {
  constexpr Seconds longest = std::chrono::days(7);
  static const std::map<int, double> units = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  const InputError unreadable(fmt::format("--soak takes a duration such as 90s, 10m or 1h30m, and not '{}'", text));
  Seconds duration{};
  for (std::string_view rest = text; !rest.empty();) {
    const bool is_first = rest.size() == text.size();
    const std::optional<double> number = take_number(rest);
    const auto unit =
        units.find(rest.empty() && is_first ? 's' : std::tolower(static_cast<unsigned char>(*rest.data())));
    if (!number || unit == units.end()) throw InputError(unreadable);
    rest.remove_prefix(std::min<std::size_t>(rest.size(), 1));
    duration += Seconds(*number * unit->second);
  }
  if (duration <= Seconds{} || duration > longest) throw InputError("--soak must be more than 0 and at most 7 days");
  return duration;
}

PlantedFlip parse_planted_flip(const std::string& text) {
  constexpr double longest_period = 1e12;
  std::string_view rest = text;
  const double place = take_number(rest).value_or(-1);
  auto period = static_cast<double>(PlantedFlip{}.period);
  if (rest.starts_with(':')) {
    rest.remove_prefix(1);
    period = take_number(rest).value_or(0);
  }
  if (!rest.empty() || place < 0 || place != std::floor(place) || place > UINT16_MAX || period < 1 ||
      period > longest_period) {
    throw InputError(
        fmt::format("with --soak, --plant takes a multiprocessor and a period of up to 1e12 results, such as 17 or "
                    "17:1e6, and not '{}'",
                    text));
  }
  return {static_cast<std::uint32_t>(place), static_cast<std::uint64_t>(period)};
}

Report soak(const SoakOptions& options, const RunOptions& run) {
  const Clock::time_point start = Clock::now();
  const std::vector<RowForm> chosen =
      options.patterns.empty() ? std::vector<RowForm>{} : select_soak_forms(options.patterns);
  for (const auto& gpu : run.gpus) {
    if (options.planted && std::cmp_greater_equal(options.planted->multiprocessor, gpu->info().multiprocessors)) {
      throw InputError(fmt::format("--plant: {} has multiprocessors 0 to {}", gpu_label(run.gpus, *gpu),
                                   gpu->info().multiprocessors - 1));
    }
  }
  const std::vector<RowForm> forms = forms_to_report(chosen, run.gpus);
  Report report = begin_report(job_of(options, forms), run);
  run.on_start();
  if (report.gpu_failed) return report;

  std::deque<CardSoak> cards;
  std::deque<HealthLog> logs;
  for (const auto& gpu : run.gpus) {
    cards.emplace_back(*gpu, forms_for(*gpu, chosen), options, run);
    logs.emplace_back(gpu->info().pci_address);
  }
  on_each_card(cards, &CardSoak::prepare, [] {});
  const auto total = static_cast<std::size_t>(std::ceil(options.duration.count()));
  on_each_card(cards, &CardSoak::work, [&, loaded = Clock::now()] {
    for (HealthLog& log : logs) log.sample();
    run.on_progress(std::min(static_cast<std::size_t>(Seconds(Clock::now() - loaded).count()), total), total);
  });

  for (const RowForm& form : forms) report.results.push_back(result_of(form, cards, run, !chosen.empty()));
  for (std::size_t i = 0; i < cards.size(); ++i) {
    SoakedCard& card = report.soaked.emplace_back(cards[i].findings());
    card.health = logs[i].close();
    if (!cards[i].stopped.empty()) report.stopped = cards[i].stopped;
    if (const std::string errors = grave_errors(card.health); !errors.empty())
      report.unmet_requirements.push_back(card.gpu + " reported " + errors);
  }
  if (!report.stopped.empty()) {
    // These were not reached, which is not the same as skipped.
    std::erase_if(report.results, [](const Result& result) {
      const auto has_remedy = [](const Check& check) { return !check.remedy.empty(); };
      return verdict_of(result) == Verdict::skipped && std::ranges::none_of(result.checks, has_remedy);
    });
  }
  judge_evidence(report, run.require_gpu, run.require_native);
  report.seconds = Seconds(Clock::now() - start).count();
  return report;
}

}  // namespace ptxact::properties
