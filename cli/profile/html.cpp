#include <fmt/format.h>

#include <algorithm>
#include <ptxact/properties/page.hpp>
#include <set>

#include "profile.hpp"

namespace ptxact::cli::profile {
namespace {

using executor::bank_bytes;
using executor::bank_count;
using executor::sector_bytes;
using properties::page::add;
using properties::page::add_table;
using properties::page::Node;

constexpr const char* style = R"(
body { max-width: 96rem }
h2 { margin-top: 2.5rem; border-top: 1px solid #d0d7de; padding-top: 1rem; overflow-wrap: anywhere }
.source { font-size: 13px; width: 100% }
.source td { border-width: 0 1px; padding: 0 .5rem }
.source { border-bottom: 1px solid #d0d7de }
.source th { position: sticky; top: 0 }
.source .number { white-space: nowrap }
.code { font-family: ui-monospace, monospace; white-space: pre-wrap; tab-size: 4; overflow-wrap: anywhere; width: 44% }
.source .note { width: 24%; font-size: 12px }
.idle, .note { color: #59636e }
summary a { margin-right: .5rem }
tr:target { outline: 2px solid #0969da }
.picture { font: 11px/1.1 ui-monospace, monospace; table-layout: fixed; width: 64rem }
.picture td, .picture th { padding: 1px; text-align: center; vertical-align: middle; overflow: hidden; font-weight: normal }
.picture .label { width: 9rem; text-align: right; padding-right: .5rem }
)";

/// The lanes at each distinct address, cut to a multiple of `unit`.
std::map<std::uint64_t, std::vector<int>> lanes_by_address(const executor::Request& request, std::uint32_t first,
                                                           std::uint32_t count, std::uint32_t unit) {
  std::map<std::uint64_t, std::vector<int>> lanes;
  for (std::uint32_t lane = first; lane < first + count; ++lane) {
    if ((request.lanes >> lane & 1) != 0)
      lanes[request.addresses[lane] / unit * unit].push_back(static_cast<int>(lane));
  }
  return lanes;
}

struct Cell {
  std::uint64_t address = 0;
  std::vector<int> lanes;
};

/// A row of 32 columns, in which each access starts at its key and takes `span` of them.
void add_picture_row(Node table, const std::string& label, const std::map<std::uint32_t, Cell>& cells,
                     std::uint32_t span, const char* css_class) {
  const Node row = add(table, "tr");
  add(row, "th", label, "label");
  for (std::uint32_t column = 0; column < bank_count;) {
    const auto found = cells.find(column);
    if (found == cells.end()) {
      add(row, "td");
      ++column;
      continue;
    }
    const auto& [address, lanes] = found->second;
    Node cell = add(row, "td", fmt::format("{}{}", lanes.front(), lanes.size() > 1 ? "+" : ""), css_class);
    cell.append_attribute("colspan") = span;
    cell.append_attribute("title") = fmt::format("address {:#x}: lane {}", address, fmt::join(lanes, ", ")).c_str();
    column += span;
  }
}

Node add_picture(Node parent, const char* columns) {
  const Node table = add(parent, "table", "", "picture");
  const Node row = add(table, "tr");
  add(row, "th", columns, "label");
  for (std::uint32_t column = 0; column < bank_count; ++column) add(row, "th", std::to_string(column));
  return table;
}

void add_banks(Node parent, const executor::WorstRequest& worst) {
  const Node table = add_picture(parent, "bank");
  const executor::Request& request = worst.request;
  const std::uint32_t group = std::clamp(worst.cost.group_lanes, 1U, bank_count);
  // Where lanes of one word took turns, as atomics do, each has its own cell.
  const bool is_by_lane = worst.cost.shares_nothing;
  int wavefront = 0;
  for (std::uint32_t first = 0; first + group <= bank_count; first += group) {
    std::vector<std::map<std::uint32_t, Cell>> rows;
    const auto place = [&](std::uint64_t address, std::vector<int> lanes) {
      const auto bank = static_cast<std::uint32_t>(address / bank_bytes % bank_count);
      const auto free = std::ranges::find_if(rows, [&](const auto& row) { return !row.contains(bank); });
      (free != rows.end() ? *free : rows.emplace_back())[bank] = {address, std::move(lanes)};
    };
    for (const auto& [address, lanes] : lanes_by_address(request, first, group, bank_bytes)) {
      if (!is_by_lane) place(address, lanes);
      for (std::size_t i = 0; is_by_lane && i < lanes.size(); ++i) place(address, {lanes[i]});
    }
    for (const auto& row : rows) {
      add_picture_row(table, fmt::format("wavefront {}", ++wavefront), row, std::max(request.width / bank_bytes, 1U),
                      &row == &rows.front() ? "passed" : "failed");
    }
  }
}

void add_sectors(Node parent, const executor::WorstRequest& worst) {
  const Node table = add_picture(parent, "byte");
  std::map<std::uint64_t, std::map<std::uint32_t, Cell>> sectors;
  for (const auto& [address, lanes] : lanes_by_address(worst.request, 0, bank_count, 1))
    sectors[address / sector_bytes][address % sector_bytes] = {address, lanes};
  for (const auto& [sector, cells] : sectors) {
    add_picture_row(table, fmt::format("sector +{}", sector - sectors.begin()->first), cells,
                    std::max(worst.request.width, 1U), "passed");
  }
}

std::string anchor_of(std::size_t kernel, const Kernel& its, const Place& place) {
  return fmt::format("k{}-{}", kernel, std::distance(its.lines.begin(), its.lines.find(place)));
}

void add_problem(Node parent, const Problem& problem, std::size_t number, bool is_open) {
  const Totals& totals = problem.line->totals;
  const executor::WorstRequest& worst = problem.is_shared ? totals.counts.worst_shared : totals.counts.worst_global;
  Node details = add(parent, "details");
  if (is_open) details.append_attribute("open") = "open";
  const Node summary = add(details, "summary");
  add(summary, "a", problem.place->name()).append_attribute("href") =
      ('#' + anchor_of(number, *problem.kernel, *problem.place)).c_str();
  add(summary, "span", problem.describe());
  if (!problem.line->text.empty()) add(details, "pre", problem.line->text);
  add(details, "p",
      fmt::format(
          "The worst request is that of warp {} in block ({}, {}, {}), at {}. Each number is a lane, and + means "
          "that more lanes share its address. {}",
          worst.warp, worst.block.x, worst.block.y, worst.block.z,
          problem.is_shared ? totals.worst_shared : totals.worst_global,
          problem.is_shared ? "A bank serves one word in a wavefront, so the red lanes wait their turn."
                            : "Each row is a sector that is moved whole, so the empty bytes are wasted."),
      "note");
  problem.is_shared ? add_banks(details, worst) : add_sectors(details, worst);
}

std::string kinds_of(const Totals& totals) {
  std::vector<std::pair<std::uint64_t, std::size_t>> kinds;
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    if (totals.kinds[kind] != 0) kinds.emplace_back(totals.kinds[kind], kind);
  }
  std::ranges::stable_sort(kinds, std::greater{}, &std::pair<std::uint64_t, std::size_t>::first);
  std::string text;
  for (const auto& [count, kind] : kinds)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", grouped(count), kind_names[kind]);
  return text;
}

void add_counts(Node row, const Totals& totals) {
  const executor::InstructionCounts& counts = totals.counts;
  const auto add_traffic = [&](const executor::Traffic& traffic, const std::string& suffix) {
    add(row, "td",
        traffic.requests == 0 ? "" : fmt::format("{} of {}{}", grouped(traffic.needed), grouped(traffic.taken), suffix),
        traffic.wasted() != 0 ? "number failed" : "number");
  };
  add(row, "td", grouped(counts.warps), "number");
  add(row, "td", fmt::format("{:.1f}", totals.active_lanes()),
      totals.active_lanes() < 16 ? "number skipped" : "number");
  add_traffic(counts.global, "");
  add_traffic(counts.shared, counts.shared.degree > 1 ? fmt::format(", {}-way", counts.shared.degree) : "");
  add(row, "td", counts.tensor_operations != 0 ? grouped(counts.tensor_operations) : "", "number");
  add(row, "td", kinds_of(totals), "note");
}

/// Each line that ran, with those around it.
void add_source(Node parent, const Report& report, std::size_t number, const std::string& file) {
  constexpr std::uint32_t context = 3;
  constexpr int count_columns = 6;
  const Kernel& kernel = report.kernels[number];
  const std::vector<std::string> none;
  const std::vector<std::string>& source = file.empty() ? none : report.sources.at(file);
  add(parent, "h3", file.empty() ? "PTX with no source line" : file + (source.empty() ? " (cannot be read)" : ""));
  Node table = add_table(parent, {"Line", "Source", "Instructions", "Active lanes", "Sectors used of fetched",
                                  "Wavefronts needed of taken", "Tensor operations", "Instructions by kind"});
  table.append_attribute("class") = "source";
  std::set<std::uint32_t> shown;
  for (const auto& [place, line] : kernel.lines) {
    if (place.file != file) continue;
    shown.insert(place.line);
    const std::size_t last = std::min<std::size_t>(std::size_t{place.line} + context, source.size());
    for (std::uint32_t near = std::max(place.line, context + 1) - context; near <= last; ++near) shown.insert(near);
  }
  const auto add_idle = [&](const std::string& label, const std::string& text) {
    const Node row = add(table, "tr", "", "idle");
    add(row, "td", label, "number");
    add(row, "td", text, "code");
    for (int i = 0; i < count_columns; ++i) add(row, "td");
  };
  for (const std::uint32_t at : shown) {
    if (!source.empty() && at != *shown.begin() && !shown.contains(at - 1)) add_idle("...", "");
    const auto found = kernel.lines.find({file, at});
    if (found == kernel.lines.end()) {
      add_idle(std::to_string(at), source[at - 1]);
      continue;
    }
    Node row = add(table, "tr");
    row.append_attribute("id") = anchor_of(number, kernel, found->first).c_str();
    add(row, "td", std::to_string(at), "number");
    add(row, "td", found->second.text, "code");
    add_counts(row, found->second.totals);
  }
}

void add_kernel(Node body, const Report& report, std::size_t number) {
  constexpr std::size_t most_pictures = 10;
  const Kernel& kernel = report.kernels[number];
  add(body, "h2", kernel.name).append_attribute("id") = fmt::format("k{}", number).c_str();
  const Node facts = add(body, "ul");
  for (const std::string& fact : describe(kernel)) add(facts, "li", fact);
  add(facts, "li", "by kind: " + kinds_of(kernel.totals));
  std::set<std::string> files;
  for (const auto& [place, line] : kernel.lines) files.insert(place.file);
  const std::vector<Problem> problems = problems_of(kernel);
  if (problems.empty()) add(body, "p", "No line has a bank conflict or an uncoalesced access.", "outcome passed");
  for (std::size_t i = 0; i < std::min(problems.size(), most_pictures); ++i)
    add_problem(body, problems[i], number, i == 0);
  const bool has_bare_ptx = files.erase("") != 0;
  for (const std::string& file : files) add_source(body, report, number, file);
  if (has_bare_ptx) add_source(body, report, number, "");
}

void add_index(Node body, const Report& report) {
  const Node table = add_table(
      body, {"Kernel", "Threads", "Launches", "Instructions", "Occupancy", "Wasted sectors", "Bank conflicts"});
  for (std::size_t number = 0; number < report.kernels.size(); ++number) {
    const Kernel& kernel = report.kernels[number];
    const executor::InstructionCounts& counts = kernel.totals.counts;
    const Node row = add(table, "tr");
    add(add(row, "td"), "a", kernel.name).append_attribute("href") = fmt::format("#k{}", number).c_str();
    for (const std::uint64_t count : {std::uint64_t{kernel.occupancy.threads}, kernel.launches, counts.warps})
      add(row, "td", grouped(count), "number");
    add(row, "td", fmt::format("{}%", kernel.occupancy_percent()), "number");
    for (const std::uint64_t wasted : {counts.global.wasted(), counts.shared.wasted()})
      add(row, "td", grouped(wasted), wasted != 0 ? "number failed" : "number");
  }
}

}  // namespace

std::string to_html(const Report& report) {
  return properties::page::write("ptxact profile", style, [&](Node body) {
    add(body, "p",
        fmt::format(
            "These are counts of PTX instructions on an emulated {}, and not times. An instruction counts once for "
            "each warp that runs it. Global memory moves in sectors of 32 bytes. Shared memory has 32 banks, and "
            "a wavefront is one turn in which each bank serves a word of 4 bytes.",
            name_of(report.chip)),
        "note");
    if (report.kernels.empty()) add(body, "p", "No kernel ran.", "outcome skipped");
    if (report.kernels.size() > 1) add_index(body, report);
    for (std::size_t number = 0; number < report.kernels.size(); ++number) add_kernel(body, report, number);
  });
}

}  // namespace ptxact::cli::profile
