// What `eval`, `list` and `verify` do for tensor forms.
#pragma once

#include <optional>
#include <ptxact/tensor/form.hpp>
#include <span>
#include <string>

namespace ptxact::cli {

void print_tensor_result(const std::string& spelling, std::span<const std::string> operands, std::optional<Chip> chip,
                         bool explains);

void print_tensor_lines(std::span<const TensorForm> forms);

/// Whether `name` is a fault of tensor forms. Throws `InputError` if it is, but changes none that the patterns select.
bool is_tensor_fault_of(const std::string& name, std::span<const std::string> patterns, std::optional<Chip> chip);

}  // namespace ptxact::cli
