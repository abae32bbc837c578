#include "linked.hpp"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "assembler/bytes.hpp"

namespace ptxact::executor {

std::string linked_container(std::span<const PtxImage> images) {
  std::string bytes;
  const auto add = [&](std::string_view field) { bytes.append(field).push_back('\0'); };
  add(linked_magic);
  for (const auto& [text, assembly] : images) {
    add(text);
    add(assembly.release ? name_of(*assembly.release) : "");
    add(assembly.target);
    add(assembly.options);
    std::string lines;
    for (const std::string& options : assembly.possible_options) lines += options + '\n';
    add(std::exchange(lines, {}));
    for (const auto& [section, hash] : assembly.code) lines += fmt::format("{} {} {}\n", section, hash[0], hash[1]);
    add(lines);
  }
  add("");
  return bytes;
}

std::vector<PtxImage> read_linked(std::string_view& rest) {
  const auto next = [&] {
    const std::string_view field = assembler::up_to_nul(rest);
    rest.remove_prefix(assembler::slice(rest, 0, field.size() + 1, "linked PTX").size());
    return std::string(field);
  };
  std::vector<PtxImage> images;
  next();
  for (std::string text = next(); !text.empty(); text = next()) {
    Assembly& assembly =
        images.emplace_back(PtxImage{std::move(text), {parse_release(next()), next(), next()}}).assembly;
    std::istringstream possible(next());
    for (std::string options; std::getline(possible, options);) assembly.possible_options.push_back(options);
    std::istringstream code(next());
    CodeHash hash{};
    for (std::string section; code >> section >> hash[0] >> hash[1];) assembly.code[section] = hash;
  }
  return images;
}

}  // namespace ptxact::executor
