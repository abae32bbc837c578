#include "stopped_block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "values/expression.hpp"
#include "values/printing.hpp"

namespace ptxact::debugger {
namespace {

using State = executor::ThreadGroup::State;

constexpr int warp_size = 32;
constexpr std::uint64_t most_children = 10'000;

}  // namespace

StoppedBlock::StoppedBlock(KernelMap& kernel, const executor::Launch& launch, const executor::DebuggedBlock& block,
                           History& history)
    : kernel_(kernel), launch_(launch), block_(block), history_(history), groups_(block.groups()) {
  for (const executor::ThreadGroup& group : groups_) stacks_.push_back(stack_of(kernel, group));
}

const executor::ThreadGroup* StoppedBlock::group_of(int thread) const {
  if (thread < 0 || std::cmp_greater_equal(thread, launch_.block.count())) return nullptr;
  const auto found = std::ranges::find_if(groups_, [&](const auto& group) { return group.threads[thread]; });
  return found == groups_.end() ? nullptr : &*found;
}

std::size_t StoppedBlock::group_number(int thread) const {
  const executor::ThreadGroup* const group = group_of(thread);
  if (group == nullptr || stacks_[group - groups_.data()].empty())
    throw Refusal(fmt::format("Thread {} has exited.", to_text(point_at(point_of(launch_.block), thread))));
  return group - groups_.data();
}

const Stack& StoppedBlock::stack(int thread) const { return stacks_[group_number(thread)]; }

int StoppedBlock::some_thread() const {
  const auto running = std::ranges::find(groups_, State::running, &executor::ThreadGroup::state);
  for (int thread = 0; std::cmp_less(thread, launch_.block.count()); ++thread) {
    if (running != groups_.end() ? running->threads[thread] : group_of(thread) != nullptr) return thread;
  }
  return 0;
}

int StoppedBlock::users_frame(int thread) const {
  if (group_of(thread) == nullptr) return 0;
  const Stack& shown = stacks_[group_of(thread) - groups_.data()];
  const auto found = std::ranges::find_if(shown.rbegin(), shown.rend(), [](const Frame& one) {
    return one.source.line != 0 && !one.map->is_in_toolkit(one.source);
  });
  return found == shown.rend() ? 0 : static_cast<int>(found - shown.rbegin());
}

void StoppedBlock::show_depth(int thread, std::size_t depth) {
  Stack& shown = stacks_[group_number(thread)];
  shown.resize(std::min(depth, shown.size()));
}

bool StoppedBlock::step_into_inlined(int thread) {
  const std::size_t number = group_number(thread);
  const Stack whole = stack_of(kernel_, groups_[number]);
  for (std::size_t depth = stacks_[number].size(); depth < whole.size(); ++depth) {
    if (whole[depth].map->is_in_toolkit(whole[depth].source)) continue;
    stacks_[number].assign(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(depth) + 1);
    return true;
  }
  return false;
}

const Frame& StoppedBlock::frame(Focus focus) const {
  const Stack& shown = stack(focus.thread);
  if (focus.frame < 0 || std::cmp_greater_equal(focus.frame, shown.size()))
    throw Refusal(fmt::format("There is no frame {}.", focus.frame));
  return shown[shown.size() - 1 - focus.frame];
}

Shown StoppedBlock::show(const NamedValue& named, Focus focus, const std::string& format) {
  const auto& [name, value] = named;
  FrameView around = view(focus);
  Shown shown{name, to_text(value, around, format.empty() ? '\0' : format[0]), value.type->name};
  try {
    if (child_count(value, around) == 0) return shown;
    expandables_.push_back({focus, value});
    shown.reference = static_cast<int>(expandables_.size());
    shown.length = referent(value, around).plain().length;
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): its text has the error.
  }
  return shown;
}

std::vector<Shown> StoppedBlock::show_all(const std::vector<NamedValue>& values, Focus focus,
                                          const std::string& format) {
  std::vector<Shown> all;
  all.reserve(values.size());
  for (const NamedValue& value : values) all.push_back(show(value, focus, format));
  return all;
}

std::vector<StackFrame> StoppedBlock::frames(const Request& request) {
  std::vector<StackFrame> all;
  const std::size_t depth = stack(request.focus.thread).size();
  const std::size_t end = request.count == 0 ? depth : std::min(depth, request.first + request.count);
  for (std::size_t level = request.first; level < end; ++level) {
    const Focus focus{request.focus.thread, static_cast<int>(level)};
    all.push_back(
        {frame(focus).place(), frame(focus).instance->caller != nullptr, show_all(view(focus).arguments(), focus, "")});
  }
  return all;
}

/// Each with its bits first, and then its value.
std::vector<Shown> StoppedBlock::registers(const Request& request) {
  FrameView around = view(request.focus);
  std::vector<NamedValue> values = request.text.empty() ? around.registers() : std::vector<NamedValue>();
  std::istringstream names(request.text);
  for (std::string name; names >> name;) {
    name.erase(0, name.find_first_not_of("$%"));
    values.emplace_back('%' + name, parse_expression('$' + name, around)(around));
  }
  std::vector<Shown> all = show_all(values, request.focus, "");
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Value& value = values[i].second;
    if (!value.absence.empty() || value.plain().kind == SourceType::Kind::boolean) continue;
    const std::uint64_t bits = bits_of(value, around) & (~std::uint64_t{0} >> (64 - 8 * value.plain().size));
    all[i].value = fmt::format("{:<18}  {}", fmt::format("0x{:0{}x}", bits, 2 * value.plain().size), all[i].value);
  }
  return all;
}

Shown StoppedBlock::evaluate(const Request& request) {
  FrameView around = view(request.focus);
  const Value value = referent(parse_expression(request.text, around)(around), around);
  const SourceType::Kind kind = value.plain().kind;
  const bool is_aggregate = kind == SourceType::Kind::array || kind == SourceType::Kind::structure;
  // A number that cannot be read is an error, but a larger value shows as much as can be.
  const Value kept = value.absence.empty() && !is_aggregate ? loaded(value, around) : value;
  Shown shown = show({request.text, kept}, request.focus, request.format);
  const bool is_plain_pointer =
      kind == SourceType::Kind::pointer && shown.value.find_first_of("\"<") == std::string::npos;
  if (is_plain_pointer && request.format.empty()) shown.value = fmt::format("({}) {}", shown.type, shown.value);
  if (request.number == 0) return shown;
  Value& remembered = (history_[request.number] = {kept, kernel_.program()}).first;
  try {
    if (remembered.absence.empty()) remembered = loaded(kept, around);
  } catch (const Refusal&) {
    remembered = {.type = kept.type, .absence = "unreadable"};
  }
  return shown;
}

std::vector<Shown> StoppedBlock::children(const Request& request) {
  if (request.number < 1 || std::cmp_greater(request.number, expandables_.size()))
    throw Refusal("That value is from an earlier stop.");
  const auto [focus, value] = expandables_[request.number - 1];
  FrameView around = view(focus);
  const std::uint64_t count = request.count == 0 ? most_children : std::min(request.count, most_children);
  std::vector<Shown> all;
  for (std::uint64_t i = request.first; i < child_count(value, around) && all.size() < count; ++i)
    all.push_back(show(child_of(value, i, around), focus, request.format));
  return all;
}

/// A lane that has gone another way is asked in the same call, if it is still in it.
std::vector<Shown> StoppedBlock::across_warp(const Request& request) {
  FrameView own = view(request.focus);
  const Expression expression = parse_expression(request.text, own);
  const Stack& calls = stack(request.focus.thread);
  const std::size_t depth = calls.size() - request.focus.frame;
  const int first = request.focus.thread / warp_size * warp_size;
  std::vector<Shown> all;
  std::optional<std::string> own_error;
  bool has_value = false;
  for (int thread = first; thread < first + warp_size && std::cmp_less(thread, launch_.block.count()); ++thread) {
    Shown& lane = all.emplace_back(Shown{.value = "<exited>"});
    if (group_of(thread) != nullptr && common_depth(calls, stack(thread)) < depth) lane.value = "<in another function>";
    if (group_of(thread) != nullptr && common_depth(calls, stack(thread)) >= depth) {
      const Focus focus{thread, static_cast<int>(stack(thread).size() - depth)};
      try {
        FrameView around = view(focus);
        lane = show({"", expression(around)}, focus, request.format);
        has_value = true;
      } catch (const Refusal& refusal) {
        lane.value = fmt::format("<{}>", refusal.what());
        if (thread == request.focus.thread) own_error = refusal.what();
      }
      if (const std::uint32_t line = frame(focus).source.line; line != frame(request.focus).source.line)
        lane.value += fmt::format("  (at line {})", line);
    }
    lane.name = fmt::format("lane {:2}, thread {}", thread - first, to_text(point_at(point_of(launch_.block), thread)));
  }
  if (!has_value && own_error) throw Refusal(*own_error);
  return all;
}

std::vector<ThreadRange> StoppedBlock::threads() const {
  std::vector<ThreadRange> ranges;
  for (int thread = 0; std::cmp_less(thread, launch_.block.count()); ++thread) {
    const executor::ThreadGroup* const group = group_of(thread);
    if (thread == 0 || group != group_of(thread - 1)) {
      ThreadRange& range = ranges.emplace_back(ThreadRange{thread, thread, "exited"});
      if (group == nullptr) continue;
      range.state = group->state == State::running ? "active" : group->state == State::ready ? "ready" : "waiting";
      range.place = frame({thread, 0}).place();
    }
    ranges.back().last = thread;
  }
  return ranges;
}

/// The instructions around the frame's own, or with a count of 0 its whole function.
std::vector<StackFrame> StoppedBlock::disassemble(const Request& request) const {
  Frame at = frame(request.focus);
  const std::uint64_t size = at.map->function().body.size();
  const std::uint64_t reach = request.count == 0 ? size : request.count;
  const std::uint64_t own = at.call.instruction;
  std::vector<StackFrame> all;
  for (std::uint64_t i = own - std::min(own, reach); i < std::min(size, own + reach + 1); ++i) {
    at.call.instruction = static_cast<std::uint32_t>(i);
    at.source = at.map->origin(at.call.instruction).source;
    all.push_back({at.place()});
  }
  return all;
}

std::vector<StackFrame> StoppedBlock::locate(const Location& location) {
  std::vector<StackFrame> all;
  for (const auto& [function, site] : kernel_.sites_of(location))
    all.push_back({frame_at(kernel_, function, site).place()});
  return all;
}

Message StoppedBlock::answer(const Request& request) {
  using Kind = Request::Kind;
  const Focus focus = request.focus;
  const auto variables = [&](const std::vector<NamedValue>& values) {
    return Message{.values = show_all(values, focus, request.format), .remark = frame(focus).map->why_no_variables()};
  };
  switch (request.kind) {
    case Kind::frames: return {.number = static_cast<int>(stack(focus.thread).size()), .frames = frames(request)};
    case Kind::arguments: return variables(view(focus).arguments());
    case Kind::locals: return variables(view(focus).locals());
    case Kind::registers: return {.values = registers(request)};
    case Kind::evaluate: return {.values = {evaluate(request)}};
    case Kind::children: return {.values = children(request)};
    case Kind::across_warp: return {.values = across_warp(request)};
    case Kind::threads: return {.threads = threads()};
    case Kind::disassemble: return {.frames = disassemble(request)};
    case Kind::locate: return {.frames = locate(request.traps.breakpoints.at(0).location)};
    default: {
      FrameView around = view(focus);
      const SourceType& type = type_of(request.text, around);
      return {.values = {{request.text, definition_of(type), type.name}}};
    }
  }
}

}  // namespace ptxact::debugger
