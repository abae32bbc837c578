#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <ptxact/catalogue.hpp>
#include <ptxact/detail/sweep.hpp>
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/isa.hpp>
#include <ptxact/properties/sweep.hpp>

#include "blocks.hpp"
#include "cases.hpp"
#include "disagreement.hpp"
#include "narrowing.hpp"

namespace ptxact::properties {
namespace {

constexpr std::size_t inputs_named = 3;

/// Another implementation, which a differing digest can be narrowed against.
struct Reference {
  std::string label;
  RangeDigest digest;
  std::function<void(const gpu::Arrays&)> run;
};

/// Whether the lowest `bits` of `i` run through every input. The first source takes them from bit 0, and the second
/// from 16.
bool is_covered_by(const Form& form, int bits) {
  if (form.source_count == 1) return form.source[0].bits() <= bits;
  return form.source_count == 2 && form.source[0].bits() <= 16 && form.source[1].bits() <= bits - 16;
}

const char* extent_of(const Form& form) {
  if (is_covered_by(form, 32)) return "exhaustive";
  const bool pairs_of_halves = form.source_count == 2 && lane_bits(form.source[0].type) == 16 &&
                               form.source[0] == form.source[1] && form.result.lanes == 2;
  return pairs_of_halves ? "exhaustive in each lane" : "a sample";
}

/// Adds up `digest` over pieces of the range, on all threads.
RangeDigest in_parallel(RangeDigest digest, const RunOptions& run) {
  return [digest = std::move(digest), &run](std::uint64_t first, std::uint64_t count) {
    constexpr std::uint64_t piece = 1 << 20;
    std::atomic<std::uint64_t> sum = 0;
    parallel_for((count + piece - 1) / piece, [&](std::size_t i) {
      checkpoint(run);
      sum += digest(first + (i * piece), std::min(piece, count - (i * piece)));
    });
    return sum.load();
  };
}

/// Tells the runs against one file of digests from those against another.
std::string fingerprint(std::span<const Capture> captures) {
  std::uint64_t hash = 0;
  for (const Capture& capture : captures) {
    for (const std::uint64_t digest : capture.digests) hash = detail::mix(hash + digest);
  }
  return fmt::format("digests {:016x}", hash);
}

class BlockSweep {
 public:
  BlockSweep(const Form& form, int block, const SweepOptions& options, const RunOptions& run)
      : form_(form), block_(block), options_(options), run_(run), result_{.family = name_of(form.family)} {}

  Result sweep() {
    digest_ = ours_(first_, block_inputs);
    result_.digest = fmt::format("{:016x}", digest_);
    if (!run_.gpus.empty())
      check_on_each_gpu(result_, "digest = device", run_,
                        [&](gpu::Gpu& gpu, Check& check) { against_gpu(gpu, check); });
    for (const Capture& capture : options_.captures) {
      if (capture.section.form.is(form_) && !capture.digests.empty()) against_capture(capture);
    }
    if (result_.checks.empty()) {
      result_.checks.push_back({.property = "digest = capture",
                                .basis = Basis::recorded,
                                .verdict = Verdict::skipped,
                                .note = "no GPU has recorded this form's digests"});
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string replay() const {
    return fmt::format("ptxact sweep {} --block {}{}", form_.name, block_, run_.replay_options);
  }

  /// Whether the digests are equal. If not, the check fails.
  bool compare(Check& check, std::uint64_t theirs) {
    check.exhaustive = is_covered_by(form_, 28);
    check.cases = check.exhaustive ? input_count(form_).value_or(0) : block_inputs;
    check.note = extent_of(form_);
    if (theirs == digest_) return true;
    check.verdict = Verdict::failed;
    result_.failures.push_back({check.property,
                                {fmt::format("block {}: the emulator's digest is {:016x}, and {} gives {:016x}", block_,
                                             digest_, check.gpu, theirs)},
                                replay()});
    return false;
  }

  /// Whether any input was found.
  bool name_inputs(Check& check, const Reference& reference) {
    const std::vector<std::uint32_t> inputs =
        first_differing_inputs(ours_, reference.digest, first_, block_inputs, inputs_named);
    Check shown = check;
    if (check.basis != Basis::live) shown.gpu.clear();
    for (const std::uint32_t input : inputs) {
      const golden::Batch batch = batch_of(form_, {detail::sweep_operands(form_, input)});
      golden::Column ours(form_.result);
      golden::Column theirs(form_.result);
      options_.emulator.kernels(form_, arrays_of(batch, ours));
      reference.run(arrays_of(batch, theirs));
      shown.property = fmt::format("sweep input {:#010x}", input);
      record_failure(result_, shown, form_,
                     {batch[0], {"emulator", ours[0]}, {reference.label, theirs[0]}, check.basis == Basis::live},
                     replay());
    }
    return !inputs.empty();
  }

  void against_gpu(gpu::Gpu& gpu, Check& check) {
    if (!admit(check, form_, gpu.support(form_), gpu.info())) return;
    if (compare(check, gpu.sweep_digest(form_, first_, block_inputs))) return;
    narrowed_ = name_inputs(check, {"device", std::bind_front(&gpu::Gpu::sweep_digest, &gpu, form_),
                                    std::bind_front(&gpu::Gpu::run, &gpu, form_)});
  }

  void against_capture(const Capture& capture) {
    Check& check = result_.checks.emplace_back(Check{.property = "digest = capture",
                                                     .basis = Basis::recorded,
                                                     .gpu = capture.source,
                                                     .composed = capture.composed,
                                                     .reconstructed = capture.reconstructed});
    if (!can_judge(check, form_, capture.chip)) return;
    // A digest does not say where it differs. One that the user has named is compared all the same.
    const std::vector<const Caveat*> caveats = caveats_of(form_);
    if (capture.digests[block_] != digest_ && !caveats.empty() && !binds_every_bit(capture, options_.chip) &&
        !options_.binds_all_captures) {
      check.verdict = Verdict::skipped;
      check.note = fmt::format("another chip's digest differs, and {}", caveats.front()->explanation);
      return;
    }
    if (compare(check, capture.digests[block_]) || narrowed_) return;
    // A recording cannot be narrowed, but the model shows whether this CPU's kernels are to blame.
    const auto model_digest = [this](std::uint64_t first, std::uint64_t count) {
      std::uint64_t sum = 0;
      for (std::uint64_t i = first; i < first + count; ++i) {
        sum += detail::sweep_term(form_, i, options_.emulator.model(form_, detail::sweep_operands(form_, i)));
      }
      return sum;
    };
    narrowed_ = name_inputs(check, {"model", in_parallel(model_digest, run_),
                                    std::bind_front(kernels_from(options_.emulator.model), form_)});
    if (!narrowed_) {
      result_.failures.back().lines.emplace_back(
          "The kernels equal the model here. To name the inputs, run this on the GPU that differs.");
    }
  }

  const Form& form_;
  int block_;
  const SweepOptions& options_;
  const RunOptions& run_;
  Result result_;
  std::uint64_t first_ = block_ * block_inputs;
  std::uint64_t digest_ = 0;
  bool narrowed_ = false;
  RangeDigest ours_ = in_parallel(
      [this](std::uint64_t first, std::uint64_t count) {
        return detail::sweep_digest(form_, first, count,
                                    [this](const void* a, const void* b, const void* c, void* d, std::size_t size) {
                                      options_.emulator.kernels(form_, {{a, b, c}, d, size});
                                    });
      },
      run_);
};

}  // namespace

InputError no_sweep_error(const std::string& name) {
  return InputError{name +
                    " has no sweep: digests cover f32x2, and forms of at most 32 bits with up to three sources and no "
                    "predicate among them. `ptxact verify --cases N` tests the others"};
}

Report sweep(const SweepOptions& options, const RunOptions& run) {
  if (const auto wide = std::ranges::find_if_not(options.forms, has_sweep); wide != options.forms.end())
    throw no_sweep_error(wide->name);
  Job job = sweep_job("sweep", options.forms, options.blocks, sweep_blocks);
  if (!options.planted.empty()) job.settings["planted"] = options.planted;
  if (options.chip) job.settings["chip"] = name_of(*options.chip);
  const auto samples = std::ranges::count(options.forms, std::string_view("a sample"), extent_of);
  const std::string extent = options.forms.size() == 1
                                 ? extent_of(options.forms.front())
                                 : fmt::format("exhaustive in each lane for {} forms, a sample for {}",
                                               std::ssize(options.forms) - samples, samples);
  job.settings["inputs"] = fmt::format("{} of the {} blocks of 2^32 ({})", job.blocks.size(), sweep_blocks, extent);
  if (options.captures.data() != built_in_captures().data()) job.settings["captures"] = fingerprint(options.captures);
  return run_job(std::move(job), run, false, [&](std::size_t index, int block) {
    return BlockSweep(options.forms[index], block, options, run).sweep();
  });
}

}  // namespace ptxact::properties
