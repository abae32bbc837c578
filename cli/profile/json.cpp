#include <nlohmann/json.hpp>

#include "profile.hpp"

namespace ptxact::cli::profile {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const executor::WorstRequest& worst, const std::string& instruction) {
  if (worst.cost.wasted() == 0) return nullptr;
  Json addresses = Json::array();
  for (std::size_t lane = 0; lane < worst.request.addresses.size(); ++lane)
    addresses.push_back((worst.request.lanes >> lane & 1) != 0 ? Json(worst.request.addresses[lane]) : Json());
  return {{"instruction", instruction},
          {"block", {worst.block.x, worst.block.y, worst.block.z}},
          {"warp", worst.warp},
          {"width", worst.request.width},
          {"addresses", addresses}};
}

Json json_of(const Totals& totals) {
  const executor::InstructionCounts& counts = totals.counts;
  Json kinds = Json::object();
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) {
    if (totals.kinds[kind] != 0) kinds[kind_names[kind]] = totals.kinds[kind];
  }
  Json json = {{"instructions", counts.warps},
               {"kinds", kinds},
               {"active_lanes", counts.lanes},
               {"operations", counts.operations},
               {"tensor_operations", counts.tensor_operations},
               {"bulk_bytes", counts.bulk_bytes}};
  json["global"] = {{"requests", counts.global.requests},
                    {"sectors_fetched", counts.global.taken},
                    {"sectors_used", counts.global.needed},
                    {"bytes_used", counts.global.bytes},
                    {"worst", json_of(counts.worst_global, totals.worst_global)}};
  json["shared"] = {
      {"requests", counts.shared.requests},       {"wavefronts", counts.shared.taken},
      {"bank_conflicts", counts.shared.wasted()}, {"may_merge", totals.may_merge},
      {"degree", counts.shared.degree},           {"worst", json_of(counts.worst_shared, totals.worst_shared)}};
  return json;
}

Json json_of(const Kernel& kernel) {
  const runtime::Occupancy& occupancy = kernel.occupancy;
  const std::optional<double> ratio = kernel.totals.bytes_per_operation();
  Json json = {{"name", kernel.name},
               {"symbol", kernel.symbol},
               {"launches", kernel.launches},
               {"threads", occupancy.threads},
               {"registers", occupancy.registers != 0 ? Json(occupancy.registers) : Json()},
               {"shared_bytes", occupancy.shared_bytes},
               {"resident_blocks", occupancy.blocks},
               {"occupancy", static_cast<double>(kernel.resident_warps()) / occupancy.most_warps},
               {"bytes_per_operation", ratio ? Json(*ratio) : Json()},
               {"counts", json_of(kernel.totals)},
               {"lines", Json::array()}};
  for (const auto& [place, line] : kernel.lines) {
    json["lines"].push_back({{"file", place.file.empty() ? Json() : Json(place.file)},
                             {"line", place.line},
                             {"text", line.text},
                             {"counts", json_of(line.totals)}});
  }
  return json;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {
      {"format", "ptxact profile"}, {"format_version", 1}, {"chip", name_of(report.chip)}, {"kernels", Json::array()}};
  for (const Kernel& kernel : report.kernels) json["kernels"].push_back(json_of(kernel));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ptxact::cli::profile
