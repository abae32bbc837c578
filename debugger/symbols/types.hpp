// The source's types.
#pragma once

#include <cstdint>
#include <ptxact/format.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::debugger {

struct SourceType;

struct Member {
  /// Empty for a base class, and for a union or structure that has no name.
  std::string name;
  const SourceType* type = nullptr;
  std::uint64_t offset = 0;
  bool is_base = false;
  /// For a bit field, which starts `first_bit` bits after the lowest at `offset`.
  int bits = 0;
  int first_bit = 0;
};

struct SourceType {
  enum class Kind : std::uint8_t {
    opaque,  ///< `void`, a function, or what the compiler has not described.
    integer,
    character,
    boolean,
    enumeration,
    floating,
    pointer,
    reference,
    array,
    structure,
    alias,  ///< A `typedef`, or a qualified type.
  };

  Kind kind = Kind::opaque;
  std::string name;
  std::uint64_t size = 0;
  bool is_signed = false;
  Type format = Type::f32;
  /// What is pointed to, the element, or what an alias stands for.
  const SourceType* target = nullptr;
  std::uint64_t length = 0;
  std::vector<Member> members;
  std::vector<std::pair<std::string, std::int64_t>> enumerators;

  /// Without aliases.
  const SourceType& plain() const { return kind == Kind::alias ? target->plain() : *this; }
  bool is_whole_number() const { return kind >= Kind::integer && kind <= Kind::enumeration; }
};

/// One of C++'s, such as `unsigned int`, or of CUDA's, such as `__half2` or `float4`. Null if there is none.
const SourceType* standard_type(std::string_view name);
const SourceType& integer_type(std::uint64_t size, bool is_signed);

/// These last as long as the process.
const SourceType& pointer_to(const SourceType& target);
const SourceType& array_of(const SourceType& element, std::uint64_t length);

/// Libraries make their narrow floating-point types as structures of bits. This turns such a one into its numbers.
void recognise_narrow_floats(SourceType& structure);

}  // namespace ptxact::debugger
