// A module with its functions left as text. A kernel needs few of them, and a library's module may have thousands.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "declarations.hpp"

namespace ptxact::executor {

/// Some statements of a module as a module of their own, which ptxas takes too.
struct Excerpt {
  std::string text;
  Module module;
};

class Outline {
 public:
  using VisitName = std::function<void(std::string_view)>;

  /// Throws `ParseError`. Up to `limits::checked_at_load_bytes`, it does so for a flaw in any function.
  explicit Outline(std::string text);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  std::string_view text() const { return text_; }
  std::size_t text_bytes() const { return text_.size(); }

  /// The numbers of the statements that declare or define it.
  std::span<const std::uint32_t> statements_naming(std::string_view name) const;
  /// Visits the module's names that the statement mentions. True if it may call through a pointer.
  bool for_each_name(std::uint32_t statement, const VisitName& visit) const;
  /// Visits the module's names that an instruction other than a call, or an initialiser, mentions.
  void for_each_address_taken(const VisitName& visit) const;

  /// Those statements, and the ones that are common. Throws `ParseError`.
  Excerpt excerpt(std::set<std::uint32_t> statements) const;

  /// A small module of one kernel has been parsed already, to check it. This gives that away, once.
  std::optional<Excerpt> take_whole();

  /// A function has no body here, and no variables unless one of them is `.global` or `.const`.
  Module module;

 private:
  parser::Lexer lexer_for(std::uint32_t statement) const;
  void visit_if_named(const parser::Token& token, const VisitName& visit) const;

  std::string text_;
  std::optional<Module> whole_;
  std::vector<parser::Statement> statements_;
  std::vector<std::uint32_t> common_;
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> statements_naming_;
};

inline bool is_stored(const Variable& variable) {
  return variable.space == StateSpace::global || variable.space == StateSpace::constant;
}

}  // namespace ptxact::executor
