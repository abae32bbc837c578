// A command's arguments as data. Only main.cpp includes the parser, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ptxact/chip.hpp>
#include <string>
#include <variant>
#include <vector>

namespace ptxact::cli {

enum class ExitStatus : std::uint8_t { agree = 0, mismatch = 1, bad_input = 2, gpu_missing = 3, incomplete = 4 };

/// Before a command runs, an empty name and an output that is also an input or another output are refused.
enum class FileUse : std::uint8_t { none, input, output };

struct Argument {
  /// `-o,--output` for an option, a bare word for a positional argument.
  std::string names;
  /// What the help shows for the value, such as `FILE`; empty for flags and positional arguments.
  std::string value_name;
  /// A `bool` is a flag. A value that is already there is the default.
  std::variant<bool*, std::uint64_t*, std::optional<std::uint64_t>*, std::optional<Chip>*, std::string*,
               std::optional<std::string>*, std::vector<std::string>*>
      target;
  std::string help;
  bool required = false;
  FileUse use = FileUse::none;
};

inline Argument reads(Argument argument) {
  argument.use = FileUse::input;
  return argument;
}

inline Argument writes(Argument argument) {
  argument.use = FileUse::output;
  return argument;
}

struct Command {
  std::string name;
  std::string summary;
  /// Shown under the options: details and examples.
  std::string footer;
  std::vector<Argument> arguments;
  /// Owns what the arguments point to. An `InputError` becomes status 2.
  std::function<ExitStatus()> run;
  /// Everything after the first positional argument is one too, so that `-inf` is not an option.
  bool options_come_first = false;
  /// Gets every word after the options, untouched by the parser.
  std::vector<std::string>* wrapped_command = nullptr;
};

Command list_command();
Command eval_command();
Command check_command();
Command gen_command();
Command verify_command();
Command capture_command();
Command sweep_command();
Command record_command();
Command replay_command();
Command merge_command();
Command emulate_command();
Command debug_command();

}  // namespace ptxact::cli
