#include "console.hpp"

#include <fmt/core.h>
#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <iostream>
#include <memory>

#include "commands.hpp"
#include "words.hpp"

namespace ptxact::debugger {
namespace {

constexpr const char* prompt = "(ptxact) ";

/// The program writes to the same place, so nothing may wait in a buffer.
void print_now(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

/// Completes the name of a command, as far as it is certain.
unsigned char complete(EditLine* editor, int /*key*/) {
  const LineInfo* const line = el_line(editor);
  const std::string start(line->buffer, line->cursor);
  std::optional<std::string> common;
  for (const std::string& name : Commands::names()) {
    if (!name.starts_with(start)) continue;
    const std::string whole = name + ' ';
    common = common ? std::string(whole.begin(), std::ranges::mismatch(whole, *common).in1) : whole;
  }
  return common && el_insertstr(editor, common->c_str() + start.size()) == 0 ? CC_REFRESH : CC_ERROR;
}

/// Reads a terminal with libedit, which gives it editing keys and a history.
class LineEditor {
 public:
  LineEditor() {
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, 1000);
    el_set(editor_.get(), EL_PROMPT, +[](EditLine*) { return prompt; });
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_ADDFN, "complete", "Complete a command", complete);
    el_set(editor_.get(), EL_BIND, "^I", "complete", nullptr);
    el_source(editor_.get(), nullptr);
  }

  /// Nothing at the end of the input.
  std::optional<std::string> read(int interrupts) {
    int count = 0;
    const char* line = nullptr;
    // libedit shows the prompt before it takes the terminal, and would lose a Ctrl-D that came in between.
    el_set(editor_.get(), EL_PREP_TERM, 1);
    while ((line = el_gets(editor_.get(), &count)) == nullptr) {
      print_now("\n");
      if (take_signals(interrupts) == 0) return std::nullopt;
    }
    HistEvent event;
    if (!trimmed(line).empty()) history(history_.get(), &event, H_ENTER, line);
    return line;
  }

 private:
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{el_init("ptxact", stdin, stdout, stderr), el_end};
};

class Console final : public Observer {
 public:
  explicit Console(Session& session) : session_(session), commands_(session, print_now) {
    session.observer = this;
    if (isatty(STDIN_FILENO) == 0) return;
    std::setlocale(LC_CTYPE, "");
    editor_.emplace();
    interrupts_ = descriptor_for_signal(SIGINT);
    print_now("Set a breakpoint with `break`, and then `run`. `help` lists the commands.\n");
  }

  int run() {
    while (!commands_.quitting) {
      const std::optional<std::string> line = next_line();
      if (!line) break;
      try {
        commands_.execute(*line);
      } catch (const Refusal& refusal) {
        commands_.queued.clear();
        fmt::print(stderr, "{}\n", refusal.what());
      }
      wait_for_stop();
    }
    return commands_.quitting.value_or(std::nullopt).value_or(session_.status().value_or(0));
  }

  void stopped() override { commands_.show_stop(); }
  void noted(const std::string& text) override { print_now(text + '\n'); }
  void exited(int status) override {
    commands_.queued.clear();
    noted(status == 0 ? "[The program exited normally]" : fmt::format("[The program exited with status {}]", status));
  }

 private:
  std::optional<std::string> next_line() {
    std::string line;
    if (!commands_.queued.empty()) {
      line = commands_.queued.front();
      commands_.queued.pop_front();
      return line;
    }
    if (editor_) {
      const std::optional<std::string> typed = editor_->read(interrupts_);
      return typed && trimmed(*typed).empty() ? commands_.repeated() : typed;
    }
    if (!std::getline(std::cin, line)) return std::nullopt;
    // An editor may have begun the script with a byte order mark.
    line = trimmed(line.substr(line.starts_with("\xef\xbb\xbf") ? 3 : 0));
    if (!line.empty()) print_now(prompt + line + '\n');
    return line;
  }

  void wait_for_stop() {
    while (session_.is_running()) {
      if (!session_.wait(interrupts_) || take_signals(interrupts_) == 0 || !session_.is_running()) continue;
      if (session_.is_pausing()) return commands_.execute("kill");
      print_now("\nStopping in this kernel, or the next. Ctrl-C again kills the program.\n");
      session_.pause();
    }
  }

  Session& session_;
  Commands commands_;
  std::optional<LineEditor> editor_;
  /// Ctrl-C ends a script, as it does any other program.
  int interrupts_ = -1;
};

}  // namespace

int run_console(Session& session) { return Console(session).run(); }

}  // namespace ptxact::debugger
