#include "declarations.hpp"

#include <fmt/core.h>

#include <bit>
#include <span>

#include "constants.hpp"
#include "ptxact/executor/parser.hpp"

namespace ptxact::executor::parser {
namespace {

using Kind = DataType::Kind;

template <typename Value>
using Entry = std::pair<std::string_view, Value>;

constexpr Entry<StateSpace> spaces[] = {{".reg", StateSpace::reg},       {".param", StateSpace::param},
                                        {".local", StateSpace::local},   {".shared", StateSpace::shared},
                                        {".global", StateSpace::global}, {".const", StateSpace::constant},
                                        {".tex", StateSpace::texture}};

constexpr Entry<Linkage> linkages[] = {{".visible", Linkage::visible},
                                       {".extern", Linkage::external},
                                       {".weak", Linkage::weak},
                                       {".common", Linkage::common}};

constexpr Entry<DataType> types[] = {
    {".b8", {Kind::bits, 8}},
    {".b16", {Kind::bits, 16}},
    {".b32", {Kind::bits, 32}},
    {".b64", {Kind::bits, 64}},
    {".b128", {Kind::bits, 128}},
    {".u8", {Kind::unsigned_integer, 8}},
    {".u16", {Kind::unsigned_integer, 16}},
    {".u32", {Kind::unsigned_integer, 32}},
    {".u64", {Kind::unsigned_integer, 64}},
    {".s8", {Kind::signed_integer, 8}},
    {".s16", {Kind::signed_integer, 16}},
    {".s32", {Kind::signed_integer, 32}},
    {".s64", {Kind::signed_integer, 64}},
    {".f16", {Kind::floating, 16}},
    {".f16x2", {Kind::floating, 32}},
    {".bf16", {Kind::floating, 16}},
    {".bf16x2", {Kind::floating, 32}},
    {".f32", {Kind::floating, 32}},
    {".f64", {Kind::floating, 64}},
    {".pred", {Kind::predicate, 1}},
    {".texref", {Kind::opaque, 64}},
    {".samplerref", {Kind::opaque, 64}},
    {".surfref", {Kind::opaque, 64}},
};

constexpr Entry<std::uint32_t> vector_widths[] = {{".v2", 2}, {".v4", 4}, {".v8", 8}};

template <typename Value, std::size_t size>
std::optional<Value> accept_one_of(Lexer& lexer, const Entry<Value> (&table)[size]) {
  for (const auto& [text, value] : table) {
    if (lexer.accept(text)) return value;
  }
  return std::nullopt;
}

std::uint32_t bytes_of(DataType type) { return (type.bits + 7U) / 8; }

std::uint32_t read_alignment(Lexer& lexer) {
  const Position position = lexer.peek().position;
  const std::uint32_t alignment = read_count(lexer);
  if (!std::has_single_bit(alignment)) fail(position, "an alignment must be a power of two");
  return alignment;
}

std::uint64_t checked_size(std::uint64_t count, std::uint64_t each, const Token& name) {
  if (count > limits::variable_bytes / each) {
    fail(name.position,
         fmt::format("{} is larger than the limit of {} bytes", quoted(name.text), limits::variable_bytes));
  }
  return count * each;
}

class Initialiser {
 public:
  Initialiser(Context& context, Variable& variable) : context_(context), lexer_(context.lexer), variable_(variable) {}

  /// Returns how many items the outermost braces held. Against the ISA, ptxas does not pad a row that is short.
  std::uint64_t read(std::span<const std::uint64_t> dimensions) {
    if (dimensions.empty()) {
      read_element(variable_.initial.size());
      return 1;
    }
    const Lexer::Nested nested(lexer_);
    lexer_.expect("{");
    std::uint64_t count = 0;
    for (; !lexer_.at("}") && (count == 0 || lexer_.accept(",")); ++count) {
      if (count == dimensions[0] && count != 0) {
        fail(lexer_.peek().position, fmt::format("{} has room for only {} here", quoted(variable_.name), count));
      }
      read(dimensions.subspan(1));
    }
    lexer_.expect("}");
    return count;
  }

 private:
  bool at_address() const { return lexer_.at(Token::Kind::word) && !lexer_.at("WARP_SZ"); }

  void read_address(Relocation relocation) {
    relocation.generic = lexer_.at("generic") && lexer_.peek_second().text == "(";
    if (relocation.generic) {
      lexer_.take();
      lexer_.take();
    }
    const Token name = lexer_.expect_name();
    const auto symbol = context_.symbols.find(name.text);
    if (!symbol) fail(name.position, quoted(name.text) + " is not declared");
    if (symbol->kind == Operand::Kind::reg) fail(name.position, "a register has no address");
    if (relocation.generic) lexer_.expect(")");
    relocation.symbol.kind = symbol->kind;
    relocation.symbol.index = symbol->index + symbol->member;
    relocation.symbol.value = read_offset(lexer_);
    variable_.relocations.push_back(std::move(relocation));
  }

  /// `0xFF00(x)` is the second byte of x.
  std::uint64_t read_masked(std::uint64_t offset) {
    const Position position = lexer_.peek().position;
    const std::uint64_t mask = read_integer(lexer_);
    const auto shift = static_cast<std::uint8_t>(std::countr_zero(mask));
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xFF) fail(position, "a mask must select one whole byte");
    lexer_.expect("(");
    std::uint64_t byte = 0;
    if (at_address()) {
      read_address({.offset = offset, .size = 1, .shift = shift, .generic = false, .symbol = {}});
    } else {
      byte = (read_integer(lexer_) & mask) >> shift;
    }
    lexer_.expect(")");
    return byte;
  }

  void read_element(std::uint64_t offset) {
    const std::uint32_t size = bytes_of(variable_.type);
    context_.initialised_bytes += size;
    if (context_.initialised_bytes > limits::initialised_bytes) {
      fail(lexer_.peek().position,
           fmt::format("the module's initialisers pass the limit of {} bytes", limits::initialised_bytes));
    }
    variable_.initial.resize(offset + size);
    const auto stored = static_cast<std::uint8_t>(std::min(size, 8U));
    std::uint64_t bits = 0;
    if (at_address()) {
      read_address({.offset = offset, .size = stored, .shift = 0, .generic = false, .symbol = {}});
    } else if (lexer_.at(Token::Kind::number) && lexer_.peek_second().text == "(") {
      bits = read_masked(offset);
    } else {
      bits = read_constant(lexer_).bits_as(variable_.type);
    }
    for (std::uint32_t i = 0; i < stored; ++i) variable_.initial[offset + i] = static_cast<std::uint8_t>(bits >> 8 * i);
  }

  Context& context_;
  Lexer& lexer_;
  Variable& variable_;
};

void read_initialiser(Context& context, Declaration& declaration) {
  Variable& variable = declaration.variable;
  if (variable.type.kind == Kind::opaque) return skip_brackets(context.lexer, "{", "}");
  if (variable.space != StateSpace::global && variable.space != StateSpace::constant) {
    fail(variable.position, "only .global and .const variables can have an initialiser");
  }
  std::vector<std::uint64_t>& dimensions = declaration.dimensions;
  if (declaration.lanes > 1) dimensions.push_back(declaration.lanes);
  const std::uint64_t count = Initialiser(context, variable).read(dimensions);
  if (dimensions.empty() || dimensions[0] != 0) return;
  variable.size = count * bytes_of(variable.type);
  for (const std::uint64_t inner : std::span(dimensions).subspan(1)) {
    variable.size = checked_size(variable.size, inner, declaration.name);
  }
}

void define_numbered(Context& context, const Declaration& declaration, std::vector<Variable>& variables) {
  context.numbered_variables += declaration.count;
  if (context.numbered_variables > limits::numbered_variables) {
    fail(declaration.name.position, fmt::format("the module passes the limit of {} variables declared as name<count>",
                                                limits::numbered_variables));
  }
  for (std::uint32_t i = 0; i < declaration.count; ++i) {
    variables.push_back(declaration.variable);
    variables.back().name += std::to_string(i);
  }
}

}  // namespace

std::optional<Linkage> accept_linkage(Lexer& lexer) { return accept_one_of(lexer, linkages); }

bool at_state_space(const Lexer& lexer) {
  return std::ranges::any_of(spaces, [&](const auto& entry) { return lexer.at(entry.first); });
}

void skip_brackets(Lexer& lexer, std::string_view open, std::string_view close) {
  lexer.expect(open);
  for (std::size_t depth = 1; depth > 0; lexer.take()) {
    if (lexer.at(Token::Kind::end)) lexer.fail_expecting(quoted(close));
    if (lexer.at(open)) ++depth;
    if (lexer.at(close)) --depth;
  }
}

Declaration read_specifiers(Lexer& lexer) {
  Declaration declaration;
  Variable& variable = declaration.variable;
  const auto space = accept_one_of(lexer, spaces);
  if (!space) lexer.fail_expecting("a state space such as .param");
  variable.space = *space;
  std::uint32_t alignment = 0;
  while (lexer.at(Token::Kind::directive)) {
    if (const auto type = variable.type.bits == 0 ? accept_one_of(lexer, types) : std::nullopt) {
      variable.type = *type;
    } else if (const auto lanes = accept_one_of(lexer, vector_widths)) {
      declaration.lanes = *lanes;
    } else if (lexer.accept(".align")) {
      alignment = read_alignment(lexer);
    } else if (lexer.accept(".attribute")) {
      variable.managed |= lexer.peek_second().text == ".managed";
      skip_brackets(lexer, "(", ")");
    } else if (lexer.accept(".ptr")) {
      // The space and the alignment that follow describe what is pointed at.
      accept_one_of(lexer, spaces);
      if (lexer.accept(".align")) read_alignment(lexer);
    } else {
      break;
    }
  }
  if (variable.type.bits == 0) lexer.fail_expecting("a type such as .b32");
  variable.alignment = std::max(alignment, bytes_of(variable.type) * declaration.lanes);
  return declaration;
}

Declaration read_declarator(Lexer& lexer, Declaration specifiers) {
  Declaration declaration = std::move(specifiers);
  Variable& variable = declaration.variable;
  // `%<8>` declares %0 to %7.
  declaration.name = lexer.at("%") ? lexer.take() : lexer.expect_name();
  variable.name = declaration.name.text;
  variable.position = declaration.name.position;
  variable.size = std::uint64_t{bytes_of(variable.type)} * declaration.lanes;
  if (lexer.accept("<")) {
    declaration.count = std::max(read_count(lexer), 1U);
    lexer.expect(">");
    return declaration;
  }
  while (lexer.at("[")) {
    const Position position = lexer.take().position;
    if (variable.space == StateSpace::reg) fail(position, "registers cannot form an array");
    const std::uint64_t length = lexer.at("]") ? 0 : read_integer(lexer);
    if (length == 0 && !declaration.dimensions.empty()) fail(position, "only the first dimension can be left open");
    if (length != 0) variable.size = checked_size(length, variable.size, declaration.name);
    declaration.dimensions.push_back(length);
    lexer.expect("]");
  }
  if (!declaration.dimensions.empty() && declaration.dimensions[0] == 0) variable.size = 0;
  return declaration;
}

std::vector<Declaration> read_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    if (!lexer.at(".param") && !lexer.at(".reg")) lexer.fail_expecting(".param or .reg");
    parameters.push_back(read_declarator(lexer, read_specifiers(lexer)));
    if (parameters.back().count != 0) fail(parameters.back().name.position, "a parameter cannot be name<count>");
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

void define_variable(Context& context, Declaration declaration, std::vector<Variable>& variables) {
  const bool global_scope = !context.symbols.in_function();
  Symbol symbol{.kind = global_scope ? Operand::Kind::module_variable : Operand::Kind::function_variable,
                .index = static_cast<std::uint32_t>(variables.size()),
                .type = declaration.variable.type,
                .lanes = declaration.lanes,
                .count = declaration.count};
  context.note_name(declaration.name.text);
  if (declaration.count != 0) {
    if (global_scope) context.statements.back().is_common = true;
    context.symbols.declare(declaration.name, symbol);
    return define_numbered(context, declaration, variables);
  }
  // An `.extern` declaration may stand before or after the definition.
  const auto earlier = global_scope ? context.symbols.find(declaration.name.text) : std::nullopt;
  const bool is_external = declaration.variable.linkage == Linkage::external;
  const bool repeats = earlier && earlier->kind == symbol.kind && earlier->count == 0 &&
                       (is_external || variables[earlier->index].linkage == Linkage::external);
  if (!repeats) context.symbols.declare(declaration.name, symbol);
  if (context.lexer.accept("=")) read_initialiser(context, declaration);
  if (!repeats) {
    variables.push_back(std::move(declaration.variable));
  } else if (!is_external) {
    variables[earlier->index] = std::move(declaration.variable);
  }
}

std::vector<std::string> read_pragmas(Lexer& lexer) {
  std::vector<std::string> pragmas;
  do {
    pragmas.push_back(lexer.expect_string());
  } while (lexer.accept(","));
  lexer.expect(";");
  return pragmas;
}

SourceFile read_source_file(Lexer& lexer) {
  SourceFile file;
  file.number = read_count(lexer);
  file.path = lexer.expect_string();
  if (lexer.at(Token::Kind::string)) file.path += "/" + lexer.expect_string();
  while (lexer.accept(",")) lexer.expect(Token::Kind::number, "the file's time or size");
  return file;
}

}  // namespace ptxact::executor::parser
