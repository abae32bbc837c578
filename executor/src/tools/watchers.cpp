#include <fmt/core.h>

#include <ptxact/value.hpp>

#include "tools.hpp"

namespace ptxact::executor {

std::vector<std::unique_ptr<Watcher>> watchers_for(Cluster& cluster) {
  const Launch& launch = cluster.grid.launch;
  std::vector<std::unique_ptr<Watcher>> watchers;
  if (launch.traced_thread && launch.trace) watchers.push_back(trace_thread(cluster.grid));
  if (launch.stop_at_nan) watchers.push_back(watch_for_nan());
  if (launch.findings) {
    if (cluster.grid.shared_end != cluster.grid.code.shared_start) watchers.push_back(watch_shared_memory(cluster));
    watchers.push_back(watch_undefined_values(cluster));
    watchers.push_back(watch_convergence(cluster));
    watchers.push_back(watch_accumulators());
  }
  return watchers;
}

std::string describe_event(std::string_view verb, const Block& block, int thread, Site site) {
  const std::string place = site.instruction ? site.routine->describe(*site.instruction) : site.routine->function->name;
  return fmt::format("\n  {} by {} at {}", verb, block.describe(thread), place);
}

void report(const Block& block, std::string_view problem, Site first, Site second,
            const std::function<std::string()>& details) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!block.grid.code.reported.insert(std::minmax(first.instruction, second.instruction, std::less())).second) return;
  block.grid.launch.findings(fmt::format("{}, in kernel {}{}", problem, block.grid.kernel.name, details()));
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

Queue queue_of(const Instruction& instruction) {
  if (instruction.name() == "wgmma") return Queue::products;
  if (instruction.name() == "st" && instruction.has("async")) return Queue::bulk_copies;
  if (instruction.name() != "cp" || instruction.has("mbarrier")) return Queue::none;
  return instruction.has("bulk") ? Queue::bulk_copies : Queue::copies;
}

}  // namespace ptxact::executor
