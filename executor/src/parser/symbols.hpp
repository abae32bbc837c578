// The names that are in scope.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lexer.hpp"

namespace ptxact::executor::parser {

struct Symbol {
  Operand::Kind kind = Operand::Kind::reg;
  /// For a variable or a function, its index. For a register, a number that no other declaration has.
  std::uint32_t index = 0;
  DataType type;
  std::uint32_t lanes = 1;   ///< 4 for `.v4`.
  std::uint32_t count = 0;   ///< The 8 of `%r<8>`, or 0 for a plain name.
  std::uint32_t member = 0;  ///< Set by `find`: the 3 of `%r3`.
  std::size_t depth = 0;     ///< Set by `declare`.
};

/// Names are views of the text.
class Symbols {
 public:
  void open_scope() { scope_starts_.push_back(declared_.size()); }

  void close_scope() {
    for (; declared_.size() > scope_starts_.back(); declared_.pop_back()) declared_.back()->pop_back();
    scope_starts_.pop_back();
  }

  bool in_function() const { return !scope_starts_.empty(); }

  void declare(const Token& name, Symbol symbol) {
    symbol.depth = scope_starts_.size();
    auto& shadowed = (symbol.count == 0 ? plain_ : numbered_)[name.text];
    if (!shadowed.empty() && shadowed.back().depth == symbol.depth) {
      fail(name.position, quoted(name.text) + " is already declared in this scope");
    }
    shadowed.push_back(symbol);
    declared_.push_back(&shadowed);
  }

  /// The innermost declaration of the name.
  std::optional<Symbol> find(std::string_view name) const {
    std::optional<Symbol> found;
    if (const auto it = plain_.find(name); it != plain_.end() && !it->second.empty()) found = it->second.back();
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    const auto it = numbered_.find(name.substr(0, digits));
    std::uint32_t member = 0;
    if (it == numbered_.end() ||
        std::from_chars(name.data() + digits, name.data() + name.size(), member).ec != std::errc{}) {
      return found;
    }
    const auto range = std::find_if(it->second.rbegin(), it->second.rend(),
                                    [&](const Symbol& symbol) { return member < symbol.count; });
    if (range == it->second.rend() || (found && found->depth >= range->depth)) return found;
    Symbol symbol = *range;
    symbol.member = member;
    return symbol;
  }

 private:
  using Table = std::unordered_map<std::string_view, std::vector<Symbol>>;

  Table plain_;
  Table numbered_;
  std::vector<std::vector<Symbol>*> declared_;
  std::vector<std::size_t> scope_starts_;
};

}  // namespace ptxact::executor::parser
