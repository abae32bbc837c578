#include "types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace ptxact::debugger {
namespace {

using Kind = SourceType::Kind;
using Types = std::map<std::string, SourceType, std::less<>>;

void add_vectors(Types& types, const std::string& stem, const SourceType& element, int most) {
  for (int count = 2; count <= most; ++count) {
    const std::string name = stem + std::to_string(count);
    SourceType& vector = types[name] = {Kind::structure, name, count * element.size};
    for (int i = 0; i < count; ++i) vector.members.push_back({std::string(1, "xyzw"[i]), &element, i * element.size});
  }
}

void add_integers(Types& types) {
  const auto add = [&](const std::string& name, std::uint64_t size, bool is_signed) {
    types[name] = {name.ends_with("char") ? Kind::character : Kind::integer, name, size, is_signed};
  };
  for (const auto& [name, size] : std::initializer_list<std::pair<std::string, int>>{
           {"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}, {"long long", 8}, {"__int128", 16}}) {
    add(name, size, true);
    add("signed " + name, size, true);
    add("unsigned " + name, size, false);
    add(fmt::format("int{}_t", 8 * size), size, true);
    add(fmt::format("uint{}_t", 8 * size), size, false);
  }
  add("unsigned", 4, false);
  add("size_t", 8, false);
  add_vectors(types, "int", types["int"], 4);
  add_vectors(types, "uint", types["unsigned int"], 4);
}

Types make_standard_types() {
  Types types;
  types["void"] = {Kind::opaque, "void"};
  types["bool"] = {Kind::boolean, "bool", 1};
  add_integers(types);
  const auto add_float = [&](const std::string& name, std::uint64_t size, Type format) -> const SourceType& {
    return types[name] = {Kind::floating, name, size, true, format};
  };
  add_vectors(types, "float", add_float("float", 4, Type::f32), 4);
  add_vectors(types, "double", add_float("double", 8, Type::f64), 2);
  for (const char* name : {"half", "__half"}) add_vectors(types, name, add_float(name, 2, Type::f16), 2);
  for (const char* name : {"nv_bfloat16", "__nv_bfloat16"}) add_vectors(types, name, add_float(name, 2, Type::bf16), 2);
  for (const auto& [bits, name, format] :
       std::initializer_list<std::tuple<int, const char*, Type>>{{8, "e4m3", Type::e4m3},
                                                                 {8, "e5m2", Type::e5m2},
                                                                 {8, "e8m0", Type::ue8m0},
                                                                 {6, "e2m3", Type::e2m3},
                                                                 {6, "e3m2", Type::e3m2}}) {
    const SourceType& one = add_float(fmt::format("__nv_fp{}_{}", bits, name), 1, format);
    for (const std::uint64_t count : {2, 4}) {
      const std::string packed = fmt::format("__nv_fp{}x{}_{}", bits, count, name);
      types[packed] = {.kind = Kind::array, .name = packed, .size = count, .target = &one, .length = count};
    }
  }
  const SourceType& fp4 = add_float("__nv_fp4_e2m1", 1, Type::e2m1);
  for (const int count : {2, 4}) {
    const std::string packed = fmt::format("__nv_fp4x{}_e2m1", count);
    SourceType& type = types[packed] = {Kind::structure, packed, count / 2U};
    for (int i = 0; i < count; ++i)
      type.members.push_back({std::string(1, "xyzw"[i]), &fp4, i / 2U, false, 4, i % 2 * 4});
  }
  return types;
}

/// Keyed by name too, since a module's types go when it is unloaded, and others may take their addresses.
const SourceType& derived(const SourceType& type) {
  static auto* const types = new std::map<std::tuple<const SourceType*, std::string, std::uint64_t>, SourceType>;
  return types->try_emplace({type.target, type.name, type.size}, type).first->second;
}

}  // namespace

const SourceType* standard_type(std::string_view name) {
  // Never destroyed, since programs launch kernels from their own destructors.
  static const auto* const types = new Types(make_standard_types());
  const auto found = types->find(name);
  return found == types->end() ? nullptr : &found->second;
}

const SourceType& integer_type(std::uint64_t size, bool is_signed) {
  static const std::array types{standard_type("unsigned int"), standard_type("int"), standard_type("unsigned long"),
                                standard_type("long")};
  return *types[(size > 4 ? 2 : 0) + (is_signed ? 1 : 0)];
}

const SourceType& pointer_to(const SourceType& target) {
  const std::size_t bracket = target.kind == Kind::array ? target.name.find('[') : std::string::npos;
  const std::string name = bracket != std::string::npos
                               ? fmt::format("{}(*){}", target.name.substr(0, bracket), target.name.substr(bracket))
                               : target.name + (target.name.ends_with('*') ? "*" : " *");
  return derived({.kind = Kind::pointer, .name = name, .size = 8, .target = &target});
}

const SourceType& array_of(const SourceType& element, std::uint64_t length) {
  const std::size_t bracket = element.kind == Kind::array ? element.name.find('[') : std::string::npos;
  const std::string bound = length == 0 ? "[]" : fmt::format("[{}]", length);
  const std::string name = bracket != std::string::npos ? std::string(element.name).insert(bracket, bound)
                                                        : fmt::format("{} {}", element.name, bound);
  return derived(
      {.kind = Kind::array, .name = name, .size = length * element.plain().size, .target = &element, .length = length});
}

void recognise_narrow_floats(SourceType& structure) {
  // CUDA's own, PyTorch's and CUTLASS's.
  constexpr std::pair<std::string_view, std::string_view> others[] = {{"__half_raw", "__half"},
                                                                      {"__half2_raw", "__half2"},
                                                                      {"__nv_bfloat16_raw", "__nv_bfloat16"},
                                                                      {"__nv_bfloat162_raw", "__nv_bfloat162"},
                                                                      {"Half", "__half"},
                                                                      {"BFloat16", "__nv_bfloat16"},
                                                                      {"Float8_e4m3fn", "__nv_fp8_e4m3"},
                                                                      {"Float8_e5m2", "__nv_fp8_e5m2"},
                                                                      {"half_t", "__half"},
                                                                      {"bfloat16_t", "__nv_bfloat16"},
                                                                      {"float_e4m3_t", "__nv_fp8_e4m3"},
                                                                      {"float_e5m2_t", "__nv_fp8_e5m2"}};
  std::string_view name = structure.name;
  if (const std::size_t colon = name.rfind(':'); colon != std::string_view::npos) name.remove_prefix(colon + 1);
  const auto* const other = std::ranges::find(others, name, [](const auto& pair) { return pair.first; });
  if (other == std::end(others) && !name.starts_with("__")) return;
  const SourceType* const known = standard_type(other == std::end(others) ? name : other->second);
  if (known == nullptr || known->size != structure.size) return;
  std::string own_name = std::move(structure.name);
  structure = *known;
  structure.name = std::move(own_name);
}

}  // namespace ptxact::debugger
