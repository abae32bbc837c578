#include <fmt/core.h>
#include <ptxact/ptxact.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdio>
#include <ptxact/error.hpp>
#include <ptxact/golden/atomic_file.hpp>
#include <ptxact/gpu/gpu.hpp>
#include <span>

#include "command.hpp"

namespace ptxact::cli {
namespace {

/// Decimal or 0x. CLI11 would read 010 as octal and wrap -1 around.
std::uint64_t whole_number(const std::string& option, const std::string& text) {
  const bool is_hex = text.starts_with("0x");
  const char* const end = text.data() + text.size();
  std::uint64_t value = 0;
  const auto read = std::from_chars(text.data() + (is_hex ? 2 : 0), end, value, is_hex ? 16 : 10);
  if (read.ec != std::errc{} || read.ptr != end) {
    throw CLI::ValidationError(option, fmt::format("'{}' is not a whole number from 0 to 2^64 - 1", text));
  }
  return value;
}

void declare(CLI::App& app, const Argument& argument) {
  const auto add = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(argument.names, *target, argument.help);
    } else if constexpr (std::is_same_v<T, std::optional<std::string>>) {
      return app.add_option_function<std::string>(
          argument.names, [target](const std::string& text) { *target = text; }, argument.help);
    } else if constexpr (std::is_constructible_v<T, std::string> || std::is_same_v<T, std::vector<std::string>>) {
      return app.add_option(argument.names, *target, argument.help);
    } else if constexpr (std::is_same_v<T, std::optional<Chip>>) {
      return app.add_option_function<std::string>(
          argument.names, [target](const std::string& text) { *target = parse_chip(text); }, argument.help);
    } else {
      return app.add_option_function<std::string>(
          argument.names,
          [target, names = argument.names](const std::string& text) { *target = whole_number(names, text); },
          argument.help);
    }
  };
  CLI::Option* const option =
      std::visit(add, argument.target)->type_name(argument.value_name)->required(argument.required);
  if (option->nonpositional()) option->allow_extra_args(false);
}

/// CLI11 reads `--json= next` as `--json next`.
void refuse_empty_assignments(const Command& command, std::span<char* const> words) {
  for (const std::string_view word : words) {
    if (word == "--" || command.options_come_first) return;
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      throw InputError(fmt::format("the value of {} is empty", word.substr(0, word.size() - 1)));
  }
}

/// CLI11 would say only that the word was not expected.
void refuse_unknown_command(const std::vector<Command>& commands, std::span<char* const> words) {
  if (words.size() < 2 || words[1][0] == '-') return;
  std::string names;
  for (const Command& command : commands) {
    if (command.name == words[1]) return;
    names += " " + command.name;
  }
  throw InputError(fmt::format("'{}' is not a command; give --help, or one of{}", words[1], names));
}

void guard_files(const Command& command, const CLI::App& parser) {
  std::vector<golden::NamedFile> inputs;
  std::vector<golden::NamedFile> outputs;
  for (const Argument& argument : command.arguments) {
    if (argument.use == FileUse::none) continue;
    const std::string name = argument.names.substr(argument.names.find(',') + 1);
    for (const std::string& path : parser.get_option(name)->results())
      (argument.use == FileUse::input ? inputs : outputs).push_back({name, path});
  }
  golden::guard_outputs(outputs, inputs);
}

/// Gives the number of words that are left for CLI11, which would take `[a,b]` apart and act on `--`.
int split_off_wrapped_command(const Command& command, std::span<char* const> words) {
  std::size_t end = 2;
  for (; end < words.size() && words[end][0] == '-' && words[end] != std::string_view("--"); ++end) {
    const auto option = std::ranges::find_if(command.arguments, [&](const Argument& argument) {
      return fmt::format(",{},", argument.names).find(fmt::format(",{},", words[end])) != std::string::npos;
    });
    if (option != command.arguments.end() && !option->value_name.empty() && end + 1 < words.size()) ++end;
  }
  const bool has_marker = end < words.size() && words[end] == std::string_view("--");
  command.wrapped_command->assign(words.begin() + end + has_marker, words.end());
  return static_cast<int>(end);
}

ExitStatus run(int argc, char** argv) {
  const std::vector<Command> commands = {verify_command(), list_command(),    eval_command(),    check_command(),
                                         gen_command(),    capture_command(), sweep_command(),   record_command(),
                                         replay_command(), merge_command(),   emulate_command(), debug_command()};
  CLI::App app(
      "ptxact: the exact bits of NVIDIA GPUs, on any CPU.\n"
      "A form is one PTX instruction with its modifiers, such as fma.rn.f16x2.",
      "ptxact");
  app.footer(
      "Exit status: 0 all agree, 1 a mismatch, 2 bad usage or input, 3 the GPU is missing or failed, 4 stopped early.");
  app.set_version_flag("--version", fmt::format("ptxact {}", ptxact_version()));
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* const parser = app.add_subcommand(command.name, command.summary)->footer(command.footer);
    parser->positionals_at_end(command.options_come_first);
    for (const Argument& argument : command.arguments) declare(*parser, argument);
    if (command.wrapped_command != nullptr && argc > 1 && argv[1] == command.name)
      argc = split_off_wrapped_command(command, {argv, argv + argc});
  }
  refuse_unknown_command(commands, {argv, argv + argc});
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::agree : ExitStatus::bad_input;
  }
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    refuse_empty_assignments(command, {argv, argv + argc});
    guard_files(command, *app.get_subcommand(command.name));
    return command.run();
  }
  fmt::print(stderr, "{}", app.help());
  return ExitStatus::bad_input;
}

}  // namespace
}  // namespace ptxact::cli

int main(int argc, char** argv) {
  using ptxact::cli::ExitStatus;
  ptxact::golden::discard_unfinished_file_on_signals();
  try {
    const ExitStatus status = ptxact::cli::run(argc, argv);
    if (std::fflush(stdout) != 0) throw ptxact::InputError("cannot write standard output");
    return static_cast<int>(status);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ptxact: %s\n", error.what());
    const bool is_gpu_error = dynamic_cast<const ptxact::gpu::GpuError*>(&error) != nullptr;
    return static_cast<int>(is_gpu_error ? ExitStatus::gpu_missing : ExitStatus::bad_input);
  }
}
