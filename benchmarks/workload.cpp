#include "workload.hpp"

#include <cstring>
#include <map>
#include <random>
#include <tuple>
#include <vector>

namespace ptxact::benchmarks {
namespace {

constexpr std::size_t base_bytes = base_lanes * sizeof(std::uint64_t);

std::uint64_t draw(std::mt19937_64& random, Format format, Data data) {
  const std::uint64_t bits = random();
  const std::uint64_t sign_and_fraction = bits & (format.sign_bit() | (format.min_normal() - 1));
  if (data == Data::random_bits) return bits;
  if (data != Data::ordinary && random() % 2 == 0) {
    return sign_and_fraction | 1 | (data == Data::nan_heavy ? format.infinity() : 0);
  }
  return sign_and_fraction | ((format.bias() - 2 + (random() % 4)) << format.fraction_bits);
}

const std::vector<std::byte>& source_bytes(Type type, Data data, int source) {
  if (type != Type::f64 && type != Type::f32 && type != Type::f16 && type != Type::bf16)
    return source_bytes(Type::f32, Data::random_bits, source);
  static std::map<std::tuple<Type, Data, int>, std::vector<std::byte>> made;
  std::vector<std::byte>& bytes = made[{type, data, source}];
  if (bytes.empty()) {
    bytes.resize(base_bytes);
    std::mt19937_64 random(source);
    for (std::size_t at = 0; at < base_bytes; at += lane_bits(type) / 8) {
      const std::uint64_t lane = draw(random, format_of(type), data);
      std::memcpy(&bytes[at], &lane, lane_bits(type) / 8);
    }
  }
  return bytes;
}

}  // namespace

const char* name_of(Data data) {
  if (data == Data::random_bits) return "random";
  if (data == Data::ordinary) return "ordinary";
  return data == Data::subnormal_heavy ? "subnormal" : "NaN";
}

detail::Arrays prepare_arrays(const Form& form, Data data, int scale) {
  // The arrays start at different places in a page, or loads would wait on unrelated stores.
  constexpr std::size_t stagger = 1024;
  alignas(64) static std::byte memory[max_sources + 1][(largest_scale * base_bytes) + stagger];
  const std::size_t base_count = base_lanes / form.result.lanes;
  for (int i = 0; i < form.source_count; ++i) {
    const std::size_t bytes = base_count * form.source[i].bits() / 8;
    for (int copy = 0; copy < scale; ++copy) {
      std::memcpy(&memory[i][copy * bytes], source_bytes(form.source[i].type, data, i).data(), bytes);
    }
  }
  return {{memory[0], memory[1], memory[2], memory[3], memory[4]}, memory[max_sources], scale * base_count};
}

}  // namespace ptxact::benchmarks
