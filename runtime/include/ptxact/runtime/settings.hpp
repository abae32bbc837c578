// What `ptxact emulate` tells the stand-in driver. It travels in the environment, and so reaches every child process.
#pragma once

#include <optional>
#include <ptxact/chip.hpp>
#include <ptxact/executor/program.hpp>
#include <string>
#include <string_view>

namespace ptxact::runtime {

struct Settings {
  Chip chip = default_chip;
  /// 0 is one for each core.
  int threads = 0;
  /// A release of ptxas, `none`, or empty for the one that built the code.
  std::string assembler;
  bool allow_unproven = false;
  bool print_rewrites = false;
  bool check = false;
  bool fail_on_leaks = false;
  bool stop_at_nan = false;
  /// `BLOCK:THREAD`, a file that ends in `.jsonl` for every thread, or empty.
  std::string traced_thread;

  /// Throws an `InputError` for a value that makes no sense.
  void validate() const;
  void export_to_environment() const;
  static Settings from_environment();
};

/// Reads `BLOCK:THREAD`, where each is `X`, `X,Y` or `X,Y,Z`. Throws `InputError`.
executor::ThreadPlace parse_thread_place(std::string_view text);

}  // namespace ptxact::runtime
