#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <ptxact/runtime/messages.hpp>
#include <ptxact/runtime/progress.hpp>

namespace ptxact::runtime {
namespace {

constexpr std::size_t comfortable_length = 100;

/// `void f<int>(int*)` gives `f<int>`.
std::string without_types(std::string name) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(unnamed, at)) != std::string::npos;) name.erase(at, unnamed.size());
  if (name.starts_with("void ")) name.erase(0, 5);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 0;) {
    depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string to_depth(std::string_view name, int deepest) {
  std::string kept;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '>') --depth;
    if (depth <= deepest) kept += letter;
    if (letter == '<' && depth++ == deepest) kept += "...";
  }
  return kept;
}

std::string source_name(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> whole(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!whole) return symbol;
  std::string name = without_types(whole.get());
  for (int depth = 3; depth >= 0 && name.size() > comfortable_length; --depth) name = to_depth(name, depth);
  return name;
}

bool is_in_name(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

}  // namespace

std::string readable(std::string_view text) {
  std::string result;
  bool is_quoted = false;
  while (!text.empty()) {
    const std::size_t length = std::ranges::find_if_not(text, is_in_name) - text.begin();
    const std::string word(text.substr(0, std::max<std::size_t>(length, 1)));
    is_quoted ^= word == "`";
    result += !is_quoted && word.starts_with("_Z") ? source_name(word) : word;
    text.remove_prefix(word.size());
  }
  return result;
}

void say(std::string_view message) {
  if (message.ends_with('\n')) message.remove_suffix(1);
  erase_progress();
  std::fprintf(stderr, "ptxact: %s\n", readable(message).c_str());
}

}  // namespace ptxact::runtime
