// The functions that a kernel may call without defining them: `printf`, `assert`, `malloc` and `free`.
#include <fmt/core.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <new>

#include "instructions.hpp"
#include "machine/block.hpp"

namespace ptxact::executor {
namespace {

using Arguments = std::span<const std::uint64_t>;

std::string read_string(Block& block, int thread, std::uint64_t address, std::size_t most = std::string::npos) {
  if (address == 0) return "(null)";
  std::string text;
  while (text.size() < most) {
    const auto letter = static_cast<char>(*block.access(thread, Space::generic, address++, 1, 1, Access::read).host);
    if (letter == '\0') break;
    text += letter;
  }
  return text;
}

/// One call of `printf`. Its arguments lie in a buffer, each aligned to its own size.
class Printer {
 public:
  Printer(Block& block, int thread, std::uint64_t format, std::uint64_t arguments)
      : block_(block), thread_(thread), format_(read_string(block, thread, format)), next_(arguments) {}

  /// How many arguments it took.
  int print() {
    std::string& output = block_.cluster.output;
    while (at_ < format_.size()) output += format_[at_] == '%' ? convert() : std::string(1, format_[at_++]);
    return taken_;
  }

 private:
  std::uint64_t take(std::size_t size) {
    next_ = round_up(next_, size) + size;
    ++taken_;
    return Column{block_.access(thread_, Space::generic, next_ - size, size, size, Access::read).host, size}.get(0);
  }

  std::string span_of(const char* letters) {
    const std::size_t start = std::exchange(at_, std::min(format_.find_first_not_of(letters, at_), format_.size()));
    return format_.substr(start, at_ - start);
  }

  /// A width or a precision.
  int number() {
    constexpr long most = 1 << 16;
    const long value =
        span_of("*").empty() ? std::strtol(span_of("0123456789").c_str(), nullptr, 10) : sign_extended(take(4), 4);
    return static_cast<int>(std::clamp(value, -most, most));
  }

  std::string convert() {
    const std::size_t start = at_++;
    const std::string flags = span_of("-+ #0");
    const int width = number();
    const int precision = span_of(".").empty() ? -1 : number();
    const std::string length = span_of("hlzjt");
    const char type = at_ < format_.size() ? format_[at_++] : '?';
    const auto formatted = [&](const std::string& conversion, auto value) {
      const std::string specification = "%" + flags + "*.*" + conversion;
      std::string text(std::max(std::snprintf(nullptr, 0, specification.c_str(), width, precision, value), 0), '\0');
      std::snprintf(text.data(), text.size() + 1, specification.c_str(), width, precision, value);
      return text;
    };
    const auto is_among = [type](std::string_view types) { return types.find(type) != std::string_view::npos; };
    if (type == '%') return "%";
    if (type == 's')
      return formatted("s", read_string(block_, thread_, take(8), static_cast<std::size_t>(precision)).c_str());
    if (type == 'p') return formatted("p", std::bit_cast<void*>(take(8)));
    if (type == 'c') return formatted("c", static_cast<int>(take(4)));
    if (is_among("aAeEfFgG")) return formatted({type}, std::bit_cast<double>(take(8)));
    if (!is_among("diouxX")) return format_.substr(start, at_ - start);
    if (length.empty() || length[0] == 'h')
      return formatted((length == "hh" ? length : length.substr(0, 1)) + type, static_cast<int>(take(4)));
    return formatted(std::string("ll") + type, static_cast<long long>(take(8)));
  }

  Block& block_;
  int thread_;
  std::string format_;
  std::size_t at_ = 0;
  std::uint64_t next_;
  int taken_ = 0;
};

std::uint64_t print(Block& block, int thread, Arguments arguments, std::string& /*failures*/) {
  return arguments[0] == 0 ? -1 : Printer(block, thread, arguments[0], arguments[1]).print();
}

/// The message is worded as CUDA's.
std::uint64_t fail_assertion(Block& block, int thread, Arguments arguments, std::string& failures) {
  const Dim3 place = point_in(block.grid.launch.block, thread);
  const auto text = [&](std::size_t i) { return read_string(block, thread, arguments[i]); };
  failures +=
      fmt::format("\n{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.", text(1), arguments[2],
                  text(3), block.index.x, block.index.y, block.index.z, place.x, place.y, place.z, text(0));
  return 0;
}

std::uint64_t allocate(Block& block, int /*thread*/, Arguments arguments, std::string& /*failures*/) {
  const Grid& grid = block.grid;
  const std::scoped_lock lock(grid.mutex);
  const std::size_t free =
      grid.launch.heap_bytes - std::min(grid.launch.heap_bytes, grid.memory.bytes_of(Origin::heap));
  return arguments[0] > free ? 0 : grid.memory.allocate(arguments[0], Origin::heap);
}

/// What `new` calls for an over-aligned type.
std::uint64_t allocate_aligned(Block& block, int thread, Arguments arguments, std::string& failures) {
  const std::uint64_t size = arguments[0];
  const std::uint64_t unit = arguments[1];
  if (!std::has_single_bit(unit) || size + unit < size) return 0;
  const std::uint64_t address = allocate(block, thread, std::array{size + unit - 1}, failures);
  return address == 0 ? 0 : block.grid.memory.align(address, size, unit);
}

std::uint64_t release(Block& block, int thread, Arguments arguments, std::string& /*failures*/) {
  if (arguments[0] != 0 && !block.grid.memory.release(arguments[0], Origin::heap)) {
    block.fault(thread, FaultKind::illegal_address,
                fmt::format("free was given {:#x}, which is not from malloc or is already free", arguments[0]));
  }
  return 0;
}

}  // namespace

SystemCall system_call_named(const Builder& builder, const std::string& name, std::size_t arguments) {
  static const std::map<std::string_view, std::pair<SystemCall, std::size_t>> calls{
      {"vprintf", {print, 2}},
      {"__assertfail", {fail_assertion, 5}},
      {"malloc", {allocate, 1}},
      {"__cuda_syscall_aligned_malloc", {allocate_aligned, 2}},
      {"free", {release, 1}}};
  const auto found = calls.find(name);
  if (found != calls.end() && found->second.second == arguments) return found->second.first;
  if (found != calls.end()) builder.refuse(fmt::format("{} takes {} arguments", name, found->second.second));
  if (name.starts_with("cuda") || name.starts_with("__cudaCDP")) {
    builder.refuse(fmt::format("dynamic parallelism is not emulated, and the kernel calls {}", name));
  }
  builder.refuse(fmt::format("no module defines the device function {}", name));
}

}  // namespace ptxact::executor
