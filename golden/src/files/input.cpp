#include "input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ptxact/error.hpp>
#include <ptxact/golden/vector_reader.hpp>
#include <system_error>
#include <utility>

namespace ptxact::golden::detail {

Input::Input(const std::filesystem::path& path)
    : name_(input_name(path)),
      buffer_(4 * max_line_bytes),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_to_read();
}

Input::~Input() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Input::refill(std::size_t wanted) {
  std::size_t size = window_.size();
  if (size != 0) std::memmove(buffer_.data(), window_.data(), size);
  while (size < wanted && descriptor_ >= 0) {
    const ssize_t got = read(descriptor_, &buffer_[size], buffer_.size() - size);
    if (got < 0 && errno != EINTR) fail_to_read();
    if (got == 0) close(std::exchange(descriptor_, -1));
    if (got > 0) size += got;
  }
  window_ = {buffer_.data(), size};
}

std::optional<std::string_view> Input::next_line() {
  const std::string_view bytes = peek(max_line_bytes + 2).substr(0, max_line_bytes + 2);
  if (bytes.empty()) return std::nullopt;
  const auto ends_text = [](char byte) { return byte == '\n' || byte == '\r' || byte == '\0'; };
  std::size_t length = std::ranges::find_if(bytes, ends_text) - bytes.begin();
  ++line_;
  if (length > max_line_bytes) fail(fmt::format("the line is longer than {} bytes", max_line_bytes));
  if (length < bytes.size()) {
    if (bytes[length] == '\0') {
      fail("this is not UTF-8 or ASCII text; convert UTF-16 with iconv, and for raw binary give --format bin");
    }
    length += bytes.substr(length, 2) == "\r\n" ? 2 : 1;
  }
  skip(length, 0);
  return bytes.substr(0, length);
}

std::string Input::place() const { return line_ == 0 ? name_ : fmt::format("{}:{}", name_, line_); }

void Input::fail_at(std::uint64_t line, std::string_view cause) const {
  throw InputError(line == 0 ? fmt::format("{}: {}", name_, cause) : fmt::format("{}:{}: {}", name_, line, cause));
}

std::string Input::rest(std::size_t limit) {
  std::string all;
  for (std::string_view bytes; !(bytes = peek(1)).empty(); skip(bytes.size(), 0)) {
    if (all.size() + bytes.size() > limit) fail(fmt::format("larger than {} MiB", limit >> 20));
    all += bytes;
  }
  return all;
}

void Input::fail_to_read() const {
  throw InputError(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace ptxact::golden::detail
