// The top level of a module: its header, functions and variables.
#include "ptxact/executor/parser.hpp"

#include <fmt/core.h>

#include <charconv>

#include "body.hpp"
#include "constants.hpp"

namespace ptxact::executor {
namespace parser {
namespace {

int read_version(Lexer& lexer) {
  if (!lexer.accept(".version")) lexer.fail_expecting(".version, with which PTX starts");
  const std::string_view text = lexer.peek().text;
  const std::size_t dot = text.find('.');
  int major = 0;
  const bool well_formed = dot <= 2 && dot + 2 == text.size() && text.back() >= '0' && text.back() <= '9' &&
                           std::from_chars(&text.front(), &text[dot], major).ptr == &text[dot];
  if (!well_formed) lexer.fail_expecting("a version such as 8.7");
  lexer.take();
  return major * 10 + (text.back() - '0');
}

void read_target(Lexer& lexer, Module& module) {
  do {
    const Token word = lexer.expect_name();
    module.debug |= word.text == "debug";
    if (word.text == "debug" || word.text.starts_with("texmode_")) continue;
    const bool named = word.text.starts_with("sm_") || word.text.starts_with("compute_");
    const char* const last = word.text.data() + word.text.size();
    const auto [end, error] = std::from_chars(word.text.data() + (word.text.find('_') + 1), last, module.target);
    const std::string_view suffix(end, last);
    if (!named || error != std::errc{} || (!suffix.empty() && suffix != "a" && suffix != "f")) {
      fail(word.position, quoted(word.text) + " is not a target such as sm_90a");
    }
    module.target_suffix = suffix.empty() ? '\0' : suffix[0];
  } while (lexer.accept(","));
  if (module.target == 0) lexer.fail_expecting("a target such as sm_90a");
}

Extent read_extent(Lexer& lexer) {
  Extent extent{read_count(lexer), 1, 1};
  for (std::size_t axis = 1; axis < extent.size() && lexer.accept(","); ++axis) extent[axis] = read_count(lexer);
  return extent;
}

void read_function_directive(Lexer& lexer, Function& function) {
  LaunchBounds& bounds = function.bounds;
  if (lexer.accept(".maxntid")) {
    bounds.max_threads = read_extent(lexer);
  } else if (lexer.accept(".reqntid")) {
    bounds.required_threads = read_extent(lexer);
  } else if (lexer.accept(".reqnctapercluster")) {
    bounds.required_cluster = read_extent(lexer);
  } else if (lexer.accept(".maxclusterrank")) {
    bounds.max_cluster_rank = read_count(lexer);
  } else if (lexer.accept(".maxnreg")) {
    bounds.max_registers = read_count(lexer);
  } else if (lexer.accept(".minnctapersm") || lexer.accept(".maxnctapersm")) {
    bounds.min_blocks_per_sm = read_count(lexer);
  } else if (lexer.accept(".explicitcluster")) {
    bounds.explicit_cluster = true;
  } else if (lexer.accept(".blocksareclusters")) {
    bounds.blocks_are_clusters = true;
  } else if (lexer.accept(".noreturn")) {
    function.no_return = true;
  } else if (lexer.accept(".abi_preserve") || lexer.accept(".abi_preserve_control")) {
    read_count(lexer);
  } else if (lexer.accept(".language")) {
    do {
      if (!lexer.at(Token::Kind::string) && !lexer.at(Token::Kind::number)) lexer.fail_expecting("a language");
      lexer.take();
    } while (lexer.accept(","));
  } else if (lexer.at(".minperctamemory")) {
    fail(lexer.peek().position, "a block's own global memory (.minperctamemory) is not emulated");
  } else if (lexer.accept(".pragma")) {
    for (std::string& text : read_pragmas(lexer)) function.pragmas.push_back({std::move(text), std::nullopt});
  } else {
    lexer.fail_expecting("'{' or ';'");
  }
}

std::uint32_t read_function_name(Context& context) {
  const Token name = context.lexer.expect_name();
  const auto symbol = context.symbols.find(name.text);
  if (!symbol || symbol->kind != Operand::Kind::function) fail(name.position, quoted(name.text) + " is not a function");
  return symbol->index;
}

void read_alias(Context& context) {
  const Position position = context.lexer.peek().position;
  context.note_name(context.lexer.peek().text);
  const std::uint32_t alias = read_function_name(context);
  context.lexer.expect(",");
  const std::uint32_t meant = read_function_name(context);
  context.lexer.expect(";");
  if (context.module.functions[alias].is_defined) fail(position, "an alias cannot have a body of its own");
  context.module.functions[alias].alias_of = meant;
}

void resolve_aliases(Module& module) {
  const auto resolve = [&](std::uint32_t& index) { index = module.functions[index].alias_of.value_or(index); };
  const auto resolve_operand = [&](Operand& operand) {
    if (operand.is(Operand::Kind::function)) resolve(operand.index);
  };
  const auto resolve_variables = [&](std::vector<Variable>& variables) {
    for (Variable& variable : variables) {
      for (Relocation& relocation : variable.relocations) resolve_operand(relocation.symbol);
    }
  };
  resolve_variables(module.variables);
  for (Function& function : module.functions) {
    if (function.alias_of && !module.functions[*function.alias_of].is_defined) {
      fail(function.position, quoted(function.name) + " is an alias of a function with no body");
    }
    resolve_variables(function.variables);
    for (Instruction& instruction : function.body) std::ranges::for_each(instruction.operands, resolve_operand);
    for (auto& targets : function.call_targets) std::ranges::for_each(targets, resolve);
  }
}

void read_module_variables(Context& context, Linkage linkage) {
  Lexer& lexer = context.lexer;
  if (lexer.at(".reg") || lexer.at(".param")) {
    fail(lexer.peek().position, quoted(lexer.peek().text) + " cannot be declared outside a function");
  }
  Declaration specifiers = read_specifiers(lexer);
  specifiers.variable.linkage = linkage;
  do {
    define_variable(context, read_declarator(lexer, specifiers), context.module.variables);
  } while (lexer.accept(","));
  lexer.expect(";");
}

void read_top_level(Context& context) {
  Lexer& lexer = context.lexer;
  context.statements.back().is_common = lexer.at(".target") || lexer.at(".file") || lexer.at(".address_size") ||
                                        lexer.at(".pragma") ||
                                        (lexer.at(".section") && lexer.peek_second().text == ".debug_str");
  if (lexer.accept(";")) return;
  if (lexer.accept(".target")) return read_target(lexer, context.module);
  if (lexer.accept(".file")) return context.module.files.push_back(read_source_file(lexer));
  if (lexer.accept(".alias")) return read_alias(context);
  if (lexer.accept(".address_size")) {
    if (!lexer.at("32") && !lexer.at("64")) lexer.fail_expecting("32 or 64");
    context.module.address_size = static_cast<int>(read_count(lexer));
  } else if (lexer.accept(".pragma")) {
    for (std::string& text : read_pragmas(lexer)) context.module.pragmas.push_back(std::move(text));
  } else if (lexer.accept(".section") || lexer.accept(".nv_intermediate_source_section")) {
    while (lexer.at(Token::Kind::directive) || lexer.at(Token::Kind::word)) lexer.take();
    skip_brackets(lexer, "{", "}");
  } else {
    const Linkage linkage = accept_linkage(lexer).value_or(Linkage::internal);
    if (lexer.at(".entry") || lexer.at(".func")) return read_function(context, linkage);
    if (!at_state_space(lexer)) lexer.fail_expecting("a function, a variable or a directive");
    read_module_variables(context, linkage);
  }
}

/// The function's index, which an earlier declaration may have given it.
std::uint32_t declare_function(Context& context, const Token& name) {
  const auto earlier = context.symbols.find(name.text);
  if (earlier && earlier->kind == Operand::Kind::function) return earlier->index;
  const auto index = static_cast<std::uint32_t>(context.module.functions.size());
  context.symbols.declare(name, {.kind = Operand::Kind::function, .index = index, .type = {}});
  context.module.functions.emplace_back();
  return index;
}

}  // namespace

void read_function(Context& context, Linkage linkage) {
  Lexer& lexer = context.lexer;
  Function function;
  function.linkage = linkage;
  function.is_kernel = lexer.take().text == ".entry";
  if (lexer.accept(".attribute")) skip_brackets(lexer, "(", ")");
  std::vector<Declaration> parameters = function.is_kernel ? std::vector<Declaration>{} : read_parameters(lexer);
  function.result_count = static_cast<std::uint32_t>(parameters.size());
  const Token name = lexer.expect_name();
  context.note_name(name.text);
  function.name = name.text;
  function.position = name.position;
  for (Declaration& parameter : read_parameters(lexer)) parameters.push_back(std::move(parameter));
  function.parameter_count = static_cast<std::uint32_t>(parameters.size()) - function.result_count;
  while (!lexer.at("{") && !lexer.at(";")) read_function_directive(lexer, function);

  const std::uint32_t index = declare_function(context, name);
  const bool was_defined = context.module.functions[index].is_defined || context.module.functions[index].alias_of;
  if (lexer.accept(";")) {
    if (was_defined) return;
    for (Declaration& parameter : parameters) function.variables.push_back(std::move(parameter.variable));
  } else {
    if (was_defined) fail(name.position, quoted(name.text) + " is already defined");
    if (context.symbols.in_function()) fail(name.position, "a function cannot be defined inside another");
    function.is_defined = true;
    if (!context.skips_bodies || !lexer.skip_body()) read_body(context, std::move(parameters), function);
  }
  context.module.functions[index] = std::move(function);
}

std::string_view module_text(std::string_view text) {
  text = text.substr(0, text.substr(0, limits::module_bytes + 1).find('\0'));
  if (text.size() > limits::module_bytes)
    fail({1, 1}, fmt::format("the module is larger than the limit of {} bytes", limits::module_bytes));
  return text;
}

void read_module(Context& context) {
  Lexer& lexer = context.lexer;
  const Position start = lexer.peek().position;
  context.module.version = read_version(lexer);
  context.statements.push_back({start, lexer.end_of_taken(), true});
  if (!lexer.at(".target")) lexer.fail_expecting(".target");
  while (!lexer.at(Token::Kind::end)) {
    context.statements.push_back({lexer.peek().position});
    read_top_level(context);
    context.statements.back().end = lexer.end_of_taken();
  }
  resolve_aliases(context.module);
}

}  // namespace parser

ParseError::ParseError(Position where, const std::string& message)
    : std::runtime_error(fmt::format("line {}, column {}: {}", where.line, where.column, message)), position(where) {}

Module parse(std::string_view text) {
  parser::Context context(parser::module_text(text));
  parser::read_module(context);
  return std::move(context.module);
}

}  // namespace ptxact::executor
