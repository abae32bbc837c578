// A libFuzzer target for all that reads a user's module before the lowering: containers, the parser and the rewrites.
#include <cstdint>
#include <ptxact/executor/container.hpp>
#include <ptxact/executor/parser.hpp>
#include <ptxact/executor/rewrites.hpp>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ptxact::executor;
  try {
    for (const PtxImage& image : ptx_images({reinterpret_cast<const char*>(data), size})) {
      Module module = parse(image.text);
      for (Function& function : module.functions) rewrite(function, module, {});
      // Printing follows every index that the two have left.
      for (const Function& function : module.functions) {
        for (const Instruction& instruction : function.body) to_text(instruction, function, module);
      }
    }
  } catch (const ParseError&) {
    return 0;
  } catch (const ptxact::InputError&) {
    return 0;
  }
  return 0;
}
