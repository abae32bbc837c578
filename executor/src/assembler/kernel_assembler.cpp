#include "kernel_assembler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "cubin.hpp"
#include "options.hpp"

namespace ptxact::executor::assembler {
namespace {

/// The stand-in driver is CUDA 13.0's, or else the nearest that takes this PTX and this chip.
Release release_of_driver(const Module& module, Chip chip) {
  return chip.sm < 75 ? Release{12, 9} : Release{13, std::max(module.version - 90, 0)};
}

std::string respelled(std::string_view text, std::span<const Respelling> changes) {
  std::vector<const Respelling*> in_order;
  for (const Respelling& change : changes) in_order.push_back(&change);
  std::ranges::sort(in_order, {}, [](const Respelling* change) { return change->position.offset; });
  std::string result;
  std::size_t copied = 0;
  for (const Respelling* change : in_order) {
    result.append(text.substr(copied, change->position.offset - copied)).append(change->text);
    copied = text.find(';', change->position.offset);
  }
  return result.append(text.substr(copied));
}

CodeHash hash_of_all(const CodeHashes& code) {
  std::string all;
  for (const auto& [section, hash] : code) all += fmt::format("{} {} ", hash[0], hash[1]);
  return hash_of(all);
}

/// A linker leaves out functions, and fills addresses into others, so one function that agrees is enough.
bool has_a_function_of(const CodeHashes& made, const CodeHashes& original, const std::string& kernel) {
  return std::ranges::any_of(made, [&](const auto& section) {
    const auto found = original.find(section.first);
    return section.first.starts_with(".text." + kernel) && found != original.end() && found->second == section.second;
  });
}

}  // namespace

KernelAssembler::KernelAssembler(Code code, Chip chip, const PtxasSettings& settings)
    : code_(std::move(code)),
      settings_(settings),
      release_(settings.release.value_or(code_.assembly.release.value_or(release_of_driver(code_.module, chip)))),
      target_(code_.assembly.target),
      sm_(chip.sm) {
  if (target_.empty()) target_ = name_of(chip);
  if (code_.module.target_suffix != 0 && std::isdigit(target_.back()) != 0) target_ += code_.module.target_suffix;
  std::from_chars(target_.data() + target_.find('_') + 1, target_.data() + target_.size(), sm_);
  if (code_.assembly.possible_options.empty()) options_ = code_.assembly.options;
}

Assembled KernelAssembler::assemble(std::string_view options, std::span<const Respelling> changes) {
  const Options given(options);
  std::vector<std::string> arguments = given.arguments();
  arguments.push_back("-arch=" + target_);
  if (code_.is_linked && !given.value_of("-c", "--compile-only")) arguments.emplace_back("-c");
  if (!code_.kernel.empty()) arguments.push_back("-e=" + code_.kernel);
  return assembler::assemble(release_, std::move(arguments), respelled(code_.text, changes), settings_);
}

std::string KernelAssembler::find_options() {
  std::string obstacle;
  for (const std::string& options : code_.assembly.possible_options) {
    const Assembled made = assemble(options, {});
    if (has_a_function_of(made.code, code_.assembly.code, code_.kernel)) {
      options_ = options;
      return {};
    }
    if (&options == &code_.assembly.possible_options.front()) obstacle = made.obstacle;
  }
  return fmt::format("its cubin does not record ptxas's options, and {}. Build it with PTX beside the machine code",
                     obstacle.empty() ? "none of the usual ones makes the same code" : obstacle);
}

RewriteOptions KernelAssembler::rewrite_options() {
  if (!options_ && !obstacle_) obstacle_ = find_options();
  RewriteOptions options = Options(options_.value_or("")).for_rewrites(release_);
  options.sm = sm_;
  options.is_by_driver = !code_.assembly.release;
  options.follows_rules = options.follows_rules && options_;
  options.assemble = [this](std::span<const Respelling> changes) {
    if (!options_) return Answer{std::nullopt, obstacle_.value_or("")};
    const Assembled made = assemble(*options_, changes);
    return made.code.empty() ? Answer{std::nullopt, made.obstacle} : Answer{hash_of_all(made.code)};
  };
  return options;
}

std::optional<std::uint32_t> KernelAssembler::registers() {
  const auto recorded = code_.assembly.registers.find(code_.kernel);
  if (recorded != code_.assembly.registers.end()) return recorded->second;
  settings_.fetch = nullptr;
  const std::uint32_t count = assemble(options_.value_or(""), {}).registers;
  return count != 0 ? std::optional(count) : std::nullopt;
}

}  // namespace ptxact::executor::assembler
