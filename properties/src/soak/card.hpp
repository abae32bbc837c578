// The soak of one GPU.
#pragma once

#include <array>
#include <map>
#include <ptxact/properties/soak.hpp>
#include <random>

#include "load.hpp"

namespace ptxact::properties {

class CardSoak {
 public:
  /// The GPU can run each of the forms.
  CardSoak(gpu::Gpu& gpu, const std::vector<golden::RowForm>& forms, const SoakOptions& options, const RunOptions& run);

  /// Compiles the kernels, and shows with a flipped bit that each one's comparison can fail. Throws `GpuError`.
  void prepare();
  /// Throws `GpuError`, and keeps what it has found by then.
  void work();

  /// Adds this GPU's check of the result's form, with its failure. False if it is none of this GPU's forms.
  bool judge(Result& result) const;
  [[nodiscard]] SoakedCard findings() const;

  /// Why it ended early.
  std::string stopped;
  std::string gpu_error;

 private:
  /// What one form gave.
  struct Account {
    std::string name;
    std::unique_ptr<Load> load;
    std::uint64_t results = 0;
    /// By multiprocessor.
    std::map<std::uint32_t, std::uint64_t> results_on;
    std::map<std::uint32_t, SoakFault> faults;
    std::optional<Failure> first_failure;
  };

  struct Half {
    Account* account = nullptr;
    std::uint32_t results_a_round = 0;
    double rounds = 1;
  };

  /// Two forms that share a kernel.
  struct Pair {
    std::string ptx;
    std::array<Half, 2> halves;
  };

  using Orders = std::array<gpu::SoakOrder, 2>;

  /// A thread's first wrong result, on a multiprocessor that had given none in that form.
  struct Suspect {
    const Account* account;
    int half;
    std::uint32_t lane;
    gpu::SoakTally tally;
  };

  [[nodiscard]] Check new_check() const;
  bool is_stopped();
  Orders orders_for(const Pair& pair);
  /// Fills `tallies_`, and gives the time taken.
  Seconds launch(const Pair& pair, Orders orders);
  /// Calls `visit(thread, tally)` for each thread of that half of each block.
  template <class Visit>
  void for_each_thread(int half, const Visit& visit) const;
  Seconds run_once(Pair& pair);
  void count(const Half& half, int index, std::vector<Suspect>& suspects);
  void adjust_rounds(Pair& pair, Seconds taken) const;
  void repeat_case(const Pair& pair, const Suspect& suspect);

  gpu::Gpu& gpu_;
  const SoakOptions& options_;
  const RunOptions& run_;
  std::vector<Account> accounts_;
  std::vector<Pair> pairs_;
  std::vector<gpu::SoakTally> tallies_;
  std::mt19937_64 random_;
  Seconds launch_time_{};
  Seconds worked_{};
  bool has_noted_ = false;
};

/// The lane and the bit of a planted fault.
inline std::uint32_t planted_lane(std::uint64_t seed) { return (seed + 12) % 32; }
inline std::uint32_t planted_bit(std::uint64_t seed) { return (seed + 2) % 8; }

}  // namespace ptxact::properties
