#include <fmt/core.h>

#include <cstdio>
#include <ptxact/runtime/progress.hpp>
#include <ptxact/runtime/session.hpp>

namespace ptxact::runtime {

std::unique_ptr<executor::Program> load_program(executor::Memory& memory, std::span<const executor::PtxImage> images,
                                                const Settings& settings) {
  const auto options_of = [&](const executor::PtxImage& image) {
    executor::RewriteOptions options{.assembler = settings.assembler};
    executor::read_assembler_flags(image.assembler_flags, options);
    return options;
  };
  const auto explain = [all = settings.print_rewrites](const executor::Rewrite& rewrite) {
    if (!all && !rewrite.uncertain) return;
    say(fmt::format("{}{}, PTX line {}: {}", rewrite.uncertain ? "warning: results may differ from a GPU's, in " : "",
                    rewrite.function, rewrite.position.line, rewrite.description));
  };
  const executor::LoadOptions options{settings.chip, options_of(images.front()), explain};
  std::vector<std::string_view> texts;
  bool options_differ = false;
  for (const executor::PtxImage& image : images) {
    const executor::RewriteOptions own = options_of(image);
    options_differ |= own.fuse != options.rewrites.fuse || own.optimise != options.rewrites.optimise;
    texts.push_back(image.text);
  }
  if (options_differ) {
    say("warning: linked files differ in --fmad or -G. The first one's options hold for all, so the last bits may "
        "differ from a GPU's");
  }
  return std::make_unique<executor::Program>(memory, texts, options);
}

void apply(const Settings& settings, executor::Launch& launch) {
  launch.threads = settings.threads;
  launch.stop_at_nan = settings.stop_at_nan;
  if (settings.check) launch.findings = [](std::string_view message) { report(Report::finding, message); };
  if (!settings.traced_thread.empty()) launch.traced_thread = parse_thread_place(settings.traced_thread);
  if (launch.traced_thread || launch.stop_at_nan) {
    launch.trace = [](std::string_view text) {
      erase_progress();
      fmt::print(stderr, "{}", text);
    };
  }
}

void run_counted(const executor::Program& program, const executor::Kernel& kernel, const executor::Launch& launch) {
  try {
    program.launch(kernel, launch);
  } catch (const executor::Fault& fault) {
    if (launch.findings && fault.while_running()) count_checked_launch();
    throw;
  }
  if (launch.findings) count_checked_launch();
}

std::optional<Report> report_for(const Settings& settings, const executor::Fault& fault) {
  if (fault.kind() == executor::FaultKind::not_emulated) return Report::refusal;
  return settings.check ? std::optional(Report::finding) : std::nullopt;
}

}  // namespace ptxact::runtime
