// cuda-gdb's commands, as far as they are about kernels.
#pragma once

#include <functional>

#include "session.hpp"

namespace ptxact::debugger {

class Commands {
 public:
  using Print = std::function<void(const std::string&)>;

  Commands(Session& session, Print print) : session_(session), print_(std::move(print)) {}

  /// One that lets the program go on returns at once. Throws a `Refusal`.
  void execute(const std::string& line);
  /// What an empty line does at a terminal.
  const std::string& repeated() const { return repeated_; }
  static Words names();

  /// Says where the program has stopped, and why.
  void show_stop();
  /// The commands that the last stop or command has left to do.
  std::list<std::string> queued;
  /// Set by `quit`: the exit status, if it gave one.
  std::optional<std::optional<int>> quitting;

 private:
  struct Entry;
  static const std::vector<Entry>& entries();

  // Each takes the text after its name. `format_` has what followed a slash there.
  void set_breakpoint(std::string text);
  void change_breakpoints(std::string text);
  void set_condition(std::string text);
  void ignore(std::string text);
  void begin_list(std::string text);
  void run(std::string text);
  void go_on(std::string text);
  void advance(std::string text);
  void kill(std::string text);
  void quit(std::string text);
  void backtrace(std::string text);
  void choose_frame(std::string text);
  void cuda(std::string text);
  void print(std::string text);
  void across_warp(std::string text);
  void examine(std::string text);
  void display(std::string text);
  void undisplay(std::string text);
  void show_type(std::string text);
  void list(std::string text);
  void disassemble(std::string text);
  void info(std::string text);
  void set(std::string text);
  void echo(std::string text);
  void help(std::string text);

  void info_cuda(std::string text);
  Breakpoint& breakpoint_numbered(const std::string& number);
  StackFrame frame_at(int level);
  Place place() { return frame_at(session_.focus.frame).place; }
  void show_line(const Place& place);
  void show_frame();
  void show_displayed(int number);
  void show_values(Request::Kind kind, const std::string& text, const std::string& if_none);
  void set_option(const std::string& option, const std::string& value);

  Session& session_;
  Print print_;
  /// The command's full name, and its format.
  std::string name_;
  std::string format_;
  std::string repeated_;
  int last_value_ = 0;
  /// Each with its format.
  std::map<int, std::pair<std::string, std::string>> displayed_;
  int last_displayed_ = 0;
  /// By breakpoint, and the one that `commands` is reading.
  std::map<int, Words> lists_;
  Words* open_list_ = nullptr;
  /// Where `list` goes on.
  std::string listed_file_;
  std::uint32_t next_listed_ = 1;
  /// The focus that the user was last told of.
  std::string told_focus_;
  Motion last_motion_ = Motion::proceed;
};

}  // namespace ptxact::debugger
