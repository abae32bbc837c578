#include "debug_data.hpp"

#include <array>
#include <cstring>
#include <unordered_map>

#include "constants.hpp"
#include "lexer.hpp"

namespace ptxact::executor {
namespace parser {
namespace {

class DebugReader {
 public:
  explicit DebugReader(std::string_view text) : lexer_(text) {}

  DebugData read() && {
    while (!lexer_.at(Token::Kind::end)) read_next();
    for (const Datum& datum : named_data_) {
      const std::uint64_t value = value_of(datum.name) - value_of(datum.subtracted) + datum.addend;
      std::memcpy(datum.section->data() + datum.offset, &value, datum.size);
    }
    const std::string& strings = data_.sections[".debug_str"];
    for (const InlinedName& name : inlined_names_) {
      const std::uint64_t offset = value_of(name.label) + name.offset;
      if (offset < strings.size()) data_.rows[name.row].inlined_name = &strings[offset];
    }
    return std::move(data_);
  }

 private:
  /// Data that names a label, which may come later.
  struct Datum {
    std::string* section;
    std::size_t offset;
    std::size_t size;
    std::string_view name;
    std::string_view subtracted;
    std::uint64_t addend = 0;
  };

  struct InlinedName {
    std::size_t row;
    std::string_view label;
    std::uint64_t offset;
  };

  bool at_label() const { return lexer_.at(Token::Kind::word) && lexer_.peek_second().text == ":"; }

  void read_next() {
    const std::uint32_t line = lexer_.peek().position.line;
    if (lexer_.accept(".section")) return read_section();
    if (lexer_.accept(".loc")) return read_row(line);
    if (at_label()) values_[lexer_.peek().text] = line;
    if (lexer_.at(".entry") || lexer_.at(".func")) {
      function_ = line;
      last_row_at_.clear();
    }
    lexer_.take();
  }

  std::array<std::uint32_t, 3> read_place() { return {read_count(lexer_), read_count(lexer_), read_count(lexer_)}; }

  void read_row(std::uint32_t address) {
    const std::array place = read_place();
    DebugData::Row row{address, function_, {place[0], place[1], place[2]}};
    std::optional<InlinedName> name;
    while (lexer_.accept(",")) {
      if (lexer_.accept("inlined_at")) {
        // The call has had a row of its own, which says if it was inlined in turn.
        const std::array call = read_place();
        const auto [known, is_new] = last_row_at_.try_emplace(call, data_.rows.size());
        if (is_new) data_.rows.push_back({address, function_, {call[0], call[1], call[2]}});
        row.call = known->second;
      } else {
        lexer_.expect("function_name");
        name = {0, lexer_.take().text, read_offset(lexer_)};
      }
    }
    if (name) inlined_names_.push_back({data_.rows.size(), name->label, name->offset});
    last_row_at_[place] = static_cast<std::uint32_t>(data_.rows.size());
    data_.rows.push_back(std::move(row));
  }

  void read_section() {
    std::string name;
    while (lexer_.at(Token::Kind::directive) || lexer_.at(Token::Kind::word)) name += lexer_.take().text;
    std::string& section = data_.sections[name];
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (at_label()) {
        values_[lexer_.take().text] = section.size();
        lexer_.take();
        continue;
      }
      const std::size_t size = read_size();
      for (bool has_more = true; has_more; has_more = lexer_.accept(",")) read_datum(section, size);
    }
  }

  std::size_t read_size() {
    if (lexer_.accept(".b8")) return 1;
    if (lexer_.accept(".b16")) return 2;
    if (lexer_.accept(".b32")) return 4;
    lexer_.expect(".b64");
    return 8;
  }

  void read_datum(std::string& section, std::size_t size) {
    std::uint64_t value = 0;
    if (lexer_.at(Token::Kind::word) || lexer_.at(Token::Kind::directive)) {
      Datum datum{&section, section.size(), size, lexer_.take().text};
      if (lexer_.peek_second().kind == Token::Kind::word && lexer_.accept("-")) datum.subtracted = lexer_.take().text;
      datum.addend = read_offset(lexer_);
      named_data_.push_back(datum);
    } else {
      value = read_integer(lexer_);
    }
    section.append(reinterpret_cast<const char*>(&value), size);
  }

  /// A name that is neither a label nor a section is a symbol.
  std::uint64_t value_of(std::string_view name) {
    if (name.empty() || name.starts_with('.')) return 0;
    const auto [known, is_new] = values_.try_emplace(name, (data_.symbols.size() + 1) << DebugData::symbol_shift);
    if (is_new) data_.symbols.emplace_back(name);
    return known->second;
  }

  Lexer lexer_;
  DebugData data_;
  std::uint32_t function_ = 0;
  std::unordered_map<std::string_view, std::uint64_t> values_;
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> last_row_at_;
  std::vector<Datum> named_data_;
  std::vector<InlinedName> inlined_names_;
};

}  // namespace
}  // namespace parser

DebugData read_debug_data(std::string_view text) { return parser::DebugReader(text).read(); }

}  // namespace ptxact::executor
