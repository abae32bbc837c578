#include "comparison.hpp"

#include <fmt/core.h>
#include <rapidcheck.h>

#include <algorithm>
#include <ptxact/executor/program.hpp>

#include "pruning.hpp"

namespace ptxact::properties::kernels {
namespace {

constexpr int most_statements = 40;

Output blank_output(const KernelText& kernel) {
  return Output(std::size_t{std::max(kernel.output_columns, 1U)} * block_threads);
}

rc::Shrinkable<Script> script_tree(std::uint64_t seed, Theme theme, std::uint64_t number) {
  static const rc::Gen<Script> scripts = rc::gen::container<Script>(
      rc::gen::container<Statement>(rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint16_t>(0, 0xFFFF))));
  return scripts(rc::Random(rc::Random::Key{seed, number, static_cast<std::uint64_t>(theme), 0}), most_statements);
}

struct Difference {
  KernelText kernel;
  Output first;
  Output second;

  std::size_t word() const {
    return static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  }
  std::string address() const { return fmt::format("[out+{}]", word() / block_threads * column_bytes); }
};

Lines describe(const Trial& trial, const Difference& difference) {
  const auto& [kernel, first, second] = difference;
  Lines lines = lines_of(kernel);
  const std::size_t word = difference.word();
  const std::size_t thread = word % block_threads;
  lines.push_back(fmt::format("thread {} at {}: {} {:016x}, {} {:016x}", thread, difference.address(), trial.first.name,
                              first[word], trial.second.name, second[word]));
  for (std::size_t column = 0; column < input_columns; ++column) {
    const std::string place = fmt::format("[in+{}]", column * column_bytes);
    if (kernel.body.find(place) == std::string::npos) continue;
    lines.push_back(fmt::format("its {} is {:016x}", place, program_input()[column * block_threads + thread]));
  }
  return lines;
}

Side executor_side(Chip chip, executor::Engine engine, std::optional<executor::Release> release = {}) {
  const auto run = [=](std::span<const KernelText> kernels) {
    executor::Memory memory;
    executor::LoadOptions options;
    options.chip = chip;
    options.ptxas = {.release = release, .may_run = release.has_value()};
    const executor::Program program(memory, module_text(header_for(chip), kernels), options);
    const Output& input = program_input();
    memory.borrow(input.data(), input.size() * sizeof input[0], false);
    std::vector<Output> outputs;
    for (const KernelText& kernel : kernels) {
      const executor::Kernel& entry = *program.find_kernel(fmt::format("k{}", outputs.size()));
      Output& output = outputs.emplace_back(blank_output(kernel));
      memory.borrow(output.data(), output.size() * sizeof output[0]);
      const std::array pointers{executor::device_address(input.data()), executor::device_address(output.data())};
      executor::Launch launch;
      launch.block = {block_threads};
      launch.parameters = std::as_bytes(std::span(pointers));
      launch.threads = 1;
      launch.engine = engine;
      bool is_unproven = false;
      launch.on_unproven = [&](std::string_view) { is_unproven = true; };
      try {
        program.launch(entry, launch);
      } catch (const executor::Fault& fault) {
        // No generated program faults, so this shows as a difference, with the fault's code in every word.
        std::ranges::fill(output, 0xFA17'0000'0000'0000 + static_cast<std::uint64_t>(fault.kind()));
      }
      if (is_unproven && release) output = {};
    }
    return outputs;
  };
  return {engine == executor::Engine::fast ? "executor" : "plain engine", run};
}

}  // namespace

/// Programs for Blackwell draw on forms that only its `a` targets have.
std::string header_for(Chip chip) {
  return fmt::format(".version {}\n.target {}{}\n.address_size 64\n", chip.sm == 88 || chip.sm == 110 ? "9.0" : "8.8",
                     name_of(chip), chip.sm >= 100 ? "a" : "");
}

Side fast_side(Chip chip) { return executor_side(chip, executor::Engine::fast); }
Side plain_side(Chip chip) { return executor_side(chip, executor::Engine::plain); }

Side proving_side(Chip chip, std::string_view driver) {
  driver = driver.substr(driver.rfind(' ') + 1);
  const std::optional release = executor::parse_release(driver.substr(0, driver.find(')')));
  return executor_side(chip, executor::Engine::fast, release.value_or(executor::RewriteOptions{}.release));
}

Side gpu_side(gpu::Gpu& gpu) {
  const auto run = [&gpu](std::span<const KernelText> kernels) {
    const std::string ptx = module_text(gpu.ptx_header(), kernels);
    Output input = program_input();
    std::vector<Output> outputs;
    for (const KernelText& kernel : kernels) {
      const std::string name = fmt::format("k{}", outputs.size());
      Output& output = outputs.emplace_back(blank_output(kernel));
      const gpu::Buffer buffers[] = {{input.data(), input.size() * sizeof input[0]},
                                     {output.data(), output.size() * sizeof output[0], true}};
      gpu.run_ptx(ptx, name, {.threads = block_threads}, buffers);
    }
    return outputs;
  };
  return {"GPU", run};
}

Script draw_script(std::uint64_t seed, Theme theme, std::uint64_t number) {
  return script_tree(seed, theme, number).value();
}

std::vector<Drawn> Trial::draw(std::uint64_t count) {
  std::vector<Drawn> programs;
  for (; programs.size() < count; ++next)
    programs.push_back({next, write_program(draw_script(seed, theme, next), theme, chip)});
  return programs;
}

Comparison Trial::compare(std::span<const Drawn> programs) const {
  std::vector<KernelText> kernels;
  std::ranges::transform(programs, std::back_inserter(kernels), &Drawn::kernel);
  const std::vector<Output> firsts = first.run(kernels);
  const std::vector<Output> seconds = second.run(kernels);
  Comparison comparison;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    if (firsts[i].empty()) {
      ++comparison.unproven;
    } else if (firsts[i] != seconds[i] && comparison.difference == nullptr) {
      comparison.difference = &programs[i];
    }
  }
  return comparison;
}

std::vector<std::string> Trial::report_on(const Drawn& program) const {
  std::optional<Difference> shortest;
  const auto fails = [&](const KernelText& kernel) {
    Difference tried{kernel, first.run({&kernel, 1})[0], second.run({&kernel, 1})[0]};
    if (tried.first.empty() || tried.first == tried.second) return false;
    shortest = std::move(tried);
    return true;
  };
  fails(program.kernel);
  rc::shrinkable::findLocalMin(script_tree(seed, theme, program.number), [&](const Script& script) {
    const KernelText kernel = write_program(script, theme, chip);
    // Most smaller numbers give no shorter text, and each try costs a compilation.
    return shortest && kernel.body.size() < shortest->kernel.body.size() && fails(kernel);
  });
  if (!shortest) {
    Lines report = lines_of(program.kernel);
    report.insert(report.begin(), fmt::format("program {}, which agreed when it was run again:", program.number));
    return report;
  }
  Pruning(shortest->kernel, fails).run(shortest->address());
  Lines report = describe(*this, *shortest);
  report.insert(report.begin(), fmt::format("program {}, shrunk:", program.number));
  return report;
}

std::uint64_t digest_of(const Output& output) {
  std::uint64_t digest = 0xCBF29CE484222325;
  for (const std::uint64_t word : output) {
    digest = (digest ^ word) * 0x100000001B3;
    digest ^= digest >> 32;
  }
  return digest;
}

}  // namespace ptxact::properties::kernels
