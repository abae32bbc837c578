// Splits PTX text into tokens.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ptxact/executor/module.hpp"

namespace ptxact::executor::parser {

struct Token {
  enum class Kind : std::uint8_t {
    word,       ///< A name with whatever dots follow it: `%tid.x`, `ld.shared::cta.u32`.
    directive,  ///< One word that starts with a dot.
    number,
    string,  ///< With its quotes.
    symbol,  ///< Punctuation or an operator.
    end,
  };

  Kind kind = Kind::end;
  std::string_view text;
  Position position;
};

[[noreturn]] void fail(Position position, const std::string& message);

/// The token in quotes, cut short and with unprintable bytes spelt out.
std::string quoted(std::string_view text);

class Lexer {
 public:
  /// Each seam is a token at which lines and columns start to count anew, as it says.
  explicit Lexer(std::string_view text, std::span<const Position> seams = {});
  /// Begins in the middle of the text.
  Lexer(std::string_view text, Position start);

  const Token& peek() const { return current_; }
  const Token& peek_second() const { return second_; }
  bool at(std::string_view text) const { return current_.text == text; }
  bool at(Token::Kind kind) const { return current_.kind == kind; }

  Token take();
  /// Takes the next token if it is `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  Token expect(Token::Kind kind, std::string_view what);
  /// A word with no dot in it.
  Token expect_name();
  /// The string's bytes, with escapes undone.
  std::string expect_string();
  /// Where the last token that was taken ends.
  std::uint32_t end_of_taken() const { return end_of_taken_; }
  /// At `{`: goes past its partner, far faster than by tokens. False, and no move, if the body has no end or may
  /// declare what the rest of the module needs to know of.
  bool skip_body();
  [[noreturn]] void fail_expecting(std::string_view what) const;

  /// Counts one level of nesting while it lives, so that no input can exhaust the stack.
  class Nested {
   public:
    explicit Nested(Lexer& lexer);
    ~Nested() { --lexer_.depth_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    Lexer& lexer_;
  };

 private:
  char char_at(std::size_t index) const { return index < text_.size() ? text_[index] : '\0'; }
  Position here() const;
  void skip_blanks();
  void skip_past(std::string_view closing, std::string_view what);
  Token scan();
  std::size_t end_of_name(std::size_t index) const;
  std::size_t end_of_modifier(std::size_t dot) const;
  std::size_t end_of_number() const;
  std::size_t end_of_string() const;
  std::size_t end_of_symbol() const;

  std::string_view text_;
  std::span<const Position> seams_;
  std::uint32_t end_of_taken_ = 0;
  std::size_t offset_ = 0;
  std::size_t line_start_ = 0;
  std::uint32_t line_ = 1;
  int depth_ = 0;
  Token current_;
  Token second_;
};

}  // namespace ptxact::executor::parser
