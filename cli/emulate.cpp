#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/runtime/settings.hpp>
#include <span>
#include <utility>

#include "command.hpp"
#include "emulate_findings.hpp"
#include "emulate_process.hpp"
#include "emulate_summary.hpp"
#include "profile/profile.hpp"

namespace ptxact::cli {
namespace {

namespace fs = std::filesystem;

struct EmulateOptions {
  std::optional<Chip> chip;
  std::uint64_t threads = 0;
  bool check = false;
  bool cpu_operators = false;
  Words suppressions;
  FindingFiles files;
  std::string profile;
  runtime::Settings settings;
  Words command;
};

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name = fs::absolute(fs::temp_directory_path() / "ptxact-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) throw InputError(fmt::format("cannot make the folder {}", name));
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void put_first(const char* name, const std::string& item, char separator) {
  const std::string rest = variable(name);
  setenv(name, (rest.empty() ? item : item + separator + rest).c_str(), 1);
}

std::optional<fs::path> installed_nvcc() {
  if (const std::string chosen = variable("CUDACXX"); !chosen.empty()) return find_program(chosen);
  const std::optional<fs::path> on_path = find_program("nvcc");
  return on_path ? on_path : find_program("/usr/local/cuda/bin/nvcc");
}

/// The installed one if it knows the chip, or else one from conda-forge.
fs::path nvcc_for(Chip chip, const fs::path& folder) {
  if (const std::optional<fs::path> nvcc = installed_nvcc()) {
    const std::string targets = output_of({*nvcc, "--list-gpu-code"}).value_or("");
    if (targets.find(name_of(chip) + '\n') != std::string::npos) return *nvcc;
  }
  const std::string release = chip.sm < 75 ? "12.9" : "13.0";
  const std::optional<std::string> toolkit = output_of({folder / "cuda-env", release});
  if (!toolkit)
    throw InputError(fmt::format("there is no nvcc for {}, and CUDA {} could not be fetched", name_of(chip), release));
  return fs::path(toolkit->substr(0, toolkit->rfind('\n'))) / "bin/nvcc";
}

void put_stand_ins_first(const fs::path& folder) {
  put_first("LD_LIBRARY_PATH", folder, ':');
  put_first("LIBRARY_PATH", folder, ':');
  put_first("PATH", folder / "bin", ':');
  put_first("PYTHONPATH", folder / "python", ':');
  // This wins over an RPATH and over absolute paths. It takes some of the thread-local storage that glibc keeps spare.
  if (const std::string audit = folder / "libptxact_audit.so.1";
      variable("LD_AUDIT").find(audit) == std::string::npos) {
    put_first("LD_AUDIT", audit, ':');
    put_first("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=4096", ':');
  }
  // -lineinfo keeps the PTX inside machine code, which is all that -arch=native makes. It also gives faults their line.
  // -G does both too, and nvcc warns of the two together.
  const std::string own_flags = variable("NVCC_APPEND_FLAGS");
  const bool has_debug_flag = (' ' + own_flags + ' ').find(" -G ") != std::string::npos;
  const std::string nvcc_flags = own_flags + (has_debug_flag ? " -cudart shared" : " -cudart shared -lineinfo");
  setenv("NVCC_APPEND_FLAGS", nvcc_flags.c_str(), 1);

  // For builds that name the static runtime to the linker themselves. Its release must be the compiler's.
  const std::optional<fs::path> nvcc = installed_nvcc();
  const bool is_cuda_12 = nvcc && output_of({*nvcc, "--version"}).value_or("").find("release 12.") != std::string::npos;
  const std::string archives = folder / (is_cuda_12 ? "static-12" : "static-13");
  put_first("LIBRARY_PATH", archives, ':');
  put_first("CMAKE_LIBRARY_PATH", archives, ':');
  // A shell reads LDFLAGS, so the path is quoted.
  std::string flag = "-L";
  for (const char letter : archives) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 &&
        std::string_view("/.-_").find(letter) == std::string_view::npos)
      flag += '\\';
    flag += letter;
  }
  put_first("LDFLAGS", flag, ' ');
}

void compile(const std::string& source, const fs::path& program, Chip chip, const fs::path& folder) {
  if (!fs::is_regular_file(source)) throw InputError(fmt::format("cannot read '{}'", source));
  const std::string target = fmt::format("compute_{}{}", chip.sm, chip.sm >= 90 ? "a" : "");
  const std::optional<std::string> output = output_of(
      {nvcc_for(chip, folder), "-gencode", fmt::format("arch={0},code={0}", target), "-Wno-deprecated-gpu-targets",
       source.starts_with('-') ? "./" + source : source, "-o", program, "-lcuda"});
  if (!output) throw InputError(fmt::format("nvcc could not build '{}'", source));
  fmt::print(stderr, "{}", *output);
}

/// Gives a status as `waitpid` does.
int build_and_run(EmulateOptions& options) try {
  const fs::path folder = stand_in_folder();
  std::string& program = options.command.front();
  if (program == "nvcc" && !find_program(program)) program = nvcc_for(options.settings.chip, folder);
  options.settings.export_to_environment();
  if (options.cpu_operators) setenv("PTXACT_CPU_OPERATORS", "1", 1);
  const runtime::Ledger ledger;
  put_stand_ins_first(folder);
  std::optional<ScratchFolder> scratch;
  if (program.ends_with(".cu")) {
    const std::string source = std::exchange(program, scratch.emplace().path() / "app");
    compile(source, program, options.settings.chip, folder);
  }
  std::optional<ScratchFolder> counts;
  if (!options.profile.empty()) setenv(runtime::profile_variable, counts.emplace().path().c_str(), 1);
  int status = run_and_wait(options.command);
  if (status == 0 && options.settings.check) status = wait_for_stragglers([&] { return ledger.is_in_use(); });
  if (counts) profile::publish(counts->path(), options.settings.chip, options.profile);
  const int verdict = summarise(ledger, options.check);
  write_findings(options.files, ledger, options.check, status == 0);
  return status == 0 ? W_EXITCODE(verdict, 0) : status;
} catch (const Stopped& stopped) {
  return stopped.status;
}

/// What follows a .cu file goes to its program. A `--check` there would pass with nothing checked.
void warn_of_misplaced(const Words& command) {
  constexpr std::string_view options[] = {"--chip",           "--threads",       "--ptxas",       "--print-rewrites",
                                          "--allow-unproven", "--check",         "--stop-at-nan", "--trace",
                                          "--cpu-operators",  "--fail-on-leaks", "--suppress",    "--sarif",
                                          "--profile"};
  const std::string& source = command.front();
  for (const std::string& word : std::span(command).subspan(1)) {
    if (std::ranges::count(options, std::string_view(word).substr(0, word.find('='))) != 0) {
      fmt::print(stderr, "ptxact: {} goes to the program; put it before {} if it is meant for ptxact\n", word, source);
    } else if (word.ends_with(".cu")) {
      fmt::print(
          stderr,
          "ptxact: {0} goes to the program; to build several files: ptxact emulate nvcc -rdc=true {1} {0} -o app\n",
          word, source);
    }
  }
}

ExitStatus run_emulate(EmulateOptions& options) {
  if (options.command.empty()) throw InputError("give a command or a .cu file to run, as in: ptxact emulate ./app");
  runtime::Settings& settings = options.settings;
  settings.chip = options.chip.value_or(default_chip);
  settings.threads = static_cast<int>(std::min<std::uint64_t>(options.threads, INT32_MAX));
  options.check |= settings.fail_on_leaks;
  // What runs under `--check` stays checked, through a build's own `ptxact emulate` too.
  settings.check = options.check || runtime::run_variable("PTXACT_CHECK") == "1";
  settings.fail_on_leaks |= runtime::run_variable("PTXACT_FAIL_ON_LEAKS") == "1";
  settings.validate();
  prepare_findings(options.files, options.suppressions, settings.check);
  if (!options.profile.empty()) profile::prepare(options.profile);
  if (settings.traced_thread.ends_with(".jsonl")) {
    settings.traced_thread = fs::absolute(settings.traced_thread);
    golden::write_file(settings.traced_thread, "");
  }
  if (options.command.front().ends_with(".cu")) warn_of_misplaced(options.command);
  continue_as_keeper();
  end_like(build_and_run(options));
}

}  // namespace

Command emulate_command() {
  const auto options = std::make_shared<EmulateOptions>();
  runtime::Settings& settings = options->settings;
  return {.name = "emulate",
          .summary = "Run a CUDA program, its build or a .cu file on the CPU, with a GPU's bits",
          .footer =
              "After the options comes a command, or a .cu file, and its arguments. The exit status is the command's,\n"
              "but that 0 becomes 1 after a finding, and 3 after ptxact has refused a kernel, a module or a library.\n"
              "Examples: ptxact emulate app.cu\n"
              "          ptxact emulate --chip sm_80 make test",
          .arguments = {{"--chip", "NAME", &options->chip, "The GPU to be (default: sm_90)"},
                        {"--threads", "N", &options->threads,
                         "CPU threads (default: one for each core); with 1, every run is the same"},
                        {"--ptxas", "RELEASE", &settings.assembler,
                         "Round as this release of ptxas does, and not the one that built the code; or 'none'"},
                        {"--allow-unproven", "", &settings.allow_unproven,
                         "Go on where it cannot be proven how ptxas rounds; the last bits may then differ"},
                        {"--print-rewrites", "", &settings.print_rewrites, "Say what is fused or folded"},
                        {"--check", "", &options->check,
                         "Look for the bugs that a GPU hides; findings turn exit status 0 into 1"},
                        {"--fail-on-leaks", "", &settings.fail_on_leaks, "As --check, and a leak is a finding too"},
                        {"--suppress", "RULE", &options->suppressions,
                         "Let findings pass that name kernel:PATTERN or file:PATTERN; give it once for each rule"},
                        writes({"--json", "FILE", &options->files.json, "Write the findings as JSON"}),
                        writes({"--sarif", "FILE", &options->files.sarif, "Write the findings as SARIF 2.1.0"}),
                        writes({"--profile", "FILE", &options->profile,
                                "Count sectors, bank conflicts and instructions by line, into a .html or .json file"}),
                        {"--cpu-operators", "", &options->cpu_operators,
                         "Run the operators of PyTorch that cannot be emulated by its CPU kernels"},
                        {"--stop-at-nan", "", &settings.stop_at_nan,
                         "Stop a kernel where finite operands give a NaN or an infinity"},
                        {"--trace", "BLOCK:THREAD", &settings.traced_thread,
                         "Print one thread's instructions and results, as in 0:31 or 2,1:7,0; or write every thread's "
                         "to FILE.jsonl"}},
          .run = [options] { return run_emulate(*options); },
          .wrapped_command = &options->command};
}

}  // namespace ptxact::cli
