#include "tools.hpp"

#include <fmt/core.h>

#include <cstring>
#include <ptxact/value.hpp>

namespace ptxact::executor {
namespace {

/// The same for the copies of a line that unrolling has made.
std::string place_of(Site site) {
  if (site.instruction == nullptr) return site.routine->function->name;
  const std::string source = site.routine->module->describe(site.instruction->source);
  return source.empty() ? fmt::format("{}:{}:{}", site.routine->index, site.instruction->position.line,
                                      site.instruction->position.column)
                        : source;
}

}  // namespace

bool is_first_time(const Grid& grid, std::string key) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return grid.code.reported.insert(std::move(key)).second;
}

void tell_once(const TextSink& sink, std::string_view problem, std::initializer_list<Deed> deeds) {
  const Grid& grid = deeds.begin()->block.grid;
  std::string message = fmt::format("{}, in kernel {}", problem, grid.kernel.name);
  std::set<std::string> places;
  for (const auto& [verb, block, thread, site, doer] : deeds) {
    message += fmt::format("\n  {} by {}", verb, doer.empty() ? block.describe(thread) : doer);
    if (site.routine == nullptr) continue;
    message += " at " + (site.instruction ? site.routine->describe(*site.instruction) : site.routine->function->name);
    places.insert(place_of(site));
  }
  std::string key(problem.substr(0, problem.find_first_of("0123456789")));
  for (const std::string& place : places) key += '\n' + place;
  if (!is_first_time(grid, std::move(key))) return;
  const std::scoped_lock lock(grid.mutex);
  sink(message);
}

Deed deed_of(std::string verb, const Cluster& cluster, std::size_t thread_in_cluster, Site site) {
  const std::size_t lanes = lanes_of(cluster.grid);
  return {std::move(verb), *cluster.blocks[thread_in_cluster / lanes], static_cast<int>(thread_in_cluster % lanes),
          site};
}

bool counts_whole_block(const Block& block, const Step& step) {
  const BlockRegister& count = block.registers[step.reads[1]];
  return count.uniform() && (count.formula.base == 0 || count.formula.base == lanes_of(block.grid));
}

bool meets_whole_block(const Block& block, const Step& step) {
  // An arrival that does not wait always has a count.
  const bool waits =
      block.registers[step.reads[1]].formula.base == 0 || step.instruction->decoded->mnemonic != Mnemonic::bar_arrive;
  return block.is_converged() && block.meetings.barriers_are_idle() && block.registers[step.reads[0]].uniform() &&
         counts_whole_block(block, step) && waits && block.meetings.has_whole_warps();
}

bool repeats_last_warp(const BlockRegister& value, const Active& active, int warp) {
  if (warp == 0 || active.set.warps[warp] != active.set.warps[warp - 1]) return false;
  if (value.linear) return value.uniform();
  const std::size_t bytes = warp_size * value.column.width;
  return std::memcmp(value.column.data + warp * bytes, value.column.data + (warp - 1) * bytes, bytes) == 0;
}

std::string decode(std::uint64_t bits, Shape shape) {
  if (shape.type == Type::pred) return bits != 0 ? "true" : "false";
  std::string lanes;
  for (int i = 0; i < shape.lanes; ++i) {
    const std::uint64_t lane = shape.lane(bits, i);
    const double value = lane_value(shape.type, lane);
    lanes += i == 0 ? "" : ", ";
    if (is_float(shape.type)) {
      lanes += shape.type == Type::f64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
    } else {
      lanes +=
          is_signed_integer(shape.type) ? fmt::format("{}", integer_value(shape.type, lane)) : fmt::format("{}", lane);
    }
  }
  return fmt::format("0x{:0{}x} ({})", bits, shape.bits() / 4, lanes);
}

GroupAction::GroupAction(const Instruction& instruction) : commits(instruction.decoded->commits) {
  if (instruction.decoded->waits) kept = instruction.operands.empty() ? 0 : instruction.operands[0].value;
}

}  // namespace ptxact::executor
