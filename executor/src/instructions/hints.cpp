// Instructions that need no work here, and those that are refused whatever their modifiers.
#include <fmt/core.h>

#include "instructions.hpp"

namespace ptxact::executor {

/// Hints about caches, registers and scheduling, and fences between proxies, which all see the same memory at once.
/// Those that order memory on a GPU keep a step, for the checks to see.
void lower_hint(Builder& builder) {
  builder.take_rest();
  if (builder.is(Mnemonic::fence_proxy) || builder.is(Mnemonic::fence_mbarrier_init) ||
      builder.is(Mnemonic::griddepcontrol) || builder.is(Mnemonic::tcgen05_wait))
    builder.add({.run = [](Block&, const Step&) {}});
}

/// A policy is only ever a hint.
void lower_createpolicy(Builder& builder) {
  builder.take_rest();
  builder.copy(builder.constant(0, 64), builder.target(builder.operand(0), 64));
}

/// Copies and warpgroup products are done at once, so waiting for them takes nothing. The checks still watch for it.
void lower_group(Builder& builder) {
  if (builder.is(Mnemonic::bulk_wait)) builder.take("read");
  builder.add({.role = Role::group, .run = [](Block&, const Step&) {}});
}

void refuse_textures(Builder& builder) {
  builder.refuse(fmt::format("{} is not emulated: it is for textures and surfaces", builder.opcode().name));
}

void refuse_multimem(Builder& builder) {
  builder.refuse("multimem is not emulated: it is for memory that spans several GPUs");
}

}  // namespace ptxact::executor
