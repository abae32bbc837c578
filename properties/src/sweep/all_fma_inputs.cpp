#include <fmt/format.h>

#include <ptxact/catalogue.hpp>
#include <ptxact/model.hpp>
#include <ptxact/properties/sweep.hpp>

#include "blocks.hpp"
#include "cases.hpp"
#include "disagreement.hpp"

namespace ptxact::properties {
namespace {

constexpr std::uint64_t slice_inputs = (std::uint64_t{1} << 48) / gpu::fma_slices;

Form paired_form(const Form& form) {
  const std::string_view name = form.name;
  if (name == "fma.rn.f16" || name == "fma.rn.bf16") return parse_form(std::string(name) + "x2");
  if (name == "fma.rn.f16x2" || name == "fma.rn.bf16x2") return form;
  throw InputError(fmt::format("--all-inputs is for fma.rn.f16 and fma.rn.bf16, not {}", name));
}

/// The kernel knows the case but not which way round its lanes failed, so both are run again.
Disagreement reproduce(gpu::Gpu& gpu, const Form& paired, const Operands& found) {
  constexpr std::uint64_t signs = 0x80008000;
  const golden::Batch batch = batch_of(paired, {found, {found.a ^ signs, found.b ^ signs, found.c ^ signs}});
  golden::Column results(paired.result);
  gpu.run(paired, arrays_of(batch, results));
  const std::size_t i = results[0] != evaluate(paired, batch[0]) ? 0 : 1;
  return {batch[i], {"model, on the host", evaluate(paired, batch[i])}, {"device, run again", results[i]}, true};
}

void sweep_block(Result& result, gpu::Gpu& gpu, Check& check, const Form& form, int block, const RunOptions& run) {
  const Form paired = paired_form(form);
  const Type type = form.result.type;
  if (!admit(check, paired, support_on(paired, gpu.info().code), gpu.info())) return;
  if (!gpu.compare_fma_slice(type, format_of(type).one(), 1).mismatch) {
    throw gpu::GpuError(
        "the GPU's comparison passed a wrong operand that was planted to test it; do not trust this GPU or build");
  }
  for (std::uint32_t slice = block; slice < gpu::fma_slices && check.verdict == Verdict::passed; slice += fma_blocks) {
    checkpoint(run);
    const gpu::SliceOutcome outcome = gpu.compare_fma_slice(type, slice, 0);
    if (outcome.inputs != slice_inputs)
      throw gpu::GpuError(
          fmt::format("the GPU compared {} inputs of {}; check it with nvidia-smi", outcome.inputs, slice_inputs));
    check.cases += outcome.inputs;
    if (outcome.mismatch) {
      record_failure(result, check, paired, reproduce(gpu, paired, *outcome.mismatch),
                     fmt::format("ptxact sweep {} --all-inputs --block {}{}", form.name, block, run.replay_options));
    }
  }
}

}  // namespace

Report sweep_all_fma_inputs(const std::vector<Form>& forms, const std::vector<int>& blocks, RunOptions run) {
  for (const Form& form : forms) paired_form(form);
  if (run.gpus.empty() && run.gpu_error.empty()) run.gpu_error = "--all-inputs needs a GPU, and there is none";
  Job job = sweep_job("sweep --all-inputs", forms, blocks, fma_blocks);
  job.settings["inputs"] =
      fmt::format("{} of {} blocks of 2^40, each input through both lanes", job.blocks.size(), fma_blocks);
  job.settings["checks"] = "the model's source as nvcc compiled it, not its host build or the SIMD kernels";
  return run_job(std::move(job), run, true, [&](std::size_t index, int block) {
    std::vector<Result> by_gpu(run.gpus.size());
    const std::string property = "model = both lanes of " + std::string(paired_form(forms[index]).name);
    parallel_for(by_gpu.size(), [&](std::size_t i) {
      by_gpu[i].checks = {check_on_gpu(*run.gpus[i], property, run, [&](gpu::Gpu& gpu, Check& check) {
        sweep_block(by_gpu[i], gpu, check, forms[index], block, run);
      })};
    });
    Result result{.family = name_of(forms[index].family)};
    for (const Result& part : by_gpu) {
      result.checks.push_back(part.checks.front());
      result.failures.insert(result.failures.end(), part.failures.begin(), part.failures.end());
    }
    return result;
  });
}

}  // namespace ptxact::properties
