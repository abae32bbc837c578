#include "body.hpp"

#include <array>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "constants.hpp"
#include "operands.hpp"
#include "ptxact/executor/parser.hpp"

namespace ptxact::executor::parser {
namespace {

using Kind = Operand::Kind;

std::vector<Variable> variables_of(std::vector<Declaration> declarations) {
  std::vector<Variable> variables;
  variables.reserve(declarations.size());
  for (Declaration& declaration : declarations) variables.push_back(std::move(declaration.variable));
  return variables;
}

class BodyReader {
 public:
  BodyReader(Context& context, Function& function)
      : context_(context), lexer_(context.lexer), function_(function), operands_(context, function) {}

  void read(std::vector<Declaration> parameters) {
    context_.symbols.open_scope();
    for (Declaration& parameter : parameters) define_parameter(std::move(parameter));
    read_scope();
    context_.symbols.close_scope();
    settle_labels();
  }

 private:
  /// What a label names: an instruction, a list of targets or a prototype.
  struct Labelled {
    Kind kind;
    std::uint32_t index;
  };

  Symbol declare_register(const Declaration& declaration) {
    const Symbol symbol{.kind = Kind::reg,
                        .index = register_declarations_++,
                        .type = declaration.variable.type,
                        .lanes = declaration.lanes,
                        .count = declaration.count};
    context_.symbols.declare(declaration.name, symbol);
    return symbol;
  }

  void define_parameter(Declaration parameter) {
    if (parameter.variable.space != StateSpace::reg) {
      return define_variable(context_, std::move(parameter), function_.variables);
    }
    const std::uint32_t first = operands_.register_of(declare_register(parameter), parameter.name);
    for (std::uint32_t lane = 0; lane < parameter.lanes; ++lane) parameter.variable.registers.push_back(first + lane);
    function_.variables.push_back(std::move(parameter.variable));
  }

  void read_scope() {
    const Lexer::Nested nested(lexer_);
    lexer_.expect("{");
    context_.symbols.open_scope();
    const std::uint32_t outer = std::exchange(operands_.scope, static_cast<std::uint32_t>(outer_scopes_.size()));
    outer_scopes_.push_back(outer);
    while (!lexer_.accept("}")) read_statement();
    operands_.scope = outer;
    context_.symbols.close_scope();
  }

  void read_statement() {
    if (lexer_.at(Token::Kind::word) && lexer_.peek_second().text == ":") return read_label();
    if (lexer_.at(Token::Kind::word) || lexer_.at("@")) return read_instruction();
    if (lexer_.at("{")) return read_scope();
    if (lexer_.accept(".loc")) return read_location();
    if (lexer_.accept(".loc_intermediate")) return static_cast<void>(read_place());
    if (lexer_.accept(";")) return;
    if (lexer_.accept(".file")) return context_.module.files.push_back(read_source_file(lexer_));
    if (lexer_.accept(".pragma")) {
      for (std::string& text : read_pragmas(lexer_)) function_.pragmas.push_back({std::move(text), next_index()});
      return;
    }
    const Linkage linkage = accept_linkage(lexer_).value_or(Linkage::internal);
    if (lexer_.at(".func")) return read_function(context_, linkage);
    if (!at_state_space(lexer_)) lexer_.fail_expecting("an instruction, a label, a declaration or '}'");
    read_variables(linkage);
  }

  void read_variables(Linkage linkage) {
    Declaration specifiers = read_specifiers(lexer_);
    specifiers.variable.linkage = linkage;
    do {
      Declaration declaration = read_declarator(lexer_, specifiers);
      if (declaration.variable.space == StateSpace::reg) {
        declare_register(declaration);
      } else {
        define_variable(context_, std::move(declaration), function_.variables);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  SourceLocation read_place() { return {read_count(lexer_), read_count(lexer_), read_count(lexer_)}; }

  void read_location() {
    source_ = read_place();
    const auto key_of = [](SourceLocation place) { return std::array{place.file, place.line, place.column}; };
    while (lexer_.accept(",")) {
      if (lexer_.accept("inlined_at")) {
        // The call has had a `.loc` of its own, which says if it was inlined in turn.
        const SourceLocation call = read_place();
        const auto [file, line] = own_lines_.try_emplace(key_of(call), call.file, call.line).first->second;
        if (file != source_.file) std::tie(source_.calling_file, source_.calling_line) = std::pair(file, line);
        continue;
      }
      lexer_.expect("function_name");
      if (!lexer_.accept(".debug_str")) lexer_.expect_name();
      read_offset(lexer_);
    }
    own_lines_[key_of(source_)] = source_.calling_line != 0 ? std::pair(source_.calling_file, source_.calling_line)
                                                            : std::pair(source_.file, source_.line);
  }

  std::uint32_t next_index() const { return static_cast<std::uint32_t>(function_.body.size()); }

  void read_instruction() {
    const Position position = lexer_.peek().position;
    const std::optional<Guard> guard = lexer_.accept("@") ? std::optional(operands_.read_guard()) : std::nullopt;
    if (lexer_.peek().text.starts_with('%')) lexer_.fail_expecting("an instruction");
    std::string opcode(lexer_.expect(Token::Kind::word, "an instruction").text);
    while (lexer_.at(Token::Kind::directive)) opcode += lexer_.take().text;
    Instruction instruction(opcode, {}, guard, position, source_);
    operands_.read_operands(instruction);
    function_.body.push_back(std::move(instruction));
  }

  template <typename Item>
  static Labelled append(Kind kind, std::vector<Item>& items, Item item) {
    items.push_back(std::move(item));
    return {kind, static_cast<std::uint32_t>(items.size() - 1)};
  }

  void read_label() {
    const Token name = lexer_.expect_name();
    lexer_.expect(":");
    const Labelled definition =
        lexer_.accept(".branchtargets") ? append(Kind::branch_targets, function_.branch_targets, read_branch_targets())
        : lexer_.accept(".calltargets") ? append(Kind::call_targets, function_.call_targets, read_call_targets())
        : lexer_.accept(".callprototype")
            ? append(Kind::prototype, function_.prototypes, read_prototype())
            : append(Kind::label, function_.labels, {std::string(name.text), next_index()});
    if (!definitions_.try_emplace({operands_.scope, name.text}, definition).second) {
      fail(name.position, "the label " + quoted(name.text) + " is already defined in this scope");
    }
  }

  std::vector<std::uint32_t> read_branch_targets() {
    std::vector<std::uint32_t> uses;
    do {
      const Token name = lexer_.expect_name();
      if (lexer_.accept("<")) {
        const std::uint32_t count = read_count(lexer_);
        lexer_.expect(">");
        if (count > limits::numbered_variables - numbered_labels_.size())
          fail(name.position, "a function has too many labels written as name<count>");
        for (std::uint32_t i = 0; i < count; ++i) {
          const std::string& text = numbered_labels_.emplace_back(std::string(name.text) + std::to_string(i));
          uses.push_back(operands_.use_label({name.kind, text, name.position}).index);
        }
      } else {
        uses.push_back(operands_.use_label(name).index);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return uses;
  }

  std::vector<std::uint32_t> read_call_targets() {
    std::vector<std::uint32_t> functions;
    do {
      const Token name = lexer_.expect_name();
      const auto symbol = context_.symbols.find(name.text);
      if (!symbol || symbol->kind != Kind::function) fail(name.position, quoted(name.text) + " is not a function");
      functions.push_back(symbol->index);
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return functions;
  }

  Prototype read_prototype() {
    Prototype prototype;
    prototype.results = variables_of(read_parameters(lexer_));
    lexer_.expect("_");
    prototype.parameters = variables_of(read_parameters(lexer_));
    while (!lexer_.accept(";")) {
      if (lexer_.accept(".abi_preserve") || lexer_.accept(".abi_preserve_control")) {
        read_count(lexer_);
      } else if (!lexer_.accept(".noreturn")) {
        lexer_.fail_expecting("';'");
      }
    }
    return prototype;
  }

  Labelled definition_of(const LabelUse& use) const {
    for (std::uint32_t scope = use.scope;; scope = outer_scopes_[scope]) {
      if (const auto it = definitions_.find({scope, use.name.text}); it != definitions_.end()) return it->second;
      if (scope == 0) fail(use.name.position, quoted(use.name.text) + " is not declared");
    }
  }

  void settle(Operand& operand, bool nested) const {
    for (Operand& element : operand.elements) settle(element, true);
    if (!operand.is(Kind::label)) return;
    const LabelUse& use = operands_.label_uses[operand.index];
    const Labelled definition = definition_of(use);
    if (nested) fail(use.name.position, "the label " + quoted(use.name.text) + " cannot stand here");
    operand.kind = definition.kind;
    operand.index = definition.index;
  }

  void settle_labels() {
    for (Instruction& instruction : function_.body) {
      for (Operand& operand : instruction.operands) settle(operand, false);
    }
    for (std::vector<std::uint32_t>& targets : function_.branch_targets) {
      for (std::uint32_t& target : targets) {
        const LabelUse& use = operands_.label_uses[target];
        const Labelled definition = definition_of(use);
        if (definition.kind != Kind::label)
          fail(use.name.position, quoted(use.name.text) + " is no place to branch to");
        target = definition.index;
      }
    }
  }

  Context& context_;
  Lexer& lexer_;
  Function& function_;
  OperandReader operands_;
  SourceLocation source_;
  /// For each place that a `.loc` has named, the file and line that stand for it in the function's own file.
  std::map<std::array<std::uint32_t, 3>, std::pair<std::uint32_t, std::uint32_t>> own_lines_;
  std::uint32_t register_declarations_ = 0;
  std::vector<std::uint32_t> outer_scopes_;
  std::deque<std::string> numbered_labels_;
  std::map<std::pair<std::uint32_t, std::string_view>, Labelled> definitions_;
};

}  // namespace

void read_body(Context& context, std::vector<Declaration> parameters, Function& function) {
  BodyReader(context, function).read(std::move(parameters));
}

}  // namespace ptxact::executor::parser
