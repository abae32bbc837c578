#include "lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "ptxact/executor/parser.hpp"

namespace ptxact::executor::parser {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

/// What the C preprocessor leaves behind: `# 12 "file"` and `#line 12`.
bool is_line_marker(std::string_view rest) {
  const std::size_t start = rest.find_first_not_of(" \t", 1);
  return start != std::string_view::npos && (is_digit(rest[start]) || rest.substr(start).starts_with("line"));
}

/// Whether a statement that starts so means nothing outside its function.
bool is_private(std::string_view statement) {
  if (!statement.starts_with('.')) return true;
  constexpr std::string_view directives[] = {".loc",    ".reg",    ".param",         ".pragma",
                                             ".shared", ".branch", ".callprototype", ".calltargets"};
  return std::ranges::any_of(directives, [&](std::string_view start) { return statement.starts_with(start); });
}

}  // namespace

void fail(Position position, const std::string& message) { throw ParseError(position, message); }

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string shown;
  for (const char c : text.substr(0, longest)) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

Lexer::Lexer(std::string_view text, std::span<const Position> seams) : text_(text), seams_(seams) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text_.starts_with(byte_order_mark)) offset_ = line_start_ = byte_order_mark.size();
  current_ = scan();
  second_ = scan();
}

Lexer::Lexer(std::string_view text, Position start)
    : text_(text), offset_(start.offset), line_start_(offset_ + 1 - start.column), line_(start.line) {
  current_ = scan();
  second_ = scan();
}

Lexer::Nested::Nested(Lexer& lexer) : lexer_(lexer) {
  if (lexer.depth_ == limits::nesting) {
    fail(lexer.peek().position, fmt::format("this nests deeper than the limit of {} levels", limits::nesting));
  }
  ++lexer.depth_;
}

Token Lexer::take() {
  const Token taken = current_;
  end_of_taken_ = static_cast<std::uint32_t>(taken.position.offset + taken.text.size());
  current_ = second_;
  second_ = scan();
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(quoted(text));
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expecting(what);
  return take();
}

Token Lexer::expect_name() {
  if (!at(Token::Kind::word) || current_.text.find('.') != std::string_view::npos) fail_expecting("a name");
  return take();
}

std::string Lexer::expect_string() {
  const std::string_view text = expect(Token::Kind::string, "a string in quotes").text;
  std::string bytes;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    const std::string_view octal = text.substr(i + 1, 3);
    if (text[i] == '\\' && octal.size() == 3 && octal.find_first_not_of("01234567") == std::string_view::npos) {
      bytes += static_cast<char>((octal[0] - '0') * 64 + (octal[1] - '0') * 8 + (octal[2] - '0'));
      i += 3;
      continue;
    }
    if (text[i] == '\\' && (text[i + 1] == '\\' || text[i + 1] == '"')) ++i;
    bytes += text[i];
  }
  return bytes;
}

bool Lexer::skip_body() {
  static constexpr auto is_mark = [] {
    std::array<bool, 256> marks{};
    for (const unsigned char c : std::string_view("\n;:{}/\"#")) marks[c] = true;
    return marks;
  }();
  Lexer ahead = *this;
  ahead.offset_ = current_.position.offset;
  ahead.line_ = current_.position.line;
  ahead.line_start_ = ahead.offset_ + 1 - current_.position.column;
  for (std::size_t depth = 0;;) {
    std::size_t at = ahead.offset_;
    while (at < text_.size() && !is_mark[static_cast<unsigned char>(text_[at])]) ++at;
    if (at == text_.size()) return false;
    const char c = text_[ahead.offset_ = at];
    if (c == '{') ++depth;
    if (c == '}' && --depth == 0) break;
    if (c == '"') ahead.offset_ = ahead.end_of_string();
    ahead.skip_blanks();
    if (ahead.offset_ == at) {
      ++ahead.offset_;
      ahead.skip_blanks();
    }
    if (!is_private(text_.substr(ahead.offset_))) return false;
  }
  ahead.end_of_taken_ = static_cast<std::uint32_t>(++ahead.offset_);
  ahead.current_ = ahead.scan();
  ahead.second_ = ahead.scan();
  *this = ahead;
  return true;
}

void Lexer::fail_expecting(std::string_view what) const {
  fail(current_.position,
       fmt::format("expected {}, but found {}", what, at(Token::Kind::end) ? "the end" : quoted(current_.text)));
}

Position Lexer::here() const {
  return {line_, static_cast<std::uint32_t>(offset_ - line_start_ + 1), static_cast<std::uint32_t>(offset_)};
}

void Lexer::skip_past(std::string_view closing, std::string_view what) {
  const std::size_t end = text_.find(closing, offset_ + 2);
  if (end == std::string_view::npos) fail(here(), fmt::format("this {} never ends", what));
  for (; offset_ < end + closing.size(); ++offset_) {
    if (text_[offset_] != '\n') continue;
    ++line_;
    line_start_ = offset_ + 1;
  }
}

void Lexer::skip_blanks() {
  while (offset_ < text_.size()) {
    const char c = text_[offset_];
    if (c == '\n') {
      ++line_;
      line_start_ = ++offset_;
    } else if (c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v') {
      ++offset_;
    } else if (c == '/' && char_at(offset_ + 1) == '*') {
      skip_past("*/", "comment");
    } else if (c == '.' && text_.substr(offset_).starts_with(".source_begin")) {
      skip_past(".source_end", "embedded source");
    } else if (c == '<' && text_.substr(offset_).starts_with("<<<")) {
      skip_past(">>>\n", "embedded source");
    } else if ((c == '/' && char_at(offset_ + 1) == '/') || (c == '#' && is_line_marker(text_.substr(offset_)))) {
      offset_ = std::min(text_.find('\n', offset_), text_.size());
    } else {
      return;
    }
  }
}

std::size_t Lexer::end_of_name(std::size_t index) const {
  while (continues_name(char_at(index))) ++index;
  return index;
}

std::size_t Lexer::end_of_modifier(std::size_t dot) const {
  std::size_t end = end_of_name(dot + 1);
  while (char_at(end) == ':' && char_at(end + 1) == ':') end = end_of_name(end + 2);
  return end;
}

std::size_t Lexer::end_of_number() const {
  const bool decimal =
      !(text_[offset_] == '0' && is_letter(char_at(offset_ + 1)) && (char_at(offset_ + 1) | 32) != 'e');
  std::size_t end = offset_;
  while (continues_name(char_at(end)) || char_at(end) == '.') {
    const bool signed_exponent = (text_[end] | 32) == 'e' && (char_at(end + 1) == '-' || char_at(end + 1) == '+');
    end += decimal && signed_exponent ? 2 : 1;
  }
  return end;
}

std::size_t Lexer::end_of_string() const {
  for (std::size_t i = offset_ + 1; i < text_.size() && text_[i] != '\n'; ++i) {
    if (text_[i] == '"') return i + 1;
    if (text_[i] == '\\' && char_at(i + 1) != '\n') ++i;
  }
  fail(here(), "this string does not end on its line");
}

std::size_t Lexer::end_of_symbol() const {
  const char c = text_[offset_];
  if (std::string_view(",;[]{}()@:+-*/%^~?").find(c) != std::string_view::npos) return offset_ + 1;
  for (const std::string_view pair : {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"}) {
    if (text_.substr(offset_, 2) == pair) return offset_ + 2;
  }
  if (std::string_view("<>=!&|").find(c) != std::string_view::npos) return offset_ + 1;
  if (c == '#') fail(here(), "this is a line for the C preprocessor: run that over the text first");
  fail(here(), fmt::format("{} cannot stand in PTX", quoted(text_.substr(offset_, 1))));
}

Token Lexer::scan() {
  skip_blanks();
  if (!seams_.empty() && seams_.front().offset == offset_) {
    line_ = seams_.front().line;
    line_start_ = offset_ + 1 - seams_.front().column;
    seams_ = seams_.subspan(1);
  }
  Token token{Token::Kind::end, {}, here()};
  if (offset_ == text_.size()) return token;
  const char c = text_[offset_];
  const char next = char_at(offset_ + 1);
  std::size_t end = 0;
  if (is_digit(c) || (c == '.' && is_digit(next))) {
    token.kind = Token::Kind::number;
    end = end_of_number();
  } else if (continues_name(c) || (c == '%' && continues_name(next))) {
    token.kind = Token::Kind::word;
    end = end_of_name(offset_ + 1);
    while (char_at(end) == '.' && continues_name(char_at(end + 1))) end = end_of_modifier(end);
  } else if (c == '.' && continues_name(next)) {
    token.kind = Token::Kind::directive;
    end = end_of_modifier(offset_);
  } else if (c == '"') {
    token.kind = Token::Kind::string;
    end = end_of_string();
  } else {
    token.kind = Token::Kind::symbol;
    end = end_of_symbol();
  }
  token.text = text_.substr(offset_, end - offset_);
  offset_ = end;
  return token;
}

}  // namespace ptxact::executor::parser
