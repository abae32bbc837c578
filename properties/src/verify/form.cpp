#include <algorithm>
#include <ptxact/golden/coverage.hpp>
#include <ptxact/model.hpp>
#include <ptxact/properties/oracle.hpp>

#include "batches.hpp"
#include "captures/card_hashes.hpp"
#include "cases.hpp"
#include "drawing.hpp"
#include "laws.hpp"
#include "subjects.hpp"

namespace ptxact::properties {
namespace {

/// The ISA bounds such a form's error, and fixes no result.
bool is_approximate(const Form& form) { return form.accuracy != Accuracy::exact; }

/// One of the forms behind a catalogue entry, with the cases that are checked one at a time.
struct Variant {
  Form form;
  std::vector<Operands> cases;
  bool exhaustive = false;
};

/// Runs every property on the forms behind one catalogue entry, and adds them up in one result.
class EntryVerifier {
 public:
  EntryVerifier(const Form& entry, const Verification& verification)
      : entry_(entry),
        options_(verification.options),
        run_(verification.run),
        replay_(verification.replay_command(entry.name)) {
    const std::vector<Form> forms = options_.replay.empty() ? forms_behind(entry) : std::vector{entry};
    variants_.resize(forms.size());
    std::ranges::transform(forms, variants_.begin(), [&](const Form& form) { return with_cases(form); });
  }

  Result verify() {
    check_on_each_gpu(result_, "emulator = device", run_,
                      [&](gpu::Gpu& gpu, Check& check) { against_gpu(gpu, check); });
    for (const Variant& variant : variants_) {
      checkpoint(run_);
      if (variant.form.id() == entry_.id()) grade(variant.cases);
      against_captures(variant.form);
      against_oracle(variant);
      against_kernels(variant);
      for (const Law& law : laws_of(variant.form, options_.emulator)) probe_each({law.name}, variant, law.probe);
    }
    check_card_hashes(entry_, options_.emulator.model, replay_, result_);
    const bool is_fitted = is_approximate(entry_);
    for (Check& check : result_.checks) {
      if (!check.note.empty()) continue;
      if (is_fitted) check.note = "the model's tables are fitted to an sm_90 GPU";
      if (variants_.size() > 1) check.note = "all " + std::to_string(variants_.size()) + " tables";
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::uint64_t share_of(std::uint64_t cases) const {
    return (cases + variants_.size() - 1) / variants_.size();
  }

  [[nodiscard]] Variant with_cases(const Form& form) const {
    Variant variant{form};
    for (const golden::Section& section : options_.replay) {
      for (std::size_t i = 0; section.form.is(form) && i < section.operands.size(); ++i)
        variant.cases.push_back(section.operands[i]);
    }
    if (!options_.replay.empty()) return variant;
    const std::uint64_t drawn = share_of(
        options_.oracle_cases.value_or(std::min(options_.cases.value_or(default_oracle_cases), default_oracle_cases)));
    if (const auto inputs = input_count(form); inputs && *inputs <= drawn) {
      for (std::uint64_t i = 0; i < *inputs; ++i) variant.cases.push_back(input_at(form, i));
      variant.exhaustive = true;
    } else {
      variant.cases = draw_cases(golden::OperandGenerator(form, options_.seed), options_.seed, drawn);
    }
    return variant;
  }

  void grade(const std::vector<Operands>& cases) {
    golden::Coverage coverage(entry_);
    for (const Operands& operands : cases) coverage.add(operands);
    for (const auto& hit : coverage.classes()) result_.coverage.push_back({std::string(hit.name), hit.lane, hit.hits});
  }

  /// The running total of this check over the entry's forms.
  Check& total_of(Check check) {
    const auto same = [&](const Check& other) { return other.property == check.property && other.gpu == check.gpu; };
    const auto found = std::ranges::find_if(result_.checks, same);
    return found != result_.checks.end() ? *found : result_.checks.emplace_back(std::move(check));
  }

  void probe_each(Check check, const Variant& variant, const decltype(Law::probe)& probe) {
    Check& total = total_of(std::move(check));
    const Probe on_any = [&](const golden::Case& row) { return probe(std::get<Operands>(row)); };
    for (const Operands& operands : variant.cases) {
      if (total.verdict != Verdict::passed) return;
      if (++total.cases % 4096 == 0) checkpoint(run_);
      if (const auto found = probe(operands))
        record_failure(result_, total, variant.form, shrink(variant.form, *found, on_any), replay_);
    }
    total.exhaustive = variant.exhaustive;
  }

  void compare_in_bulk(Check& total, const Comparand& sides, const Variant& variant, std::uint64_t count) {
    if (total.verdict != Verdict::passed) return;
    const Tally tally = options_.replay.empty() ? compare_generated(sides, options_.seed, share_of(count), run_)
                                                : compare_batch(sides, batch_of(variant.form, variant.cases));
    add_tally(result_, total, sides, tally, replay_);
  }

  [[nodiscard]] Implementation kernels(const Form& form, std::string label) const {
    return {std::move(label), [this, form](const golden::Batch& batch, golden::Column& results) {
              options_.emulator.kernels(form, arrays_of(batch, results));
            }};
  }

  void against_gpu(gpu::Gpu& gpu, Check& check) {
    if (!admit(check, entry_, gpu.support(entry_), gpu.info())) return;
    for (const Variant& variant : variants_) {
      const auto on_device = [&](const golden::Batch& batch, golden::Column& results) {
        gpu.run(variant.form, arrays_of(batch, results));
      };
      compare_in_bulk(
          check, {variant.form, kernels(variant.form, "emulator"), {"device", on_device, true}, options_.strictness},
          variant, options_.cases.value_or(default_gpu_cases));
    }
    ran_on_gpu_ = true;
  }

  void against_captures(const Form& form) {
    for (const Capture& capture : options_.captures) {
      if (!capture.section.form.is(form) || capture.section.operands.size() == 0) continue;
      Check& total = total_of({.property = "emulator = capture",
                               .basis = Basis::recorded,
                               .gpu = capture.source,
                               .composed = capture.composed,
                               .reconstructed = capture.reconstructed});
      if (total.verdict != Verdict::passed || !can_judge(total, form, capture.chip)) continue;
      compare_capture(result_, total, capture.section, kernels(form, "emulator"),
                      binds_every_bit(capture, options_.chip) ? options_.strictness : Strictness::isa_only, replay_);
    }
  }

  void against_oracle(const Variant& variant) {
    const Form& form = variant.form;
    const auto probe = [&](const Operands& operands) -> std::optional<Disagreement> {
      const std::uint64_t ours = options_.emulator.model(form, operands);
      if (oracle_accepts(form, operands, ours)) return std::nullopt;
      return Disagreement{operands, {"model", ours}, {"oracle", oracle(form, operands)}};
    };
    Check check{is_approximate(form) ? "model within the ISA's bound" : "model = oracle", Basis::oracle};
    for (const Caveat* const caveat : caveats_of(form)) {
      if (caveat->against_isa) check.note = caveat->explanation;
    }
    probe_each(std::move(check), variant, probe);
  }

  void against_kernels(const Variant& variant) {
    const Form& form = variant.form;
    // By default, a form of 16 bits runs whole.
    const std::uint64_t usual = input_count(form) == 1U << 16 ? 1U << 16 : default_kernel_cases;
    const std::uint64_t wanted = options_.cases.value_or(usual);
    const auto model = [&](const Operands& operands) { return options_.emulator.model(form, operands); };
    // Where a GPU has judged the kernels on every case, the slower model need not.
    compare_in_bulk(total_of({"model = kernels"}), {form, case_by_case("model", model), kernels(form, "kernels")},
                    variant, ran_on_gpu_ ? std::min(wanted, usual) : wanted);
  }

  const Form& entry_;
  const VerifyOptions& options_;
  const RunOptions& run_;
  std::string replay_;
  std::vector<Variant> variants_;
  bool ran_on_gpu_ = false;
  Result result_;
};

}  // namespace

Result verify_form(const Form& entry, const Verification& verification) {
  return EntryVerifier(entry, verification).verify();
}

}  // namespace ptxact::properties
