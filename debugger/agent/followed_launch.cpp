#include "followed_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <ctime>
#include <ptxact/runtime/messages.hpp>
#include <utility>

#include "stepping.hpp"
#include "stopped_block.hpp"
#include "symbols/names.hpp"
#include "values/expression.hpp"
#include "values/operators.hpp"
#include "values/printing.hpp"

namespace ptxact::debugger {
namespace {

using executor::DebuggedBlock;
using executor::Threads;
using Reason = Stop::Reason;

/// In hundredths of a second. It is far cheaper to read than an exact clock.
std::int64_t coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 100 + now.tv_nsec / 10'000'000;
}

/// The blocks and threads that a fault or a finding names, in order.
std::vector<std::pair<Point, Point>> threads_named_in(const std::string& message) {
  std::vector<std::pair<Point, Point>> named;
  for (std::size_t at = 0; (at = message.find("block (", at)) != std::string::npos; ++at) {
    Point block{}, thread{};
    // NOLINTNEXTLINE(cert-err34-c, bugprone-unchecked-string-to-number-conversion): the executor wrote them.
    if (std::sscanf(&message[at], "block (%u, %u, %u), thread (%u, %u, %u)", block.data(), &block[1], &block[2],
                    thread.data(), &thread[1], &thread[2]) == 6)
      named.emplace_back(block, thread);
  }
  return named;
}

/// Null unless it is in the same cluster.
std::unique_ptr<DebuggedBlock> neighbour(const DebuggedBlock& block, Point index) {
  for (std::unique_ptr<DebuggedBlock>& other : block.cluster()) {
    if (point_of(other->index()) == index) return std::move(other);
  }
  return nullptr;
}

class FollowedLaunch final : public executor::LaunchDebugger {
 public:
  FollowedLaunch(Agent& agent, const executor::DebuggedKernel& kernel, const executor::Launch& launch)
      : agent_(agent), kernel_(kernel), launch_(launch) {
    if (agent.traps.at_launch) {
      for (const Site& site : kernel_.function(0).entries_of([](const std::string&) { return true; })) {
        if (site.instance->caller == nullptr) entry_ = site;
      }
    }
    set_traps();
    follows_ = is_in_order_ = follows_ || launch.findings || launch.stop_at_nan;
  }
  FollowedLaunch(const FollowedLaunch&) = delete;
  FollowedLaunch& operator=(const FollowedLaunch&) = delete;

  ~FollowedLaunch() override {
    if (!follows_) return;
    const std::scoped_lock lock(agent_.mutex);
    if (agent_.stepped_launch() != this) return;
    give_up_motion();
    agent_.set_stepped_launch(nullptr);
  }

  bool follows() override {
    // Even a coarse clock would show in the time of a small block.
    thread_local unsigned turns = 0;
    if (!follows_ && ++turns % 32 != 0) return false;
    if (const std::int64_t now = coarse_time(); now != last_look_.load(std::memory_order_relaxed)) {
      const std::scoped_lock lock(agent_.mutex);
      look_at_channel(now);
    }
    return follows_;
  }

  std::vector<std::uint32_t> named_registers(std::size_t function) override {
    const std::scoped_lock lock(agent_.mutex);
    return kernel_.named_registers(function);
  }

  void before(const DebuggedBlock& block, std::size_t function, std::uint32_t instruction,
              const Threads& threads) override {
    const std::scoped_lock lock(agent_.mutex);
    if (armed_.contains({function, instruction})) agent_.wait_for_steps_of_others(this);
    if (revision_ != agent_.revision) set_traps();
    // A stop in another launch ends a step in this one.
    if (agent_.stepped_launch() != this) std::tie(stepping_, journey_) = std::pair(nullptr, nullptr);
    const Point index = point_of(block.index());
    if (std::exchange(last_block_, index) != index && is_in_order_) begun_.insert(index);
    if (agent_.traps.at_once) return stop(block, {.reason = Reason::pause, .thread = first_of(threads)});
    if (journey_ && follow_journey(block, function, instruction, threads)) return;
    if (entry_ && function == 0 && instruction == entry_->instruction) {
      const Site site = *entry_;
      entry_.reset();
      if (!stop_at_breakpoint(block, function, instruction, threads))
        stop(block, {.reason = Reason::launch, .thread = first_of(threads)}, site.instance);
      return;
    }
    const bool is_stepped = stepping_ && stepping_->block() == index && threads[stepping_->thread()];
    // A thread that has yet to come to the place where it is shown does not stop there.
    if (is_stepped) stepping_->note(kernel_.function(function), instruction);
    may_have_exited_ |= is_stepped;
    if (is_stepped && stepping_->arrives()) return;
    if (stop_at_breakpoint(block, function, instruction, threads)) return;
    if (!stepping_) return;
    FunctionMap& map = kernel_.function(function);
    if (is_stepped) {
      if (stepping_->may_end_at(map, instruction)) step(block);
    } else if ((map.origin(instruction).is_statement || !map.has_lines()) && std::exchange(may_have_exited_, false) &&
               has_stepped_out(block)) {
      // The focus passes to the threads that run next, so that a step too many does not run the whole program.
      stop(block, {.thread = first_of(threads)});
    }
  }

  void found(const DebuggedBlock& block, std::string_view message) override {
    stop_for(block, Reason::finding, std::string(message), false);
  }

  void faulted(const DebuggedBlock& block, const executor::Fault& fault) override {
    if (fault.kind() != executor::FaultKind::interrupted)
      stop_for(block, Reason::fault, fault.what(), fault.kind() == executor::FaultKind::deadlock);
  }

 private:
  struct Armed {
    Trap trap;
    Site site;
    /// Parsed when the site is first reached.
    Expression condition;
  };

  /// `cuda block` runs on until that block has come to the instruction where this one was.
  struct Journey {
    Point block;
    int thread;
    executor::Call call;
    const Instance* instance;
    bool has_begun = false;
  };

  static int first_of(const Threads& threads) {
    int thread = 0;
    while (!threads[thread]) ++thread;
    return thread;
  }

  void look_at_channel(std::int64_t now) {
    last_look_ = now;
    agent_.catch_up();
    if (revision_ != agent_.revision) set_traps();
  }

  void set_traps() {
    revision_ = agent_.revision;
    armed_.clear();
    for (const Trap& trap : agent_.traps.breakpoints) {
      for (const auto& [function, site] : kernel_.sites_of(trap.location)) {
        armed_[{function, site.instruction}].push_back({trap, site});
        agent_.resolve(trap.number, frame_at(kernel_, function, site));
      }
    }
    if (!armed_.empty() || entry_ || agent_.traps.at_once) follows_ = true;
  }

  Stack stack_of_thread(const DebuggedBlock& block, int thread) {
    for (const executor::ThreadGroup& group : block.groups()) {
      if (group.threads[thread]) return stack_of(kernel_, group);
    }
    return {};
  }

  /// Of the innermost frame of that instance.
  static std::size_t depth_of(const Stack& stack, const Instance* instance) {
    return stack.rend() - std::ranges::find(stack.rbegin(), stack.rend(), instance, &Frame::instance);
  }

  /// The first thread for which the condition holds, or fails with an error, which goes in the message.
  std::optional<int> thread_to_stop(Armed& armed, const DebuggedBlock& block, std::size_t function,
                                    const Threads& threads, std::string& message) {
    if (armed.trap.condition.empty()) return first_of(threads);
    const Frame frame{block.running_call(), &kernel_.function(function), armed.site.instance, armed.site.source};
    for (int thread = 0; std::cmp_less(thread, launch_.block.count()); ++thread) {
      if (!threads[thread]) continue;
      FrameView around(launch_, block, thread, frame, agent_.history);
      try {
        if (!armed.condition) armed.condition = parse_expression(armed.trap.condition, around);
        if (is_true(armed.condition(around), around)) return thread;
      } catch (const Refusal& refusal) {
        message = fmt::format("Error in testing the condition of breakpoint {}: {}", armed.trap.number, refusal.what());
        return thread;
      }
      if (!around.has_seen_own_values()) break;
    }
    return std::nullopt;
  }

  /// False if the stop did not count, or there was none.
  bool stop_at_breakpoint(const DebuggedBlock& block, std::size_t function, std::uint32_t instruction,
                          const Threads& threads) {
    const auto here = armed_.find({function, instruction});
    if (here == armed_.end()) return false;
    Stop hit{Reason::breakpoint};
    const Instance* instance = nullptr;
    for (Armed& armed : here->second) {
      // The focus stays on its thread for as long as that one stops too.
      std::optional<int> thread;
      if (focus_ && focus_->first == point_of(block.index()) && threads[focus_->second])
        thread = thread_to_stop(armed, block, function, Threads().set(focus_->second), hit.message);
      if (!thread) thread = thread_to_stop(armed, block, function, threads, hit.message);
      if (!thread || std::ranges::count(hit.breakpoints, armed.trap.number) != 0) continue;
      if (hit.breakpoints.empty()) std::tie(hit.thread, instance) = std::pair(*thread, armed.site.instance);
      hit.breakpoints.push_back(armed.trap.number);
    }
    return !hit.breakpoints.empty() && counted_stop(block, hit, instance);
  }

  void step(const DebuggedBlock& block) {
    const int thread = stepping_->thread();
    const Stack now = stack_of_thread(block, thread);
    const Frame& top = now.back();
    if (stepping_->motion() == Motion::finish && stepping_->is_at_home(now) &&
        top.map->text(top.call.instruction).starts_with("ret")) {
      FrameView around(launch_, block, thread, top, agent_.history);
      if (const std::optional<Value> result = around.result()) {
        returned_ = to_text(*result, around);
        if (result_number_ != 0) agent_.history[result_number_] = {loaded(*result, around), kernel_.program()};
      }
    }
    const std::optional<std::size_t> depth = stepping_->depth_to_show(now);
    if (!depth) return;
    const bool is_same_frame = stepping_->is_at_home({now.begin(), now.begin() + static_cast<std::ptrdiff_t>(*depth)});
    stepping_.reset();
    stop(block, {.returned = std::exchange(returned_, {}), .thread = thread, .is_same_frame = is_same_frame},
         now[*depth - 1].instance);
  }

  /// True while breakpoints are to be passed over.
  bool follow_journey(const DebuggedBlock& block, std::size_t function, std::uint32_t instruction,
                      const Threads& threads) {
    const Journey journey = *journey_;
    if (point_of(block.index()) != journey.block) {
      if (journey.has_begun && neighbour(block, journey.block) == nullptr) {
        give_up_motion();
        stop(block, {.reason = Reason::pause, .thread = first_of(threads)});
      }
      return true;
    }
    journey_->has_begun = true;
    if (function != journey.call.function || instruction != journey.call.instruction) return true;
    journey_.reset();
    const bool is_with_them = threads[journey.thread];
    const bool is_live = is_with_them || !stack_of_thread(block, journey.thread).empty();
    stop(block, {.reason = Reason::block, .thread = is_live ? journey.thread : first_of(threads)},
         is_with_them || !is_live ? journey.instance : nullptr);
    return true;
  }

  /// Whether the thread that is being stepped has exited.
  bool has_stepped_out(const DebuggedBlock& running) {
    const std::unique_ptr<DebuggedBlock> stepped = neighbour(running, stepping_->block());
    // Another cluster may run because this one waits for it, or on another CPU thread.
    return stepped ? stack_of_thread(*stepped, stepping_->thread()).empty() : is_in_order_ && stepping_->may_be_last();
  }

  void note(const std::string& text) { agent_.send({Message::Kind::note, text}); }

  void give_up_motion() {
    if (stepping_) {
      note(fmt::format("[Thread {} of block {} has exited.]",
                       to_text(point_at(point_of(launch_.block), stepping_->thread())), to_text(stepping_->block())));
    }
    if (journey_) note(fmt::format("[Block {} ended without coming to that place.]", to_text(journey_->block)));
    stepping_.reset();
    journey_.reset();
  }

  void stop_for(const DebuggedBlock& block, Reason reason, const std::string& message, bool wants_first) {
    const std::scoped_lock lock(agent_.mutex);
    std::vector<std::pair<Point, Point>> named = threads_named_in(message);
    if (!wants_first) std::ranges::reverse(named);
    Stop report{.reason = reason, .message = runtime::readable(message), .thread = -1};
    for (const auto& [index, thread] : named) {
      if (const std::unique_ptr<DebuggedBlock> culprit = neighbour(block, index)) {
        report.thread = static_cast<int>(rank_of(point_of(launch_.block), thread));
        return stop(*culprit, report);
      }
    }
    stop(block, report);
  }

  void stop(const DebuggedBlock& block, Stop report, const Instance* shown = nullptr) {
    counted_stop(block, std::move(report), shown);
  }

  /// Returns when the front end lets the launch go on. False if it says that the stop does not count.
  bool counted_stop(const DebuggedBlock& block, Stop report, const Instance* shown) {
    has_faulted_ |= report.reason == Reason::fault;
    if (stepping_ && !has_faulted_ && has_stepped_out(block)) give_up_motion();
    StoppedBlock stopped(kernel_, launch_, block, agent_.history);
    if (shown != nullptr) stopped.show_depth(report.thread, depth_of(stopped.stack(report.thread), shown));
    announce(block, stopped, std::move(report));
    std::optional<bool> counts;
    for (std::optional<Request> request; !counts && (request = agent_.receive());) {
      try {
        counts = obey(*request, block, stopped);
      } catch (const Refusal& refusal) {
        agent_.send({.text = refusal.what()});
      }
    }
    if (revision_ != agent_.revision) set_traps();
    if (counts.value_or(true)) agent_.set_stepped_launch(stepping_ || journey_ ? this : nullptr);
    return counts.value_or(true);
  }

  void announce(const DebuggedBlock& block, const StoppedBlock& stopped, Stop report) {
    report.kernel = short_name(kernel_.kernel().functions().front().function->name);
    report.launch = launch_.number;
    report.grid_size = point_of(launch_.grid);
    report.block_size = point_of(launch_.block);
    report.block = point_of(block.index());
    if (stopped.group_of(report.thread) == nullptr) report.thread = stopped.some_thread();
    if (report.reason == Reason::finding || report.reason == Reason::fault || report.reason == Reason::pause)
      report.frame = stopped.users_frame(report.thread);
    agent_.send({.kind = Message::Kind::stop, .stop = std::move(report)});
  }

  /// Nothing while the stop goes on, and otherwise whether it counted.
  std::optional<bool> obey(const Request& request, const DebuggedBlock& block, StoppedBlock& stopped) {
    if (request.kind == Request::Kind::go_to_block) {
      const std::unique_ptr<DebuggedBlock> other = neighbour(block, request.block);
      if (!other) begin_journey(request, stopped);
      agent_.send({});
      if (other) stop(*other, {.reason = Reason::block, .thread = request.number});
      return true;
    }
    if (request.kind != Request::Kind::resume) {
      Message answer = stopped.answer(request);
      if (request.kind == Request::Kind::registers && request.text.empty() && !is_in_order_)
        answer.remark = "These are the ones still in use. A launch that begins with a breakpoint keeps them all.";
      agent_.send(answer);
      return std::nullopt;
    }
    // A step into a call that is inlined at this very instruction runs nothing.
    if (request.motion == Motion::step && !has_faulted_ && stopped.step_into_inlined(request.focus.thread)) {
      agent_.send({});
      announce(block, stopped, {.thread = request.focus.thread});
      return std::nullopt;
    }
    const bool counts = begin_motion(request, stopped, point_of(block.index()));
    agent_.send({});
    return counts;
  }

  bool begin_motion(const Request& request, const StoppedBlock& stopped, Point block) {
    if (request.motion == Motion::as_before) return false;
    const auto [thread, level] = request.focus;
    if (request.motion == Motion::proceed || has_faulted_) {
      stepping_.reset();
    } else {
      Stack from = stopped.stack(thread);
      // `next` and `finish` are about the chosen frame, and the others about the innermost.
      if (request.motion == Motion::next || request.motion == Motion::finish)
        from.resize(from.size() - std::min<std::size_t>(level, from.size() - 1));
      if (request.motion == Motion::finish && from.size() == 1)
        throw Refusal("\"finish\" not meaningful in the outermost frame.");
      const bool is_ahead = stopped.group_of(thread)->state == executor::ThreadGroup::State::ready;
      stepping_ = std::make_unique<Stepping>(request.motion, block, thread, std::move(from), is_ahead);
    }
    may_have_exited_ = true;
    journey_.reset();
    returned_.clear();
    result_number_ = request.number;
    focus_.emplace(block, thread);
    return true;
  }

  void begin_journey(const Request& request, const StoppedBlock& stopped) {
    const std::string name = to_text(request.block);
    const std::string advice =
        fmt::format("To see it, run again with a breakpoint such as: break LINE if blockIdx.x == {}", request.block[0]);
    if (has_faulted_)
      throw Refusal(fmt::format("Only the block that faulted is left, and not block {}. {}", name, advice));
    if (!is_in_order_)
      throw Refusal(fmt::format("This launch began with no breakpoint, so block {} may be anywhere. {}", name, advice));
    if (begun_.contains(request.block))
      throw Refusal(fmt::format("Blocks run one after another, and block {} has had its turn. {}", name, advice));
    const Frame& here = stopped.stack(request.focus.thread).back();
    stepping_.reset();
    journey_ = std::make_unique<Journey>(Journey{request.block, request.number, here.call, here.instance});
  }

  Agent& agent_;
  KernelMap kernel_;
  const executor::Launch& launch_;
  std::atomic<bool> follows_ = false;
  /// It has been followed from its start.
  bool is_in_order_ = false;
  bool has_faulted_ = false;
  std::atomic<std::int64_t> last_look_ = coarse_time();

  std::uint64_t revision_ = 0;
  /// By function and instruction.
  std::map<std::pair<std::size_t, std::uint32_t>, std::vector<Armed>> armed_;
  /// For `break_on_launch`, until a thread has come there.
  std::optional<Site> entry_;

  std::unique_ptr<Stepping> stepping_;
  /// Its thread has run since that was last asked.
  bool may_have_exited_ = false;
  /// For `finish`: the result, and its number in the history.
  std::string returned_;
  int result_number_ = 0;
  std::unique_ptr<Journey> journey_;
  /// The block and thread that the user was looking at last.
  std::optional<std::pair<Point, int>> focus_;
  std::optional<Point> last_block_;
  std::set<Point> begun_;
};

}  // namespace

std::unique_ptr<executor::LaunchDebugger> follow(Agent& agent, const executor::DebuggedKernel& kernel,
                                                 const executor::Launch& launch) {
  return std::make_unique<FollowedLaunch>(agent, kernel, launch);
}

}  // namespace ptxact::debugger
