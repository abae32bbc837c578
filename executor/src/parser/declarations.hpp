// Declarations of variables and parameters, and their initialisers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lexer.hpp"
#include "symbols.hpp"

namespace ptxact::executor::parser {

/// A directive, a function or a declaration of variables, at the top level of a module.
struct Statement {
  Position start;
  std::uint32_t end = 0;
  /// Every part of the module needs it, as it does `.target`.
  bool is_common = false;
};

/// What all parts of the parser share.
struct Context {
  explicit Context(std::string_view text, std::span<const Position> seams = {}) : lexer(text, seams) {}

  /// The current statement declares it.
  void note_name(std::string_view name) {
    if (!symbols.in_function()) statements_naming[name].push_back(static_cast<std::uint32_t>(statements.size() - 1));
  }

  Lexer lexer;
  Symbols symbols;
  Module module;
  std::uint64_t initialised_bytes = 0;
  std::uint64_t numbered_variables = 0;
  /// Functions get no parameters and no body, unless that declares what the module must know of.
  bool skips_bodies = false;
  std::vector<Statement> statements;
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> statements_naming;
};

struct Declaration {
  Token name;
  Variable variable;
  std::uint32_t lanes = 1;
  std::uint32_t count = 0;                ///< The 8 of `name<8>`.
  std::vector<std::uint64_t> dimensions;  ///< The first is 0 in `name[]`.
};

std::optional<Linkage> accept_linkage(Lexer& lexer);
bool at_state_space(const Lexer& lexer);

/// Reads from the state space to the type, which several names may share.
Declaration read_specifiers(Lexer& lexer);

/// Reads one name with its dimensions.
Declaration read_declarator(Lexer& lexer, Declaration specifiers);

/// Reads `(.param .u32 a, .reg .f32 b)`, or nothing if no bracket follows.
std::vector<Declaration> read_parameters(Lexer& lexer);

/// Adds a variable that is not a register to `variables` and to the scope, and reads its initialiser if it has one.
void define_variable(Context& context, Declaration declaration, std::vector<Variable>& variables);

/// Skips a bracket and all up to its partner.
void skip_brackets(Lexer& lexer, std::string_view open, std::string_view close);

/// Reads the strings and the semicolon after `.pragma`.
std::vector<std::string> read_pragmas(Lexer& lexer);

/// Reads what follows `.file`.
SourceFile read_source_file(Lexer& lexer);

}  // namespace ptxact::executor::parser
