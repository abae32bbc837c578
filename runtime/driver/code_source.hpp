// What loading and linking share: finding the PTX, and the caller's options and logs.
#pragma once

#include <functional>
#include <optional>
#include <ptxact/executor/container.hpp>
#include <span>
#include <string>
#include <vector>

#include "abi.hpp"

namespace ptxact::runtime {

/// Where code is: in memory, with its size if the call gives it, or else in a file.
struct Source {
  const void* code = nullptr;
  std::optional<std::size_t> size;
  const char* path = nullptr;

  std::vector<executor::PtxImage> images() const;
  /// The whole path of what holds it, or nothing.
  std::string file() const;
  bool is_from_nvcc() const;
};

class JitOptions {
 public:
  JitOptions(unsigned count, const JitOption* names, void** values);

  /// They do not reach machine code that is already made.
  void apply_to(executor::PtxImage& image) const;
  void log_error(const std::string& text) const;
  /// Runs a step that reads the source. What is wrong with that is a refusal, and goes to the log too.
  void report_errors_of(const Source& source, const std::function<void()>& step) const;
  /// For options that outlive the call, whose array may not.
  JitOptions& keep_only_logs();

 private:
  struct Log {
    std::span<char> buffer;
    /// Gets the length of the text.
    void** size = nullptr;

    void write(std::string_view text) const;
  };

  std::string assembler_flags_;
  Log errors_;
};

}  // namespace ptxact::runtime
