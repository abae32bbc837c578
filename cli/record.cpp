#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/wait.h>

#include <charconv>
#include <cstdlib>
#include <memory>
#include <ptxact/error.hpp>
#include <ptxact/recordings/format.hpp>
#include <ptxact/recordings/selection.hpp>

#include "command.hpp"
#include "emulate_process.hpp"
#include "progress.hpp"

namespace ptxact::cli {
namespace {

namespace fs = std::filesystem;
using recordings::Tally;

struct RecordArguments {
  std::string folder;
  Words kernels;
  std::uint64_t skip = 0;
  std::uint64_t count = UINT64_MAX;
  std::uint64_t each = UINT64_MAX;
  std::string max_size = "8G";
  Words command;
};

std::uint64_t parse_size(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string unit(end, text.end());
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  int shift = 0;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    const bool is_its = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (is_its && error == std::errc{} && number != 0 && number <= UINT64_MAX >> shift) return number << shift;
    shift += 10;
  }
  throw InputError(fmt::format("'{}' is not a size; give a whole number of bytes, or one such as 500M or 8G", text));
}

void append_to(const char* name, const std::string& item) {
  const char* const old = std::getenv(name);
  setenv(name, (old == nullptr || *old == '\0' ? item : old + (':' + item)).c_str(), 1);
}

void put_recorder_first(const fs::path& libraries, const fs::path& folder) {
  link_map* driver = nullptr;
  if (void* const library = dlopen("libcuda.so.1", RTLD_LAZY))
    dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&driver));
  setenv("PTXACT_RECORD_DRIVER", driver != nullptr ? fs::canonical(driver->l_name).c_str() : "", 1);
  setenv(recordings::folder_variable, folder.c_str(), 1);
  // It comes last, so that it sees the driver that `ptxact emulate` chooses.
  append_to("LD_AUDIT", libraries / "recorder/libptxact_recorder_audit.so.1");
  const char* const tunables = std::getenv("GLIBC_TUNABLES");
  if (tunables == nullptr || std::string_view(tunables).find("optional_static_tls") == std::string_view::npos)
    append_to("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=4096");
}

/// Gives whether the recording has all that was asked for.
bool summarise(const Tally& tally, const std::string& folder) {
  const std::uint64_t recorded = tally.recorded, missed = tally.missed;
  if (recorded != 0) {
    note(fmt::format("ptxact: recorded {} {} in {} ({:.1f} MiB), which holds the program's code and data", recorded,
                     recorded == 1 ? "launch" : "launches", folder, static_cast<double>(tally.bytes) / (1 << 20)));
  }
  if (missed != 0) note(fmt::format("ptxact: {} more could not be recorded", missed));
  if (tally.has_stopped) note("ptxact: the recording stopped before the program ended");
  if (recorded == 0 && missed == 0 && !tally.has_stopped) {
    note(*std::getenv("PTXACT_RECORD_DRIVER") == '\0'
             ? "ptxact: nothing was recorded. There is no CUDA driver; to record without a GPU: ptxact emulate ptxact "
               "record ..."
             : "ptxact: nothing was recorded: the command launched no kernel that was asked for");
  }
  return recorded != 0 && missed == 0 && !tally.has_stopped;
}

ExitStatus run_record(const RecordArguments& arguments) {
  if (arguments.command.empty()) throw InputError("give a command to record, as in: ptxact record -o FOLDER ./app");
  if (arguments.count == 0 || arguments.each == 0) throw InputError("--count and --each must be at least 1");
  if (std::getenv(recordings::folder_variable) != nullptr) throw InputError("this command is being recorded already");
  const std::uint64_t max_bytes = parse_size(arguments.max_size);
  std::string patterns;
  for (const std::string& pattern : arguments.kernels) patterns += pattern + '\n';
  if (patterns.size() >= sizeof(Tally::patterns))
    throw InputError(fmt::format("the kernels' patterns must have under {} bytes in all", sizeof(Tally::patterns)));
  if (!find_program(arguments.command.front()))
    throw InputError(fmt::format("cannot run '{}': there is no such program", arguments.command.front()));
  const fs::path libraries = stand_in_folder(), folder = fs::absolute(arguments.folder);

  const recordings::RecordingWriter writer(folder);
  writer.begin();
  Tally& tally = Tally::create(folder);
  patterns.copy(tally.patterns.data(), patterns.size());
  tally.skip = arguments.skip;
  tally.count = arguments.count;
  tally.each = arguments.each;
  tally.max_bytes = max_bytes;
  continue_as_keeper();
  put_recorder_first(libraries, folder);
  const int status = run_and_wait(arguments.command);
  Tally::remove(folder);
  writer.finish({tally.recorded, tally.missed, tally.has_stopped || WIFSIGNALED(status)});
  const bool is_whole = summarise(tally, arguments.folder);
  end_like(status != 0 || is_whole ? status : W_EXITCODE(static_cast<int>(ExitStatus::bad_input), 0));
}

}  // namespace

Command record_command() {
  const auto values = std::make_shared<RecordArguments>();
  return {
      .name = "record",
      .summary = "Save a program's kernel launches, with their code, arguments and memory",
      .footer =
          "It works on a GPU, and inside ptxact emulate. The folder holds the program's code and data, and only you\n"
          "can read it. The exit status is the command's, but that 0 becomes 2 if a launch is missing or none was "
          "made.\n"
          "Examples: ptxact record -o step python train.py\n"
          "          ptxact record -o gemm --kernel '*gemm*' --count 10 ./app",
      .arguments = {{"-o,--output", "FOLDER", &values->folder, "A new or empty folder", true},
                    {"--kernel", "GLOB", &values->kernels, "Only kernels of such a name; give it once for each"},
                    {"--skip", "N", &values->skip, "Pass over this many of those launches first"},
                    {"--count", "N", &values->count, "Record at most this many"},
                    {"--each", "N", &values->each, "Record at most this many of each kernel"},
                    {"--max-size", "SIZE", &values->max_size, "Stop recording at this size (default: 8G)"}},
      .run = [values] { return run_record(*values); },
      .wrapped_command = &values->command};
}

}  // namespace ptxact::cli
