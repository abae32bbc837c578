#include <cstring>
#include <ptxact/array.hpp>
#include <ptxact/detail/sweep_inputs.hpp>
#include <ptxact/model.hpp>
#include <ptxact/properties/emulator.hpp>

namespace ptxact::properties {
namespace {

std::uint64_t load(const void* array, Shape shape, std::size_t i) {
  const std::size_t width = shape.bits() / 8;
  std::uint64_t value = 0;
  if (width != 0) std::memcpy(&value, static_cast<const std::byte*>(array) + (i * width), width);
  return value;
}

Operands operands_at(const Form& form, const gpu::Arrays& arrays, std::size_t i) {
  Operands operands;
  for (int source = 0; source < form.source_count; ++source)
    operands[source] = load(arrays.source[source], form.source[source], i);
  return operands;
}

std::byte* result_at(const Form& form, const gpu::Arrays& arrays, std::size_t i) {
  return static_cast<std::byte*>(arrays.result) + (i * form.result.bits() / 8);
}

void real_kernels(const Form& form, const gpu::Arrays& arrays) {
  evaluate_arrays(form, arrays.source, arrays.result, arrays.count);
}

}  // namespace

Kernels kernels_from(Model model) {
  return [model = std::move(model)](const Form& form, const gpu::Arrays& arrays) {
    for (std::size_t i = 0; i < arrays.count; ++i) {
      const std::uint64_t result = model(form, operands_at(form, arrays, i));
      std::memcpy(result_at(form, arrays, i), &result, form.result.bits() / 8);
    }
  };
}

Emulator real_emulator() { return {evaluate, real_kernels}; }

Emulator emulator_with_fault(const golden::Fault& fault) {
  const auto model = [&fault](const Form& form, const Operands& operands) {
    return fault.applies(form) ? fault.evaluate(form, operands) : evaluate(form, operands);
  };
  return {model, kernels_from(model)};
}

Emulator emulator_wrong_at(std::uint32_t sweep_input) {
  const auto kernels = [sweep_input](const Form& form, const gpu::Arrays& arrays) {
    real_kernels(form, arrays);
    const Operands wrong = detail::sweep_operands(form, sweep_input);
    // Only the few pieces that hold the bytes of `a` need a closer look.
    const std::size_t width = form.source[0].bits() / 8;
    if (memmem(arrays.source[0], arrays.count * width, &wrong.a, width) == nullptr) return;
    for (std::size_t i = 0; i < arrays.count; ++i) {
      if (operands_at(form, arrays, i) == wrong) *result_at(form, arrays, i) ^= std::byte{1};
    }
  };
  return {evaluate, kernels};
}

}  // namespace ptxact::properties
