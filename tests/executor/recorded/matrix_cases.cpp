// Matrix loads and stores, `mma`, `wmma` and `wgmma`.
#include <fmt/core.h>

#include "cases.hpp"

namespace ptxact::recorded {
namespace {

using Cases = std::vector<Case>;

/// Each nibble is 0100 or 1110, which every sparse form allows.
const std::string metadata =
    ".reg .b32 e; mad.lo.u32 e, tid, 0x9E3779B1, 0x7F4A7C15; mul.hi.u32 e, e, e; and.b32 e, e, 0x11111111;"
    "mul.lo.u32 e, e, 10; xor.b32 e, e, 0x44444444;\n";

int bits_of(std::string_view type) {
  return type == "b1" ? 1 : type[0] == 'e' ? 8 : std::stoi(std::string(type.substr(type.find_first_of("123468"))));
}

std::string declarations(int bits = 32) { return fmt::format(".reg .b{} a<8>, b<8>, c<128>, d<8>;\n", bits); }

void add_moves(Cases& cases) {
  const std::string rows = declarations() + "mul.lo.u32 i, tid, 37; and.b32 i, i, 127; mad.lo.u32 i, i, 16, shared;\n";
  for (const int count : {1, 2, 4}) {
    for (const char* trans : {"", ".trans"}) {
      const std::string suffix = fmt::format("matrix.sync.aligned.m8n8.x{}{}.shared.b16", count, trans);
      const std::string data = registers('a', count);
      cases.push_back({"ld" + suffix, rows + fmt::format("ld{} {}, [i+32];", suffix, data) + store('a', count, 0)});
      cases.push_back({"st" + suffix,
                       rows + load('a', count, "out", 0) + fmt::format("st{} [i], {};", suffix, data) + dump_shared()});
    }
  }
  cases.push_back({"ldmatrix.generic", rows +
                                           "cvt.u64.u32 l0, i; cvta.shared.u64 l0, l0;"
                                           "ldmatrix.sync.aligned.x2.m8n8.b16 {a0, a1}, [l0];" +
                                           store('a', 2, 0)});
  cases.push_back({"movmatrix", declarations() + load('a', 1, "in", 0) +
                                    "movmatrix.sync.aligned.m8n8.trans.b16 a0, a0;" + store('a', 1, 0)});
}

struct Product {
  int m;
  int n;
  int k;
  std::string input;
  std::string sums;
  std::string suffix{};
};

/// A selector of -1 is for a dense product.
Case mma_case(const Product& p, int selector = -1, const char* layouts = "row.col") {
  const int width = p.sums == "f64" ? 64 : 32;
  const int copies = p.m == 8 && p.input == "f16" ? 4 : 1;
  const auto count = [&](int elements, const std::string& type) {
    return copies * elements * bits_of(type) / (32 * width);
  };
  const int a = count(p.m * p.k / (selector < 0 ? 1 : 2), p.input);
  const int b = count(p.k * p.n, p.input);
  const int c = count(p.m * p.n, p.sums);
  const std::string opcode =
      fmt::format("mma{}.sync.aligned.m{}n{}k{}.{}.{}.{}.{}.{}{}", selector < 0 ? "" : ".sp::ordered_metadata", p.m,
                  p.n, p.k, layouts, p.sums, p.input, p.input, p.sums, p.suffix);
  const std::string choice = selector < 0 ? "" : fmt::format(", e, {}", selector);
  return {opcode + (selector < 0 ? "" : fmt::format("/{}", selector)),
          declarations(width) + metadata + load('a', a, "in", 0, width) + load('b', b, "in", 4096, width) +
              load('c', c, "out", 0, width) +
              fmt::format("{0} {1}, {2}, {3}, {1}{4};", opcode, registers('c', c), registers('a', a), registers('b', b),
                          choice) +
              store('c', c, 0, width),
          tame(p.input), tame(p.sums)};
}

void add_mma(Cases& cases) {
  const Product dense[] = {{16, 8, 8, "f16", "f16"},
                           {16, 8, 16, "f16", "f32"},
                           {16, 8, 16, "bf16", "f32"},
                           {16, 8, 4, "tf32", "f32"},
                           {16, 8, 8, "tf32", "f32"},
                           {16, 8, 32, "e4m3", "f32"},
                           {8, 8, 4, "f64", "f64"},
                           {16, 8, 16, "f64", "f64"},
                           {8, 8, 16, "u8", "s32"},
                           {16, 8, 32, "s8", "s32", ".satfinite"},
                           {8, 8, 32, "s4", "s32"},
                           {16, 8, 64, "u4", "s32"},
                           {8, 8, 128, "b1", "s32", ".xor.popc"},
                           {16, 8, 128, "b1", "s32", ".and.popc"},
                           {16, 8, 256, "b1", "s32", ".xor.popc"}};
  for (const Product& product : dense) cases.push_back(mma_case(product));
  cases.push_back(mma_case({8, 8, 4, "f16", "f32"}, -1, "col.row"));
  cases.push_back(mma_case({8, 8, 4, "f16", "f16"}));
  const std::pair<Product, int> sparse[] = {
      {{16, 8, 16, "f16", "f16"}, 3},  {{16, 8, 32, "bf16", "f32"}, 1}, {{16, 8, 8, "tf32", "f32"}, 2},
      {{16, 8, 16, "tf32", "f32"}, 1}, {{16, 8, 32, "s8", "s32"}, 1},   {{16, 8, 64, "u8", "s32"}, 0},
      {{16, 8, 64, "e5m2", "f32"}, 0}, {{16, 8, 64, "s4", "s32"}, 1},   {{16, 8, 128, "u4", "s32"}, 0}};
  for (const auto& [product, selector] : sparse) cases.push_back(mma_case(product, selector));
}

/// Stores the fragments as well as the result, since programs do look into them.
Case wmma_case(const Product& p, const std::array<const char*, 3>& layouts, const std::string& result_type = "") {
  const std::string result = result_type.empty() ? p.sums : result_type;
  const int width = p.sums == "f64" ? 64 : 32;
  const auto count = [&](int elements, const std::string& type) { return elements * bits_of(type) / (32 * width); };
  const int a = p.input == "f16" ? 8 : count(p.m * p.k, p.input);
  const int b = p.input == "f16" ? 8 : count(p.k * p.n, p.input);
  const int c = count(p.m * p.n, p.sums);
  const int d = count(p.m * p.n, result);
  const std::string shape = fmt::format("m{}n{}k{}", p.m, p.n, p.k);
  const std::string types =
      p.input == "f16" ? fmt::format("{}.{}", result, p.sums) : fmt::format("{0}.{1}.{1}.{0}", p.sums, p.input);
  const bool counts_bits = p.input == "b1";
  const std::string opcode = fmt::format("wmma.mma{}.sync.aligned.{}.{}.{}.{}{}", counts_bits ? p.suffix : "",
                                         layouts[0], layouts[1], shape, types, counts_bits ? "" : p.suffix);
  std::string body = declarations(width);
  body += fmt::format("wmma.load.a.sync.aligned.{}.{}.shared.{} {}, [shared], {};\n", layouts[0], shape, p.input,
                      registers('a', a), counts_bits ? 256 : 64);
  body +=
      fmt::format("wmma.load.b.sync.aligned.{}.{}.{} {}, [in+32768];\n", layouts[1], shape, p.input, registers('b', b));
  body += fmt::format("wmma.load.c.sync.aligned.{}.{}.global.{} {}, [out], 48;\n", layouts[2], shape, p.sums,
                      registers('c', c));
  body += fmt::format("{} {}, {}, {}, {};\n", opcode, registers('d', d), registers('a', a), registers('b', b),
                      registers('c', c));
  body += fmt::format("wmma.store.d.sync.aligned.{}.{}.{} [out+16384], {};\n", layouts[2], shape, result,
                      registers('d', d));
  body += store('a', a, 32768, width) + store('b', b, 36864, width) + store('c', c, 40960, width) +
          store('d', d, 45056, width);
  return {fmt::format("{}/{}", opcode, layouts[2]), body, tame(p.input), tame(p.sums)};
}

void add_wmma(Cases& cases) {
  for (const auto& layouts : {std::array{"row", "col", "row"}, std::array{"col", "row", "col"}}) {
    for (const auto& [m, n] : {std::pair{16, 16}, {32, 8}, {8, 32}}) {
      for (const auto& [input, sums] : {std::pair{"f16", "f32"}, {"f16", "f16"}, {"bf16", "f32"}, {"s8", "s32"}}) {
        cases.push_back(wmma_case({m, n, 16, input, sums}, layouts));
      }
    }
    cases.push_back(wmma_case({16, 16, 8, "tf32", "f32"}, layouts));
    cases.push_back(wmma_case({8, 8, 4, "f64", "f64", ".rz"}, layouts));
  }
  const std::array along_k{"row", "col", "row"};
  cases.push_back(wmma_case({16, 16, 16, "f16", "f32"}, along_k, "f16"));
  cases.push_back(wmma_case({8, 32, 16, "f16", "f16"}, along_k, "f32"));
  cases.push_back(wmma_case({16, 16, 16, "u8", "s32", ".satfinite"}, along_k));
  cases.push_back(wmma_case({8, 8, 32, "s4", "s32"}, along_k));
  cases.push_back(wmma_case({8, 8, 128, "b1", "s32", ".xor.popc"}, along_k));
}

struct Sharing {
  int swizzle = 0;  ///< As in a descriptor.
  bool transposed = false;
  bool a_in_registers = false;
  int selector = -1;
  int start = 0;
  int base_offset = 0;
  std::string scales = "1, 1, 1";  ///< Of D, A and B.
};

Case wgmma_case(const Product& p, const Sharing& s) {
  const auto descriptor = [&](const char* name, int start) {
    const std::uint64_t leading = p.n == 256 ? 128 : 2176;
    const std::uint64_t stride = p.n == 256 ? 256 : 1024;
    const std::uint64_t bits =
        leading / 16 << 16 | stride / 16 << 32 | std::uint64_t(s.base_offset) << 49 | std::uint64_t(s.swizzle) << 62;
    return fmt::format("add.u32 i, shared, {1}; bfe.u32 i, i, 4, 14; cvt.u64.u32 {0}, i; or.b64 {0}, {0}, {2:#x};\n",
                       name, start + s.start, bits);
  };
  const int c = p.n * bits_of(p.sums) / 64;
  const std::string opcode = fmt::format("wgmma.mma_async{}.sync.aligned.m64n{}k{}.{}.{}.{}{}",
                                         s.selector < 0 ? "" : ".sp", p.n, p.k, p.sums, p.input, p.input, p.suffix);
  std::string operands = fmt::format("{}, {}, l1", registers('c', c), s.a_in_registers ? registers('a', 4) : "l0");
  if (s.selector >= 0) operands += fmt::format(", e, {}", s.selector);
  operands += ", " + (p.sums == "s32" ? "1" : s.scales);
  for (int matrix = s.a_in_registers ? 1 : 0; bits_of(p.input) == 16 && matrix < 2; ++matrix)
    operands += s.transposed ? ", 1" : ", 0";
  const std::string name =
      fmt::format("{}/swizzle{}{}{}/{}/{}/{}/{}", opcode, s.swizzle, s.transposed ? "/transposed" : "",
                  s.a_in_registers ? "/registers" : "", s.selector, s.start, s.base_offset,
                  s.scales.size() == 7 ? s.scales.substr(0, 1) : "negated");
  return {name,
          declarations() + metadata + descriptor("l0", 0) + descriptor("l1", 16384) + load('a', 4, "in", 40960) +
              load('c', c, "out", 0) + fmt::format("wgmma.fence.sync.aligned; {} {};", opcode, operands) +
              "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" + store('c', c, 0),
          tame(p.input), tame(p.sums), p.n == 256 ? 128U : 256U};
}

void add_wgmma(Cases& cases) {
  for (const int swizzle : {0, 1, 2, 3}) {
    for (const bool transposed : {false, true}) {
      cases.push_back(wgmma_case({64, 72, 16, "f16", "f32"}, {swizzle, transposed}));
      cases.push_back(wgmma_case({64, 24, 32, "bf16", "f32"}, {swizzle, transposed, false, 1}));
      cases.push_back(wgmma_case({64, 16, 16, "f16", "f32"}, {swizzle, transposed, false, -1, 384 + 32}));
      cases.push_back(wgmma_case({64, 16, 16, "f16", "f32"}, {swizzle, transposed, false, -1, 384, 3}));
    }
  }
  const Product others[] = {{64, 256, 16, "bf16", "f32"},
                            {64, 8, 16, "f16", "f16"},
                            {64, 32, 8, "tf32", "f32"},
                            {64, 32, 32, "e4m3", "f32"},
                            {64, 16, 32, "e5m2", "f16"},
                            {64, 48, 32, "s8", "s32"},
                            {64, 16, 256, "b1", "s32", ".and.popc"}};
  for (const Product& product : others) {
    cases.push_back(wgmma_case(product, {.scales = "1, -1, 1"}));
    cases.push_back(wgmma_case(product, {.swizzle = 2, .a_in_registers = true, .scales = "0, 1, 1"}));
  }
  cases.push_back(
      wgmma_case({64, 16, 16, "f16", "f32"}, {.transposed = true, .a_in_registers = true, .scales = "1, 1, -1"}));
  for (const Product& product : {Product{64, 16, 32, "f16", "f32"},
                                 {64, 16, 16, "tf32", "f32"},
                                 {64, 16, 64, "e4m3", "f32"},
                                 {64, 16, 64, "u8", "s32"}}) {
    cases.push_back(wgmma_case(product, {.swizzle = 1, .a_in_registers = true, .selector = 0}));
  }
}

}  // namespace

std::vector<Case> matrix_cases() {
  Cases cases;
  add_moves(cases);
  add_mma(cases);
  add_wmma(cases);
  add_wgmma(cases);
  return cases;
}

}  // namespace ptxact::recorded
