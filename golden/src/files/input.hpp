#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <ptxact/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ptxact::golden::detail {

/// A window that moves over a file, a pipe or bytes in memory, and knows its place for messages.
class Input {
 public:
  explicit Input(const std::filesystem::path& path);
  Input(std::string_view bytes, std::string_view name) : name_(name), window_(bytes) {}
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// The unread bytes: at least `wanted`, up to twice `max_line_bytes`, unless the input ends first.
  std::string_view peek(std::size_t wanted) {
    if (window_.size() < wanted && descriptor_ >= 0) refill(wanted);
    return window_;
  }
  void skip(std::size_t bytes, std::uint64_t lines) {
    window_.remove_prefix(bytes);
    line_ += lines;
  }
  /// The next line with its LF, CRLF or CR. It stays valid until the next read.
  std::optional<std::string_view> next_line();

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The last line, or binary row, that was read.
  [[nodiscard]] std::uint64_t line() const { return line_; }
  /// `name:line`, or the name alone before the first line.
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_, cause); }
  [[noreturn]] void fail_at(std::uint64_t line, std::string_view cause) const;
  /// All that is unread. Fails if that is more than `limit` bytes, a whole number of MiB.
  std::string rest(std::size_t limit);
  /// Adds the place to an `InputError` that the action throws.
  void at_this_place(const auto& action) const { at_line(line_, action); }
  void at_line(std::uint64_t line, const auto& action) const {
    try {
      action();
    } catch (const InputError& error) {
      fail_at(line, error.what());
    }
  }

 private:
  void refill(std::size_t wanted);
  [[noreturn]] void fail_to_read() const;

  std::string name_;
  std::string_view window_;
  std::vector<char> buffer_;
  int descriptor_ = -1;
  std::uint64_t line_ = 0;
};

}  // namespace ptxact::golden::detail
