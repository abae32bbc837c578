#include "printing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ptxact::debugger {
namespace {

using Kind = SourceType::Kind;

std::string escaped(char letter, char quote) {
  if (letter == quote || letter == '\\') return {'\\', letter};
  if (letter == '\n') return "\\n";
  return letter >= ' ' && letter <= '~' ? std::string(1, letter)
                                        : fmt::format("\\{:03o}", static_cast<std::uint8_t>(letter));
}

class Printer {
 public:
  Printer(Surroundings& around, char format) : around_(around), format_(format) {}

  std::string print(const Value& value) try {
    if (!value.absence.empty()) return fmt::format("<{}>", value.absence);
    switch (value.plain().kind) {
      case Kind::opaque: return fmt::format("<{}>", value.type->name);
      case Kind::reference: return print_referent(value);
      case Kind::array: return print_array(value);
      case Kind::structure: return print_structure(value);
      default: --budget_; return print_scalar(loaded(value, around_));
    }
  } catch (const Refusal& refusal) {
    --budget_;
    has_failed_ = true;
    return fmt::format("<error: {}>", refusal.what());
  }

 private:
  /// Of the numbers in one value. A run of equal elements counts once.
  static constexpr int most_numbers = 200;
  static constexpr std::uint64_t shortest_run = 10;
  static constexpr std::uint64_t most_searched_bytes = std::uint64_t{1} << 20;

  std::string print_referent(const Value& value) {
    // Structures may refer to each other in a circle.
    if (references_ == 3) return fmt::format("@{:#x}", bits_of(value, around_));
    ++references_;
    std::string text = print(referent(value, around_));
    --references_;
    return text;
  }

  std::string print_scalar(const Value& value) {
    const SourceType& type = value.plain();
    __extension__ unsigned __int128 raw = 0;
    std::memcpy(&raw, value.bytes.data(), std::min(value.bytes.size(), sizeof raw));
    const std::uint64_t bits = bits_of(value, around_);
    const bool is_real = type.kind == Kind::floating;
    switch (format_) {
      case 'x': return fmt::format("{:#x}", raw);
      case 'z': return fmt::format("0x{:0{}x}", raw, 2 * type.size);
      case 'o': return fmt::format("{:#o}", raw);
      case 't': return fmt::format("{:b}", raw);
      case 'u': return is_real ? print_real(value) : fmt::format("{}", raw);
      case 'd': return is_real ? print_real(value) : print_integer(value, true);
      case 'c': return fmt::format("{} '{}'", static_cast<std::int8_t>(bits), escaped(static_cast<char>(bits), '\''));
      case 'f':
        if (value.is_register && type.size >= 2 && !is_real)
          return print_real(value_of(*standard_type(type.size == 2   ? "half"
                                                    : type.size == 4 ? "float"
                                                                     : "double"),
                                     bits));
        break;
      default: break;
    }
    if (is_real) return print_real(value);
    if (type.kind == Kind::pointer) return fmt::format("{:#x}{}", bits, string_at(value));
    if (type.kind == Kind::boolean && bits <= 1) return bits != 0 ? "true" : "false";
    for (const auto& [name, number] : type.enumerators) {
      if (value_of(type, number).bytes == value.bytes) return name;
    }
    const std::string number = print_integer(value, type.is_signed);
    const bool is_letter = type.kind == Kind::character && value.type->name.ends_with("char");
    return is_letter ? fmt::format("{} '{}'", number, escaped(static_cast<char>(bits), '\'')) : number;
  }

  static std::string print_integer(const Value& value, bool is_signed) {
    std::string bytes = value.bytes;
    bytes.resize(16, is_signed && !bytes.empty() && (bytes.back() & 0x80) != 0 ? '\xff' : '\0');
    __extension__ __int128 number = 0;
    std::memcpy(&number, bytes.data(), sizeof number);
    return is_signed ? fmt::format("{}", number) : fmt::format("{}", static_cast<__uint128_t>(number));
  }

  /// With the fewest digits that tell it from every other `float`, or `double`.
  std::string print_real(const Value& value) {
    const double number = real_of(value, around_);
    if (std::isnan(number)) return fmt::format("nan({:#x})", bits_of(value, around_));
    return value.plain().size == 8 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
  }

  std::string string_at(const Value& pointer) {
    if (pointer.plain().target->plain().name != "char") return "";
    std::string text;
    std::byte letter{};
    for (std::uint64_t at = bits_of(pointer, around_); around_.read(at, {&letter, 1}); ++at) {
      if (letter == std::byte{}) return fmt::format(" \"{}\"", text);
      if (text.size() >= most_numbers) return fmt::format(" \"{}\"...", text);
      text += escaped(static_cast<char>(letter), '"');
    }
    return "";
  }

  /// How many elements from this one on have its bytes.
  std::uint64_t run_from(const Value& array, std::uint64_t first) {
    const auto bytes_at = [&](std::uint64_t index) {
      return loaded(element_of(array, static_cast<std::int64_t>(index), around_), around_).bytes;
    };
    std::uint64_t end = first + 1;
    try {
      const std::string bytes = bytes_at(first);
      while (end < array.plain().length &&
             (end - first) * std::max<std::size_t>(bytes.size(), 1) < most_searched_bytes && bytes_at(end) == bytes)
        ++end;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the run ends, and the element will show the error.
    }
    return end - first;
  }

  std::string print_array(const Value& array) {
    const std::uint64_t length = array.plain().length;
    if (length == 0 && array.address) return fmt::format("{:#x}", *array.address);
    std::string text;
    has_failed_ = false;
    for (std::uint64_t index = 0; index < length && !has_failed_;) {
      if (budget_ <= 0) return fmt::format("{{{}...}}", text);
      const std::uint64_t run = run_from(array, index);
      text += (index == 0 ? "" : ", ") + print(element_of(array, static_cast<std::int64_t>(index), around_));
      if (run >= shortest_run) text += fmt::format(" <repeats {} times>", run);
      index += run >= shortest_run ? run : 1;
    }
    return fmt::format("{{{}}}", text);
  }

  std::string print_structure(const Value& structure) {
    std::string text;
    for (std::size_t i = 0; i < structure.plain().members.size(); ++i) {
      if (budget_ <= 0) return fmt::format("{{{}...}}", text);
      const auto [name, member] = child_of(structure, i, around_);
      text += fmt::format("{}{}{}{}", i == 0 ? "" : ", ", name, name.empty() ? "" : " = ", print(member));
    }
    return fmt::format("{{{}}}", text);
  }

  Surroundings& around_;
  char format_;
  int budget_ = most_numbers;
  int references_ = 0;
  bool has_failed_ = false;
};

}  // namespace

std::string to_text(const Value& value, Surroundings& around, char format) {
  return Printer(around, format).print(value);
}

std::string definition_of(const SourceType& type) {
  const SourceType& plain = type.plain();
  if (plain.kind == Kind::pointer || plain.kind == Kind::reference) {
    const std::string target = definition_of(*plain.target);
    if (target.ends_with('}')) return target + (plain.kind == Kind::pointer ? " *" : " &");
  }
  std::string body;
  for (const auto& [name, number] : plain.enumerators) body += fmt::format("    {} = {},\n", name, number);
  for (const Member& member : plain.members) {
    body += fmt::format("    {} {}{};\n", member.type->name, member.is_base ? "(base class)" : member.name,
                        member.bits == 0 ? "" : fmt::format(" : {}", member.bits));
  }
  if (plain.kind != Kind::structure && plain.kind != Kind::enumeration) return plain.name;
  return fmt::format("{} {} {{\n{}}}", plain.kind == Kind::structure ? "struct" : "enum", plain.name, body);
}

}  // namespace ptxact::debugger
