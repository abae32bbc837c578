// The user's program, running under `ptxact emulate`.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ptxact::debugger {

using Words = std::vector<std::string>;

struct Target {
  /// The `ptxact` program, and the options for its `emulate`.
  std::string ptxact;
  Words options;
  Words command;
  /// If set, a shell reads it, and it replaces the command's arguments.
  std::optional<std::string> arguments;
  std::string folder;
  std::map<std::string, std::string> environment;
  /// Its output comes through pipes, and does not go to ours.
  bool is_captured = false;
};

/// It has a process group of its own, which Ctrl-C does not reach, and its standard input is empty.
class Debuggee {
 public:
  Debuggee(const Target& target, const std::string& socket);
  Debuggee(const Debuggee&) = delete;
  Debuggee& operator=(const Debuggee&) = delete;
  /// Kills it, with every process that it has started.
  ~Debuggee();

  /// As a shell gives it, once the program has ended.
  std::optional<int> status();

  /// The pipes from its standard output and error, which never block; or -1.
  int outputs[2] = {-1, -1};

 private:
  int process_ = 0;
  std::optional<int> status_;
};

}  // namespace ptxact::debugger
