// Asynchronous copies: small, bulk and tensor.
#include <fmt/core.h>

#include <algorithm>

#include "cases.hpp"

namespace ptxact::recorded {
namespace {

using Cases = std::vector<Case>;

enum DataType : std::uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz };

constexpr const char* signals = "mbarrier::complete_tx::bytes";
constexpr const char* drain = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";

std::string expect(int bytes) {
  return fmt::format("@first mbarrier.arrive.expect_tx.shared.b64 _, [barrier], {};\n", bytes);
}

/// Gives up in the end, so that a wrong count of bytes shows as a wrong result and not as a hang.
std::string wait_and_dump() {
  return R"(
    mov.u32 i, 0;
    wait: add.u32 i, i, 1; mbarrier.test_wait.parity.shared.b64 p, [barrier], 0;
    setp.lt.and.u32 q, i, 100000, !p; @q bra wait;
    @!p st.shared.u32 [shared+32764], 0;)" +
         dump_shared();
}

void add_small(Cases& cases) {
  const std::string places =
      "mad.lo.u32 j, tid, 32, shared; mad.wide.u32 l0, tid, 48, out; and.b32 i, tid, 1; setp.eq.u32 p, i, 0;\n";
  const std::pair<const char*, const char*> copies[] = {
      {"whole",
       "cp.async.ca.shared.global [j], [l0], 4; cp.async.ca.shared::cta.global.L2::128B [j+8], [l0+8], 8;"
       "cp.async.cg.shared.global [j+16], [l0+32], 16;"},
      {"partial",
       "rem.u32 i, tid, 17; cp.async.cg.shared.global [j], [l0], 16, i; cp.async.ca.shared.global [j+16], [l0], 8, 3;"},
      {"ignored",
       "createpolicy.fractional.L2::evict_last.b64 l1; cp.async.cg.shared.global.L2::cache_hint [j], [l0], 16, p, "
       "l1;"}};
  for (const auto& [name, text] : copies) {
    cases.push_back({fmt::format("cp.async/{}", name),
                     places + text + "cp.async.commit_group; cp.async.wait_group 0;" + dump_shared()});
  }
  cases.push_back({"cp.async/mbarrier",
                   places +
                       "cp.async.cg.shared.global [j], [l0], 16; cp.async.mbarrier.arrive.shared.b64 [barrier];"
                       "bar.sync 0; @first mbarrier.arrive.shared.b64 _, [barrier];" +
                       wait_and_dump()});
}

void add_bulk(Cases& cases) {
  cases.push_back(
      {"bulk/load",
       expect(4112) +
           fmt::format("@first cp.async.bulk.shared::cluster.global.{} [shared+48], [out+16], 4112, [barrier];",
                       signals) +
           wait_and_dump()});
  cases.push_back(
      {"bulk/store",
       fmt::format("@first cp.async.bulk.global.shared::cta.bulk_group [out+32], [shared+16], 528; {}", drain)});
  const std::string leader = "setp.eq.and.u32 p, block, 1, first; mov.b16 h0, 3;\n";
  cases.push_back(
      {.name = "bulk/multicast",
       .body =
           expect(1024) + leader +
           fmt::format(
               "@p cp.async.bulk.shared::cluster.global.{}.multicast::cluster [shared], [out], 1024, [barrier], h0;",
               signals) +
           wait_and_dump(),
       .blocks = 2});
  const std::string partner =
      "xor.b32 i, block, 1; mapa.shared::cluster.u32 t4, shared, i; mapa.shared::cluster.u32 t5, barrier, i;\n";
  for (const auto& [name, suffix] : {std::pair{"cp", ""}, {"cp.reduce", ".add.u32"}}) {
    cases.push_back(
        {.name = fmt::format("bulk/{}/between-blocks", name),
         .body = expect(512) + partner +
                 fmt::format("@first {}.async.bulk.shared::cluster.shared::cta.{}{} [t4], [shared+4096], 512, [t5];",
                             name, signals, suffix) +
                 wait_and_dump(),
         .blocks = 2});
  }
  const std::pair<const char*, int> reductions[] = {{"add.f32", 32},        {"add.f64", 64}, {"add.noftz.f16", 16},
                                                    {"add.noftz.bf16", 32}, {"min.f16", 16}, {"max.bf16", 32},
                                                    {"min.s64", 0},         {"inc.u32", 0},  {"xor.b64", 0}};
  for (const auto& [operation, bits] : reductions) {
    cases.push_back(
        {fmt::format("bulk/{}", operation),
         fmt::format("@first cp.reduce.async.bulk.global.shared::cta.bulk_group.{} [out], [shared], 16384; {}",
                     operation, drain),
         {.special_bits = bits},
         {.special_bits = bits}});
  }
}

int bytes_of(const MapArguments& map) {
  constexpr int sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  int bytes = sizes[map.data_type] * static_cast<int>(map.box[0]);
  for (std::size_t d = 1; d < map.box.size(); ++d) {
    bytes *= static_cast<int>(map.im2col ? map.box[d] : (map.box[d] + map.steps[d] - 1) / map.steps[d]);
  }
  return bytes;
}

Case tensor_load(const std::string& name, const MapArguments& map, const std::string& coordinates, int start = 0,
                 const std::string& offsets = "") {
  return {
      .name = "tensor/load/" + name,
      .body =
          expect(bytes_of(map)) +
          fmt::format(
              "@first cp.async.bulk.tensor.{}d.shared::cluster.global{}.{} [shared+{}], [map, {{{}}}], [barrier]{};",
              map.dimensions.size(), map.im2col ? ".im2col" : "", signals, start, coordinates,
              map.im2col ? ", {" + offsets + "}" : "") +
          wait_and_dump(),
      .output = {.special_bits = 32},
      .map = map};
}

Case tensor_store(const std::string& name, const MapArguments& map, const std::string& coordinates,
                  const std::string& operation = "", int special_bits = 0) {
  return {.name = "tensor/store/" + name,
          .body = fmt::format(
              "@first cp{}.async.bulk.tensor.{}d.global.shared::cta{}{}.bulk_group [map, {{{}}}], [shared+128]; {}",
              operation.empty() ? "" : ".reduce", map.dimensions.size(), operation, map.im2col ? ".im2col_no_offs" : "",
              coordinates, drain),
          .input = {.special_bits = special_bits},
          .output = {.special_bits = special_bits},
          .map = map};
}

void add_tiled(Cases& cases) {
  for (const int swizzle : {0, 1, 2, 3}) {
    const MapArguments map{u16, {101, 50}, {208}, {8U << swizzle, 19}, swizzle};
    cases.push_back(tensor_load(fmt::format("swizzle{}", swizzle), map, "96, -2", 384));
    cases.push_back(tensor_load(fmt::format("swizzle{}/before", swizzle), map, "-8, 40"));
    cases.push_back(tensor_store(fmt::format("swizzle{}", swizzle), map, "96, 40"));
    if (swizzle == 0) continue;
    const MapArguments narrow{u16, {101, 50}, {208}, {swizzle == 3 ? 24U : 8U, 19}, swizzle};
    cases.push_back(tensor_load(fmt::format("narrow{}", swizzle), narrow, "8, 3"));
    cases.push_back(tensor_store(fmt::format("narrow{}", swizzle), narrow, "8, 3"));
  }
  cases.push_back(tensor_load("1d", {u8, {1000}, {}, {256}}, "896"));
  const MapArguments five{s64, {6, 5, 4, 3, 3}, {48, 256, 1024, 4096}, {4, 5, 3, 2, 3}, 0, 0, {1, 2, 1, 1, 2}};
  cases.push_back(tensor_load("5d", five, "4, 1, -1, 2, 0"));
  cases.push_back(tensor_store("5d", five, "4, 1, 2, 2, 0"));
  cases.push_back(tensor_load("first-step", {u32, {64, 8}, {256}, {16, 4}, 0, 0, {2, 1}}, "4, 1"));
  for (const int type : {f16, bf16, f32, f64, f32_ftz, tf32, tf32_ftz}) {
    const MapArguments map{type, {61, 60}, {512}, {64, 62}, 0, 1};
    cases.push_back(tensor_load(fmt::format("type{}", type), map, "0, 0"));
    cases.push_back(tensor_store(fmt::format("type{}", type), map, "0, 0", "", 32));
    cases.push_back(tensor_store(fmt::format("add{}", type), map, "0, 0", ".add",
                                 type == f64   ? 64
                                 : type == f16 ? 16
                                               : 32));
  }
  for (const auto& [type, operation] :
       {std::pair{s32, ".min"}, {u32, ".dec"}, {u64, ".or"}, {s64, ".max"}, {f16, ".max"}}) {
    cases.push_back(tensor_store(fmt::format("{}{}", operation + 1, int{type}), {type, {61, 60}, {512}, {32, 16}},
                                 "32, 50", operation, 16));
  }
}

void add_im2col(Cases& cases) {
  const MapArguments image{u16, {24, 9, 7, 3}, {48, 432, 3024}, {16, 100}, 1, 0, {1, 1, 1, 1}, true, {-1, -2}, {-2, 1}};
  cases.push_back(tensor_load("im2col", image, "16, 3, -1, 1", 0, "2, 1"));
  MapArguments strided = image;
  strided.steps = {1, 2, 3, 1};
  cases.push_back(tensor_load("im2col/strided", strided, "0, 2, 1, 0", 0, "0, 1"));
  strided.steps = {1, 1, 1, 2};
  cases.push_back(tensor_load("im2col/strided-images", strided, "0, 2, 5, 0", 0, "0, 1"));
  cases.push_back(tensor_load("im2col/3d", {u32, {8, 20, 4}, {32, 640}, {8, 50}, 0, 0, {1, 1, 1}, true, {-3}, {2}},
                              "0, -2, 2", 0, "1"));
  cases.push_back(tensor_load(
      "im2col/5d",
      {u8, {16, 4, 3, 5, 2}, {16, 64, 192, 960}, {16, 90}, 0, 0, {1, 1, 1, 1, 1}, true, {-1, 0, 1}, {0, 1, -1}},
      "0, 1, 2, 2, 0", 0, "1, 0, 2"));
  cases.push_back(tensor_store(
      "im2col", {u16, {24, 9, 7, 3}, {48, 432, 3024}, {16, 100}, 1, 0, {1, 1, 1, 1}, true, {1, 2}, {-2, -1}},
      "16, 3, 2, 1"));
}

/// The kernel makes a map from nothing, with the element numbers of PTX, and publishes it in the input buffer.
void add_made_maps(Cases& cases) {
  for (const auto& [element, size] : {std::pair{1, 2}, {9, 8}, {10, 2}, {11, 4}}) {
    std::string body = "mad.lo.u32 j, tid, 4, shared; st.shared.u32 [j], 0; bar.warp.sync -1;\n";
    const auto replace = [&](const char* field, const std::string& operands) {
      const bool wide = std::string_view(field) == "global_address" || std::string_view(field) == "global_stride";
      body += fmt::format("@first tensormap.replace.tile.{}.shared::cta.b1024.b{} [shared], {};\n", field,
                          wide ? 64 : 32, operands);
    };
    replace("global_address", "out");
    replace("rank", "1");
    replace("box_dim", fmt::format("0, {}", 64 / size));
    replace("box_dim", "1, 20");
    replace("global_dim", "0, 37");
    replace("global_dim", "1, 30");
    replace("global_stride", "0, 320");
    replace("element_stride", "0, 1");
    replace("element_stride", "1, 2");
    replace("elemtype", std::to_string(element));
    replace("interleave_layout", "0");
    replace("swizzle_mode", "2");
    replace("fill_mode", element == 1 ? "0" : "1");
    body +=
        "bar.warp.sync -1; tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[in], [shared], 128;"
        "fence.proxy.tensormap::generic.acquire.gpu [in], 128; cp.async.bulk.commit_group; "
        "cp.async.bulk.wait_group.read 0;"
        "st.shared.u32 [j], 0;\n";
    body += expect(640) +
            fmt::format(
                "@first cp.async.bulk.tensor.2d.shared::cluster.global.{} [shared+1024], [in, {{32, 15}}], [barrier];",
                signals);
    cases.push_back({fmt::format("tensor/made{}", element), body + wait_and_dump()});
  }
}

}  // namespace

std::vector<Case> copy_cases() {
  Cases cases;
  add_small(cases);
  add_bulk(cases);
  add_tiled(cases);
  add_im2col(cases);
  add_made_maps(cases);
  Case multicast = tensor_load("multicast", {u16, {101, 50}, {208}, {64, 8}, 3}, "64, 45");
  multicast.blocks = 2;
  multicast.body =
      expect(1024) +
      fmt::format(
          "setp.eq.and.u32 p, block, 0, first; mov.b16 h0, 3; @p cp.async.bulk.tensor.2d.shared::cluster.global.{}"
          ".multicast::cluster [shared], [map, {{64, 45}}], [barrier], h0;",
          signals) +
      wait_and_dump();
  cases.push_back(multicast);
  cases.push_back(tensor_load("misaligned", {u16, {101, 50}, {208}, {8, 4}}, "3, 0"));
  cases.push_back(tensor_store("negative", {u16, {101, 50}, {208}, {8, 4}}, "0, -1"));
  return cases;
}

}  // namespace ptxact::recorded
