// The linker, which gathers PTX for a later load.
#include <fmt/format.h>

#include <ptxact/executor/parser.hpp>

#include "code_source.hpp"
#include "state.hpp"

namespace ptxact::runtime {

struct Linker {
  JitOptions options;
  std::vector<executor::PtxImage> images;
  /// The functions that kernels name and those that are defined, unless an input was too large to parse now.
  std::set<std::string> needed, defined;
  bool knows_all_functions = true;
  std::string output;
};

namespace {

void note_functions(Linker& link, const executor::Module& module) {
  for (const executor::Function& function : module.functions) {
    if (function.is_defined || function.alias_of) link.defined.insert(function.name);
    if (!function.is_kernel) continue;
    for (const executor::Instruction& instruction : function.body) {
      for (const executor::Operand& operand : instruction.operands) {
        if (operand.is(executor::Operand::Kind::function)) link.needed.insert(module.functions[operand.index].name);
      }
    }
  }
}

bool is_the_systems(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name.starts_with("__") || name.starts_with("cuda");
}

void add_to_link(Linker* linker, int kind, const JitOptions& options, const Source& source) {
  constexpr int fat_binary = 2;
  Linker& link = device().linkers.get(linker);
  if (kind < 0 || kind > fat_binary) {
    note_refusal(Result::not_supported, "linking host objects, archives or NVVM IR is not emulated");
    fail(Result::not_supported);
  }
  link.options.report_errors_of(source, [&] {
    for (executor::PtxImage& image : source.images()) {
      require(!image.text.empty());
      const bool is_small = image.text.size() <= executor::limits::checked_at_load_bytes;
      if (is_small) note_functions(link, executor::parse(image.text));
      link.knows_all_functions &= is_small;
      link.options.apply_to(image);
      options.apply_to(image);
      link.images.push_back(std::move(image));
    }
  });
}

}  // namespace

PTXACT_API Result cuLinkCreate_v2(unsigned count, JitOption* names, void** values, Linker** linker) {
  return guarded([&] {
    current_context();
    at(linker) = device().linkers.add(Linker{JitOptions(count, names, values).keep_only_logs()});
  });
}

PTXACT_API Result cuLinkAddData_v2(Linker* linker, int kind, void* data, std::size_t size, const char* /*name*/,
                                   unsigned count, JitOption* names, void** values) {
  return guarded([&] { add_to_link(linker, kind, {count, names, values}, {data, size}); });
}

PTXACT_API Result cuLinkAddFile_v2(Linker* linker, int kind, const char* path, unsigned count, JitOption* names,
                                   void** values) {
  return guarded([&] { add_to_link(linker, kind, {count, names, values}, {.path = path}); });
}

PTXACT_API Result cuLinkComplete(Linker* linker, void** code, std::size_t* size) {
  return guarded([&] {
    Linker& link = device().linkers.get(linker);
    for (const std::string& name : link.needed) {
      if (!link.knows_all_functions || link.defined.contains(name) || is_the_systems(name)) continue;
      const std::string message = fmt::format("a kernel calls {}, which none of the linker's inputs defines", name);
      link.options.log_error(message);
      report(Report::refusal, message);
      fail(Result::unknown);
    }
    std::string& output = link.output = executor::linked_container(link.images);
    at(code) = output.data();
    set_if_asked(size, output.size());
  });
}

PTXACT_API Result cuLinkDestroy(Linker* linker) {
  return guarded([&] { device().linkers.remove(linker); });
}

}  // namespace ptxact::runtime
