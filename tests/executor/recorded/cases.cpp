#include "cases.hpp"

#include <fmt/core.h>

#include <random>

namespace ptxact::recorded {
namespace {

constexpr std::uint64_t fnv_basis = 0xCBF29CE484222325;
constexpr std::uint64_t fnv_prime = 0x100000001B3;

std::uint64_t special_word(std::uint64_t random, int bits) {
  const int fraction_bits = bits == 64 ? 52 : bits == 32 ? 23 : 10;
  const std::uint64_t fraction = (std::uint64_t{1} << fraction_bits) - 1;
  const std::uint64_t sign = std::uint64_t{1} << (bits - 1);
  std::uint64_t word = 0;
  for (int shift = 0; shift < 64; shift += bits) {
    const std::uint64_t lane = random >> shift;
    const bool has_fraction = (lane & 6) != 0;
    word |= ((lane & sign) | ((lane & 1) != 0 ? sign - 1 - fraction : 0) | (has_fraction ? lane & fraction : 0))
            << shift;
  }
  return word;
}

std::vector<std::uint64_t> words_of(const Fill& fill, const std::string& label) {
  std::uint64_t seed = fnv_basis;
  for (const char c : label) seed = (seed ^ static_cast<unsigned char>(c)) * fnv_prime;
  std::mt19937_64 random(seed);
  std::vector<std::uint64_t> words(buffer_bytes / 8);
  for (std::uint64_t& word : words) {
    word = (random() & fill.keep) | fill.set;
    if (fill.special_bits != 0 && random() % 4 == 0) word = special_word(random(), fill.special_bits);
  }
  return words;
}

std::string copy_loop(const char* label, bool to_shared) {
  return fmt::format(R"(
    shl.b32 i, tid, 4;
    {0}: .pragma "nounroll";
    mad.lo.u32 j, block, {1}, i; cvt.u64.u32 at, j; add.u64 at, at, {2}; add.u32 j, shared, i;
    ld{3}.v4.b32 {{t0, t1, t2, t3}}, [{4}]; st{5}.v4.b32 [{6}], {{t0, t1, t2, t3}};
    mad.lo.u32 i, threads, 16, i; setp.lt.u32 p, i, 32768; @p bra {0};)",
                     label, buffer_bytes / 2, to_shared ? "in" : "out", to_shared ? "" : ".shared",
                     to_shared ? "at" : "j", to_shared ? ".shared" : "", to_shared ? "j" : "at");
}

std::string transfer(bool loads, char name, int count, const std::string& base, int offset, int bits) {
  std::string text = fmt::format("mad.wide.u32 at, tid, {}, {};\n", bits / 8, base);
  for (int r = 0; r < count; ++r) {
    text += loads ? fmt::format("ld.b{} {}{}, [at+{}];", bits, name, r, offset)
                  : fmt::format("st.b{} [at+{}], {}{};", bits, offset, name, r);
    text += fmt::format(" mad.wide.u32 at, threads, {}, at;\n", bits / 8);
  }
  return text;
}

}  // namespace

Fill tame(std::string_view type) {
  if (type == "f16") return {0x87FF87FF87FF87FF, 0x3800380038003800};
  if (type == "bf16") return {0x81FF81FF81FF81FF, 0x3E003E003E003E00};
  if (type == "f32" || type == "tf32") return {0x81FFFFFF81FFFFFF, 0x3E0000003E000000};
  if (type == "f64") return {0x803FFFFFFFFFFFFF, 0x3FC0000000000000};
  if (type.starts_with('e')) return {0x8F8F8F8F8F8F8F8F, 0x3030303030303030};
  return {};
}

std::string Case::ptx() const {
  const bool uses_shared = body.find("shared") != std::string::npos;
  return fmt::format(R"(.version 8.5
.target sm_90a
.address_size 64
.visible .entry kernel(.param .u64 input, .param .u64 output, .param .align 64 .b8 tensor[128])
.reqnctapercluster {} {{
    .shared .align 1024 .b8 storage[33792];
    .reg .b64 in, out, map, at, l<8>;
    .reg .b32 tid, block, threads, shared, barrier, i, j, t<8>;
    .reg .b16 h<4>;
    .reg .pred first, p, q;
    ld.param.u64 in, [input]; ld.param.u64 out, [output]; mov.u64 map, tensor; cvta.param.u64 map, map;
    mov.u32 tid, %tid.x; mov.u32 block, %ctaid.x; mov.u32 threads, %ntid.x; setp.eq.u32 first, tid, 0;
    mov.u32 shared, storage; add.u32 barrier, shared, 32768;
    @first mbarrier.init.shared.b64 [barrier], 1;
    {}
    fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;
    {{ {} }}
}}
)",
                     blocks, uses_shared ? copy_loop("fill", true) : "", body);
}

std::vector<std::uint64_t> Case::initial_input() const { return words_of(input, "input of " + name); }
std::vector<std::uint64_t> Case::initial_output() const { return words_of(output, "output of " + name); }

std::string registers(char name, int count, int first) {
  std::string text;
  for (int r = first; r < first + count; ++r) text += fmt::format("{}{}{}", text.empty() ? "{" : ", ", name, r);
  return text + "}";
}

std::string load(char name, int count, const std::string& base, int offset, int bits) {
  return transfer(true, name, count, base, offset, bits);
}

std::string store(char name, int count, int offset, int bits) {
  return transfer(false, name, count, "out", offset, bits);
}

std::string dump_shared() { return "barrier.cluster.arrive; barrier.cluster.wait;" + copy_loop("dump", false); }

std::string digest_of(std::span<const std::uint64_t> words) {
  std::uint64_t digest = fnv_basis;
  for (const std::uint64_t word : words) {
    digest = (digest ^ word) * fnv_prime;
    digest ^= digest >> 32;
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace ptxact::recorded
