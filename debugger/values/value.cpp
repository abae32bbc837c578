#include "value.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <ptxact/value.hpp>

namespace ptxact::debugger {
namespace {

using Kind = SourceType::Kind;

constexpr std::uint64_t most_loaded_bytes = std::uint64_t{1} << 24;

std::uint64_t extended(std::uint64_t bits, int width, bool is_signed) {
  if (width == 0 || width >= 64) return bits;
  bits <<= 64 - width;
  return is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> (64 - width)) : bits >> (64 - width);
}

Value part_of(const Value& whole, const SourceType& type, std::uint64_t offset) {
  if (whole.address) return {&type, *whole.address + offset};
  if (!whole.absence.empty()) return {.type = &type, .absence = whole.absence};
  if (offset > whole.bytes.size() || type.plain().size > whole.bytes.size() - offset)
    throw Refusal("That is outside the value, which is not in memory.");
  return {.type = &type, .bytes = whole.bytes.substr(offset, type.plain().size)};
}

}  // namespace

Value value_of(const SourceType& type, std::uint64_t bits) {
  Value value{.type = &type, .bytes = std::string(reinterpret_cast<const char*>(&bits), sizeof bits)};
  value.bytes.resize(type.plain().size, type.plain().is_signed && (bits >> 63) != 0 ? '\xff' : '\0');
  return value;
}

Value real_value(const SourceType& type, double number) {
  return value_of(type, type.plain().size == 8 ? std::bit_cast<std::uint64_t>(number)
                                               : std::bit_cast<std::uint32_t>(static_cast<float>(number)));
}

Value loaded(Value value, Surroundings& around) {
  if (!value.absence.empty()) throw Refusal(fmt::format("The value is {}.", value.absence));
  if (!value.address) return value;
  if (value.plain().size > most_loaded_bytes)
    throw Refusal(fmt::format("The value is larger than the limit of {} bytes.", most_loaded_bytes));
  value.bytes.resize(value.plain().size);
  if (!value.bytes.empty() && !around.read(*value.address, std::as_writable_bytes(std::span(value.bytes))))
    throw Refusal(fmt::format("Cannot access memory at address {:#x}", *value.address));
  value.address.reset();
  return value;
}

Value referent(const Value& value, Surroundings& around) {
  if (value.plain().kind != Kind::reference) return value;
  if (!value.absence.empty()) return {.type = value.plain().target, .absence = value.absence};
  return {value.plain().target, bits_of(value, around)};
}

std::uint64_t bits_of(const Value& value, Surroundings& around) {
  const std::string bytes = loaded(value, around).bytes;
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
  return extended(bits, static_cast<int>(8 * bytes.size()), value.plain().is_whole_number() && value.plain().is_signed);
}

double real_of(const Value& value, Surroundings& around) {
  const std::uint64_t bits = bits_of(value, around);
  if (value.plain().kind == Kind::floating) return lane_value(value.plain().format, bits);
  return value.plain().is_signed ? static_cast<double>(static_cast<std::int64_t>(bits)) : static_cast<double>(bits);
}

Value element_of(const Value& value, std::int64_t index, Surroundings& around) {
  const SourceType& type = value.plain();
  if (type.kind != Kind::array && type.kind != Kind::pointer)
    throw Refusal(fmt::format("A value of type {} is neither an array nor a pointer.", value.type->name));
  if (type.target->plain().kind == Kind::opaque)
    throw Refusal(fmt::format("The size of {} is not known. Cast the pointer first.", type.target->name));
  const std::uint64_t offset = static_cast<std::uint64_t>(index) * type.target->plain().size;
  if (type.kind == Kind::array) return part_of(value, *type.target, offset);
  return {type.target, bits_of(value, around) + offset};
}

Value member_of(const Value& structure, const Member& member, Surroundings& around) {
  if (member.bits == 0 || !structure.absence.empty()) return part_of(structure, *member.type, member.offset);
  const SourceType& bytes = array_of(*standard_type("unsigned char"), (member.first_bit + member.bits + 7) / 8);
  const std::uint64_t bits = bits_of(part_of(structure, bytes, member.offset), around) >> member.first_bit;
  const SourceType& type = member.type->plain();
  return value_of(*member.type, extended(bits, member.bits, type.is_whole_number() && type.is_signed));
}

std::optional<Value> find_member(const Value& structure, const std::string& name, Surroundings& around) {
  const std::vector<Member>& members = structure.plain().members;
  for (const Member& member : members) {
    if (member.name == name) return member_of(structure, member, around);
  }
  for (const Member& member : members) {
    if (!member.name.empty()) continue;
    if (std::optional<Value> found = find_member(member_of(structure, member, around), name, around)) return found;
  }
  return std::nullopt;
}

std::uint64_t child_count(const Value& value, Surroundings& around) {
  const SourceType& type = value.plain();
  if (!value.absence.empty()) return 0;
  if (type.kind == Kind::reference) return child_count(referent(value, around), around);
  if (type.kind == Kind::pointer)
    return type.target->plain().kind != Kind::opaque && bits_of(value, around) != 0 ? 1 : 0;
  return type.kind == Kind::array ? type.length : type.members.size();
}

NamedValue child_of(const Value& value, std::uint64_t index, Surroundings& around) {
  const SourceType& type = value.plain();
  if (type.kind == Kind::reference) return child_of(referent(value, around), index, around);
  if (type.kind != Kind::structure)
    return {fmt::format("[{}]", index), element_of(value, static_cast<std::int64_t>(index), around)};
  const Member& member = type.members[index];
  return {member.is_base ? fmt::format("<{}>", member.type->name) : member.name, member_of(value, member, around)};
}

}  // namespace ptxact::debugger
