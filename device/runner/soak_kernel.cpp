#include <fmt/format.h>

#include <algorithm>
#include <ptxact/gpu/soak_kernel.hpp>
#include <ptxact/gpu/twin_ptx.hpp>
#include <ptxact/tensor/lookup.hpp>

namespace ptxact::gpu {
namespace {

/// Compares `%got<count>` with `%want<count>`. The place of register `i` is `%place` plus `i` times `place_step`.
std::string comparison(int count, int bits, std::uint32_t place_step) {
  const auto widened = [bits](const std::string& name) {
    return fmt::format("{} %wide, {};", bits == 64 ? "mov.b64" : "cvt.u64.u32", name);
  };
  std::string text = fmt::format(
      ".reg .b{0} %bits, %differs<2>; {1} %bits, %flip; xor.b{0} %got0, %got0, %bits; mov.u32 %flip, 0;\n"
      "mov.b{0} %differs0, 0; mov.b{0} %differs1, 0;\n",
      bits, bits == 64 ? "cvt.u64.u32" : "mov.b32");
  // One chain of predicates would take longer than the products do.
  for (int i = 0; i < count; ++i) {
    text +=
        fmt::format("xor.b{0} %bits, %got{1}, %want{1}; or.b{0} %differs{2}, %differs{2}, %bits;\n", bits, i, i % 2);
  }
  text += fmt::format(
      "or.b{0} %bits, %differs0, %differs1; setp.ne.b{0} %p, %bits, 0;\n"
      "vote.sync.any.pred %p, %p, 0xffffffff; @!%p bra.uni agreed;\n",
      bits);
  // The `selp` keeps the assembler from holding each difference above in a register for this rare path.
  for (int i = 0; i < count; ++i) {
    text += fmt::format(
        "setp.ne.b{0} %p, %got{1}, %want{1}; selp.b{0} %bits, %got{1}, %want{1}, %p; xor.b{0} %bits, %bits, %want{1};\n"
        "{2} or.b64 %flipped, %flipped, %wide;\n"
        "setp.eq.and.u32 %q, %wrong, 0, %p; @%p add.u32 %wrong, %wrong, 1; {3}\n"
        "@%q mov.b64 %first_bits, %wide; @%q add.u32 %first_place, %place, {4};\n",
        bits, i, widened("%bits"), widened(fmt::format("%got{}", i)), i * place_step);
  }
  return text + "setp.eq.u32 %q, %wrong, 0; setp.eq.and.u32 %q, %first_on, -1, !%q; @%q mov.u32 %first_on, %smid;\n" +
         "agreed:\n";
}

std::string from_word(Shape shape, const std::string& to, const std::string& word) {
  if (shape.type == Type::pred) return fmt::format("and.b32 %x, {}, 1; setp.ne.u32 {}, %x, 0; ", word, to);
  return fmt::format(fmt::runtime(shape.bits() < 32 ? "cvt.u{}.u32 {}, {}; " : "mov.b{} {}, {}; "), shape.bits(), to,
                     word);
}

std::string to_word(Shape shape, const std::string& word) {
  if (shape.type == Type::pred) return fmt::format("selp.u32 {}, 1, 0, d;", word);
  return fmt::format(fmt::runtime(shape.bits() < 32 ? "cvt.u32.u{} {}, d;" : "mov.b{} {}, d;"), shape.bits(), word);
}

int word_bits(Shape shape) { return static_cast<int>(8 * soak_word_bytes(shape)); }

std::string list(const char* name, int first, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format("{}%{}{}", i == 0 ? "{" : ", ", name, first + i);
  return text + "}";
}

TensorForm at_full_rate(const TensorForm& form) {
  if (form.op != TensorOp::wgmma) return form;
  std::string name = form.name;
  const std::string shape = fmt::format("m64n{}k", form.n);
  return parse_tensor_form(name.replace(name.find(shape), shape.size(), "m64n64k"));
}

std::string half_text(const SoakLoop& loop, int half) {
  std::string text = fmt::format("{{\nld.param.u64 %data, [data{}]; cvta.to.global.u64 %data, %data;\n", half);
  const auto load = [&](const char* name, std::size_t offset) {
    text += fmt::format("ld.global.u32 {}, [%orders + {}]; ", name, (half * sizeof(SoakOrder)) + offset);
  };
  load("%rounds", offsetof(SoakOrder, rounds));
  load("%zero", offsetof(SoakOrder, zero));
  load("%planted_round", offsetof(SoakOrder, first_planted_round));
  load("%period", offsetof(SoakOrder, planted_period));
  load("%planted", offsetof(SoakOrder, planted_bits));
  load("%x", offsetof(SoakOrder, planted_multiprocessor));
  load("%y", offsetof(SoakOrder, planted_thread));
  return text + fmt::format(
                    "\nsetp.eq.u32 %p, %x, %began_on; setp.eq.or.u32 %p, %x, -1, %p; setp.eq.and.u32 %p, %y, %t, %p;\n"
                    "selp.u32 %planted, %planted, 0, %p;\n{}"
                    "again: .pragma \"nounroll\";\n"
                    "setp.eq.u32 %p, %round, %planted_round; selp.u32 %flip, %planted, 0, %p;\n"
                    "@%p add.u32 %planted_round, %planted_round, %period;\n{}"
                    "add.u32 %round, %round, 1; setp.lt.u32 %p, %round, %rounds; @%p bra.uni again;\n}}\n",
                    loop.setup, loop.round);
}

}  // namespace

SoakLoop soak_loop(const Form& form) {
  // Operands stay in registers for several repeats, since memory cannot feed the units at their own rate.
  constexpr int held = 8;
  constexpr int repeats = 16;
  SoakLoop loop{.results = held * repeats};
  const int result_bits = word_bits(form.result);
  loop.setup = fmt::format(".reg .b{} %got<{}>; .reg .b{} %nothing; {} %nothing, %zero;\n", result_bits, held,
                           word_bits(form.source[0]), word_bits(form.source[0]) == 64 ? "cvt.u64.u32" : "mov.b32");
  loop.round =
      fmt::format("mov.u32 %x, %ctaid.x; add.u32 %x, %x, %round; mad.lo.u32 %x, %x, {}, %t; and.b32 %place, %x, {};\n",
                  held * soak_threads, soak_cases - 1);
  std::size_t column = 0;
  for (int s = 0; s <= form.source_count; ++s) {
    const Shape shape = s < form.source_count ? form.source[s] : form.result;
    const std::string name = s < form.source_count ? fmt::format("%source{}_", s) : "%want";
    const std::size_t bytes = soak_word_bytes(shape);
    loop.setup += fmt::format(".reg .b{} {}<{}>;\n", 8 * bytes, name, held);
    loop.round += fmt::format("mad.wide.u32 %wide, %place, {}, %data;\n", bytes);
    for (int i = 0; i < held; ++i) {
      loop.round +=
          fmt::format("ld.global.b{} {}{}, [%wide + {}];\n", 8 * bytes, name, i, column + (bytes * i * soak_threads));
    }
    column += soak_cases * bytes;
  }
  loop.round += "mov.u32 %y, 0;\nrepeat: .pragma \"nounroll\";\n";
  for (int i = 0; i < held; ++i) {
    loop.round += fmt::format("{{ {0}add.u{1} %source0_{2}, %source0_{2}, %nothing; ", register_declarations(form),
                              word_bits(form.source[0]), i);
    for (int s = 0; s < form.source_count; ++s)
      loop.round += from_word(form.source[s], fmt::format("s{}", s), fmt::format("%source{}_{}", s, i));
    loop.round += fmt::format("{} {} }}\n", instruction_text(form), to_word(form.result, fmt::format("%got{}", i)));
  }
  loop.round += comparison(held, result_bits, soak_threads) +
                fmt::format("add.u32 %y, %y, 1; setp.lt.u32 %p, %y, {}; @%p bra.uni repeat;\n", repeats);
  return loop;
}

TensorChains::TensorChains(const TensorForm& form)
    : twin_(at_full_rate(form)), interleaved_(form.op == TensorOp::mma ? 2 : 1) {
  // Every A, and every B of `mma`, stays in registers.
  constexpr int most_tiles = 8;
  constexpr int bits_for_operands = 64 * 32;
  const int tile_bits = (twin_.a_.count + twin_.b_.count) * register_bits(form);
  length_ = std::min(most_tiles, bits_for_operands / tile_bits) / interleaved_;
}

std::string TensorChains::setup(int half) const {
  const int bits = register_bits(form());
  const int tiles = interleaved_ * length_;
  const std::size_t tile_bytes = twin_.image_start_ + twin_.image_bytes_;
  std::string text = fmt::format(
      ".reg .b{0} %got<{1}>, %nothing; {2} %nothing, %zero; mov.u32 %place, 0;\n"
      "and.b32 %x, %t, {3}; mad.wide.u32 %wide, %x, {4}, %data;\n",
      bits, interleaved_ * twin_.c_.count, bits == 64 ? "cvt.u64.u32" : "mov.b32", twin_.threads() - 1, bits / 8);
  const auto load = [&](const char* name, const TensorTwin::Registers& registers, int of_tiles) {
    const int count = of_tiles * registers.count;
    if (count != 0) text += fmt::format(".reg .b{} %{}<{}>;\n", bits, name, count);
    for (int i = 0; i < count; ++i) {
      text +=
          fmt::format("ld.global.b{} %{}{}, [%wide + {}];\n", bits, name, i,
                      (i / registers.count * tile_bytes) + registers.start + (i % registers.count * registers.stride));
    }
  };
  load("a", twin_.a_, tiles);
  load("b", twin_.b_, tiles);
  load("want", twin_.c_, interleaved_);
  if (form().op != TensorOp::wgmma) return text;

  for (int i = 0; i < twin_.c_.count; ++i) text += fmt::format("mov.b32 %got{}, 0; ", i);
  text += fmt::format(
      "\n.shared .align 128 .b8 images{0}[{1}]; .reg .b64 %first_b, %b;\n"
      "mov.u32 %y, images{0}; bfe.u32 %x, %y, 4, 14; cvt.u64.u32 %first_b, %x; or.b64 %first_b, %first_b, {2:#x};\n"
      "mad.lo.u32 %y, %t, 4, %y; mad.wide.u32 %wide, %t, 4, %data;\n",
      half, tiles * twin_.image_bytes_, (128 / 16 << 16) | (8 * twin_.line_bytes(true) / 16 << 32));
  for (std::size_t at = 0; at < tiles * twin_.image_bytes_; at += std::size_t{4} * soak_threads) {
    text += fmt::format("ld.global.b32 %x, [%wide + {}]; st.shared.b32 [%y + {}], %x;\n",
                        (at / twin_.image_bytes_ * tile_bytes) + twin_.image_start_ + (at % twin_.image_bytes_), at);
  }
  return text + fmt::format("fence.proxy.async; bar.sync {}, {};\n", 1 + half, soak_threads);
}

std::string TensorChains::instruction(int tile) const {
  const int accumulators = twin_.c_.count;
  const std::string d = list("got", tile % interleaved_ * accumulators, accumulators);
  const std::string a = list("a", tile * twin_.a_.count, twin_.a_.count);
  const bool is_first = tile < interleaved_;
  if (form().op == TensorOp::wgmma) {
    const char* const immediates = lane_bits(form().a) == 16 ? ", 1, 1, 0" : ", 1, 1";
    return fmt::format("add.u64 %b, %first_b, {}; {} {}, {}, %b, {}{};\n", tile * twin_.image_bytes_ / 16, form().name,
                       d, a, is_first ? 0 : 1, is_float(form().a) ? immediates : "");
  }
  std::string text;
  if (is_first) {
    const int bits = register_bits(form());
    text = fmt::format("add.u{0} %a{1}, %a{1}, %nothing; ", bits, tile * twin_.a_.count);
    for (int i = 0; i < accumulators; ++i) text += fmt::format("mov.b{} %got{}, 0; ", bits, (tile * accumulators) + i);
  }
  return text +
         fmt::format("{0} {1}, {2}, {3}, {1};\n", form().name, d, a, list("b", tile * twin_.b_.count, twin_.b_.count));
}

SoakLoop TensorChains::loop(int half) const {
  std::string round;
  for (int tile = 0; tile < interleaved_ * length_; ++tile) round += instruction(tile);
  if (form().op == TensorOp::wgmma)
    round =
        "wgmma.fence.sync.aligned;\n" + round + "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n";
  const int results = interleaved_ * twin_.c_.count;
  return {setup(half), round + comparison(results, register_bits(form()), 1), static_cast<std::uint32_t>(results)};
}

std::string soak_kernel(const std::array<SoakLoop, 2>& halves) {
  std::string text = fmt::format(
      ".visible .entry {0}(.param .u64 orders, .param .u64 data0, .param .u64 data1, .param .u64 tallies)\n"
      ".maxntid {1}, 1, 1 .minnctapersm 1 {{\n"
      ".reg .pred %p, %q; .reg .b64 %orders, %data, %wide, %cycles, %flipped, %first_bits;\n"
      ".reg .b32 %t, %x, %y, %round, %rounds, %zero, %flip, %planted, %planted_round, %period, %place, %wrong,\n"
      "  %first_place, %first_on, %began_on;\n"
      "ld.param.u64 %orders, [orders]; cvta.to.global.u64 %orders, %orders;\n"
      "mov.u32 %round, 0; mov.u32 %wrong, 0; mov.u32 %first_place, 0; mov.u32 %first_on, -1;\n"
      "mov.u64 %flipped, 0; mov.u64 %first_bits, 0; mov.u32 %began_on, %smid; mov.u64 %cycles, %clock64;\n"
      "mov.u32 %x, %tid.x; and.b32 %t, %x, {2}; setp.ne.u32 %p, %x, %t; @%p bra.uni second_half;\n"
      "{3}bra.uni finish;\nsecond_half:\n{4}finish:\n"
      "mov.u64 %wide, %clock64; sub.u64 %cycles, %wide, %cycles;\n"
      "mov.u32 %x, %smid; setp.eq.u32 %p, %x, %began_on; selp.u32 %began_on, %x, -1, %p;\n"
      "mov.u32 %x, %ctaid.x; mov.u32 %y, %tid.x; mad.lo.u32 %x, %x, {1}, %y;\n"
      "ld.param.u64 %data, [tallies]; cvta.to.global.u64 %data, %data; mad.wide.u32 %data, %x, {5}, %data;\n",
      soak_kernel_name, 2 * soak_threads, soak_threads - 1, half_text(halves[0], 0), half_text(halves[1], 1),
      sizeof(SoakTally));
  const auto store = [&](int bits, std::size_t offset, const char* name) {
    text += fmt::format("st.global.b{} [%data + {}], {};\n", bits, offset, name);
  };
  store(64, offsetof(SoakTally, cycles), "%cycles");
  store(64, offsetof(SoakTally, flipped), "%flipped");
  store(64, offsetof(SoakTally, first_wrong_bits), "%first_bits");
  store(32, offsetof(SoakTally, first_wrong_place), "%first_place");
  store(32, offsetof(SoakTally, first_wrong_multiprocessor), "%first_on");
  store(32, offsetof(SoakTally, wrong), "%wrong");
  store(32, offsetof(SoakTally, rounds), "%round");
  store(32, offsetof(SoakTally, multiprocessor), "%began_on");
  return text + "ret;\n}\n";
}

}  // namespace ptxact::gpu
