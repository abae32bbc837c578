// Sweep digests on the calling thread. <ptxact/detail/sweep_inputs.hpp> defines them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ptxact/form.hpp>

namespace ptxact::detail {

/// Works as `evaluate_array` does for one form.
using ArrayFunction = std::function<void(const void* a, const void* b, const void* c, void* d, std::size_t count)>;

/// The form has up to three sources. The sum of `sweep_term` over `first <= i < first + count`, which must not pass
/// 2^32.
std::uint64_t sweep_digest(const Form& form, std::uint64_t first, std::uint64_t count);

/// The same sum over the results that `evaluate` gives.
std::uint64_t sweep_digest(const Form& form, std::uint64_t first, std::uint64_t count, const ArrayFunction& evaluate);

}  // namespace ptxact::detail
