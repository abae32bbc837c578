#include "instructions.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace ptxact::executor {
namespace {

/// Hints about caches, registers and scheduling.
void lower_hint(Builder& builder) { builder.take_rest(); }

/// A policy is only ever a hint.
void lower_createpolicy(Builder& builder) {
  builder.take_rest();
  builder.copy(builder.constant(0, 64), builder.target(builder.operand(0), 64));
}

void lower_add_or_carry(Builder& builder) {
  builder.instruction().has("cc") ? lower_carrying(builder) : lower_arithmetic(builder);
}

void lower_store_of_any_kind(Builder& builder) {
  if (builder.take("bulk")) return lower_bulk_store(builder);
  builder.take("async") ? lower_async_store(builder) : lower_store(builder);
}

void lower_reduction(Builder& builder) { builder.take("async") ? lower_async_store(builder) : lower_atomic(builder); }

const std::unordered_map<std::string_view, void (*)(Builder&)> lowerings{
    {"activemask", lower_activemask},
    {"add", lower_add_or_carry},
    {"addc", lower_carrying},
    {"alloca", lower_stack},
    {"applypriority", lower_hint},
    {"atom", lower_atomic},
    {"bar", lower_barrier},
    {"barrier", lower_barrier},
    {"bra", lower_branch},
    {"brkpt", lower_trap},
    {"brx", lower_indexed_branch},
    {"call", lower_call},
    {"createpolicy", lower_createpolicy},
    {"cvta", lower_cvta},
    {"discard", lower_hint},
    {"elect", lower_elect},
    {"exit", lower_exit},
    {"fence", lower_fence},
    {"getctarank", lower_getctarank},
    {"griddepcontrol", lower_hint},
    {"isspacep", lower_isspacep},
    {"ld", lower_load},
    {"ldu", lower_load},
    {"lop3", lower_lop3},
    {"mad", lower_add_or_carry},
    {"madc", lower_carrying},
    {"mapa", lower_mapa},
    {"match", lower_match},
    {"mbarrier", lower_mbarrier},
    {"membar", lower_fence},
    {"mov", lower_mov},
    {"nanosleep", lower_nanosleep},
    {"pmevent", lower_hint},
    {"prefetch", lower_hint},
    {"prefetchu", lower_hint},
    {"red", lower_reduction},
    {"redux", lower_redux},
    {"ret", lower_return},
    {"set", lower_set},
    {"setmaxnreg", lower_hint},
    {"setp", lower_setp},
    {"shfl", lower_shuffle},
    {"st", lower_store_of_any_kind},
    {"stackrestore", lower_stack},
    {"stacksave", lower_stack},
    {"sub", lower_add_or_carry},
    {"subc", lower_carrying},
    {"trap", lower_trap},
    {"vabsdiff", lower_scalar_video},
    {"vadd", lower_scalar_video},
    {"vmax", lower_scalar_video},
    {"vmin", lower_scalar_video},
    {"vote", lower_vote},
    {"vset", lower_scalar_video},
    {"vshl", lower_scalar_video},
    {"vshr", lower_scalar_video},
    {"vsub", lower_scalar_video},
};

const std::unordered_map<std::string_view, std::string_view> refused{
    {"istypep", "textures and surfaces"}, {"multimem", "memory that spans several GPUs"},
    {"suld", "textures and surfaces"},    {"suq", "textures and surfaces"},
    {"sured", "textures and surfaces"},   {"sust", "textures and surfaces"},
    {"tcgen05", "tensor memory"},         {"tex", "textures and surfaces"},
    {"tld4", "textures and surfaces"},    {"txq", "textures and surfaces"},
};

/// Copies and warpgroup products are done at once, so waiting for them takes nothing. The checks still watch for it.
bool marks_asynchronous_work(const Instruction& instruction) {
  return instruction.has("commit_group") || instruction.has("wait_group") || instruction.has("wait_all");
}

}  // namespace

void lower_instruction(Builder& builder) {
  const std::string_view name = builder.instruction().name();
  if (const auto found = lowerings.find(name); found != lowerings.end()) return found->second(builder);
  if (const auto found = refused.find(name); found != refused.end()) {
    builder.refuse(fmt::format("{} is not emulated: it is for {}", name, found->second));
  }
  if (name.starts_with('v') && (name.ends_with('2') || name.ends_with('4'))) return lower_simd_video(builder);
  if (!lower_tensor_instruction(builder)) return lower_arithmetic(builder);
  builder.take_rest();
  if (marks_asynchronous_work(builder.instruction()))
    builder.add({.role = Role::group, .run = [](Block&, const Step&) {}});
}

}  // namespace ptxact::executor
