// The end of a check that the rewrites put in: a thread has met operands for which we cannot prove the GPU's bits.
#include <fmt/core.h>

#include "instructions.hpp"
#include "machine/block.hpp"
#include "machine/grid.hpp"

namespace ptxact::executor {

void lower_unproven(Builder& builder) {
  const Instruction& instruction = builder.instruction();
  const std::string source = builder.module().describe(instruction.source);
  const std::string place =
      fmt::format("{}PTX line {}", source.empty() ? "" : source + ", ", instruction.position.line);
  builder.add({.run = [doubt = instruction.operands[0].text, place](Block& block, const Step&) {
    const std::string& kernel = block.grid.kernel.name;
    if (const auto& goes_on = block.grid.launch.on_unproven) return goes_on(kernel);
    throw Fault(FaultKind::not_emulated,
                fmt::format("kernel {} is refused, since the GPU's bits cannot be proven for its operands: {}\n"
                            "  at {}\n  --allow-unproven goes on with the likeliest bits",
                            kernel, doubt, place));
  }});
}

}  // namespace ptxact::executor
