// An editor's threads are those of the block that has stopped, and count from 1.
#include "adapter.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "commands.hpp"
#include "display.hpp"
#include "words.hpp"

namespace ptxact::debugger {
namespace {

using Json = nlohmann::json;
using Kind = Request::Kind;

constexpr std::uint32_t most_message_bytes = 1 << 26;
/// A frame's number has its thread's below this.
constexpr int thread_numbers = 2048;

/// Editors send null for what is not set.
template <class T>
T field(const Json& object, const char* name, T otherwise = {}) {
  const auto found = object.find(name);
  if (found == object.end() || found->is_null()) return otherwise;
  try {
    return found->get<T>();
  } catch (const Json::exception&) {
    throw Refusal(fmt::format("\"{}\" has the wrong type.", name));
  }
}

class Adapter final : public Observer {
 public:
  explicit Adapter(Session& session)
      : session_(session), commands_(session, [this](const std::string& text) { console_text_ += text; }) {
    session.observer = this;
    session.target.is_captured = true;
  }

  int run() {
    while (!is_over_) {
      if (!session_.wait(STDIN_FILENO)) continue;
      std::array<char, 1 << 14> bytes;
      const ssize_t count = read(STDIN_FILENO, bytes.data(), bytes.size());
      if (count <= 0) break;
      unread_.append(bytes.data(), count);
      while (const std::optional<Json> message = take_message()) answer(*message);
    }
    return 0;
  }

  void stopped() override {
    using enum Stop::Reason;
    const Stop& stop = session_.stop();
    containers_.clear();
    const bool is_exception = stop.reason == fault || stop.reason == finding;
    const char* const reason = is_exception                ? "exception"
                               : stop.reason == breakpoint ? "breakpoint"
                               : stop.reason == launch     ? "entry"
                               : stop.reason == pause      ? "pause"
                                                           : "step";
    Json body{{"reason", reason},
              {"threadId", stop.thread + 1},
              {"allThreadsStopped", true},
              {"hitBreakpointIds", stop.breakpoints}};
    if (is_exception) body["text"] = stop.message;
    if (!stop.message.empty()) noted(stop.message);
    if (!stop.returned.empty()) noted("Value returned: " + stop.returned);
    send_event("stopped", body);
  }

  void exited(int status) override {
    send_event("exited", {{"exitCode", status}});
    send_event("terminated", Json::object());
  }

  void noted(const std::string& text) override {
    send_event("output", {{"category", "console"}, {"output", text + '\n'}});
  }

  void printed(std::string_view text, bool is_error) override {
    send_event("output", {{"category", is_error ? "stderr" : "stdout"}, {"output", text}});
  }

  void resolved(const Breakpoint& breakpoint) override {
    send_event("breakpoint", {{"reason", "changed"}, {"breakpoint", describe(breakpoint)}});
  }

 private:
  /// What an editor can open in its view of variables.
  struct Container {
    Request request;
    /// Each of its variables opens to show the lanes of the warp.
    bool is_by_lane = false;
    /// An expression for it, to which its children's names can be added.
    std::string path;
  };

  std::optional<Json> take_message() {
    constexpr std::string_view header = "Content-Length:";
    const std::size_t end = unread_.find("\r\n\r\n");
    if (end == std::string::npos) return std::nullopt;
    const std::size_t at = unread_.find(header);
    if (at > end) throw Refusal("a message of the Debug Adapter Protocol has no Content-Length");
    const std::size_t start = at + header.size();
    const std::size_t length = number_in(trimmed(unread_.substr(start, unread_.find('\r', at) - start)));
    if (length > most_message_bytes)
      throw Refusal(fmt::format("a message is larger than the limit of {} bytes", most_message_bytes));
    if (unread_.size() < end + 4 + length) return std::nullopt;
    Json message = Json::parse(unread_.substr(end + 4, length));
    unread_.erase(0, end + 4 + length);
    return message;
  }

  void send(Json message) {
    message["seq"] = ++last_sent_;
    const std::string text = message.dump(-1, ' ', false, Json::error_handler_t::replace);
    fmt::print("Content-Length: {}\r\n\r\n{}", text.size(), text);
    std::fflush(stdout);
  }

  void send_event(const std::string& name, const Json& body) {
    send({{"type", "event"}, {"event", name}, {"body", body}});
  }

  void answer(const Json& message) {
    if (field<std::string>(message, "type") != "request") return;
    const auto command = field<std::string>(message, "command");
    Json response{
        {"type", "response"}, {"request_seq", field<int>(message, "seq")}, {"command", command}, {"success", true}};
    const bool was_stopped = session_.is_stopped();
    try {
      response["body"] = obey(command, field(message, "arguments", Json::object()));
    } catch (const Refusal& refusal) {
      response.update({{"success", false}, {"message", refusal.what()}, {"body", Json::object()}});
    }
    send(response);
    if (command == "launch" && has_program_) send_event("initialized", Json::object());
    if (command == "evaluate" && was_stopped && session_.is_running())
      send_event("continued", {{"threadId", session_.focus.thread + 1}, {"allThreadsContinued", true}});
    if (command == "terminate" || (was_stopped && !session_.is_alive() && !is_over_))
      send_event("terminated", Json::object());
  }

  Json obey(const std::string& command, const Json& arguments) {
    static const std::map<std::string, Json (Adapter::*)(const Json&)> handlers{
        {"initialize", &Adapter::initialize},
        {"launch", &Adapter::launch},
        {"setBreakpoints", &Adapter::set_line_breakpoints},
        {"setFunctionBreakpoints", &Adapter::set_function_breakpoints},
        {"threads", &Adapter::threads},
        {"stackTrace", &Adapter::stack_trace},
        {"scopes", &Adapter::scopes},
        {"variables", &Adapter::variables},
        {"evaluate", &Adapter::evaluate},
        {"source", &Adapter::source}};
    static const std::map<std::string, Motion> motions{
        {"continue", Motion::proceed}, {"next", Motion::next}, {"stepIn", Motion::step}, {"stepOut", Motion::finish}};
    if (const auto handler = handlers.find(command); handler != handlers.end())
      return (this->*handler->second)(arguments);
    if (const auto motion = motions.find(command); motion != motions.end()) return resume(motion->second, arguments);
    if (command == "exceptionInfo") {
      const Stop& stop = session_.stop();
      return {{"exceptionId", stop.reason == Stop::Reason::fault ? "fault" : "finding"},
              {"description", stop.message},
              {"breakMode", "always"}};
    }
    if (command == "configurationDone") {
      if (!has_program_) throw Refusal("No program has been launched.");
      session_.start(stops_on_entry_);
    } else if (command == "pause") {
      if (session_.is_running()) session_.pause();
    } else if (command == "disconnect" || command == "terminate") {
      session_.kill();
      is_over_ = command == "disconnect";
    } else if (command != "setExceptionBreakpoints") {
      throw Refusal(fmt::format("The request \"{}\" is not supported.", command));
    }
    return Json::object();
  }

  Json initialize(const Json& arguments) {
    line_offset_ = field(arguments, "linesStartAt1", true) ? 0 : 1;
    first_column_ = field(arguments, "columnsStartAt1", true) ? 1 : 0;
    Json capabilities;
    for (const char* name :
         {"ConfigurationDoneRequest", "FunctionBreakpoints", "ConditionalBreakpoints", "HitConditionalBreakpoints",
          "EvaluateForHovers", "ExceptionInfoRequest", "TerminateRequest", "SteppingGranularity",
          "ValueFormattingOptions", "DelayedStackTraceLoading"})
      capabilities[fmt::format("supports{}", name)] = true;
    return capabilities;
  }

  Json launch(const Json& arguments) {
    Target& target = session_.target;
    if (const auto program = field<std::string>(arguments, "program"); !program.empty()) {
      target.command = field<Words>(arguments, "args");
      target.command.insert(target.command.begin(), program);
    }
    if (target.command.empty()) throw Refusal("The launch configuration needs a \"program\".");
    target.folder = field<std::string>(arguments, "cwd");
    target.environment = field<std::map<std::string, std::string>>(arguments, "env");
    for (const std::string& option : field<Words>(arguments, "options")) target.options.push_back(option);
    stops_on_entry_ = field<bool>(arguments, "stopOnEntry");
    has_program_ = true;
    return Json::object();
  }

  Json describe(const Breakpoint& breakpoint) const {
    // Whether it has code is known only when a kernel is launched, and an editor greys out one that is not verified.
    Json described{{"id", breakpoint.trap.number}, {"verified", true}};
    const Location& location = breakpoint.trap.location;
    if (location.kind == Location::Kind::line)
      described["line"] = (breakpoint.place ? breakpoint.place->line : location.line) - line_offset_;
    return described;
  }

  /// They replace those that the last request of the same `group` set.
  Json replace_breakpoints(const std::string& group, const Json& arguments) {
    std::vector<int>& numbers = numbers_[group];
    for (const int number : std::exchange(numbers, {})) session_.breakpoints.erase(number);
    Json all = Json::array();
    for (const Json& wanted : field(arguments, "breakpoints", Json::array())) {
      try {
        const auto hit = trimmed(field<std::string>(wanted, "hitCondition"));
        const std::uint32_t first_hit = hit.empty() ? 1 : std::max(number_in(hit), 1U);
        const std::uint32_t line = field<std::uint32_t>(wanted, "line") + line_offset_;
        Breakpoint& made = group.empty() ? session_.add_breakpoint(field<std::string>(wanted, "name"))
                                         : session_.add_breakpoint(fmt::format("{}:{}", group, line),
                                                                   Location{Location::Kind::line, group, line});
        numbers.push_back(made.trap.number);
        made.trap.condition = trimmed(field<std::string>(wanted, "condition"));
        made.ignored = first_hit - 1;
        all.push_back(describe(made));
      } catch (const Refusal& refusal) {
        all.push_back({{"verified", false}, {"message", refusal.what()}});
      }
    }
    return {{"breakpoints", all}};
  }

  Json set_line_breakpoints(const Json& arguments) {
    const auto path = field<std::string>(field<Json>(arguments, "source"), "path");
    if (path.empty()) throw Refusal("A breakpoint needs a source file with a path.");
    return replace_breakpoints(path, arguments);
  }

  Json set_function_breakpoints(const Json& arguments) { return replace_breakpoints("", arguments); }

  Json resume(Motion motion, const Json& arguments) {
    if (field<std::string>(arguments, "granularity") == "instruction" && motion != Motion::finish)
      motion = motion == Motion::next ? Motion::next_instruction : Motion::step_instruction;
    session_.focus = {std::clamp(field(arguments, "threadId", 1) - 1, 0, 1023)};
    session_.resume(motion);
    return motion == Motion::proceed ? Json{{"allThreadsContinued", true}} : Json::object();
  }

  Json threads(const Json& /*arguments*/) {
    Json all = Json::array();
    if (session_.is_stopped()) {
      for (const ThreadRange& range : session_.ask(Kind::threads).threads) {
        for (int thread = range.first; thread <= range.last && range.state != "exited"; ++thread)
          all.push_back({{"id", thread + 1}, {"name", name_of_thread(session_.stop(), thread)}});
      }
    }
    // An editor needs one to pause.
    if (all.empty()) all.push_back({{"id", 1}, {"name", "kernels"}});
    return {{"threads", all}};
  }

  static int number_of(Focus focus) { return focus.frame * thread_numbers + focus.thread + 1; }
  static Focus focus_of(int number) { return {number % thread_numbers - 1, number / thread_numbers}; }

  Json stack_trace(const Json& arguments) {
    Focus focus{field(arguments, "threadId", 1) - 1, field<int>(arguments, "startFrame")};
    const Message stack = session_.ask({.kind = Kind::frames,
                                        .focus = focus,
                                        .first = static_cast<std::uint64_t>(focus.frame),
                                        .count = field<std::uint32_t>(arguments, "levels")});
    Json all = Json::array();
    for (const StackFrame& frame : stack.frames) {
      const Place& place = frame.place;
      Json& shown = all.emplace_back(Json{{"id", number_of(focus)},
                                          {"name", place.function},
                                          {"line", place.line - line_offset_},
                                          {"column", first_column_}});
      const std::filesystem::path path = std::filesystem::path(place.file).lexically_normal();
      shown["source"] = {{"name", path.filename()}, {"path", path}};
      if (place.file.empty()) {
        // Code with no lines is shown as its PTX, an instruction to a line.
        const std::vector<StackFrame> code = session_.ask({Kind::disassemble, focus}).frames;
        std::string text;
        for (std::size_t i = 0; i < code.size(); ++i) {
          text += code[i].place.instruction + ";\n";
          if (code[i].place.ptx_line == place.ptx_line) shown["line"] = i + 1 - line_offset_;
        }
        if (std::ranges::count(listings_, text) == 0) listings_.push_back(text);
        shown["source"] = {{"name", place.function + ".ptx"},
                           {"sourceReference", std::ranges::find(listings_, text) - listings_.begin() + 1}};
      }
      ++focus.frame;
    }
    return {{"stackFrames", all}, {"totalFrames", stack.number}};
  }

  Json source(const Json& arguments) {
    const std::size_t index = field<std::size_t>(arguments, "sourceReference") - 1;
    if (index >= listings_.size()) throw Refusal("There is no such source.");
    return {{"content", listings_[index]}};
  }

  int add_container(const Container& container) {
    containers_.push_back(container);
    return static_cast<int>(containers_.size());
  }

  Json scopes(const Json& arguments) {
    const Focus focus = focus_of(field<int>(arguments, "frameId"));
    const auto scope = [&](const char* name, const char* hint, Kind kind, bool is_by_lane) {
      Json made{{"name", name},
                {"expensive", kind == Kind::registers},
                {"variablesReference", add_container({{kind, focus}, is_by_lane})}};
      if (!is_by_lane) made["presentationHint"] = hint;
      return made;
    };
    return {
        {"scopes",
         {scope("Locals", "locals", Kind::locals, false), scope("Arguments", "arguments", Kind::arguments, false),
          scope("Across the warp", "", Kind::locals, true), scope("Registers", "registers", Kind::registers, false)}}};
  }

  static std::string format_in(const Json& arguments) {
    return field<bool>(field<Json>(arguments, "format"), "hex") ? "x" : "";
  }

  Json describe(const Shown& shown, const char* key, const std::string& path) {
    Json described{{key, shown.value}, {"type", shown.type}, {"variablesReference", 0}};
    if (shown.reference != 0)
      described["variablesReference"] =
          add_container({.request = {.kind = Kind::children, .number = shown.reference}, .path = path});
    if (shown.length != 0) described["indexedVariables"] = shown.length;
    return described;
  }

  Json variables(const Json& arguments) {
    const std::size_t index = field<std::size_t>(arguments, "variablesReference") - 1;
    if (index >= containers_.size()) throw Refusal("That value is from an earlier stop.");
    auto [request, is_by_lane, parent] = containers_[index];
    request.first = field<std::uint64_t>(arguments, "start");
    request.count = field<std::uint64_t>(arguments, "count");
    request.format = format_in(arguments);
    Json all = Json::array();
    for (const Shown& shown : session_.ask(request).values) {
      const bool is_element = shown.name.starts_with('[');
      if (field<std::string>(arguments, "filter") == (is_element ? "named" : "indexed")) continue;
      const bool has_own_name = !shown.name.empty() && !shown.name.starts_with('<');
      const bool is_named = request.kind == Kind::children ? !parent.empty() : request.kind != Kind::across_warp;
      const std::string path = !is_named       ? ""
                               : !has_own_name ? parent
                                               : parent + (parent.empty() || is_element ? "" : ".") + shown.name;
      Json& variable = all.emplace_back(describe(shown, "value", path));
      variable["name"] = shown.name.empty() ? "<anonymous>" : shown.name;
      if (!path.empty()) variable["evaluateName"] = path;
      if (!is_by_lane) continue;
      variable.erase("indexedVariables");
      variable["variablesReference"] = add_container({{Kind::across_warp, request.focus, shown.name}});
    }
    return {{"variables", all}};
  }

  Json evaluate(const Json& arguments) {
    const auto text = field<std::string>(arguments, "expression");
    const Focus focus = focus_of(field(arguments, "frameId", number_of(session_.focus)));
    constexpr std::string_view prefix = "-exec ";
    if (!text.starts_with(prefix))
      return describe(session_.ask({Kind::evaluate, focus, text, format_in(arguments)}).values.at(0), "result",
                      '(' + text + ')');
    console_text_.clear();
    session_.focus = focus;
    commands_.execute(text.substr(prefix.size()));
    // An editor follows a change of thread only when it is told of a stop.
    if (session_.is_stopped() && session_.focus.thread != focus.thread)
      send_event("stopped", {{"reason", "goto"}, {"threadId", session_.focus.thread + 1}, {"allThreadsStopped", true}});
    return {{"result", console_text_}, {"variablesReference", 0}};
  }

  Session& session_;
  Commands commands_;
  std::string console_text_;
  std::string unread_;
  int last_sent_ = 0;
  std::uint32_t line_offset_ = 0;
  int first_column_ = 1;
  bool has_program_ = false;
  bool stops_on_entry_ = false;
  bool is_over_ = false;
  /// Of the breakpoints in each file, and under the empty name of those on functions.
  std::map<std::string, std::vector<int>> numbers_;
  std::vector<Container> containers_;
  Words listings_;
};

}  // namespace

int run_adapter(Session& session) { return Adapter(session).run(); }

}  // namespace ptxact::debugger
