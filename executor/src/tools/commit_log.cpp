// Writes what every thread reads and writes at each instruction, as JSON Lines. PTX's names need no escaping.
#include "commit_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "isa/opcode.hpp"
#include "tools.hpp"

namespace ptxact::executor {
namespace {

std::string json_of(Dim3 point) { return fmt::format("[{},{},{}]", point.x, point.y, point.z); }

void add_registers(const Operand& operand, std::vector<Slot>& slots) {
  if (operand.is(Operand::Kind::reg) && std::ranges::find(slots, operand.index) == slots.end())
    slots.push_back(operand.index);
  for (const Operand& element : operand.elements) add_registers(element, slots);
}

/// A register's slot is its index, since no slots are shared in such a launch.
class CommitLog final : public Watcher {
 public:
  explicit CommitLog(const Cluster& cluster) : cluster_(cluster), grid_(cluster.grid) { wants_every_step = true; }

  void start() override {
    if (cluster_.index != 0) return;
    text_ = fmt::format(R"({{"format-version":1,"launch":{},"kernel":"{}","grid":{},"block":{}}})", grid_.launch.number,
                        grid_.kernel.name, json_of(grid_.size), json_of(grid_.launch.block));
    text_ += '\n';
  }

  void stop() override {
    for (auto& [thread, line] : open_) finish(line, R"(,"unfinished":true)");
    open_.clear();
    flush();
  }

  void before(Block& block, const Step& step) override {
    if (step.instruction == nullptr) return;
    routine_ = block.scheduler.frame().routine;
    if (&step != routine_->steps.data() && (&step - 1)->instruction == step.instruction) return;
    const Instruction& instruction = *step.instruction;
    std::vector<Slot> sources;
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      if (role_of(instruction, i) != OperandRole::result) add_registers(instruction.operands[i], sources);
    }
    const std::string what = fmt::format(R"("line":{},"instruction":"{}")", instruction.position.line,
                                         to_text(instruction, *routine_->function, *routine_->module));
    const Dim3 size = grid_.launch.block;
    block.scheduler.running().set.for_each([&](int thread) {
      const auto [entry, is_new] = open_.try_emplace(cluster_thread(block, thread));
      Line& line = entry->second;
      if (!is_new && line.instruction == &instruction) return;  // It had to wait, and tries again.
      if (!is_new) finish(line);
      const auto number = static_cast<std::uint32_t>(thread);
      line = {&instruction,
              fmt::format(R"({{"launch":{},"block":{},"thread":{},{})", grid_.launch.number, json_of(block.index),
                          json_of({number % size.x, number / size.x % size.y, number / (size.x * size.y)}), what)};
      if (!block.active().set.has(thread)) {
        text_ += line.start + R"(,"skipped":true})" + '\n';
        open_.erase(entry);
        return;
      }
      for (const Slot slot : sources) line.reads.push_back(member(block, slot, thread));
    });
    flush();
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (step.instruction == nullptr) return;
    const bool is_last = &step == &routine_->steps.back() || (&step + 1)->instruction != step.instruction;
    done.for_each([&](int thread) {
      const auto entry = open_.find(cluster_thread(block, thread));
      if (entry == open_.end()) return;
      for (const Slot slot : step.writes) {
        if (slot < routine_->function->registers.size()) entry->second.writes[slot] = member(block, slot, thread);
      }
      if (!is_last && step.control == Control::next) return;
      finish(entry->second);
      open_.erase(entry);
    });
    flush();
  }

 private:
  struct Line {
    const Instruction* instruction = nullptr;
    std::string start;
    std::vector<std::string> reads;
    std::map<Slot, std::string> writes;
  };

  std::string member(const Block& block, Slot slot, int thread) const {
    const Register& named = routine_->function->registers[slot];
    if (named.type.bits > 64) return fmt::format(R"("{}":null)", named.name);
    const std::uint64_t bits = block.registers[slot].at(thread);
    if (named.type.bits == 1) return fmt::format(R"("{}":{})", named.name, (bits & 1) != 0);
    return fmt::format(R"("{}":"0x{:0{}x}")", named.name, bits & low_bits(named.type.bits), named.type.bits / 4);
  }

  void finish(const Line& line, std::string_view remark = "") {
    text_ += fmt::format(R"({},"reads":{{{}}},"writes":{{{}}}{}}})", line.start, fmt::join(line.reads, ","),
                         fmt::join(line.writes | std::views::values, ","), remark);
    text_ += '\n';
  }

  void flush() {
    const std::scoped_lock lock(grid_.mutex);
    if (!text_.empty()) grid_.launch.trace(std::exchange(text_, {}));
  }

  const Cluster& cluster_;
  const Grid& grid_;
  /// That of the current step, which a call or a return leaves.
  const Routine* routine_ = nullptr;
  /// The instruction that each thread of the cluster is in the middle of.
  std::map<std::size_t, Line> open_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Watcher> log_commits(const Cluster& cluster) { return std::make_unique<CommitLog>(cluster); }

}  // namespace ptxact::executor
