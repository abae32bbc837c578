#include "ptxas.hpp"

#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <ptxact/error.hpp>
#include <set>
#include <sstream>

#include "cubin.hpp"
#include "options.hpp"
#include "process.hpp"

namespace ptxact::executor::assembler {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path cache_folder() {
  const std::string chosen = variable("XDG_CACHE_HOME");
  return (chosen.empty() ? fs::path(variable("HOME")) / ".cache" : fs::path(chosen)) / "ptxact";
}

/// Triton and PyTorch carry a ptxas beside their libraries.
int add_bundled(dl_phdr_info* library, std::size_t /*size*/, void* places) {
  const fs::path path = library->dlpi_name;
  const fs::path package = path.parent_path().parent_path();
  auto& found = *static_cast<std::vector<fs::path>*>(places);
  if (path.filename() == "libtriton.so") {
    found.insert(found.end(), {package / "backends/nvidia/bin/ptxas", package / "backends/nvidia/bin/ptxas-blackwell"});
  } else if (path.filename() == "libtorch_cuda.so" || path.filename().string().starts_with("libnvrtc.")) {
    found.push_back(package / "bin/ptxas");
  }
  return 0;
}

std::vector<fs::path> places_to_look(Release release) {
  std::vector<fs::path> places{variable("TRITON_PTXAS_PATH"), variable("TRITON_PTXAS_BLACKWELL_PATH")};
  dl_iterate_phdr(add_bundled, &places);
  std::error_code ignored;
  const std::string fetched = cache_folder() / ("cuda-" + name_of(release));
  std::vector<fs::path> folders{fs::path(variable("CUDACXX")).parent_path(), variable("CUDA_HOME") + "/bin"};
  std::istringstream path(variable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) folders.emplace_back(folder);
  folders.insert(folders.end(),
                 {fs::read_symlink("/proc/self/exe", ignored).parent_path(), "/usr/local/cuda/bin",
                  "/usr/local/cuda-" + name_of(release) + "/bin", fetched + "/bin", fetched + "-pypi/nvidia/cu13/bin"});
  for (const fs::path& folder : folders) places.push_back(folder / "ptxas");
  std::erase_if(places, [](const fs::path& place) { return !place.is_absolute() || access(place.c_str(), X_OK) != 0; });
  return places;
}

std::string search(Release release) {
  for (const fs::path& place : places_to_look(release)) {
    if (release_in(run_program({place, "--version"}).value_or(Outputs{}).log) == release) return place;
  }
  return {};
}

/// Empty if there is none.
std::string find_ptxas(Release release, const PtxasSettings& settings) {
  static std::mutex mutex;
  static std::map<Release, std::string> known;
  static std::set<Release> fetched;
  const std::scoped_lock lock(mutex);
  std::string& program = known[release];
  if (program.empty()) program = search(release);
  if (program.empty() && settings.fetch && fetched.insert(release).second) {
    settings.fetch(release);
    program = search(release);
  }
  return program;
}

std::string to_text(CodeHash hash) { return fmt::format("{:016x}{:016x}", hash[0], hash[1]); }

/// An entry's first line is the hash of the rest, so one that is cut short or damaged is made again.
std::optional<Assembled> load(const fs::path& entry) {
  std::ifstream file(entry);
  std::string seal;
  std::string body;
  if (!std::getline(file, seal) || !std::getline(file, body, '\0') || seal != to_text(hash_of(body)))
    return std::nullopt;
  std::istringstream fields(body);
  Assembled made;
  std::getline(fields, made.obstacle) >> made.registers;
  CodeHash hash{};
  for (std::string section; fields >> section >> hash[0] >> hash[1];) made.code[section] = hash;
  return made;
}

/// Without a cache that can be written, ptxas just runs again.
void store(const fs::path& entry, const Assembled& made) {
  std::string body = fmt::format("{}\n{}\n", made.obstacle, made.registers);
  for (const auto& [section, hash] : made.code) body += fmt::format("{} {} {}\n", section, hash[0], hash[1]);
  std::error_code ignored;
  fs::create_directories(entry.parent_path(), ignored);
  std::string draft = entry.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const std::string text = to_text(hash_of(body)) + '\n' + body;
  const bool is_whole = write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  close(file);
  if (!is_whole || rename(draft.c_str(), entry.c_str()) != 0) unlink(draft.c_str());
}

std::string_view rest_of_line(std::string_view log, std::string_view start) {
  const std::size_t found = log.find(start);
  if (found == std::string_view::npos) return {};
  log.remove_prefix(found + start.size());
  return log.substr(0, log.find('\n'));
}

/// Nothing if ptxas was stopped, which says nothing of the PTX.
std::optional<Assembled> understand(const Outputs& outputs) {
  for (const std::string_view severity : {"; error   : ", "ptxas error   : ", "fatal   : "}) {
    const std::string_view complaint = rest_of_line(outputs.log, severity);
    if (complaint.starts_with("Memory allocation")) return std::nullopt;
    if (!complaint.empty()) return Assembled{.obstacle = fmt::format("ptxas rejects the PTX: {}", complaint)};
  }
  try {
    Assembled made{Cubin(outputs.file).code()};
    const std::string_view usage = rest_of_line(outputs.log, ": Used ");
    std::from_chars(usage.begin(), usage.end(), made.registers);
    return made.code.empty() ? std::nullopt : std::optional(made);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Assembled assemble(Release release, std::vector<std::string> arguments, std::string_view ptx,
                   const PtxasSettings& settings) {
  if (!settings.may_run) return {.obstacle = "ptxas was not run"};
  const std::string key =
      to_text(hash_of(fmt::format("{} {} {}", name_of(release), fmt::join(arguments, " "), to_text(hash_of(ptx)))));
  const fs::path entry = cache_folder() / "answers-1" / key.substr(0, 2) / key.substr(2);
  if (std::optional<Assembled> known = load(entry)) return *std::move(known);

  const std::string program = find_ptxas(release, settings);
  if (program.empty()) return {.obstacle = fmt::format("no ptxas {} is on PATH or in CUDA_HOME", name_of(release))};
  arguments.insert(arguments.begin(), {program, input_path, "-o", output_path, "-v"});
  const std::optional<Assembled> made = understand(run_program(arguments, ptx).value_or(Outputs{}));
  if (!made) return {.obstacle = fmt::format("{} did not finish", program)};
  store(entry, *made);
  return *made;
}

}  // namespace ptxact::executor::assembler
