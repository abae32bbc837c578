#include "outline.hpp"

#include <algorithm>
#include <ptxact/executor/parser.hpp>
#include <utility>

#include "body.hpp"
#include "legality.hpp"

namespace ptxact::executor {

using parser::Token;

Outline::Outline(std::string text) : text_(std::move(text)) {
  text_.resize(parser::module_text(text_).size());
  parser::Context context(text_);
  context.skips_bodies = text_.size() > limits::checked_at_load_bytes;
  parser::read_module(context);
  module = std::move(context.module);
  statements_ = std::move(context.statements);
  statements_naming_ = std::move(context.statements_naming);
  for (std::uint32_t i = 0; i < statements_.size(); ++i) {
    if (statements_[i].is_common) common_.push_back(i);
  }

  check_header(module);
  std::vector<Function> functions = std::exchange(module.functions, {});
  module.functions.reserve(functions.size());
  for (const Function& function : functions) {
    if (!context.skips_bodies) check_function(function, module);
    module.functions.push_back({.name = function.name,
                                .is_kernel = function.is_kernel,
                                .is_defined = function.is_defined,
                                .linkage = function.linkage,
                                .alias_of = function.alias_of});
    if (std::ranges::any_of(function.variables, is_stored)) module.functions.back().variables = function.variables;
  }
  if (!context.skips_bodies && std::ranges::count(functions, true, &Function::is_kernel) == 1)
    whole_.emplace(module).functions = std::move(functions);
}

std::optional<Excerpt> Outline::take_whole() {
  std::optional<Module> whole = std::exchange(whole_, std::nullopt);
  if (!whole) return std::nullopt;
  return Excerpt{text_, *std::move(whole)};
}

std::span<const std::uint32_t> Outline::statements_naming(std::string_view name) const {
  const auto found = statements_naming_.find(name);
  return found == statements_naming_.end() ? std::span<const std::uint32_t>() : found->second;
}

parser::Lexer Outline::lexer_for(std::uint32_t statement) const {
  const parser::Statement& place = statements_[statement];
  return parser::Lexer(std::string_view(text_).substr(0, place.end), place.start);
}

void Outline::visit_if_named(const Token& token, const VisitName& visit) const {
  if (token.kind == Token::Kind::word && statements_naming_.contains(token.text)) visit(token.text);
}

bool Outline::for_each_name(std::uint32_t statement, const VisitName& visit) const {
  bool has_pointers = false;
  for (parser::Lexer lexer = lexer_for(statement); !lexer.at(Token::Kind::end);) {
    has_pointers |= lexer.at(".callprototype") || lexer.at(".calltargets");
    visit_if_named(lexer.take(), visit);
  }
  return has_pointers;
}

void Outline::for_each_address_taken(const VisitName& visit) const {
  for (std::uint32_t statement = 0; statement < statements_.size(); ++statement) {
    bool is_past_heading = false;
    bool is_in_call = false;
    for (parser::Lexer lexer = lexer_for(statement); !lexer.at(Token::Kind::end) && !lexer.at(".section");) {
      const Token token = lexer.take();
      is_past_heading |= token.text == "{" || token.text == "=";
      is_in_call = token.text != ";" && (is_in_call || token.text == "call" || token.text.starts_with("call."));
      if (is_past_heading && !is_in_call) visit_if_named(token, visit);
    }
  }
}

Excerpt Outline::excerpt(std::set<std::uint32_t> statements) const {
  statements.insert(common_.begin(), common_.end());
  Excerpt part;
  std::vector<Position> seams;
  for (const std::uint32_t number : statements) {
    const auto [start, end, is_common] = statements_[number];
    seams.push_back({start.line, start.column, static_cast<std::uint32_t>(part.text.size())});
    part.text.append(text_, start.offset, end - start.offset).push_back('\n');
  }
  parser::Context context(part.text, seams);
  parser::read_module(context);
  part.module = std::move(context.module);
  // A function that is not in the excerpt may have had a `.file`.
  part.module.files = module.files;
  for (const Function& function : part.module.functions) check_function(function, part.module);
  return part;
}

}  // namespace ptxact::executor
