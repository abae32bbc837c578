#include "names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <ptxact/runtime/messages.hpp>

namespace ptxact::debugger {
namespace {

namespace fs = std::filesystem;

void replace_all(std::string& text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
}

/// nvcc puts what is `static` in a namespace that it names after the file.
std::string without_hidden_scopes(std::string name) {
  replace_all(name, "(anonymous namespace)::", "");
  for (std::size_t at = 0, end = 0;
       (at = name.find("_INTERNAL_")) != std::string::npos && (end = name.find("::", at)) != std::string::npos;)
    name.erase(at, end + 2 - at);
  return name;
}

/// Brackets that belong to an operator's name would not balance.
std::string with_operators_spelt(std::string name) {
  for (const std::string_view symbol : {"()", "<<", ">>", "->", "<", ">"})
    replace_all(name, "operator" + std::string(symbol),
                "operator_" + std::to_string(symbol.front() + 256 * symbol.size()));
  return name;
}

/// `void a::f<int>(int) const` gives `a::f`.
std::string bare(std::string_view name) {
  std::string kept;
  int depth = 0;
  for (const char letter : with_operators_spelt(std::string(name))) {
    if (letter == '<' || letter == '(') ++depth;
    if (depth == 0) kept += letter;
    if (letter == '>' || letter == ')') --depth;
  }
  replace_all(kept, " const", "");
  while (kept.ends_with(' ')) kept.pop_back();
  const std::size_t word = kept.find("operator");
  return kept.substr(kept.rfind(' ', word) + 1);
}

std::string squeezed(std::string text) {
  std::erase(text, ' ');
  return text;
}

}  // namespace

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> whole(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return whole ? without_hidden_scopes(whole.get()) : symbol;
}

std::string short_name(const std::string& symbol) {
  std::string name = without_hidden_scopes(runtime::readable(symbol));
  // What is left of a member function's parameters, and a template's return type.
  if (name.ends_with(") const")) name.resize(name.size() - 6);
  std::size_t start = 0;
  std::size_t parameters = std::string::npos;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (depth == 0 && name.compare(at, 8, "operator") == 0) {
      parameters = name.find('(', at + 9);
      break;
    }
    if (depth == 0 && name[at] == ' ' && name.compare(at, 8, " const::") != 0) start = at + 1;
    if (depth == 0 && name[at] == '(') parameters = at;
    depth +=
        static_cast<int>(name[at] == '<' || name[at] == '(') - static_cast<int>(name[at] == '>' || name[at] == ')');
  }
  if (name.ends_with(')') && parameters != std::string::npos && parameters > start) name.resize(parameters);
  return name.substr(start);
}

bool names_function(std::string_view written, const std::string& symbol) {
  if (written == symbol) return true;
  const std::string whole = demangled(symbol);
  return names_entity(bare(written), bare(whole)) &&
         (written.find_first_of("<(") == std::string_view::npos ||
          squeezed(whole).find(squeezed(std::string(written))) != std::string::npos);
}

bool names_entity(std::string_view written, std::string_view name) {
  return name == written || (name.ends_with(written) && name.substr(0, name.size() - written.size()).ends_with("::"));
}

bool names_file(const std::string& written, const std::string& path) {
  const std::string tail = fs::path(written).lexically_normal();
  const std::string whole = fs::path(path).lexically_normal();
  std::error_code ignored;
  return whole == tail || whole.ends_with('/' + tail) || fs::equivalent(written, path, ignored);
}

bool is_toolkit_header(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  std::error_code ignored;
  return exists((folder.filename() == "crt" ? folder.parent_path() : folder) / "cuda_runtime.h", ignored) ||
         path.find("/include/c++/") != std::string::npos || path.find("/triton/language/") != std::string::npos;
}

}  // namespace ptxact::debugger
