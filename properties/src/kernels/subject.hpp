#pragma once

#include <ptxact/properties/subject.hpp>
#include <vector>

namespace ptxact::properties {

/// Generated PTX programs, a subject for each theme.
std::vector<Subject> kernel_subjects();

}  // namespace ptxact::properties
