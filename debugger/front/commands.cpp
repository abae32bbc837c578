#include "commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "display.hpp"
#include "words.hpp"

namespace ptxact::debugger {
namespace {

using Kind = Request::Kind;

constexpr std::uint32_t listed_lines = 10;
constexpr int warp_size = 32;

/// The one of the words that begins so.
std::string completed(const std::string& start, const Words& words, const std::string& what) {
  Words matches;
  std::ranges::copy_if(words, std::back_inserter(matches),
                       [&](const std::string& word) { return word.starts_with(start); });
  if (std::ranges::count(matches, start) != 0) return start;
  if (matches.size() == 1) return matches.front();
  if (matches.empty() || start.empty())
    throw Refusal(fmt::format("Undefined {}: \"{}\". Give one of: {}.", what, start, fmt::join(words, ", ")));
  throw Refusal(fmt::format("Ambiguous {} \"{}\": {}.", what, start, fmt::join(matches, ", ")));
}

/// Takes `if CONDITION` off the end of the text.
std::string take_condition(std::string& text) {
  const std::string padded = ' ' + text;
  const std::size_t at = std::min(padded.find(" if "), padded.find(" if("));
  if (padded.ends_with(" if")) throw Refusal("A condition is needed after \"if\".");
  if (at == std::string::npos) return "";
  text = trimmed(padded.substr(0, at));
  return trimmed(padded.substr(at + 3));
}

void require_inside(Point point, Point size, const std::string& what) {
  if (point[0] >= size[0] || point[1] >= size[1] || point[2] >= size[2])
    throw Refusal(fmt::format("Invalid coordinates: there is no {0} {1}, since the {0}s are {2}.", what, to_text(point),
                              to_text(size)));
}

}  // namespace

struct Commands::Entry {
  /// The full name, and then its short forms.
  Words names;
  void (Commands::*run)(std::string);
  const char* help;
};

const std::vector<Commands::Entry>& Commands::entries() {
  using C = Commands;
  static const std::vector<Entry> all{
      {{"break", "b", "br"}, &C::set_breakpoint, "[FUNCTION | [FILE:]LINE | *PTX_LINE] [if CONDITION]: stop there"},
      {{"tbreak"}, &C::set_breakpoint, "the same, but only once"},
      {{"rbreak"}, &C::set_breakpoint, "REGEX [if CONDITION]: stop in every function whose name matches"},
      {{"delete", "d"}, &C::change_breakpoints, "[N...]: delete those breakpoints, or all"},
      {{"disable", "dis"}, &C::change_breakpoints, "[N...]: pass over those breakpoints, or all"},
      {{"enable"}, &C::change_breakpoints, "[N...]: stop at them again"},
      {{"condition"}, &C::set_condition, "N [CONDITION]: change or remove a breakpoint's condition"},
      {{"ignore"}, &C::ignore, "N COUNT: pass over a breakpoint so many times"},
      {{"commands"}, &C::begin_list, "[N]: the lines up to `end` are run whenever the breakpoint stops"},
      {{"run", "r"}, &C::run, "[ARGUMENT...] [<FILE] [>FILE]: start the program"},
      {{"start"}, &C::run, "the same, and stop in the first kernel"},
      {{"continue", "c"}, &C::go_on, "[COUNT]: go on to the next stop"},
      {{"next", "n"}, &C::go_on, "[COUNT]: run to the next line"},
      {{"step", "s"}, &C::go_on, "[COUNT]: the same, but into calls"},
      {{"finish"}, &C::go_on, "run until this function returns"},
      {{"stepi", "si"}, &C::go_on, "[COUNT]: run one PTX instruction"},
      {{"nexti", "ni"}, &C::go_on, "[COUNT]: the same, but over calls"},
      {{"advance", "until"}, &C::advance, "LOCATION: run until a thread is there"},
      {{"kill"}, &C::kill, "end the program"},
      {{"quit", "q", "exit"}, &C::quit, "[STATUS]: end the program and the debugger"},
      {{"backtrace", "bt", "where"}, &C::backtrace, "[full] [COUNT]: show the call stack"},
      {{"frame", "f"}, &C::choose_frame, "[N]: look at that frame"},
      {{"up"}, &C::choose_frame, "[COUNT]: look at the caller"},
      {{"down"}, &C::choose_frame, "[COUNT]: look at the callee"},
      {{"cuda"}, &C::cuda, "[block X,Y,Z] [thread X,Y,Z] [warp N] [lane N]: move the focus, or show it"},
      {{"print", "p"}, &C::print, "[/FORMAT] EXPRESSION: show a value; the formats are x z o t d u c f"},
      {{"lanes"}, &C::across_warp, "[/FORMAT] EXPRESSION: show a value in each lane of the warp"},
      {{"x"}, &C::examine, "[/COUNT FORMAT SIZE] ADDRESS: show memory; the sizes are b h w g"},
      {{"display"}, &C::display, "[/FORMAT] EXPRESSION: show a value at every stop"},
      {{"undisplay"}, &C::undisplay, "[N...]: show it no more"},
      {{"whatis"}, &C::show_type, "EXPRESSION: name its type"},
      {{"ptype"}, &C::show_type, "EXPRESSION | TYPE: define its type"},
      {{"list", "l"}, &C::list, "[[FILE:]LINE[,LAST] | FUNCTION]: show the source"},
      {{"disassemble"}, &C::disassemble, "[COUNT]: show the function's PTX, or so many instructions on each side"},
      {{"info", "i"},
       &C::info,
       "locals | args | registers [NAME...] | breakpoints | cuda threads, warps, lanes, blocks or kernels"},
      {{"set"},
       &C::set,
       "args ARGUMENT... | cuda break_on_launch application or none | cuda memcheck or stop_at_nan on or off"},
      {{"echo"}, &C::echo, "TEXT: print it"},
      {{"help", "h"}, &C::help, "[COMMAND]: show this"},
  };
  return all;
}

Words Commands::names() {
  Words all;
  for (const Entry& entry : entries()) all.push_back(entry.names.front());
  return all;
}

void Commands::execute(const std::string& line) {
  std::string text = trimmed(line);
  if (open_list_ != nullptr) return text == "end" ? void(open_list_ = nullptr) : open_list_->push_back(text);
  if (text.empty() || text.starts_with('#')) return;
  repeated_.clear();
  const std::string word = text.substr(0, std::max<std::size_t>(text.find_first_of(" \t/*&(-$%"), 1));
  const auto named = [](const std::string& name) {
    return std::ranges::find_if(entries(),
                                [&](const Entry& entry) { return std::ranges::count(entry.names, name) != 0; });
  };
  const Entry& entry = named(word) != entries().end() ? *named(word) : *named(completed(word, names(), "command"));
  name_ = entry.names.front();
  text = trimmed(text.substr(word.size()));
  const bool takes_format = std::string_view(entry.help).starts_with("[/");
  format_ = takes_format && text.starts_with('/') ? take_word(text).substr(1) : "";
  if (name_ != "x" && (format_.size() > 1 || format_.find_first_not_of("xzotducf") != std::string::npos))
    throw Refusal(fmt::format("Undefined output format \"{}\". Give one of x z o t d u c f.", format_));
  if (entry.run == &Commands::go_on || name_ == "up" || name_ == "down" || name_ == "list") repeated_ = name_;
  (this->*entry.run)(text);
}

StackFrame Commands::frame_at(int level) {
  const Message answer = session_.ask(
      {.kind = Kind::frames, .focus = session_.focus, .first = static_cast<std::uint64_t>(level), .count = 1});
  if (answer.frames.empty()) throw Refusal(fmt::format("No frame at level {}.", level));
  return answer.frames.front();
}

void Commands::show_line(const Place& place) {
  print_(source_line(place));
  listed_file_ = place.file;
  next_listed_ = std::max(place.line, listed_lines / 2 + 1) - listed_lines / 2;
}

void Commands::show_frame() {
  const StackFrame frame = frame_at(session_.focus.frame);
  print_(fmt::format("#{:<2} {}\n", session_.focus.frame, to_text(frame)));
  show_line(frame.place);
}

void Commands::show_stop() {
  using enum Stop::Reason;
  const Stop stop = session_.stop();
  if (stop.reason != step) queued.clear();
  if (stop.reason == fault) print_(fmt::format("\nCUDA Exception: {}\n", stop.message));
  if (stop.reason == finding) print_(fmt::format("\nFinding: {}\n", stop.message));
  if (stop.reason == breakpoint && !stop.message.empty()) print_(stop.message + '\n');
  const std::string focus = describe_focus(stop, stop.thread);
  if (std::exchange(told_focus_, fmt::format("{} {}", stop.launch, focus)) != fmt::format("{} {}", stop.launch, focus))
    print_(fmt::format("[Switching focus to {}]\n", focus));
  std::string heading = stop.reason == pause ? "Interrupted, " : stop.reason == launch ? "Kernel launched, " : "";
  if (stop.reason == breakpoint) {
    const int number = stop.breakpoints.front();
    heading = fmt::format("{} {}, ",
                          session_.breakpoints.at(number).is_temporary ? "Temporary breakpoint" : "Breakpoint", number);
    queued.assign(lists_[number].begin(), lists_[number].end());
  }
  try {
    const StackFrame frame = frame_at(stop.frame);
    if (stop.frame != 0) heading += fmt::format("#{:<2} ", stop.frame);
    if (!stop.is_same_frame) print_(heading + to_text(frame) + '\n');
    show_line(frame.place);
    if (stop.reason == step && last_motion_ >= Motion::step_instruction && !frame.place.file.empty())
      print_(instruction_line(frame.place, true));
  } catch (const Refusal& refusal) {
    print_(fmt::format("{}\n", refusal.what()));
  }
  if (!stop.returned.empty()) print_(fmt::format("Value returned is ${} = {}\n", ++last_value_, stop.returned));
  for (const auto& [number, expression] : displayed_) {
    try {
      show_displayed(number);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it is out of scope here.
    }
  }
}

// Breakpoints.

void Commands::set_breakpoint(std::string text) {
  const std::string condition = take_condition(text);
  const bool is_line = text.find_first_not_of("0123456789") == std::string::npos;
  std::optional<Location> location;
  if (name_ == "rbreak") {
    location = {Location::Kind::pattern, text};
  } else if (text.empty() || (is_line && session_.is_stopped() && !place().file.empty())) {
    const Place here = place();
    location = here.file.empty()
                   ? Location{Location::Kind::ptx_line, "", here.ptx_line}
                   : Location{Location::Kind::line, here.file, text.empty() ? here.line : number_in(text)};
    text = to_text(Place{.file = here.file, .line = location->line, .ptx_line = here.ptx_line});
  } else if (is_line && session_.target.command.front().ends_with(".cu")) {
    text = fmt::format("{}:{}", session_.target.command.front(), text);
  }
  Breakpoint& made = session_.add_breakpoint(text, location);
  made.trap.condition = condition;
  made.is_temporary = name_ == "tbreak";
  if (session_.is_stopped()) made.place = session_.locate(made.trap.location);
  if (made.trap.location == Location{Location::Kind::line, "", made.trap.location.line})
    made.written.insert(0, "line ");
  text = made.place ? to_text(*made.place) : made.written;
  print_(
      fmt::format("{} {} at {}\n", made.is_temporary ? "Temporary breakpoint" : "Breakpoint", made.trap.number, text));
}

Breakpoint& Commands::breakpoint_numbered(const std::string& number) {
  const auto found = session_.breakpoints.find(static_cast<int>(number_in(number)));
  if (found == session_.breakpoints.end()) throw Refusal(fmt::format("No breakpoint number {}.", number));
  return found->second;
}

void Commands::change_breakpoints(std::string text) {
  if (text.starts_with('b')) completed(take_word(text), {"breakpoints"}, "word");
  std::vector<int> numbers;
  for (auto one = session_.breakpoints.begin(); text.empty() && one != session_.breakpoints.end(); ++one)
    numbers.push_back(one->first);
  while (!text.empty()) numbers.push_back(breakpoint_numbered(take_word(text)).trap.number);
  for (const int number : numbers) {
    session_.breakpoints[number].is_enabled = name_ == "enable";
    if (name_ == "delete") session_.breakpoints.erase(number);
  }
}

void Commands::set_condition(std::string text) {
  Breakpoint& chosen = breakpoint_numbered(take_word(text));
  chosen.trap.condition = std::move(text);
}

void Commands::ignore(std::string text) {
  Breakpoint& chosen = breakpoint_numbered(take_word(text));
  chosen.ignored = number_in(text);
  print_(fmt::format("Will ignore next {} crossings of breakpoint {}.\n", chosen.ignored, chosen.trap.number));
}

void Commands::begin_list(std::string text) {
  if (text.empty() && !session_.breakpoints.empty()) text = std::to_string(session_.breakpoints.rbegin()->first);
  open_list_ = &(lists_[breakpoint_numbered(text).trap.number] = {});
}

// Running.

void Commands::run(std::string text) {
  if (!text.empty()) session_.target.arguments = std::move(text);
  told_focus_.clear();
  session_.start(name_ == "start");
}

void Commands::go_on(std::string text) {
  static const std::map<std::string, Motion> motions{{"continue", Motion::proceed},
                                                     {"next", Motion::next},
                                                     {"step", Motion::step},
                                                     {"finish", Motion::finish},
                                                     {"stepi", Motion::step_instruction},
                                                     {"nexti", Motion::next_instruction}};
  const std::uint32_t count = text.empty() ? 1 : std::max(number_in(take_word(text)), 1U);
  const std::vector<int>& hit = session_.stop().breakpoints;
  last_motion_ = motions.at(name_);
  if (last_motion_ == Motion::proceed && count > 1 && !hit.empty())
    breakpoint_numbered(std::to_string(hit.front())).ignored = count - 1;
  session_.resume(last_motion_, last_value_ + 1);
  queued.clear();
  if (last_motion_ != Motion::proceed && count > 1) queued.push_back(fmt::format("{} {}", name_, count - 1));
}

void Commands::advance(std::string text) {
  if (text.empty()) throw Refusal("A location is needed.");
  name_ = "tbreak";
  set_breakpoint(std::move(text));
  session_.resume(Motion::proceed);
}

void Commands::kill(std::string text) {
  if (!take_word(text).empty()) throw Refusal("\"kill\" takes no argument.");
  if (!session_.is_alive()) session_.stop();
  session_.kill();
  print_("[The program was killed]\n");
}

void Commands::quit(std::string text) {
  quitting.emplace(text.empty() ? std::nullopt : std::optional<int>(number_in(take_word(text))));
}

// The focus.

void Commands::backtrace(std::string text) {
  const bool is_full = text.starts_with("full") && !take_word(text).empty();
  const Message answer =
      session_.ask({.kind = Kind::frames, .focus = session_.focus, .count = text.empty() ? 0 : number_in(text)});
  for (int level = 0; const StackFrame& frame : answer.frames) {
    print_(fmt::format("#{:<2} {}{}\n", level, to_text(frame), frame.is_inlined ? " [inlined]" : ""));
    const Focus focus{session_.focus.thread, level++};
    if (!is_full) continue;
    for (const Shown& local : session_.ask({Kind::locals, focus}).values)
      print_(fmt::format("        {} = {}\n", local.name, local.value));
  }
}

void Commands::choose_frame(std::string text) {
  const std::int64_t current = session_.focus.frame;
  const std::int64_t given = text.empty() ? (name_ == "frame" ? current : 1) : number_in(take_word(text));
  const std::int64_t last = session_.ask({.kind = Kind::frames, .focus = session_.focus, .count = 1}).number - 1;
  if (name_ == "up" && current == last) throw Refusal("Initial frame selected; you can't go up.");
  if (name_ == "down" && current == 0) throw Refusal("Bottom (innermost) frame selected; you can't go down.");
  if (name_ == "frame" && given > last) throw Refusal(fmt::format("No frame at level {}.", given));
  const std::int64_t level = name_ == "frame" ? given : name_ == "up" ? current + given : current - given;
  session_.focus.frame = static_cast<int>(std::clamp<std::int64_t>(level, 0, last));
  show_frame();
}

void Commands::cuda(std::string text) {
  const Stop stop = session_.stop();
  Point block = stop.block;
  std::int64_t thread = session_.focus.thread;
  bool moves = false;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_of(" \t("), text.size());
    const std::string what = completed(
        text.substr(0, length), {"block", "thread", "warp", "lane", "kernel", "grid", "device", "sm"}, "cuda command");
    text = trimmed(text.substr(length));
    if (text.empty() || std::isalpha(static_cast<unsigned char>(text[0])) != 0) continue;
    const Point point = take_point(text);
    moves = true;
    if (what == "block") require_inside(block = point, stop.grid_size, what);
    if (what == "lane") require_inside(point, {warp_size, 1, 1}, what);
    if (what == "thread") require_inside(point, stop.block_size, what);
    if (what == "thread") thread = static_cast<std::int64_t>(rank_of(stop.block_size, point));
    if (what == "warp") thread = std::int64_t{point[0]} * warp_size + thread % warp_size;
    if (what == "lane") thread += point[0] - thread % warp_size;
  }
  if (thread >= std::int64_t{stop.block_size[0]} * stop.block_size[1] * stop.block_size[2])
    throw Refusal("Invalid coordinates: the block has no such warp and lane.");
  if (block != stop.block) return session_.go_to_block(block, static_cast<int>(thread));
  const Focus wanted{static_cast<int>(thread)};
  const std::string focus = describe_focus(stop, wanted.thread);
  if (!moves) return print_(fmt::format("kernel {}, {}\n", stop.kernel, focus));
  const StackFrame frame = session_.ask({.kind = Kind::frames, .focus = wanted, .count = 1}).frames.at(0);
  session_.focus = wanted;
  told_focus_ = fmt::format("{} {}", stop.launch, focus);
  print_(fmt::format("[Switching focus to {}]\n{}\n", focus, to_text(frame)));
  show_line(frame.place);
}

// Values.

void Commands::print(std::string text) {
  const Message answer =
      session_.ask({Kind::evaluate, session_.focus, text.empty() ? "$" : std::move(text), format_, last_value_ + 1});
  print_(fmt::format("${} = {}\n", ++last_value_, answer.values.at(0).value));
}

void Commands::across_warp(std::string text) {
  if (text.empty()) return info_cuda("lanes");
  for (const Shown& lane : session_.ask({Kind::across_warp, session_.focus, std::move(text), format_}).values)
    print_(fmt::format("{}: {}\n", lane.name, lane.value));
}

void Commands::examine(std::string text) {
  const std::size_t digits = std::min(format_.find_first_not_of("0123456789"), format_.size());
  const std::uint32_t count = digits == 0 ? 1 : number_in(format_.substr(0, digits));
  std::string format = "x";
  std::size_t size = 4;
  for (const char letter : format_.substr(digits)) {
    if (letter == 'i') return disassemble(std::to_string(count));
    if (std::string_view("bhwgxzotducf").find(letter) == std::string_view::npos)
      throw Refusal(fmt::format("Undefined output format \"{}\".", letter));
    const std::size_t power = std::string_view("bhwg").find(letter);
    power != std::string_view::npos ? void(size = std::size_t{1} << power) : void(format = letter);
  }
  const std::string type = format != "f" ? fmt::format("uint{}_t", 8 * size)
                           : size == 8   ? "double"
                           : size == 2   ? "__half"
                                         : "float";
  const auto evaluate = [&](const std::string& expression) {
    return session_.ask({Kind::evaluate, session_.focus, expression, "x"}).values.at(0);
  };
  const std::uint64_t start = std::stoull(evaluate(fmt::format("(size_t)({})", std::move(text))).value, nullptr, 16);
  const int reference = evaluate(fmt::format("*({}*){}@{}", type, start, count)).reference;
  const Message answer = session_.ask({Kind::children, session_.focus, "", format == "x" ? "z" : format, reference});
  for (std::size_t i = 0; i < answer.values.size(); ++i) {
    const std::string& value = answer.values[i].value;
    const bool ends = i + 1 == answer.values.size() || value.starts_with('<');
    print_(fmt::format("{}\t{}{}", i % 4 == 0 ? fmt::format("{:#x}:", start + i * size) : "", value,
                       ends || i % 4 == 3 ? "\n" : ""));
    if (ends) break;
  }
}

void Commands::show_displayed(int number) {
  const auto& [text, format] = displayed_.at(number);
  print_(fmt::format("{}: {} = {}\n", number, text,
                     session_.ask({Kind::evaluate, session_.focus, text, format}).values.at(0).value));
}

void Commands::display(std::string text) {
  if (text.empty()) throw Refusal("An expression is needed.");
  displayed_[++last_displayed_] = {std::move(text), format_};
  if (session_.is_stopped()) show_displayed(last_displayed_);
}

void Commands::undisplay(std::string text) {
  if (text.empty()) displayed_.clear();
  while (!text.empty()) displayed_.erase(static_cast<int>(number_in(take_word(text))));
}

void Commands::show_type(std::string text) {
  const Shown shown = session_.ask({Kind::type_of, session_.focus, std::move(text)}).values.at(0);
  print_(fmt::format("type = {}\n", name_ == "ptype" ? shown.value : shown.type));
}

void Commands::show_values(Kind kind, const std::string& text, const std::string& if_none) {
  const Message answer = session_.ask(kind, text);
  for (const Shown& shown : answer.values) {
    print_(kind == Kind::registers ? fmt::format("{:<10} {}\n", shown.name, shown.value)
                                   : fmt::format("{} = {}\n", shown.name, shown.value));
  }
  if (answer.values.empty()) print_(if_none + '\n');
  if (!answer.remark.empty()) print_(answer.remark + '\n');
}

// The source, and the rest.

void Commands::list(std::string text) {
  const std::string& program = session_.target.command.back();
  if (text.empty() && session_.is_stopped() && place().file.empty())
    return disassemble(std::to_string(listed_lines / 2));
  if (listed_file_.empty() && (program.ends_with(".cu") || program.ends_with(".py"))) listed_file_ = program;
  std::uint32_t last = next_listed_ + listed_lines - 1;
  if (!text.empty() && text.find_first_not_of("0123456789, ", text.rfind(':') + 1) != std::string::npos) {
    const std::optional<Place> entry = session_.locate({Location::Kind::function, text});
    if (!entry || entry->file.empty())
      throw Refusal(fmt::format("This kernel has no lines of a function \"{}\".", text));
    listed_file_ = entry->file;
    text = std::to_string(entry->line);
  }
  if (!text.empty()) {
    const std::size_t colon = text.rfind(':');
    const std::string file = colon == std::string::npos ? "" : text.substr(0, colon);
    if (!file.empty() && !listed_file_.ends_with('/' + file)) listed_file_ = file;
    text.erase(0, colon + 1);
    const Point lines = take_point(text);
    next_listed_ = lines[1] != 0 ? lines[0] : std::max(lines[0], listed_lines / 2 + 1) - listed_lines / 2;
    last = lines[1] != 0 ? lines[1] : next_listed_ + listed_lines - 1;
  }
  if (listed_file_.empty()) throw Refusal("No source file is known yet. Give one, as in: list kernel.cu:1");
  print_(source_lines(listed_file_, next_listed_, last));
  next_listed_ = last + 1;
}

void Commands::disassemble(std::string text) {
  const Place here = place();
  const Message answer = session_.ask(
      {.kind = Kind::disassemble, .focus = session_.focus, .count = text.empty() ? 0 : number_in(take_word(text))});
  for (std::string last; const StackFrame& frame : answer.frames) {
    const std::string source = frame.place.file.empty() ? "" : to_text(frame.place) + '\n';
    if (std::exchange(last, source) != source) print_(source);
    print_(instruction_line(frame.place, frame.place.ptx_line == here.ptx_line));
  }
}

void Commands::info(std::string text) {
  const std::string what =
      completed(take_word(text), {"locals", "args", "registers", "breakpoints", "cuda", "threads", "frame", "stack"},
                "info command");
  if (what == "locals") show_values(Kind::locals, "", "No locals.");
  if (what == "args") show_values(Kind::arguments, "", "No arguments.");
  if (what == "registers") show_values(Kind::registers, text, "No register has been written.");
  if (what == "breakpoints") print_(table_of_breakpoints(session_));
  if (what == "cuda" || what == "threads") info_cuda(what == "cuda" ? text : what);
  if (what == "frame") show_frame();
  if (what == "stack") backtrace(text);
}

void Commands::info_cuda(std::string text) {
  const std::string what =
      completed(take_word(text), {"threads", "warps", "lanes", "blocks", "kernels"}, "info cuda command");
  if (what == "lanes" && !text.empty()) return across_warp(text);
  if (!text.empty())
    throw Refusal(fmt::format("\"info cuda {}\" takes no filter. It shows the block that has stopped.", what));
  const Stop stop = session_.stop();
  if (what == "kernels" || what == "blocks") {
    return print_(fmt::format("* Launch {} of {}<<<{},{}>>>, stopped in block {}\n", stop.launch, stop.kernel,
                              to_text(stop.grid_size), to_text(stop.block_size), to_text(stop.block)));
  }
  const auto table = what == "threads" ? table_of_threads : what == "warps" ? table_of_warps : table_of_lanes;
  print_(table(stop, session_.focus.thread, session_.ask(Kind::threads).threads));
}

void Commands::set_option(const std::string& option, const std::string& value) {
  const bool is_on = completed(value, {"on", "off"}, "value") == "on";
  std::erase(session_.target.options, option);
  if (is_on) session_.target.options.push_back(option);
  if (session_.is_alive()) print_("This takes effect at the next run.\n");
}

void Commands::set(std::string text) {
  const std::string what = take_word(text);
  // Scripts for gdb often begin by turning these off. There is nothing here to turn off.
  if (std::ranges::count(Words{"pagination", "confirm", "height", "width", "breakpoint"}, what) != 0) return;
  if (what == "args") return void(session_.target.arguments = text);
  if (what.starts_with("var") || what.find('=') != std::string::npos || text.starts_with('='))
    throw Refusal("The debugger changes nothing, so that a program's results stay the GPU's.");
  completed(what, {"args", "cuda"}, "setting");
  const std::string setting =
      completed(take_word(text), {"break_on_launch", "memcheck", "stop_at_nan"}, "cuda setting");
  if (setting != "break_on_launch") return set_option(setting == "memcheck" ? "--check" : "--stop-at-nan", text);
  session_.stops_at_launches = completed(text, {"application", "all", "none"}, "value") != "none";
}

void Commands::echo(std::string text) {
  for (std::size_t at = 0; (at = text.find("\\n", at)) != std::string::npos;) text.replace(at, 2, "\n");
  print_(text.ends_with('\n') ? text : text + '\n');
}

void Commands::help(std::string text) {
  const std::string wanted = text.empty() ? "" : completed(take_word(text), names(), "command");
  for (const Entry& entry : entries()) {
    if (wanted.empty() || wanted == entry.names.front())
      print_(fmt::format("{:<12} {}\n", entry.names.front(), entry.help));
  }
}

}  // namespace ptxact::debugger
