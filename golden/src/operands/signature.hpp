// Cases that come from a form's signature alone, so that a new operation has them with no code of its own.
#pragma once

#include <cstdint>
#include <ptxact/lanes.hpp>
#include <span>
#include <vector>

namespace ptxact::golden {

/// The edges of each source's type, alone and crossed with those of the others.
std::vector<Operands> signature_cases(const Form& form);

/// Random cases `first` and on, aimed at the edges of the sources' types and the result's, and at near ties
/// between sources. Each is a pure function of `key` and its index.
void draw_signature_cases(const Form& form, std::uint64_t key, std::uint64_t first, std::span<Operands> cases);

}  // namespace ptxact::golden
