#include "card.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/soak_text.hpp"

namespace ptxact::properties {
namespace {

using Clock = std::chrono::steady_clock;
using gpu::soak_threads;
using gpu::SoakTally;

constexpr std::uint32_t warp_size = 32;
/// Of one form, this many faulty multiprocessors are shown in its failure.
constexpr std::size_t most_shown = 8;

}  // namespace

CardSoak::CardSoak(gpu::Gpu& gpu, const std::vector<golden::RowForm>& forms, const SoakOptions& options,
                   const RunOptions& run)
    : gpu_(gpu), options_(options), run_(run), accounts_(forms.size()), random_(options.seed) {
  std::vector<Account*> tensor;
  std::vector<Account*> scalar;
  for (std::size_t i = 0; i < forms.size(); ++i) {
    accounts_[i] = {std::string(forms[i].name()), load_of(forms[i], {gpu.info().sm})};
    (forms[i].tensor() != nullptr ? tensor : scalar).push_back(&accounts_[i]);
  }
  // The tensor cores draw the most power, so they never rest. Other units work beside them.
  const std::size_t count = std::max(tensor.size(), scalar.size());
  const std::size_t shift = tensor.empty() || scalar.empty() ? 1 : 0;
  if (tensor.empty()) tensor = scalar;
  if (scalar.empty()) scalar = tensor;
  for (std::size_t i = 0; i < count; ++i) {
    Account* const first = tensor[i % tensor.size()];
    Account* const second = scalar[(i + shift) % scalar.size()];
    const std::array loops{first->load->loop(0), second->load->loop(1)};
    pairs_.push_back(
        {gpu.ptx_header() + gpu::soak_kernel(loops), {{{first, loops[0].results}, {second, loops[1].results}}}});
  }
  // Long enough to dwarf the host's work between launches, and far below a display's watchdog.
  launch_time_ = std::clamp(options.duration / (4.0 * static_cast<double>(std::max<std::size_t>(count, 1))),
                            Seconds(0.01), Seconds(0.4));
}

template <class Visit>
void CardSoak::for_each_thread(int half, const Visit& visit) const {
  for (std::size_t first = std::size_t{soak_threads} * half; first < tallies_.size();
       first += std::size_t{2} * soak_threads) {
    for (std::uint32_t thread = 0; thread < soak_threads; ++thread) visit(thread, tallies_[first + thread]);
  }
}

bool CardSoak::is_stopped() {
  stopped = run_.stop_reason().value_or("");
  return !stopped.empty();
}

Seconds CardSoak::launch(const Pair& pair, Orders orders) {
  const unsigned blocks = gpu_.info().multiprocessors;
  tallies_.assign(std::size_t{2} * soak_threads * blocks, {});
  const auto data_of = [&](int half) -> gpu::Buffer {
    std::vector<std::byte>& data = pair.halves[half].account->load->data;
    return {data.data(), data.size()};
  };
  const gpu::Buffer buffers[] = {{orders.data(), sizeof(orders)},
                                 data_of(0),
                                 data_of(1),
                                 {tallies_.data(), tallies_.size() * sizeof(SoakTally), true}};
  const Clock::time_point start = Clock::now();
  gpu_.run_ptx(pair.ptx, gpu::soak_kernel_name, {blocks, 2 * soak_threads}, buffers);
  const Seconds taken = Clock::now() - start;
  for (const int half : {0, 1}) {
    for_each_thread(half, [&](std::uint32_t thread, const SoakTally& tally) {
      if (tally.rounds == orders[half].rounds) return;
      throw gpu::GpuError(fmt::format("thread {} of a block ran {} of its {} rounds of {}", thread, tally.rounds,
                                      orders[half].rounds, pair.halves[half].account->name));
    });
  }
  return taken;
}

void CardSoak::prepare() {
  for (const Pair& pair : pairs_) {
    if (is_stopped()) return;
    for (const Half& half : pair.halves) half.account->load->draw(random_());
    const gpu::SoakOrder order{.planted_thread = static_cast<std::uint32_t>(random_() % soak_threads),
                               .planted_bits = 1};
    launch(pair, {order, order});
    for (const int half : {0, 1}) {
      for_each_thread(half, [&](std::uint32_t thread, const SoakTally& tally) {
        if (thread != order.planted_thread || tally.wrong != 0) return;
        throw gpu::GpuError(fmt::format("multiprocessor {} missed a bit that was flipped on purpose in {}",
                                        tally.multiprocessor, pair.halves[half].account->name));
      });
    }
  }
}

CardSoak::Orders CardSoak::orders_for(const Pair& pair) {
  Orders orders;
  for (const int half : {0, 1}) {
    gpu::SoakOrder& order = orders[half];
    order.rounds = static_cast<std::uint32_t>(pair.halves[half].rounds);
    if (!options_.planted) continue;
    const double results_a_round = pair.halves[half].results_a_round * double{soak_threads};
    order.planted_multiprocessor = options_.planted->multiprocessor;
    order.planted_thread = (random_() % (soak_threads / warp_size) * warp_size) + planted_lane(options_.seed);
    order.planted_bits = 1U << planted_bit(options_.seed);
    order.planted_period = static_cast<std::uint32_t>(
        std::max(1.0, std::round(static_cast<double>(options_.planted->period) / results_a_round)));
    order.first_planted_round = random_() % order.planted_period;
  }
  return orders;
}

void CardSoak::count(const Half& half, int index, std::vector<Suspect>& suspects) {
  Account& account = *half.account;
  for_each_thread(index, [&](std::uint32_t thread, const SoakTally& tally) {
    const std::uint64_t results = std::uint64_t{tally.rounds} * half.results_a_round;
    account.results += results;
    if (tally.multiprocessor != gpu::no_multiprocessor) account.results_on[tally.multiprocessor] += results;
    if (tally.wrong == 0) return;
    const std::uint32_t place = tally.first_wrong_multiprocessor;
    const auto [entry, is_new] = account.faults.try_emplace(place, SoakFault{account.name, place});
    SoakFault& fault = entry->second;
    fault.wrong += tally.wrong;
    fault.lanes |= 1U << (thread % warp_size);
    fault.flipped |= tally.flipped;
    if (!account.first_failure) account.first_failure = account.load->describe(tally, new_check());
    // Repeating a case replaces the operands that any other suspect of this form saw.
    const bool is_first = std::ranges::count(suspects, &account, &Suspect::account) == 0;
    if (fault.repeated == 0 && is_first && account.faults.size() <= most_shown)
      suspects.push_back({&account, index, thread % warp_size, tally});
    if (is_new && !std::exchange(has_noted_, true)) {
      run_.on_note(fmt::format("Multiprocessor {} of {} gave a wrong result of {}. The soak goes on.", place,
                               new_check().gpu, account.name));
    }
  });
}

void CardSoak::repeat_case(const Pair& pair, const Suspect& suspect) {
  const Half& half = pair.halves[suspect.half];
  const std::uint32_t place = suspect.tally.first_wrong_multiprocessor;
  SoakFault& fault = half.account->faults.at(place);
  half.account->load->isolate(suspect.tally);
  launch(pair, orders_for(pair));
  for_each_thread(suspect.half, [&](std::uint32_t thread, const SoakTally& tally) {
    const bool is_suspect = tally.multiprocessor == place && thread % warp_size == suspect.lane;
    (is_suspect ? fault.repeated : fault.repeated_elsewhere) += std::uint64_t{tally.rounds} * half.results_a_round;
    (is_suspect ? fault.wrong_again : fault.wrong_elsewhere) += tally.wrong;
  });
}

/// Both halves are to take `launch_time_`, so that neither waits for the other.
void CardSoak::adjust_rounds(Pair& pair, Seconds taken) const {
  constexpr double fastest_growth = 64;
  constexpr double most_rounds = 1 << 24;  // So that a thread's count of wrong results fits in 32 bits.
  std::array<double, 2> cycles{1, 1};
  for (const int half : {0, 1}) {
    for_each_thread(half, [&](std::uint32_t /*thread*/, const SoakTally& tally) {
      cycles[half] = std::max(cycles[half], static_cast<double>(tally.cycles));
    });
  }
  for (const int half : {0, 1}) {
    const double growth = launch_time_ / taken * std::ranges::max(cycles) / cycles[half];
    double& rounds = pair.halves[half].rounds;
    rounds = std::clamp(rounds * std::min(growth, fastest_growth), 1.0, most_rounds);
  }
}

Seconds CardSoak::run_once(Pair& pair) {
  for (const Half& half : pair.halves) half.account->load->draw(random_());
  const Seconds taken = launch(pair, orders_for(pair));
  std::vector<Suspect> suspects;
  for (const int half : {0, 1}) count(pair.halves[half], half, suspects);
  adjust_rounds(pair, taken);
  for (const Suspect& suspect : suspects) repeat_case(pair, suspect);
  return taken;
}

void CardSoak::work() {
  const Clock::time_point start = Clock::now();
  for (std::size_t turn = 0; !pairs_.empty() && (turn < pairs_.size() || worked_ < options_.duration); ++turn) {
    for (bool is_short = true; is_short;) {
      if (is_stopped()) return;
      is_short = run_once(pairs_[turn % pairs_.size()]) < launch_time_ / 2;
      worked_ = Clock::now() - start;
      is_short = is_short && worked_ < options_.duration;
    }
  }
}

Check CardSoak::new_check() const {
  return {.property = soak_property,
          .basis = gpu_.info().is_emulated() ? Basis::emulated : Basis::live,
          .gpu = gpu_label(run_.gpus, gpu_)};
}

bool CardSoak::judge(Result& result) const {
  const auto account = std::ranges::find(accounts_, result.name, &Account::name);
  if (account == accounts_.end()) return false;
  Check& check = result.checks.emplace_back(new_check());
  const std::size_t all = gpu_.info().multiprocessors;
  check.cases = account->results;
  check.note = fmt::format("on {} of {} multiprocessors", account->results_on.size(), all);
  if (account->results == 0) check.verdict = Verdict::skipped;
  if (account->results_on.size() < all && stopped.empty()) {
    check.remedy = fmt::format("{} ran {}. Soak the GPU when nothing else uses it", result.name, check.note);
  }
  if (!gpu_error.empty()) check.remedy = gpu_error;
  if (!account->first_failure) return true;

  check.verdict = Verdict::failed;
  Failure& failure = result.failures.emplace_back(*account->first_failure);
  failure.replay =
      fmt::format("ptxact verify {} --soak 1m --seed {}{}", result.name, options_.seed, run_.replay_options);
  std::vector<SoakFault> faults = findings().faults;
  std::erase_if(faults, [&](const SoakFault& fault) { return fault.form != result.name; });
  for (const SoakFault& fault : std::span(faults).first(std::min(faults.size(), most_shown))) {
    failure.lines.push_back(describe(fault));
    if (fault.repeated != 0) failure.lines.push_back("  " + describe_repeats(fault));
  }
  if (faults.size() > most_shown)
    failure.lines.push_back(fmt::format("and {} more multiprocessors", faults.size() - most_shown));
  if (faults.size() >= all && all > 1)
    failure.lines.emplace_back(
        "Every multiprocessor differs, so the cause may be the model of this chip, and not the card.");
  return true;
}

SoakedCard CardSoak::findings() const {
  SoakedCard card{.gpu = new_check().gpu,
                  .multiprocessors = static_cast<std::uint32_t>(gpu_.info().multiprocessors),
                  .seconds = worked_.count()};
  std::map<std::uint32_t, SoakedMultiprocessor> totals;
  for (const Account& account : accounts_) {
    card.forms.push_back(account.name);
    for (const auto& [place, results] : account.results_on) {
      SoakedMultiprocessor& total = totals[place];
      total = {place, total.forms + 1, total.results + results};
    }
    for (const auto& [place, fault] : account.faults) {
      card.faults.push_back(fault);
      if (account.results_on.contains(place)) card.faults.back().results = account.results_on.at(place);
    }
  }
  for (const auto& [place, total] : totals) card.work.push_back(total);
  return card;
}

}  // namespace ptxact::properties
