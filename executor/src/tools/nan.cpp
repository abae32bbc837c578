// Finds the first instruction that makes a NaN or an infinity from finite operands.
#include <fmt/core.h>

#include <algorithm>
#include <ptxact/lookup.hpp>
#include <ptxact/tensor/matmul.hpp>

#include "instructions/instructions.hpp"
#include "tools.hpp"

namespace ptxact::executor {
namespace {

/// Ordered, so that the worst of some values is the greatest.
enum class Magnitude : std::uint8_t { finite, infinite, nan };

Magnitude magnitude_of(Type type, std::uint64_t bits) {
  if (!is_float(type) || format_of(type).is_finite(bits)) return Magnitude::finite;
  return format_of(type).is_nan(bits) ? Magnitude::nan : Magnitude::infinite;
}

/// False if every lane of every active thread is finite.
bool may_be_special(const BlockRegister& value, Shape shape, const Active& active) {
  if (value.linear || shape.type != Type::f32 || shape.lanes != 1 || !active.dense) return true;
  constexpr auto exponent = static_cast<std::uint32_t>(format_of(Type::f32).infinity());
  const std::span values(value.column.as<std::uint32_t>() + active.first, active.end - active.first);
  return std::ranges::any_of(values, [](std::uint32_t bits) { return (bits & exponent) == exponent; });
}

/// Whether the slot is a constant of the instruction, or has just been given one.
bool is_constant(const Block& block, const Step& step, Slot slot) {
  const Routine& routine = *block.scheduler.frame().routine;
  const auto is_literal = [&](Slot some) { return routine.slots[some].kind == SlotInfo::Kind::constant; };
  const Step& last = *std::prev(&step);
  return is_literal(slot) || (last.role == Role::compute && last.form == nullptr && last.reads.size() == 1 &&
                              last.writes[0] == slot && is_literal(last.reads[0]));
}

/// The addition that an atomic does, if it is on floating-point values.
struct AtomicFacts {
  explicit AtomicFacts(Site site) {
    const Opcode& opcode = *site.instruction->decoded;
    if (opcode.combining == Combining::add) sum = find_form(fmt::format("add.{}", opcode.type_name));
    if (sum && !is_float(sum->result.type)) sum.reset();
  }

  std::optional<Form> sum;
};

class NanFinder final : public Watcher {
 public:
  NanFinder() { wants_every_step = true; }

  /// The result may replace a source.
  void before(Block& block, const Step& step) override {
    if (!makes_floats(step) || std::ranges::find(step.reads, step.writes[0]) == step.reads.end()) return;
    const Column old = block.registers.column(step.writes[0]);
    replaced_.assign(old.data, old.data + old.width * block.grid.threads);
  }

  void after(Block& block, const Step& step, const ThreadSet& done) override {
    if (!makes_floats(step)) return;
    const Shape shape = step.form->result;
    const BlockRegister& result = block.registers[step.writes[0]];
    if (!may_be_special(result, shape, block.active())) return;
    done.for_each([&](int thread) {
      bool is_finite = true;
      for (int lane = 0; lane < shape.lanes; ++lane)
        is_finite &= magnitude_of(shape.type, shape.lane(result.at(thread), lane)) == Magnitude::finite;
      if (is_finite) return;
      std::array<std::uint64_t, max_sources> sources{};
      for (std::size_t i = 0; i < step.reads.size(); ++i) {
        const BlockRegister& value = block.registers[step.reads[i]];
        sources[i] = step.reads[i] == step.writes[0] ? Column{replaced_.data(), value.column.width}.get(thread)
                                                     : value.at(thread);
      }
      judge(block, thread, *step.form, std::span(sources).first(step.reads.size()), result.at(thread));
    });
  }

  void accessed(Block& block, int thread, const MemoryPlace& place, std::size_t size, Access /*access*/) override {
    const Step& step = block.step();
    if (step.role != Role::atomic) return;
    const std::optional<Form>& sum = atomics_.of(block).sum;
    if (!sum) return;
    const std::size_t each = size / (step.reads.size() - 1);
    for (std::size_t i = 1; i < step.reads.size(); ++i) {
      std::array<std::uint64_t, 2> sources{0, block.registers[step.reads[i]].at(thread)};
      load_strongly(reinterpret_cast<std::byte*>(sources.data()), place.host + (i - 1) * each, each);
      judge(block, thread, *sum, sources, evaluate_scalar(*sum, sources));
    }
  }

  /// The instruction will overwrite C, so the product is first made apart from it.
  void multiplying(const Warp& warp, int lane, const TensorForm& form, const TensorUnit& unit,
                   const Matrices& matrices) override {
    if (!is_float(form.accumulator)) return;
    const auto width = static_cast<std::size_t>(element_bytes(form.accumulator));
    product_.resize(matrices.m * matrices.n * width);
    Matrices apart = matrices;
    apart.d = product_.data();
    apart.d_row_stride = static_cast<std::ptrdiff_t>(matrices.n);
    multiply_tile(form, unit, apart);
    for (std::size_t i = 0; i < matrices.m * matrices.n; ++i) {
      const std::uint64_t result = Column{product_.data(), width}.get(i);
      if (magnitude_of(form.accumulator, result) != Magnitude::finite)
        judge_element(warp, lane, form, dot_operands(form, matrices, i / matrices.n, i % matrices.n), result,
                      fmt::format("row {} and column {} of the {} tile", i / matrices.n, i % matrices.n,
                                  form.op == TensorOp::tcgen05 ? "instruction's" : "warp's"));
    }
  }

 private:
  static bool makes_floats(const Step& step) { return step.form != nullptr && is_float(step.form->result.type); }

  void judge(const Block& block, int thread, const Form& form, std::span<const std::uint64_t> sources,
             std::uint64_t result) {
    const Step& step = block.step();
    for (int lane = 0; lane < form.result.lanes; ++lane) {
      const Magnitude made = magnitude_of(form.result.type, form.result.lane(result, lane));
      Magnitude given = Magnitude::finite;
      for (std::size_t i = 0; made != Magnitude::finite && i < sources.size(); ++i) {
        const Shape shape = form.source[i];
        for (int other = 0; other < shape.lanes; ++other) {
          if (shape.lanes == form.result.lanes && other != lane) continue;
          const Magnitude source = magnitude_of(shape.type, shape.lane(sources[i], other));
          // CUDA's logarithms make their NaN from a negative operand and a constant infinity.
          const bool is_ignored = made == Magnitude::nan && source == Magnitude::infinite && step.form != nullptr &&
                                  is_constant(block, step, step.reads[i]);
          if (!is_ignored) given = std::max(given, source);
        }
      }
      conclude(block, thread, form.name, given, made, [&] {
        std::string lines;
        for (std::size_t i = 0; i < sources.size(); ++i)
          lines += fmt::format("\n  {} = {}", "abcde"[i], decode(sources[i], form.source[i]));
        return fmt::format("{}\n  result = {}", lines, decode(result, form.result));
      });
    }
  }

  void judge_element(const Warp& warp, int lane, const TensorForm& form, const DotOperands& operands,
                     std::uint64_t result, const std::string& where) {
    Magnitude given = magnitude_of(form.accumulator, operands.c);
    if (given == Magnitude::nan) return;
    const auto for_each_element = [&](const auto& visit) {
      for (int i = 0; i < form.products(); ++i) visit("a", i, form.a, operands.a.get(form.a, i));
      for (int i = 0; i < form.k; ++i) visit("b", i, form.b, operands.b.get(form.b, i));
      for (int i = 0; i < form.scale_count; ++i) visit("scale_a", i, form.scale, (operands.scale_a >> (8 * i)) & 0xff);
      for (int i = 0; i < form.scale_count; ++i) visit("scale_b", i, form.scale, (operands.scale_b >> (8 * i)) & 0xff);
    };
    for_each_element(
        [&](const char*, int, Type type, std::uint64_t bits) { given = std::max(given, magnitude_of(type, bits)); });
    conclude(warp.block(), warp.thread(lane), form.name, given, magnitude_of(form.accumulator, result), [&] {
      std::string lines = "\n  for " + where;
      for_each_element([&](const char* name, int index, Type type, std::uint64_t bits) {
        lines += index == 0 ? fmt::format("\n  {} = ", name) : ", ";
        lines += decode(bits, {type, 1});
      });
      return fmt::format("{}\n  c = {}\n  result = {}", lines, decode(operands.c, {form.accumulator, 1}),
                         decode(result, {form.accumulator, 1}));
    });
  }

  /// Programs use infinities on purpose, so a NaN from one does not stop the launch. It gets a note.
  template <class Operands>
  void conclude(const Block& block, int thread, std::string_view name, Magnitude given, Magnitude made,
                const Operands& operands) {
    if (made <= given) return;
    if (given == Magnitude::finite) {
      block.fault(thread, FaultKind::trap,
                  fmt::format("{} made {} from finite operands{}", name,
                              made == Magnitude::nan ? "a NaN" : "an infinity", operands()));
    }
    const TextSink& trace = block.grid.launch.trace;
    if (!trace || !noted_.is_new({}, Site::of(block))) return;
    tell_once([&](std::string_view note) { trace(fmt::format("ptxact: note: {}{}\n", note, operands())); },
              fmt::format("{} made a NaN from an infinity", name), {{"run", block, thread, Site::of(block)}});
  }

  std::vector<std::byte> replaced_;
  std::vector<std::byte> product_;
  Sites<AtomicFacts> atomics_;
  Reported noted_;
};

}  // namespace

std::unique_ptr<Watcher> watch_for_nan() { return std::make_unique<NanFinder>(); }

}  // namespace ptxact::executor
