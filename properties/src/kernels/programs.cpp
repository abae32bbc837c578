#include "programs.hpp"

#include <fmt/format.h>

#include <bit>
#include <ptxact/lookup.hpp>
#include <random>

#include "writer.hpp"

namespace ptxact::properties::kernels {
namespace {

constexpr std::size_t deepest_nesting = 3;

struct FloatKind {
  std::string_view name;
  Class registers;
  int lowest_sm;
  bool can_flush;
  /// 1.1, 3, 1, -1, 2, 0.25 and 0, or about.
  std::array<std::uint64_t, 7> constants;
};

constexpr FloatKind float_kinds[] = {
    {"f32", {Type::f32, 32}, 0, true, {0x3F8CCCCD, 0x40400000, 0x3F800000, 0xBF800000, 0x40000000, 0x3E800000, 0}},
    {"f64",
     {Type::f64, 64},
     0,
     false,
     {0x3FF199999999999A, 0x4008000000000000, 0x3FF0000000000000, 0xBFF0000000000000, 0x4000000000000000,
      0x3FD0000000000000, 0}},
    {"f16", {Type::f16, 16}, 0, true, {0x3C66, 0x4200, 0x3C00, 0xBC00, 0x4000, 0x3400, 0}},
    {"f16x2", {Type::f16, 32}, 0, true, {0x3C663D33, 0x42004200, 0x3C003C00, 0xBC00BC00, 0x40004000, 0x34003400, 0}},
    {"bf16", {Type::bf16, 16}, 90, false, {0x3F8D, 0x4040, 0x3F80, 0xBF80, 0x4000, 0x3E80, 0}},
    {"bf16x2",
     {Type::bf16, 32},
     90,
     false,
     {0x3F8D3F93, 0x40404040, 0x3F803F80, 0xBF80BF80, 0x40004000, 0x3E803E80, 0}}};

class Author {
 public:
  Author(Theme theme, Chip chip) : theme_(theme), chip_(chip) {}

  KernelText write(const Script& script) {
    for (const Statement& statement : script) {
      out_.begin(statement);
      (this->*next_kind())();
    }
    return out_.finish();
  }

 private:
  using Kind = void (Author::*)();

  Kind next_kind() {
    struct Weights {
      Kind kind;
      std::array<std::size_t, std::size(theme_names)> by_theme;
    };
    static constexpr Weights table[] = {{&Author::sum_or_product, {44, 0, 30, 30, 24}},
                                        {&Author::copy_or_sign, {8, 0, 3, 3, 3}},
                                        {&Author::approximation, {4, 0, 1, 0, 2}},
                                        {&Author::catalogue_form, {0, 62, 2, 2, 12}},
                                        {&Author::selection, {2, 0, 3, 0, 2}},
                                        {&Author::change_format, {3, 0, 1, 1, 2}},
                                        {&Author::store, {3, 2, 3, 2, 2}},
                                        {&Author::branch, {0, 0, 6, 2, 3}},
                                        {&Author::loop, {0, 0, 4, 1, 2}},
                                        {&Author::close, {0, 0, 9, 4, 5}},
                                        {&Author::call, {0, 0, 2, 0, 1}},
                                        {&Author::local_memory, {0, 0, 0, 7, 2}},
                                        {&Author::shared_memory, {0, 0, 0, 4, 1}},
                                        {&Author::exchange, {0, 0, 0, 5, 2}},
                                        {&Author::matrix_product, {0, 0, 0, 3, 1}}};
    std::size_t choice = out_.choose(64);
    for (const Weights& row : table) {
      const std::size_t weight = row.by_theme[static_cast<std::size_t>(theme_)];
      if (choice < weight) return row.kind;
      choice -= weight;
    }
    return &Author::store;
  }

  std::string guard() { return fmt::format("@{}{} ", out_.one_of({"", "!"}), out_.source(predicate)); }

  void assign(const std::string& opcode, Class result, const std::vector<std::string>& sources) {
    if (!out_.is_new(sources)) return;
    bool is_set = false;
    // The predicate is chosen first, so that it cannot be the register that this makes.
    const std::string condition = out_.choose(3) == 2 ? guard() : "";
    const std::string destination = out_.destination(result, is_set);
    out_.line("{}{} {}, {};", is_set ? condition : "", opcode, destination, fmt::join(sources, ", "));
  }

  void change_format() {
    const FloatKind& kind = float_kinds[out_.choose(9) % std::size(float_kinds)];
    format_ = chip_.sm >= kind.lowest_sm ? &kind : &float_kinds[0];
    flushes_ = out_.choose(4) == 3;
  }

  std::string_view flushing() { return format_->can_flush && flushes_ != (out_.choose(16) == 15) ? ".ftz" : ""; }
  std::string bits() const { return fmt::format("b{}", format_->registers.bits); }

  /// A register, a constant, or a word of constant memory.
  std::string float_source(bool may_be_constant = true) {
    const std::size_t choice = may_be_constant ? out_.choose(48) : 0;
    if (choice < 39) return out_.source(format_->registers);
    std::string name = out_.temporary(format_->registers);
    if (choice < 46) out_.line("mov.{} {}, {:#x};", bits(), name, format_->constants[choice - 39]);
    if (choice >= 46) out_.line("ld.const.{} {}, [table+{}];", bits(), name, 8 * (choice - 46));
    return name;
  }

  void sum_or_product() {
    const std::string_view name = out_.one_of({"mul", "add", "mul", "sub", "add"});
    const std::string a = float_source(false);
    const std::string b = float_source();
    const std::size_t variant = out_.choose(16);
    const std::string opcode = fmt::format("{}{}{}{}.{}", name, variant == 15 ? ".rn" : "", flushing(),
                                           variant == 14 && format_->can_flush ? ".sat" : "", format_->name);
    assign(opcode, format_->registers, variant % 2 == 0 ? std::vector{a, b} : std::vector{b, a});
  }

  void copy_or_sign() {
    const std::string_view name = out_.one_of({"neg", "mov", "neg", "abs"});
    const std::string opcode =
        name == "mov" ? fmt::format("mov.{}", bits()) : fmt::format("{}{}.{}", name, flushing(), format_->name);
    assign(opcode, format_->registers, {float_source(false)});
  }

  void approximation() {
    const FloatKind* const format = std::exchange(format_, &float_kinds[0]);
    const std::string_view name =
        out_.one_of({"div.full", "div.approx", "rcp.approx", "ex2.approx", "rsqrt.approx", "div.rn"});
    std::vector sources{float_source()};
    if (name.starts_with("div")) sources.push_back(float_source());
    assign(fmt::format("{}{}.f32", name, flushing()), single, sources);
    format_ = format;
  }

  void selection() {
    const std::vector sources{float_source(false), float_source()};
    const std::string type = format_->name == "f32" ? "f32" : bits();
    if (out_.choose(2) == 0)
      return assign(fmt::format("selp.{}", type), format_->registers, {sources[0], sources[1], out_.source(predicate)});
    if (format_->name.ends_with("x2")) return;
    assign(fmt::format("setp.{}.{}", out_.one_of({"lt", "geu"}), format_->name), predicate, sources);
  }

  static Class class_of(Shape shape) {
    if (shape.type == Type::pred) return predicate;
    return {is_float(shape.type) ? shape.type : Type::b32, std::max(shape.bits(), 16)};
  }

  /// Whether PTX spells the form as its name and then one register for each operand.
  bool is_written_plainly(const Form& form) const {
    const std::string_view name = form.name;
    const bool is_e2m1 = name.find("e2m1") != std::string_view::npos;
    // Beside a bf16, ptxas takes an 8-bit integer only in a register of 8 bits.
    const bool needs_byte = is_e2m1 || (name.find("bf16") != std::string_view::npos &&
                                        std::min(form.result.bits(), form.source[0].bits()) == 8);
    const bool has_odd_operands = name.starts_with("lop3") || name.starts_with("min3") || name.starts_with("max3") ||
                                  form.feed == Feed::packed_with_random || needs_byte;
    return !has_odd_operands && includes(target_of(chip_), form.lowest_target) && !refusal_on(form, chip_);
  }

  void catalogue_form() {
    // The family comes first, or conversions would crowd out the rest.
    const std::span<const Form> forms = all_forms();
    const auto family = static_cast<Family>(out_.choose(static_cast<std::size_t>(Family::video) + 1));
    std::vector<const Form*> members;
    for (const Form& form : forms) {
      if (form.family == family && form.lowest_target.isa == 0) members.push_back(&form);
    }
    if (members.empty()) return;
    const Form& form = *out_.choose_from(members);
    if (!is_written_plainly(form)) return;
    std::vector<std::string> sources;
    for (const Shape shape : std::span(form.source).first(form.source_count)) {
      const std::string source = out_.source(class_of(shape));
      sources.push_back(shape.type == Type::f64 ? out_.settled(source) : source);
    }
    if (out_.is_new(sources))
      out_.line("{} {}, {};", form.name, out_.fresh(class_of(form.result)), fmt::join(sources, ", "));
  }

  void store() {
    const std::string value = out_.source(format_->registers);
    out_.store(format_->registers, value, out_.choose(2) == 1 ? guard() : "");
  }

  void branch() {
    if (out_.depth() == deepest_nesting) return;
    const bool diverges = out_.choose(3) != 2;
    const std::string skip = out_.label();
    if (diverges) {
      out_.line("{}bra {};", guard(), skip);
    } else {
      out_.line("ld.const.u8 {0}, [table+{1}]; setp.gt.u32 {2}, {0}, 0x50; @{2} bra {3};", out_.temporary(word),
                uniform_branches_++ % 16, out_.temporary(predicate), skip);
    }
    if (out_.choose(2) == 0) return out_.open({skip + ":", "", diverges});
    const std::string end = out_.label();
    out_.open({end + ":", fmt::format("bra {}; {}:", end, skip), diverges});
  }

  void loop() {
    if (out_.depth() == deepest_nesting) return;
    const std::string_view trips = out_.one_of({"3", "few", "trips"});
    const std::string counter = out_.temporary(word);
    const std::string again = out_.temporary(predicate);
    const std::string top = out_.label();
    out_.line("mov.u32 {}, 0; {}: .pragma \"nounroll\";", counter, top);
    out_.open({fmt::format("add.u32 {0}, {0}, 1; setp.lt.u32 {1}, {0}, {2}; @{1} bra {3};", counter, again, trips, top),
               "", trips == "few"});
  }

  void close() { out_.close(); }

  void call() {
    const std::string a = out_.source(single);
    const std::string b = out_.source(single);
    const std::string result = out_.fresh(single);
    out_.line(
        "{{ .param .b32 x, y, z; st.param.b32 [x], {}; st.param.b32 [y], {}; call (z), {}, (x, y); ld.param.b32 {}, "
        "[z]; }}",
        a, b, out_.one_of({"product", "polynomial"}), result);
    out_.store(single, result);
  }

  void local_memory() {
    const std::size_t slot = out_.choose(4);
    if (!has_slot_[slot] && out_.depth() > 0) return;
    if (!std::exchange(has_slot_[slot], true) || out_.choose(2) == 0) {
      return out_.line("st.local.b32 [slots+{}], {};", 4 * slot, out_.source(single));
    }
    const bool is_indexed = has_slot_[0] && has_slot_[1] && out_.choose(2) == 1;
    if (!is_indexed) return out_.line("ld.local.b32 {}, [slots+{}];", out_.fresh(single), 4 * slot);
    out_.line("mov.u64 {0}, slots; and.b32 {1}, tid, 4; mad.wide.u32 {2}, {1}, 1, {0}; ld.local.b32 {3}, [{2}];",
              out_.temporary(double_word), out_.temporary(word), out_.temporary(double_word), out_.fresh(single));
  }

  void shared_memory() {
    if (!out_.converged()) return;
    out_.line("mov.u32 {0}, board; mad.lo.u32 {1}, tid, 4, {0}; st.shared.b32 [{1}], {2}; bar.sync 0;",
              out_.temporary(word), out_.temporary(word), out_.source(single));
    out_.line(
        "xor.b32 {0}, tid, {1}; mov.u32 {2}, board; mad.lo.u32 {0}, {0}, 4, {2}; ld.shared.b32 {3}, [{0}]; bar.sync 0;",
        out_.temporary(word), 1 + out_.choose(block_threads - 1), out_.temporary(word), out_.fresh(single));
  }

  void exchange() {
    if (!out_.converged()) return;
    const std::string_view mode = out_.one_of({"bfly", "idx", "up", "down", "ballot"});
    const std::string value = out_.source(mode == "ballot" ? predicate : single);
    if (mode == "ballot") return out_.line("vote.sync.ballot.b32 {}, {}, -1;", out_.fresh(word), value);
    const std::size_t segments = out_.choose(2) == 0 ? 0 : 0x1800;
    out_.line("shfl.sync.{}.b32 {}, {}, {}, {:#x}, -1;", mode, out_.fresh(single), value, 1 + out_.choose(31),
              segments | (mode == "up" ? 0 : 31));
  }

  void matrix_product() {
    if (!out_.converged() || chip_.sm < 80) return;
    constexpr std::pair<std::string_view, Type> forms[] = {{"m16n8k8.row.col.f32.f16.f16.f32", Type::f16},
                                                           {"m16n8k8.row.col.f32.bf16.bf16.f32", Type::bf16},
                                                           {"m16n8k4.row.col.f32.tf32.tf32.f32", Type::tf32},
                                                           {"m16n8k16.row.col.s32.s8.u8.s32", Type::b32}};
    const auto [form, input] = out_.choose_from(forms);
    const Class sums = input == Type::b32 ? word : single;
    std::array<std::string, 11> names;
    for (std::size_t i = 0; i < names.size(); ++i)
      names[i] = i < 7 ? out_.source(i < 3 ? Class{input, 32} : sums) : out_.fresh(sums);
    const std::span all(names);
    out_.line("bar.warp.sync -1; mma.sync.aligned.{} {{{}}}, {{{}}}, {{{}}}, {{{}}};", form,
              fmt::join(all.subspan(7), ", "), fmt::join(all.first(2), ", "), names[2],
              fmt::join(all.subspan(3, 4), ", "));
    out_.store(sums, names.back());
  }

  Theme theme_;
  Chip chip_;
  Writer out_;
  const FloatKind* format_ = &float_kinds[0];
  unsigned uniform_branches_ = 0;
  bool flushes_ = false;
  std::array<bool, 4> has_slot_{};
};

}  // namespace

KernelText write_program(const Script& script, Theme theme, Chip chip) { return Author(theme, chip).write(script); }

std::string input_line(const std::string& name, const std::string& spare, std::size_t column) {
  const char kind = name.front();
  const std::string load = fmt::format("ld.volatile.global.b{} {}, [in+{}];",
                                       kind == 'h'   ? 16
                                       : kind == 'd' ? 64
                                                     : 32,
                                       kind == 'p' ? spare : name, column % input_columns * column_bytes);
  return kind == 'p' ? fmt::format("{} setp.lt.s32 {}, {}, 0;", load, name, spare) : load;
}

std::string module_text(std::string_view header, std::span<const KernelText> kernels) {
  std::string text = fmt::format(R"({}
.const .align 8 .b64 table[3] = {{0x3FD53F933FA53DD3, 0xC0213F8D40313C66, 2}};
.func (.param .b32 z) product(.param .b32 x, .param .b32 y) {{
.reg .b32 a, b; ld.param.b32 a, [x]; ld.param.b32 b, [y]; mul.f32 a, a, b; st.param.b32 [z], a; ret; }}
.func (.param .b32 z) polynomial(.param .b32 x, .param .b32 y) {{
.reg .b32 a, b, c; ld.param.b32 a, [x]; ld.param.b32 b, [y]; mul.f32 c, a, b; add.f32 c, c, a; st.param.b32 [z], c; ret; }}
)",
                                 header);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    text += fmt::format(R"(.visible .entry k{}(.param .u64 input, .param .u64 output) {{
.reg .pred p<9999>; .reg .b16 h<9999>; .reg .b32 tid, few, trips, r<9999>; .reg .b64 in, out, d<9999>;
.local .b32 slots[4]; .shared .b32 board[{}];
mov.u32 tid, %tid.x; and.b32 few, tid, 3; ld.const.b32 trips, [table+16];
ld.param.u64 in, [input]; mad.wide.u32 in, tid, 8, in; ld.param.u64 out, [output]; mad.wide.u32 out, tid, 8, out;
{}ret;
}}
)",
                        i, block_threads, kernels[i].body);
  }
  return text;
}

const std::vector<std::uint64_t>& program_input() {
  static const std::vector<std::uint64_t> words = [] {
    constexpr std::uint64_t specials[] = {0,      0x8000, 0x7F80, 0xFF80, 0x7C00, 0x7FF0,
                                          0xFFFF, 0x7FA1, 0x0001, 0x0080, 0x7E81, 0x3F80};
    std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): recordings rest on these very words.
    std::vector<std::uint64_t> made(std::size_t{input_columns} * block_threads);
    for (std::size_t i = 0; i < made.size(); ++i) {
      const std::size_t thread = i % block_threads;
      for (int shift = 0; shift < 64; shift += 16) {
        const std::uint64_t bits = random() & 0xFFFF;
        const std::uint64_t near_one = (bits & 0x8000) | (0x3F00 + bits % 0x200);
        const std::uint64_t special = bits % 3 == 0 ? 0 : specials[bits / 3 % std::size(specials)];
        made[i] |= (thread < 32 ? near_one : thread < 44 ? bits : special) << shift;
      }
    }
    return made;
  }();
  return words;
}

}  // namespace ptxact::properties::kernels
