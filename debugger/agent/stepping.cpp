#include "stepping.hpp"

namespace ptxact::debugger {

Stepping::Stepping(Motion motion, Point block, int thread, Stack from, bool is_ahead)
    : motion_(motion), block_(block), thread_(thread), from_(std::move(from)), is_ahead_(is_ahead) {
  // Code with no lines goes an instruction at a time.
  if (!from_.back().map->has_lines() && motion == Motion::next) motion_ = Motion::next_instruction;
  if (!from_.back().map->has_lines() && motion == Motion::step) motion_ = Motion::step_instruction;
  note(*from_.back().map, from_.back().call.instruction);
  for (const Frame& frame : from_) functions_.insert(frame.map);
}

bool Stepping::may_end_at(FunctionMap& map, std::uint32_t instruction) {
  const Origin& origin = map.origin(instruction);
  const bool has_moved = last_map_ != &map || last_origin_ != origin || map.text(instruction).starts_with("ret");
  // After a call the thread may be in another frame of the same function.
  last_map_ = map.text(instruction).starts_with("ret") || map.text(instruction).starts_with("call") ? nullptr : &map;
  last_origin_ = origin;
  if (motion_ == Motion::step_instruction) return true;
  if (motion_ == Motion::step) return has_moved;
  return functions_.contains(&map) && (has_moved || motion_ == Motion::next_instruction);
}

std::optional<std::size_t> Stepping::depth_to_show(const Stack& now) const {
  if (motion_ == Motion::step_instruction) return now.size();
  const Frame& top = now.back();
  const std::size_t common = common_depth(from_, now);
  const bool has_left = common < depth();
  // The frames above this one are inlined in it.
  const bool can_show_common = now[common - 1].call.frame == top.call.frame;
  if (motion_ == Motion::next_instruction) return can_show_common ? std::optional(now.size()) : std::nullopt;
  const bool is_statement = top.map->origin(top.call.instruction).is_statement;
  if (has_left && can_show_common && (is_statement || !top.map->has_lines() || motion_ == Motion::finish)) {
    // A step that leaves a function of the user's does not end in the header that called it.
    if (motion_ == Motion::finish || common == 1 || !top.map->is_in_toolkit(now[common - 1].source)) return common;
  }
  if (motion_ == Motion::finish || !is_statement) return std::nullopt;
  if (!has_left && can_show_common && now[common - 1].source != from_.back().source) return common;
  for (std::size_t level = common; motion_ == Motion::step && level < now.size(); ++level) {
    if (now[level].call.frame == top.call.frame && !top.map->is_in_toolkit(now[level].source)) return level + 1;
  }
  return std::nullopt;
}

}  // namespace ptxact::debugger
