#include <ptxact/model.hpp>

namespace ptxact::detail {

std::uint64_t compiled_lane(const Form& form, const Operands& inputs) { return AnyLane{}(form, inputs); }

std::uint64_t compiled_model(const Form& form, const Operands& operands) { return model(form, operands, AnyLane{}); }

}  // namespace ptxact::detail
