#include "profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <fstream>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/golden/printable.hpp>
#include <ptxact/runtime/messages.hpp>

namespace ptxact::cli::profile {
namespace {

namespace fs = std::filesystem;

/// Empty if it is gone, is no plain file, or is too large for a page.
std::vector<std::string> lines_of(const fs::path& path) {
  constexpr std::uintmax_t largest = 16 << 20;
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > largest) return {};
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(line);
  }
  return lines;
}

std::string counted(std::uint64_t count, const char* one, const char* many) {
  return fmt::format("{} {}", grouped(count), count == 1 ? one : many);
}

auto* writer_for(const fs::path& file) {
  const std::string ending = boost::to_lower_copy(file.extension().string());
  if (ending != ".html" && ending != ".htm" && ending != ".json")
    throw InputError(fmt::format("--profile takes a file that ends in .html or .json, and not '{}'", file.string()));
  return ending == ".json" ? to_json : to_html;
}

}  // namespace

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

void Totals::add(const executor::InstructionFacts& facts, const executor::InstructionCounts& more) {
  kinds[static_cast<std::size_t>(facts.kind)] += more.warps;
  counts.warps += more.warps;
  counts.lanes += more.lanes;
  counts.operations += more.operations;
  counts.tensor_operations += more.tensor_operations;
  counts.bulk_bytes += more.bulk_bytes;
  counts.global.add(more.global);
  counts.shared.add(more.shared);
  may_merge |= facts.has_neighbour && more.shared.wasted() != 0;
  const auto keep = [&](executor::WorstRequest& worst, std::string& text, const executor::WorstRequest& other) {
    if (other.cost.wasted() == 0 || other.cost.wasted() < worst.cost.wasted()) return;
    if (worst.is_worse_than(other) || (!other.is_worse_than(worst) && text < facts.text)) return;
    worst = other;
    text = facts.text;
  };
  keep(counts.worst_global, worst_global, more.worst_global);
  keep(counts.worst_shared, worst_shared, more.worst_shared);
}

double Totals::active_lanes() const {
  return static_cast<double>(counts.lanes) / static_cast<double>(std::max<std::uint64_t>(counts.warps, 1));
}

std::uint64_t Totals::bytes_moved() const { return (counts.global.taken * executor::sector_bytes) + counts.bulk_bytes; }

std::optional<double> Totals::bytes_per_operation() const {
  const std::uint64_t operations = counts.operations + counts.tensor_operations;
  if (operations == 0) return std::nullopt;
  return static_cast<double>(bytes_moved()) / static_cast<double>(operations);
}

std::string Place::name() const {
  return file.empty() ? fmt::format("PTX line {}", line)
                      : fmt::format("{}:{}", fs::path(file).filename().string(), line);
}

const executor::Traffic& Problem::traffic() const {
  return is_shared ? line->totals.counts.shared : line->totals.counts.global;
}

std::string Problem::describe() const {
  const executor::Traffic& its = traffic();
  if (is_shared) {
    return fmt::format("{}-way bank conflict: {} wavefronts where {} would do{}", its.degree, grouped(its.taken),
                       grouped(its.needed),
                       line->totals.may_merge ? "; fewer if ptxas merges its neighbouring accesses" : "");
  }
  return fmt::format(
      "{}: {} sectors where {} would do",
      line->totals.counts.worst_global.cost.shares_nothing ? "atomics on one address" : "uncoalesced access",
      grouped(its.taken), grouped(its.needed));
}

Report make_report(const std::vector<runtime::KernelProfile>& profiles, Chip chip) {
  Report report{chip};
  std::map<std::pair<std::string, runtime::Occupancy>, Kernel> kernels;
  for (const runtime::KernelProfile& profile : profiles) {
    Kernel& kernel = kernels
                         .try_emplace({profile.name, profile.occupancy},
                                      Kernel{runtime::readable(profile.name), profile.name, profile.occupancy})
                         .first->second;
    kernel.launches += profile.launches;
    for (std::size_t i = 0; i < profile.counts.size(); ++i) {
      const executor::InstructionFacts& facts = profile.instructions[i];
      if (profile.counts[i].warps == 0) continue;
      Line& line = kernel.lines[{facts.file, facts.file.empty() ? facts.ptx_line : facts.line}];
      line.totals.add(facts, profile.counts[i]);
      kernel.totals.add(facts, profile.counts[i]);
      if (facts.file.empty()) {
        line.text += line.text.find(facts.text) == std::string::npos ? facts.text + "; " : "";
        continue;
      }
      const auto [source, is_new] = report.sources.try_emplace(facts.file);
      if (is_new) source->second = lines_of(facts.file);
      if (facts.line - 1 < source->second.size()) line.text = source->second[facts.line - 1];
    }
  }
  for (auto& [key, kernel] : kernels) {
    if (!kernel.lines.empty()) report.kernels.push_back(std::move(kernel));
  }
  std::ranges::stable_sort(report.kernels, std::greater{},
                           [](const Kernel& kernel) { return kernel.totals.counts.warps; });
  return report;
}

std::vector<Problem> problems_of(const Kernel& kernel) {
  std::vector<Problem> problems;
  for (const auto& [place, line] : kernel.lines) {
    for (const bool is_shared : {true, false}) {
      if (const Problem problem{&kernel, &place, &line, is_shared}; problem.traffic().wasted() != 0)
        problems.push_back(problem);
    }
  }
  std::ranges::stable_sort(problems, std::greater{}, [](const Problem& problem) { return problem.traffic().wasted(); });
  return problems;
}

std::vector<std::string> describe(const Kernel& kernel) {
  const runtime::Occupancy& occupancy = kernel.occupancy;
  const executor::InstructionCounts& counts = kernel.totals.counts;
  std::string work = grouped(counts.operations) + " floating-point operations";
  if (counts.tensor_operations != 0) work += fmt::format(", {} tensor operations", grouped(counts.tensor_operations));
  work += fmt::format(", {} bytes of global memory", grouped(kernel.totals.bytes_moved()));
  if (const std::optional<double> ratio = kernel.totals.bytes_per_operation())
    work += fmt::format(": {:.3g} bytes per operation", *ratio);
  return {
      fmt::format("{}, {} warp instructions, {:.1f} of 32 lanes active", counted(kernel.launches, "launch", "launches"),
                  grouped(counts.warps), kernel.totals.active_lanes()),
      fmt::format("occupancy {}%: {} of {} threads, with {} registers each and {} bytes of shared memory",
                  kernel.occupancy_percent(), counted(occupancy.blocks, "block", "blocks"), occupancy.threads,
                  occupancy.registers == 0 ? "unknown" : std::to_string(occupancy.registers),
                  grouped(occupancy.shared_bytes)),
      work};
}

std::string to_text(const Report& report) {
  constexpr std::size_t most_kernels = 5;
  constexpr std::size_t most_lines = 10;
  constexpr std::size_t longest_source = 110;
  if (report.kernels.empty()) return "ptxact: no kernel ran, so the profile is empty\n";
  std::string text;
  std::vector<Problem> problems;
  for (std::size_t i = 0; i < report.kernels.size(); ++i) {
    const Kernel& kernel = report.kernels[i];
    if (i < most_kernels) text += fmt::format("kernel {}: {}\n", kernel.name, fmt::join(describe(kernel), "\n  "));
    std::ranges::copy(problems_of(kernel), std::back_inserter(problems));
  }
  if (report.kernels.size() > most_kernels)
    text += fmt::format("and {} in the file\n",
                        counted(report.kernels.size() - most_kernels, "more kernel", "more kernels"));
  std::ranges::stable_sort(problems, std::greater{}, [](const Problem& problem) { return problem.traffic().wasted(); });
  text += problems.empty() ? "No line has a bank conflict or an uncoalesced access.\n" : "The worst lines:\n";
  for (const Problem& problem : std::span(problems).first(std::min(problems.size(), most_lines))) {
    text += fmt::format("  {}, in {}: {}\n", problem.place->name(), problem.kernel->name, problem.describe());
    const std::string& source = problem.line->text;
    if (const std::size_t start = source.find_first_not_of(" \t"); start != std::string::npos)
      text += fmt::format("    {}\n", source.substr(start, longest_source));
  }
  if (problems.size() > most_lines) text += fmt::format("  and {} more in the file\n", problems.size() - most_lines);
  return golden::printable(text);
}

void prepare(const fs::path& file) {
  writer_for(file);
  if (!fs::is_fifo(file)) const golden::AtomicFile abandoned(file);
  golden::remove_output(file);
}

void publish(const fs::path& counts, Chip chip, const fs::path& file) {
  const Report report = make_report(runtime::read_profiles(counts), chip);
  golden::write_file(file, writer_for(file)(report));
  std::fputs(to_text(report).c_str(), stderr);
}

}  // namespace ptxact::cli::profile
