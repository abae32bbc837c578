// Where the emulator knows more than the PTX ISA promises. Another GPU or toolkit may differ there.
#pragma once

#include <cstdint>
#include <ptxact/lanes.hpp>
#include <string_view>
#include <vector>

namespace ptxact {

/// A way in which a form's result rests on measurement.
struct Caveat {
  std::string_view name;
  std::string_view explanation;
  /// The hardware contradicts the ISA here, and does not just fill a gap in it.
  bool against_isa;
};

std::vector<const Caveat*> caveats_of(const Form& form);

/// For a `result` that differs from the model's: the caveat under which the ISA allows it, or null
/// if any lane differs in bits that the ISA fixes.
const Caveat* isa_excuse(const Form& form, const Operands& operands, std::uint64_t result);

struct TensorForm;
struct TensorUnit;
struct DotOperands;

/// The same for one element of a tensor form. The ISA leaves the order and the rounding of its sum open as well, but
/// those are what a chip's bits consist of, and so they are not excused.
const Caveat* isa_excuse(const TensorForm& form, const TensorUnit& unit, const DotOperands& operands,
                         std::uint64_t result);

/// Which bits a comparison with the model insists on.
enum class Strictness : std::uint8_t { every_bit, isa_only };

}  // namespace ptxact
