// Forms over arrays, in SIMD.
#pragma once

#include <cstddef>
#include <ptxact/form.hpp>
#include <span>

namespace ptxact {

/// `d[i] = form(a[i], b[i], c[i])` for `count` registers of the form's own widths, on the calling
/// thread. The arrays need no alignment, `d` may be a source of the same width, and unused sources
/// may be null. The caller's floating-point state neither matters nor changes.
void evaluate_array(const Form& form, const void* a, const void* b, const void* c, void* d, std::size_t count) noexcept;

/// The same for any number of sources. Those that a call does not give read as zeros, as in `Operands`.
void evaluate_arrays(const Form& form, std::span<const void* const> sources, void* result, std::size_t count) noexcept;

}  // namespace ptxact
