// A value of the source's, and its parts.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/messages.hpp"
#include "symbols/types.hpp"

namespace ptxact::debugger {

struct Value {
  const SourceType* type = nullptr;
  /// If it is in memory, which is read only when it has to be.
  std::optional<std::uint64_t> address;
  /// Otherwise.
  std::string bytes;
  /// If it is neither: why, as in `optimized out`.
  std::string absence;
  /// It is a register of the PTX, whose bits a cast takes as they are.
  bool is_register = false;

  const SourceType& plain() const { return type->plain(); }
};

using NamedValue = std::pair<std::string, Value>;

/// What one thread can see from one frame.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  /// A variable, an enumerator, or what begins with `$`.
  virtual std::optional<Value> find(const std::string& name) = 0;
  /// Says why `find` gave nothing.
  virtual std::string explain_missing(const std::string& name) = 0;
  virtual const SourceType* find_type(const std::string& name) = 0;
  virtual bool read(std::uint64_t address, std::span<std::byte> bytes) = 0;
};

Value value_of(const SourceType& type, std::uint64_t bits);
/// As a `float` or a `double`.
Value real_value(const SourceType& type, double number);

// Each of these throws a `Refusal` if the value is absent, or its memory cannot be read.

/// With its bytes, and without its address.
Value loaded(Value value, Surroundings& around);
/// What a reference refers to. Any other value stays as it is.
Value referent(const Value& value, Surroundings& around);
/// Of a value of up to 64 bits, extended by its sign if it is a signed integer.
std::uint64_t bits_of(const Value& value, Surroundings& around);
double real_of(const Value& value, Surroundings& around);

/// Of an array or a pointer.
Value element_of(const Value& value, std::int64_t index, Surroundings& around);
Value member_of(const Value& structure, const Member& member, Surroundings& around);
/// This looks in base classes and nameless members too.
std::optional<Value> find_member(const Value& structure, const std::string& name, Surroundings& around);

/// Elements, members, or what a pointer points to.
std::uint64_t child_count(const Value& value, Surroundings& around);
NamedValue child_of(const Value& value, std::uint64_t index, Surroundings& around);

}  // namespace ptxact::debugger
